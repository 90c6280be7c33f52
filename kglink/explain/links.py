"""Explains the decisions of a finished run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from kglink.errors import InputError
from kglink.explain.decision import SETTLED, Case, why_unlinkable
from kglink.explain.evidence import neighbour_findings, value_findings, weighing
from kglink.explain.explanation import Decided, Decision, Explanation
from kglink.explain.inquiry import Inquiry
from kglink.explain.pairing import NeighbourPair, ValuePair, labels_of
from kglink.explain.search import ROUNDS, Search, counterfactual
from kglink.explain.spellings import Spellings
from kglink.matcher import Matcher
from kglink.model.state import Correspondences
from kglink.settings import Side


def explain(
    matcher: Matcher,
    source: str | None,
    target: str | None = None,
    decided: Iterable[Decided] | None = None,
    *,
    search: Search = "greedy",
    rounds: int = ROUNDS,
) -> Explanation:
    """Why the run linked two entities or did not, and the smallest edit found that would turn that.

    With one id, it explains that entity's link, or else its best pair. A lone `source` that only the target has is
    taken as the target's. `decided` are the reviewers' standing decisions that touch either entity. More `rounds` of
    scoring can find a smaller edit.
    """
    decided = list(decided or ())
    if source is not None and target is None and source not in matcher.source and source in matcher.target:
        source, target = None, source
    if source is not None and target is not None:
        return _labelled(matcher, _of_pair(matcher, source, target, decided, search, rounds))
    side, node = ("source", source) if target is None else ("target", target)
    if node is None:
        raise InputError("There is nothing to explain. Name a source entity, a target entity or both.")
    if pair := best_pair(matcher, "source" if target is None else "target", node, decided):
        return explain(matcher, *pair, decided, search=search, rounds=rounds)
    why = why_unlinkable(matcher, "source" if target is None else "target", node)
    lonely = f"It had no candidate: the search found nothing in the other input that resembles this {side} entity."
    decision = Decision(False, "not_linkable" if why else "never_candidate", why or lonely)
    return _labelled(matcher, Explanation(source=source, target=target, probability=0.0, decision=decision))


def best_pair(matcher: Matcher, side: Side, node: str, decided: Sequence[Decided]) -> tuple[str, str] | None:
    """The entity's link, or else the pair that came nearest to being one."""
    pairs = matcher.pairs_of(side, node)
    reviews = sorted((review for review in decided if getattr(review, side) == node), key=lambda review: review.verdict)
    reviewed = [(review.source, review.target) for review in reviews]
    if reviews and reviews[0].verdict == "accept":
        return reviewed[0]
    links = [pair for pair in pairs.filter(outcome="linked").select("source", "target").rows() if pair not in reviewed]
    if not (links or reviewed) and why_unlinkable(matcher, side, node):
        return None
    found = links or reviewed or pairs.head(1).select("source", "target").rows()
    if not found and side == "source":
        found = [(node, target) for target in matcher.search([matcher.source.record(node)], 1)["target"]]
    return found[0] if found else None


def _of_pair(
    matcher: Matcher, source: str, target: str, decided: Sequence[Decided], search: Search, rounds: int
) -> Explanation:
    inquiry, case = Inquiry(matcher, source, target), Case(matcher, source, target, decided)
    decision, model = case.decide(), inquiry.model
    findings = [*value_findings(inquiry.pair.values, _spellings(matcher.state.correspondences))]
    weighed = weighing([*findings, *neighbour_findings(inquiry.pair.neighbours)], inquiry.record, model)
    found = None
    if decision.reason not in SETTLED:
        found = counterfactual(inquiry.space(decision.linked), model, decision.linked, search, rounds)
    evidence, (now,) = weighed(), model([inquiry.record])
    if decision.reason not in SETTLED and not found:
        decision = replace(decision, summary=f"{decision.summary} {_why_none(decision, now.linked)}")
    facts = sum(bool(pair.ours) for pair in chain[ValuePair | NeighbourPair](inquiry.pair.values, inquiry.pair.neighbours))
    return Explanation(
        source=source,
        target=target,
        probability=round(now.probability if case.probability is None else case.probability, 4),
        decision=decision,
        evidence=evidence,
        omitted=facts - sum(item.source is not None and item.kind != "transformation" for item in evidence),
        counterfactual=found,
        calls=model.calls,
    )


def _why_none(decision: Decision, is_linked_now: bool) -> str:
    if is_linked_now == decision.linked:
        return "No edit of the source entity alone was found that changes this."
    if decision.reason == "never_candidate":
        return "Scored now, it would be linked as it is: give it in --seeds."
    return "It is so near the line that scoring it again, with no edit, gives the other answer."


@lru_cache(1)
def _spellings(found: Correspondences) -> Spellings:
    return Spellings(found.transformations)


def _labelled(matcher: Matcher, explanation: Explanation) -> Explanation:
    named = [(explanation.source, explanation.target)]
    named += [(rival.source, rival.target) for rival in explanation.decision.rivals]
    named += [(item.source, item.target) for item in explanation.evidence if item.kind == "neighbour"]
    for edit in explanation.counterfactual.edits if explanation.counterfactual else ():
        if edit.kind != "value":
            ends = edit.before, edit.after
            named += [(edit.neighbour, end) if edit.kind == "link" else (end, None) for end in ends]
    labels: dict[str, dict[str, str]] = {
        entities.side: labels_of(entities, [pair[place] or "" for pair in named])
        for place, entities in enumerate((matcher.source, matcher.target))
    }
    return replace(explanation, labels=labels)
