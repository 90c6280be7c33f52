"""Find the pairs in a table, with or without a header, and leave out those that it marks as no match."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import polars as pl

from kglink.core.errors import InputError
from kglink.core.vocabulary import DIFFERENT_FROM, OWL, PREFIXES, SAME_AS, SKOS
from kglink.io.read.cells import Cells
from kglink.io.read.sssom import EQUIVALENCES, expanded, mappings
from kglink.io.read.verdicts import VERDICT_NAMES, Wanted, is_verdict, label_from, selected
from kglink.progress import Progress

# Column names, in lower case and without spaces or punctuation. The first pair that a header holds is used.
_PAIR_NAMES = [
    (source + suffix, target + suffix)
    for suffix in ("id", "iri", "uri", "")
    for source, target in (("source", "target"), ("subject", "object"), ("left", "right"), ("ltable", "rtable"))
]
_PAIR_NAMES += [("id1", "id2"), ("entity1", "entity2"), ("uri1", "uri2"), ("ida", "idb"), ("from", "to")]
_PROBABILITY_NAMES = ("probability", "confidence", "score")
_PREDICATE_NAMES = ("predicate", "predicateid", "relation")
_IRI_OR_NUMBER = r"^<?\w+:\S|^[0-9]+([.,][0-9]+)?$"
_IRI, _IN_BRACKETS = r"^\w+:\S", r"^<(\w+:[^<> ]+)>$"
_ID_NAME = r"^(id|ID)[A-Z _][A-Za-z _]+$|^[A-Za-z]+[ _](?i:id)$"
DEFUSED = r"""(^|[;\t\r\n])'('*[ "]*[=+\-@])"""  # the inverse of `kglink.io.write.tables`


def pairs_in(cells: Cells, wanted: Wanted, progress: Progress, *, is_text: bool = False) -> pl.DataFrame:
    """`source`, `target`, `label`, and any `probability` and `predicate`. `is_text` says that it was CSV or TSV."""
    if cells.header is None:
        cells = _with_header(cells)
    cells.check_width()
    names = [_key(name) for name in cells.header or [""] * len(cells.columns)]
    is_ours = names[:3] == ["source", "target", "probability"]
    pairs, others = _split(cells if is_ours else _without_brackets(cells), names)
    scores = _first(others, _PROBABILITY_NAMES)
    if scores is not None:
        pairs = pairs.with_columns(probability=_numbers(scores))
    predicates = _first(others, _PREDICATE_NAMES, _is_predicate)
    if predicates is not None:
        pairs = pairs.with_columns(predicate=expanded(predicates, PREFIXES))
    is_possible = pl.lit(True) if scores is None else pl.col("probability").ne_missing(0)
    if {"subjectid", "predicateid"} <= set(names):
        modifier = others.get("predicatemodifier", pl.lit(None, pl.String))
        pairs = pairs.with_columns(modifier=modifier, is_possible=is_possible)
        return _complete(cells, mappings(cells.name, pairs, cells.comments, wanted, progress).drop("is_possible"))
    if is_ours and "cluster" in others:
        pairs = pairs.with_columns(cluster=others["cluster"])
    verdicts = {name: column for name, column in others.items() if name not in _PROBABILITY_NAMES}
    label, is_link = label_from(cells.name, verdicts, wanted), is_possible & (predicates is None or _is_link(is_ours))
    pairs = pairs.with_columns(label=pl.when(~label | is_link).then(label))
    pairs = _complete(cells, selected(cells.name, pairs, wanted, progress))
    if is_ours and is_text:
        return pairs.with_columns(pl.col("source", "target").str.replace_all(DEFUSED, "$1$2"))
    return pairs


def _without_brackets(cells: Cells) -> Cells:
    bare = [column.str.replace(_IN_BRACKETS, "$1") if column.dtype == pl.String else column for column in cells.columns]
    return replace(cells, columns=bare)


def _split(cells: Cells, names: list[str]) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
    """The `source`, `target` and `row` of each pair, and the other columns by name."""
    kept = [n for n, column in enumerate(cells.columns) if column.dtype == pl.String and (names[n] or column.count())]
    source, target = _pair_positions(cells, names, kept)
    pairs = pl.DataFrame({"source": cells.columns[source], "target": cells.columns[target], "row": cells.row_numbers})
    others = {names[n] or f"column {n + 1}": cells.columns[n] for n in kept if n not in (source, target)}
    if cells.header is not None:
        return pairs, others
    others = _named_by_content(others)
    are_iris = all(pairs[end].str.contains(_IRI).all() for end in ("source", "target"))
    if not are_iris and any(name.startswith("column") for name in others):  # the first may count the rows
        raise _unclear_columns(cells)
    return pairs, others


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _first(
    columns: dict[str, pl.Series], names: tuple[str, ...], fits: Callable[[pl.Series], bool] = lambda column: False
) -> pl.Series | None:
    """The column with the first of these `names`, or else the first that `fits`."""
    return next(chain((columns[name] for name in names if name in columns), filter(fits, columns.values())), None)


def _numbers(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)


def _named_pair(names: list[str]) -> tuple[int, int] | None:
    known = [("source", "target"), *_PAIR_NAMES]
    return next(((names.index(a), names.index(b)) for a, b in known if a in names and b in names), None)


def _with_header(cells: Cells) -> Cells:
    rows = cells.top()
    for index, row in enumerate(rows):
        if _named_pair([_key(cell) for cell in row]):
            return cells.below(index)
    titles = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    cells = cells.take(slice(titles, None))
    return cells.below(0) if _starts_with_names(cells) else cells


def _starts_with_names(cells: Cells) -> bool:
    """Whether the first row lacks what all the others have. In doubt it is data: a stray header names nothing."""
    columns = [column for column in cells.columns if column[0] is not None and column[1:].count()]

    def stands_out(look: str) -> list[bool]:
        return [not found[0] and found[1:].all() for found in (column.str.contains(look) for column in columns)]

    if any(re.search(_IRI_OR_NUMBER, column[0]) for column in columns):
        return False
    names_ids = sum(bool(re.search(_ID_NAME, cell)) for cell in cells.row(0)) > 1
    return names_ids or any(stands_out(_IRI_OR_NUMBER)) or sum(stands_out("[0-9]")) > 1


def _pair_positions(cells: Cells, names: list[str], kept: list[int]) -> tuple[int, int]:
    if (named := _named_pair(names)) and set(named) <= set(kept):
        return named
    extras = _PROBABILITY_NAMES + _PREDICATE_NAMES + VERDICT_NAMES
    candidates = [n for n in kept if names[n] not in extras and not _is_predicate(cells.columns[n])]
    if cells.header:
        candidates = [n for n in candidates if cells.header[n]]  # pandas and R write row numbers under no name
    if len(candidates) < 2 or (cells.header and len(candidates) > 2):
        raise _unclear_columns(cells)
    return candidates[0], candidates[1]


def _unclear_columns(cells: Cells) -> InputError:
    advice = "In its first row, name the two columns of ids 'source' and 'target'."
    return InputError(f"Cannot tell which columns of {cells.name} hold the pairs. {advice}")


def _is_predicate(column: pl.Series) -> bool:
    return column.count() > 0 and column.str.contains(f"^(owl:|skos:|{OWL}|{SKOS})[a-z]").all()


def _named_by_content(others: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """With no header, a column of fractions is the probability, and one of 0 and 1 a verdict."""

    def name(column: pl.Series) -> str | None:
        numbers = _numbers(column)
        if numbers.count() == column.count() and numbers.is_between(0, 1).all():
            return "label" if numbers.is_in([0.0, 1.0]).all() else "probability"
        return "predicate" if _is_predicate(column) else "label" if is_verdict(column) else None

    named: dict[str, pl.Series] = {}
    for place, column in others.items():
        named[place if (role := name(column)) is None or role in named else role] = column
    return named


def _is_link(is_ours: bool) -> pl.Expr:
    """kglink's own tables may hold any predicate that the user chose; elsewhere `skos:broadMatch` is no link."""
    predicate = pl.col("predicate").fill_null(SAME_AS)
    return predicate != DIFFERENT_FROM if is_ours else predicate.is_in([*EQUIVALENCES, "=", "sameAs", "exactMatch"])


def _complete(cells: Cells, pairs: pl.DataFrame) -> pl.DataFrame:
    halves = pairs.filter(pl.col("source").is_null() | pl.col("target").is_null())
    if len(halves):
        raise InputError(
            f"{cells.name}, row {halves['row'][0]} lacks one of its two ids. Fill it in or remove the row."
        )
    cells.check_ids(pl.concat([pairs["source"], pairs["target"]]))
    return pairs.drop("row")
