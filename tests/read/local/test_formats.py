"""The formats of the field: OBO, and those that are written in JSON."""

import json

import pyoxigraph as ox
import pytest

from kglink.core.errors import InputError
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import SKOS, TYPE
from kglink.io.read import read_pairs
from kglink.io.read.plain_tables import read_any

E, OBO = "http://example.org/", "http://purl.obolibrary.org/obo/"
OWL_FORM = rf"""
@prefix obo: <{OBO}> . @prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
obo:X_1 a owl:Class ; oio:id "X:1" ; rdfs:label "fin {{ray}}" ; obo:IAO_0000115 "A \"rod\" ! of bone." ;
    oio:hasExactSynonym "ray" ; oio:hasBroadSynonym "bone" ; oio:hasNarrowSynonym "spine" ;
    oio:hasRelatedSynonym "rod" ; oio:hasDbXref "Y:7" ; oio:hasOBONamespace "fish" ; <{E}size> "2" ;
    rdfs:subClassOf <{E}2>, [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:X_3 ] .
obo:X_3 a owl:Class ; oio:id "X:3" ; owl:deprecated true ; obo:IAO_0100001 obo:X_1 ; oio:hasOBONamespace "fish" .
"""
OBO_FORM = rf"""format-version: 1.2
default-namespace: fish
idspace: EX {E} "ours"

[Term]
id: X:1
! a comment
name: fin {{ray}} {{source="Z:1"}} ! another
def: "A \"rod\" ! of bone." [Z:2]
synonym: "ray" EXACT plural []
synonym: "bone" BROAD []
narrow_synonym: "spine" []
synonym: "rod" []
xref: Y:7 "the same"
property_value: EX:size "2" xsd:string
is_a: EX:2 ! bone
intersection_of: part_of X:3
relationship: part_of X:3 ! fin

[Term]
id: X:3
is_obsolete: true
replaced_by: X:1

[Typedef]
id: part_of
xref: BFO:0000050"""
NAMESPACE = {"pred": "http://www.geneontology.org/formats/oboInOwl#hasOBONamespace", "val": "fish"}
SYNONYMS = {"Exact": "ray", "Broad": "bone", "Narrow": "spine", "Related": "rod"}
RAY = {
    "definition": {"val": 'A "rod" ! of bone.'},
    "synonyms": [{"pred": f"has{scope}Synonym", "val": text} for scope, text in SYNONYMS.items()],
    "xrefs": [{"val": "Y:7"}],
    "basicPropertyValues": [NAMESPACE, {"pred": E + "size", "val": "2"}],
}
FIN = {"deprecated": True, "basicPropertyValues": [NAMESPACE, {"pred": OBO + "IAO_0100001", "val": OBO + "X_1"}]}
GRAPH_FORM = {
    "nodes": [
        {"id": OBO + "X_1", "type": "CLASS", "lbl": "fin {ray}", "meta": RAY},
        {"id": OBO + "X_3", "type": "CLASS", "meta": FIN},
    ],
    "edges": [
        {"sub": OBO + "X_1", "pred": "is_a", "obj": E + "2"},
        {"sub": OBO + "X_1", "pred": OBO + "BFO_0000050", "obj": OBO + "X_3"},
    ],
}


def values(rows):
    return {row[:3] for row in rows}


def test_obo_and_obo_graphs_give_the_statements_of_owl(read, save):
    owl = read(save("a.ttl", OWL_FORM))
    assert read(save("a.json", json.dumps({"graphs": [GRAPH_FORM]}))) == owl
    for content in (OBO_FORM, OBO_FORM.replace("\n", "\r\n").encode("utf-8-sig")):
        assert {row for row in read(save("a.obo", content)) if row[0] != OBO + "BFO_0000050"} == owl


RECORDS = [
    {"id": 1, "name": "Tromsø", "tags": ["a", "b"], "at": {"lat": 69.5}, "port": True, "note": None},
    {"id": "x", "name": " Oslo", "tags": "a", "streets": [{"n": 1.0}, {"n": 12345678901234567890}]},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps(RECORDS, ensure_ascii=False).encode("utf-16")),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig")),
        ("a.json", json.dumps({"count": 2, "errors": [{"code": 0}], "page": {"items": RECORDS}})),
        ("a.json", json.dumps({row["id"]: {key: row[key] for key in list(row)[1:]} for row in RECORDS})),
        ("a.json", json.dumps({key: dict(enumerate(r.get(key) for r in RECORDS)) for key in RECORDS[0] | RECORDS[1]})),
    ],
)
def test_json_records_are_a_table(read, save, name, content):
    assert values(read(save(name, content))) == {
        *(("1", *cell) for cell in [("name", "Tromsø"), ("tags", "a"), ("tags", "b"), ("at.lat", "69.5")]),
        *(("x", *cell) for cell in [("name", "Oslo"), ("tags", "a"), ("streets.n", "1")]),
        ("1", "port", "true"),
        ("x", "streets.n", "12345678901234567890"),
    }


def test_among_several_lists_the_user_chooses(read, save):
    path = save("a.json", json.dumps({"id": 1, "name": "Emma", "authors": [{"id": 2, "name": "Austen"}]}))
    with pytest.raises(InputError, match="--source-sheet"):
        read(path)
    assert values(read(path, sheet="authors")) == {("2", "name", "Austen")}
    assert ("1", "authors.name", "Austen") in values(read(path, sheet="."))


def test_records_serve_as_pairs_and_need_no_ids_to_have_their_columns_matched(save):
    path = save("a.json", json.dumps([{"source": "a", "target": "b"}, {"source": "c", "target": "d"}]))
    assert read_pairs(path).rows() == [("a", "b"), ("c", "d")]
    assert read_any(path, ReadOptions(where="source = 'c'")).nodes.to_list() == ["2"]
    assert not read_any(save("b.json", json.dumps({"@id": E, E: 1})), ReadOptions()).is_table


def test_a_geojson_feature_is_a_row_with_a_place(read, save):
    shapes = {
        "point": {"type": "Point", "coordinates": ["10.75", 59.9, 23]},
        "island": {"type": "Polygon", "coordinates": [[[178, -16], [-179, -16], [-179, -18], [178, -18], [178, -16]]]},
        "metres": {"type": "Point", "coordinates": [530000, 180000]},
        "nowhere": None,
    }
    features = [
        {"type": "Feature", "id": name, "geometry": shape, "properties": None} for name, shape in shapes.items()
    ]
    features.append({"type": "Feature", "id": 4, "geometry": None, "properties": {"ID": "own", "name": "Oslo"}})
    collection = json.dumps({"type": "FeatureCollection", "features": features})
    for name, content in {
        "a.geojson": collection,
        "a.json": collection,
        "a.ndjson": "\n".join(map(json.dumps, features)),
    }.items():
        assert values(read(save(name, content))) == {
            ("point", "geometry.latitude", "59.9"),
            ("point", "geometry.longitude", "10.75"),
            ("island", "geometry.latitude", "-17"),
            ("island", "geometry.longitude", "179.5"),
            ("own", "name", "Oslo"),
        }


def test_jskos_is_skos(read, save, notes):
    concepts = [
        {"uri": E + "1", "prefLabel": {"de": "Fische", "-": ""}, "altLabel": {"en": ["fish"]}, "notation": ["01.10"]},
        {"uri": E + "2", "prefLabel": {"de": "Haie"}, "broader": [{"uri": E + "1"}, None]},
    ]
    skos = f"""@prefix : <{SKOS}> .
        <{E}1> a :Concept ; :prefLabel "Fische"@de ; :altLabel "fish"@en ; :notation "01.10" .
        <{E}2> a :Concept ; :prefLabel "Haie"@de ; :broader <{E}1> ."""
    named = [concept | {"@context": "https://gbv.github.io/jskos/context.json"} for concept in concepts]
    lines = read(save("a.ndjson", "\n".join(map(json.dumps, concepts))))
    assert lines == read(save("a.json", json.dumps(named))) == read(save("a.ttl", skos))
    assert notes == []


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.srj", None), ("a.json", None), ("a.srx", None), ("a.xml", None), ("a.tsv", None), ("a.csv", "sparql")],
)
def test_the_rows_that_a_query_gives_for_one_entity_are_joined(read, save, name, format):
    rows = f'("Oslo"@no <{E}1> 7) ("Kristiania, \\"by\\"" <{E}1> 7) ("Riga" <{E}2> UNDEF)'
    solutions = ox.Store().query(f"SELECT ?name ?town ?id {{ VALUES (?name ?town ?id) {{ {rows} }} }}")
    path = save(name, solutions.serialize(format=ox.QueryResultsFormat.from_extension(name[2:])))
    assert values(read(path, input_format=format)) == {
        (E + "1", "name", "Oslo"),
        (E + "1", "name", 'Kristiania, "by"'),
        (E + "1", "id", "7"),
        (E + "2", "name", "Riga"),
    }


@pytest.mark.parametrize("context", ["https://schema.org", "http://schema.org/", ["https://schema.org/", {"x": E}]])
def test_the_context_of_schema_org_is_known(read, save, context):
    person = {"@context": context, "id": E + "1", "@type": "Person", "name": "Ada", "sameAs": [E + "2", "not known"]}
    assert {row[1:4] if row[3] is None else row[1:3] for row in read(save("a.json", json.dumps(person)))} == {
        (TYPE, "http://schema.org/Person", None),
        ("http://schema.org/name", "Ada"),
        ("http://schema.org/sameAs", E + "2", None),
        ("http://schema.org/sameAs", "not known"),
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obo", "<html>", "line 1"),
        ("a.obo", "[Term]\nname: x", "no id"),
        ("a.obo", '[Term]\nid: X:1\ndef: "cut sh', "at X:1"),
        ("a.obo", "[Term]\nid: X:1|2", "no valid IRI"),
        ("a.obo", "[Term]\nid: X:1\nname: é".encode("latin-1"), "UTF-8"),
        ("a.json", '{"graphs": [{"nodes": [{"lbl": "x"}]}]}', "not valid OBO Graphs"),
        ("a.jsonl", '{"id": 1}\n{"id": 2', "line 2"),
        ("a.json", "", "no rows"),
        ("a.json", "[]", "no rows"),
        ("a.json", "[[1, 2]]", "item 1 is no record"),
        ("a.json", '[{"name": "x"}]', "no column 'id'.*row number"),
        ("a.json", '[{"id": "\\ud83d"}]', "half of a character"),
        ("a.json", '{"head": {}, "boolean": true}', "ASK"),
        ("a.srj", '{"head": {"vars": ["a"]}, "results": {"bindings": []}}', "no rows"),
        ("a.srj", '{"head": {"vars": ["a"]}, "results": {"bindings": [{"a": 1}]}}', "not valid SPARQL results"),
        ("a.srx", "", "no rows"),
        ("a.csv", f"id,name\n{E},a\n{E},b\n", "--source-format sparql"),
    ],
)
def test_bad_files_get_a_message(read, save, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content))
