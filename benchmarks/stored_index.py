"""What a stored index saves, as whole processes. Beside each wall time stands the processor time.

    python -m benchmarks.stored_index SET_FOLDER WORK [--steps plain index indexed ten serve]
    python -m benchmarks.stored_index SET_FOLDER WORK --steps project --explain SOURCE_ID

The set's source must be a CSV file, except for `project`. `serve` asks for the source's names, with no other property.
"""

import argparse
import json
import resource
import shutil
import time
from pathlib import Path

import polars as pl
import psutil

import kglink
from benchmarks.processes import KGLINK, PAIR, inputs, judged, timed
from kglink.prepare.describe import describe
from tests.service.running import answer, loaded, serving

QUERIES, BATCH = 500, 10


def measured(title, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cost = timed(KGLINK, *arguments)
    print(f"{title}: {cost}, {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.1f} s of processor")


def linked(title, folder, source, target, output):
    measured(title, "link", source, target, "-o", output)
    links, gold = judged(folder, pl.read_parquet(output), seeded=False)
    print(f"  {len(links.join(gold, PAIR)):,} of {len(links):,} links are right; the set has {len(gold):,}")


def megabytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*")) // 2**20


def ready(title, client, started):
    used = sum(psutil.Process(client.process.pid).cpu_times()[:2])
    print(f"{title}: ready after {time.perf_counter() - started:.1f} s, {used:.1f} s of processor")


def reconcile(folder, source, index):
    people = describe(kglink.read_graph(source)).entities.filter("linkable").drop_nulls("label")
    names = dict(people.sample(min(QUERIES, len(people)), seed=0).select("node", "label").rows())
    found, started = [], time.perf_counter()
    with serving(index, kind="--index") as client:
        answer(client.get("/reconcile"))
        ready("serve --index", client, started)
        started, nodes = time.perf_counter(), list(names)
        for batch in (nodes[start : start + BATCH] for start in range(0, len(nodes), BATCH)):
            queries = json.dumps({node: {"query": names[node]} for node in batch})
            for node, reply in answer(client.post("/reconcile", data={"queries": queries})).items():
                found += [(node, one["id"], one["match"]) for one in reply["result"]]
    print(f"  {1000 * BATCH * (time.perf_counter() - started) / len(nodes):.0f} ms for {BATCH} names")
    offered = pl.DataFrame(found, [*PAIR, "match"], orient="row")
    matched, gold = judged(folder, offered.filter("match"), seeded=False)
    wanted = gold["source"].is_in(nodes).sum()
    print(f"  of {len(nodes)} names {wanted} have a partner, which is offered for {len(offered.join(gold, PAIR))}")
    print(f"  {len(matched.join(gold, PAIR))} of {len(matched)} matches are right")


def explain(source, target, project, entity):
    shutil.rmtree(project, ignore_errors=True)
    measured("link --fast --project", "link", source, target, "--fast", "--project", project)
    for turn in ("first", "second"):
        measured(f"{turn} explain", "explain", entity, "--project", project)
    started = time.perf_counter()
    with serving(project) as client:
        loaded(client, 1, patience=900)
        ready("serve --project", client, started)
    print(f"  {megabytes(project):,} MB on disk")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", nargs="+", default=["plain", "index", "indexed", "ten", "serve"])
    parser.add_argument("--explain", metavar="SOURCE_ID")
    given = parser.parse_args()
    (source, target), work, index = inputs(given.folder), given.work, given.work / "index"
    work.mkdir(exist_ok=True)
    outputs = work / "plain.parquet", work / "indexed.parquet"
    if "plain" in given.steps:
        linked("plain run", given.folder, source, target, outputs[0])
    if "index" in given.steps:
        shutil.rmtree(index, ignore_errors=True)
        measured("index", "index", target, "-o", index)
        print(f"  {megabytes(index):,} MB on disk")
    if "indexed" in given.steps:
        linked("against the index", given.folder, source, index, outputs[1])
        if outputs[0].exists():
            print(f"  the same links and probabilities: {pl.DataFrame.equals(*map(pl.read_parquet, outputs))}")
    if "ten" in given.steps:
        for seed in range(3):
            pl.read_csv(source, infer_schema=False).sample(10, seed=seed).write_csv(work / "ten.csv")
            linked("ten rows", given.folder, work / "ten.csv", index, work / "ten.parquet")
    if "serve" in given.steps:
        reconcile(given.folder, source, index)
    if "project" in given.steps:
        explain(source, target, work / "project", given.explain)


if __name__ == "__main__":
    main()
