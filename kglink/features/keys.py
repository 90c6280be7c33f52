"""Whether one entity's key, such as a model or catalogue number, is cited anywhere in the other's values."""

from functools import cached_property

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Floats, Ids, spans
from kglink.core.groups import Groups, best_of
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.terms import UNSPACED
from kglink.core.text.values import LIKE_A_YEAR

MAX_KEYS = 3
MAX_TEXT = 300
_BEYOND_CHANCE = 7  # characters


def _candidates(records: Records) -> pl.DataFrame:
    is_whole = pl.col("year").is_null() & (pl.col("number") % 1 == 0).fill_null(True)
    short = records.values.filter(is_whole, pl.col("text").str.len_bytes() <= 28)
    keys = short.select("entity", "property", is_year=LIKE_A_YEAR, key=UNSPACED.str.strip_chars_start("0"))
    return keys.filter(pl.col("key").str.len_bytes().is_between(3, 20))


def _key_properties(records: Records, candidates: pl.DataFrame) -> pl.DataFrame:
    """Those whose values are mostly short, hold digits and are each used once."""
    key = pl.col("key")
    counts = candidates.group_by("property").agg(
        short=pl.len(), distinct=key.n_unique(), numbered=(key.str.contains(r"\d") & ~pl.col("is_year")).sum()
    )
    counts = counts.join(records.values["property"].value_counts(), on="property")
    return counts.filter(pl.col("numbered") > pl.col("count") / 2, pl.col("distinct") > 0.8 * pl.col("short"))


class _Side:
    def __init__(self, records: Records, graph: "_Side | None" = None) -> None:
        """Which properties hold keys is taken from `graph` if that is given."""
        self._records, candidates = records, _candidates(records)
        self.properties: pl.DataFrame = graph.properties if graph else _key_properties(records, candidates)
        keys = candidates.join(self.properties, on="property", how="semi").select("entity", "key").unique()
        keys = keys.sort("entity", -pl.col("key").str.len_bytes().cast(pl.Int32), "key")
        self.keys, self.groups = keys["key"], Groups(keys["entity"], len(records), MAX_KEYS)

    @cached_property
    def texts(self) -> pl.Series:
        """Each entity's names and values, without spaces and the shortest first."""
        records, text = self._records, pl.col("text")
        parts = records.names, records.values.filter(pl.col("year").is_null())
        texts = pl.concat(part.select("entity", UNSPACED) for part in parts).unique()
        texts = texts.sort("entity", text.str.len_bytes(), text)
        joined = texts.group_by("entity").agg(text.str.join(" ").str.slice(0, MAX_TEXT))
        return pl.repeat("", len(records), eager=True).scatter(joined["entity"], joined["text"])

    def cited(self, entities: Ids, by: "_Side", others: Ids) -> Floats:
        """The length of each entity's longest key that the other one cites."""
        counts = self.groups.counts[entities]
        pair = np.repeat(np.arange(len(entities)), counts)
        if not len(pair):
            return np.zeros(len(entities), np.float32)
        keys = self.keys.gather(spans(self.groups.starts[entities], counts))
        is_cited = by.texts.gather(others[pair]).str.contains(pl.lit(keys), literal=True)
        return best_of(pair, (keys.str.len_bytes() * is_cited).to_numpy(), len(entities))


class Keys:
    def __init__(self, source: Records, target: Records) -> None:
        self._source, self._target = _Side(source), _Side(target)

    def features(self, pairs: Pairs, drafts: Records | None = None) -> Features:
        """`drafts` stand in for the source."""
        source, target = self._source if drafts is None else _Side(drafts, self._source), self._target
        if source.properties.is_empty() and target.properties.is_empty():
            return {}
        longest = np.maximum(
            source.cited(pairs.source, target, pairs.target), target.cited(pairs.target, source, pairs.source)
        )
        has_key = source.groups.counts[pairs.source] > 0, target.groups.counts[pairs.target] > 0
        return {
            "key.known": np.mean(has_key, axis=0, dtype=np.float32),
            "key.cited": np.minimum(longest / _BEYOND_CHANCE, 1),
            "key.missed": (has_key[0] & has_key[1] & (longest == 0)).astype(np.float32),
        }
