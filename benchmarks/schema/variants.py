"""Pairs of tables made from one table, which differ as those of two publishers would."""

import calendar
import re
from collections import defaultdict
from datetime import date, timedelta
from random import Random
from string import ascii_lowercase

import polars as pl

from benchmarks.schema.sets import Case
from kglink.prepare.schema.headers import glossary, header_words, in_plain_words

Column = list[str | None]
Table = dict[str, Column]

DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %-d, %Y", "%Y%m%d", "%FT00:00:00Z")
DATE_HEADERS = ("date", "birth date", "start", "end date", "created", "updated", "released", "due", "opened", "died")
AFFIXES = ("name", "label", "value", "code", "type", "text", "main", "current", "total", "item", "orig", "info")
CONSTANTS = ("0", "1", "yes", "no", "true", "active", "en", "USD", "2019", "2020", "N", "unknown")


class Variants:
    def __init__(self, columns: pl.DataFrame, seed: int = 0) -> None:
        """`columns` has the `column_name` and `values` of many tables, from which decoys are drawn."""
        self.random = Random(seed)
        self._namesakes = defaultdict(list)
        for name, values in columns.select("column_name", "values").rows():
            self._namesakes[name.lower()].append(values)
        self._headers = [name for name in self._namesakes if re.fullmatch(r"[a-z_ ]{3,20}", name)]
        self._variants = defaultdict(list)
        for variant, plain in glossary().items():
            self._variants[" ".join(plain)].append(variant)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def of(self, frame: pl.DataFrame) -> Case:
        """Two tables with some of the columns in common, and perhaps some of the rows."""
        random = self.random
        names = random.sample(frame.columns, min(frame.width, random.choice([3, 5, 7, 10, 14, 20])))
        table = self._with_hard_columns(frame[names].to_dict(as_series=False), len(frame))
        ours, theirs = self._rows(table, len(frame))
        shared = random.choice([0, 0.3, 0.3, 0.5, 0.5, 0.7, 0.7, 0.9, 1])
        sides = {name: (0, 1) if self.chance(shared) else (random.randrange(2),) for name in table}
        source, target = (
            {name: [column[row] for row in rows] for name, column in table.items() if side in sides[name]}
            for side, rows in enumerate((ours, theirs))
        )
        gold = {(name, name) for name in source if name in target}
        if self.chance(0.35):
            gold = random.choice([self._split, self._split, self._merge, self._merge, self._spread])(
                source, target, gold
            )
        if self.chance(0.12):  # rows that share a rare value need not be about the same thing
            target = {name: random.sample(column, len(column)) for name, column in target.items()}
        noise = random.choice([0, 0.2, 0.5, 0.8])
        for name, column in target.items():
            others = self._namesakes.get(name.lower(), [])
            if set(ours).isdisjoint(theirs) and len(others) > 1 and len(name) > 2 and self.chance(0.3):
                target[name] = random.choices(random.choice(others), k=len(column))  # as another publisher has it
            elif self.chance(noise):
                target[name] = self._rewritten(column)
        for own, rows in ((source, ours), (target, theirs)):
            for name in sorted({*random.sample(self._headers, random.choice([0, 0, 1, 2]))} - {*source, *target}):
                own[name] = random.choices(random.choice(self._namesakes[name]), k=len(rows))  # of another table
            own |= {name: self._sparse(column) for name, column in own.items() if self.chance(0.06)}
        frames = (pl.DataFrame(own, dict.fromkeys(own, pl.String)) for own in (source, target))
        return self.with_other_headers(Case("", *frames, gold))

    def of_strangers(self, one: pl.DataFrame, other: pl.DataFrame) -> Case:
        """A few columns of two unrelated tables. The second loses any that may mean the same as one of the first."""
        taken = {word for name in one.columns for word in in_plain_words(header_words(name))}
        other = other[[name for name in other.columns if taken.isdisjoint(in_plain_words(header_words(name)))]]
        widths = (min(own.width, self.random.randint(1, 6)) for own in (one, other))
        source, target = (own[self.random.sample(own.columns, k)] for own, k in zip((one, other), widths, strict=True))
        return self.with_other_headers(Case("", source, target, set()))

    def with_other_headers(self, case: Case) -> Case:
        random = self.random
        ways = [list, self._abbreviated, self._translated, self._reworded, self._foreign, self._unrelated]
        usual = random.choice([list, list, list, *ways, None])
        share = random.choice([0.4, 0.7, 0.9, 1])
        joint, style = random.choice([" ", "_", ""]), random.choice([str.lower, str.title, str.title, str.upper])
        names: dict[str, str] = {}
        for name in case.target.columns:
            way = usual if self.chance(share) else random.choice([list, *ways])
            new = joint.join(map(style, way(header_words(name)))) if usual and header_words(name) else ""
            names[name] = new if new and new not in names.values() else f"column {len(names)}"
        # One header does not always mean one thing.
        unmatched = [[n for n in own.columns if all(n not in pair for pair in case.gold)] for own in _both(case)]
        if usual and all(unmatched) and self.chance(0.08) and unmatched[0][0] not in names.values():
            names[unmatched[1][0]] = unmatched[0][0]
        return case.renamed({name: name for name in case.source.columns}, names)

    def _with_hard_columns(self, table: Table, height: int) -> Table:
        random = self.random
        for name in random.sample(DATE_HEADERS, random.choice([0, 0, 0, 1, 2])):
            first, days = date(random.randint(1880, 2015), 1, 1), random.choice([400, 3000, 20000])
            table[name] = [str(first + timedelta(random.randrange(days))) for _ in range(height)]
        for name in random.choices(list(table), k=random.choice([0, 1, 1, 2])):  # look-alikes
            other = random.choice([f"{random.choice(self._headers)} {name}", *random.sample(self._headers, 2)])
            kept, shuffled = random.choice([0, 0, 0.3]), random.sample(table[name], height)
            table[other] = [a if self.chance(kept) else b for a, b in zip(table[name], shuffled, strict=True)]
        for name in random.sample(self._headers, random.choice([0, 0, 0, 1, 2])):
            table[name] = [random.choice([*CONSTANTS, *self._namesakes[name][0][:6]])] * height
        return table | {name: self._sparse(column) for name, column in table.items() if self.chance(0.08)}

    def _rows(self, table: Table, height: int) -> tuple[list[int], list[int]]:
        random = self.random
        rows = random.sample(range(height), min(height, 300))
        if self.chance(0.3):  # such as two years or two towns
            rows.sort(key=[value or "" for value in random.choice(list(table.values()))].__getitem__)
        middle, overlap = len(rows) // 2, int(random.choice([0, 0, 0, 0.05, 0.2, 0.5, 0.5]) * len(rows))
        ours, theirs = rows[: middle + overlap], rows[middle - overlap :]
        ours = random.sample(ours, min(len(ours), random.choice([4, 12, 40, 100, 200, 200])))
        return (ours, theirs) if self.chance(0.5) else (theirs, ours)

    def _merge(self, source: Table, target: Table, gold: set) -> set:
        """Some of the target's columns become one."""
        shared = sorted(name for name, _ in gold if len(set(target[name])) > 3)
        if len(shared) < 2:
            return gold
        parts = self.random.sample(shared, min(len(shared), self.random.choice([2, 2, 3])))
        joint = self.random.choice([" ", ", ", " - "])
        whole = self.random.choice([parts[0], " ".join(parts), self.random.choice(self._headers)])
        rows = zip(*(target.pop(name) for name in parts), strict=True)
        target[whole] = [joint.join(filter(None, row)) or None for row in rows]
        return {pair for pair in gold if pair[1] not in (*parts, whole)} | {(name, whole) for name in parts}

    def _split(self, source: Table, target: Table, gold: set) -> set:
        """A date or a name is cut into parts. They match the whole only where it has no better partner."""
        for whole, _ in self.random.sample(sorted(gold), len(gold)):
            values = [value or "" for value in target[whole]]
            if _mostly(values, _as_date):
                days = list(map(_as_date, values))
                parts = {part: [day and str(getattr(day, part)) for day in days] for part in ("year", "month", "day")}
            elif _mostly(values, re.compile(r"[^\W\d]+( \S+){1,3}").fullmatch):
                halves = [value.rpartition(" ") for value in values]
                parts = {"first": [own[0] or None for own in halves], "last": [own[2] or None for own in halves]}
            else:
                continue
            prefix = self.random.choice([f"{whole} ", f"{whole} ", ""])
            parts = {prefix + name: column for name, column in parts.items()}
            if not parts.keys().isdisjoint([*source, *target]):
                continue
            target |= parts
            if self.chance(0.35):
                return gold
            del target[whole]
            return gold - {(whole, whole)} | {(whole, name) for name in parts}
        return gold

    def _spread(self, source: Table, target: Table, gold: set) -> set:
        """Each value of a column goes to one of several, as a `date` may be one of birth or of opening."""
        if not gold:
            return gold
        whole = self.random.choice(sorted(gold))[0]
        parts = [f"{word} {whole}" for word in self.random.sample(self._headers, self.random.randint(2, 4))]
        placed = [(self.random.choice(parts), value) for value in target.pop(whole)]
        target |= {part: [value if place == part else None for place, value in placed] for part in parts}
        return gold - {(whole, whole)} | {(whole, part) for part in parts}

    def _sparse(self, column: Column) -> Column:
        share = self.random.choice([0.02, 0.05, 0.15, 0.5])
        return [value if self.chance(share) else None for value in column]

    def _rewritten(self, column: Column) -> Column:
        """The same facts, as another publisher would write them."""
        random, values = self.random, [value for value in column if value]
        if not values:
            return column
        if _mostly(values, _as_date):
            form = random.choice([*DATE_FORMATS, "%Y", "%b %Y"])
            ways = [lambda value: (day := _as_date(value)) and day.strftime(form)]
        elif _mostly(values, _NUMBER.fullmatch):
            ways = self._for_numbers(values)
        else:
            ways = self._for_texts(values)
        way, stale = random.choice(ways), random.choice([0, 0, 0.1, 0.3])
        return [value and (way(random.choice(values) if self.chance(stale) else value) or value) for value in column]

    def _for_numbers(self, values: list[str]) -> list:
        random = self.random
        if len(set(values)) <= 3:
            return [dict(zip(sorted(set(values)), random.choice(["NYU", ("no", "yes", "?")]), strict=False)).get]
        if all(re.fullmatch(r"(1[89]|20)\d\d", value) for value in values):
            return [lambda year: f"{year}-01-01", lambda year: f"{calendar.month_name[random.randint(1, 12)]} {year}"]
        factor, unit = random.choice([1000, 0.001, 100, 2.54, 0.3048]), random.choice([" kg", " m", "%", " (est.)"])
        ways = [
            lambda number: f"{number:,.2f}",
            lambda number: f"{number:.2g}" if abs(number) < 10 else f"{number:.0f}",
            lambda number: f"{number * factor:.6g}",
            lambda number: f"{number:g}{unit}",
            lambda number: f"{number:g}".replace(".", ","),
            lambda number: f"{number * random.gauss(1, 0.03):.{0 if number.is_integer() else 2}f}",
        ]
        return [lambda value, way=way: _NUMBER.fullmatch(value) and way(float(value)) for way in ways]

    def _for_texts(self, values: list[str]) -> list:
        random, word = self.random, self.random.choice(self._headers)
        codes = {value: str(number) for number, value in enumerate(dict.fromkeys(values), 1)}
        ways = [
            str.upper,
            self._misspelt,
            lambda value: ", ".join(value.rsplit(" ", 1)[::-1]),
            lambda value: re.sub(r"(\w)\w+ ", r"\1. ", value),
            lambda value: " ".join(value.split()[:-1]),
            lambda value: f"{value} {word}",
            lambda value: f"{value} ({random.randint(1800, 1950)} - {random.randint(1951, 2020)})",
            lambda value: f"{value}; {random.choice(values)}" if self.chance(0.5) else value,
            lambda value: f"http://example.org/{word}/{value.replace(' ', '_')}",
        ]
        if len(codes) < len(values) / 3:
            foreign = {value: " ".join(self._foreign(value.lower().split())).title() for value in codes}
            ways += [codes.get, foreign.get, lambda value: value[:3], lambda value: re.sub(r"\B\w|\W", "", value)] * 2
        return ways

    def _misspelt(self, text: str) -> str:
        place = self.random.randrange(len(text))
        return text[:place] + self.random.choice(["", *ascii_lowercase]) + text[place + 1 :]

    def _abbreviated(self, words: list[str]) -> list[str]:
        if len(words) > 1 and self.chance(0.3):
            return ["".join(word[0] for word in words)]
        length, vowels = self.random.choice([2, 3, 3, 4, 5]), self.random.choice(["", r"\B[aeiou]"])
        return [re.sub(vowels, "", word)[:length] for word in words]

    def _translated(self, words: list[str]) -> list[str]:
        """No glossary has every word, so some become unknown ones."""
        known = [self._variants.get(word) if self.chance(0.8) else None for word in in_plain_words(words)]
        unknown = self._foreign(in_plain_words(words))
        return [self.random.choice(own) if own else other for own, other in zip(known, unknown, strict=True)]

    def _foreign(self, words: list[str]) -> list[str]:
        """Cognates, or words with nothing in common."""
        ending = self.random.choice(["", "o", "e", "en", "a"])
        return [
            self._misspelt(word) + ending if self.chance(0.4) else self.random.choice(self._headers)[::-1][:8]
            for word in words
        ]

    def _reworded(self, words: list[str]) -> list[str]:
        extra = self.random.choice([self.random.choice(AFFIXES), self.random.choice(self._headers)])
        return self.random.choice([[*words, extra], [extra, *words], words[1:] or words, [*words[:-1], extra]])

    def _unrelated(self, words: list[str]) -> list[str]:
        return header_words(self.random.choice(self._headers))


_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")


def _both(case: Case) -> tuple[pl.DataFrame, pl.DataFrame]:
    return case.source, case.target


def _as_date(text: str) -> date | None:
    try:
        return date.fromisoformat(re.sub(r"^(\d\d)/(\d\d)/(\d{4})", r"\3-\1-\2", text)[:10]) if len(text) > 9 else None
    except ValueError:
        return None


def _mostly(values: list[str], test) -> bool:
    some = [value for value in values if value][:20]
    return sum(bool(test(value)) for value in some) > 0.7 * len(some)
