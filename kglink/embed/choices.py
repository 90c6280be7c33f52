"""The names of the trained models. Unlike the models themselves, these can be imported without torch."""

from typing import Literal

from kglink.errors import SettingsError

Slot = Literal["gnn", "translational"]

# PyKEEN's scoring functions, by PyKEEN's names for them.
INTERACTIONS = (
    *("complex", "distma", "distmult", "ermlp", "hole", "pairre", "quate", "rescal"),
    *("rotate", "se", "simple", "transd", "transe", "transf", "transh", "transr", "triplere", "um"),
)
_NETWORKS = ("gnn", "bootgnn", "rdgcn")
NAMES = (*_NETWORKS, "translational", "bootea", "multike", *INTERACTIONS)
DEFAULT_EMBEDDERS = ("gnn", "translational")
NEED_NO_RELATIONS = ("multike", "rdgcn")  # they read names too, so they can embed tables


def slot(name: str) -> Slot:
    """Which of the classifier's two inputs for trained embeddings the model `name` feeds."""
    if name not in NAMES:
        raise SettingsError(f"Unknown embedder '{name}'. Try: {', '.join(NAMES)}.")
    return "gnn" if name in _NETWORKS else "translational"
