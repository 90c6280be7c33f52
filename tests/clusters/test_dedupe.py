from pathlib import Path

import numpy as np
import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.errors import InputError, SettingsError
from kglink.core.pairs import Pairs, Scored
from kglink.linker.clustering import MAX_PAIRED
from kglink.resolve.guard import APART
from kglink.resolve.reasons import reasons
from tests.clusters.samples import ADA, ALAN, graph, groups, members, short, table

CORA = Path(__file__).parents[3] / "shared/data/dedupe/cora"
MISSPELT = ("Ada Agusta Lovelace", *ADA[1:])
BYRON = 'rdfs:label "George Gordon Byron" ; p:born "1788-01-22"^^xsd:date ; p:id "07731" ; p:phone "+44 5512093"'


def test_two_duplicates_give_one_pair_once(tmp_path):
    result = kglink.dedupe(graph(tmp_path, "a", f"a:1 {BYRON} . a:2 {BYRON.replace('Gordon', 'Gordn')} ."))
    assert [tuple(map(short, pair)) for pair in result.to_polars().select("source", "target").rows()] == [
        ("a:1", "a:2")
    ]


@pytest.mark.parametrize("count", [0, 3, 60])
def test_an_input_without_duplicates_gives_none(count):
    result = kglink.dedupe(table(("x", *ADA), count=count))
    assert (len(result), len(result.clusters)) == (0, 0)


@pytest.mark.parametrize("count", [0, 60])
def test_three_copies_are_no_placeholder(count):
    result = kglink.dedupe(table(("x", *ADA), ("y", *ADA), ("z", *ADA[:3], None), count=count))
    assert result.to_polars().select("source", "target").rows() == [("x", "y"), ("x", "z"), ("y", "z")]
    assert set(result.clusters["label"]) == {ADA[0]}


def test_row_numbers_do_not_tell_duplicates_apart():
    rows = table(("x", *ADA), ("y", *ADA))
    plain, numbered = kglink.dedupe(rows), kglink.dedupe(rows.with_row_index("line"))
    assert len(plain) == 1
    assert numbered.to_polars().equals(plain.to_polars())


@pytest.mark.parametrize(
    "rows",
    [
        [("J. Lee", None, None, None)] * 2,
        [("unknown", None, None, "+1")] * 3,
        [(None, None, None, None)] * 2,
        [ADA, (ADA[0], *ALAN[1:])],
        [ADA, ("Ralph Gordon Lovelace", ADA[1], "1839-07-02", ADA[3])],
    ],
    ids=["a bare name", "placeholders", "empty rows", "namesakes", "a household"],
)
def test_what_only_looks_alike_stays_apart(rows):
    assert members(kglink.dedupe(table(*((f"x{n}", *row) for n, row in enumerate(rows))))) == []


def test_a_vague_record_does_not_bridge_two_people():
    rows = ("x", *ADA), ("y", ADA[0], ADA[1], None, None), ("z", ADA[0], ADA[1], *ALAN[2:])
    assert not any({"x", "z"} <= set(names) for names in members(kglink.dedupe(table(*rows))))


def test_a_pair_labelled_different_is_not_joined_through_a_third_or_asked_again():
    result = kglink.dedupe(table(("x", *ADA), ("y", *ADA), ("z", *MISSPELT)), labels=[("z", "y", 0)])
    assert members(result) == [["x", "y"]]
    assert result.withheld.select("source", "target", "reason", "chain").rows() == [
        ("x", "z", "labelled different", "y = x = z")
    ]


def test_seeds_join_what_looks_different_and_bad_ones_are_named():
    rows = table(("x", *ADA), ("y", *ALAN))
    assert kglink.dedupe(rows, seeds=[("y", "x")]).to_polars().select("source", "target", "probability").rows() == [
        ("x", "y", 1)
    ]
    with pytest.raises(InputError, match="None of the seeds"):
        kglink.dedupe(rows, seeds=[("p", "q")])
    with pytest.raises(InputError, match="both as a match and as no match"):
        kglink.dedupe(rows, seeds=[("y", "x")], labels=[("x", "y", 0)])


@pytest.mark.parametrize(
    "stated",
    [
        "a:1 owl:differentFrom a:2 .",
        "[] a owl:AllDifferent ; owl:members (a:1 a:2 a:1000) .",
        "a:1 a p:Poet . a:2 a p:Ship . p:Poet rdfs:subClassOf p:Man . p:Man owl:disjointWith p:Ship .",
    ],
)
def test_stated_differences_hold_against_a_chain_of_seeds(tmp_path, stated):
    path = graph(tmp_path, "a", f'a:1 {BYRON} . a:2 {BYRON} . a:3 rdfs:label "Childe" . {stated}')
    result = kglink.dedupe(path, seeds=[(f"https://a.example/{n}", "https://a.example/3") for n in (1, 2)])
    assert members(result) == [["a:1", "a:3"]]
    assert short(result.withheld["chain"].item()) == "a:2 = a:3 = a:1"


def test_a_stated_identity_is_kept(tmp_path):
    path = graph(tmp_path, "a", f'a:1 {BYRON} . a:2 rdfs:label "Childe" ; owl:sameAs a:1, b:9 .')
    assert members(kglink.dedupe(path)) == [["a:1", "a:2"]]


def test_a_huge_cluster_is_found_whole_and_gets_one_link_for_each_member():
    copies = [(f"x{n}", *ADA) for n in range(3000)]
    copies += [(f"y{n}", ADA[0], f"{ADA[1]} {'flat house rear'[n % 12 :]}", *ADA[2:]) for n in range(MAX_PAIRED)]
    result = kglink.dedupe(table(*copies))
    assert result.clusters["cluster"].value_counts()["count"].to_list() == [len(copies)]
    assert len(result) == len(copies) - 1


def test_ids_follow_the_members_and_are_inherited_by_overlap():
    rows = table(("x", *ADA), ("y", *MISSPELT), ("p", *ALAN), ("q", *ALAN))
    first = kglink.dedupe(rows)
    assert groups(kglink.dedupe(rows.reverse().head(50).vstack(rows.head(4)))) == groups(first)
    grown = pl.concat([rows, table(("w", *ADA), count=0)])
    assert len(groups(kglink.dedupe(grown)).keys() & groups(first).keys()) == 1
    assert groups(kglink.dedupe(grown, previous=first)).keys() == groups(first).keys()


def test_after_a_split_the_larger_part_keeps_the_id_and_the_other_cannot_take_it():
    small = table(("p", *ALAN), ("q", *ALAN))
    (old,) = groups(kglink.dedupe(small))
    previous = pl.DataFrame({"cluster": old, "member": list("pqxyz")})
    found = groups(
        kglink.dedupe(pl.concat([small, table(*((name, *ADA) for name in "xyz"), count=0)]), previous=previous)
    )
    assert found.pop(old) == ["x", "y", "z"]
    assert list(found.values()) == [["p", "q"]]


def test_links_written_as_rdf_serve_as_seeds(tmp_path):
    kglink.dedupe(table(("x", *ADA), ("y", *ADA))).write(tmp_path / "links.ttl")
    assert members(kglink.dedupe(table(("x", *ADA), ("y", *ALAN)), seeds=tmp_path / "links.ttl")) == [["x", "y"]]


def test_a_pair_is_withheld_with_its_chain_where_the_clusters_are_unlike():
    unlike = Scored(Pairs.of([0], [2]), np.array([0.01]))
    found = reasons(
        Pairs.of([1], [2]), np.array([0, 0, 1]), Pairs.of([0], [1]), APART.to_frame(), unlike, pl.Series(list("xyz"))
    )
    assert found.rows() == [("unlike", "x = y = z")]


def test_the_rows_of_one_table_are_published_under_one_base():
    store, base = ox.Store(), "https://rows.example/"
    kglink.dedupe(table(("x", *ADA), ("y", *ADA)), source_base=base, publish=store, graph="urn:links")
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode("urn:links"))
    assert [(quad.subject.value, quad.object.value) for quad in quads] == [(base + "x", base + "y")]


def test_a_setting_for_two_inputs_is_refused():
    with pytest.raises(SettingsError, match="--cardinality is for linking two inputs"):
        kglink.dedupe("missing.csv", cardinality="one-to-one")


def test_the_command_keeps_ids_in_one_file_from_week_to_week(run, tmp_path):
    source, clusters = tmp_path / "list.csv", tmp_path / "clusters.csv"
    table(("=x", *ADA), ("@y", *ADA)).write_csv(source)
    status, printed, said = run("dedupe", source)
    assert (status, printed.count("owl:sameAs")) == (0, 1)
    assert "Clusters: 1, with 2 of the 62 entities" in said
    assert run("dedupe", source, "--clusters", clusters)[:2] == (0, "")
    (before,) = set(pl.read_csv(clusters)["cluster"])
    table(("=x", *ADA), ("@y", *ADA), ("z", *MISSPELT)).write_csv(source)
    assert run("dedupe", source, "--clusters", clusters, "--previous", clusters)[0] == 0
    assert pl.read_csv(clusters)["cluster"].to_list() == [before] * 3
    assert "would be overwritten" in run("dedupe", source, "--clusters", source)[2]
    assert "no column 'cluster'" in run("dedupe", source, "--previous", source)[2]


@pytest.mark.skipif(not CORA.exists(), reason="the benchmark data is not here")
def test_cora_scored_by_the_commands(run, tmp_path):
    assert run("dedupe", CORA / "source.csv.gz", "-o", tmp_path / "pairs.tsv")[0] == 0
    assert float(run("evaluate", tmp_path / "pairs.tsv", CORA / "gold.tsv")[1].split()[-1]) >= 0.88


def test_duplicates_have_a_precision_explanations_and_a_report(tmp_path):
    result = kglink.dedupe(table(("x", *ADA), ("y", *MISSPELT), ("z", *ALAN)))
    assert result.report.estimated_precision == pytest.approx(result.to_polars()["probability"].item(), abs=1e-3)
    matcher = kglink.Matcher(result.state)
    linked, apart = kglink.explain_link(matcher, "y"), kglink.explain_link(matcher, "z", "x")
    assert (linked.target, linked.linked, apart.linked) == ("x", True, False)
    assert linked.counterfactual.probability < 0.5 < apart.counterfactual.probability
    kglink.write_report(result, tmp_path / "report.html")
    assert "Agusta" in (tmp_path / "report.html").read_text()
    assert len(kglink.dedupe(table(("x", *ADA), ("y", *MISSPELT)), precision=0.999999)) == 0


def test_a_key_makes_duplicates_certain(tmp_path):
    lines = 'p:key a owl:InverseFunctionalProperty . a:1 rdfs:label "Eric Blair" ; p:key 7 . '
    result = kglink.dedupe(graph(tmp_path, "a", lines + 'a:2 rdfs:label "George Orwell" ; p:key 7 .'))
    assert (members(result), result.report.known_links) == ([["a:1", "a:2"]], 1)
