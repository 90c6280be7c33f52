"""Whether one entity's key, such as a model or catalogue number, is cited in the other's values, exactly or nearly."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Floats, Ids, looked_up, spans
from kglink.core.groups import Groups, best_of
from kglink.core.pairs import Pairs
from kglink.core.records import Drafts, Records
from kglink.core.text.terms import UNSPACED
from kglink.core.text.values import LIKE_A_YEAR
from kglink.features import similarities
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, Comparison
from kglink.index.index import Index

MAX_KEYS = 3
MAX_CODE_TEXT = 200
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


def _unspaced(records: Records) -> pl.DataFrame:
    """Each entity's names and values, without spaces and the shortest first."""
    parts, text = (records.names, records.values.filter(pl.col("year").is_null())), pl.col("text")
    texts = pl.concat(part.select("entity", UNSPACED) for part in parts).unique()
    texts = texts.sort("entity", text.str.len_bytes(), text)
    return texts.group_by("entity").agg(text.str.join(" ").str.slice(0, MAX_TEXT))


def _for_each(records: Records, texts: Callable[[Records], pl.DataFrame]) -> pl.Series:
    found = pl.concat(records.in_batches(texts))
    return pl.repeat("", len(records), eager=True).scatter(found["entity"], found["text"])


class _Keyed:
    def __init__(self, records: Records, graph: "_Keyed | None" = None) -> None:
        """Which properties hold keys is taken from `graph` if that is given."""
        self._records, candidates = records, pl.concat(records.in_batches(_candidates))
        self.properties: pl.DataFrame = graph.properties if graph else _key_properties(records, candidates)
        keys = candidates.join(self.properties, on="property", how="semi").select("entity", "key").unique()
        keys = keys.sort("entity", -pl.col("key").str.len_bytes().cast(pl.Int32), "key")
        self.keys, self.groups = keys["key"], Groups(keys["entity"], len(records), MAX_KEYS)

    @cached_property
    def texts(self) -> pl.Series:
        return _for_each(self._records, _unspaced)

    def cited(self, entities: Ids, by: "_Keyed", others: Ids) -> Floats:
        """The length of each entity's longest key that the other one cites."""
        counts = self.groups.counts[entities]
        pair = np.repeat(np.arange(len(entities)), counts)
        if not len(pair):
            return np.zeros(len(entities), np.float32)
        keys = self.keys.gather(spans(self.groups.starts[entities], counts))
        is_cited = by.texts.gather(others[pair]).str.contains(pl.lit(keys), literal=True)
        return best_of(pair, (keys.str.len_bytes() * is_cited).to_numpy(), len(entities))


class Keys(Comparison[_Keyed]):
    """The values of properties that hold keys."""

    features: ClassVar = {"known": NEUTRAL, "cited": FOR, "missed": AGAINST}

    def place(self, batch: Index) -> _Keyed | None:
        source, target = self.inputs.source.part(_Keyed), self.inputs.target.part(_Keyed)
        if source.properties.is_empty() and target.properties.is_empty():
            return None
        return _Keyed(batch.records, source) if isinstance(batch.records, Drafts) else source

    def transform(self, placed: _Keyed, pairs: Pairs) -> Features:
        target = self.inputs.target.part(_Keyed)
        longest = np.maximum(
            placed.cited(pairs.source, target, pairs.target), target.cited(pairs.target, placed, pairs.source)
        )
        has_key = placed.groups.counts[pairs.source] > 0, target.groups.counts[pairs.target] > 0
        return {
            "known": np.mean(has_key, axis=0, dtype=np.float32),
            "cited": np.minimum(longest / _BEYOND_CHANCE, 1),
            "missed": (has_key[0] & has_key[1] & (longest == 0)).astype(np.float32),
        }


class _Coded:
    def __init__(self, records: Records, graph: "_Coded | None" = None) -> None:
        """How common a code is, is counted in `graph` if that is given."""
        self._records, codes = records, pl.concat(records.in_batches(_codes))
        hashes, code = codes["code"].hash().to_numpy(), pl.col("code")
        self.uses: tuple[Ids, Ids] = graph.uses if graph else np.unique(hashes, return_counts=True)
        uses = pl.Series(looked_up(self.uses[0], self.uses[1], hashes, 1.0))
        rarest = codes.sort(uses, code.str.len_bytes(), code, descending=[False, True, False])
        rarest, nothing = rarest.unique("entity", keep="first"), pl.repeat("", len(records), eager=True)
        self.code = nothing.scatter(rarest["entity"], rarest["code"])
        self.has_code = (self.code != "").to_numpy()

    @cached_property
    def text(self) -> pl.Series:
        return _for_each(self._records, _run_together)


def _texts(records: Records, pattern: str) -> pl.DataFrame:
    texts = pl.concat([records.names.select("entity", "text"), records.values.select("entity", "text")])
    return texts.filter(pl.col("text").str.contains(pattern)).unique()


def _run_together(records: Records) -> pl.DataFrame:
    """Each entity's texts, the shortest first."""
    text = pl.col("text")
    texts = _texts(records, "[a-z]").sort("entity", text.str.len_bytes(), text)
    return texts.group_by("entity").agg(text.str.join("").str.replace_all(" ", "").str.slice(0, MAX_CODE_TEXT))


def _codes(records: Records) -> pl.DataFrame:
    """Whatever in each entity's texts may be a model or catalogue number."""
    text, code = pl.col("text"), pl.col("code")
    return (
        _texts(records, r"[a-z]\d|\d[a-z]")
        .filter(text.str.len_bytes() <= MAX_CODE_TEXT)
        .select("entity", code=text.str.extract_all(r"\b(?:[a-z]+\d|\d+[a-z]+\d)[a-z\d]*|\b\d{4,}[a-z][a-z\d]*"))
        .explode("code")
        .filter(code.str.len_bytes().is_between(4, 24))
        .unique()
    )


class Codes(Comparison[_Coded]):
    """How well each entity's rarest code is found in the other's text, however that text is spaced."""

    features: ClassVar = {"known": NEUTRAL, "best": FOR, "worst": FOR}

    def place(self, batch: Index) -> _Coded:
        source = self.inputs.source.part(_Coded)
        return _Coded(batch.records, source) if isinstance(batch.records, Drafts) else source

    def transform(self, placed: _Coded, pairs: Pairs) -> Features:
        found = np.full((2, len(pairs)), np.nan, np.float32)
        sides = ((placed, pairs.source), (self.inputs.target.part(_Coded), pairs.target))
        for row, ((ours, entity), (theirs, other)) in enumerate((sides, sides[::-1])):
            if not len(has := np.flatnonzero(ours.has_code[entity])):
                continue
            codes, texts = ours.code.gather(entity[has]), theirs.text.gather(other[has])
            found[row, has] = similarities.containment(codes.to_numpy(), texts.to_numpy())
        best, worst = np.nan_to_num(np.fmax(*found)), np.nan_to_num(np.fmin(*found))
        return {"known": (~np.isnan(found)).mean(axis=0, dtype=np.float32), "best": best**3, "worst": worst**3}
