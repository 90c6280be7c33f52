import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.errors import InputError
from kglink.core.vocabulary import SKOS
from kglink.io.read.pairs import read_labels, read_pairs, read_seeds
from kglink.project import DecisionConflict, Disagreement, ProjectError
from tests.clusters.samples import table
from tests.linking.people import A, B, special, write_inputs
from tests.project.weeks import INES, JON, SOURCE, TARGET, decide, local, person, week

GRAPH = "https://example.org/links"
BOTH = {("1", "1"), ("2", "2")}


def linked(project, run=None):
    return special(project.links(run).table)


def published(project, store, **options):
    project.publish(store, graph=GRAPH, **options)
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode(GRAPH))
    return special(pl.DataFrame([(q.subject.value, q.object.value) for q in quads], ["source", "target"], orient="row"))


def test_a_rejected_pair_is_never_asked_again_or_published(project, tmp_path):
    store = ox.Store()
    assert published(project, store) == BOTH
    assert ("1", "1") in special(project.queue())
    decide(project, "1", "1", "different")
    assert published(project, store) == {("2", "2")}

    week(tmp_path, SOURCE + "a:1 owl:sameAs b:1 .", seeds=[(A + "1", B + "1")])
    assert published(project, store) == published(project, store, run=1) == {("2", "2")}
    assert ("1", "1") not in special(project.queue())
    assert project.state().pairs.filter(source=A + "1", target=B + "1")["given"].to_list() == [False]
    assert [entry["run"] for entry in project.publications()] == [1, 1, 2, 1]


def test_same_displaces_its_rivals_and_undoing_brings_them_back(project):
    made = decide(project, "1", "2", "same")
    assert (made.who, made.source_label, made.run) == ("tester", "Ines Varga", 1)
    assert linked(project) == {("1", "2")}
    assert not special(project.queue()) & {*BOTH, ("1", "2")}
    assert project.undo(who="tester").id == made.id
    assert linked(project) == BOTH
    assert project.decisions().is_empty()
    assert project.decisions(history=True)["undone_by"].to_list() == ["tester"]
    for number in (made.id, 99, 10**30, None):
        with pytest.raises(ProjectError):
            project.undo(number, "tester")


def test_the_latest_decision_on_a_pair_stands_unless_it_is_unsure(project):
    decide(project, "2", "2", "unsure")
    decide(project, "1", "1", "different")
    decide(project, "1", "1", "unsure", who="another")
    assert linked(project) == {("2", "2")}
    assert not special(project.queue()) & BOTH
    assert project.decisions()["verdict"].to_list() == ["unsure", "different", "unsure"]
    with pytest.raises(Disagreement, match="tester decided 'different' for Ines Varga and Ines Varga"):
        decide(project, "1", "1", "same", who="another")
    project.decide(A + "1", B + "1", "same", "another", overrule=True)
    assert linked(project) == BOTH
    assert project.decisions()["verdict"].to_list() == ["unsure", "same"]
    project.undo(who="another")
    assert linked(project) == {("2", "2")}


def test_no_partner_holds_until_there_is_a_new_candidate(project, tmp_path):
    assert project.decide(f"<{A}1>", None, "none").candidates[0] == B + "1"
    assert linked(project) == {("2", "2")}
    project.link()
    assert linked(project) == {("2", "2")} and A + "1" not in project.queue()["source"]
    assert project.decisions().select("source", "target", "verdict").rows() == [(A + "1", None, "none")]
    project.undo()
    assert local(project.queue().filter(reason="undone"), "source", "target") == [("1", "1")]
    project.decide(A + "1", None, "none")
    week(tmp_path, target=TARGET + person("b:3", *INES))
    assert linked(project) == {("1", "3"), ("2", "2")}


def test_each_relation_keeps_its_predicate(project, tmp_path):
    project.decide(B + "1", A + "1", "narrower")
    project.decide_many([(A + "1", B + "2", "related"), (A + "1", None, "none")])
    wanted = {
        (A + "1", SKOS + "broadMatch", B + "1"),
        (A + "1", SKOS + "relatedMatch", B + "2"),
        (A + "2", A + "is", B + "2"),
    }
    files = [tmp_path / name for name in ("links.ttl", "links.csv", "links.sssom.tsv", "links.align.rdf")]
    project.link(predicate=A + "is").write(*files)
    assert f"<relation>{SKOS}broadMatch</relation>" in files.pop().read_text()
    project.export_decisions(tmp_path / "decisions.sssom.tsv")
    assert not read_labels(tmp_path / "decisions.sssom.tsv")["label"].any()
    for file in files:
        assert A + "1" not in read_seeds(file)["source"]
        assert wanted <= set(read_pairs(file, "all").select("source", "predicate", "target").rows()), file
    project.publish(store := ox.Store(), graph=GRAPH)
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode(GRAPH))
    assert {tuple(term.value for term in quad.triple) for quad in quads if quad.subject.value[-2] == "/"} == wanted
    project.link(*reversed(project.settings()["inputs"]))
    assert (B + "1", SKOS + "narrowMatch", A + "1") in project.links().table.select(
        "source", "predicate", "target"
    ).rows()


def test_decisions_overrule_labels_seeds_and_statements_in_later_runs(project, tmp_path):
    decide(project, "1", "2", "same")
    labels = [(A + "1", B + "2", 0), (A + "1", B + "1", 1)]
    week(tmp_path, SOURCE + "a:1 owl:differentFrom b:2 .", labels=labels, seeds=[(A + "2", B + "2")])
    assert linked(project) == {("1", "2")}
    project.undo(who="tester")
    assert ("1", "2") not in linked(project)
    assert local(project.queue(1), "source", "target", "reason") == [("1", "2", "undone")]


def test_a_decision_on_an_entity_that_is_gone_waits_for_its_return(project, tmp_path):
    decide(project, "1", "2", "same")
    week(tmp_path, source=person("a:2", *JON))
    assert linked(project) == {("2", "2")}
    assert linked(project, run=1) == {("1", "2")}
    week(tmp_path)
    assert linked(project) == {("1", "2")}


def test_decisions_hold_when_the_inputs_change_places(project, tmp_path):
    project.decide(B + "1", A + "1", "different")
    project.link(*reversed(project.settings()["inputs"]))
    assert B + "1" not in project.links().table["source"]
    assert B + "2" in project.links().table["source"]
    decide(project, "1", "2", "same")
    assert linked(project, run=1) == {("1", "2")}
    decide(project, "1", "1", "different")
    assert project.decisions()["id"].to_list() == [2, 3]


def test_a_rejection_is_not_lost_to_a_new_namespace(project, tmp_path):
    decide(project, "1", "1", "different")
    source, target = write_inputs(tmp_path, SOURCE, TARGET)
    target.write_text(target.read_text().replace(B, "https://moved.example/"))
    with pytest.raises(ProjectError, match=r"seems to be https://moved\.example/1 now"):
        project.link(source, target)
    assert len(project.link(source, target, fresh=True)) == 42


def test_no_chain_joins_a_rejected_pair(tmp_path):
    source, target = SOURCE + person("a:3", *INES), TARGET + person("b:3", *INES)
    project = week(tmp_path, source, target, cardinality="many-to-many")
    square = {(a, b) for a in "13" for b in "13"}
    assert linked(project) >= square
    decide(project, "3", "1", "same")
    decide(project, "1", "3", "same")
    decide(project, "1", "1", "different")
    assert linked(project) & square == {("3", "1"), ("1", "3")}
    assert not special(project.queue()) & square
    with pytest.raises(DecisionConflict, match=r"chain.*decision 3"):
        decide(project, "3", "3", "same")
    assert special(project.link().to_polars()) & square == {("3", "1"), ("1", "3")}


def test_nor_does_a_chain_through_an_input(tmp_path):
    project = week(tmp_path, SOURCE + 'a:3 rdfs:label "I. V." ; owl:sameAs a:1 .')
    assert linked(project) == BOTH
    decide(project, "3", "1", "different")
    assert linked(project) == {("2", "2")}


def test_two_partners_are_refused_where_links_are_one_to_one(project):
    decide(project, "1", "1", "same")
    decide(project, "1", "1", "same")
    with pytest.raises(DecisionConflict, match="decision 2 by tester"):
        decide(project, "1", "2", "same")
    assert len(project.decisions(history=True)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A + "1x", B + "1", "different"), f"source has no entity.*nearest id is '{A}1'"),
        ((A + "1", "Jon Berg", "same"), f"Did you mean '{B}2'"),
        ((A + "1", B + "1", "maybe"), "same, different, unsure"),
        ((A + "1", None, "same"), "needs a target"),
        ((B + "1", None, "none"), "source has no entity"),
    ],
)
def test_a_mistake_is_explained_and_not_recorded(project, arguments, message):
    with pytest.raises(InputError, match=message):
        project.decide(*arguments)
    assert project.decisions(history=True).is_empty()


def test_rows_are_known_by_their_table(tmp_path):
    names = [row[0] for row in (INES, JON)] + ["Kim Ito", "Lena Cruz"]
    source, target = (pl.DataFrame({"id": list(ids), "name": names}) for ids in ("1234", "2135"))
    result = kglink.link(source, target, fast=True, project=tmp_path / "project", target_base=B)
    assert result.to_polars().select("source", "target").rows()[:2] == [("1", "2"), ("2", "1")]
    project = kglink.Project(tmp_path / "project")
    with pytest.raises(InputError, match="source's id first"):
        project.decide("5", "4", "different")
    project.decide("1", "2", "different")
    project.decide("3", "3", "different")
    assert project.links().table.select("source", "target").rows() == [("2", "1"), ("4", "5")]
    assert project.links().target_base == B


def test_the_queue_is_paged_and_starts_with_the_doubts(tmp_path):
    project = week(tmp_path, SOURCE, TARGET + person("b:3", *INES))
    assert special(project.queue(2)) == {("1", "1"), ("1", "3")}
    assert pl.concat([project.queue(7), project.queue(offset=7)]).equals(project.queue())
    decide(project, "1", "3", "same")
    assert A + "1" not in project.queue()["source"]
    assert linked(project) == {("1", "3"), ("2", "2")}


def test_decisions_are_not_applied_to_renumbered_rows(tmp_path):
    rows = table(count=20)
    kglink.link(rows, rows, fast=True, project=tmp_path)
    project = kglink.Project(tmp_path)
    project.decide("1000", "1000", "same")
    with pytest.raises(ProjectError, match="1 of the 1 rows"):
        project.link(rows, rows.with_columns(pl.col("id").reverse()))
    for row in ("1001", "1002"):
        project.decide(row, row, "same")
    with pytest.raises(ProjectError, match="3 of the 3 rows"):
        project.link(rows, table(count=40).tail(20).with_columns(rows["id"]))
    assert len(project.runs()) == 1


def test_undoing_never_restores_a_second_partner(project):
    decide(project, "1", "1", "same")
    rejection = decide(project, "1", "1", "different")
    decide(project, "1", "2", "same")
    with pytest.raises(DecisionConflict, match=r"restore decision 1.*decision 3"):
        project.undo(rejection.id)
    assert linked(project) == {("1", "2")}
    project.undo(3)
    project.undo(rejection.id)
    assert linked(project) == BOTH


def test_ids_as_people_type_them_and_a_table_that_changes_its_place(tmp_path):
    ids = ["007", "1", "Zo\u00eb 1", "=x", "a/b"]
    sheet, graph = table(count=5).with_columns(id=pl.Series(ids)), write_inputs(tmp_path, "", TARGET, count=5)[1]
    project = kglink.Project(tmp_path / "project", create=True)
    project.link(sheet, graph, source_base=A)
    for typed, meant in zip([" 007 ", f"<{A}1>", "Zoe\u0308 1", "'=x", A + "a%2Fb"], ids, strict=True):
        assert project.pair(typed, f"<{B}1>") == project.pair(B + "1", typed) == (meant, B + "1")
    with pytest.raises(InputError, match=r"source has no entity '7'\. Did you mean '007'"):
        project.decide(B + "1", "7", "different")
    assert project.decide(B + "1", "007", "different").source == "007"
    with pytest.raises(ProjectError, match="was input 1, and seems to be input 2"):
        project.link(graph, sheet.head(4), fresh=True)
