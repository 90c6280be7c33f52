"""Files and triple stores: reading graphs, and writing and publishing links."""
