"""Load JSON and JSON Lines, and tell which of the formats that are written in JSON a file holds."""

import json
import re
from typing import Any

from kglink.core.errors import InputError
from kglink.io.read.limits import NESTING, too_deep

_GAP = re.compile(r"[\s\x1e\ufeff]*")  # JSON text sequences put \x1e before each value, and joined files a mark
_JSON_LD_KEYS = ("@context", "@graph", "@id")


def load_json(name: str, data: bytes) -> list[Any]:
    """The file's values: one, or in JSON Lines one for each line."""
    values, decoder, end = [], json.JSONDecoder(strict=False), 0
    try:
        text = data.decode(json.detect_encoding(data))
        while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, start)
            values.append(value)
    except RecursionError:
        raise too_deep(name) from None
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}. Check that it is whole, and in UTF-8.") from None
    return values


def json_format(values: list[Any], *, has_context: bool) -> str:
    """`has_context` says that the user gave one, which makes plain records JSON-LD."""
    first = next(iter(top_objects(values)), {})
    if isinstance(first.get("prefLabel"), dict) and "uri" in first and "jskos" in str(first.get("@context", "jskos")):
        return "jskos"
    if any(key in _JSON_LD_KEYS or "://" in key for key in first) and not _is_keyed_by_iri(first):
        return "jsonld"
    if "head" in first and ("results" in first or "boolean" in first):
        return "sparql"
    if any(isinstance(graph, dict) and "nodes" in graph for graph in listed(first.get("graphs"))):
        return "obographs"
    if first.get("type") in ("FeatureCollection", "Feature") and ("features" in first or "geometry" in first):
        return "geojson"
    return "jsonld" if has_context else "records"


def top_objects(values: list[Any]) -> list[dict[str, Any]]:
    return [node for value in values for node in listed(value) if isinstance(node, dict)]


def all_objects(name: str, document: Any) -> list[dict[str, Any]]:
    """The objects at every depth, within the limit."""
    objects, level = [], [document]
    for _ in range(NESTING + 1):
        objects += [node for node in level if isinstance(node, dict)]
        groups = (node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list))
        level = [child for group in groups for child in group]
    if level:
        raise too_deep(name)
    return objects


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_keyed_by_iri(node: dict[str, Any]) -> bool:
    """Records under their IRIs, as against JSON-LD whose properties are written in full."""
    return not any(key in _JSON_LD_KEYS for key in node) and all(isinstance(value, dict) for value in node.values())
