"""From probabilities to outcomes."""

import numpy as np

from kglink.core.constraints import Constraints
from kglink.core.pairs import Pairs, Scored
from kglink.core.settings import Settings
from kglink.resolve.resolution import Earlier, Problem, resolve


def test_an_earlier_answer_changes_only_when_its_score_moves_clearly_or_its_entity_has_changed():
    rows, everyone = np.arange(6), np.ones(6, bool)
    scored = Scored(Pairs(rows, rows), np.array([0.45, 0.2, 0.45, 0.55, 0.8, 0.55], np.float32))
    earlier = Earlier(Pairs(rows[:3], rows[:3]), (rows % 3 != 2, everyone))
    found = resolve(
        Problem(scored, Constraints(), (everyone, everyone), (True, True), rows, earlier=earlier), Settings()
    )
    assert found.table.select("outcome", "reason").rows() == [
        ("linked", "as_before"),
        ("withheld", "below_threshold"),
        ("withheld", "below_threshold"),
        ("withheld", "as_before"),
        ("linked", "threshold"),
        ("linked", "threshold"),
    ]
