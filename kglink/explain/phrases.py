"""An explanation in few words, which the terminal and the page each dress in their own way."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from rapidfuzz.distance import Indel

from kglink.core.records import INVERSE_STEP, PATH_STEP
from kglink.core.text.normalize import MAX_TEXT_LENGTH
from kglink.explain.edits import Edit
from kglink.linker.matcher.record import NAME_IN_IRI

if TYPE_CHECKING:
    from kglink.explain.explanation import Evidence, Explanation

ROWS = 8  # of evidence, and of edits
_LENGTH = 70
_CONTEXT = 4  # unchanged words beside a change
_BETTER_WITHOUT = "* This agrees, so it is no reason for doubt. kglink just scores the other facts higher without it."

Mark = Literal["same", "del", "ins"]
Diff = list[tuple[Mark, str]]


class Line(NamedTuple):
    weight: str
    status: str
    property: str
    source: str
    target: str


def shortened(text: str, length: int = _LENGTH) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def entity(node: str, label: str | None) -> str:
    return f'{node} "{shortened(label)}"' if label and label != node else node


def headline(explanation: "Explanation") -> str:
    answer = "Linked" if explanation.linked else "Not linked"
    if explanation.decision.reason == "reviewer":
        return f"{answer}, by review. The run gave it {explanation.probability:.2f}"
    return f"{answer}, probability {explanation.probability:.2f}"


def entities(explanation: "Explanation") -> list[tuple[str, str]]:
    ends = {"source": explanation.source, "target": explanation.target}
    return [(side, entity(node, explanation.labels[side].get(node))) for side, node in ends.items() if node is not None]


def evidence_lines(explanation: "Explanation") -> tuple[list[Line], str, str]:
    """The weightiest evidence, a remark on the rest, and a footnote."""
    lines = [_line(item, explanation) for item in explanation.evidence[:ROWS]]
    rest = max(len(explanation.evidence) - ROWS, 0) + explanation.omitted
    return lines, f"and {rest:,} more" if rest else "", _BETTER_WITHOUT * any("*" in line.weight for line in lines)


def change(explanation: "Explanation") -> tuple[str, list[tuple[str, Diff]], str]:
    """A heading for the counterfactual, a diff for each property, and a remark on the rest."""
    found = explanation.counterfactual
    assert found
    outcome = "not be linked" if explanation.linked else "be linked"
    count = "one edit" if found.size == 1 else f"{found.size:,} edits"
    heading = f"It would {outcome} (probability {found.probability:.2f}) after {count}:"
    diffs = [(_subject(edit), _diff(edit, explanation)) for edit in found.edits[:ROWS]]
    return heading, diffs, f"and {len(found.edits) - ROWS:,} more" if len(found.edits) > ROWS else ""


def _subject(edit: Edit) -> str:
    return f"rival in the {edit.side}" if edit.kind == "entity" else _property(edit.property, edit.inward)


def _property(name: str | None, inward: bool = False) -> str:
    """An IRI by its end, and a column as it is."""
    if name == NAME_IN_IRI:
        return "(name in IRI)"
    steps = (
        re.sub(rf"^(\{INVERSE_STEP}?)\w+:\S*[/#:](?=[^/#])", r"\1", step) for step in (name or "").split(PATH_STEP)
    )
    return shortened("/".join(steps), 40) + " of" * inward


def _name(node: str | None, side: str, explanation: "Explanation") -> str:
    return shortened(explanation.labels[side].get(node, node)) if node else ""


def _line(item: "Evidence", explanation: "Explanation") -> Line:
    names = dict.fromkeys(_property(name, item.inward) for name in (item.property, item.target_property) if name)
    status, texts = (
        item.apart or item.status.replace("_", " "),
        (shortened(item.source or ""), shortened(item.target or "")),
    )
    if item.kind == "neighbour":
        status = {"agrees": "linked", "conflicts": "not linked"}.get(status, status)
        texts = _name(item.source, "source", explanation), _name(item.target, "target", explanation)
    weight = "" if item.weight is None else f"{round(item.weight, 1) + 0.0:+.1f}"
    weight += "*" * (item.status == "agrees" and weight.startswith("-"))
    return Line(weight, "respelt" if item.kind == "transformation" else status, " ~ ".join(names), *texts)


def _diff(edit: Edit, explanation: "Explanation") -> Diff:
    if edit.kind == "value":
        return list(_word_diff(edit.before or "", edit.after or ""))
    if edit.kind == "entity" and edit.before:
        return [("del", entity(edit.before, explanation.labels[edit.side].get(edit.before)))]
    is_link, diff = edit.kind == "link", Diff()
    if is_link:
        diff.append(("same", _name(edit.neighbour, "source", explanation)))
    ends: dict[Mark, str | None] = {"del": edit.before, "ins": edit.after}
    for mark, node in ends.items():
        if name := _name(node, "target" if is_link else "source", explanation):
            diff.append((mark, f"linked to {name}" if is_link else name))
    return diff


def _word_diff(before: str, after: str) -> Iterator[tuple[Mark, str]]:
    old, new = before[:MAX_TEXT_LENGTH].split(), after[: 2 * MAX_TEXT_LENGTH].split()
    for is_same, run in groupby(Indel.opcodes(old, new), lambda part: part.tag == "equal"):
        parts = list(run)
        gone, come = old[parts[0].src_start : parts[-1].src_end], new[parts[0].dest_start : parts[-1].dest_end]
        if is_same:
            words = [*gone[:_CONTEXT], "…", *gone[-_CONTEXT:]] if len(gone) > 2 * _CONTEXT + 1 else gone
            yield "same", " ".join(map(shortened, words))
            continue
        if gone:
            yield "del", shortened(" ".join(gone), 2 * _LENGTH)
        if come:
            yield "ins", shortened(" ".join(come), 2 * _LENGTH)
