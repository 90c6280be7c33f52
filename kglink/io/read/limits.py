"""Limits on what a file may ask of the machine. All are far above real use; docs/inputs.md lists them."""

from kglink.core.errors import InputError

MEGABYTE = 2**20

LITERAL_BYTES = 16 * MEGABYTE  # the size of pyoxigraph's buffer
NESTING = 200
ENTITY_CHARACTERS = 100_000
COMPRESSION_RATIO = 500
COMPRESSION_ALLOWANCE = 32 * MEGABYTE  # small files may have any ratio
COLUMNS = 20_000
SHEET_CELLS = 50_000_000


def too_long(where: str) -> InputError:
    return InputError(f"{where}: a value is longer than the limit of {LITERAL_BYTES // MEGABYTE} MB. Remove or cut it.")


def too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested deeper than the limit of {NESTING} levels. Export it in a flatter form.")


def too_sparse(where: str) -> InputError:
    return InputError(f"{where} spans more than the limit of {SHEET_CELLS:,} cells. Delete any stray cells.")


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > COMPRESSION_ALLOWANCE + COMPRESSION_RATIO * packed:
        limit = f"the limit of {COMPRESSION_RATIO} times its size"
        raise InputError(
            f"{name} unpacks to more than {limit}. If you trust it, unpack it yourself and give that file."
        )
