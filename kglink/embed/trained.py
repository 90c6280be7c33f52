"""The trained models, by name. Importing this module imports torch."""

from collections.abc import Callable
from functools import partial

from kglink.embed.bootea import BootEA
from kglink.embed.choices import INTERACTIONS, NEED_NO_RELATIONS, slot
from kglink.embed.gnn import BootstrappedNetwork, GraphNetwork
from kglink.embed.interactions import Interaction
from kglink.embed.multike import MultiKE
from kglink.embed.rdgcn import RDGCN
from kglink.embed.training import JointGraph, Model, fit
from kglink.embed.translational import Translation
from kglink.errors import InputError
from kglink.model.pairs import Pairs
from kglink.model.records import Records
from kglink.model.views import Embeddings, Terms

EMBEDDERS: dict[str, Callable[[JointGraph], Model]] = {
    "gnn": GraphNetwork,
    "bootgnn": BootstrappedNetwork,
    "rdgcn": RDGCN,
    "translational": Translation,
    "bootea": BootEA,
    "multike": MultiKE,
    **{name: partial(Interaction, name) for name in INTERACTIONS},
}


def train(model: str, source: Records, target: Records, anchors: Pairs, text: dict[str, Terms]) -> Embeddings:
    """Embed both inputs with one of `EMBEDDERS`, tied together by `anchors`."""
    slot(model)  # refuses an unknown name
    if not len(anchors):
        raise InputError(f"The embedder '{model}' learns from known links, and there are none. Give seeds.")
    for side, records in (("source", source), ("target", target)):
        if not len(records.relations) and model not in NEED_NO_RELATIONS:
            raise InputError(
                f"The embedder '{model}' learns from relations between entities, and the {side} has none. "
                f"Try: {', '.join(NEED_NO_RELATIONS)}."
            )
    return fit(EMBEDDERS[model], JointGraph(source, target, anchors, text))
