"""Column matching: the pairs of tables, the training of the fusion, and the measurements."""
