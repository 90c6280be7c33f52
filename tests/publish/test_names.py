"""The IRIs that reach a store: those that users shorten, and those that kglink makes up."""

import re

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink import KglinkError, publish_links
from kglink.core.vocabulary import SAME_AS, SKOS
from kglink.evaluate import evaluate
from kglink.prepare.describe import describe
from tests.compatibility.write_fixture import person
from tests.linking.people import A, B, write_inputs
from tests.remote.samples import EX, PREFIXES, pairs, read

GRAPH = EX + "links"


def held(store, graph=GRAPH):
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode(graph))
    return {tuple(term.value for term in quad.triple) for quad in quads}


def subjects(triples):
    return {str(subject) for subject, _, _ in triples}


def table(first, count=12):
    return pl.DataFrame([(str(n), *person(first + n)) for n in range(count)], ["id", "name", "born"], orient="row")


@pytest.mark.parametrize(
    ("given", "meant"),
    [("skos:exactMatch", SKOS + "exactMatch"), (f"<{EX}p>", EX + "p"), ("urn:a:p", "urn:a:p"), ("<my:p>", "my:p")],
)
def test_a_well_known_prefix_is_expanded(given, meant):
    publish_links(pairs([1]), store := ox.Store(), graph="dcterms:g", predicate=given)
    assert {predicate for _, predicate, _ in held(store, "http://purl.org/dc/terms/g")} == {meant}


@pytest.mark.parametrize("setting", ["predicate", "graph", "source_base", "target_base"])
def test_an_unknown_prefix_is_refused(setting, tmp_path):
    with pytest.raises(KglinkError, match=f"--{setting.replace('_', '-')} skso:x has the prefix 'skso:'"):
        publish_links(pairs([1]), tmp_path / "store", **{"graph": GRAPH, setting: "skso:x"})
    assert not list(tmp_path.iterdir())


def test_so_it_is_in_a_table_of_links():
    links = pl.DataFrame({"source": ["GO:1"], "target": ["wd:Q1"], "predicate": ["skos:exactMatch"]})
    with pytest.raises(KglinkError, match="'GO:1' has a prefix"):
        publish_links(links, store := ox.Store(), graph=GRAPH)
    publish_links(links, store, graph=GRAPH, source_base=EX)
    assert held(store) == {(EX + "GO%3A1", SKOS + "exactMatch", "http://www.wikidata.org/entity/Q1")}


def test_the_inputs_prefixes_are_expanded_and_a_project_keeps_their_meaning(run, tmp_path):
    inputs = write_inputs(tmp_path, f"@prefix two: <{A}> .", f"@prefix two: <{B}> .", count=10)
    for predicate, problem in (("two:same", f"is {A}same or {B}same"), ("none:same", "no input declares")):
        status, output, error = run("link", *inputs, "--predicate", predicate)
        assert (status, output) == (1, "") and problem in error

    options = {"predicate": "p:same", "graph": "a:links", "publish": (store := ox.Store()), "fast": True}
    assert set(kglink.link(*inputs, **options).to_polars()["predicate"]) == {"https://terms.example/same"}
    assert kglink.link(*inputs, project=tmp_path / "work", **options).published.unchanged == 10
    assert {predicate for _, predicate, _ in held(store, A + "links")} == {"https://terms.example/same"}
    project = kglink.Project(tmp_path / "work")
    assert project.settings()["graph"] == A + "links"
    assert project.publish(store, graph="b:links").graph == B + "links"


@pytest.mark.parametrize("schema", ["http://schema.org/", "https://schema.org/"])
def test_a_class_or_a_pattern_may_have_a_prefix(schema, tmp_path):
    path, store = tmp_path / "data.ttl", ox.Store()
    path.write_text(f'{PREFIXES} :ada a <{schema}Person> ; :name "Ada" . :oslo a :Town ; :name "Oslo" .')
    store.load(path=path)
    for data, wanted, found in (
        (path, "schema:Person", "ada"),
        (store, "schema:Person", "ada"),
        (path, ":Town", "oslo"),
    ):
        options = kglink.ReadOptions(entity_class=wanted)
        entities = describe(kglink.read_graph(data, options), options).entities
        assert entities.filter("linkable")["node"].to_list() == [EX + found]
    assert list(read(path, where="?entity a :Town").focus) == [EX + "oslo"]


def test_rows_of_files_differ_between_tables_and_last_from_week_to_week(tmp_path):
    def linked(name, rows):
        rows.write_csv(tmp_path / name)
        return kglink.link(tmp_path / name, table(0, 30), fast=True)

    first, next_week, other = linked("a.csv", table(0)), linked("a.csv", table(0, 13)), linked("b.csv", table(15))
    assert subjects(first.to_rdflib()) < subjects(next_week.to_rdflib())
    assert not subjects(first.to_rdflib()) & subjects(other.to_rdflib())
    for name in ("links.ttl", "links.sssom.tsv"):
        first.write(tmp_path / name)
        assert evaluate(tmp_path / name, first).f1 == 1

    # An unrelated table is saved under the old name, and goes to another graph.
    first.publish(store := ox.Store(), GRAPH)
    unrelated = linked("a.csv", table(15))
    unrelated.publish(store, EX + "other")
    assert subjects(held(store)) == subjects(first.to_rdflib())
    assert len(subjects(held(store, EX + "other")) - subjects(held(store))) == 12
    assert unrelated.publish(store, EX + "other").unchanged == 12


@pytest.mark.parametrize("count", [1, 3])
def test_rows_of_frames_differ_between_jobs_and_last_in_a_store(count):
    def linked(rows):
        twice = pl.concat([rows, rows.with_columns(id="copy " + pl.col("id"))])
        return kglink.link_many([rows] * count, fast=True) if count > 1 else kglink.dedupe(twice)

    first, second, store = linked(table(0)), linked(table(0, 13)), ox.Store()
    assert len(first) and not subjects(first.to_rdflib()) & subjects(second.to_rdflib())
    first.publish(store, GRAPH)
    outcome = second.publish(store, GRAPH)
    assert (outcome.unchanged, outcome.removed) == (len(first), 0)


def test_rows_last_in_a_project_whatever_their_files_name(tmp_path):
    first = kglink.link(table(0), table(0), fast=True, project=tmp_path / "work")
    table(0, 13).write_csv(tmp_path / "february.csv")
    second = kglink.link(tmp_path / "february.csv", table(0, 13), project=tmp_path / "work")
    assert set(first.to_rdflib()) < set(second.to_rdflib())
    assert re.fullmatch("urn:kglink:source:[0-9a-f]{12}:", second.links.source_base)


@pytest.mark.parametrize("base", ["urn:kglink:source:", "https://source.invalid/"])
def test_a_base_with_no_tag_stays_in_its_graph_and_reaches_no_second_one(base):
    links, store = [(base + "1", B + "1")], ox.Store()
    for graph in ("links", "other", "links"):
        publish_links(links, store, graph=EX + graph)
    assert held(store) == {(base + "1", SAME_AS, B + "1")}
    assert len(held(store, EX + "other") - held(store)) == 1
    publish_links(links, store, graph=EX + "chosen", source_base=base)
    assert held(store, EX + "chosen") == held(store)


def test_links_that_the_first_release_published_keep_their_iris():
    old = [(f"urn:kglink:source:{number}", f"urn:kglink:target:{number}") for number in range(12)]
    publish_links(old, store := ox.Store(), graph=GRAPH)
    outcome = kglink.link(table(0), table(0), seeds=old[:2], fast=True, publish=store, graph=GRAPH).published
    assert (outcome.added, outcome.removed, outcome.unchanged) == (0, 0, 12)
