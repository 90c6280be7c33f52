"""Whether more of a feature speaks for a link or against it.

Every model keeps to these directions, which is what lets it carry over from the pairs that it was fitted to.
"""

_AGAINST = (
    *("missed", "conflict", "doubt", "oddness", "oddest", "numbers_differ", "clash"),
    *("least_pressure", "most_pressure", "weaker_rival", "stronger_rival"),
)
_NEUTRAL = ("known", "shortness", "least", "most", "has_links", "size", "sharing", "foreign")


def direction(feature: str) -> int:
    """1 for, -1 against, and 0 for a feature that only says how to read the others."""
    name = feature.split(".", 1)[1]
    return 0 if name in _NEUTRAL else -1 if name in _AGAINST else 1
