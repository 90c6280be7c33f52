"""Prepare JSON-LD for the parser, with a local context in place of any that would have to be fetched."""

import json
import re
from pathlib import Path
from typing import Any

from kglink.core.errors import InputError
from kglink.core.vocabulary import OWL, SKOS
from kglink.io.read.files import File
from kglink.io.read.json_files import all_objects, listed, load_json, top_objects
from kglink.io.read.limits import check_spelled_out
from kglink.io.read.streams import explained
from kglink.progress import Progress

# JSON-LD drops these without a word, and with an IRI go all the statements about its entity.
_BAD_IRI = re.compile(r"""[\x00-\x20<>"{}|\\^`]""")
_BAD_LANGUAGE = re.compile(r"[^A-Za-z0-9-]")

_SCHEMA, _DCTERMS = "http://schema.org/", "http://purl.org/dc/terms/"
_SCHEMA_ADDRESS = re.compile(r"https?://(www\.)?schema\.org(/?|/docs/jsonldcontext\.json(ld)?)")
_SCHEMA_REFERENCES = ("additionalType", "contentUrl", "image", "license", "logo", "mainEntityOfPage", "sameAs", "url")
_SCHEMA_CONTEXT = {
    **{"@vocab": _SCHEMA, "schema": _SCHEMA, "id": "@id", "type": "@type"},
    **{term: {"@id": _SCHEMA + term, "@type": "@id"} for term in _SCHEMA_REFERENCES},
}

_JSKOS_TEXTS = ["prefLabel", "altLabel", "hiddenLabel", "definition", "example", "note"]
_JSKOS_TEXTS += ["scopeNote", "historyNote", "editorialNote", "changeNote"]
_JSKOS_CONTEXT = {
    **{"uri": "@id", "type": "@type", "deprecated": OWL + "deprecated", "concepts": {"@reverse": SKOS + "inScheme"}},
    **{"topConcepts": SKOS + "hasTopConcept", "ancestors": SKOS + "broaderTransitive"},
    **{"url": {"@id": "http://xmlns.com/foaf/0.1/page", "@type": "@id"}},
    **{term: {"@id": SKOS + term, "@container": "@language"} for term in _JSKOS_TEXTS},
    **{term: SKOS + term for term in ("notation", "broader", "narrower", "related", "inScheme", "topConceptOf")},
    **{term: _DCTERMS + term for term in ("identifier", "created", "issued", "modified")},
    **{term: _DCTERMS + term for term in ("creator", "contributor", "publisher", "subject")},
    **{term: _SCHEMA + term for term in ("startDate", "endDate")},
}


def self_contained(file: File, context_path: Path | None, progress: Progress) -> bytes:
    objects = [node for value in file.json for node in all_objects(file.name, value)]
    nodes = top_objects(file.json)
    if file.format == "jskos":
        context: list[Any] | None = [_JSKOS_CONTEXT]
        for node in nodes:
            node.pop("@context", None)
            node.setdefault("type", SKOS + ("ConceptScheme" if {"concepts", "topConcepts"} & {*node} else "Concept"))
    else:
        context = None if context_path is None else _read_context(context_path)
    _resolve_contexts(file.name, objects, context)
    contexts = {id(entry): entry for node in objects for entry in node.get("@context", ())}
    terms = [entry for entry in [*(context or ()), *contexts.values()] if isinstance(entry, dict)]
    named = ((term, iri) for entry in terms for term, iri in entry.items() if isinstance(iri, str) and term[:1] != "@")
    file.prefixes.update((term, iri) for term, iri in named if iri.endswith(("/", "#", "_", ":")))
    definitions = all_objects(file.name, terms)
    defining = set(map(id, definitions))
    data = [node for node in objects if id(node) not in defining]
    check_spelled_out(file.name, file.stream.tell(), _size_in_full(data, definitions))
    _check_names(file.name, data, definitions)
    _keep_bad_references(data, definitions)
    if ignored := _unmapped_keys(data, definitions):
        advice = "To read them, add them to the context." if file.format == "jsonld" else ""
        progress.note(f"Ignored keys of {file.name} that no context maps: {', '.join(ignored[:5])}. {advice}".strip())
    bare = {"@context": context or [], "@graph": [node for node in nodes if "@context" not in node]}
    return json.dumps([bare, *(node for node in nodes if "@context" in node)]).encode()


def _read_context(path: Path) -> list[Any]:
    with explained(str(path)):
        values = load_json(str(path), path.read_bytes())
    if len(values) != 1 or not isinstance(document := values[0], dict):
        raise InputError(f"{path} is not a JSON-LD context. Give a JSON object with an @context.")
    _resolve_contexts(str(path), all_objects(str(path), document), None)
    return listed(document.get("@context", document))


def _resolve_contexts(name: str, objects: list[dict[str, Any]], context: list[Any] | None) -> None:
    def stand_in(entry: Any) -> list[Any]:
        address = entry.pop("@import", None) if isinstance(entry, dict) else entry
        if not isinstance(address, str):
            return [entry]
        if context is None and not _SCHEMA_ADDRESS.fullmatch(address):
            advice = "Download it and pass the file with --context; a context file must hold all of its own terms."
            raise InputError(f"{name} needs the context {address}, and kglink fetches nothing for a file. {advice}")
        return [*(context or [_SCHEMA_CONTEXT]), *([entry] if isinstance(entry, dict) else ())]

    for node in objects:
        if "@context" in node:
            node["@context"] = [resolved for entry in listed(node["@context"]) for resolved in stand_in(entry)]


def _size_in_full(data: list[dict[str, Any]], definitions: list[dict[str, Any]]) -> int:
    """Roughly what the IRIs of all triples come to. The parser spells them all out before it gives the first."""
    prefix = max((len(text) for node in definitions for text in node.values() if isinstance(text, str)), default=0)
    return sum(
        (prefix + len(str(node.get("@id", node.get("id")))) + len(key)) * len(listed(value))
        for node in data
        for key, value in node.items()
    )


def _check_names(name: str, data: list[dict[str, Any]], definitions: list[dict[str, Any]]) -> None:
    id_keys = {"@id"} | {
        key for node in definitions for key, value in node.items() if value == "@id" and key[:1] != "@"
    }
    for key, flaw in [*((key, _BAD_IRI) for key in id_keys), ("@language", _BAD_LANGUAGE)]:
        for node in data + definitions:
            if isinstance(value := node.get(key), str) and flaw.search(value):
                raise InputError(f"{name}: {value[:200]!r} is not a valid {key}, and its data would be lost. Mend it.")


def _keep_bad_references(data: list[dict[str, Any]], definitions: list[dict[str, Any]]) -> None:
    """Where a context expects an IRI and the value is none, it stays as text."""
    references = {term for term, meaning in _defined(definitions) if meaning.get("@type") in ("@id", "@vocab")}
    for node in data:
        for term in references.intersection(node):
            if not isinstance(node[term], dict):
                values = listed(node[term])
                node[term] = [{"@value": v} if isinstance(v, str) and _BAD_IRI.search(v) else v for v in values]


def _unmapped_keys(data: list[dict[str, Any]], definitions: list[dict[str, Any]]) -> list[str]:
    terms = {term for node in definitions for term in node}
    if "@vocab" in terms:
        return []
    maps = {term for term, meaning in _defined(definitions) if "@container" in meaning}
    indexes = {id(node[term]) for node in data for term in maps.intersection(node)}  # keyed by language, say
    keys = {key for node in data if id(node) not in indexes for key in node}
    return sorted(key for key in keys - terms if key[:1] != "@" and ":" not in key)


def _defined(definitions: list[dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    return [(term, meaning) for node in definitions for term, meaning in node.items() if isinstance(meaning, dict)]
