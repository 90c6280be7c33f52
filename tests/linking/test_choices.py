"""Other models, vectors and labels, chosen through `link`."""

import random

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import kglink
from benchmarks.generate import generate
from kglink.evaluate import evaluate
from kglink.io.read import read_pairs
from tests.linking.people import A, B, invented_word, link, linked


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    generate(folder, 300)
    return folder / "source.nt", folder / "target.nt", read_pairs(folder / "gold.tsv")


def test_a_chosen_embedder_replaces_the_default_ones(world):
    steps = []

    class Steps(kglink.progress.Progress):
        def step(self, name, done=0, total=None):
            steps.append(name)

    result = kglink.link(*world[:2], embedder="rotate", progress=Steps())
    assert [step for step in steps if step.startswith("Training")] == ["Training the rotate model"]
    assert evaluate(result, world[2]).f1 > 0.95


@pytest.mark.parametrize("classifier", ["forest", LogisticRegression(C=100, max_iter=1000)], ids=["named", "own"])
def test_eager_links_beyond_its_seeds(world, classifier):
    seeds = world[2].gather_every(2)
    scores = evaluate(kglink.link(*world[:2], seeds=seeds, eager=classifier, embedder="gnn"), world[2])
    assert scores.correct > 1.2 * len(seeds)
    assert scores.precision > 0.9


def test_the_users_vectors_link_names_that_look_nothing_alike(tmp_path):
    source, target = 'a:1 rdfs:label "Hund" .', 'b:1 rdfs:label "dog" .'
    vectors = pl.DataFrame(np.random.default_rng(0).normal(size=(41, 32)))
    for base, name in ((A, "source"), (B, "target")):
        ids = [f"{base}{number}" for number in (1, *range(1000, 1040))]
        vectors.with_columns(id=pl.Series(ids)).write_csv(tmp_path / f"{name}.csv")
    files = {"source_vectors": tmp_path / "source.csv", "target_vectors": tmp_path / "target.csv"}
    assert linked(tmp_path, source, target) == set()
    assert linked(tmp_path, source, target, **files) == {("1", "1")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embedder": "bootea"}, "--fast runs no neural model"),
        ({"embedder": "botea"}, "Unknown embedder 'botea'"),
        ({"embedder": ["gnn", "rdgcn"]}, "one graph network"),
        ({"source_vectors": "vectors.csv"}, "Give both"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, options, message):
    with pytest.raises(kglink.KglinkError, match=message):
        link(tmp_path, "", "", **options)


def test_labels_teach_what_this_user_counts_as_different():
    """Here a book and its reprint are different things, which the shipped classifier cannot know."""
    chance = random.Random(3)
    titles = [" ".join(invented_word(chance) for _ in range(4)) for _ in range(300)]
    source = pl.DataFrame({"title": titles}).with_row_index("id")
    target = source.with_columns(
        title=pl.when(pl.col("id") % 2 == 1).then(pl.col("title") + " reprint").otherwise("title")
    )
    labels = [(number, number, 1 - number % 2) for number in range(100)]

    def reprints(result):
        return (result.to_polars()["source"].cast(int) % 2).sum()

    assert reprints(kglink.link(source, target)) > 100
    taught = kglink.link(source, target, labels=labels)
    assert (reprints(taught), len(taught)) == (0, 150)
