"""Checks on a command's output files, made before the long work starts."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kglink.errors import OutputError


def refuse_overwriting(outputs: Sequence[Path], inputs: Iterable[str | Path | None]) -> None:
    """Stop if an output is one of the inputs, or another output, under whatever name."""
    files = [Path(name) for name in inputs if name is not None and "://" not in str(name)]
    for position, output in enumerate(outputs):
        if any(_same_file(output, file) for file in files):
            raise OutputError(f"{output} is an input of this run, and would be overwritten. Choose another output.")
        if any(_same_file(output, earlier) for earlier in outputs[:position]):
            raise OutputError(f"{output} is given as an output twice. Give each output its own file.")


def _same_file(first: Path, second: Path) -> bool:
    first, second = first.expanduser(), second.expanduser()
    try:
        return first.samefile(second)
    except OSError:
        return first.resolve() == second.resolve()
