"""Time `kglink serve` over HTTP on a small and a large project, and load it with eight clients while a job runs.

    python -m benchmarks.service FOLDER [--entities 100000] [--whole-job]

The projects are generated and linked in FOLDER/small and FOLDER/large, unless they are there already. The service runs
on copies. Beside each wall time stands the processor time of the service, which other work on the machine sways less.
"""

import argparse
import json
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import httpx
import numpy as np
import polars as pl
import psutil

from benchmarks.generate import generate
from kglink import Project
from tests.service.running import answer, ended, loaded, serving

TARGET = "https://target.example/"
CLIENTS = 8


def kept(folder, name, entities):
    project = Project(folder / name, create=True)
    if not project.runs():
        generate(inputs := folder / f"{name}-inputs", entities)
        project.link(inputs / "source.nt", inputs / "target.nt", fast=True)
    return project


class Workload:
    """Requests about the project's own entities. Queries are the source's names and dates, with their typing errors."""

    def __init__(self, project):
        run = project.run()
        facts = run.inputs[0].graph(project.folder).statements().filter(pl.col("datatype").is_not_null())
        names, dates = (facts.filter(pl.col("predicate").str.ends_with(end)) for end in ("/name", "/date"))
        people = names.join(dates, on="subject").select("subject", name="object", date="object_right").sort("subject")
        self.people = people.sample(2000, with_replacement=len(people) < 2000, seed=0).to_dicts()
        self.pairs = project.queue(200).select("source", "target").to_dicts()
        self.ids = [pair["target"].removeprefix(TARGET) for pair in self.pairs]
        self.gold = dict(
            pl.read_csv(Path(project.files()[0]).with_name("gold.tsv"), separator="\t", has_header=False).rows()
        )

    def ten(self, turn):
        return self.people[turn * 10 % len(self.people) :][:10]

    def reconcile(self, client, turn, dated=False):
        queries = {
            one["subject"]: {"query": one["name"], "properties": [{"pid": TARGET + "when", "v": one["date"]}] * dated}
            for one in self.ten(turn)
        }
        return client.post("/reconcile", data={"queries": json.dumps(queries)})

    def decide(self, client, turn):
        """With what the page asks for next, and then undone."""
        made = answer(client.post("/api/decisions", json=self.pairs[turn] | {"verdict": "different"}), 201)
        answer(client.get("/api/queue"))
        return client.post(f"/api/decisions/{made['id']}/undo")

    def routes(self):
        def get(path, parameters=lambda turn: None):
            return lambda client, turn: client.get(path, params=parameters(turn))

        extension = json.dumps({"ids": self.ids[:50], "properties": [{"id": TARGET + p} for p in ("when", "born_in")]})
        return {
            "health": get("/api/health"),
            "project": get("/api/project"),
            "runs": get("/api/runs"),
            "queue": get("/api/queue"),
            "explain": get("/api/explain", lambda turn: self.pairs[turn % len(self.pairs)]),
            "decisions": get("/api/decisions"),
            "overview": get("/api/overview"),
            "links": get("/api/links", lambda turn: {"order": "probability", "offset": 50 * turn}),
            "links, searched": get("/api/links", lambda turn: {"search": self.ten(turn)[0]["name"][:4]}),
            "diff": get("/api/diff"),
            "manifest": get("/reconcile"),
            "suggest an entity": get(
                "/reconcile/suggest/entity", lambda turn: {"prefix": self.ten(turn)[0]["name"][:2]}
            ),
            "suggest a type": get("/reconcile/suggest/type"),
            "suggest a property": get("/reconcile/suggest/property"),
            "propose properties": get("/reconcile/properties", lambda turn: {"type": TARGET + "Person"}),
            "preview": get("/reconcile/preview", lambda turn: {"id": self.ids[turn % len(self.ids)]}),
            "extend 50 ids": lambda client, turn: client.post("/reconcile", data={"extend": extension}),
        }


@contextmanager
def served(project):
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(project.folder, Path(scratch, "project"))
        started = time.perf_counter()
        with serving(copy, *(f"--allow={file}" for file in project.files())) as client:
            loaded(client, project.run().number, patience=900)
            print(f"{project.folder.name}: {project.run().report.target_entities:,} target entities, ", end="")
            print(f"ready after {time.perf_counter() - started:.1f} s")
            yield client


def timed(client, request, turns):
    """Each turn's milliseconds and answer, and the service's processor milliseconds for a turn."""
    process, times, responses = psutil.Process(client.process.pid), [], []
    before = sum(process.cpu_times()[:2])
    for turn in range(turns):
        started = time.perf_counter()
        responses.append(request(client, turn).raise_for_status())
        times.append(1000 * (time.perf_counter() - started))
    return np.array(times), responses, 1000 * (sum(process.cpu_times()[:2]) - before) / turns


def time_routes(client, work):
    def publishing(**request):
        def run(client, turn):
            job = ended(client, answer(client.post("/api/publish", json=request), 202))
            assert job["state"] == "done", job["message"]
            return client.get(f"/api/jobs/{job['id']}")

        return run

    routes = {name: (request, 10) for name, request in work.routes().items()}
    routes["decide, queue and undo"] = work.decide, 10
    routes["download Turtle"] = lambda client, turn: client.get("/api/downloads/links.ttl"), 2
    routes |= {"preview publishing (job)": (publishing(dry_run=True), 1), "publish (job)": (publishing(), 1)}
    rows = {}
    for name, (request, turns) in routes.items():
        times, _, processor = timed(client, request, turns)
        rows[name] = f"{np.median(times):.0f} ({processor:.0f})"
    return rows


def time_batches(client, work, batches):
    for kind, dated in (("names", False), ("names and dates", True)):
        times, responses, processor = timed(
            client, lambda client, turn, d=dated: work.reconcile(client, turn, d), batches
        )
        found = [(work.gold.get(key), one["result"]) for response in responses for key, one in response.json().items()]
        firsts = [(right == TARGET + result[0]["id"], result[0]["match"]) for right, result in found if result]
        matches = [is_right for is_right, is_match in firsts if is_match]
        print(
            f"  10 {kind}: median {np.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f} ms "
            f"({processor:.0f}). Right one first: {sum(right for right, _ in firsts)} of the "
            f"{sum(right is not None for right, _ in found)} that have one. "
            f"Matches: {sum(matches)} of {len(matches)} right."
        )


def load(client, work, seconds):
    """With no `seconds`, until the job has ended and its run has been picked up."""
    stop, number = Event(), answer(client.get("/api/project"))["run"]["number"]
    others = [*work.routes().values()]

    def keep_asking(own):
        outcomes = []
        with httpx.Client(base_url=client.base_url, timeout=60, trust_env=False) as asker:
            for turn in count(own * 20):
                if stop.is_set():
                    return outcomes
                request = work.reconcile if turn % 2 else others[turn // 2 % len(others)]
                started = time.perf_counter()
                try:
                    outcome = (work.decide(asker, own) if turn % 20 == 10 else request(asker, turn)).status_code
                except (httpx.HTTPError, AssertionError) as error:
                    outcome = repr(error)
                outcomes.append((outcome, time.perf_counter() - started))

    job = answer(client.post("/api/jobs", json={"fresh": True}), 202)
    with ThreadPoolExecutor(CLIENTS) as pool:
        askers = [pool.submit(keep_asking, own) for own in range(CLIENTS)]
        try:
            if seconds:
                time.sleep(seconds)
            elif ended(client, job, patience=3600)["state"] == "done":
                loaded(client, number + 1, patience=900)
        finally:
            stop.set()
            job = answer(client.post(f"/api/jobs/{job['id']}/cancel"))
    outcomes, times = zip(*(outcome for asker in askers for outcome in asker.result()), strict=True)
    errors = Counter(outcome for outcome in outcomes if outcome != 200)
    print(
        f"  {CLIENTS} clients during a job ({job['state']} at '{job['step']}'): {len(times)} requests, "
        f"errors: {dict(errors) or 'none'}, median {np.median(times):.2f} s, slowest {max(times):.2f} s"
    )


def main(folder, entities, batches, whole_job):
    columns = []
    for name, size in (("small", 1000), ("large", entities)):
        project = kept(folder, name, size)
        work = Workload(project)
        with served(project) as client:
            time_batches(client, work, batches if name == "large" else 20)
            columns.append(time_routes(client, work))
            if name == "large":
                load(client, work, None if whole_job else 10)
    print("\n| Median ms (processor ms) | Small | Large |\n|---|---|---|")
    for route in columns[0]:
        print(f"| {route} | {columns[0][route]} | {columns[1][route]} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument("--batches", type=int, default=100, help="of each kind, on the large project")
    parser.add_argument("--whole-job", action="store_true", help="go on until the job's run is loaded, not for 10 s")
    main(**vars(parser.parse_args()))
