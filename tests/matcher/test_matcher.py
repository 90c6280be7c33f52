import random
from dataclasses import replace

import polars as pl
import pytest

import kglink
from kglink.linker.matcher import Record, Relation, Value
from tests.linking.people import A, B, invented_word, link

LABEL, TERMS = "http://www.w3.org/2000/01/rdf-schema#label", "https://terms.example/"


def works(prefix, maker):
    """Works, of which some share a title and differ only in who made them."""
    chance = random.Random(1)
    titles = [f"{invented_word(chance)} {invented_word(chance)}" for _ in range(24)] + ["Poems"] * 2 + ["Letters"] * 2
    return "\n".join(
        f'{prefix}:w{number} rdfs:label "{title}" ; p:{maker} {prefix}:{1000 + number} .'
        for number, title in enumerate(titles)
    )


@pytest.fixture(scope="module")
def matcher(tmp_path_factory):
    source = works("a", "author") + '\na:7 rdfs:label "Odile Ferrand" ; p:born "1901-03-04"^^xsd:date .'
    target = works("b", "madeBy") + '\nb:8 rdfs:label "Tomas Quist" ; p:born "1955-06-07"^^xsd:date .'
    return kglink.Matcher(link(tmp_path_factory.mktemp("run"), source, target).state)


def test_an_unedited_record_gets_the_answer_of_the_run(matcher):
    pairs = matcher.state.pairs.sort("probability", descending=True)
    for source, target, probability, _, outcome, _ in pairs.head(90).gather_every(4).rows():
        scores = matcher.score(source, target, [matcher.source.record(source)])
        assert scores.probability[0] == pytest.approx(probability, abs=0.01)
        assert scores.linked[0] == (outcome == "linked")


def test_edits_make_and_break_a_link_whatever_else_is_in_the_batch(matcher):
    own = matcher.source.record(A + "7")
    copied = matcher.counterparts.in_source_terms(matcher.target.record(B + "8"))
    together = matcher.score(A + "7", B + "8", [own, copied, Record()])
    assert together.linked.tolist() == [False, True, False]
    alone = matcher.score(A + "7", B + "8", [copied])
    assert alone.log_odds[0] == pytest.approx(together.log_odds[1], abs=1e-3)


def test_a_namesake_gains_and_loses_by_its_neighbours_link(matcher):
    own = matcher.source.record(A + "w24")
    assert own.relations == (Relation(TERMS + "author", A + "1024"),)
    unlinked = replace(own, unlinked=frozenset({(A + "1024", B + "1024")}))
    relinked = replace(unlinked, linked=frozenset({(A + "1024", B + "1025")}))
    odds = matcher.score(A + "w24", B + "w24", [own, unlinked]).log_odds
    assert odds[1] < odds[0] - 0.5
    odds = matcher.score(A + "w24", B + "w25", [own, relinked]).log_odds
    assert odds[1] > odds[0] + 2


def test_a_target_record_is_put_in_the_properties_that_agree(matcher):
    translated = matcher.counterparts.in_source_terms(matcher.target.record(B + "w3"))
    assert translated.relations == (Relation(TERMS + "author", A + "1003"),)


def test_new_records_find_their_targets(matcher):
    queries = [Record((Value(LABEL, text),)) for text in ("Tomas Quist", "Poems", "Quist, Tomas", "9 9 9")] + [Record()]
    found = matcher.search(queries, limit=2)
    assert found.filter("linked").select("query", "target").rows() == [(0, B + "8"), (2, B + "8")]
    assert set(found.filter(pl.col("query") == 1)["target"]) == {B + "w24", B + "w25"}
    assert matcher.search([Record()]).is_empty()


def test_a_run_without_candidates_can_still_be_asked():
    tables = pl.DataFrame({"id": ["1"], "name": ["aaaa"]}), pl.DataFrame({"id": ["2"], "name": ["zzzz"]})
    matcher = kglink.Matcher(kglink.link(*tables, fast=True).state)
    odds = matcher.score("1", "2", [Record((Value("name", name),)) for name in ("aaaa", "zzzz")]).log_odds
    assert odds[1] > odds[0]


def test_an_unknown_entity_is_named(matcher):
    with pytest.raises(kglink.KglinkError, match="The target has no entity 'nobody'"):
        matcher.score(A + "7", "nobody", [Record()])
