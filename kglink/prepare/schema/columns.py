"""Two graphs seen as columns: a column for each property, and one for each of the target's relations reversed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids
from kglink.core.graph import Graph, positions
from kglink.core.text.normalize import local_names, term_words
from kglink.core.vocabulary import IDENTITY_PREDICATES, terms_with_role
from kglink.prepare.schema.cells import Cells
from kglink.prepare.schema.ontology import AXIOMS

_MAX_VALUE_LENGTH = 200
_CODE = "##"
_PLACEHOLDER_NAME = r"^(?:[a-z]|column|col|field|unnamed|var) ?\d+$|^$"


@dataclass(frozen=True, eq=False)
class Columns:
    """One side. A column's id is its row in `headers`."""

    headers: pl.DataFrame  # predicate, name, inverse, and words, which is null where the name says nothing
    cells: Cells

    def __len__(self) -> int:
        return len(self.headers)


@dataclass(frozen=True, eq=False)
class Sides:
    source: Columns
    target: Columns
    texts: pl.Series  # a cell's `value` is a position here
    comparable: Flags  # for each text: false for a nameless node with no link, which can agree with nothing
    pairs: pl.DataFrame  # source and target: ids of nodes taken to be the same

    @property
    def both(self) -> tuple[Columns, Columns]:
        return self.source, self.target

    @property
    def width(self) -> int:
        return len(self.source) + len(self.target)

    def joined(self, source: Cells, target: Cells) -> Cells:
        """Cells of both sides, with the target's columns numbered after the source's."""
        return source.followed_by(target, len(self.source))

    def sample(self, budget: int, most: int) -> Cells:
        return self.joined(*(columns.cells.sample(budget, most) for columns in self.both))


def as_columns(source: Graph, target: Graph, pairs: pl.DataFrame) -> Sides:
    """The value of a relation is the name of its object. Two linked objects have one value."""
    texts = [source.literals["text"], node_names(source, 0), target.literals["text"], node_names(target, 1)]
    starts = np.cumsum([0, *map(len, texts)])
    source_values = np.arange(starts[1], starts[2], dtype=np.uint32)
    target_values = np.arange(starts[3], starts[4], dtype=np.uint32)
    target_values[pairs["target"].to_numpy()] = source_values[pairs["source"].to_numpy()]
    comparable = np.ones(starts[-1], dtype=bool)
    for names, start, graph, other in ((texts[1], starts[1], source, target), (texts[3], starts[3], target, source)):
        if not graph.is_table:
            is_alone = names.str.starts_with(_CODE) & (graph.is_blank | ~graph.nodes.is_in(other.nodes.implode()))
            comparable[start + is_alone.arg_true().to_numpy()] = False
    comparable[source_values[pairs["source"].to_numpy()]] = True
    words, sources = _header_words(source, target), len(source.predicates)
    return Sides(
        _columns(source, words[:sources], int(starts[0]), source_values, with_inverses=False),
        _columns(target, words[sources:], int(starts[2]), target_values, with_inverses=True),
        pl.concat(texts, rechunk=True).str.slice(0, _MAX_VALUE_LENGTH).rename("text"),
        comparable,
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


def _columns(graph: Graph, words: pl.Series, first_literal: int, node_values: Ids, *, with_inverses: bool) -> Columns:
    count = len(graph.predicates)
    owner, attribute, literal = (graph.attributes[name].to_numpy() for name in ("subject", "predicate", "literal"))
    start, relation, end = (graph.relations[name].to_numpy() for name in ("subject", "predicate", "object"))
    parts = [(owner, attribute, literal + first_literal), (start, relation, node_values[end])]
    if with_inverses:
        parts.append((end, relation + count, node_values[start]))
    subject, column, value = map(np.concatenate, zip(*parts, strict=True))
    ignored, types = {*AXIOMS, *IDENTITY_PREDICATES}, set(terms_with_role("Type"))
    used = np.bincount(column, minlength=2 * count) > 0
    used &= np.array(
        [name not in left_out for left_out in (ignored, ignored | types) for name in graph.predicates], bool
    )
    cells = Cells(subject, (used.cumsum() - 1).astype(np.uint32)[column], value)[used[column]]
    inverse, predicate = np.divmod(np.flatnonzero(used), max(count, 1))
    words = words.gather(predicate).scatter(np.flatnonzero(inverse), None)
    headers = {
        "predicate": predicate,
        "name": graph.predicates.gather(predicate),
        "inverse": inverse > 0,
        "words": words,
    }
    return Columns(pl.DataFrame(headers), cells)


def _header_words(*graphs: Graph) -> pl.Series:
    """The words of each property's label, if the graph gives one, else of its name."""
    names = pl.concat(map(_property_labels, graphs))
    words = term_words(names.str.replace(r"^\S+#(\p{L}\S*)$", "$1"))  # exports cut IRIs short: rdf-schema#label
    return words.set(words.str.contains(_PLACEHOLDER_NAME), None)


def _property_labels(graph: Graph) -> pl.Series:
    names = graph.predicates
    if graph.is_table or not (described := graph.nodes.is_in(names.implode())).any():
        return names
    labels = pl.DataFrame({"iri": graph.nodes, "label": _labels(graph)}).filter(described).drop_nulls()
    return names.replace(labels["iri"], labels["label"])
