"""`kglink demo`"""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from kglink.cli.display import ProgressBars
from kglink.cli.summary import summarize

_LINKS_SHOWN = 8


def run() -> None:
    """Link a library's catalogue to an encyclopedia, and answer a question that needs both. Nothing is written."""
    from kglink import demo

    console = Console(markup=False, highlight=False)
    console.print(f"$ kglink link {demo.LIBRARY} {demo.ENCYCLOPEDIA}", soft_wrap=True)
    with ProgressBars() as progress:
        found = demo.run_demo(progress)
    summarize(found.result)
    links = found.result.to_polars().select("source_label", "target_label", "probability")
    sample = links.gather_every(max(1, len(links) // _LINKS_SHOWN)).rows()
    rows = [(source, target, f"{probability:.2f}") for source, target, probability in sample]
    console.print("\nSome of the links:", _table(("library", "encyclopedia", "probability"), rows))
    console.print("Both graphs and the links are now in an Oxigraph store in memory.")
    console.print(f"{demo.QUESTION}\n\n{demo.QUERY}", soft_wrap=True)
    console.print(_table(found.columns, found.answers))


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    return table
