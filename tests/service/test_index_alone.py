"""`kglink serve --index`: reconciliation with no project and no run."""

import json

from starlette.testclient import TestClient

import kglink
from kglink.service.app import create_index_app
from kglink.service.options import Options
from kglink.service.reconcile.offers import IndexOffer
from tests.linking.people import B, write_inputs
from tests.service.running import answer, until

TERMS = "https://terms.example/"
NAMESAKES = """
b:elder rdfs:label "Johann Strauss" ; p:born "1804-03-14"^^xsd:date ; p:home b:graz .
b:younger rdfs:label "Johann Strauss" ; p:born "1825-10-25"^^xsd:date ; p:home b:linz .
b:graz rdfs:label "Graz" . b:linz rdfs:label "Linz" . b:lanner rdfs:label "Joseph Lanner" ; p:home b:linz .
"""


def test_an_index_alone_answers_and_follows_an_update(tmp_path):
    index = kglink.build_index(write_inputs(tmp_path, "", NAMESAKES)[1], tmp_path / "index").folder
    client = TestClient(create_index_app(IndexOffer(index), Options()), "http://127.0.0.1:8000")

    def found(name, **facts):
        query = {"query": name, "properties": [{"pid": TERMS + key, "v": value} for key, value in facts.items()]}
        return answer(client.post("/reconcile", data={"queries": json.dumps({"q": query})}))["q"]["result"]

    def matches(name, **facts):
        return [candidate["id"] for candidate in found(name, **facts) if candidate["match"]]

    assert answer(client.get("/reconcile"))["identifierSpace"] == B
    assert matches("Joseph Lanner") == ["lanner"]
    assert matches("Johann Strauss") == []
    assert matches("Johann Strauss", born="1825-10-25") == ["younger"]
    assert [found("Johann Strauss", home={"id": town})[0]["id"] for town in ("graz", "linz")] == ["elder", "younger"]
    assert matches("Fanny Hensel") == []
    assert client.get("/api/project").status_code == 404
    assert client.get("/reconcile", headers={"Origin": "https://other.example"}).status_code == 403

    kglink.build_index(write_inputs(tmp_path, "", 'b:hensel rdfs:label "Fanny Hensel" .')[1], index)
    assert until(lambda: matches("Fanny Hensel")) == ["hensel"]
