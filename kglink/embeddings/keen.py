"""The parts of PyKEEN that kglink uses."""

import os
import tempfile

# Importing PyKEEN creates its data folders, by default in the user's home. kglink stores nothing there.
with tempfile.TemporaryDirectory() as _scratch:
    _is_ours = os.environ.setdefault("PYSTOW_HOME", _scratch) == _scratch
    from pykeen.losses import CrossEntropyLoss
    from pykeen.nn.modules import TransEInteraction, interaction_resolver

    if _is_ours:
        del os.environ["PYSTOW_HOME"]

__all__ = ["CrossEntropyLoss", "TransEInteraction", "interaction_resolver"]
