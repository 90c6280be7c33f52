"""How fast kglink loads RDF, beside the bare parser and rdflib on the same files.

python -m benchmarks.loading FILE.ttl.gz...
"""

import argparse
import gzip
import re
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import pyoxigraph as ox
import rdflib

from kglink.core.settings import ReadOptions
from kglink.io.read.files import Finder
from kglink.io.read.local import read_local
from kglink.io.read.rdf import read_rdf
from kglink.progress import SILENT

FILES = ("lines.nt", "lines.ttl", "prefixed.ttl")
RDFLIB_SAMPLE = 30_000  # triples; the whole file would take minutes


def best_seconds(job: Callable[[Path], object], path: Path, repeats: int, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        job(path)
        times.append(clock() - start)
    return min(times)


def common_prefixes(text: bytes) -> dict[str, str]:
    namespaces = Counter(re.findall(rb"<(https?://[^> ]*[/#])", text)).most_common(20)
    return {f"n{number}": namespace.decode() for number, (namespace, _) in enumerate(namespaces)}


def parse_only(path: Path) -> None:
    deque(ox.parse(path=path), maxlen=0)


def to_statements(path: Path) -> None:
    for file in Finder(SILENT, "").files(str(path)):
        read_rdf(file, None, ReadOptions(), SILENT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="gzipped Turtle; all are loaded together as one dump")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--cpu", action="store_true", help="count the processor time of all threads, for a busy machine"
    )
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as scratch:
        lines, turtle_lines, turtle, sample = (Path(scratch, name) for name in (*FILES, "sample"))
        text = b"\n".join(gzip.decompress(path.read_bytes()) for path in arguments.files)
        ox.serialize(ox.parse(text, ox.RdfFormat.TURTLE), lines)
        turtle_lines.write_bytes(lines.read_bytes())
        ox.serialize(ox.parse(path=lines), turtle, prefixes=common_prefixes(text))
        triples = sum(1 for _ in ox.parse(path=lines))
        print(f"{triples:,} triples; triples a {'CPU ' * arguments.cpu}second, best of {arguments.repeats}")
        print(
            f"{'':14}{'graph':>11}{'statements':>12}{'parser':>11}{'rdflib':>9}{'graph/parser':>14}{'graph/rdflib':>14}"
        )
        for path in (lines, turtle_lines, turtle):
            jobs = (read_local, to_statements, parse_only)
            graph, statements, bare = (triples / best_seconds(job, path, arguments.repeats, clock) for job in jobs)
            sample = sample.with_suffix(path.suffix)
            ox.serialize(islice(ox.parse(path=path), RDFLIB_SAMPLE), sample)
            peer = min(triples, RDFLIB_SAMPLE) / best_seconds(lambda file: rdflib.Graph().parse(file), sample, 1, clock)
            rates = f"{graph:11,.0f}{statements:12,.0f}{bare:11,.0f}{peer:9,.0f}"
            print(f"{path.name:14}{rates}{graph / bare:14.2f}{graph / peer:14.1f}")


if __name__ == "__main__":
    main()
