"""What a rerun reuses, and what the diff says of it."""

import os
import shutil
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest

from kglink import Project
from kglink.core.errors import InputError
from kglink.linker.rerun import changed_entities
from kglink.project import fingerprint, inputs, jobs, linking
from tests.linking.people import A, B, special, write_inputs
from tests.project.weeks import INES, JON, KIM, SOURCE, TARGET, changes, decide, local, person, week

REPLACED = "b:1 owl:deprecated true ; <http://purl.org/dc/terms/isReplacedBy> b:9 ."


@pytest.fixture
def calls(monkeypatch):
    """Counts the real reading and linking."""
    spies = Mock(read=Mock(wraps=lambda reader, *args, **more: reader(*args, **more)))
    spies.link = Mock(wraps=linking.link_graphs)
    for name in ("read_graph", "read_target"):
        monkeypatch.setattr(jobs, name, partial(spies.read, getattr(jobs, name)))
    monkeypatch.setattr(linking, "link_graphs", spies.link)
    return spies


def test_one_entity_comes_and_one_goes(project, tmp_path):
    assert set(project.diff()["cause"]) == {"first run"}
    week(tmp_path, person("a:1", *INES) + person("a:3", *KIM), TARGET + person("b:3", *KIM))
    assert changes(project) == [("added", "3", "3", "source new"), ("removed", "2", "2", "source gone")]
    assert len(project.links()) == 42


def test_a_value_that_changes_in_the_same_file_moves_the_link(tmp_path):
    cities = 'b:1 rdfs:label "Molde" . b:2 rdfs:label "Bergen" .'
    project = week(tmp_path, 'a:1 rdfs:label "Molde"  .', cities)
    before = (tmp_path / "a.ttl").stat()
    write_inputs(tmp_path, 'a:1 rdfs:label "Bergen" .', cities)
    os.utime(tmp_path / "a.ttl", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (tmp_path / "a.ttl").stat().st_size == before.st_size
    project.link()
    assert changes(project, "old_target") == [("changed", "1", "2", "source changed", "1")]


def test_a_deprecated_target_is_flagged_and_its_replacement_proposed(project, tmp_path):
    decide(project, "1", "1", "same")
    target = TARGET + REPLACED + 'b:9 rdfs:label "Anonymous 77" .'
    week(tmp_path, target=target)
    assert changes(project, "replacement") == [("removed", "1", "1", "target deprecated", "9")]
    with pytest.raises(InputError, match=f"replacement, {B}9"):
        decide(project, "1", "1", "same")
    project.undo(who="tester")
    week(tmp_path, target=target + person("b:3", *KIM))
    assert local(project.queue(1), "source", "target", "reason") == [("1", "9", "replacement")]
    decide(project, "1", "9", "same")
    assert changes(project, "old_target", since=1) == [("changed", "1", "9", "target deprecated", "1")]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (person("b:9", *INES) + "b:1 owl:sameAs b:9 .", ("changed", "1", "9")),
        (
            person("b:1", *INES) + f'b:1 <http://purl.obolibrary.org/obo/IAO_0100001> "{B}5" .'
            'b:9 rdfs:label "Anonymous" ; <http://purl.org/dc/terms/replaces> b:5 .',
            ("flagged", "1", "1"),
        ),
    ],
)
def test_other_ways_to_retire_a_target(project, tmp_path, target, expected):
    week(tmp_path, target=person("b:2", *JON) + target)
    assert changes(project, "replacement") == [(*expected, "target deprecated", "9")]


def test_decisions_rivals_and_settings_are_causes(project, tmp_path):
    decide(project, "2", "2", "different")
    assert changes(project, since=1) == [("removed", "2", "2", "decision")]
    week(tmp_path, target=TARGET + person("b:3", *INES))
    assert changes(project) == [("removed", "1", "1", "rival"), ("removed", "2", "2", "decision")]
    project.link(cardinality="one-to-many")
    assert changes(project) == [("added", "1", "1", "settings"), ("added", "1", "3", "settings")]
    assert len(changes(project, run=2)) == 2


def test_neighbours_are_a_cause(tmp_path):
    def friends(side, *pairs):
        ordinary = [(1000 + number, 1001 + number) for number in range(39)]
        return "".join(f"{side}:{one} p:knows {side}:{other} ." for one, other in (*ordinary, *pairs))

    source, target = SOURCE + friends("a"), TARGET + person("b:3", *INES) + friends("b", (1005, 3), (1020, 1))
    project = week(tmp_path, source, target)
    week(tmp_path, source + "a:1005 p:knows a:1 .", target)
    assert changes(project) == [("added", "1", "3", "neighbours")]


def test_only_what_changed_is_read_or_computed(project, tmp_path, calls):
    first = project.links().table
    source, target = write_inputs(tmp_path, SOURCE, TARGET)
    result = project.link(source.rename(tmp_path / "renamed.ttl"), target)
    assert (calls.read.call_count, calls.link.call_count, result.run) == (0, 0, 2)
    assert result.to_polars().equals(first)
    assert project.diff().is_empty()

    target.write_text(target.read_text() + "\n# the same triples")
    project.link()
    assert (calls.read.call_count, calls.link.call_count) == (1, 0)

    seeds = tmp_path / "seeds.tsv"
    for number in (1, 2):
        seeds.write_text(f"{A}1\t{B}{number}\n")
        assert ("1", str(number)) in special(project.link(seeds=seeds).to_polars())
    assert calls.link.call_args.args[3].previous is not None
    project.link(min_probability=0.6)
    assert calls.link.call_args.args[3].previous is None
    assert (calls.read.call_count, calls.link.call_count) == (1, 3)


def test_another_release_reads_and_links_again(project, calls, monkeypatch):
    for module in (inputs, fingerprint):
        monkeypatch.setattr(module, "version", lambda _: "99")
    project.link()
    assert (calls.read.call_count, calls.link.call_count) == (2, 1)


def test_old_runs_keep_their_links_but_not_their_bulk(project, tmp_path):
    for number in range(2):
        week(tmp_path, person(f"a:{5 + number}", *INES))
    counts = [len(list((project.folder / name).iterdir())) for name in ("runs", "states", "graphs")]
    assert counts == [3, 2, 3]
    assert special(project.links(1).table) == {("1", "1"), ("2", "2")}
    assert {path.suffix for path in project.folder.rglob("*.*")} == {".sqlite", ".lock", ".parquet", ".json"}


def test_the_matcher_is_loaded_once_for_each_run(project, tmp_path):
    matcher = project.matcher()
    assert project.matcher() is matcher
    assert matcher.score(A + "1", B + "1", [matcher.source.record(A + "1")]).linked.all()
    week(tmp_path, SOURCE + person("a:3", *KIM))
    assert A + "3" in project.matcher().source


def test_a_project_moves_with_the_inputs_inside_it(project, tmp_path):
    project.link(*write_inputs(project.folder, SOURCE, TARGET))
    moved = Project(shutil.move(project.folder, tmp_path / "elsewhere"))
    assert len(moved.link()) == 42
    assert Path(moved.settings()["inputs"][0]).parent == moved.folder


def test_a_new_blank_node_changes_no_other_entity(tmp_path):
    def target(*streets):
        return TARGET + "".join(f'b:{n} p:address [ p:street "{name}" ] .\n' for n, name in streets)

    project = week(
        tmp_path, target=target((2, "Kalku iela")) + person("b:3", *KIM) + 'b:3 p:address [ p:street "Elm" ] .'
    )
    moved = target((1, "Brivibas iela"), (2, "Kalku iela")) + person("b:3", *KIM) + 'b:3 p:address [ p:street "Elm" ] .'
    before = project.state().graphs[1]
    week(tmp_path, target=moved)
    names = pl.Series([B + "1", B + "2", B + "3"])
    assert changed_entities(before, project.state().graphs[1], names).tolist() == [True, False, False]


def test_a_flag_is_news_only_once(project, tmp_path):
    decide(project, "1", "1", "same")
    for extra in ("", person("b:3", *KIM)):
        week(
            tmp_path,
            target=TARGET + 'b:1 <http://purl.org/dc/terms/isReplacedBy> b:9 . b:9 rdfs:label "Anon" .' + extra,
        )
        assert [change for change, *_ in changes(project)] == ([] if extra else ["flagged"])
