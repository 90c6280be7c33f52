"""What a run of linking gives its caller."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from kglink.model.links import Links
from kglink.model.report import Report
from kglink.write import to_rdflib, write_links

if TYPE_CHECKING:
    import rdflib


@dataclass(frozen=True, eq=False)
class LinkResult:
    links: Links
    withheld: pl.DataFrame  # ties and doubtful pairs, with the columns of the links
    report: Report

    def __len__(self) -> int:
        return len(self.links)

    def to_polars(self) -> pl.DataFrame:
        return self.links.table

    def to_rdflib(self) -> "rdflib.Graph":
        return to_rdflib(self.links)

    def write(self, *paths: str | Path) -> None:
        """Write the links to each file, in the format that its extension names."""
        write_links(self.links, [Path(path) for path in paths])

    def write_withheld(self, path: str | Path) -> None:
        write_links(replace(self.links, table=self.withheld), [Path(path)])
