"""Who may call the service, and how much they may send."""

import os
import re
import subprocess
import sys

import pytest

from kglink.core.errors import SettingsError
from kglink.service.options import MEGABYTE, OPENREFINE, Options
from tests.linking.people import A, B
from tests.service.running import answer, serving

TOKEN = "0123456789abcdef"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
DECISION = {"source": A + "1", "target": B + "1", "verdict": "different"}


@pytest.mark.parametrize(
    "options",
    [
        {"host": "0.0.0.0"},
        {"host": "::"},
        {"host": ""},
        {"host": "links.example"},
        {"public_url": "https://links.example"},
        {"token": "short"},
    ],
)
def test_any_other_address_needs_a_good_token(options):
    with pytest.raises(SettingsError, match="token"):
        Options(**options)
    Options(**options | {"token": TOKEN})


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9000", 200), ("[::1]:8000", 200), ("site.example", 403), ("localhost.site.example", 403), ("", 403)],
)
def test_only_its_own_host_names_are_answered(reader, host, status):
    assert reader.get("/api/links", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
def test_other_sites_can_neither_read_nor_write(project, client_of, headers):
    client = client_of(project)
    responses = [client.get(path, headers=headers) for path in ("/api/links", "/reconcile")]
    responses += [
        client.post("/api/decisions", json=DECISION, headers=headers),
        client.options("/reconcile", headers=headers),
    ]
    assert {response.status_code for response in responses} == {403}
    assert not any("Access-Control-Allow-Origin" in response.headers for response in responses)
    assert project.decisions().is_empty()
    answer(client.post("/api/decisions", json=DECISION, headers={"Origin": "http://127.0.0.1:8000"}), 201)


def test_an_allowed_origin_reaches_only_reconciliation(project, client_of):
    client, origin = client_of(project, origins=OPENREFINE), {"Origin": "http://localhost:3333"}
    preflight = client.options("/reconcile/suggest/entity", headers=origin)
    assert preflight.status_code == 204 and preflight.headers["Access-Control-Allow-Origin"] == origin["Origin"]
    assert preflight.headers["Access-Control-Allow-Methods"] == "GET, POST"
    assert client.get("/api/links", headers=origin).status_code == 403
    assert client.post("/api/decisions", json=DECISION, headers=origin).status_code == 403


def test_every_route_with_data_needs_the_token(linked, client_of):
    client = client_of(linked, token=TOKEN)
    routes = [
        (method, path) for path, methods in answer(client.get("/openapi.json"))["paths"].items() for method in methods
    ]
    for headers in ({}, {"Authorization": "Bearer " + TOKEN[::-1]}):
        opened = [
            path
            for method, path in routes
            if client.request(method, re.sub(r"{\w+}", "1", path) + "?queries={}", headers=headers).status_code != 401
        ]
        assert opened == ["/api/health"]
    assert answer(client.get("/api/links", headers=BEARER))["total"] > 40


def test_openrefine_gets_a_key_that_opens_nothing_else(linked, client_of):
    client = client_of(linked, matching=True, token=TOKEN, public_url="https://links.example/kg/")
    url = answer(client.get("/api/project", headers=BEARER | {"Host": "links.example"}))["reconciliation"]["url"]
    path, key = url.removeprefix("https://links.example/kg"), url.rpartition("/")[2]
    assert answer(client.get(path))["suggest"]["entity"]["service_url"] == url and TOKEN not in url
    assert answer(client.get(path + "/suggest/entity?prefix=Ines"))["result"]
    assert client.get(path + "0/suggest/entity?prefix=Ines").status_code == 401
    assert client.get(path + "/%2e%2e/api/links").status_code == 404
    assert client.get("/api/links", headers={"Authorization": f"Bearer {key}"}).status_code == 401
    assert key not in client.get("/reconcile").text


def test_pages_load_nothing_from_elsewhere(reader):
    for path in ("/", "/docs"):
        page = reader.get(path)
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        for link in re.findall(r'(?:src|href)="([^"#]+)"', page.text):
            assert "//" not in link and reader.get("/" + link).status_code == 200
    assert reader.get("/pages/..%2Fapp.py").status_code == 404


def test_an_upload_past_the_limit_leaves_nothing(empty, client_of):
    client = client_of(empty, max_upload=MEGABYTE)
    unannounced = (b"x" * MEGABYTE for _ in range(2))
    for content in (b"x" * (MEGABYTE + 1), unannounced):
        assert "1 MB" in answer(client.put("/api/uploads/a.nt", content=content), 413)["detail"]
    assert "empty" in answer(client.put("/api/uploads/a.nt"), 400)["detail"]
    assert not list(empty.folder.glob("uploads/*"))


def test_uploads_stay_in_their_folders_and_do_not_pile_up(empty, client_of):
    client = client_of(empty)
    names = ["%2e%2e", "..%5C..%5Ca.nt", "*.nt", "~a.nt", "a%00.nt", "東" * 300 + ".csv.gz", *"abcde"]
    uploads = [answer(client.put(f"/api/uploads/{name}", content=b"x"), 201)["id"] for name in names]
    files = [
        file.relative_to(empty.folder / "uploads")
        for file in empty.folder.parent.rglob("*")
        if "uploads" in file.parts[:-1] and file.is_file()
    ]
    assert len(files) == 10 and {file.parent.name for file in files} < set(uploads)
    assert all(re.fullmatch(r"\w[\w.]*", file.name) for file in files)
    assert any(file.name.endswith("東.csv.gz") for file in files)


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="needs root on Linux, to be another user")
def test_with_no_token_other_users_of_the_machine_are_refused(empty):
    nobody = 65534
    with serving(empty.folder) as client:
        command = ["curl", "-s", "--noproxy", "*", f"{client.base_url}/api/project"]
        own, other = (subprocess.run(command, user=user, capture_output=True, text=True).stdout for user in (0, nobody))
    assert '"name":"empty"' in own and "another user's" in other and "empty" not in other
