"""Describes an input that is compared with itself, where a value that recurs may be just what is looked for."""

from dataclasses import replace

import polars as pl

from kglink.describe import describe, without_counters
from kglink.describe.drafts import Drafter
from kglink.describe.placeholders import COMMON_FILLERS
from kglink.errors import InputError
from kglink.model.graph import Graph, positions
from kglink.model.records import Records
from kglink.progress import SILENT, Progress
from kglink.settings import Settings
from kglink.text.normalize import fold


def described_alone(graph: Graph, settings: Settings, progress: Progress = SILENT) -> Records:
    records = _with_recurring_values(describe(graph, settings.reading("source")), graph)
    if not records.size:
        raise InputError(f"{graph.name} has no entities to compare. Blank nodes do not count: give them IRIs.")
    # Against itself a row number would be vouched for by its own row, so each property moves to other rows.
    moved = records.values.with_columns(entity=(pl.col("entity") + pl.col("property")) % len(records))
    records, _, counters = without_counters(records, replace(records, values=moved, names=records.names.clear()))
    if counters:
        progress.note(f"Ignored as row numbers: {', '.join(counters)}.")
    return records


def _with_recurring_values(records: Records, graph: Graph) -> Records:
    """Give back what was taken for a placeholder only because it recurs, as the name of three duplicates does."""
    dropped = pl.Series(records.placeholders, dtype=pl.String)
    is_filler = fold(dropped).is_in(COMMON_FILLERS)
    if is_filler.all():
        return records
    literals = graph.literals["text"].is_in(dropped.filter(~is_filler).implode()).arg_true()
    regained = (
        graph.attributes.filter(pl.col("literal").is_in(literals.implode()))
        .with_columns(
            entity=pl.lit(graph.nodes).gather("subject"), property=pl.lit(graph.predicates).gather("predicate")
        )
        .select(positions("entity", records.entities["node"]), positions("property", records.properties), "literal")
        .drop_nulls()
    )
    values = pl.concat([records.values.select(regained.columns), regained])
    edges = records.neighbours.clear()
    again = Drafter(records).describe(
        records.entities.select("is_class", "iri_name"),
        values.hstack(records.literals[values["literal"]]),
        edges,
        edges,
        None,
    )
    stated = again.values.join(records.name_roles, on="property").sort("role", "text").unique("entity", keep="first")
    labels = pl.repeat(None, len(records), dtype=pl.String, eager=True)
    labels = labels.scatter(stated["entity"], again.literals["text"].gather(stated["literal"]))
    return replace(
        records,
        entities=records.entities.with_columns(pl.col("label").fill_null(labels)),
        values=again.values,
        literals=again.literals,
        names=again.names,
        placeholders=tuple(dropped.filter(is_filler)),
    )
