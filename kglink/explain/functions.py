"""Explains any function that scores pairs of records."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kglink.core.errors import InputError, SettingsError
from kglink.core.vocabulary import KGLINK
from kglink.explain.evidence import value_findings, weighing
from kglink.explain.explanation import Decision, Explanation
from kglink.explain.pairing import Comparison, pair_values
from kglink.explain.search import ROUNDS, Search, check_search, counterfactual
from kglink.explain.space import Space
from kglink.explain.steps import removals, towards
from kglink.explain.trials import Model
from kglink.linker.matcher import Record, Scores, Value

Row = Mapping[str, Any]
Scorer = Callable[[list[tuple[Row, Row]]], ArrayLike]

_OBJECT = KGLINK + "object"  # the datatype of whatever is no text: it is edited whole
_SURE = 1e-12


def explain_pair(
    score: Scorer,
    source: Row,
    target: Row,
    *,
    threshold: float = 0.5,
    properties: Mapping[str, str] | None = None,
    search: Search = "greedy",
    rounds: int = ROUNDS,
    sure: float = 0,
) -> Explanation:
    """Why `score` takes two records to match or not, and the smallest edit of `source` found that would turn that.

    `score` takes a list of pairs of mappings, and gives each pair's probability. `properties` maps the source's keys to
    the target's where they differ. A text that loses all its words is passed as "", and any other value as None.
    `search`, `rounds` and `sure` are as in `explain_link`.
    """
    check_search(search, rounds, sure)
    if not 0 < threshold <= 1:
        raise SettingsError(f"The threshold is {threshold}. Give a probability above 0.")
    ours, theirs = as_record(source), as_record(target)
    counterparts = {other: own for own, other in (properties or {}).items()}
    pairs = pair_values(ours, theirs, lambda name: counterparts.get(name, name))

    def scores(records: Sequence[Record]) -> Scores:
        probability = _checked(score([(as_row(record, source, target), target) for record in records]), len(records))
        odds = np.log(probability + _SURE) - np.log(1 - probability + _SURE)
        return Scores(probability, probability >= threshold, odds)

    model = Model(scores, ours)
    evidence = weighing(list(value_findings(pairs)), ours, model)()
    ((probability, linked, _),) = model([ours])
    found = counterfactual(
        Space(ours, (removals if linked else towards)(Comparison(pairs))), model, linked, search, rounds, sure
    )
    summary = f"It {'reaches' if linked else 'is below'} the threshold of {threshold:.2f}."
    decision = Decision(linked, "threshold" if linked else "below_threshold", summary)
    return Explanation(
        probability=round(probability, 4), decision=decision, evidence=evidence, counterfactual=found, calls=model.calls
    )


def as_record(row: Row) -> Record:
    return Record(
        tuple(
            Value(name, cell) if isinstance(cell, str) else Value(name, str(cell), datatype=_OBJECT)
            for name, cell in row.items()
            if not _is_missing(cell)
        )
    )


def as_row(record: Record, source: Row, target: Row) -> Row:
    """An edit of `source`. What is no text gets back the type that it has in the record that it came from."""
    cells = [*target.values(), *source.values()]
    objects = {str(cell): cell for cell in cells if not isinstance(cell, str)}
    row = {name: cell if _is_missing(cell) else "" if isinstance(cell, str) else None for name, cell in source.items()}
    for name, text, _, datatype in record.values:
        row[name] = objects.get(text, text) if datatype == _OBJECT else text
    return row


def _is_missing(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and np.isnan(cell)) or (isinstance(cell, str) and not cell.strip())


def _checked(answer: ArrayLike, count: int) -> np.ndarray[Any, np.dtype[np.float64]]:
    probability = np.asarray(answer, np.float64)
    if probability.shape != (count,):
        raise InputError(f"The function gave scores of shape {probability.shape} for {count} pairs. Give one for each.")
    if len(wrong := probability[~((probability >= 0) & (probability <= 1))]):
        raise InputError(f"The function gave the score {wrong[0]}. Give probabilities from 0 to 1.")
    return probability
