"""Time reading from and publishing to real stores, which this script starts on 127.0.0.1.

    python -m benchmarks.stores [--triples 1000000] [--links 100000] [--store oxigraph|virtuoso]

Reading is compared with a SPARQLWrapper loop of SELECT with LIMIT and OFFSET on the same server. Virtuoso is used
where `virtuoso-t` is on PATH. CPU seconds are those of client and server together.
"""

import argparse
import os
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from kglink import ReadOptions, publish_links, read_graph
from tests.remote import servers
from tests.remote.samples import EX, pairs

PAGE = 10_000
PREDICATES = 30
PER_SUBJECT = 10


def triple(number: int, subjects: int) -> str:
    """Of each subject's triples, a third are relations and the rest text. Half of the IRIs are not ASCII."""

    def node(index: int) -> str:
        return f"<{EX}{'é' if index % 2 else 'e'}{index}>"

    value = node(number * 7919 % subjects) if number % 3 == 0 else f'"Value number {number} of the benchmark"@en'
    return f"{node(number // PER_SUBJECT)} <{EX}p{number % PREDICATES}> {value} .\n"


def offset_loop(url: str, graph: str) -> int:
    wrapper = SPARQLWrapper(url, returnFormat=JSON)
    wrapper.setMethod(POST)
    triples = []
    for offset in count(0, PAGE):
        wrapper.setQuery(f"SELECT ?s ?p ?o FROM <{graph}> WHERE {{ ?s ?p ?o }} LIMIT {PAGE} OFFSET {offset}")
        rows = wrapper.queryAndConvert()["results"]["bindings"]
        triples += [(row["s"]["value"], row["p"]["value"], row["o"]["value"]) for row in rows]
        if len(rows) < PAGE:
            break
    return len(triples)


def cpu_seconds() -> float:
    here = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in [here, *here.children()])


@contextmanager
def timed(what: str):
    seconds = {}
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield seconds
    seconds.update(wall=time.perf_counter() - wall, cpu=cpu_seconds() - cpu)
    print(f"  {what:<52}{seconds['wall']:7.1f} s {seconds['cpu']:7.1f} CPU s", flush=True)


def time_reading(server: servers.Server, size: int) -> None:
    graph = EX + "data"
    for start in range(0, size, 50_000):
        numbers = range(start, min(size, start + 50_000))
        server.load("".join(triple(number, size // PER_SUBJECT) for number in numbers).encode(), graph)
    with timed(f"read {size:,} triples: SPARQLWrapper loop") as theirs:
        assert offset_loop(server.query_url, graph) == size
    with timed(f"read {size:,} triples: kglink") as ours:
        assert len(read_graph(server.query_url, ReadOptions(graphs=graph))) == size
    print(f"  {'times as fast':<52}{theirs['wall'] / ours['wall']:7.1f}   {theirs['cpu'] / ours['cpu']:7.1f}")


def time_publishing(server: servers.Server, size: int) -> None:
    shift = size // 100
    first, second = pairs(range(size)), pairs(range(shift, size + shift))
    for way, url in (("updates", None), ("Graph Store Protocol", server.graph_store_url)):
        options = {"graph": f"{EX}links/{way[0]}", "graph_store_url": url}
        for what, links, added in ((f"publish {size:,} links", first, size), ("replace 1%", second, shift)):
            with timed(f"{what}: {way}"):
                assert publish_links(links, server.update_url, **options).added == added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--triples", type=int, default=1_000_000, help="0 leaves out reading")
    parser.add_argument("--links", type=int, default=100_000, help="0 leaves out publishing")
    parser.add_argument("--store", choices=["oxigraph", "virtuoso"], action="append")
    arguments = parser.parse_args()
    os.environ.update(KGLINK_STORE_USER=servers.USER, KGLINK_STORE_PASSWORD=servers.PASSWORD)
    for name in arguments.store or ["oxigraph", *["virtuoso"] * servers.has_virtuoso()]:
        print(name, flush=True)
        with (
            TemporaryDirectory() as folder,
            servers.oxigraph() if name == "oxigraph" else servers.virtuoso(Path(folder)) as server,
        ):
            if arguments.triples:
                time_reading(server, arguments.triples)
            if arguments.links:
                time_publishing(server, arguments.links)


if __name__ == "__main__":
    main()
