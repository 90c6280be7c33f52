"""When to link, when to withhold, and what is known beforehand."""

import random

import polars as pl
import pytest

import kglink
from kglink.core.vocabulary import EQUIVALENT_CLASS, SAME_AS
from tests.linking.people import PREFIXES, A, B, invented_word, link, linked, ordinary, special, write_inputs

TWINS = 'b:1 rdfs:label "Neustadt am Rain" . b:2 rdfs:label "Neustadt am Rain" .'
ONE = 'a:1 rdfs:label "Neustadt am Rain" .'


def test_an_identifier_tells_namesakes_apart(tmp_path):
    target = 'b:1 rdfs:label "Neustadt" ; p:id "0042" . b:2 rdfs:label "Neustadt" ; p:id "0917" .'
    assert linked(tmp_path, 'a:1 rdfs:label "Neustadt" ; p:id "0042" .', target) == {("1", "1")}


@pytest.mark.parametrize("threshold", [0.5, 0.05])
def test_a_tie_is_withheld_at_any_threshold(tmp_path, threshold):
    result = link(tmp_path, ONE, TWINS, min_probability=threshold)
    assert special(result.to_polars()) == set()
    assert special(result.withheld) == {("1", "1"), ("1", "2")}


def test_many_namesakes_are_not_guessed_between(tmp_path):
    source, target = ("".join(f'{side}:{n} rdfs:label "Wei Zhang" .' for n in range(12)) for side in "ab")
    assert linked(tmp_path, source, target, count=900) == set()


def test_a_shared_abbreviation_is_no_link(tmp_path):
    source = 'a:1 skos:prefLabel "multiple sclerosis" ; skos:altLabel "MS" .'
    assert linked(tmp_path, source, 'b:1 skos:prefLabel "mitral stenosis" ; skos:altLabel "MS" .') == set()


def test_one_rare_value_links_and_a_dangling_entity_stays_alone(tmp_path):
    source = 'a:1 p:isbn "978-3-16-148410-0" . a:2 rdfs:label "Quite Alone" .'
    assert linked(tmp_path, source, 'b:1 p:isbn "9783161484100" . b:2 rdfs:label "Nobody Else" .') == {("1", "1")}


def test_a_linked_neighbour_tells_namesakes_apart(tmp_path):
    def ties(side):
        return "".join(f"{side}:{1000 + n} p:teacher {side}:{1020 + n} ." for n in range(15))

    source = ONE + "a:1 p:teacher a:1038 ." + ties("a")
    assert linked(tmp_path, source, TWINS + "b:1 p:teacher b:1037 . b:2 p:teacher b:1038 ." + ties("b")) == {("1", "2")}


def test_a_dozen_entities_link(tmp_path):
    result = link(tmp_path, 'a:1 rdfs:label "Only Here" .', 'b:1 rdfs:label "Merely There" .', count=11)
    assert len(result) == 11
    assert special(result.to_polars()) == set()


def test_subjects_come_from_the_source_whichever_is_smaller(tmp_path):
    small, large = tmp_path / "small.ttl", tmp_path / "large.ttl"
    small.write_text(PREFIXES + ordinary("a", 2))
    large.write_text(PREFIXES + ordinary("b", 50))
    pairs = [(f"{A}{n}", f"{B}{n}") for n in (1000, 1001)]
    assert kglink.link(small, large).to_polars().select("source", "target").rows() == pairs
    assert kglink.link(large, small).to_polars().select("target", "source").rows() == pairs


def test_a_value_that_thousands_share_costs_bounded_work(tmp_path):
    source, target = ("".join(f'{side}:{1000 + n} p:city "Lagos" .' for n in range(5000)) for side in "ab")
    result = link(tmp_path, source, target, count=5000)
    assert len(result) > 4990
    assert special(result.to_polars()) == set()


def test_cardinality_can_be_set(tmp_path):
    assert linked(tmp_path, ONE, TWINS, cardinality="one-to-many") == {("1", "1"), ("1", "2")}
    assert linked(tmp_path, ONE, TWINS, cardinality="many-to-one") == set()


def test_duplicates_are_inferred_to_be_one_to_many():
    chance = random.Random(1)
    titles = [" ".join(invented_word(chance) for _ in range(7)) for _ in range(120)]
    source, target = (pl.DataFrame({"title": rows}).with_row_index("id") for rows in (titles, titles + titles[:50]))
    result = kglink.link(source, target)
    assert (result.report.cardinality, len(result)) == ("one-to-many", 170)
    assert kglink.link(target, source).report.cardinality == "many-to-one"


def test_what_is_stated_to_differ_is_never_linked(tmp_path):
    statements = """
    a:1 owl:differentFrom b:1 .
    b:2 owl:differentFrom a:2 .
    [] a owl:AllDifferent ; owl:distinctMembers (a:3 a:1001 b:3) .
    a:4 owl:sameAs <urn:x:c> . <urn:x:c> owl:differentFrom b:4 .
    a:5 a p:Village . p:Village rdfs:subClassOf p:Place . p:Place owl:disjointWith p:Ship .
    """
    names = dict(enumerate(["Neustadt am Rain", "Oberau im Tal", "Sankt Veit", "Bad Lauter", "Kirchberg Ost"], 1))
    source, target = ("".join(f'{side}:{n} rdfs:label "{name}" .' for n, name in names.items()) for side in "ab")
    target += "b:5 a p:Ship ."
    assert linked(tmp_path, source, target) == {(n, n) for n in "12345"}
    assert linked(tmp_path, source + statements, target) == set()


def test_the_weakest_link_of_a_forbidden_chain_is_withheld(tmp_path):
    source = 'a:1 rdfs:label "Neustadt am Rain" ; p:id "0042" . a:2 rdfs:label "Neustadt am Rain" .'
    target = 'b:1 rdfs:label "Neustadt am Rain" ; p:id "0042" .'
    assert linked(tmp_path, source, target, cardinality="many-to-one") == {("1", "1"), ("2", "1")}
    result = link(tmp_path, source + "a:1 owl:differentFrom a:2 .", target, cardinality="many-to-one")
    assert (special(result.to_polars()), special(result.withheld)) == ({("1", "1")}, {("2", "1")})


def test_what_is_stated_to_be_the_same_is_certain(tmp_path):
    statements = [
        ("a:1 owl:sameAs b:1 .", ""),
        ("", "b:2 owl:sameAs a:2 ."),
        ("a:3 owl:sameAs <urn:x:c> .", "b:3 owl:sameAs <urn:x:c> ."),
        ("a:4 p:key 7 . p:key a owl:InverseFunctionalProperty .", "b:4 p:key 7 ."),
        ("a:5 a p:T ; p:x 1 ; p:y 2 . p:T owl:hasKey (p:x p:y) .", "b:5 a p:T ; p:x 1 ; p:y 2 . b:6 a p:T ; p:x 1 ."),
    ]
    chance = random.Random(7)
    source, target = (
        "".join(f'{line} {side}:{n} rdfs:label "{invented_word(chance)}" .' for n, line in enumerate(lines, 1))
        for side, lines in zip("ab", zip(*statements, strict=True), strict=True)
    )
    result = link(tmp_path, source, target)
    assert special(result.to_polars().filter(probability=1.0)) == {(n, n) for n in "12345"}
    assert result.report.known_links == 5


def test_an_iri_that_both_use_gets_no_link_but_gives_evidence(tmp_path):
    shared = '<urn:x:oslo> rdfs:label "Oslo" . <urn:x:lima> rdfs:label "Lima" .'
    source = ONE + shared + "a:1 p:near <urn:x:oslo> ."
    result = link(tmp_path, source, TWINS + shared + "b:1 p:near <urn:x:lima> . b:2 p:near <urn:x:oslo> .")
    assert special(result.to_polars()) == {("1", "2")}
    assert result.report.shared_iris == 2


def test_seeds_hold_in_either_direction(tmp_path):
    assert linked(tmp_path, ONE, TWINS, seeds=[(A + "1", B + "2")]) == {("1", "2")}
    assert linked(tmp_path, ONE, TWINS, seeds=[(B + "2", A + "1"), (A + "1000", B + "1000")]) == {("1", "2")}


def test_seeds_that_name_nothing_are_refused(tmp_path):
    with pytest.raises(kglink.KglinkError, match=r"None of the seeds.*'x1' and 'y1'.*https://a.example/"):
        link(tmp_path, ONE, TWINS, seeds=[("x1", "y1")])


def test_a_rejected_pair_frees_its_rival(tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text(f"source,target,label\n{A}1,{B}1,0\n{A}1000,{B}1000,1\n{A}1001,{B}1001,unsure\n")
    result = link(tmp_path, ONE, TWINS, labels=labels)
    assert special(result.to_polars()) == {("1", "2")}
    assert len(result) == 41


def test_contradicting_labels_are_refused(tmp_path):
    with pytest.raises(kglink.KglinkError, match="both as a match and as no match"):
        link(tmp_path, ONE, TWINS, seeds=[(A + "1", B + "1")], labels=[(A + "1", B + "1", 0)])


def test_given_pairs_are_scored_and_only_matches_are_asserted(tmp_path, run):
    pairs, table, turtle = (tmp_path / name for name in ("pairs.tsv", "scored.tsv", "links.ttl"))
    pairs.write_text(f"{A}1000\t{B}1000\n{A}1000\t{B}1007\n")
    assert run("link", *write_inputs(tmp_path, "", ""), "--pairs", pairs, "-o", table, "-o", turtle)[0] == 0
    scored = pl.read_csv(table, separator="\t")
    assert scored["match"].to_list() == [1, 0]
    assert scored["probability"][0] > 0.9 > 0.05 > scored["probability"][1]
    assert "1007" not in turtle.read_text()


def test_a_higher_precision_keeps_the_surer_links(tmp_path):
    source, target = 'a:1 rdfs:label "Anna Berg" .', 'b:1 rdfs:label "Anna Bergh" .'
    usual = link(tmp_path, source, target)
    wanted = (usual.report.estimated_precision + usual.to_polars()["probability"].max()) / 2
    strict = link(tmp_path, source, target, precision=wanted)
    assert 0 < len(strict) < len(usual)
    assert strict.report.estimated_precision >= wanted - 1e-6
    assert "cannot vouch" in strict.report.remark and usual.report.remark is None
    assert not link(tmp_path, source, target, precision=0.9).report.precision_unproven


def test_classes_are_equivalent_and_the_predicate_can_be_set(tmp_path):
    source, target = (f'{side}:1 a owl:Class ; rdfs:label "Left ventricle" .' for side in "ab")
    predicates = link(tmp_path, source, target).to_polars()["predicate"]
    assert predicates.to_list() == [EQUIVALENT_CLASS] + [SAME_AS] * 40
    assert set(link(tmp_path, source, target, predicate="urn:x:same").to_polars()["predicate"]) == {"urn:x:same"}


def test_a_class_narrows_the_run_and_includes_subclasses(tmp_path):
    source = "a:1000 a p:Person . a:1001 a p:Poet . p:Poet rdfs:subClassOf p:Person . a:1002 a p:Ship ."
    result = link(tmp_path, source, "", source_class="https://terms.example/Person")
    assert result.to_polars()["source"].to_list() == [A + "1000", A + "1001"]
    with pytest.raises(kglink.KglinkError, match=r"(?s)no entity of the class 'Persn'.*terms.example/Person \(1\)"):
        link(tmp_path, source, "", source_class="Persn")


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ('a:1 rdfs:label "Kiwi" .', 'b:1 rdfs:label "Zebra" .', "No entity of the source shares"),
        (ONE, TWINS, "tied"),
        (ONE, ONE, "same IRIs"),
    ],
)
def test_an_empty_result_says_why(tmp_path, source, target, reason):
    result = link(tmp_path, source, target, count=0)
    assert len(result) == 0
    assert reason in result.report.why_empty


def test_the_users_transformations_and_properties_are_used(tmp_path):
    source, target = 'a:1 rdfs:label "CPK" .', 'b:1 rdfs:label "California Pizza Kitchen" .'
    rules = pl.DataFrame({"from": ["CPK"], "to": ["California Pizza Kitchen"]})
    assert linked(tmp_path, source, target) == set()
    assert linked(tmp_path, source, target, transforms=rules) == {("1", "1")}

    source = ONE + 'a:1 p:from "Oslo" ; p:to "Lima" .'
    target = TWINS + 'b:1 p:x "Oslo" ; p:y "Lima" . b:2 p:x "Lima" ; p:y "Oslo" .'
    for start, end, partner in ("xy1", "yx2"):
        terms = pl.DataFrame({"source": ["from", "to", "id"], "target": [start, end, "id"]})
        properties = terms.select(("https://terms.example/" + pl.all()).name.keep())
        assert linked(tmp_path, source, target, properties=properties) == {("1", partner)}
