"""Whatever a server does, a read is complete or an error."""

import gzip
import random
import re
import threading
import time
from dataclasses import replace
from email.utils import formatdate
from itertools import count

import pyoxigraph as ox
import pytest

from kglink import KglinkError, Settings
from tests.remote.proxy import Reply, at
from tests.remote.samples import EX, facts, facts_in, read, texts, towns

PAGE = 20


@pytest.fixture
def expected(oxigraph, tmp_path):
    oxigraph.load(towns(), EX + "towns")
    return facts_in(towns(), tmp_path)


def is_page(request):
    return request.is_page


def lines_of(reply):
    return reply.body.splitlines(keepends=True)


def shortened(request, rows=3, trailer=b"", **changes):
    reply = request.forward()
    return replace(reply, body=b"".join(lines_of(reply)[:rows]) + trailer, **changes)


def limit_of(request):
    return int(re.findall(r"LIMIT (\d+)", request.query)[-1])


def capped(request):
    return shortened(request, 10) if "CONSTRUCT" in request.query else None


def capped_with_header(request):
    return shortened(request, 10, headers={"X-SPARQL-MaxRows": "10"}) if "CONSTRUCT" in request.query else None


def error_over_the_cap(request):
    return Reply(500, b"D1CTX: Hash dictionary is full") if request.is_page and limit_of(request) > 10 else None


def fuseki_timeout(request):
    return Reply(503, b"Query timed out") if request.is_page and limit_of(request) > 10 else None


def rdf4j_timeout(request):
    return Reply(503, b"Query evaluation took too long") if request.is_page and limit_of(request) > 10 else None


def shuffled_unless_sorted(request):
    if request.is_page and "ORDER BY" not in request.query:
        return request.forward(query=request.query.replace(" LIMIT", " ORDER BY RAND() LIMIT"))


def refuses_deep_sorts(request):
    if re.search(r"ORDER BY [^}]*LIMIT", request.query) and limit_of(request) > 10:
        return Reply(500, b"SR353: Sorted TOP clause specifies more than 10 rows to sort")
    return shuffled_unless_sorted(request)


def gzipped(request):
    reply = request.forward()
    assert "gzip" in request.headers["Accept-Encoding"]
    return replace(reply, body=gzip.compress(reply.body), headers={**reply.headers, "Content-Encoding": "gzip"})


def turtle_only(request):
    if "CONSTRUCT" in request.query:
        triples = ox.parse(request.forward().body, ox.RdfFormat.N_TRIPLES)
        return Reply(200, ox.serialize(triples, format=ox.RdfFormat.TURTLE), {"Content-Type": "text/turtle"})


def relabelled(request):
    reply, labels = request.forward(), {}
    body = re.sub(rb"_:\w+", lambda label: b"_:b%d" % labels.setdefault(label[0], len(labels)), reply.body)
    return replace(reply, body=body)


def randomly_labelled(request):
    reply = request.forward()
    return replace(reply, body=reply.body.replace(b"_:", b"_:r%d" % random.getrandbits(40)))


HABITS = [
    capped,
    capped_with_header,
    error_over_the_cap,
    fuseki_timeout,
    rdf4j_timeout,
    shuffled_unless_sorted,
    refuses_deep_sorts,
    gzipped,
    turtle_only,
    relabelled,
    randomly_labelled,
]

ACCIDENTS = {
    "unmarked partial answer": shortened,
    "empty answer": lambda request: shortened(request, 0),
    "partial answer with X-SQL-State": lambda request: shortened(request, headers={"X-SQL-State": "S1TAT"}),
    "206": lambda request: shortened(request, status=206),
    "Virtuoso timeout": lambda request: Reply(500, b"S1T00 Error SR171: Transaction timed out"),
    "cost estimate": lambda request: Reply(500, b"The estimated execution time 900 (sec) exceeds the limit"),
    "Oxigraph trailer": lambda request: shortened(request, 3, b"The SPARQL operation has been cancelled"),
    "Fuseki trailer": lambda request: shortened(request, 3, b"##  Query cancelled due to timeout during execution\n"),
    "QLever trailer": lambda request: shortened(request, 3, b"!!!!>># An error has occurred while exporting"),
    "Wikidata trailer": lambda request: shortened(request, 3, b"<http://ex.test/aSPARQL-QUERY: queryStr=\njava.util"),
    "QLever timeout": lambda request: Reply(429, b"Operation timed out"),
    "cut connection": lambda request: replace(request.forward(), cut_after=30),
    "cut inside a character": lambda request: shortened(request, 0, "<http://ex.test/é".encode()[:-1]),
    "429": lambda request: Reply(429),
    "503": lambda request: Reply(503),
    "504": lambda request: Reply(504),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_lasting_habit_is_worked_around(habit, proxy, expected):
    assert facts(read(proxy(habit).url + "/query", page_size=PAGE)) == expected


@pytest.mark.parametrize("habit", [capped, error_over_the_cap])
def test_so_it_is_in_a_narrowed_read(habit, proxy, expected):
    assert facts(read(proxy(habit).url + "/query", entity_class=EX + "Town")) == expected


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_is_survived_once_and_an_error_if_it_lasts(accident, proxy, expected):
    fault = ACCIDENTS[accident]
    server = proxy(at(2, fault, is_page))
    assert facts(read(server.url + "/query", page_size=PAGE)) == expected

    server.fault = lambda request: fault(request) if request.is_page and "OFFSET 0" not in request.query else None
    if accident in ("unmarked partial answer", "Fuseki trailer"):  # pages of three come whole
        assert facts(read(server.url + "/query", page_size=PAGE)) == expected
    else:
        with pytest.raises(KglinkError, match=server.url):
            read(server.url + "/query", page_size=PAGE, skip_bad_lines=True)


@pytest.mark.parametrize("flag", [{"status": 206}, {"headers": {"X-SQL-State": "S1TAT"}}, {}])
def test_a_count_that_is_too_low_is_an_error(flag, proxy, expected):
    def undercount(request):
        if "COUNT" in request.query:
            reply = request.forward()
            return replace(reply, body=reply.body.replace(b'"25/', b'"20/'), **flag)

    with pytest.raises(KglinkError, match=r"partial answer|changed"):
        read(proxy(undercount).url + "/query", page_size=PAGE)


def test_labels_that_do_not_last_are_an_error_where_one_answer_is_too_small(proxy, expected):
    def capped_and_relabelled(request):
        return error_over_the_cap(request) or relabelled(request)

    with pytest.raises(KglinkError, match="relabels blank nodes"):
        read(proxy(capped_and_relabelled).url + "/query")
    with pytest.raises(KglinkError, match="relabels blank nodes"):
        read(proxy(relabelled).url + "/query", entity_class=EX + "Town")


def test_a_web_page_is_not_an_empty_result(proxy, expected):
    page = Reply(200, b"<html>Sign in</html>", {"Content-Type": "text/html; charset=utf-8"})
    for turn in (0, 12):
        with pytest.raises(KglinkError, match="web page"):
            read(proxy(at(turn, lambda request: page)).url + "/query", page_size=PAGE)


@pytest.mark.parametrize(
    "change",
    [
        f"INSERT DATA {{ GRAPH <{EX}towns> {{ <{EX}new> <{EX}motto> 1 }} }}",
        f"DELETE WHERE {{ GRAPH <{EX}towns> {{ <{EX}é3> ?p ?o }} }}",
        f"WITH <{EX}towns> DELETE {{ ?s <{EX}street> ?o }} INSERT {{ ?s <{EX}street> 'Moved' }} "
        f"WHERE {{ ?s <{EX}street> ?o }}",
    ],
)
def test_data_that_changes_meanwhile_is_an_error(change, proxy, oxigraph, expected):
    server = proxy(at(3, lambda request: oxigraph.update(change), is_page))
    with pytest.raises(KglinkError, match="changed while it was read"):
        read(server.url + "/query", page_size=PAGE, parallel=1)


@pytest.mark.parametrize("turn", [0, 1])
def test_an_edit_during_a_narrowed_read_has_its_batch_read_again(turn, proxy, oxigraph, expected):
    edit = f"<{EX}é3> <{EX}motto> 'Onward' . <{EX}new> a <{EX}Town> ; <{EX}name> 'New' ."
    server = proxy(
        at(turn, lambda request: oxigraph.load(edit, EX + "towns"), lambda one: one.is_page and "é3" in one.query)
    )
    graph = read(server.url + "/query", entity_class=EX + "Town", page_size=PAGE, parallel=1)
    assert facts(graph) == facts(read(oxigraph.query_url)) > expected and EX + "new" in graph.focus


def test_a_narrowed_read_of_a_store_that_is_being_loaded_is_an_error(proxy, oxigraph, expected):
    turns = count()
    server = proxy(
        lambda one: oxigraph.load(f"<{EX}n{next(turns)}> a <{EX}Town> .", EX + "towns") if one.is_page else None
    )
    with pytest.raises(KglinkError, match="changed while it was read"):
        read(server.url + "/query", entity_class=EX + "Town")


def test_a_trickling_answer_meets_the_deadline(proxy, expected):
    server = proxy(lambda request: replace(request.forward(), pause=0.05))
    with pytest.raises(KglinkError, match=r"--timeout 0\.2"):
        read(server.url + "/query", timeout=0.2)


def test_retry_after_is_obeyed_or_reported(proxy, expected, monkeypatch):
    pauses = []
    server = proxy(at(0, lambda request: Reply(429, headers={"Retry-After": "7"})))
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", pauses.append)
        assert facts(read(server.url + "/query")) == expected
    assert 5 < max(pauses) <= 7

    server = proxy(lambda request: Reply(503, headers={"Retry-After": formatdate(time.time() + 9000, usegmt=True)}))
    with pytest.raises(KglinkError, match="asks for a pause"):
        read(server.url + "/query")
    assert len(server.requests) == 1


def test_requests_are_few_at_a_time_and_say_who_asks(proxy, expected):
    slots = threading.Semaphore(2)

    def two_at_a_time(request):
        if not slots.acquire(blocking=False):
            return Reply(400, b"too many")
        time.sleep(0.01)
        slots.release()

    server = proxy(two_at_a_time)
    assert facts(read(server.url + "/query", page_size=PAGE, contact="data@ex.test")) == expected
    assert all(re.match(r"kglink/\S+ \(data@ex.test\) ", request.headers["User-Agent"]) for request in server.requests)
    with pytest.raises(KglinkError, match="contact"):
        Settings.load(contact="data@ex.test\r\nX-Other: 1")


@pytest.mark.parametrize("edited", [False, True])
def test_an_interrupted_read_resumes_but_never_with_stale_pages(edited, proxy, oxigraph, tmp_path):
    oxigraph.load("".join(f'<{EX}{i}> <{EX}name> "Oslo {i}" .\n' for i in range(100)))
    turns, folder = count(), tmp_path / "pages"
    server = proxy(lambda request: Reply(503) if request.is_page and next(turns) >= 4 else None)
    with pytest.raises(KglinkError, match="503"):
        read(server.url + "/query", page_size=PAGE, resume=folder)
    if edited:
        oxigraph.update("DELETE {?s ?p ?o} INSERT {?s ?p ?n} WHERE {?s ?p ?o BIND(REPLACE(?o, 'Oslo', 'Riga') AS ?n)}")
    server.fault, server.requests = None, []

    graph = read(server.url + "/query", page_size=PAGE, resume=folder)

    assert texts(graph) == {f"{'Riga' if edited else 'Oslo'} {i}" for i in range(100)}
    assert sum(request.is_page for request in server.requests) == (6 if edited else 2)
    assert not list(folder.iterdir())


@pytest.mark.parametrize("syntax", [lambda request: None, turtle_only])
def test_an_invalid_iri_is_named_or_skipped(syntax, proxy, expected):
    def with_a_pipe(request):
        reply = syntax(request) or request.forward()
        return replace(reply, body=reply.body.replace("é7>".encode(), b"a|b>"))

    url = proxy(with_a_pipe).url + "/query"
    with pytest.raises(KglinkError, match=r"a\|b.*--skip-bad-lines"):
        read(url)
    assert len(read(url, skip_bad_lines=True)) == len(expected) - 3
