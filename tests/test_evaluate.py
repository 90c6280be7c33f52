import pytest

from kglink.evaluate import Scores, evaluate


def test_distinct_directed_pairs_are_counted(tmp_path):
    gold = tmp_path / "gold.tsv"
    gold.write_text("a1\tb1\t1\na2\tb2\t1\na3\tb3\t1\na4\tb4\t1\na5\tb5\t0\n")
    scores = evaluate([("a1", "b1"), ("a1", "b1"), ("b2", "a2"), ("a5", "b5")], gold)
    assert scores == Scores(3, 4, 1, pytest.approx(1 / 3), 0.25, pytest.approx(2 / 7))


def test_no_links_or_no_gold_scores_zero():
    assert evaluate([], [("a", "b")]) == Scores(0, 1, 0, 0, 0, 0)
    assert evaluate([("a", "b")], []) == Scores(1, 0, 0, 0, 0, 0)


def test_the_pairs_of_clusters_have_no_direction(tmp_path):
    links = tmp_path / "links.tsv"
    links.write_text("source\ttarget\tprobability\tcluster\nx\ty\t0.9\tc1\nx\tz\t0.9\tc1\n")
    assert evaluate(links, [("y", "x"), ("x", "z"), ("z", "x")]) == Scores(2, 2, 2, 1, 1, 1)


def test_pairs_of_iris_have_no_direction():
    assert evaluate([("urn:a:1", "urn:a:2")], [("urn:a:2", "urn:a:1")]).f1 == 1


@pytest.mark.parametrize(("other", "correct"), [("target", 1), ("source", 2)], ids=["two tables", "duplicates"])
def test_rows_in_rdf_are_scored_against_their_ids(tmp_path, other, correct):
    line = "<urn:kglink:source:{}> <http://www.w3.org/2002/07/owl#sameAs> <urn:kglink:" + other + ":{}> .\n"
    (tmp_path / "links.nt").write_text(line.format("a%20b", "c") + line.format("1", "2"))
    assert evaluate(tmp_path / "links.nt", [("a b", "c"), ("2", "1")]).correct == correct


def test_partial_gold_judges_only_what_it_covers(run, tmp_path):
    (tmp_path / "gold.csv").write_text("source,target,label\n1,1,1\n2,2,1\n3,3,0\n4,9,1\n")
    (tmp_path / "links.csv").write_text("source,target\n1,1\n2,5\n3,3\n3,6\n9,4\n7,7\n")
    files = tmp_path / "links.csv", tmp_path / "gold.csv"
    assert evaluate(*files).precision == pytest.approx(1 / 6)
    assert run("evaluate", *files, "--partial")[1].split()[:10] == [
        "links",
        "3",
        "unjudged",
        "3",
        "gold",
        "3",
        "correct",
        "1",
        "precision",
        "0.3333",
    ]
