import subprocess
import sys

import polars as pl
import pytest

import kglink
from kglink.io.read import read_graph
from kglink.prepare.schema import PROPERTY_COLUMNS, align_classes, align_properties
from tests.schema.samples import hidden, libraries, people, turtle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

A, B = "http://a.example/", "http://b.example/"


def matches(source, target):
    return set(kglink.match_schemas(source, target).matches.select("source", "target").rows())


def likely(frame):
    return set(frame.filter(pl.col("probability") >= 0.5).drop("probability").rows())


def test_shared_rows_tell_apart_columns_of_the_same_distribution():
    target, names = hidden(people()[30:])
    assert matches(people()[:90], target) == set(names.items())


def test_columns_match_by_their_values_with_no_shared_row_or_name():
    target, names = hidden(people(seed=1).drop("lives in"))
    assert matches(people().drop("lives in"), target) == set(names.items())


def test_names_decide_where_values_cannot():
    columns = ["born in", "lives in"]
    target = people(seed=1).select(columns).rename({"born in": "BornIn", "lives in": "lives_in"})
    assert matches(people().select(columns), target) == {("born in", "BornIn"), ("lives in", "lives_in")}


def test_look_alike_columns_lose_probability_where_the_same_rows_disagree():
    def probability(target):
        found = kglink.match_schemas(people().select("phone", a="born in"), target.select("phone", b="lives in"))
        return found.properties.filter(source="a", target="b")["probability"].item()

    assert probability(people()) < probability(people(seed=1)) - 0.1


def test_unrelated_columns_do_not_match():
    assert matches(people().select("given", "salary"), people(seed=1).select("phone", "birthday")) == set()


@pytest.mark.parametrize("flip", [1, -1])
def test_given_and_family_name_both_match_a_full_name(flip):
    whole = people().select("phone", who=pl.format("{} {}", "given", "family"))
    found = matches(*[people().select("given", "family", "phone"), whole][::flip])
    assert found == {pair[::flip] for pair in [("given", "who"), ("family", "who"), ("phone", "phone")]}


def test_a_column_of_initials_matches_the_words_that_it_abbreviates():
    source = people().select(
        "phone", state=pl.when(pl.col("salary") > 40_000).then(pl.lit("active")).otherwise(pl.lit("retired"))
    )
    target = source.select("phone", code=pl.col("state").str.head(1).str.to_uppercase())
    assert matches(source, target) == {("phone", "phone"), ("state", "code")}


def test_an_equal_header_beats_look_alike_values():
    source = people().select("family", town="born in")
    target = people(seed=1).select("family", town=pl.col("born in").str.head(3), port="lives in")
    assert matches(source, target) == {("family", "family"), ("town", "town")}


@pytest.mark.parametrize("headers", [("brth_cty", "res_cty"), ("Geburtsort", "Ville de résidence")])
def test_headers_may_be_abbreviated_or_in_another_language(headers):
    names, columns = ("birth city", "residence city"), ("born in", "lives in")
    source, target = (
        people(seed=seed).select(**dict(zip(own, columns, strict=True))) for seed, own in enumerate((names, headers))
    )
    assert matches(source, target) == set(zip(names, headers, strict=True))


def test_sparse_and_constant_columns_match_their_like():
    def table(seed):
        rare = pl.when(pl.int_range(pl.len()) % 40 == 0)
        return people(seed=seed).select("family", rare.then("phone"), rare.then("birthday"), unit=pl.lit("EUR"))

    target, names = hidden(table(1))
    assert matches(table(0), target) == set(names.items())


def with_two_dates():
    return people().select("phone", born="birthday", hired=pl.col("birthday").shuffle(0))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%B %-d, %Y", "%Y%m%d", "%Y-%m-%dT00:00:00Z"])
def test_dates_match_in_another_spelling(spelling):
    source = with_two_dates()
    target, names = hidden(source.with_columns(pl.col("born", "hired").str.to_date().dt.strftime(spelling)))
    assert matches(source, target) == set(names.items())


def test_a_date_matches_its_year_month_and_day():
    source, born = with_two_dates(), pl.col("born").str.to_date().dt
    target, names = hidden(source.select("phone", year=born.year(), month=born.month(), day=born.day()))
    assert matches(source, target) == {("phone" if old == "phone" else "born", new) for old, new in names.items()}


def test_a_short_list_is_matched_with_an_input_that_is_too_large_to_read_whole():
    large = people(4000)
    target, names = hidden(large)
    assert matches(large[:20], target) == set(names.items())


def test_relations_inverses_and_classes_follow_the_links(tmp_path):
    source, target = map(read_graph, libraries(tmp_path))
    pairs = [(f"{A}w{n}", f"{B}x{n}") for n in range(20)] + [(f"{A}b{n}", f"{B}y{n}") for n in range(40)]
    links = pl.DataFrame(pairs, ["source", "target"], orient="row")
    found = align_properties(source, target, links)
    assert {row for row in likely(found) if "type" not in row[0]} == {
        (A + "author", B + "P2", True),
        (A + "pages", B + "P3", False),
        ("http://www.w3.org/2000/01/rdf-schema#label", B + "P1", False),
    }
    assert found.equals(align_properties(source, target, links.reverse()))
    assert likely(align_classes(source, target, links)) == {(A + "Writer", B + "C1"), (A + "Book", B + "C2")}


def test_axioms_count_even_where_no_value_agrees(tmp_path):
    axioms = [
        ":p owl:equivalentProperty :middle . :middle owl:equivalentProperty <http://b.example/q> .",
        ":narrow rdfs:subPropertyOf :wider . :wider rdfs:subPropertyOf <http://b.example/widest> .",
        ":up owl:inverseOf <http://b.example/down> . :K owl:equivalentClass <http://b.example/L> .",
    ]
    one = [':e a :K ; :p "x" ; :narrow "y" ; :up :f ; foaf:surname "z" .']
    other = [":g a :L ; :q 1 ; :widest 2 ; :down :h ; schema:familyName 3 ."]
    source, target = (
        read_graph(turtle(tmp_path / "a.ttl", A, axioms + one)),
        read_graph(turtle(tmp_path / "b.ttl", B, other)),
    )
    assert likely(align_properties(source, target)) >= {
        (A + "p", B + "q", False),
        (A + "narrow", B + "widest", False),
        (A + "up", B + "down", True),
        ("http://xmlns.com/foaf/0.1/surname", "http://schema.org/familyName", False),
    }
    no_links = pl.DataFrame(schema={"source": pl.String, "target": pl.String})
    assert likely(align_classes(source, target, no_links)) == {(A + "K", B + "L")}


def test_hundreds_of_properties_are_matched_through_candidates():
    rows = range(60)
    source = pl.DataFrame({f"s{n}": [f"v{n}w{row}" for row in rows] for n in range(110)})
    target, names = hidden(source)
    assert matches(source, target) == set(names.items())


@pytest.mark.parametrize("values", [[None], ["?"], ["1e999"], ["9e37"], ["1e-300"], ["-0"], ["東京"], ["x" * 5000]])
def test_tiny_and_odd_tables(values):
    graph = read_graph(pl.DataFrame({"id": ["1"], "?": pl.Series(values, dtype=pl.String)}))
    found = align_properties(graph, graph, min_probability=0)
    assert found.schema == PROPERTY_COLUMNS
    assert found["probability"].is_between(0, 1).to_list() == [True] * len(graph.predicates)


def test_matching_does_not_import_torch():
    code = (
        "import sys, kglink, polars as pl; t = pl.DataFrame({'a': ['one', 'two'], 'b': [1, 2], 'c': ['X-1', 'Y-2']});"
        "print(len(kglink.match_schemas(t, t).matches), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["3", "False"]
