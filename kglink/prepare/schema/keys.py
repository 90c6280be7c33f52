"""Values as keys, under several views. All views share one matrix, so that one product compares them all."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kglink.core.arrays import Floats, Ids, Sparse, incidence
from kglink.core.text.normalize import fold
from kglink.prepare.schema.kinds import numbers

_MAX_WORDS = 16

View: TypeAlias = tuple[Ids, NDArray[Any]]  # owners, and a key of each


@dataclass(frozen=True, eq=False)
class Keys:
    counts: Sparse  # owners by keys
    view: Ids  # of each key, as a position in `names`; sorted
    names: list[str]

    @classmethod
    def of(cls, views: dict[str, View], owners: int) -> Self:
        coded = [np.unique(keys, return_inverse=True) for _, keys in views.values()]
        sizes = [len(distinct) for distinct, _ in coded]
        keys = np.concatenate([ids + start for (_, ids), start in zip(coded, np.cumsum([0, *sizes]), strict=False)])
        counts = incidence(np.concatenate([own for own, _ in views.values()]), keys, (owners, sum(sizes)))
        return cls(counts, np.repeat(np.arange(len(sizes)), sizes), list(views))

    def pooled(self, groups: Ids, owners: Ids, count: int) -> Self:
        """The keys of `count` groups of owners, such as the columns that hold values."""
        return replace(self, counts=incidence(groups, owners, (count, self.counts.shape[0])) @ self.counts)

    def up_to(self, last: str) -> Self:
        """Without the views that follow `last`."""
        names = self.names[: self.names.index(last) + 1]
        view = self.view[self.view < len(names)]
        return type(self)(self.counts[:, : len(view)], view, names)

    def entries(self) -> tuple[Ids, Ids, Ids]:
        """The owner, key and view of each of the counts."""
        owners = np.repeat(np.arange(self.counts.shape[0]), np.diff(self.counts.indptr))
        return owners, self.counts.indices, self.view[self.counts.indices]

    def as_shares(self, weights: Floats) -> Floats:
        """A weight for each of the `entries`, scaled so that an owner's keys of each view weigh 1 in all."""
        owners, _, views = self.entries()
        groups = owners * len(self.names) + views
        return np.asarray(weights / np.bincount(groups, weights)[groups], np.float32)


def plain_keys(texts: pl.Series) -> pl.Series:
    """A key that is cheap enough to make for every value of a large input."""
    return texts.str.to_lowercase().hash()


def view_keys(texts: pl.Series, values: Ids) -> dict[str, View]:
    """For each view, the keys of each of the distinct `values`, which are positions in `texts`."""
    raw = texts.gather(values)
    frame = pl.DataFrame({"text": raw, "folded": fold(raw)}).with_columns(number=numbers(pl.col("text")))
    spelled = pl.col("number").round_sig_figs(9).cast(pl.String).str.strip_suffix(".0").fill_null(pl.col("folded"))
    word = pl.col("word")
    words = frame.select(word=spelled.str.split(" ").list.head(_MAX_WORDS)).with_row_index().explode("word")
    words = words.filter(word != "").select(
        "index", word.hash(), stem=word.str.slice(0, 3).hash(), initial=word.str.slice(0, 1).hash()
    )
    owners = values[words["index"].to_numpy()]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    sizes = np.abs(frame["number"].to_numpy())
    measured, logarithms = values[sizes > 0], np.log10(sizes[sizes > 0])
    return {
        "words": (owners, words["word"].to_numpy()),
        "stems": (owners, words["stem"].to_numpy()),
        "size": _buckets(measured, 10 * logarithms),
        "initial": (owners[firsts], words["initial"].to_numpy()[firsts]),
        "digits": _buckets(measured, 40 * (logarithms % 1)),  # the same in metres as in kilometres
    }


def _buckets(owners: Ids, scaled: Floats) -> View:
    """Two grids, half a step apart, so that near numbers share a key on at least one."""
    return np.tile(owners, 2), np.concatenate([np.floor(scaled + shift) + shift for shift in (0.0, 0.5)])
