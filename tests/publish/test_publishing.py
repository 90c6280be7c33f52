"""Publishing to a sound store."""

import polars as pl
import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from rdflib.namespace import PROV, RDF, VOID
from SPARQLWrapper import SPARQLWrapper

from kglink import KglinkError, publish_links
from kglink.core.vocabulary import EQUIVALENT_CLASS, ONTOLOGIES, SAME_AS
from tests.remote.samples import EX, pairs, same_as

GRAPH = EX + "links"


@pytest.fixture
def publish(oxigraph):
    return lambda links, **options: publish_links(links, oxigraph.update_url, graph=GRAPH, **options)


def test_only_the_difference_is_sent_and_inserts_come_first(proxy, oxigraph, publish):
    publish(pairs(range(10)))
    server = proxy()
    outcome = publish_links(pairs(range(1, 11)), server.url + "/update", graph=GRAPH)
    assert (outcome.added, outcome.removed, outcome.unchanged) == (1, 1, 9)
    assert oxigraph.triples(GRAPH) == same_as(range(1, 11))
    sent = [(update.split()[0], update.count(SAME_AS)) for update in server.updates if f"GRAPH <{GRAPH}>" in update]
    assert sent == [("INSERT", 1), ("DELETE", 1)]


def test_a_second_run_and_a_dry_run_send_no_update(proxy, publish):
    publish(pairs(range(10)))
    server = proxy()
    assert publish_links(pairs(reversed(range(10))), server.url + "/update", graph=GRAPH).unchanged == 10
    planned = publish_links(pairs(range(7, 12)), server.url + "/update", graph=GRAPH, dry_run=True)
    assert (planned.added, planned.removed, server.updates) == (2, 7, [])


def test_what_others_put_in_the_graph_stays(oxigraph, publish):
    oxigraph.load(f"<{EX}a/é1> <{SAME_AS}> <{EX}b/1>, <{EX}theirs> . <{EX}x> <{EX}note> 'mine', [] .", GRAPH)
    theirs = oxigraph.triples(GRAPH)
    assert publish(pairs([1, 2])).added == 1
    assert publish(pairs([]), max_removal=1).removed == 1
    assert oxigraph.triples(GRAPH) == theirs

    oxigraph.load(f"<{EX}a/é2> <{SAME_AS}> <{EX}b/2> .", GRAPH)  # once kglink's, now somebody else's
    publish(pairs([3]))
    assert oxigraph.triples(GRAPH) == theirs | same_as([2, 3])


@pytest.mark.parametrize(("before", "after"), [(range(10), range(7)), (range(10), range(10, 20)), ([1], [])])
def test_a_large_removal_needs_consent(before, after, oxigraph, publish):
    publish(pairs(before))
    everything = oxigraph.dump()
    with pytest.raises(KglinkError, match="--max-removal"):
        publish(pairs(after))
    assert oxigraph.dump() == everything
    publish(pairs(after), max_removal=1)
    assert oxigraph.triples(GRAPH) == same_as(after)


def test_a_link_that_somebody_deleted_is_put_back(oxigraph, publish):
    publish(pairs(range(3)))
    oxigraph.update(f"DROP GRAPH <{GRAPH}>")
    assert publish(pairs(range(3))).added == 3


def test_provenance_fits_the_shapes_and_describes_the_present(oxigraph, publish):
    publish(pairs(range(5)))
    publish(pairs(range(6)).with_columns(predicate=pl.Series([SAME_AS] * 5 + [EQUIVALENT_CLASS])))
    described = oxigraph.as_rdflib(GRAPH + "/kglink-provenance")
    shapes = rdflib.Graph().parse(ONTOLOGIES / "shapes.ttl")
    conforms, _, report = pyshacl.validate(described, shacl_graph=shapes)
    assert conforms, report
    linksets = list(described.subjects(RDF.type, VOID.Linkset))
    counts = {
        str(described.value(one, VOID.linkPredicate)): int(described.value(one, VOID.triples)) for one in linksets
    }
    assert counts == {SAME_AS: 5, EQUIVALENT_CLASS: 1}
    assert described.value(described.value(linksets[0], PROV.wasRevisionOf), PROV.wasGeneratedBy)
    assert {str(space) for space in described.objects(None, VOID.uriSpace)} == {EX + "a/", EX + "b/"}
    terms = {term for term in described.predicates() if term.startswith("urn:kglink:")}
    assert terms and terms <= set(rdflib.Graph().parse(ONTOLOGIES / "kglink.ttl").subjects())

    described.remove((None, VOID.triples, None))
    assert not pyshacl.validate(described, shacl_graph=shapes)[0]


def test_names_stay_data(oxigraph, publish):
    oxigraph.load(f"<{EX}x> <{EX}note> 'mine' .", EX + "other")
    crafted = f"{EX}b> }} }} ; DROP ALL ; INSERT DATA {{ GRAPH <{EX}g> {{ <{EX}s> <{EX}p> <{EX}o"
    everything = oxigraph.dump()
    for links, options in [([(EX + "a", crafted)], {}), (pairs([1]), {"predicate": crafted})]:
        with pytest.raises(KglinkError, match="IRI"):
            publish(links, **options)
    with pytest.raises(KglinkError, match="--graph"):
        publish_links(pairs([1]), oxigraph.update_url, graph=crafted)
    assert oxigraph.dump() == everything

    ids = ['Suite ("No. 2', "a> }", *map(str, range(8))]
    publish([(name, f"{EX}b/it's;{i}#$1") for i, name in enumerate(ids)], source_base=EX + "rows/")
    assert {subject for subject, _, _ in oxigraph.triples(GRAPH)} > {f"{EX}rows/Suite%20%28%22No.%202"}
    assert len(oxigraph.triples(GRAPH)) == 10


def test_the_graph_store_protocol_adds_without_replacing(proxy, oxigraph):
    oxigraph.load(f"<{EX}x> <{EX}note> 'mine' .", GRAPH)
    server = proxy()
    publish_links(pairs(range(900)), server.url + "/update", graph=GRAPH, graph_store_url=server.url + "/store")
    assert oxigraph.triples(GRAPH) == same_as(range(900)) | {(EX + "x", EX + "note", "mine")}
    assert not server.updates


def test_a_sparqlwrapper_is_a_store(oxigraph):
    publish_links(pairs([1]), SPARQLWrapper(oxigraph.query_url, oxigraph.update_url), graph=GRAPH)
    assert oxigraph.triples(GRAPH) == same_as([1])


def test_a_folder_is_a_store(tmp_path):
    folder = tmp_path / "store"
    assert publish_links(pairs(range(9)), folder, graph=GRAPH, dry_run=True).added == 9
    assert not folder.exists()
    publish_links(pairs(range(9)), folder, graph=GRAPH)
    publish_links(pairs(range(1, 10)), folder, graph=GRAPH)
    store = ox.Store(folder)
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode(GRAPH))
    assert {tuple(term.value for term in quad.triple) for quad in quads} == same_as(range(1, 10))
    with pytest.raises(KglinkError, match="Cannot open the store"):
        publish_links(pairs(range(9)), folder, graph=GRAPH)


def test_other_places_are_not_made_into_stores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    for place in (".", "notes.txt", "ann:s3cret@127.0.0.1:7878/update"):
        with pytest.raises(KglinkError, match="is not a store") as raised:
            publish_links(pairs([1]), place, graph=GRAPH)
        assert "s3cret" not in str(raised.value)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
