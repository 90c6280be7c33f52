"""The trained models by name. Unlike the models themselves, this can be imported without torch."""

from dataclasses import dataclass
from typing import Literal

from kglink.core.errors import SettingsError


@dataclass(frozen=True)
class Choice:
    model: str  # a subclass of `Model`, as `module:Class` within this package
    slot: Literal["gnn", "translational"]  # which of the classifier's two inputs for trained embeddings it feeds
    needs_relations: bool = True  # a model that reads names too can embed tables
    arguments: tuple[str, ...] = ()  # given to the class before the graph


# PyKEEN's scoring functions, by PyKEEN's names for them.
INTERACTIONS = (
    *("complex", "distma", "distmult", "ermlp", "hole", "pairre", "quate", "rescal"),
    *("rotate", "se", "simple", "transd", "transe", "transf", "transh", "transr", "triplere", "um"),
)
EMBEDDERS = {
    "relational": Choice("relational:RelationalNetwork", "gnn"),
    "gnn": Choice("gnn:GraphNetwork", "gnn"),
    "bootgnn": Choice("gnn:BootstrappedNetwork", "gnn"),
    "rdgcn": Choice("rdgcn:RDGCN", "gnn", needs_relations=False),
    "translational": Choice("translational:Translation", "translational"),
    "bootea": Choice("bootea:BootEA", "translational"),
    "multike": Choice("multike:MultiKE", "translational", needs_relations=False),
    **{name: Choice("interactions:Interaction", "translational", arguments=(name,)) for name in INTERACTIONS},
}
DEFAULT_EMBEDDERS = ("relational",)
NEED_NO_RELATIONS = tuple(name for name, choice in EMBEDDERS.items() if not choice.needs_relations)


def slot(name: str) -> str:
    if name not in EMBEDDERS:
        raise SettingsError(f"Unknown embedder '{name}'. Try: {', '.join(EMBEDDERS)}.")
    return EMBEDDERS[name].slot
