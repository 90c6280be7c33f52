"""What mined transformations do for the linker: precision and recall without and with them.

python -m benchmarks.transforms DATA

"With" is a plain `--fast` run, which mines its own rules. "Without" is the same run given a table of no rules.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from kglink.core.graph import Graph
from kglink.core.guidance import Guidance
from kglink.core.settings import Settings
from kglink.io.read import read_graph, read_pairs
from kglink.linker.graphs import link_graphs

Case = tuple[Graph, Graph, set[tuple[str, str]]]

NICKNAMES = (
    "Robert:Bob William:Bill Richard:Dick Margaret:Peggy Elizabeth:Betty Edward:Ted John:Jack Henry:Hank "
    "Charles:Chuck Sarah:Sally Mary:Polly Anthony:Tony Ann:Nancy James:Jim Helen:Nell Dorothy:Dot Rebecca:Becky "
    "Andrew:Drew Martha:Patty Francis:Frank"
)
ORGANISATION_WORDS = (
    "Northern Southern Eastern Western Royal Coastal Federal Upland",
    "Marine Medical Textile Dairy Botanical Polar Glass Lunar",
    "Institute Council Trust Society Academy Works",
)
SYLLABLES = "ba ke lo mi nu ra so ti va wen dor fal gar hil jun"


def read_case(folder: Path) -> Case:
    source, target = (read_graph(folder / f"{side}.csv.gz") for side in ("source", "target"))
    return source, target, set(read_pairs(folder / "gold.tsv").select("source", "target").rows())


def generated_case(seed: int, people: int = 3000) -> Case:
    """Two staff lists. The target often has a nickname and the employer's acronym; a third have no partner.

    Relatives share a surname and a town, so the given name and the employer are what tells them apart. Three in
    ten of the target's records give a phone number.
    """
    random = np.random.default_rng(seed)
    given = [pair.split(":") for pair in NICKNAMES.split()]
    employers = [" ".join(random.choice(words.split()) for words in ORGANISATION_WORDS) for _ in range(40)]

    def word(syllables: int) -> str:
        return "".join(random.choice(SYLLABLES.split(), syllables)).title()

    towns = [word(2) + "ton" for _ in range(60)]
    families = [(word(3), random.choice(towns)) for _ in range(people // 3)]
    source, target = [], []
    for person in range(people):
        (formal, familiar), (surname, town) = (
            given[random.integers(len(given))],
            families[random.integers(len(families))],
        )
        employer, phone = random.choice(employers), str(random.integers(10**8, 10**9))
        acronym = "".join(part[0] for part in employer.split())
        source.append((f"s{person}", f"{formal} {surname}", employer, town, phone))
        name = f"{familiar if random.random() < 0.7 else formal} {surname}"
        short = acronym if random.random() < 0.7 else employer
        target.append((f"t{people - person}", name, short, town, phone if random.random() < 0.3 else None))
    source, target = source[: people * 3 // 4], target[people // 4 :]
    gold = {(f"s{person}", f"t{people - person}") for person in range(people // 4, people * 3 // 4)}
    headers = (["id", "name", "employer", "town", "phone"], ["id", "person", "works at", "city", "tel"])
    graphs = [read_graph(pl.DataFrame(*side, orient="row")) for side in zip((source, target), headers, strict=True)]
    return graphs[0], graphs[1], gold


def counts(case: Case) -> Iterator[tuple[int, int, int]]:
    """Right links, links and gold links: with an empty table of rules, then with the mined ones."""
    source, target, gold = case
    for guidance in (Guidance(transforms=pl.DataFrame(schema={"from": pl.String, "to": pl.String})), Guidance()):
        found = link_graphs(source, target, Settings(fast=True), guidance).links.table
        links = set(found.select("source", "target").rows())
        yield len(links & gold), len(links), len(gold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = {
        "generated": map(generated_case, (1, 2, 3)),
        "joins": map(read_case, sorted((data / "joins").iterdir())),
        "fodors-zagats": [read_case(data / "link/fodors-zagats")],
        "dblp-acm": [read_case(data / "link/dblp-acm")],
    }
    for name, cases in sets.items():
        found = np.array([list(counts(case)) for case in cases])
        without, with_rules = (
            f"P {right / max(links, 1):.3f} R {right / gold:.3f}" for right, links, gold in found.sum(axis=0)
        )
        gains = found[:, 1, 0] - found[:, 0, 0]
        changes = f"more right links in {(gains > 0).sum()} of {len(gains)}, fewer in {(gains < 0).sum()}"
        print(f"{name:14} without: {without}   with: {with_rules}   {changes}", flush=True)


if __name__ == "__main__":
    main()
