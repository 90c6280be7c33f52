"""Vectors in and out: those that users bring, and those of an embedding model that is used alone."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from kglink.core.arrays import Floats
from kglink.core.errors import InputError
from kglink.core.execution import running
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.settings import ReadOptions, Settings
from kglink.embeddings.choices import slot
from kglink.index.terms import text_views
from kglink.io.read import read_graph, read_pairs
from kglink.io.read.cells import Cells
from kglink.io.read.plain_tables import each_table
from kglink.io.read.tables import entity_table
from kglink.linker.known import Guidance, find_known
from kglink.linker.preparation import described
from kglink.progress import LOGGED, Progress


class EntityVectors(NamedTuple):
    """Frames of `id` and `vector`. The vectors have length 1, and both sides share one space."""

    source: pl.DataFrame
    target: pl.DataFrame


def embed_entities(
    source: object,
    target: object,
    *,
    seeds: object = None,
    embedder: str = "bootgnn",
    config: str | Path | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> EntityVectors:
    """Train `embedder` on two inputs. Inputs, `seeds`, `config` and `options` are as for `link`.

    The model learns from the seeds, from the links that the inputs state, and from the IRIs that they share.
    An entity about which it can learn nothing has no row.
    """
    slot(embedder)  # refuses an unknown name before the inputs are read
    settings = Settings.load(config, **options)
    pairs = None if seeds is None else read_pairs(seeds)
    graphs = (
        read_graph(source, settings.reading("source"), progress),
        read_graph(target, settings.reading("target"), progress),
    )
    ours, theirs = described(graphs, settings, progress)
    known = find_known(graphs, ours, theirs, Guidance(seeds=pairs).with_row_ids(graphs, settings), progress)
    progress.step(f"Training the {embedder} model")
    from kglink.embeddings.trained import train  # only now, since it loads torch

    with running(settings):
        vectors = train(embedder, ours, theirs, Pairs.union(known.links, known.shared_iris), text_views(ours, theirs))
    return EntityVectors(_named(ours, vectors.source), _named(theirs, vectors.target))


def _named(records: Records, vectors: Floats) -> pl.DataFrame:
    named = pl.DataFrame({"id": records.entities["node"], "vector": vectors})
    return named.filter(records.linkable & vectors.any(axis=1))


def read_vectors(data: object, progress: Progress = LOGGED) -> pl.DataFrame:
    """A file, a folder of parts or a frame, as the table that `given_vectors` takes."""
    parts = [_vector_table(table, progress) for table in each_table(data, progress)]
    if any(part.schema != parts[0].schema for part in parts):
        raise InputError(f"The tables in {data} have different columns. Give the vectors of one model.")
    return pl.concat(parts)


def _vector_table(table: Cells, progress: Progress) -> pl.DataFrame:
    if "id" not in (name.casefold() for name in table.header or []):
        advice = "Its header must name the columns, with 'id' above the entities' IRIs or ids."
        raise InputError(f"{table.name} has no column 'id'. {advice}")
    table = entity_table([table], table.name, ReadOptions(), progress)
    names = ["id", *(table.header or [])[1:]]
    if len(set(names)) < len(names):
        raise InputError(f"{table.name} has two columns with the same name. Rename one of them.")
    frame = pl.DataFrame(dict(zip(names, table.columns, strict=True)))
    return frame.with_columns((cs.string() - cs.by_name("id")).str.replace(",", ".", literal=True))
