"""Reading all of a store, predicate by predicate, since a page costs more the further in it starts."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl

from kglink.io.read.remote import forecast
from kglink.io.read.remote.scopes import Scope
from kglink.io.sparql.faults import Incomplete
from kglink.io.sparql.paging import Changed, Pager
from kglink.io.sparql.selection import LENGTHS, LISTED, Selection
from kglink.io.sparql.terms import iri, split, term_at, values
from kglink.progress import Progress

_MAX_PREDICATES = 100  # in one query
_SHARED_PAGE = 10_000  # the usual row cap

Census = dict[str, tuple[int, str]]  # each predicate's count and checksum


def read_whole(pager: Pager, scopes: list[Scope], progress: Progress) -> pl.Series:
    if not pager.store.is_remote:  # one query sees one state of the store
        return pl.concat([split(b""), *(scope.data_among(pager.read(scope.triples())) for scope in scopes)])
    step = f"Reading {pager.store.name}"
    progress.step(step)
    started = time.monotonic()
    sizes = {scope: pager.count(scope.triples().listing("?p")) for scope in scopes}
    before = [_census(pager, scope, sizes[scope]) for scope in scopes]
    jobs = [
        (scope, _using(scope, predicates), rows)
        for scope, census in zip(scopes, before, strict=True)
        for predicates, rows in _groups(census, min(pager.page_size, _SHARED_PAGE))
    ]
    parts, total = [split(b"")], sum(rows for _, _, rows in jobs)
    if total >= forecast.MANY_TRIPLES:
        _, largest, rows = max(jobs, key=lambda job: job[2])
        tried, recount = min(rows, pager.page_size, _SHARED_PAGE), time.monotonic() - started
        with forecast.trial(pager, total, "triples", tried, progress, besides=recount), suppress(Incomplete):
            pager.store.construct(largest.page(0, tried))
    for (scope, _, _), lines in zip(jobs, pager.read_each([job[1:] for job in jobs]), strict=True):
        parts.append(scope.data_among(lines))
        progress.step(step, sum(map(len, parts)), total)
    if before != [_census(pager, scope, sizes[scope]) for scope in scopes]:
        raise Changed(pager.store)
    return pl.concat(parts)


def _using(scope: Scope, predicates: list[str]) -> Selection:
    if len(predicates) > 1 or scope.condition:
        return scope.triples(f"{values('?p', predicates)} ?s ?p ?o")
    pattern = f"?s {iri(predicates[0])} ?o"  # quicker than a join with one value
    return replace(scope.triples(pattern), template=pattern)


def _census(pager: Pager, scope: Scope, predicates: int) -> Census:
    triples = scope.triples()
    tally = f"SELECT ?p (COUNT(*) AS ?rows) ({LENGTHS} AS ?sum) WHERE {{ {triples.rows()} }} GROUP BY ?p"
    as_text = 'BIND(CONCAT(STR(?rows), "/", COALESCE(STR(?sum), "")) AS ?tally)'
    lines = pager.read(Selection(f"{{ {tally} }} {as_text}", template=f"?p {LISTED} ?tally"), predicates)
    tallies = (text.strip('"').split("/") for text in term_at(lines, 2))
    return {name[1:-1]: (int(rows), sums) for name, (rows, sums) in zip(term_at(lines, 0), tallies, strict=True)}


def _groups(census: Census, page_size: int) -> Iterator[tuple[list[str], int]]:
    """Predicates and their number of triples. Rare ones share a page."""
    group: list[str] = []
    total = 0
    for predicate, (rows, _) in sorted(census.items(), key=lambda item: (-item[1][0], item[0])):
        if group and (total + rows >= page_size or len(group) == _MAX_PREDICATES):
            yield group, total
            group, total = [], 0
        group.append(predicate)
        total += rows
    if group:
        yield group, total
