"""Publishing: bring a named graph in line with a set of links, touching nothing else in it."""
