import numpy as np
import polars as pl
import pytest
from sklearn.svm import LinearSVC

from kglink.core.errors import InputError, SettingsError
from kglink.core.pairs import Pairs
from kglink.core.views import Embeddings
from kglink.io.read import read_graph
from kglink.linker.eager import eager_scores
from kglink.prepare.describe import describe
from kglink.scoring.eager import Joined, attribute_features, embedding_features, random_non_links
from tests.embed import samples

SEEDS, OTHERS = slice(20, None), slice(20)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    return samples.twins(tmp_path_factory.mktemp("twins"))


def similarities(left, right):
    sides = (Joined(describe(read_graph(pl.DataFrame({"id": ["1"], **row})))) for row in (left, right))
    return attribute_features(*sides, Pairs.of([0], [0]))[0].tolist()


def test_values_are_joined_in_the_order_of_their_properties():
    assert similarities({"b": "fox", "a": "red"}, {"text": "Red fox"}) == pytest.approx([1, 1, 1])
    assert similarities({"b": "fox", "a": "red"}, {"text": "red hen"}) == pytest.approx([4 / 7, 1 / 3, 1 / 2])


def test_jaccard_reads_long_texts_and_forgives_a_typing_error():
    start = "alfa bravo charlie delta echo foxtrot golf hotel india "
    assert similarities({"a": start + "kilo"}, {"a": start + "lima"})[1] == pytest.approx(9 / 11)
    assert 0.95 < similarities({"a": start + "november"}, {"a": start + "novembre"})[1] < 1


def test_embeddings_come_with_their_closeness():
    vectors = Embeddings(np.array([[1.0, 0]]), np.array([[1.0, 0], [-1, 0]]))
    features = embedding_features(vectors, vectors, Pairs.of([0, 0], [0, 1]))
    assert features.tolist() == [[1, 0, 1, 0, 1], [1, 0, -1, 0, 0]]


def test_non_links_are_as_many_as_the_links_and_none_of_them():
    links = Pairs.of(np.arange(30), np.arange(30))
    drawn = random_non_links(links, np.random.default_rng(0))
    assert len(drawn) == 30 and not drawn.within(links).any()


@pytest.mark.parametrize("classifier", ["forest", "mlp", LinearSVC()], ids=str)
def test_any_classifier_finds_the_other_links(classifier, twins):
    seeds = twins.pairs(SEEDS)
    scored = eager_scores(*twins.records, seeds, classifier)
    assert scored.probability[scored.pairs.within(seeds)].tolist() == [1] * len(seeds)
    found = scored.above(0.5).pairs
    found = found[~found.within(seeds)]
    assert len(found) >= 17 and found.within(twins.pairs(OTHERS)).all()
    assert not hasattr(classifier, "coef_")


def test_too_few_seeds_and_unknown_classifiers_are_refused(twins):
    with pytest.raises(InputError, match="at least 20 entities a side, and there are 5"):
        eager_scores(*twins.records, twins.pairs(slice(5)))
    for classifier in ("tree", LinearSVC):
        with pytest.raises(SettingsError, match="Try: forest, mlp"):
            eager_scores(*twins.records, twins.pairs(SEEDS), classifier)
