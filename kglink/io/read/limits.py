"""Limits on what a file may ask of the machine. All are far above real use; docs/inputs.md lists them."""

from kglink.core.errors import InputError

MEGABYTE = 2**20

LITERAL_BYTES = 16 * MEGABYTE  # the size of pyoxigraph's buffer
NESTING = 200
ENTITY_CHARACTERS = 100_000
COMPRESSION_RATIO = 500
COMPRESSION_ALLOWANCE = 32 * MEGABYTE  # small files may have any ratio
SPELLED_OUT_ALLOWANCE, SPELLED_OUT_RATIO = 16 * MEGABYTE, 50  # of RDF with every IRI in full, to its file
COLUMNS = 20_000
SHEET_CELLS = 5_000_000  # a larger table must be filled in proportion to its size
WORKBOOK_ALLOWANCE, WORKBOOK_RATIO = 250 * MEGABYTE, 20  # memory for any workbook, and more for each unpacked byte


def too_long(where: str) -> InputError:
    return InputError(f"{where}: a value is longer than the limit of {LITERAL_BYTES // MEGABYTE} MB. Remove or cut it.")


def too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested deeper than the limit of {NESTING} levels. Export it in a flatter form.")


def too_sparse(where: str) -> InputError:
    return InputError(f"{where} spans millions of cells, nearly all empty. Delete any stray cells far from the table.")


def check_shape(name: str, rows: int, columns: int, size: int) -> None:
    """Every cell of a table takes memory, filled or not. `size` is that of its file, unpacked."""
    if columns > COLUMNS:
        raise InputError(f"{name} has more than the limit of {COLUMNS:,} columns. Check that it is a table.")
    if rows * columns > max(SHEET_CELLS, 10 * size):
        raise too_sparse(name)


def check_spelled_out(name: str, read: int, spelled_out: int) -> None:
    if spelled_out > SPELLED_OUT_ALLOWANCE + SPELLED_OUT_RATIO * read:
        limit = f"the limit of {SPELLED_OUT_RATIO} times its size"
        raise InputError(f"With its IRIs in full, {name} passes {limit}. Shorten its prefixes, or give N-Triples.")


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > COMPRESSION_ALLOWANCE + COMPRESSION_RATIO * packed:
        limit = f"the limit of {COMPRESSION_RATIO} times its size"
        raise InputError(
            f"{name} unpacks to more than {limit}. If you trust it, unpack it yourself and give that file."
        )
