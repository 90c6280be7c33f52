"""One input, integer-coded. Ids follow the sorted names, so the order of the triples leaves no trace."""

from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from kglink.core.cache import Cacheable
from kglink.core.frames import changes, coded, distinct_ids
from kglink.core.vocabulary import STRING

BLANK_PREFIX = "_:"

# What every reader produces. `datatype` is null where the object is a node; `language` is lower case, or empty.
STATEMENTS = pl.Schema(dict.fromkeys(("subject", "predicate", "object", "datatype", "language"), pl.String))
_CELLS = pl.Schema({"subject": pl.UInt32, "object": pl.String, "predicate": pl.UInt32})


@dataclass(frozen=True, eq=False)
class Graph(Cacheable):
    name: str  # for messages and provenance: never holds a secret
    nodes: pl.Series  # IRIs and blank labels, or a table's row ids; a node's id is its position
    predicates: pl.Series  # IRIs, or a table's column names
    literals: pl.DataFrame  # text, datatype, language
    relations: pl.DataFrame  # subject, predicate, object
    attributes: pl.DataFrame  # subject, predicate, literal
    is_table: bool = False
    focus: pl.Series | None = None  # names of the only nodes to link; the others just give evidence
    prefixes: dict[str, str] = field(default_factory=dict)  # that an RDF input declares: name, without its colon -> IRI
    tag: str = ""  # of a table: in the default base of its rows, it tells them from another table's
    choices: dict[str, Any] = field(default_factory=dict)  # of an index: the `ReadOptions` by which it is described
    # After a look-up: each `node` of the focus and how many entities of the store it `stands_for`, and what was missed.
    excerpt: pl.DataFrame | None = None
    caveat: str | None = None

    @classmethod
    def from_statements(cls, name: str, statements: pl.DataFrame, *, rows: pl.Series | None = None) -> Self:
        """Code a frame of `STATEMENTS`. A table also gives its row ids, since a row may have no values."""
        is_edge = statements["datatype"].is_null()
        named = [statements["subject"], statements["object"].filter(is_edge), *([] if rows is None else [rows])]
        (nodes, ends), (predicates, predicate) = coded(pl.concat(named)), coded(statements["predicate"])
        heads = pl.DataFrame({"subject": ends[: len(statements)], "predicate": predicate})
        relations = heads.filter(is_edge).with_columns(object=ends[len(statements) :][: int(is_edge.sum())])
        values = statements.select("datatype", "language", text="object").filter(~is_edge)
        literal_key = ["text", "datatype", "language"]
        ordered = values.hstack(heads.filter(~is_edge)).sort(literal_key)
        is_new = ordered.select(changes(*literal_key)).to_series()
        return cls(
            name=name,
            nodes=nodes.rename("node"),
            predicates=predicates.rename("predicate"),
            # The texts are copied, or each would keep alive the whole block of lines that it was cut from.
            literals=ordered.filter(is_new).select(pl.concat_str(name, pl.lit("")) for name in literal_key),
            relations=distinct_ids(relations),
            attributes=distinct_ids(ordered.select("subject", "predicate", literal=is_new.cum_sum() - 1)),
            is_table=rows is not None,
        )

    @classmethod
    def from_columns(cls, name: str, rows: pl.Series, columns: dict[str, pl.DataFrame]) -> Self:
        """Code a table. `rows` are its ids in order, and each column has `subject`, a position there, and `object`."""
        names = sorted(column for column, cells in columns.items() if len(cells))
        parts = (columns[column].with_columns(predicate=pl.lit(n, pl.UInt32)) for n, column in enumerate(names))
        cells = pl.concat([_CELLS.to_frame(), *parts])
        texts, literal = coded(cells["object"])
        return cls(
            name=name,
            nodes=rows.rename("node"),
            predicates=pl.Series("predicate", names, pl.String),
            literals=texts.to_frame("text").with_columns(datatype=pl.lit(STRING), language=pl.lit("")),
            relations=pl.Schema(dict.fromkeys(("subject", "predicate", "object"), pl.UInt32)).to_frame(),
            attributes=distinct_ids(cells.select("subject", "predicate", literal=literal)),
            is_table=True,
        )

    def __len__(self) -> int:
        return len(self.relations) + len(self.attributes)

    @property
    def is_blank(self) -> pl.Series:
        return self.nodes.str.starts_with(BLANK_PREFIX) & (not self.is_table)

    def edges(self, *predicates: str) -> pl.DataFrame:
        """The `subject` and `object` ids of the relations that use one of these predicates."""
        wanted = [number for number, name in enumerate(self.predicates.to_list()) if name in predicates]
        rows = self.relations.filter(pl.col("predicate").is_in(wanted)) if wanted else self.relations.clear()
        return rows["subject", "object"]

    def statements(self) -> pl.DataFrame:
        """The graph decoded again, as a frame of `STATEMENTS`."""
        heads = [pl.lit(self.nodes).gather("subject").alias("subject"), pl.lit(self.predicates).gather("predicate")]
        edges = self.relations.select(*heads, object=pl.lit(self.nodes).gather("object"))
        values = self.attributes.select(heads).hstack(self.literals[self.attributes["literal"]])
        return pl.concat([edges, values.rename({"text": "object"})], how="diagonal")


def positions(column: str, names: pl.Series) -> pl.Expr:
    """Each value's position among the distinct `names`, or null where it is not one of them."""
    ids = pl.int_range(len(names), dtype=pl.UInt32, eager=True)
    return pl.col(column).replace_strict(names, ids, default=None, return_dtype=pl.UInt32)
