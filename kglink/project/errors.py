"""Errors of project folders."""

from kglink.core.errors import KglinkError


class ProjectError(KglinkError):
    """A project cannot be opened or changed, or lacks what was asked for. What it held is still whole."""


class DecisionConflict(ProjectError):
    """A decision contradicts earlier ones, and was not recorded."""


class Disagreement(DecisionConflict):
    """A decision would replace someone else's, and was not recorded."""
