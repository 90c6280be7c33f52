"""SSSOM and the OAEI Alignment format, written and read."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from unittest.mock import Mock

import polars as pl
import pytest
import rdflib

import kglink
from kglink.core.errors import InputError, OutputError
from kglink.core.links import LINK_COLUMNS, Links
from kglink.core.vocabulary import SAME_AS, SKOS
from kglink.io.read.pairs import read_labels, read_pairs
from kglink.io.write import check_destination, write_links
from kglink.io.write.sssom import dump_decisions

A, B = "https://a.example/", "https://b.example/"
PAIRS = [
    ("http://purl.obolibrary.org/obo/GO_0008150", "urn:isbn:0451450523"),
    (A + "id/1?x=1&y=2", B + "onto#AC/DC_(band),'s"),
    (A + "id/2;=1+1", B + "%C3%A9"),
]
# The `sssom` package pins many others, so it may live in an environment of its own.
SSSOM_PYTHON = os.environ.get("KGLINK_SSSOM_PYTHON") or (find_spec("sssom") and sys.executable)
CHECK = """
import sys
from sssom.parsers import parse_alignment_xml, parse_sssom_table
from sssom.validators import validate
*tables, alignment = sys.argv[1:]
sets = [parse_sssom_table(path) for path in tables]
for found in sets:
    validate(found)
for found in [*sets, parse_alignment_xml(alignment, prefix_map=sets[0].converter)]:
    for row in found.df.to_dict("records"):
        ends = (found.converter.expand(row[end]) for end in ("subject_id", "object_id"))
        print(*ends, row.get("predicate_modifier") or "-")
"""
SSSOM = f"""# curie_map:
#   a: {A}
#   b: "{B}"
# creator_id:
# - orcid:0000-0000-0000-0000
subject_id\tsubject_label\tpredicate_id\tpredicate_modifier\tobject_id
a:1\tNA\towl:sameAs\t\tb:1
a:2\tno\tskos:exactMatch\tNot\tb:2
a:3\t\tskos:broadMatch\tNot\tb:3
a:4\t\towl:differentFrom\t\tb:4
\tplain text\trdfs:seeAlso\t\tb:5
"""
CELL = '<map><Cell cid="1"><entity1 rdf:resource="a:{0}"/><entity2 rdf:resource="b:{0}"/>{1}</Cell></map>'
ALIGNMENT = """<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
    xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment><uri1>a</uri1>{}</Alignment></rdf:RDF>"""


def links(pairs, predicate=SAME_AS):
    rows = [(source, target, 0.87549, "=cmd|x\n#y", None, predicate) for source, target in pairs]
    return Links(pl.DataFrame(rows, LINK_COLUMNS, orient="row"))


def write_decisions(path):
    verdicts = pl.Series(["same", "different", "same"])
    table = links(PAIRS).table.with_columns(verdict=verdicts, who=pl.lit("@kim"), at=pl.lit("2027-01-04T02:00:00Z"))
    with path.open("wb") as stream:
        dump_decisions(Links(table), stream)


@pytest.mark.parametrize("name", ["l.sssom.tsv", "l.align.rdf"])
@pytest.mark.parametrize("pairs", [[*PAIRS, (A + "東京", B + "Café/1")], []])
def test_links_read_back_the_same(tmp_path, name, pairs):
    progress = Mock()
    write_links(links(pairs), [tmp_path / name], progress)
    assert sorted(read_pairs(tmp_path / name).select("source", "target").rows()) == sorted(pairs)
    assert progress.note.called == bool(pairs and "sssom" in name)
    with pytest.raises(OutputError, match="as links"):
        check_destination(tmp_path / name, table_only=True)


@pytest.mark.parametrize("name", ["l.sssom.tsv", "l.align.rdf"])
@pytest.mark.parametrize("predicate", [SKOS + "closeMatch", SKOS + "exactMatch", A + "is?a&b;c"])
def test_a_chosen_predicate_reads_back(tmp_path, name, predicate):
    write_links(links(PAIRS, predicate), [tmp_path / name])
    found = read_pairs(tmp_path / name).select("source", "target", "predicate")
    assert sorted(found.rows()) == [(*pair, predicate) for pair in sorted(PAIRS)]


def test_sssom_follows_the_rules_that_its_validator_does_not_check(tmp_path):
    write_decisions(path := tmp_path / "d.sssom.tsv")
    text = path.read_text()
    assert "#license: https://w3id.org/sssom/license/unspecified\n" in text
    assert "://" not in text.partition("subject_id")[2]
    assert not re.search(r"(^|[;\t\n])\"?[=+@-]", text)
    assert sorted(read_labels(path).rows()) == [(*pair, pair != PAIRS[1]) for pair in PAIRS]


def test_an_alignment_is_also_rdf(tmp_path):
    write_links(links(PAIRS, SKOS + "exactMatch"), [path := tmp_path / "l.align.rdf"])
    entity = rdflib.URIRef("http://knowledgeweb.semanticweb.org/heterogeneity/alignment#entity1")
    assert set(map(str, rdflib.Graph().parse(path).objects(None, entity))) == {source for source, _ in PAIRS}


@pytest.mark.skipif(not SSSOM_PYTHON, reason="needs the sssom package, or KGLINK_SSSOM_PYTHON")
def test_the_sssom_package_reads_every_row(tmp_path):
    files = [tmp_path / name for name in ("l.sssom.tsv", "d.sssom.tsv", "l.align.rdf")]
    write_links(links(PAIRS, SKOS + "exactMatch"), files[::2])
    write_decisions(files[1])
    environment = os.environ | {"PYSTOW_HOME": str(tmp_path)}
    done = subprocess.run([SSSOM_PYTHON, "-c", CHECK, *files], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    expected = [(*pair, "-") for pair in PAIRS * 3]
    expected[1] = (*PAIRS[1], "Not")
    assert sorted(tuple(line.split()) for line in done.stdout.splitlines()) == sorted(expected)


@pytest.mark.parametrize("saved", ["whole", "by a spreadsheet", "in two files"])
def test_sssom_as_labels(tmp_path, saved):
    text, (top, table) = SSSOM, re.split("(?=subject_id)", SSSOM)
    if saved == "by a spreadsheet":
        text = "\ufeff" + top.replace(f'#   b: "{B}"', f'"#   b: ""{B}"""').replace("\n", "\t\t\t\t\r\n") + table
    elif saved == "in two files":
        (tmp_path / "a.sssom.yml").write_text(top.replace("# ", ""))
        text = table
    (path := tmp_path / "a.sssom.tsv").write_bytes(text.encode())
    assert read_labels(path).rows() == [(A + number, B + number, number == "1") for number in "124"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("b:1", "c:1", "row 7: the prefix of 'c:1'"), ("Not", "Maybe", "'Maybe'"), ("# - orcid", "# [", "YAML")],
)
def test_unclear_sssom_is_refused(tmp_path, old, new, message):
    (path := tmp_path / "a.sssom.tsv").write_text(SSSOM.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_pairs(path)


def test_alignments_as_other_tools_write_them(tmp_path):
    cells = [
        '<relation> = </relation><measure rdf:datatype="xsd:float">0.5</measure>',
        f"<relation>{SAME_AS}</relation>",
        "<relation>&lt;</relation>",
        "<relation>%</relation>",
    ]
    (path := tmp_path / "a.xml").write_text(ALIGNMENT.format("".join(map(CELL.format, "1234", cells))), "utf-16")
    progress = Mock()
    assert read_pairs(path, progress=progress).rows() == [("a:1", "b:1", 0.5), ("a:2", "b:2", 1.0)]
    assert "2 of 4 pairs" in progress.note.call_args.args[0]
    assert read_labels(path).filter(label=False).rows() == [("a:4", "b:4", False)]
    path.write_text('<!DOCTYPE x [<!ENTITY e SYSTEM "other.txt">]>' + ALIGNMENT.format(CELL.format("1", "&e;")))
    with pytest.raises(InputError, match="never opens"):
        read_pairs(path)


def test_rows_that_were_written_as_iris_are_seeds_again(tmp_path):
    table = pl.DataFrame({"id": ["a b/1", "2"], "name": ["Ines Varga", "Jon Berg"]})
    write_links(Links(links([("a b/1", "2")]).table, "urn:kglink:source:", B), [path := tmp_path / "s.sssom.tsv"])
    result = kglink.link(table, table, seeds=path, target_base=B, fast=True)
    assert ("a b/1", "2") in result.to_polars().select("source", "target").rows()
