import polars as pl
import pytest

import kglink
from kglink.core.errors import InputError, SettingsError
from tests.clusters.samples import ADA, ALAN, graph, groups, members, short, table

LABEL, BORN, PHONE = 'rdfs:label "George Gordon Byron"', 'p:born "1788-01-22"^^xsd:date', 'p:phone "+44 5512093"'
PEER = 'rdfs:label "Sixth Baron Rochdale" ; p:id "07731"'


def link_many(inputs, **options):
    return kglink.link_many(inputs, fast=True, **options)


def chain(folder, stated=""):
    """a:1 = b:1 and c:1 = a:2 by their values, and b:1 = c:1 as the input states."""
    return [
        graph(folder, "a", f"a:1 {LABEL} ; {BORN} ; {PHONE} . a:2 {PEER} . {stated}"),
        graph(folder, "b", f"b:1 {LABEL} ; {BORN} ; {PHONE} ; owl:sameAs c:1 ."),
        graph(folder, "c", f"c:1 {PEER.replace('Rochdale', 'Rochdal')} ."),
    ]


@pytest.mark.parametrize(
    ("stated", "labels", "reason"),
    [
        ("a:1 owl:differentFrom a:2 .", None, "stated to be different"),
        ("", [("https://a.example/2", "https://a.example/1", 0)], "labelled different"),
    ],
)
def test_the_weakest_link_of_a_chain_is_withheld_and_the_chain_shown(tmp_path, stated, labels, reason):
    result = link_many(chain(tmp_path, stated), labels=labels)
    assert members(result) == [["a:1", "b:1", "c:1"]]
    rows = result.withheld.select("source", "target", "reason", "chain").rows()
    assert [tuple(map(short, row)) for row in rows] == [("a:2", "c:1", reason, "a:2 = c:1 = b:1 = a:1")]
    assert len(result) == 3 * 41


def test_an_input_that_may_have_duplicates_can_have_two_members(tmp_path):
    assert members(link_many(chain(tmp_path), cardinality="many-to-one")) == [["a:1", "a:2", "b:1", "c:1"]]


def test_an_iri_in_two_inputs_is_one_entity_without_a_link_to_itself(tmp_path):
    inputs = [
        graph(tmp_path, prefix, f"{name} {LABEL} ; {BORN} .")
        for prefix, name in zip("abc", ("a:1", "a:1", "c:1"), strict=True)
    ]
    result = link_many(inputs)
    assert members(result) == [["a:1", "a:1", "c:1"]]
    assert len(result) == 3 * 40 + 1


@pytest.fixture(scope="module")
def tables():
    """All three use the ids x and y, and not for the same people."""
    return [table(("x", *ADA), ("y", *ALAN)), table(("y", *ADA), ("x", *ALAN)), table(("z", *ADA), ("x", *ALAN))]


@pytest.fixture(scope="module")
def result(tables):
    return link_many(tables)


def by_label(result):
    return dict(result.clusters.select("label", "cluster").rows())


def test_tables_that_share_row_ids_are_told_apart_in_any_order(tables, result):
    assert result.clusters.filter(label=ADA[0]).select("input", "member").rows() == [(1, "x"), (2, "y"), (3, "z")]
    assert len(result.to_rdflib()) == 3 * 62
    assert by_label(link_many(tables[::-1])) == by_label(result)
    two = link_many(tables[:2])
    assert list(groups(two).values()) == [["x", "y"]] * 2
    assert by_label(link_many(tables[::-1], previous=two.clusters)) == by_label(two)


def test_labels_name_rows_as_the_links_do(tables):
    with pytest.raises(InputError, match=r"a row of several inputs.*urn:kglink:input1:\w{12}:x"):
        link_many(tables, labels=[("x", "z", 0)])
    clusters = link_many(tables, labels=[("urn:kglink:input1:x", "z", 0)]).clusters
    assert clusters.filter(label=ADA[0])["input"].to_list() in ([1, 2], [2, 3])


def test_one_input_is_refused():
    with pytest.raises(SettingsError, match="dedupe"):
        kglink.link_many("a.csv")


def test_the_command_keeps_two_of_one_input_apart_and_shows_the_chain(run, tmp_path):
    clusters, withheld = tmp_path / "clusters.tsv", tmp_path / "withheld.csv"
    files = "-o", tmp_path / "links.nt", "--clusters", clusters, "--withheld", withheld
    status, _, said = run("link", *chain(tmp_path), "--fast", *files)
    assert status == 0
    assert "it would close the chain a:2 = c:1 = b:1 = a:1, whose ends are both of input 1" in short(said)
    listed = pl.read_csv(clusters, separator="\t")["member"]
    assert len(files[1].read_text().splitlines()) == len(listed) == 3 * 41
    assert [short(name) for name in listed if not name[-4:].isdigit()] == ["a:1", "b:1", "c:1"]
    rows = pl.read_csv(withheld).select("source", "target", "reason", "chain").rows()
    assert [tuple(map(short, row)) for row in rows] == [("a:2", "c:1", "both of input 1", "a:2 = c:1 = b:1 = a:1")]


def test_a_pair_of_two_inputs_is_explained_in_either_order(result):
    ada = sorted({*result.to_polars().filter(source_label=ADA[0]).select("source", "target").unpivot()["value"]})
    matcher = kglink.Matcher(result.state)
    found = kglink.explain_link(matcher, ada[2], ada[0])
    assert (found.source, found.target, found.linked) == (ada[0], ada[2], True)
    assert {item.status for item in found.evidence} == {"agrees"}
    assert result.report.estimated_precision > 0.9
