"""Builds the Records of one graph."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.frames import changes, distinct_ids, renumbered
from kglink.core.graph import Graph, positions
from kglink.core.records import INVERSE_STEP, PATH_STEP, Records, distinct_values
from kglink.core.settings import ReadOptions
from kglink.core.text.values import parse_literals
from kglink.core.vocabulary import IDENTITY_PREDICATES, STRING, TYPE, terms_with_role
from kglink.prepare.describe import nodes
from kglink.prepare.describe.identifiers import with_schemes
from kglink.prepare.describe.names import comparable_names, entity_names, name_roles, read_iris
from kglink.prepare.describe.paths import MOSTLY, attachments, extended, helper_paths, is_among, step
from kglink.prepare.describe.placeholders import are_fillers, recur_oddly
from kglink.prepare.describe.places import Places


def describe(
    graph: Graph, options: ReadOptions = ReadOptions(), *, keep_recurring: bool = False, name_guess: str | None = None
) -> Records:
    """The entities of `graph`, each with what it and its helper nodes say.

    With `keep_recurring`, no value is taken for a placeholder only because it recurs. `name_guess` is one of the
    `name_candidates` of an earlier call.
    """
    is_helper, is_bookkeeping = nodes.helpers(graph), nodes.bookkeeping(graph)
    identifying = nodes.identifying(graph)
    is_entity = ~is_helper & ~is_bookkeeping & ~nodes.aliases(graph)
    iris = read_iris(graph.nodes.clear() if graph.is_table else graph.nodes)
    is_address = nodes.addresses(graph, iris) & is_entity
    linkable = is_entity & ~nodes.vocabulary(graph) & ~is_address & ~nodes.deprecated(graph)
    if options.entity_class:
        linkable &= nodes.of_class(graph, options.entity_class, f"--{options.side}-class")
    if graph.focus is not None:
        linkable &= graph.nodes.is_in(graph.focus.implode()).to_numpy()

    graph = _with_iris_as_values(graph, identifying | is_among("object", is_address))
    literals = parse_literals(graph.literals)
    graph = replace(graph, relations=graph.relations.filter(~identifying))
    facts = _without_noise(graph, is_helper, is_bookkeeping, literals)
    values, relations = _owned_facts(facts, is_helper)
    values = values.filter(is_among("entity", is_entity))
    relations = relations.filter(is_among("subject", is_entity), is_among("object", is_entity))
    values, relations = renumbered(values, is_entity, "entity"), renumbered(relations, is_entity, "subject", "object")
    values = values.hstack(literals[values["literal"]])
    values = values.with_columns(filler=are_fillers(values) | (not keep_recurring and recur_oddly(values)))
    fillers, values = values.filter("filler"), values.filter(~pl.col("filler"))

    in_iris = pl.repeat(None, int(is_entity.sum()), dtype=pl.String, eager=True)
    if not graph.is_table:
        in_iris = iris["name"].scatter(is_address.nonzero()[0], None).filter(is_entity)
    roles, name_candidates = _name_roles(values, name_guess)
    names = entity_names(values.join(roles, on="path"), in_iris)
    is_named = np.zeros(is_entity.sum(), bool)
    is_named[names["entity"].to_numpy()] = True
    values = pl.concat([values, _attached_values(values, relations, is_named)])
    properties = pl.concat([values["path"], relations["path"]]).unique().sort()
    values, relations = (part.with_columns(property=positions("path", properties)) for part in (values, relations))
    values = with_schemes(values, properties)

    labels = names.sort("entity", ~pl.col("is_main"), "language", "raw").filter(changes("entity"))
    entities = (
        pl.DataFrame(
            {
                "node": graph.nodes.filter(is_entity),
                "linkable": linkable[is_entity],
                "is_class": nodes.classes(graph)[is_entity],
                "iri_name": in_iris,
            }
        )
        .with_row_index("entity")
        .join(labels.select("entity", label="raw"), on="entity", how="left", maintain_order="left")
        .hstack(Places(properties).of(values, len(in_iris)))
    )
    is_type = pl.col("path").is_in(terms_with_role("Type"))
    return Records(
        entities=entities.drop("entity"),
        properties=properties,
        values=distinct_values(values),
        literals=graph.literals,
        names=comparable_names(names),
        name_roles=roles.select("role", "merit", property=positions("path", properties)),
        relations=distinct_ids(relations.select("subject", "property", "object")),
        types=distinct_ids(relations.filter(is_type).select(entity="subject", type="object")),
        name_candidates=name_candidates,
        placeholders=tuple(fillers["raw"].unique().sort()),
        unreadable_values=int(literals["unreadable"].sum()),
    )


def _with_iris_as_values(graph: Graph, which: pl.Expr) -> Graph:
    """An identifier or a Web or mail address is a value too, since the other input may hold it as text."""
    edges = graph.relations.filter(which)
    texts = graph.nodes.gather(edges["object"]).str.replace(r"^(?:mailto|tel):", "")
    literals = pl.DataFrame({"text": texts}).with_columns(datatype=pl.lit(STRING), language=pl.lit(""))
    values = edges.drop("object").with_row_index("literal", len(graph.literals)).select(graph.attributes.columns)
    return replace(
        graph, literals=pl.concat([graph.literals, literals]), attributes=pl.concat([graph.attributes, values])
    )


def _without_noise(graph: Graph, is_helper: Flags, is_bookkeeping: Flags, literals: pl.DataFrame) -> Graph:
    """The graph less empty values, bookkeeping, helpers' types, and statements of identity, which are read apart."""
    about_the_world = ~is_among("subject", is_bookkeeping)
    predicate = pl.lit(graph.predicates)
    return replace(
        graph,
        attributes=graph.attributes.filter(about_the_world, pl.lit(literals["text"] != "").gather("literal")),
        relations=graph.relations.filter(
            about_the_world & ~is_among("object", is_bookkeeping) & (pl.col("subject") != pl.col("object")),
            ~predicate.is_in(IDENTITY_PREDICATES).gather("predicate"),
            ~((predicate == TYPE).gather("predicate") & is_among("subject", is_helper)),
        ),
    )


def _owned_facts(graph: Graph, is_helper: Flags) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Values (entity, path, literal) and relations (subject, path, object), with helper nodes folded into the path."""
    paths = helper_paths(graph.relations, graph.predicates, is_helper)

    def owned(facts: pl.DataFrame, end: str) -> pl.DataFrame:
        own = facts.filter(~is_among("subject", is_helper)).select(
            "subject", end, path=pl.lit(graph.predicates).gather("predicate")
        )
        lent = paths.join(facts, left_on="node", right_on="subject")
        return pl.concat([own, lent.select(pl.col("owner").alias("subject"), end, extended(step(graph.predicates)))])

    relations = owned(graph.relations.filter(~is_among("object", is_helper)), "object")
    values = owned(graph.attributes, "literal").rename({"subject": "entity"})
    return values, relations.filter(pl.col("subject") != pl.col("object"))


def _name_roles(values: pl.DataFrame, guess: str | None) -> tuple[pl.DataFrame, dict[str, float]]:
    paths = values["path"].unique().sort()
    roles, candidates = name_roles(paths, values.with_columns(property=positions("path", paths)), guess)
    return roles.select("role", "merit", path=pl.lit(paths).gather("property")), candidates


def _attached_values(values: pl.DataFrame, relations: pl.DataFrame, is_named: Flags) -> pl.DataFrame:
    if is_named.all():
        return values.clear()
    # Only a property that nearly always has a nameless end can attach, which rules out most at little cost.
    is_nameless = ~is_among("subject", is_named) | ~is_among("object", is_named)
    usage = relations.select("path", nameless=is_nameless).group_by("path").agg(pl.col("nameless").mean())
    relations = relations.join(usage.filter(pl.col("nameless") >= MOSTLY), on="path", how="semi")
    outward = relations.select("path", owner="subject", node="object")
    inward = relations.select(path=INVERSE_STEP + pl.col("path"), owner="object", node="subject")
    lenders = attachments(pl.concat([outward, inward]), is_named).rename({"path": "via"})
    lent = values.join(lenders, left_on="entity", right_on="node")
    return lent.with_columns(entity="owner", path=pl.col("via") + PATH_STEP + pl.col("path")).select(values.columns)
