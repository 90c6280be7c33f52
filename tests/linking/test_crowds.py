"""An entity's answer does not depend on the rows around it."""

import random
import tracemalloc

import numpy as np
import polars as pl
import pytest

import kglink
from kglink.scoring.limits import are_coincidences
from tests.linking.people import PREFIXES, B, invented_word, linked


@pytest.fixture(scope="module")
def authority():
    chance = random.Random(5)
    given, family = ([invented_word(chance) for _ in range(count)] for count in (60, 900))
    rows = [(f"{chance.choice(given)} {chance.choice(family)}", chance.randint(1700, 1990)) for _ in range(3000)]
    return pl.DataFrame(rows, ["name", "born"], orient="row").unique("name", maintain_order=True).with_row_index("id")


def links(result):
    return {int(source): int(target) for source, target in result.to_polars().select("source", "target").rows()}


@pytest.mark.parametrize("size", [1, 6])
def test_a_short_list_gets_its_links_and_a_stranger_in_it_none(authority, size):
    stranger = pl.DataFrame({"id": [9999], "name": ["Quentin Ashby"], "born": [1850]}, authority.schema)
    rows = authority.sample(size, seed=1)
    assert links(kglink.link(pl.concat([rows, stranger]), authority)) == {row: row for row in rows["id"]}


def test_repeated_rows_get_one_answer_unless_that_is_ruled_out(authority):
    chosen = [7] * 30 + [8] * 2 + list(range(20, 40))
    column = authority[chosen].select("name").with_row_index("id")
    result = kglink.link(column, authority, labels=[(0, 7, 0)])
    assert links(result) == dict(list(enumerate(chosen))[1:])
    assert result.report.cardinality == "many-to-one"
    assert kglink.explain_link(kglink.Matcher(result.state), "5").target == "7"
    assert set(links(kglink.link(column, authority, cardinality="one-to-one")).values()) == set(range(20, 40))


def test_a_name_is_found_within_a_longer_text():
    chance = random.Random(2)
    towns = [invented_word(chance) for _ in range(40)]
    bodies = [f"{kind} {town}" for town in towns for kind in ("University of", "Royal Infirmary of", "Museum of")]
    target = pl.DataFrame({"name": bodies, "town": [town for town in towns for _ in range(3)]}).with_row_index("id")
    chosen = range(0, 120, 4)
    texts = [
        f"Department of {invented_word(chance)}, {bodies[n]}, {n + 1} High Street, {towns[n // 3]}" for n in chosen
    ]
    found = links(kglink.link(pl.DataFrame({"id": chosen, "affiliation": texts}), target))
    assert len(found) >= 27
    assert all(source == target for source, target in found.items())


def test_each_pair_has_the_reason_for_its_outcome(authority):
    twice = pl.concat([authority, authority[1].with_columns(id=pl.lit(9000, pl.UInt32))])
    result = kglink.link(authority[:4], twice, seeds=[(2, 2)], labels=[(3, 3, 0)])
    reasons = {(a, b): reason for a, b, reason in result.state.pairs.select("source", "target", "reason").rows()}
    assert [reasons[str(row), str(row)] for row in range(4)] == ["threshold", "tie", "given", "given"]
    assert {reason for (source, _), reason in reasons.items() if source == "0"} == {"threshold", "rival"}


def test_a_bare_name_finds_the_concept_that_is_described_and_not_one_that_is_cited(tmp_path):
    chance = random.Random(3)
    names = [f"{invented_word(chance)} {invented_word(chance)}" for _ in range(30)]
    concepts = [
        f'b:{n} skos:prefLabel "{name}" ; skos:notation "N{n}" ; skos:broader b:{n // 3} ; skos:altLabel '
        + ", ".join(f'"{invented_word(chance)}"' for _ in range(6))
        + " ."
        for n, name in enumerate(names)
    ]
    cited = f'b:7 skos:closeMatch a:7 . a:7 skos:prefLabel "{names[7]}" .'
    (tmp_path / "b.ttl").write_text("\n".join([PREFIXES, *concepts, cited]))
    result = kglink.link(pl.DataFrame({"id": [5, 7], "name": [names[5], names[7]]}), tmp_path / "b.ttl")
    assert result.to_polars().select("source", "target").rows() == [("5", B + "5"), ("7", B + "7")]


@pytest.mark.parametrize(
    ("likely", "firm", "entities", "expected"),
    [
        (90, 2, 5000, True),
        (90, 20, 5000, True),
        (400, 2, 5000, True),
        (40, 80, 5000, False),
        (600, 2, 5000, False),
        (9, 2, 500, False),
    ],
)
def test_a_sprinkling_of_likely_pairs_between_large_inputs_is_chance(likely, firm, entities, expected):
    assert are_coincidences(np.repeat([0.7, 0.95, 0.1], [likely, firm, 3000]), entities) == expected


def test_thousands_of_one_name_are_not_said_to_share_no_word():
    rows = pl.DataFrame({"name": ["John Smith"] * 3000}).with_row_index("id")
    result = kglink.link(rows, rows.with_columns(pl.col("id") + 5000))
    assert len(result) == 0
    assert "only words that thousands of entities have" in str(result.report)


def test_an_entity_with_thousands_of_numbers_takes_little_memory(tmp_path):
    numbers = ", ".join(f"{n * 7.31 + 1:.2f}" for n in range(10_000))
    source, target = (
        f'{side}:1 rdfs:label "Gauge" ; p:level {numbers} .'
        + "".join(f"{side}:{1000 + n} p:level {n * 3}.5 ." for n in range(40))
        for side in "ab"
    )
    tracemalloc.start()
    try:
        assert linked(tmp_path, source, target) == {("1", "1")}
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()
