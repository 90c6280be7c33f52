"""Reading from SPARQL endpoints, embedded stores and the URLs of dumps."""
