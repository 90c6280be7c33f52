"""The target's entities as clients see them: their names, types and facts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from kglink.core.cache import cached
from kglink.core.graph import BLANK_PREFIX
from kglink.core.records import PATH_STEP, Records
from kglink.core.vocabulary import OWL, RDFS
from kglink.linker.matcher import Matcher
from kglink.prepare.schema.closures import with_narrower
from kglink.service.names import readable
from kglink.service.reconcile.ids import Ids
from kglink.service.reconcile.names import Names

ANY_TYPE = {"id": OWL + "Thing", "name": "Any type"}

_DESCRIBED_BY, _PART_LENGTH, _NAME_LENGTH = 3, 60, 300
_SAMPLE = 500  # entities of a type, to learn its properties from


class Catalogue:
    """Names and facts come from the graph, since the matcher leaves out the languages that the source lacks."""

    def __init__(self, matcher: Matcher) -> None:
        self._entities, self._graph = matcher.target, matcher.state.graphs[1]
        records, graph = self._entities.records, self._graph
        self.ids = Ids.of(records.entities, is_table=graph.is_table)
        self._paths = self._values_of_helpers()
        self._typed, self.names = _typed(records), Names(records, graph)
        self._cards = records.entities.select("node", "label").hstack(_summaries(records)).rechunk()
        self._classes = self._new_classes()
        sizes = self._classes.group_by("class").agg(pl.col("members").sum())
        commonest = sizes.sort("members", "class", descending=[True, False])["class"]
        labels = dict(self._cards.select("node", "label").filter(pl.col("node").is_in(commonest.implode())).rows())
        self.types = {node: labels.get(node) or readable(node) for node in commonest}
        self.properties = {name: readable(name) for name in self._used_properties()}
        self.relations = set(graph.predicates.gather(graph.relations["predicate"].unique()))

    def cards(self, nodes: Sequence[str]) -> dict[str, dict[str, Any]]:
        """For those `nodes` that are entities: `id`, `name`, `description` and `type`."""
        places = self._entities.ids(nodes)
        return {
            node: {
                "id": self.ids.id(node),
                "name": (label or node)[:_NAME_LENGTH],
                "description": description or "",
                "type": [{"id": kind, "name": self.types[kind]} for kind in kinds or () if kind in self.types]
                or [ANY_TYPE],
            }
            for node, label, description, kinds in self._cards[places[places >= 0]].rows()
        }

    def stated_classes(self, wanted: Sequence[str]) -> frozenset[str]:
        """Those that entities are stated to have, and that are among the `wanted` or below one of them."""
        return frozenset(self._classes.filter(pl.col("class").is_in(wanted))["stated"])

    def offered(self, nodes: Sequence[str], types: frozenset[str] = frozenset()) -> set[str]:
        """Those `nodes` that can be linked, and have one of the `types` if there are any."""
        places = self._entities.ids(nodes)
        places = places[(places >= 0) & self._entities.records.linkable[places]]
        rows = self._cards[places].select("node", "types").rows()
        return {node for node, kinds in rows if not types or types.intersection(kinds or ())}

    def starting_with(self, prefix: str, count: int) -> list[str]:
        """The first entities with this id, with a name that starts so, or with a later word that does."""
        return list(dict.fromkeys([*self.offered([self.ids.node(prefix)]), *self.names.starting_with(prefix, count)]))[
            :count
        ]

    def facts(self, nodes: Sequence[str]) -> pl.DataFrame:
        """The `STATEMENTS` about these entities. A value of a helper node has the path to it as its predicate."""
        graph, wanted = self._graph, pl.Series(nodes, dtype=pl.String).implode()
        is_about = pl.col("subject").is_in(graph.nodes.is_in(wanted).arg_true().implode())
        part = replace(graph, attributes=graph.attributes.filter(is_about), relations=graph.relations.filter(is_about))
        is_value = pl.col("datatype").is_not_null()
        stated = part.statements().filter(is_value | ~pl.col("object").str.starts_with(BLANK_PREFIX))
        facts = pl.concat([stated, self._paths.filter(pl.col("subject").is_in(wanted))], how="diagonal")
        return facts.sort(~is_value, maintain_order=True)

    def properties_of(self, kind: str) -> list[str]:
        """Of entities of this type, or of any where it is unknown, the commonest first."""
        if kind not in self.types:
            return list(self.properties)
        stated = self._entities.ids(list(self.stated_classes([kind])))
        members = self._typed.filter(pl.col("type").is_in(stated.tolist()))["entity"]
        sample = self._entities.nodes.gather(members.gather_every(len(members) // _SAMPLE + 1))
        counts = self.facts(sample.to_list()).group_by("predicate").agg(pl.col("subject").n_unique())
        return counts.sort("subject", "predicate", descending=[True, False])["predicate"].to_list()

    def _new_classes(self) -> pl.DataFrame:
        """Each class that is `stated` of entities, how many `members` it has, and each `class` at or above it."""
        stated = self._entities.nodes.gather(self._typed["type"]).alias("stated").value_counts(name="members")
        upwards = self._graph.edges(RDFS + "subClassOf").select(
            pl.lit(self._graph.nodes).gather(end).alias(end) for end in ("object", "subject")
        )
        classes = with_narrower(stated.with_columns(pl.col("stated").alias("class")), "class", upwards)
        is_restriction = pl.col("class").str.starts_with(BLANK_PREFIX)
        return classes.filter(~is_restriction, pl.col("class") != ANY_TYPE["id"])

    def _used_properties(self) -> pl.Series:
        """Those that `facts` can give: not the single steps of a path through a helper node."""
        graph = self._graph
        is_own = pl.lit(graph.nodes.is_in(self._entities.nodes.implode())).gather("subject")
        parts = (
            graph.attributes.filter(is_own),
            graph.relations.filter(is_own, ~pl.lit(graph.is_blank).gather("object")),
        )
        stated = graph.predicates.gather(pl.concat(part["predicate"] for part in parts).unique())
        return pl.concat([stated, self._paths["predicate"].unique()]).sort()

    def _values_of_helpers(self) -> pl.DataFrame:
        records = self._entities.records
        is_path = records.properties.str.contains(PATH_STEP, literal=True)
        values = records.values.filter(pl.lit(is_path).gather("property"))
        heads = values.select(
            subject=pl.lit(self._entities.nodes).gather("entity"),
            predicate=pl.lit(records.properties).gather("property"),
        )
        return heads.hstack(records.literals[values["literal"]].select("datatype", "language", object="text"))


def _typed(records: Records) -> pl.DataFrame:
    return records.types.filter(pl.lit(records.entities["linkable"]).gather("entity"))


@cached
def _summaries(records: Records) -> pl.DataFrame:
    """By the entity's position: `description` and `types`."""
    values = records.values.select("entity", "property", "literal")
    values = values.join(records.name_roles, on="property", how="anti", maintain_order="left")
    values = values.unique(["entity", "property"], keep="first", maintain_order=True)
    texts = values.select("entity", text=pl.lit(records.literals["text"]).gather("literal").str.head(_PART_LENGTH))
    descriptions = texts.group_by("entity").agg(description=pl.col("text").head(_DESCRIBED_BY).str.join("; "))
    types = _typed(records).select("entity", types=pl.lit(records.entities["node"]).gather("type"))
    cards = records.entities.select("node").with_row_index("entity")
    for part in (descriptions, types.group_by("entity").agg("types")):
        cards = cards.join(part, on="entity", how="left", maintain_order="left")
    return cards.drop("entity", "node").rechunk()
