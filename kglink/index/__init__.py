"""What is known of one input alone, and the search for candidate pairs in it."""
