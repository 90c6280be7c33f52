"""The candidates for a counterfactual: any choice of steps, at the price of their number."""

from collections import defaultdict
from collections.abc import Iterable

from kglink.explain.edits import Edit, apply_edits, rewriting
from kglink.explain.steps import Step
from kglink.explain.words import TokenEdit, bare, edited, words_of
from kglink.matcher.record import Record

MAX_STEPS = 1000  # the most promising, of a hub's

Choice = frozenset[int]  # positions among the steps


class Space:
    def __init__(self, record: Record, steps: Iterable[Step]) -> None:
        """The token edits of a value come in the order of their script."""
        self.record, steps = record, list(steps)
        kept = sorted(range(len(steps)), key=lambda place: -steps[place].promise)[:MAX_STEPS]
        self.steps = [steps[place] for place in sorted(kept)]
        self.by_promise = sorted(range(len(self.steps)), key=lambda place: -self.steps[place].promise)
        chains, same_word, self._removals = defaultdict(list), defaultdict(list), {}
        for place, (chain, change, _, _) in enumerate(self.steps):
            chains[chain].append(place)
            if isinstance(change, TokenEdit):
                same_word[change.new is None, bare(change.new or change.old or "")].append(place)
            elif change.kind != "link" and change.after is None:
                self._removals[chain] = place
        self.chains = list(chains.values())
        # A word that stands twice still counts when one of the two is gone.
        self.repeats = [places for (_, word), places in same_word.items() if word and len(places) > 1]

    def choose(self, places: Iterable[int]) -> Choice:
        """These steps, less those that would change a fact which another of them removes."""
        chosen = frozenset(places)
        return frozenset(place for place in chosen if not self._is_idle(place, chosen)) if self._removals else chosen

    def _is_idle(self, place: int, chosen: Choice) -> bool:
        chain, change, _, _ = self.steps[place]
        needs_fact = isinstance(change, TokenEdit) or change.kind == "link"
        return needs_fact and self._removals.get(chain) in chosen

    def edits(self, choice: Choice) -> tuple[Edit, ...]:
        """All token edits of one value make one `Edit`."""
        by_chain, edits = defaultdict(list), []
        for step in (self.steps[place] for place in sorted(choice)):
            if isinstance(step.change, Edit):
                edits.append(step.change)
            elif step.value:
                by_chain[step.chain, step.value].append(step.change)
        rewritten = (
            rewriting(value, value.text or None, edited(words_of(value) if value.text else [], changes))
            for (_, value), changes in by_chain.items()
        )
        return (*rewritten, *edits)

    def applied(self, choice: Choice) -> Record:
        return apply_edits(self.record, self.edits(choice))
