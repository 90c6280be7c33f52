"""Runs that keep their arrays in scratch files, tried on small inputs by lowering the sizes at which that begins."""

import mmap
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
from scipy.sparse import random as random_sparse

import kglink
from kglink.core.execution import in_chunks, parcels, parts, scratch
from kglink.core.execution.place import Engine, using
from kglink.index import sparse


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "BATCH", 5000)
    monkeypatch.setattr(parcels, "LARGE", 256)


@pytest.mark.usefixtures("small_parts")
def test_little_memory_gives_the_same_links_and_leaves_no_file(world, tmp_path, monkeypatch):
    inputs = world / "source.nt", world / "target.nt"
    roomy = kglink.link(*inputs, fast=True, memory="1000G")
    monkeypatch.setattr(scratch, "HELD", 0)
    index = kglink.build_index(inputs[1], tmp_path / "index", memory="500M")
    (folder := tmp_path / "scratch").mkdir()
    tight = kglink.link(inputs[0], index, fast=True, memory="500M", scratch=folder)
    assert len(tight) > 900
    assert tight.to_polars().equals(roomy.to_polars())
    assert not list(folder.iterdir())
    objects = tight.state.graphs[0].relations["object"].to_numpy()
    assert scratch.place_of(objects.data)


@pytest.mark.usefixtures("small_parts")
def test_a_kept_value_is_the_same_and_shares_what_is_known(monkeypatch):
    monkeypatch.setattr(scratch, "HELD", 0)
    texts = pl.Series("text", ["a text that is too long to be inline", None, "é"] * 100)
    frame = pl.DataFrame(
        [texts, texts.cast(pl.Enum(texts.drop_nulls().unique())).rename("kind"), texts.is_null().rename("flag")]
    )
    known, constant = np.arange(1000), np.broadcast_to(np.float32(2), 10**9)
    kept = Engine(scratch=scratch.Scratch(10**9)).kept((frame, known, constant, known[::2]), known)
    assert kept[0].equals(frame)
    assert kept[0].schema == frame.schema
    assert kept[1] is known
    assert (kept[2].strides, kept[2][-1]) == ((0,), 2)
    assert (kept[3] == known[::2]).all()


@pytest.mark.skipif(not hasattr(mmap, "MADV_DONTNEED"), reason="the system trims a process by itself")
def test_pages_beyond_the_budget_are_dropped_and_read_again():
    resident, size = (lambda: psutil.Process().memory_info().rss), 200 * 2**20
    before = resident()
    with using(Engine(1, scratch=scratch.Scratch(before))):
        ones = in_chunks(lambda rows: np.ones(rows.stop - rows.start, np.uint8), size, 2**20)
    for _ in range(2):
        assert ones[::4096].sum() == size // 4096
        deadline = time.monotonic() + 30
        while resident() > before + before / 10 + size / 4:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_an_index_in_partitions_finds_what_a_whole_one_does(monkeypatch):
    matrix = random_sparse(2000, 500, 0.02, "csr", np.float32, rng=1)
    arguments = matrix, np.arange(0, 2000, 2), np.ones(500, np.float32), np.ones(2000, np.float32), 2000, False
    whole = sparse.SparseIndex(*arguments).search(matrix, 3)
    monkeypatch.setattr(sparse, "PARTITION", 3000)
    assert (whole >= 0).mean() > 0.9
    assert (np.sort(sparse.SparseIndex(*arguments).search(matrix, 3)) == np.sort(whole)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"memory": "8"}, "such as 8G"), ({"memory": "lots"}, "such as 8G"), ({"scratch": "absent"}, "is no folder")],
)
def test_a_wrong_budget_or_folder_is_refused_before_any_work(options, message):
    with pytest.raises(kglink.KglinkError, match=message):
        kglink.link("absent.ttl", "absent.ttl", **options)


def test_the_shared_folder_of_a_killed_job_is_removed_and_that_of_a_running_one_stays(tmp_path):
    (left := tmp_path / "kglink-scratch-killed").mkdir()
    (left / "kglink-running.lock").touch()
    (other := tmp_path / "kglink-scratch-notes").mkdir()
    place = scratch.Scratch(10**9, tmp_path)
    with place.shared() as first, place.shared() as second:
        assert set(tmp_path.iterdir()) == {first.folder, second.folder, other}
    assert list(tmp_path.iterdir()) == [other]


def test_a_project_does_not_take_its_scratch_folder_for_an_input(run, tmp_path):
    inputs = (Path(kglink.__file__).with_name("demo") / name for name in ("authors.csv", "encyclopedia.ttl"))
    assert run("link", *inputs, "--project", tmp_path / "work", "--scratch", tmp_path)[0] == 0
    assert run("link", "--project", tmp_path / "work", "-o", tmp_path / "links.csv")[0] == 0


def test_a_full_disk_is_a_clear_error(world, tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "HELD", 0)
    monkeypatch.setattr(scratch.tempfile, "TemporaryFile", lambda **_: open("/dev/full", "w+b"))  # noqa: PTH123, SIM115
    with pytest.raises(kglink.KglinkError, match=f"working data in {tmp_path}: No space left"):
        kglink.link(world / "source.nt", world / "target.nt", fast=True, scratch=tmp_path)
