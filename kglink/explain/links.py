"""Explains the decisions of a finished run."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import lru_cache, partial

import polars as pl

from kglink.core.errors import InputError
from kglink.core.settings import Side
from kglink.core.state import Correspondences
from kglink.explain.clusters import asked, in_clusters
from kglink.explain.decision import SETTLED, Case, why_unlinkable
from kglink.explain.evidence import neighbour_findings, value_findings, weighing, with_distance
from kglink.explain.explanation import Decided, Decision, Explanation
from kglink.explain.inquiry import Inquiry
from kglink.explain.pairing import labels_of
from kglink.explain.search import ROUNDS, Search, check_search, counterfactual
from kglink.explain.spellings import Spellings
from kglink.linker.matcher import Matcher
from kglink.linker.matcher.entities import Entities
from kglink.linker.matcher.matcher import both_ways
from kglink.linker.preparation import naming_predicates

_OF_ONE_INPUT = "The two are of one input, and only entities of different inputs are compared."
_NO_CANDIDATE = "It had no candidate: nothing was found in the other input that resembles it."


def explain(
    matcher: Matcher,
    source: str | None,
    target: str | None = None,
    decided: pl.DataFrame | None = None,
    *,
    links: pl.DataFrame | None = None,
    search: Search = "greedy",
    rounds: int = ROUNDS,
    sure: float = 0,
) -> Explanation:
    """Why the run linked two entities or did not, and the smallest edit found that would turn that.

    With one id, it explains that entity's link, or else its best pair. A lone `source` that only the target has is
    taken as the target's. In a project, `decided` is the table of the reviewers' standing decisions, and `links` that
    of the links that stand now. More `rounds` can find a smaller edit. With `sure`, the edit is the smallest
    one tried that gives the other decision that probability, or else the surest.
    """
    check_search(search, rounds, sure)
    if source is None and target is None:
        raise InputError("There is nothing to explain. Name a source entity, a target entity or both.")
    if (whole := matcher.state).parts:
        decided, links = (None if table is None else both_ways(table) for table in (decided, links))
        inputs, source, target = asked(whole, source, target)
        if inputs is None:
            assert target
            decision = in_clusters(whole, source, target, Decision(False, "never_candidate", _OF_ONE_INPUT))
            return Explanation(source=source, target=target, probability=0.0, decision=decision)
        matcher = matcher.part(*inputs)
    if source is not None and target is None and source not in matcher.source and source in matcher.target:
        source, target = None, source
    if source is None or target is None:
        side: Side = "source" if target is None else "target"
        node = source or target or ""
        if not (pair := _best_pair(matcher, side, node, _reviews(matcher, decided, source, target))):
            why = why_unlinkable(matcher, side, node)
            decision = Decision(False, "not_linkable" if why else "never_candidate", why or _NO_CANDIDATE)
            return _labelled(matcher, Explanation(source=source, target=target, probability=0.0, decision=decision))
        source, target = pair
    case = Case(matcher, source, target, _reviews(matcher, decided, source, target), links)
    decision = case.decide(partial(in_clusters, whole, source, target) if whole.parts else lambda same: same)
    explanation = _examined(matcher, Inquiry(matcher, source, target), decision, search, rounds, sure)
    probability = explanation.probability if case.probability is None else round(case.probability, 4)
    return _labelled(matcher, replace(explanation, source=source, target=target, probability=probability))


def _reviews(matcher: Matcher, decided: pl.DataFrame | None, source: str | None, target: str | None) -> list[Decided]:
    """The decisions on either entity. One on an entity that is gone or deprecated has no say in this run."""
    if decided is None:
        return []

    def can_link(entities: Entities, node: str) -> bool:
        return node in entities and entities.is_linkable(node)

    touching = decided.filter(pl.col("source").eq_missing(source) | pl.col("target").eq_missing(target))
    reviews = (Decided(*row) for row in touching.select(field.name for field in fields(Decided)).rows())
    return [one for one in reviews if can_link(matcher.source, one.source) and can_link(matcher.target, one.target)]


def _best_pair(matcher: Matcher, side: Side, node: str, reviews: Sequence[Decided]) -> tuple[str, str] | None:
    """The entity's link, or else the pair that came nearest to being one."""
    pairs = matcher.pairs_of(side, node)
    accepted, rejected = (
        [(review.source, review.target) for review in reviews if review.verdict == verdict]
        for verdict in ("same", "different")
    )
    links = [pair for pair in pairs.filter(outcome="linked").select("source", "target").rows() if pair not in rejected]
    if not (accepted or links) and why_unlinkable(matcher, side, node):
        return None
    proposed = matcher.state.relations
    related = [] if proposed is None else proposed.filter(pl.col(side) == node).select("source", "target").rows()
    found = accepted or links or rejected or related or pairs.head(1).select("source", "target").rows()
    if not found and side == "source":
        nearest = matcher.search([matcher.source.record(node)], 2)["target"]
        found = [(node, target) for target in nearest if target != node or not matcher.state.is_within]
    return found[0] if found else None


def _examined(
    matcher: Matcher, inquiry: Inquiry, decision: Decision, search: Search, rounds: int, sure: float
) -> Explanation:
    record, pair, model, found = inquiry.record, inquiry.pair, inquiry.model, None
    spellings = _spellings(matcher.state.correspondences, naming_predicates(matcher.source.records))
    values = with_distance(value_findings(pair.values, spellings), inquiry.points)
    weighed = weighing([*values, *neighbour_findings(pair.neighbours)], record, model)
    if decision.reason not in SETTLED:
        space = inquiry.space(decision.linked)
        if not decision.linked and not counterfactual(space, model, False, search, rounds=1):  # not even as a copy
            space = inquiry.space_with_rivals()
        found = counterfactual(space, model, decision.linked, search, rounds, sure)
        if not found:
            decision = replace(decision, summary=f"{decision.summary} {_why_none(decision, inquiry)}")
    evidence, (now,) = weighed(), model([record])
    listed = sum(item.source is not None and item.kind != "transformation" for item in evidence)
    return Explanation(
        probability=round(now.probability, 4),
        decision=decision,
        evidence=evidence,
        omitted=len(record.values) + len(record.relations) - listed,
        counterfactual=found,
        calls=model.calls,
    )


def _why_none(decision: Decision, inquiry: Inquiry) -> str:
    if inquiry.model([inquiry.record])[0].linked != decision.linked:
        if decision.reason == "never_candidate":
            return "Scored now, it would be linked as it is: give it in --seeds."
        return "Scored again with no edit, it gets the other answer, so it is on the line."
    if decision.linked:
        return "No edit of the source was found that breaks the link."
    return f"No edit of the source was found that links it: the best reaches {inquiry.model.highest:.2f}."


@lru_cache(1)
def _spellings(found: Correspondences, naming: frozenset[str]) -> Spellings:
    return Spellings(found.transformations, naming)


def _labelled(matcher: Matcher, explanation: Explanation) -> Explanation:
    named = [(explanation.source, explanation.target)]
    named += [(rival.source, rival.target) for rival in explanation.decision.rivals]
    named += [(item.source, item.target) for item in explanation.evidence if item.kind == "neighbour"]
    for edit in explanation.counterfactual.edits if explanation.counterfactual else ():
        if edit.kind == "entity":
            named.append((edit.before, None) if edit.side == "source" else (None, edit.before))
        elif edit.kind != "value":
            ends = edit.before, edit.after
            named += [(edit.neighbour, end) if edit.kind == "link" else (end, None) for end in ends]
    labels: dict[str, dict[str, str]] = {
        entities.side: labels_of(entities, [pair[place] or "" for pair in named])
        for place, entities in enumerate((matcher.source, matcher.target))
    }
    return replace(explanation, labels=labels)
