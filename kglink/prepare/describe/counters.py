"""Row numbers and serial keys. Two inputs that both count from 1 agree on them by accident."""

from dataclasses import replace

import polars as pl

from kglink.core.cache import cached
from kglink.core.records import Records
from kglink.core.text import terms
from kglink.core.text.normalize import term_words
from kglink.core.text.values import LIKE_A_YEAR

MIN_VALUES = 5
DENSITY = 0.4  # of the numbers between the least and the greatest, those that occur
VOUCHED = 0.9  # of the pairs with the same number, those that must share something else
RARE = 5
_YEAR_WORDS = r"(?:year|jahr|annee|\bann?o|jaar|date|season)\b"  # a run of years looks just like a counter


def without_counters(source: Records, target: Records) -> tuple[Records, Records, list[str]]:
    """Both inputs less the counters that they seem to share by accident, and those properties' names.

    A counter stays where the entities with the same number nearly always share a rare word or value too.
    """
    counted = _counters(source), _counters(target)
    pairs = counted[0].join(counted[1], on="text", suffix="_target")
    if pairs.is_empty():
        return source, target, []
    ours, theirs = _rare_terms(source), _rare_terms(target)
    alike = pairs.join(ours, on="entity").join(theirs, left_on=["entity_target", "term"], right_on=["entity", "term"])
    properties = ["property", "property_target"]
    vouched = alike.group_by(properties).agg(vouched=pl.col("entity").n_unique())
    kept = (
        pairs.group_by(properties)
        .len()
        .join(vouched, on=properties)
        .filter(pl.col("vouched") >= VOUCHED * pl.col("len"))
    )
    sides, names = [], []
    for records, side in zip((source, target), properties, strict=True):
        dropped = pairs.join(kept, on=side, how="anti")[side].unique().sort()
        sides.append(_without(records, dropped.to_list()) if len(dropped) else records)
        names += records.properties.gather(dropped).to_list()
    return sides[0], sides[1], sorted(set(names))


@cached
def _without(records: Records, properties: list[int]) -> Records:
    return replace(records, values=records.values.filter(~pl.col("property").is_in(properties)))


@cached
def _counters(records: Records) -> pl.DataFrame:
    """The values of the properties that give each entity another of nearly consecutive numbers, such as `inv 17`."""
    text, number = pl.col("text"), pl.col("count")
    says_year = pl.lit(term_words(records.properties).str.contains(_YEAR_WORDS)).gather("property")
    values = records.values.filter(~(says_year & LIKE_A_YEAR)).select(
        "entity", "property", "text", count=text.str.extract(r"^[a-z ]{0,12}(\d{1,15})$").cast(pl.Int64)
    )
    is_counter = (
        (number.count() >= pl.max_horizontal(MIN_VALUES, 0.95 * pl.len()))
        & (text.n_unique() >= 0.98 * pl.len())
        & (number.n_unique() >= DENSITY * (number.max() - number.min() + 1))
    )
    counters = values.group_by("property").agg(is_counter=is_counter).filter("is_counter")
    return values.join(counters, on="property", how="semi").drop("count")


@cached
def _rare_terms(records: Records) -> pl.DataFrame:
    others = records.values.join(_counters(records), on="property", how="anti").select("entity", "text")
    texts = pl.concat([others, records.names.select("entity", "text")])
    found = pl.concat([terms.words(texts), texts.select("entity", term=pl.col("text").hash())]).unique()
    return found.filter(pl.len().over("term") <= RARE)
