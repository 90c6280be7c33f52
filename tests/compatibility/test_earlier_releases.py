"""What an earlier release wrote opens whole. `write_fixture.py` made the archives, with that release."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pyoxigraph as ox
import pytest

import kglink
from tests.compatibility.write_fixture import GRAPHS, A, B, pair_of, person

KINDS = ("graphs", "table", "duplicates", "three")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def kept(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def store(kept):
    store = ox.Store()
    store.load(path=kept / "store.nq")
    return store


def opened(kept, kind):
    return kglink.Project(kept / kind), json.loads((kept / "answers.json").read_text())[kind]


def rows(frame, *columns):
    return [list(row) for row in frame.select(columns or ("source", "target")).rows()]


def held(store, kind):
    return sorted(str(quad.triple) for quad in store.quads_for_pattern(None, None, None, ox.NamedNode(GRAPHS + kind)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_project_gives_the_answers_that_it_gave(kept, kind):
    project, then = opened(kept, kind)
    assert [rows(project.links(number).table) for number in (1, 2)] == then["links"]
    assert project.decisions(history=True).select(list(then["decisions"][0])).to_dicts() == then["decisions"]
    assert rows(project.diff(), "change", "source", "target", "cause") == then["diff"] != []
    assert [[run.number, run.started, run.links] for run in project.runs()] == then["runs"]
    assert project.publications() == then["publications"]
    assert not {pair_of(kind, number) for number in (1, 2, 3)} & set(project.queue().select("source", "target").rows())


@pytest.mark.parametrize("kind", KINDS)
def test_a_store_is_up_to_date_and_can_be_rolled_back(kept, store, kind):
    project, then = opened(kept, kind)
    before = set(store)
    outcome = project.publish(store)
    assert (outcome.added, outcome.removed) == (0, 0) and set(store) == before
    project.publish(store, run=1)
    assert held(store, kind) == then["published"][0] != then["published"][1]
    assert store.query(f"ASK {{ GRAPH ?g {{ <{GRAPHS}{kind}/kglink-provenance/3/run> ?p ?o }} }}")


@pytest.mark.parametrize("kind", KINDS[:2])
def test_its_last_run_is_explained(run, kept, kind):
    def explained(number):
        status, answer, error = run("explain", *pair_of(kind, number), "--project", kept / kind, "--json")
        assert status == 0, error
        return json.loads(answer)

    linked, rejected = explained(7), explained(1)
    assert linked["linked"] and person(7)[0] in json.dumps(linked["evidence"])
    assert not rejected["linked"] and rejected["reviews"][0]["who"] == "reviewer"


@pytest.mark.parametrize("kind", KINDS)
def test_a_rerun_keeps_the_decisions_the_ids_and_the_published_iris(kept, store, kind):
    project, then = opened(kept, kind)
    name, born = person(40)
    row = f"40,{name},{born}\n"
    newcomers = {"graphs": f':40 <http://schema.org/name> "{name}" .\n', "duplicates": f"{row}90,{name},{born}\n"}
    source = Path(project.settings()["inputs"][0])
    source.write_text(source.read_text() + newcomers.get(kind, row))
    result = project.link(fast=True)
    added = [["added", "40", "90"]] if kind == "duplicates" else []
    assert rows(project.diff(), "change", "source", "target") == added
    assert result.run == 3 and list(pair_of(kind, 1)) not in rows(result.to_polars())
    if then["clusters"]:
        assert all(row in rows(result.clusters, "cluster", "input", "member") for row in then["clusters"])
    outcome = project.publish(store)
    assert (outcome.added, outcome.removed) == (len(added), 0)
    project.publish(store, run=1, max_removal=1)
    assert held(store, kind) == then["published"][0]


def test_a_stores_links_stay_known_as_kglinks_own(store):
    kglink.publish_links([(A + "0", B + "0")], store, graph=GRAPHS + "graphs", max_removal=1)
    assert held(store, "graphs") == [
        f"<{A}0> <http://www.w3.org/2002/07/owl#sameAs> <{B}0>",
        f"<{A}0> <{A}checkedBy> <{A}staff>",
    ]


def test_its_tables_are_migrated_unless_it_is_read_only(kept, monkeypatch):
    file = kept / "graphs" / "project.sqlite"
    before = file.read_bytes()
    with monkeypatch.context() as patched:
        patched.setattr("os.access", lambda *arguments: False)  # permissions do not bind root
        project, then = opened(kept, "graphs")
    assert rows(project.links().table) == then["links"][1] and file.read_bytes() == before
    project = kglink.Project(project.folder)
    assert project.decide(A + "7", None, "none").id == len(then["decisions"]) + 1
    assert project.start_audit(5).links == len(then["links"][1]) - 2  # less that link, and the one that was confirmed


def test_a_link_that_unsure_wiped_does_not_return_beside_its_successor(kept):
    rows = [(A + "7", B + "7", "same"), (A + "7", B + "7", "unsure"), (A + "7", B + "8", "same")]
    with closing(sqlite3.connect(kept / "graphs" / "project.sqlite")) as connection, connection:
        connection.executemany("INSERT INTO decisions VALUES (NULL, ?, ?, ?, 'x', '', 2, '', '', '', NULL, NULL)", rows)
    assert opened(kept, "graphs")[0].links().table.filter(source=A + "7")["target"].to_list() == [B + "8"]
