"""A store behind the SPARQL protocol."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import pyoxigraph as ox

from kglink.io.sparql.faults import Incomplete, Refused
from kglink.io.sparql.http import Connection
from kglink.io.sparql.store import Page
from kglink.io.sparql.terms import BATCH, batches, iri, split, to_lines

_UPLOAD_BATCH = 20_000
_TRIPLES = "application/n-triples, text/turtle;q=0.8, text/plain;q=0.5"
_ROWS = "application/sparql-results+json"


@dataclass
class Endpoint:
    queries: Connection
    updates: Connection
    uploads: Connection | None = None  # the Graph Store Protocol
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    is_remote: bool = True
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = self.updates.name

    def row(self, query: str) -> dict[str, str]:
        return self.queries.post(self._read_row, **self._form(query=query), headers={"Accept": _ROWS})

    def construct(self, query: str) -> Page:
        return self.queries.post(self._read_page, **self._form(query=query), headers={"Accept": _TRIPLES})

    def update(self, operation: str) -> None:
        # The answer proves nothing, so callers check what the store then holds.
        self.updates.post(lambda body, kind: None, writes=True, **self._form(update=operation))

    def insert(self, graph: str, lines: pl.Series) -> None:
        for batch in batches(lines, _UPLOAD_BATCH if self.uploads else BATCH):
            text = "\n".join(batch) + "\n"
            if self.uploads:
                # POST, since PUT would wipe other people's triples; as bytes, since Virtuoso drops a chunked body.
                request = {"params": {"graph": graph}, "headers": {"Content-Type": "application/n-triples"}}
                self.uploads.post(lambda body, kind: None, writes=True, content=text.encode(), **request)
            else:
                self.update(f"INSERT DATA {{ GRAPH {iri(graph)} {{\n{text}}} }}")

    def _form(self, **fields: str) -> dict[str, Any]:
        """Always a form: long GETs are refused, and some Virtuoso builds hang on a query sent as the body."""
        return {"data": {**self.parameters, **fields}}

    def _read_row(self, body: bytes, kind: str) -> dict[str, str]:
        self._refuse_web_page(kind)
        try:
            [row] = json.loads(body)["results"]["bindings"]
            return {name: term["value"] for name, term in row.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._broken(body) from None

    def _read_page(self, body: bytes, kind: str) -> Page:
        self._refuse_web_page(kind)
        try:
            if "turtle" in kind:
                with suppress(SyntaxError):
                    return Page(lines := to_lines(ox.parse(body, ox.RdfFormat.TURTLE)), lines.hash())
                # This lets invalid IRIs and language tags pass, but no cut-off answer.
                triples = ox.parse(body, ox.RdfFormat.TURTLE, lenient=True)
                return _checked(pl.Series([f"{quad.triple} ." for quad in triples], dtype=pl.String))
            sent = split(body)
        except (SyntaxError, MemoryError, pl.exceptions.ComputeError):
            raise self._broken(body) from None
        sent = sent.filter(~sent.str.contains(r"^\s*(#|$)"))
        with suppress(SyntaxError, MemoryError):
            return Page(to_lines(ox.parse(body, ox.RdfFormat.N_TRIPLES)), sent.hash())
        # Stores do hold invalid IRIs. A line that is not even shaped like a triple is an error trailer.
        if not sent.str.contains(r"^(<|_:).*>\s.*\.\s*$").all():
            raise self._broken(body)
        return _checked(sent)

    def _refuse_web_page(self, kind: str) -> None:
        if kind == "text/html":
            raise Refused(
                f"{self.queries.name} answered with a web page, not with query results. Give the URL of the SPARQL "
                "endpoint itself, and credentials if that page is a login."
            )

    def _broken(self, body: bytes) -> Incomplete:
        ending = self.queries.excerpt(body.strip().rpartition(b"\n")[2].decode(errors="replace"))
        return Incomplete(f"{self.queries.name} sent a cut-off answer, or no SPARQL result. Its last line: {ending!r}.")


def _checked(sent: pl.Series) -> Page:
    triples, invalid = [], []
    for line in sent:
        try:
            triples += list(ox.parse(line, ox.RdfFormat.N_TRIPLES))
        except (SyntaxError, MemoryError):
            invalid.append(line)
    return Page(to_lines(triples), sent.hash(), tuple(invalid))
