"""The command line. A command is a line of `COMMANDS` and a module of that name with a function `run`."""

import atexit
import ctypes
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from kglink.core.errors import KglinkError

# glibc would give each freed array back to the system, and a run would spend a tenth of its time on page faults.
# These are M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC = {-1: 2**28, -3: 2**25, -8: 1}
COMMANDS = {
    "link": "Link the entities that two inputs share.",
    "dedupe": "Find the duplicates within one input.",
    "index": "Prepare a large input once, for many runs.",
    "publish": "Bring a graph of a triple store in line with a file of links.",
    "decide": "Record that two entities of a project are the same, or different.",
    "undo": "Undo a decision.",
    "decisions": "List or export a project's decisions.",
    "queue": "List the pairs that most need a decision.",
    "audit": "Measure the precision of a project's links on a random sample.",
    "diff": "List the links that changed since a project's last run, with causes.",
    "runs": "List a project's runs.",
    "serve": "Link, review and publish in a browser, and answer OpenRefine.",
    "explain": "Say why two entities are linked or not, and what would change that.",
    "schema": "Find the columns, properties and classes that correspond.",
    "transforms": "Find the spellings that mean the same.",
    "union": "Rank the tables that can be stacked under a table.",
    "train-columns": "Adapt the column networks to your own tables.",
    "evaluate": "Score links against known right ones.",
    "demo": "Link two sample graphs and query them as one.",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    if arguments is None:
        _own_the_process()
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would write a file in a code page that lacks most letters
    try:
        _app(arguments[0] if arguments else None)(arguments, prog_name="kglink")
    except (KglinkError, OSError) as error:
        from kglink.cli.display import say

        if isinstance(error, KglinkError):
            say(f"Error: {error}")
        elif "Broken pipe" not in str(error):  # a reader such as `head` has had enough. polars gives no errno
            say(f"Error: {error}. Any output is incomplete.")
        try:
            sys.stdout.flush()
        except OSError:  # Python would complain again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def _own_the_process() -> None:
    """A third of a second for each command, by means that a library may not use."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # kglink has threads of its own, and these would only spin
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _MALLOC.items():
            tune(option, value)


def _app(chosen: str | None) -> typer.Typer:
    """Only the chosen command is imported, and only its help is drawn by Rich: `kglink --help` waits for neither."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if chosen in COMMANDS else None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_root)
    for name, summary in COMMANDS.items():
        run = import_module(f"kglink.cli.{name.replace('-', '_')}").run if name == chosen else _listed_only
        app.command(name, short_help=summary)(run)
    return app


def _listed_only() -> None:
    raise typer.BadParameter("Put the command first: kglink COMMAND ...")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"kglink {version('kglink')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version and exit."),
) -> None:
    """Find the entities that two knowledge graphs share, and link them with owl:sameAs."""
