"""The state that a matcher reaches: scored pairs, and which of them beat their rivals."""

from dataclasses import dataclass
from functools import cached_property

from kglink.core.known import Known
from kglink.core.pairs import Scored
from kglink.core.records import Records
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.resolve.assignment import Exclusive, exclusive_ends, leaders

TIE = 1e-4  # probabilities this close differ by rounding alone


@dataclass(frozen=True, eq=False)
class Matching:
    source: Records
    target: Records
    known: Known
    scored: Scored
    cardinality: Cardinality = "one-to-one"
    rounds: int = 0

    @property
    def exclusive(self) -> Exclusive:
        return EXCLUSIVE[self.cardinality]

    @cached_property
    def links(self) -> Scored:
        """The known links and the pairs that beat all their rivals, however improbable."""
        pairs = self.scored.pairs
        leads = leaders(exclusive_ends(pairs, self.exclusive), self.scored.probability, by=TIE)
        return self.scored[leads | pairs.within(self.known.links)]
