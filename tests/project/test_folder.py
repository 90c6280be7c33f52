"""What the folder takes and keeps, and that it outlasts kills, a full disk and other writers."""

import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from multiprocessing import get_context
from pathlib import PureWindowsPath

import polars as pl
import pytest

from kglink import KglinkError, Project
from kglink.core.errors import SettingsError
from kglink.project import ProjectError
from kglink.project.database import sqlite_uri
from tests.linking.people import A, B, special, write_inputs
from tests.project.weeks import KIM, SOURCE, TARGET, decide, person, week
from tests.remote import servers

resource = pytest.importorskip("resource")

SECRET = "s3cret-of-ann"
MORE = SOURCE + person("a:3", *KIM), TARGET + person("b:3", *KIM)
DECIDER = f"""
import itertools, sys, time, kglink
project = kglink.Project(sys.argv[1])
for number in itertools.cycle(range(1000, 1040)):
    print(project.decide("{A}1", f"{B}{{number}}", "different", sys.argv[2]).id, flush=True)
    time.sleep(0.05)
"""


def link_until_killed(folder, inputs, flushes):
    """Dies just before a file is flushed for that many'th time, or at the start of the clean-up after the commit."""
    import os

    from kglink.project import jobs

    def dying(function, calls, last):
        return lambda *given: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == last else function(*given)

    os.fsync, jobs.tidy = dying(os.fsync, count(), flushes), dying(jobs.tidy, count(), 1)
    Project(folder).link(*inputs)


@contextmanager
def files_limited_to(size):
    """The system refuses to write past `size`, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_killed_writers_lose_no_acknowledged_decision(project, tmp_path):
    command = [sys.executable, "-c", DECIDER, project.folder]
    writers = {who: subprocess.Popen([*command, who], stdout=subprocess.PIPE, text=True) for who in ("ann", "bo")}
    try:
        told = {who: [writer.stdout.readline() for _ in range(5)] for who, writer in writers.items()}
        week(tmp_path, *MORE)
    finally:
        for writer in writers.values():
            writer.kill()
    kept = Project(project.folder).decisions(history=True)
    for who, writer in writers.items():
        acknowledged = {int(line) for line in told[who] + writer.communicate()[0].split()}
        assert writer.returncode == -signal.SIGKILL
        assert acknowledged <= set(kept.filter(who=who)["id"])
    assert len(project.links()) == 43


def test_a_killed_run_leaves_the_last_one_whole(project, tmp_path):
    decide(project, "2", "2", "different")
    context, inputs = get_context("forkserver"), write_inputs(tmp_path, *MORE)
    context.set_forkserver_preload(["kglink.project.linking", "kglink.project.jobs"])
    for flushes, last_run in ((2, 1), (25, 1), (1000, 2)):
        process = context.Process(target=link_until_killed, args=(project.folder, inputs, flushes))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert project.run().number == last_run
        assert special(project.links().table) == set([("1", "1"), ("3", "3")][:last_run])
        assert len(project.state().graphs[0]) and len(project.queue())
    assert len(list((project.folder / "states").iterdir())) == 2
    assert not list(project.folder.rglob("*.tmp"))


def test_a_full_disk_is_an_error_that_loses_nothing(project, tmp_path):
    inputs, acknowledged = write_inputs(tmp_path, *MORE), []
    files = set(project.folder.rglob("*"))
    with files_limited_to(1500), pytest.raises(KglinkError, match="free space"):
        project.link(*inputs)
    assert set(project.folder.rglob("*")) == files
    with files_limited_to((project.folder / "project.sqlite").stat().st_size), pytest.raises(ProjectError):
        for number in range(1000, 1040):
            acknowledged.append(decide(project, "1", str(number), "different", "x" * 500).id)
    assert acknowledged and project.decisions()["id"].to_list() == acknowledged
    assert (project.run().number, len(project.links()), len(project.link(*inputs))) == (1, 42, 43)


def test_two_runs_at_once_take_turns(project, tmp_path):
    inputs = write_inputs(tmp_path, *MORE)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: Project(project.folder).link(*inputs).run, "12")) == [2, 3]
    assert project.run().is_reused


def test_damaged_bulk_is_made_again(project):
    for file in project.folder.glob("[gs]*/*/*.parquet"):
        file.write_bytes(b"cut")
    with pytest.raises(ProjectError, match="Link again"):
        project.matcher()
    assert len(project.link()) == 42
    assert project.matcher()


def test_a_newer_format_is_refused(project):
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(ProjectError, match="Upgrade kglink"):
        Project(project.folder)


@pytest.mark.parametrize("name", ["thesis.odt", "project.sqlite"])
def test_other_folders_are_left_alone(tmp_path, name):
    with closing(sqlite3.connect(tmp_path / name)) as connection:
        connection.execute("CREATE TABLE mine (x)")
    before = (tmp_path / name).read_bytes()
    with pytest.raises(ProjectError, match="new or empty folder"):
        Project(tmp_path, create=True)
    with pytest.raises(ProjectError, match="not a project"):
        Project(tmp_path / "typo")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_no_secret_is_stored(project, tmp_path, oxigraph):
    source, target = write_inputs(tmp_path, SOURCE, TARGET)
    oxigraph.load(source.read_bytes())
    address, store = oxigraph.query_url.replace("://", f"://ann:{SECRET}@"), f"{oxigraph.update_url}?key={SECRET}"
    assert project.link(address, target, publish=store, graph=A + "links").published.added == 42
    assert not any(SECRET.encode() in path.read_bytes() for path in project.folder.rglob("*.*"))
    with pytest.raises(SettingsError, match="inputs again"):
        project.link()
    with pytest.raises(SettingsError, match="store again"):
        project.publish()
    project.link(oxigraph.query_url, target)
    assert project.settings()["inputs"] == (oxigraph.query_url, str(target))


def test_guidance_from_python_is_not_dropped_silently(project):
    project.link(seeds=pl.DataFrame({"source": [A + "1"], "target": [B + "2"]}))
    with pytest.raises(SettingsError, match="--seeds again, or --forget seeds"):
        project.link()
    assert ("1", "1") in special(project.link(forget="seeds").to_polars())


def test_the_other_urls_of_a_store_that_was_not_kept_do_not_serve_the_next(project, no_waiting, oxigraph):
    with servers.oxigraph() as first:
        project.publish(f"{first.update_url}?key=1", graph=A + "links", graph_store_url=first.graph_store_url)
    project.publish(f"{oxigraph.update_url}?key=2")
    assert len(oxigraph.triples(A + "links")) == 42


@pytest.mark.parametrize(
    ("path", "uri"),
    [(r"\\server\share\a b\p.sqlite", "file:////server/share/a%20b/p.sqlite"), (r"C:\p.sqlite", "file:///C:/p.sqlite")],
)
def test_sqlite_is_given_no_host(path, uri):
    address = sqlite_uri(PureWindowsPath(path).as_uri())
    assert address == f"{uri}?mode=rw"
    with pytest.raises(sqlite3.OperationalError, match="unable to open"):  # and not "invalid uri authority"
        sqlite3.connect(address, uri=True)
