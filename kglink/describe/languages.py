"""Text is compared within one language wherever that is possible: German `Gift` is not English `gift`."""

from dataclasses import replace

import polars as pl

from kglink.model.records import Records


def in_shared_languages(records: Records, other: Records) -> Records:
    """Drop translations that `other` has no use for, from entities that also have text in one of its languages."""
    spoken = other.names["language"]
    if (spoken == "").sum() >= len(spoken) / 10:  # untagged text may be in any language
        return records
    language = pl.col("language")
    is_shared = language.is_in(spoken.unique().implode()) & (language != "")

    def kept(frame: pl.DataFrame, *group: str) -> pl.DataFrame:
        return frame.filter(is_shared | (language == "") | ~is_shared.any().over(group))

    return replace(records, names=kept(records.names, "entity"), values=kept(records.values, "entity", "property"))
