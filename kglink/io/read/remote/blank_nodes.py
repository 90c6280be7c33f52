"""Whether a store's blank-node labels mean the same in every answer. SPARQL does not promise it."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from kglink.core.errors import ServerError
from kglink.io.read.remote.scopes import Scope, merged
from kglink.io.read.remote.whole import read_whole
from kglink.io.sparql.faults import Incomplete
from kglink.io.sparql.paging import Pager, Unaccounted
from kglink.io.sparql.selection import Selection
from kglink.io.sparql.terms import iris_among, term_at, values
from kglink.progress import Progress

_PROBED = 50
_IS_BLANK = "isBlank(?s) || isBlank(?o)"


def with_blank_nodes(scope: Scope) -> Selection:
    return scope.triples(f"?s ?p ?o FILTER({_IS_BLANK})")


def if_labels_last(pager: Pager, scopes: list[Scope], read: Callable[[], pl.Series]) -> pl.Series | None:
    """What `read` gives, or None if its pages cannot be joined at their blank nodes."""
    try:
        lines = read()
    except Unaccounted:
        if _labels_last(pager, scopes):
            raise
        return None
    return lines if _labels_last(pager, scopes) else None


def read_around_labels(pager: Pager, scopes: list[Scope], progress: Progress) -> pl.Series:
    """All of a store that relabels blank nodes. Those of one scope come in a single answer, where labels do hold."""
    without_blanks = [replace(scope, condition=f"{scope.condition} FILTER(!({_IS_BLANK}))") for scope in scopes]
    parts = [read_whole(pager, without_blanks, progress)]
    for number, scope in enumerate(scopes):
        try:
            lines = pager.read_in_one_answer(with_blank_nodes(scope))
        except Incomplete:
            raise relabelled(pager, "Raise the server's limit on results, or use a dump.") from None
        parts.append(lines.str.replace(r"^_:", f"_:{number}x").str.replace(r"^(\S+ \S+ _:)", f"${{1}}{number}x"))
    return pl.concat(parts)


def relabelled(pager: Pager, advice: str) -> ServerError:
    return ServerError(f"{pager.store.name} relabels blank nodes in each answer, so pages cannot be joined. {advice}")


def labels_last_around(pager: Pager, scopes: list[Scope], lines: pl.Series) -> bool:
    """By the blank nodes beside the IRIs of these `lines`, so that the store need not search for any."""
    subjects, objects = term_at(lines, 0), term_at(lines, 2)
    owners = iris_among(subjects.filter(objects.str.starts_with("_:"))).head(_PROBED)
    owned = iris_among(objects.filter(subjects.str.starts_with("_:"))).head(_PROBED)
    if len(pager.blank_node_predicates) < 2 or not pager.store.is_remote:
        return True
    pattern = f"{values('?s', owners)} ?s ?p ?blank" if len(owners) else f"{values('?o', owned)} ?blank ?p ?o"
    return _agree(pager, scopes, pattern)


def _labels_last(pager: Pager, scopes: list[Scope]) -> bool:
    if len(pager.blank_node_predicates) < 2 or not pager.store.is_remote:
        return True
    predicates = pl.concat(pager.blank_node_predicates).unique().sort().head(_PROBED)
    return _agree(pager, scopes, f"{values('?p', predicates)} {{ ?s ?p ?blank }} UNION {{ ?blank ?p ?o }}")


def _agree(pager: Pager, scopes: list[Scope], pattern: str) -> bool:
    """Ask for two blank nodes together and one by one. Labels that are made up for each answer will not agree."""

    def agree(scope: Scope, in_order: bool) -> bool:
        blanks = scope.matching(f"{pattern} FILTER(isBlank(?blank))").listing("?blank")
        both, first, second = (
            pager.store.construct(blanks.page(offset, limit, in_order=in_order)).lines.to_list()
            for offset, limit in ((0, 2), (0, 1), (1, 1))
        )
        return sorted(both) == sorted(first + second)

    return all(agree(scope, False) or agree(scope, True) for scope in merged(scopes))
