import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import distributed
import pytest

import kglink
from kglink.progress import Progress


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler, and its two worker processes."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", Path(sys.executable).with_name("dask")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [dask, "worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path, *loopback]
    with ExitStack() as stack:
        processes = []
        for command in ([dask, "scheduler", "--port", str(port), *loopback], worker, worker):
            processes.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        client = stack.enter_context(distributed.Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield address, processes[1:], client


class KillsAWorker(Progress):
    def __init__(self, worker):
        self.worker = worker

    def step(self, name, done=0, total=None):
        if name == "Matching, round 2":
            threading.Timer(0.2, self.worker.kill).start()


def test_a_cluster_gives_the_local_links_although_a_worker_dies(world, cluster):
    address, workers, client = cluster
    inputs = world / "source.nt", world / "target.nt"
    spread = kglink.link(*inputs, fast=True, engine="dask", scheduler=address, progress=KillsAWorker(workers[0]))
    assert workers[0].poll() is not None
    assert len(spread) > 900
    assert spread.to_polars().equals(kglink.link(*inputs, fast=True).to_polars())
    done = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert {"read_block", "search", "walked", "cpdist", "logits"} <= set(done)


def test_the_engine_and_its_scheduler_go_together(world):
    with pytest.raises(kglink.KglinkError, match="both --engine dask and --scheduler"):
        kglink.link(world / "source.nt", world / "target.nt", engine="dask")
