"""Features, the classifier and the assignment: from candidate pairs to links."""
