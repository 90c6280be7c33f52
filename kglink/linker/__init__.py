"""The linking engine: fit a model to the inputs, score their pairs, and resolve them."""
