"""A finished run, loaded so that it scores any one record against the target in milliseconds."""

from kglink.linker.matcher.matcher import Matcher, Scores
from kglink.linker.matcher.record import NAME_IN_IRI, Record, Relation, Value

__all__ = ["NAME_IN_IRI", "Matcher", "Record", "Relation", "Scores", "Value"]
