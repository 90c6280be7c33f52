"""EAGER's protocol and its ablation: F1 on the test links and as many random non-links.

python -m benchmarks.eager DATA [SET ...] [--embedder NAME] [--draws N] [--whole]
"""

import argparse
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.ranking import load_seeded, test_links
from benchmarks.sets import Case
from kglink.core.assignment import ends_of, leaders
from kglink.core.pairs import Pairs
from kglink.linker.eager import Eager, eager_scores
from kglink.scoring.eager import new_classifier, random_non_links

PUBLISHED = {
    **{"abt-buy": 0.973, "amazon-google": 0.978, "dblp-acm": 0.997, "dblp-scholar": 0.997},
    **{"tmdb-tvdb": 0.996, "openea-dw": 0.871},
}
ABLATION = {"embeddings": slice(3, None), "attributes": slice(3), "both": slice(None)}  # columns of the features


def balanced(eager: Eager, links: Pairs, gold: Pairs, draw: int) -> tuple[np.ndarray, np.ndarray]:
    pairs = Pairs.union(links, random_non_links(links, np.random.default_rng(draw)))
    return eager.features(pairs), pairs.within(gold)


def ablation(task: Case, test: Pairs, embedder: str | None, draws: int) -> dict[str, float]:
    eager, found = Eager(task.source, task.target, task.constraints.links, embedder), defaultdict(float)
    for draw in range(draws):
        taught, labels = balanced(eager, eager.examples, task.constraints.links, draw)
        asked, truth = balanced(eager, test, task.gold, draw)
        for name, (part, columns) in product(("forest", "mlp"), ABLATION.items()):
            answers = new_classifier(name).fit(taught[:, columns], labels).predict(asked[:, columns])
            found[f"{name} {part}"] += f1_score(truth, answers) / draws
    return found


def whole_alignment(task: Case, embedder: str | None) -> dict[str, float]:
    """The forest as a linker: the pairs above 0.5 that beat their rivals, against every gold link."""
    scored = eager_scores(task.source, task.target, task.constraints.links, "forest", embedder).above(0.5)
    links = scored.pairs[leaders(ends_of(scored.pairs, (True, True)), scored.probability) & task.counts(scored.pairs)]
    right, gold = links.within(task.gold).sum(), task.counts(task.gold).sum()
    return {"precision": right / max(len(links), 1), "recall": right / gold, "F1": 2 * right / (len(links) + gold)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(PUBLISHED))
    parser.add_argument("--embedder")
    parser.add_argument("--draws", type=int, default=1, help="take the mean over so many draws of the non-links")
    parser.add_argument("--whole", action="store_true", help="score the whole alignment, in place of balanced pairs")
    options = parser.parse_args()
    for name in options.sets:
        folder = options.data / "link" / name
        task, start = load_seeded(folder), time.process_time()
        if options.whole:
            found = whole_alignment(task, options.embedder)
        else:
            found = ablation(task, test_links(folder, task), options.embedder, options.draws)
            found["published"] = PUBLISHED.get(name, np.nan)
        figures = ", ".join(f"{label} {figure:.3f}" for label, figure in found.items())
        print(f"{name}: {figures}; {time.process_time() - start:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main()
