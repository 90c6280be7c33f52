"""Where each entity is, from latitudes and longitudes or from points."""

import polars as pl

from kglink.model.records import PATH_STEP
from kglink.text.normalize import term_words
from kglink.vocabulary import terms_with_role

_DEGREES = r"[+-]?\d{1,3}(?:\.\d+)?"
_WKT_POINT = rf"(?i)^(?:<[^>]*CRS84>\s*)?point\s*\(\s*(?<longitude>{_DEGREES})\s+(?<latitude>{_DEGREES})\s*\)$"
_PLAIN_POINT = rf"^(?<latitude>{_DEGREES})[ ,]+(?<longitude>{_DEGREES})$"


def places(properties: pl.Series, values: pl.DataFrame) -> pl.DataFrame:
    """`entity`, `latitude` and `longitude`, for the entities that have both."""
    last = properties.str.split(PATH_STEP).list.last()
    words = term_words(last)

    def having(role: str, pattern: str) -> pl.DataFrame:
        return values.filter(pl.lit(last.is_in(terms_with_role(role)) | words.str.contains(pattern)).gather("property"))

    def points(rows: pl.DataFrame, pattern: str) -> pl.DataFrame:
        parsed = rows.select("entity", pl.col("raw").str.extract_groups(pattern).struct.unnest())
        return parsed.select("entity", pl.col("latitude", "longitude").cast(pl.Float64))

    located = pl.concat(
        [
            having("Latitude", r"\b(?:lat|latitude)$").select("entity", latitude="number"),
            having("Longitude", r"\b(?:lon|lng|long|longitude)$").select("entity", longitude="number"),
            points(having("LatitudeLongitude", r"\b(?:coordinates|lat ?lo?ng?)$"), _PLAIN_POINT),
            points(values.filter(pl.col("raw").str.ends_with(")")), _WKT_POINT),
        ],
        how="diagonal",
    )
    latitude, longitude = pl.col("latitude"), pl.col("longitude")
    return (
        located.group_by("entity")
        .agg(latitude.median(), longitude.median())
        .filter(latitude.abs() <= 90, longitude.abs() <= 180, (latitude != 0) | (longitude != 0))  # 0, 0 is a filler
    )
