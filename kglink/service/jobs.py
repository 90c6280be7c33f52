"""Jobs run in processes of their own and keep their state in the project, so they outlast the service.

A job's process holds the lock in its folder while it lives, and only the holder of that lock writes the record.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

import filelock

from kglink.core.errors import OutputError
from kglink.io.sparql.credentials import Role
from kglink.io.write.atomic import replace_text
from kglink.service.errors import Conflict, NotFound
from kglink.service.options import TOKEN_VARIABLE

Kind = Literal["link", "publish", "preview"]
State = Literal["running", "done", "failed", "cancelled"]

KEPT = 50
PREVIEWS_AT_ONCE = 4
RECORD, LOCK, LOG, _CANCELLED = "job.json", "job.lock", "log.txt", "cancelled"
_LEFT_BEHIND = {
    "link": "The last finished run and all decisions stand.",
    "publish": "The store holds the old links, the new ones or both. Publish again to finish.",
    "preview": "Nothing was changed.",
}


@dataclass(frozen=True)
class Order:
    """It may hold secrets, so it goes to the process through a pipe and is never stored."""

    kind: Kind
    inputs: list[str]
    options: dict[str, Any]
    files: list[str]  # that it reads
    servers: list[str]  # the only ones that it may contact
    roles: list[str]  # for which it gets the operator's KGLINK_..._ logins
    stamp: str | None = None  # of the links to preview or publish
    shown: dict[str, Any] | None = None  # the result of the preview that publishing must agree with


@dataclass
class Job:
    id: int
    kind: Kind
    started: str
    state: State = "running"
    step: str = "Starting"
    done: int = 0
    total: int | None = None
    notes: list[str] = field(default_factory=list)
    message: str | None = None  # why it failed, or what a cancelled job left
    result: dict[str, Any] | None = None
    pid: int | None = None
    files: list[str] = field(default_factory=list)
    run: int | None = None  # to publish, where it is not the latest
    stamp: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "Job":
        return cls(**json.loads((folder / RECORD).read_bytes()))

    def write(self, folder: Path) -> None:
        replace_text(folder / RECORD, json.dumps(asdict(self)))


class Jobs:
    def __init__(self, project: Path) -> None:
        self._project, self._folder = project, project / "jobs"
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._turn = threading.RLock()

    def start(self, order: Order) -> Job:
        """Whoever asks to preview or publish what a job already is at gets that job."""
        with self._turn:
            running = [job for job in self.all() if job.state == "running" and job.kind == order.kind]
            if twins := [job for job in running if job.stamp and job.stamp == order.stamp]:
                return twins[0]
            if len(running) >= (PREVIEWS_AT_ONCE if order.kind == "preview" else 1):
                raise Conflict(f"Job {running[0].id} ({order.kind}) is still running. Wait for it, or cancel it.")
            taken = [int(folder.name) for folder in self._folder.glob("*") if folder.name.isdecimal()]
            number = 1 + max(taken, default=0)
            job = Job(number, order.kind, datetime.now(UTC).isoformat(timespec="seconds"), files=order.files)
            job.run, job.stamp = order.options.get("run"), order.stamp
            try:
                self._spawn(job, order)
            except OSError as error:
                raise OutputError(f"Cannot start a job: {error.strerror}. Check the space and the memory.") from None
            last = {one.kind: one for one in reversed(self.all())}  # many previews must not push out a run's notes
            for old in self.all()[KEPT:]:
                if old.state != "running" and old != last[old.kind]:
                    shutil.rmtree(self._folder / str(old.id), ignore_errors=True)
            return job

    def all(self) -> list[Job]:
        """The newest first."""
        with self._turn:
            numbers = [int(record.parent.name) for record in self._folder.glob(f"*/{RECORD}")]
            return [self.get(number) for number in sorted(numbers, reverse=True)]

    def get(self, number: int) -> Job:
        folder = self._folder / str(number)
        with self._turn:
            if not os.path.isfile(folder / RECORD):  # noqa: PTH113  # never raises
                raise NotFound(f"There is no job {number}. The last {KEPT} are kept.")
            self._children = {own: child for own, child in self._children.items() if child.poll() is None}
            job = Job.read(folder)
            if job.state != "running" or number in self._children:
                return job
            try:
                with filelock.FileLock(folder / LOCK, blocking=False):
                    return _closed(folder)
            except filelock.Timeout:  # its process lives
                return job

    def cancel(self, number: int) -> Job:
        """The project and the publishing are safe to kill at any moment."""
        folder = self._folder / str(number)
        with self._turn:
            job, child = self.get(number), self._children.get(number)
            if job.state != "running":
                return job
            (folder / _CANCELLED).touch()
            # A process that has yet to say who it is will see the mark.
            if pid := child.pid if child else Job.read(folder).pid:
                _kill(pid)
        if child:
            child.wait()
        with suppress(filelock.Timeout), filelock.FileLock(folder / LOCK, timeout=10):
            _closed(folder)
        return self.get(number)

    def _spawn(self, job: Job, order: Order) -> None:
        folder = self._folder / str(job.id)
        folder.mkdir(parents=True)
        job.write(folder)
        withheld = (TOKEN_VARIABLE, *(f"KGLINK_{role.upper()}_" for role in get_args(Role) if role not in order.roles))
        environment = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
        with (folder / LOG).open("wb") as log:
            child = self._children[job.id] = subprocess.Popen(
                [sys.executable, "-P", "-m", "kglink.service.worker", self._project, folder],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment | {"HF_HUB_OFFLINE": "1"},  # the operator's own run has fetched any --text-model
                start_new_session=True,  # Ctrl-C is for the service alone
            )
        assert child.stdin
        with child.stdin:
            child.stdin.write(json.dumps(asdict(order)).encode())


def is_cancelled(folder: Path) -> bool:
    return (folder / _CANCELLED).exists()


def _closed(folder: Path) -> Job:
    """The record of a job whose process is gone."""
    job = Job.read(folder)
    if job.state == "running":
        job.state, job.message = "cancelled", _LEFT_BEHIND[job.kind]
        if not is_cancelled(folder):
            job.state = "failed"
            job.message = f"The job's process was killed or ran out of memory; see {folder / LOG}. {job.message}"
        with suppress(OutputError):  # on a full disk
            job.write(folder)
    return job


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)  # with any trainer that it started
