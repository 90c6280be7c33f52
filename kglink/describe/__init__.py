"""From a Graph to Records: which nodes are entities, and what is known of each."""

from kglink.describe.counters import without_counters
from kglink.describe.languages import in_shared_languages
from kglink.describe.records import describe

__all__ = ["describe", "in_shared_languages", "without_counters"]
