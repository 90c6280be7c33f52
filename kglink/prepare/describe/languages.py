"""Text is compared within one language wherever that is possible: German `Gift` is not English `gift`."""

from dataclasses import replace

import polars as pl

from kglink.core.records import AnyRecords, Records


def languages(records: Records) -> list[str] | None:
    """The languages of the names, or None where many are untagged and so may be in any language."""
    spoken = records.names["language"]
    return None if (spoken == "").sum() >= len(spoken) / 10 else spoken.unique().to_list()


def in_languages(records: AnyRecords, wanted: list[str] | None) -> AnyRecords:
    """Drop the translations that are not `wanted`, from entities that also have text in a language that is."""
    language = pl.col("language")
    if wanted is None or records.values["language"].is_in(["", *wanted]).all():
        return records
    is_shared = language.is_in(wanted) & (language != "")

    def kept(frame: pl.DataFrame, *group: str) -> pl.DataFrame:
        return frame.filter(is_shared | (language == "") | ~is_shared.any().over(group))

    return replace(records, names=kept(records.names, "entity"), values=kept(records.values, "entity", "property"))
