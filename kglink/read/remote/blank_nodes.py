"""Whether a store's blank-node labels mean the same in every answer. SPARQL does not promise it."""

import polars as pl

from kglink.errors import ServerError
from kglink.read.remote.scopes import Scope, merged
from kglink.sparql.paging import ALL_AT_ONCE, Pager
from kglink.sparql.selection import Selection
from kglink.sparql.terms import HAS_BLANK_NODE, iris_among, term_at, values

_PREDICATES_PROBED = 50


def with_blank_nodes(scope: Scope) -> Selection:
    return scope.triples("?s ?p ?o FILTER(isBlank(?s) || isBlank(?o))")


def labels_last(pager: Pager, scopes: list[Scope], lines: pl.Series) -> bool:
    """Ask for two blank nodes together and one by one. Labels that are made up for each answer will not agree."""
    if pager.pages_with_blank_nodes < 2 or not pager.store.is_remote:
        return True
    predicates = iris_among(term_at(lines.filter(lines.str.contains(HAS_BLANK_NODE)), 1)).head(_PREDICATES_PROBED)
    pattern = f"{values('?p', predicates)} {{ ?s ?p ?blank }} UNION {{ ?blank ?p ?o }} FILTER(isBlank(?blank))"

    def agree(scope: Scope, in_order: bool) -> bool:
        blanks = scope.matching(pattern).listing("?blank")
        both, first, second = (
            pager.store.construct(blanks.page(offset, limit, in_order=in_order)).lines.to_list()
            for offset, limit in ((0, 2), (0, 1), (1, 1))
        )
        return sorted(both) == sorted(first + second)

    return all(agree(scope, False) or agree(scope, True) for scope in merged(scopes))


def reread_in_one_answer(pager: Pager, scopes: list[Scope], lines: pl.Series) -> pl.Series:
    """`lines` with their blank nodes fetched again, each scope's in a single answer, where labels do hold."""
    parts = [lines.filter(~lines.str.contains(HAS_BLANK_NODE))]
    for number, scope in enumerate(scopes):
        pager.page_size, pager.pages_with_blank_nodes = ALL_AT_ONCE, 0
        found = pager.read(with_blank_nodes(scope))
        if pager.pages_with_blank_nodes > 1:
            raise unstable_labels(pager, "Raise the server's limit on results, or use a dump.")
        apart = found.str.replace(r"^_:", f"_:{number}x").str.replace(r"^(\S+ \S+ _:)", f"${{1}}{number}x")
        parts.append(apart)
    return pl.concat(parts)


def unstable_labels(pager: Pager, advice: str) -> ServerError:
    return ServerError(f"{pager.store.name} relabels blank nodes in each answer, so pages cannot be joined. {advice}")
