"""The jobs besides linking: schemas, transformations, union search, embeddings and publishing."""
