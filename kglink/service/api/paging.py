"""Tables, a page at a time."""

from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from fastapi import Depends, Query
from pydantic import BaseModel

from kglink.project.facts import captioned, matching
from kglink.project.view import View

MAX_ROWS = 10_000

Search = Annotated[str, Query(max_length=500, description="An id, or words of a name in any order, case and accents.")]


class Page(BaseModel):
    total: int
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class _Window:
    limit: Annotated[int, Query(ge=0, le=MAX_ROWS)] = 50
    offset: Annotated[int, Query(ge=0, lt=2**32)] = 0
    search: Search = ""

    def cut(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.slice(self.offset, self.limit)

    def of_pairs(self, table: pl.DataFrame, view: View, *also_searched: str) -> Page:
        """An entity that has no label gets a caption, by which it is found too."""
        if self.search.strip():
            ends: list[str] = [end for end in ("source", "target", "old_target") if end in table.columns]
            texts = [*(f"{end}_label" for end in ends), *also_searched]
            table = matching(captioned(table, view.latest.graphs), self.search, ends, texts)
        return Page(total=len(table), rows=captioned(self.cut(table), view.latest.graphs).to_dicts())


Window = Annotated[_Window, Depends()]
