"""IRIs that the code names, and what the shipped ontologies say about common vocabularies."""

from functools import cache
from pathlib import Path

import pyoxigraph as ox

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
KGLINK = "urn:kglink:"
SKOLEM = "/.well-known/genid/"  # in the IRIs that stores give to blank nodes
PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "skos": SKOS}  # that need no declaration

TYPE = RDF + "type"
SAME_AS = OWL + "sameAs"
EQUIVALENT_CLASS = OWL + "equivalentClass"
EQUIVALENT_PROPERTY = OWL + "equivalentProperty"
EXACT_MATCH = SKOS + "exactMatch"
TRANSITIVE = (SAME_AS, EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, EXACT_MATCH)  # these say that two things are one
STRING = XSD + "string"
DIFFERENT_FROM = OWL + "differentFrom"
IDENTITY_PREDICATES = [SAME_AS, EQUIVALENT_CLASS, DIFFERENT_FROM]
# Links between things that are not the same, by a reviewer's word for each. `broader` is said of the target.
RELATIONS = {
    "close": SKOS + "closeMatch",
    "broader": SKOS + "broadMatch",
    "narrower": SKOS + "narrowMatch",
    "related": SKOS + "relatedMatch",
}

# Vocabularies that are also in use under another namespace.
_TWIN_NAMESPACES = {
    "https://schema.org/": "http://schema.org/",
    "http://www.cidoc-crm.org/cidoc-crm/": "http://erlangen-crm.org/current/",
    "https://d-nb.info/standards/elementset/gnd#": "http://d-nb.info/standards/elementset/gnd#",
}

# A wheel holds the ontologies inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parents[1]
ONTOLOGIES = _PACKAGE / "ontologies" if (_PACKAGE / "ontologies").is_dir() else _PACKAGE.parent / "ontologies"


@cache
def terms_with_role(role: str) -> list[str]:
    """The IRIs to which `common-vocabularies.ttl` gives a role, such as `Name` or `Latitude`."""
    quads = ox.parse(path=ONTOLOGIES / "common-vocabularies.ttl")
    terms = [
        str(quad.object)[1:-1]
        for quad in quads
        if quad.subject == ox.NamedNode(KGLINK + role) and quad.predicate.value == KGLINK + "playedBy"
    ]
    twins = [
        term.replace(own, twin) for own, twin in _TWIN_NAMESPACES.items() for term in terms if term.startswith(own)
    ]
    return sorted(terms + twins)
