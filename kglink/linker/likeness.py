"""How alike the entities of one input are, where each cluster found so far counts as one record."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import hstack

from kglink.core.arrays import Cheapest, Features, Flags, Floats, Ids, Sparse, binary, incidence
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records
from kglink.core.text import terms
from kglink.core.text.normalize import MARKS, term_words
from kglink.core.views import Terms
from kglink.features.attributes import Attributes
from kglink.features.margins import stretched
from kglink.features.overlap import squash, term_features
from kglink.index.context import LENDING_NEIGHBOURS
from kglink.index.search import propose
from kglink.index.terms import TEXT_VIEWS, term_view
from kglink.linker.own_fields import Fields
from kglink.resolve.consensus import consensus, identical, membership, representatives
from kglink.resolve.partition import ranks, unordered

CANDIDATES = {"name_grams": 5, "words": 6, "identifiers": 2}  # how many each view proposes for an entity
CONTESTED = ("name_grams", "words", "codes")
CROWD = 5  # an entity's likeness to this nearest neighbour shows how crowded its surroundings are
THIN = 2  # words and neighbours that identify nobody, where most records say far more
AT_ONCE = 200_000
_YEAR = r"\b(?:1[5-9]|20)\d\d\b"


class Descriptions:
    """The terms of each entity, which no clustering changes."""

    def __init__(self, records: Records) -> None:
        self.records, self.attributes, text = records, Attributes(records, records), pl.col("text")
        kinds = term_words(records.entities["node"].gather(records.types["type"]))
        rows = {name: read(records) for name, read in TEXT_VIEWS.items()} | {
            "years": _found(records.values, pl.coalesce(pl.col("year").cast(pl.String), text), _YEAR),
            "marks": _found(records.names, text, MARKS),
            "kinds": records.types.select("entity", term=kinds.hash()),
        }
        self.terms = {name: self._matrix(found) for name, found in rows.items()}
        near = Cheapest(np.diff(records.adjacent.indptr)).within(records.adjacent, LENDING_NEIGHBOURS, by_count=True)
        self.terms["context"] = binary(near @ self.terms["name_words"])
        # A field is a property, and its terms are the words of its values or the entities that it points to.
        words, edges = terms.words(records.values), records.relations
        stated = pl.concat([words, edges.select(entity="subject", property="property", term=pl.col("object").hash())])
        stated = stated.with_columns(term=pl.struct("property", "term").rank("dense") - 1)
        shape = len(records), stated["term"].n_unique()
        self.stated = binary(incidence(stated["entity"], stated["term"], shape))
        self.field = np.zeros(shape[1], np.int64)
        self.field[stated["term"].to_numpy()] = stated["property"].to_numpy()
        alone = np.flatnonzero(~records.linkable)
        own = incidence(alone, alone, (len(records), len(records)))
        # Clusters of the linkable entities that nothing tells apart.
        self.identical = identical(
            hstack([self.stated, self.terms["name"], self.terms["values"], records.adjacent, own], "csr")
        )

    def _matrix(self, rows: pl.DataFrame) -> Sparse:
        return term_view(rows, rows.clear(), len(self.records), 0).source


def _found(rows: pl.DataFrame, text: pl.Expr, pattern: str) -> pl.DataFrame:
    return terms.words(
        rows.select("entity", text=text.str.extract_all(pattern).list.join(" ")).filter(pl.col("text") != "")
    )


class Likeness:
    """Candidates and features for pairs of clusters. A term is as rare as the clusters that have it are few."""

    def __init__(self, descriptions: Descriptions, cluster: Ids) -> None:
        self._descriptions, members = descriptions, membership(cluster)
        agreed = {name: consensus(matrix, cluster) for name, matrix in descriptions.terms.items()}
        agreed["neighbours"] = binary(members.T.tocsr() @ descriptions.records.adjacent @ members)
        agreed["neighbours"].sort_indices()
        self._views = {name: Terms.of(matrix, matrix) for name, matrix in agreed.items()}
        weight = self._views["words"].weights.weight
        self.representatives = representatives(descriptions.terms["words"], agreed["words"], weight, cluster)
        self._labels = descriptions.records.entities["label"].gather(self.representatives)
        self.by_name = self._labels.arg_sort().to_numpy().astype(np.int64)
        self._fields = Fields(consensus(descriptions.stated, cluster), descriptions.field)
        # Identical members are one witness.
        self.sizes = np.bincount(cluster[np.unique(descriptions.identical, return_index=True)[1]])
        said = np.diff(agreed["words"].indptr) + np.diff(agreed["neighbours"].indptr)
        self.is_thin = (said <= THIN) & (said < np.median(said) / 2)
        self._nearest: dict[str, Floats] = {}

    def first_pairs(self, is_open: Flags) -> Pairs:
        """Candidates for all, and each cluster of identical entities paired with itself."""
        repeated = np.flatnonzero(np.bincount(self._descriptions.identical) > 1)
        return Pairs.union(self.candidates(is_open, is_open, NO_PAIRS), Pairs(repeated, repeated))

    def candidates(self, asking: Flags, offered: Flags, earlier: Pairs) -> Pairs:
        """`earlier` and the nearest few of those `asking`. These pairs are the rivals in all later `features`."""
        nobody = np.zeros_like(asking)
        found = Pairs.union(
            earlier,
            self._namesakes(offered),
            *(
                propose(self._views[name], n + 1, (asking, nobody), (offered, offered))
                for name, n in CANDIDATES.items()
            ),
        )
        pairs = unordered(found.source, found.target)
        ends = np.concatenate([pairs.source, pairs.target])
        for name in CONTESTED:
            cosine = np.tile(term_features(self._views[name], pairs).get("cosine", np.zeros(len(pairs))), 2)
            order = np.argsort(-cosine)
            rank = ranks(ends[order])
            order, rank = order[rank < CROWD], rank[rank < CROWD]
            self._nearest[name] = np.zeros((len(asking), CROWD), np.float32)
            self._nearest[name][ends[order], rank] = cosine[order]
        return pairs

    def _namesakes(self, offered: Flags) -> Pairs:
        """Each record with the next of its name. The search skips terms that thousands share."""
        ordered = self.by_name[offered[self.by_name]]
        is_same = (self._labels[ordered[:-1]] == self._labels[ordered[1:]]).fill_null(False).to_numpy()
        return unordered(ordered[:-1][is_same], ordered[1:][is_same])

    def features(self, pairs: Pairs) -> Iterator[Features]:
        """In parts, which bounds the memory."""
        return (self._features(pairs[start : start + AT_ONCE]) for start in range(0, len(pairs), AT_ONCE))

    def _features(self, pairs: Pairs) -> Features:
        found = {
            f"{name}.{part}": column
            for name, view in self._views.items()
            for part, column in term_features(view, pairs).items()
        }
        for name in ("years", "marks", "kinds", "identifiers", "codes"):
            if f"{name}.known" in found:
                found[f"{name}.conflict"] = found[f"{name}.known"] * (1 - found[f"{name}.contained"])
        for name in CONTESTED:
            found |= self._leads(name, pairs, found.get(f"{name}.cosine", np.zeros(len(pairs), np.float32)))
        sizes = np.sort([self.sizes[pairs.source], self.sizes[pairs.target]], axis=0)
        found["members.least"], found["members.most"] = squash(sizes - 1)
        chosen = Pairs(self.representatives[pairs.source], self.representatives[pairs.target])
        related = self._views["neighbours"].source[pairs.source, pairs.target]
        found["related.clash"] = np.asarray(related, np.float32).ravel()
        return found | self._descriptions.attributes.features(chosen) | self._fields.features(pairs)

    def _leads(self, name: str, pairs: Pairs, cosine: Floats) -> Features:
        """How far a pair is ahead of its entities' other pairs: the best of them, and the crowd."""
        nearest = self._nearest[name][np.stack([pairs.source, pairs.target])]
        is_best = (cosine >= nearest[..., 0]) & (pairs.source != pairs.target)
        leads = stretched(cosine - np.where(is_best, nearest[..., 1], nearest[..., 0]))
        crowd = cosine - nearest[..., -1].max(axis=0)
        return {f"{name}.least_lead": leads.min(axis=0), f"{name}.most_lead": leads.max(axis=0), f"{name}.clear": crowd}
