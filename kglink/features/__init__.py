"""What can be measured of a pair of entities."""
