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


def test_the_queues_own_file_is_filled_in_and_a_bad_row_changes_nothing(run, project):
    run("queue", *HERE, "-o", "queue.csv")
    queue = (
        pl.read_csv("queue.csv").filter(pl.col("source").is_in([A + "1", A + "2", A + "1000"]), "linked").sort("source")
    )

    def decide(*words, rows=queue):
        rows.with_columns(decision=pl.Series(words, dtype=pl.String)).write_csv(
            "queue.csv", separator=";", include_bom=True
        )
        return run("decide", "--file", "queue.csv", *HERE)

    assert "holds no decision" in decide(None, None, " ")[2]
    assert "row 4: 'sane' is no decision" in decide("same", None, "sane")[2]
    assert "row 3: The target has no" in decide("none", "no", "no", rows=queue.with_columns(target=pl.lit("x")))[2]
    assert "row 4: " in decide("same", None, "different", rows=pl.concat([queue.head(1)] * 3))[2]
    assert "another of the new" in decide("same", "same", None, rows=queue.with_columns(target=pl.lit(B + "1")))[2]
    assert project.decisions(history=True).is_empty()
    assert decide(" Different", None, "none")[0] == 0
    assert local(project.decisions(), "source", "target", "verdict") == [("1", "1", "different"), ("2", None, "none")]
    assert "--overrule" in run("decide", A + "2", B + "2", "same", "--who", "jo", *HERE)[2]
    assert f"Removed the link {A}1000" in run("decide", A + "1000", "none", *HERE)[2]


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
        (["decide", A + "1", "same", *HERE], 2, "none"),
        (["audit", *HERE], 1, "--draw"),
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
    assert len(re.findall(rf"<td>\w+ \w+</td><td>{A}\d+</td>", page)) == 20
