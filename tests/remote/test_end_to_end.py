"""Endpoint to endpoint to store gives the links of file to file, on Oxigraph, Virtuoso and rdflib-endpoint."""

import pytest

import kglink
from kglink.io.read.remote.scopes import MAX_LISTED_GRAPHS
from tests.remote import servers
from tests.remote.samples import (
    AROUND_BOOKS,
    EX,
    LIBRARY,
    PREFIXES,
    facts,
    facts_in,
    pairs,
    people,
    read,
    same_as,
    texts,
)
from tests.remote.servers import PASSWORD, USER


@pytest.fixture(params=["oxigraph", "virtuoso"])
def server(request, monkeypatch):
    for role in ("SOURCE", "STORE"):
        monkeypatch.setenv(f"KGLINK_{role}_USER", USER)
        monkeypatch.setenv(f"KGLINK_{role}_PASSWORD", PASSWORD)
    server = request.getfixturevalue(request.param)
    yield server
    server.drop_graphs_under(EX)


def triples(result):
    return set(result.to_polars().select("source", "predicate", "target").rows())


def loaded(server, folder, size):
    for side, numbers in (("a", range(size)), ("b", range(size // 10, size + size // 10))):
        (folder / f"{side}.ttl").write_text(people(side, numbers), encoding="utf-8")
        server.load(people(side, numbers).encode(), EX + side)
    return folder / "a.ttl", folder / "b.ttl"


def has_a_cap(server):
    """Only Virtuoso cuts an answer at 10,000 rows, so only it needs more than that."""
    return server.query_url.endswith("/sparql")


def test_the_same_links_as_from_files(server, tmp_path):
    size = 1800 if has_a_cap(server) else 180  # six triples each
    files = loaded(server, tmp_path, size)
    from_files = kglink.link(*files, fast=True)
    assert len(from_files) > size * 5 / 6

    options = {"source_graph": EX + "a", "target_graph": EX + "b", "graph": EX + "links", "fast": True}
    result = kglink.link(server.query_url, server.query_url, publish=server.update_url, **options)

    assert result.to_polars().equals(from_files.to_polars())
    assert server.triples(EX + "links") == triples(from_files)
    assert result.published.added == len(result)
    assert result.publish(server.update_url, EX + "links").unchanged == len(result)
    provenance = str(server.triples(EX + "links/kglink-provenance"))
    assert server.query_url in provenance and PASSWORD not in provenance


def test_a_class_gives_the_same_links_as_in_files(server, tmp_path):
    options = {"source_class": EX + "a/terms/Person", "target_class": "Person", "fast": True}
    from_files = kglink.link(*loaded(server, tmp_path, 100), **options)
    graphs = {"source_graph": EX + "a", "target_graph": EX + "b"}
    assert triples(kglink.link(server.query_url, server.query_url, **graphs, **options)) == triples(from_files)
    assert len(from_files) > 80


def test_a_whole_store_is_its_data_without_system_graphs_or_published_links(server, tmp_path):
    names = "".join(f':東{i} :name "n{i}" .\n' for i in range(10_500))  # one predicate beyond the row cap
    values = """:x :lat "48.85661234567"^^xsd:double, "48.85661234999"^^xsd:double ;
        :year "-0044"^^xsd:gYear ; :text "a", "a"^^xsd:string ."""
    text = LIBRARY + names + values
    server.load(text.encode(), EX + "data")
    kglink.publish_links(pairs(range(5)), server.update_url, graph=EX + "links")
    assert facts(read(server.query_url, page_size=50_000)) == facts_in(text, tmp_path)
    assert texts(read(server.query_url, entity_class="Book")) == AROUND_BOOKS


def test_long_lists_in_a_narrowed_read(server):
    items = [f"item {i}" for i in range(12)]
    server.load(f"""{PREFIXES} :a a :T ; :list ("{'" "'.join(items)}") .""", EX + "data")
    assert texts(read(server.query_url, where=f"?entity a <{EX}T>")) == set(items)


@pytest.mark.parametrize("graph_store", [False, True])
def test_publishing_week_by_week(server, graph_store):
    options = {"graph": EX + "links", "graph_store_url": server.graph_store_url if graph_store else None}
    size = 10_500 if graph_store and has_a_cap(server) else 1600
    server.load(f"<{EX}x> <{EX}note> 'mine' .", EX + "links")
    for numbers, changes in (
        (range(size), (size, 0)),
        (range(100, size + 50), (50, 100)),
        (range(100, size + 50), (0, 0)),
    ):
        outcome = kglink.publish_links(pairs(numbers), server.update_url, max_removal=0.3, **options)
        assert (outcome.added, outcome.removed) == changes
    assert server.triples(EX + "links") == same_as(numbers) | {(EX + "x", EX + "note", "mine")}
    assert (
        sum(predicate.endswith("#triples") for _, predicate, _ in server.triples(EX + "links/kglink-provenance")) == 1
    )


def test_virtuoso_reads_and_writes_need_the_right_digest_login(virtuoso):
    def url(password):
        return virtuoso.update_url.replace("//", f"//{USER}:{password}@")

    virtuoso.load(people("a", range(50)).encode(), EX + "a")
    try:
        assert len(read(url(PASSWORD), graphs=EX + "a", page_size=20, parallel=4)) == 380
        for store, message in ((url("wrong"), "401"), (virtuoso.query_url, "KGLINK_STORE_USER")):
            with pytest.raises(kglink.KglinkError, match=message):
                kglink.publish_links(pairs([1]), store, graph=EX + "links")
        assert not virtuoso.triples(EX + "links")
    finally:
        virtuoso.drop_graphs_under(EX)


def test_more_graphs_than_are_listed(server):
    numbers = range(MAX_LISTED_GRAPHS + 5)
    for i in numbers:
        server.load(f"{PREFIXES} :n{i} a :T ; :p '{i}', 'all' . :n0 :p 'all' .", f"{EX}g{i}")
    kglink.publish_links(pairs([1]), server.update_url, graph=EX + "links")
    for options in (
        {},
        {"entity_class": EX + "T"},
        {"graphs": [f"{EX}g{i}" for i in numbers], "where": "?entity a []"},
    ):
        assert len(read(server.query_url, page_size=40, **options)) == 3 * len(numbers)


def test_a_graph_shared_with_published_links_is_read_without_them(server):
    server.load(f"{PREFIXES} <{EX}a/é1> a :T ; :name 'One' ; :home [ :street 'Here' ] .".encode(), EX + "data")
    server.load(f"{PREFIXES} <{EX}b/1> :name 'Other side' .", EX + "other")
    kglink.publish_links(pairs([1]), server.update_url, graph=EX + "data")
    assert len(read(server.query_url)) == 5
    assert texts(read(server.query_url, entity_class=EX + "T")) == {"One", "Here"}


def test_rdflib_endpoint_is_read_and_published_to(tmp_path):
    expected = facts_in(LIBRARY, tmp_path)
    with servers.rdflib_endpoint(tmp_path / "reference.ttl") as server:
        for numbers in (range(5), range(1, 6)):
            kglink.publish_links(pairs(numbers), server.update_url, graph=EX + "links")
        assert server.triples(EX + "links") == same_as(range(1, 6))
        assert facts(read(server.query_url)) == expected
