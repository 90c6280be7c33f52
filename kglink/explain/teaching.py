"""Minun's test of explanations: do they teach a student to decide as the explained model does?"""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kglink.core.errors import InputError, SettingsError
from kglink.explain.functions import Row
from kglink.explain.students import STUDENTS, Pair, Student

Teacher = Callable[[Sequence[Pair]], ArrayLike]  # whether each pair matches
Explainer = Callable[[Pair], Row | None]  # the source after the edits that explain the pair, if there are any

SHARE = 0.8  # of the training pairs that each seed draws, so that the spread covers their luck too


def student_gains(
    teacher: Teacher,
    explainers: Mapping[str, Explainer],
    train: Sequence[Pair],
    test: Sequence[Pair],
    student: str | Student = "light",
    seeds: Iterable[int] = range(5),
) -> pl.DataFrame:
    """`explainer`, `seed`, `f1` and `gain`: how well a student agrees with the teacher on `test`, in points of F1.

    The student learns from `train` and one edited pair for each, all labelled by the teacher. The gain is over the same
    student with a second copy of each pair in the place of its edit, so that both train for equally many steps.
    """
    from sklearn.metrics import f1_score

    if isinstance(student, str) and student not in STUDENTS:
        raise SettingsError(f"There is no student '{student}'. Choose {', '.join(STUDENTS)}, or give a function.")
    learn = STUDENTS[student] if isinstance(student, str) else student
    labels, truth = np.asarray(teacher(train), bool), np.asarray(teacher(test), bool)
    if not (2 <= labels.sum() <= len(train) - 2 and truth.any()):
        raise InputError("The teacher must find two matches and two others in `train`, and a match in `test`.")
    lessons = [_lessons(pair, teacher, explainers) for pair in train]

    def f1(examples: list[tuple[Pair, bool]], seed: int) -> float:
        pairs, answers = zip(*examples, strict=True)
        return 100 * float(f1_score(truth, learn(pairs, np.array(answers), seed)(test)))

    rows = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        kinds = (random.permutation(np.flatnonzero(labels == answer)) for answer in (False, True))
        drawn = sorted(place for kind in kinds for place in kind[: round(SHARE * len(kind))])
        plain = [(train[place], labels[place]) for place in drawn]
        base = f1(plain * 2, seed)
        for name in explainers:
            edited = [lessons[place].get(name, example) for place, example in zip(drawn, plain, strict=True)]
            taught = f1(plain + edited, seed)
            rows.append((name, seed, taught, taught - base))
    return pl.DataFrame(rows, ["explainer", "seed", "f1", "gain"], orient="row")


def _lessons(pair: Pair, teacher: Teacher, explainers: Mapping[str, Explainer]) -> dict[str, tuple[Pair, bool]]:
    sources = {name: explainer(pair) for name, explainer in explainers.items()}
    edited = {name: pair._replace(source=source) for name, source in sources.items() if source is not None}
    answers = np.asarray(teacher(list(edited.values())), bool).tolist() if edited else []
    return dict(zip(edited, zip(edited.values(), answers, strict=True), strict=True))
