"""The links that `--key` makes certain: entities with the same value, however it is spelt."""

from collections.abc import Sequence
from itertools import compress

import polars as pl

from kglink.core.errors import InputError, SettingsError
from kglink.core.graph import Graph
from kglink.core.pairs import Pairs
from kglink.core.records import PATH_STEP, Records
from kglink.core.rules import Rule, breaking
from kglink.core.settings import EXCLUSIVE, Settings
from kglink.core.text.identifiers import as_isbn_13
from kglink.core.text.normalize import fold
from kglink.core.text.values import parse_literals
from kglink.prepare.describe.choices import stated_values
from kglink.prepare.describe.identifiers import Schemes, schemes
from kglink.prepare.describe.placeholders import are_fillers
from kglink.progress import Progress

MOST_HOLDERS = 100  # of one value in one input
_ODDLY_COMMON = 10  # times as many holders as the usual value has
_DUMMY = r"^(?:[0 ]*|[9 ]{5,}|x{2,}|na|nan|nil|missing)$"
_PAIR = ["source", "target"]


def properties_of(key: str) -> tuple[str, str]:
    """One name stands for both sides."""
    names = [name.strip() for name in key.split("=")]
    if len(names) > 2 or not all(names):
        raise SettingsError(f"--key {key} is not of the form SOURCE_PROPERTY=TARGET_PROPERTY, such as isbn=isbn13.")
    return names[0], names[-1]


def keyed_links(
    graphs: Sequence[Graph],
    sides: Sequence[Records],
    settings: Settings,
    rules: Sequence[Rule],
    known: Pairs,
    progress: Progress,
) -> pl.DataFrame:
    """`source` and `target` entities. A pair that has a rival, by a key or a `known` link, is left out."""
    is_within, found = sides[0] is sides[1], []
    for key in settings.key:
        ours, theirs = _terms(key, graphs, sides, settings, progress)
        met = ours.join(theirs, on="term", suffix="_target").rename({"entity": "source", "entity_target": "target"})
        met = met.filter((pl.col("scheme") == pl.col("scheme_target")).fill_null(True))
        met = met.filter(pl.col("source") != pl.col("target")) if is_within else met
        if met.is_empty() and not is_within:
            examples = "' and '".join(side["raw"][0][:80] for side in (ours, theirs))
            progress.note(f"--key {key} gives no link: the inputs share no value. They have values like '{examples}'.")
        found.append(Pairs.of(met["source"], met["target"]))
    pairs = Pairs.union(*found)
    pairs = Pairs.union(pairs[~breaking(rules, pairs)], known)
    table = pl.DataFrame({"source": pairs.source, "target": pairs.target, "is_known": pairs.within(known)})
    single = () if is_within else compress(_PAIR, EXCLUSIVE[settings.cardinality or "one-to-one"])
    has_rival = pl.any_horizontal(False, *(pl.col(end).is_duplicated() for end in single))
    if len(left := table.filter(has_rival, ~pl.col("is_known"))):
        names = "' and '".join(side.entities["node"][left[end][0]] for side, end in zip(sides, _PAIR, strict=True))
        progress.note(
            f"Pairs whose --key is not unique, and which are scored like any other: {len(left):,}, such as '{names}'. "
            "To link them all, give a --cardinality that allows it."
        )
    return table.filter(~has_rival, ~pl.col("is_known")).select(_PAIR)


def _terms(
    key: str, graphs: Sequence[Graph], sides: Sequence[Records], settings: Settings, progress: Progress
) -> list[pl.DataFrame]:
    """For each side: `entity`, `raw`, `term`, and the `scheme` where it is known."""
    ids = settings.source_id, settings.source_id if sides[0] is sides[1] else settings.target_id
    stated = [
        stated_values(graph, side.entities, name, f"--key {key}", id_column)
        for graph, side, name, id_column in zip(graphs, sides, properties_of(key), ids, strict=True)
    ]
    # Where only one property tells the scheme, as in `code=isbn`, the other's values are of it too.
    told = [PATH_STEP.join(step[0] for step in path) for path, _ in stated]
    telling = [path for path in told if schemes(pl.Series(path.split(PATH_STEP))).fill_null("").ne("").any()]
    found, ignored = [], set()
    for graph, (_, values), own in zip(graphs, stated, told, strict=True):
        terms = _spelt(values, telling[0] if telling and own not in telling else own)
        is_placeholder = _are_placeholders(terms)
        if is_placeholder.all():
            raise InputError(f"In {graph.name}, --key {key} has only placeholders, or values that very many share.")
        found.append(terms.filter(~is_placeholder))
        ignored |= set(terms["raw"].filter(is_placeholder))
    if ignored := ignored - {""}:
        progress.note(f"Taken as placeholders, and so as no --key: {', '.join(map(repr, sorted(ignored)[:10]))}.")
    return found


def _spelt(values: pl.DataFrame, path: str) -> pl.DataFrame:
    parsed = parse_literals(values).with_columns(values["entity"], property=pl.lit(0, pl.UInt32))
    read = Schemes(pl.Series([path])).applied(parsed)
    scheme = read["scheme"].cast(pl.String).fill_null(parsed["scheme"].cast(pl.String))
    # Full stops part a shelf mark or an accession number: 1999.10 is not 1999.1, nor 1999.12.3 1999.1.23.
    is_dotted = (scheme.fill_null("") == "") & read["raw"].str.contains(r"^[^/]*\d\.\d*[1-9]")
    joined = as_isbn_13(read["text"].str.replace_all(" ", "", literal=True))
    term = fold(read["raw"]).zip_with(is_dotted, joined.zip_with(scheme.is_not_null(), read["text"]))
    found = read.select("entity", "raw", "text", term=term, scheme=scheme.replace("", None))
    return found.unique(["entity", "term"], keep="first", maintain_order=True)


def _are_placeholders(terms: pl.DataFrame) -> pl.Series:
    """Besides the usual ones: a word where nearly all have digits, and a value that far too many hold."""
    term, holders = pl.col("term"), pl.col("holders")
    is_word = ~term.str.contains(r"\d") & (term.unique().str.contains(r"\d").mean() >= 0.8)
    usual = holders.filter(term.is_first_distinct()).median()
    is_odd = term.str.contains(_DUMMY) | is_word | (holders > pl.min_horizontal(_ODDLY_COMMON * usual, MOST_HOLDERS))
    return terms.with_columns(holders=pl.len().over("term")).select(is_odd).to_series() | are_fillers(terms)
