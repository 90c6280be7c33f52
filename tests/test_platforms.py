"""What other systems need, as far as it can be shown on any."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kglink
from kglink.cli import main
from kglink.core.execution import apart, current
from kglink.demo import ENCYCLOPEDIA, LIBRARY
from kglink.index.dense import DenseIndex
from tests.project.weeks import person, week


def test_on_macos_faiss_stays_out_of_the_process_that_may_hold_torch(monkeypatch):
    expected = kglink.link(LIBRARY, ENCYCLOPEDIA).to_polars()
    monkeypatch.setattr(apart, "IS_NEEDED", True)
    monkeypatch.setitem(sys.modules, "faiss", None)  # so that importing it fails
    assert kglink.link(LIBRARY, ENCYCLOPEDIA).to_polars().equals(expected)
    items = np.eye(3, dtype=np.float32)
    assert current().keep_faiss(DenseIndex, items, 1).search(items[[2, 0]], 1).tolist() == [[2], [0]]
    assert apart.run_apart(eval, "{'faiss', 'torch'} & __import__('sys').modules.keys()") == {"faiss"}
    with pytest.raises(ValueError, match="invalid literal"):
        apart.run_apart(int, "x")
    helper = apart._helper()
    apart._helper.cache_clear()
    helper.communicate(timeout=60)
    assert helper.returncode == 0


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    composer = "Antonín Dvořák", "1841-09-08", "0001"
    return week(tmp_path_factory.mktemp("week"), person("a:1", *composer), person("b:1", *composer)).folder


def test_output_is_utf8_whatever_the_code_page(project, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["explain", "https://a.example/1", "--project", str(project)])
    assert "Dvořák" in file.getvalue().decode()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.parametrize("command", ["link", "runs"])
def test_a_full_disk_under_standard_output_is_one_line(command, project):
    arguments = (*project.parent.glob("*.ttl"), "--fast") if command == "link" else ("--project", project)
    program = [sys.executable, "-c", "from kglink.cli import main; main()", command, *arguments]
    with Path("/dev/full").open("wb") as full:
        ended = subprocess.run(program, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1 and ended.stderr.count("\n") == 1 and "No space left" in ended.stderr
