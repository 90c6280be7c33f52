"""RDF, SSSOM and alignments name the rows of a table by IRIs that kglink mints: their tag, and the way back."""

import os
from dataclasses import replace

import polars as pl

from kglink.core.bases import tag_for
from kglink.core.frames import digest
from kglink.core.graph import Graph
from kglink.core.links import Links, row_ids
from kglink.core.settings import RdfSettings
from kglink.io.sparql.kinds import as_path, is_url


def with_tag(graph: Graph, data: object, sheet: str | None) -> Graph:
    """A table is known by its file's place, which lasts while its rows change. One with no place has only its cells."""
    if not graph.is_table:
        return graph
    is_path = isinstance(data, str | os.PathLike) and data != "-" and not is_url(data)
    if is_path and not (path := os.path.abspath(as_path(str(data)))).startswith(("/dev/", "/proc/")):  # noqa: PTH100
        return replace(graph, tag=tag_for(f"{path}#{sheet or ''}"))
    return replace(graph, tag=tag_for(digest(graph.nodes.to_frame(), graph.literals, graph.attributes)))


def with_row_ids(pairs: pl.DataFrame, graphs: tuple[Graph, Graph], settings: RdfSettings) -> pl.DataFrame:
    """A name that is itself the id of a row stays as it is."""
    minted = Links.between(*graphs, pairs, settings)
    for side, graph, base in zip(("source", "target"), graphs, (minted.source_base, minted.target_base), strict=True):
        if base:
            unknown = pairs[side].filter(~pairs[side].is_in(graph.nodes.implode()))
            pairs = pairs.with_columns(pl.col(side).replace(row_ids(unknown, base)))
        pairs = pairs.with_columns(respelled(pairs[side], graph.nodes))
    return pairs


def respelled(names: pl.Series, known: pl.Series) -> pl.Series:
    """Editors may compose or decompose accents. A name that differs only so from a `known` one becomes that one."""
    for form in ("NFC", "NFD"):
        other = names.str.normalize(form)
        if not other.equals(names):
            names = other.zip_with(other.is_in(known.implode()) & ~names.is_in(known.implode()), names)
    return names
