"""The benchmark sets: their families, their inputs as the linker sees them, and their gold links."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from kglink.core.constraints import Constraints
from kglink.core.graph import Graph, positions
from kglink.core.guidance import Guidance
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.core.state import Correspondences
from kglink.io.read import read_graph
from kglink.linker.preparation import NOTHING_TO_ALIGN, described, described_alone, find_correspondences
from kglink.linker.task import Task
from kglink.progress import SILENT
from kglink.resolve.constraints import find_constraints, ranked
from kglink.resolve.partition import components

# Sets of one family share an origin or a subject, so a model is only tested fairly on a family that it never saw.
FAMILIES = {
    "openea": ["openea-dw", "openea-dw-half", "openea-dw-disjoint"],
    "musicbrainz": ["musicbrainz-pair", "musicbrainz-20k", "musicbrainz-116k"],
    "citations": ["dblp-acm", "dblp-acm-disjoint", "dblp-scholar", "cora"],
    "historical": ["historical-50k"],
    "products": ["abt-buy", "amazon-google", "walmart-amazon", "wdc-computers"],
    "dbp15k": ["dbp15k-fr", "dbp15k-zh"],
    "freebase": ["mmkb-db", "fb-dbp"],
    "organisations": ["universities-ror-half", "affiliations-ror", "affiliation-strings"],
    "anatomy": ["anatomy", "xao-zfa"],
    "artists": ["whitney-nga", "whitney-nga-crm", "whitney-nga-wikibase"],
    "thesauri": ["iaut-uat", "oaei-dh"],
    "places": ["cities-geonames", "ne-geonames"],
    "doremus": ["doremus-ht", "doremus-fptrap"],
    "films": ["tmdb-tvdb", "tmdb-tvdb-disjoint"],
    "baseball": ["lahman-chadwick"],
    "conference": ["oaei-conference"],
    "generated": ["person1", "spimbench"],
    "restaurants": ["fodors-zagats"],
    "games": ["mame-nointro"],
}
FAMILY = {name: family for family, names in FAMILIES.items() for name in names}


@dataclass(frozen=True, eq=False)
class Case:
    """Inputs that have been described and aligned as in any run, and their true links. One input is given twice."""

    source: Records
    target: Records
    correspondences: Correspondences
    constraints: Constraints
    gold: Pairs
    # Where gold is partial, only pairs with so many ends among these entities count.
    judged: tuple[np.ndarray, np.ndarray]
    judged_ends: int = 1
    cardinality: str | None = None

    @classmethod
    def of(cls, graphs: list[Graph], gold: pl.DataFrame, judged: list[str] | None = None, **more):
        if len(graphs) == 1:
            source = target = described_alone(graphs[0], Settings())
            found = NOTHING_TO_ALIGN
        else:
            source, target = described(graphs, Settings())
            found = find_correspondences(graphs, source, Guidance(), SILENT)
        nodes = source.entities["node"], target.entities["node"]
        is_judged = tuple(np.ones(len(n), bool) if judged is None else n.is_in(judged).to_numpy() for n in nodes)
        constraints = find_constraints((graphs[0], graphs[-1]), source, target)
        return cls(source, target, found, constraints, numbered(gold, nodes), is_judged, **more)

    @property
    def is_within(self):
        return self.source is self.target

    def task(self) -> Task:
        return Task.of(self.source, self.target, self.correspondences, self.constraints, self.cardinality)

    def pairs_in(self, path: Path) -> Pairs:
        return numbered(pairs_in(path), (self.source.entities["node"], self.target.entities["node"]))

    def seeded(self, seeds: Pairs):
        given = {"seed": pl.DataFrame({"source": seeds.source, "target": seeds.target})}
        return replace(self, constraints=replace(self.constraints, table=ranked(given, None)))

    def are_true(self, pairs: Pairs) -> np.ndarray:
        if not self.is_within:
            return pairs.within(self.gold)
        cluster = components(self.gold, len(self.source))
        return cluster[pairs.source] == cluster[pairs.target]

    def counts(self, pairs: Pairs) -> np.ndarray:
        """Which pairs can be called right or wrong: the judged ones that touch no known link."""
        known = self.constraints.links
        is_free = ~np.isin(pairs.source, known.source) & ~np.isin(pairs.target, known.target)
        ends = self.judged[0][pairs.source].astype(int) + self.judged[1][pairs.target]
        return ((ends >= self.judged_ends) | pairs.within(self.gold)) & is_free


def folders(data: Path, name: str) -> list[Path]:
    """One for most sets, and several for a track."""
    return sorted(gold.parent for kind in ("link", "dedupe") for gold in (data / kind / name).rglob("gold.tsv"))


def graphs_in(folder: Path) -> list[Graph]:
    return [read_graph(path, progress=SILENT) for side in ("source", "target") for path in folder.glob(f"{side}.*")]


def pairs_in(path: Path) -> pl.DataFrame:
    columns = dict.fromkeys(("source", "target"), pl.String)
    if not path.exists() or not path.stat().st_size:
        return pl.DataFrame(schema=columns)
    return pl.read_csv(path, separator="\t", has_header=False, quote_char=None, schema=columns)


def numbered(pairs: pl.DataFrame, nodes) -> Pairs:
    ids = pairs.select(positions(end, names) for end, names in zip(("source", "target"), nodes, strict=True))
    return Pairs.of(*ids.drop_nulls()) if len(pairs) else NO_PAIRS


def judged_names(folder: Path) -> list[str] | None:
    listing = next(folder.glob("judged*.txt.gz"), None)
    return listing and gzip.decompress(listing.read_bytes()).decode().splitlines()


def load(folder: Path, graphs: list[Graph] | None = None) -> Case:
    ends = 2 if (folder / "judged-both.txt.gz").exists() else 1
    return Case.of(graphs or graphs_in(folder), pairs_in(folder / "gold.tsv"), judged_names(folder), judged_ends=ends)
