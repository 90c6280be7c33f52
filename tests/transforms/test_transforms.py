from pathlib import Path

import polars as pl
import pytest

import kglink
from kglink.core.errors import InputError
from kglink.io.read import read_graph
from kglink.prepare.edited import read_transformations
from kglink.prepare.schema import PROPERTY_COLUMNS
from kglink.prepare.transforms import RULE_COLUMNS, mine_transformations
from kglink.prepare.transforms.apply import Respeller

RESTAURANTS = Path(__file__).parents[3] / "shared/data/link/fodors-zagats"
FILLER = [(f"plain{n} thing", f"plain{n} thing") for n in range(40)]


def tables(pairs):
    """Row n of each side shares a code and a street with its partner, so the two are close whatever `text` says."""
    rows = range(len(pairs))
    shared = {"code": [f"c{n}x k{n}y" for n in rows], "street": [f"way{n} yard{n}" for n in rows]}
    return [
        pl.DataFrame({"id": [f"{side}{n}" for n in rows], "text": [pair[side] for pair in pairs], **shared})
        for side in (0, 1)
    ]


def mined(pairs, **options):
    same = pl.DataFrame(dict.fromkeys(("source", "target"), ("text", "code", "street")))
    return kglink.find_transformations(*tables([*pairs, *FILLER]), properties=same, min_cosine=0.2, **options)


def spellings(rules):
    return set(rules.select("from", "to").rows())


def rewrite(texts, *rules):
    table = pl.DataFrame(rules, ["from", "to"], orient="row").with_columns(score=1)
    return Respeller(table)(pl.Series(texts)).to_list()


@pytest.mark.parametrize(
    ("one", "other", "times"),
    [
        ("robert", "bobby", 3),
        ("california pizza kitchen", "cpk", 1),
        ("downtown", "dt", 3),
        ("4th", "fourth", 1),
        ("road", "rd", 1),
        ("sport utility 4d", "4 dr suv", 3),
    ],
)
def test_each_kind_of_transformation_is_found_within_longer_values(one, other, times):
    rules = mined([(f"{one} tail{n}", f"{other} tail{n}") for n in range(times)])
    assert rules.select("property", "from", "to", "support").rows() == [("text", one, other, times)]


def test_specificity_and_a_word_that_only_one_side_adds():
    pairs = [("Los Angeles", "Pasadena"), ("Los Angeles", "W. Hollywood"), ("New York", "New York City")] * 3
    expected = {("los angeles", "pasadena"), ("los angeles", "w hollywood"), ("new york", "new york city")}
    assert spellings(mined(pairs)) == expected


def test_the_score_is_mutual_information():
    rules = mined([(f"william s{n}", f"bill s{n}") for n in range(8)] + [("other", "other")] * 16)
    assert rules["score"].to_list() == [8 / 64 * 3]
    assert mined([("william", "bill")] * 8, min_score=0.9).is_empty()


def test_a_difference_seen_once_is_no_rule():
    assert mined([("chop house", "steak place")]).schema == RULE_COLUMNS
    assert mined([("chop house", "steak place")]).is_empty()


def test_pruning_drops_changed_numbers_and_contrasts():
    numbers = [(f"model{n} 16gb", f"model{n} 32gb") for n in range(4)]
    colours = [(f"pen{n} black", f"pen{n} blue") for n in range(6)]
    unchanged = [(f"cup{n} {colour}",) * 2 for n in range(20) for colour in ("black", "blue")] + FILLER * 5
    assert spellings(mined(numbers + colours + unchanged, prune=False)) == {("16gb", "32gb"), ("black", "blue")}
    assert mined(numbers + colours + unchanged).is_empty()


def test_inputs_with_nothing_to_compare_give_no_rules():
    source, target = map(read_graph, tables(FILLER))
    assert mine_transformations(source, target, PROPERTY_COLUMNS.to_frame()).is_empty()


def test_only_whole_words_are_rewritten_and_the_longest_phrase_wins():
    rules = ("vldb", "very large data bases"), ("vldb j", "journal"), ("bob", "robert")
    assert rewrite(["vldb j", "vldb 99", "bob bob bobbin", "", None], *rules) == [
        "journal",
        "very large data bases 99",
        "robert robert bobbin",
        "",
        None,
    ]


def test_both_spellings_of_every_rule_end_up_the_same():
    rules = [("asian", "thai"), ("asian", "chinese"), ("new york", "new york city"), ("a", "b"), ("b", "c"), ("c", "a")]
    assert rewrite([one for one, _ in rules], *rules) == rewrite([other for _, other in rules], *rules)
    assert rewrite(["thai", "new york city"], *rules) == ["asian", "new york city"]


def test_the_command_writes_rules_that_can_be_read_back(run, tmp_path):
    source, target = tables([(f"Robert Smith{n}", f"Bobby Smith{n}") for n in range(4)] + FILLER)
    source.write_csv(tmp_path / "a.csv")
    target.rename({"text": "who"}).drop("id").write_csv(tmp_path / "b.csv")
    assert run("transforms", tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "rules.tsv")[0] == 0
    rules = read_transformations(tmp_path / "rules.tsv", read_graph(source))
    assert rules.drop("score").rows() == [("text", "robert", "bobby", 4)]
    status, _, message = run("transforms", tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "a.csv")
    assert status == 1
    assert "overwritten" in message


def test_a_file_with_only_a_header_turns_the_rules_off(run, tmp_path):
    owners = [(f"Robert Smith{n}", f"Bobby Smith{n}") for n in range(4)]
    source, target = (table.rename({"text": "owner", "street": "name"}) for table in tables([*owners, *FILLER]))
    source.write_csv(tmp_path / "a.csv")
    target.write_csv(tmp_path / "b.csv")
    (tmp_path / "none.tsv").write_text("from\tto\n")

    def links(*options):
        output = tmp_path / "links.tsv"
        output.unlink(missing_ok=True)
        assert run("link", tmp_path / "a.csv", tmp_path / "b.csv", "--fast", "-o", output, *options)[0] == 0
        return output.read_text()

    assert links("--transforms", tmp_path / "none.tsv") != links()


@pytest.mark.parametrize("header", ["from\tto", "property\tfrom\tto\tscore\tsupport\r\n"])
def test_a_header_alone_is_a_table_of_no_rules(tmp_path, header):
    (tmp_path / "none.tsv").write_text(header)
    assert read_transformations(tmp_path / "none.tsv", read_graph(tables(FILLER)[0])).is_empty()


def test_rules_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "rules.csv"
    path.write_bytes(
        "Property;From;To;Score\r\ntext;Café;Coffee House;0,25\r\n;;;\r\n;St.;Street;\r\n".encode("utf-8-sig")
    )
    rules = read_transformations(path, read_graph(tables(FILLER)[0]))
    assert rules.rows() == [("text", "cafe", "coffee house", 0.25, 0), (None, "st", "street", 1.0, 0)]


def test_rules_below_a_title_are_read_and_a_second_table_is_not_dropped(tmp_path):
    source = read_graph(tables(FILLER)[0])
    (tmp_path / "names.csv").write_text("My rules\nfrom,to\nbob,robert\n")
    assert spellings(read_transformations(tmp_path, source)) == {("bob", "robert")}
    (tmp_path / "streets.csv").write_text("from,to\nst,street\n")
    with pytest.raises(InputError, match="Give one alone"):
        read_transformations(tmp_path, source)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("property,from\ntext,a\n", "no column 'to'"),
        ("from,to\na,b\nc,\n", "row 3 has no 'to'"),
        ("from,to\n&,and\n", "row 2 has a phrase with no letter"),
        ("property,from,to\ntxet,a,b\n", "row 2 names 'txet'.*Try: text"),
        ("from,to,score\na,b,high\n", "row 2 has a 'score' that is no number"),
    ],
)
def test_a_faulty_table_of_rules_is_refused_by_row(tmp_path, text, message):
    (tmp_path / "rules.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_transformations(tmp_path / "rules.csv", read_graph(tables(FILLER)[0]))


@pytest.mark.skipif(not RESTAURANTS.exists(), reason="needs the benchmark data")
def test_the_papers_restaurant_examples():
    rules = kglink.find_transformations(RESTAURANTS / "source.csv.gz", RESTAURANTS / "target.csv.gz")
    assert spellings(rules) >= {
        ("los angeles", "w hollywood"),
        ("asian", "chinese"),
        ("asian", "japanese"),
        ("delicatessen", "delis"),
        ("new york", "new york city"),
        ("4th", "fourth"),
    }
    assert len(rules) < 25
