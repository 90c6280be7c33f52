"""What commands show on standard error: progress while they run, and messages."""

from types import TracebackType
from typing import TYPE_CHECKING, Self

from rich import progress as bars
from rich.console import Console

from kglink.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from kglink.core.links import Links

# Messages quote users' data, which must not be read as markup.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    """Show a line on standard error. Control characters in quoted data would drive the terminal."""
    _console.print("".join(character if character.isprintable() or character == "\n" else " " for character in message))


class ProgressBars(Progress):
    """A bar for the current step, on a terminal only. Use it as a context manager."""

    def __init__(self) -> None:
        self._bars = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            console=_console,
            transient=True,
            redirect_stdout=False,
            disable=not _console.is_terminal,
        )
        self._name = "Starting"
        self._task = self._bars.add_task(self._name, total=None)

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def step(self, name: str, done: int = 0, total: int | None = None) -> None:
        if name != self._name:
            self._bars.remove_task(self._task)
            self._name, self._task = name, self._bars.add_task(name, total=total)
        self._bars.update(self._task, completed=done, total=total)

    def note(self, message: str) -> None:
        say(f"Note: {message}")


def count_changes(changes: "pl.DataFrame") -> str:
    counts = changes["change"].value_counts().sort("change").rows()
    return ", ".join(f"{count:,} {kind}" for kind, count in counts) or "no change"


def say_effect(before: "Links", after: "Links") -> None:
    """What a decision did to the links."""
    from kglink.core.vocabulary import RELATIONS

    words = {iri: word for word, iri in RELATIONS.items()}
    old, new = (links.table.select("source", "target", "predicate") for links in (before, after))
    for what, ours, theirs in (("Removed", old, new), ("Added", new, old)):
        for source, target, predicate in ours.join(theirs, ours.columns, "anti").rows():
            link = f"{words[predicate]} match from {source} to" if predicate in words else f"link {source} ="
            say(f"{what} the {link} {target}.")
