import numpy as np
import polars as pl
import pytest

import kglink
from kglink.core.errors import InputError, SettingsError
from kglink.embeddings.vectors import given_vectors
from kglink.io.read import read_graph
from kglink.io.read.vectors import read_vectors
from kglink.prepare.describe import describe
from tests.embed.samples import hits

GOOD = pl.DataFrame({"id": ["007", "b"], "vector": [[1.5, 2.0], [0.0, -2.0]]})


@pytest.fixture(scope="module")
def records():
    return describe(read_graph(pl.DataFrame({"id": ["007", "a", "b"], "name": ["Bond", "Ada", "Bea"]})))


def by_id(records, vectors):
    return {node: pytest.approx(row) for node, row in zip(records.entities["node"], vectors.tolist(), strict=True)}


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\nb,0,-2\nstranger,1,1\n007,1.5,2\n",
        "\ufeffx;y;ID\r\n0;-2;b\r\n1,5;2,0;007\r\n",
        ",id,0,1\n0,b,0.0,-2e0\n1,007,1.5,2.0\n",
    ],
    ids=["plain", "spreadsheet", "pandas"],
)
def test_vectors_reach_their_entities_from_any_table(text, records, tmp_path):
    (tmp_path / "source.csv").write_bytes(text.encode())
    GOOD.write_parquet(tmp_path / "target.parquet")
    tables = read_vectors(tmp_path / "source.csv"), read_vectors(tmp_path / "target.parquet")
    vectors = given_vectors(records, records, *tables)
    for side in (vectors.source, vectors.target):
        assert by_id(records, side) == {"007": [0.6, 0.8], "a": [0, 0], "b": [0, -1]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": ["a"], "x": [1], "y": [1], "z": [1]}, "have 2 numbers each and the target's 3"),
        ({"id": ["a", "a"], "x": [1, 2], "y": [1, 2]}, "two rows for 'a'"),
        ({"id": ["z"], "x": [1], "y": [1]}, "name no entity of the target"),
        ({"id": ["a", "b"], "x": [1.0, float("nan")], "y": [1, 2]}, "no number for 'b' in column 'x'"),
        ({"id": ["a"], "label": ["Ada"], "y": [1]}, "no number for 'a' in column 'label'"),
        ({"id": ["a", "b"], "vector": [[1, 2], [1]]}, "that of 'b' is too short"),
        ({"id": ["a", "b"], "vector": [[1, 2], None]}, "that of 'b' is too short"),
        ({"id": ["a"]}, "lack an id, numbers or rows"),
    ],
)
def test_bad_vectors_are_refused_with_the_cause(columns, message, records):
    with pytest.raises(InputError, match=message):
        given_vectors(records, records, GOOD, pl.DataFrame(columns))


def test_a_file_without_a_header_does_not_lose_its_first_vector(tmp_path):
    (tmp_path / "vectors.csv").write_text("a,1,2\nb,3,4\n")
    with pytest.raises(InputError, match=r"vectors\.csv has no column 'id'"):
        read_vectors(tmp_path / "vectors.csv")


def test_a_model_works_alone_and_its_vectors_can_be_given_back(twins, tmp_path):
    seeds = list(zip(*twins.iris, strict=True))[40:]
    named = kglink.embed_entities(*twins.paths, seeds=seeds, embedder="gnn")
    assert twins.iris[0][0] not in named.source["id"]  # it has no relation
    named.target.write_parquet(tmp_path / "target.parquet")
    vectors = given_vectors(*twins.records, named.source, read_vectors(tmp_path / "target.parquet"))
    assert hits(vectors, twins.pairs(slice(1, 40))) > 0.9
    assert np.allclose(vectors.target[vectors.target.any(axis=1)], named.target["vector"].to_numpy(), atol=1e-6)


def test_an_unknown_model_is_refused_before_any_reading():
    with pytest.raises(SettingsError, match="Unknown embedder"):
        kglink.embed_entities("missing.ttl", "missing.ttl", embedder="word2vec")
