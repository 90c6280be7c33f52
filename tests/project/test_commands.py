import io
import re
from html.parser import HTMLParser
from pathlib import Path

import polars as pl
import pytest

from kglink.io.read.pairs import read_labels
from tests.linking.people import A, B, write_inputs
from tests.project.weeks import INES, SOURCE, TARGET, local, person

GRAPH = "https://example.org/links"
HERE = ("--project", "project")


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(out):
    return pl.read_csv(io.StringIO(out), separator="\t", infer_schema=False)


def test_two_weeks_and_a_rollback(run, oxigraph, tmp_path, monkeypatch):
    write_inputs(tmp_path, SOURCE, TARGET)
    store = ["--publish", oxigraph.update_url, "--graph", GRAPH, "--max-removal", "1"]
    assert run("link", "a.ttl", "b.ttl", "--fast", *HERE, *store)[:2] == (0, "")
    assert f"Removed the link {A}1 = {B}1" in run("decide", A + "1", B + "1", "different", *HERE, "--who", "=ann")[2]
    assert "1 removed" in run("publish", *HERE, "--dry-run")[2]

    write_inputs(tmp_path, SOURCE, TARGET, count=20)
    monkeypatch.chdir("project")
    status, _, err = run("link", "--project", ".")
    assert status == 0 and "fast, inputs" in err and "21 removed" in err
    assert len(oxigraph.triples(GRAPH)) == 42
    monkeypatch.chdir("..")
    assert sorted(table(run("diff", *HERE)[1])["cause"].value_counts().rows()) == [("decision", 1), ("source gone", 20)]
    assert "--max-removal" in run("publish", *HERE)[2]
    assert run("publish", *HERE, "--max-removal", "1")[0] == 0
    assert len(oxigraph.triples(GRAPH)) == 21
    assert run("publish", *HERE, "--run", "1")[0] == 0
    assert len(oxigraph.triples(GRAPH)) == 41
    assert table(run("runs", *HERE)[1]).select("run", "links").rows() == [("1", "42"), ("2", "21")]

    assert local(table(run("decisions", *HERE)[1]), "source", "verdict", "who") == [("1", "different", "'=ann")]
    run("decisions", *HERE, "-o", "d.sssom.tsv")
    assert read_labels("d.sssom.tsv").rows() == [(A + "1", B + "1", False)]
    assert run("undo", "1", *HERE)[0] == 0
    assert local(table(run("queue", *HERE, "--limit", "1")[1]), "source", "reason") == [("1", "undone")]


def test_a_setting_is_remembered_until_it_is_forgotten(run, project):
    assert run("link", *HERE, "--predicate", A + "is", "-o", "l.nt")[0] == 0
    assert run("link", *HERE, "-o", "l.nt")[0] == 0
    assert A + "is" in Path("l.nt").read_text()
    assert run("link", *HERE, "--forget", "predicate", "-o", "l.nt")[0] == 0
    assert A + "is" not in Path("l.nt").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["link"], 2, "SOURCE"),
        (["link", "--project", "typo"], 1, "not a project"),
        (["link", *HERE, "--forget", "fsat"], 1, "no setting 'fsat'"),
        (["link", ".", "b.ttl", *HERE], 1, "inside the input"),
        (["link", *HERE, "--report", "page.pdf"], 1, ".html"),
        (["dedupe", *HERE], 2, "SOURCE"),
        (["diff", *HERE, "--run", "7"], 1, "runs are 1 to 1"),
        (["publish", *HERE], 1, "not been published"),
        (["publish", "links.tsv", "store", *HERE], 2, "either"),
        (["decide", "1", B + "1", "same", *HERE], 1, f"Did you mean '{A}1'"),
    ],
)
def test_mistakes(run, project, arguments, status, message):
    found = run(*arguments)
    assert found[0] == status and message in found[2]
    assert len(project.runs()) == 1 and not Path("typo").exists()


def test_a_remembered_input_is_not_overwritten(run, project):
    source = project.settings()["inputs"][0]
    assert "is an input" in run("link", *HERE, "-o", source)[2]


def test_the_report_stands_alone_and_shows_data_as_text(run, tmp_path):
    odd = ("<script>alert(1)</script> <img src=x>", *INES[1:])
    source, target = write_inputs(tmp_path, person("a:1", *odd), person("b:1", *odd) + person("b:2", *odd))
    assert run("link", source.rename("<u>.ttl"), target, "--fast", "-o", "l.tsv", "--report", "r.html")[0] == 0
    page, parser, tags = Path("r.html").read_text("utf-8"), HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert not {"script", "img", "u", "link", "src", "href"} & set(tags)
    assert "&lt;script&gt;" in page and str(tmp_path) not in page
    assert tags.count("article") == 6
    assert sum(map(int, re.findall(r": (\d+) linked", page))) == len(table(Path("l.tsv").read_text())) == 40
    assert "https://terms.example/born" in page
