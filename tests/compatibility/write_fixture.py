"""Writes what users keep of a release: four small projects, the store that they published to, and their answers.

Run it with that release on the path: `python write_fixture.py COMMIT.tar.xz`. A fixture is never written again.
"""

import json
import random
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyoxigraph as ox

import kglink

A, B, GRAPHS = "https://a.example/", "https://b.example/", "https://links.example/"
FIRST_WEEK = range(30), range(30)
SECOND_WEEK = range(31), [number for number in range(31) if number != 5]


def person(number):
    chance = random.Random(number)
    name = " ".join(
        "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)).title() for _ in range(2)
    )
    return name, f"{chance.randint(1800, 1990)}-{chance.randint(2, 12):02}-{chance.randint(2, 28):02}"


def write_graph(path, base, numbers):
    label, date = "<http://www.w3.org/2000/01/rdf-schema#label>", "<http://www.w3.org/2001/XMLSchema#date>"
    lines = [f"@prefix : <{base}> ."]
    lines += [f':town{number} {label} "{person(100 + number)[0]}" .' for number in range(4)]
    for number in numbers:
        name, born = person(number)
        lines.append(f':{number} {label} "{name}" ; :born "{born}"^^{date} ; :home :town{number % 4} .')
    path.write_text("\n".join(lines) + "\n")
    return str(path)


def write_table(path, numbers):
    """Row 50 repeats row 0, row 51 repeats row 1, and so on."""
    rows = [(str(number), *person(number % 50)) for number in numbers]
    pl.DataFrame(rows, ["id", "name", "born"], orient="row").write_csv(path)
    return str(path)


def inputs_of(kind, week):
    folder, (source, target) = Path(kind), week
    if kind == "graphs":
        return write_graph(folder / "a.ttl", A, source), write_graph(folder / "b.ttl", B, target)
    if kind == "table":
        return write_table(folder / "a.csv", source), write_graph(folder / "b.ttl", B, target)
    if kind == "duplicates":
        return (write_table(folder / "a.csv", [*source, *(50 + number for number in target if number < 8)]),)
    return tuple(write_table(folder / f"{name}.csv", rows) for name, rows in zip("abc", (*week, source), strict=True))


def pair_of(kind, number):
    return {
        "graphs": (f"{A}{number}", f"{B}{number}"),
        "table": (str(number), f"{B}{number}"),
        "duplicates": (str(number), str(50 + number)),
        "three": (f"urn:kglink:input1:{number}", f"urn:kglink:input2:{number}"),
    }[kind]


def write_project(kind, store):
    project, published = kglink.Project(kind, create=True), []

    def publish():
        project.publish(store, graph=GRAPHS + kind)
        quads = store.quads_for_pattern(None, None, None, ox.NamedNode(GRAPHS + kind))
        published.append(sorted(str(quad.triple) for quad in quads))

    project.link(*inputs_of(kind, FIRST_WEEK), fast=kind != "graphs")
    for number, verdict in ((1, "different"), (2, "same"), (3, "unsure")):
        project.decide(*pair_of(kind, number), verdict, "reviewer")
    publish()
    result = project.link(*inputs_of(kind, SECOND_WEEK))
    project.undo(project.decide(*pair_of(kind, 4), "different", "reviewer").id, "reviewer")
    publish()
    return {
        "links": [project.links(number).table.select("source", "target").rows() for number in (1, 2)],
        "decisions": project.decisions(history=True).to_dicts(),
        "diff": project.diff().select("change", "source", "target", "cause").rows(),
        "runs": [(run.number, run.started, run.links) for run in project.runs()],
        "publications": project.publications(),
        "published": published,
        "clusters": result.clusters.select("cluster", "input", "member").rows()
        if hasattr(result, "clusters")
        else None,
    }


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "x:xz") as archive, TemporaryDirectory() as scratch, chdir(scratch):
        store = ox.Store()
        store.update(f"INSERT DATA {{ GRAPH <{GRAPHS}graphs> {{ <{A}0> <{A}checkedBy> <{A}staff> }} }}")
        answers = {kind: write_project(kind, store) for kind in ("graphs", "table", "duplicates", "three")}
        Path("answers.json").write_text(json.dumps(answers))
        store.dump("store.nq", ox.RdfFormat.N_QUADS)
        for name in sorted(Path().iterdir()):
            archive.add(name, filter=anonymous)
