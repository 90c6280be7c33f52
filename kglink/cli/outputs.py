"""Checks on a command's output files, made before the long work starts."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from kglink.errors import OutputError
from kglink.sparql.kinds import as_path, is_url


def refuse_overwriting(outputs: Sequence[Path], inputs: Iterable[str | Path | None]) -> None:
    """Stop if an output is one of the inputs, or another output, under whatever name."""
    places = [as_path(name) for name in inputs if name is not None and not is_url(name)]
    files = places + [Path(match) for place in places for match in glob.glob(str(place), recursive=True)]  # noqa: PTH207
    for position, output in enumerate(outputs):
        if any(_same_file(output, file) for file in files):
            raise OutputError(f"{output} is an input of this run, and would be overwritten. Choose another output.")
        if any(_same_file(folder, place) for folder in Path(os.path.realpath(output)).parents for place in places):
            raise OutputError(f"{output} is inside an input folder, whose files are all read. Choose another output.")
        if any(_same_file(output, earlier) for earlier in outputs[:position]):
            raise OutputError(f"{output} is given as an output twice. Give each output its own file.")


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
