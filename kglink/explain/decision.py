"""What decided a pair in the run that the user got."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from kglink.core.assignment import TIE
from kglink.core.settings import EXCLUSIVE, Side
from kglink.core.vocabulary import RELATIONS
from kglink.explain.explanation import Decided, Decision, Reason, Rival
from kglink.explain.phrases import entity, shortened
from kglink.linker.matcher import Matcher
from kglink.resolve.axioms import disjointness
from kglink.resolve.resolution import DOUBTFUL_TIE

MAX_RIVALS = 5
# Where one of these decided, no edit of the record would change the decision.
SETTLED = {
    "given",
    "reviewer",
    "different",
    "disjoint",
    "chain",
    "cluster",
    "unlike",
    "as_before",
    "same_term",
    "same_property",
    "hierarchy",
    "not_linkable",
    "not_asked",
}
_BY_RESOLUTION = {
    "as_before": "Its score is near the threshold of {:.2f}, so it keeps the answer of the run before.",
    "unlike": "It reaches the threshold of {:.2f}, but the other members of the two clusters are too unlike.",
    "same_term": "Its score is that of two terms with one name, whatever its form, and with no namesake. "
    "The threshold is {:.2f}.",
    "same_property": "Its score is that of two properties with like names, domains and ranges, or of the inverses of "
    "such. The threshold is {:.2f}.",
    "hierarchy": "Its score was lowered, since the names differ and the two classes are not below linked classes "
    "that correspond. The threshold is {:.2f}.",
}
_OVERRULED = (
    "Reviews have changed this since the run: it rested on a decision that was undone, "
    "or with other links it would join a rejected pair."
)


class Case:
    """One pair, among the run's other pairs of the same entities."""

    def __init__(
        self, matcher: Matcher, source: str, target: str, decided: Sequence[Decided], links: pl.DataFrame | None
    ) -> None:
        """`links` are those that stand now, if reviews may have changed the run's."""
        self._matcher, self._source, self._target, self._decided = matcher, source, target, decided
        self._exclusive = EXCLUSIVE[matcher.state.cardinality]
        pairs = matcher.pairs_of("source", source), matcher.pairs_of("target", target)
        self._row = next(pairs[0].filter(target=target).iter_rows(named=True), None)
        others = pl.concat([pairs[0].filter(pl.col("target") != target), pairs[1].filter(pl.col("source") != source)])
        self._others = others.sort("probability", descending=True, maintain_order=True)
        self.probability: float | None = self._row["probability"] if self._row else None  # if the run scored it
        self._links = None
        if links is not None:
            touching = links.filter((pl.col("source") == source) | (pl.col("target") == target))
            self._links = set(touching.select("source", "target").rows())

    def decide(self, clustered: Callable[[Decision], Decision]) -> Decision:
        rivals = self._rivals()
        reviews = tuple(review for review in self._decided if self._bears_on_it(review))
        linked, reason, summary = self._by_review(reviews) or self._by_rule() or self._by_contest(rivals)
        if not linked and reason != "reviewer":
            summary += self._as_proposed()
        if reason == "chain":
            rivals = self._listed(self._others.filter(outcome="linked"))
        decision = clustered(Decision(linked, reason, summary, rivals, reviews))
        if self._links is not None and decision.linked != ((self._source, self._target) in self._links):
            return replace(decision, linked=not decision.linked, reason="reviewer", summary=_OVERRULED)
        return decision

    def _as_proposed(self) -> str:
        if (proposed := self._matcher.state.relations) is None:
            return ""
        own = proposed.filter(source=self._source, target=self._target)["predicate"]
        word = next((word for word, iri in RELATIONS.items() if iri in own), None)
        return f" The run proposed the target as a {word} match, by the names or by a linked neighbour." * bool(word)

    def _competes(self, source: str, target: str) -> bool:
        return (self._exclusive[0] and source == self._source) or (self._exclusive[1] and target == self._target)

    def _is_own(self, pair: Decided) -> bool:
        return (pair.source, pair.target) == (self._source, self._target)

    def _bears_on_it(self, review: Decided) -> bool:
        return self._is_own(review) or self._competes(review.source, review.target)

    def _rivals(self) -> tuple[Rival, ...]:
        competes = (pl.col("source") == self._source) & self._exclusive[0]
        competes |= (pl.col("target") == self._target) & self._exclusive[1]
        return self._listed(self._others.filter(competes, pl.col("probability") > DOUBTFUL_TIE))

    def _listed(self, pairs: pl.DataFrame) -> tuple[Rival, ...]:
        rows = pairs.head(MAX_RIVALS).select("source", "target", "probability", "outcome").rows()
        return tuple(
            Rival(source, target, round(probability, 4), outcome == "linked" and self._stands((source, target)))
            for source, target, probability, outcome in rows
        )

    def _stands(self, link: tuple[str, str]) -> bool:
        rejected = ((review.source, review.target) for review in self._decided if review.verdict == "different")
        return link not in rejected if self._links is None else link in self._links

    def _other_end(self, pair: Rival | Decided) -> str:
        if pair.source == self._source:
            return f"the target's {entity(pair.target, self._label('target', pair.target))}"
        return f"the source's {entity(pair.source, self._label('source', pair.source))}"

    def _label(self, side: Side, node: str) -> str | None:
        entities = self._matcher.source if side == "source" else self._matcher.target
        return entities.label(node) if node in entities else None

    def _taking(self, pair: Rival | Decided) -> str:
        return f"the {'source' if pair.source == self._source else 'target'} entity to {self._other_end(pair)}"

    def _by_review(self, reviews: Sequence[Decided]) -> tuple[bool, Reason, str] | None:
        for review in sorted(reviews, key=self._is_own, reverse=True):
            who, is_same = f"The reviewer {shortened(review.who)}", review.verdict == "same"
            if self._is_own(review) and review.verdict in RELATIONS:
                return False, "reviewer", f"{who} made this a {review.verdict} match at {review.at}."
            if self._is_own(review) and review.verdict != "unsure":
                return is_same, "reviewer", f"{who} {'accepted' if is_same else 'rejected'} this pair at {review.at}."
            if is_same:
                return False, "reviewer", f"{who} linked {self._taking(review)} at {review.at}."
        return None

    def _by_rule(self) -> tuple[bool, Reason, str] | None:
        matcher, row = self._matcher, self._row or {"outcome": None, "given": None}
        if row["outcome"] == "unchained":
            others = ", ".join(map(self._other_end, self._listed(self._others.filter(outcome="linked"))))
            beside = f"Together with the links to {others}, it" if others else "It"
            return False, "chain", f"{beside} would join things that the inputs state to be different."
        if row["outcome"] == "linked" or row.get("reason") == "same_property":
            known = "It was given as a link: by a seed, a label, a --key, or an owl:sameAs or a key in the inputs."
            return (True, "given", known) if row["given"] else None
        if why := why_unlinkable(matcher, "source", self._source) or why_unlinkable(matcher, "target", self._target):
            return False, "not_linkable", why
        if row["given"] is False:
            ways = "a label, a broader, narrower or related match in the inputs, or a decision that was undone since"
            return False, "given", f"It was given as no match: by {ways}."
        if broken := matcher.broken_rule(self._source, self._target):
            return False, "rule", f"It breaks the rule {broken[0]}." + (f" Here {broken[1]}." if broken[1] else "")
        if matcher.are_kept_apart(self._source, self._target):
            if classes := _disjoint_classes(matcher, self._source, self._target):
                return False, "disjoint", "The inputs state that the classes {} and {} are disjoint.".format(*classes)
            stated = f"{self._source} differs from {self._target}"
            return False, "different", f"The inputs state, by owl:differentFrom or owl:AllDifferent, that {stated}."
        return None

    def _by_contest(self, rivals: Sequence[Rival]) -> tuple[bool, Reason, str]:
        threshold = self._matcher.state.threshold
        taken = " and ".join(f"{self._taking(rival)} ({rival.probability:.2f})" for rival in rivals if rival.linked)
        if self._row is None or self.probability is None:
            summary = "It was never a candidate: each entity had likelier partners, or the two share too little."
            return False, "never_candidate", summary + (f" The run linked {taken}." if taken else "")
        if (reason := self._row.get("reason")) in _BY_RESOLUTION:
            return self._row["outcome"] == "linked", reason, _BY_RESOLUTION[reason].format(threshold)
        if self._row["outcome"] == "linked":
            runner_up = f" The nearest rival is {self._other_end(rivals[0])}." if rivals else ""
            return True, "threshold", f"It reaches the threshold of {threshold:.2f}.{runner_up}"
        if taken:
            return False, "rival", f"A rival won: the run linked {taken}."
        lead = self.probability - rivals[0].probability if rivals else self.probability
        margin = 1.5 * TIE  # the rivals' probabilities are rounded
        if rivals and abs(lead) <= margin:
            tied = ", ".join(self._other_end(r) for r in rivals if self.probability - r.probability <= margin)
            return False, "tie", f"It is tied with {tied}, and a tie is left unlinked."
        if lead < 0 and rivals[0].probability >= threshold:
            return False, "rival", f"A rival scores higher: {self._other_end(rivals[0])}."
        if self.probability < threshold:
            ahead = f" It also trails {self._other_end(rivals[0])}." if lead < 0 else ""
            return False, "below_threshold", f"It is below the threshold of {threshold:.2f}.{ahead}"
        return False, "not_asked", "It scores as a link, but is not among the --pairs that the run was kept to."


def _disjoint_classes(matcher: Matcher, source: str, target: str) -> tuple[str, str] | None:
    """A class of each entity, or one above it, such that the two are stated to share no member."""
    rules = disjointness(matcher.state.graphs)
    ours, theirs = (
        rules.filter(pl.col("class").is_in(types))
        for types in (matcher.source.types(source), matcher.target.types(target))
    )
    met = ours.join(theirs, on="rule").filter(pl.col("side") != pl.col("side_right")).sort("side", "side_right")
    return (met["side"][0], met["side_right"][0]) if len(met) else None


def why_unlinkable(matcher: Matcher, side: Side, node: str) -> str | None:
    own, other = (matcher.source, matcher.target) if side == "source" else (matcher.target, matcher.source)
    if own.records.is_property[own.id(node)]:
        return f"The {side}'s {node} is a property. It is linked only to one with a like name, domain and range."
    if not own.is_linkable(node):
        return f"The {side}'s {node} only gives evidence: it is vocabulary, or outside the class or query to link."
    if matcher.state.is_within or any(graph.is_table for graph in matcher.state.graphs) or node not in other:
        return None
    is_only_cited = own.records.is_described[own.id(node)] and not other.records.is_described[other.id(node)]
    return None if is_only_cited else f"Both inputs use the IRI {node}, so it needs no link."
