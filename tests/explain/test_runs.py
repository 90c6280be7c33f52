"""Explanations of real runs."""

import io
from dataclasses import replace

import polars as pl
import pytest
from rich.console import Console

import kglink
from kglink.explain import Edit, apply_edits, explain
from kglink.explain.inquiry import Inquiry
from kglink.explain.terminal import show
from tests.explain.samples import LABEL, SOURCE, TARGET, TERMS
from tests.linking.people import A, B, link


@pytest.fixture(scope="module")
def matcher(tmp_path_factory):
    rules = pl.DataFrame({"from": ["bill"], "to": ["william"]})
    labels = pl.DataFrame({"source": [A + "5", A + "8"], "target": [B + "5", B + "8"], "label": [1, 0]})
    return kglink.Matcher(link(tmp_path_factory.mktemp("run"), SOURCE, TARGET, labels=labels, transforms=rules).state)


def review(source, target, verdict, who):
    return pl.DataFrame({"source": A + source, "target": B + target, "verdict": verdict, "who": who, "at": "noon"})


@pytest.mark.parametrize("search", ["greedy", "binary"])
@pytest.mark.parametrize(("source", "target", "linked"), [("w3", "w3", True), ("6", "6", True), ("1", "1", False)])
def test_the_edits_of_the_json_flip_the_decision(matcher, search, source, target, linked):
    answer = explain(matcher, A + source, B + target, search=search).to_json()
    edits = [Edit(**edit) for edit in answer["counterfactual"]["edits"]]
    scores = matcher.score(A + source, B + target, [apply_edits(matcher.source.record(A + source), edits)])
    assert answer["linked"] == linked != scores.linked[0]
    assert scores.probability[0] == pytest.approx(answer["counterfactual"]["probability"], abs=1e-3)


@pytest.mark.parametrize(
    ("source", "target", "linked", "reason", "named"),
    [
        ("w24", "w24", True, "threshold", "threshold of 0.50"),
        ("w24", "w25", False, "rival", B + "w24"),
        ("2", "21", False, "tie", B + "22"),
        ("3", "3", False, "different", "owl:differentFrom"),
        ("4", "4", False, "disjoint", f"{TERMS}Work and {TERMS}Agent"),
        ("5", "5", True, "given", "seed"),
        ("8", "8", False, "given", "no match"),
        ("w3", "21", False, "never_candidate", B + "w3"),
    ],
)
def test_it_names_what_decided(matcher, source, target, linked, reason, named):
    answer = explain(matcher, A + source, B + target).to_json()
    assert (answer["linked"], answer["reason"]) == (linked, reason)
    assert named in answer["summary"]
    if reason in ("different", "disjoint", "given"):
        assert answer["counterfactual"] is None and answer["evidence"][0]["weight"] is not None


def test_a_tie_is_turned_by_taking_the_twin_away(matcher, tmp_path):
    found = explain(matcher, A + "2", B + "21")
    (edit,) = found.counterfactual.edits
    assert (edit.kind, edit.side, edit.before, edit.after) == ("entity", "target", B + "22", None)
    assert f"<del>{B}22" in found.to_html()
    rerun = link(tmp_path, SOURCE, TARGET.replace('b:22 rdfs:label "Twin Peaks" .', "")).to_polars()
    assert (A + "2", B + "21") in rerun.select("source", "target").rows()


def test_a_link_that_would_close_a_chain_names_the_other_link(tmp_path):
    source = 'a:1 rdfs:label "Odile Ferrand" ; p:born "1901-03-04"^^xsd:date .'
    target = source.replace("a:1", "b:1") + ' b:2 rdfs:label "Odile Ferrand" ; owl:differentFrom b:1 .'
    run = link(tmp_path, source, target, cardinality="one-to-many", seeds=[(A + "1", B + "2")])
    found = explain(kglink.Matcher(run.state), A + "1", B + "1").decision
    assert found.reason == "chain" and B + "2" in found.summary and found.rivals[0].target == B + "2"


def test_a_pair_that_was_not_asked_for_says_so(tmp_path):
    run = link(tmp_path, "", "", pairs=[(A + "1000", B + "1000")])
    found = explain(kglink.Matcher(run.state), A + "1001", B + "1001")
    assert not found.linked and found.decision.reason == "not_asked"


def test_a_reviewer_outranks_the_run(matcher):
    def after(verdict, target):
        return explain(matcher, A + "w24", B + "w24", review("w24", target, verdict, "ada"))

    rejected, taken = after("different", "w24"), after("same", "w25")
    assert not rejected.linked and "ada rejected this pair at noon" in rejected.decision.summary
    assert not taken.linked and taken.decision.reason == "reviewer" and B + "w25" in taken.decision.summary
    assert rejected.counterfactual is None
    assert after("unsure", "w24").decision.reason == after("different", "w25").decision.reason == "threshold"


def test_a_decision_on_an_entity_that_is_gone_has_no_say(matcher):
    found = explain(matcher, A + "w3", None, review("w3", "gone", "same", "ada"))
    assert (found.target, found.linked, found.decision.reason) == (B + "w3", True, "threshold")


def test_one_id_is_explained_by_its_best_pair(matcher):
    assert explain(matcher, A + "w3").target == B + "w3"
    tied = explain(matcher, B + "22")
    assert (tied.source, tied.target, tied.decision.reason) == (A + "2", B + "22", "tie")
    assert explain(matcher, TERMS + "both").decision.reason == "not_linkable"
    with pytest.raises(kglink.KglinkError, match="no entity 'nobody'"):
        explain(matcher, "nobody")


def test_an_entity_like_no_other_had_no_candidate():
    tables = pl.DataFrame({"id": ["1"], "name": ["aaaa"]}), pl.DataFrame({"id": ["1"], "name": ["zzzz"]})
    matcher = kglink.Matcher(kglink.link(*tables, fast=True).state)
    for found in (explain(matcher, "1"), explain(matcher, None, "1")):
        assert found.decision.reason == "never_candidate" and "no candidate" in found.to_html()


def test_evidence_has_both_sides_names_and_a_weight(matcher):
    (neighbour,) = (item for item in explain(matcher, A + "w24", B + "w24").evidence if item.kind == "neighbour")
    assert (neighbour.property, neighbour.target_property) == (TERMS + "author", TERMS + "madeBy")
    assert (neighbour.status, neighbour.source, neighbour.target) == ("agrees", A + "1024", B + "1024")
    assert neighbour.weight > 1
    by_kind = {(item.kind, item.property): item for item in explain(matcher, A + "6", B + "6").evidence}
    respelt = by_kind["transformation", LABEL]
    assert (respelt.source, respelt.target, by_kind["value", LABEL].status) == ("bill", "william", "agrees")
    assert respelt.weight > 0
    assert {item.status for item in explain(matcher, A + "1", B + "1").evidence} == {"conflicts"}


def test_a_namesake_is_decided_by_its_neighbour(tmp_path):
    source = SOURCE + 'a:w30 rdfs:label "Letters" ; p:author a:1030 .'
    target = TARGET + 'b:w30 rdfs:label "Letters" ; p:madeBy b:1030 . b:w31 rdfs:label "Letters" ; p:madeBy b:1031 .'
    found = explain(kglink.Matcher(link(tmp_path, source, target).state), A + "w30", B + "w31")
    edits = {(edit.kind, edit.property, edit.before, edit.after) for edit in found.counterfactual.edits}
    assert edits == {("relation", TERMS + "author", A + "1030", None), ("relation", TERMS + "author", None, A + "1031")}


def test_a_neighbours_link_can_be_supposed(tmp_path):
    source = SOURCE + 'a:w30 rdfs:label "Letters" ; p:author a:1 .'
    matcher = kglink.Matcher(link(tmp_path, source, TARGET + 'b:w30 rdfs:label "Diary" ; p:madeBy b:1 .').state)
    inquiry = Inquiry(matcher, A + "w30", B + "w30")
    (edit,) = (step.change for step in inquiry.space(False).steps if getattr(step.change, "kind", "") == "link")
    assert (edit.neighbour, edit.before, edit.after) == (A + "1", None, B + "1")
    plain, supposed = inquiry.score([inquiry.record, apply_edits(inquiry.record, [edit])]).log_odds
    assert supposed > plain + 1


def test_a_name_is_set_beside_the_name_that_the_entity_has(tmp_path):
    source, target = 'a:1 p:title "Jane Eyre : an autobiography" .', 'b:1 rdfs:label "Jane Eyre" .'
    (item,) = explain(kglink.Matcher(link(tmp_path, source, target).state), A + "1", B + "1").evidence
    assert (item.property, item.target_property, item.status) == (TERMS + "title", LABEL, "similar")


def test_users_text_stays_text(matcher):
    assert "reviewer &lt;b&gt;" in explain(matcher, A + "7", B + "7", review("7", "7", "same", "<b>")).to_html()
    found = explain(matcher, A + "7", B + "7")
    hostile = Edit(property="<i>", before="a <u> b", after="a [red]\x1b[1A b")
    found = replace(found, counterfactual=replace(found.counterfactual, edits=(hostile,)))
    page, screen = found.to_html(), io.StringIO()
    assert "&lt;script&gt;" in page and "<del>&lt;u&gt;</del>" in page and "<script>" not in page and "<i>" not in page
    show(found, Console(file=screen, width=200))
    assert "[bold]Quill" in screen.getvalue() and "a [-<u>-] {+[red] [1A+} b" in screen.getvalue()
    assert "\x1b" not in screen.getvalue()


def test_the_work_for_a_hub_with_a_huge_literal_is_bounded(tmp_path):
    def hub(prefix):
        members = ", ".join(f"{prefix}:m{number}" for number in range(3000))
        return f'{prefix}:1 rdfs:label "Grand Archive" ; p:text "{"lorem ipsum " * 100_000}" ; p:holds {members} .'

    found = explain(kglink.Matcher(link(tmp_path, hub("a"), hub("b")).state), A + "1", B + "1")
    assert found.calls < 30 and found.omitted > 2800 and len(found.to_html()) < 5000


def test_an_edit_scores_the_same_alone_and_among_others(tmp_path):
    """A rival's date must count even where no record of the batch has one."""
    source = SOURCE + 'a:9 rdfs:label "Ingrid Vasquez Mora" ; p:born "1931-05-06"^^xsd:date .'
    matcher = kglink.Matcher(link(tmp_path, source, TARGET).state)
    whole = matcher.source.record(A + "8")
    undated = replace(whole, values=tuple(value for value in whole.values if value.property == LABEL))
    alone, among = (matcher.score(A + "8", B + "8", batch).log_odds[0] for batch in ([undated], [undated, whole]))
    assert alone == pytest.approx(among, abs=1e-4)
