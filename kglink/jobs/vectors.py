"""An embedding model used alone, for its vectors."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from kglink.core.arrays import Floats
from kglink.core.execution import running
from kglink.core.guidance import Guidance
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.embeddings.choices import slot
from kglink.index.index import Index, Inputs
from kglink.io.read import read_graph
from kglink.io.read.pairs import read_seeds
from kglink.linker.preparation import described
from kglink.progress import LOGGED, Progress
from kglink.resolve.constraints import find_constraints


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
    pairs = None if seeds is None else read_seeds(seeds)
    graphs = (
        read_graph(source, settings.reading("source"), progress),
        read_graph(target, settings.reading("target"), progress),
    )
    ours, theirs = described(graphs, settings, progress)
    known = find_constraints(graphs, ours, theirs, Guidance(seeds=pairs), settings, progress)
    progress.step(f"Training the {embedder} model")
    from kglink.embeddings.trained import train  # only now, since it loads torch

    with running(settings):
        vectors = train(embedder, Inputs(Index(ours), Index(theirs)), Pairs.union(known.links, known.shared_iris))
    return EntityVectors(_named(ours, vectors.source), _named(theirs, vectors.target))


def _named(records: Records, vectors: Floats) -> pl.DataFrame:
    named = pl.DataFrame({"id": records.entities["node"], "vector": vectors})
    return named.filter(records.linkable & vectors.any(axis=1))
