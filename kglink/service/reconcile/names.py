"""Finds the entities of one input by any of their names."""

import sys
from collections.abc import Sequence

import polars as pl

from kglink.core.cache import cached
from kglink.core.graph import Graph
from kglink.core.records import Records
from kglink.core.text.normalize import MAX_TEXT_LENGTH, fold
from kglink.prepare.describe.name_roles import ALIAS


class Names:
    """Of the entities that can be linked. Case, accents and punctuation do not count."""

    def __init__(self, records: Records, graph: Graph) -> None:
        naming = records.properties.gather(records.name_roles.filter(pl.col("role") <= ALIAS)["property"])
        self._nodes, self._texts = _names(graph, naming, records.entities.filter("linkable").select("node", "label"))

    def named(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """For each text, the entities with that name."""
        asked = _comparable(pl.Series(texts, dtype=pl.String))
        starts, ends = (self._texts.search_sorted(asked, side) for side in ("left", "right"))
        return {text: self._nodes[start:end].to_list() for text, start, end in zip(texts, starts, ends, strict=True)}

    def starting_with(self, prefix: str, count: int) -> list[str]:
        """The first entities with a name that starts so, and then with a later word that does. One may come twice."""
        start = _comparable(pl.Series([prefix]))[0]
        first, last = self._texts.search_sorted(pl.Series([start, start + chr(sys.maxunicode)]), "left")
        nodes = self._nodes[first:last].unique(maintain_order=True).head(count)
        if len(nodes) < count:
            later = self._nodes.filter(self._texts.str.contains(" " + start, literal=True))
            nodes = pl.concat([nodes, later.unique(maintain_order=True).head(count)])
        return nodes.to_list()


@cached
def _names(graph: Graph, naming: pl.Series, linkable: pl.DataFrame) -> pl.DataFrame:
    stated = graph.attributes.filter(pl.lit(graph.predicates.is_in(naming.implode())).gather("predicate")).select(
        node=pl.lit(graph.nodes).gather("subject"), label=pl.lit(graph.literals["text"]).gather("literal")
    )
    names = pl.concat([linkable, stated.join(linkable, on="node", how="semi")]).drop_nulls().unique()
    names = names.select("node", text=_comparable(names["label"])).filter(pl.col("text") != "")
    return names.unique().sort("text", "node").rechunk()


def turned(name: str) -> str:
    """A catalogue's `Varga, Ines` as `Ines Varga`."""
    return " ".join(reversed(name.split(", ", 1)))


def _comparable(texts: pl.Series) -> pl.Series:
    """A name such as `!!!` would fold to nothing."""
    folded = fold(texts)
    return folded.zip_with(folded != "", texts.str.head(MAX_TEXT_LENGTH).str.strip_chars())
