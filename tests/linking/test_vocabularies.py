"""The predicate that fits what is linked."""

import json

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.vocabulary import EXACT_MATCH, SAME_AS, SKOS
from kglink.project import Project

TERMS = "Volcanoes", "Glaciers", "Coral reefs"


def thesaurus(name, terms=TERMS, language="en", kind="Concept"):
    store = ox.Store()
    text = "".join(
        f'<urn:{name}:{n}> a <{SKOS}{kind}>; <{SKOS}prefLabel> "{t}"@{language}.' for n, t in enumerate(terms)
    )
    store.load(text, ox.RdfFormat.TURTLE)
    return store


def predicates(links):
    return links.table["predicate"].to_list()


@pytest.mark.parametrize(
    ("source", "predicate"),
    [(pl.DataFrame({"id": ["a", "b", "c"], "term": TERMS}), EXACT_MATCH), (thesaurus("a", kind="Collection"), SAME_AS)],
)
def test_a_concept_is_an_exact_match_of_a_row_but_not_of_any_thing(source, predicate):
    result = kglink.link(source, thesaurus("b"), fast=True)
    assert predicates(result.links) == [predicate] * 3
    assert not result.report.in_other_languages


def test_concepts_are_exact_matches_for_a_reviewer_too_except_in_an_old_project(tmp_path):
    inputs = thesaurus("a", [*TERMS, "Rain"]), thesaurus("b", [*TERMS, "Precipitation"])
    kglink.link(*inputs, project=tmp_path, fast=True)
    project = Project(tmp_path)
    project.decide("urn:a:3", "urn:b:3", "same")
    assert predicates(project.links()) == [EXACT_MATCH] * 4

    with project.database.writing() as connection:  # as the first release left it
        details = json.loads(connection.execute("SELECT details FROM runs").fetchone()[0])
        del details["knows_concepts"]
        connection.execute("UPDATE runs SET details = ?", [json.dumps(details)])
    for _ in range(2):
        assert predicates(Project(tmp_path).link(*inputs, fresh=True).links) == [SAME_AS] * 4


def test_the_summary_suggests_a_text_model_for_other_languages(run, tmp_path):
    for name, language in (("a", "en"), ("b", "de")):
        ox.serialize(thesaurus(name, language=language), tmp_path / f"{name}.nt", ox.RdfFormat.N_TRIPLES)
    assert "multilingual --text-model" in " ".join(
        run("link", tmp_path / "a.nt", tmp_path / "b.nt", "--fast")[2].split()
    )


def test_names_in_another_script_need_no_tags_to_be_in_another_language():
    terms = pl.DataFrame({"id": ["a", "b"], "term": ["Вулканы", "Ледники"]})
    assert "multilingual --text-model" in kglink.link(terms, thesaurus("b"), fast=True).report.remark


def test_only_a_transitive_predicate_is_closed_over_a_cluster(tmp_path):
    table, chain = pl.DataFrame({"id": ["a", "b", "c"], "term": TERMS}), [("a", "b"), ("b", "c")]
    close = kglink.dedupe(table, seeds=chain, predicate="skos:closeMatch")
    assert close.to_polars().select("source", "target").rows() == chain
    assert len(close.clusters) == 3

    result = kglink.dedupe(table, seeds=chain, project=tmp_path)
    assert len(result) == 3
    for publish in (result.publish, Project(tmp_path).publish):
        publish(store := ox.Store(), graph="urn:links", predicate="skos:closeMatch")
        assert len(list(store.quads_for_pattern(None, ox.NamedNode(SKOS + "closeMatch"), None, None))) == 2
