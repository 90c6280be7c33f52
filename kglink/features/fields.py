"""Corresponding properties compared one by one, each with the measure that suits its kind."""

from typing import ClassVar

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Floats, Ids, found_at, looked_up
from kglink.core.execution import CHUNK, current, each, in_batches
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.terms import UNSPACED
from kglink.features import similarities
from kglink.features.comparison import Comparison, PseudoLabels, Remembered
from kglink.features.evidence import STATED
from kglink.features.habits import LEVELS, level_of
from kglink.features.values import YEAR
from kglink.index.index import Index

MAX_FIELDS = 10
MAX_VALUES = 4
MAX_LENGTH = 120
MOSTLY = 0.8
RANDOM_PAIRS = 1000  # to learn how alike unrelated values are
MIN_SYNONYMOUS = 3  # links that show two categories to be one
_PAIR = ["property", "property_target"]


def _texts(left: similarities.Texts, right: similarities.Texts) -> Floats:
    return (similarities.word_set(left, right) + similarities.dice(left, right)) / 2


# In the order in which they are tried.
KINDS = {"date": similarities.dates, "code": similarities.codes, "number": similarities.numbers}
KINDS |= {"category": _texts, "text": _texts}


def _rows(records: Records, property_id: int) -> pl.DataFrame:
    rows = np.flatnonzero(records.values["property"].to_numpy() == property_id)
    return records.values[rows, ["entity", "text", "number", "year", "month", "day"]].with_columns(YEAR)


def _kinds(records: Records, property_id: int) -> set[str]:
    """What a property's values could be."""
    rows, text = _rows(records, property_id), pl.col("text")
    digits = text.str.count_matches(r"\d")
    is_code = (digits >= 3) & (3 * digits >= UNSPACED.str.len_bytes()) & ~text.str.contains(".", literal=True)
    shares = rows[:: len(rows) // 2000 + 1].select(
        date=pl.col("year").is_not_null().mean(),
        code=(is_code & (pl.col("number").is_null() | (digits >= 6))).mean(),
        number=pl.col("number").is_not_null().mean(),
        category=text.is_duplicated().mean(),
        text=1,
    )
    return {kind for kind, share in shares.row(0, named=True).items() if (share or 0) >= MOSTLY}


class _Column:
    """One property's values: which entity has which of the `distinct` ones."""

    def __init__(self, records: Records, property_id: int, kind: str) -> None:
        rows, text = _rows(records, property_id), pl.col("text")
        if kind in ("text", "category"):  # several texts are one sorted set, whichever order they came in
            if (rows["entity"].diff() == 0).any():
                rows = rows.group_by("entity", maintain_order=True).agg(text.str.join(" "))
            rows = rows.select("entity", text.str.slice(0, MAX_LENGTH))
        rows = rows.drop_nulls({"date": "year", "number": "number"}.get(kind, "text"))
        rows = rows.with_columns(UNSPACED) if kind == "code" else rows
        self.groups = Groups(rows["entity"], len(records), MAX_VALUES)
        self.codes, first, self.value, counts = np.unique(rows["text"].hash().to_numpy(), True, True, True)
        self.counts, self._kind, self._distinct = counts.astype(np.float32), kind, rows[first]
        if records.stands_for is not None:
            self.counts = np.bincount(self.value, records.stands_for.gather(rows["entity"])).astype(np.float32)
        self.total = len(self.value) if records.stands_for is None else self.counts.sum()

    def first(self, entities: Ids) -> Ids:
        """Of each entity's values, the code of the first, or 0."""
        rows = np.where(self.groups.counts[entities] > 0, self.groups.starts[entities], -1)
        codes: Ids = np.append(self.codes, np.uint64(0))[np.append(self.value, -1)[rows]]
        return codes

    def distinct(self, values: Ids) -> Floats:
        columns = {"date": ["year", "month", "day"], "number": "number"}.get(self._kind, "text")
        return self._distinct[columns][values].to_numpy()


class Field:
    """A source property and the target property that corresponds to it."""

    def __init__(self, source: Index, target: Index, properties: tuple[int, int]) -> None:
        ours, theirs = source.part(_kinds, properties[0]), target.part(_kinds, properties[1])
        larger = ours if len(source) > len(target) else theirs  # a short list cannot show that its values recur
        self.kind = next(kind for kind in KINDS if kind in (larger if kind == "category" else ours & theirs | {"text"}))
        self._property, self._source, self._target = (
            properties[0],
            source,
            target.part(_Column, properties[1], self.kind),
        )
        # Fellegi and Sunter's u: how often unrelated values are alike, and how often they are equal.
        own = source.part(_Column, properties[0], self.kind)
        self._larger = own if len(own.value) > len(self._target.value) else self._target
        self._by_level = np.zeros(len(LEVELS) + 2, np.float32)
        if len(own.value) and len(self._target.value):
            random = np.random.default_rng(0)
            drawn = Pairs(
                *(
                    np.sort(side.value)[random.integers(len(side.value), size=RANDOM_PAIRS)]
                    for side in (own, self._target)
                )
            )
            seen = np.bincount(level_of(self._alike(own, drawn)), minlength=len(LEVELS) + 2)
            self._by_level[1:] = -np.log((seen[1:] + 1) / RANDOM_PAIRS)
        self._of_source = Remembered(self._compared_in_batches)
        self._synonyms, self._rarity = np.zeros(0, np.uint64), np.zeros(0, np.float32)

    def learn_synonyms(self, links: Pairs) -> None:
        """Two inputs may have their own words for a category, as `station` and `railway station`."""
        ours, theirs = self._categories(self._source, links)
        table = pl.DataFrame({"ours": ours, "theirs": theirs}).filter(pl.all_horizontal(pl.all() > 0))
        uses = [pl.len().over(side) for side in ("ours", "theirs")]
        together, share = pl.len().over("ours", "theirs"), pl.max_horizontal(uses) / pl.len()
        is_usual = together / pl.min_horizontal(uses) > (1 + share) / 2  # halfway from chance to always
        found = table.select(key=pl.col("ours") ^ pl.col("theirs"), rarity=-share.log())
        found = found.filter(table.select(is_usual & (together >= MIN_SYNONYMOUS)).to_series())
        found = found.filter(pl.col("key") > 0).group_by("key").min().sort("key")
        self._synonyms, self._rarity = found["key"].to_numpy(), found["rarity"].to_numpy().astype(np.float32)

    def _categories(self, batch: Index, pairs: Pairs) -> tuple[Ids, Ids]:
        return batch.part(_Column, self._property, self.kind).first(pairs.source), self._target.first(pairs.target)

    def _compared_in_batches(self, pairs: Pairs) -> Features:
        return in_batches(lambda rows: self._compared(self._source, pairs[rows]), len(pairs))

    def compare(self, batch: Index, pairs: Pairs) -> Features:
        """The `score`, from 0 to 1 and -1 where either entity lacks the property, and its `surprise`: -log u."""
        found = self._of_source(pairs) if batch is self._source else self._compared(batch, pairs)
        if not len(self._synonyms):
            return found
        places, is_same = found_at(self._synonyms, np.bitwise_xor(*self._categories(batch, pairs)))
        surprise = np.where(is_same, self._rarity.take(places, mode="clip"), found["surprise"])
        return current().kept({"score": np.where(is_same, 1, found["score"]), "surprise": surprise})

    def _compared(self, batch: Index, pairs: Pairs) -> Features:
        source, target = batch.part(_Column, self._property, self.kind), self._target
        pair, ours, theirs = combinations(source.groups, target.groups, pairs)
        values = Pairs(source.value[ours], target.value[theirs])
        score = best_of(pair, self._alike(source, values), len(pairs), missing=-1)
        is_equal, surprise = source.codes[values.source] == target.codes[values.target], self._by_level[level_of(score)]
        uses = looked_up(self._larger.codes, self._larger.counts, target.codes[values.target[is_equal]], 1.0)
        surprise[pair[is_equal]] = np.log((self._larger.total + 1) / uses)
        return {"score": score, "surprise": surprise}

    def _alike(self, source: _Column, values: Pairs) -> Floats:
        """Each two values are compared once, and equal ones not at all."""
        alike = np.ones(len(values), np.float32)
        differ = source.codes[values.source] != self._target.codes[values.target]
        distinct = Pairs.from_keys(values[differ].keys)
        found = KINDS[self.kind](source.distinct(distinct.source), self._target.distinct(distinct.target))  # type: ignore[operator]
        alike[differ] = found[distinct.locate(values[differ])[0]]
        return alike


class Fields(Comparison[Index]):
    """A score and its surprise for each field. The run-fitted features weigh them."""

    features: ClassVar = {}
    is_fitted = True
    _fields: dict[tuple[int, int], Field] = {}  # noqa: RUF012

    def fit(self, labels: PseudoLabels) -> None:
        """The properties that agree most among the links come first, and then the other aligned ones."""
        (source, target), matches = self.inputs.records, pl.col("matches")
        agreed = (
            self.agreeing()
            .filter(matches >= max(3, len(labels.sure) / 50))
            .filter(pl.any_horizontal(matches == matches.max().over(side) for side in _PAIR))
            .sort("matches", *_PAIR, descending=True)
        )
        aligned = self.inputs.alignment.pairs.filter(
            pl.col("property").is_in(source.property_uses["property"].implode()),
            pl.col("property_target").is_in(target.property_uses["property"].implode()),
        )
        chosen = pl.concat([agreed.select(_PAIR), aligned.select(_PAIR)]).unique(maintain_order=True).head(MAX_FIELDS)
        self._fields = {
            ids: self._fields.get(ids) or Field(self.inputs.source, self.inputs.target, ids) for ids in chosen.rows()
        }
        for field in self._fields.values():
            if field.kind == "category" and len(labels.sure) and not self.inputs.are_one:
                field.learn_synonyms(labels.anchors.pairs)  # the words that differ keep these links from being sure

    def agreeing(self) -> pl.DataFrame:
        """`property`, `property_target`, and the `matches` of their values and words among the links."""
        stated: pl.DataFrame = pl.concat(self.others[name].agreement.matches() for name in STATED)
        return stated.group_by(_PAIR).agg(pl.col("matches").sum())

    def place(self, batch: Index) -> Index:
        return batch

    def transform(self, placed: Index, pairs: Pairs) -> Features:
        fields = list(self._fields.values())
        compared = each(lambda field: field.compare(placed, pairs), fields, worth_threads=len(pairs) > CHUNK)
        return {
            f"/{part}/{field.kind}/{number}": column
            for number, (field, found) in enumerate(zip(fields, compared, strict=True))
            for part, column in found.items()
        }

    transform_all = transform  # each field makes its own batches, of the pairs that it does not remember
