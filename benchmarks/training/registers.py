"""Invented registers of people, places, terms and more, in two copies, with the lookalikes that real ones hold.

The benchmark sets have few namesakes, relatives and opposites, and no inputs as small and as clean as many users' are.
"""

from functools import cache
from random import Random

import polars as pl
from nicknames import name_triplets

# Each column's name and kind. The first names the thing.
REGISTERS = {
    "people": {"name": "person", "born": "date", "town": "town", "sex": "binary", "address": "address"}
    | {"postcode": "postcode", "died": "date", "occupation": "category", "number": "identifier"},
    "places": {
        "name": "place",
        "coordinates": "point",
        "kind": "category",
        "country": "binary",
        "population": "amount",
    },
    "terms": {"label": "term", "synonym": "alias", "see": "alias"},
    "products": {"title": "product", "brand": "category", "description": "prose", "price": "amount"},
    "bodies": {"name": "body", "city": "town", "country": "binary", "founded": "year", "register": "identifier"},
    "works": {"title": "title", "authors": "people", "year": "year", "publisher": "category", "doi": "identifier"},
}
TELLING = ("date", "point", "identifier", "year", "category", "people", "town")  # another such value is another thing
CONTRASTS = [
    ("hyper", "hypo"),
    ("", "un"),
    ("", "non-"),
    ("", "non"),
    ("", "anti"),
    ("pre", "post"),
    ("micro", "macro"),
]
CONTRASTS += [("intra", "extra"), ("", "a"), ("in", "de"), ("with ", "without "), ("", "not "), ("left ", "right ")]
SERIES = [
    list("12345"),
    ["I", "II", "III", "IV"],
    list("ABCD"),
    ["(part 1)", "(part 2)"],
    ["", "2"],
    ["North", "South"],
]


@cache
def _nicknames():
    found = {}
    for name, _, nickname in name_triplets():
        found.setdefault(name.title(), []).append(nickname.title())
    return found


class Register:
    def __init__(self, seed: int, size: int, noise: float) -> None:
        random = self.random = Random(seed)
        self.noise, every = noise, list(REGISTERS[random.choice([*REGISTERS, "people", "terms"])].items())
        kept = random.choice([0.3, 0.6, 0.9])
        self.columns = dict(
            [every[0], *(column for n, column in enumerate(every[1:]) if random.random() < kept + 0.4 * (n < 2))]
        )
        self.name, self.is_unique = every[0][0], random.random() < 0.25  # or names are made of words that recur
        self.words = [self._invented() for _ in range(max(60, int(size * random.choice([0.7, 2, 5]))))]
        self.common = [self._invented() for _ in range(random.choice([4, 8, 20]))]
        self.stock = [*self.words[:30], *(f"{2**n}{unit}" for n in range(6) for unit in ("gb", "w", " cm"))]
        self.given = random.sample(list(_nicknames()), max(40, min(size, 500)))
        self.pools = {
            name: [self._invented() for _ in range(n)]
            for name, n in (("town", random.choice([12, 60])), ("category", random.choice([4, 12])), ("binary", 2))
        }
        self.span, self.scheme = random.choice([3, 30, 120]), random.choice(["10.5555/{}.{}", "{1}{1}", "{0}-{1}"])
        self.slips = random.choice([0.01, 0.03, 0.15, 0.3])  # the share of names that are written in another way
        self.blur = random.choice([0, 0.002, 0.01, 0.05])  # degrees by which two surveys differ

    def _invented(self):
        random = self.random
        syllables = (
            random.choice("bcdfghklmnprstvwz") + random.choice("aeiou") + random.choice(["", "", *"lnrs"])
            for _ in range(random.randint(2, 4))
        )
        return "".join(syllables).title()

    def _skewed(self, pool):
        return pool[int(len(pool) * self.random.random() ** 2)]

    def _word(self):
        return self._invented() if self.is_unique else self._skewed(self.words)

    def value(self, kind):
        random, word = self.random, self._word
        match kind:
            case "person":
                middle = f" {self._skewed(self.given)}" * (random.random() < 0.15)
                return f"{word() if self.is_unique else self._skewed(self.given)}{middle} {word()}"
            case "people":
                return "; ".join(f"{word()} {word()[0]}" for _ in range(random.randint(1, 3)))
            case "place":
                return word() + f" {self._skewed(self.common)}" * (random.random() < 0.4)
            case "term" | "title" | "body" | "alias":
                least, most = {"title": (2, 8), "body": (1, 2)}.get(kind, (1, 3))
                words = [word() for _ in range(random.randint(least, most))] + [self._skewed(self.common)] * (
                    random.random() < 0.6
                )
                series = [random.choice(random.choice(SERIES))] * (random.random() < 0.06)
                return None if kind == "alias" and random.random() < 0.7 else " ".join(words + series).strip()
            case "product":
                code = f"{word()[:2]}{random.choice(['', '-'])}{random.randint(100, 99999)}"
                return " ".join(
                    [self._skewed(self.pools["category"]), code, *random.sample(self.stock, random.randint(2, 6))]
                )
            case "prose":
                return " ".join(random.sample(self.stock, random.randint(5, 20))) if random.random() < 0.7 else None
            case "date":
                return f"{random.randint(1750, 2005)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
            case "year":
                return str(random.randint(1900, 2020))
            case "address":
                return f"{random.randint(1, 140)} {self._skewed(self.words[:40])} {self._skewed(self.common[:4])}"
            case "postcode":
                return f"{word()[:2].upper()}{random.randint(1, 20)} {random.randint(1, 9)}{word()[:2].upper()}"
            case "identifier":
                return self.scheme.format(self.common[0][:3], random.randint(10**4, 10**6))
            case "point":
                return f"{10 + self.span / 3 * random.random():.4f} {self.span * random.random():.4f}"
            case "amount":
                return str(int(10 ** (2 + 4 * random.random())))
        return self._skewed(self.pools[kind])

    def thing(self):
        return {name: self.value(kind) for name, kind in self.columns.items()}

    def lookalike(self, row):
        """The row, perhaps renamed, and another thing that resembles it."""
        random, row, other = self.random, dict(row), self.thing()
        telling = [name for name, kind in self.columns.items() if kind in TELLING and row[name] != other[name]]
        shared = random.choice([0, 0.5, 1, 1])
        relative = {
            name: (row if random.random() < shared and kind not in ("identifier", "alias") else other)[name]
            for name, kind in self.columns.items()
        }
        relative[self.name] = row[self.name]
        if "see" in row and random.random() < 0.3:  # a related, broader or narrower term that it names
            names = other[self.name], row[self.name].split()[-1], f"{self._word()} {row[self.name]}"
            row["see"] = relative[self.name] = random.choice(names)
            relative[self.name] = other[self.name] if row["see"] == row[self.name] else row["see"]
        elif telling and random.random() < 0.5 and self.columns[self.name] != "product":  # a namesake
            differs = telling[0] if random.random() < 0.4 else random.choice(telling)
            differs = "kind" if "kind" in telling and random.random() < 0.3 else differs  # a town and its lake
            relative[differs] = other[differs]
            if self.columns[differs] == "date" and random.random() < 0.5:  # a child
                relative[differs] = f"{int(row[differs][:4]) + random.randint(18, 45)}{other[differs][4:]}"
                relative[self.name] += random.choice(["", "", " Jr.", " II"])
        else:
            row[self.name], relative[self.name] = self._two_names(row[self.name], other[self.name])
        return row, relative

    def _two_names(self, name, stranger):
        random, words, kind = self.random, name.split(), self.columns[self.name]
        place, way = (
            random.randrange(len(words)),
            random.choice(["replace", "replace", "add", "add", "series", "contrast", "turn"]),
        )
        if kind == "product":  # the next of a series
            words[1] = words[1][:-2] + str((int(words[1][-2:]) + random.randint(1, 99)) % 100).zfill(2)
            return name, " ".join([*words[:-1], random.choice([words[-1], *self.stock[-3:]])])
        if kind == "term" and len(words) > 1 and random.random() < 0.25:
            way = "turn"
        if kind == "person":
            way, place = random.choice(["replace"] * 5 + ["series"]), random.choice([0, 0, 0, len(words) - 1])

        def with_word(word):
            return " ".join([*words[:place], word, *words[place + 1 :]])

        if way == "replace" and len(words) > 1 and (word := stranger.split()[min(place, 1) * -1]) not in words:
            return name, with_word(word)
        if way == "contrast" and words[place].isalpha() and len(words[place]) > 4:
            return tuple(with_word(prefix + words[place].lower()) for prefix in random.choice(CONTRASTS))
        if way == "turn" and kind == "term" and len(set(words)) == len(words) > 1:
            return name, " ".join(words[::-1])
        if way == "series" or kind == "person":
            return tuple(
                f"{name} {ending}".strip()
                for ending in random.sample(["Sr.", "Jr.", "III"] if kind == "person" else random.choice(SERIES), 2)
            )
        added = " ".join(
            random.choice([self._word(), self._skewed(self.common)]) for _ in range(random.choice([1, 1, 2]))
        )
        return name, random.choice([f"{name} {added}", f"{name} {added}", f"{added} {name}"])

    def copy(self, row):
        """The same thing, as someone else wrote it down. Even a clean register has a few harmless slips."""
        random, copied = self.random, {}
        for name, kind in self.columns.items():
            value = row[name]
            if value and kind == "point":
                value = " ".join(f"{float(part) + random.gauss(0, self.blur):.4f}" for part in value.split())
            if kind == "product":  # each shop has its own words for it
                brand, code, *rest = value.split()
                rest = [word for word in rest if random.random() < 0.7] + random.sample(
                    self.stock, random.randint(0, 3)
                )
                parts = [
                    brand,
                    code.replace("-", random.choice(["", "-", " "])) * (random.random() < 0.95),
                    " ".join(rest),
                ]
                value = " ".join(random.sample(parts, 3) if random.random() < 0.3 else parts)
            elif kind == "prose" and random.random() < 0.6:
                value = self.value(kind)
            elif value and random.random() < self.noise / 2:
                value = self._garbled(value, kind, name == self.name)
            elif value and random.random() < self.noise / 2 + (self.slips if name == self.name else 0.02):
                value = self._slipped(value, kind)
            copied[name] = value
        if row.get("synonym") and random.random() < 0.3:
            copied["label"], copied["synonym"] = row["synonym"], None
        if (
            any(kind == "identifier" and copied[name] == row[name] for name, kind in self.columns.items())
            and random.random() < 0.04
        ):
            other = self.value(self.columns[self.name])  # it was renamed since, or has a pen name
            copied[self.name] = random.choice([other, self._two_names(row[self.name], other)[1]])
        return copied

    def _slipped(self, value, kind):
        random, words = self.random, value.split()
        if kind == "date":
            year, month, day = value.split("-")
            return random.choice([year, f"{year}-{day}-{month}" if int(day) < 13 else f"{year}-{month}-{int(day) - 1}"])
        if kind == "person" and words[0] in _nicknames() and random.random() < 0.7:
            return " ".join([random.choice([random.choice(_nicknames()[words[0]])] * 3 + [words[0][0]]), *words[1:]])
        if kind == "person" and random.random() < 0.3:
            return " ".join(words[-1:] + words[:-1])
        if kind in ("year", "amount"):
            return str(int(value) + 1)
        if kind in ("identifier", "point", "binary", "category"):
            return None
        place = random.randrange(2, max(3, len(value)))
        is_letter = value[place : place + 1].isalpha() and value[place - 1].isalpha() and len(value) > 7
        return (
            value[:place] + random.choice(["", random.choice("aehlnrst")]) + value[place + 1 :] if is_letter else value
        )

    def _garbled(self, value, kind, is_name):
        random, words = self.random, value.split()
        if not is_name:
            return random.choice(
                [None, None, self._slipped(value, kind), self.value(kind) if self.noise > 0.08 else None]
            )
        if self.noise < 0.08:
            return self._slipped(value, kind)
        place = random.randrange(len(words))
        shorter = " ".join(words[:place] + words[place + 1 :]) if len(words) > 2 else value
        return random.choice(
            [shorter, f"{value} {self.common[0]}", " ".join(words[1:] + words[:1]), self._slipped(value, kind)]
        )


def registers(seed: int, *, with_copies: bool):
    """Two frames, and the pairs of their rows that are the same. `with_copies`, the target holds many several times."""
    random = Random(seed)
    size = random.choice([0, 0, 1, 3, 8, 25, 40, 40, 70, 70, 70, 150, 400, 1000])
    register = Register(
        seed, size, random.choice([0.05, 0.15, 0.3, 0.5] if with_copies else [0, 0, 0, 0, 0.03, 0.1, 0.25])
    )
    sides, same, seen = ([], []), [], set()

    def new():
        while (row := register.thing())[register.name] in seen and len(register.columns) < 3:
            pass
        seen.add(row[register.name])
        return row

    def add(ours, theirs, is_same):
        if random.random() < bare:  # some rows have little but a name
            is_enough = is_same or (ours or {}).get(register.name) != (theirs or {}).get(register.name)
            ours, theirs = ({register.name: row[register.name]} if row and is_enough else row for row in (ours, theirs))
        if is_same:
            same.append((len(sides[0]), len(sides[1])))
        for side, row in zip(sides, (ours, theirs), strict=True):
            side.extend([row] if row else [])

    def add_relative(row):
        if random.random() < related and (pair := register.lookalike(row))[0] == row:
            is_new = pair[1][register.name] not in seen - {row[register.name]}
            add(None, pair[1] if is_new else None, False)

    related = random.choice([0.04, 0.04, 0.15, 0.4])
    bare, plenty = random.choice([0, 0, 0.05, 0.15]), random.choice([0.35, 0.7, 0.9])
    is_series, row = "product" in register.columns.values(), None
    for _ in range(size):
        row = register.lookalike(row)[1] if is_series and sides[0] and random.random() < 0.6 else new()
        add(row, register.copy(row), True)
        while with_copies and random.random() < plenty * (random.random() < 0.9):
            same.append((len(sides[0]) - 1, len(sides[1])))
            sides[1].append(register.copy(row))
        add_relative(row)
    # Whether a thing has a partner says nothing of whether it has a relative, so in large inputs decoys are fair.
    # But a few more lookalikes may be among the leftovers, as when two lists were made to hold the same things.
    for _ in range(
        max(random.randint(3, 7), min(int(size * random.choice([0.01, 0.05, 0.15])), random.randint(8, 22)))
    ):
        pair = register.lookalike(new())
        if len(register.columns) > 2 or len({row[register.name] for row in pair} & seen) < 2:
            add(*random.sample(pair, 2), False)
    for _ in range(int(random.choice([0, 0.15, 0.5]) * size)):
        sides[0].append(row := new())
        add_relative(row)
    sides[1].extend(new() for _ in range(int(random.choice([0, 0.15, 0.5, 3]) * size)))
    columns = dict.fromkeys(register.columns, pl.String)
    return [pl.DataFrame(side, columns) for side in sides], same
