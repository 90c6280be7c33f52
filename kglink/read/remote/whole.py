"""Reading all of a store, predicate by predicate, since a page costs more the further in it starts."""

from collections.abc import Iterator

import polars as pl

from kglink.progress import Progress
from kglink.read.remote.scopes import Scope
from kglink.sparql.paging import Changed, Pager
from kglink.sparql.selection import LENGTHS, LISTED, Selection
from kglink.sparql.terms import split, term_at, values

_MAX_PREDICATES = 100  # in one query

Census = dict[str, tuple[int, str]]  # each predicate's count and checksum


def read_whole(pager: Pager, scopes: list[Scope], progress: Progress) -> pl.Series:
    if not pager.store.is_remote:  # one query sees one state of the store
        return pl.concat([split(b""), *(scope.data_among(pager.read(scope.triples())) for scope in scopes)])
    step = f"Reading {pager.store.name}"
    progress.step(step)
    before = [_census(pager, scope) for scope in scopes]
    jobs = [
        (scope, scope.triples(f"{values('?p', predicates)} ?s ?p ?o"), rows)
        for scope, census in zip(scopes, before, strict=True)
        for predicates, rows in _groups(census, pager.page_size)
    ]
    parts, total = [split(b"")], sum(rows for _, _, rows in jobs)
    for (scope, _, _), lines in zip(jobs, pager.read_each([job[1:] for job in jobs]), strict=True):
        parts.append(scope.data_among(lines))
        progress.step(step, sum(map(len, parts)), total)
    if before != [_census(pager, scope) for scope in scopes]:
        raise Changed(pager.store)
    return pl.concat(parts)


def _census(pager: Pager, scope: Scope) -> Census:
    triples = scope.triples()
    tally = f"SELECT ?p (COUNT(*) AS ?rows) ({LENGTHS} AS ?sum) WHERE {{ {triples.rows()} }} GROUP BY ?p"
    as_text = 'BIND(CONCAT(STR(?rows), "/", COALESCE(STR(?sum), "")) AS ?tally)'
    predicates = pager.count(triples.listing("?p"))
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
