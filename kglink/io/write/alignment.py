"""Links in the Alignment format of the OAEI. Many tools read it as plain XML, so its nesting and prefixes are fixed."""

from typing import BinaryIO

import polars as pl

from kglink.core.links import Links
from kglink.core.vocabulary import KGLINK, RDF, TRANSITIVE, XSD
from kglink.io.write.rdf import chosen_predicates, link_triples

EXTENSION = ".align.rdf"

_HEAD = f"""<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
         xmlns:rdf="{RDF}">
  <Alignment>
    <xml>yes</xml>
    <level>0</level>
    <type>{{}}</type>
"""
_CHOSEN = f'    <linkPredicate xmlns="{KGLINK}">{{}}</linkPredicate>\n'
_CELL = f"""    <map>
      <Cell>
        <entity1 rdf:resource="{{}}"/>
        <entity2 rdf:resource="{{}}"/>
        <relation>{{}}</relation>
        <measure rdf:datatype="{XSD}float">{{}}</measure>
      </Cell>
    </map>
"""
_FOOT = "  </Alignment>\n</rdf:RDF>\n"


def dump_alignment(links: Links, stream: BinaryIO) -> None:
    cells = link_triples(links).select(pl.all().str.replace_all("&", "&amp;"))  # a valid IRI has no < and no "
    relation = pl.col("predicate").replace(dict.fromkeys(TRANSITIVE, "="))
    body = cells.select(pl.format(_CELL, "subject", "object", relation, links.table["probability"]).str.join()).item()
    is_one_to_one = all(cells[end].is_unique().all() for end in ("subject", "object"))
    head = _HEAD.format("??" if is_one_to_one else "**") + "".join(map(_CHOSEN.format, chosen_predicates(cells)))
    stream.write((head + body + _FOOT).encode())
