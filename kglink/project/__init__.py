"""A folder that keeps a linking job's settings, its runs and people's decisions."""

from kglink.project.audits import Audit
from kglink.project.decisions import Decision, Verdict
from kglink.project.errors import DecisionConflict, Disagreement, ProjectError
from kglink.project.project import Project
from kglink.project.runs import Run

__all__ = ["Audit", "Decision", "DecisionConflict", "Disagreement", "Project", "ProjectError", "Run", "Verdict"]
