"""Which values are identifiers: their form tells, or their property does, or they have too many digits for chance."""

import polars as pl

from kglink.core.records import PATH_STEP
from kglink.core.text.identifiers import SCHEMES, WEB, canonical
from kglink.core.text.normalize import local_names, term_words, unescaped
from kglink.core.vocabulary import terms_with_role

_IN_WIKIDATA = {number: name for name, scheme in SCHEMES.items() for number in scheme.wikidata}
_BY_NAME = {word: name for name, scheme in SCHEMES.items() for word in (name, *scheme.other_names)}
_SCHEME_WORDS = rf"\b({'|'.join(_BY_NAME)}) ?(?:1[03]|id|identifier|number|no|nr|code|ur[il]|iri|print|online)?s?$"
_IDENTITY_WORDS = r"^(?:has )?(?:identifier|same as|exact match|(?:db )?xref)$"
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


def with_schemes(values: pl.DataFrame, properties: pl.Series) -> pl.DataFrame:
    """Parsed `values`, with what their properties tell of their `scheme` and so of their spelling."""
    steps = properties.str.split(PATH_STEP)
    told = schemes(steps.list.last()).fill_null(schemes(steps.list.first()))
    rows = told.is_not_null().gather(values["property"]).arg_true()
    if rows.is_empty():
        return values
    scheme, raw, named = pl.col("scheme").cast(pl.String), pl.col("raw"), pl.col("named")
    is_address = raw.str.contains(WEB)
    found = values[rows].with_columns(row=rows, named=told.gather(values["property"].gather(rows)))
    found = found.filter(scheme.fill_null("") == "", is_address | (named != "") & raw.str.contains(r"\d"))
    place = unescaped(found["raw"]).str.to_lowercase().str.replace(WEB, "").str.replace(r"[/#][^/#]*[/#]?$", "")
    found = found.with_columns(scheme=pl.when(is_address).then(place).otherwise(named))
    bare = found.select(pl.when(is_address | pl.col("number").is_not_null()).then("text").otherwise(raw)).to_series()
    changed = {"scheme": found["scheme"].cast(pl.Categorical), "text": canonical(found["scheme"], bare)}
    changed |= {name: found[name].clear(len(found)) for name in ("number", "year", "month", "day")}
    return values.with_columns(values[name].clone().scatter(found["row"], new) for name, new in changed.items())
