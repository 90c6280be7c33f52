"""What a request can make a job read or contact. Every file and server here is the test's own."""

import pytest

from kglink.core.settings import Settings
from kglink.project.database import write_settings
from kglink.service.context import Service
from kglink.service.options import Options
from kglink.service.orders import OPEN_SETTINGS, LinkRequest
from tests.remote.proxy import Reply
from tests.service.running import answer, ended

SECRET = "s3cret-4f9a77"


def remember(project, **settings):
    """As after `kglink link` with these."""
    with project.database.writing() as connection:
        write_settings(connection, settings)


def refusal(client, status=403, **request):
    message = answer(client.post("/api/jobs", json=request), status)["detail"]
    assert not any(job["state"] == "running" for job in answer(client.get("/api/jobs")))
    return message


def test_no_setting_that_names_a_file_or_a_host_is_taken(linked, client_of, tmp_path):
    closed = {*Settings.model_fields, "config", "seeds", "progress", "then"} - set(OPEN_SETTINGS)
    assert closed > {
        *("credentials", "context", "resume", "source_vectors", "target_vectors", "text_model", "engine", "scheduler"),
        *("publish", "graph", "query_url", "graph_store_url", "source_where", "target_where"),
    }
    client = client_of(linked)
    for name in closed:
        assert f"'{name}'" in refusal(client, settings={name: str(tmp_path)})
        assert client.post("/api/publish", json={name: str(tmp_path)}).status_code == 422
    assert "'credentials'" in refusal(client, guidance={"credentials": "0" * 16})
    assert "'source_where'" in refusal(client, forget=["source_where"])
    assert "min_probability" in refusal(client, 400, settings={"min_probability": 7})


def test_a_request_cannot_name_a_file(linked, client_of, tmp_path):
    (tmp_path / "private.ttl").touch()
    client = client_of(linked)
    for place in (str(tmp_path / "private.ttl"), str(tmp_path / "*.ttl"), "..", "*", "-", ""):
        refusal(client, 404, source=place)
        refusal(client, 404, inputs=[None, None, place])
        for name in ("seeds", "context"):
            refusal(client, 404, guidance={name: place})
    refusal(client, 400, source=(tmp_path / "private.ttl").as_uri())
    half = client.post("/api/jobs", content=r'{"source": "\ud800"}', headers={"Content-Type": "application/json"})
    assert half.status_code == 422


@pytest.mark.parametrize("path", ["../private/a.ttl", "../private/*.ttl", "link.ttl", "parts", "parts/*.ttl"])
def test_remembered_files_outside_the_project_need_the_operators_leave(project, client_of, tmp_path, path):
    private = tmp_path / "private"
    for folder in (private, project.folder / "parts"):
        folder.mkdir()
    (private / "a.ttl").touch()
    for link in ("link.ttl", "parts/link.ttl"):
        (project.folder / link).symlink_to(private / "a.ttl")
    for settings in ({"seeds": {"path": path}}, {"seeds": None, "inputs": [{"path": path}, {"path": "b.ttl"}]}):
        remember(project, **settings)
        assert "--allow" in refusal(client_of(project))
    for allowed in (private, project.folder / path):
        client = client_of(project, allowed=(str(allowed),))
        job = answer(client.post("/api/jobs", json={}), 202)
        client.post(f"/api/jobs/{job['id']}/cancel")


def test_only_allowed_urls_are_taken(linked, client_of, proxy):
    allowed, other = proxy(), proxy()
    client, address = client_of(linked, allowed=(allowed.url + "/open",)), allowed.url.removeprefix("http://")
    ends = ["/query", "/opened", "/open/../query", "/open/%2e%2e/query", "/open/..;/query", "/open?update=x"]
    urls = [other.url + "/open", f"http://me:{SECRET}@{address}/open", *(allowed.url + end for end in ends)]
    assert "--allow" in refusal(client, inputs=[None, None, urls[0]])
    for url in urls:
        assert SECRET not in refusal(client, target=url)
    assert allowed.requests == other.requests == []


def test_a_job_follows_no_redirect_elsewhere_and_lends_no_login(project, client_of, proxy, monkeypatch):
    other = proxy()
    allowed = proxy(lambda request: Reply(307, headers={"Location": other.url + "/query"}))
    monkeypatch.setenv("KGLINK_SOURCE_TOKEN", SECRET)
    client = client_of(project, allowed=(allowed.url,))
    job = ended(client, answer(client.post("/api/jobs", json={"source": allowed.url + "/query"}), 202))
    assert job["state"] == "failed" and "may not contact" in job["message"]
    assert other.requests == [] and SECRET not in str(allowed.requests[0].headers)

    # Had that run succeeded, the project would remember its URL. It is still not the operator's own.
    remember(project, inputs=[allowed.url + "/query", {"path": "b.ttl"}])
    assert "--allow" in refusal(client_of(project))


def test_a_later_input_is_lent_no_login_either(project, proxy):
    allowed = proxy()
    orders = Service(project, Options(allowed=(allowed.url,))).orders
    assert orders.link(LinkRequest(inputs=[None, None, allowed.url + "/query"])).roles == ["source"]


def test_the_operators_own_endpoint_is_allowed_with_its_login(project, client_of, proxy, monkeypatch):
    endpoint = proxy(lambda request: Reply(403, request.headers["Authorization"].encode()))
    monkeypatch.setenv("KGLINK_SOURCE_TOKEN", SECRET)
    remember(project, inputs=[endpoint.url + "/query", {"path": "b.ttl"}])
    client = client_of(project)
    job = ended(client, answer(client.post("/api/jobs", json={}), 202))
    assert endpoint.requests[0].headers["Authorization"] == f"Bearer {SECRET}"
    assert "403" in job["message"] and SECRET not in job["message"]


def test_the_stores_secrets_reach_neither_clients_nor_the_project(project, client_of, proxy):
    store = proxy(lambda request: Reply(403, request.path.encode()))
    url = store.url.replace("://", f"://me:{SECRET}@") + f"/update?key={SECRET}"
    client = client_of(project, publishing={"publish": url, "graph": "urn:links"}, allowed=(url,))
    assert ended(client, answer(client.post("/api/publish", json={}), 202))["state"] == "failed"
    assert SECRET in store.requests[0].path
    assert not any(SECRET in client.get(f"/api/{path}").text for path in ("project", "jobs", "runs"))
    assert not any(SECRET.encode() in file.read_bytes() for file in project.folder.rglob("*") if file.is_file())
