"""CIDOC CRM and Linked Art, where a date is a span of time, and one property leads to names and to identifiers."""

from dataclasses import replace

import polars as pl

from kglink.core.graph import Graph
from kglink.core.vocabulary import KGLINK, XSD, terms_with_role
from kglink.prepare.describe import nodes
from kglink.prepare.describe.paths import is_among, with_values

IDENTIFIER = KGLINK + "identifier"


def with_plain_crm(graph: Graph) -> Graph:
    return graph if graph.is_table else _with_spans_as_dates(_with_identifiers_apart(graph))


def _with_identifiers_apart(graph: Graph) -> Graph:
    """An inventory number is no name, though `P1_is_identified_by` leads to both."""
    is_number = nodes.members(graph, terms_with_role("IdentifierClass"))
    if not is_number.any():
        return graph
    is_naming = pl.lit(graph.predicates.is_in(terms_with_role("Name"))).gather("predicate")
    own = pl.lit(len(graph.predicates), pl.UInt32)
    predicate = pl.when(is_naming & is_among("object", is_number)).then(own).otherwise("predicate")
    return replace(
        graph,
        predicates=pl.concat([graph.predicates, pl.Series([IDENTIFIER])]),
        relations=graph.relations.with_columns(predicate=predicate),
    )


def _with_spans_as_dates(graph: Graph) -> Graph:
    """A span that covers just one year, month or day becomes that date, under the property of its beginning."""
    begin, end = pl.col("begin"), pl.col("end")
    day = pl.lit(graph.literals["text"]).gather("literal").str.extract(r"^(-?\d{4}-\d\d-\d\d)")
    begins, ends = (nodes.values(graph, *terms_with_role(role)) for role in ("Earliest", "Latest"))
    if ends.is_empty():
        return graph
    is_year = begin.str.ends_with("-01-01") & (end == begin.str.head(-5) + "12-31")
    is_month = begin.str.ends_with("-01") & (end.str.head(-2) == begin.str.head(-2)) & (end.str.tail(2) >= "28")
    date = (
        pl.when(begin == end).then(begin).when(is_year).then(begin.str.head(-6)).when(is_month).then(begin.str.head(-3))
    )
    spans = begins.with_columns(begin=day).join(ends.select("subject", end=day), on="subject")
    dates = spans.with_columns(text=date, datatype=pl.lit(XSD + "date")).drop_nulls("text").sort("subject", "text")
    bounds = pl.concat([begins, ends]).join(dates, on="subject", how="semi")
    rest = graph.attributes.join(bounds, on=["subject", "predicate"], how="anti", maintain_order="left")
    return with_values(replace(graph, attributes=rest), dates.drop("literal"))
