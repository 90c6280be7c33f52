"""Two graphs seen as columns: a column for each property, and one for each of the target's relations reversed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.model.graph import Graph, positions
from kglink.schema.ontology import AXIOMS
from kglink.text.normalize import local_names, term_words
from kglink.vocabulary import IDENTITY_PREDICATES, terms_with_role

_MAX_VALUE_LENGTH = 200
_CODE = "##"
_PLACEHOLDER_NAME = r"^(?:[a-z]|column|col|field|unnamed|var) ?\d+$|^$"


@dataclass(frozen=True, eq=False)
class Columns:
    """One side. A column's id is its row in `headers`."""

    headers: pl.DataFrame  # name, inverse, and words, which is null where the name says nothing
    cells: pl.DataFrame  # subject, column, value

    def __len__(self) -> int:
        return len(self.headers)

    def sample(self, budget: int, most: int) -> pl.DataFrame:
        """About `budget` cells, shared evenly among the columns: a few at least for each, and `most` at most."""
        sizes = np.bincount(self.cells["column"].to_numpy(), minlength=len(self))
        caps = np.unique(np.geomspace(3, most, 24).round().astype(int))
        cap = max([caps[0], *caps[np.minimum(sizes, caps[:, None]).sum(axis=1) <= budget]])
        if cap >= sizes.max():
            return self.cells
        order = (pl.col("subject").cast(pl.UInt64) * 1_000_003 + pl.col("value")).hash()
        # Sorting every cell would be slow, so a coin first leaves about twice what is wanted.
        chance = pl.lit(pl.Series((2 * cap + 16) / np.maximum(sizes, 1))).gather("column")
        likely = self.cells.with_columns(order=order).filter(pl.col("order") / 2.0**64 < chance).sort("order")
        return likely.filter(pl.int_range(pl.len()).over("column") < cap).drop("order")


@dataclass(frozen=True, eq=False)
class Sides:
    source: Columns
    target: Columns
    texts: pl.Series  # a cell's `value` is a position here
    comparable: pl.Series  # for each text: false for a nameless node with no link, which can agree with nothing
    pairs: pl.DataFrame  # source and target: ids of nodes taken to be the same


def as_columns(source: Graph, target: Graph, pairs: pl.DataFrame) -> Sides:
    """The value of a relation is the name of its object. Two linked objects have one value."""
    texts = [source.literals["text"], node_names(source, 0), target.literals["text"], node_names(target, 1)]
    starts = np.cumsum([0, *map(len, texts)])
    source_values = np.arange(starts[1], starts[2], dtype=np.uint32)
    target_values = np.arange(starts[3], starts[4], dtype=np.uint32)
    target_values[pairs["target"].to_numpy()] = source_values[pairs["source"].to_numpy()]
    comparable = np.ones(starts[-1], dtype=bool)
    for names, start, graph, other in ((texts[1], starts[1], source, target), (texts[3], starts[3], target, source)):
        is_alone = names.str.starts_with(_CODE) & (graph.is_blank | ~graph.nodes.is_in(other.nodes.implode()))
        comparable[start + is_alone.arg_true().to_numpy()] = False
    comparable[source_values[pairs["source"].to_numpy()]] = True
    return Sides(
        _columns(source, int(starts[0]), pl.Series(source_values), with_inverses=False),
        _columns(target, int(starts[2]), pl.Series(target_values), with_inverses=True),
        pl.concat(texts, rechunk=True).str.slice(0, _MAX_VALUE_LENGTH).rename("text"),
        pl.Series(comparable),
        pairs,
    )


def node_pairs(source: Graph, target: Graph, links: pl.DataFrame) -> pl.DataFrame:
    """Links by name as node ids, in a fixed order. Those that name an unknown node are left out."""
    coded = links.select(positions("source", source.nodes), positions("target", target.nodes))
    return coded.drop_nulls().unique().sort(pl.all())


def node_names(graph: Graph, side: int) -> pl.Series:
    """Each node's label, else the words of its IRI, else a code that only the same IRI has."""
    if graph.is_table:
        return graph.nodes
    local = local_names(graph.nodes).str.replace_all("_", " ")
    readable = ~graph.is_blank & local.str.contains(r"^\D+$|\p{L}{3} [\p{L}(]")
    code = _CODE + graph.nodes.hash(side).zip_with(graph.is_blank, graph.nodes.hash(2)).cast(pl.String) + "x"
    return _labels(graph).fill_null(local.zip_with(readable, code))


def _labels(graph: Graph) -> pl.Series:
    naming = graph.predicates.is_in(terms_with_role("Name")).arg_true()
    named = graph.attributes.filter(pl.col("predicate").is_in(naming.implode()))
    literals = graph.literals[named["literal"]]
    named = named.with_columns(literals["text"], foreign=~literals["language"].str.contains("^$|^en"))
    named = named.sort("foreign", "literal").unique("subject", keep="first")
    return pl.repeat(None, len(graph.nodes), dtype=pl.String, eager=True).scatter(named["subject"], named["text"])


def _columns(graph: Graph, first_literal: int, node_values: pl.Series, *, with_inverses: bool) -> Columns:
    count = len(graph.predicates)
    predicate, values = pl.col("predicate"), pl.lit(node_values)
    parts = [
        graph.attributes.select("subject", column=predicate, value=pl.col("literal") + first_literal),
        graph.relations.select("subject", column=predicate, value=values.gather("object")),
    ]
    if with_inverses:
        parts.append(graph.relations.select(subject="object", column=predicate + count, value=values.gather("subject")))
    cells = pl.concat(parts)
    used = np.bincount(cells["column"].to_numpy(), minlength=2 * count) > 0
    used &= ~np.tile(graph.predicates.is_in(AXIOMS + IDENTITY_PREDICATES).to_numpy(), 2)
    used[count:] &= ~graph.predicates.is_in(terms_with_role("Type")).to_numpy()
    column = cells["column"].to_numpy()
    cells = cells.with_columns(column=(used.cumsum() - 1).astype(np.uint32)[column]).filter(used[column])
    forward = pl.DataFrame({"name": graph.predicates, "words": _header_words(graph)}).with_columns(inverse=False)
    backward = forward.with_columns(inverse=True, words=pl.lit(None, pl.String))
    return Columns(pl.concat([forward, backward]).filter(used), cells)


def _header_words(graph: Graph) -> pl.Series:
    """The words of each property's label, if the graph gives one, else of its name."""
    names = graph.predicates
    if not graph.is_table and (described := graph.nodes.is_in(names.implode())).any():
        labels = pl.DataFrame({"iri": graph.nodes, "label": _labels(graph)}).filter(described).drop_nulls()
        names = names.replace(labels["iri"], labels["label"])
    words = term_words(names.str.replace(r"^\S+#(\p{L}\S*)$", "$1"))  # exports cut IRIs short: rdf-schema#label
    return words.set(words.str.contains(_PLACEHOLDER_NAME), None)
