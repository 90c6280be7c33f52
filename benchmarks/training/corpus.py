"""The tasks that the classifier learns from: benchmark sets, variants of them, and invented ones."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import sets
from benchmarks.sets import FAMILY, Case
from benchmarks.training import duplicates
from benchmarks.training.noisy_tables import noisy_tables, tables
from benchmarks.training.registers import registers
from benchmarks.training.variants import some_rows, variant
from kglink.core.graph import Graph
from kglink.core.settings import EXCLUSIVE
from kglink.core.vocabulary import OWL, RDFS, SKOS, STRING, TYPE
from kglink.io.read import read_graph
from kglink.progress import SILENT

INVENTED = {"registers": 460, "noisy": 120}  # how many tasks of each
SIZES = [40, 200, 700, 1500, 3000]  # of variants
SHORT_LISTS = [6, 100]
MOST_ENTITIES = 100_000  # of a set that is also used whole
LIKE_ANOTHER = (
    "whitney-nga-crm",
    "whitney-nga-wikibase",
    "dbp15k-fr",
    "musicbrainz-pair",
)  # only parts of these are used
# Inputs for finding duplicates besides the dedupe sets, and the share of their entities that get noisy copies.
STACKED = {"abt-buy": 0, "dblp-acm": 0, "dblp-scholar": 0, "fodors-zagats": 0, "tmdb-tvdb": 0, "amazon-google": 0}
STACKED |= {"dblp-acm/source": 0.2, "abt-buy/source": 0.2, "whitney-nga/source": 0.1, "ne-geonames/source": 0.05}
STACKED |= {"tmdb-tvdb/source": 0.15, "anatomy/source": 0.1, "universities-ror-half/source": 0.1}
_BATCH = 20  # invented tasks that are made in one go


def batches() -> list[tuple[str, int]]:
    invented = [(name, start) for name, count in INVENTED.items() for start in range(0, count, _BATCH)]
    real = [(name, 0) for name in FAMILY if name != "musicbrainz-116k"]
    return real + [(name, -1) for name in STACKED] + invented


def cases(data: Path, name: str, start: int):
    """Each case of a batch with its kind: `whole` for a set just as a user would bring it, and otherwise `part`."""
    random = np.random.default_rng([zlib.crc32(name.encode()), start + 1])
    if name in INVENTED:
        yield from (("part", _invented(data, name, number, random)) for number in range(start, start + _BATCH))
    elif start < 0:
        yield from (
            ("part", given.case()) for given in _with_duplicates(duplicates.load(data, name), STACKED[name], random)
        )
    elif (data / "dedupe" / name).exists():
        whole = duplicates.load(data, name)
        yield "whole", whole.case()
        yield from (("part", given.case()) for given in _with_duplicates(whole, 0, random))
    else:
        for folder in (folders := sets.folders(data, name)):
            yield from _of_set(
                folder,
                random,
                with_variants=len(folders) == 1 and not name.endswith(("-dw-half", "-disjoint", "-wikibase")),
            )


def _of_set(folder, random, *, with_variants):
    graphs = sets.graphs_in(folder)
    whole = sets.load(folder, graphs)
    is_large = max(whole.source.size, whole.target.size) > MOST_ENTITIES
    if not is_large and folder.name not in LIKE_ANOTHER:
        yield "whole", whole
    if not with_variants:
        return
    if (folder / "seeds.tsv").exists() and whole.source.size < 5000:
        yield "seeded", whole.seeded(whole.pairs_in(folder / "seeds.tsv"))
    single = tuple(len(np.unique(end)) > 0.85 * len(end) for end in (whole.gold.source, whole.gold.target))
    own = next(name for name, exclusive in EXCLUSIVE.items() if exclusive == single)
    for size in SIZES:
        cardinality = random.choice(
            [own, "one-to-one", "many-to-many", "many-to-one", "one-to-many"], p=[0.55, 0.22, 0.13, 0.06, 0.04]
        )
        yield "part", variant(whole, random, size, str(cardinality))
    if whole.target.size >= 30_000:
        return
    partnered, nodes = np.isin(np.arange(len(whole.source)), whole.gold.source), whole.source.entities["node"]
    for size in SHORT_LISTS:
        rows = short_list(partnered, whole.judged[0] | (whole.judged_ends > 1), size, random)
        if graphs[0].is_table:
            yield "part", sets.load(folder, [some_rows(graphs[0], nodes.gather(rows)), graphs[1]])
        elif whole.source.names["entity"].n_unique() > whole.source.size / 2:
            names = whole.source.entities[rows].select(id="node", name="label")  # all that many users have
            yield "part", sets.load(folder, [read_graph(names, progress=SILENT), graphs[1]])


def short_list(partnered, eligible, size, random):
    """People look up what they expect to find, so most rows of most short lists have a partner."""
    found = random.binomial(size, random.choice([1, 1, 0.9, 0.8, 0.5]))
    groups = np.flatnonzero(partnered & eligible), np.flatnonzero(~partnered & eligible)
    counts = (found, size - found) if len(groups[1]) else (size, 0)
    return np.sort(np.concatenate([random.permutation(group)[:n] for group, n in zip(groups, counts, strict=True)]))


def _with_duplicates(whole, share, random):
    if not whole.graph.is_table:
        yield duplicates.with_copies(whole, random, share, 0.4) if share else whole
        return
    for rows in (60, 500, 2500):
        without = [name for name in whole.graph.predicates if random.random() < 0.15 and name not in ("name", "title")]
        part = duplicates.sampled(whole, random, rows, without if len(whole.graph.predicates) > 3 else ())
        if len(part.graph.nodes) > 5:
            yield (
                duplicates.with_copies(part, random, share * random.choice([0.3, 1, 3]), random.choice([0.2, 0.5, 0.8]))
                if share
                else part
            )


def _invented(data, name, number, random):
    job = random.choice(["link", "copies", "dedupe", "dedupe copies"], p=[0.62, 0.1, 0.12, 0.16])
    if name == "registers":
        frames, same = registers(number, with_copies="copies" in job)
    else:
        frames, same = noisy_tables(random.choice(tables(data)), random, with_copies="copies" in job)
    as_rdf = name == "registers" and random.random() < 0.35
    prefixes = [f"https://{side}.example/{side}" if as_rdf else side for side in "ab"]
    frames = [
        frame.with_columns(id=pl.format(f"{prefix}{{}}", pl.int_range(pl.len())))
        for frame, prefix in zip(frames, prefixes, strict=True)
    ]
    if name == "registers" and "dedupe" not in job:
        frames = [_restyled(frame, random) for frame in frames]
    graphs = [read_graph(frame, progress=SILENT) for frame in frames]
    graphs = [_as_rdf(graph, "dedupe" in job, random) for graph in graphs] if as_rdf else graphs
    gold = pl.DataFrame(
        [(f"{prefixes[0]}{a}", f"{prefixes[1]}{b}") for a, b in same],
        dict.fromkeys(("source", "target"), pl.String),
        orient="row",
    )
    if "dedupe" in job:
        return duplicates.known(duplicates.stacked(graphs), gold).case()
    if random.random() < 0.5:
        graphs, gold = graphs[::-1], gold.select(source="target", target="source")
        own = "many-to-one"
    else:
        own = "one-to-many"
    cardinality = "many-to-many" if random.random() < 0.13 else own if job == "copies" else "one-to-one"
    return replace(Case.of(graphs, gold), cardinality=cardinality)


def _restyled(frame, random):
    """A publisher's own way with names and dates."""
    if "born" in frame.columns and random.random() < 0.2:
        frame = frame.with_columns(pl.col("born").str.head(4))
    if "born" in frame.columns and random.random() < 0.3:
        parts = pl.col("name").str.splitn(" ", 2).struct.rename_fields(["given name", "family name"])
        return frame.with_columns(parts.struct.unnest()).drop("name")
    return frame


def _as_rdf(table: Graph, is_alone, random) -> Graph:
    base = "https://terms.example/" + ("" if is_alone else f"{random.integers(1000)}/")
    known = {"label": RDFS + "label", "name": RDFS + "label", "synonym": SKOS + "altLabel"}
    known["see"] = f"http://www.geneontology.org/formats/oboInOwl#has{random.choice(['Related', 'Broad'])}Synonym"
    column = pl.col("predicate")
    values = table.statements().with_columns(column.replace_strict(known, default=base + column.str.replace(" ", "_")))
    kind = OWL + "Class" if "label" in table.predicates else base + "Thing"
    types = table.nodes.to_frame("subject").with_columns(predicate=pl.lit(TYPE), object=pl.lit(kind))
    return Graph.from_statements(
        table.name, pl.concat([values.with_columns(datatype=pl.lit(STRING)), types], how="diagonal")
    )
