"""The broader and narrower matches of `--relations`, against a curator's, and against hidden equivalents.

python -m benchmarks.relations DATA
"""

import argparse
from pathlib import Path

import polars as pl

import kglink
from benchmarks import sets
from kglink.core.graph import Graph
from kglink.core.vocabulary import RDFS, RELATIONS, SKOS
from kglink.prepare.schema.closures import with_narrower
from kglink.progress import SILENT

PAIR = ["source", "target"]
CURATED = {"broader": "broaderMatch", "narrower": "narrowMatch"}


def proposals(folder: Path, **options):
    inputs = (next(folder.glob(f"{side}.*")) for side in PAIR)
    result = kglink.link(*inputs, relations=True, fast=True, progress=SILENT, **options)
    return {word: result.links.table.filter(predicate=RELATIONS[word]) for word in CURATED}, result.state.graphs[1]


def implied(pairs: pl.DataFrame, target: Graph, relation: str) -> pl.DataFrame:
    """The `pairs`, and those with everything that is broader, or narrower, than their targets."""
    edges = target.edges(SKOS + "broader", RDFS + "subClassOf")
    upward = pl.DataFrame({end: target.nodes.gather(edges[end]) for end in edges.columns})
    steps = upward.select("object", "subject") if relation == "broader" else upward
    return with_narrower(pairs.select(PAIR), "target", steps)


def against_the_curator(folder: Path) -> None:
    """The curator gave most terms one match of the several that are true, so strict precision is a lower bound."""
    rows = pl.read_csv(folder / "relations.tsv", separator="\t", has_header=False, new_columns=[*PAIR, "relation"])
    found, target = proposals(folder)
    for word, name in CURATED.items():
        own, gold = found[word], rows.filter(relation=name)
        right = len(own.join(gold, PAIR, "semi"))
        follows = own.join(implied(rows.filter(pl.col("relation").is_in([name, "exactMatch"])), target, word), PAIR)
        listed = own.join(rows.filter(pl.col("relation").is_in(["relatedMatch", "closeMatch"])), PAIR, "semi")
        print(
            f"{folder.name} {word}: {len(own)} proposed, {len(gold)} curated, {right} in both: "
            f"precision {right / len(own):.3f}, recall {right / len(gold):.3f}. "
            f"{len(follows)} follow from the curator's rows, and {len(listed)} are called related or close."
        )


def against_hidden_equivalents(folder: Path) -> None:
    """Every fifth true link is rejected. A proposal for its source is right if the target's hierarchy bears it out."""
    hidden = sets.pairs_in(folder / "gold.tsv").gather_every(5)
    found, target = proposals(folder, labels=hidden.with_columns(label=0))
    for word, own in found.items():
        own = own.join(hidden, "source", "semi")
        right = len(own.join(implied(hidden, target, word), PAIR, "semi"))
        print(
            f"{folder.name} {word}: {len(own)} proposed for {own['source'].n_unique()} of {len(hidden)} terms, "
            f"precision {right / len(own):.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data / "link"
    against_the_curator(data / "iaut-uat")
    against_hidden_equivalents(data / "xao-zfa")
