"""The candidates for a counterfactual: any choice of steps, at the price of their number."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from kglink.explain.edits import Edit, apply_edits, rewriting
from kglink.explain.steps import Step
from kglink.explain.words import TokenEdit, bare, edited, words_of
from kglink.linker.matcher.record import Record, Value

MAX_STEPS = 1000  # the most promising, of a hub's

Choice = frozenset[int]  # positions among the steps


class Space:
    def __init__(self, record: Record, steps: Iterable[Step]) -> None:
        """Insertions at one place come in the order of their script."""
        self.record, steps = record, list(steps)
        kept = sorted(range(len(steps)), key=lambda place: -steps[place].promise)[:MAX_STEPS]
        self.steps = [steps[place] for place in sorted(kept)]
        self.promise = np.array([step.promise for step in self.steps])
        chains, same_word = defaultdict(list), defaultdict(list)
        for place, (fact, change, _) in enumerate(self.steps):
            chains[fact].append(place)
            if isinstance(change, TokenEdit) and change.old:
                same_word[bare(change.old)].append(place)
        self.chains = list(chains.values())  # the steps of each fact
        self._overruled_by = {place: stronger for chain in self.chains for place, stronger in self._clashes(chain)}
        # A word that stands twice still counts when one of the two is gone.
        repeats = (self.choose(places) for word, places in same_word.items() if word)
        self.repeats = [choice for choice in repeats if len(choice) > 1]

    def _clashes(self, chain: list[int]) -> Iterable[tuple[int, Choice]]:
        """Removing a fact leaves nothing of it to change, and replacing a token or a link leaves none to remove."""
        removal, replacements = set(), defaultdict(set)
        changes = [(place, self.steps[place].change) for place in chain]
        for place, change in changes:
            if isinstance(change, TokenEdit) and change.old and change.new:
                replacements[change.place].add(place)
            elif isinstance(change, Edit) and change.kind == "link" and change.after:
                replacements[-1].add(place)
            elif isinstance(change, Edit) and change.kind != "link" and change.after is None:
                removal.add(place)
        for place, change in changes:
            if isinstance(change, TokenEdit):
                yield place, frozenset(removal if change.new else removal | replacements[change.place])
            elif change.kind == "link":
                yield place, frozenset(removal if change.after else removal | replacements[-1])

    def choose(self, places: Iterable[int]) -> Choice:
        """These steps, less those that another of them makes pointless."""
        chosen = frozenset(places)
        return frozenset(place for place in chosen if chosen.isdisjoint(self._overruled_by.get(place, ())))

    def compatible(self, order: Iterable[int]) -> list[int]:
        """These steps in order, less those that clash with an earlier one."""
        kept: dict[int, None] = {}
        barred: set[int] = set()
        for place in order:
            stronger = self._overruled_by.get(place, frozenset())
            if place not in barred and kept.keys().isdisjoint(stronger):
                kept[place] = None
                barred |= stronger
        return list(kept)

    def edits(self, choice: Choice) -> tuple[Edit, ...]:
        """All token edits of one value make one `Edit`."""
        by_value, edits = defaultdict(list), []
        for fact, change, _ in (self.steps[place] for place in sorted(choice)):
            if isinstance(change, Edit):
                edits.append(change)
            elif isinstance(fact, Value):
                by_value[fact].append(change)
        rewritten = (
            rewriting(value, value.text or None, edited(words_of(value) if value.text else [], changes))
            for value, changes in by_value.items()
        )
        return (*rewritten, *edits)

    def applied(self, choice: Choice) -> Record:
        return apply_edits(self.record, self.edits(choice))
