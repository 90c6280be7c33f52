"""An explanation as a fragment of a page."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

from kglink.explain import phrases

if TYPE_CHECKING:
    from kglink.explain.explanation import Explanation

STYLE = """
.explanation table { border-collapse: collapse }
.explanation th, .explanation td { padding: 0.15em 0.8em 0.15em 0; text-align: left; vertical-align: top }
.explanation td { overflow-wrap: break-word }
.explanation del { background: #ffd7d5; color: #82071e }
.explanation ins { background: #ccf2d4; color: #0a4f22 }
"""


def as_html(explanation: "Explanation") -> str:
    parts = [f"<p><strong>{phrases.headline(explanation)}.</strong> {escape(explanation.decision.summary)}</p>"]
    if explanation.counterfactual:
        heading, diffs, rest = phrases.change(explanation)
        rows = (f'<tr><th scope="row">{escape(name)}</th><td>{_marked(diff)}</td></tr>' for name, diff in diffs)
        parts += [f"<p>{heading}</p>", _table("counterfactual", rows, rest)]
    if explanation.evidence:
        lines, *remarks = phrases.evidence_lines(explanation)
        head = _row("th", map(str.capitalize, phrases.Line._fields))
        parts.append(_table("evidence", [head, *(_row("td", line) for line in lines)], *remarks))
    return f'<div class="explanation">{"".join(parts)}</div>'


def _marked(diff: phrases.Diff) -> str:
    return " ".join(escape(text) if mark == "same" else f"<{mark}>{escape(text)}</{mark}>" for mark, text in diff)


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _table(name: str, rows: Iterable[str], *remarks: str) -> str:
    return f'<table class="{name}">{"".join(rows)}</table>' + "".join(f"<p>{text}</p>" for text in remarks if text)
