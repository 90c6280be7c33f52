"""IRIs as users give them: whole, or shortened by a prefix as in `skos:exactMatch`."""

import re
from collections.abc import Mapping, Sequence

import pyoxigraph as ox

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.settings import Settings
from kglink.core.vocabulary import PREFIXES

SCHEMA, OLD_SCHEMA = "https://schema.org/", "http://schema.org/"  # both are in wide use
WELL_KNOWN = PREFIXES | {
    "bf": "http://id.loc.gov/ontologies/bibframe/",
    "crm": "http://www.cidoc-crm.org/cidoc-crm/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbr": "http://dbpedia.org/resource/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "madsrdf": "http://www.loc.gov/mads/rdf/v1#",
    "obo": "http://purl.obolibrary.org/obo/",
    "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#",
    "org": "http://www.w3.org/ns/org#",
    "prov": "http://www.w3.org/ns/prov#",
    "schema": SCHEMA,
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
}
# `skos:exactMatch` is a valid IRI too, so only these count as whole ones.
WHOLE_IRI = r"(?i)^([a-z][a-z0-9+.-]*://|(ark|did|doi|file|info|mailto|tag|tel|urn|uuid):)"
WRITTEN_IRIS = ("predicate", "graph", "source_base", "target_base")


def expand(name: str, *declared: Mapping[str, str]) -> str:
    """The IRI for `name`, by the first input that has `declared` its prefix, or else by the well-known ones.

    A name with another prefix, or in angle brackets, stands for itself.
    """
    if name.startswith("<") and name.endswith(">"):
        return name[1:-1]
    prefix, colon, rest = name.partition(":")
    spaces = [known[prefix] for known in (*declared, WELL_KNOWN) if prefix in known]
    return spaces[0] + rest if colon and spaces and not rest.startswith("//") else name


def full_iri(name: str, what: str, *declared: Mapping[str, str]) -> str:
    """Like `expand`, for an IRI that will be written. It refuses a prefix that is unknown or declared in two ways."""
    iri, prefix = expand(name, *declared), name.partition(":")[0]
    if len(meanings := {expand(name, known) for known in declared if prefix in known}) > 1:
        raise InputError(f"By the inputs' prefixes, {what} {name} is {' or '.join(sorted(meanings))}. Give one.")
    try:
        ox.NamedNode(iri)
    except ValueError as error:
        raise InputError(f"{what} must be a full IRI, and {name!r} is not: {error}.") from None
    if iri == name and not re.match(WHOLE_IRI, name):
        raise InputError(
            f"{what} {name} has the prefix '{prefix}:', which is not well known and which no input declares. "
            f"Give the full IRI. If this is one, write it as <{name}>."
        )
    return iri


def class_iris(name: str, *declared: Mapping[str, str]) -> list[str]:
    """What `name` may stand for in an input, the likeliest first."""
    iri = expand(name, *declared)
    return list(dict.fromkeys([iri, iri.replace(SCHEMA, OLD_SCHEMA) if name.startswith("schema:") else iri, name]))


def check_iris(settings: Settings) -> None:
    """Before the inputs are read, refuse what no prefix of theirs could make an IRI."""
    for name in WRITTEN_IRIS:
        if given := getattr(settings, name):
            full_iri(given, _flag(name), {given.partition(":")[0]: SCHEMA})


def with_full_iris(settings: Settings, graphs: Sequence[Graph]) -> Settings:
    """`settings` with their IRIs written out. A setting for one side goes by that input's own prefixes first."""
    declared, full = [graph.prefixes for graph in graphs], {}
    for name in (*WRITTEN_IRIS, "source_class", "target_class"):
        if not (given := getattr(settings, name)):
            continue
        side = {"source": declared[:1], "target": declared[1:]}.get(name.partition("_")[0], [])
        own = [known for known in side if given.partition(":")[0] in known]
        if name in WRITTEN_IRIS:
            full[name] = full_iri(given, _flag(name), *(own or declared))
        elif not own and expand(given) == given:  # otherwise its own input can tell
            full[name] = expand(given, *declared)
    return settings.model_copy(update=full)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
