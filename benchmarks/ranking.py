"""Hits@1 of each embedder on openea-dw, with the official seeds: each test entity against the test targets.

python -m benchmarks.ranking DATA [EMBEDDER ...] [--structure-only] [--valid] [--pykeen EPOCHS]
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.sets import Case, load
from kglink.core.arrays import unit_rows
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.embeddings.choices import EMBEDDERS
from kglink.embeddings.trained import train
from kglink.embeddings.training import JointGraph
from kglink.embeddings.translational import Translation
from kglink.index.index import Index, Inputs

CSLS_NEIGHBOURS = 10


def structure_only(records: Records) -> Records:
    return replace(records, values=records.values.clear(), names=records.names.clear())


def test_links(folder: Path, task: Case) -> Pairs:
    return task.gold[~task.gold.within(Pairs.union(task.constraints.links, task.pairs_in(folder / "valid.tsv")))]


def load_seeded(folder: Path) -> Case:
    task = load(folder)
    return task.seeded(task.pairs_in(folder / "seeds.tsv"))


def hits(source: np.ndarray, target: np.ndarray, links: Pairs) -> str:
    """Hits@1 by cosine, and by CSLS, which marks down the targets that are near to many sources."""
    cosine = target[links.target] @ source[links.source].T
    crowding = np.partition(cosine, -CSLS_NEIGHBOURS)[:, -CSLS_NEIGHBOURS:].mean(axis=1, keepdims=True)
    plain, csls = (
        (scores.argmax(axis=0) == np.arange(len(links))).mean() for scores in (cosine, 2 * cosine - crowding)
    )
    return f"Hits@1 {plain:.3f}, with CSLS {csls:.3f}"


def stock_pipeline(graph: JointGraph, epochs: int) -> tuple[np.ndarray, float]:
    """PyKEEN's TransE with its defaults, on both graphs with each seed as one entity: vectors and training time."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["PYSTOW_HOME"] = home
        import torch
        from pykeen.pipeline import pipeline
        from pykeen.triples import CoreTriplesFactory

        row, triples = Translation(graph).row, graph.triples.copy()
        triples[:, ::2] = row[triples[:, ::2]]
        factory = CoreTriplesFactory(torch.from_numpy(triples), graph.entities, graph.properties)
        token = factory.clone_and_exchange_triples(factory.mapped_triples[:1])  # the pipeline insists on a test
        start = time.process_time()
        result = pipeline(
            training=factory, testing=token, model="TransE", epochs=epochs, random_seed=0, device="cpu", use_tqdm=False
        )
        seconds = time.process_time() - start
    return unit_rows(result.model.entity_representations[0]().detach().numpy())[row], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("embedders", nargs="*", default=list(EMBEDDERS))
    parser.add_argument("--structure-only", action="store_true", help="hide all names and values")
    parser.add_argument("--valid", action="store_true", help="rank the validation links, for tuning")
    parser.add_argument("--pykeen", type=int, metavar="EPOCHS", help="also run PyKEEN's stock pipeline")
    options = parser.parse_args()
    folder = options.data / "link" / "openea-dw"
    task = load_seeded(folder)
    links = task.pairs_in(folder / "valid.tsv") if options.valid else test_links(folder, task)
    source, target = (structure_only(side) if options.structure_only else side for side in (task.source, task.target))
    inputs = Inputs(Index(source), Index(target))
    print(f"{len(task.constraints.links):,} seeds, {len(links):,} links to rank")
    untrained = unit_rows(Translation(JointGraph(inputs, task.constraints.links)).vectors().numpy(force=True))
    print(f"The start of the models of triples: {hits(untrained[: len(source)], untrained[len(source) :], links)}")
    for name in options.embedders:
        import_module(f"kglink.embeddings.{EMBEDDERS[name].model.partition(':')[0]}")  # before the clock starts
        start = time.process_time()
        vectors = train(name, inputs, task.constraints.links)
        seconds = time.process_time() - start
        print(f"{name}: {hits(vectors.source, vectors.target, links)}; {seconds:.0f} CPU s", flush=True)
    if options.pykeen:
        joint, seconds = stock_pipeline(JointGraph(inputs, task.constraints.links), options.pykeen)
        found = hits(joint[: len(source)], joint[len(source) :], links)
        print(f"PyKEEN's pipeline, {options.pykeen} epochs: {found}; {seconds:.0f} CPU s")


if __name__ == "__main__":
    main()
