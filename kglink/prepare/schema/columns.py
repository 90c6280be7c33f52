"""Two graphs seen as columns: a column for each property, and one for each of the target's relations reversed."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids
from kglink.core.graph import Graph, positions
from kglink.core.text.normalize import local_names
from kglink.core.vocabulary import IDENTITY_PREDICATES, terms_with_role
from kglink.prepare.schema.agreement import linked_cells
from kglink.prepare.schema.anchors import find_anchors
from kglink.prepare.schema.cells import Cells, Counts
from kglink.prepare.schema.keys import View
from kglink.prepare.schema.ontology import AXIOMS
from kglink.prepare.schema.values import Values

_CODE = "##"
# Of larger inputs only a sample is read word by word. They have enough whole values in common to find anchors.
_MAX_TEXTS, _MAX_CELLS = 10_000, 100_000
_SAMPLED, _SAMPLED_PER_COLUMN = 20_000, 400


@dataclass(frozen=True, eq=False)
class Columns:
    """The source's columns and then the target's."""

    sources: int
    predicate: Ids  # in the column's own graph
    inverse: Flags
    headers: list[str]  # the property's label if the graph gives one, else its name; empty for an inverse
    filled: Floats  # cells for each subject
    counts: Counts  # of all cells. Texts that differ only in case are one value
    values: Values  # those of `sample` and `linked`, in which a value is a position here
    sample: Counts
    linked: Cells  # of some pairs of nodes that are taken to be the same. Their `subject` is the number of the pair
    linked_share: float  # of the smaller input's subjects

    def __len__(self) -> int:
        return len(self.predicate)

    @property
    def targets(self) -> int:
        return len(self) - self.sources


def as_columns(source: Graph, target: Graph, links: pl.DataFrame | None = None) -> Columns:
    """The value of a relation is the name of its object, and two linked objects have one value.

    `links` names `source` and `target` nodes that are the same. Without any, nodes that share rare values stand in.
    """
    graphs = source, target
    names = _node_names(source, 0), _node_names(target, 1)
    texts, ids = _distinct([source.literals["text"], target.literals["text"], *names])
    stated = [_cells(graph.attributes, "literal", own) for graph, own in zip(graphs, ids, strict=False)]
    named = ids[2:]
    values = Values.of(texts) if len(texts) <= _MAX_TEXTS and len(source) + len(target) <= _MAX_CELLS else None
    if links is not None and len(links):
        ours, theirs = node_pairs(source, target, links).to_numpy().T
    else:
        held = [_held(*side) for side in zip(graphs, stated, named, strict=True)]
        ours, theirs = find_anchors(held[0], held[1], texts, values)

    comparable = np.ones(len(texts), bool)  # a nameless node with no link can agree with nothing
    for graph, other, own, value in zip(graphs, graphs[::-1], names, named, strict=True):
        if not graph.is_table:
            is_alone = own.str.starts_with(_CODE) & (graph.is_blank | ~graph.nodes.is_in(other.nodes.implode()))
            comparable[value[is_alone.to_numpy()]] = False
    if len(named[0]) and len(named[1]):
        named[1][theirs] = named[0][ours]
        comparable[named[0][ours]] = True

    left, source_columns = _columns(source, stated[0], named[0], 0, with_inverses=False)
    right, target_columns = _columns(target, stated[1], named[1], len(source_columns), with_inverses=True)
    predicate, inverse = np.divmod(np.concatenate([source_columns, target_columns]), 2)
    labels = [_property_labels(graph).to_list() for graph in graphs]
    headers = [
        "" if column % 2 else own[column // 2]
        for own, columns in zip(labels, (source_columns, target_columns), strict=True)
        for column in columns
    ]
    counts = Counts.of(left, right)
    sample, linked = counts.sample(_SAMPLED, _SAMPLED_PER_COLUMN), linked_cells(left, right, ours, theirs, comparable)
    if values is None:
        used, value = np.unique(np.concatenate([sample.value, linked.value]), return_inverse=True)
        values, sampled = Values.of(texts.gather(used)), len(sample.value)
        sample, linked = replace(sample, value=value[:sampled]), replace(linked, value=value[sampled:])
    subjects = [int(np.count_nonzero(np.bincount(cells.subject))) for cells in (left, right)]
    filled = np.bincount(counts.column, counts.count) / np.repeat(subjects, [len(source_columns), len(target_columns)])
    share = len(ours) / max(min(subjects), 1)
    return Columns(len(source_columns), predicate, inverse > 0, headers, filled, counts, values, sample, linked, share)


def node_pairs(source: Graph, target: Graph, links: pl.DataFrame) -> pl.DataFrame:
    """Links by name as node ids, in a fixed order. Those that name an unknown node are left out."""
    coded = links.select(positions("source", source.nodes), positions("target", target.nodes))
    return coded.drop_nulls().unique().sort(pl.all())


def _node_names(graph: Graph, side: int) -> pl.Series:
    """Each node's label, else the words of its IRI, else a code that only the same IRI has. Plain rows need none."""
    if graph.is_table:
        return graph.nodes if len(graph.relations) else graph.nodes.clear()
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


def _distinct(parts: list[pl.Series]) -> tuple[pl.Series, list[Ids]]:
    """The texts that differ in more than case, and the position among them of each text of each part."""
    texts = pl.concat(parts, rechunk=True)
    keys, ids = np.unique(texts.str.to_lowercase().hash().to_numpy(), return_inverse=True)
    firsts = np.empty(len(keys), np.uint32)
    firsts[ids[::-1]] = np.arange(len(texts))[::-1]
    return texts.gather(firsts), np.split(ids.astype(np.uint32), np.cumsum([len(part) for part in parts[:-1]]))


def _cells(triples: pl.DataFrame, end: str, values: Ids) -> Cells:
    return Cells(triples["subject"].to_numpy(), triples["predicate"].to_numpy(), values.take(triples[end].to_numpy()))


def _held(graph: Graph, stated: Cells, named: Ids) -> View:
    """Nodes and the values that tell who they are."""
    if graph.is_table:
        return stated.subject, stated.value
    return np.concatenate([stated.subject, np.arange(len(named))]), np.concatenate([stated.value, named])


def _columns(graph: Graph, stated: Cells, named: Ids, first: int, *, with_inverses: bool) -> tuple[Cells, Ids]:
    """The cells, in columns numbered from `first`, and for each column twice its predicate, plus 1 for an inverse."""
    cells = replace(stated, column=2 * stated.column)
    if len(graph.relations):
        edges = _cells(graph.relations, "object", named)
        parts = [cells, replace(edges, column=2 * edges.column)]
        if with_inverses:
            parts.append(Cells(graph.relations["object"].to_numpy(), 2 * edges.column + 1, named[edges.subject]))
        cells = Cells.joined(*parts)
    is_used = np.zeros(2 * len(graph.predicates), bool)
    is_used[cells.column] = True
    if not graph.is_table:
        ignored, types = {*AXIOMS, *IDENTITY_PREDICATES}, set(terms_with_role("Type"))
        left_out = ignored, ignored | types
        is_used &= np.array([name not in names for name in graph.predicates for names in left_out], bool)
        cells = cells[is_used[cells.column]]
    numbers = (is_used.cumsum() + (first - 1)).astype(np.uint32)
    return replace(cells, column=numbers.take(cells.column)), np.flatnonzero(is_used)


def _property_labels(graph: Graph) -> pl.Series:
    names = graph.predicates
    if graph.is_table or not (described := graph.nodes.is_in(names.implode())).any():
        return names
    labels = pl.DataFrame({"iri": graph.nodes, "label": _labels(graph)}).filter(described).drop_nulls()
    return names.replace(labels["iri"], labels["label"])
