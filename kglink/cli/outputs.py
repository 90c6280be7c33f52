"""A command's output files, which are checked before the long work starts."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

from kglink.cli.display import say
from kglink.cli.summary import summarize
from kglink.core.errors import OutputError
from kglink.io.sparql.kinds import as_path, is_url
from kglink.progress import Progress

if TYPE_CHECKING:
    from kglink.linker.cluster_result import ClusterResult
    from kglink.linker.result import LinkResult
    from kglink.project import Project


@dataclass(frozen=True)
class Outputs:
    """The files that `kglink link` or `kglink dedupe` is asked to write."""

    links: Sequence[Path]
    clusters: Path | None
    withheld: Path | None
    report: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [file for file in (*self.links, self.clusters, self.withheld, self.report) if file]

    def check(self, inputs: Iterable[str | Path | None], previous: Path | None) -> None:
        """The clusters may replace the `previous` ones, which is how a weekly job keeps its ids."""
        from kglink.io.write import check_destination

        refuse_overwriting(self.files, inputs)
        refuse_overwriting([file for file in self.files if file != self.clusters], [previous])
        for file in self.links:
            check_destination(file)
        for file in filter(None, (self.clusters, self.withheld)):
            check_destination(file, table_only=True)  # RDF would assert the doubtful pairs
        if self.report:
            from kglink.project.report import check_report

            check_report(self.report)

    def deliver(self, result: "LinkResult", progress: Progress, project: "Project | None" = None) -> None:
        summarize(result)
        progress.step("Writing")
        result.write(*self.links, progress=progress)
        if self.clusters:
            cast("ClusterResult", result).write_clusters(self.clusters)
        if self.withheld:
            result.write_withheld(self.withheld)
        if self.report:
            from kglink.project.report import write_report

            write_report(result, self.report, project, progress)
        for file in self.files:
            say(f"Wrote {file}.")


def refuse_overwriting(outputs: Sequence[Path], inputs: Iterable[str | Path | None]) -> None:
    """Stop if an output is one of the inputs, or another output, under whatever name."""
    places = [as_path(name) for name in inputs if name is not None and not is_url(name)]
    files = places + [Path(match) for place in places for match in glob.glob(str(place), recursive=True)]  # noqa: PTH207
    for position, output in enumerate(outputs):
        if any(_same_file(output, file) for file in files):
            raise OutputError(f"{output} is an input of this run, and would be overwritten. Choose another output.")
        if any(_same_file(folder, place) for folder in Path(os.path.realpath(output)).parents for place in places):
            raise OutputError(f"{output} is inside an input folder, whose files are all read. Choose another output.")
        if any(_same_file(output, earlier) for earlier in outputs[:position]):
            raise OutputError(f"{output} is given as an output twice. Give each output its own file.")


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
