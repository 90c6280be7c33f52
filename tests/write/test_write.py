import csv
import io
import re

import polars as pl
import pyoxigraph as ox
import pytest
import rdflib

from kglink.core.errors import OutputError
from kglink.core.links import LINK_COLUMNS, Links
from kglink.core.vocabulary import OWL, SAME_AS
from kglink.io.read.pairs import read_pairs
from kglink.io.write import check_destination, dump_turtle, link_triples, to_rdflib, write_links, write_table

FORMATS = ["ttl", "nt", "tsv", "csv", "parquet"]
IRIS = [("http://a.example/Bo\u0308hm,_K%c3%a9", "http://b.example/東京\u3000"), ("urn:a:2", "urn:b:2")]
AWKWARD = [
    "=1+1",
    "'=1+1",
    "+cmd|x",
    "-5",
    "-2+3",
    "@home",
    "a;=1",
    "007",
    "NA",
    'a"b',
    "a\n=b",
    "a\tb,c",
    "#1",
    "'x",
    "<a:b>",
]


def links(pairs, predicate=SAME_AS, **bases):
    rows = [(source, target, 0.875, source, "no", predicate) for source, target in pairs]
    return Links(pl.DataFrame(rows, LINK_COLUMNS, orient="row"), **bases)


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    "predicate", [SAME_AS, OWL + "equivalentClass", "http://www.w3.org/2004/02/skos/core#closeMatch"]
)
def test_every_format_reads_back_the_same(tmp_path, extension, predicate):
    path = tmp_path / f"links.{extension}"
    for pairs in (IRIS, []):
        write_links(links(pairs, predicate), [path])
        assert read_pairs(path).select("source", "target").rows() == pairs
        assert not pairs or set(read_pairs(path)["predicate"]) == {predicate}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", FORMATS)
def test_written_denials_never_read_back_as_links(tmp_path, extension):
    mixed = Links(pl.concat([links(IRIS[:1]).table, links(IRIS[1:], OWL + "differentFrom").table]))
    write_links(mixed, [tmp_path / f"links.{extension}"])
    assert read_pairs(tmp_path / f"links.{extension}").select("source", "target").rows() == IRIS[:1]


@pytest.mark.parametrize("extension", ["ttl", "nt"])
def test_two_parsers_read_the_same_triples(tmp_path, extension):
    path = tmp_path / f"links.{extension}"
    pairs = [("http://a.example/Bo\u0308hm", "http://b.example/東京")]
    write_links(links(pairs), [path])
    expected = {(source, SAME_AS, target) for source, target in pairs}
    assert {tuple(term.value for term in quad.triple) for quad in ox.parse(path=path)} == expected
    assert {tuple(map(str, triple)) for triple in rdflib.Graph().parse(path)} == expected
    assert {tuple(map(str, triple)) for triple in to_rdflib(links(pairs))} == expected


@pytest.mark.parametrize(("extension", "separator"), [("tsv", "\t"), ("csv", ",")])
def test_no_cell_is_a_formula_and_ids_still_read_back(tmp_path, extension, separator):
    path, pairs = tmp_path / f"links.{extension}", [(name, name) for name in AWKWARD]
    write_links(links(pairs), [path])
    assert read_pairs(path).select("source", "target").rows() == pairs
    header, *rows = csv.reader(io.StringIO(path.read_text()), delimiter=separator)
    assert header[:3] == ["source", "target", "probability"]
    assert {"007", "NA", "-5", 'a"b'} <= {row[0] for row in rows}
    pieces = {piece for row in rows for cell in row for piece in re.split("[;\n]", cell)}
    assert {piece for piece in pieces if piece.startswith(("=", "+", "-", "@"))} == {"-5"}


def test_other_tables_are_defused_too(tmp_path):
    write_table(pl.DataFrame({"=name": ["=1"], "n": [-1.5], "list": [["=a", "b"]]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "'=name,n,list\n'=1,-1.5,'=a|b\n"


def test_a_row_whose_id_is_a_web_iri_keeps_it_unless_a_base_is_given():
    rows = [("https://a.example/1", "urn:b:1"), ("2", "urn:b:2")]
    by_default, chosen = (link_triples(links(rows, source_base=base)) for base in ("urn:kglink:source:", "urn:a:"))
    assert by_default["subject"].to_list() == ["https://a.example/1", "urn:kglink:source:2"]
    assert chosen["subject"][0] == "urn:a:https%3A%2F%2Fa.example%2F1"


def test_a_tables_ids_are_minted_under_its_base():
    triples = link_triples(links([(name, "urn:b:1") for name in ("a b/é>", "%41", "A", "..")], source_base="urn:a:"))
    assert triples["subject"].to_list() == ["urn:a:a%20b%2F%C3%A9%3E", "urn:a:%2541", "urn:a:A", "urn:a:%2E%2E"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (links([("row 1", "urn:b:1")]), "--source-base"),
        (links([("1", "2")], source_base="urn:a:", target_base="no base"), "--target-base"),
        (links(IRIS, "urn:p> <urn:x"), "--predicate"),
    ],
)
def test_a_failed_write_leaves_every_old_file_whole(tmp_path, bad, message):
    paths = [tmp_path / "links.tsv", tmp_path / "links.ttl"]
    for path in paths:
        path.write_text("old")
    with pytest.raises(OutputError, match=message):
        write_links(bad, paths)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "No space left"), OutputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_full_disk_or_an_interrupt_leaves_the_old_file(tmp_path, monkeypatch, fault, raised):
    def fail(descriptor):
        raise fault

    (tmp_path / "links.nt").write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(raised):
        write_links(links(IRIS), [tmp_path / "links.nt"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_mode_and_its_symbolic_link(tmp_path):
    real, link = tmp_path / "real.nt", tmp_path / "link.nt"
    real.touch(0o600)
    link.symlink_to(real)
    write_links(links(IRIS), [link])
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, len(read_pairs(real))) == (0o600, 2)


def test_destinations_are_checked_without_a_trace(tmp_path):
    check_destination(tmp_path / "links.TTL")
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "folder.ttl").mkdir()
    for name, message in [
        ("links.xyz", "which format"),
        ("missing/links.ttl", "no folder"),
        ("folder.ttl", "a folder"),
    ]:
        with pytest.raises(OutputError, match=message):
            check_destination(tmp_path / name)


def test_turtle_is_one_link_a_line():
    dump_turtle(links(IRIS), stream := io.BytesIO())
    assert "<urn:a:2> owl:sameAs <urn:b:2> ." in stream.getvalue().decode().splitlines()
