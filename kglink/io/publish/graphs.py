"""Changing a named graph, and checking that the change was made."""

from collections.abc import Callable

import polars as pl

from kglink.core.errors import PublishError
from kglink.io.sparql.ledger import whole_graph
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.terms import batches, iri, without
from kglink.progress import Progress

_ATTEMPTS = 3
_BETWEEN_PROGRESS_STEPS = 20_000


class StoredGraph:
    """Lines that are added or removed must come from comparing with `lines`."""

    def __init__(self, pager: Pager, name: str, progress: Progress) -> None:
        self._pager, self._name, self._progress = pager, name, progress
        self.reread()

    def reread(self) -> None:
        self._progress.step(f"Reading {self._name}")
        self._count = self._pager.count(whole_graph(self._name))
        self.lines = self._pager.read(whole_graph(self._name), self._count)

    def add(self, lines: pl.Series, *, reread: bool = False) -> None:
        """Checked by count, or with `reread` triple by triple."""
        self._change(lines, +1, lambda part: self._pager.store.insert(self._name, part), reread)

    def remove(self, lines: pl.Series) -> None:
        self._change(lines, -1, self._delete, reread=False)

    def _delete(self, lines: pl.Series) -> None:
        for batch in batches(lines):  # one operation a request: of several, Virtuoso may apply only the first
            self._pager.store.update(f"DELETE DATA {{ GRAPH {iri(self._name)} {{ {' '.join(batch)} }} }}")

    def _change(self, lines: pl.Series, sign: int, send: Callable[[pl.Series], None], reread: bool) -> None:
        step, pending = f"{'Adding to' if sign > 0 else 'Removing from'} {self._name}", lines
        for _ in range(_ATTEMPTS):
            if pending.is_empty():
                return
            for start in range(0, len(pending), _BETWEEN_PROGRESS_STEPS):
                self._progress.step(step, start, len(pending))
                send(pending.slice(start, _BETWEEN_PROGRESS_STEPS))
            self._count += sign * len(pending)
            if not reread and self._pager.count(whole_graph(self._name)) == self._count:
                self.lines = pl.concat([self.lines, pending]) if sign > 0 else without(self.lines, pending)
                return
            self.reread()
            missing = without(lines, self.lines)
            pending = missing if sign > 0 else without(lines, missing)
        if len(pending):
            raise PublishError(
                f"{self._pager.store.name} accepted changes to {self._name}, but {len(pending):,} of them do not "
                "show in its answers. Check that the update and query URLs reach the same store, and run again."
            )
