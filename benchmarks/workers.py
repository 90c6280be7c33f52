"""A real Dask cluster on this machine, which no other can reach."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import distributed


@contextmanager
def dask_cluster(folder: Path, memory: str = "auto", workers: int = 2):
    """The scheduler's address, the workers' processes, and a client."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", Path(sys.executable).with_name("dask")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [dask, "worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", folder, *loopback]
    worker += ["--memory-limit", memory]
    with ExitStack() as stack:
        processes = []
        for command in ([dask, "scheduler", "--port", str(port), *loopback], *[worker] * workers):
            processes.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        client = stack.enter_context(distributed.Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(workers, timeout=60)
        yield address, processes[1:], client
