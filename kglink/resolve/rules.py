"""Reads the conditions of `--require`: SQL over `source.PROPERTY`, `target.PROPERTY` and `distance_km`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import polars as pl

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.rules import Operands, Path, Rule
from kglink.core.settings import Settings
from kglink.core.text.normalize import fold
from kglink.features.similarities import kilometres
from kglink.io.read.conditions import expression, read_as, typed_for, unclear_numbers
from kglink.prepare.describe.choices import stated_values
from kglink.prepare.describe.placeholders import COMMON_FILLERS
from kglink.progress import SILENT, Progress

DISTANCE = "distance_km"
_SIDES = ("source", "target")
_PLACES = ("source's place", "target's place")
_MENTION = re.compile(
    rf"""'[^']*'|\b(?P<side>source|target)\.(?:"(?P<quoted>(?:[^"]|"")+)"|(?P<bare><[^\s<>]+>|\w+(?::\w+)?))"""
    rf"""|"[^"]*"|\b(?P<distance>{DISTANCE})\b""",
    re.IGNORECASE,
)
_DATE = r"^(-?\d{4})-\d\d(?:-\d\d(?:[T ][\d:.]+)?)?(?:Z|[+-]\d\d:\d\d)?$"
_MIDNIGHT = r"^(-?\d{4}-\d\d-\d\d)(?:[T ]00:00(?::00(?:\.0+)?)?)?(?:Z|[+-]\d\d:\d\d)?$"
_ADVICE = """It is SQL, such as: source.land = target.country, or abs(source."year of birth" - target.born) <= 2"""


@dataclass(frozen=True, eq=False)
class _Test:
    """Each mention of a property is read in one way for a whole run, whatever pairs are asked about."""

    condition: str
    test: pl.Expr
    mentions: dict[str, str]  # the operand that each stands for
    types: dict[str, pl.DataType]
    in_years: set[str]  # the mentions in which a date counts as its year
    or_as_text: bool = False  # where a value is no number, such as one postcode among many

    def texts(self, cells: pl.DataFrame) -> pl.DataFrame:
        return cells.select(
            (_years(cells[name]) if mention in self.in_years else cells[name]).alias(mention)
            for mention, name in self.mentions.items()
        )

    def typed(self, texts: pl.DataFrame) -> list[pl.Series]:
        return [read_as(_years(text) if (to := self.types[text.name]).is_numeric() else text, to) for text in texts]

    def __call__(self, cells: pl.DataFrame) -> pl.Series:
        texts, cells = self.texts(cells), _with_distance(cells)
        with _explained(self.condition):
            readings = [self.typed(texts), *([texts.get_columns()] if self.or_as_text else [])]
            verdicts = (cells.with_columns(own).with_columns(holds=self.test)["holds"] for own in readings)
            return pl.select(pl.coalesce(verdicts)).to_series()


def check_conditions(settings: Settings) -> None:
    """Before the inputs are read."""
    for condition in settings.require:
        _parsed(condition)


def read_rules(
    settings: Settings, graphs: Sequence[Graph], entities: Sequence[pl.DataFrame], progress: Progress = SILENT
) -> tuple[Rule, ...]:
    """`entities` are those of each side's Records. The same ones twice stand for one input."""
    is_within, rules = entities[0] is entities[1], []
    for condition in settings.require:
        (test, mentions), flag = _parsed(condition), f"--require {condition}"
        paths: dict[str, Path | None] = {}
        ends: tuple[Operands, Operands] = {}, {}
        for name in dict.fromkeys(mentions.values()):
            end = int(name.startswith("target"))
            id_column = settings.target_id if end and not is_within else settings.source_id
            paths[name], values = stated_values(graphs[end], entities[end], name.partition(".")[2], flag, id_column)
            ends[end][name] = as_operand(values, condition)
        for end, name in enumerate(_PLACES if DISTANCE in test.meta.root_names() else ()):
            paths[name], ends[end][name] = None, places(entities[end])
            if ends[end][name].is_empty():
                problem = f"{graphs[end].name} gives no latitudes and longitudes, or they are ignored"
                raise InputError(f"{problem}. {flag} needs them.")
        every = ends[0] | ends[1]
        ready = _with_types(condition, test, mentions, every, progress)
        rules.append(Rule(condition, ready, paths, (every, every) if is_within else ends, is_within))
    return tuple(rules)


def as_operand(values: pl.DataFrame, condition: str) -> pl.DataFrame:
    """From each `entity` and `text`. A placeholder is missing unless it is quoted, and a date at midnight is a date."""
    text = values["text"].str.strip_chars()
    is_missing = text.is_in(["", "-", "?"]) | fold(text).is_in(COMMON_FILLERS)
    is_missing &= ~text.str.to_lowercase().is_in(re.findall("'([^']+)'", condition.lower()))
    found = values.select(pl.col("entity").cast(pl.Int64), value=text.str.replace(_MIDNIGHT, "$1"))
    return found.filter(~is_missing).unique(maintain_order=True)


def places(entities: pl.DataFrame) -> pl.DataFrame:
    located = entities.with_row_index("entity").drop_nulls("latitude")
    return located.select(pl.col("entity").cast(pl.Int64), value=pl.struct("latitude", "longitude"))


def _parsed(condition: str) -> tuple[pl.Expr, dict[str, str]]:
    """The condition with a name of its own for each mention of a property, and the operand that each stands for."""
    mentions: dict[str, str] = {}

    def rewritten(token: re.Match[str]) -> str:
        if not token["side"]:
            return DISTANCE if token["distance"] else token[0]
        name = f"{token['side'].lower()}." + (token["bare"] or token["quoted"].replace('""', '"'))
        mentions[mention := f"{re.sub(r'[^ 0-9A-Za-z]', '_', name)} ({len(mentions) + 1})"] = name
        return f'"{mention}"'

    with _explained(condition):
        test = expression(_MENTION.sub(rewritten, condition), "--require")
    named = test.meta.root_names()
    if (stray := [name for name in named if name not in {*mentions, DISTANCE}]) or not named:
        found = f"'{stray[0]}' without its input" if stray else "no property"
        advice = f"Write source.PROPERTY, target.PROPERTY or {DISTANCE}, and put text in 'single' quotes."
        raise InputError(f"--require {condition} names {found}. {advice}")
    return test, mentions


def _with_types(condition: str, test: pl.Expr, mentions: dict[str, str], operands: Operands, say: Progress) -> _Test:
    distinct = [values["value"].unique(maintain_order=True).rename(name) for name, values in operands.items()]
    most = max(2, *map(len, distinct))
    cells = pl.DataFrame([values.extend_constant(None, most - len(values)) for values in distinct])
    years = {mention for mention, name in mentions.items() if cells[name].str.contains(r"^\d{4}$").any()}
    ready = _Test(condition, test, mentions, {}, _beside(years, test))
    texts = _with_distance(cells).with_columns(ready.texts(cells).get_columns())
    with _explained(condition):
        typed = typed_for(test, texts, texts)
        _check_each_row_alone(test, typed, condition)
    ready = replace(ready, types={mention: typed[mention].dtype for mention in mentions})
    with suppress(pl.exceptions.PolarsError):
        if not re.search("[<>]|between", _MENTION.sub("", condition).lower().replace("<>", "")):
            ready = replace(ready, or_as_text=texts.select(test).dtypes == [pl.Boolean])
    for read in ready.typed(ready.texts(cells)):
        name, lost = mentions[read.name], texts[read.name].filter(read.is_null()).drop_nulls()
        if len(unclear := unclear_numbers(texts[read.name], read)):
            advice = "Write numbers with a decimal point and no thousands marks."
            raise InputError(f"--require cannot tell which number '{unclear[0]}' is, in {name}. {advice}")
        kind = "number" if read.dtype.is_numeric() else "date" if read.dtype.is_temporal() else "truth value"
        if len(lost) and not read.count():
            raise InputError(
                f"--require {condition} needs a {kind} in {name}, but it has values like '{lost[0][:80]}'."
            )
        if len(lost) and not ready.or_as_text:
            say.note(f"Values of {name} that are no {kind} break no rule: {len(lost):,}, such as '{lost[0][:80]}'.")
    return ready


def _check_each_row_alone(test: pl.Expr, typed: pl.DataFrame, condition: str) -> None:
    """With a function such as MAX, a pair's answer would depend on the pairs that it was asked with."""
    is_counting = re.search(r"(?i)\b(?:count|over)\s*\(", _MENTION.sub("", condition))
    if is_counting or (test.meta.root_names() and len(typed.select(test)) != len(typed)):
        raise InputError(f"--require {condition} sums up many pairs. Give a condition on one pair.")
    for part in test.meta.pop():
        _check_each_row_alone(part, typed, condition)


def _beside(years: set[str], test: pl.Expr) -> set[str]:
    """The mentions that are compared directly with each other, where one of them has bare `years`."""
    parts = test.meta.pop()
    columns = {part.meta.output_name() for part in parts if part.meta.is_column()}
    return (columns if len(columns) > 1 and columns & years else set()).union(*(_beside(years, p) for p in parts))


def _years(text: pl.Series) -> pl.Series:
    return text.str.replace(_DATE, "$1")


def _with_distance(cells: pl.DataFrame) -> pl.DataFrame:
    if _PLACES[0] not in cells.columns:
        return cells
    distance = kilometres(*(cells[name].struct.unnest().to_numpy() for name in _PLACES))
    return cells.with_columns(pl.Series(DISTANCE, distance, nan_to_null=True))


@contextmanager
def _explained(condition: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        problem = re.sub("unable to parse .*", "it cannot be parsed", str(error).splitlines()[0])
        raise InputError(f"Cannot use --require {condition}: {problem}. {_ADVICE}") from None
