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
