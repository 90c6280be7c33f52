"""What a store is spared from week to week."""

import os
import stat
import subprocess
import sys

import pyoxigraph as ox
import pytest
import rdflib

import kglink
from kglink import KglinkError, publish_links
from kglink.core.vocabulary import DIFFERENT_FROM, SAME_AS, SKOS
from kglink.project.jobs import publications_to
from tests.linking.people import PREFIXES, A, B, ordinary, write_inputs
from tests.publish.test_names import GRAPH, held, table
from tests.remote.samples import EX, facts, pairs, read, same_as


def test_a_half_loaded_input_removes_nothing_until_it_is_confirmed(run, tmp_path):
    source, target = write_inputs(tmp_path, "", "")
    job = ("link", source, target, "--fast", "--publish", tmp_path / "store", "--graph", GRAPH)
    assert run(*job, "--project", tmp_path / "work")[0] == 0
    mentions = "b:1000 p:knows b:1035, b:1036, b:1037, b:1038, b:1039 ."
    target.write_text(PREFIXES + ordinary("b", 35) + mentions)
    for arguments in (job, (*job, "--project", tmp_path / "work"), ("publish", "--project", tmp_path / "work")):
        status, _, error = run(*arguments)
        assert status == 1 and f"5 of 40 linked entities have vanished from the inputs, such as {B}1035" in error
    assert "A real run would stop" in run("publish", "--project", tmp_path / "work", "--dry-run")[2]
    assert "0 added, 5 removed" in run("publish", "--project", tmp_path / "work", "--max-removal", 1)[2]


def test_a_file_of_links_may_change_but_not_shrink_unconfirmed():
    publish_links(pairs(range(200)), store := ox.Store(), graph=GRAPH)
    with pytest.raises(KglinkError, match="38 fewer"):
        publish_links(pairs(range(162)), store, graph=GRAPH)
    assert held(store) == same_as(range(200))
    assert publish_links(pairs(range(20, 215)), store, graph=GRAPH).removed == 20


@pytest.fixture
def published(tmp_path):
    """A project of two tables, and the store that it has published to."""
    project, store = kglink.Project(tmp_path / "work", create=True), ox.Store()
    project.link(table(0, 30), table(0, 30), fast=True)
    project.publish(store, graph=GRAPH, source_base=A, target_base=B, predicate="skos:exactMatch")
    return project, store


def test_rejections_remove_links_and_name_those_of_others(published, caplog):
    project, store = published
    theirs = f"<{B}2> <{SAME_AS}> <{A}1> ."
    store.update(f"INSERT DATA {{ GRAPH <{GRAPH}> {{ {theirs} <{A}3> <{DIFFERENT_FROM}> <{B}3> }} }}")
    for source, target in ("12", "33", "44", "55"):
        project.decide(source, target, "different")
    outcome = project.publish(store)
    assert (outcome.removed, outcome.rejected) == (3, (theirs,)) and theirs in caplog.text

    options = {"labels": [("1", "2", 0)], "source_base": A, "target_base": B, "graph": GRAPH, "dry_run": True}
    assert kglink.link(table(0), table(0), fast=True, publish=store, **options).published.rejected == (theirs,)


def test_a_rollback_restores_the_bases_and_the_predicate(published):
    project, store = published
    before = held(store)
    project.link(table(0, 34), table(0, 34), source_base=EX, predicate=SKOS + "closeMatch")
    project.publish(store, max_removal=1)
    assert not held(store) & before
    project.publish(store, run=1, max_removal=1)
    assert held(store) == before

    project.link(table(0, 34), table(0, 34), source_base=A, predicate="skos:exactMatch")
    project.publish(store)
    assert project.publish(store, run=1).removed == 4  # rows that came later have not vanished


def test_a_publication_counts_only_for_its_own_store_and_graph(published, tmp_path, monkeypatch):
    project, _ = published
    monkeypatch.chdir(tmp_path)
    project.publish("store")
    assert [one["run"] for one in publications_to(project, project.settings()["publish"], GRAPH)] == [1]
    assert not publications_to(project, str(tmp_path / "elsewhere/store"), GRAPH)
    assert not publications_to(project, project.settings()["publish"], EX + "other")


@pytest.mark.parametrize("kind", ["nq", "trig", "nt", "rdflib", "loaded"])
def test_kglinks_links_are_no_data_in_a_dump_of_the_store(kind, tmp_path):
    store, repeated = ox.Store(), f"<{EX}a/é0> <{SAME_AS}> <{EX}b/0>"
    store.update(f"INSERT DATA {{ <{EX}x> <{EX}name> 'X' . GRAPH <{GRAPH}> {{ <{EX}x> <{SAME_AS}> <{EX}y> }} }}")
    if kind in ("nq", "trig"):
        store.update(f"INSERT DATA {{ GRAPH <{EX}data> {{ {repeated} }} }}")
    expected = facts(read(store))
    publish_links(pairs(range(3)), store, graph=GRAPH)
    dump = tmp_path / f"dump.{kind if kind in ('nq', 'trig') else 'nt'}"
    ox.serialize(store if kind in ("nq", "trig") else (quad.triple for quad in store), dump)
    if kind == "loaded":
        (store := ox.Store()).load(path=dump)
    data = {"rdflib": lambda: rdflib.Graph().parse(dump), "loaded": lambda: store}.get(kind, lambda: dump)()
    assert facts(read(data)) == expected


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_store_that_a_full_disk_left_half_made_is_finished(tmp_path):
    folders = {size: tmp_path / str(size) for size in (0, 40, 100, 700, 9000)}  # each stops at another file
    script = f"""
import contextlib, resource, pyoxigraph
for size, folder in { ({size: str(folder) for size, folder in folders.items()}) }.items():
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    with contextlib.suppress(OSError):
        pyoxigraph.Store(folder)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    for folder in folders.values():
        with pytest.raises((OSError, RuntimeError)):
            ox.Store.read_only(str(folder))
        assert publish_links(pairs([1]), folder, graph=GRAPH, dry_run=True).added == 1
        publish_links(pairs([1]), folder, graph=GRAPH)
        assert held(ox.Store.read_only(str(folder))) == same_as([1])


@pytest.mark.skipif(os.name != "posix", reason="it reads permissions")
def test_a_project_is_no_more_open_than_its_inputs(tmp_path):
    def modes():
        paths = [folder, folder / "project.sqlite", *folder.glob("*/**/*.parquet")]
        return {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths}

    inputs, folder = write_inputs(tmp_path, "", "", count=5), tmp_path / "work"
    inputs[0].chmod(0o600)
    kglink.link(*inputs, fast=True, project=folder)
    assert modes() == {0}
    for path in (folder, *folder.rglob("*")):  # as the first release left it
        path.chmod(0o755)
    kglink.link(project=folder)
    assert modes() == {0}
    folder.chmod(0o770)  # shared on purpose
    kglink.link(project=folder)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o770
