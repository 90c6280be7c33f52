"""The single edits that could break a link or make one, each with a guess at how much it will do."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

from kglink.explain.edits import Edit, rewriting
from kglink.explain.pairing import NeighbourPair, ValuePair
from kglink.explain.words import TokenEdit, Wording, bare, script, words_of
from kglink.matcher.record import Value

MAX_REWRITTEN = 40  # values that get token edits. In a graph, the others can still be removed or added whole.


class Step(NamedTuple):
    """One unit of a counterfactual's size."""

    chain: int  # the pair of facts that it brings together or apart
    change: Edit | TokenEdit
    promise: float  # only decides what is tried first
    value: Value | None = None  # to which a token edit applies. Its text is empty where the source has none.


def value_steps(pairs: list[ValuePair], is_linked: bool, is_graph: bool) -> Iterator[Step]:
    """A link loses tokens from the end. Any other pair follows the script towards the target's value."""
    our_words = Wording(pair.ours for pair in pairs if pair.ours)
    their_words = Wording(pair.theirs for pair in pairs if pair.theirs)
    rewritten = 0
    for chain, (name, ours, theirs) in enumerate(pairs):
        if is_graph and ours and (is_linked or not theirs or ours.text != theirs.text):
            shared = their_words.share(ours.text)
            yield Step(chain, rewriting(ours, ours.text, None), 2 * shared if is_linked else (1 - shared) / 2)
        if is_graph and theirs and not is_linked and (not ours or ours.text != theirs.text):
            added = rewriting(theirs._replace(property=name), None, theirs.text)
            yield Step(chain, added, 2.1 - 2 * our_words.share(theirs.text))
        if is_graph and (not ours or len(words_of(ours)) == 1 if is_linked else not (ours and theirs)):
            continue  # the whole fact goes or comes for the price of one token
        if is_graph and (rewritten := rewritten + 1) > MAX_REWRITTEN:
            continue
        value = ours or (theirs and theirs._replace(property=name, text=""))
        assert value
        words, goal = words_of(ours) if ours else [], words_of(theirs) if theirs and not is_linked else []
        edits = script(words, goal)
        for edit in edits:
            lost = _worth(edit.old, words)
            shared = their_words.share(edit.old or "")
            gained = _worth(edit.new, goal) * (1.2 - our_words.share(edit.new or ""))
            yield Step(chain, edit, lost * shared if is_linked else gained + lost * (1 - shared) / 2, value)


def neighbour_steps(pairs: list[NeighbourPair], is_linked: bool, first_chain: int) -> Iterator[Step]:
    for chain, pair in enumerate(pairs, first_chain):
        ours, theirs = (end and end.neighbour for end in (pair.ours, pair.theirs))
        relation = Edit(kind="relation", property=pair.role[0], inward=pair.role[1])
        link = replace(relation, kind="link", neighbour=ours)
        if is_linked:
            if ours:
                yield Step(chain, replace(relation, before=ours), 1.5 if pair.is_linked else 0.1)
            if pair.is_linked and ours != theirs:  # an IRI that both inputs use needs no link
                yield Step(chain, replace(link, before=theirs), 1.4)
        elif not pair.is_linked:
            if ours:
                yield Step(chain, replace(relation, before=ours), 0.6 if pair.our_partners else 0.1)
            if pair.their_partners:
                yield Step(chain, replace(relation, after=pair.their_partners[0]), 1.5)
            elif ours and theirs and ours not in pair.our_partners:
                yield Step(chain, replace(link, before=next(iter(pair.our_partners), None), after=theirs), 1.5)


def _worth(word: str | None, among: list[str]) -> float:
    """Long words, codes and the words of short values tend to decide."""
    letters = bare(word or "")
    return (min(len(letters), 8) / 8 + any(map(str.isdigit, letters)) / 2) / sqrt(len(among)) if letters else 0.0
