import numpy as np
import polars as pl
import pytest

from kglink.core.pairs import Pairs, Scored
from kglink.resolve.chains import paths
from kglink.resolve.guard import accepted, rules_of
from kglink.resolve.linkage import FOLLOWED, average_linkage, implied
from kglink.resolve.partition import components, unordered


def one_by_one(links, strength, different, size):
    cluster = np.arange(size)
    for place in np.argsort(-strength):
        merged = np.where(cluster == cluster[links.source[place]], cluster[links.target[place]], cluster)
        if (merged[different.source] != merged[different.target]).all():
            cluster = merged
    return cluster[links.source] == cluster[links.target]


@pytest.mark.parametrize("seed", range(6))
def test_the_guard_keeps_what_taking_one_link_at_a_time_would(seed):
    random = np.random.default_rng(seed)
    links, different = (unordered(*random.integers(60, size=(2, count))) for count in (50 + 15 * seed, 40))
    strength = random.random(len(links))
    apart = rules_of(
        pl.DataFrame({"entity": np.append(different.source, different.target)}).with_columns(
            rule=pl.int_range(pl.len()) % len(different), side="entity", reason=pl.lit("")
        )
    )
    expected = one_by_one(links, strength, different, 60)
    assert not expected.all()
    assert accepted(links, strength, apart, 60).tolist() == expected.tolist()


def test_one_likeness_does_not_join_two_unlike_entities():
    cluster = average_linkage(Scored(Pairs.of([0, 0, 1], [1, 2, 2]), np.array([0.98, 0.002, 0.95])), 0.5, 3)
    assert cluster[0] == cluster[1] != cluster[2]


def test_a_large_cluster_implies_a_bounded_number_of_pairs():
    star = Scored(Pairs.of(np.zeros(999), np.arange(1, 1000)), np.linspace(0.6, 1, 999))
    assert 999 < len(implied(star, 1000)) < 1000 * FOLLOWED**2


def test_a_chain_implies_only_the_pairs_that_are_two_links_apart():
    chain = Scored(Pairs.of(np.arange(999), np.arange(1, 1000)), np.full(999, 0.9))
    pairs = implied(chain, 1000)
    assert len(pairs) == 998 and (pairs.target - pairs.source == 2).all()


def test_a_path_runs_along_the_links():
    links = Pairs.of([0, 1, 1, 3, 5], [1, 2, 3, 4, 6])
    found = paths(links, components(links, 7), np.array([4, 0, 6]), np.array([2, 4, 6]))
    assert found.group_by("path", maintain_order=True).agg("entity")["entity"].to_list() == [
        [4, 3, 1, 2],
        [0, 1, 3, 4],
        [6],
    ]
