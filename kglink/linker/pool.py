"""The entities of one input or of several, numbered together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from kglink.core.bases import default_bases, retagged, tagged
from kglink.core.constraints import Constraints
from kglink.core.errors import InputError
from kglink.core.graph import BLANK_PREFIX, Graph, positions
from kglink.core.guidance import Guidance
from kglink.core.links import KINDS, SOURCE_ROWS, Links
from kglink.core.records import Records
from kglink.core.settings import RdfSettings, Settings
from kglink.core.vocabulary import KGLINK, SAME_AS
from kglink.io.row_ids import with_row_ids
from kglink.io.write import link_triples
from kglink.linker.preparation import described_alone
from kglink.prepare.describe import describe
from kglink.progress import SILENT, Progress
from kglink.resolve.constraints import ranked
from kglink.resolve.partition import components


@dataclass(frozen=True, eq=False)
class Pool:
    inputs: Sequence[Graph]
    named: Sequence[Graph]  # the same, with the names that their nodes have in `graph`
    graph: Graph  # all the inputs as one. An entity is one of its nodes
    records: Sequence[Records]  # of each input
    # The linkable entities of each input: entity, input (from 1), member (its name there), label, the KINDS,
    # and is_cited, where another input describes the IRI and this one does not.
    members: pl.DataFrame

    @classmethod
    def of(cls, graphs: Sequence[Graph], settings: Settings, progress: Progress = SILENT) -> Self:
        """Tables may use the same row ids, so among several inputs a row goes by its IRI."""
        progress.step("Describing the entities")
        if len(graphs) == 1:
            records = [described_alone(graphs[0], settings, progress)]
            return cls(graphs, graphs, graphs[0], records, _members(graphs[0], graphs, records, [graphs[0].nodes]))
        records = [describe(graph, settings.reading_at(n)) for n, graph in enumerate(graphs)]
        names = [_global_names(graph, number, settings) for number, graph in enumerate(graphs, 1)]
        named = [
            replace(graph, nodes=nodes, focus=_focus(graph, nodes)) for graph, nodes in zip(graphs, names, strict=True)
        ]
        statements = pl.concat(graph.statements() for graph in named)
        pooled = Graph.from_statements(", ".join(graph.name for graph in graphs), statements, rows=pl.concat(names))
        pooled = replace(pooled, is_table=False, prefixes={k: v for one in graphs for k, v in one.prefixes.items()})
        return cls(graphs, named, pooled, records, _members(pooled, graphs, records, names))

    def __len__(self) -> int:
        return len(self.graph.nodes)

    def constraints(self, guidance: Guidance, settings: RdfSettings, progress: Progress) -> Constraints:
        """The user's pairs. Decisions may name entities that are gone, and overrule a label through a chain too."""
        given = {"seed": guidance.seeds, "label": guidance.labels, "decision": guidance.decisions}
        one_base = RdfSettings(source_base=settings.source_base, target_base=settings.source_base or SOURCE_ROWS)
        for origin, pairs in given.items():
            if pairs is not None:
                pairs = with_row_ids(pairs, (self.graph, self.graph), one_base)
                given[origin] = self._located(pairs, f"{origin}s", None if origin == "decision" else progress)
        table = ranked(given, (self.graph.nodes, self.graph.nodes), is_within=True)
        group = pl.lit(pl.Series(components(Constraints(table).pairs(origin="decision", same=True), len(self))))
        is_overruled = (pl.col("origin") == "label") & (group.gather("source") == group.gather("target"))
        return Constraints(table.filter(pl.col("same") | ~is_overruled))

    def _located(self, pairs: pl.DataFrame, what: str, progress: Progress | None) -> pl.DataFrame:
        """A user's pairs with entities for their `source` and `target`. Without `progress`, none need be here."""
        ends, bases = pl.col("source", "target"), default_bases(self.graph.nodes)
        pairs = pairs.with_columns(retagged(pairs[side], bases) for side in ("source", "target"))
        names = pl.concat(
            self.members.select("entity", name=name)
            for name in (pl.col("member"), pl.lit(self.graph.nodes).gather("entity"))
        ).unique()
        names = names.filter(pl.col("name").is_in(pl.concat([pairs["source"], pairs["target"]]).implode()))
        if len(unclear := names.filter(pl.col("name").is_duplicated()).sort("name", "entity")):
            example = self.graph.nodes[unclear["entity"][0]]
            raise InputError(
                f"The {what} name '{unclear['name'][0]}', which is a row of several inputs. "
                f"Name rows as the links do, such as {example}."
            )
        found = pairs.with_columns(
            ends.replace_strict(names["name"], names["entity"], default=None, return_dtype=pl.Int64)
        )
        is_lost = found["source"].is_null() | found["target"].is_null()
        if progress and is_lost.all():
            raise InputError(
                f"None of the {what} names two entities here, which have names like '{self.members['member'][-1]}'. "
                f"Write the {what} that way, or leave out --{what}."
            )
        if progress and is_lost.any():
            example = "' and '".join(pairs.filter(is_lost).select(ends).row(0))
            progress.note(f"{is_lost.sum():,} of {len(pairs):,} {what} name no two entities here, such as '{example}'.")
        return found.filter(~is_lost)


def _focus(graph: Graph, names: pl.Series) -> pl.Series | None:
    return None if graph.focus is None else names.filter(graph.nodes.is_in(graph.focus.implode()))


def _global_names(graph: Graph, number: int, settings: RdfSettings) -> pl.Series:
    if not graph.is_table:
        return graph.nodes.str.replace(f"^{BLANK_PREFIX}", f"{BLANK_PREFIX}{number}.")
    given = settings.source_base if number == 1 else settings.target_base and f"{settings.target_base}{number}/"
    base = given or tagged(f"{KGLINK}input{number}:", graph.tag)
    rows = graph.nodes.to_frame("source").with_columns(target="source", predicate=pl.lit(SAME_AS))
    return link_triples(Links(rows, base, base))["subject"].rename("node")


def _members(
    pooled: Graph, graphs: Sequence[Graph], records: Sequence[Records], names: Sequence[pl.Series]
) -> pl.DataFrame:
    members = pl.concat(
        described.entities.with_columns(is_described=described.is_described)
        .filter("linkable")
        .with_columns(entity=pl.lit(nodes).gather(positions("node", graph.nodes)))
        .select(
            positions("entity", pooled.nodes).cast(pl.Int64),
            *("label", *KINDS, "is_described"),
            input=pl.lit(number, pl.Int64),
            member="node",
        )
        for number, (graph, described, nodes) in enumerate(zip(graphs, records, names, strict=True), 1)
    )
    is_described = pl.col("is_described")
    return members.with_columns(is_cited=~is_described & is_described.any().over("entity")).drop("is_described")
