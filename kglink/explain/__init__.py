"""Why a pair is linked or not, and the smallest change that would turn the decision (after Minun)."""

from kglink.explain.edits import Edit, apply_edits
from kglink.explain.explanation import Explanation
from kglink.explain.functions import explain_pair
from kglink.explain.links import explain

explain_link = explain  # its name at the root, where `kglink.explain` is this package

__all__ = ["Edit", "Explanation", "apply_edits", "explain", "explain_link", "explain_pair"]
