import re
from xml.etree import ElementTree

import polars as pl
import pyoxigraph as ox
import pytest
import xlsxwriter

import kglink
from kglink.core.errors import InputError
from kglink.io.read import read_graph
from kglink.prepare.edited import read_properties
from tests.schema.samples import hidden, libraries, people


def triples(path):
    return {tuple(term.value.replace("#", "/").split("/")[-1] for term in quad.triple) for quad in ox.parse(path=path)}


def graph(*names):
    return read_graph(pl.DataFrame({name: ["x"] for name in ("id", *names)}))


def test_the_table_reads_back_and_names_stay_text(run, tmp_path):
    table = people().rename({"salary": "=SUM(A1)", "phone": "$\\x$ <b>"}).with_row_index("id")
    table.write_csv(tmp_path / "a.csv")
    table[20:].write_parquet(tmp_path / "b.parquet")
    outputs = ["-o", tmp_path / "out.csv", "--plot", tmp_path / "out.svg"]
    assert run("schema", tmp_path / "a.csv", tmp_path / "b.parquet", *outputs)[0] == 0
    assert (tmp_path / "out.csv").read_text().startswith("source,target,probability\n")
    assert "'=SUM(A1)" in (tmp_path / "out.csv").read_text()
    found = read_properties(tmp_path / "out.csv", read_graph(table), read_graph(table))
    assert set(found.select("source", "target").rows()) == {(name, name) for name in table.columns[1:]}
    assert set(ElementTree.parse(tmp_path / "out.svg").getroot().itertext()) >= set(table.columns[1:])


def test_graphs_are_linked_first_and_give_axioms(run, tmp_path):
    outputs = ["-o", tmp_path / "properties.ttl", "--classes", tmp_path / "classes.nt"]
    assert run("schema", *libraries(tmp_path), *outputs)[0] == 0
    assert triples(tmp_path / "properties.ttl") >= {
        ("author", "inverseOf", "P2"),
        ("pages", "equivalentProperty", "P3"),
    }
    assert triples(tmp_path / "classes.nt") == {("Writer", "equivalentClass", "C1"), ("Book", "equivalentClass", "C2")}


def test_parts_of_a_name_are_not_asserted_equivalent_to_it(run, tmp_path):
    people().select("given", "family", "phone").write_csv(tmp_path / "a.csv")
    people().select("phone", who=pl.format("{} {}", "given", "family")).write_csv(tmp_path / "b.csv")
    assert run("schema", tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "out.nt")[0] == 0
    (only,) = triples(tmp_path / "out.nt")
    assert re.fullmatch(r"urn:kglink:source:\w+:phone equivalentProperty urn:kglink:target:\w+:phone", " ".join(only))


def test_links_between_rows_may_be_given_as_rdf(tmp_path):
    source, target = tmp_path / "a.csv", tmp_path / "b.csv"
    people().with_row_index("id").write_csv(source)
    hidden(people())[0].with_row_index("id", 500).write_csv(target)
    line = "<urn:kglink:source:{}> <http://www.w3.org/2002/07/owl#sameAs> <urn:kglink:target:{}> .\n"
    (tmp_path / "links.nt").write_text("".join(line.format(row, 500 + row) for row in range(120)))
    found = kglink.match_schemas(source, target, links=tmp_path / "links.nt").matches
    assert set(found.select("source", "target").rows()) == set(hidden(people())[1].items())


def test_the_sheet_that_is_named_is_matched(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        people().select("given", "salary").write_excel(book, "pay")
        people().select("family", "phone").write_excel(book, "calls")
    found = kglink.match_schemas(tmp_path / "a.xlsx", people(), source_sheet="calls").matches
    assert set(found["source"]) == {"family", "phone"}
    with pytest.raises(InputError, match=r"'pay' and .*'calls' could be"):
        kglink.match_schemas(tmp_path / "a.xlsx", people())


def test_an_input_with_no_column_can_be_drawn(tmp_path):
    kglink.match_schemas(pl.DataFrame({"id": ["1"]}), people()).plot(tmp_path / "out.svg")
    assert "salary" in (tmp_path / "out.svg").read_text()


def test_bad_arguments_are_refused_and_nothing_is_written(run, tmp_path):
    inputs = libraries(tmp_path)
    (tmp_path / "links.tsv").write_text("source\ttarget\nno\tsuch\n")
    for arguments, message in [
        (["--plot", tmp_path / "plot.txt"], ".svg"),
        (["--links", tmp_path / "links.tsv"], "None of the links"),
        (["--classes", inputs[0]], "overwritten"),
    ]:
        status, _, error = run("schema", *inputs, "-o", tmp_path / "out.tsv", *arguments)
        assert status == 1
        assert message in error
    assert not (tmp_path / "out.tsv").exists()


def test_an_edited_table_of_properties(tmp_path):
    path = tmp_path / "edited.csv"
    path.write_text(
        "My notes\nSource;Target;Probability;Inverse;why\na;x;0,9;FALSE;\nb;x;0,2;;\nb;y;;TRUE;sure\n", "utf-16"
    )
    assert read_properties(path, graph("a", "b"), graph("x", "y")).rows() == [
        ("a", "x", 0.9, False),
        ("b", "y", 1, True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,title\n", "no column 'source'"),
        ("source,target\nname,titel\n", "row 2 names 'titel'.*Try: title"),
        ("source,target,probability\nname,title,90\n", "row 2 has a probability outside"),
        ("source,target,inverse\nname,title,maybe\n", "row 2 has an unclear 'inverse'"),
    ],
)
def test_a_faulty_table_of_properties_is_refused_by_row(tmp_path, text, message):
    (tmp_path / "edited.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_properties(tmp_path / "edited.csv", graph("name"), graph("title"))


def test_union_ranks_by_values_and_leaves_out_the_query(run, tmp_path):
    people().write_csv(tmp_path / "query.csv")
    hidden(people(seed=1))[0].write_csv(tmp_path / "all.csv")
    people(seed=2).select("given", "phone", "birthday").write_parquet(tmp_path / "some.parquet")
    pl.DataFrame({name: [n / 7 for n in range(50)] for name in people().columns}).write_csv(tmp_path / "numbers.csv")
    (tmp_path / "empty.csv").write_text("given,family\n")
    status, output, _ = run("union", tmp_path / "query.csv", tmp_path)
    ranked = pl.read_csv(output.encode(), separator="\t")
    assert status == 0
    assert [name.split("/")[-1] for name in ranked["table"]] == ["all.csv", "some.parquet", "numbers.csv", "empty.csv"]
    assert ranked["matched_columns"].to_list() == [7, 3, 0, 0]
    assert run("union", tmp_path / "query.csv", tmp_path, "-o", tmp_path / "all.csv")[0] == 1
