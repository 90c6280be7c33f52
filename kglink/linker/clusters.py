"""The jobs that make clusters: the duplicates within one input, and the entities that several inputs share."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kglink.core.errors import SettingsError
from kglink.core.execution import running
from kglink.core.guidance import Guidance
from kglink.core.links import is_transitive
from kglink.core.prefixes import with_full_iris
from kglink.core.settings import TWO_INPUTS_ONLY, Settings
from kglink.io.read import read_graph
from kglink.linker.cluster_result import ClusterResult, Job, read_previous, result_of
from kglink.linker.clustering import clustered
from kglink.linker.link import and_publish, check_job, read_guidance
from kglink.linker.many import link_each_pair
from kglink.linker.pool import Pool
from kglink.progress import LOGGED, Progress
from kglink.resolve.rules import read_rules


def make_clusters(
    inputs: Sequence[object],
    *,
    seeds: object = None,
    labels: object = None,
    previous: object = None,
    publish: object = None,
    config: str | Path | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> ClusterResult:
    """`kglink.dedupe` and `kglink.link_many` without a project."""
    settings, guidance = Settings.load(config, **options), read_guidance(seeds, labels, progress=progress)
    return and_publish(
        lambda: find_clusters(inputs, guidance, settings, previous, progress), publish, settings, progress
    )


def find_clusters(
    inputs: Sequence[object],
    guidance: Guidance,
    settings: Settings,
    previous: object = None,
    progress: Progress = LOGGED,
) -> ClusterResult:
    check_cluster_job(len(inputs), settings, guidance)
    job = Job(settings, read_previous(previous), progress, datetime.now(UTC))
    with running(settings, progress):
        graphs = [read_graph(data, settings.reading_at(n), progress) for n, data in enumerate(inputs)]
        job = replace(job, settings=with_full_iris(settings, graphs))
        return cluster_pool(Pool.of(graphs, job.settings, progress), guidance, job)


def check_cluster_job(inputs: int, settings: Settings, guidance: Guidance) -> None:
    """Refuse what cannot work, before any input is read."""
    unused = TWO_INPUTS_ONLY if inputs == 1 else {"source_vectors", "target_vectors", "require", "key", "relations"}
    given = [name for name in sorted(unused) if getattr(settings, name) != Settings.model_fields[name].default]
    given += [name for name in ("pairs", "properties", "transforms") if getattr(guidance, name) is not None]
    if given := given + ["lookup"] * bool(settings.lookup):
        raise SettingsError(f"--{given[0].replace('_', '-')} is for linking two inputs. Leave it out.")
    check_job(settings, guidance)


def cluster_pool(pool: Pool, guidance: Guidance, job: Job) -> ClusterResult:
    """The duplicates within a pool of one input, or the entities that its several inputs share."""
    constraints = pool.constraints(guidance, job.settings, job.progress)
    findings = link_each_pair(pool, constraints, guidance.previous, job.settings, job.progress)
    job.progress.step("Clustering")
    if job.settings.require:
        nodes = pool.graph.nodes.to_frame("node").join(pool.records[0].entities, "node", "left", maintain_order="left")
        constraints = replace(constraints, rules=read_rules(job.settings, [pool.graph] * 2, [nodes] * 2))
    clustering = clustered(pool, findings, constraints, is_transitive=is_transitive(job.settings.predicate))
    return result_of(job, pool, findings, clustering)
