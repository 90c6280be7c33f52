"""Views of both inputs in one space. `gnn` and `translational` import torch, so they are not imported here."""
