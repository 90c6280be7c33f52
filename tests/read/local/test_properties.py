"""What must not change the links, on seeded random graphs in which only blank nodes tell namesakes apart."""

import random

import pyoxigraph as ox
import pytest

import kglink
from kglink.core.vocabulary import RDFS
from tests.linking.people import invented_word

PEOPLE = 40
NUMBERS = list(range(PEOPLE))


def write(path, side, numbers=NUMBERS, seed=None):
    """With a `seed`, the triples are shuffled and the blank nodes have other labels."""
    facts, chance = random.Random(0), random.Random(seed)
    names = [f"{invented_word(facts)} {invented_word(facts)}" for _ in range(PEOPLE // 2)] * 2
    blanks = NUMBERS if seed is None else chance.sample(range(1000), PEOPLE)
    lines = []
    for name, number, blank in zip(names, numbers, blanks, strict=True):
        person = f"<https://{side}.example/Q{number}>"
        lines += [f'{person} <{RDFS}label> "{name}" .', f"{person} <urn:p:home> _:b{blank} ."]
        lines += [f'_:b{blank} <urn:p:{part}> "{invented_word(facts)}" .' for part in ("street", "city")]
    if seed is not None:
        chance.shuffle(lines)
    ox.serialize(ox.parse("\n".join(lines), ox.RdfFormat.N_TRIPLES), path)
    return path


def links(source, target):
    rows = kglink.link(source, target, fast=True).to_polars().select("source", "target", "probability").rows()
    return {(one, other): probability for one, other, probability in rows}


def expected(numbers=NUMBERS):
    return [(f"https://a.example/Q{one}", f"https://b.example/Q{1000 + other}") for other, one in enumerate(numbers)]


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    return write(tmp_path_factory.mktemp("target") / "b.nt", "b", [1000 + number for number in NUMBERS])


@pytest.fixture(scope="module")
def plain(tmp_path_factory, target):
    found = links(write(tmp_path_factory.mktemp("source") / "a.nt", "a"), target)
    assert set(found) == set(expected())
    return found


@pytest.mark.parametrize(("seed", "syntax"), list(enumerate(["nt", "ttl", "trig", "rdf", "jsonld"])))
def test_order_blank_labels_and_syntax_change_no_probability(tmp_path, target, plain, seed, syntax):
    assert links(write(tmp_path / f"a.{syntax}", "a", seed=seed), target) == plain


def test_renamed_iris_keep_their_links(tmp_path, target):
    numbers = random.Random(0).sample(range(10**5, 10**6), PEOPLE)
    assert set(links(write(tmp_path / "a.nt", "a", numbers), target)) == set(expected(numbers))


def test_swapped_inputs_mirror_the_links(tmp_path, target, plain):
    assert {pair[::-1] for pair in links(target, write(tmp_path / "a.nt", "a"))} == set(plain)
