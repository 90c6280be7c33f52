"""Links two graphs that are already read, or one with itself: fit, score, resolve."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.constraints import Constraints
from kglink.core.execution import running
from kglink.core.graph import Graph
from kglink.core.guidance import Guidance
from kglink.core.links import Links, link_table
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.core.rules import check_rules
from kglink.core.settings import DESCRIBING, EXCLUSIVE, RULING, Cardinality, Settings
from kglink.core.state import Correspondences, Premises, RunState
from kglink.core.vocabulary import RELATIONS
from kglink.index.index import Index
from kglink.linker.excerpt import excerpt, is_authority
from kglink.linker.fit import Rounds
from kglink.linker.model import Model, by_id, by_name
from kglink.linker.preparation import NOTHING_TO_ALIGN, described, find_correspondences
from kglink.linker.rerun import changed_entities
from kglink.linker.respelling import learnt_synonyms
from kglink.linker.result import LinkResult
from kglink.linker.summary import report_of
from kglink.linker.task import Task, open_ended
from kglink.prepare.transforms import NAMES
from kglink.progress import SILENT, Progress
from kglink.resolve.constraints import find_constraints
from kglink.resolve.resolution import Earlier, Problem, resolve
from kglink.resolve.terms import with_terms
from kglink.resolve.terms.relations import proposed_relations
from kglink.scoring.classifier import Classifier, shipped

MAX_CHANGED = 0.25  # of either side's entities. With more, a run owes nothing to the one before
_CHAINS_SHOWN = 3

Graphs = tuple[Graph, Graph]
Sides = tuple[Records, Records]


def records_to_link(graphs: Graphs, settings: Settings, guidance: Guidance, progress: Progress) -> Sides:
    return described(graphs, settings, progress, keep_counters=guidance.properties is not None)


def link_graphs(
    source_graph: Graph,
    target_graph: Graph,
    settings: Settings = Settings(),
    guidance: Guidance = Guidance(),
    progress: Progress = SILENT,
    classifier: Classifier | None = None,
    *,
    records: Sides | None = None,
) -> LinkResult:
    """`records` are for a caller that has them already. The same ones twice ask for the duplicates among them."""
    graphs = source_graph, target_graph
    with running(settings, progress):
        source, target = records = records or records_to_link(graphs, settings, guidance, progress)
        constraints = find_constraints(graphs, source, target, guidance, settings, progress)
        if guidance.eager is None and settings.eager is None:
            problem, run = _in_rounds(
                graphs, records, constraints, settings, guidance, classifier or shipped(), progress
            )
        else:
            problem, run = _as_eager(records, constraints, settings, guidance, progress)
    resolution, (cardinality, rounds, correspondences, premises) = resolve(problem, settings), run

    def named(scored: Scored) -> pl.DataFrame:
        ends = source.entities[scored.pairs.source], target.entities[scored.pairs.target]
        return link_table(*ends, scored.probability, settings.predicate)

    for left, right in named(resolution.having("unchained")[:_CHAINS_SHOWN]).select("source", "target").rows():
        progress.note(f"Withheld {left} = {right}: with other links, it would join things stated to be different.")
    scored, asked = resolution.scored, None
    if guidance.pairs is not None:
        is_asked = scored.pairs.within(constraints.asked)
        is_left_out = pl.col("outcome").eq_missing("linked") & ~pl.Series(is_asked)
        reason = pl.when(is_left_out).then(pl.lit("not_asked")).otherwise("reason")
        table = resolution.table.with_columns(outcome=pl.when(~is_left_out).then("outcome"), reason=reason)
        resolution = replace(resolution, table=table)
        asked = named(scored[is_asked]).with_columns(
            match=table["outcome"].eq_missing("linked").filter(is_asked).cast(pl.Int8)
        )
    pairs = by_name(scored.pairs, source, target).with_columns(probability=scored.probability).hstack(resolution.table)
    classes = settings.source_class, settings.target_class
    state = RunState(graphs, classes, cardinality, resolution.threshold, pairs, correspondences, premises)
    state = replace(
        state, has_repeats=bool(np.any(problem.original != np.arange(len(source)))), is_within=source is target
    )
    state = replace(state, describing=settings.model_dump(include=DESCRIBING | RULING))
    linked, report = named(resolution.having("linked")), report_of(records, problem, resolution, rounds, settings)
    if settings.relations:
        proposed = proposed_relations(records, resolution.having("linked"), constraints)
        related = named(Scored(Pairs.of(proposed["source"], proposed["target"]), proposed["probability"].to_numpy()))
        related = related.with_columns(predicate=proposed["relation"].replace(RELATIONS))
        state, report = replace(state, relations=related), replace(report, relations=len(related))
        linked = pl.concat([linked, related]).sort("source", "target")
    doubtful = resolution.scored[
        resolution.table["outcome"].is_in(["withheld", "unchained"]).fill_null(False).to_numpy()
    ]
    report = replace(report, lookup=target_graph.caveat)
    return LinkResult(Links.between(*graphs, linked, settings), named(doubtful), report, state, asked)


_Run = tuple[Cardinality, int, Correspondences | None, Premises | None]


def _in_rounds(
    graphs: Graphs,
    records: Sides,
    constraints: Constraints,
    settings: Settings,
    guidance: Guidance,
    classifier: Classifier,
    progress: Progress,
) -> tuple[Problem, _Run]:
    is_within, previous = records[0] is records[1], guidance.previous
    found, target = NOTHING_TO_ALIGN, Index(open_ended(records[1]))
    if not is_within:
        is_large = is_authority(records[1], records[0])
        compared = graphs[0], excerpt(graphs[1], target, records[0]) if is_large else graphs[1]
        found = find_correspondences(compared, records[0], guidance, progress, settings, one_way=is_large)

    def start(found: Correspondences, inferred: Cardinality | None = None) -> Rounds:
        progress.step("Indexing")
        theirs = records[0] if is_within else target.records
        task = Task.of(records[0], theirs, found, constraints, settings.cardinality, indexed=target)
        return Rounds(Model(task, classifier), progress, inferred)

    is_mining, earlier = not is_within and guidance.transforms is None, None
    if previous and (edited := _slightly_edited(previous, graphs, records)):
        if is_mining and previous.correspondences:  # to mine them anew each week would make the links drift
            found = _with_rules(found, previous.correspondences.transformations.filter(property=NAMES))
        rounds, earlier = start(found), _earlier(previous, records, edited, constraints)
        rounds.resume(previous, (edited[0], edited[1]))
    else:
        rounds = start(found)
    winners = rounds.settle(settings)
    if is_mining and not earlier:
        synonyms = learnt_synonyms(rounds.task.inputs.records, rounds.scored, winners, one_way=found.is_one_way)
        if len(synonyms):
            found, inferred = _with_rules(found, synonyms), rounds.model.cardinality
            del rounds  # with its features, before the next ones are made
            target = target if found.is_one_way else Index(target.records)
            rounds = start(found, inferred)
            rounds.settle(settings)
    task, model = rounds.task, rounds.model
    scored, linkable = task.with_repeats(rounds.finish(settings)), (records[0].linkable, records[1].linkable)
    problem = Problem(scored, constraints, linkable, model.exclusive, task.original, is_within, earlier)
    problem = with_terms(problem, graphs, (task.source, task.target))
    return problem, (model.cardinality, rounds.count, found, model.premises())


def _with_rules(found: Correspondences, rules: pl.DataFrame) -> Correspondences:
    return replace(found, transformations=pl.concat([found.transformations, rules]))


def _slightly_edited(previous: RunState, graphs: Graphs, records: Sides) -> list[np.ndarray] | None:
    """Each side's entities that have changed since the last run, if this run can start from that one."""
    if not previous.premises:
        return None
    edited = [changed_entities(previous.graphs[n], graphs[n], records[n].entities["node"]) for n in (0, 1)]
    return edited if max(side.mean() for side in edited) <= MAX_CHANGED else None


def _earlier(previous: RunState, records: Sides, edited: list[np.ndarray], constraints: Constraints) -> Earlier:
    """An entity about which something is settled, or was then, has not stayed as it was either."""
    links = by_id(previous.pairs.filter(outcome="linked"), *records).pairs
    given = by_id(previous.pairs.filter(pl.col("given").is_not_null()), *records).pairs
    now = Pairs.union(constraints.links, constraints.rejected)
    ends = [part.ends(*map(len, records)) for part in (given[~given.within(now)], now[~now.within(given)])]
    known = by_id(previous.pairs, *records).pairs.ends(*map(len, records))
    ours, theirs = (~edited[side] & ~ends[0][side] & ~ends[1][side] & known[side] for side in (0, 1))
    return Earlier(links, (ours, theirs))


def _as_eager(
    records: Sides, constraints: Constraints, settings: Settings, guidance: Guidance, progress: Progress
) -> tuple[Problem, _Run]:
    from kglink.linker.eager import eager_scores

    classifier = settings.eager if guidance.eager is None else guidance.eager
    scored = eager_scores(*records, constraints.links, classifier, next(iter(settings.embedder), None), progress)
    check_rules(constraints.rules, scored.pairs, (len(records[0]), len(records[1])))
    is_open, cardinality = constraints.open_entities(*records), settings.cardinality or "one-to-one"
    scored = scored[is_open[0][scored.pairs.source] & is_open[1][scored.pairs.target]]
    linkable = records[0].linkable, records[1].linkable
    problem = Problem(scored, constraints, linkable, EXCLUSIVE[cardinality], np.arange(len(records[0])))
    return problem, (cardinality, 1, None, None)
