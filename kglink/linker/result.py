"""What a run of linking gives its caller."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kglink.core.links import Links
from kglink.core.report import Report
from kglink.core.state import RunState
from kglink.io.publish.origin import Origin
from kglink.io.write import to_rdflib, write_links, write_table
from kglink.io.write.files import is_table
from kglink.progress import LOGGED, Progress

if TYPE_CHECKING:
    import rdflib

    from kglink.io.publish.sync import Outcome


@dataclass(frozen=True, eq=False)
class LinkResult:
    links: Links
    withheld: pl.DataFrame  # ties and doubtful pairs, with the columns of the links
    report: Report
    state: RunState = field(repr=False)  # for a `Matcher`
    pairs: pl.DataFrame | None = None  # if pairs were given to score: all of them, with 1 or 0 under `match`
    origin: Origin | None = field(default=None, repr=False)  # for the provenance that is published with the links
    published: "Outcome | None" = None  # if `link` was asked to publish
    run: int | None = None  # its number, in a project

    def __len__(self) -> int:
        return len(self.links)

    def to_polars(self) -> pl.DataFrame:
        return self.links.table if self.pairs is None else self.pairs

    def to_rdflib(self) -> "rdflib.Graph":
        return to_rdflib(self.links)

    def write(self, *paths: str | Path, progress: Progress = LOGGED) -> None:
        """Write the links to each file, in the format that its extension names. Tables get any scored `pairs`."""
        files = [Path(path) for path in paths]
        tables = [] if self.pairs is None else [file for file in files if is_table(file)]
        write_links(self.links, [file for file in files if file not in tables], progress)
        if self.pairs is not None:
            write_links(replace(self.links, table=self.pairs), tables)

    def write_withheld(self, path: str | Path) -> None:
        write_table(self.withheld, Path(path))

    def publish(self, store: object, graph: str | None = None, **options: Any) -> "Outcome":
        """Publish the links to a named graph. See `kglink.publish_links`."""
        from kglink.io.publish.publishing import publish_links

        return publish_links(self, store, graph=graph, **options)
