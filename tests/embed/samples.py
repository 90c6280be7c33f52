"""Two graphs of the same things, under other IRIs and in another order."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kglink.core.pairs import Pairs
from kglink.io.read import read_graph
from kglink.prepare.describe import describe

SIZE = 80
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


@dataclass
class Twins:
    paths: list[Path]
    iris: list[list[str]]  # the nth of one side is the nth of the other

    @cached_property
    def records(self):
        return [describe(read_graph(path)) for path in self.paths]

    @cached_property
    def bare(self):
        """The records with relations alone."""
        return [replace(side, values=side.values.clear(), names=side.names.clear()) for side in self.records]

    def pairs(self, which):
        nodes = [side.entities["node"].to_list() for side in self.records]
        return Pairs.of(
            *([names.index(iri) for iri in iris[which]] for names, iris in zip(nodes, self.iris, strict=True))
        )


def twins(folder):
    """Each side lacks a twentieth of the relations, and has one entity, number 0, with a name but no relation."""
    random = np.random.default_rng(1)
    edges = random.integers([1, 0, 1], [SIZE, 4, SIZE], (3 * SIZE, 3))
    names = [" ".join("".join(random.choice(list("abdegiklmnoprstu"), 6)) for _ in range(2)) for _ in range(SIZE)]
    paths, sides = [], []
    for side in ("source", "target"):
        iris = [f"http://{side}.example/{number}" for number in random.permutation(SIZE)]
        kept = edges[random.random(len(edges)) > 0.05]
        lines = [f"<{iris[head]}> <http://{side}.example/p{role}> <{iris[tail]}> ." for head, role, tail in kept]
        lines += [f'<{iri}> <{LABEL}> "{name}" .' for iri, name in zip(iris, names, strict=True)]
        paths.append(folder / f"{side}.nt")
        paths[-1].write_text("\n".join(lines) + "\n")
        sides.append(iris)
    return Twins(paths, sides)


def hits(vectors, links):
    return np.mean((vectors.source[links.source] @ vectors.target.T).argmax(axis=1) == links.target)
