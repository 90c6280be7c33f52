"""Every job takes the files that `link` takes."""

import unicodedata

import polars as pl
import pyoxigraph as ox
import pytest
import xlsxwriter

import kglink
from kglink.core.errors import InputError
from kglink.core.vocabulary import SAME_AS
from kglink.io.read.vectors import read_vectors
from kglink.prepare.edited import read_properties

PEOPLE = "id,name,city\nBöhm,Karl Varga,Graz\nLöw,Karl Varga,Graz\nc,Ines Berg,Riga\n"


def test_jobs_with_no_need_of_ids_find_the_sheet_and_the_header(tmp_path, save):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet("Read me").write_column("A1", ["About", "this file"])
        for title in ("one", "two"):
            sheet = book.add_worksheet(title)
            for number, row in enumerate([["Exported", "today"], [], ["name", "city", title], ["Ines", "Riga", "x"]]):
                sheet.write_row(number, 0, row)
    with pytest.raises(InputError, match=r"'one' and .*'two'"):
        kglink.match_schemas(path, path)
    found = kglink.match_schemas(path, path, source_sheet="one", target_sheet="two")
    assert (set(found.source.predicates), found.target.predicates[-1]) == ({"name", "city", "one"}, "two")
    assert read_vectors(save("v.csv", "Model\nid,x\na,1\n")).rows() == [("a", "1")]
    graphs = found.source, found.target
    assert len(read_properties(save("p.csv", "Checked\nsource,target\none,two\n"), *graphs)) == 1
    with pytest.raises(InputError, match="more cells"):
        read_properties(save("p.csv", "source,target\nname,one,two\n"), *graphs)


def test_ids_are_known_again_with_decomposed_accents(save):
    people, decomposed = save("a.csv", PEOPLE), tuple(unicodedata.normalize("NFD", name) for name in ("Böhm", "Löw"))
    previous = pl.DataFrame({"cluster": "old", "member": decomposed})
    clusters = kglink.dedupe(people, seeds=[decomposed], previous=previous).clusters
    assert clusters.select("cluster", "member").rows() == [("old", "Böhm"), ("old", "Löw")]


def test_a_base_for_relative_iris_leaves_full_ones_alone_when_links_are_published(save):
    links, store = save("links.nt", f"<urn:a:1> <{SAME_AS}> <urn:b:1> .\n<urn:c:2> <{SAME_AS}> <urn:b:2> ."), ox.Store()
    kglink.publish_links(links, store, graph="urn:g:links", source_base="urn:a:")
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode("urn:g:links"))
    assert {quad.subject.value for quad in quads} == {"urn:a:1", "urn:c:2"}
