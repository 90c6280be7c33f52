"""What the two inputs and the shipped `equivalences.ttl` declare about properties and classes."""

from collections.abc import Iterable
from functools import cache

import polars as pl
import pyoxigraph as ox

from kglink.core.graph import Graph
from kglink.core.vocabulary import EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, ONTOLOGIES, OWL, RDFS
from kglink.prepare.schema.closures import equivalents, with_narrower

INVERSE_OF = OWL + "inverseOf"
SUBPROPERTY_OF = RDFS + "subPropertyOf"
AXIOMS = [EQUIVALENT_PROPERTY, INVERSE_OF, SUBPROPERTY_OF, EQUIVALENT_CLASS, RDFS + "domain", RDFS + "range"]

EQUIVALENT = 0.99
_NARROWER = 0.7  # comparable, but the wider property also holds other values


def declared_properties(source: Graph, target: Graph) -> pl.DataFrame:
    """`source`, `target`, `inverse` and `probability` of the pairs that share an IRI or that axioms relate."""
    schema = {"source": pl.String, "target": pl.String, "inverse": pl.Boolean, "probability": pl.Float64}
    if source.is_table or target.is_table:
        return pl.DataFrame(schema=schema)
    same = _representatives(_axioms(EQUIVALENT_PROPERTY, source, target))
    left, right = _grouped(source.predicates, same, "source"), _grouped(target.predicates, same, "target")
    narrower, inverses = (
        {(same.get(one, one), same.get(other, other)) for one, other in _axioms(predicate, source, target)}
        for predicate in (SUBPROPERTY_OF, INVERSE_OF)
    )
    related = [(group, group, False, EQUIVALENT) for group in left["source_group"].unique()]
    for pairs, inverse, probability in ((_closure(narrower), False, _NARROWER), (inverses, True, EQUIVALENT)):
        related += [(*ends, inverse, probability) for pair in pairs for ends in (pair, pair[::-1])]
    groups = pl.DataFrame(related, schema=schema, orient="row")
    groups = groups.rename({"source": "source_group", "target": "target_group"})
    return groups.join(left, on="source_group").join(right, on="target_group").select(*schema)


def declared_classes(source: Graph, target: Graph, left: pl.Series, right: pl.Series) -> pl.DataFrame:
    """`source` and `target` of the classes among `left` and `right` that share an IRI or are declared equivalent."""
    same = _representatives(_axioms(EQUIVALENT_CLASS, source, target))
    pairs = _grouped(left, same, "source").join(
        _grouped(right, same, "target"), left_on="source_group", right_on="target_group"
    )
    return pairs.select("source", "target")


@cache
def _shipped() -> dict[str, list[tuple[str, str]]]:
    axioms: dict[str, list[tuple[str, str]]] = {predicate: [] for predicate in AXIOMS}
    for quad in ox.parse(path=ONTOLOGIES / "equivalences.ttl"):
        axioms[quad.predicate.value].append((str(quad.subject)[1:-1], str(quad.object)[1:-1]))
    return axioms


def _axioms(predicate: str, *graphs: Graph) -> list[tuple[str, str]]:
    pairs = list(_shipped()[predicate])
    for graph in graphs:
        edges = graph.edges(predicate).filter(~pl.any_horizontal(pl.lit(graph.is_blank).gather(c) for c in _ENDS))
        pairs += zip(*(_with_https(graph.nodes.gather(edges[end])) for end in _ENDS), strict=True)
    return pairs


_ENDS = ("subject", "object")


def _with_https(iris: pl.Series) -> pl.Series:
    return iris.str.replace("^http://schema.org/", "https://schema.org/")


def _representatives(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """One term for each set of terms that the pairs connect."""
    return dict(equivalents(_frame(pairs)).rows())


def _grouped(terms: pl.Series, same: dict[str, str], side: str) -> pl.DataFrame:
    return pl.DataFrame({side: terms, f"{side}_group": _with_https(terms).replace(same)})


def _closure(pairs: set[tuple[str, str]]) -> set[tuple[str, str]]:
    edges = _frame(pairs)
    return set(with_narrower(edges, "subject", edges).rows())


def _frame(pairs: Iterable[tuple[str, str]]) -> pl.DataFrame:
    return pl.DataFrame(list(pairs), dict.fromkeys(_ENDS, pl.String), orient="row")
