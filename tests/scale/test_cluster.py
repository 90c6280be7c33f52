import threading

import pytest

import kglink
from benchmarks.workers import dask_cluster
from kglink.core.execution import parts
from kglink.progress import Progress


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path) as started:
        yield started


class KillsAWorker(Progress):
    def __init__(self, worker):
        self.worker = worker

    def step(self, name, done=0, total=None):
        if name == "Matching, round 2":
            threading.Timer(0.2, self.worker.kill).start()


def test_a_cluster_gives_the_local_links_although_a_worker_dies(world, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "BATCH", 6000)
    (address, workers, client), inputs = cluster, (world / "source.nt", world / "target.nt")
    (shared := tmp_path / "shared").mkdir()
    options = {"engine": "dask", "scheduler": address, "scratch": shared, "progress": KillsAWorker(workers[0])}
    spread = kglink.link(*inputs, fast=True, **options)
    assert workers[0].poll() is not None
    assert len(spread) > 900
    assert spread.to_polars().equals(kglink.link(*inputs, fast=True).to_polars())
    assert not list(shared.iterdir())
    done = " ".join(client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes)))
    assert all(step in done for step in ("read_block", "described", "TermTable", "Nearest", "transform_all", "Scoring"))

    # Workers on other machines would not find a folder of this one.
    monkeypatch.setattr("kglink.core.execution.cluster._can_use", lambda folder: (folder / "elsewhere").exists())
    notes = []
    monkeypatch.setattr(progress := Progress(), "note", notes.append)
    assert len(kglink.link(*inputs, fast=True, **options | {"progress": progress})) == len(spread)
    assert "this machine works alone" in notes[0]


def test_the_engine_and_its_scheduler_go_together(world):
    with pytest.raises(kglink.KglinkError, match="both --engine dask and --scheduler"):
        kglink.link(world / "source.nt", world / "target.nt", engine="dask")
