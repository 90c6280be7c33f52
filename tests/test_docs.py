"""The examples in README.md and docs/ run as they are printed. docs/architecture.md gives the conventions."""

import doctest
import gzip
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyoxigraph as ox
import pytest

import kglink
from kglink.core.vocabulary import SKOS
from kglink.demo import ENCYCLOPEDIA, LIBRARY
from kglink.io.sparql.http import Connection
from tests.service.running import serving

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)  # and so not ```sh untested
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
TOOLS = ("bash", "cat", "curl", "cut", "grep", "sleep")
AUTHORS = pl.DataFrame(
    [
        ("1", "Austen, Jane", "1775-12-16"),
        ("2", "Brontë, Emily", "1818-07-30"),
        ("3", "Kafka, Franz", "1883-07-03"),
        ("4", "Hugo, Victor", "1802-02-26"),
        ("5", "Ibsen, Henrik", "1828-03-20"),
        ("6", "Wilde, Oscar", "1854-10-16"),
    ],
    ["id", "name", "born"],
    orient="row",
)
SUBJECTS = "Volcanoes", "Glaciers", "Deserts", "Rivers"
THESAURI = {
    "subjects.ttl": ("https://library.example/subject/", "Geysers"),
    "thesaurus.ttl": ("https://thesaurus.example/", "Springs"),
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(LIBRARY.parent, folder / "kglink/demo")
    (folder / "lake").mkdir()
    for name in ("library.ttl", "catalogue.ttl", "a.ttl"):
        shutil.copy(LIBRARY, folder / name)
    for name in ("encyclopedia.ttl", "authority.ttl", "b.ttl"):
        shutil.copy(ENCYCLOPEDIA, folder / name)
    lines = ox.serialize(ox.parse(path=ENCYCLOPEDIA), format=ox.RdfFormat.N_TRIPLES)
    (folder / "authority.nt.gz").write_bytes(gzip.compress(lines))
    for name in ("c.csv", "staff.csv", "query.csv", "lake/authors.csv", "fodors.csv", "zagats.csv"):
        AUTHORS.write_csv(folder / name)
    AUTHORS.rename({"name": "employee"}).write_excel(folder / "payroll.xlsx")
    AUTHORS.rename({"id": "Nr"}).write_excel(folder / "authors.xlsx")
    pl.concat([AUTHORS, AUTHORS.head(1).with_columns(id=pl.lit("7"))]).write_csv(folder / "customers.csv")
    for name, (space, own) in THESAURI.items():
        concepts = (
            f'<{space}{term.lower()}> a <{SKOS}Concept>; <{SKOS}prefLabel> "{term}"@en.\n' for term in (*SUBJECTS, own)
        )
        (folder / name).write_text("".join(concepts))
    (folder / "checked.csv").write_text("source,target,label\n1,7,1\n2,3,0\n")
    result = kglink.link(folder / "library.ttl", folder / "encyclopedia.ttl", project=folder / "demo")
    result.write(folder / "links.ttl", folder / "seeds.tsv")
    return folder


def in_bash(script):
    """With no programs but `TOOLS`, so that an example which lacks its mark installs and starts nothing."""
    with TemporaryDirectory() as folder:
        for tool in filter(None, map(shutil.which, TOOLS)):
            Path(folder, Path(tool).name).symlink_to(tool)
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], capture_output=True, text=True, env={"PATH": folder}
        )
    return done.returncode, done.stdout, done.stderr


class Reader:
    """Follows one page from top to bottom, with servers of this test in place of those that the page names."""

    def __init__(self, run, store, stack):
        self._run, self._stack, self._names = run, stack, {"kglink": kglink}
        self._urls = {
            "https://example.org/sparql": store.query_url,
            "https://example.org/update": store.update_url,
        }

    def python(self, example):
        exec(self._local(example), self._names)

    def sh(self, example):
        lines = filter(None, example.replace("\\\n", "").splitlines())
        for is_kglink, group in groupby(lines, lambda line: line.startswith("kglink ")):
            for command in group if is_kglink else ["\n".join(group)]:
                self._output_of(command)

    def console(self, example):
        commands = [(command, shown, self._output_of(command)) for command, shown in COMMAND.findall(example)]
        assert commands, "A console block needs a line that starts with '$ '."
        checker, flags = doctest.OutputChecker(), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        if not all(checker.check_output(shown, printed, flags) for _, shown, printed in commands):
            real = "".join(f"$ {command}\n{printed}" for command, _, printed in commands)
            pytest.fail(f"The example now reads:\n\n{re.sub(r'(?m) +$', '', real)}", pytrace=False)

    def _output_of(self, command):
        command = self._local(command)
        if not command.startswith("kglink "):
            status, out, err = in_bash(command)
        elif command.startswith("kglink serve "):
            kind, *rest = shlex.split(command.removesuffix("&"))[2:]
            client = self._stack.enter_context(serving(*rest, kind=kind))
            self._urls["http://127.0.0.1:8000"] = str(client.base_url)
            status, out, err = 0, "", ""
        else:
            status, out, err = self._run(*shlex.split(command, comments=True)[1:])
        assert status == 0, f"{command}\n{out}{err}"
        printed = out + err
        for shown, local in self._urls.items():
            printed = printed.replace(local, shown)
        return printed

    def _local(self, text):
        for shown, local in self._urls.items():
            text = text.replace(shown, local)
        assert "127.0.0.1:8000" not in text, "Start `kglink serve` earlier on the page."
        return text


def examples(page):
    return EXAMPLE.findall(page.read_text("utf-8"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, samples, run, oxigraph, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "folder"))
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(Connection, "only_servers", [oxigraph.query_url.split("/")[2]])
    oxigraph.load(ENCYCLOPEDIA.read_bytes())
    with ExitStack() as stack:
        reader = Reader(run, oxigraph, stack)
        for language, example in examples(page):
            getattr(reader, language)(example)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_manual_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"
