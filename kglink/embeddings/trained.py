"""Trains a model by its name. Importing this module imports torch."""

from functools import partial
from pkgutil import resolve_name

from kglink.core.errors import InputError
from kglink.core.pairs import Pairs
from kglink.core.views import Embeddings
from kglink.embeddings.choices import EMBEDDERS, NEED_NO_RELATIONS, slot
from kglink.embeddings.training import JointGraph, fit
from kglink.index.index import Inputs


def train(model: str, inputs: Inputs, anchors: Pairs) -> Embeddings:
    """Embed both inputs with one of `EMBEDDERS`, tied together by `anchors`."""
    slot(model)  # refuses an unknown name
    if not len(anchors):
        raise InputError(f"The embedder '{model}' learns from known links, and there are none. Give seeds.")
    for side, records in zip(("source", "target"), inputs.records, strict=True):
        if not len(records.relations) and model not in NEED_NO_RELATIONS:
            raise InputError(
                f"The embedder '{model}' learns from relations between entities, and the {side} has none. "
                f"Try: {', '.join(NEED_NO_RELATIONS)}."
            )
    choice = EMBEDDERS[model]
    kind = partial(resolve_name(f"{__package__}.{choice.model}"), *choice.arguments)
    return fit(kind, JointGraph(inputs, anchors))
