"""Ways in which two publishers write the same rows differently without either being wrong."""

import numpy as np
import polars as pl

_RESPELLINGS = [
    (r"^(.+) (\S+)$", "$2, $1"),
    (r"^(\w)\S* (.+)$", "$1. $2"),
    (r"^(\w)\S* (?:.+ )?(\S+)$", "$2 $1"),
    (r"^(\S+ \S+) .+$", "$1"),
    (r"^(\S+) (.+)$", "$1 M. $2"),
    (r"^(.+)$", "$1 (entry)"),
]


def restyled(sides, telling, same, random):
    """The first `same` rows of the two tables are the same things; the later ones are lookalikes, row by row."""
    if random.random() < 0.35:
        sides = _with_codes(sides, telling, same, random)
    if random.random() < 0.3:
        sides = [sides[0], _remeasured(sides[1], random)]
    if random.random() < 0.3:
        sides = [sides[0], _respelt(sides[1], telling, random)]
    return [_wordy(side, telling, random) if random.random() < 0.25 else side for side in sides]


def _with_codes(sides, telling, same, random):
    """A catalogue number, in a column of its own or in the name. Most lookalikes have neighbouring numbers."""
    rows, digits = len(sides[0]), random.integers(3, 7)
    prefixes = ["".join(random.choice(list("abcdefghkmprstx"), random.choice([0, 2, 2, 3]))) for _ in range(6)]
    prefix, number = random.choice(prefixes, rows), random.integers(10 ** (digits - 1), 10**digits, rows)
    step = np.where(random.random(rows) < 0.7, random.integers(1, 9, rows), random.integers(9, 10**digits, rows))
    renumbered = (np.arange(rows) >= same) | (random.random(rows) < random.choice([0, 0.05, 0.2]))
    coded = []
    for side, numbers in zip(sides, (number, number + step * renumbered), strict=True):
        gap, ending = random.choice(["", "", "-", " "]), random.choice(["", "", "", "b", "-us"])
        code = pl.Series(
            f"{start}{gap * bool(start)}{n}{ending * (random.random() < 0.4)}"
            for start, n in zip(prefix, numbers, strict=True)
        )
        in_column, in_name = (random.random(rows) < share for share in random.permutation([0, 0.5, 0.9, 1])[:2])
        name = pl.concat_str(telling, pl.when(pl.Series(in_name)).then(code), separator=" ", ignore_nulls=True)
        coded.append(side.with_columns(name.alias(telling), code=pl.when(pl.Series(in_column)).then(code)))
    return coded


def _remeasured(table, random):
    """Measures in another unit, or taken at another time."""
    for column in table:
        numbers = column.str.replace_all(",", "").cast(pl.Float64, strict=False)
        if numbers.count() > len(table) / 2 and numbers.median() > 20 and not 1000 < numbers.median() < 2100:
            drift = np.exp(random.normal(0, random.choice([0, 0.02, 0.2]), len(table)))
            numbers *= pl.Series(drift * random.choice([1, 1, 0.3048, 60]))
            table = table.with_columns(numbers.round(2).cast(pl.String))
    return table


def _respelt(table, telling, random):
    """Every name turned round, cut short or qualified in the same way."""
    pattern, spelling = random.choice(_RESPELLINGS)
    return table.with_columns(pl.col(telling).str.replace(pattern, spelling))


def _wordy(table, telling, random):
    """Names that take in other cells, which may then be gone, and stock phrases."""
    others = [name for name in table.columns if name not in (telling, "code")]
    taken = [name for name in others if random.random() < 0.35]
    words = table.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series().str.split(" ").explode()
    stock = words.sample(random.choice([5, 30, 300]), with_replacement=True, seed=0).to_numpy()
    padding = pl.Series(" ".join(random.choice(stock, n)) for n in random.poisson(random.choice([1, 2, 5]), len(table)))
    parts = [pl.col(telling), padding, *(pl.when(pl.Series(random.random(len(table)) < 0.7)).then(n) for n in taken)]
    name = pl.concat_str([parts[place] for place in random.permutation(len(parts))], separator=" ", ignore_nulls=True)
    return table.with_columns(name.alias(telling)).drop(name for name in taken if random.random() < 0.5)
