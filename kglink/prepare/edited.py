"""The tables of aligned properties and of transformations that users edit and give back."""

from collections.abc import Collection
from difflib import get_close_matches

import polars as pl

from kglink.core.graph import Graph
from kglink.core.text.normalize import fold
from kglink.io.read.plain_tables import edited_numbers, read_edited, refuse_rows
from kglink.prepare.schema import PROPERTY_COLUMNS
from kglink.prepare.transforms import NAMES, RULE_COLUMNS

MATCH = 0.5  # the probability from which two properties correspond
_YES, _NO = ("true", "yes", "1", "x"), ("false", "no", "0")


def read_properties(data: object, source: Graph, target: Graph) -> pl.DataFrame:
    """A user's table or frame of aligned properties, as `align_properties` gives them, but only the matches.

    A row with no probability is certain. A row below 0.5 is left out.
    """
    name, rows = read_edited(data, ["source", "target"], ["probability", "inverse"])
    inverse = pl.col("inverse").str.to_lowercase()
    rows = rows.with_columns(edited_numbers(name, rows, "probability").fill_null(1.0))
    refuse_rows(
        name, rows.filter(~pl.col("probability").is_between(0, 1)), "has a probability outside 0 to 1. Correct it"
    )
    refuse_rows(name, rows.filter(~inverse.is_in(_YES + _NO)), "has an unclear 'inverse'. Write true or false")
    rows = rows.filter(pl.col("probability") >= MATCH).with_columns(inverse.is_in(_YES).fill_null(False))
    for side, graph in (("source", source), ("target", target)):
        check_property_names(name, rows, side, graph.name, graph.predicates.to_list())
    return rows.select(*PROPERTY_COLUMNS).unique(["source", "target"], keep="first", maintain_order=True)


def check_property_names(table: str, rows: pl.DataFrame, column: str, owner: str, known: Collection[str]) -> None:
    unknown = rows.filter(~pl.col(column).is_in(list(known)))
    if len(unknown):
        near = get_close_matches(unknown[column][0], known, 3) or list(known)[:10]
        refuse_rows(
            table, unknown, f"names '{unknown[column][0]}', which {owner} has no values for. Try: {', '.join(near)}"
        )


def read_transformations(data: object, source: Graph) -> pl.DataFrame:
    """A user's table or frame of rules, as `mine_transformations` gives them, with the phrases folded.

    A null `property` stands for every property. A rule with no score has 1, and so comes before most mined ones.
    A rule for `NAMES` may have no `to`, and then leaves the phrase out.
    """
    name, rows = read_edited(data, ["from", "to"], ["property", "score", "support"], may_be_empty="to")
    is_omission = pl.col("property").eq_missing(NAMES) & (pl.col("to").fill_null("") == "")
    rows = rows.with_columns(is_omission=is_omission)
    refuse_rows(name, rows.filter(pl.col("to").is_null(), ~is_omission), "has no 'to'. Fill it in or remove the row")
    rows = rows.with_columns(
        fold(rows["from"]),
        fold(rows["to"].fill_null("")),
        edited_numbers(name, rows, "score").fill_null(1.0),
        edited_numbers(name, rows, "support").fill_null(0).cast(pl.Int64, strict=False),
    )
    wordless = rows.filter((pl.col("from") == "") | (pl.col("to") == "") & ~pl.col("is_omission"))
    refuse_rows(
        name, wordless, "has a phrase with no letter or digit. Punctuation is always ignored, so remove the row"
    )
    check_property_names(name, rows, "property", source.name, [*source.predicates, NAMES])
    return rows.select(*RULE_COLUMNS).unique(["property", "from", "to"], keep="first", maintain_order=True)
