"""`kglink serve` as a real process on 127.0.0.1, for the tests and for benchmarks/service.py."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx


@contextmanager
def serving(folder, *flags, environment=None, kind="--project"):
    """A client of the service, with its `process`. The end of the block kills the service."""
    command = [Path(sys.executable).with_name("kglink"), "serve", kind, folder, "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | (environment or {})) as process:
        try:
            greeting = process.stderr.readline()
            url = re.search(r"(?:Open|service:) (http://[^/\s]+)/", greeting)
            assert url, greeting + process.stderr.read()
            with httpx.Client(base_url=url[1], timeout=120, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.kill()


def until(found, patience=120):
    """What `found` gives, once that is true."""
    deadline = time.monotonic() + patience
    while not (result := found()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def ended(client, job, patience=120):
    def has_ended():
        now = answer(client.get(f"/api/jobs/{job['id']}"))
        return now["state"] != "running" and now

    return until(has_ended, patience)


def loaded(client, run, patience=120):
    def is_loaded():
        project = answer(client.get("/api/project"))
        return project["run"] and project["run"]["number"] == run and not project["is_loading"]

    until(is_loaded, patience)
