"""How many of the true links that exact dense search proposes are also proposed by the approximate index.

    python -m benchmarks.approximation SET_FOLDER...

The views are those of the second round, in which the most entities ask. Only a sample of the links is searched for.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.sets import load
from kglink.core.views import Embeddings
from kglink.index.blocking import FROM_AGREEMENT, FROM_RELATIONS
from kglink.index.dense import DenseIndex
from kglink.linker.fit import Rounds
from kglink.linker.model import Model
from kglink.scoring.classifier import shipped

SAMPLE = 3000


def proposes(view, count, gold, queries):
    """Whether each link is proposed from either end, by an index that expects so many `queries`."""
    found = np.zeros(len(gold), bool)
    ways = (view.source, view.target, gold.source, gold.target), (view.target, view.source, gold.target, gold.source)
    for ours, theirs, asking, wanted in ways:
        items = np.flatnonzero(theirs.any(axis=1))
        best = DenseIndex(theirs[items], queries).search(ours[asking], count)
        found |= ((items[best] == wanted[:, None]) & (best >= 0)).any(axis=1)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        task = load(folder)
        rounds = Rounds(Model(task.task(), shipped()))
        rounds._round()
        rounds._round()
        views = {name: view for name, view in rounds.model.comparer.placed.items() if isinstance(view, Embeddings)}
        gold = task.gold[np.sort(np.random.default_rng(0).permutation(len(task.gold))[:SAMPLE])]
        counts = {name: n for name, n in (FROM_AGREEMENT | FROM_RELATIONS).items() if name in views}
        exact, approximate = (
            np.array([proposes(views[name], count, gold, queries) for name, count in counts.items()])
            for queries in (0, len(task.source))
        )
        kept = [
            f"{name} {(a & e).sum() / max(e.sum(), 1):.3f}"
            for name, a, e in zip(counts, approximate, exact, strict=True)
        ]
        together = (approximate.any(axis=0) & exact.any(axis=0)).sum() / exact.any(axis=0).sum()
        print(f"{folder.name}: {together:.3f} of all views together;", ", ".join(kept), flush=True)


if __name__ == "__main__":
    main()
