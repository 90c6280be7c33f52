"""The ways that large inputs take, tried on small ones by lowering the sizes at which they begin."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from scipy.sparse import random as random_sparse
from scipy.sparse import vstack

import kglink
from kglink.core.arrays import unit_rows
from kglink.core.guidance import Guidance
from kglink.core.pairs import Pairs
from kglink.core.settings import Settings
from kglink.features.intersect import shared_sums
from kglink.index import blocking, dense
from kglink.io.read import read_pairs
from kglink.linker.graphs import link_graphs
from tests.linking.people import write_inputs

PAIR = ["source", "target"]


def f1(result, world):
    gold = read_pairs(world / "gold.tsv")
    return 2 * len(result.to_polars().join(gold, on=PAIR)) / (len(result) + len(gold))


@pytest.fixture(scope="module")
def graphs(world):
    return kglink.read_graph(world / "source.nt"), kglink.read_graph(world / "target.nt")


@pytest.fixture(scope="module")
def first(graphs):
    return link_graphs(*graphs, Settings(fast=True))


def test_a_hub_shares_the_same_whether_it_is_searched_or_walked():
    parts = [random_sparse(rows, 3000, density, "csr", np.float32, rng=1) for rows, density in ((30, 0.003), (3, 0.6))]
    matrix, table = vstack(parts, "csr"), np.random.default_rng(0).random((3000, 2), np.float32)
    pairs = Pairs(*np.divmod(np.arange(33 * 33), 33))
    expected = (matrix.toarray()[pairs.source] * matrix.toarray()[pairs.target]) @ table
    assert np.allclose(shared_sums(matrix, matrix, pairs, table).T, expected, rtol=1e-4)


def test_the_approximate_index_and_the_one_for_gpus_agree_with_exact_search(monkeypatch):
    random = np.random.default_rng(0)
    items = unit_rows(random.normal(size=(3000, 32)))
    queries = unit_rows(items + random.normal(scale=0.05, size=items.shape))
    exact = dense.DenseIndex(items, len(queries)).search(queries, 2)
    for room in (dense.NUMBERS_AT_ONCE, 1_000_000):  # all the items at once, and in ten blocks
        monkeypatch.setattr(dense, "NUMBERS_AT_ONCE", room)
        assert (dense.TorchIndex(items, "cpu").search(queries, 2) == exact).mean() > 0.999
    monkeypatch.setattr(dense, "EXACT_UP_TO", 0)
    approximate = dense.DenseIndex(items, len(queries)).search(queries, 2)
    assert (approximate[:, 0] == exact[:, 0]).mean() > 0.98
    assert (approximate != exact).any()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_refused_before_any_work():
    with pytest.raises(kglink.KglinkError, match="no CUDA device"):
        kglink.link("absent.ttl", "absent.ttl", device="cuda")


def test_fewer_candidates_and_training_on_a_region_keep_the_links(world, graphs, first, monkeypatch):
    monkeypatch.setattr(blocking, "ASKING_IN_FULL", 500)
    for module in ("kglink.embeddings.region", "kglink.linker.training"):
        monkeypatch.setattr(f"{module}.MOST_ENTITIES", 400)
    result = link_graphs(*graphs, Settings(embedder="gnn"))
    assert 0 < len(result.state.premises.vectors["gnn"][0]) <= 200
    assert f1(result, world) > f1(first, world) - 0.01 > 0.95


def test_a_rerun_starts_from_the_last_and_follows_what_changed(world, graphs, first, tmp_path):
    links = first.to_polars().sort("probability", descending=True)
    one, other, gone, rejected = links["source"][:4]
    text = (world / "source.nt").read_text().replace(f"<{one}>", "<swap>").replace(f"<{other}>", f"<{one}>")
    lines = text.replace("<swap>", f"<{other}>").splitlines(keepends=True)
    (tmp_path / "source.nt").write_text("".join(line for line in lines if f"<{gone}>" not in line))
    labels = links.filter(source=rejected).select(*PAIR, label=False)
    changed = kglink.read_graph(tmp_path / "source.nt")
    second = link_graphs(changed, graphs[1], Settings(fast=True), Guidance(labels=labels, previous=first.state))
    before, after = (dict(result.to_polars().select(PAIR).rows()) for result in (first, second))
    assert (after[one], after[other]) == (before[other], before[one])
    assert not {gone, rejected} & after.keys()
    assert sum(after.get(source) != target for source, target in before.items()) <= 8
    assert second.report.rounds < first.report.rounds


def test_ten_thousand_predicates_link_as_a_few_do(tmp_path):
    rows = pl.DataFrame({"n": range(10_000)}).with_columns(entity=pl.col("n") % 500, code=pl.col("n").hash() % 10**9)
    for side in "ab":
        line = pl.format(
            f'<https://{side}.example/{{}}> <https://{side}.example/p{{}}> "v{{}}" .', "entity", "n", "code"
        )
        rows.select(line).write_csv(tmp_path / f"{side}.nt", include_header=False, quote_style="never")
    links = kglink.link(tmp_path / "a.nt", tmp_path / "b.nt", fast=True).to_polars()
    assert len(links.filter(pl.col("source").str.slice(9) == pl.col("target").str.slice(9))) == len(links) == 500


def test_a_rerun_links_what_has_become_linkable(tmp_path):
    person = ' rdfs:label "Odile Ferrand" ; p:born "1901-03-04"^^xsd:date .'
    typed = "".join(f"a:{1000 + number} a p:Person .\n" for number in range(40)) + "a:1 a p:Poet ;" + person

    def run(axiom, previous=None):
        graphs = map(kglink.read_graph, write_inputs(tmp_path, typed + axiom, "b:1" + person))
        return link_graphs(*graphs, Settings(fast=True, source_class="Person"), Guidance(previous=previous))

    first = run("")
    assert (len(first), len(run(" p:Poet rdfs:subClassOf p:Person .", first.state))) == (40, 41)


def test_a_record_scores_the_same_whatever_neighbours_its_batch_has(first):
    matcher = kglink.Matcher(first.state)
    for source, target in first.to_polars().select(PAIR).head(3).rows():
        whole = matcher.source.record(source)
        lonely = replace(whole, values=(), relations=whole.relations[::2])
        alone, among = (matcher.score(source, target, batch).log_odds[0] for batch in ([lonely], [lonely, whole]))
        assert alone == pytest.approx(among, abs=1e-3)
