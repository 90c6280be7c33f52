"""A short list against an endpoint that is not read whole. The sizes at which that begins are scaled down."""

import random
import re
from functools import cache

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.errors import ServerError, SettingsError
from kglink.core.settings import Settings
from kglink.index.terms import TermTable
from kglink.linker.lookup import read_target
from kglink.prepare.describe import describe
from kglink.progress import LOGGED
from tests.remote.proxy import Reply, serving
from tests.remote.samples import EX, PREFIXES
from tests.remote.test_faults import relabelled

CROWD = 450
HEAD = f"{PREFIXES} @prefix xl: <http://www.w3.org/2008/05/skos-xl#> . :Poet rdfs:subClassOf :Person .\n"
ROWS = pl.DataFrame(
    [
        ("as_is", "Zora Hurston", 1891, None),
        ("turned", "Achebe, Chinua", 1930, None),
        ("capitals", "NELLA LARSEN", 1891, None),
        ("accent", "Jose Marti", 1853, None),
        ("nickname", "Bill Faulkner", 1897, None),
        ("pen_name", "Mark Twain", 1835, "50566653"),
        ("quoted", 'Ann "} \\u0022 Lee', 1901, None),
        ("namesake", "Mary Ward", 1851, None),
    ],
    ["id", "name", "born", "viaf"],
    orient="row",
)
AUTHORS = """
:as_is a :Poet ; rdfs:label "Zora Hurston"@en ; :born 1891 ; :home [ :town "Eatonville" ] .
:turned a :Person ; rdfs:label "Chinua Achebe"@en ; :born 1930 .
:capitals a :Person ; rdfs:label "Nella Larsen"@en ; :born 1891 .
:accent a :Person ; rdfs:label "José Marti"@en ; :born 1853 .
:nickname a :Person ; rdfs:label "William Faulkner"@en ; :born 1897 .
:pen_name a :Person ; rdfs:label "Samuel Clemens"@en ; :born 1835 ; owl:sameAs <http://viaf.org/viaf/50566653> .
:namesake a :Person ; rdfs:label "Mary Ward"@en ; :born 1851 .
:namesake2 a :Person ; rdfs:label "Mary Ward"@en ; :born 1585 .
:ship a :Ship ; rdfs:label "Zora Hurston"@en .
"""
FOUND = {EX + name for name in (*ROWS["id"], "namesake2") if name != "quoted"}


@cache
def crowd(written='rdfs:label "{} {}"@en'):
    """A third of them are called Renée."""

    def word(seed):
        generator = random.Random(seed)
        return "".join(generator.choice("bdfgklmnprstvz") + generator.choice("aeiou") for _ in range(4)).title()

    names = (written.format(word(n) if n % 3 else "Renée", word(n + 0.5)) for n in range(CROWD))
    return HEAD + "".join(f":p{n} a :Person ; {name} ; :born {1700 + n % 290} .\n" for n, name in enumerate(names))


@pytest.fixture(autouse=True)
def _scaled_down(monkeypatch):
    monkeypatch.setattr("kglink.io.read.remote.population.WINDOW", 400)
    for name, value in {"LARGE": 250, "FAR_LARGER": 25, "SAMPLE": 80}.items():
        monkeypatch.setattr(f"kglink.linker.lookup.excerpt.{name}", value)


@pytest.fixture(params=["oxigraph", "virtuoso"])
def server(request):
    server = request.getfixturevalue(request.param)
    yield server
    server.drop_graphs_under(EX)


def looked_up(target, rows=ROWS, **settings):
    return read_target(target, kglink.read_graph(rows), Settings(**{"lookup": True} | settings), [], LOGGED)


def embedded(text):
    store = ox.Store()
    store.load(text, ox.RdfFormat.TURTLE)
    return store


def candidates(graph):
    return {node for node in graph.focus if not re.search(r"/p\d+$", node)}


def links(result):
    return dict(result.to_polars().select("source", pl.col("target").str.strip_prefix(EX)).rows())


def scans(query):
    """Whether a query names none of its entities or values, and yet has to see all that it matches."""
    if re.search(
        rf"VALUES \(?\?(?:s|o|key|entity|node0) |VALUES \?class .* EXISTS|urn:kglink:ledger|<{EX}\w+> <", query
    ):
        return False
    return "LIMIT" not in query or bool(
        re.search(r"DISTINCT \?(any|class|p)\b|GROUP BY|ORDER BY|NOT EXISTS { GRAPH", query)
    )


def within_limits(request):
    """A store that has no time for a scan or for a long list of names, and that silently caps its answers."""
    if scans(request.query) or request.query.count('"@en') > 150:
        return Reply(503, b"Query timed out")
    reply = request.forward()
    if "CONSTRUCT" in request.query:
        reply.body = b"".join(reply.body.splitlines(keepends=True)[:200])
    return reply


def test_a_short_list_is_looked_up_within_the_stores_limits(server, no_waiting, run, tmp_path):
    server.load((crowd() + AUTHORS).encode(), EX + "people")
    ROWS.write_csv(tmp_path / "rows.csv")
    address, _, path = server.query_url.rpartition("/")
    with serving(address, within_limits) as front:
        flags = "--target-class", "Person", "--fast", "-o", tmp_path / "links.csv"
        status, _, said = run("link", tmp_path / "rows.csv", f"{front.url}/{path}", *flags)
        assert status == 0, said
        assert [request.query for request in front.requests if scans(request.query)] == []
        status, _, refusal = run("link", tmp_path / "rows.csv", f"{front.url}/{path}", "--no-lookup", *flags)
        assert status == 1 and "Without a count" in refusal

    found = dict(pl.read_csv(tmp_path / "links.csv").select("source", pl.col("target").str.strip_prefix(EX)).rows())
    assert found.items() <= {name: name for name in ROWS["id"]}.items()
    assert found.keys() >= set(ROWS["id"]) - {"quoted", "pen_name"}
    said = " ".join(said.split())
    assert "far larger than the source" in said and "400 or more" in said and "misses a partner whose name" in said


def test_virtuosos_text_index_finds_names_with_more_words(virtuoso):
    longer = ':longer a :Person ; rdfs:label "Hurston, Zora Neale (novelist)"@en .'
    typed = ':typed a :Person ; rdfs:label "X Y"@en ; :viaf "50566653"^^xsd:string .'
    past_the_cap = f":turned :cited {', '.join(map(str, range(10_050)))} ."
    virtuoso.load(" ".join([crowd(), AUTHORS, longer, typed, past_the_cap]).encode(), EX + "people")
    try:
        virtuoso.sql("DB.DBA.VT_INC_INDEX_DB_DBA_RDF_OBJ();")
        graph = looked_up(virtuoso.query_url, target_class=EX + "Person")
    finally:
        virtuoso.drop_graphs_under(EX)
    assert candidates(graph) == FOUND | {EX + "longer", EX + "typed"}
    assert "names' words" in graph.caveat
    assert len(graph.statements().filter(predicate=EX + "cited")) == 10_050


@pytest.mark.parametrize(
    ("written", "partner"),
    [
        (':firstName "{}" ; :surname "{}"', ':firstName "Will" ; :surname "Faulkner"'),
        ('xl:prefLabel [ xl:literalForm "{1}, {0} Q."@de ]', 'xl:prefLabel [ xl:literalForm "Faulkner, Bill C."@de ]'),
        ('rdfs:label "{1}, {0}, 1800-1870"', 'rdfs:label "Faulkner, William, 1897-1962"'),
    ],
)
def test_names_are_spelt_as_the_target_spells_them(written, partner):
    store = embedded(f"{crowd(written)} :partner a :Person ; {partner} .")
    rows = pl.DataFrame({"id": ["a"], "name": ["Bill Faulkner"], "born": [1897], "died": [1962]})
    graph = looked_up(store, rows, target_class=EX + "Person")
    assert graph.excerpt.filter(node=EX + "partner")["stands_for"].to_list() == [2]
    assert ("end in dates or a qualifier" in graph.caveat) == ("1870" in written)


def test_keys_patterns_and_hubs():
    fans = "".join(f":fan{n} :likes :as_is .\n" for n in range(2100))
    store = embedded(f'{crowd()} {AUTHORS} {fans} :keyed :born 1 ; :shelf "A 1" . :p0 :likes :turned .')
    rows = ROWS.with_columns(mark=pl.lit("A 1"))
    graph = looked_up(store, rows, target_where=f"?entity <{EX}born> ?year FILTER(?year != 1853)", key="mark=shelf")
    assert candidates(graph) == FOUND - {EX + "accent"} | {EX + "keyed"}
    assert graph.statements().filter(predicate=EX + "likes")["object"].to_list() == [EX + "turned"]


def test_rarity_is_that_of_the_whole_store(monkeypatch):
    monkeypatch.setattr("kglink.io.read.remote.population.WINDOW", 10_000)
    monkeypatch.setattr("kglink.linker.lookup.questions.MOST_NAMESAKES", 10)
    wards = "".join(f':ward{n} a :Person ; rdfs:label "Mary Ward"@en .\n' for n in range(58))
    graph = looked_up(embedded(crowd() + AUTHORS + wards), target_class=EX + "Person")
    words = TermTable.of(describe(graph), "name_words")
    renee, ward, achebe = words.count(pl.Series(["renee", "ward", "achebe"]).hash().to_numpy())
    assert len(graph.focus) < CROWD / 4
    assert words.holders == pytest.approx(CROWD + 66, rel=0.2) and renee == pytest.approx(CROWD / 3, rel=0.3)
    assert 60 <= ward <= 150 and achebe == 2
    assert "too many bearers" in graph.caveat and "Mary Ward" in graph.caveat


def test_what_is_chosen_by_itself(oxigraph, proxy, monkeypatch, caplog):
    oxigraph.load((crowd() + AUTHORS).encode())
    longer = pl.DataFrame({"id": range(30), "name": [f"Name {letter}" for letter in "abcdefghijklmnopqrstuvwxyzäöüß"]})
    monkeypatch.setattr("kglink.io.read.remote.forecast.MANY_TRIPLES", 1000)
    monkeypatch.setattr("kglink.io.read.remote.forecast.MANY_ENTITIES", 400)
    for narrowed, size in (({}, r"1,3\d\d triples"), ({"target_class": "Person"}, "458 entities")):
        assert looked_up(oxigraph.query_url, longer, lookup=None, **narrowed).caveat is None
        assert re.search(rf"Reading {size} from \S+ will take about \d+ \w+", caplog.text)
    assert looked_up(proxy(within_limits).url + "/query", longer, lookup=None).caveat


def test_a_run_that_publishes_with_no_project_reads_the_whole_target(oxigraph, tmp_path):
    oxigraph.load((crowd() + AUTHORS).encode())
    assert looked_up(oxigraph.query_url, ROWS[:1], lookup=None).caveat
    result = kglink.link(ROWS[:1], oxigraph.query_url, publish=tmp_path / "store", graph="https://links.example/")
    assert result.published and result.report.lookup is None


def test_private_codes_are_sent_only_if_a_lookup_was_asked_for(oxigraph, proxy):
    oxigraph.load((crowd(':firstName "{}" ; :surname "{}"') + AUTHORS).encode())
    rows = ROWS.filter(id="pen_name").with_columns(name=pl.lit("\ue000 Twain"), patient=pl.lit("123-45-6789"))
    for lookup in (None, True):
        front = proxy(lambda request: None)
        assert EX + "pen_name" in looked_up(front.url + "/query", rows, lookup=lookup).focus
        assert any("123-45-6789" in request.query for request in front.requests) == bool(lookup)


def test_published_links_are_no_identifiers(oxigraph):
    oxigraph.load((HEAD + AUTHORS).encode())
    published = pl.DataFrame({"source": [EX + "turned"], "target": [EX + "elsewhere"]})
    kglink.publish_links(published, oxigraph.update_url, graph=EX + "links")
    graph = looked_up(oxigraph.query_url, target_class="Person")
    assert candidates(graph) == FOUND and EX + "elsewhere" not in graph.nodes


def test_answers_that_cannot_be_used_are_errors(oxigraph, proxy):
    oxigraph.load((crowd('xl:prefLabel [ xl:literalForm "{} {}" ]') + AUTHORS).encode())
    with pytest.raises(ServerError, match="relabels blank nodes"):
        looked_up(proxy(relabelled).url + "/query", ROWS.head(1), target_class=EX + "Person")
    front = proxy(lambda request: Reply(504) if '"Mary Ward"' in request.query else None)
    with pytest.raises(ServerError, match=r"in time who has the value .Mary Ward"):
        looked_up(front.url + "/query", target_class="Person", retries=0)


def test_a_rerun_keeps_the_links_that_a_lookup_would_miss(oxigraph, tmp_path):
    oxigraph.load((crowd() + AUTHORS.replace("Nella Larsen", "Nella Larssen")).encode())
    ROWS.write_csv(tmp_path / "rows.csv")
    project = kglink.Project(tmp_path / "project", create=True)
    whole = project.link(tmp_path / "rows.csv", oxigraph.query_url, target_class="Person", fast=True, lookup=False)
    assert links(whole)["capitals"] == "capitals"
    project.decide("quoted", EX + "p1", "same")
    assert project.link(forget="lookup").report.lookup is None

    (tmp_path / "settings.toml").write_text("lookup = true")
    result = project.link(config=tmp_path / "settings.toml")
    assert result.report.target_entities < CROWD / 4
    assert links(result).items() >= (links(whole) | {"quoted": "p1"}).items()
    assert project.link().report.remark == result.report.lookup and project.run().is_reused


def test_only_a_store_can_be_looked_up():
    with pytest.raises(SettingsError, match="needs an endpoint"):
        kglink.link(ROWS, ROWS, lookup=True)
    with pytest.raises(SettingsError, match="--lookup is for linking two inputs"):
        kglink.link_many([ROWS] * 3, lookup=True)
