"""Two small graphs, linked and then queried as one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from kglink.linker.link import link
from kglink.linker.result import LinkResult
from kglink.progress import SILENT, Progress

LIBRARY = Path(__file__).with_name("library.ttl")
ENCYCLOPEDIA = Path(__file__).with_name("encyclopedia.ttl")
LINKS_GRAPH = "https://library.example/links"

QUESTION = "Which of the library's books are by writers born in Dublin or Edinburgh?"
QUERY = """\
PREFIX dcterms: <http://purl.org/dc/terms/>
PREFIX lib: <https://library.example/terms/>
PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX schema: <https://schema.org/>
SELECT ?shelf ?title ?writer ?birthplace WHERE {
  ?book lib:shelf ?shelf ; dcterms:title ?title ; dcterms:creator ?author .    # the library
  ?author owl:sameAs ?person .                                                 # the links
  ?person schema:name ?writer ; schema:birthPlace/schema:name ?birthplace .    # the encyclopedia
  FILTER(STR(?birthplace) IN ("Dublin", "Edinburgh"))
} ORDER BY ?shelf"""


@dataclass(frozen=True)
class Demo:
    result: LinkResult
    columns: list[str]
    answers: list[list[str]]


def run_demo(progress: Progress = SILENT) -> Demo:
    store = ox.Store()
    for path in (LIBRARY, ENCYCLOPEDIA):
        store.load(path=path)
    result = link(LIBRARY, ENCYCLOPEDIA, publish=store, graph=LINKS_GRAPH, progress=progress)
    solutions: Any = store.query(QUERY, default_graph=[ox.DefaultGraph(), ox.NamedNode(LINKS_GRAPH)])
    columns = [variable.value for variable in solutions.variables]
    return Demo(result, columns, [[term.value for term in solution] for solution in solutions])
