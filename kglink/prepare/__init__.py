"""From graphs to records that can be compared: descriptions, aligned properties and equal spellings."""
