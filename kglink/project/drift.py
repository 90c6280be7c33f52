"""Entities that an input has retired, and the ones that take their place."""

import polars as pl

from kglink.core.graph import Graph
from kglink.core.vocabulary import SAME_AS
from kglink.prepare.describe import nodes
from kglink.project.entities import Entities

_DCTERMS, _OBO = "http://purl.org/dc/terms/", "http://purl.obolibrary.org/obo/"
_REPLACED_BY = [
    _DCTERMS + "isReplacedBy",
    _OBO + "IAO_0100001",
    "http://www.loc.gov/mads/rdf/v1#useInstead",
    "https://schema.org/supersededBy",
    "http://schema.org/supersededBy",
]
_MOST_STEPS = 10  # a replacement may be replaced in turn, even in a circle


def drifted(pairs: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    """`source`, `target` and any `replacement`, for the pairs whose target is deprecated."""
    pairs = pairs.select("source", "target")
    targets = entities.look_up("target", pairs["target"])
    return pairs.with_columns(targets["replacement"]).filter(targets["deprecated"]).unique().sort(pl.all())


def retired(graph: Graph, linkable: pl.Series) -> pl.DataFrame:
    """Each such `node`, and its `replacement` if that can get a link."""

    def named(edges: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"node": graph.nodes[edges["subject"]], "replacement": graph.nodes[edges["object"]]})

    is_deprecated = nodes.deprecated(graph)
    same = graph.edges(SAME_AS)
    # All that is left of a merged entity may be a pointer to the other one.
    redirects = named(same.filter((is_deprecated | nodes.aliases(graph))[same["subject"].to_numpy()]))
    steps = pl.concat(
        [
            named(graph.edges(*_REPLACED_BY)),
            named(graph.edges(_DCTERMS + "replaces").select(subject="object", object="subject")),
            _written_as_text(graph),
            redirects.filter(pl.col("replacement").is_in(linkable.implode())),
        ]
    ).unique("node", keep="first", maintain_order=True)
    last = steps["replacement"]
    for _ in range(_MOST_STEPS):
        last = last.replace(steps["node"], steps["replacement"])
    usable = last.is_in(linkable.implode()) & ~last.is_in(steps["node"].implode())
    replaced = steps.with_columns(replacement=pl.when(usable).then(last))
    return replaced.join(graph.nodes.filter(is_deprecated).to_frame("node"), on="node", how="full", coalesce=True)


def _written_as_text(graph: Graph) -> pl.DataFrame:
    """OBO ontologies give a replacement as an IRI in quotes, or as an id such as GO:0008150."""
    rows = graph.attributes.filter(pl.lit(graph.predicates.is_in(_REPLACED_BY)).gather("predicate"))
    texts = graph.literals["text"][rows["literal"]].str.replace(r"^(\w+):(\w+)$", _OBO + "${1}_${2}")
    return pl.DataFrame({"node": graph.nodes[rows["subject"]], "replacement": texts})
