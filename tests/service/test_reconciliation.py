"""Every message is checked against the standard's schemas."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from kglink.service.reconcile.ids import Ids
from tests.linking.people import A, B
from tests.linking.test_rules import OURS, SAME_COUNTRY, THEIRS
from tests.service.running import answer
from tests.service.samples import MARKUP, ODD_IRI, P

STANDARD = Path(__file__).parents[3] / "shared/data/specs/reconciliation-0.2"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"

pytestmark = pytest.mark.skipif(not STANDARD.is_dir(), reason="needs ../shared")


def valid(name, message):
    schemas = {path.stem: json.loads(path.read_bytes()) for path in STANDARD.glob("schemas/*.json")}
    registry = Registry().with_resources(
        ((schema.get("$id") or schema["id"]).rstrip("#"), DRAFT7.create_resource(schema)) for schema in schemas.values()
    )
    Draft7Validator(schemas[name], registry=registry).validate(message)
    return message


def reconcile(client, *queries, is_standard=True):
    batch = {
        f"q{number}": {"query": query} if isinstance(query, str) else query for number, query in enumerate(queries)
    }
    if is_standard:
        valid("reconciliation-query-batch", batch)
    results = valid(
        "reconciliation-result-batch", answer(client.post("/reconcile", data={"queries": json.dumps(batch)}))
    )
    assert list(results) == list(batch)
    for found in results.values():
        scores = [candidate["score"] for candidate in found["result"]]
        assert scores == sorted(scores, reverse=True)
        assert all(candidate["id"] and candidate["name"] and candidate["type"] for candidate in found["result"])
        assert not any(candidate["match"] for candidate in found["result"][1:])
    return [found["result"] for found in results.values()]


def best(results):
    return [(found[0]["id"], found[0]["match"]) if found else None for found in results]


def extend(client, ids, *properties):
    asked = valid("data-extension-query", {"ids": ids, "properties": list(properties)})
    return valid("data-extension-response", answer(client.post("/reconcile", data={"extend": json.dumps(asked)})))


def suggest(client, kind, **parameters):
    schema = {"entity": "entities", "type": "types", "property": "properties"}[kind]
    route = answer(client.get("/reconcile"))["suggest"][kind]
    response = client.get(route["service_url"] + route["service_path"], params=parameters | {"spell": "always"})
    return valid(f"suggest-{schema}-response", answer(response))


def ids_in(message):
    return [item["id"] for item in message["result"]]


def test_the_manifest(reader, client_of, linked):
    reconcile(reader, "Ines Varga")
    manifest = valid("manifest", answer(reader.get("/reconcile/")))
    assert manifest["identifierSpace"] == B
    assert {P + "Person", P + "Place"} < {kind["id"] for kind in manifest["defaultTypes"]}
    for_strangers = valid("manifest", answer(client_of(linked, token="t" * 16).get("/reconcile")))
    assert "authentication" in for_strangers and "Person" not in json.dumps(for_strangers)


def test_an_exact_name_or_an_id_finds_its_entity(reader):
    found = reconcile(reader, "Ines Varga", "Varga, Ines", "x8", B + "2", "2", "!!!", "")
    assert best(found) == [("1", True), ("1", True), ("x8", True), ("2", True), ("2", False), ("7", False), None]
    assert found[0][0]["type"] == [{"id": P + "Person", "name": "Person"}]
    assert (
        reader.get("/reconcile", params={"queries": '{"": {"query": "Ines Varga"}}'}).json()[""]["result"] == found[0]
    )


def test_namesakes_match_only_with_a_property_that_parts_them(reader):
    def berg(pid, value):
        return {"query": "Jon Berg", "properties": [{"pid": P + pid, "v": value}]}

    bare, *others = reconcile(
        reader, "Jon Berg", berg("born", "1902-11-23"), berg("born", 1877), berg("place", "Tromsø"),
        berg("place", [{"id": "10", "name": "Szeged"}]), {"properties": [{"pid": P + "id", "v": "0042"}]},
    )  # fmt: skip
    assert {(found["id"], found["match"]) for found in bare[:2]} == {("2", False), ("6", False)}
    assert [found[0]["id"] for found in others] == ["6", "2", "2", "6", "1"]
    assert others[0][0]["match"]


def test_an_entity_that_breaks_a_rule_is_not_offered(empty, client_of):
    empty.link(OURS, THEIRS, require=SAME_COUNTRY, fast=True)
    queries = ({"query": "Newcastle University", "properties": [{"pid": "country", "v": v}]} for v in ("GB", "AU"))
    found = reconcile(client_of(empty, matching=True), *queries)
    assert ["y" in [candidate["id"] for candidate in own] for own in found] == [True, False]


def test_types_and_limits_hold_for_each_query(reader):
    found = reconcile(
        reader,
        {"query": "Neustadt", "type": P + "Place", "type_strict": "should", "limit": 1},
        {"query": "Neustadt", "type": [P + "Place", P + "Unknown"]},
        {"query": "Neustadt", "type": P + "Person"},
        {"query": "Neustadt", "type": P + "Unknown"},
    )
    assert len(found[0]) == 1 and found[0][0]["name"] == "Neustadt" and not found[0][0]["match"]
    assert {"3", "4"} <= {candidate["id"] for candidate in found[1]}
    assert not {"3", "4"} & {candidate["id"] for candidate in found[2]}
    assert found[3] == []


def test_a_type_takes_in_its_subclasses(reader):
    people, beings = reconcile(reader, *({"query": "Ines Varga", "type": P + kind} for kind in ("Person", "Being")))
    assert beings == people and best([beings]) == [("1", True)]
    assert "Neustadt" not in json.dumps(reconcile(reader, {"query": "Neustadt", "type": P + "Being"}))
    offered = ids_in(suggest(reader, "type"))
    assert P + "Agent" in offered and not any(kind.startswith("_:") for kind in offered)
    assert P + "born" in reader.get("/reconcile/properties", params={"type": P + "Being"}).text
    assert P + "born" not in reader.get("/reconcile/properties", params={"type": P + "Place"}).text


def test_data_is_not_read_as_query_syntax(reader):
    texts = ['Suite ("No. 2', "a:b AND [c TO *]", "' OR 1=1 --", "} } DROP ALL #", "\\", "^(.*", "\0", "%s {0}", "~~"]
    found = reconcile(reader, *texts, "Ines Varga")
    assert len(found) == 10 and found[0][0]["id"] == "x8" and best(found)[-1] == ("1", True)


def test_one_odd_query_does_not_fail_the_others(reader):
    odd = [7, {}, {"query": 1931}, {"query": "half \ud83d"}, {"query": "x" * 200_000}, {"query": "a", "limit": -1}]
    odd += [{"query": "a", "properties": [{"pid": P + "place", "v": [None, True, 1e300, {"id": "nowhere"}]}]}]
    assert best(reconcile(reader, *odd, "Ines Varga", is_standard=False))[-1] == ("1", True)


def test_the_standards_own_examples_are_answered(reader):
    examples = list(STANDARD.glob("examples/reconciliation-query-batch/valid/*.json"))
    assert examples
    for example in examples:
        results = answer(reader.post("/reconcile", data={"queries": example.read_text("utf-8")}))
        assert not any("error" in found for found in valid("reconciliation-result-batch", results).values())


@pytest.mark.parametrize(
    ("form", "status"),
    [
        ({"queries": json.dumps({str(n): {"query": "a"} for n in range(101)})}, 413),
        ({"extend": json.dumps({"ids": ["1"] * 1001, "properties": []})}, 413),
        ({"queries": "x" * 2**20}, 413),
        ({"queries": "[" * 100_000}, 400),
        ({"queries": "[]"}, 400),
        ({"extend": "{}"}, 400),
        ({}, 400),
    ],
)
def test_refusals_are_readable_from_an_allowed_origin(reader, form, status):
    response = reader.post("/reconcile", data=form, headers={"Origin": "http://127.0.0.1:3333"})
    assert answer(response, status)["detail"]
    assert response.headers["Access-Control-Allow-Origin"] == "http://127.0.0.1:3333"


def test_suggestions(reader):
    assert ids_in(suggest(reader, "entity", prefix="ines v")) == ["1"]
    assert ids_in(suggest(reader, "entity", prefix="Varg")) == ["1"]
    assert ids_in(suggest(reader, "entity", prefix="x8")) == ["x8"]
    first = suggest(reader, "entity", prefix="")
    second = suggest(reader, "entity", prefix="", cursor=first["cursor"])
    assert len(set(ids_in(first) + ids_in(second))) == 20
    assert suggest(reader, "type", prefix="pers") == {"result": [{"id": P + "Person", "name": "Person"}]}
    assert ids_in(suggest(reader, "property", prefix="stre")) == [f"{P}address\t{P}street"]


def test_extension(reader):
    proposal = answer(reader.get("/reconcile/properties", params={"type": P + "Place", "limit": 5}))
    assert LABEL in [item["id"] for item in valid("data-extension-property-proposal", proposal)["properties"]]
    assert P + "born" not in json.dumps(proposal)
    expected = {
        P + "born": [{"str": "1931-03-04"}],
        P + "place": [{"id": "10", "name": "Szeged"}],
        P + "works": [{"int": 12}],
        P + "isbn": [{"str": "9780141439518"}],
        P + "height": [{"float": 1.72}],
        P + "seen": [{"date": "2020-01-02T03:04:05Z"}, {"str": "2021-01-02T03:04:05"}],
        f"{P}address\t{P}street": [{"str": "Kárász utca 9"}],
        "unknown": [],
    }
    rows = extend(reader, ["1", "nobody"], *({"id": name} for name in expected))["rows"]
    assert rows == {"1": expected, "nobody": {name: [] for name in expected}}
    assert len(extend(reader, ["1"], {"id": P + "seen", "settings": {"limit": "1"}})["rows"]["1"][P + "seen"]) == 1


def test_an_id_survives_being_put_into_a_url_unescaped(reader):
    ((id, _),) = best(reconcile(reader, "Hashim Noor"))
    manifest = answer(reader.get("/reconcile"))
    assert "Hashim Noor" in reader.get(manifest["preview"]["url"].replace("{{id}}", id)).text
    assert reader.get(manifest["view"]["url"].replace("{{id}}", id)).headers["Location"] == ODD_IRI
    assert extend(reader, [id], {"id": LABEL})["rows"][id][LABEL] == [{"str": "Hashim Noor"}]


@pytest.mark.parametrize("prefix", [B, ""])
def test_ids_are_reversible(prefix):
    nodes = [prefix + end for end in ("1", "a:b", "Café", "~YQ", "a b", "100%", "a/b")] + ["urn:x:1", B]
    ids = [Ids(prefix).id(node) for node in nodes]
    assert list(map(Ids(prefix).node, ids)) == nodes
    assert all(id and not re.search(r"[#&+%?\s]", id) for id in ids)


def test_a_preview_is_text_that_only_allowed_origins_can_frame(reader):
    page = reader.get("/reconcile/preview?id=5")
    assert "&lt;b&gt;Eva" in page.text and MARKUP not in page.text and "Szeged" in page.text
    assert page.headers["Content-Security-Policy"].endswith("frame-ancestors 'self' http://127.0.0.1:3333")
    assert reader.get("/reconcile/view?id=https://elsewhere.example/").status_code == 404


def test_a_table_as_the_target(empty, client_of, tmp_path):
    rows = "id,name,year\nr 1,Ines Varga,1931\nr2,Jon Berg,1877\nr3,Kim Ito,1950\n"
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(rows)
    empty.link(tmp_path / "a.csv", tmp_path / "b.csv", fast=True)
    client = client_of(empty, matching=True)
    (id, _), other = best(reconcile(client, "Ines Varga", "r2"))
    assert other == ("r2", True)
    assert extend(client, [id], {"id": "year"})["rows"][id] == {"year": [{"str": "1931"}]}
    assert valid("manifest", answer(client.get("/reconcile")))["identifierSpace"] == empty.links().target_base
    assert "Kim Ito" in client.get("/reconcile/view?id=r3").text


def test_decisions_bind_a_query_that_is_their_entity(project, client_of):
    client = client_of(project, matching=True)

    def scores(query, **more):
        return {one["id"]: (one["score"], one["match"]) for one in reconcile(client, {"query": query, **more})[0]}

    def born(year):
        return [{"pid": P + "born", "v": year}]

    namesake = scores("Ines Varga", properties=born(1999))
    assert scores("Ines Varga")["1"][1]
    project.decide(A + "1", B + "1", "different")
    assert scores("varga, ines")["1"] == scores("Ines Varga", properties=born(1931))["1"] == (0, False)
    assert scores("Ines Varga", properties=born(1999)) == namesake and namesake["1"][0] > 0
    project.decide(A + "3", B + "4", "same")
    assert scores("Neustadt").items() >= {"4": (100, True), "3": (0, False)}.items()
    assert scores(A + "3")["4"] == (100, True) and "4" not in scores("Neustadt", type=P + "Person")
