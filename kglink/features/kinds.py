"""What sort of thing each entity is, and which sorts get links here."""

from typing import ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from kglink.core.arrays import Features, Floats, Ids, Sparse, column_counts, incidence, row_sums
from kglink.core.pairs import Pairs
from kglink.core.records import Drafts, Records
from kglink.core.text.values import IS_DATED
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, Comparison, PseudoLabels, squash
from kglink.index.index import Index
from kglink.index.terms import TermTable

MIN_LINKS = 10
NEARLY_ALL = 0.95
MOST_EXAMPLES = 3000  # more add nothing
MIN_HOLDERS = 20  # of a trait; a rarer one would only recognise the links that it was learned from


def _standing(records: Records) -> Floats:
    """For each entity: its relations, its values, whether it is a class, and whether it is only cited."""
    counts = (np.bincount(rows["entity"], minlength=len(records)) for rows in (records.neighbours, records.values))
    is_stub = np.zeros(len(records), bool) if isinstance(records, Drafts) else records.is_stub
    return np.column_stack([*counts, records.entities["is_class"].to_numpy(), is_stub]).astype(np.float32)


class Entities(Comparison[Records]):
    features: ClassVar = dict.fromkeys(("least_related", "most_related", "least_said", "most_said"), NEUTRAL)
    features |= {"stub": AGAINST, "mixed": AGAINST, "adjacent": AGAINST}

    def place(self, batch: Index) -> Records:
        return batch.records

    def transform(self, placed: Records, pairs: Pairs) -> Features:
        ours = _standing(placed) if isinstance(placed, Drafts) else self.inputs.source.part(_standing)
        ends = ours.take(pairs.source, 0), self.inputs.target.part(_standing).take(pairs.target, 0)
        least, most = np.minimum(*ends), np.maximum(*ends)
        found = {
            "least_related": squash(least[:, 0] / 4),
            "most_related": squash(most[:, 0] / 4),
            "least_said": squash(least[:, 1] / 4),
            "most_said": squash(most[:, 1] / 4),
            "mixed": most[:, 2] - least[:, 2],
            "stub": most[:, 3] - least[:, 3],
        }
        if self.inputs.are_one:  # an input that relates two entities takes them for two
            found["adjacent"] = csr_array(placed.adjacent)[pairs.source, pairs.target] if len(pairs) else least[:, 0]
        return found


def _types(records: Records) -> Sparse:
    return incidence(records.types["entity"], records.types["type"], (len(records), records.graph_size))


class Classes(Comparison[Sparse]):
    """Whether one entity's class, among the links, nearly always calls for a class that the other, typed too, lacks."""

    features: ClassVar = {"clash": AGAINST}
    is_fitted = True

    def fit(self, labels: PseudoLabels) -> None:
        links = labels.typical
        ours, theirs = self.inputs.source.part(_types)[links.source], self.inputs.target.part(_types)[links.target]
        self._rules = _rules(ours, theirs), _rules(theirs, ours)

    def place(self, batch: Index) -> Sparse | None:
        return batch.part(_types) if self._rules[0].nnz or self._rules[1].nnz else None

    def transform(self, placed: Sparse, pairs: Pairs) -> Features:
        clashes, ends = (
            np.zeros(len(pairs), bool),
            (placed[pairs.source], self.inputs.target.part(_types)[pairs.target]),
        )
        for rules, ours, theirs in zip(self._rules, ends, ends[::-1], strict=True):
            expected = ours @ rules
            met = np.diff(expected.multiply(theirs).indptr)
            clashes |= (np.diff(expected.indptr) > 0) & (met == 0) & (np.diff(theirs.indptr) > 0)
        return {"clash": clashes.astype(np.float32)}


def _rules(ours: Sparse, theirs: Sparse) -> Sparse:
    """Rows of `ours` and `theirs` are the classes at the two ends of each link."""
    is_typed = np.diff(theirs.indptr) > 0
    ours, theirs = ours[is_typed], theirs[is_typed]
    together = (ours.T @ theirs).tocoo()
    uses = column_counts(ours)[together.row]
    is_rule = (uses >= MIN_LINKS) & (together.data + 1 >= NEARLY_ALL * uses) & (together.data > uses / 2)
    return incidence(together.row[is_rule], together.col[is_rule], together.shape)


def _traits(records: Records) -> TermTable:
    return TermTable(records.in_batches(_each_trait), len(records))


def _each_trait(records: Records) -> pl.DataFrame:
    """Each entity's properties, categories, classes, and the sizes of its numbers."""
    values, number = records.values, pl.col("number")
    size = pl.when(IS_DATED).then(pl.coalesce("year", number) // 20).otherwise(number.abs().log1p() // 0.7)
    traits = [
        values.select("entity", term=pl.col("property").hash()),
        values.select("entity", term=pl.struct("property", pl.coalesce(size.cast(pl.String), "text")).hash()),
        records.types.select("entity", term=pl.col("type").hash(1)),
    ]
    return pl.concat(traits)


class Selection(Comparison[Floats]):
    """How much the two entities are of the sort that gets links here, such as the larger towns of a gazetteer."""

    features: ClassVar = {"least": FOR, "most": FOR}
    is_fitted = True
    _weights: tuple[Floats, ...] = ()

    def fit(self, labels: PseudoLabels) -> None:
        links, sides = labels.sure, (self.inputs.source, self.inputs.target)
        self._weights = ()
        if len(links) >= 2 * MIN_HOLDERS and not self.inputs.are_one:
            self._weights = tuple(map(_preference, sides, (links.source, links.target)))
            self._theirs = row_sums(sides[1].part(_traits).matrix, self._weights[1])

    def place(self, batch: Index) -> Floats | None:
        if not self._weights:
            return None
        scores: Floats = batch.part(_traits).in_columns_of(self.inputs.source.part(_traits)) @ self._weights[0]
        return scores

    def transform(self, placed: Floats, pairs: Pairs) -> Features:
        ends = np.tanh(placed[pairs.source]), np.tanh(self._theirs[pairs.target])
        return {"least": np.minimum(*ends), "most": np.maximum(*ends)}


def _preference(side: Index, linked: Ids) -> Floats:
    """A weight for each trait: a ridge regression that tells the `linked` entities from all."""
    matrix, everyone = side.part(_traits).matrix, np.flatnonzero(side.records.linkable)
    groups = [rows[:: len(rows) // MOST_EXAMPLES + 1] for rows in (np.unique(linked), everyone)]
    sizes = np.array([len(rows) for rows in groups])
    examples, importance = matrix[np.concatenate(groups)], np.repeat(np.sqrt(sizes.min() / sizes), sizes)
    common, weights = np.flatnonzero(column_counts(examples) >= MIN_HOLDERS), np.zeros(matrix.shape[1], np.float32)
    if len(common):
        table = examples[:, common].multiply(importance[:, None]).tocsr()
        weights[common] = lsqr(table, np.repeat([1, -1], sizes) * importance, damp=5, iter_lim=25)[0]
    return weights
