"""A generated pair of graphs: accuracy, the trainers, and what must not change the links."""

import os
import random
import re
import subprocess
import sys

import polars as pl
import pyoxigraph as ox
import pytest
import rdflib

import kglink
from benchmarks.generate import generate
from kglink.evaluate import evaluate
from kglink.scoring.classifier import Classifier, shipped


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    generate(folder, 600)
    return folder


@pytest.fixture(scope="module")
def fast(world):
    return kglink.link(world / "source.nt", world / "target.nt", fast=True)


def pairs(result, *columns):
    return set(result.to_polars().select(columns or ("source", "target")).rows())


def test_links_are_right_and_the_estimate_is_close(world, fast):
    scores = evaluate(fast, world / "gold.tsv")
    assert scores.f1 > 0.97
    assert abs(fast.report.estimated_precision - scores.precision) < 0.03


def test_the_trainers_run_by_default_and_give_the_same_links_for_shuffled_triples(world, tmp_path, monkeypatch):
    monkeypatch.setattr("kglink.linker.training.MIN_ANCHORS_BY_DEFAULT", 100)

    class Steps(kglink.progress.Progress):
        seen = set()  # noqa: RUF012

        def step(self, name, done=0, total=None):
            self.seen.add(name)

    for name in ("source.nt", "target.nt"):
        lines = (world / name).read_text().splitlines(keepends=True)
        (tmp_path / name).write_text("".join(random.Random(0).sample(lines, len(lines))))
    first = kglink.link(world / "source.nt", world / "target.nt", progress=Steps())
    assert "Training the relational model" in Steps.seen
    assert evaluate(first, world / "gold.tsv").f1 > 0.97
    assert kglink.link(tmp_path / "source.nt", tmp_path / "target.nt").to_polars().equals(first.to_polars())


def test_structure_alone_carries_seeds_further(world, tmp_path):
    for name in ("source.nt", "target.nt"):
        (tmp_path / name).write_text(re.sub(r'.*".*\n', "", (world / name).read_text()))
    seeds = pl.read_csv(world / "gold.tsv", separator="\t", has_header=False).rows()[::5]
    result = kglink.link(tmp_path / "source.nt", tmp_path / "target.nt", seeds=seeds, fast=True)
    assert evaluate(result, world / "gold.tsv").f1 > 0.85


def test_swapping_the_inputs_mirrors_the_links(world, fast):
    mirrored = pairs(kglink.link(world / "target.nt", world / "source.nt", fast=True), "target", "source")
    assert len(mirrored ^ pairs(fast)) <= len(fast) / 100


def test_renaming_opaque_iris_keeps_the_links(world, fast, tmp_path):
    def renamed(text):
        return re.sub(r"(?<=source.example/)\d+", lambda found: "Q" + found[0][::-1], text)

    (tmp_path / "source.nt").write_text(renamed((world / "source.nt").read_text()))
    found = pairs(kglink.link(tmp_path / "source.nt", world / "target.nt", fast=True))
    assert len(found ^ {(renamed(source), target) for source, target in pairs(fast)}) <= len(fast) / 100


def test_the_syntax_and_the_kind_of_input_do_not_matter(world, fast, tmp_path):
    ox.serialize(ox.parse(path=world / "source.nt"), tmp_path / "source.rdf")
    result = kglink.link(tmp_path / "source.rdf", rdflib.Graph().parse(world / "target.nt"), fast=True)
    assert result.to_polars().equals(fast.to_polars())
    assert len(result.to_rdflib()) == len(fast)


@pytest.mark.parametrize("fast_flag", [True, False])
def test_a_run_leaves_only_its_output_and_fast_never_imports_torch(world, tmp_path, fast_flag):
    options = {"fast": True} if fast_flag else {"embedder": ["gnn", "translational"]}
    script = f"""
import sys, kglink
kglink.link(*sys.argv[1:], **{options}).write("links.ttl")
print("torch" in sys.modules)"""
    # torch makes an empty folder for its compiler, unless that is one that exists.
    elsewhere = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", "TORCHINDUCTOR_CACHE_DIR"), str(tmp_path))
    command = [sys.executable, "-c", script, world / "source.nt", world / "target.nt"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | elsewhere, capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == (str(not fast_flag), "")
    assert [path.name for path in tmp_path.iterdir()] == ["links.ttl"]


def test_a_saved_classifier_gives_the_same_links(world, fast, tmp_path):
    from kglink.linker.graphs import link_graphs

    shipped().save(tmp_path / "copy.npz")
    graphs = (kglink.read_graph(world / name) for name in ("source.nt", "target.nt"))
    result = link_graphs(*graphs, kglink.Settings(fast=True), classifier=Classifier.load(tmp_path / "copy.npz"))
    assert result.to_polars().equals(fast.to_polars())
