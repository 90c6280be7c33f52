"""The searches, on functions whose smallest counterfactual is known."""

import json
import random
from itertools import combinations

import pytest

import kglink
from kglink.explain.words import edited, script

SEARCHES = pytest.mark.parametrize("search", ["greedy", "binary"])


def overlap(pairs):
    words = [[set(" ".join(row.values()).split()) for row in pair] for pair in pairs]
    return [len(ours & theirs) / len(ours | theirs) for ours, theirs in words]


def applied(row, explanation):
    edits = explanation.to_json()["counterfactual"]["edits"]
    assert all((row.get(edit["property"]) or None) == edit["before"] and edit["side"] == "source" for edit in edits)
    return row | {edit["property"]: edit["after"] or "" for edit in edits}


def test_a_script_leads_to_the_other_value_and_any_part_of_it_applies():
    chance = random.Random(0)
    for _ in range(300):
        ours, theirs = (chance.choices(["a", "b", "cat", "cart", "dog", "x1"], k=chance.randint(0, 6)) for _ in "ab")
        edits = script(ours, theirs)
        assert (edited(ours, edits) or "").split() == theirs
        some = [edit for edit in edits if chance.random() < 0.5]
        growth = sum((edit.new is not None) - (edit.old is not None) for edit in some)
        assert len((edited(ours, some) or "").split()) == len(ours) + growth


def test_a_surer_flip_takes_more_edits():
    source, target = {"title": "oak"}, {"title": "oak side table by acme"}
    found = [kglink.explain_pair(overlap, source, target, sure=sure).counterfactual for sure in (0, 0.75, 1)]
    assert [(one.size, one.probability) for one in found] == [(2, 0.6), (3, 0.8), (4, 1.0)]
    short_of_it = kglink.explain_pair(lambda pairs: [0.9 * p for p in overlap(pairs)], source, target, sure=0.95)
    assert short_of_it.counterfactual.probability == 0.9
    with pytest.raises(kglink.KglinkError, match="from 0 to 1"):
        kglink.explain_pair(overlap, source, target, sure=97)


@SEARCHES
def test_a_match_loses_the_fewest_words(search):
    source, target = {"title": "red oak side table", "maker": "acme ltd"}, {"title": "oak side table", "maker": "acme"}
    found = kglink.explain_pair(overlap, source, target, search=search)
    assert found.linked and found.counterfactual.size == 2  # 4/6, then 3/6, then 2/6
    assert overlap([(applied(source, found), target)])[0] == pytest.approx(found.counterfactual.probability, abs=1e-4)
    assert found.counterfactual.probability < 0.5


@SEARCHES
def test_the_one_word_that_decides_is_replaced(search):
    def by_code(pairs):
        return [0.9 if "x200" in ours["name"].split() else 0.1 for ours, _ in pairs]

    source, target = {"name": "big black camera x100 with strap"}, {"name": "small camera x200"}
    found = kglink.explain_pair(by_code, source, target, search=search)
    assert applied(source, found) == {"name": "big black camera x200 with strap"}


@SEARCHES
def test_an_answer_holds_even_where_more_edits_harm(search):
    def only_without_two(pairs):
        return [0.2 if len(ours["name"].split()) == 6 else 0.8 for ours, _ in pairs]

    row = {"name": "one two three four five six seven eight"}
    found = kglink.explain_pair(only_without_two, row, row, search=search)
    assert only_without_two([(applied(row, found), row)]) == [0.2]


def test_the_greedy_search_finds_what_enumeration_does():
    chance, words = random.Random(1), [f"word{letter}" for letter in "abcdefghij"]
    for _ in range(15):
        worth = {word: chance.random() ** 3 for word in words}

        def weighted(pairs, worth=worth):
            return [min(sum(map(worth.get, ours["name"].split())) / sum(worth.values()), 1) for ours, _ in pairs]

        rows = ({"name": " ".join(kept)} for size in range(10, 0, -1) for kept in combinations(words, size))
        least = 10 - len(next(row for row in rows if weighted([(row, row)])[0] < 0.3)["name"].split())
        row = {"name": " ".join(words)}
        assert kglink.explain_pair(weighted, row, row, threshold=0.3).counterfactual.size == least


def test_scoring_is_batched_and_no_pair_is_scored_twice():
    batches = []

    def counting(pairs):
        batches.append([ours["name"] for ours, _ in pairs])
        return overlap(pairs)

    row = {"name": " ".join(f"w{number}" for number in range(40))}
    found = kglink.explain_pair(counting, row, row)
    scored = [name for batch in batches for name in batch]
    assert len(batches) <= 4 and len(set(scored)) == len(scored) == found.calls


def test_a_huge_text_is_one_token():
    source, target = {"text": "lorem ipsum " * 100_000}, {"text": "dolor sit amet " * 100_000}
    found = kglink.explain_pair(lambda pairs: [ours == theirs for ours, theirs in pairs], source, target)
    assert found.counterfactual.size == 1 and applied(source, found) == target


def test_a_cell_never_gets_a_second_value():
    def by_brand(pairs):
        return ["acme" in ours["name"] for ours, _ in pairs]

    target = {"name": "oak table", "label": "acme"}
    found = kglink.explain_pair(by_brand, {"name": "oak table"}, target, properties={"name": "label"})
    assert found.counterfactual is None  # `name` already holds the target's `name`


def test_other_keys_and_values_that_are_no_text_keep_their_form():
    def by_year(pairs):
        return [
            0.9 if ours["year"] is not None and ours["year"] + 0 == theirs["issued"] else 0.1 for ours, theirs in pairs
        ]

    source, target = {"year": 1999, "note": None}, {"issued": 2001}
    answer = json.loads(
        json.dumps(kglink.explain_pair(by_year, source, target, properties={"year": "issued"}).to_json())
    )
    (edit,), (evidence,) = answer["counterfactual"]["edits"], answer["evidence"]
    assert (edit["property"], edit["before"], edit["after"]) == ("year", "1999", "2001")
    assert (evidence["status"], evidence["target_property"]) == ("conflicts", "issued")


@SEARCHES
@pytest.mark.parametrize("source", [{}, {"name": "a b c"}])
@pytest.mark.parametrize("answer", [0, 1])
def test_a_function_that_cannot_be_moved_has_no_counterfactual(search, source, answer):
    found = kglink.explain_pair(lambda pairs: [answer] * len(pairs), source, {"name": "a b c"}, search=search)
    assert found.counterfactual is None and found.linked == answer


@pytest.mark.parametrize(
    ("score", "options", "message"),
    [
        (lambda pairs: [[0.2, 0.8]] * len(pairs), {}, "one for each"),
        (lambda pairs: [float("nan")] * len(pairs), {}, "from 0 to 1"),
        (lambda pairs: [3.2] * len(pairs), {}, "score 3.2"),
        (overlap, {"search": "deep"}, "greedy or binary"),
        (overlap, {"rounds": 0}, "1 or more"),
        (overlap, {"threshold": 50}, "threshold is 50"),
    ],
)
def test_a_mistake_is_named(score, options, message):
    with pytest.raises(kglink.KglinkError, match=message):
        kglink.explain_pair(score, {"name": "a"}, {"name": "b"}, **options)


@pytest.mark.parametrize(
    ("name", "status"), [("Alex Webb", "similar"), ("Alan Webb", "conflicts"), ("A D", "conflicts")]
)
def test_a_short_form_of_a_name_is_no_conflict(name, status):
    (item,) = kglink.explain_pair(overlap, {"name": "Alexander Dwight Webb"}, {"name": name}).evidence
    assert item.status == status


def test_an_agreeing_fact_with_a_negative_weight_gets_a_note():
    def likes_short_records(pairs):
        return [0.6 if source["born"] else 0.9 for source, _ in pairs]

    row = {"name": "Ada Lovelace", "born": "1815"}
    page = kglink.explain_pair(likes_short_records, row, row).to_html()
    assert "<td>-1.8*</td><td>agrees</td>" in page and "* This agrees" in page
    assert "*" not in kglink.explain_pair(likes_short_records, row, row | {"born": "1915"}).to_html()
