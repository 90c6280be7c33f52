"""What a run found, besides the links."""

from dataclasses import dataclass

from kglink.core.settings import Cardinality

UNRELATED = "The inputs seem to share few entities or none, so these links may be lookalikes. Check them before use."
UNPROVEN = (
    "kglink cannot vouch for the precision that you asked for: these links are too few, or too many are doubtful."
)
OTHER_LANGUAGES = "The inputs' names are in different languages. A multilingual --text-model may find more links."


@dataclass(frozen=True)
class Report:
    source_entities: int
    target_entities: int
    known_links: int
    shared_iris: int
    rounds: int
    cardinality: Cardinality
    threshold: float
    estimated_precision: float | None
    placeholders: tuple[str, ...]
    unreadable_values: int
    why_empty: str | None
    seem_unrelated: bool = False  # the links are so few and so unsure that they may all be lookalikes
    in_other_languages: bool = False  # the inputs' names are, and nothing was given that compares their meanings
    relations: int | None = None  # how many broader and narrower matches were proposed, if they were asked for
    lookup: str | None = None  # if the target was looked up: what was read of it, and what that can miss
    precision_unproven: bool = False  # a precision was asked for, and the estimate is not to be trusted that far

    @property
    def remark(self) -> str | None:
        """What to know before the links are used."""
        doubt = self.why_empty or UNRELATED * self.seem_unrelated or UNPROVEN * self.precision_unproven
        return " ".join(filter(None, (doubt, OTHER_LANGUAGES * self.in_other_languages, self.lookup))) or None
