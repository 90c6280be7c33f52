"""Records rewritten into the spellings that the rules prefer."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.records import AnyRecords, distinct_values
from kglink.core.text.legal_forms import with_short_legal_forms
from kglink.prepare.transforms.apply import Respeller
from kglink.prepare.transforms.mine import NAMES


class Rewriter:
    """Puts text values, and the names among them, under the rules for their property. A rule with none is for all.

    The rules for `NAMES` rewrite nothing. They add a second spelling, so a wrong one cannot hide a name.
    """

    def __init__(self, predicates: pl.Series, rules: pl.DataFrame) -> None:
        """`predicates` gives the name by which the rules know each property."""
        synonyms, rules = rules.filter(property=NAMES), rules.filter(pl.col("property").ne_missing(NAMES))
        self._synonyms = Respeller(synonyms) if len(synonyms) else None
        general = rules.filter(pl.col("property").is_null())
        ruled = rules["property"].drop_nulls().unique().sort()
        self._is_idle = rules.is_empty()
        self._respellers = [Respeller(general)]
        self._respellers += [Respeller(pl.concat([general, rules.filter(property=name)])) for name in ruled]
        self._group = predicates.replace_strict(ruled, list(range(1, len(ruled) + 1)), default=0).to_numpy()

    def __call__(self, records: AnyRecords) -> AnyRecords:
        records = records if self._is_idle else self._rewritten(records)
        if self._synonyms is None:
            return records
        names = records.names
        added = names.with_columns(self._synonyms(names["text"]), is_main=False)
        # One word that is left of several is too little to go by: `Bank of China` is not `Bank`.
        added = added.filter(pl.col("text").str.contains(" ") | ~names["text"].str.contains(" "), pl.col("text") != "")
        key = ["entity", "text", "language"]
        added = added.join(names, key, "anti", maintain_order="left").unique(key, keep="first", maintain_order=True)
        return replace(records, names=pl.concat([names, added]).sort("entity", maintain_order=True))

    def _rewritten(self, records: AnyRecords) -> AnyRecords:
        before = records.values["text"]
        group = np.where(records.values["year"].is_null(), self._group[records.values["property"].to_numpy()], -1)
        after = before.clone()
        for number in np.unique(group[group >= 0]):
            rows = np.flatnonzero(group == number)
            after.scatter(rows, self._respellers[number](before[rows]))
        values = records.values.with_columns(after)
        names = records.names.with_columns(after=self._respellers[0](records.names["text"]))  # as from an IRI
        if (is_changed := before != after).any():
            changes = values.select("entity", text=before, after="text").filter(is_changed)
            changes = changes.group_by("entity", "text").agg(pl.col("after").min())
            changes = changes.with_columns(after=with_short_legal_forms(changes["after"], changes["after"]))
            names, values = names.update(changes, on=["entity", "text"]), distinct_values(values)
        return replace(records, values=values, names=names.with_columns(text="after").drop("after"))
