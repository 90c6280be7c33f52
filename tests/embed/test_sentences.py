import sys
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

from kglink.core.errors import SettingsError
from kglink.embeddings.sentences import sentence_embeddings
from kglink.io.read import read_graph
from kglink.prepare.describe import describe

needs_extra = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="kglink[text] is not installed")


def named(*names):
    return describe(read_graph(pl.DataFrame({"id": list("abcd"), "name": names, "size": [1, 2, 3, 4]})))


@needs_extra
def test_names_that_mean_the_same_come_out_nearest():
    source, target = named("physician", "automobile", "sofa", None), named("couch", "doctor", "car", "banana")
    vectors = sentence_embeddings("sentence-transformers/all-MiniLM-L6-v2", source, target)
    assert (vectors.source[:3] @ vectors.target.T).argmax(axis=1).tolist() == [1, 2, 0]
    np.testing.assert_allclose(np.linalg.norm(vectors.source, axis=1), [1, 1, 1, 0], atol=1e-5)


@needs_extra
def test_a_folder_without_a_model_is_named(tmp_path):
    records = named(*"wxyz")
    with pytest.raises(SettingsError, match=f"Cannot load the text model '.*{tmp_path.name}'"):
        sentence_embeddings(str(tmp_path), records, records)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    records = named(*"wxyz")
    with pytest.raises(SettingsError, match=r"kglink\[text\]"):
        sentence_embeddings("any", records, records)
