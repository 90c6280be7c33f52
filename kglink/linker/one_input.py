"""Describes an input that is compared with itself, where a value that recurs may be just what is looked for."""

from dataclasses import replace

import polars as pl

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.prepare.describe import describe, without_counters
from kglink.progress import SILENT, Progress


def described_alone(graph: Graph, settings: Settings, progress: Progress = SILENT) -> Records:
    records = describe(graph, settings.reading("source"), keep_recurring=True)
    if not records.size:
        raise InputError(f"{graph.name} has no entities to compare. Blank nodes do not count: give them IRIs.")
    # Against itself a row number would be vouched for by its own row, so each property moves to other rows.
    moved = records.values.with_columns(entity=(pl.col("entity") + pl.col("property")) % len(records))
    records, _, counters = without_counters(records, replace(records, values=moved, names=records.names.clear()))
    if counters:
        progress.note(f"Ignored as row numbers: {', '.join(counters)}.")
    return records
