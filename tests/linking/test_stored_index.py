"""A stored index is an input like any other."""

import json
import random
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kglink
from benchmarks.generate import generate
from kglink.core.errors import InputError, OutputError
from kglink.io import cache, mapped
from kglink.linker.model import Model
from tests.linking.people import invented_word

PEOPLE = pl.DataFrame(
    {
        "id": ["a", "b", "c"],
        "name": ["Ada Lovelace", "Alan Turing", "Grace Hopper"],
        "born": ["1815-12-10", "1912-06-23", "1906-12-09"],
        "shelf": ["x17", "y23", "z99"],
    }
)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    generate(folder, 80)
    source, target = folder / "source.nt", folder / "target.nt"
    return source, kglink.build_index(target, folder / "index").folder, kglink.link(source, target, fast=True)


@pytest.fixture(scope="module")
def _people(tmp_path_factory):
    return kglink.build_index(PEOPLE, tmp_path_factory.mktemp("people"), target_ignore="shelf").folder


@pytest.fixture
def people(_people, tmp_path):
    return shutil.copytree(_people, tmp_path / "people")


def parts(index):
    return {file: file.stat().st_mtime_ns for file in index.rglob("*.part")}


def test_it_gives_the_same_pairs_and_a_project_stands_on_it(world, tmp_path, monkeypatch):
    source, index, plain = world
    index, folder = shutil.copytree(index, tmp_path / "index"), tmp_path / "project"
    found = kglink.link(source, index, project=folder, fast=True).state.pairs
    assert_frame_equal(found, plain.state.pairs, check_exact=True)
    pair = found.filter(pl.col("target").is_duplicated()).row(0)[:2]

    def odds():
        matcher = kglink.Project(folder).matcher()
        return matcher.score(*pair, [matcher.source.record(pair[0])]).log_odds.tolist()

    first = odds()
    monkeypatch.setattr(mapped, "dump", lambda part, *_: pytest.fail(f"{type(part)} was made again"))
    monkeypatch.setattr(Model, "score", lambda *_: pytest.fail("the run's pairs were scored again"))
    assert odds() == first
    shutil.rmtree(index)
    assert_frame_equal(kglink.Project(folder).state().graphs[1].statements(), plain.state.graphs[1].statements())


def test_a_damaged_cache_or_another_release_only_costs_time(world, tmp_path, monkeypatch, caplog):
    source, index, plain = world
    index = shutil.copytree(index, tmp_path / "moved")
    for number, file in enumerate(sorted(parts(index))):
        file.write_bytes(file.read_bytes()[: number * 40])
    assert_frame_equal(kglink.link(source, index, fast=True).to_polars(), plain.to_polars())
    monkeypatch.setattr(cache, "release", lambda: "later")
    assert len(kglink.read_graph(index)) == len(plain.state.graphs[1])
    assert f"kglink index {index}" in caplog.text
    assert sorted(folder.name for folder in index.glob("*/cache/*"))[-1] == "later"


def test_renewing_the_cache_removes_that_of_another_release(people, monkeypatch):
    monkeypatch.setattr(cache, "release", lambda: "later")
    kglink.build_index(people)
    assert [folder.name for folder in people.glob("*/cache/*")] == ["later"]
    assert kglink.read_graph(people).choices == {"ignore": ("shelf",)}


def test_a_first_run_finds_what_it_needs_and_the_choices_hold(people):
    before = parts(people)
    result = kglink.link(PEOPLE, people, fast=True)
    assert result.to_polars()["target"].to_list() == ["a", "b", "c"]
    assert "shelf" not in result.state.correspondences.properties["target"]
    assert parts(people) == before


def test_an_authority_is_aligned_on_an_excerpt_and_is_not_respelled(monkeypatch):
    chance = random.Random(0)
    names, streets = ([invented_word(chance) for _ in range(300)] for _ in range(2))
    ours, theirs = (
        pl.DataFrame({"id": range(300), "name": names, "at": [f"{s} {kind[n % 2]}" for n, s in enumerate(streets)]})
        for kind in (("st", "ave"), ("street", "avenue"))
    )
    for name, value in {"linker.excerpt.AUTHORITY": 300, "linker.excerpt.SAMPLE": 5, "core.records.BATCH": 250}.items():
        monkeypatch.setattr(f"kglink.{name}", value)
    result = kglink.link(ours.tail(30), theirs, fast=True)
    found = result.state.correspondences
    assert (found.is_one_way, sorted(found.transformations["to"])) == (True, ["avenue", "street"])
    assert result.to_polars().select("source", "target").rows() == [(str(n), str(n)) for n in range(270, 300)]


def test_an_update_says_what_changed_and_keeps_the_rows_iris(people, tmp_path, run):
    tag = kglink.read_graph(people).tag
    PEOPLE.with_columns(id=pl.Series(["a", "b", "d"]), born=pl.col("born").replace("1815-12-10", "1815")).write_csv(
        tmp_path / "new.csv"
    )
    status, _, said = run("index", tmp_path / "new.csv", "-o", people)
    assert (status, "1 new, 1 changed, 1 gone" in said, "other options" in said) == (0, True, True)
    graph = kglink.read_graph(people)
    assert (graph.nodes.to_list(), graph.tag) == (["a", "b", "d"], tag)
    assert len(list(people.glob("*/contents.json"))) == 1


def test_a_kill_leaves_the_old_index_or_none(people, tmp_path):
    class Killing(kglink.progress.Progress):
        """A copy from the midst of the job is what a kill would leave."""

        def step(self, name, done=0, total=None):
            if name == "Indexing":
                shutil.copytree(folder, f"{folder}-killed")
                raise KeyboardInterrupt

    for folder in (people, tmp_path / "first"):
        with pytest.raises(KeyboardInterrupt):
            kglink.build_index(PEOPLE.head(2), folder, progress=Killing())
    assert len(kglink.read_graph(f"{people}-killed").nodes) == 3
    with pytest.raises(InputError, match="never finished"):
        kglink.read_graph(tmp_path / "first-killed")
    assert kglink.build_index(PEOPLE.head(2), tmp_path / "first-killed").entities == 2
    assert len(list(tmp_path.glob("first-killed/*/contents.json"))) == 1


def test_what_cannot_work_is_refused_and_harms_nothing(people, tmp_path):
    with pytest.raises(OutputError, match="is no index"):
        kglink.build_index(PEOPLE, tmp_path)
    for folder in (people, tmp_path / "new"):
        with pytest.raises(InputError, match="no column with values named 'nmae'"):
            kglink.build_index(PEOPLE, folder, target_name="nmae")
    assert (len(kglink.read_graph(people).nodes), (tmp_path / "new").exists()) == (3, False)
    with pytest.raises(InputError, match="--target-where cannot change"):
        kglink.link(PEOPLE, people, target_where="born > '1900'")
    (people / "kglink-index.json").write_text(json.dumps({"format": 2}))
    for use in (kglink.read_graph, lambda folder: kglink.build_index(PEOPLE, folder)):
        with pytest.raises(InputError, match="Upgrade kglink"):
            use(people)


def test_an_index_of_the_first_format_opens_whole(tmp_path):
    """It was made from `PEOPLE`, and is never made again. It has no cache, as after an upgrade."""
    shutil.unpack_archive(Path(__file__).parents[1] / "compatibility/index-1.zip", tmp_path)
    kept, read = kglink.read_graph(tmp_path), kglink.read_graph(PEOPLE)
    assert_frame_equal(kept.statements(), read.statements())
    assert (kept.is_table, kept.choices) == (True, {"ignore": ("shelf",)})


def test_the_cache_harms_nothing_that_a_symbolic_link_in_it_leads_to(people, tmp_path):
    (notes := tmp_path / "scratch/thesis/notes.txt").parent.mkdir(parents=True)
    notes.write_text("mine")
    (part,) = people.glob("*/cache/*/graph-*.part")
    part.unlink()
    part.symlink_to(notes)
    assert (len(kglink.read_graph(people).nodes), notes.read_bytes()) == (3, b"mine")
    shutil.rmtree(part.parents[1])
    part.parents[1].symlink_to(tmp_path / "scratch")
    kglink.build_index(people)
    assert notes.exists()


def test_renewing_goes_by_the_triples_and_not_by_the_cache(people):
    (part,) = people.glob("*/cache/*/graph-*.part")
    with part.open("wb") as stream:
        mapped.dump(kglink.read_graph(PEOPLE.head(2)), {}, stream)
    assert len(kglink.read_graph(people).nodes) == 2
    assert kglink.build_index(people).entities == len(kglink.read_graph(people).nodes) == 3


@pytest.mark.parametrize(
    "contents",
    [
        {"known": "rmdir"},
        {"module": "kglink.core.graph", "class": "Graph", "state": {"__del__": 0}},
        {"module": "kglink.core.graph", "class": "Graph", "state": {"edges": 0}},
    ],
)
def test_a_part_that_names_a_method_is_made_again(people, contents):
    (part,) = people.glob("*/cache/*/graph-*.part")
    part.write_bytes(json.dumps(contents).encode() + bytes(8))
    assert len(kglink.read_graph(people).nodes) == 3


def test_a_copy_of_a_closed_index_is_closed_to_the_group_too(people, tmp_path):
    people.chmod(0o700)
    (folder := tmp_path / "project").mkdir()
    folder.chmod(0o755)
    kglink.link(PEOPLE, people, project=folder, fast=True)
    assert folder.stat().st_mode & 0o777 == 0o700


def test_the_language_of_an_index_holds(tmp_path):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    (source := tmp_path / "source.ttl").write_text(f'<urn:a:1> {label} "Vienna"@en .')
    (target := tmp_path / "target.ttl").write_text(f'<urn:b:1> {label} "Vienna"@en, "Wien"@de .')
    index = kglink.build_index(target, tmp_path / "index", language="de")
    assert kglink.link(source, index, fast=True).to_polars()["target_label"].to_list() == ["Wien"]
