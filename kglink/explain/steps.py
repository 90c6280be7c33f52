"""The single edits that could break a link or make one, each with a guess at how much it will do."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

from kglink.core.settings import Side
from kglink.explain.edits import Edit, rewriting
from kglink.explain.pairing import Comparison, ValuePair
from kglink.explain.words import TokenEdit, Wording, bare, script, words_of
from kglink.linker.matcher.record import NAME_IN_IRI, Relation, Value

# In a graph, two steps replace a whole value, so token edits are worth trying only where a few might do.
MAX_REWRITTEN = 40  # values of an entity
MAX_TOKENS = 5  # of a value


class Step(NamedTuple):
    """One unit of a counterfactual's size."""

    fact: Value | Relation  # the source's, or the one that it would gain. An empty cell is a value with no text.
    change: Edit | TokenEdit
    promise: float  # only decides what is tried first


def removals(pair: Comparison) -> Iterator[Step]:
    """Each token, fact and neighbour's link that the source could lose."""
    theirs = Wording(pair.their_values)
    for count, value in enumerate(pair.our_values):
        words = words_of(value)
        if not pair.is_graph or (len(words) > 1 and count < MAX_REWRITTEN):
            edits = [TokenEdit(place, word, None) for place, word in enumerate(words)][::-1]
            promises = [_worth(word, words) * theirs.share(word) for word in words][::-1]
            yield from _token_steps(value, edits, promises, pair.is_graph)
        if pair.is_graph:
            shared = sum(map(theirs.share, words)) / max(len(words), 1)
            yield Step(value, rewriting(value, value.text, None), 0.3 + 1.5 * shared)
    for near in pair.neighbours:
        if near.ours and near.theirs and near.is_linked and near.ours.neighbour != near.theirs.neighbour:
            yield Step(near.ours, _link(near.ours, before=near.theirs.neighbour), 1.4)
        if near.ours:
            yield Step(near.ours, _relation(near.ours, before=near.ours.neighbour), 1.5 if near.is_linked else 0.1)


def towards(pair: Comparison) -> Iterator[Step]:
    """The edits that together turn the source's record into the target's."""
    own, other = Wording(pair.our_values), Wording(pair.their_values)
    for count, (name, ours, theirs) in enumerate(_differing(pair)):
        gained = theirs and theirs._replace(property=name)
        fact = ours or (gained if pair.is_graph else gained and gained._replace(text=""))
        assert fact
        if not pair.is_graph or (ours and theirs and count < MAX_REWRITTEN):
            words, goal = words_of(ours) if ours else [], words_of(theirs) if theirs else []
            edits = script(words, goal)
            promises = [
                _worth(new, goal) * (1.2 - own.share(new or "")) + _worth(old, words) * (1 - other.share(old or "")) / 2
                for _, old, new in edits
            ]
            yield from _token_steps(fact, edits, promises, pair.is_graph)
        if pair.is_graph and ours:
            yield Step(fact, rewriting(ours, ours.text, None), (1 - other.share(ours.text)) / 2)
        if pair.is_graph and gained:
            yield Step(fact, rewriting(gained, None, gained.text), 2.1 - 2 * own.share(gained.text))
    yield from _towards_neighbours(pair)


def away(pair: Comparison, foil: Comparison | None) -> list[Step]:
    """The removals, and the edits that bring in something from another target entity, the `foil`.

    Removals alone may not do: where nearly all entities have a partner, an empty record is linked by elimination.
    """
    steps, theirs = list(removals(pair)), Wording(pair.their_values)
    for step in towards(foil) if foil else ():
        change = step.change
        if isinstance(change, Edit) and change.after is not None:
            is_new = 1 - theirs.share(change.after) if change.kind == "value" else 1
            steps.append(step._replace(promise=step.promise * is_new / 2))
        elif isinstance(change, TokenEdit) and change.new is not None:
            assert isinstance(step.fact, Value)
            lost = _worth(change.old, words_of(step.fact)) * theirs.share(change.old or "")
            steps.append(step._replace(promise=lost + step.promise * (1 - theirs.share(change.new)) / 2))
    return steps


def without(side: Side, rival: str, probability: float) -> Step:
    """No edit of the source beats a rival that is a copy of the target, or has the target's very record."""
    edit = Edit(kind="entity", side=side, property=NAME_IN_IRI, before=rival)
    return Step(Relation(NAME_IN_IRI, rival, side == "source"), edit, 1 + 2 * probability)


def _differing(pair: Comparison) -> Iterator[ValuePair]:
    filled = {value.property for value in pair.our_values}
    for both in pair.values:
        is_equal = both.ours and both.theirs and both.ours.text == both.theirs.text
        has_room = both.property not in filled and (pair.columns is None or both.property in pair.columns)
        if not is_equal and (both.ours or pair.is_graph or has_room):  # a cell holds one value
            yield both
        filled.add(both.property)


def _token_steps(value: Value, edits: list[TokenEdit], promises: list[float], is_graph: bool) -> Iterator[Step]:
    best = sorted(range(len(edits)), key=lambda place: -promises[place])[: MAX_TOKENS if is_graph else None]
    return (Step(value, edits[place], promises[place]) for place in sorted(best))


def _towards_neighbours(pair: Comparison) -> Iterator[Step]:
    for near in pair.neighbours:
        if near.is_linked:
            continue
        ours, theirs = near.ours, near.theirs
        if ours:
            yield Step(ours, _relation(ours, before=ours.neighbour), 0.6 if near.our_partners else 0.1)
        if near.their_partners:
            gained = Relation(near.role[0], near.their_partners[0], near.role[1])
            yield Step(ours or gained, _relation(gained, after=gained.neighbour), 1.5)
        elif ours and theirs and ours.neighbour not in near.our_partners:  # an IRI of both inputs is itself
            yield Step(ours, _link(ours, before=next(iter(near.our_partners), None), after=theirs.neighbour), 1.5)


def _relation(fact: Relation, before: str | None = None, after: str | None = None) -> Edit:
    return Edit(kind="relation", property=fact.property, inward=fact.inward, before=before, after=after)


def _link(fact: Relation, before: str | None, after: str | None = None) -> Edit:
    return replace(_relation(fact, before, after), kind="link", neighbour=fact.neighbour)


def _worth(word: str | None, among: list[str]) -> float:
    """Long words, codes and the words of short values tend to decide."""
    letters = bare(word or "")
    return (min(len(letters), 8) / 8 + any(map(str.isdigit, letters)) / 2) / sqrt(len(among)) if letters else 0.0
