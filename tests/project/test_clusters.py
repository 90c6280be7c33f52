"""Projects of one input, and of three."""

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.explain import explain
from kglink.project import ProjectError
from tests.clusters.samples import ADA, ALAN, graph, groups, members, short, table
from tests.project.weeks import INES, JON, person

A, B, C = (f"https://{name}.example/" for name in "abc")


def pairs(frame):
    return {(short(a), short(b)) for a, b in frame.select("source", "target").rows() if not a[-4:].isdigit()}


def test_duplicates_from_week_to_week(tmp_path):
    rows = [("x", *ADA), ("y", *ADA), ("z", *ADA), ("m", *ALAN), ("n", *ALAN)]
    first = kglink.dedupe(table(*rows), project=tmp_path, source_base=A)
    project, store = kglink.Project(tmp_path), ox.Store()
    assert groups(project.link(table(*rows))) == groups(first) and project.run().is_reused

    assert project.decide("z", "x", "different").source_label == ADA[0]
    project.decide("z", "y", "same")
    assert pairs(project.links().table) == {("m", "n"), ("y", "z")}
    assert pairs(project.queue()) == {("m", "n")}
    project.publish(store, graph=A + "links")
    assert store.query(f"ASK {{ GRAPH <{A}links> {{ <{A}y> ?p <{A}z> }} }}")

    second = project.link(table(*rows, ("a", *ALAN)))
    assert members(second) == [["a", "m", "n"], ["y", "z"]]
    assert groups(second).keys() == groups(first).keys()
    assert sorted(project.diff()["cause"]) == ["decision", "decision", "source new", "source new"]
    assert explain(project.matcher(), "y", "z").to_json()["linked"]
    with pytest.raises(ProjectError, match="start another"):
        project.link(table(*rows), table(*rows))


def test_three_inputs_from_the_command_line(run, tmp_path):
    inputs = [graph(tmp_path, name, person(f"{name}:1", *INES) + person(f"{name}:2", *JON)) for name in "abc"]
    here, listing = ("--project", tmp_path / "project"), tmp_path / "clusters.csv"
    assert run("link", *inputs, "--fast", "--clusters", listing, *here)[0] == 0
    before, project = pl.read_csv(listing), kglink.Project(here[1])
    assert len(project.links()) == 3 * 42

    run("decide", C + "1", A + "2", "same", *here)
    assert pairs(project.links().table) == {("a:2", "c:1"), ("a:1", "b:1"), ("a:2", "b:2")}
    run("undo", *here)
    run("decide", C + "1", A + "1", "different", *here)
    assert len(pairs(project.links().table)) == 4
    assert run("link", *here, "--clusters", listing)[0] == 0
    after = pl.read_csv(listing)
    assert len(after) == len(before) - 1 and after.join(before, on=["cluster", "member"], how="anti").is_empty()
    assert set(project.diff()["cause"]) == {"decision"}
    assert run("explain", A + "1", *here)[0] == 0
    assert run("link", *here, "--report", tmp_path / "r.html")[0] == 0 and (tmp_path / "r.html").stat().st_size


def test_dedupe_remembers_its_input(run, tmp_path):
    table(("x", *ADA), ("y", *ADA)).write_csv(tmp_path / "people.csv")
    here = ("--project", tmp_path / "project")
    assert run("dedupe", tmp_path / "people.csv", *here)[:2] == (0, "")
    run("decide", "y", "x", "different", *here)
    assert "1 removed" in run("dedupe", *here)[2]


def test_a_decision_overrules_a_statement_and_takes_what_it_implied_with_it(tmp_path):
    people = person("a:1", *JON) + person("a:2", *INES) + person("a:3", *INES) + "a:1 owl:differentFrom a:3 ."
    project = kglink.Project(tmp_path / "project", create=True)
    project.link(graph(tmp_path, "a", people))
    project.decide(A + "1", A + "3", "same")
    assert members(project.link()) == [["a:1", "a:2", "a:3"]]
    project.undo()
    assert pairs(project.links().table) == {("a:2", "a:3")}


def test_rows_of_three_tables_go_by_their_iris(tmp_path):
    tables = [table(("x", *ADA), count=30)] * 3
    kglink.link_many(tables, fast=True, project=tmp_path)
    project = kglink.Project(tmp_path)
    project.decide("urn:kglink:input2:x", "urn:kglink:input1:x", "different")
    assert project.link(*tables).clusters.filter(member="x").height == 2
    assert project.link(*tables).clusters.filter(member="x").height == 2 and project.run().is_reused
    with pytest.raises(ProjectError, match="old ones"):
        project.link(*tables, source_base=A)
    with pytest.raises(ProjectError, match="when they are linked"):
        project.publish(ox.Store(), graph=A + "links", target_base=B)
    with pytest.raises(ProjectError, match="old order"):
        project.link(table(("y", *ALAN), count=0), *tables)
