"""Views of both inputs in one space. The trained models import torch, so nothing is imported here."""
