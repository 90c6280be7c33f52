"""Wikidata and other Wikibases. A full dump, with its statement nodes, is read as the dump of best claims is."""

from dataclasses import replace

import polars as pl

from kglink.core.frames import distinct_ids
from kglink.core.graph import Graph
from kglink.core.vocabulary import RDFS, SKOS, TYPE, XSD
from kglink.prepare.describe import nodes
from kglink.prepare.describe.paths import is_among, with_values

WIKIBASE = "http://wikiba.se/ontology#"
YEAR, MONTH = 9, 10  # as Wikibase numbers the precisions of a time

_PROPERTY = r"/prop/(?:([a-z/-]+)/)?P\d+$"
_COPIES_OF_LABEL = [SKOS + "prefLabel", "http://schema.org/name"]


def with_direct_claims(graph: Graph) -> Graph:
    """Each property's statements of the best rank become plain facts, and the statement nodes are left unreached.

    Dates are cut to their precision. Qualifiers and references are left out.
    """
    if graph.is_table or not graph.predicates.str.contains(_PROPERTY).any():
        return graph
    form = (
        graph.predicates.str.extract(_PROPERTY)
        .fill_null("claim")
        .zip_with(graph.predicates.str.contains(_PROPERTY), pl.Series([""]))
    )

    def uses(*forms: str) -> pl.Expr:
        return pl.lit(form.is_in(forms)).gather("predicate")

    def ranked(rank: str) -> pl.Expr:
        is_ranked = (graph.nodes == WIKIBASE + rank).to_numpy()
        statements = graph.edges(WIKIBASE + "rank").filter(is_among("object", is_ranked))["subject"]
        return pl.col("object").is_in(statements.implode())

    claims = graph.relations.filter(uses("claim"), ~ranked("DeprecatedRank")).with_columns(best=ranked("PreferredRank"))
    claims = claims.filter(pl.col("best") == pl.col("best").any().over("subject", "predicate"))
    owners = claims.select(owner="subject", subject="object")
    is_item = nodes.members(graph, [WIKIBASE + "Item"]) & nodes.flags(
        graph, nodes.values(graph, RDFS + "label")["subject"]
    )
    is_copy = pl.lit(graph.predicates.is_in(_COPIES_OF_LABEL)).gather("predicate") & is_among("subject", is_item)
    is_bare_type = pl.lit(graph.predicates == TYPE).gather("predicate") & is_among(
        "object", graph.nodes.str.contains(f"^{WIKIBASE}Item$|/prop/novalue/").to_numpy()
    )
    is_statement = nodes.flags(graph, graph.relations.filter(uses("claim"))["object"])
    is_kept = uses("", "direct") & ~is_copy & ~is_among("subject", is_statement)

    # A statement's value and the direct claim get one name, and so become one property.
    direct = replace(
        graph, predicates=graph.predicates.str.replace("/prop/statement/P", "/prop/direct/P", literal=True)
    )
    stated = graph.attributes.filter(uses("statement")).join(owners, on="subject")
    stated = stated.join(_precisions(graph, uses("statement/value")), on="subject", how="left")
    stated = stated.select("predicate", "literal", "precision", subject="owner")
    plain = graph.attributes.filter(is_kept)
    plain = plain.join(stated.drop_nulls("precision"), on=["subject", "literal"], how="anti")
    values = pl.concat([plain, stated], how="diagonal")
    is_time = pl.lit(graph.literals["datatype"] == XSD + "dateTime").gather("literal") & ~uses("")
    edges = graph.relations.filter(uses("statement")).join(owners, on="subject").with_columns(subject="owner")
    direct = replace(
        direct,
        relations=distinct_ids(pl.concat([graph.relations.filter(is_kept, ~is_bare_type), edges.drop("owner")])),
        attributes=values.filter(~is_time).drop("precision"),
    )
    # An export also labels the items that its qualifiers and references name.
    is_unused = is_item & nodes.flags(graph, graph.relations["object"])
    is_unused &= ~nodes.flags(graph, *direct.relations.drop("predicate"), values.filter(~uses(""))["subject"])
    direct = replace(direct, attributes=direct.attributes.filter(~is_among("subject", is_unused)))
    return with_values(direct, _dates(graph, values.filter(is_time)))


def _precisions(graph: Graph, to_value_node: pl.Expr) -> pl.DataFrame:
    """`subject`, a statement, and the `precision` of its time."""
    precision = pl.lit(graph.literals["text"]).gather("literal").cast(pl.Int32, strict=False)
    times = nodes.values(graph, WIKIBASE + "timePrecision").select(object="subject", precision=precision)
    return graph.relations.filter(to_value_node).join(times, on="object").select("subject", "precision")


def _dates(graph: Graph, times: pl.DataFrame) -> pl.DataFrame:
    """Where no precision is given, the first of January nearly always stands for the year. A century is no date."""
    text, precision = pl.col("text"), pl.col("precision")
    times = times.with_columns(text=pl.lit(graph.literals["text"]).gather("literal").str.replace("T.*", ""))
    times = times.with_columns(
        precision.fill_null(pl.when(text.str.ends_with("-01-01")).then(YEAR).otherwise(MONTH + 1))
    )
    cut = pl.when(precision == YEAR).then(text.str.head(-6)).when(precision == MONTH).then(text.str.head(-3))
    return times.filter(precision >= YEAR).select(
        "subject", "predicate", text=cut.otherwise(text), datatype=pl.lit(XSD + "date")
    )
