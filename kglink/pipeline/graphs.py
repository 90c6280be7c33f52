"""Linking two graphs that are already read."""

import numpy as np
import polars as pl

from kglink.describe import describe, in_shared_languages
from kglink.errors import InputError
from kglink.match.classifier import shipped
from kglink.model.graph import Graph
from kglink.model.links import LINK_COLUMNS, Links
from kglink.model.pairs import Scored
from kglink.model.records import Records
from kglink.model.report import Report
from kglink.pipeline.known import Guidance, find_known
from kglink.pipeline.result import LinkResult
from kglink.pipeline.rounds import Rounds
from kglink.progress import SILENT, Progress
from kglink.settings import Settings, Side
from kglink.vocabulary import EQUIVALENT_CLASS, KGLINK, SAME_AS

DOUBTFUL = 0.1  # an unlinked pair above this is worth a person's look


def link_graphs(
    source_graph: Graph,
    target_graph: Graph,
    settings: Settings = Settings(),
    seeds: pl.DataFrame | None = None,
    progress: Progress = SILENT,
) -> LinkResult:
    progress.step("Describing the entities")
    source, target = _described(source_graph, settings, "source"), _described(target_graph, settings, "target")
    source, target = in_shared_languages(source, target), in_shared_languages(target, source)
    known = find_known((source_graph, target_graph), source, target, Guidance(seeds), progress)
    rounds = Rounds(source, target, known, shipped(), progress)
    rounds.run(settings)

    leading = rounds.links
    leading = leading[source.linkable[leading.pairs.source] & target.linkable[leading.pairs.target]]
    threshold = settings.min_probability
    links = leading[leading.probability >= threshold]
    found = links[~links.pairs.within(known.links)]
    doubtful = rounds.scored.above(min(DOUBTFUL, threshold))
    is_free = ~np.isin(doubtful.pairs.source, links.pairs.source) & ~np.isin(doubtful.pairs.target, links.pairs.target)
    report = Report(
        source_entities=source.size,
        target_entities=target.size,
        known_links=len(links) - len(found),
        shared_iris=len(known.shared_iris),
        rounds=rounds.count,
        cardinality="one-to-one",
        threshold=threshold,
        estimated_precision=float(found.probability.mean()) if len(found) else None,
        placeholders=tuple(sorted({*source.placeholders, *target.placeholders})),
        unreadable_values=source.unreadable_values + target.unreadable_values,
        why_empty=None if len(links) else "Nothing matched.",
    )
    table = _named(links, source, target, settings.predicate)
    source_base = (settings.source_base or KGLINK + "source:") if source_graph.is_table else None
    target_base = (settings.target_base or KGLINK + "target:") if target_graph.is_table else None
    withheld = _named(doubtful[is_free], source, target, settings.predicate)
    return LinkResult(Links(table, source_base, target_base), withheld, report)


def _described(graph: Graph, settings: Settings, side: Side) -> Records:
    records = describe(graph, settings.reading(side))
    if not records.size:
        raise InputError(
            f"{graph.name} has nothing to link: it holds only blank nodes, properties or bare class names. "
            "Give the entities IRIs."
        )
    return records


def _named(scored: Scored, source: Records, target: Records, predicate: str | None) -> pl.DataFrame:
    left, right = source.entities[scored.pairs.source], target.entities[scored.pairs.target]
    by_kind = pl.when(left["is_class"] & right["is_class"]).then(pl.lit(EQUIVALENT_CLASS)).otherwise(pl.lit(SAME_AS))
    columns = {
        "source": left["node"],
        "target": right["node"],
        "probability": scored.probability.astype(np.float64).round(4),
        "source_label": left["label"],
        "target_label": right["label"],
    }
    return pl.DataFrame(columns).with_columns(predicate=pl.lit(predicate) if predicate else by_kind).cast(LINK_COLUMNS)
