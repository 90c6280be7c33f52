"""Identifiers in one spelling, whether they are written bare, in groups, with a prefix or as a resolver's IRI."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kglink.core.text.normalize import fold, unescaped


class Scheme(NamedTuple):
    resolver: str  # a pattern for what stands between `https://www.` and the identifier
    wikidata: tuple[str, ...] = ()  # the properties that hold it there
    other_names: tuple[str, ...] = ()


SCHEMES = {
    "doi": Scheme(r"(?:dx\.)?doi\.org/", ("P356",)),
    "orcid": Scheme(r"orcid\.org/", ("P496",)),
    "isni": Scheme(r"isni\.org/(?:isni/)?|isni\.oclc\.org/isni/", ("P213",)),
    "isbn": Scheme(r"isbnsearch\.org/isbn/|(?:search\.)?worldcat\.org/isbn/", ("P212", "P957")),
    "issn": Scheme(r"(?:portal\.)?issn\.org/resource/issn(?:-l)?/", ("P236",), ("eissn", "pissn", "issnl")),
    "viaf": Scheme(r"viaf\.org/(?:[a-z]{2}/)?viaf/", ("P214",)),
    "gnd": Scheme(r"(?:d-nb\.info|lobid\.org)/gnd/", ("P227",)),
    "lccn": Scheme(r"id\.loc\.gov/(?:authorities/(?:names/|subjects/)?|rwo/agents/)|lccn\.loc\.gov/", ("P244",)),
    "ror": Scheme(r"ror\.org/", ("P6782",)),
    "geonames": Scheme(r"(?:sws\.)?geonames\.org/", ("P1566",), ("geoname",)),
    "wikidata": Scheme(r"wikidata\.org/(?:entity|wiki)/", (), ("qid",)),
    "ulan": Scheme(r"vocab\.getty\.edu/(?:page/)?ulan/", ("P245",)),
    "tgn": Scheme(r"vocab\.getty\.edu/(?:page/)?tgn/", ("P1667",)),
    "aat": Scheme(r"vocab\.getty\.edu/(?:page/)?aat/", ("P1014",)),
    "pmid": Scheme(r"pubmed\.ncbi\.nlm\.nih\.gov/|ncbi\.nlm\.nih\.gov/pubmed/", ("P698",), ("pubmed",)),
    "imdb": Scheme(r"imdb\.com/(?:title|name)/", ("P345",)),
}

WEB = r"(?i)^https?://(?:www\.)?"
_PREFIXED = rf"^(?:urn:|info:)?(?<scheme>{'|'.join(SCHEMES)})(?:-?1[03]\b)?[:/ ]+(?<local>[a-z]{{0,3}}\d.*)$"
_RESOLVED = "|".join(f"^(?:{scheme.resolver})" for scheme in SCHEMES.values())
_DOI = r"^10\.\d{4,9}(?:/|%2[fF])\S+$"
_GROUPED_ISBN = r"^(?:97[89][- ]?)?\d{1,5}[- ]\d{1,7}[- ]\d{1,7}[- ][\dxX]$|^97[89]-?\d{10}$|^\d{9}[xX]$"
_GROUPED_ISNI = r"^000\d(?:[- ]\d{4}){2}[- ]\d{3}[\dxX]$"
_COMPACT = r"^(?<scheme>[A-Za-z]{2,12}):[A-Za-z]?\d{5,}$"  # such as GO:0005840
_OBO = r"^purl\.obolibrary\.org/obo/([a-z]+)_"
_LOCAL_CODE = r"^(?<scheme>[^?]+)[/#](?<local>[a-z]{0,10}[-_:]?(?:\d-?){5,}[a-z]?)$"
_SPELT_OUT = "|".join(
    [r"(?i)^https?://\S+$", _RESOLVED, _PREFIXED, _DOI, _GROUPED_ISBN, _GROUPED_ISNI, _COMPACT]
).replace("(?<scheme>", "(?:")
_ISBN_10 = r"^\d{9}[\dx]$"


def shows_scheme(raw: pl.Expr) -> pl.Expr:
    """The texts that `read_identifiers` can read: Web addresses, and identifiers whose form tells what they are."""
    return raw.str.contains(_SPELT_OUT)


def read_identifiers(raw: pl.Series) -> pl.DataFrame:
    """The canonical `text` of each, and its `scheme`. That is null for a Web address that holds no code."""
    whole, local, scheme = pl.col("whole"), pl.col("local"), pl.col("scheme")
    plain = unescaped(raw).str.to_lowercase().str.replace(WEB, "").str.strip_chars_end("/#")
    resolved = pl.coalesce(
        pl.when(whole.str.contains(f"^(?:{known.resolver}).*\\d")).then(pl.lit(name)) for name, known in SCHEMES.items()
    )
    after_resolver = whole.str.replace(_RESOLVED, "")
    page = after_resolver.str.replace(r"(?:[/#?].*|\.(?:html|rdf|json)|-agent|-place)$", "")
    prefixed, coded = (whole.str.extract_groups(pattern).struct for pattern in (_PREFIXED, _LOCAL_CODE))
    is_isbn = whole.str.contains(_GROUPED_ISBN) & whole.str.count_matches(r"[\dx]").is_in([10, 13])
    readings = [
        (resolved, pl.when(resolved == "doi").then(after_resolver).otherwise(page)),
        (prefixed.field("scheme"), prefixed.field("local")),
        (pl.when(whole.str.contains(_DOI)).then(pl.lit("doi")), whole),
        (pl.when(is_isbn).then(pl.lit("isbn")), whole),
        (pl.when(whole.str.contains(_GROUPED_ISNI)).then(pl.lit("")), whole.str.replace_all("[- ]", "")),
        (whole.str.extract(_COMPACT), whole),
        (whole.str.extract(_OBO), whole.str.replace(r"^.*/", "")),
        (coded.field("scheme"), coded.field("local")),
    ]
    found = (
        plain.to_frame("whole")
        .lazy()
        .select(
            scheme=pl.coalesce(name for name, _ in readings),
            local=pl.coalesce(*(pl.when(name.is_not_null()).then(rest) for name, rest in readings), whole),
        )
        .collect()
    )
    return found.select(scheme, text=pl.lit(canonical(found["scheme"], found.select(local).to_series())))


def canonical(schemes: pl.Series, bare: pl.Series) -> pl.Series:
    """The one spelling of identifiers whose schemes are known."""
    text, scheme = pl.col("text"), pl.col("scheme")
    joined = text.str.replace_all(" ", "", literal=True)
    # A spreadsheet drops leading zeros, and a catalogue writes the binding after an ISBN.
    isbn = joined.str.extract(r"^(\d{13}|\d{7,9}[\dx])(?:$|\D)").str.zfill(10)
    spelt = pl.DataFrame({"scheme": schemes, "text": fold(bare)}).select(
        pl.when(scheme == "isbn")
        .then(isbn.fill_null(text))
        .when(scheme.is_in(["isni", "orcid"]))
        .then(joined.str.zfill(16))
        .when(scheme == "issn")
        .then(joined.str.zfill(8))
        .when(scheme.is_in(["lccn", "gnd"]))
        .then(joined)
        .otherwise(text)
    )
    texts = spelt.to_series().rename("text")
    return as_isbn_13(texts).zip_with(schemes.eq_missing("isbn"), texts)


def as_isbn_13(texts: pl.Series) -> pl.Series:
    """Ten characters that pass as an ISBN become the thirteen digits of the same book. Other texts stay."""
    rows = texts.str.contains(_ISBN_10.replace(r"\d", "[0-9]")).arg_true()
    if rows.is_empty():
        return texts
    short = texts.gather(rows)
    characters = np.frombuffer(short.str.join("").item().encode("ascii"), np.uint8).reshape(-1, 10)
    digits = np.minimum(characters - ord("0"), 10).astype(np.int32)
    is_valid = digits @ np.arange(10, 0, -1) % 11 == 0
    check = -(9 + 3 * 7 + 8 + digits[:, :9] @ np.resize([3, 1], 9)) % 10
    long = "978" + short.str.head(9) + pl.Series(check).cast(pl.String)
    return texts.clone().scatter(rows.filter(is_valid), long.filter(is_valid))
