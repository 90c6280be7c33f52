"""Which candidates the user's rules remove before they are scored."""

import numpy as np

from kglink.core.arrays import Floats
from kglink.core.assignment import TIE, among_best
from kglink.core.constraints import LOOKALIKE
from kglink.core.groups import best_of
from kglink.core.pairs import Pairs
from kglink.core.rules import breaking
from kglink.features.comparer import Comparer
from kglink.linker.task import Task

LOOKALIKES = 1  # of each source entity


def pruned(candidates: Pairs, task: Task, comparer: Comparer) -> Pairs:
    """Those that break no rule, and a few lookalikes that do. Without these, a poor pair would seem to stand out.

    Namesakes go, whether of the source entity or of an allowed candidate: to tell them apart is what a rule is for.
    """
    is_broken = breaking(task.constraints.rules, candidates)
    if task.inputs.are_one or not is_broken.any():
        return candidates[~is_broken]
    alike = comparer.comparisons["names"].transform(comparer.placed["names"], candidates)["dice"]
    ends = candidates.source, candidates.target
    best = [best_of(end, alike * ~is_broken, int(end.max()) + 1)[end] for end in ends]
    is_lookalike = is_broken & (best[0] > 0) & (alike < 1) & (np.abs(alike - best) > TIE).all(axis=0)
    return candidates[~is_broken | is_lookalike & among_best(candidates.source, alike * is_lookalike, LOOKALIKES)]


def settled(pairs: Pairs, task: Task) -> Floats:
    """As `Constraints.settled`, with the lookalikes that `pruned` kept marked as such."""
    known = task.for_scoring
    marks = known.settled(pairs)
    is_kept = breaking(known.rules, pairs) & (marks < 0) & ~pairs.within(Pairs.union(known.asked, known.rejected))
    return np.where(is_kept, LOOKALIKE, marks)
