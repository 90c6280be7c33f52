"""Prepare JSON-LD for the parser, with the user's context file in place of any that would have to be fetched."""

import json
import re
from pathlib import Path
from typing import Any

from kglink.core.errors import InputError
from kglink.io.read.files import File
from kglink.io.read.limits import NESTING, too_deep
from kglink.io.read.streams import explained
from kglink.progress import Progress

# JSON-LD drops these without a word, and with an IRI go all the statements about its entity.
_BAD_IRI = re.compile(r"""[\x00-\x20<>"{}|\\^`]""")
_BAD_LANGUAGE = re.compile(r"[^A-Za-z0-9-]")


def self_contained(file: File, context_path: Path | None, progress: Progress) -> bytes:
    context = None if context_path is None else _read_context(context_path)
    document = _load(file.name, file.stream.read(), context)
    if context is not None:
        for node in _listed(document):
            if isinstance(node, dict):
                node.setdefault("@context", context)
    objects = _objects(file.name, document)
    _check_names(file.name, objects)
    if ignored := _unmapped_keys(objects):
        advice = "To read them, add them to the context."
        progress.note(f"Ignored keys of {file.name} that no context maps: {', '.join(ignored[:5])}. {advice}")
    return json.dumps(document).encode()


def _read_context(path: Path) -> list[Any]:
    with explained(str(path)):
        document = _load(str(path), path.read_bytes(), None)
    if not isinstance(document, dict):
        raise InputError(f"{path} is not a JSON-LD context. Give a JSON object with an @context.")
    return _listed(document.get("@context", document))


def _load(name: str, text: bytes, context: list[Any] | None) -> Any:
    def stand_in(entry: Any) -> list[Any]:
        address = entry.pop("@import", None) if isinstance(entry, dict) else entry
        if not isinstance(address, str):
            return [entry]
        if context is None:
            advice = "Download it and pass the file with --context; a context file must hold all of its own terms."
            raise InputError(f"{name} needs the context {address}, and kglink fetches nothing for a file. {advice}")
        return [*context, entry] if isinstance(entry, dict) else context

    def resolve(node: dict[str, Any]) -> dict[str, Any]:
        if "@context" in node:
            node["@context"] = [resolved for entry in _listed(node["@context"]) for resolved in stand_in(entry)]
        return node

    try:
        return json.loads(text, object_hook=resolve)
    except RecursionError:
        raise too_deep(name) from None
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}. Check that it is whole, and in UTF-8.") from None


def _check_names(name: str, objects: list[dict[str, Any]]) -> None:
    id_keys = {"@id"} | {key for node in objects for key, value in node.items() if value == "@id" and key[:1] != "@"}
    for key, flaw in [*((key, _BAD_IRI) for key in id_keys), ("@language", _BAD_LANGUAGE)]:
        for node in objects:
            if isinstance(value := node.get(key), str) and flaw.search(value):
                raise InputError(f"{name}: {value[:200]!r} is not a valid {key}, and its data would be lost. Mend it.")


def _unmapped_keys(objects: list[dict[str, Any]]) -> list[str]:
    contexts = [entry for node in objects for entry in node.get("@context", ()) if isinstance(entry, dict)]
    terms = {term: meaning for context in contexts for term, meaning in context.items()}
    if "@vocab" in terms:
        return []
    maps = {term for term, meaning in terms.items() if isinstance(meaning, dict) and "@container" in meaning}
    indexes = {id(node[term]) for node in objects for term in maps.intersection(node)}  # keyed by language, say
    keys = {key for node in objects if id(node) not in indexes for key in node}
    return sorted(key for key in keys - terms.keys() if key[:1] != "@" and ":" not in key)


def _objects(name: str, document: Any) -> list[dict[str, Any]]:
    objects, level = [], [document]
    for _ in range(NESTING + 1):
        objects += [node for node in level if isinstance(node, dict)]
        groups = (node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list))
        level = [child for group in groups for child in group]
    if level:
        raise too_deep(name)
    return objects


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
