"""Two ontologies' classes and properties, and the broader and narrower matches between two thesauri."""

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.errors import SettingsError
from kglink.core.vocabulary import EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, EXACT_MATCH, PREFIXES, RELATIONS, SKOS
from kglink.evaluate import evaluate
from kglink.io.read.pairs import read_pairs, read_seeds
from kglink.project import Project

BROADER, NARROWER = RELATIONS["broader"], RELATIONS["narrower"]


def graph(name, text):
    store = ox.Store()
    prefixes = PREFIXES | {"": f"http://{name}.example/", "other": "http://b.example/"}
    store.load("".join(f"@prefix {p}: <{iri}> ." for p, iri in prefixes.items()) + text, ox.RdfFormat.TURTLE)
    return store


def ontology(name, classes, properties, more=""):
    text = "".join(f":{own} a owl:Class ." for own in ["Person", "Book", "Library", *classes])
    for own, domain, end in map(str.split, properties):
        kind = "Datatype" if end.startswith("xsd") else "Object"
        text += f":{own} a owl:{kind}Property; rdfs:domain :{domain}; rdfs:range {end} ."
    return graph(name, text + more)


def short(links):
    ends = links.select(pl.col("source", "target").str.replace(".*/", ""), "predicate")
    return {(source, target): predicate for source, target, predicate in ends.rows()}


def test_ontologies_are_linked_by_their_properties_too(tmp_path):
    ours = ontology(
        "a",
        ["Organisation", "Reader", "Place"],
        [
            *("has_a_surname Person xsd:string", "name Library xsd:string", "pages Book xsd:int"),
            *("borrowsBook Reader :Book", "lentTo Book :Reader", "owns Library :Book", "shelf Book xsd:string"),
        ],
        ":Reader rdfs:subClassOf :Person . :lentTo owl:inverseOf :borrowsBook ."
        ":shelf owl:equivalentProperty other:callNumber .",
    )
    theirs = ontology(
        "b",
        ["Organizations", "Location"],
        [
            *("lastName Person xsd:string", "name Person xsd:string", "numberOfLeaves Book xsd:integer"),
            *("borrows Person :Book", "withPatron Book :Person", "owns Book :Library", "callNumber Book xsd:string"),
        ],
        ":borrows owl:inverseOf :withPatron .",
    )
    properties = [("has_a_surname", "lastName"), ("borrowsBook", "borrows"), ("lentTo", "withPatron")]
    classes = [("Person", "Person"), ("Book", "Book"), ("Library", "Library"), ("Organisation", "Organizations")]
    wanted = dict.fromkeys([*properties, ("shelf", "callNumber")], EQUIVALENT_PROPERTY)
    wanted |= dict.fromkeys([*classes, ("Place", "Location")], EQUIVALENT_CLASS)
    assert short(kglink.link(ours, theirs, project=tmp_path, fast=True).links.table) == wanted

    project = Project(tmp_path)
    assert kglink.explain_link(project.matcher(), "http://a.example/lentTo").decision.reason == "same_property"
    project.decide("http://a.example/lentTo", "http://b.example/withPatron", "different")
    project.decide("http://a.example/pages", "http://b.example/numberOfLeaves", "same")
    wanted["pages", "numberOfLeaves"] = wanted.pop(("lentTo", "withPatron"))
    assert short(project.links().table) == short(project.link(ours, theirs).links.table) == wanted


def test_a_known_link_between_properties_keeps_its_inverse_and_lets_in_no_runner_up():
    ours = ontology("a", [], ["borrows Person :Book", "lentTo Book :Person"], ":lentTo owl:inverseOf :borrows .")
    properties = ["borrows Person :Book", "borrowsBook Person :Book", "withPatron Book :Person"]
    theirs = ontology("b", [], properties, ":borrows owl:inverseOf :withPatron .")
    seeds = [("http://a.example/borrows", "http://b.example/borrows")]
    links = kglink.link(ours, theirs, seeds=seeds, cardinality="many-to-many", fast=True).links.table
    assert list(short(links.filter(predicate=EQUIVALENT_PROPERTY))) == [
        ("borrows", "borrows"),
        ("lentTo", "withPatron"),
    ]


def thesaurus(name, terms, more=""):
    text = "".join(f':{term.replace(" ", "_")} a skos:Concept; skos:prefLabel "{term}"@en .' for term in terms)
    return graph(name, text + more)


def test_people_whose_names_differ_by_an_s_are_not_one_term():
    inputs = (
        thesaurus(name, [person, "Painters"], f':{person.replace(" ", "_")} :born "{year}"^^xsd:gYear .')
        for name, person, year in (("a", "John Adam", 1721), ("b", "John Adams", 1935))
    )
    assert list(short(kglink.link(*inputs, fast=True).links.table)) == [("Painters", "Painters")]


OURS = ["Volcanoes", "Glaciers", "Lava domes", "Hot springs", "Non springs", "Dunes"]
THEIRS = ["Volcanoes", "Glaciers", "Springs", "Coastal dunes", "Young coastal dunes"]
PROPOSED = {("Lava_domes", "Volcanoes"): BROADER, ("Hot_springs", "Springs"): BROADER}
PROPOSED |= {("Dunes", "Coastal_dunes"): NARROWER}


@pytest.fixture(scope="module")
def thesauri():
    return (
        thesaurus("a", OURS, ":Lava_domes skos:broader :Volcanoes ."),
        thesaurus("b", THEIRS, ":Coastal_dunes skos:narrower :Young_coastal_dunes ."),
    )


def test_proposed_relations_keep_their_predicates_in_files_and_in_a_store(thesauri, tmp_path):
    result = kglink.link(*thesauri, relations=True, fast=True, min_probability=0.7)
    same = [("Glaciers", "Glaciers"), ("Volcanoes", "Volcanoes")]
    assert short(result.links.table) == PROPOSED | dict.fromkeys(same, EXACT_MATCH)
    for file in (tmp_path / f"links.{end}" for end in ("tsv", "ttl", "sssom.tsv", "align.rdf")):
        result.write(file)
        assert short(read_pairs(file)) == short(result.links.table)
        assert sorted(short(read_seeds(file))) == same
    assert evaluate(result, read_seeds(result)).precision == 1

    for links in (result, tmp_path / "links.ttl"):
        kglink.publish_links(links, store := ox.Store(), graph="urn:links", predicate="skos:closeMatch")
        stored = [quad.predicate.value for quad in store.quads_for_pattern(None, None, None, ox.NamedNode("urn:links"))]
        assert sorted(stored) == sorted([*PROPOSED.values(), *[SKOS + "closeMatch"] * 2])


def test_a_reviewer_confirms_changes_or_rejects_a_proposed_relation(thesauri, tmp_path):
    kglink.link(*thesauri, relations=True, fast=True, min_probability=0.7, project=tmp_path)
    project = Project(tmp_path)
    assert project.queue()["reason"].str.starts_with("proposed as").sum() == 3
    why = kglink.explain_link(project.matcher(), "http://a.example/Hot_springs", "http://b.example/Springs")
    assert "proposed the target as a broader match" in why.decision.summary

    project.decide("http://a.example/Dunes", "http://b.example/Coastal_dunes", "different")
    project.decide("http://a.example/Lava_domes", "http://b.example/Volcanoes", "related")
    for links in (project.links(), project.link(*thesauri).links):
        related = short(links.table.filter(pl.col("predicate") != EXACT_MATCH))
        assert related == {("Hot_springs", "Springs"): BROADER, ("Lava_domes", "Volcanoes"): RELATIONS["related"]}


def test_relations_are_refused_where_they_cannot_work(thesauri):
    with pytest.raises(SettingsError, match="--predicate"):
        kglink.link(*thesauri, relations=True, predicate="skos:broadMatch")
    with pytest.raises(SettingsError, match="two inputs"):
        kglink.dedupe(thesauri[0], relations=True)
