import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdflib

from kglink.core.errors import InputError
from kglink.core.vocabulary import OWL
from kglink.io.read.pairs import read_labels, read_pairs

PAIRS = [("007", "NA"), ("a2", "b2")]
PREFIXES = f"@prefix owl: <{OWL}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"


def pairs(data):
    return read_pairs(data).select("source", "target").rows()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "007\tNA\na2\tb2\n007\tNA\n"),
        ("ent_links", "007\tNA\r\n\r\na2\tb2"),
        ("a.txt", "# my seeds\n007, NA\na2, b2\n"),
        ("a.csv", "\ufeffSeeds;\n;\nTarget ID;Source ID\nNA;007\nb2;a2\n"),
        ("a.csv", "idAbt,idBuy\n007,NA\na2,b2\n"),
        ("a.csv", "source,source_label,target,target_label\n007,no,NA,no\na2,0,b2,0\n"),
        ("a.tsv", "007\tNA\t1\nx\ty\t0\na2\tb2\t1\n"),
        ("a.tsv", "007\tNA\t0.9\nx\ty\t0\na2\tb2\t1\n"),
        ("a.tsv", "007\tNA\tTRUE\nx\ty\tFALSE\na2\tb2\tTRUE\n"),
        ("a.tsv", "007\towl:sameAs\tNA\nx\towl:differentFrom\ty\na2\towl:sameAs\tb2\n"),
        ("a.csv", "_id,ltable_id,rtable_id,label\n0,007,NA,1.0\n1,x,y,0.0\n2,a2,b2,1.0\n"),
        ("a.csv", "source,target,Is match\n007,NA,yes\nx,y,No\nv,w,\nu,u,unsure\na2,b2,Y\n"),
        ("a.csv", ",idAbt,idBuy\n0,007,NA\n1,a2,b2\n"),
        ("a.tsv", f"?source\t?p\t?target\n007\t<{OWL}sameAs>\tNA\nx\t<{OWL}differentFrom>\ty\na2\t<{OWL}sameAs>\tb2\n"),
        ("a.csv", "source,target,match\n007,NA,x\nx,y,\na2,b2,X\n"),
        ("a.csv", "ours,theirs,match\n007,NA,1\nx,y,0\na2,b2,1\n"),
    ],
)
def test_tables_of_pairs_as_people_save_them(save, name, content):
    assert pairs(save(name, content)) == PAIRS


def test_python_objects_and_binary_tables(tmp_path):
    frame = pl.DataFrame(
        [(*PAIRS[0], True), ("x", "y", False), (*PAIRS[1], True)], ["source", "target", "match"], orient="row"
    )
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_excel(tmp_path / "a.xlsx")
    for data in (
        frame,
        tmp_path / "a.parquet",
        tmp_path / "a.xlsx",
        pd.DataFrame(PAIRS),
        iter(PAIRS),
        dict(PAIRS),
        np.array(PAIRS),
    ):
        assert pairs(data) == PAIRS
    assert pairs([(1, 2)]) == [("1", "2")]


def test_iris_keep_their_commas_and_lose_their_brackets(save):
    assert pairs(save("a.txt", "a:x,_y\tb:x,_y\n" * 3)) == [("a:x,_y", "b:x,_y")]
    assert pairs(save("a.tsv", "mine\tyours\n<http://a/x,_y>\thttp://b/x,_y\n")) == [("http://a/x,_y", "http://b/x,_y")]


def test_rdf_gives_only_its_equivalences(save):
    text = PREFIXES + "<a:1> owl:sameAs <b:1>, [], 'b:9'; owl:differentFrom <b:2>; skos:closeMatch <b:3> .\n"
    text += "<a:4> skos:exactMatch <b:4> . <a:5> owl:equivalentClass <b:5> ."
    expected = [("a:1", "b:1"), ("a:4", "b:4"), ("a:5", "b:5")]
    assert pairs(save("a.ttl", text)) == pairs(rdflib.Graph().parse(data=text)) == expected


def test_labels_come_from_a_pipe_rdf_or_a_list(save, notes, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a:1,b:1,1\na:2,b:2,0\na:3,b:3,?\n")))
    rdf = save("a.ttl", PREFIXES + "<a:1> owl:sameAs <b:1> . <a:2> owl:differentFrom <b:2> .")
    expected = [("a:1", "b:1", True), ("a:2", "b:2", False)]
    for data in ("-", rdf, expected):
        assert read_labels(data, notes).rows() == expected
    assert notes == ["Left out 1 of 3 pairs in standard input, which say neither yes nor no."]
    for data in (PAIRS, save("a.csv", "source,target\na,b\n")):
        with pytest.raises(InputError, match="label"):
            read_labels(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_sssom_is_expanded_and_its_denials_left_out(save, encoding):
    text = """#curie_map:
#  a: https://a.example/
#  b: "https://b.example/"
#license: https://w3id.org/sssom/license/unspecified
subject_id|predicate_id|predicate_modifier|object_id|confidence
a:1|skos:exactMatch||b:1|0.75
a:2|skos:exactMatch|Not|b:2|1
a:3|skos:broadMatch||b:3|1
a:4|skos:exactMatch||sssom:NoTermFound|1
"""
    found = read_pairs(save("a.sssom.tsv", text.replace("|", "\t").encode(encoding)))
    assert found.drop("predicate").rows() == [("https://a.example/1", "https://b.example/1", 0.75)]


def test_empty_inputs_give_no_pairs(save):
    for data in (
        save("a.tsv", ""),
        save("b.csv", "source,target\n"),
        save("a.ttl", PREFIXES),
        [],
        save("d.csv", "source,target,decision\na,b,\n"),
        save("c.tsv", "a\tb\t0\n"),
    ):
        assert pairs(data) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\nb\n", "which columns"),
        ("a.csv", "key,name,other\n1,a,2\n3,b,4\n", "which columns"),
        ("a.tsv", "a\tb\nc\t\n", "row 2 lacks"),
        ("a.csv", "source,target,ok?\na,b,yes\nc,d,no\n", "says no to some rows"),
        ("a.csv", "source,target,match\na,b,ja\nc,d,nein\n", "'ja'"),
        ("a.csv", "source,target,label\na,b,ja\nc,d,nein\ne,f,ja\ng,h,ja\n", "'ja'"),
        ("a.tsv", "a\tb\t0\nc\td\t2\ne\tf\t1\n", "which columns"),
        ("a.csv", "0,7,8\n1,9,10\n", "which columns"),
        ("a.tsv", '"source"\t"target"\n"1"\t7\t8\n', "more cells than the header"),
        ("a.csv", "source,target,status\n1,2,good\n3,4,good\n5,6,rejected\n", "says no to some rows"),
        ("a.csv", "source,target,checked\n1,2,x\n3,4,\n", "says no to some rows"),
        ("a.ttl", PREFIXES + "<a:1> owl:differentFrom <b:1> .", "differentFrom"),
    ],
)
def test_unclear_pairs_get_a_message(save, name, content, message):
    with pytest.raises(InputError, match=message):
        read_pairs(save(name, content))


def test_a_first_row_that_may_be_data_is_kept(save):
    assert pairs(save("a.tsv", "Prize\taward\nYear 1\tyear\n")) == [("Prize", "award"), ("Year 1", "year")]
    assert pairs(save("b.tsv", "mine\tyours\ns1\tt1\n")) == [("s1", "t1")]
