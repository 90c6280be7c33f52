"""From probabilities and constraints to links and clusters, each with its reason."""
