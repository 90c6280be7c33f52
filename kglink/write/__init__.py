"""Write links as RDF or as tables."""

from kglink.write.files import check_destination, write_links, write_table
from kglink.write.rdf import dump_turtle, link_triples, to_rdflib

__all__ = ["check_destination", "dump_turtle", "link_triples", "to_rdflib", "write_links", "write_table"]
