"""Does for one input, ahead of any run, all that a run would do for it alone."""

import numpy as np
import polars as pl

from kglink.core.constraints import Constraints
from kglink.core.execution import own_threads
from kglink.core.graph import Graph
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.features.fields import Field
from kglink.index.blocking import Blocking
from kglink.linker.excerpt import excerpt
from kglink.linker.model import Model
from kglink.linker.preparation import NOTHING_TO_ALIGN, described_as, paired
from kglink.linker.task import Task
from kglink.progress import Progress
from kglink.scoring.classifier import shipped

SAMPLE = 200  # entities, which are enough for every comparison to take part
MOST_COLUMNS = 40  # the properties that are used less are prepared when a run first compares them


def fill_cache(graph: Graph, progress: Progress) -> Records:
    """A round between the input and a sample of itself asks for every part, so no list of them is needed."""
    progress.step("Describing the entities")
    records = described_as(graph, Settings(), "target")
    progress.step("Indexing")
    linkable = np.flatnonzero(records.linkable)
    chosen = np.zeros(len(records), bool)
    chosen[linkable[:: len(linkable) // SAMPLE + 1]] = True
    chosen[records.neighbours.filter(pl.lit(pl.Series(chosen)).gather("entity"))["neighbour"].head(SAMPLE)] = True
    sample = records.only(chosen)
    paired(sample, records, keep_counters=False)
    task = Task.of(sample, records, NOTHING_TO_ALIGN, Constraints(), "one-to-one")
    excerpt(graph, task.inputs.target, sample)
    model, pairs = Model(task, shipped()), Pairs(np.arange(chosen.sum()), np.flatnonzero(chosen))
    with own_threads():
        model.fit(Scored(pairs, np.ones(len(pairs), np.float32)))
        model.score(Pairs.union(pairs, Blocking(is_within=False).next(model.comparer.placed, task.open, len(pairs))))
    uses = records.values["property"].value_counts().sort("count", "property", descending=True)
    for number in uses["property"].head(MOST_COLUMNS):
        Field(task.inputs.target, task.inputs.target, (number, number))
    return records
