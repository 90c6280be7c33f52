"""An explanation for a terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kglink.explain import phrases
from kglink.explain.explanation import Explanation

# The brackets keep the diff readable in a file, and for those who cannot tell red from green.
_MARKS = {"same": ("{}", ""), "del": ("[-{}-]", "red"), "ins": ("{{+{}+}}", "green")}
_COLOURS = {"agrees": "green", "linked": "green", "respelt": "green", "similar": "yellow", "conflicts": "red"}


def show(explanation: Explanation, console: Console) -> None:
    console.print(_text(phrases.headline(explanation), "bold green" if explanation.linked else "bold red"))
    for side, name in phrases.entities(explanation):
        console.print(_text(f"  {side}  {name}"), soft_wrap=True)
    console.print(_text(explanation.decision.summary), soft_wrap=True)
    if explanation.counterfactual:
        heading, diffs, rest = phrases.change(explanation)
        console.print(Text("\n" + heading, "bold"))
        table = _table("property", "diff", show_header=False)
        for name, diff in diffs:
            marked = (_text(_MARKS[mark][0].format(text), _MARKS[mark][1]) for mark, text in diff)
            table.add_row(_text(name), Text(" ").join(marked))
        _print(table, console, rest)
    if explanation.evidence:
        lines, *remarks = phrases.evidence_lines(explanation)
        console.print()
        table = _table(*phrases.Line._fields, show_header=True)
        for weight, status, *texts in lines:
            table.add_row(Text(weight, justify="right"), Text(status, _COLOURS.get(status, "")), *map(_text, texts))
        _print(table, console, *remarks)


def _text(text: str, style: str = "") -> Text:
    """Never read as markup. Control characters in users' data would drive the terminal."""
    return Text("".join(character if character.isprintable() else " " for character in text), style)


def _table(*columns: str, show_header: bool) -> Table:
    table = Table(box=None, show_header=show_header, header_style="dim", pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column in ("weight", "status"))
    return table


def _print(table: Table, console: Console, *remarks: str) -> None:
    console.print(Padding.indent(table, 2))
    for remark in filter(None, remarks):
        console.print(Padding.indent(Text(remark, "dim"), 2))
