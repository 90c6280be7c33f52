import threading

import polars as pl
import pyoxigraph as ox
import pytest
from jsonschema import validate

from kglink.core.graph import STATEMENTS, Graph
from kglink.core.vocabulary import SAME_AS, STRING, TYPE
from kglink.project.facts import Directory
from kglink.service import latest
from tests.linking.people import A, B, write_inputs
from tests.project.weeks import KIM, person
from tests.remote.servers import PASSWORD, USER
from tests.service.running import answer, ended, loaded, until
from tests.service.samples import SOURCE, TARGET, P


def pairs(page):
    return [(row["source"].removeprefix(A), row["target"].removeprefix(B)) for row in page["rows"]]


def decide(client, source, target, verdict, status=201):
    decision = {"source": A + source, "target": B + target, "verdict": verdict, "who": "kim"}
    return answer(client.post("/api/decisions", json=decision), status)


def in_own_store(project):
    store = ox.Store.read_only(str(project.folder / "store"))
    quads = store.quads_for_pattern(None, None, None, ox.NamedNode("urn:kglink:links"))
    return [(quad.subject.value, quad.object.value) for quad in quads]


def test_a_new_project_says_what_is_missing(empty, client_of):
    client = client_of(empty, matching=True)
    assert answer(client.get("/api/health")) == {"status": "ok"}
    assert answer(client.get("/api/project"))["run"] is None
    for path in ("/api/links", "/api/queue", "/api/explain?source=a", "/api/overview", "/reconcile"):
        assert "no run yet" in answer(client.get(path), 409)["detail"]
    assert "Give a source" in answer(client.post("/api/jobs", json={}), 400)["detail"]


def test_paging_through_the_links(reader, linked):
    pages = [answer(reader.get("/api/links", params={"limit": 20, "offset": offset})) for offset in (0, 20, 40, 60)]
    assert [row for page in pages for row in page["rows"]] == linked.links().table.to_dicts()
    assert pages[-1] == {"total": len(linked.links()), "rows": []}
    assert pairs(answer(reader.get("/api/links", params={"search": "ines VAR"}))) == [("1", "1")]
    assert pairs(answer(reader.get("/api/links", params={"search": ".*("}))) == []


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("links?limit=10001", 422),
        ("links?offset=-1", 422),
        ("links?run=9", 409),
        ("explain", 404),
        ("explain?source=nobody", 404),
        ("jobs/" + "9" * 400, 404),
        ("downloads/project.sqlite", 422),
    ],
)
def test_a_bad_request_gets_a_message(reader, path, status):
    assert isinstance(answer(reader.get(f"/api/{path}"), status)["detail"], str)


def test_every_refusal_is_as_the_description_says(reader):
    described = answer(reader.get("/openapi.json"))
    refusal = answer(reader.get("/api/links?limit=x"), 422)
    for methods in described["paths"].values():
        for route in methods.values():
            stated = route["responses"].get("422", route["responses"]["4XX"])["content"]
            for content in stated.values():
                validate(refusal, content["schema"] | {"components": described["components"]})


def test_an_entity_with_no_label_is_known_by_what_is_near():
    uuid, link = "6f1c2a9e-7b3d-4e58-9c21-0d4f8a6b5e17", P + "by"
    edges = [(A + uuid, TYPE, P + "E21_Person"), (A + "event", link, A + uuid), (A + "work", link, A + "event")]
    values = [(A + "work", P + "title", text, STRING, "") for text in (A + "page", "Sequenza")]
    rows = [*((*edge, None, "") for edge in [*edges, (A + "Q42", TYPE, P + "Thing")]), *values]
    graph = Graph.from_statements("a", pl.DataFrame(rows, STATEMENTS, orient="row"))
    directory = Directory(graph, pl.DataFrame(schema={"node": pl.String, "label": pl.String}))
    nodes = pl.Series([A + uuid, A + "work", A + "Q42", A + "gone"])
    assert directory.names(nodes).to_list() == ["E21 Person 6f1c2a9e, near Sequenza", "Sequenza", "Thing Q42", None]
    assert directory.facts(nodes[:1])["predicate", "texts"].rows()[1] == ("^" + link, ["event, near Sequenza"])


def test_an_explanation(reader):
    found = answer(reader.get("/api/explain", params={"source": A + "1"}))
    assert (found["target"], found["linked"], found["run"]) == (B + "1", True, 1)
    assert found["types"]["target"] == ["Person"] and found["names"][f"{P}address\t{P}street"] == "address › street"
    assert any(item["kind"] == "neighbour" and item["status"] == "agrees" for item in found["evidence"])
    assert found["change"]["edits"]


def test_deciding_and_undoing(project, client_of):
    client = client_of(project)
    before = answer(client.get("/api/overview"))
    assert {("3", "3"), ("3", "4")} <= set(pairs(answer(client.get("/api/queue"))))
    decision = decide(client, "3", "4", "same")
    assert not {("3", "3"), ("3", "4")} & set(pairs(answer(client.get("/api/queue"))))
    assert "by kim" in decide(client, "3", "3", "same", 409)["detail"]
    assert "no entity" in decide(client, "3", "nobody", "same", 400)["detail"]
    after = answer(client.get("/api/overview"))
    assert after["links"] == before["links"] + 1 and after["decisions"] == {"same": 1}
    kept = answer(client.get("/api/threshold?at=0.5"))
    assert kept["links"] == after["links"]
    assert kept["precision"] == pytest.approx(project.run().report.estimated_precision, abs=1e-4)  # as if undecided
    assert ("3", "4") in pairs(answer(client.get("/api/diff")))
    assert f"<{A}3> owl:sameAs <{B}4> ." in client.get("/api/downloads/links.ttl").text
    assert "ManualMappingCuration" in client.get("/api/downloads/decisions.sssom.tsv").text
    assert answer(client.post(f"/api/decisions/{decision['id']}/undo", json={"who": "jo"}))["undone_by"] == "jo"
    assert answer(client.get("/api/overview")) == before
    assert [answer(client.get(f"/api/decisions?history={history}"))["total"] for history in (False, True)] == [0, 1]


def test_the_queues_file_comes_back_as_decisions(project, client_of):
    client = client_of(project)
    header, first, *rest = client.get("/api/downloads/queue.csv").text.splitlines()

    def sent(word, route, status):
        upload = answer(client.put("/api/uploads/q.csv", content="\n".join([header, first + word, *rest])), 201)
        return answer(client.post(f"/api/decisions/{route}", json={"upload": upload["id"]}), status)

    assert sent("what", "batch", 400)["detail"].startswith("q.csv, row 2: 'what'")
    assert sent("same", "effect", 200)["added"] == 1 and project.decisions().is_empty()
    assert sent("none", "batch", 201)[0]["source_label"] == "Neustadt"
    assert [row["source"] for row in answer(client.get("/api/entities?state=none"))["rows"]] == [A + "3"]
    assert [len(answer(client.post("/api/decisions/undo", json={"ids": [1]}))) for _ in "12"] == [1, 0]


def test_a_seat_that_is_left_or_runs_out_frees_its_pair(linked, client_of, monkeypatch):
    client = client_of(linked)

    def sit(seat):
        return answer(client.put(f"/api/seats/{seat}", json={}))["pair"]

    first, second = sit("a"), sit("b")
    assert first[0] != second[0] and sit("a") == first
    client.delete("/api/seats/a")
    monkeypatch.setattr("kglink.service.seats.LEASE", 0)
    assert sit("c") == sit("d") == first


def test_a_store_with_a_login_gets_what_the_preview_showed_or_nothing(project, client_of, virtuoso, tmp_path):
    graph, logins = "https://links.example/served", tmp_path / "logins.toml"
    logins.write_text(f'["{virtuoso.update_url}"]\nuser = "{USER}"\npassword = "{PASSWORD}"\n')
    client = client_of(project, publishing={"publish": virtuoso.update_url, "graph": graph}, credentials=logins)

    def publish(status=202, **request):
        return answer(client.post("/api/publish", json=request), status)

    preview = publish(dry_run=True)
    assert publish(dry_run=True)["id"] == preview["id"]
    assert ended(client, preview)["result"]["added"] == len(project.links())
    decide(client, "1", "1", "same")  # changes no link
    rejection = decide(client, "2", "2", "different")
    assert answer(client.get(f"/api/jobs/{preview['id']}"))["is_outdated"]
    assert "new preview" in publish(409, preview=preview["id"])["detail"]
    project.undo(rejection["id"])

    triple = f"GRAPH <{graph}> {{ <{A}1> <{SAME_AS}> <{B}1> }}"
    virtuoso.update(f"INSERT DATA {{ {triple} }}")
    assert "new preview" in ended(client, publish(preview=preview["id"]))["message"]
    virtuoso.update(f"DELETE DATA {{ {triple} }}")
    assert ended(client, publish(preview=preview["id"]))["state"] == "done"
    assert len(virtuoso.triples(graph)) == len(project.links())
    assert not any(PASSWORD in client.get(f"/api/{path}").text for path in ("project", "jobs"))
    virtuoso.drop_graphs_under(graph)


def test_a_project_of_duplicates_can_be_explained_and_published_but_not_reconciled(empty, client_of, tmp_path):
    empty.link(write_inputs(tmp_path, SOURCE + person("a:8", *KIM) + person("a:9", *KIM), "")[0], fast=True)
    client = client_of(empty, matching=True)
    assert answer(client.get("/api/explain", params={"source": A + "8"}))["target"] == A + "9"
    assert "clusters" in answer(client.get("/reconcile/suggest/type"), 409)["detail"]
    answer(client.post("/api/decisions", json={"source": A + "9", "target": A + "8", "verdict": "same"}), 201)
    assert answer(client.get("/api/links?search=Kim+Ito"))["total"] == 1
    assert all(answer(client.get(f"/api/{path}")) for path in ("project", "queue", "overview", "diff"))
    assert ended(client, answer(client.post("/api/publish", json={}), 202))["state"] == "done"
    assert (A + "8", A + "9") in {tuple(sorted(link)) for link in in_own_store(empty)}
    assert answer(client.get("/api/project"))["destination"]["is_own"]
    assert [one["run"] for one in answer(client.get("/api/project"))["publications"]] == [1]
    moved = client_of(empty, publishing={"publish": str(tmp_path / "store"), "graph": "urn:links"})
    assert answer(moved.get("/api/project"))["publications"] == []


def test_the_last_run_answers_until_a_new_one_has_loaded(project, client_of, monkeypatch):
    client, is_loading, may_finish = client_of(project, matching=True), threading.Event(), threading.Event()
    loaded(client, 1)

    def slow_catalogue(matcher, build=latest.Catalogue):
        is_loading.set()
        may_finish.wait(60)
        return build(matcher)

    def names():
        return [item["name"] for item in answer(client.get("/reconcile/suggest/entity?prefix=Kim Ito"))["result"]]

    monkeypatch.setattr(latest, "Catalogue", slow_catalogue)
    project.link(*write_inputs(project.folder, SOURCE + person("a:9", *KIM), TARGET + person("b:9", *KIM)))
    until(is_loading.is_set)
    assert names() == [] and answer(client.get("/api/explain", params={"source": A + "1"}))["run"] == 1
    assert client.get("/api/explain", params={"source": A + "9"}).status_code == 503
    may_finish.set()
    loaded(client, 2)
    assert names() == ["Kim Ito"]
