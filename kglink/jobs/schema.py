"""The schema job: which properties and classes of two inputs correspond."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.errors import InputError, OutputError
from kglink.core.graph import Graph
from kglink.core.links import LINK_COLUMNS, Links
from kglink.core.prefixes import with_full_iris
from kglink.core.settings import MatchSettings, Settings
from kglink.core.vocabulary import EQUIVALENT_CLASS, EQUIVALENT_PROPERTY
from kglink.io.read.pairs import read_seeds
from kglink.io.read.plain_tables import read_any
from kglink.io.row_ids import with_row_ids, with_tag
from kglink.io.write import write_links, write_table
from kglink.io.write.atomic import check_replaceable, replace_files
from kglink.io.write.rdf import RDF_WRITERS
from kglink.prepare.describe import without_ignored
from kglink.prepare.edited import MATCH
from kglink.prepare.schema import align_classes, align_properties, plot
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.ontology import EQUIVALENT, INVERSE_OF, declared_properties
from kglink.progress import LOGGED, Progress

_LISTED = 0.01  # doubtful pairs are listed too, for the user to accept


@dataclass(frozen=True, eq=False)
class SchemaResult:
    properties: pl.DataFrame  # source, target, probability, inverse
    classes: pl.DataFrame  # source, target, probability
    source: Graph
    target: Graph
    settings: Settings
    encoder: ColumnEncoder

    @property
    def matches(self) -> pl.DataFrame:
        return self.properties.filter(pl.col("probability") >= MATCH)

    @property
    def table(self) -> pl.DataFrame:
        """`properties`, without the column `inverse` where both inputs are tables."""
        return self.properties.drop("inverse") if self.source.is_table and self.target.is_table else self.properties

    def write(self, path: str | Path) -> None:
        """Write the properties as a table, or as owl:equivalentProperty and owl:inverseOf."""
        narrower = declared_properties(self.source, self.target).filter(pl.col("probability") < EQUIVALENT)
        predicate = pl.when("inverse").then(pl.lit(INVERSE_OF)).otherwise(pl.lit(EQUIVALENT_PROPERTY))
        axioms = _one_to_one(self.matches.join(narrower, on=["source", "target"], how="anti", maintain_order="left"))
        self._write(self.table, axioms.with_columns(predicate=predicate), Path(path))

    def write_classes(self, path: str | Path) -> None:
        """Write the classes as a table, or as owl:equivalentClass."""
        axioms = _one_to_one(self.classes.filter(pl.col("probability") >= MATCH))
        self._write(self.classes, axioms.with_columns(predicate=pl.lit(EQUIVALENT_CLASS)), Path(path))

    def plot(self, path: str | Path) -> None:
        """Draw the columns' embeddings as .svg, .png or .pdf."""
        path = Path(path)
        check_plot(path)
        points = plot.column_map(self.source, self.target, self.encoder)
        replace_files({path: partial(plot.draw, points, self.matches, path.suffix[1:].lower())})

    def _write(self, table: pl.DataFrame, axioms: pl.DataFrame, path: Path) -> None:
        if path.suffix.lower() not in RDF_WRITERS:
            write_table(table, path)
            return
        write_links(Links.between(self.source, self.target, axioms, self.settings), [path])


def match_schemas(
    source: object,
    target: object,
    *,
    links: object = None,
    weights: str | Path | None = None,
    config: str | Path | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> SchemaResult:
    """Find the properties and classes of `source` and `target` that correspond. A table needs no ids.

    `links` are entities known to be the same. Without them, graphs are first linked as with `fast=True`.
    `weights` is a file from `train_columns`. `options` are the reading fields of `Settings`.
    """
    return find_schema(source, target, links, weights, Settings.load(config, **options), progress)


def find_schema(
    source: object, target: object, links: object, weights: str | Path | None, settings: Settings, progress: Progress
) -> SchemaResult:
    encoder = ColumnEncoder.load(weights)
    known = None if links is None else read_seeds(links)
    one = with_tag(read_any(source, settings.reading("source"), progress), source, settings.source_sheet)
    other = with_tag(read_any(target, settings.reading("target"), progress), target, settings.target_sheet)
    settings = with_full_iris(settings, [one, other])
    known = _found_links(one, other, settings, progress) if known is None else _given_links(known, one, other, settings)
    progress.step("Matching the properties")
    one, other = without_ignored(one, settings.reading("source")), without_ignored(other, settings.reading("target"))
    properties = align_properties(one, other, known, min_probability=_LISTED, encoder=encoder)
    return SchemaResult(properties, align_classes(one, other, known), one, other, settings, encoder)


def _found_links(one: Graph, other: Graph, settings: Settings, progress: Progress) -> pl.DataFrame:
    """Tables are matched well by the rows that share rare values; relations and classes need real links."""
    if one.is_table and other.is_table:
        return LINK_COLUMNS.to_frame()
    from kglink.linker.graphs import link_graphs

    # A settings file that is shared with `kglink link` may ask for models, which would be wasted here.
    plain = Settings(fast=True, **settings.model_dump(exclude=set(MatchSettings.model_fields)))
    return link_graphs(one, other, plain, progress=progress).links.table


def _given_links(links: pl.DataFrame, one: Graph, other: Graph, settings: Settings) -> pl.DataFrame:
    links = with_row_ids(links, (one, other), settings)
    fits = links["source"].is_in(one.nodes.implode()) & links["target"].is_in(other.nodes.implode())
    if len(links) and not fits.any():
        advice = "Check the order of the two, and for tables --source-id and --target-id."
        raise InputError(f"None of the links joins an entity of {one.name} to one of {other.name}. {advice}")
    return links


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in plot.PLOT_FORMATS:
        raise OutputError(f"Cannot tell how to draw {path}. End its name with one of {', '.join(plot.PLOT_FORMATS)}.")
    check_replaceable(path)


def _one_to_one(matches: pl.DataFrame) -> pl.DataFrame:
    """Equivalence is transitive: given name and family name, both asserted to be the full name, would become one."""
    return matches.filter(pl.col("source").is_unique(), pl.col("target").is_unique())
