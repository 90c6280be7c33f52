"""Builds the Records of one graph."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.cache import cached
from kglink.core.execution import current
from kglink.core.frames import distinct_ids, renumbered
from kglink.core.graph import Graph, positions
from kglink.core.records import Records, distinct_values
from kglink.core.settings import ReadOptions
from kglink.core.text.normalize import split_words, where
from kglink.core.text.values import IS_DATED, parse_literals
from kglink.core.vocabulary import IDENTITY_PREDICATES, STRING, terms_with_role
from kglink.prepare.describe import choices, nodes
from kglink.prepare.describe.cidoc import with_plain_crm
from kglink.prepare.describe.identifiers import schemes
from kglink.prepare.describe.languages import labelled_in
from kglink.prepare.describe.name_roles import name_roles, with_chosen_names
from kglink.prepare.describe.names import comparable_names, labels, property_labels, read_iris
from kglink.prepare.describe.paths import attached_values, is_among, owned_facts, with_values
from kglink.prepare.describe.placeholders import are_among, are_fillers, are_repeats, recurring
from kglink.prepare.describe.places import Places
from kglink.prepare.describe.reader import LIFE_DATES, Reader
from kglink.prepare.describe.wikibase import with_direct_claims


def describe(
    graph: Graph, options: ReadOptions = ReadOptions(), *, keep_recurring: bool = False, name_guess: str | None = None
) -> Records:
    """The entities of `graph`, each with what it and its helper nodes say.

    With `keep_recurring`, no value is taken for a placeholder only because it recurs. `name_guess` is one of the
    `name_candidates` of an earlier call.
    """
    options = choices.with_choices(graph, options)
    chosen = _Chosen(options.entity_class, options.name, options.ignore, options.side)
    return labelled_in(_described(graph, chosen, keep_recurring, name_guess), options.language)


@dataclass(frozen=True)
class _Chosen:
    entity_class: str | None
    name: tuple[str, ...]
    ignore: tuple[str, ...]
    side: str = field(repr=False)  # only for messages, so both sides find the same in a cache


@cached
def _described(graph: Graph, options: _Chosen, keep_recurring: bool, name_guess: str | None) -> Records:
    kept = current().kept
    graph, kinds = kept(_sorted_nodes(graph, options), graph)
    parsed = kept(parse_literals(graph.literals))
    values, relations, properties = owned_facts(_without_noise(graph, kinds, parsed), kinds.is_helper)
    # What only bookkeeping or a qualifier mentions is no part of the data.
    linkable = kinds.linkable & (kinds.is_subject | nodes.flags(graph, relations["object"]))
    if ignored := choices.ignored_properties(graph, properties, options.ignore, f"--{options.side}-ignore"):
        values, relations = (part.filter(~pl.col("property").is_in(ignored)) for part in (values, relations))
    is_entity, in_iris = kinds.is_entity | kinds.is_property, kinds.in_iris
    values, relations = renumbered(values, is_entity, "entity"), renumbered(relations, is_entity, "subject", "object")
    properties = pl.concat([properties, pl.Series(list(LIFE_DATES.values()))])
    values, relations = kept((values.hstack(parsed.drop("unreadable")[values["literal"]]), relations))
    stated = values.select(pl.col("property").unique())  # a query may give a month that here is part of a date

    is_filler = are_fillers(parsed).gather(values["literal"])
    texts = values.select(
        "entity", "property", "text", code=parsed["text"].hash().gather(values["literal"]), is_dated=IS_DATED
    )
    # A spreadsheet may hold one row many times. That makes its text no placeholder, and no worse a name.
    told = texts.filter(~is_filler & ~are_repeats(texts) if graph.is_table else ~is_filler)
    roles, name_candidates = name_roles(properties, told, name_guess, in_cells=graph.is_table)
    if options.name:
        chosen = choices.name_properties(graph, properties, stated["property"], options.name, f"--{options.side}-name")
        roles, name_candidates = with_chosen_names(roles, chosen, in_cells=graph.is_table), {}
    if not keep_recurring and graph.excerpt is None:  # a look-up gathers namesakes, which are no placeholders
        is_filler |= are_among(texts, recurring(told).join(roles.filter("in_cells"), on="property", how="anti"))
    placeholders = values["raw"].filter(is_filler).unique().sort()
    del texts, told  # each is nearly a copy of the values
    values = values.filter(~is_filler)
    values, literals, names = kept(Reader(properties, roles)(values, graph.literals, in_iris), graph)

    is_named = np.bincount(names["entity"].to_numpy(), minlength=len(in_iris)) > 0
    lent, properties = attached_values(values, relations, properties, is_named)
    values = pl.concat([values, lent])
    properties, (values, relations, roles, _) = _in_order(properties, values, relations, roles, stated)
    of_properties = renumbered(property_labels(graph, kinds.is_property), is_entity, "entity")
    entities = (
        pl.DataFrame(
            {
                "node": graph.nodes.filter(is_entity),
                "linkable": linkable[is_entity],
                "is_class": nodes.classes(graph)[is_entity],
                "is_concept": nodes.concepts(graph)[is_entity],
                "is_row": np.full(len(in_iris), graph.is_table),
                "is_property": kinds.is_property[is_entity],
                "iri_name": in_iris,
            }
        )
        .with_row_index("entity")
        .join(pl.concat([labels(names), of_properties]), on="entity", how="left", maintain_order="left")
        .hstack(Places(properties).of(values, len(in_iris)))
    )
    is_type = pl.lit(properties.is_in(terms_with_role("Type"))).gather("property")
    return Records(
        entities=entities.drop("entity"),
        properties=properties,
        values=kept(_compact(distinct_values(values))),
        literals=literals,
        names=kept(comparable_names(names)),
        name_roles=roles,
        relations=distinct_ids(relations.select("subject", "property", "object")),
        types=distinct_ids(relations.filter(is_type).select(entity="subject", type="object")),
        name_candidates=name_candidates,
        placeholders=tuple(placeholders),
        unreadable_values=int(parsed["unreadable"].sum()),
        stands_for=None if graph.excerpt is None else entities["node"].replace_strict(*graph.excerpt, default=1.0),
    )


class _Kinds(NamedTuple):
    """Flags for each node, and the name in each entity's IRI."""

    is_entity: Flags
    is_helper: Flags
    is_subject: Flags
    linkable: Flags
    is_property: Flags  # of an ontology. It is listed as an entity, but the classifier never sees it
    in_iris: pl.Series


def _sorted_nodes(graph: Graph, options: _Chosen) -> tuple[Graph, _Kinds]:
    """What each node is, and the graph with authorities' customs undone and with IRIs that are values as such."""
    is_bookkeeping = nodes.bookkeeping(graph)
    is_helper = nodes.helpers(graph) | choices.name_nodes(graph, options.name, f"--{options.side}-name")
    graph, wanted = with_plain_crm(with_direct_claims(graph)), np.ones(len(graph.nodes), bool)
    if options.entity_class:
        wanted = nodes.of_class(graph, options.entity_class, f"--{options.side}-class")
        is_helper &= ~wanted | nodes.anonymous(graph)
    if graph.focus is not None:
        wanted &= graph.nodes.is_in(graph.focus.implode()).to_numpy()
    is_helper &= ~is_bookkeeping
    is_entity = ~is_helper & ~is_bookkeeping & ~nodes.aliases(graph)
    if graph.is_table:
        in_iris = pl.repeat(None, len(graph.nodes), dtype=pl.String, eager=True)
        return graph, _Kinds(is_entity, is_helper, is_entity, wanted & is_entity, is_helper, in_iris.filter(is_entity))
    iris = read_iris(graph.nodes)
    is_address = nodes.addresses(graph, iris) & is_entity
    linkable = wanted & is_entity & ~nodes.vocabulary(graph) & ~is_address & ~nodes.deprecated(graph)
    is_property = nodes.ontology_properties(graph, linkable) & wanted
    in_iris = iris["name"].scatter((is_address | is_property).nonzero()[0], None).filter(is_entity | is_property)
    if (is_class := nodes.classes(graph)[is_entity | is_property]).any():
        in_iris = where(in_iris, pl.Series(is_class), split_words)
    is_subject = nodes.flags(graph, graph.relations["subject"], graph.attributes["subject"])
    return _with_iris_as_values(graph, is_address, is_helper), _Kinds(
        is_entity, is_helper, is_subject, linkable, is_property, in_iris
    )


def _with_iris_as_values(graph: Graph, is_address: Flags, is_helper: Flags) -> Graph:
    """An identifier or a Web or mail address is a value, since the other input may hold it as text."""
    identifies = pl.lit(schemes(graph.predicates).is_not_null()).gather("predicate") & ~is_among("object", is_helper)
    edges = graph.relations.filter(identifies | is_among("object", is_address))
    texts = graph.nodes.gather(edges["object"]).str.replace(r"^(?:mailto|tel):", "")
    typed = edges.select("subject", "predicate", text=texts, datatype=pl.lit(STRING))
    return with_values(replace(graph, relations=graph.relations.filter(~nodes.identifying(graph))), typed)


def _without_noise(graph: Graph, kinds: _Kinds, literals: pl.DataFrame) -> Graph:
    """The graph less empty values, bookkeeping, helpers' types, and statements of identity, which are read apart."""
    counts, is_helper = kinds.is_entity | kinds.is_helper, kinds.is_helper
    predicate = pl.lit(graph.predicates)
    return replace(
        graph,
        attributes=graph.attributes.filter(
            is_among("subject", counts), pl.lit(literals["text"] != "").gather("literal")
        ),
        relations=graph.relations.filter(
            is_among("subject", counts) & is_among("object", counts) & (pl.col("subject") != pl.col("object")),
            ~predicate.is_in(IDENTITY_PREDICATES).gather("predicate"),
            ~(predicate.is_in(terms_with_role("Type")).gather("predicate") & is_among("subject", is_helper)),
        ),
    )


def _compact(values: pl.DataFrame) -> pl.DataFrame:
    """A constant column takes no memory, and a table's values have no language."""
    return values.with_columns(language=pl.lit("")) if (values["language"] == "").all() else values


def _in_order(properties: pl.Series, *frames: pl.DataFrame) -> tuple[pl.Series, list[pl.DataFrame]]:
    """The properties that `frames` use, sorted, and the frames with their new ids."""
    used = properties.gather(pl.concat([frame["property"].unique() for frame in frames])).unique().sort()
    ids = pl.lit(properties.to_frame("path").select(positions("path", used)).to_series())
    return used.rename("path"), [frame.with_columns(property=ids.gather("property")) for frame in frames]
