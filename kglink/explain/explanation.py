"""The answer to "why?", as values and as JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from kglink.explain.edits import Edit
from kglink.explain.html import as_html

Reason = Literal[
    "threshold",  # linked: probable enough, and ahead of its rivals
    "given",  # by a seed, a label or a statement of the inputs
    "reviewer",
    "below_threshold",
    "rival",
    "tie",
    "rule",  # of --require
    "different",
    "disjoint",
    "chain",
    "cluster",  # linked through other members
    "unlike",  # the other members of two clusters outvote the pair
    "as_before",  # the score has not moved clearly across the threshold since the run before
    "same_term",  # two classes or concepts have one name, in two forms
    "same_property",  # two properties have like names, domains and ranges
    "hierarchy",  # the superclasses of two classes speak against the pair
    "not_linkable",
    "not_asked",
    "never_candidate",
]
Status = Literal["agrees", "similar", "conflicts", "source_only", "target_only"]


@dataclass(frozen=True)
class Rival:
    """Another pair that has one of the two entities."""

    source: str
    target: str
    probability: float
    linked: bool


@dataclass(frozen=True)
class Decided:
    """A reviewer's standing decision."""

    source: str
    target: str
    verdict: str  # same, different, unsure, or a relation such as broader
    who: str
    at: str  # when


@dataclass(frozen=True)
class Decision:
    linked: bool
    reason: Reason
    summary: str
    rivals: tuple[Rival, ...] = ()
    reviews: tuple[Decided, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Evidence:
    kind: Literal["value", "neighbour", "transformation"]
    status: Status
    property: str | None  # the source's
    source: str | None  # a text, or a neighbour
    target_property: str | None
    target: str | None
    inward: bool = False  # the neighbour is the subject
    weight: float | None = None  # the log-odds that the pair loses without the source's part
    apart: str | None = None  # for dates and places that differ, such as "33 years apart"


@dataclass(frozen=True)
class Counterfactual:
    edits: tuple[Edit, ...]
    probability: float
    size: int  # in tokens, facts and links


@dataclass(frozen=True, kw_only=True)
class Explanation:
    source: str | None = None
    target: str | None = None
    probability: float
    decision: Decision
    evidence: tuple[Evidence, ...] = ()  # the weightiest first
    omitted: int = 0  # facts of a hub that the evidence leaves out
    counterfactual: Counterfactual | None = None
    calls: int = 0  # records scored
    labels: dict[str, dict[str, str]] = field(default_factory=lambda: {"source": {}, "target": {}})

    @property
    def linked(self) -> bool:
        return self.decision.linked

    def to_json(self) -> dict[str, Any]:
        fields = _with_lists(asdict(self))
        decision = fields.pop("decision")
        return {"source": self.source, "target": self.target, **decision, **fields}

    def to_html(self) -> str:
        """A fragment in which all of the users' text is escaped. `kglink.explain.html.STYLE` colours it."""
        return as_html(self)


def _with_lists(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _with_lists(inner) for key, inner in part.items()}
    return [_with_lists(inner) for inner in part] if isinstance(part, tuple) else part
