"""What an input says about its entities, as people read it and search it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from kglink.core.graph import BLANK_PREFIX, Graph
from kglink.core.records import INVERSE_STEP, PATH_STEP
from kglink.core.text.normalize import fold, local_names
from kglink.core.vocabulary import TYPE
from kglink.project.typed import unbracketed

_STEPS = 3  # from an entity
_VALUES, _VALUE_LENGTH = 20, 2000  # of one property, and of one value
_CAPTION_PARTS, _PART_LENGTH = 3, 40
_UUID_START = "[0-9a-fA-F]{8}"
_CODE = rf"^\w+://|{_UUID_START}-[0-9a-fA-F]{{4}}"  # nobody recognises an entity by a URL or a UUID


def _facts(graph: Graph, nodes: pl.Series) -> pl.DataFrame:
    """`subject`, `predicate`, `object` and `is_value`: values, then neighbours, then what points to the entity.

    A blank node's facts come under the path to it.
    """
    found, paths = [], nodes.unique().to_frame("subject").with_columns(end="subject", path=pl.lit(""))
    for _ in range(_STEPS):
        rows = paths.join(
            _statements(graph, "subject", paths["end"]), left_on="end", right_on="subject", maintain_order="right"
        )
        rows = rows.select(
            "subject",
            "object",
            predicate=pl.col("path") + pl.col("predicate"),
            is_value=pl.col("datatype").is_not_null(),
        )
        goes_on = ~pl.col("is_value") & pl.col("object").str.starts_with(BLANK_PREFIX)
        found.append(rows.filter(~goes_on))
        paths = rows.filter(goes_on).select("subject", end="object", path=pl.col("predicate") + PATH_STEP)
    inward = _statements(graph, "object", nodes)
    found.append(
        inward.select(subject="object", object="subject", predicate=INVERSE_STEP + pl.col("predicate"), is_value=False)
    )
    return pl.concat(found).unique(maintain_order=True).sort(~pl.col("is_value"), maintain_order=True)


def _statements(graph: Graph, end: str, nodes: pl.Series) -> pl.DataFrame:
    is_one = pl.col(end).is_in(graph.nodes.is_in(nodes.implode()).arg_true().implode())
    values = graph.attributes.filter(is_one) if end == "subject" else graph.attributes.clear()
    return replace(graph, attributes=values, relations=graph.relations.filter(is_one)).statements()


def _captions(graph: Graph, nodes: pl.Series) -> pl.Series:
    """For entities that have no label: their first few values, or else their class and the nearest values."""
    entities = graph.nodes.is_in(nodes.implode()).arg_true().to_frame("entity")
    typed = entities.join(
        graph.edges(TYPE).unique("subject", keep="first"), left_on="entity", right_on="subject", how="left"
    )
    kinds = local_names(graph.nodes.gather(typed["object"])).str.replace_all("_", " ")
    ends = local_names(graph.nodes.gather(typed["entity"])).str.replace(f"({_UUID_START})-[-0-9a-fA-F]+$", "$1")
    rows = typed.select("entity", tag=pl.concat_str(kinds, ends, separator=" ", ignore_nulls=True))
    rows = rows.join(_nearest_values(graph, entities), on="entity", how="left")
    caption = (
        pl.when("is_own")
        .then("values")
        .otherwise(pl.concat_str("tag", "values", separator=", near ", ignore_nulls=True))
    )
    names = graph.nodes.gather(rows["entity"])
    return nodes.replace_strict(names, rows.select(caption).to_series(), default=None, return_dtype=pl.String)


def _nearest_values(graph: Graph, entities: pl.DataFrame) -> pl.DataFrame:
    """`entity`, a few `values` as one text, and whether they are its own."""
    edges = graph.relations.filter(pl.lit(graph.predicates != TYPE).gather("predicate")).select("subject", "object")
    found, reached = [], entities.with_columns(subject="entity")
    for step in range(_STEPS + 1):
        values = reached.join(graph.attributes, on="subject", maintain_order="left_right")
        values = values.select("entity", text=pl.lit(graph.literals["text"]).gather("literal"))
        texts = pl.col("text").str.head(_PART_LENGTH).unique(maintain_order=True).head(_CAPTION_PARTS)
        found.append(
            values.filter(~pl.col("text").str.contains(_CODE))
            .group_by("entity")
            .agg(values=texts.str.join(" · "), is_own=step == 0)
        )
        if (reached := reached.join(found[-1], on="entity", how="anti", maintain_order="left")).is_empty():
            break
        near = pl.concat([edges, edges.select(subject="object", object="subject")]).join(
            reached, "subject", "semi", maintain_order="left"
        )
        near = near.group_by("subject", maintain_order=True).head(_CAPTION_PARTS)  # or a hub would bring in everything
        reached = reached.join(near, on="subject", maintain_order="left_right").select("entity", subject="object")
    return pl.concat(found)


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
    """The rows with this id, then with the start of each word in any order, case and accents, then with this text."""
    if not (search := unbracketed(search)):
        return table
    whole = table.select(pl.concat_str(*texts, *ids, separator=" ", ignore_nulls=True)).to_series()
    has_id, words = table.select(pl.any_horizontal(pl.col(ids).eq_missing(search))).to_series(), _words(search)
    if has_id.any() and not words:
        return table.filter(has_id)
    folded = " " + fold(whole) if words else whole
    has_words = pl.all_horizontal(bool(words), *(folded.str.contains(f" {word}", literal=True) for word in words))
    rank = pl.when(has_id).then(0).when(has_words).then(1).when(whole.str.contains(search, literal=True)).then(2)
    return table.with_columns(rank=rank).drop_nulls("rank").sort("rank", maintain_order=True).drop("rank")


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
        """Of `listed`: those that match by id or label, the shortest first, then those whose values have the words."""
        if not unbracketed(search):
            return self.listed
        by_length = self.listed.sort(pl.col("label").str.len_chars(), maintain_order=True)
        named, graph = matching(by_length, search, ["node"], ["label"]), self.graph
        if not (words := _words(unbracketed(search))):
            return named
        others = self.listed.join(named, on="node", how="anti", maintain_order="left")
        for word in words:
            holders = graph.attributes.filter(
                pl.lit(self._folded.str.contains(f" {word}", literal=True)).gather("literal")
            )
            others = others.filter(pl.col("node").is_in(graph.nodes.gather(holders["subject"]).implode()))
        return pl.concat([named, others])

    def facts(self, nodes: pl.Series) -> pl.DataFrame:
        """`subject`, `predicate`, its first few values or neighbours' names as `texts`, and their whole `count`."""
        key = ["subject", "predicate"]
        rows = (
            _facts(self.graph, nodes)
            .with_columns(count=pl.len().over(key))
            .group_by(key, maintain_order=True)
            .head(_VALUES)
        )
        rows = rows.with_columns(texts=self.names(rows["object"].set(rows["is_value"], None)).fill_null(rows["object"]))
        return rows.group_by(key, maintain_order=True).agg(
            pl.col("texts").str.head(_VALUE_LENGTH), pl.col("count").first()
        )

    def names(self, nodes: pl.Series) -> pl.Series:
        """Each one's label, or else its caption."""
        labels = nodes.to_frame("node").join(self.entities, on="node", how="left", maintain_order="left")["label"]
        return _or_captions(labels, nodes, self.graph)

    @cached_property
    def _folded(self) -> pl.Series:
        return " " + fold(self.graph.literals["text"])


def _words(search: str) -> list[str]:
    """An IRI has none: it is looked for as it is."""
    words: list[str] = fold(pl.Series([search]))[0].split()
    return [] if re.match(r"https?://|urn:", search) else words
