"""Views of what entities say about themselves. They do not depend on links, so a run builds them once."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from kglink.core.arrays import Sparse, binary, found_at, incidence, unit_rows
from kglink.core.execution import each
from kglink.core.graph import positions
from kglink.core.records import Records
from kglink.core.text import terms
from kglink.core.views import Embeddings, Terms
from kglink.index.context import Context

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
    "identifiers": lambda records: records.identifiers.select("entity", "term"),
    "values": _values,
}


def text_views(source: Records, target: Records) -> dict[str, Terms]:
    built = each(lambda read: term_view(read(source), read(target), len(source), len(target)), TEXT_VIEWS.values())
    views = dict(zip(TEXT_VIEWS, built, strict=True))
    return views | {"context": Context(source, target, views).view()}


def term_view(source: pl.DataFrame, target: pl.DataFrame, sources: int, targets: int) -> Terms:
    """The view in which two frames of `entity` and `term` share their columns."""
    vocabulary = pl.concat([source["term"], target["term"]]).unique().sort()

    def matrix(rows: pl.DataFrame, entities: int) -> Sparse:
        columns = rows.select(positions("term", vocabulary)).to_series()
        return binary(incidence(rows["entity"], columns, (entities, len(vocabulary))))

    return Terms.of(matrix(source, sources), matrix(target, targets), vocabulary=vocabulary.to_numpy())


def placed(view: Terms, rows: pl.DataFrame, sources: int) -> Terms:
    """`view` with other source entities, given as a frame of `entity` and `term`."""
    assert view.vocabulary is not None
    entity, term = rows["entity"].to_numpy(), rows["term"].to_numpy()
    columns, is_known = found_at(view.vocabulary, term)
    matrix = binary(incidence(entity[is_known], columns[is_known], (sources, len(view.vocabulary))))
    _, distinct = np.unique(term[~is_known] * np.uint64(sources | 1) + entity[~is_known], return_index=True)
    return view.with_source(matrix, np.bincount(entity[~is_known][distinct], minlength=sources).astype(np.float32))


def sketch(*views: Terms) -> Embeddings:
    """Dense text embeddings: a signed hash of the weighted terms, which keeps cosines roughly as they are."""
    random = np.random.default_rng(0)
    source = np.zeros((views[0].source.shape[0], SKETCH_WIDTH), np.float32)
    target = np.zeros((views[0].target.shape[0], SKETCH_WIDTH), np.float32)
    for view in views:
        size = len(view.weights.weight)
        signs = (
            random.choice(np.array([-1, 1], np.float32), size) * np.sqrt(view.weights.weight) * view.weights.is_shared
        )
        buckets = csr_matrix(
            (signs, random.integers(SKETCH_WIDTH, size=size), np.arange(size + 1)), (size, SKETCH_WIDTH)
        )
        source += unit_rows((view.source @ buckets).toarray())
        target += unit_rows((view.target @ buckets).toarray())
    return Embeddings(unit_rows(source), unit_rows(target))
