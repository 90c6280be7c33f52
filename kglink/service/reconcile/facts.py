"""An entity's facts, as the rows of a data extension and as a preview."""

import re
from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from html import escape
from typing import Any

import polars as pl

from kglink.core.vocabulary import TYPE, XSD
from kglink.explain.phrases import shortened
from kglink.service.names import readable
from kglink.service.reconcile.catalogue import Catalogue
from kglink.service.reconcile.messages import Extension

_PREVIEWED = 40  # facts
_NUMBER = r"[+-]?(?=[0-9.]{1,16}(?![0-9.]))[0-9]*\.?[0-9]+([eE][+-]?[0-9]{1,2})?"  # of 15 digits or so
_DATE_TIME = r"\d{4}-(1[0-2]|0[1-9])-(3[01]|0[1-9]|[12]\d)T(2[0-3]|[01]\d)(:[0-5]\d){2}(\.\d+)?(Z|[+-][01]\d:[0-5]\d)"
_STYLE = (
    "body{font:13px/1.4 system-ui,sans-serif;margin:8px;color:#1c2430;background:#fff;overflow-wrap:anywhere}"
    "h1{font-size:15px;margin:0}p{margin:0 0 6px}p,th{color:#5a6675;font-weight:400}"
    "th,td{text-align:left;vertical-align:top;padding:1px 10px 1px 0}th{min-width:6em}"
)
# The frame is sandboxed, so it could not load a style sheet.
PREVIEW_POLICY = f"default-src 'none'; style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"


def extend(asked: Extension, catalogue: Catalogue) -> dict[str, Any]:
    nodes = {id: catalogue.ids.node(id) for id in asked.ids}
    facts = catalogue.facts(list(nodes.values()))
    cells = _cells(facts.filter(pl.col("predicate").is_in([column.id for column in asked.properties])), catalogue)
    return {
        "meta": [{"id": column.id, "name": readable(column.id)} for column in asked.properties],
        "rows": {
            id: {column.id: cells[node, column.id][: column.settings.limit or None] for column in asked.properties}
            for id, node in nodes.items()
        },
    }


def preview(node: str, card: dict[str, Any], catalogue: Catalogue) -> str:
    facts = catalogue.facts([node]).filter(pl.col("predicate") != TYPE).head(_PREVIEWED)
    rows = []
    for (_, name), cells in _cells(facts, catalogue).items():
        texts = (shortened(str(cell.get("name") or next(iter(cell.values()))), 200) for cell in cells)
        rows.append(f'<tr><th scope="row">{escape(readable(name))}</th><td>{escape("; ".join(texts))}</td></tr>')
    title, types = escape(card["name"]), ", ".join(kind["name"] for kind in card["type"])
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
        f"<h1>{title}</h1><p>{escape(types)} · {escape(node)}</p><table>{''.join(rows)}</table></html>"
    )


def _cells(facts: pl.DataFrame, catalogue: Catalogue) -> defaultdict[tuple[str, str], list[dict[str, Any]]]:
    cards = catalogue.cards(facts.filter(pl.col("datatype").is_null())["object"].unique().to_list())
    cells = defaultdict(list)
    for subject, predicate, text, datatype in facts.select("subject", "predicate", "object", "datatype").rows():
        card = cards.get(text) if datatype is None else None
        cells[subject, predicate].append({"id": card["id"], "name": card["name"]} if card else _literal(text, datatype))
    return cells


def _literal(text: str, datatype: str | None) -> dict[str, Any]:
    """Text, unless OpenRefine can hold the value exactly: it reads 32 bits, and dates only with a zone."""
    kind = (datatype or "").removeprefix(XSD)
    if re.fullmatch(r"int|long|short|\w*[iI]nteger", kind) and re.fullmatch(r"[+-]?[0-9]{1,9}", text):
        return {"int": int(text)}
    if kind in ("decimal", "double", "float") and re.fullmatch(_NUMBER, text):
        return {"float": float(text)}
    return {"date": text} if kind == "dateTime" and re.fullmatch(_DATE_TIME, text, re.ASCII) else {"str": text}
