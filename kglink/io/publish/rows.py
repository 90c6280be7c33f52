"""In a store, rows keep their IRIs from week to week, and two graphs of links never share a default base."""

from collections.abc import Collection

import polars as pl

from kglink.core.bases import default_bases, tag_for, tagged
from kglink.io.sparql.ledger import LinksGraph, links_graphs
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import Selection
from kglink.io.sparql.terms import iri, iris_among, term_at


def base_moves(
    triples: pl.DataFrame, claimed: pl.Series, chosen: Collection[str | None], pager: Pager, target: LinksGraph
) -> dict[str, str]:
    """What takes the place of each default base of the `triples`, other than those that the user has `chosen`."""
    bases = [base for base in default_bases(pl.concat([triples["subject"], triples["object"]])) if base not in chosen]
    if not bases:
        return {}
    held = default_bases(iris_among(pl.concat([term_at(claimed, 0), term_at(claimed, 2)])))

    def settled(base: str) -> str:
        if earlier := [one for one in held if tagged(one, "") == tagged(base, "")]:
            return base if base in earlier else earlier[0]
        is_taken = any(_uses(pager, graph, base) for graph in links_graphs(pager) if graph != target)
        return tagged(base, tag_for(target.name)) if is_taken else base

    return {base: new for base in bases if (new := settled(base)) != base}


def _uses(pager: Pager, graph: LinksGraph, base: str) -> bool:
    under = " || ".join(f'STRSTARTS(STR({end}), "{base}")' for end in ("?s", "?o"))  # a default base has no quotes
    pattern = f"GRAPH {iri(graph.ledger)} {{ ?s ?p ?o FILTER({under}) }}"
    return pager.count(Selection(f"SELECT ?s WHERE {{ {pattern} }} LIMIT 1")) > 0
