"""Name blank nodes, so that neither their labels in the file nor the order of the triples leaves a trace."""

import polars as pl

from kglink.core.graph import BLANK_PREFIX

_HOPS = 3

_SUBJECT_IS_BLANK = pl.col("subject").str.starts_with(BLANK_PREFIX)
_OBJECT_IS_BLANK = pl.col("object").str.starts_with(BLANK_PREFIX) & pl.col("datatype").is_null()
_ENDS = {"subject": _SUBJECT_IS_BLANK, "object": _OBJECT_IS_BLANK}


def scope_blanks(statements: pl.DataFrame, file_number: int) -> pl.DataFrame:
    """Keep the blank nodes of one file apart from those of the others."""
    return statements.with_columns(
        pl.when(is_blank).then(pl.col(end) + f" {file_number}").otherwise(end) for end, is_blank in _ENDS.items()
    )


def torn_blank(files: list[pl.DataFrame]) -> str | None:
    """A blank label that one file only points to and another describes, as when a dump was cut into pieces."""
    described = [file.filter(_SUBJECT_IS_BLANK)["subject"] for file in files]
    bare = pl.concat(
        file.filter(_OBJECT_IS_BLANK, ~pl.col("object").is_in(own.implode()))["object"]
        for file, own in zip(files, described, strict=True)
    )
    return next(iter(bare.filter(bare.is_in(pl.concat(described).implode()))), None)


def name_blanks(statements: pl.DataFrame, prefix: str) -> pl.DataFrame:
    """Number blank nodes by a hash of their surroundings. Those alike for `_HOPS` hops go by order of appearance."""
    is_touched = statements.select(_SUBJECT_IS_BLANK | _OBJECT_IS_BLANK).to_series()
    if not is_touched.any():
        return statements
    touched = statements.filter(is_touched).unique(maintain_order=True)
    ends = pl.concat(_seen_from(touched, *pair) for pair in (("subject", "object"), ("object", "subject")))
    colours = ends.select("blank", colour=pl.lit(0, pl.UInt64)).unique(maintain_order=True)
    for _ in range(_HOPS):
        coloured = ends.join(colours, left_on="neighbour", right_on="blank", how="left", maintain_order="left")
        colours = coloured.group_by("blank", maintain_order=True).agg(colour=pl.struct("fact", "colour").hash().sum())
    numbers = colours["colour"].rank("ordinal").cast(pl.String)
    names = (colours["blank"], BLANK_PREFIX + prefix + numbers)
    renamed = touched.with_columns(
        pl.when(is_blank).then(pl.col(end).replace(*names)).otherwise(end) for end, is_blank in _ENDS.items()
    )
    return pl.concat([statements.filter(~is_touched), renamed])


def _seen_from(statements: pl.DataFrame, end: str, other: str) -> pl.DataFrame:
    """Each `blank` at this end, a hash of the `fact` without blank labels, and any blank `neighbour`."""
    fact = pl.struct(pl.lit(end), "predicate", pl.when(~_ENDS[other]).then(other), "datatype", "language").hash()
    return statements.filter(_ENDS[end]).select(blank=end, fact=fact, neighbour=pl.when(_ENDS[other]).then(other))
