"""Read files and Python objects into a `Graph`."""

import gzip
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from kglink.model.graph import Graph
from kglink.progress import SILENT, Progress
from kglink.read.statements import from_quads
from kglink.settings import ReadOptions
from kglink.vocabulary import STRING


def read_local(data: object, options: ReadOptions = ReadOptions(), progress: Progress = SILENT) -> Graph:  # noqa: B008
    path = Path(str(data))
    extension = path.name.removesuffix(".gz").rpartition(".")[2]
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        if extension != "csv":
            quads = ox.parse(stream, ox.RdfFormat.from_extension(extension), base_iri="http://relative.invalid/")
            return Graph.from_statements(str(path), from_quads(quads))
        table = pl.read_csv(stream.read(), infer_schema=False).rename({options.id_column or "id": "subject"})
    cells = table.unpivot(index="subject", variable_name="predicate", value_name="object").drop_nulls()
    statements = cells.with_columns(datatype=pl.lit(STRING), language=pl.lit(""))
    return Graph.from_statements(str(path), statements, rows=table["subject"])
