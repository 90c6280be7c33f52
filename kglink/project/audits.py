"""The precision of the links, measured by people's decisions on a random, stratified sample."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kglink.core.errors import SettingsError
from kglink.core.settings import Settings
from kglink.progress import Progress
from kglink.project.binding import Binding
from kglink.project.database import now
from kglink.project.decisions import PAIR
from kglink.project.errors import ProjectError

SIZE = 200
CONFIDENCE = 0.95
_BY_DOUBT = 0.3  # the share of the sample that goes where errors are expected. The rest is even, since they may not be.
_SURE = 0.9999  # probabilities are kept to four digits
_PRIOR_SPREADS = (2.0, 1.0)  # how far the true log-odds may lie from the model's, in level and in slope
# `weight` is the size of the link's stratum.
_SAMPLE = pl.Schema({"source": pl.String, "target": pl.String, "probability": pl.Float64, "weight": pl.Int64})


class Estimate(NamedTuple):
    precision: float | None  # None before the first answer
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Audit:
    number: int
    run: int
    at: str  # when it was drawn, in UTC
    sample: pl.DataFrame  # source, target, probability, weight, and `right`, which is null with no answer
    open: pl.DataFrame  # the pairs that wait for a decision, with their labels, in random order

    @property
    def links(self) -> int:
        """How many the sample stands for."""
        return int(self.sample["weight"].sum())

    @property
    def is_finished(self) -> bool:
        return self.open.is_empty() and self.sample["right"].count() > 0

    @property
    def estimate(self) -> Estimate:
        return estimate(self.sample)

    def threshold_for(self, precision: float) -> float:
        return threshold_for(self.sample, precision)

    def __str__(self) -> str:
        (precision, low, high), answers = self.estimate, self.sample["right"]
        drawn = f"Audit {self.number} drew {len(answers):,} of the {self.links:,} unchecked links of run {self.run}."
        if precision is None or not self.is_finished:
            return f"{drawn} Still to judge: {len(self.open):,}."
        unsure = f", {answers.null_count():,} unsure" * answers.has_nulls()
        return (
            f"{drawn} {answers.sum():,} were right, {(~answers).sum():,} wrong{unsure}. "
            f"The precision is {precision:.3f}, with a {CONFIDENCE:.0%} confidence interval of {low:.3f} to {high:.3f}."
        )


def draw(links: pl.DataFrame, size: int, seed: int | None = None) -> pl.DataFrame:
    """One link from each of `size` strata, which follow the probability. Strata of doubtful links are smaller."""
    if links.is_empty():
        raise ProjectError("There is nothing to audit: there is no link that nobody has confirmed.")
    chance, size = np.random.default_rng(seed), min(size, len(links))
    links = links[chance.permutation(len(links))].sort("probability", maintain_order=True)
    doubt = 1 - links["probability"].to_numpy().clip(max=_SURE)
    shares = np.cumsum(_BY_DOUBT * doubt / doubt.sum() + (1 - _BY_DOUBT) / len(links))
    places = np.arange(size)
    # Each stratum holds at least one link.
    spare = np.searchsorted(shares, places / size) - places
    starts = np.maximum.accumulate(spare).clip(max=len(links) - size) + places
    weights = np.diff(starts, append=len(links))
    sample: pl.DataFrame = links[starts + chance.integers(weights)].with_columns(weight=weights)
    return sample.select(*_SAMPLE).sample(size, shuffle=True, seed=seed)


def estimate(sample: pl.DataFrame) -> Estimate:
    """A link with no answer counts as wrong for the interval's low end, and as right for its high end."""
    weight, right = sample["weight"], sample["right"]
    judged = weight.filter(right.is_not_null()).sum()
    precision = float(weight.filter(right).sum()) / float(judged) if judged else None
    return Estimate(precision, _least_share(weight, right), 1 - _least_share(weight, ~right))


def _least_share(weight: pl.Series, is_counted: pl.Series) -> float:
    """A lower confidence bound. With equal weights it is Clopper and Pearson's.

    Each side's total among the links that were not drawn is taken as a gamma variable, with one more of the heaviest
    stratum on the other side, as Fay and Feuer do for rates.
    """
    from scipy.special import betaincinv

    unseen, flags = weight.to_numpy() - 1.0, is_counted.fill_null(False).to_numpy()
    ours, theirs, share = unseen[flags], np.append(unseen[~flags], unseen.max()), 0.0
    if ours.any():
        own_scale, other_scale = ((part**2).sum() / part.sum() for part in (ours, theirs))
        least = betaincinv(ours.sum() / own_scale, theirs.sum() / other_scale, (1 - CONFIDENCE) / 2)
        share = own_scale * least / (own_scale * least + other_scale * (1 - least))
    return float((flags.sum() + int(share * unseen.sum())) / weight.sum())


def threshold_for(sample: pl.DataFrame, precision: float) -> float:
    """The lowest probability at which the links are expected to have this precision, by the answers."""
    levels = (
        sample.with_columns(chance=_chances(sample))
        .group_by("probability")
        .agg(links=pl.col("weight").sum(), right=(pl.col("weight") * pl.col("chance")).sum())
        .sort("probability", descending=True)
        .with_columns(precision=pl.col("right").cum_sum() / pl.col("links").cum_sum())
    )
    enough = levels.filter(pl.col("precision") >= precision)["probability"]
    if enough.is_empty():
        raise SettingsError(
            f"By the audit, no threshold gives a precision of {precision:g}: the best is "
            f"{levels['precision'].to_numpy().max():.3f}. Give a lower --precision, or review more and audit again."
        )
    return float(enough[-1])


def latest_finished(audits: list[Audit]) -> Audit | None:
    return next((audit for audit in reversed(audits) if audit.is_finished), None)


def recalibrated(settings: Settings, audits: list[Audit], progress: Progress) -> Settings:
    """A wanted precision goes by the latest finished audit, where there is one, and not by the model's estimate."""
    if not (settings.precision and (audit := latest_finished(audits))):
        return settings
    threshold = max(settings.min_probability, audit.threshold_for(settings.precision))
    progress.note(f"By audit {audit.number}, the wanted precision needs a threshold of {threshold:g}.")
    return settings.model_copy(update={"min_probability": threshold, "precision": None})


def _chances(sample: pl.DataFrame) -> pl.Series:
    """Platt's scaling of each probability. It starts from the model's own, which a few answers move only so far."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit, logit

    log_odds = logit(sample["probability"].to_numpy().clip(1 - _SURE, _SURE))
    signs = sample["right"].cast(pl.Int8).to_numpy() * 2 - 1.0  # NaN with no answer

    def loss(line: np.ndarray) -> float:
        misfit = -np.nansum(log_expit(signs * (line[0] + line[1] * log_odds)))
        return float(misfit + (((line - (0, 1)) / _PRIOR_SPREADS) ** 2).sum() / 2)

    level, slope = minimize(loss, (0.0, 1.0), bounds=[(None, None), (0, None)]).x
    return pl.Series(expit(level + slope * log_odds))


def add(connection: sqlite3.Connection, run: int, sample: pl.DataFrame) -> None:
    connection.execute("INSERT INTO audits VALUES (NULL, ?, ?, ?)", (run, now(), json.dumps(sample.rows())))


def read(connection: sqlite3.Connection, binding: Callable[[], Binding]) -> list[Audit]:
    """The `binding` is asked for only if there is an audit."""
    rows = connection.execute("SELECT number, run, at, sample FROM audits ORDER BY number").fetchall()
    return [Audit(number, run, at, *_answered(json.loads(sample), binding())) for number, run, at, sample in rows]


def _answered(rows: list[list[object]], binding: Binding) -> tuple[pl.DataFrame, pl.DataFrame]:
    entities = binding.entities
    sample = entities.oriented(pl.DataFrame(rows, _SAMPLE, orient="row"))
    waiting = binding.still_open(sample.filter(entities.can_link(sample))).select(PAIR)
    return sample.with_columns(right=binding.answers(sample)), entities.labelled(waiting)
