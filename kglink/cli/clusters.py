"""Runs and summarises a job that makes clusters, for `kglink dedupe` and for `kglink link` with many inputs."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kglink.cli.display import ProgressBars, say, say_placeholders
from kglink.cli.outputs import refuse_overwriting
from kglink.settings import Settings

if TYPE_CHECKING:
    from kglink.pipeline.cluster_result import ClusterResult

Clusters = Annotated[Path | None, typer.Option(help="Table for the clusters: a row for each member.")]
Previous = Annotated[Path | None, typer.Option(help="An earlier table of clusters, whose ids the new ones inherit.")]
_CHAINS_SHOWN = 3


@dataclass(frozen=True)
class ClusterFiles:
    outputs: Sequence[Path] = ()
    clusters: Path | None = None
    withheld: Path | None = None

    @property
    def all(self) -> list[Path]:
        return [file for file in (*self.outputs, self.clusters, self.withheld) if file]

    def check(self, inputs: Sequence[str | Path | None], previous: Path | None) -> None:
        """The clusters may replace the previous ones, which is how a weekly job keeps its ids."""
        from kglink.write import check_destination

        refuse_overwriting(self.all, inputs)
        refuse_overwriting([file for file in self.all if file != self.clusters], [previous])
        for file in self.all:
            check_destination(file, table_only=file not in self.outputs)

    def write(self, result: "ClusterResult") -> None:
        result.write(*self.outputs, progress=ProgressBars())
        if self.clusters:
            result.write_clusters(self.clusters)
        if self.withheld:
            result.write_withheld(self.withheld)
        for file in self.all:
            say(f"Wrote {file}.")


def run_clusters(
    inputs: Sequence[str], files: ClusterFiles, settings: Settings, previous: Path | None = None, **given: Path | None
) -> None:
    """`given` are the files of guidance, by the names of their flags."""
    from kglink.pipeline.clusters import find_clusters
    from kglink.pipeline.link import read_guidance
    from kglink.write import dump_turtle

    files.check([*inputs, *given.values(), *settings.files], previous)
    if settings.publish:
        from kglink.pipeline.publish import check_store, publish

        check_store(settings.publish, settings)
    with ProgressBars() as progress:
        tables = dict.fromkeys(("seeds", "labels", "pairs", "properties", "transforms")) | given
        guidance = read_guidance(**tables, progress=progress)
        # The files come first, so that a store that fails loses no result.
        unpublished = settings.model_copy(update={"publish": None})
        result = find_clusters(inputs, guidance, unpublished, previous, progress=progress)
    if not (files.outputs or files.clusters or settings.publish):
        dump_turtle(result.links, sys.stdout.buffer)
        sys.stdout.flush()
    summarize_clusters(result)
    files.write(result)
    if settings.publish:
        with ProgressBars() as progress:
            outcome = publish(result, settings.publish, settings, progress)
        say(str(outcome))


def summarize_clusters(result: "ClusterResult") -> None:
    report, sizes = result.report, result.clusters["cluster"].value_counts()["count"].to_list()
    if len(result.inputs) > 1:
        for number, (name, entities) in result.inputs.items():
            say(f"Input {number}: {name}, entities: {entities:,}.")
    say(f"Clusters: {len(sizes):,}, with {sum(sizes):,} of the {report.source_entities:,} entities.")
    say(report.why_empty or f"Members of the largest: {max(sizes):,}. Links: {len(result):,}.")
    if len(result.withheld):
        say(f"Pairs withheld as doubtful or for their chains (--withheld FILE lists them): {len(result.withheld):,}.")
    chained = result.withheld.drop_nulls("chain").sort("probability", descending=True, maintain_order=True)
    for source, target, reason, chain in (
        chained.head(_CHAINS_SHOWN).select("source", "target", "reason", "chain").rows()
    ):
        say(f"Withheld {source} = {target}: it would close the chain {chain}, whose ends are {reason}.")
    say_placeholders(report.placeholders)
