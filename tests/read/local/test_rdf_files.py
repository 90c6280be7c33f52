import bz2
import gzip
import io
import json
import lzma
import random
import socket
import sys
import zipfile

import polars as pl
import pyoxigraph as ox
import pytest
import rdflib

from kglink.core.errors import InputError
from kglink.core.settings import Settings
from kglink.core.vocabulary import RDF, STRING, XSD
from kglink.io.read import read_graph
from kglink.io.read.lines import _PLAIN_LINE
from kglink.io.read.statements import from_lines, from_quads
from kglink.io.read.streams import zstd

E = "http://example.org/"
TURTLE = f"""@prefix : <{E}> .
:Böhm :name "Böhm"@de-AT, "say \\"hi\\" \\\\ .\\nbye" ; :born "1877"^^<{XSD}gYear> ; :home [ :city "Riga" ] .
"""
EXPECTED = {
    (E + "Böhm", E + "name", "Böhm", RDF + "langString", "de-at"),
    (E + "Böhm", E + "name", 'say "hi" \\ .\nbye', STRING, ""),
    (E + "Böhm", E + "born", "1877", XSD + "gYear", ""),
    (E + "Böhm", E + "home", "_:source1", None, None),
    ("_:source1", E + "city", "Riga", STRING, ""),
}
SYNTAXES = ["ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld"]


def written(extension):
    syntax = ox.RdfFormat.from_extension(extension)
    graph = [ox.NamedNode(E + "graph")] * (extension in ("nq", "trig", "jsonld"))
    return ox.serialize((ox.Quad(*quad.triple, *graph) for quad in ox.parse(TURTLE, ox.RdfFormat.TURTLE)), None, syntax)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


def xml(body, prolog=""):
    return f'{prolog}<rdf:RDF xmlns:rdf="{RDF}" xmlns="{E}">{body}</rdf:RDF>'


def numbered_lines(count):
    return [f'<{E}{n}> <{E}p> "{n}" .\n'.encode() for n in range(count)]


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd.compress,
    "zstd": lambda data: b"\x50\x2a\x4d\x18\4\0\0\0\0\0\0\0" + zstd.compress(data),  # as pzstd writes it
    "zip": lambda data: zipped(dump_ttl=data),
}


@pytest.mark.parametrize("extension", SYNTAXES)
def test_every_syntax_gives_the_same_statements_also_as_windows_saves_it(read, save, extension):
    assert read(save(f"a.{extension}", written(extension))) == EXPECTED
    windows = b"\xef\xbb\xbf" + written(extension).replace(b"\n", b"\r\n")
    assert read(save(f"b [1].{extension.upper()}", windows)) == EXPECTED


@pytest.mark.parametrize("extension", SYNTAXES)
def test_a_file_cut_short_is_an_error(read, save, extension):
    with pytest.raises(InputError, match=f"cut.{extension}"):
        read(save(f"cut.{extension}", written(extension)[:-10]), skip_bad_lines=True)


@pytest.mark.parametrize("extension", PACKERS)
def test_compressed_files(read, save, extension):
    packed = PACKERS[extension](TURTLE.encode())
    assert read(save(f"a.ttl.{extension}", packed)) == EXPECTED
    with pytest.raises(InputError, match="cut short"):
        read(save(f"cut.ttl.{extension}", packed[:-5]))


@pytest.mark.parametrize("syntax", ["rdf", "ttl", "nt"])
def test_owl_files_may_hold_either_syntax(read, save, syntax):
    assert read(save("a.owl", written(syntax))) == EXPECTED


def test_trix_and_rdflib_datasets_keep_their_named_graphs(read, save):
    dataset = rdflib.Dataset()
    dataset.graph(rdflib.URIRef(E + "graph")).parse(data=TURTLE)
    assert read(dataset) == read(rdflib.Graph().parse(data=TURTLE)) == EXPECTED
    assert read(save("a.trix", dataset.serialize(format="trix"))) == EXPECTED


def test_trix_keeps_the_spelling_of_numbers(read, save):
    triple = f'<uri>a:s</uri><uri>a:p</uri><typedLiteral datatype="{XSD}integer">007</typedLiteral>'
    text = f'<TriX xmlns="http://www.w3.org/2004/03/trix/trix-1/"><graph><triple>{triple}</triple></graph></TriX>'
    assert read(save("a.trix", text)) == {("a:s", "a:p", "007", XSD + "integer", "")}
    assert rdflib.NORMALIZE_LITERALS


def test_standard_input_needs_a_format(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TURTLE.encode()))))
    with pytest.raises(InputError, match="--target-format"):
        read("-", side="target")
    assert read("-", input_format="Turtle") == EXPECTED


def test_parts_keep_their_blank_nodes_apart(read, save, notes, tmp_path):
    parts = {f"{city}_ttl": f'<{E}{city}> <{E}at> _:b0 . _:b0 <{E}city> "{city}" .' for city in ("Riga", "Lima")}
    for name, content in (parts | {"README_txt": "Hello", "_hidden_ttl": "junk"}).items():
        save("dump/" + name.replace("_", "."), content)
    rows = read(tmp_path / "dump")
    assert len({subject for subject, predicate, *_ in rows if predicate == E + "city"}) == 2
    assert "README.txt" in notes[0]
    assert read(tmp_path / "dump/*.ttl") == read(save("dump.zip", zipped(**parts, LICENCE="Free"))) == rows


def test_a_blank_node_torn_between_parts_is_reported(read, save, notes, tmp_path):
    save("1.nt", f"<{E}a> <{E}at> _:b7 .\n"), save("2.nt", f'_:b7 <{E}city> "Riga" .\n')
    read(tmp_path)
    assert "_:b7" in notes[0]


def test_the_two_sides_share_no_blank_node(read, save):
    path = save("a.nt", f'_:b0 <{E}city> "Riga" .\n')
    assert read(path, side="source").isdisjoint(read(path, side="target"))


def test_blank_labels_and_triple_order_leave_no_trace(read, save):
    def shuffled(seed):
        rng = random.Random(seed)
        labels = rng.sample(range(1000), 40)
        lines = [f"<{E}{n}> <{E}p> _:b{labels[n]} .\n_:b{labels[n]} <{E}p> _:b{labels[n + 20]} .\n" for n in range(20)]
        return "".join(rng.sample(lines, len(lines)))

    assert read(save("a.nt", shuffled(1))) == read(save("b.nt", shuffled(2)))


def test_relative_iris_do_not_depend_on_the_folder(read, save, notes):
    text = f'<#1> <{E}name> "Oslo" .'
    rows = read(save("here/a.ttl", text))
    assert rows == read(save("there/b.ttl", text)) == {("https://source.invalid/#1", E + "name", "Oslo", STRING, "")}
    assert "relative IRIs" in notes[0]
    assert rows.isdisjoint(read(save("a.ttl", text), side="target"))


@pytest.mark.parametrize("bases", [{}, {"source_base": E + "a/", "target_base": E + "b/"}])
def test_relative_iris_go_under_each_inputs_own_base(save, bases):
    path, settings = save("a.ttl", f'<1> <{E}name> "Oslo" .'), Settings(**bases)
    names = [read_graph(path, settings.reading_at(position)).nodes.item() for position in range(4)]
    assert len(set(names)) == 4
    assert not bases or names[:3] == [E + "a/1", E + "b/1", E + "b/3/1"]


def test_a_base_must_be_an_iri_and_yields_to_the_files_own(read, save):
    path = save("a.ttl", f"@base <{E}> . <a> <p> <b> .")
    assert read(path, base="https://other.example/") == {(E + "a", E + "p", E + "b", None, None)}
    with pytest.raises(InputError, match="--source-base"):
        read(path, base="no base")


def test_triple_terms_and_formulas_are_not_asserted(read, save):
    quoted = read(save("a.trig", f'@prefix : <{E}> . :g {{ << :a :name "x >> ." >> :by :b . :a :name "y"@ar--rtl }}'))
    assert {row for row in quoted if not row[0].startswith("_:")} == {
        (E + "a", E + "name", "y", RDF + "langString", "ar")
    }
    assert len(quoted) == 3
    formula = read(save("a.n3", f'@prefix : <{E}> . :b :doubts {{ :a :name "x" }} .'))
    assert [row[1] for row in formula] == [E + "doubts"]


def test_from_quads_takes_triples_and_quads_alike():
    node = ox.NamedNode(E + "a")
    texts = ["", " ", '"', "\\", '" .', '"@en', "\x00\t\r\ufffe😀", "<a>", "\\u0041"]
    quads = [kind(node, node, ox.Literal(text)) for text in texts for kind in (ox.Triple, lambda *t: ox.Quad(*t, node))]
    assert from_quads(quads)["object"].to_list() == [text for text in texts for _ in range(2)]
    assert from_quads([]).is_empty()


@pytest.mark.parametrize(
    "bad", [b"<http://a/x|y> <http://a/p> <http://a/o> .", b'<a:s> <a:p> "open .', b'<a:s> <a:p> "\xff" .']
)
def test_a_bad_line_is_named_or_skipped_with_no_good_line_lost(read, save, notes, bad, monkeypatch):
    monkeypatch.setattr("kglink.io.read.lines._BLOCK", 1000)
    lines = numbered_lines(99)
    path = save("a.nt", b"".join([*lines[:49], bad + b"\n", *lines[49:]]))
    with pytest.raises(InputError, match=r"a\.nt, line 50: .*--skip-bad-lines"):
        read(path)
    assert len(read(path, skip_bad_lines=True)) == 99
    assert notes == [f"Skipped 1 bad line(s) in {path}: line 50."]


def test_skipping_keeps_the_lines_of_joined_files_and_hides_no_cut(read, save, notes):
    joined = b"".join(b"\xef\xbb\xbf" + line for line in numbered_lines(3))
    assert (len(read(save("a.nt", joined), skip_bad_lines=True)), notes) == (3, [])
    with pytest.raises(InputError, match="cut short"):
        read(save("a.nt", joined + b"<http://example."), skip_bad_lines=True)


def test_lines_that_skip_the_parser_are_read_as_it_would_read_them():
    rng = random.Random(0)
    lines = [f'<{E}a?b#c> <urn:x:p> "é\\u00e9\\n"@en-GB .', f'_:a <{E}p> "1"^^<{E}t> .', f"<{E}%41> <{E}p> <{E}é> ."]
    marks = [*' \t"\\#%<>[]|:@-._/0Dué\x7f\ue000', ""]
    spots = [(line, rng.randrange(len(line))) for line in lines * 5000]
    mutants = pl.Series([line[:at] + rng.choice(marks) + line[at + rng.randrange(2) :] for line, at in spots])
    plain = mutants.filter(mutants.str.contains(_PLAIN_LINE["nt"]))
    assert 1000 < len(plain) < len(mutants)
    assert from_lines(plain).equals(from_quads(ox.parse("\n".join(plain), ox.RdfFormat.N_TRIPLES)))


@pytest.mark.parametrize(("encoding", "text"), [("ISO-8859-1", "Böhm"), ("UTF-16", "Böhm"), ("Shift_JIS", "東京")])
def test_rdf_xml_is_read_in_the_encoding_that_it_declares(read, save, encoding, text):
    entities = f"<!ENTITY e '{E}'><!ENTITY a '&e;a'><!ENTITY q '\">'>"
    prolog = f"<?xml version='1.0' encoding='{encoding}'?>\n<!DOCTYPE rdf:RDF [{entities}]>"
    document = xml(f'<rdf:Description rdf:about="&a;"><name>{text}</name></rdf:Description>', prolog)
    assert read(save("a.rdf", document.encode(encoding))) == {(E + "a", E + "name", text, STRING, "")}


def test_rdf_xml_as_editors_save_it(read, save):
    body = '<rdf:Description rdf:about="a:s" xml:lang="de"><name xml:lang=""><![CDATA[é]]></name></rdf:Description>'
    document = xml(body, '<?xml version="1.0" encoding="ISO-8859-1"?>').encode("utf-8-sig")
    assert read(save("a.owl", document)) == {("a:s", E + "name", "é", RDF + "langString", "und")}


def test_json_ld_keys_that_are_ignored_are_named(read, save, notes):
    context = {"name": {"@id": E + "name", "@container": "@language"}}
    assert len(read(save("a.jsonld", json.dumps({"@context": context, "name": {"en": "Oslo"}, "born": 1})))) == 1
    assert "maps: born." in notes[0]


def test_json_ld_takes_its_context_from_the_user(read, save):
    context = save("context.jsonld", json.dumps({"@context": {"name": E + "name", "id": "@id"}}))
    expected = {(E + "a", E + "name", "Oslo", STRING, "")}
    for own in ({"@context": E + "context"}, {"@context": [{"@import": E + "context"}]}, {}):
        path = save("a.json" if own else "a.jsonld", json.dumps([own | {"id": E + "a", "name": "Oslo"}]))
        assert read(path, context=context) == read(save("b.json", path.read_text()), context=context) == expected
        with pytest.raises(InputError, match="--context"):
            read(path)


def test_a_file_cannot_have_another_file_or_a_url_opened(read, save):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for address in (f"http://127.0.0.1:{server.getsockname()[1]}/", save("secret", '{"@context": {}}').as_uri()):
            body = f'<rdf:Description rdf:about="{E}a"><name>&x;</name></rdf:Description>'
            for extension in ("rdf", "trix"):
                with pytest.raises(InputError, match="never opens"):
                    read(save(f"a.{extension}", xml(body, f'<!DOCTYPE r [<!ENTITY x SYSTEM "{address}">]>')))
            with pytest.raises(InputError, match="fetches nothing"):
                read(save("a.jsonld", json.dumps({"@context": address, "@id": E})))
            assert read(save("b.rdf", xml(body.replace("&x;", "x"), f'<!DOCTYPE r SYSTEM "{address}">')))
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", "", "holds no triples"),
        ("a.rdf", "", "empty"),
        ("a.ttl", TURTLE + "\n:a :b", "a.ttl, line 4"),
        ("a.ttl", TURTLE.encode("utf-16"), "UTF-16"),
        ("a.ttl", TURTLE.encode("latin-1"), "line 2.*UTF-8"),
        ("a.rdf", xml("<a>é</a>").encode("latin-1"), "encoding"),
        ("a.rdf", "<html><body>Not found</body></html>", "<html>, not RDF/XML"),
        ("a.owl", f'<Ontology xmlns="http://www.w3.org/2002/07/owl#" xmlns:rdf="{RDF}"/>', "OWL/XML"),
        ("a.owl", f"Prefix(:=<{E}>)", "functional"),
        ("a.numbers", "x", "Save it as .xlsx"),
        ("a.n3", "?x <a:p> <a:o> .", "a.n3"),
        ("a.trix", "<TriX><graph><triple/></graph></TriX>", "a.trix"),
        ("a.jsonld", '{"a":\n', "line 2"),
        ("a.jsonld", '{"@context": {"id": "@id"}, "id": "http://a/x y", "a:p": 1}', "x y' is not a valid id"),
        ("a.jsonld", '{"a:p": {"@value": "x", "@language": "en_US"}}', "en_US"),
        ("a.dat", "x", "--source-format"),
        ("a.tar.gz", "x", "Unpack"),
    ],
)
def test_bad_files_get_a_message(read, save, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content))


def test_missing_and_unknown_inputs_get_a_message(read, save, tmp_path):
    for data, message in [(tmp_path / "a.ttl", "no file"), ("", "no file"), (tmp_path, "holds no file"), (3, "int")]:
        with pytest.raises(InputError, match=message):
            read(data)
    save("a.ttl", TURTLE), save("b.csv", "id\n1\n")
    with pytest.raises(InputError, match="both tables and RDF"):
        read(tmp_path)
    assert read(tmp_path, input_format="ttl") == EXPECTED


@pytest.mark.parametrize("extension", ["ttl", "nt"])
def test_a_five_megabyte_literal_is_kept(read, save, extension):
    (row,) = read(save(f"a.{extension}", f'<{E}a> <{E}p> "{"ACGT" * 1_300_000}" .\n'))
    assert len(row[2]) == 5_200_000


def test_turtle_may_start_with_one_triple_a_line_and_go_on_otherwise(read, save, monkeypatch):
    monkeypatch.setattr("kglink.io.read.lines._BLOCK", 500)
    lines = b"".join(numbered_lines(200)).decode()
    text = f'_:b <{E}p> "first" .\n{lines}_:b <{E}q> """\n{lines * 3}""" .\n'
    rows = read(save("a.ttl", text))
    assert rows == read(save("b.ttl", f"@prefix : <{E}> .\n{text}"))
    assert len(rows) == 202
    with pytest.raises(InputError, match="line 804"):
        read(save("c.ttl", text + "oops oops ."))


@pytest.mark.parametrize("extension", ["ttl", "trig", "n3", "rdf", "jsonld"])
def test_declared_prefixes_are_kept(save, extension):
    content = {
        "rdf": f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:ex="{E}"><ex:Thing rdf:about="{E}a"/></rdf:RDF>',
        "jsonld": json.dumps({"@context": {"ex": E}, "@id": "ex:a", "ex:name": "A"}),
    }.get(extension, f"<{E}a> <{E}b> 1 .\n@prefix ex: <{E}> .\nex:a ex:name 'A' .")
    assert read_graph(save(f"data.{extension}", content)).prefixes["ex"] == E


@pytest.mark.parametrize("chunk", [1, 7, 2**20])
def test_comments_and_cdata_may_divide_a_literal(read, save, monkeypatch, chunk):
    monkeypatch.setattr("kglink.io.read.xml.MEGABYTE", chunk)
    text = "R<!-- <![CDATA[ -->&amp;<?note <!-- ?>D <![CDATA[<!-- &amp; -->]]><![CDATA[]]>&e;"
    document = xml(
        f'<rdf:Description rdf:about="a:s"><name>{text}</name></rdf:Description>', '<!DOCTYPE r [<!ENTITY e "!">]>'
    )
    assert read(save("a.rdf", document)) == {("a:s", E + "name", "R&D <!-- &amp; -->!", STRING, "")}
