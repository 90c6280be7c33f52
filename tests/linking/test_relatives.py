"""An entity with no partner is not linked to its nearest relative, and plain evidence for a link is taken.

Each job has a few dozen ordinary rows, and then pairs of rows that are only in one input each.
"""

import random
from functools import cache

import polars as pl
import pytest

import kglink
from tests.linking.people import invented_word


def person(chance):
    born = f"{chance.randint(1920, 1999)}-{chance.randint(1, 12):02}-{chance.randint(13, 28)}"
    street = f"{chance.randint(1, 90)} {invented_word(chance)} Road"
    return f"{invented_word(chance)} {invented_word(chance)}", born, street, chance.choice(["Perth", "Cork", "Hull"])


def place(chance):
    north, east = (f"{start + 4 * chance.random():.4f}" for start in (44, 6))
    return invented_word(chance), chance.choice(["town", "lake", "peak"]), north, east


def term(chance):
    return (f"{invented_word(chance)} {chance.choice(['reaction', 'layer', 'method', 'theory'])}",)


def book(chance):
    title = " ".join(invented_word(chance) for _ in range(3))
    return title, str(chance.randint(1950, 2020)), f"10.5555/bk.{chance.randint(10**5, 10**6)}"


HOME = "4 Orchard Road", "Cork"
JOBS = {person: ["name", "born", "street", "town"], place: ["name", "kind", "latitude", "longitude"]}
JOBS |= {term: ["label"], book: ["title", "year", "doi"]}
CASES = {
    "namesakes": (
        person,
        ("Nora Quill", "1931-02-17", "8 Dock Road", "Hull"),
        ("Nora Quill", "1984-09-23", *HOME),
        False,
    ),
    "mother and daughter": (person, ("Ida Marsh", "1940-05-19", *HOME), ("Ida Marsh", "1969-11-27", *HOME), False),
    "twins": (
        person,
        ("Oscar Pell", "1988-03-14", "9 Ash Road", "Perth"),
        ("Hugo Pell", "1988-03-14", "9 Ash Road", "Perth"),
        False,
    ),
    "a nickname": (
        person,
        ("Richard Vane", "1951-08-21", "2 Kiln Road", "Hull"),
        ("Dick Vane", "1951-08-21", "2 Kiln Road", "Hull"),
        True,
    ),
    "day and month swapped": (
        person,
        ("Una Holt", "1960-04-09", "7 Fen Road", "Cork"),
        ("Una Holt", "1960-09-04", "7 Fen Road", "Cork"),
        True,
    ),
    "a distant namesake": (
        place,
        ("Valdora", "town", "45.1200", "7.3100"),
        ("Valdora", "town", "-26.5500", "153.0100"),
        False,
    ),
    "another kind": (
        place,
        ("Sorbiana", "town", "46.2000", "8.1000"),
        ("Sorbiana", "lake", "46.2100", "8.1100"),
        False,
    ),
    "another survey": (place, ("Tremosa", "peak", "47.0010", "9.2010"), ("Tremosa", "peak", "47.0030", "9.2040"), True),
    "a negation": (term, ("linear programming",), ("nonlinear programming",), False),
    "opposites": (term, ("endothermic process",), ("exothermic process",), False),
    "with and without": (term, ("sampling with replacement",), ("sampling without replacement",), False),
    "a narrower term": (term, ("Seismology",), ("Solar seismology",), False),
    "another order": (term, ("Boat house",), ("House boat",), False),
    "a numeral": (term, ("Photosystem II",), ("photosystem 2",), True),
    "a sequel": (
        book,
        ("Tides of the North", "1999", "10.5555/bk.100001"),
        ("Tides of the North 2", "1999", "10.5555/bk.100002"),
        False,
    ),
    "an identifier": (
        book,
        ("Annual letters", "1971", "10.5555/BK.200001"),
        ("Yearly letters of the society", "1971", "https://doi.org/10.5555/bk.200001"),
        True,
    ),
}


@cache
def linked_in(job):
    chance = random.Random(0)
    rows = [(f"o{number}", *job(chance)) for number in range(70)]
    sides = (rows + [(name, *case[side]) for name, case in CASES.items() if case[0] is job] for side in (1, 2))
    found = kglink.link(*(pl.DataFrame(side, ["id", *JOBS[job]], orient="row") for side in sides)).to_polars()
    assert found["source"].equals(found["target"])
    assert found["source"].str.contains(r"^o\d").sum() == len(rows)
    return set(found["source"])


@pytest.mark.parametrize("name", CASES)
def test_only_the_same_thing_is_linked(name):
    job, _, _, is_same = CASES[name]
    assert (name in linked_in(job)) == is_same


def test_explanations_say_how_far_apart_dates_and_places_are():
    def row(born, north, east):
        return pl.DataFrame({"id": "1", "name": "Nora Quill", "born": born, "latitude": north, "longitude": east})

    result = kglink.link(row("1931-02-17", "50.6200", "-3.4100"), row("1964-09-23", "-21.9300", "114.1300"))
    found = kglink.explain_link(kglink.Matcher(result.state), "1", "1")
    assert not found.linked
    assert {item.property: item.apart for item in found.evidence} == {
        "name": None,
        "born": "33 years apart",
        "latitude": "13,800 km apart",
        "longitude": "13,800 km apart",
    }


def test_two_inputs_may_have_their_own_words_for_a_kind():
    chance, theirs = random.Random(1), {"town": "town", "lake": "lake", "peak": "summit", "mill": "works"}
    rows = [(f"o{n}", *place(chance)) for n in range(70)]
    rows = [(*row[:2], "mill" if n < 4 else row[2], *row[3:]) for n, row in enumerate(rows)]
    other = [(*row[:2], theirs[row[2]], *row[3:]) for row in rows]
    found = kglink.link(*(pl.DataFrame(side, ["id", *JOBS[place]], orient="row") for side in (rows, other)))
    assert set(found.to_polars().select("source", "target").rows()) == {(row[0], row[0]) for row in rows}


def test_a_company_may_be_cited_without_its_legal_form_but_not_with_another():
    chance, forms = random.Random(2), ["S.A.", "Ltd", "B.V.", "Oy"]
    names = [f"{invented_word(chance)} {chance.choice(['Foods', 'Marine', 'Press'])}" for _ in range(60)]
    theirs = [f"{name} {forms[n % 4]}" for n, name in enumerate(names)]
    ours = [f"{names[0]} Ltd", *names[1:7], *theirs[7:]]
    found = kglink.link(*(pl.DataFrame({"id": map(str, range(60)), "name": side}) for side in (ours, theirs)))
    assert set(found.to_polars().select("source", "target").rows()) == {(str(n), str(n)) for n in range(1, 60)}


def test_the_namesakes_of_bare_names_are_not_taken_for_copies():
    chance = random.Random(3)
    names = [person(chance)[0] for _ in range(400)]
    authority = pl.DataFrame({"name": names + names[:20] * 2}).with_row_index("id")
    found = kglink.link(pl.DataFrame({"name": names[:60]}).with_row_index("id"), authority)
    assert set(found.to_polars().select("source", "target").rows()) == {(str(n), str(n)) for n in range(20, 60)}
