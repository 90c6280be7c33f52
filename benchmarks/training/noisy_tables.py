"""Linking tasks made from a single real table: two overlapping copies of it, each damaged in its own way.

They add what the benchmark sets are short of: many subjects, and small inputs whose true links agree closely.
"""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.training.house_styles import restyled

ENDINGS = [list("1234"), list("ABCD"), ["II", "III", "IV"], ["(first edition)", "(remake)", "(annex)"]]


def tables(data: Path) -> list[Path]:
    """Tables whose rows are distinct things: Web tables of films, peaks or firms, and one of musicians."""
    return sorted([*data.glob("schema/t2d/train-*/*.csv.gz"), *data.glob("schema/musicians-unionable/source.csv.gz")])


def noisy_tables(path: Path, random: np.random.Generator, *, with_copies: bool):
    """Two frames, and the pairs of their rows that are the same. `with_copies`, the target holds many several times."""
    table = pl.read_csv(path, infer_schema=False).drop("id", strict=False).unique(maintain_order=True)
    table = table.sample(min(len(table), random.choice([12, 25, 45, 90, 2000])), seed=int(random.integers(1000)))
    count = min(max(random.integers(1, 6), int(len(table) * random.choice([0, 0.03, 0.1, 0.2]))), len(table) // 4, 20)
    left, right, table = table[:count], table[count : 2 * count], table[2 * count :]
    telling = max(table.columns, key=lambda name: table[name].str.extract("([a-z].*)").n_unique())
    place = table.columns.index(telling)
    rows = [_lookalikes(*pair, place, random) for pair in zip(left.rows(), right.rows(), strict=True)]
    sides = [pl.concat([table, pl.DataFrame([pair[n] for pair in rows], table.schema, orient="row")]) for n in (0, 1)]
    if random.random() < 0.45:
        sides = restyled(sides, telling, len(table), random)
    elif random.random() < 0.75:  # some rows, with a partner or not, have little but their most telling cell
        if random.random() < 0.3:
            telling, serials = "serial", random.integers(10**7, 10**10, len(table) + 2 * count).astype(str)
            own = serials[:-count] if count else serials, np.delete(serials, slice(len(table), len(table) + count))
            sides = [side.with_columns(serial=numbers) for side, numbers in zip(sides, own, strict=True)]
        is_full = pl.Series(random.random(len(sides[0])) < np.repeat([0.93, 0.5], [len(table), count]))
        is_full |= sides[0][telling].eq(sides[1][telling]).fill_null(False) & pl.Series(
            np.arange(len(is_full)) >= len(table)
        )
        sides = [side.with_columns(pl.when(is_full).then(pl.exclude(telling)).name.keep()) for side in sides]
    if random.random() < 0.12 and not count:
        sides = [side.select(telling) for side in sides]
    noise, same, origin = random.choice([0, 0, 0.03, 0.1, 0.25, 0.4]), len(table), np.arange(len(sides[1]))
    if with_copies:
        noise += 0.2  # an input holds a thing twice because it was written in two ways
        origin = np.repeat(origin, random.geometric(random.choice([0.3, 0.6]), len(origin)))
        relatives = _relatives(table, place, random).select(pl.exclude(set(table.columns) - set(sides[1].columns)))
        sides[1] = pl.concat([sides[1][origin], relatives], how="diagonal")
    copies = np.flatnonzero(origin < same)
    return [_damaged(side, noise, random) for side in sides], list(zip(origin[copies], copies, strict=True))


def _relatives(table, telling, random):
    """Other things that take after rows of `table`, as one paper does after another on its subject."""
    rows, count = table.rows(), int(len(table) * random.choice([0, 0, 0.1, 0.4]))
    made = []
    for model, other in random.integers(len(rows), size=(count, 2)):
        name, stranger = (rows[row][telling] or "" for row in (model, other))
        if len(words := name.split()) > 1 and not set(stranger.split()) & set(words) and stranger:
            kept = [word for word in words if random.random() < 0.65][: len(words) - 1] or words[:1]
            relative = [random.choice(cells, p=[0.3, 0.7]) for cells in np.array([rows[model], rows[other]], object).T]
            relative[telling] = " ".join(kept + list(random.choice(stranger.split(), 1)))
            made.append(relative)
    return pl.DataFrame(made, table.schema, orient="row")


def _lookalikes(left, right, telling, random):
    """Two rows about different things, made to resemble each other in one of the ways that real ones do."""
    left, right, way = list(left), list(right), random.choice(4, p=[0.3, 0.15, 0.2, 0.35])
    if way == 1 and len(left) > 2:  # a third of the cells
        for place in random.permutation(len(left))[: len(left) // 3]:
            right[place] = left[place]
    elif way == 2 and len(left) > 2 and left[telling]:  # namesakes, who keep a cell that tells them apart
        right[telling] = left[telling]
    elif way == 3 and left[telling]:  # two of a series
        endings = ENDINGS[random.integers(len(ENDINGS))]
        right = [ours if random.random() < 0.5 else theirs for ours, theirs in zip(right, left, strict=True)]
        left[telling], right[telling] = (f"{left[telling]} {ending}" for ending in random.permutation(endings)[:2])
    else:  # a word of each cell
        pairs = zip(right, left, strict=True)
        right = [f"{a.rsplit(' ', 1)[0]} {b.split()[-1]}" if a and b and " " in b.strip() else a for a, b in pairs]
    return left, right


def _damaged(table, noise, random):
    columns = [name for name in table.columns if random.random() >= noise / 2] or table.columns
    damaged = {}
    for name in columns:
        rate = noise * random.choice([0, 0.5, 1, 2])
        damaged[name] = [
            _slip(cell, table[name], random) if cell and random.random() < rate else cell for cell in table[name]
        ]
    return pl.DataFrame(damaged, dict.fromkeys(columns, pl.String))


def _slip(cell, column, random):
    words, place = cell.split(), random.integers(len(cell))
    word = random.integers(max(1, len(words)))
    other = column[int(random.integers(len(column)))] or ""
    return random.choice(
        [
            "",
            cell[:place] + cell[place + 1 :],
            cell[:place] + cell[random.integers(len(cell))] + cell[place + 1 :],
            " ".join(words[:word] + words[word + 1 :]) or cell,
            " ".join(words[word:] + words[:word]),
            " ".join(part[0] if number == word else part for number, part in enumerate(words)),
            " ".join(words + other.split()[-1:]),
            other if column.n_unique() < len(column) / 2 else cell,  # the two disagree about a category
        ]
    ).item()
