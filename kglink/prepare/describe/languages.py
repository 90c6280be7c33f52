"""Text is compared within one language wherever that is possible: German `Gift` is not English `gift`."""

from dataclasses import replace

import polars as pl

from kglink.core.cache import cached
from kglink.core.records import AnyRecords, Records
from kglink.core.text.normalize import repaired
from kglink.prepare.describe.name_roles import MAIN


@cached
def languages(records: Records) -> list[str] | None:
    """The languages of the names, or None where many are untagged and so may be in any language."""
    spoken = records.names["language"]
    return None if (spoken == "").sum() >= len(spoken) / 10 else sorted(spoken.unique())


def in_languages(records: AnyRecords, wanted: list[str] | None) -> AnyRecords:
    """Drop the translations that are not `wanted`, from entities that also have text in a language that is."""
    return records if wanted is None else _in_languages(records, wanted)


@cached
def _in_languages(records: AnyRecords, wanted: list[str]) -> AnyRecords:
    language = pl.col("language")
    if records.values["language"].is_in(["", *wanted]).all():
        return records
    is_shared = language.is_in(wanted) & (language != "")

    def kept(frame: pl.DataFrame, *group: str) -> pl.DataFrame:
        return frame.filter(is_shared | (language == "") | ~is_shared.any().over(group))

    return replace(records, names=kept(records.names, "entity"), values=kept(records.values, "entity", "property"))


def differ_in_language(source: Records, target: Records) -> bool:
    """Whether each input names most of its entities in some tagged language, or some script, but not the same one."""
    usual = ((_usual(source, column), column) for column in ("language", "script"))
    return any(ours and (theirs := _usual(target, column)) and not ours & theirs for ours, column in usual)


@cached
def _usual(records: Records, column: str) -> set[str]:
    names = records.names.select("entity", column).filter(pl.lit(records.entities["linkable"]).gather("entity"))
    uses = names.group_by(column).agg(pl.col("entity").n_unique())
    return set(uses.filter(2 * pl.col("entity") > names["entity"].n_unique())[column].cast(pl.String)) - {""}


def by_use(names: pl.DataFrame) -> list[str]:
    """The languages of these names, the commonest first. English wins where translations are about as common."""
    spoken = pl.col("language")
    uses = pl.col("entity").n_unique() * (1 + 0.25 * (spoken.first() == "en"))
    counted = names.filter(spoken != "").group_by("language").agg(uses=uses)
    return counted.sort("uses", "language", descending=[True, False])["language"].to_list()


def labelled_in(records: Records, language: str | None) -> Records:
    """Each entity that has a main name in `language` is shown by it."""
    if not language:
        return records
    is_main = pl.col("property").is_in(records.name_roles.filter(role=MAIN)["property"].implode())
    own = records.values.filter(is_main, language=language.partition("-")[0].lower())
    found = own.select("entity", label=repaired(records.literals["text"].gather(own["literal"])).str.strip_chars())
    found = found.group_by("entity").min()
    label = records.entities["label"].clone().scatter(found["entity"], found["label"])
    return records.shown_as(entities=records.entities.with_columns(label))


def labelled_like(records: Records, other: Records) -> Records:
    """Shown in the language that most of the other input's names are in."""
    return labelled_in(records, next(iter(by_use(other.names.filter("is_main"))), None))
