"""A command's result as a table, in a file or on standard output."""

import sys
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from kglink.cli.display import say
from kglink.cli.outputs import refuse_overwriting
from kglink.io.write import check_destination, write_table
from kglink.io.write.tables import TABLE_WRITERS


def check_table(output: Path | None, inputs: Iterable[str | Path | None]) -> None:
    if output:
        refuse_overwriting([output], inputs)
        check_destination(output, table_only=True)


def deliver(table: pl.DataFrame, output: Path | None) -> None:
    if output:
        write_table(table, output)
        say(f"Wrote {output}.")
    else:
        TABLE_WRITERS[".tsv"](table, sys.stdout.buffer)
        sys.stdout.flush()
