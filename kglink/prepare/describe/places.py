"""Where each entity is, from latitudes and longitudes or from points."""

import polars as pl

from kglink.core.records import PATH_STEP
from kglink.core.text.normalize import term_words
from kglink.core.vocabulary import terms_with_role

_DEGREES = r"[+-]?\d{1,3}(?:\.\d+)?"
_WKT_POINT = rf"(?i)^(?:<[^>]*CRS84>\s*)?point\s*\(\s*(?<longitude>{_DEGREES})\s+(?<latitude>{_DEGREES})\s*\)$"
_PLAIN_POINT = rf"^(?<latitude>{_DEGREES})[ ,]+(?<longitude>{_DEGREES})$"
_PROPERTY_WORDS = {
    "Latitude": r"\b(?:lat|latitude)$",
    "Longitude": r"\b(?:lon|lng|long|longitude)$",
    "LatitudeLongitude": r"\b(?:coordinates|lat ?lo?ng?)$",
}


class Places:
    """Reads places from the values of these properties."""

    def __init__(self, properties: pl.Series) -> None:
        last = properties.str.split(PATH_STEP).list.last()
        words = term_words(last)
        self._roles = {
            role: (last.is_in(terms_with_role(role)) | words.str.contains(pattern)).to_numpy()
            for role, pattern in _PROPERTY_WORDS.items()
        }

    def of(self, values: pl.DataFrame, entities: int) -> pl.DataFrame:
        """`latitude` and `longitude` for each entity, null unless it has both."""
        properties = values["property"].to_numpy()
        having = {role: plays[properties] for role, plays in self._roles.items()}
        having["Shape"] = values["raw"].str.ends_with(")").to_numpy()
        nowhere = pl.DataFrame(schema={"latitude": pl.Float64, "longitude": pl.Float64}).clear(entities)
        if not any(rows.any() for rows in having.values()):
            return nowhere
        located = pl.concat(
            [
                values.filter(having["Latitude"]).select("entity", latitude="number"),
                values.filter(having["Longitude"]).select("entity", longitude="number"),
                _points(values.filter(having["LatitudeLongitude"]), _PLAIN_POINT),
                _points(values.filter(having["Shape"]), _WKT_POINT),
            ],
            how="diagonal",
        )
        latitude, longitude = pl.col("latitude"), pl.col("longitude")
        is_real = (latitude.abs() <= 90) & (longitude.abs() <= 180)
        is_real &= (latitude != 0) | (longitude != 0)  # 0, 0 is a filler
        found = located.group_by("entity").agg(latitude.median(), longitude.median()).filter(is_real)
        return pl.DataFrame([column.scatter(found["entity"], found[column.name]) for column in nowhere])


def _points(rows: pl.DataFrame, pattern: str) -> pl.DataFrame:
    parsed = rows.select("entity", pl.col("raw").str.extract_groups(pattern).struct.unnest())
    return parsed.select("entity", pl.col("latitude", "longitude").cast(pl.Float64))
