"""Jobs against real kills. The source is an endpoint that holds its answers back, so a job waits where it is told."""

import os
import signal
import threading

import pytest

from kglink.service.jobs import Job
from tests.linking.people import PREFIXES, ordinary
from tests.project.weeks import KIM, person
from tests.service.running import answer, ended, loaded, serving, until
from tests.service.samples import SOURCE


@pytest.fixture
def held(oxigraph, proxy):
    oxigraph.load(PREFIXES + SOURCE + person("a:9", *KIM) + ordinary("a"))
    release = threading.Event()
    endpoint = proxy(lambda request: release.wait(120) and None)
    endpoint.release = release.set
    yield endpoint
    release.set()


def start(client, held):
    before = len(held.requests)
    job = answer(client.post("/api/jobs", json={"source": held.url + "/query"}), 202)
    until(lambda: len(held.requests) > before)
    return answer(client.get(f"/api/jobs/{job['id']}"))


def pid_of(project, job):
    return Job.read(project.folder / "jobs" / str(job["id"])).pid


def test_a_job_outlives_a_killed_service(project, held, client_of, run):
    with serving(project.folder, "--allow", held.url) as client:
        job = start(client, held)
        assert job["step"].startswith("Asking") and pid_of(project, job) != client.process.pid
        assert "still running" in answer(client.post("/api/jobs", json={}), 409)["detail"]
        assert answer(client.get("/reconcile/suggest/entity?prefix=Ines"))["result"]
        assert "Another `kglink serve`" in run("serve", "--project", project.folder, "--port", 0)[2]
        assert "--port" in run("serve", "--project", project.folder, "--port", client.base_url.port)[2]
    client = client_of(project, matching=True)
    assert answer(client.get(f"/api/jobs/{job['id']}"))["state"] == "running"
    held.release()
    assert ended(client, job)["result"]["run"] == 2
    loaded(client, 2)


def test_a_job_that_is_killed_is_failed_and_the_next_can_be_cancelled(project, held, client_of):
    first = client_of(project, allowed=(held.url,))
    job = start(first, held)
    os.kill(pid_of(project, job), signal.SIGKILL)
    restarted = client_of(project, allowed=(held.url,))
    job = ended(restarted, job)
    assert job["state"] == "failed" and "killed" in job["message"]

    job = start(first, held)
    assert answer(restarted.post(f"/api/jobs/{job['id']}/cancel"))["state"] == "cancelled"
    with pytest.raises(ProcessLookupError):
        until(lambda: first.get("/api/jobs") and os.kill(pid_of(project, job), 0), 10)  # its parent reaps it

    job = answer(restarted.post("/api/jobs", json={}), 202)
    assert answer(restarted.post(f"/api/jobs/{job['id']}/cancel"))["state"] == "cancelled"
    assert len(project.runs()) == 1 and answer(restarted.get("/api/links"))["total"] > 40
