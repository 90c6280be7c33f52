"""Entities' names through a pretrained sentence encoder, which can tell that names in two languages mean the same."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kglink.core.arrays import Floats, unit_rows
from kglink.core.errors import SettingsError
from kglink.core.execution import current
from kglink.core.graph import positions
from kglink.core.records import Records
from kglink.core.views import Embeddings
from kglink.progress import SILENT, Progress

MAX_NAME_LENGTH = 200  # in characters
CHUNK = 1024  # names between two reports of progress
BATCH = 128


def sentence_embeddings(model: str, source: Records, target: Records, progress: Progress = SILENT) -> Embeddings:
    """`model` is a name on the Hugging Face hub, or a folder. An entity without a name gets zeros."""
    progress.step(f"Loading {model}")
    encoder = _load(model)
    sides = [side.entities.select(pl.col("label").str.slice(0, MAX_NAME_LENGTH)) for side in (source, target)]
    # Names of like length share a batch, which saves padding.
    names = pl.concat(sides).drop_nulls().unique().sort(pl.col("label").str.len_bytes(), "label")["label"]
    if names.is_empty():
        raise SettingsError("No entity has a name for the text model to read. Leave out --text-model.")
    parts = []
    for start in range(0, len(names), CHUNK):
        progress.step("Encoding the names", start, len(names))
        parts.append(encoder.encode(names[start : start + CHUNK].to_list(), batch_size=BATCH, show_progress_bar=False))
    vectors: Floats = unit_rows(np.vstack([*parts, np.zeros_like(parts[0][:1])], dtype=np.float32))
    rows = positions("label", names).fill_null(len(names))
    return Embeddings(*(vectors[side.select(rows).to_series().to_numpy()] for side in sides))


def _load(model: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        advice = 'In kglink\'s folder, run: pip install ".[text]"'
        raise SettingsError(f"--text-model needs the extra kglink[text], which is not installed. {advice}") from None
    folder = Path(model).expanduser()
    try:
        return SentenceTransformer(
            str(folder) if folder.is_dir() else model, device=current().device, trust_remote_code=False
        )
    except Exception as error:  # the hub's client, the tokenizer and the weights' reader each have errors of their own
        reason = str(error).strip().partition("\n")[0]
        advice = "Give a sentence-transformers model, by its name on the Hugging Face hub or by its folder."
        raise SettingsError(f"Cannot load the text model '{model}': {reason} {advice}") from error
