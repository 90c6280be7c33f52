"""The jobs that make clusters: the duplicates within one input, and the entities that several inputs share."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from kglink.cluster.partition import scored_pairs, unordered
from kglink.describe import describe
from kglink.engine import running
from kglink.errors import SettingsError
from kglink.model.graph import Graph
from kglink.model.pairs import Scored
from kglink.pipeline.axioms import stated_same
from kglink.pipeline.cluster_result import ClusterResult, Job, read_previous, result_of
from kglink.pipeline.clustering import Findings, clustered
from kglink.pipeline.decision import DOUBTFUL
from kglink.pipeline.duplicates import find_duplicates, shipped_scorer
from kglink.pipeline.known import Guidance
from kglink.pipeline.likeness import Descriptions
from kglink.pipeline.link import check_job, read_guidance, with_row_ids
from kglink.pipeline.many import link_each_pair
from kglink.pipeline.one_input import described_alone
from kglink.pipeline.pool import Pool
from kglink.pipeline.verdicts import Verdicts
from kglink.progress import SILENT, Progress
from kglink.read import read_graph
from kglink.settings import TWO_INPUTS_ONLY, Settings
from kglink.vocabulary import KGLINK


def dedupe(
    source: object,
    *,
    seeds: object = None,
    labels: object = None,
    previous: object = None,
    publish: object = None,
    config: str | Path | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> ClusterResult:
    """Find the entities of `source` that are the same. The arguments are those of `link`.

    `previous` is an earlier result or its table of clusters, whose ids the new clusters inherit.
    """
    guidance = read_guidance(seeds, labels, None, None, None, progress)
    return find_clusters([source], guidance, Settings.load(config, **options), previous, publish, progress)


def link_many(
    inputs: Sequence[object],
    *,
    seeds: object = None,
    labels: object = None,
    previous: object = None,
    publish: object = None,
    config: str | Path | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> ClusterResult:
    """Cluster the entities that the `inputs` share. The arguments are those of `dedupe`.

    The source's settings apply to the first input, and the target's to all the others.
    """
    if not isinstance(inputs, list | tuple) or len(inputs) < 2:
        raise SettingsError("Give a list of two or more inputs. For the duplicates within one, call `dedupe`.")
    guidance = read_guidance(seeds, labels, None, None, None, progress)
    return find_clusters(inputs, guidance, Settings.load(config, **options), previous, publish, progress)


def find_clusters(
    inputs: Sequence[object],
    guidance: Guidance,
    settings: Settings,
    previous: object = None,
    store: object = None,
    progress: Progress = SILENT,
) -> ClusterResult:
    """Read each input once, cluster them, and publish the links to any `store`, or else to that of the settings."""
    check_cluster_job(len(inputs), settings, guidance)
    job = Job(settings, read_previous(previous), progress, datetime.now(UTC))
    if (store := settings.publish if store is None else store) is not None:
        from kglink.pipeline import publish as publishing  # only now, since it loads the HTTP client

        publishing.check_store(store, settings)
    graphs = [read_graph(data, settings.reading_at(n), progress) for n, data in enumerate(inputs)]
    result = cluster_graphs(graphs, guidance, job)
    return result if store is None else replace(result, published=publishing.publish(result, store, settings, progress))


def check_cluster_job(inputs: int, settings: Settings, guidance: Guidance) -> None:
    """Refuse what cannot work, before any input is read."""
    unused = TWO_INPUTS_ONLY if inputs == 1 else {"source_vectors", "target_vectors"}
    given = [name for name in sorted(unused) if getattr(settings, name) != Settings.model_fields[name].default]
    given += [name for name in ("pairs", "properties", "transforms") if getattr(guidance, name) is not None]
    if given:
        raise SettingsError(f"--{given[0].replace('_', '-')} is for linking two inputs. Leave it out.")
    check_job(settings, guidance)


def cluster_graphs(graphs: Sequence[Graph], guidance: Guidance, job: Job) -> ClusterResult:
    """The duplicates within one graph that is already read, or the entities that several share."""
    settings, progress = job.settings, job.progress
    progress.step("Describing the entities")
    if len(graphs) == 1:
        pool = Pool.of_one(graphs[0], described_alone(graphs[0], settings, progress))
        one_base = settings.model_copy(update={"target_base": settings.source_base or KGLINK + "source:"})
        guidance = with_row_ids(guidance, (graphs[0], graphs[0]), one_base)
    else:
        records = [describe(graph, settings.reading_at(n)) for n, graph in enumerate(graphs)]
        pool = Pool.of_many(graphs, records, settings)
    verdicts = Verdicts.of(pool, guidance, progress)
    findings = _within(pool, job) if len(graphs) == 1 else link_each_pair(graphs, pool, verdicts, settings, progress)
    progress.step("Clustering")
    return result_of(
        job, pool, [graph.name for graph in graphs], clustered(pool, findings, verdicts), verdicts, findings.rounds
    )


def _within(pool: Pool, job: Job) -> Findings:
    (records,), threshold = pool.records, job.settings.min_probability
    with running(job.settings):
        found = find_duplicates(Descriptions(records), threshold, shipped_scorer(), job.progress)
    entity = pool.graph.nodes.search_sorted(records.entities["node"]).cast(pl.Int64).to_numpy()

    def pooled(scored: Scored) -> Scored:
        return scored_pairs(entity[scored.pairs.source], entity[scored.pairs.target], scored.probability)

    stated = stated_same((pool.graph, pool.graph)).select(source="subject", target="object")
    same = unordered(*pool.located(stated, "statements", None).to_numpy().T)
    scored = pooled(found.scored)
    doubtful, unlike = scored.above(min(DOUBTFUL, threshold)), scored[scored.probability < threshold]
    return Findings(pooled(found.links), same, doubtful, found.passes, unlike)
