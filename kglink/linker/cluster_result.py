"""What a run that makes clusters gives its caller."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from kglink.core.links import Links, is_transitive, link_table
from kglink.core.pairs import Scored
from kglink.core.report import Report
from kglink.core.settings import Settings
from kglink.core.state import RunState
from kglink.io.publish.origin import Origin
from kglink.io.read.plain_tables import read_edited
from kglink.io.row_ids import respelled
from kglink.io.write import write_table
from kglink.linker.clustering import MAX_PAIRED, Clustering, Findings
from kglink.linker.pool import Pool
from kglink.linker.result import LinkResult
from kglink.progress import Progress
from kglink.resolve.ids import cluster_ids
from kglink.resolve.partition import latest

_PREVIOUS = pl.Schema(dict.fromkeys(("cluster", "member", "input", "label"), pl.String))


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterResult(LinkResult):
    """The links also have their `cluster`, and the withheld pairs a `reason` and the `chain` that each would close.

    In the report, the state and the origin, all the inputs together are both the source and the target.
    """

    clusters: pl.DataFrame  # cluster, input (from 1), member, label. An entity that is alone is not listed
    implied: pl.Series  # for each link, whether only a chain joins its pair
    inputs: dict[int, tuple[str, int]]  # by number: its name, and how many entities it has

    def write_clusters(self, path: str | Path) -> None:
        write_table(self.clusters, Path(path))


@dataclass(frozen=True, eq=False)
class Job:
    settings: Settings
    previous: pl.DataFrame  # from `read_previous`
    progress: Progress
    started: datetime


def read_previous(data: object) -> pl.DataFrame:
    if data is None:
        return _PREVIOUS.to_frame()
    data = data.clusters if isinstance(data, ClusterResult) else data
    table = read_edited(data, ("cluster", "member"), ("input", "label"))[1]
    return table.select(*_PREVIOUS).with_columns(pl.col("input").fill_null("1"))


def result_of(job: Job, pool: Pool, findings: Findings, clustering: Clustering) -> ClusterResult:
    settings, graph, links, cluster = job.settings, pool.graph, clustering.links, clustering.cluster
    members = pool.members.with_columns(
        cluster=cluster[pool.members["entity"].to_numpy()], table=pl.col("input") * pl.col("is_row")
    )
    members = members.filter(~pl.col("is_cited"))
    previous = _recognised(job, members)
    members = members.filter(pl.col("entity").n_unique().over("cluster") > 1)
    ids = cluster_ids(members, previous)
    as_id = pl.col("cluster").replace_strict(ids["cluster"], ids["id"], return_dtype=pl.String)
    if (largest := np.bincount(cluster).max()) > MAX_PAIRED and is_transitive(settings.predicate):
        job.progress.note(
            f"A cluster has {largest:,} members. Above {MAX_PAIRED}, only the first is linked to each other one."
        )
    table = _named(links, pool, settings).with_columns(cluster=cluster[links.pairs.source]).with_columns(as_id)
    base, sizes = Links.between(graph, graph, table, settings).source_base, [records.size for records in pool.records]
    found = links[~links.pairs.within(clustering.known)]
    threshold = max(part.threshold for part in findings.parts.values())
    report = Report(
        source_entities=sum(sizes),
        target_entities=sum(sizes),
        known_links=len(links) - len(found),
        shared_iris=pool.members.filter(pl.col("entity").is_duplicated())["entity"].n_unique(),
        rounds=findings.rounds,
        cardinality="many-to-many",
        threshold=threshold,
        estimated_precision=float(found.probability.mean()) if len(found) else None,
        placeholders=tuple(sorted({text for records in pool.records for text in records.placeholders})),
        unreadable_values=sum(records.unreadable_values for records in pool.records),
        why_empty=None if len(links) else "No two entities are alike enough.",
    )
    state = RunState((graph, graph), (None, None), "many-to-many", threshold, _outcomes(pool, clustering), None, None)
    several = tuple(replace(one, name="") for one in pool.named if len(pool.named) > 1)
    return ClusterResult(
        links=Links(table, base, base),
        withheld=_named(clustering.withheld, pool, settings).hstack(clustering.reasons),
        report=report,
        state=replace(state, is_within=True, parts=findings.parts, inputs=several),
        origin=Origin(graph, graph, settings, job.started),
        clusters=members.select(as_id, "input", "member", "label").sort("cluster", "input", "member"),
        implied=pl.Series("implied", clustering.implied),
        inputs=dict(enumerate(zip((one.name for one in pool.inputs), sizes, strict=True), 1)),
    )


def _recognised(job: Job, members: pl.DataFrame) -> pl.DataFrame:
    """The previous members with their `table`. A table is known by its rows, since its place may have changed."""
    previous = job.previous.with_columns(respelled(job.previous["member"], members["member"]))
    met = previous.join(members, on="member", suffix="_now")
    if met.is_empty() and len(job.previous):
        job.progress.note("No member of the previous clusters is in this run, so all ids are new.")
    tables = (
        met.group_by("input", "table")
        .agg(pl.len(), labels=(pl.col("label") == pl.col("label_now")).sum())
        .with_columns(in_place=pl.col("input") == pl.col("table").cast(pl.String))
        .sort("labels", "len", "in_place", "table", descending=True)
        .unique("input", keep="first")
    )
    return previous.join(tables.select("input", "table"), on="input", how="left")


def _named(scored: Scored, pool: Pool, settings: Settings) -> pl.DataFrame:
    known = pool.members.sort("is_cited", "label", nulls_last=True).unique("entity", keep="first")
    left, right = (
        pl.DataFrame({"entity": end, "node": pool.graph.nodes[end]}).join(
            known, on="entity", how="left", maintain_order="left"
        )
        for end in (scored.pairs.source, scored.pairs.target)
    )
    return link_table(left, right, scored.probability, settings.predicate)


def _by_name(scored: Scored, pool: Pool) -> pl.DataFrame:
    names, pairs = pool.graph.nodes, scored.pairs
    return pl.DataFrame(
        {"source": names[pairs.source], "target": names[pairs.target], "probability": scored.probability}
    )


def _outcomes(pool: Pool, clustering: Clustering) -> pl.DataFrame:
    """The `pairs` of a `RunState`."""
    every = latest([clustering.withheld, clustering.links])
    unchained = clustering.withheld[clustering.reasons["chain"].is_not_null().to_numpy()]
    parts = clustering.links.pairs, unchained.pairs, clustering.known, clustering.links.pairs[clustering.implied]
    is_linked, is_unchained, is_given, is_implied = (pl.Series(every.pairs.within(part)) for part in parts)
    outcome = pl.when(is_linked).then(pl.lit("linked")).when(is_unchained).then(pl.lit("unchained"))
    reasons = {"chain": is_unchained, "given": is_given, "cluster": is_implied, "threshold": is_linked}
    return _by_name(every, pool).with_columns(
        given=pl.when(is_given).then(True),
        outcome=outcome.otherwise(pl.lit("withheld")),
        reason=pl.coalesce(
            *(pl.when(holds).then(pl.lit(name)) for name, holds in reasons.items()), pl.lit("below_threshold")
        ),
    )
