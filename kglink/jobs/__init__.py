"""The jobs besides linking: schemas, transformations, union search and embeddings."""
