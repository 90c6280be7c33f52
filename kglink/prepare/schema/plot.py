"""Draw the columns' embeddings in two dimensions."""

from typing import BinaryIO

import numpy as np
import polars as pl

from kglink.core.graph import Graph
from kglink.core.text.normalize import local_names
from kglink.prepare.schema.columns import as_columns
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.evidence import embed_columns

PLOT_FORMATS = (".svg", ".png", ".pdf")
_MAX_LABELS = 60  # on each side; more could not be read
_COLOURS = {"source": "#0072b2", "target": "#d55e00"}


def column_map(source: Graph, target: Graph, encoder: ColumnEncoder) -> pl.DataFrame:
    """`side`, `name`, `label`, `values`, and `x` and `y`: the two main axes of the embeddings."""
    columns = as_columns(source, target)
    ours, theirs = np.split(columns.predicate, [columns.sources])
    frames = []
    for side, graph, predicates in (("source", source, ours), ("target", target, theirs)):
        names = graph.predicates.gather(predicates)
        points = pl.DataFrame({"name": names, "label": names if graph.is_table else local_names(names)})
        frames.append(points.with_columns(side=pl.lit(side)))
    sizes = np.bincount(columns.counts.column, columns.counts.count)
    points = pl.concat(frames).with_columns(values=sizes).filter(~columns.inverse)
    vectors = embed_columns(columns, encoder).h[~columns.inverse]
    centred = vectors - vectors.sum(axis=0) / max(len(vectors), 1)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    return points.with_columns(x=centred @ axes[:, -1], y=centred @ axes[:, -2])


def draw(points: pl.DataFrame, matches: pl.DataFrame, format: str, stream: BinaryIO) -> None:
    """A dot for each row of a `column_map`, and a line for each of the `matches`."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 8), layout="constrained")
    plot = figure.subplots()
    place = {(side, name): (x, y) for side, name, x, y in points.select("side", "name", "x", "y").rows()}
    for one, other in matches.select("source", "target").rows():
        if ("source", one) in place and ("target", other) in place:
            plot.plot(*zip(place["source", one], place["target", other], strict=True), color="0.6", zorder=1)
    for (side, colour), marker, rise in zip(_COLOURS.items(), "os", (4, -10), strict=True):
        own = points.filter(side=side).sort("values", descending=True, maintain_order=True)
        plot.scatter(own["x"], own["y"], color=colour, marker=marker, label=side, alpha=0.7)
        for label, x, y in own.head(_MAX_LABELS).select("label", "x", "y").rows():
            text = "".join(filter(str.isprintable, label))[:40]
            plot.annotate(text, (x, y), (4, rise), textcoords="offset points", color=colour, size=8, parse_math=False)
    plot.set(title="Column embeddings; lines join the matches", xticks=[], yticks=[])
    plot.legend()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(stream, format=format)
