"""Which nodes are entities, which only describe another node, and which describe the data."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.prefixes import class_iris
from kglink.core.text.normalize import local_names
from kglink.core.vocabulary import IDENTITY_PREDICATES, OWL, RDF, RDFS, SKOLEM, SKOS, TYPE, XSD, terms_with_role
from kglink.prepare.describe.identifiers import schemes
from kglink.prepare.describe.paths import is_among

_SUBCLASS = RDFS + "subClassOf"
_CONCEPT = SKOS + "Concept"
_PROPERTIES = [OWL + "ObjectProperty", OWL + "DatatypeProperty", RDF + "Property"]
_WIKI_PAGE = r"^https://[\w.-]+\.wik\w+\.org/wiki/"
_DUMP_NOTES = r"^http://schema.org/softwareVersion$|^http://wikiba.se/ontology#"
_CLASSES_LISTED = 12


def flags(graph: Graph, *ids: pl.Series) -> Flags:
    marked = np.zeros(len(graph.nodes), bool)
    for part in ids:
        marked[part.to_numpy()] = True
    return marked


def members(graph: Graph, classes: list[str]) -> Flags:
    typed = graph.edges(TYPE)
    return flags(graph, typed["subject"].filter(graph.nodes.is_in(classes).gather(typed["object"])))


def values(graph: Graph, *predicates: str) -> pl.DataFrame:
    return graph.attributes.filter(pl.lit(graph.predicates.is_in(predicates)).gather("predicate"))


def anonymous(graph: Graph) -> Flags:
    """Blank nodes, also where a store has given them IRIs."""
    return flags(graph, (graph.is_blank | graph.nodes.str.contains(SKOLEM, literal=True)).arg_true())


def helpers(graph: Graph) -> Flags:
    """Blank nodes, and named nodes that vocabularies or their skolem IRIs mark as serving the same end."""
    if graph.is_table:
        return flags(graph)
    described = flags(graph, graph.attributes["subject"], graph.relations["subject"])
    is_target = flags(graph, graph.relations["object"])
    return (
        anonymous(graph)
        | flags(graph, graph.edges(*terms_with_role("HelperLink"))["object"]) & described
        | members(graph, terms_with_role("HelperClass")) & is_target
        | members(graph, terms_with_role("LifeEvent"))
        | flags(graph, graph.edges(*terms_with_role("Focus"))["object"]) & described & ~_named(graph)
    )


def _named(graph: Graph) -> Flags:
    return flags(graph, values(graph, *terms_with_role("Name"))["subject"])


def bookkeeping(graph: Graph) -> Flags:
    """Properties, axioms, ontology headers, and the pages that a Wikibase dump lists for each item."""
    if graph.is_table:
        return flags(graph)
    articles = members(graph, ["http://schema.org/Article"])
    sitelinks = articles & flags(graph, graph.nodes.str.contains(_WIKI_PAGE).arg_true())
    properties = graph.nodes.is_in(graph.predicates.implode()).arg_true()
    records = graph.edges(*terms_with_role("BookkeepingLink")).filter(pl.col("subject") != pl.col("object"))["object"]
    records = records.filter(~_named(graph)[records.to_numpy()])
    of_wikibase = graph.attributes.filter(pl.lit(graph.predicates.str.contains(_DUMP_NOTES)).gather("predicate"))
    is_export = members(graph, ["http://schema.org/Dataset"]) & flags(graph, of_wikibase["subject"])
    sites = values(graph, "http://wikiba.se/ontology#wikiGroup")["subject"]
    return (
        members(graph, terms_with_role("Bookkeeping"))
        | flags(graph, properties, records, sites)
        | sitelinks
        | is_export
    )


def identifying(graph: Graph) -> pl.Expr:
    """The relations whose object is an identifier of their subject: an IRI that the graph says nothing about."""
    says_more = ~pl.lit(graph.predicates.is_in(IDENTITY_PREDICATES)).gather("predicate")
    described = flags(graph, graph.relations.filter(says_more)["subject"], graph.attributes["subject"])
    is_foreign = ~described & ~graph.is_blank.to_numpy()
    return pl.lit(schemes(graph.predicates).is_not_null()).gather("predicate") & is_among("object", is_foreign)


def aliases(graph: Graph) -> Flags:
    """IRIs that the graph only mentions to say that something is, or is not, the same. They belong elsewhere."""
    is_identity = pl.lit(graph.predicates.is_in(IDENTITY_PREDICATES)).gather("predicate")
    identifies = identifying(graph)
    identity, others = graph.relations.filter(is_identity | identifies), graph.relations.filter(~is_identity)
    used = flags(graph, others["subject"], others.filter(~identifies)["object"], graph.attributes["subject"])
    return flags(graph, identity["subject"], identity["object"]) & ~used


def addresses(graph: Graph, iris: pl.DataFrame) -> Flags:
    """IRIs that the graph only points to, and that name a page or a mailbox rather than a thing that it is about."""
    described = flags(graph, graph.relations["subject"], graph.attributes["subject"], _types(graph))
    own = iris["namespace"].filter(described[: len(iris)]).unique()
    is_foreign = flags(graph, (~iris["namespace"].is_in(own.implode())).arg_true())
    return is_foreign & flags(graph, iris["is_stray"].arg_true(), graph.edges(*terms_with_role("Document"))["object"])


def _types(graph: Graph) -> pl.Series:
    return graph.edges(*terms_with_role("Type"))["object"]


def deprecated(graph: Graph) -> Flags:
    is_true = pl.lit(graph.literals["text"].is_in(["true", "1"])).gather(pl.col("literal"))
    says_so = pl.lit(graph.predicates == OWL + "deprecated").gather(pl.col("predicate"))
    return flags(graph, graph.attributes.filter(is_true & says_so)["subject"]) | members(
        graph, terms_with_role("Retired")
    )


def classes(graph: Graph) -> Flags:
    """The nodes that the graph declares to be classes."""
    hierarchy = graph.edges(_SUBCLASS)
    return members(graph, [OWL + "Class", RDFS + "Class"]) | flags(graph, hierarchy["subject"], hierarchy["object"])


def ontology_properties(graph: Graph, linkable: Flags) -> Flags:
    """The properties that an ontology declares. A graph of mostly other things is data, and they are its schema."""
    declared = members(graph, _PROPERTIES) & ~anonymous(graph) & ~vocabulary(graph) & ~deprecated(graph)
    declared &= ~members(graph, [OWL + "AnnotationProperty"])
    terms = np.count_nonzero(classes(graph) & linkable) if declared.any() else 0
    return declared & (terms + np.count_nonzero(declared) > np.count_nonzero(linkable) - terms)


def concepts(graph: Graph) -> Flags:
    """SKOS concepts: by their class or a subclass of it, or by a relation that only concepts have."""
    below = graph.edges(_SUBCLASS)
    kinds = graph.nodes.gather(below["subject"].filter((graph.nodes == _CONCEPT).gather(below["object"])))
    related = graph.edges(*(SKOS + name for name in ("broader", "narrower", "related")))
    tops = graph.edges(SKOS + "topConceptOf")["subject"], graph.edges(SKOS + "hasTopConcept")["object"]
    return members(graph, [_CONCEPT, *kinds]) | flags(graph, related["subject"], related["object"], *tops)


def vocabulary(graph: Graph) -> Flags:
    """Terms that the graph uses without describing them: those of RDF and OWL, and bare type names."""
    built_in = graph.nodes.str.contains("^(?:" + "|".join((RDF, RDFS, OWL, XSD)) + ")").arg_true()
    described = flags(graph, graph.relations["subject"], graph.attributes["subject"])
    only_a_type = flags(graph, _types(graph)) & ~described
    return flags(graph, built_in) | only_a_type


def of_class(graph: Graph, wanted: str, flag: str) -> Flags:
    """The members of a class and of its subclasses. A local name will do where it names one class."""
    typed = graph.edges(*terms_with_role("Type"))
    hierarchy = graph.edges(*terms_with_role("Subclass"))
    is_class = pl.Series(flags(graph, typed["object"], hierarchy["object"]))
    found = is_class & graph.nodes.is_in(class_iris(wanted, graph.prefixes))
    if not found.any():
        found = is_class & (local_names(graph.nodes) == wanted)
    inside = found.to_numpy(writable=True)
    child, parent = hierarchy["subject"].to_numpy(), hierarchy["object"].to_numpy()
    while len(added := child[inside[parent] & ~inside[child]]):
        inside[added] = True
    selected = flags(graph, typed["subject"].filter(inside[typed["object"].to_numpy()]))
    if found.sum() == 1 and selected.any():
        return selected
    present = graph.nodes.gather(typed["object"]).value_counts().sort(["count", "node"], descending=[True, False])
    listed = "".join(f"\n  {name} ({count})" for name, count in present.head(_CLASSES_LISTED).rows())
    advice = f"Give the full IRI of one of its classes:{listed}" if listed else f"It has no classes: leave out {flag}."
    problem = "several classes named" if found.sum() > 1 else "no entity of the class"
    raise InputError(f"{graph.name} has {problem} '{wanted}' ({flag}). {advice}")
