"""Tables, a page at a time."""

from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from fastapi import Depends, Query
from pydantic import BaseModel

MAX_ROWS = 10_000


class Page(BaseModel):
    total: int
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class _Window:
    limit: Annotated[int, Query(ge=0, le=MAX_ROWS)] = 50
    offset: Annotated[int, Query(ge=0, lt=2**32)] = 0

    def of(self, table: pl.DataFrame) -> Page:
        return Page(total=len(table), rows=table.slice(self.offset, self.limit).to_dicts())


Window = Annotated[_Window, Depends()]
