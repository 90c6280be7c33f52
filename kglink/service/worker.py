"""The process of one job: `python -m kglink.service.worker PROJECT JOB_FOLDER`, with its order on standard input."""

import json
import os
import sys
import threading
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock

from kglink.core.errors import KglinkError, PublishError
from kglink.core.links import Links
from kglink.io.sparql.http import Connection
from kglink.progress import SILENT, Progress
from kglink.project import Project
from kglink.service.jobs import LOCK, LOG, Job, Order, is_cancelled
from kglink.service.stamps import OUTDATED, stamp

_BETWEEN_WRITES = 0.2  # seconds, within one step
_NOTES_KEPT = 50


class _Recorder(Progress):
    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder, self._written, self._turn = job, folder, 0.0, threading.Lock()

    def step(self, name: str, done: int = 0, total: int | None = None) -> None:
        is_news = name != self._job.step or time.monotonic() > self._written + _BETWEEN_WRITES
        self._job.step, self._job.done, self._job.total = name, int(done), total and int(total)
        if is_news:
            self._write()

    def note(self, message: str) -> None:
        self._job.notes = [*self._job.notes, message][:_NOTES_KEPT]
        self._write()

    def _write(self) -> None:
        with self._turn:
            self._job.write(self._folder)
            self._written = time.monotonic()


def main(project: Path, folder: Path) -> None:
    with filelock.FileLock(folder / LOCK):
        job = Job.read(folder)
        if job.state != "running":  # a restarted service gave up on it before it got here
            return
        job.pid = os.getpid()
        job.write(folder)
        if is_cancelled(folder):
            return
        try:
            job.result = _work(Project(project), Order(**json.load(sys.stdin)), _Recorder(job, folder))
            job.state = "done"
        except KglinkError as error:
            job.state, job.message = "failed", str(error)
        except Exception as error:
            traceback.print_exc()
            job.state, job.message = "failed", f"The job stopped on a {type(error).__name__}; see {folder / LOG}."
        job.write(folder)


def _work(project: Project, order: Order, progress: Progress) -> dict[str, Any]:
    Connection.only_servers = order.servers
    if order.kind != "link":
        return _publish(project, order, progress)
    if hasattr(os, "nice"):
        os.nice(10)  # people are waiting for the service's answers
    result = project.link(*order.inputs, progress=progress, **order.options)
    return {"run": result.run, "links": len(result)}


def _publish(project: Project, order: Order, progress: Progress) -> dict[str, Any]:
    run = project.run(order.options["run"]).number

    def approve(_: Links) -> None:
        if (order.shown or order.kind == "preview") and order.stamp != stamp(project, order.options["run"]):
            raise PublishError(OUTDATED)

    if order.shown:  # somebody may have changed the store by other means
        trial: dict[str, Any] = order.options | {"dry_run": True}
        now = project.publish(*order.inputs, progress=SILENT, **trial)
        if any(getattr(now, name) != order.shown[name] for name in ("store", "graph", "added", "removed")):
            raise PublishError(OUTDATED)
    outcome = project.publish(*order.inputs, progress=progress, approve=approve, **order.options | {"run": run})
    return asdict(outcome) | {"run": run}


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
