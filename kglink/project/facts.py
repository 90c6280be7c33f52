"""What an input says about its entities, as people read it and search it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from kglink.core.graph import BLANK_PREFIX, Graph
from kglink.core.records import PATH_STEP
from kglink.core.text.normalize import fold, local_names
from kglink.core.vocabulary import TYPE

_STEPS = 3  # through blank nodes
_CAPTION_PARTS, _PART_LENGTH = 3, 40
_CODE = r"^\w+://|[0-9a-fA-F]{8}-?[0-9a-fA-F]{4}"  # nobody recognises an entity by a URL or a UUID


def facts(graph: Graph, nodes: pl.Series) -> pl.DataFrame:
    """`subject`, `predicate`, `object` and `is_value`, the values first. A blank node's facts come under their path."""
    found, paths = [], nodes.unique().to_frame("subject").with_columns(end="subject", path=pl.lit(""))
    for _ in range(_STEPS):
        about = pl.col("subject").is_in(graph.nodes.is_in(paths["end"].implode()).arg_true().implode())
        part = replace(graph, attributes=graph.attributes.filter(about), relations=graph.relations.filter(about))
        rows = paths.join(part.statements(), left_on="end", right_on="subject", maintain_order="right").select(
            "subject",
            "object",
            predicate=pl.col("path") + pl.col("predicate"),
            is_value=pl.col("datatype").is_not_null(),
        )
        goes_on = ~pl.col("is_value") & pl.col("object").str.starts_with(BLANK_PREFIX)
        found.append(rows.filter(~goes_on))
        paths = rows.filter(goes_on).select("subject", end="object", path=pl.col("predicate") + PATH_STEP)
        if paths.is_empty():
            break
    return pl.concat(found).unique(maintain_order=True).sort(~pl.col("is_value"), maintain_order=True)


def _captions(graph: Graph, nodes: pl.Series) -> pl.Series:
    """For entities that have no label: their first few values, or else those of their neighbours. Null with none."""
    own = facts(graph, nodes).filter(pl.col("predicate") != TYPE)
    edges = own.filter(~pl.col("is_value")).select("subject", via="object")
    further = edges.join(facts(graph, edges["via"]), left_on="via", right_on="subject", maintain_order="left_right")
    parts = pl.concat([own, further.drop("via")]).filter("is_value", ~pl.col("object").str.contains(_CODE))
    joined = parts.group_by("subject").agg(
        pl.col("object").str.head(_PART_LENGTH).unique(maintain_order=True).head(_CAPTION_PARTS).str.join(" · ")
    )
    return nodes.replace_strict(joined["subject"], joined["object"], default=None, return_dtype=pl.String)


def captioned(pairs: pl.DataFrame, graphs: tuple[Graph, Graph]) -> pl.DataFrame:
    """With a caption for each `source_label`, `target_label` or `old_target_label` that is missing."""
    ends = {"source": graphs[0], "target": graphs[1], "old_target": graphs[1]}
    return pairs.with_columns(
        _or_captions(pairs[f"{end}_label"], pairs[end], graph) for end, graph in ends.items() if end in pairs.columns
    )


def _or_captions(labels: pl.Series, nodes: pl.Series, graph: Graph) -> pl.Series:
    nameless = nodes.set(labels.is_not_null(), None)
    return labels.fill_null(_captions(graph, nameless)) if nameless.count() else labels


def matching(table: pl.DataFrame, search: str, ids: list[str], texts: list[str]) -> pl.DataFrame:
    """The rows that have this id, or else every word of `search`, in any order, case and accents."""
    if not (search := _bare(search)):
        return table
    has_id = table.select(pl.any_horizontal(pl.col(ids).eq_missing(search))).to_series()
    whole = table.select(pl.concat_str(*texts, *ids, separator=" ", ignore_nulls=True)).to_series()
    fits = whole.str.contains(search, literal=True)
    if words := _words(search):
        folded = fold(whole)
        fits |= pl.select(pl.all_horizontal(folded.str.contains(word, literal=True) for word in words)).to_series()
    return pl.concat([table.filter(has_id), table.filter(fits & ~has_id & (bool(words) or not has_id.any()))])


@dataclass(frozen=True, eq=False)
class Directory:
    """The entities of one side."""

    graph: Graph
    entities: pl.DataFrame  # node, label and linkable

    @cached_property
    def listed(self) -> pl.DataFrame:
        """`node` and `label` or caption of those that can be linked, in the order of the labels."""
        rows = self.entities.filter("linkable")
        rows = rows.select("node", label=_or_captions(rows["label"], rows["node"], self.graph))
        return rows.sort(fold(rows["label"]), "node", nulls_last=True)

    def search(self, search: str) -> pl.DataFrame:
        """Those of `listed` that match by id or label, and then those that have all the words among their values."""
        named, graph = matching(self.listed, search, ["node"], ["label"]), self.graph
        if not (words := _words(_bare(search))):
            return named
        others = self.listed.join(named, on="node", how="anti", maintain_order="left")
        for word in words:
            holders = graph.attributes.filter(pl.lit(self._folded.str.contains(word, literal=True)).gather("literal"))
            others = others.filter(pl.col("node").is_in(graph.nodes.gather(holders["subject"]).implode()))
        return pl.concat([named, others])

    def facts(self, nodes: pl.Series) -> pl.DataFrame:
        """As `facts`, with neighbours by name."""
        rows = facts(self.graph, nodes)
        neighbours = rows["object"].set(rows["is_value"], None)
        return rows.with_columns(object=pl.coalesce(self.names(neighbours), local_names(neighbours), "object"))

    def names(self, nodes: pl.Series) -> pl.Series:
        """Each one's label, or else its caption."""
        labels = nodes.to_frame("node").join(self.entities, on="node", how="left", maintain_order="left")["label"]
        return _or_captions(labels, nodes, self.graph)

    @cached_property
    def _folded(self) -> pl.Series:
        return fold(self.graph.literals["text"])


def _bare(search: str) -> str:
    return search.strip().removeprefix("<").removesuffix(">")


def _words(search: str) -> list[str]:
    """An IRI has none: it is looked for as it is."""
    words: list[str] = fold(pl.Series([search]))[0].split()
    return [] if re.match(r"https?://|urn:", search) else words
