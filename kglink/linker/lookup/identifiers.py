"""The ways in which a target may write the source's identifiers, keys and codes."""

import re

import polars as pl

from kglink.core.graph import Graph
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.core.text.identifiers import read_identifiers, shows_scheme
from kglink.core.vocabulary import STRING, XSD
from kglink.io.sparql.terms import iri, is_iri, literal
from kglink.prepare.describe.choices import stated_values
from kglink.resolve.keys import properties_of

_ADDRESSES = {
    "doi": ("doi.org/{}", "dx.doi.org/{}"),
    "orcid": ("orcid.org/{}",),
    "isni": ("isni.org/isni/{}",),
    "viaf": ("viaf.org/viaf/{}",),
    "gnd": ("d-nb.info/gnd/{}",),
    "lccn": ("id.loc.gov/authorities/names/{}", "id.loc.gov/authorities/subjects/{}"),
    "ror": ("ror.org/{}",),
    "geonames": ("sws.geonames.org/{}/",),
    "wikidata": ("www.wikidata.org/entity/{}",),
    "ulan": ("vocab.getty.edu/ulan/{}",),
    "tgn": ("vocab.getty.edu/tgn/{}",),
    "aat": ("vocab.getty.edu/aat/{}",),
    "pmid": ("pubmed.ncbi.nlm.nih.gov/{}",),
    "imdb": ("www.imdb.com/title/{}/", "www.imdb.com/name/{}/"),
}
HAS_KNOWN_SCHEME = pl.col("scheme") != ""
_IN_FOURS = ("isni", "orcid", "issn")
_CODE = r"^[\w./:-]{4,40}$"
_OBO = "purl.obolibrary.org/obo/"


def spellings(graph: Graph, records: Records, settings: Settings) -> tuple[set[str], set[str]]:
    """Written literals and IRIs that a partner may hold, and the IRIs that it may have itself."""
    found = _identifiers(graph, records, settings).unique().rows()
    texts = {text for row in found for text in _forms(*row)}
    iris = {text for text in texts if re.match("https?://|urn:", text) and is_iri(text)}
    terms = {literal(text, datatype=kind) for text in texts for kind in (None, STRING)}
    terms |= {literal(text, datatype=XSD + "integer") for text in texts if re.fullmatch("[1-9][0-9]{0,17}", text)}
    return terms | set(map(iri, iris)), iris


def _identifiers(graph: Graph, records: Records, settings: Settings) -> pl.DataFrame:
    """`raw`, and any `scheme` with the canonical `text`."""
    values = records.values.filter(pl.lit(records.entities["linkable"]).gather("entity"))
    values = values.with_columns(raw=records.literals["text"].gather(values["literal"]).str.strip_chars())
    raw = pl.col("raw")
    is_code = raw.str.contains(_CODE) & raw.str.contains(r"\d") & pl.col("year").is_null()
    is_code &= ((pl.col("number") % 1 == 0) & (pl.col("number") > 9999)).fill_null(True)
    is_code &= raw.n_unique().over("property") > 0.9 * pl.len().over("property")
    is_sent = is_code | pl.col("scheme").is_not_null()
    if not settings.lookup:  # other codes may be private, as the numbers of phones and patients are
        is_sent &= HAS_KNOWN_SCHEME | shows_scheme(raw)
    parts = [values.filter(is_sent).select(raw, pl.col("scheme").cast(pl.String), "text")]
    others = [] if graph.is_table else [records.entities.filter("linkable")["node"]]
    for key in settings.key:
        others.append(
            stated_values(graph, records.entities, properties_of(key)[0], "--key", settings.source_id)[1]["text"]
        )
    return pl.concat([*parts, *(texts.to_frame("raw").hstack(read_identifiers(texts)) for texts in others)])


def _forms(raw: str, scheme: str | None, text: str) -> set[str]:
    forms = {raw, re.sub("^http:", "https:", raw), re.sub("^https:", "http:", raw)}
    if scheme is None:
        return forms
    joined = text.replace(" ", "")
    bare = {joined, joined.upper()}
    if scheme == "doi":
        bare = {case(doi) for doi in re.findall(r"10\.\d+/\S+", raw) for case in (str, str.upper, str.lower)}
    elif scheme in _IN_FOURS or (not scheme and len(joined) == 16):
        bare |= {gap.join(re.findall("....", joined.upper())) for gap in " -"}
    elif scheme == "isbn":
        bare.add(re.sub(r"[^\dX]", "", raw.upper()))
    elif compact := re.search(rf"(?:^|{_OBO})([A-Za-z]+)[:_](\w+)$", raw):
        bare |= {"{}:{}".format(*compact.groups()), "http://{}{}_{}".format(_OBO, *compact.groups())}
    else:
        bare.add(re.sub(r"^.*[/#:](?=[^/])|/$", "", raw))
    addresses = (address.format(one) for address in _ADDRESSES.get(scheme, ()) for one in bare)
    return forms | bare | {f"{web}://{address}" for address in addresses for web in ("http", "https")}
