"""Logins work, and go nowhere but to their own server."""

import logging
from base64 import b64encode

import pytest
from SPARQLWrapper import SPARQLWrapper

from kglink import KglinkError, Settings, publish_links
from tests.remote.proxy import Reply
from tests.remote.samples import EX, pairs, read, towns

SECRET = "s3cret-of-ann"
BASIC = "Basic " + b64encode(f"ann:{SECRET}".encode()).decode()


@pytest.fixture(autouse=True)
def _data(oxigraph):
    oxigraph.load(towns(2))


def demanding(authorization):
    refusal = Reply(401, headers={"WWW-Authenticate": 'Basic realm="store"'})
    return lambda request: None if request.headers.get("Authorization") == authorization else refusal


def test_a_login_from_the_environment_is_for_its_side_only(proxy, monkeypatch):
    monkeypatch.setenv("KGLINK_SOURCE_USER", "ann")
    monkeypatch.setenv("KGLINK_SOURCE_PASSWORD", SECRET)
    url = proxy(demanding(BASIC)).url + "/query"
    assert len(read(url)) == 8
    with pytest.raises(KglinkError, match=r"401.*KGLINK_TARGET_USER"):
        read(url, side="target")


def test_a_token_from_a_file_is_for_its_url_only(proxy, tmp_path):
    server, other, file = proxy(demanding(f"Bearer {SECRET}")), proxy(), tmp_path / "logins.toml"
    file.write_text(f'["{server.url}"]\ntoken = "{SECRET}"\n["{other.url}/q"]\ntoken = "{SECRET}"\n')
    assert len(read(server.url + "/query", credentials=file)) == len(read(other.url + "/query", credentials=file)) == 8
    assert not any("Authorization" in request.headers for request in other.requests)


@pytest.mark.parametrize("entry", [f'token = "{SECRET}\\nX: y"', f'pasword = "{SECRET}"', f"token = {SECRET}"])
def test_a_faulty_credentials_file_is_not_quoted(entry, oxigraph, tmp_path):
    (tmp_path / "logins.toml").write_text(f'["{oxigraph.query_url}"]\n{entry}\n')
    with pytest.raises(KglinkError, match=r"logins\.toml") as raised:
        read(oxigraph.query_url, credentials=tmp_path / "logins.toml")
    assert SECRET not in str(raised.value)


def test_a_password_is_not_sent_in_clear_to_a_server_that_wants_digest(proxy):
    server = proxy(lambda request: Reply(401, headers={"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'}))
    with pytest.raises(KglinkError, match="401"):
        read(server.url.replace("//", f"//ann:{SECRET}@") + "/query")
    assert {request.headers.get("Authorization", "")[:6] for request in server.requests} == {"", "Digest"}


def test_no_secret_reaches_a_name_a_message_or_a_log(proxy, caplog):
    caplog.set_level(logging.INFO)
    server = proxy(demanding(BASIC))
    url = server.url.replace("//", f"//ann:{SECRET}@") + "/query?key=key-of-ann"
    assert read(url).name == server.url + "/query"
    server.fault = lambda request: Reply(400, f"bad {request.path} {BASIC} {SECRET}".encode())
    with pytest.raises(KglinkError, match="400") as raised:
        read(url)
    ours = [record.getMessage() for record in caplog.records if server.url in record.getMessage()]
    shown = str(raised.value) + " ".join(ours) + repr(Settings(publish=url))
    assert ours and not any(secret in shown for secret in (SECRET, BASIC[6:], "key-of-ann"))


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_keeps_the_query_and_drops_the_secrets(status, proxy):
    elsewhere = proxy()
    moved = Reply(status, headers={"Location": elsewhere.url + "/query", "Set-Cookie": f"session={SECRET}"})
    server = proxy(lambda request: moved)
    wrapper = SPARQLWrapper(server.url + "/query")
    wrapper.setCredentials("ann", SECRET)
    wrapper.addCustomHttpHeader("X-Key", SECRET)
    assert len(read(wrapper)) == 8
    assert server.requests[0].headers["Authorization"] == BASIC
    assert not any({"Authorization", "X-Key", "Cookie"} & set(request.headers) for request in elsewhere.requests)


def test_the_login_of_a_store_does_not_go_to_a_query_url_elsewhere(proxy, monkeypatch):
    monkeypatch.setenv("KGLINK_STORE_TOKEN", SECRET)
    updates, queries = proxy(demanding(f"Bearer {SECRET}")), proxy()
    outcome = publish_links(pairs([1]), updates.url + "/update", graph=EX + "links", query_url=queries.url + "/query")
    assert outcome.added == 1
    assert not any("Authorization" in request.headers for request in queries.requests)
