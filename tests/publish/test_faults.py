"""Whatever a store does, publishing ends with the new links or a clear error, and no link is lost."""

import re
from dataclasses import replace
from itertools import count

import pyshacl
import pytest
import rdflib

from kglink import KglinkError, publish_links
from kglink.core.vocabulary import ONTOLOGIES, SAME_AS
from tests.remote.proxy import Reply, at
from tests.remote.samples import EX, pairs, same_as

GRAPH = EX + "links"
OLD, NEW = range(20), range(3, 26)
THEIRS = {(EX + "x", SAME_AS, EX + "y")}


@pytest.fixture(autouse=True)
def _last_week(oxigraph):
    oxigraph.load(f"<{EX}x> <{SAME_AS}> <{EX}y> .", GRAPH)
    publish_links(pairs(OLD), oxigraph.update_url, graph=GRAPH)


def publish(server, numbers=NEW, **options):
    return publish_links(pairs(numbers), server.url + "/update", graph=GRAPH, **options)


def assert_whole(oxigraph):
    held = oxigraph.triples(GRAPH)
    assert held >= THEIRS | same_as(OLD) or held >= THEIRS | same_as(NEW)


def is_update(request):
    return bool(request.update)


def half_applied(request, status):
    head, triples = re.fullmatch(r"(?s)(.*?> \{)(.*)\} \}", request.update).groups()
    kept = re.findall(r"(?s).*? \.", triples)
    request.forward(update=f"{head} {' '.join(kept[: len(kept) // 2])} }} }}")
    return Reply(status)


ACCIDENTS = {
    "lost with 200": lambda request: Reply(200),
    "half applied with 200": lambda request: half_applied(request, 200),
    "half applied with 500": lambda request: half_applied(request, 500),
    "web page": lambda request: Reply(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}),
    "429": lambda request: Reply(429),
    "503": lambda request: Reply(503),
    "redirect in a circle": lambda request: Reply(302, headers={"Location": "/update"}),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_is_an_error_if_it_lasts_and_survived_once(accident, proxy, oxigraph):
    fault = ACCIDENTS[accident]
    server = proxy(lambda request: fault(request) if f"GRAPH <{GRAPH}>" in request.update else None)
    with pytest.raises(KglinkError, match=server.url):
        publish(server)
    assert oxigraph.triples(GRAPH) >= THEIRS | same_as(OLD)

    turns = count()
    server.fault = lambda request: fault(request) if request.update and next(turns) % 2 == 0 else None
    publish(server)
    assert oxigraph.triples(GRAPH) == THEIRS | same_as(NEW)


def test_an_update_whose_answer_is_cut_is_safe_to_repeat(proxy, oxigraph):
    def applied_then_cut(request):
        return replace(request.forward(), status=200, body=b"Done", cut_after=1)

    publish(proxy(at(1, applied_then_cut, is_update)))
    assert oxigraph.triples(GRAPH) == THEIRS | same_as(NEW)


@pytest.mark.parametrize("turn", range(7))
@pytest.mark.parametrize("next_links", [NEW, OLD])
def test_stopped_at_any_update_the_next_run_finishes(turn, next_links, proxy, oxigraph):
    server = proxy(at(turn, lambda request: half_applied(request, 403), is_update))
    with pytest.raises(KglinkError, match="another run finishes"):
        publish(server)
    assert_whole(oxigraph)

    publish(server, next_links, max_removal=1)
    assert oxigraph.triples(GRAPH) == THEIRS | same_as(next_links)
    assert len(oxigraph.triples(GRAPH + "/kglink-ledger")) == 1 + len(next_links)
    described = oxigraph.as_rdflib(GRAPH + "/kglink-provenance")
    assert [int(row.n) for row in described.query("SELECT ?n { ?s <http://rdfs.org/ns/void#triples> ?n }")] == [
        len(next_links)
    ]
    conforms, _, report = pyshacl.validate(described, shacl_graph=rdflib.Graph().parse(ONTOLOGIES / "shapes.ttl"))
    assert conforms, report


@pytest.mark.parametrize("graph_store", [False, True])
def test_nothing_is_sent_that_virtuoso_refuses_or_turns_into_a_loss(graph_store, proxy, oxigraph):
    def wary(request):
        update = request.update
        is_one_plain_operation = re.fullmatch(r"(INSERT|DELETE) DATA \{ GRAPH <\S+> \{[^{}]*\} \}", update)
        if update and (not is_one_plain_operation or update.count(" .") > 1000 or "_:" in update):
            return Reply(400, b"SP031")
        if request.method != "POST" or "Content-Length" not in request.headers:
            return Reply(400, b"PUT, DELETE or a chunked body")

    server = proxy(wary)
    options = {"graph_store_url": server.url + "/store"} if graph_store else {}
    for numbers in (range(1200), range(1100, 1300)):
        publish(server, numbers, max_removal=1, **options)
        assert oxigraph.triples(GRAPH) == THEIRS | same_as(numbers)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_an_update_follows_a_redirect_on_its_own_server_only(status, proxy, oxigraph):
    elsewhere = proxy()
    server = proxy(
        lambda request: Reply(status, headers={"Location": elsewhere.url + "/update"}) if request.update else None
    )
    with pytest.raises(KglinkError, match="redirects updates"):
        publish(server)
    assert not elsewhere.requests

    moved = Reply(status, headers={"Location": "/update?moved"})
    server.fault = lambda request: moved if request.path == "/update" else None
    publish(server)
    assert oxigraph.triples(GRAPH) == THEIRS | same_as(NEW)


@pytest.mark.parametrize("refusal", [Reply(401), Reply(500, b"Virtuoso 42000 Error SR186: No permission")])
def test_a_wrong_password_leaves_the_old_links(refusal, proxy, oxigraph, monkeypatch):
    server = proxy(lambda one: refusal if one.update and one.headers.get("Authorization") != "Basic YW5uOnB3" else None)
    for name, value in {"USER": "ann", "PASSWORD": "wrong", "AUTH": "basic"}.items():
        monkeypatch.setenv(f"KGLINK_STORE_{name}", value)
    with pytest.raises(KglinkError, match="KGLINK_STORE_PASSWORD"):
        publish(server)
    assert oxigraph.triples(GRAPH) == THEIRS | same_as(OLD)
    monkeypatch.setenv("KGLINK_STORE_PASSWORD", "pw")
    assert publish(server).added == 6


def test_an_incomplete_view_of_the_store_changes_nothing(proxy):
    server = proxy(lambda request: Reply(200) if request.is_page else None)
    with pytest.raises(KglinkError, match="incomplete"):
        publish(server)
    assert not server.updates


def expanding(request):
    """Answers as GraphDB is documented to: the two ends of an owl:sameAs stand for each other, unless told not to."""
    query = request.query
    if query and "infer=false" not in request.path:
        ends = "VALUES (?m ?n) { (0 0) (0 1) (1 0) (1 1) } BIND(IF(?m, ?a, ?b) AS ?s) BIND(IF(?n, ?a, ?b) AS ?o)"
        query = query.replace("> { ?s ?p ?o }", f"> {{ ?a ?p ?b {ends} }}")
    return replace(request, path="/query" if query else "/update").forward(**({"query": query} if query else {}))


def test_a_store_that_expands_same_as_is_asked_not_to_or_left_alone(proxy, oxigraph):
    server = proxy(expanding)
    with pytest.raises(KglinkError, match="expands owl:sameAs"):
        publish(server, max_removal=1)
    assert not server.updates
    publish_links(pairs(NEW), server.url + "/repositories/work/statements", graph=GRAPH)
    assert oxigraph.triples(GRAPH) == THEIRS | same_as(NEW)
