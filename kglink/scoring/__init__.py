"""From the features of competing pairs to probabilities."""
