"""Things that look the same and are not, and nodes that only look like entities."""

import random

import polars as pl
import pytest

import kglink
from tests.linking.people import A, B, invented_word, link, linked, special

FOAF = "http://xmlns.com/foaf/0.1/"
TELLING = {
    "CD4+ T cell": "CD4- T cell",
    "C++": "C#",
    "type 1 diabetes mellitus": "type 2 diabetes mellitus",
    "left renal artery": "right renal artery",
    "Mercury (planet)": "Mercury (element)",
    "山西": "陕西",
    "Ann Lee": "Bob Lee",
}


@pytest.mark.parametrize(("ours", "theirs"), TELLING.items())
def test_names_that_differ_in_a_telling_way(tmp_path, ours, theirs):
    assert linked(tmp_path, f'a:1 rdfs:label "{ours}" .', f'b:1 rdfs:label "{theirs}" .') == set()


def test_those_names_are_linked_to_their_equals(tmp_path):
    source, target = ("".join(f'{side}:{n} rdfs:label "{name}" .' for n, name in enumerate(TELLING)) for side in "ab")
    assert linked(tmp_path, source, target) == {(str(n), str(n)) for n in range(len(TELLING))}


def test_classes_that_never_go_together(tmp_path):
    source, target = ("".join(f"{side}:{1000 + n} a p:Person ." for n in range(40)) for side in "ab")
    source += 'a:1 a p:Person ; rdfs:label "Steve Jobs" .'
    assert linked(tmp_path, source, target + 'b:1 a p:Book ; rdfs:label "Steve Jobs" .') == set()
    assert linked(tmp_path, source, target + 'b:1 a p:Person ; rdfs:label "Steve Jobs" .') == {("1", "1")}


def test_row_numbers_are_no_evidence_but_a_shared_key_is():
    chance = random.Random(2)
    names = [f"{invented_word(chance)} {invented_word(chance)}" for _ in range(75)]

    def table(rows):
        return pl.DataFrame({"name": rows}).with_row_index("id").with_columns(row=pl.col("id") + 1)

    assert kglink.link(table(names[:50]), table(names[:25] + names[50:])).to_polars()["source"].cast(int).max() == 24
    twins = table([*names[:40], "Jan Novak", "Jan Novak"])
    assert len(kglink.link(twins, twins)) == 42


def test_a_relatives_name_or_a_surname_is_not_ones_own_name(tmp_path):
    source = 'a:1 rdfs:label "Ann Berg" ; p:guardianName "Karl Lindqvist" .'
    target = 'b:1 rdfs:label "Karl Lindqvist" . b:2 rdfs:label "Ann Berg" .'
    assert linked(tmp_path, source, target) == {("1", "2")}


def test_addresses_are_values_and_not_entities(tmp_path):
    source = f'a:1 rdfs:label "Acme" ; <{FOAF}homepage> <https://acme.example/about> .'
    target = f'b:1 rdfs:label "Zenith" ; <{FOAF}homepage> <https://zenith.example/about> .'
    assert linked(tmp_path, source, target + 'b:2 rdfs:label "Acme" ; p:site "https://acme.example/about" .') == {
        ("1", "2")
    }


def test_a_deprecated_term_leaves_the_link_to_its_replacement(tmp_path):
    target = 'b:1 rdfs:label "cell death" ; owl:deprecated true . b:9 rdfs:label "cell death" .'
    assert linked(tmp_path, 'a:1 rdfs:label "cell death" .', target) == {("1", "9")}


def test_a_placeholder_is_no_key(tmp_path):
    source = 'p:mail a owl:InverseFunctionalProperty . a:1 rdfs:label "Ann Smith" ; p:mail "unknown" .'
    assert linked(tmp_path, source, 'b:1 rdfs:label "Bob Jones" ; p:mail "unknown" .') == set()


@pytest.mark.parametrize("mention", ["a:1 skos:closeMatch b:1 .", "a:1 owl:sameAs b:1 ; rdfs:seeAlso b:1 ."])
def test_citing_an_entity_of_the_other_input_does_not_hide_it(tmp_path, mention):
    assert linked(tmp_path, 'a:1 rdfs:label "Harbour seal" .' + mention, 'b:1 rdfs:label "Harbour seal" .') == {
        ("1", "1")
    }


def test_stated_links_that_contradict_each_other_are_withheld(tmp_path):
    source = 'a:1 rdfs:label "Ann" ; owl:sameAs b:1 ; owl:differentFrom a:2 . a:2 rdfs:label "Bea" ; owl:sameAs b:1 .'
    result = link(tmp_path, source, 'b:1 rdfs:label "Ann" .')
    assert (special(result.to_polars()), special(result.withheld)) == (set(), {("1", "1"), ("2", "1")})


def test_asking_about_a_shared_iri_gives_no_self_link(tmp_path):
    shared = '<urn:x:oslo> rdfs:label "Oslo" .'
    result = link(tmp_path, shared, shared, pairs=[("urn:x:oslo", "urn:x:oslo"), (A + "1000", B + "1000")])
    assert result.links.table["source"].to_list() == [A + "1000"]


def test_a_recurring_contrast_is_not_mined_as_a_spelling(tmp_path):
    names = ("CD4{} T cell", "({})-limonene", "blood group A{}")
    source, target = (
        "".join(f'{side}:{number} rdfs:label "{name.format(sign)}" .' for number, name in enumerate(names))
        for side, sign in ("a+", "b-")
    )
    assert linked(tmp_path, source, target) == set()


def test_a_namesake_is_given_away_by_what_all_links_agree_on(tmp_path):
    source, target = (
        f'{s}:1 rdfs:label "Johann Strauss" ; p:born "{y}-03-14"^^xsd:date .' for s, y in (("a", 1804), ("b", 1925))
    )
    assert linked(tmp_path, source, target) == set()
