"""The rounds spend nothing on what is already clear."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import kglink
from kglink.core.arrays import found_at
from kglink.core.pairs import Pairs
from kglink.core.views import Terms, Weights
from kglink.index import blocking
from kglink.index.index import Index, Inputs
from kglink.linker.training import trained_views
from kglink.prepare.describe import describe
from kglink.progress import Progress
from tests.linking.people import link

SIZE = 200
EVERYONE = np.ones(SIZE, bool), np.ones(SIZE, bool)


@pytest.fixture(scope="module")
def view():
    """Each entity shares terms with many others."""
    held = csr_matrix(np.random.default_rng(0).random((SIZE, 100)) < 0.1, dtype=np.float32)
    counts = held.getnnz(axis=0).astype(np.float32)
    return Terms.of(held, held, Weights((counts, counts), (SIZE, SIZE)))


def test_plain_inputs_need_no_third_round(tmp_path):
    result = link(tmp_path, "", "")
    assert (len(result), result.report.rounds) == (40, 2)


def test_a_crowd_gets_few_candidates_and_those_left_undecided_the_rest(view, monkeypatch):
    monkeypatch.setattr(blocking, "EASED_FROM", 100)
    rounds, left = blocking.Blocking(is_within=False), np.arange(SIZE) < 40
    assert len(rounds.next({"name": view}, EVERYONE, 0)) <= 3 * SIZE
    second = rounds.next({"name": view}, (left, left), 160)
    assert np.bincount(second.source).min() >= blocking.FROM_TEXT["name"]
    assert max(second.source.max(), second.target.max()) < 40


def test_among_many_duplicates_a_pair_of_one_view_gives_way_to_those_of_all(monkeypatch):
    def clusters(size):
        held = csr_matrix(np.eye(SIZE // size, dtype=np.float32).repeat(size, axis=0))
        return Terms.of(held, held, Weights((np.full(SIZE // size, size),) * 2, (SIZE, SIZE)))

    fives = clusters(5)
    strays = replace(fives, source=fives.source[np.roll(np.arange(SIZE), 50)])
    views = dict.fromkeys(("name", "name_grams", "words", "grams"), fives) | {"codes": strays}

    def across():
        pairs = blocking.Blocking(is_within=True).next(views, EVERYONE, 0)
        is_own = pairs.source // 5 == pairs.target // 5
        assert is_own.sum() == 2 * SIZE
        return (~is_own).sum()

    every = across()
    monkeypatch.setattr(blocking, "EASED_FROM", 100)
    monkeypatch.setattr(blocking, "ALWAYS_SCORED", 1)
    assert across() < every / 2


def test_the_costly_search_waits_until_the_links_have_stopped_spreading(view, monkeypatch):
    monkeypatch.setattr(blocking, "CHEAP_SEARCH", 0)
    rounds, views = blocking.Blocking(is_within=False), {"neighbours": view, "propagated": view}
    counts = [len(rounds.next(views, EVERYONE, links)) for links in (10, 20, 40)]
    assert counts == [SIZE] * 3
    assert not rounds.is_past_opening
    assert len(rounds.next(views, EVERYONE, 41)) >= blocking.FROM_RELATIONS["propagated"] * SIZE
    assert rounds.is_past_opening


def test_training_starts_only_where_enough_is_undecided(world):
    class Stop(Progress):
        def step(self, name, done=0, total=None):
            raise InterruptedError(name)

    inputs = Inputs(*(Index(describe(kglink.read_graph(world / f"{side}.nt"))) for side in ("source", "target")))
    anchors = Pairs(np.arange(1050), np.arange(1050))

    def train(undecided):
        is_open = tuple(np.arange(len(side)) < len(anchors) + undecided for side in inputs.records)
        return trained_views(inputs, anchors, is_open, (), {}, Stop())

    assert train(10) == {}
    with pytest.raises(InterruptedError, match="Training"):
        train(100)


def test_a_long_search_finds_things_in_any_order():
    wanted = np.random.default_rng(0).integers(10_000, size=5000)
    places, is_there = found_at(np.arange(0, 10_000, 2), wanted)
    assert np.array_equal(is_there, wanted % 2 == 0)
    assert np.array_equal(places, (wanted + 1) // 2)
