from zlib import crc32

import numpy as np
import polars as pl
import pytest
import torch

from kglink.core.errors import InputError
from kglink.prepare.schema import training
from kglink.prepare.schema.encoder import WEIGHTS, ColumnEncoder
from kglink.prepare.schema.kinds import Kind
from tests.schema.samples import people


def embed(*columns, encoder=None):
    rows = [(number, str(value)) for number, values in enumerate(columns) for value in values]
    return (encoder or ColumnEncoder.load()).encode(pl.DataFrame(rows, ["column", "text"], orient="row"), len(columns))


def test_kinds_come_from_the_values():
    numbers = ["$1,200.50", "-3e5", "12 kg", "7%", "n/a"]
    kinds = embed(numbers, ["red wine", "Zürich", "東京"], ["AB-12", "2020-01-02", "http://x.example/a"]).kinds
    assert kinds.tolist() == [Kind.NUMBER, Kind.WORDS, Kind.STRING]


def test_numpy_computes_what_torch_trained():
    columns = [people(8)[name].cast(pl.String).to_list() for name in ("salary", "family", "phone")]
    corpus = training._Corpus(pl.DataFrame({"name": ["a", "b", "c"], "values": columns}))
    networks, found = training._networks(ColumnEncoder.load(), adjust=True), embed(*columns)
    for kind in Kind:
        with torch.no_grad():
            expected = networks(kind, corpus, 8 * kind + np.arange(8)[None])[0].numpy()
        np.testing.assert_allclose([*found.h[kind], found.g[kind]], expected, atol=1e-3)


def test_search_finds_each_columns_like_at_the_papers_distance():
    one, other = (embed(*people(seed=seed).drop("lives in")) for seed in (0, 1))
    distances, nearest = one.search(other, 1)
    assert nearest.ravel().tolist() == list(range(6))
    np.testing.assert_allclose(distances.ravel(), one.gaps(other) + one.g + other.g, atol=1e-2)


def test_g_keeps_identical_booleans_from_being_a_sure_match():
    found = embed([0, 1] * 20, ["yes", "no"] * 20, people()["phone"], people()["salary"])
    with_itself = np.exp(-2 * found.g)
    assert with_itself[:2].max() < 0.5 < with_itself[2:].min()


def test_training_on_ones_own_tables_separates_their_columns(run, tmp_path):
    random = np.random.default_rng(0)
    codes = pl.DataFrame({f"c{n}": [f"ZQ-{random.integers(100, 999)}-{n}" for _ in range(40)] for n in range(4)})
    codes.write_csv(tmp_path / "codes.csv")
    assert run("train-columns", tmp_path / "codes.csv", "-o", tmp_path / "own.npz", "--steps", 40)[0] == 0

    def separation(encoder):
        one, other = embed(*codes[:20], encoder=encoder), embed(*codes[20:], encoder=encoder)
        return one.gaps(other[np.array([1, 2, 3, 0])]).mean() / one.gaps(other).mean()

    assert separation(ColumnEncoder.load(tmp_path / "own.npz")) > 1.5 * separation(None)


def test_weights_of_the_first_release_still_load(tmp_path):
    weights = {name: array.astype(np.float16) for name, array in ColumnEncoder.load().weights.items()}
    layout = sorted((name, array.shape) for name, array in weights.items())
    assert crc32(str(layout).encode()) == 3008239361  # of a file that its `train-columns` wrote
    np.savez_compressed(tmp_path / "own.npz", **weights)
    assert embed(people()["phone"], encoder=ColumnEncoder.load(tmp_path / "own.npz")).h.any()


def test_other_files_are_not_taken_for_weights(tmp_path):
    (tmp_path / "text.npz").write_text("hello")
    np.savez(tmp_path / "pickled.npz", weights=np.array([{}]))
    for path in (tmp_path / "text.npz", tmp_path / "pickled.npz", tmp_path / "missing.npz", WEIGHTS / "fusion.npz"):
        with pytest.raises(InputError, match="train-columns"):
            ColumnEncoder.load(path)


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 5_000_000
