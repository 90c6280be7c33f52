"""What people's decisions say about a query that is one of the source's entities."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import polars as pl

from kglink.core.text.normalize import fold
from kglink.linker.matcher import Matcher, Value
from kglink.project.binding import Binding
from kglink.project.decisions import PAIR
from kglink.service.reconcile.names import Names, turned


class Reviews:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def answers(
        self, binding: Binding, name: str, values: Sequence[Value], offered: list[str]
    ) -> dict[str, set[bool | None]]:
        """For the `offered` targets and the confirmed ones: whether each entity that the query may be is that target.

        The `values` are in the source's terms. None stands for an entity on which no decision has a say.
        """
        if binding.decided.is_empty() or not (meant := self._meant(name, values)):
            return {}
        confirmed = binding.same.filter(pl.col("source").is_in(meant))["target"]
        pairs = [(source, target) for source in meant for target in dict.fromkeys([*confirmed, *offered])]
        found = defaultdict(set)
        for (_, target), answer in zip(
            pairs, binding.answers(pl.DataFrame(pairs, dict.fromkeys(PAIR, pl.String), orient="row")), strict=True
        ):
            found[target].add(answer)
        return found

    def _meant(self, name: str, values: Sequence[Value]) -> list[str]:
        """The entity with this IRI, or those with this name whose values do not contradict the query's."""
        source = self._matcher.source
        if ":" in name and name in source:
            return [name]
        named = self._names.named([name, turned(name)])
        return [
            node
            for node in named[name] or named[turned(name)]
            if not values or _fits(values, source.record(node).values)
        ]

    @cached_property
    def _names(self) -> Names:
        return Names(self._matcher.source.records, self._matcher.state.graphs[0])


def _fits(given: Sequence[Value], own: Sequence[Value]) -> bool:
    """Values agree if one has all the words of the other, as a date has its year."""
    texts = [value.text for value in (*given, *own)]
    words = {text: set(folded.split()) for text, folded in zip(texts, fold(pl.Series(texts)), strict=True)}

    def agrees(name: str) -> bool:
        ours, theirs = ([words[value.text] for value in side if value.property == name] for side in (given, own))
        return not theirs or any(a <= b or b <= a for a in ours for b in theirs)

    return all(agrees(value.property) for value in given)
