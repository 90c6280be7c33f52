"""A folder that keeps a linking job's settings, its runs and people's decisions."""

from kglink.project.decisions import Decision, Verdict
from kglink.project.errors import DecisionConflict, ProjectError
from kglink.project.project import Project
from kglink.project.runs import Run

__all__ = ["Decision", "DecisionConflict", "Project", "ProjectError", "Run", "Verdict"]
