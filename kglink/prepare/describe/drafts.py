"""Describes records that are not in a graph as that graph's own entities are described."""

import polars as pl

from kglink.core.records import Drafts, Records, distinct_values
from kglink.core.text.values import parse_literals
from kglink.core.vocabulary import terms_with_role
from kglink.prepare.describe.names import comparable_names
from kglink.prepare.describe.placeholders import are_fillers
from kglink.prepare.describe.places import Places
from kglink.prepare.describe.reader import Reader


class Drafter:
    def __init__(self, graph: Records) -> None:
        self._graph, self._places = graph, Places(graph.properties)
        self._read = Reader(graph.properties, graph.name_roles)
        self._typing_roles = (graph.properties.is_in(terms_with_role("Type")).arg_true() * 2).to_list()

    def describe(
        self,
        entities: pl.DataFrame,
        values: pl.DataFrame,
        edges: pl.DataFrame,
        links: pl.DataFrame,
        original: int | None,
    ) -> Drafts:
        """`entities` has `is_class` and `iri_name`, and `values` has `entity`, `property` and a literal's columns."""
        graph, literals = self._graph, values.select("text", "datatype", "language")
        values = (
            values.with_row_index("literal")
            .select("entity", "property", "literal")
            .hstack(parse_literals(literals).drop("unreadable"))
        )
        values = values.filter(~are_fillers(values), pl.col("text") != "")
        values, literals, names = self._read(values, literals, entities["iri_name"])
        return Drafts(
            entities=entities.hstack(self._places.of(values, len(entities))),
            properties=graph.properties,
            values=distinct_values(values),
            literals=literals,
            names=comparable_names(names),
            name_roles=graph.name_roles,
            relations=graph.relations.clear(),
            types=edges.filter(pl.col("role").is_in(self._typing_roles)).select("entity", type="neighbour"),
            graph=graph,
            original=original,
            edges=edges,
            links=links,
        )
