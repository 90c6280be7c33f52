"""Write links as RDF or as tables."""

from kglink.io.write.files import check_destination, write_links, write_table
from kglink.io.write.rdf import dump_turtle, link_triples, to_rdflib

__all__ = ["check_destination", "dump_turtle", "link_triples", "to_rdflib", "write_links", "write_table"]
