"""Trained embeddings: graph networks, translational models and sentence encoders."""
