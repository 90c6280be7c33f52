"""Records rewritten into the spellings that the rules prefer."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.records import AnyRecords, distinct_values
from kglink.core.text.legal_forms import with_short_legal_forms
from kglink.prepare.transforms.apply import Respeller


class Rewriter:
    """Puts text values, and the names among them, under the rules for their property. A rule with none is for all."""

    def __init__(self, predicates: pl.Series, rules: pl.DataFrame) -> None:
        """`predicates` gives the name by which the rules know each property."""
        general = rules.filter(pl.col("property").is_null())
        ruled = rules["property"].drop_nulls().unique().sort()
        self._is_idle = rules.is_empty()
        self._respellers = [Respeller(general)]
        self._respellers += [Respeller(pl.concat([general, rules.filter(property=name)])) for name in ruled]
        self._group = predicates.replace_strict(ruled, list(range(1, len(ruled) + 1)), default=0).to_numpy()

    def __call__(self, records: AnyRecords) -> AnyRecords:
        if self._is_idle:
            return records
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
