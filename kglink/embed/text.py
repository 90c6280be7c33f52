"""Views of what entities say about themselves. They do not depend on links, so a run builds them once."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, hstack

from kglink.model.arrays import Sparse, binary, cheapest_columns, incidence, unit_rows
from kglink.model.graph import positions
from kglink.model.records import Records
from kglink.model.views import Embeddings, Terms
from kglink.text import terms

LENT_TERMS = 12  # of each neighbour, the rarest
LENDING_NEIGHBOURS = 10  # of each entity, those with the fewest relations
SKETCH_WIDTH = 128


def _texts(records: Records) -> pl.DataFrame:
    return pl.concat([records.values.select("entity", "text"), records.names.select("entity", "text")]).unique()


def _prose(records: Records) -> pl.DataFrame:
    return _texts(records).filter(pl.col("text").str.contains("[a-z ]"))


def _values(records: Records) -> pl.DataFrame:
    keys = terms.value_keys(records.values).filter(pl.col("grain") < terms.GRAINS - 1).select("entity", "term")
    cell = pl.concat_str(pl.col("latitude", "longitude").round(1), separator=" ")
    cells = records.entities.with_row_index("entity").drop_nulls("latitude").select("entity", term=cell.hash())
    return pl.concat([keys, cells])


TEXT_VIEWS: dict[str, Callable[[Records], pl.DataFrame]] = {
    "name": lambda records: terms.name_keys(records.names),
    "name_grams": lambda records: terms.grams(records.names, 3, spaces=True),
    "name_words": lambda records: terms.words(records.names),
    "words": lambda records: terms.words(_texts(records)),
    "grams": lambda records: terms.grams(_prose(records), 4, spaces=False),
    "codes": lambda records: terms.codes(_texts(records)),
    "identifiers": lambda records: terms.identifiers(records.values),
    "values": _values,
}


def text_views(source: Records, target: Records) -> dict[str, Terms]:
    views = {name: term_view(read(source), read(target), len(source), len(target)) for name, read in TEXT_VIEWS.items()}
    return views | {"context": _context(source, target, views["words"], views["values"])}


def term_view(source: pl.DataFrame, target: pl.DataFrame, sources: int, targets: int) -> Terms:
    """The view in which two frames of `entity` and `term` share their columns."""
    vocabulary = pl.concat([source["term"], target["term"]]).unique().sort()

    def matrix(rows: pl.DataFrame, entities: int) -> Sparse:
        columns = rows.select(positions("term", vocabulary)).to_series()
        return binary(incidence(rows["entity"], columns, (entities, len(vocabulary))))

    return Terms(matrix(source, sources), matrix(target, targets))


def _context(source: Records, target: Records, *own: Terms) -> Terms:
    """Each entity's rarest terms together with those of its closest neighbours."""
    both = Terms(hstack([view.source for view in own], "csr"), hstack([view.target for view in own], "csr"))
    shared = np.flatnonzero(both.is_shared) if len(source.relations) + len(target.relations) else np.empty(0, int)

    def gathered(records: Records, matrix: Sparse) -> Sparse:
        lent = cheapest_columns(matrix[:, shared], -both.rarity[shared], LENT_TERMS, by_count=True)
        degree = np.diff(records.adjacent.indptr).astype(np.float32)
        near = cheapest_columns(records.adjacent, degree, LENDING_NEIGHBOURS, by_count=True)
        gathered = near @ lent + lent
        gathered.sort_indices()
        return binary(gathered)

    return Terms(gathered(source, both.source), gathered(target, both.target))


def sketch(*views: Terms) -> Embeddings:
    """Dense text embeddings: a signed hash of the weighted terms, which keeps cosines roughly as they are."""
    random = np.random.default_rng(0)
    source = np.zeros((views[0].source.shape[0], SKETCH_WIDTH), np.float32)
    target = np.zeros((views[0].target.shape[0], SKETCH_WIDTH), np.float32)
    for view in views:
        size = len(view.weight)
        signs = random.choice(np.array([-1, 1], np.float32), size) * np.sqrt(view.weight) * view.is_shared
        buckets = csr_matrix(
            (signs, random.integers(SKETCH_WIDTH, size=size), np.arange(size + 1)), (size, SKETCH_WIDTH)
        )
        source += unit_rows((view.source @ buckets).toarray())
        target += unit_rows((view.target @ buckets).toarray())
    return Embeddings(unit_rows(source), unit_rows(target))
