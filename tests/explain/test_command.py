import csv
import json

import pytest

import kglink
from tests.linking.people import A, B, write_inputs

BOOKS = [f"{first} {second}" for first in ("Silent", "Burning", "Frozen", "Hidden") for second in ("Harbour", "Meadow")]


def test_a_project_is_explained_with_its_reviews(run, tmp_path):
    project = tmp_path / "project"
    assert run("link", *write_inputs(tmp_path, "", ""), "--fast", "--project", project)[0] == 0

    def answer(*ids):
        return json.loads(run("explain", *ids, "--project", project, "--json")[1])

    status, text, _ = run("explain", A + "1000", B + "1000", "--project", project)
    assert status == 0 and text.startswith("Linked") and "It would not be linked" in text and "born" in text
    assert answer(B + "1000", "--side", "target")["source"] == A + "1000"

    run("decide", A + "1000", B + "1001", "same", "--who", "ada", "--project", project)
    assert answer(A + "1000")["target"] == B + "1001"
    displaced = answer(A + "1001")
    assert not displaced["linked"] and displaced["reviews"][0]["who"] == "ada"

    run("link", "--project", project)
    run("undo", "--who", "ada", "--project", project)
    undone = answer(A + "1000", B + "1001")
    assert not undone["linked"] and "undone" in undone["summary"]

    status, _, error = run("explain", A + "1000", "nobody", "--project", project)
    assert status == 1 and "no entity 'nobody'" in error


@pytest.fixture
def tables(tmp_path):
    def write(name, titles):
        with (tmp_path / name).open("w", newline="") as file:
            rows = ([name[0] + str(number), title, 1900 + 7 * number] for number, title in enumerate(titles))
            csv.writer(file).writerows([["id", "title", "year"], *rows])
        return tmp_path / name

    return write


def test_edits_applied_to_the_users_file_make_the_link(run, tables, tmp_path):
    titles, target = [*BOOKS, "Quartz Engine"], tables("b.csv", [*BOOKS, "Velvet Orchard"])
    run("link", tables("a.csv", titles), target, "--fast", "--min-probability", 0.9, "--project", tmp_path / "p")
    answer = json.loads(run("explain", "a8", "b8", "--project", tmp_path / "p", "--json")[1])
    (edit,) = answer["counterfactual"]["edits"]
    assert not answer["linked"] and (edit["property"], edit["before"]) == ("title", "Quartz Engine")
    links = kglink.link(tables("a.csv", [*BOOKS, edit["after"]]), target, fast=True, min_probability=0.9).to_polars()
    assert ("a8", "b8") in links.select("source", "target").rows()
