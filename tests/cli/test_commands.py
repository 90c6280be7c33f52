import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
import rdflib

from kglink import Settings
from kglink.cli import COMMANDS
from kglink.demo import ENCYCLOPEDIA, LIBRARY
from tests.remote.samples import EX

LINK = ("link", "a.ttl", "b.ttl", "--fast")


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(LIBRARY, "a.ttl")
    shutil.copy(ENCYCLOPEDIA, "b.ttl")


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_help_lists_the_commands_and_loads_nothing_heavy():
    script = (
        "import atexit, sys; from kglink.cli import main; "
        "atexit.register(lambda: print({'polars', 'numpy', 'pydantic', 'httpx'} & set(sys.modules))); main(['--help'])"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(name in out for name in COMMANDS)
    assert out.endswith("set()\n")


def test_every_command_has_help_and_every_setting_a_documented_flag(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert all(run(name, "--help")[0] == 0 for name in COMMANDS)
    flags = {"--" + name.replace("_", "-") for name in Settings.model_fields}
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    for text in (run("link", "--help")[1], manual):
        assert flags <= set(re.findall(r"--[a-z-]+", text))


def test_turtle_goes_to_standard_output_and_the_summary_to_standard_error(run):
    status, out, err = run(*LINK)
    links = rdflib.Graph().parse(data=out, format="turtle")
    assert status == 0
    assert len(links) > 20
    assert f"{len(links)} links" in err
    assert set(files()) == {"a.ttl", "b.ttl"}


def test_several_outputs_hold_the_same_links(run):
    status, out, _ = run(*LINK, "-o", "l.nt", "-o", "l.tsv", "--withheld", "doubts.csv")
    assert (status, out) == (0, "")
    assert pl.read_csv("doubts.csv").columns[:3] == ["source", "target", "probability"]
    assert re.search(r"f1 +1\.0000", run("evaluate", "l.nt", "l.tsv")[1])


def test_flags_override_the_settings_file(run):
    Path("run.toml").write_text(f'predicate = "{EX}from-file"\nsource-class = "Book"\n')
    assert EX + "from-file" in run(*LINK, "--config", "run.toml")[1]
    out = run(*LINK, "--config", "run.toml", "--predicate", EX + "from-flag")[1]
    assert EX + "from-flag" in out
    assert "record/b" in out and "record/a" not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "b.ttl"], "is an input"),
        (["-o", "alias.ttl"], "is an input"),
        (["-o", "old.tsv", "--seeds", "./old.tsv"], "is an input"),
        (["-o", "old.tsv", "--withheld", "old.tsv"], "twice"),
        (["-o", "links.doc"], ".parquet"),
        (["-o", "nowhere/links.ttl"], "nowhere"),
        (["--withheld", "doubts.ttl"], ".tsv"),
        (["--min-probability", "7"], "min_probability"),
        (["--config", "typo.toml"], "Try: fast"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--publish", "store"], "--graph"),
        (["--publish", "store", "--graph", "links"], "must be a full IRI"),
        (["--predicate", "same as"], "--predicate"),
        (["--target-base", "rows"], "--target-base"),
    ],
)
def test_a_mistake_is_one_message_before_anything_is_read(arguments, message, run):
    Path("alias.ttl").symlink_to("b.ttl")
    Path("old.tsv").write_text("source\ttarget\n")
    Path("typo.toml").write_text("fsat = true\n")
    before = files()
    status, out, err = run("link", "absent.ttl", "b.ttl", *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith("Error: ") and message in err
    assert files() == before


@pytest.mark.parametrize("source", ["parts", "parts/*.ttl"])
def test_a_part_of_an_input_is_not_overwritten(source, run):
    Path("parts").mkdir()
    shutil.copy("a.ttl", "parts")
    assert run("link", source, "b.ttl", "-o", "parts/a.ttl")[0] == 1
    assert Path("parts/a.ttl").read_bytes() == LIBRARY.read_bytes()


def test_messages_show_data_as_text(run):
    _, _, err = run("link", "[red]a\x1b[2J:smile:.ttl", "b.ttl")
    assert "[red]a" in err and ":smile:" in err and "\x1b" not in err


def test_link_then_publish_and_both_in_one(run, oxigraph):
    store = [oxigraph.update_url, "--graph", EX + "links"]
    run(*LINK, "-o", "links.tsv")
    assert "Would publish" in run("publish", "links.tsv", *store, "--dry-run")[2]
    assert not oxigraph.dump()
    assert run("publish", "links.tsv", *store)[0] == 0
    published = oxigraph.dump()
    assert len(oxigraph.triples(EX + "links")) == len(pl.read_csv("links.tsv", separator="\t"))

    status, out, err = run(*LINK, "--publish", *store)
    assert (status, out) == (0, "")
    assert "0 added, 0 removed" in err

    status, _, err = run(*LINK, "--source-class", "Persn", "--publish", *store)
    assert status == 1
    assert "foaf/0.1/Person" in err
    assert oxigraph.dump() == published


def test_an_update_url_that_answers_no_queries_is_explained(run, proxy, oxigraph):
    Path("links.tsv").write_text(f"source\ttarget\n{EX}a\t{EX}b\n")
    server = proxy(lambda request: replace(request, path="/update").forward() if request.path == "/write" else None)
    command = ["publish", "links.tsv", server.url + "/write", "--graph", EX + "links"]
    assert "--query-url" in run(*command)[2]
    assert "1 added" in run(*command, "--query-url", oxigraph.query_url)[2]


def test_a_query_url_given_for_updates_is_explained(run, oxigraph):
    Path("links.tsv").write_text(f"source\ttarget\n{EX}a\t{EX}b\n")
    status, _, err = run("publish", "links.tsv", oxigraph.query_url, "--graph", EX + "links")
    assert status == 1 and "takes updates" in err


def test_a_changed_value_in_an_endpoint_moves_the_link(run, oxigraph):
    oxigraph.load(LIBRARY.read_bytes())
    record = "<https://library.example/record/"
    command = ["link", oxigraph.query_url, "b.ttl", "--fast", "--source-where", "?entity ?p ?o"]
    partner = re.search(record + r"b13> owl:sameAs (\S+)", run(*command)[1])[1]
    oxigraph.update(f"DELETE {{ {record}b13> ?p ?o }} INSERT {{ {record}new> ?p ?o }} WHERE {{ {record}b13> ?p ?o }}")
    assert f"{record}new> owl:sameAs {partner}" in run(*command)[1]
