"""What kglink needs of a triple store, and the embedded Oxigraph store that gives it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl
import pyoxigraph as ox

from kglink.io.sparql.faults import NotUnderstood, Refused
from kglink.io.sparql.terms import to_lines


@dataclass(frozen=True, eq=False)
class Page:
    """The triples of one answer."""

    lines: pl.Series  # canonical N-Triples, of the valid triples
    identities: pl.Series  # a hash of each triple as sent: a store may hold apart "a" and "a"^^xsd:string
    invalid: tuple[str, ...] = ()  # the others, as sent

    def with_blank_nodes(self) -> pl.Series:
        return self.lines.filter(self.lines.str.contains(r"^(\S+ \S+ )?_:"))


class Store(Protocol):
    name: str  # never holds a secret
    is_remote: bool

    def row(self, query: str) -> dict[str, str]:
        """The only row of a SELECT over aggregates."""

    def construct(self, query: str) -> Page: ...

    def update(self, operation: str) -> None:
        """Apply one operation, which must be safe to repeat."""

    def insert(self, graph: str, lines: pl.Series) -> None:
        """Add triples to a named graph, in as many requests as it takes."""


class EmbeddedStore:
    is_remote = False

    def __init__(self, store: ox.Store, name: str = "the Oxigraph store") -> None:
        self.name = name
        self._store: Any = store

    @classmethod
    def at(cls, folder: Path, *, writable: bool) -> "EmbeddedStore":
        try:
            return cls(ox.Store(folder) if writable else ox.Store.read_only(str(folder)), str(folder))
        except (OSError, RuntimeError) as error:
            raise Refused(
                f"Cannot open the store in {folder}: {error}. "
                "Check the free space. If a server has it open, give its URL."
            ) from None

    def close(self) -> None:
        self._store = None  # Oxigraph unlocks its folder when the last reference goes

    def row(self, query: str) -> dict[str, str]:
        with self._errors():
            solutions = self._store.query(query)
            terms = zip(solutions.variables, next(solutions), strict=True)
            return {variable.value: term.value for variable, term in terms if term is not None}

    def construct(self, query: str) -> Page:
        with self._errors():
            lines = to_lines(self._store.query(query))
        return Page(lines, lines.hash())

    def update(self, operation: str) -> None:
        with self._errors():
            self._store.update(operation)

    def insert(self, graph: str, lines: pl.Series) -> None:
        with self._errors():
            self._store.load(lines.str.join("\n").item(), ox.RdfFormat.N_TRIPLES, to_graph=ox.NamedNode(graph))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except SyntaxError as error:
            raise NotUnderstood(f"A query is not valid SPARQL ({error.msg[:200]}). Check the pattern.") from None
        except (OSError, RuntimeError) as error:
            raise Refused(f"{self.name} failed: {error}. Check its folder and the free disk space.") from None
