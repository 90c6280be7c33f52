"""`--require` and `--key`."""

from dataclasses import replace

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.errors import InputError, SettingsError
from kglink.core.pairs import Pairs
from kglink.core.settings import Settings
from kglink.explain import explain
from kglink.io.read import read_graph
from kglink.linker.matcher import Record, Value
from kglink.prepare.describe import describe
from kglink.progress import Progress
from kglink.project import Project
from kglink.resolve.constraints import find_constraints

SAME_COUNTRY = "source.land = target.country"
TOWNS = """
@prefix t: <https://towns.example/> . @prefix s: <https://schema.org/> . @prefix p: <https://terms.example/> .
t:1 s:name "Paris" ; p:in t:fr, t:eu ; s:foundingDate "1200-05-01" ; s:geo [ s:latitude 48.86 ; s:longitude 2.35 ] .
t:2 s:name "Paris" ; p:in t:us ; s:foundingDate "1844-02-03" ; s:geo [ s:latitude 33.66 ; s:longitude -95.56 ] .
t:3 s:name "Paris" .
t:fr p:code "FR" . t:us p:code "US" . t:eu p:code "EU" .
"""


def rows(columns, *cells):
    return pl.DataFrame(cells, columns.split(), orient="row")


def links(result):
    return set(result.to_polars().select("source", "target").rows())


class Notes(Progress):
    text = ""

    def note(self, message):
        self.text += message


def constraints(source, target, notes=None, **options):
    graphs = read_graph(source), read_graph(target)
    records = [describe(graph) for graph in graphs]
    found = find_constraints(graphs, *records, settings=Settings(**options), progress=notes or Notes())
    return found, *(side.entities["node"] for side in records)


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        ('source.land = target."in/code"', "13"),
        ("target.<https://terms.example/in> = 'https://towns.example/us'", "23"),
        ("SOURCE.land <> 'FR' OR target.id LIKE '%/1'", "1"),
        ('abs(source.founded - target."https://schema.org/foundingDate") <= 2', "23"),
        ("source.founded = target.foundingDate AND source.land = 'FR'", "23"),
        ("source.founded > 1800 AND target.foundingDate > '1844-01-31'", "23"),
        ("target.foundingDate < '1844-01-31'", "13"),
        ("target.foundingDate IS NOT NULL", "12"),
        ("distance_km < 50", "13"),
    ],
)
def test_a_rule_holds_for_some_combination_of_values_or_lacks_one(rule, allowed):
    store = ox.Store()
    store.load(TOWNS, ox.RdfFormat.TURTLE)
    table = rows("id name land founded lat lon", ("a", "Paris", "FR", "1844", "48.8", "2.3"))
    found, _, towns = constraints(table, store, require=rule)
    settled = found.settled(Pairs.of([0, 0, 0], [towns.index_of(f"https://towns.example/{n}") for n in "123"]))
    assert "".join(n for n, verdict in zip("123", settled, strict=True) if verdict == 0) == allowed


def test_a_code_among_numbers_is_compared_too():
    ours, theirs = (rows("id name zip", ("a", "A", "01067"), ("b", "B", "20095"), ("c", "C", z)) for z in ("SW1", "N1"))
    found, *_ = constraints(ours, theirs, require="source.zip = target.zip")
    assert found.settled(Pairs.of([0, 1, 2, 2], [0, 0, 0, 2])).tolist() == [0, -1, -1, -1]


def test_a_placeholder_is_missing_unless_the_rule_quotes_it():
    table = rows("id name state", ("a", "A", "Unknown"), ("b", "B", "open"))
    for rule, settled in (("source.state = target.state", 0), ("lower(source.state) <> 'unknown'", -1)):
        assert constraints(table, table, require=rule)[0].settled(Pairs.of([0], [1])).tolist() == [settled]


OURS = rows(
    "id name land",
    ("a", "University of Georgia", "GE"),
    ("b", "University of Georgia", "US"),
    ("c", "Trinity College Dublin", None),
    ("d", "Newcastle University", "AU"),
    ("e", "Leiden Observatory", "NL"),
)
THEIRS = rows(
    "id name country",
    ("v", "University of Georgia", "US"),
    ("w", "University of Georgia", "GE"),
    ("x", "Trinity College Dublin", "IE"),
    ("y", "Newcastle University", "GB"),
    ("z", "Leiden Observatory", "NL"),
)
RULED = {("a", "w"), ("b", "v"), ("c", "x"), ("e", "z")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The countries are ignored, so only the rule tells the namesakes apart."""
    folder, ignored = tmp_path_factory.mktemp("rules"), {"source_ignore": "land", "target_ignore": "country"}
    kglink.link(OURS, THEIRS, project=folder, require=SAME_COUNTRY, fast=True, **ignored)
    return Project(folder)


def test_a_pair_that_breaks_a_rule_is_neither_a_link_nor_a_rival(project):
    assert set(project.links().table.select("source", "target").rows()) == RULED
    assert project.state().pairs.filter(source="a", target="v").is_empty()
    assert project.settings()["require"] == (SAME_COUNTRY,)


def test_a_rule_does_not_make_a_poor_pair_stand_out_by_removing_the_lookalikes():
    ours = rows("id name land", ("a", "Debre Markos University", "ET"), ("b", "Leiden Observatory", "NL"))
    theirs = rows("id name country", ("x", "Debre Tabor University", "ET"), ("z", "Leiden Observatory", "NL"))
    abroad = pl.concat([theirs, rows("id name country", ("y", "San Markos University", "PE"))])
    state = kglink.link(ours, abroad, require=SAME_COUNTRY, fast=True).state
    pairs = {target: rest for target, *rest in state.pairs.filter(source="a")["target", "probability", "reason"].rows()}
    assert pairs["y"] == [0, "rule"]

    matcher = kglink.Matcher(state)
    alone = kglink.Matcher(replace(state, pairs=state.pairs.filter(pl.col("reason") != "rule")))
    beside, without = (own.score("a", "x", [matcher.source.record("a")]) for own in (matcher, alone))
    assert beside.probability[0] == pytest.approx(pairs["x"][0], abs=0.005)
    assert beside.log_odds[0] < without.log_odds[0]


def test_an_explanation_names_the_rule(project):
    decision = explain(project.matcher(), "d", "y").decision
    assert (decision.linked, decision.reason) == (False, "rule")
    assert f"{SAME_COUNTRY}. Here source.land is 'AU', target.country is 'GB'." in decision.summary


def test_the_rules_bind_edits_and_queries(project):
    matcher, name = project.matcher(), Value("name", "Newcastle University")
    records = [Record((name,)), Record((name, Value("land", "GB"))), Record((name, Value("land", "AU")))]
    assert matcher.score("d", "y", records).linked.tolist() == [False, True, False]
    assert matcher.search(records).filter(target="y")["query"].to_list() == [0, 1]
    assert matcher.ruled_out(records, [["y", "no such id"]] * 3) == {(2, "y")}


def test_only_a_persons_link_may_break_a_rule():
    options = {"require": SAME_COUNTRY, "key": "name", "cardinality": "many-to-many", "fast": True}
    assert links(kglink.link(OURS, THEIRS, seeds=[("d", "y")], **options)) == {*RULED, ("d", "y")}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("1 = 1", "names no property"),
        ("land = target.country", "names 'land' without its input"),
        ("source.lnd = target.country", "no column with values named 'lnd'.*Try: land"),
        ("source.land = = 3", "Cannot use --require"),
        ("source.land IN (SELECT a FROM read_csv('absent.csv'))", "not a query"),
        ("source.land = max(target.country)", "sums up many pairs"),
        ("row_number() OVER (ORDER BY source.land) = 1", "sums up many pairs"),
        ("source.land > 5", "needs a number in source.land"),
        ("distance_km < 5", "no latitudes"),
        ("source.name = target.country", "rules out every pair.*source.name is '"),
        ([SAME_COUNTRY, "source.land <> target.country"], "Together"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        kglink.link(OURS, THEIRS, require=rules, fast=True)


def keyed(ours, theirs, key="code=isbn", notes=None, **options):
    tables = (
        pl.DataFrame({"id": [f"{n:02}" for n in range(len(values))], "name": "Poems", name: values})
        for name, values in zip(key.split("="), (ours, theirs), strict=True)
    )
    found, *_ = constraints(*tables, notes, key=key, **options)
    return found.table.filter(same=True, origin="key").select("source", "target").rows()


def test_a_key_is_equal_in_any_spelling():
    assert keyed(["306406152", "0-19-852663-6"], ["978-0-19-852663-6", "urn:isbn:9780306406157"]) == [(0, 1), (1, 0)]
    ours, theirs = ["doi:10.1000/ABC", "viaf:123456", "17"], ["https://doi.org/10.1000/abc", "gnd:123456", "17.0"]
    assert keyed(ours, theirs, "a=b") == [(0, 0), (2, 2)]
    assert keyed(["1999.10", "1999.12.3", "1999.2"], ["1999.1", "1999.1.23", "1999.2"], "a=b") == [(2, 2)]


def test_a_placeholder_is_no_key():
    values = ["n/a", "-", "0000", "no number", *(f"K{n}" for n in range(20))]
    assert keyed(values, values, "a=b") == [(n, n) for n in range(4, 24)]


def test_a_key_that_is_not_unique_is_certain_only_where_the_cardinality_allows():
    ours, theirs, notes = ["K1", "K1", "K2"], ["K1", "K2"], Notes()
    assert keyed(ours, theirs, "a=b", notes) == [(2, 1)]
    assert "not unique" in notes.text
    assert keyed(ours, theirs, "a=b", cardinality="many-to-one") == [(0, 0), (1, 0), (2, 1)]
    with pytest.raises(SettingsError, match="SOURCE_PROPERTY=TARGET_PROPERTY"):
        kglink.link(OURS, THEIRS, key="name=")


def test_in_one_input_keys_join_and_no_chain_gets_round_a_rule():
    people = rows(
        "id name land mail",
        ("a", "Ada Lovelace", "GB", "ada@example.org"),
        ("b", "Countess King", None, "ADA@example.org"),
        ("c", "Ada Lovelace", "FR", "ada@example.org"),
        ("d", "Samuel Clemens", "US", "sam@example.org"),
        ("e", "Mark Twain", "US", "sam@example.org"),
    )
    found = links(kglink.dedupe(people, key="mail", require="source.land = target.land"))
    assert found in ({("a", "b"), ("d", "e")}, {("b", "c"), ("d", "e")})
