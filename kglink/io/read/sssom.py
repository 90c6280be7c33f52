"""What SSSOM adds to a table of pairs: ids abbreviated by the prefixes in its metadata, and denials."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.errors import InputError
from kglink.core.vocabulary import DIFFERENT_FROM, EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, PREFIXES, SAME_AS, SKOS
from kglink.io.read.verdicts import Wanted, selected
from kglink.progress import Progress

EQUIVALENCES = [SAME_AS, EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, SKOS + "exactMatch"]

_NO_PARTNER = "sssom:NoTermFound"


def mappings(name: str, rows: pl.DataFrame, metadata: str, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    """The `wanted` ones of `rows`, with whole IRIs. They also have `predicate`, `modifier` and `is_possible`."""
    if len(odd := rows.filter(pl.col("modifier").str.to_lowercase() != "not")):
        problem = f"the predicate_modifier '{odd['modifier'][0]}' is unknown"
        raise InputError(f"{name}, row {odd['row'][0]}: {problem}. Write Not, or leave it empty.")
    stated = _metadata(name, metadata)
    prefixes = _declared(stated.get("curie_map")) | PREFIXES
    comment = stated.get("comment")  # `kglink.io.write.sssom` states a chosen predicate there
    chosen = re.findall(r"<([^>]+)>", comment.partition("link predicate: ")[2]) if isinstance(comment, str) else []
    linking = [*EQUIVALENCES, *(set(chosen) - {DIFFERENT_FROM})]
    rows = rows.with_columns(predicate=expanded(rows["predicate"], prefixes))
    predicate, is_denied = pl.col("predicate"), pl.col("modifier").is_not_null()
    is_match = ~is_denied & predicate.is_in(linking) & pl.col("is_possible")
    is_rejected = pl.when(is_denied).then(predicate.is_in([*linking, SKOS + "closeMatch"]))
    label = pl.when(is_match).then(True).when(is_rejected.otherwise(predicate == DIFFERENT_FROM)).then(False)
    rows = rows.filter(*(pl.col(side).ne_missing(_NO_PARTNER) for side in ("source", "target")))
    rows = selected(name, rows.with_columns(label=label), wanted, progress)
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
