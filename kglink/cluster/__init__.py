"""From scored pairs to clusters. A clustering is an array that gives each entity the number of its cluster."""
