"""Where no property goes by a familiar word for a name, the other input shows which one it is."""

import polars as pl

from kglink.core.cache import cached
from kglink.core.records import Records
from kglink.core.text import terms

MIN_OVERLAP = 0.25
_STATED = ""  # stands for the names of an input that needs no guess


def better_guesses(source: Records, target: Records) -> list[str | None]:
    """For each side, a property whose words fit the other's names better than its first guess does, if there is one."""
    sides = source, target
    if all(len(side.name_candidates) < 2 for side in sides):
        return [None, None]
    ours, theirs = map(_vocabularies, sides)
    overlap = pl.len() / (pl.col("size").first() * pl.col("size_target").first()).sqrt()
    best = (
        ours.join(theirs, on="term", suffix="_target")
        .group_by("path", "path_target")
        .agg(overlap=overlap, merit=(pl.col("merit").first() * pl.col("merit_target").first()).sqrt())
        .filter(pl.col("overlap") >= MIN_OVERLAP)
        .sort(-pl.col("overlap") * pl.col("merit"), "path", "path_target")
    )
    if best.is_empty():
        return [None, None]
    taken = ([_STATED, *side.properties.gather(side.name_roles["property"])] for side in sides)
    return [None if path in own else path for path, own in zip(best.row(0), taken, strict=False)]


@cached
def _vocabularies(records: Records) -> pl.DataFrame:
    """The `term` of each word under each candidate `path`, with its `merit` and its `size` in words."""
    if records.name_candidates:
        merits = pl.DataFrame(list(records.name_candidates.items()), ["path", "merit"], orient="row")
        paths = records.properties.to_frame("path").with_row_index("property").join(merits, on="path")
        texts = records.values.join(paths, on="property", how="semi")
    else:
        paths = pl.select(property=pl.lit(0, pl.UInt32), path=pl.lit(_STATED), merit=1.0)
        texts = records.names.with_columns(property=pl.lit(0, pl.UInt32))
    letters = texts.with_columns(pl.col("text").str.extract_all(r"[a-z]{2,}").list.join(" "))
    words = terms.words(letters).select("property", "term").unique()
    return words.with_columns(size=pl.len().over("property").cast(pl.Float64)).join(paths, on="property")
