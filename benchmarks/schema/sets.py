"""Real pairs of tables with their matching columns, by source, and the sources that training must not see."""

import tomllib
from dataclasses import dataclass, field
from itertools import combinations, product
from pathlib import Path

import polars as pl

LABELS = tomllib.loads(Path(__file__).with_name("labels.toml").read_text("utf-8"))
# Training sees no table of these sets, nor of their families.
HELD_OUT_LINKS = ("cities-geonames", "lahman-chadwick", "mame-nointro", "whitney-nga")

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    source: pl.DataFrame
    target: pl.DataFrame
    gold: set[Pair]
    debatable: set[Pair] = field(default_factory=set)

    def renamed(self, ours: dict[str, str], theirs: dict[str, str]) -> "Case":
        """With the columns in the order of the two mappings."""
        pairs = ({(ours.get(a, a), theirs.get(b, b)) for a, b in own} for own in (self.gold, self.debatable))
        return Case(self.name, self.source[list(ours)].rename(ours), self.target[list(theirs)].rename(theirs), *pairs)


def held_out(data: Path) -> dict[str, list[Case]]:
    return {
        "Auto-Join": [labelled(data / "joins" / name) for name in LABELS["joins"]],
        "link sets": [labelled(data / "link" / name) for name in HELD_OUT_LINKS],
        "musicians": published(data, "musicians-*"),
        "soccer": soccer(data),
    }


def read_table(path: Path, rows: int | None = None) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False, n_rows=rows)


def published(data: Path, pattern: str) -> list[Case]:
    return [
        Case(folder.name, *_tables(folder), {tuple(line.split("\t")) for line in _lines(folder / "gold.tsv")})
        for folder in sorted((data / "schema").glob(pattern))
    ]


def labelled(folder: Path, *, keep_ids: bool = False) -> Case:
    source, target = (table if keep_ids else table.drop("id") for table in _tables(folder))
    if folder.name in LABELS["same_headers"]:
        return Case(folder.name, source, target, {(name, name) for name in source.columns if name != "id"})
    labels = LABELS[folder.parent.name][folder.name]
    pairs = ({tuple(label.split(sign)) for label in labels if sign in label} for sign in (" = ", " ~ "))
    return Case(folder.name, source, target, *pairs)


def soccer(data: Path) -> list[Case]:
    """Every two squad lists of Pham et al. Their one label for teams is split into clubs and countries."""
    columns = pl.read_parquet(data / "columns/columns.parquet").filter(corpus="soccer")
    is_club = pl.col("column_name").str.to_lowercase().is_in(["club", "cb"])
    columns = columns.with_columns(label=pl.when(is_club).then(pl.lit("club")).otherwise("label"))
    tables = [own for own in columns.partition_by("table") if len(own) > 1]
    cases = []
    for one, other in combinations(tables, 2):
        pairs = product(*(own.select("column_name", "label").rows() for own in (one, other)))
        gold = {(ours[0], theirs[0]) for ours, theirs in pairs if ours[1] == theirs[1]}
        cases.append(Case(f"{one['table'][0]}, {other['table'][0]}", side_by_side(one), side_by_side(other), gold))
    return cases


def side_by_side(columns: pl.DataFrame) -> pl.DataFrame:
    """Columns of the corpus as a table. Each was sampled alone, so a row's values do not belong together."""
    values = dict(columns.select("column_name", "values").rows())
    height = max(map(len, values.values()))
    return pl.DataFrame({name: own + [None] * (height - len(own)) for name, own in values.items()})


def _tables(folder: Path) -> list[pl.DataFrame]:
    return [read_table(folder / f"{side}.csv.gz") for side in ("source", "target")]


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()
