"""Linking two graphs that are already read."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.execution import running
from kglink.core.graph import Graph
from kglink.core.links import Links, link_table
from kglink.core.pairs import Scored
from kglink.core.records import Records
from kglink.core.report import Report
from kglink.core.settings import Settings
from kglink.core.state import RunState
from kglink.linker.known import Guidance, find_known
from kglink.linker.matchers import match_as_eager, match_in_rounds
from kglink.linker.preparation import described, find_correspondences, prepared
from kglink.linker.rerun import resume
from kglink.linker.result import LinkResult
from kglink.linker.rounds import Rounds
from kglink.linker.state import outcomes, premises_of
from kglink.progress import SILENT, Progress
from kglink.resolve.decision import Decision, decide, why_empty
from kglink.resolve.matching import Matching
from kglink.scoring.classifier import Classifier, shipped

_CHAINS_SHOWN = 3


def link_graphs(
    source_graph: Graph,
    target_graph: Graph,
    settings: Settings = Settings(),
    guidance: Guidance | None = None,
    progress: Progress = SILENT,
    classifier: Classifier | None = None,
    *,
    records: tuple[Records, Records] | None = None,
) -> LinkResult:
    """`records` are from `records_to_link`, for a caller that needed them first."""
    graphs = source_graph, target_graph
    guidance = (guidance or Guidance()).with_row_ids(graphs, settings)
    with running(settings):
        return _link(graphs, records, settings, guidance, progress, classifier or shipped())


def records_to_link(
    graphs: tuple[Graph, Graph], settings: Settings, guidance: Guidance, progress: Progress
) -> tuple[Records, Records]:
    return described(graphs, settings, progress, keep_counters=guidance.properties is not None)


def _link(
    graphs: tuple[Graph, Graph],
    records: tuple[Records, Records] | None,
    settings: Settings,
    guidance: Guidance,
    progress: Progress,
    classifier: Classifier,
) -> LinkResult:
    source, target = records or records_to_link(graphs, settings, guidance, progress)
    known = find_known(graphs, source, target, guidance, progress)
    correspondences = premises = None
    if (eager := settings.eager if guidance.eager is None else guidance.eager) is not None:
        matching = match_as_eager(source, target, known, settings, eager, progress)
    else:
        correspondences = find_correspondences(graphs, guidance, progress)
        source, target, alignment = prepared(source, target, correspondences)
        known = replace(known, alignment=alignment)
        rounds = Rounds(source, target, known, classifier, progress)
        if guidance.previous:
            resume(rounds, graphs, guidance.previous)
        matching, premises = match_in_rounds(rounds, settings), premises_of(rounds)
        del rounds  # it holds every feature of every pair
    decision = decide(matching, settings)

    def named(scored: Scored) -> pl.DataFrame:
        ends = source.entities[scored.pairs.source], target.entities[scored.pairs.target]
        return link_table(*ends, scored.probability, settings.predicate)

    for left, right in named(decision.unchained[:_CHAINS_SHOWN]).select("source", "target").rows():
        progress.note(f"Withheld {left} = {right}: with other links, it would join things stated to be different.")
    links, asked = decision.links, None
    if guidance.pairs is not None:
        links, scored, found = (
            part[part.pairs.within(known.asked)] for part in (links, matching.scored, decision.found)
        )
        asked = named(scored).with_columns(match=scored.pairs.within(links.pairs).astype(np.int8))
        decision = replace(decision, links=links, found=found)
    named_links = Links.between(*graphs, named(links), settings)
    classes, pairs = (settings.source_class, settings.target_class), outcomes(matching, decision)
    state = RunState(graphs, classes, matching.cardinality, decision.threshold, pairs, correspondences, premises)
    return LinkResult(named_links, named(decision.withheld), _report(matching, decision), state, asked)


def _report(matching: Matching, decision: Decision) -> Report:
    source, target, found = matching.source, matching.target, decision.found
    return Report(
        source_entities=source.size,
        target_entities=target.size,
        known_links=len(decision.links) - len(found),
        shared_iris=int(source.linkable[matching.known.shared_iris.source].sum()),
        rounds=matching.rounds,
        cardinality=matching.cardinality,
        threshold=decision.threshold,
        estimated_precision=float(found.probability.mean()) if len(found) else None,
        placeholders=tuple(sorted({*source.placeholders, *target.placeholders})),
        unreadable_values=source.unreadable_values + target.unreadable_values,
        why_empty=None if len(decision.links) else why_empty(matching, decision),
    )
