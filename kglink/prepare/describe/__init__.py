"""From a Graph to Records: which nodes are entities, and what is known of each."""

from kglink.prepare.describe.choices import without_ignored
from kglink.prepare.describe.counters import without_counters
from kglink.prepare.describe.languages import in_languages, labelled_like, languages
from kglink.prepare.describe.records import describe

__all__ = ["describe", "in_languages", "labelled_like", "languages", "without_counters", "without_ignored"]
