"""Small address lists and graphs, and what was found in them."""

import random

import polars as pl

from tests.linking.people import PREFIXES, invented_word, ordinary

COLUMNS = ["id", "name", "street", "born", "phone"]
ADA = ("Ada Augusta Lovelace", "12 Marylebone Lane", "1815-12-10", "020 7946 0321")
ALAN = ("Alan Mathison Turing", "43 Adlington Road", "1912-06-23", "016 2558 4410")


def table(*rows, count=60):
    """The `rows`, and ordinary ones with ids from 1000, which are the same in every table."""
    chance = random.Random(0)
    others = [
        (
            str(1000 + number),
            f"{invented_word(chance)} {invented_word(chance)}",
            f"{chance.randint(1, 99)} {invented_word(chance)} Road",
            f"{chance.randint(1800, 1990)}-{chance.randint(2, 12):02}-{chance.randint(2, 28):02}",
            f"0{chance.randint(10, 99)} {chance.randint(1000, 9999)} {chance.randint(1000, 9999)}",
        )
        for number in range(count)
    ]
    return pl.DataFrame([*rows, *others], dict.fromkeys(COLUMNS, pl.String), orient="row")


def graph(folder, prefix, lines):
    path = folder / f"{prefix}.ttl"
    path.write_text(PREFIXES + "@prefix c: <https://c.example/> .\n" + lines + "\n" + ordinary(prefix), "utf-8")
    return path


def short(text):
    return text.replace("https://", "").replace(".example/", ":")


def groups(result):
    """The clusters by id, less those of ordinary entities."""
    members = result.clusters.group_by("cluster").agg("member").rows()
    found = {cluster: sorted(map(short, names)) for cluster, names in members}
    return {cluster: names for cluster, names in found.items() if not all(name[-4:].isdigit() for name in names)}


def members(result):
    return sorted(groups(result).values())
