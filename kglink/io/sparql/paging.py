"""Reading a selection completely, from a server that may cut any answer short without saying so.

Every page must have the length that the count predicts, and the pages together as many distinct triples. Each page
overlaps the last by a row, so that rows which shifted meanwhile show as a wrong total, and the final one asks for a
row more than there should be.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

import polars as pl

from kglink.core.errors import InputError, ServerError
from kglink.core.settings import PAGE_SIZE
from kglink.core.vocabulary import XSD
from kglink.io.sparql.checkpoint import Checkpoint
from kglink.io.sparql.faults import Incomplete
from kglink.io.sparql.selection import HASHES, LISTED, Selection
from kglink.io.sparql.store import Page, Store
from kglink.io.sparql.terms import iris_among, split, term_at

Job = TypeVar("Job")
Done = TypeVar("Done")

ATTEMPTS = 3  # at reading something that changes
_SMALLEST_PAGE = 2  # the row of overlap, and a new one
_SMALLEST_SHARED_PAGE = 1000  # so that one small query that fails does not make the whole read crawl
_ALL_AT_ONCE = 10**9
_FLOATING_POINT = rf"<{XSD}(double|float)> \.$"
_ADVICE = "Narrow the read to a class or a pattern, raise the server's limits, or use a dump."


class Changed(ServerError):
    def __init__(self, store: Store) -> None:
        super().__init__(f"The data in {store.name} changed while it was read. Run again when nobody writes to it.")


class Unaccounted(ServerError):
    """The pages do not add up to the count."""


class Pager:
    def __init__(
        self,
        store: Store,
        page_size: int = PAGE_SIZE,
        parallel: int = 1,
        *,
        skip_invalid: bool = False,
        resume: Path | None = None,
    ) -> None:
        self.store = store
        self.page_size = max(page_size, _SMALLEST_PAGE) if store.is_remote else _ALL_AT_ONCE  # shrinks to what works
        self.checkpoint = Checkpoint(resume, store.name) if resume and store.is_remote else None
        self.skipped: set[str] = set()  # invalid triples
        self.blank_node_predicates: list[pl.Series] = []  # of each answer that had blank nodes
        self._parallel = parallel
        self._skip_invalid = skip_invalid

    def count(self, selection: Selection) -> int:
        return self._tally(selection, None)[0]

    def names(self, listing: Selection) -> pl.Series:
        """The IRIs of a `Selection.listing`, sorted."""
        return iris_among(term_at(self.read(listing), 0))

    def read_each(self, selections: Sequence[tuple[Selection, int | None]]) -> Iterator[pl.Series]:
        return self.each(lambda job: self.read(*job), selections)

    def each(self, work: Callable[[Job], Done], jobs: Iterable[Job]) -> Iterator[Done]:
        """In parallel. This pool's threads, unlike an executor's, do not hold up an interrupted program."""
        with ThreadPool(self._parallel) as pool:
            yield from pool.imap(work, jobs)

    def in_parts(
        self, select: Callable[[list[str]], Selection], keys: list[str], limit: int
    ) -> Iterator[tuple[list[str], int | None]]:
        """The `keys`, halved until each part selects fewer than `limit` triples, and the parts' counts.

        A single key with more has the count `limit`, and one that the store cannot count in time has None.
        """
        try:
            rows = self.count(select(keys).first(limit))
        except Incomplete:
            rows = None
        if len(keys) == 1 or (rows is not None and rows < limit):
            yield keys, rows
        else:
            for half in (keys[: len(keys) // 2], keys[len(keys) // 2 :]):
                yield from self.in_parts(select, half, limit)

    def read(self, selection: Selection, rows: int | None = None) -> pl.Series:
        """All of a selection, as N-Triples lines. `rows` is its count, if that is known.

        If it is not, nothing else rests on the count, and a selection that is edited meanwhile is read again.
        """
        for _ in range(ATTEMPTS - 1 if rows is None else 0):
            with suppress(Changed):
                return self._read(selection, rows)
        return self._read(selection, rows)

    def read_counted(self, selection: Selection, rows: int | None) -> pl.Series:
        """`read`, where the count was just taken and nothing else rests on it."""
        with suppress(Changed):
            return split(b"") if rows == 0 else self.read(selection, rows)
        return self.read(selection)

    def _read(self, selection: Selection, rows: int | None) -> pl.Series:
        version = None
        if self.checkpoint and selection.is_of_triples:
            rows, version = self._tally(selection, HASHES)
        elif rows is None:
            rows = self.count(selection)
        problem = f"{self.store.name} does not give the {rows:,} results that it counts, even in sorted pages."
        for in_order in (False, True):
            try:
                pages = list(self._pages(selection, rows, in_order, version))
            except Incomplete as error:
                pages, problem = [], str(error)
            if pages and pl.concat(page.identities for page in pages).n_unique() == rows:
                return self._accept(pages)
            if self.count(selection) != rows:
                raise Changed(self.store)
            if not pages:
                break
        raise Unaccounted(f"The read would be incomplete: {problem} {_ADVICE}")

    def read_in_one_answer(self, selection: Selection) -> pl.Series:
        rows = self.count(selection)
        return self._accept([self._page(partial(selection.page, 0, rows + 1), rows, None)])

    def _tally(self, selection: Selection, checksum: str | None) -> tuple[int, str | None]:
        try:
            row = self.store.row(selection.tally(checksum))
            if not row.get("rows", "").isdecimal():
                raise Incomplete(f"{self.store.name} gave no number.")
        except Incomplete as error:
            raise Incomplete(f"Without a count, a read cannot be checked: {error} {_ADVICE}") from None
        return int(row["rows"]), row.get("checksum")

    def _pages(self, selection: Selection, rows: int, in_order: bool, version: str | None) -> Iterator[Page]:
        offset, size = 0, self.page_size
        while True:
            limit = min(size, self.page_size, rows + 1 - offset)
            query = partial(selection.page, offset, limit, in_order=in_order)
            try:
                page = self._page(query, min(limit, rows - offset), version)
            except Incomplete:
                if limit <= _SMALLEST_PAGE:
                    raise
                if self.count(selection) != rows:  # or every smaller page would be short too
                    raise Changed(self.store) from None
                size = max(10 ** (len(str(limit - 1)) - 1), _SMALLEST_PAGE)  # row caps tend to be powers of ten
                if size >= _SMALLEST_SHARED_PAGE:
                    self.page_size = min(self.page_size, size)
                continue
            yield page
            if offset + limit > rows:
                return
            offset += limit - 1

    def _page(self, query: Callable[..., str], expected: int, version: str | None) -> Page:
        checkpoint = self.checkpoint if version else None
        if checkpoint and (kept := checkpoint.load(f"{version} {expected} {query()}")):
            return kept
        for _ in range(2):  # one short page is no reason to make all further pages small
            page = self.store.construct(query())
            if page.lines.str.contains(_FLOATING_POINT).any() and self._rounds_numbers:
                page = self.store.construct(query(unrounded=True))
            if len(page.identities) == expected:
                if len(with_blanks := page.with_blank_nodes()):
                    self.blank_node_predicates.append(iris_among(term_at(with_blanks, 1)))
                if checkpoint:
                    checkpoint.save(f"{version} {expected} {query()}", page)
                return page
        raise Incomplete(f"{self.store.name} gave {len(page.identities):,} results where it counts {expected:,}.")

    def _accept(self, pages: list[Page]) -> pl.Series:
        for page in pages:
            if page.invalid and not self._skip_invalid:
                raise InputError(
                    f"{self.store.name} holds a triple that is not valid RDF: {page.invalid[0][:300]} "
                    "Mend it, or leave such triples out with --skip-bad-lines."
                )
            self.skipped.update(page.invalid)
        lines = pl.concat(page.lines for page in pages)
        return lines.unique(maintain_order=True) if len(pages) > 1 else lines

    @cached_property
    def _rounds_numbers(self) -> bool:
        """Virtuoso up to 7.2.5 prints six digits of a double, which moves a coordinate by metres."""
        page = self.store.construct(f"CONSTRUCT {{ {LISTED} {LISTED} ?o }} WHERE {{ BIND(1.23456789e0 AS ?o) }}")
        return bool(page.lines.str.contains('"1.23457"', literal=True).any())
