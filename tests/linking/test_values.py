"""Values are compared as what they are."""

import polars as pl
import pytest

from kglink.core.text.values import parse_literals
from kglink.core.vocabulary import XSD
from tests.linking.people import A, chance_of, link, linked, special


def test_text_is_compared_within_its_language(tmp_path):
    source = 'a:1 rdfs:label "Gift"@de, "poison"@en .'
    assert linked(tmp_path, source, 'b:1 rdfs:label "gift"@en . b:2 rdfs:label "Poison"@en-GB .') == {("1", "2")}


def test_untagged_text_is_comparable_with_any_language(tmp_path):
    assert linked(tmp_path, 'a:1 rdfs:label "Nils Holgersson"@sv .', 'b:1 rdfs:label "Nils Holgersson" .') == {
        ("1", "1")
    }


def test_unicode_forms_are_equal_and_iris_stay_as_read(tmp_path):
    source, target = (
        '<https://a.example/Bo\u0308hm> rdfs:label "Karl Bo\u0308hm" .',
        'b:1 rdfs:label "Karl B\u00f6hm" .',
    )
    assert linked(tmp_path, source, target) == {("Bo\u0308hm", "1")}


def test_empty_values_are_missing(tmp_path):
    assert linked(tmp_path, 'a:1 p:colour "" .', 'b:1 p:colour "" .') == set()


def test_shared_gaps_add_nothing(tmp_path):
    bare = chance_of(tmp_path, 'a:1 rdfs:label "J. Lee" .', 'b:1 rdfs:label "J. Lee" .', ("1", "1"))
    gaps = 'rdfs:label "J. Lee" ; p:phone "" ; p:id " " ; p:born "" .'
    assert chance_of(tmp_path, "a:1 " + gaps, "b:1 " + gaps, ("1", "1")) == bare


@pytest.mark.parametrize("name", ["unknown", "Ohne Angabe"])
def test_placeholders_link_nothing_and_are_reported(tmp_path, name):
    source, target = ("".join(f'{side}:{n} rdfs:label "{name}" ; p:phone "+1" .' for n in (1, 2, 3)) for side in "ab")
    result = link(tmp_path, source, target)
    assert special(result.to_polars()) == set()
    assert set(result.report.placeholders) == {name, "+1"}


@pytest.mark.parametrize("year", ['"1877"^^xsd:gYear', '"1877-01-01"^^xsd:date', "1877"])
def test_a_year_fits_a_date_in_it(tmp_path, year):
    target = """b:1 rdfs:label "Hermann Hesse" ; p:born "1877-07-09"^^xsd:date .
                b:2 rdfs:label "Hermann Hesse" ; p:born "1902-07-09"^^xsd:date ."""
    assert linked(tmp_path, f'a:1 rdfs:label "Hermann Hesse" ; p:born {year} .', target) == {("1", "1")}


def test_years_before_the_era_and_impossible_dates(tmp_path):
    source = 'a:1 rdfs:label "Old Thinker" ; p:born "-0500"^^xsd:gYear . a:2 p:born "2000-14-24"^^xsd:date .'
    target = """b:1 rdfs:label "Old Thinker" ; p:born "0500"^^xsd:gYear .
                b:2 rdfs:label "Old Thinker" ; p:born "-0500"^^xsd:gYear ."""
    result = link(tmp_path, source, target)
    assert special(result.to_polars()) == {("1", "2")}
    assert result.report.unreadable_values == 1


def test_the_order_of_several_values_does_not_matter(tmp_path):
    source = 'a:1 rdfs:label "Tides" ; p:author "Ito", "Cruz" .'
    one, other = (f'b:1 rdfs:label "Tides" ; p:author {authors} .' for authors in ('"Ito", "Cruz"', '"Cruz", "Ito"'))
    assert chance_of(tmp_path, source, one, ("1", "1")) == chance_of(tmp_path, source, other, ("1", "1"))
    assert linked(tmp_path, source, other) == {("1", "1")}


def test_coordinates_tell_namesakes_apart(tmp_path):
    source = 'a:1 rdfs:label "Springfield" ; geo:lat 39.7990 ; geo:long -89.6440 .'
    target = """b:1 rdfs:label "Springfield" ; p:where "POINT(-72.5898 42.1015)" .
                b:2 rdfs:label "Springfield" ; p:where "POINT(-89.6501 39.7817)" ."""
    assert linked(tmp_path, source, target) == {("1", "2")}


def test_a_huge_literal_changes_nothing(tmp_path):
    source = f'a:1 rdfs:label "Lake Baikal" ; p:outline "{"104.3 51.8, " * 400_000}" .'
    assert linked(tmp_path, source, 'b:1 rdfs:label "Lake Baikal" .') == {("1", "1")}


def test_blank_nodes_describe_their_owner_and_stay_in_their_file(tmp_path):
    source = 'a:1 rdfs:label "Grand Hotel" ; p:address _:b0 . _:b0 p:street "Kalku iela 28" ; p:city "Riga" .'
    target = """b:1 rdfs:label "Grand Hotel" ; p:address _:b0 . _:b0 p:street "Jiron Ocona 958" ; p:city "Lima" .
                b:2 rdfs:label "Grand Hotel" ; p:address [ p:street "Kalku iela 28" ; p:city "Riga" ] ."""
    assert linked(tmp_path, source, target) == {("1", "2")}


def test_names_on_helper_nodes_count_and_the_nodes_are_not_linked(tmp_path):
    xl = "http://www.w3.org/2008/05/skos-xl#"
    source, target = (f'{s}:1 <{xl}prefLabel> {s}:l . {s}:l <{xl}literalForm> "Harbour porpoise" .' for s in "ab")
    result = link(tmp_path, source, target).to_polars()
    assert special(result) == {("1", "1")}
    assert result.filter(source=A + "1")["source_label"].to_list() == ["Harbour porpoise"]


@pytest.mark.parametrize(
    ("text", "datatype", "canonical"),
    [
        ("1999.0", "string", "1999"),
        ("1.50", "decimal", "1.5"),
        ("6.36E3", "double", "6360"),
        ("007", "integer", "7"),
        ("0042", "string", "0042"),
        ("12E4", "string", "12e4"),
        ("12345678901234567890", "string", "12345678901234567890"),
        ("1877-07-09T10:00:00Z", "dateTime", "1877-7-9"),
        ("978-03", "string", "978 03"),
        ("1978-03", "string", "1978-3"),
        ("1877-00-00", "date", "1877"),
        ("\uff21\u00a0b", "string", "a b"),
    ],
)
def test_canonical_spellings(text, datatype, canonical):
    literal = pl.DataFrame({"text": [text], "datatype": [XSD + datatype], "language": [""]})
    assert parse_literals(literal)["text"].item() == canonical
