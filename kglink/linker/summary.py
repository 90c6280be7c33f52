"""What a run tells its user, besides the links."""

import numpy as np

from kglink.core.records import Records
from kglink.core.report import Report
from kglink.core.settings import EXCLUSIVE, Settings
from kglink.core.text.terms import words
from kglink.prepare.describe.languages import differ_in_language
from kglink.resolve.resolution import Problem, Resolution

FEW_MATCH = 0.05  # of the smaller input's entities
UNSURE = 0.85  # a mean probability
CLEAR_CUT = 0.6  # the share of the likely pairs that a wanted precision must leave


def report_of(
    sides: tuple[Records, Records], problem: Problem, resolution: Resolution, rounds: int, settings: Settings
) -> Report:
    (source, target), links, found = sides, resolution.having("linked"), resolution.found
    # Repeats share their partner, whatever the cardinality among the distinct records.
    single = (
        problem.exclusive[0],
        problem.exclusive[1] and not np.any(problem.original[links.pairs.source] != links.pairs.source),
    )
    precision, withheld = float(found.probability.mean()) if len(found) else None, resolution.having("withheld")
    is_doubtful = (precision or 1) < UNSURE or len(withheld) > 2 * len(links)
    return Report(
        source_entities=source.size,
        target_entities=target.size,
        known_links=len(links) - len(found),
        shared_iris=int(source.linkable[problem.constraints.shared_iris.source].sum()),
        rounds=rounds,
        cardinality=next(name for name, exclusive in EXCLUSIVE.items() if exclusive == single),
        threshold=resolution.threshold,
        estimated_precision=precision,
        placeholders=tuple(sorted({*source.placeholders, *target.placeholders})),
        unreadable_values=source.unreadable_values + target.unreadable_values,
        why_empty=None if len(links) else _why_empty(sides, problem, resolution),
        seem_unrelated=len(links) < FEW_MATCH * min(source.size, target.size) and is_doubtful,
        precision_unproven=_is_unproven(settings.precision, len(found), int((withheld.probability > 0.5).sum())),
        in_other_languages=not (settings.text_model or settings.source_vectors) and differ_in_language(source, target),
    )


def _is_unproven(wanted: float | None, links: int, left_out: int) -> bool:
    """One wrong link among few breaks the promise, and on hard data even the surest links are wrong more often."""
    return wanted is not None and links > 0 and (links * (1 - wanted) < 1 or links < CLEAR_CUT * (links + left_out))


def _why_empty(sides: tuple[Records, Records], problem: Problem, resolution: Resolution) -> str:
    (source, target), scored = sides, resolution.scored
    if len(problem.constraints.asked):
        return "None of the given pairs is a link."
    if len(problem.constraints.shared_iris) >= min(source.size, target.size):
        return "The inputs use the same IRIs for their entities, so there is nothing to link."
    if not len(scored):
        ours, theirs = (words(side.values.select("entity", "text"))["term"] for side in sides)
        if ours.is_in(theirs.implode()).any():
            return "The inputs share only words that thousands of entities have. Add something that tells them apart."
        return (
            "No entity of the source shares a word, a value or a linked neighbour with one of the target. "
            "Check that these are the right inputs, or give a few known links with --seeds."
        )
    best = scored.probability.max()
    if best > 0 and resolution.table["reason"][int(scored.probability.argmax())] == "tie":
        return "The best pairs are tied with their rivals. --withheld FILE lists them."
    digits = next((n for n in range(2, 7) if round(best, n) != round(resolution.threshold, n)), 7)
    return (
        f"The best pair has probability {best:.{digits}f}, below the threshold of {resolution.threshold:.{digits}f}. "
        "The inputs may share no entities; if they do, give a few known links with --seeds."
    )
