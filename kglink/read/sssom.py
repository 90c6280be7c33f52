"""What SSSOM adds to a table of pairs: ids abbreviated by the prefixes in its metadata, and denials."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from kglink.errors import InputError
from kglink.read.files import File
from kglink.read.verdicts import Wanted
from kglink.vocabulary import (
    DIFFERENT_FROM,
    EQUIVALENT_CLASS,
    EQUIVALENT_PROPERTY,
    PREFIXES,
    SAME_AS,
    SKOS,
)

EQUIVALENCES = [SAME_AS, EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, SKOS + "exactMatch"]

_NO_PARTNER = "sssom:NoTermFound"
# A spreadsheet pads these lines with separators, and puts quotes around some.
_ABOVE_THE_HEADER = re.compile(
    rb'(?:\xef\xbb\xbf)?((?:(?:"?#[^\r\n]*|[\t,; ]*)(?:\r\n|\r(?!\n)|\n))*)(?=[^\r\n]*\bpredicate_id\b)'
)


def split_metadata(file: File) -> tuple[str, File]:
    """The lines above an SSSOM table's header, and the file with them blanked. Other tables have none."""
    data = file.stream.read()
    above = _ABOVE_THE_HEADER.match(data)
    lines = above[1].splitlines() if above else []
    rest = b"\n" * len(lines) + data[above.end() :] if above else data
    return b"\n".join(lines).decode(errors="replace"), replace(file, stream=io.BufferedReader(io.BytesIO(rest)))


def mappings(name: str, rows: pl.DataFrame, metadata: str, wanted: Wanted) -> pl.DataFrame:
    """The `wanted` ones of `rows`, with whole IRIs. They have `source`, `target`, `predicate` and `modifier`."""
    if len(odd := rows.filter(pl.col("modifier").str.to_lowercase() != "not")):
        problem = f"the predicate_modifier '{odd['modifier'][0]}' is unknown"
        raise InputError(f"{name}, row {odd['row'][0]}: {problem}. Write Not, or leave it empty.")
    stated = _metadata(name, metadata)
    prefixes = _declared(stated.get("curie_map")) | PREFIXES
    chosen = re.findall(r"link predicate: <([^>]+)>", str(stated.get("comment")))  # as `kglink.write.sssom` states it
    linking = [*EQUIVALENCES, *(set(chosen) - {DIFFERENT_FROM})]
    rows = rows.with_columns(predicate=expanded(rows["predicate"], prefixes))
    predicate, is_denied = pl.col("predicate"), pl.col("modifier").is_not_null()
    is_match = ~is_denied & predicate.is_in(linking)
    is_rejected = pl.when(is_denied).then(predicate.is_in([*linking, SKOS + "closeMatch"]))
    is_wanted = {
        "matches": is_match,
        "rejected": is_rejected.otherwise(predicate == DIFFERENT_FROM),
        "all": pl.lit(True),
    }
    rows = rows.filter(is_wanted[wanted], *(pl.col(side).ne_missing(_NO_PARTNER) for side in ("source", "target")))
    for side in ("source", "target"):
        prefix = pl.col(side).str.extract(r"^([^:]+):(?:[^/]|/[^/]|$)")  # a whole IRI is wrong here, but clear
        if len(unknown := rows.filter(~prefix.is_in([*prefixes, "urn"]))):
            raise InputError(
                f"{name}, row {unknown['row'][0]}: the prefix of '{unknown[side][0]}' is not declared. "
                "Add it to the curie_map, at the top of the file or in the .sssom.yml file beside it."
            )
    return rows.drop("modifier").with_columns(
        expanded(rows[side], prefixes).alias(side) for side in ("source", "target")
    )


def expanded(names: pl.Series, prefixes: dict[str, str]) -> pl.Series:
    parts = names.str.splitn(":", 2).struct.unnest()
    namespaces = parts[:, 0].replace_strict(prefixes, default=None, return_dtype=pl.String)
    return (namespaces + parts[:, 1]).fill_null(names)


def _metadata(name: str, metadata: str) -> dict[str, Any]:
    import yaml

    lines = (line.rstrip("\t,; ") for line in metadata.splitlines())
    text = "\n".join((line[2:-1].replace('""', '"') if line.startswith('"') else line[1:]) for line in lines)
    beside = Path(re.sub(r"(\.sssom)?\.[ct]sv(\.\w+)?$", "", name) + ".sssom.yml")
    try:
        if not text.strip() and beside.is_file():
            name, text = str(beside), beside.read_text("utf-8-sig")
        values = yaml.load(text, yaml.BaseLoader)  # all text, and no objects
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"Cannot read the metadata of {name}: {reason}. It must be YAML, with no free comments."
        ) from None
    return values if isinstance(values, dict) else {}


def _declared(prefixes: object) -> dict[str, str]:
    return (
        {key: space for key, space in prefixes.items() if isinstance(space, str)} if isinstance(prefixes, dict) else {}
    )
