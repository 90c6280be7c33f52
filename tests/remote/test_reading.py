"""What is read from a sound store."""

import gzip
from dataclasses import replace

import pyoxigraph as ox
import pytest
from SPARQLWrapper import SPARQLWrapper

from kglink import KglinkError, publish_links
from tests.remote import servers
from tests.remote.proxy import Reply, at
from tests.remote.samples import AROUND_BOOKS, EX, LIBRARY, PREFIXES, facts, facts_in, pairs, read, texts, towns


@pytest.fixture(params=["endpoint", "embedded"])
def holding(request, oxigraph):
    """Loads Turtle, and gives the store as kglink takes it."""
    store = ox.Store()

    def load(text, graph=None):
        oxigraph.load(text, graph)
        store.load(text, ox.RdfFormat.TURTLE, to_graph=graph and ox.NamedNode(graph))
        return oxigraph.query_url if request.param == "endpoint" else store

    return load


def test_all_graphs_are_read_unless_some_are_chosen(holding, tmp_path):
    holding(towns(5))
    holding(f'{PREFIXES} :x :name "one", "both" .', EX + "one")
    store = holding(f'{PREFIXES} :x :name "two", "both" .', EX + "two")
    assert facts(read(store, page_size=4)) == facts_in(towns(5) + ':x :name "one", "two", "both" .', tmp_path)
    assert texts(read(store, graphs=EX + "one")) == {"one", "both"}
    assert texts(read(store, graphs=[EX + "one", EX + "two"], where="?entity ?p 'one', 'two'")) == {
        "one",
        "two",
        "both",
    }
    with pytest.raises(KglinkError, match=rf"(?s)--source-graph.*{EX}two"):
        read(store, graphs=EX + "tow")


@pytest.mark.parametrize("wanted", [EX + "Book", "Book"])
def test_a_class_brings_what_matching_needs_and_no_more(holding, wanted):
    graph = read(holding(LIBRARY, EX + "g"), entity_class=wanted)
    assert set(graph.focus) == {EX + "emma", EX + "atlas"}
    assert texts(graph) == AROUND_BOOKS


def test_blank_nodes_at_any_depth_and_in_cycles(holding):
    items = " ".join(f'"{i}"' for i in range(30))
    store = holding(
        f"{PREFIXES} :a a :T ; :list ({items}) . :b a :U ; :p _:x . _:x :p _:y . _:y :p _:x ; :name 'loop' ."
    )
    assert texts(read(store, entity_class=EX + "T")) >= {str(i) for i in range(30)}
    assert texts(read(store, entity_class=EX + "U")) == {"loop"}


def test_a_pattern_selects_alike_in_a_store_and_a_file(holding, tmp_path):
    path = tmp_path / "library.ttl"
    path.write_text(LIBRARY + ':odd :name """a "quote" \\\\ and\na line"""@en .')
    where = f"PREFIX ex: <{EX}> ?entity ex:year ?o ; rdf:type ?s FILTER(?o < 1600) # old"
    for data in (holding(LIBRARY), path):
        assert list(read(data, where=where).focus) == [EX + "atlas"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entity_class": "Bok"}, rf"(?s)no entity of the class 'Bok'.*{EX}Novel"),
        ({"entity_class": EX + "Bok"}, rf"(?s)no entity.*{EX}Novel"),
        ({"entity_class": f"{EX}Book> }} UNION {{ ?entity ?p <{EX}x"}, "must be a full IRI"),
        ({"graphs": f"{EX}g> FROM <{EX}h"}, "must be a full IRI"),
        ({"where": "?book a ?class"}, r"does not mention \?entity"),
        ({"where": "?entity a"}, "pattern"),
        ({"where": "?entity a 1"}, "matches no entity"),
    ],
)
def test_a_wrong_selection_is_explained(holding, options, message):
    with pytest.raises(KglinkError, match=message):
        read(holding(LIBRARY, EX + "g"), **options)


def test_an_empty_store_is_an_error(holding):
    with pytest.raises(KglinkError, match="holds no data"):
        read(holding(" "))


@pytest.mark.parametrize("flags", [[], ["--union-default-graph"]])
@pytest.mark.parametrize("links_graph", ["links", "data"])
def test_published_links_are_not_read_back(flags, links_graph):
    with servers.oxigraph(*flags) as server:
        server.load(f"{PREFIXES} <{EX}a/é1> a :T ; owl:sameAs :theirs . <{EX}b/1> :name 'Other side' .", EX + "data")
        server.load(f"{PREFIXES} <{EX}a/é2> a :T ; owl:sameAs <{EX}b/2> .", EX + "seeds")
        selections = [{}, {"entity_class": EX + "T"}, {"graphs": EX + "data"}]
        before = [facts(read(server.query_url, **options)) for options in selections]
        assert publish_links(pairs([1, 2, 3]), server.update_url, graph=EX + links_graph).added == 3
        assert [facts(read(server.query_url, **options)) for options in selections] == before


def test_a_default_graph_that_is_a_union_and_has_triples_of_its_own(proxy, oxigraph):
    oxigraph.load(f"{PREFIXES} :a :name 'unnamed' .")
    oxigraph.load(f"{PREFIXES} :b :name 'named' .", EX + "g")
    publish_links(pairs([1]), oxigraph.update_url, graph=EX + "links")
    store = ox.Store()
    store.load(oxigraph.dump(), ox.RdfFormat.N_QUADS)

    def union(request):
        everything = {} if "FROM" in request.query else {"default_graph": [ox.DefaultGraph(), *store.named_graphs()]}
        kind = ox.RdfFormat.N_TRIPLES if "CONSTRUCT" in request.query else ox.QueryResultsFormat.JSON
        return Reply(200, store.query(request.query, **everything).serialize(format=kind))

    graph = read(proxy(union).url + "/query")
    assert (texts(graph), len(graph)) == ({"unnamed", "named"}, 2)


def test_a_store_without_named_graphs(proxy, oxigraph):
    oxigraph.load(towns(2))
    refusal = Reply(500, b"com.bigdata.rdf.sparql.ast.QuadsOperationInTriplesModeException")
    assert len(read(proxy(lambda request: refusal if "GRAPH" in request.query else None).url + "/query")) == 8


def test_the_folder_of_a_store(tmp_path):
    store = ox.Store(tmp_path / "store")
    store.load(towns(), ox.RdfFormat.TURTLE)
    del store
    assert facts(read(tmp_path / "store")) == facts_in(towns(), tmp_path)


def test_a_sparqlwrapper_gives_its_graph_login_and_headers(proxy, oxigraph):
    oxigraph.load(f"{PREFIXES} :a :name 'wanted' .", EX + "one")
    oxigraph.load(f"{PREFIXES} :a :name 'other' .", EX + "two")
    server = proxy()
    wrapper = SPARQLWrapper(server.url + "/query?repository=main", defaultGraph=EX + "one")
    wrapper.setCredentials("ann", "pw")
    wrapper.addCustomHttpHeader("X-Tenant", "library")
    assert texts(read(wrapper)) == {"wanted"}
    sent = {(one.path, one.headers["Authorization"], one.headers["X-Tenant"]) for one in server.requests}
    assert sent == {("/query?repository=main", "Basic YW5uOnB3", "library")}
    assert texts(read(f"{oxigraph.query_url}?default-graph-uri={EX}two")) == {"other"}


def test_an_archive_that_cannot_be_read_is_not_taken_for_an_endpoint(proxy):
    with pytest.raises(KglinkError, match="Unpack it"):
        read(proxy().url + "/dump.tar.gz")


def test_a_dump_is_downloaded_whole_or_not_at_all(proxy, tmp_path):
    dump = Reply(200, gzip.compress(towns().encode()))
    cut_once = at(0, lambda request: replace(dump, cut_after=50))
    server = proxy(lambda request: cut_once(request) or dump)
    graph = read(server.url + "/towns.ttl.gz?signature=abcdefgh")
    assert (facts(graph), graph.name) == (facts_in(towns(), tmp_path), server.url + "/towns.ttl.gz")
    assert len(read(server.url + "/download", input_format="ttl")) == 100

    for reply, message in [
        (Reply(200, towns().encode(), cut_after=len(PREFIXES)), "connection"),
        (Reply(200, b"<html>", {"Content-Type": "text/html"}), "web page"),
        (Reply(404), "404"),
        (Reply(200, b"not Turtle"), server.url + "/towns.ttl"),
    ]:
        server.fault = lambda request, reply=reply: reply
        with pytest.raises(KglinkError, match=message):
            read(server.url + "/towns.ttl")
