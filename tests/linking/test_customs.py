"""What a run learns of its own two inputs: which column is the name, and which values go together."""

import logging
import random

import numpy as np
import polars as pl
import pytest

import kglink
from kglink.features.comparison import FOR
from kglink.features.local import LocalModel
from tests.linking.people import invented_word


def names(count, seed=0):
    chance = random.Random(seed)
    return [f"{invented_word(chance)} {invented_word(chance)}" for _ in range(count)]


def table(**columns):
    return pl.DataFrame(columns).with_row_index("id")


def linked_rows(source, target):
    found = kglink.link(source, target, fast=True).to_polars()
    return {(int(ours), int(theirs)) for ours, theirs in found.select("source", "target").rows()}


def all_rows(count):
    return {(row, row) for row in range(count)}


def test_a_measure_in_another_unit_tells_namesakes_apart():
    chance, titles = random.Random(1), [*names(60), "Odd Hours", "Odd Hours"]
    minutes = [*(chance.randint(20, 400) for _ in range(60)), 45, 210]
    seconds = [60 * length + chance.randint(1, 29) for length in minutes]
    assert linked_rows(table(title=titles, minutes=minutes), table(title=titles, s=seconds)) == all_rows(62)


def test_a_key_cited_in_the_others_name_tells_a_series_apart():
    chance, titles = random.Random(1), [*names(60), "Desk Lamp", "Desk Lamp"]
    keys = [f"{chance.choice('bdk')}{chance.randint(10, 99)}-{chance.randint(100, 999)}" for _ in titles]
    cited = [f"{title} ref{key.replace('-', '')}" for title, key in zip(titles, keys, strict=True)]
    assert linked_rows(table(title=titles, part=keys), table(title=cited)) == all_rows(62)


def test_the_other_input_shows_which_column_is_the_name():
    people, deputies = names(30), names(30, seed=1)
    deputies[:8] = people[1:9]  # some went on to the post themselves
    source, target = table(assistant=deputies, holder=people), table(name=people)
    found = kglink.link(source, target, fast=True).to_polars()
    assert sorted(found["source_label"]) == sorted(people)
    assert (found["source"] == found["target"]).all()


def test_a_run_of_years_is_no_row_number():
    cups = table(name=["World Cup"] * 6, year=range(2001, 2007))
    assert linked_rows(cups, cups) == all_rows(6)


def test_a_year_that_a_few_share_is_no_placeholder():
    books = table(title=names(33), issued=[*range(1700, 2000, 10), 1847, 1847, 1847])
    assert kglink.link(books, books, fast=True).report.placeholders == ()


def test_python_callers_get_notices_in_the_log(caplog):
    source, target = (table(name=names(30, seed), row=range(1, 31)) for seed in (0, 1))
    with caplog.at_level(logging.WARNING, "kglink"):
        kglink.link(source, target, fast=True)
    assert "Ignored as row numbers: row" in caplog.text


def test_the_local_model_follows_what_separates_links_and_never_turns_a_feature_round():
    chance, is_link = np.random.default_rng(0), np.arange(400) < 100
    noise = chance.normal(0, 0.15, (3, 400)).astype(np.float32)
    features = {"a.cosine": is_link * 0.5 + noise[0], "b.cosine": noise[1], "c.cosine": is_link * -0.5 + noise[2]}
    model = LocalModel(features, dict.fromkeys(features, FOR), is_link, ~is_link)
    gain = {name: np.diff(model.score({name: np.array([0, 1], np.float32)}, 2))[0] for name in features}
    assert gain["a.cosine"] > 0.4
    assert gain["b.cosine"] == pytest.approx(0, abs=0.1)
    assert gain["c.cosine"] == 0


def test_an_embedder_that_reads_names_is_trained_on_tables():
    steps = []

    class Steps(kglink.progress.Progress):
        def step(self, name, done=0, total=None):
            steps.append(name)

    people = names(124)
    kglink.link(table(name=people[:122]), table(name=people[2:]), embedder="multike", progress=Steps())
    assert "Training the multike model" in steps
