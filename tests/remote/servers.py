"""Real triple stores on 127.0.0.1, for the tests and for benchmarks/stores.py."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count, takewhile
from pathlib import Path

import httpx
import pyoxigraph as ox
import rdflib

USER, PASSWORD = "kg", "pw-7f3a9c"

_CLIENT = httpx.Client(timeout=600, trust_env=False, headers={"Connection": "close"})

_VIRTUOSO_INI = """\
[Database]
DatabaseFile = virtuoso.db
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
CaseMode = 2
DirsAllowed = .
NumberOfBuffers = 40000
MaxDirtyBuffers = 30000
[HTTPServer]
ServerPort = 127.0.0.1:{port}
MaxClientConnections = 10
Charset = UTF-8
[SPARQL]
ResultSetMaxRows = 10000
MaxQueryExecutionTime = 60
"""


@dataclass
class Server:
    query_url: str
    update_url: str
    graph_store_url: str
    auth: httpx.Auth | None = None
    sql: Callable[[str], None] | None = None  # Virtuoso's, as its administrator

    def _post(self, url, **request):
        response = _CLIENT.post(url, auth=self.auth, **request)
        assert response.is_success, response.text
        return response

    def load(self, text, graph=None):
        """Add Turtle to a named graph, or to the default graph."""
        params = {"graph": graph} if graph else {"default": ""}
        self._post(self.graph_store_url, params=params, content=text, headers={"Content-Type": "text/turtle"})

    def update(self, text):
        self._post(self.update_url, data={"update": text})

    def drop_graphs_under(self, prefix):
        for quad in self._construct("CONSTRUCT { ?g ?g ?g } { SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } } }"):
            if quad.subject.value.startswith(prefix):
                self.update(f"CLEAR GRAPH {quad.subject}")

    def triples(self, graph):
        """A graph's triples, each as three strings, read without kglink."""
        return {tuple(term.value for term in quad.triple) for quad in self._quads(graph)}

    def as_rdflib(self, graph):
        return rdflib.Graph().parse(data="".join(f"{quad} .\n" for quad in self._quads(graph)), format="nt")

    def dump(self):
        """All of an Oxigraph server, as sorted N-Quads."""
        response = _CLIENT.get(self.graph_store_url, headers={"Accept": "application/n-quads"})
        return "".join(sorted(response.text.splitlines(keepends=True)))

    def _quads(self, graph):
        # Unsorted pages may overlap and skip. Virtuoso slices a long sort only from outside a subquery.
        in_order = "SELECT ?s ?p ?o { ?s ?p ?o } ORDER BY ?s ?p ?o"
        query = f"CONSTRUCT {{ ?s ?p ?o }} FROM <{graph}> {{ {{ {in_order} }} }} LIMIT 5000 OFFSET"
        pages = (self._construct(f"{query} {offset}") for offset in count(0, 5000))
        return chain.from_iterable(takewhile(bool, pages))

    def _construct(self, query):
        response = self._post(self.query_url, data={"query": query}, headers={"Accept": "application/n-triples"})
        return list(ox.parse(response.content, ox.RdfFormat.N_TRIPLES))


def has_virtuoso():
    return shutil.which("virtuoso-t") is not None


@contextmanager
def oxigraph(*arguments):
    port = _free_port()
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or "oxigraph"
    url = f"http://127.0.0.1:{port}"
    with _running([program, "serve", "--bind", f"127.0.0.1:{port}", *arguments], f"{url}/query"):
        yield Server(f"{url}/query", f"{url}/update", f"{url}/store")


@contextmanager
def rdflib_endpoint(*files):
    """It has one URL, and no Graph Store Protocol."""
    port = _free_port()
    url, program = f"http://127.0.0.1:{port}/", [sys.executable, "-m", "rdflib_endpoint", "serve", "--enable-update"]
    with _running([*program, "--host", "127.0.0.1", "--port", str(port), *files], url):
        yield Server(url, url, url)


@contextmanager
def virtuoso(folder):
    """Virtuoso with a cap of 10,000 rows, and one user who may write after Digest authentication."""
    port, sql_port = _free_port(), _free_port()
    (folder / "virtuoso.ini").write_text(_VIRTUOSO_INI.format(port=port, sql_port=sql_port))
    program = Path(shutil.which("virtuoso-t"))
    client = shutil.which("isql-vt", path=program.parent) or program.with_name("isql")
    url = f"http://127.0.0.1:{port}"

    def sql(text):
        subprocess.run([client, f"127.0.0.1:{sql_port}", "dba", "dba", f"exec={text}"], check=True, capture_output=True)

    with _running([program, "+foreground", "+configfile", "virtuoso.ini"], f"{url}/sparql", folder):
        sql(
            f"DB.DBA.USER_CREATE('{USER}', '{PASSWORD}'); GRANT SPARQL_UPDATE TO \"{USER}\"; "
            f"DB.DBA.RDF_DEFAULT_USER_PERMS_SET('{USER}', 3);"
        )
        auth = httpx.DigestAuth(USER, PASSWORD)
        yield Server(f"{url}/sparql", f"{url}/sparql-auth", f"{url}/sparql-graph-crud-auth", auth, sql)


def _free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def _running(command, query_url, folder=None):
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 180
        while not _answers(query_url):
            assert process.poll() is None and time.monotonic() < deadline, f"{command[0]} did not start"
            time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


def _answers(query_url):
    try:
        return _CLIENT.post(query_url, data={"query": "ASK {}"}).is_success
    except httpx.TransportError:
        return False
