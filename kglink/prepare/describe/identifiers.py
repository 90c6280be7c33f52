"""Which values are identifiers: their form tells, or their property does, or they have too many digits for chance."""

from dataclasses import replace

import polars as pl

from kglink.core.cache import cached
from kglink.core.records import PATH_STEP, Records, distinct_values
from kglink.core.text.identifiers import SCHEMES, WEB, canonical
from kglink.core.text.normalize import local_names, term_words, unescaped
from kglink.core.text.values import parse_literals
from kglink.core.vocabulary import KGLINK, STRING, terms_with_role

OWN_IRI = KGLINK + "iri"

_IN_WIKIDATA = {number: name for name, scheme in SCHEMES.items() for number in scheme.wikidata}
_BY_NAME = {word: name for name, scheme in SCHEMES.items() for word in (name, *scheme.other_names)}
_SCHEME_WORDS = rf"\b({'|'.join(_BY_NAME)}) ?(?:1[03]|id|identifier|number|no|nr|code|ur[il]|iri|print|online)?s?$"
_IDENTITY_WORDS = r"^(?:has )?(?:identifier|same as|exact match|(?:db )?xref)$"
_PAGE_WORDS = r"\b(?:ur[il]|iri|link|id|pid|ee|handle|permalink|page|homepage|website|source)s?$"
_MEASURE_WORDS = (
    r"(?:population|inhabitants|einwohner|area|price|cost|amount|total|\bcount|size|length|duration|weight|revenue|"
    r"budget|gross|income|salary|assets|date|year|time|release|born|died|birth|death|\bdob)s?(?: total)?$"
)
_NORMALIZED = r"/prop/direct-normalized/P\d+$"  # where a Wikibase gives an identifier as an IRI


def schemes(predicates: pl.Series) -> pl.Series:
    """The scheme of each predicate's identifiers: empty where it may be any, and null where it gives none."""
    words, iri = pl.col("words"), pl.col("iri")
    is_general = iri.is_in(terms_with_role("Identifier")) | words.str.contains(_IDENTITY_WORDS)
    frame = pl.DataFrame({"iri": predicates, "words": term_words(predicates), "local": local_names(predicates)})
    return frame.select(
        scheme=pl.coalesce(
            pl.when(iri.str.contains("wikidata.org/")).then(pl.col("local").replace_strict(_IN_WIKIDATA, default=None)),
            words.str.extract(_SCHEME_WORDS).replace(_BY_NAME),
            pl.when(is_general | iri.str.contains(_NORMALIZED)).then(pl.lit("")),
        )
    ).to_series()


class Schemes:
    """Reads identifiers from the values of these properties."""

    def __init__(self, properties: pl.Series) -> None:
        steps = properties.str.split(PATH_STEP)
        self._told = schemes(steps.list.last()).fill_null(schemes(steps.list.first()))
        # An IRI under `country` or `author` identifies something else.
        last = steps.list.last()
        words = term_words(last)
        is_page = last.is_in(terms_with_role("Document")) | words.str.contains(_PAGE_WORDS)
        self._measures = self._told.is_null() & words.str.contains(_MEASURE_WORDS)
        self._refers = self._told.is_null() & ~is_page

    def applied(self, values: pl.DataFrame) -> pl.DataFrame:
        """Parsed `values`, with what their properties tell of their `scheme` and so of their spelling."""
        is_reference = pl.lit(self._refers).gather("property") & (pl.col("scheme") != "")
        rows = values.select(pl.arg_where(is_reference)).to_series()
        rows = rows.filter(values["raw"].gather(rows).str.contains(WEB))
        kept = pl.when(~pl.lit(self._measures).gather("property")).then(values["scheme"].clone().scatter(rows, None))
        values = values.with_columns(scheme=kept)
        rows = self._told.is_not_null().gather(values["property"]).arg_true()
        if rows.is_empty():
            return values
        scheme, raw, named = pl.col("scheme").cast(pl.String), pl.col("raw"), pl.col("named")
        is_address = raw.str.contains(WEB)
        found = values[rows].with_columns(row=rows, named=self._told.gather(values["property"].gather(rows)))
        found = found.filter(scheme.fill_null("") == "", is_address | (named != "") & raw.str.contains(r"\d"))
        place = unescaped(found["raw"]).str.to_lowercase().str.replace(WEB, "").str.replace(r"[/#][^/#]*[/#]?$", "")
        found = found.with_columns(scheme=pl.when(is_address).then(place).otherwise(named))
        bare = found.select(
            pl.when(is_address | pl.col("number").is_not_null()).then("text").otherwise(raw)
        ).to_series()
        changed = {"scheme": found["scheme"].cast(pl.Categorical), "text": canonical(found["scheme"], bare)}
        changed |= {name: found[name].clear(len(found)) for name in ("number", "year", "month", "day")}
        return values.with_columns(values[name].clone().scatter(found["row"], new) for name, new in changed.items())


def with_own_iris(records: Records, other: Records) -> Records:
    """Where the other input cites this authority, as in a column `ror`, each entity's IRI is its identifier."""
    return _with_own_iris(records, cited) if (cited := _cited(other)) else records


@cached
def _cited(records: Records) -> list[str]:
    return sorted(name for name in records.values["scheme"].drop_nulls().unique() if name in SCHEMES)


@cached
def _with_own_iris(records: Records, cited: list[str]) -> Records:
    resolvers = "|".join(SCHEMES[name].resolver for name in cited)
    own = records.entities.select(text="node").with_row_index("entity")
    # A value would make an entity that is only cited seem described.
    own = own.filter(records.is_described & ~records.is_stub).filter(
        pl.col("text").str.contains(f"{WEB}(?:{resolvers})")
    )
    if own.is_empty():
        return records
    literals = own.select("text", datatype=pl.lit(STRING), language=pl.lit(""))
    values = own.select("entity", property=pl.lit(len(records.properties), pl.UInt32))
    values = values.with_row_index("literal", len(records.literals)).hstack(parse_literals(literals))
    return replace(
        records,
        properties=pl.concat([records.properties, pl.Series([OWN_IRI])]),
        values=distinct_values(pl.concat([records.values, values.select(records.values.columns)])),
        literals=pl.concat([records.literals, literals]),
    )
