import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from kglink.core.errors import InputError, SettingsError
from kglink.core.pairs import NO_PAIRS
from kglink.core.views import Embeddings
from kglink.embeddings.bootstrap import confident_pairs
from kglink.embeddings.choices import EMBEDDERS, NEED_NO_RELATIONS, slot
from kglink.embeddings.hubs import balanced
from kglink.embeddings.trained import train
from kglink.index.index import Index, Inputs
from tests.embed.samples import hits

SEEDS, OTHERS = slice(40, None), slice(1, 40)


def indexed(source, target):
    return Inputs(Index(source), Index(target))


@pytest.mark.parametrize("name", EMBEDDERS)
def test_every_model_finds_unseeded_twins_from_structure_and_repeats_itself(name, twins):
    sides, state = twins.bare, torch.get_rng_state()
    vectors = train(name, indexed(*sides), twins.pairs(SEEDS))
    assert torch.equal(torch.get_rng_state(), state)
    assert hits(vectors, twins.pairs(OTHERS)) > 0.25  # chance gives 1 in 80
    for side, matrix in zip(sides, (vectors.source, vectors.target), strict=True):
        is_related = np.isin(np.arange(len(side)), side.neighbours["entity"])
        assert matrix.dtype == np.float32
        np.testing.assert_allclose(np.linalg.norm(matrix, axis=1), is_related, atol=1e-4)

    torch.rand(1)  # the caller's random state must not matter
    again = train(name, indexed(*sides), twins.pairs(SEEDS))
    assert np.array_equal(vectors.source, again.source) and np.array_equal(vectors.target, again.target)


@pytest.mark.parametrize("name", NEED_NO_RELATIONS)
def test_models_that_read_names_need_no_relations(name, twins):
    sides = [replace(side, relations=side.relations.clear()) for side in twins.records]
    assert hits(train(name, indexed(*sides), twins.pairs(SEEDS)), twins.pairs(OTHERS)) > 0.9


def test_a_model_says_what_it_lacks(twins):
    source, target = twins.records
    with pytest.raises(InputError, match="Give seeds"):
        train("bootea", indexed(source, target), NO_PAIRS)
    with pytest.raises(InputError, match=r"the target has none\. Try: rdgcn, multike"):
        train("bootea", indexed(source, replace(target, relations=target.relations.clear())), twins.pairs(SEEDS))


def test_each_model_feeds_the_slot_of_its_kind():
    assert [slot(name) for name in ("gnn", "rdgcn", "bootea", "rotate")] == ["gnn"] * 2 + ["translational"] * 2
    with pytest.raises(SettingsError, match=r"'boota'.*bootea"):
        slot("boota")


def test_the_names_need_no_torch():
    code = "import sys, kglink.embeddings.choices; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_default_model_loads_no_other_library_of_models():
    code = "import sys, kglink.embeddings.relational; sys.exit(bool({'pykeen', 'torch_geometric'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_self_training_takes_neither_ties_nor_distant_pairs():
    sources = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    targets = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0.6, 0.8]]
    found = confident_pairs(torch.tensor(sources + targets), (np.arange(3), np.arange(3, 7)), floor=0.7)
    assert found.tolist() == [[0, 3]]


def test_a_target_near_to_everyone_goes_to_the_source_that_is_nearest():
    sources = np.array([[1, 0, 0], [0.8, 0.6, 0], [0, 0, 1]], np.float32)
    targets = np.array([[1, 0, 0], [0.2, 0.98, 0], [0, 0, 1]], np.float32)
    assert (sources[1] @ targets.T).argmax() == 0
    is_open = np.array([True, True, False])
    view = balanced(Embeddings(sources, targets), (is_open, is_open), alone=0.2)
    assert (view.source[:2] @ view.target.T).argmax(axis=1).tolist() == [0, 1]
    assert not view.source[2].any() and not view.target[2].any()
