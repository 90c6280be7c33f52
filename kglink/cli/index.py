"""`kglink index`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import create_model

from kglink.cli.display import ProgressBars, say
from kglink.cli.options import with_settings
from kglink.core.settings import INDEXING, Settings

_FLAGS: dict[str, Any] = dict.fromkeys(INDEXING, Any)


@with_settings(create_model("Flags", **_FLAGS))
def run(
    data: Annotated[str, typer.Argument(metavar="INPUT", help="Any input of `kglink link`.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder, or an index to update.")
    ] = None,
    *,
    settings: Settings,
) -> None:
    """Prepare INPUT once. FOLDER is then an input like any other, which opens at once.

    With no -o, INPUT is an index, whose cache is made again for this release of kglink.
    """
    from kglink.jobs.index import make_index

    with ProgressBars() as progress:
        index = make_index(data, output, settings, progress)
    say(f"{output or data} holds {index.entities:,} entities.")
    if index.changes:
        say(f"Since the last time: {', '.join(f'{count:,} {kind}' for kind, count in index.changes.items())}.")
