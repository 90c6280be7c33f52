"""From records as people list them to the columns that the stages read."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kglink.core.arrays import Ids
from kglink.core.errors import InputError
from kglink.core.pairs import Scored
from kglink.core.records import Drafts
from kglink.linker.matcher.entities import Entities, RowsOf
from kglink.linker.matcher.record import NAME_IN_IRI, Record
from kglink.prepare.describe import in_languages, languages
from kglink.prepare.describe.drafts import Drafter
from kglink.prepare.transforms.records import Rewriter

_VALUES = pl.Schema(
    {"entity": pl.UInt32, "property": pl.UInt32} | dict.fromkeys(("text", "language", "datatype"), pl.String)
)
_LINKS = pl.Schema(dict.fromkeys(("entity", "neighbour", "partner"), pl.UInt32) | {"probability": pl.Float32})
_LINK_KEY = ["entity", "neighbour", "partner"]


class Drafting:
    """The source's last property stands for every property that it does not have."""

    def __init__(self, source: Entities, target: Entities, anchors: Scored, rewrite: Rewriter) -> None:
        self._source, self._target, self._anchors, self._rewrite = source, target, anchors, rewrite
        self._anchors_of = RowsOf(anchors.pairs.source, len(source.records))
        self._drafter, self._languages = Drafter(source.records), languages(target.records)
        self._properties = {name: number for number, name in enumerate(source.records.properties)}

    def __call__(self, records: Sequence[Record], original: int | None) -> Drafts:
        values = [
            (entity, self._property(value.property), *value[1:])
            for entity, record in enumerate(records)
            for value in record.values
            if value.property != NAME_IN_IRI
        ]
        in_iris = [next((v.text for v in record.values if v.property == NAME_IN_IRI), None) for record in records]
        is_class = original is not None and self._source.records.entities["is_class"][original]
        entities = pl.DataFrame(
            {"iri_name": pl.Series(in_iris, dtype=pl.String), "is_class": np.full(len(records), is_class)}
        )
        edges = self._edges(records)
        drafts = self._drafter.describe(
            entities, pl.DataFrame(values, _VALUES, orient="row"), edges, self._links(records, edges), original
        )
        return self._rewrite(in_languages(drafts, self._languages))

    def _property(self, name: str) -> int:
        return self._properties.get(name, len(self._properties) - 1)

    def _edges(self, records: Sequence[Record]) -> pl.DataFrame:
        # Edits of one entity share most relations, so each is looked up once.
        distinct = {relation: 0 for record in records for relation in record.relations}
        numbers = {relation: number for number, relation in enumerate(distinct)}
        roles = np.array([2 * self._property(relation.property) + relation.inward for relation in numbers], int)
        neighbours = _ids(self._source, [relation.neighbour for relation in numbers])
        held = [{numbers[relation] for relation in record.relations} for record in records]
        rows = np.fromiter((number for own in held for number in own), int)
        entities = np.repeat(np.arange(len(records)), [len(own) for own in held])
        columns = {"entity": entities, "role": roles[rows], "neighbour": neighbours[rows]}
        return pl.DataFrame({name: column.astype(np.uint32) for name, column in columns.items()})

    def _links(self, records: Sequence[Record], edges: pl.DataFrame) -> pl.DataFrame:
        if edges.is_empty():
            return _LINKS.to_frame()
        near = edges.select("entity", "neighbour").unique()
        rows, anchors = self._anchors_of.each(near["neighbour"].to_numpy())
        held = self._anchors[anchors]
        links = near[rows].with_columns(partner=held.pairs.target.astype(np.uint32), probability=held.probability)
        if any(record.unlinked for record in records):
            links = links.join(self._supposed([record.unlinked for record in records]), on=_LINK_KEY, how="anti")
        if any(record.linked for record in records):
            added = self._supposed([record.linked for record in records]).join(near, on=near.columns, how="semi")
            links = pl.concat([links, added.join(links, on=_LINK_KEY, how="anti")])
        return links

    def _supposed(self, pairs: list[frozenset[tuple[str, str]]]) -> pl.DataFrame:
        rows = [(entity, *pair) for entity, own in enumerate(pairs) for pair in own]
        entities, neighbours, partners = zip(*rows, strict=True)
        columns = entities, _ids(self._source, neighbours), _ids(self._target, partners), np.ones(len(rows))
        return pl.DataFrame(dict(zip(_LINKS, columns, strict=True))).cast(_LINKS)


def _ids(entities: Entities, nodes: Sequence[str]) -> Ids:
    ids = entities.ids(nodes)
    if (ids < 0).any():
        raise InputError(f"The {entities.side} has no entity '{nodes[int(ids.argmin())]}' to be a neighbour.")
    return ids
