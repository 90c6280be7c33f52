"""The rules for names, which a run learns from its links and from the several names of one entity."""

import numpy as np
import polars as pl
import pytest

import kglink
from kglink.core.errors import SettingsError
from kglink.explain import explain
from kglink.linker import excerpt
from kglink.prepare.transforms import NAMES
from kglink.prepare.transforms.apply import Respeller
from kglink.prepare.transforms.synonyms import mine_synonyms

NO_RULES = pl.DataFrame(schema={"from": pl.String, "to": pl.String})
WORDS = ["".join(word) for word in np.random.default_rng(0).choice(list("abdefgiklmnoprstu"), (400, 6))]
ORGANS = {"stomach": "gastric", "liver": "hepatic", "kidney": "renal"}
BY_NAME_ALONE = {(f"s{n}", f"t{n}") for n in range(12, 24)}


def mined(links=(), entities=(), unlinked=()):
    """From pairs of names that are linked, the names of target entities, and names of unlinked sources."""
    rows = [(text, n, not side, True) for n, link in enumerate(links) for side, text in enumerate(link)]
    rows += [(text, n, False, False) for n, names in enumerate(entities, 1000) for text in names]
    rows += [(text, -n, True, False) for n, text in enumerate(unlinked, 1)]
    names = pl.DataFrame(rows, ["text", "thing", "is_source", "is_linked"], orient="row")
    return set(mine_synonyms(names).select("from", "to").rows())


def alike(one, other, times, start=0):
    return [(f"{one} {word}".strip(), f"{other} {word}".strip()) for word in WORDS[start : start + times]]


def test_a_rule_needs_two_things_and_takes_the_targets_spelling():
    assert mined(alike("stomach", "gastric", 2)) == {("stomach", "gastric")}
    assert mined(alike("gastric", "stomach", 2)) == {("gastric", "stomach")}
    assert mined(alike("stomach", "gastric", 1)) == set()
    assert mined(alike("stomach", "gastric", 1) * 3) == set()


def test_the_names_of_one_entity_teach_too():
    assert mined(entities=[*alike("tu", "technical university", 2), ["technical university delft"]]) == {
        ("tu", "technical university")
    }


def test_unlinked_entities_count_only_for_words_that_start_alike():
    def from_unlinked(pairs):
        return mined(unlinked=[ours for ours, _ in pairs], entities=[[theirs] for _, theirs in pairs])

    assert from_unlinked(alike("larynx", "laryngeal", 2)) == {("larynx", "laryngeal")}
    assert from_unlinked(alike("larynx", "pelvic", 5)) == set()


def test_an_abbreviation_is_found_among_other_words():
    links = [(f"{WORDS[n]} lab {WORDS[n + 9]} univ {WORDS[n + 20]}", f"{WORDS[n + 9]} university") for n in range(2)]
    assert mined(links) == {("univ", "university")}


def test_words_that_tell_things_apart_make_no_rule():
    others = [[name] for pair in alike("vein", "artery", 3, start=10) for name in pair]
    assert mined(alike("vein", "artery", 3), others) == set()
    for one, other in (("left", "right"), ("12", "13"), ("afferent", "efferent"), ("jr", ""), ("non", ""), ("2", "")):
        assert mined(alike(one, other, 10)) == set()


def test_small_words_and_a_house_style_are_left_out():
    assert mined(alike("governor", "", 6)) == {("governor", "")}
    assert mined(entities=alike("the", "", 8)) == {("the", "")}
    assert mined(entities=alike("japan", "", 8)) == set()
    rules = pl.DataFrame({"from": ["of", "univ"], "to": ["", "university"], "score": 1})
    assert Respeller(rules)(pl.Series(["univ of of ofen", "of"])).to_list() == ["university ofen", ""]


def test_rules_do_not_chain():
    links = [*alike("tract", "system", 4), *alike("system", "organ", 3, 10), *alike("organ", "body", 2, 20)]
    assert mined(links) == {("tract", "system"), ("organ", "system")}


@pytest.fixture(scope="module")
def lists():
    """Twelve rows with a code show how the organs are spelt. The next twelve have only such a name."""
    organs = list(ORGANS.items()) * 8
    ours, theirs = (
        [f"{organ[side]} {WORDS[n][:4]}" for n, organ in enumerate(organs)]
        + [f"{WORDS[n]} {WORDS[n + 100]}" for n in range(24, 60)]
        + [f"{WORDS[n + 30 * side]} {WORDS[n + 100 + 30 * side]}" for n in range(200, 230)]
        for side in (0, 1)
    )
    codes = [None if 12 <= n < 24 or n >= 60 else f"K{7919 * n + 10007}X" for n in range(90)]
    return [
        pl.DataFrame({"id": [f"{side}{n}" for n in range(90)], "name": names, "code": codes})
        for side, names in (("s", ours), ("t", theirs))
    ]


@pytest.fixture(scope="module")
def result(lists):
    return kglink.link(*lists, fast=True)


def pairs(result):
    return set(result.to_polars().select("source", "target").rows())


def rules_of(result):
    return set(result.state.correspondences.transformations.select("property", "from", "to").rows())


def test_a_run_learns_rules_that_link_more(lists, result):
    assert rules_of(result) == {(NAMES, *rule) for rule in ORGANS.items()}
    assert pairs(result) == {(f"s{n}", f"t{n}") for n in range(60)}
    assert len(BY_NAME_ALONE - pairs(kglink.link(*lists, fast=True, transforms=NO_RULES))) > 6


def test_the_rules_that_a_run_used_give_its_links_again(lists, result, run, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for table, path in zip(lists, paths, strict=True):
        table.write_csv(path)
    assert run("transforms", *paths, "--used", "-o", tmp_path / "rules.csv")[0] == 0
    with (tmp_path / "rules.csv").open("a") as file:
        file.write(f"{NAMES},unheard,,,\n")
    again = kglink.link(*lists, fast=True, transforms=tmp_path / "rules.csv")
    assert (NAMES, "unheard", "") in rules_of(again)
    assert again.to_polars().equals(result.to_polars())
    with pytest.raises(SettingsError, match="Leave one out"):
        kglink.find_transformations(*lists, used=True, prune=False)


def test_an_explanation_names_the_rule_and_scores_as_the_run_did(result):
    matcher = kglink.Matcher(result.state)
    source, target, probability = result.state.pairs.filter(
        pl.col("source").str.ends_with("s12"), outcome="linked"
    ).row(0)[:3]
    unedited = matcher.score(source, target, [matcher.source.record(source)])
    assert unedited.probability[0] == pytest.approx(probability, abs=1e-3)
    evidence = explain(matcher, source, target).evidence
    assert [(item.source, item.target) for item in evidence if item.kind == "transformation"] == [
        ("stomach", "gastric")
    ]


def test_a_rerun_keeps_the_rules(lists, tmp_path):
    first = kglink.link(*lists, fast=True, project=tmp_path)
    second = kglink.link(lists[0], lists[1].head(89), fast=True, project=tmp_path)
    assert rules_of(second) == rules_of(first) != set()
    assert pairs(second) >= BY_NAME_ALONE


def test_against_an_authority_only_the_source_is_respelt(lists, monkeypatch):
    monkeypatch.setattr(excerpt, "AUTHORITY", 50)
    monkeypatch.setattr(excerpt, "LARGER", 1)
    result = kglink.link(*lists, fast=True)
    assert result.state.correspondences.is_one_way
    assert pairs(result) >= BY_NAME_ALONE
