"""One input alone, ahead of any run. A sample of its own entities stands in for the source."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.constraints import Constraints
from kglink.core.execution import own_threads
from kglink.core.graph import Graph
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.core.state import Premises, RunState
from kglink.features.fields import Field
from kglink.index.index import Index, Inputs
from kglink.linker.excerpt import excerpt
from kglink.linker.model import Model, by_name
from kglink.linker.preparation import NOTHING_TO_ALIGN, described_as, own_alignment, paired
from kglink.linker.task import Task, open_ended
from kglink.prepare.describe.languages import differ_in_language
from kglink.progress import Progress
from kglink.scoring.classifier import shipped

SAMPLE = 200  # entities, which are enough for every comparison to take part
USUAL = 0.02  # of the entities. A property that fewer have is prepared when a run first compares it


def fill_cache(graph: Graph, progress: Progress) -> Records:
    """A round with the sample asks for every part of the index, so no list of them is needed."""
    progress.step("Describing the entities")
    records = described_as(graph, Settings(), "target")
    progress.step("Indexing")
    chosen = _sample(records)
    sample, pairs = records.only(chosen), _with_themselves(chosen)
    paired(sample, records, keep_counters=False)
    differ_in_language(sample, records)
    task = _task(sample, records, Constraints())
    excerpt(graph, task.inputs.target, sample)
    with own_threads():
        (model := Model(task, shipped())).fit(Scored(pairs, np.ones(len(pairs), np.float32)))
        model.score(pairs)
    for number in task.target.property_uses.filter(pl.col("count") >= USUAL * records.size)["property"]:
        Field(task.inputs.target, task.inputs.target, (number, number))
    return records


def without_run(graph: Graph) -> tuple[RunState, Task]:
    """As after a run on a list of one, which leaves the shipped model as it is.

    The source also cites each entity that a relation leads to, so that a query can have it as a neighbour.
    """
    records, settings = described_as(graph, Settings(), "target"), Settings()
    chosen = _sample(records)
    chosen[records.relations["object"].to_numpy()] = True
    sample, pairs = records.only(chosen), _with_themselves(chosen)
    first = int(sample.linkable.argmax())
    sample = replace(sample, entities=sample.entities.with_columns(linkable=pl.int_range(pl.len()) == first))
    task = _task(sample, records, Constraints(shared_iris=pairs))
    scored = by_name(pairs[first : first + 1], sample, records).with_columns(probability=1.0)
    premises, classes = Premises(scored.clear(), scored.clear(), {}), (None, None)
    return RunState(
        (graph, graph), classes, "one-to-one", settings.min_probability, scored, NOTHING_TO_ALIGN, premises
    ), task


def _sample(records: Records) -> Flags:
    """With some of their neighbours."""
    linkable, chosen = np.flatnonzero(records.linkable), np.zeros(len(records), bool)
    chosen[linkable[:: len(linkable) // SAMPLE + 1]] = True
    chosen[records.neighbours.filter(chosen[records.neighbours["entity"].to_numpy()])["neighbour"].head(SAMPLE)] = True
    return chosen


def _with_themselves(chosen: Flags) -> Pairs:
    return Pairs(np.arange(chosen.sum()), np.flatnonzero(chosen))


def _task(sample: Records, whole: Records, constraints: Constraints) -> Task:
    source, target = open_ended(sample), open_ended(whole)
    inputs = Inputs(Index(source), Index(target), own_alignment(target))
    return Task(inputs, source, np.arange(len(source)), constraints, "one-to-one")
