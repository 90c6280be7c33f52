"""What the user leaves out is read by no stage."""

import random

import polars as pl

import kglink
from tests.linking.people import invented_word, link


def test_ignored_columns_are_neither_aligned_nor_mined():
    chance = random.Random(0)
    names, streets = ([invented_word(chance) for _ in range(60)] for _ in range(2))
    ours, theirs = (
        pl.DataFrame({"id": range(60), "name": names, "street": [f"{s} {kind[n % 2]}" for n, s in enumerate(streets)]})
        for kind in (("st", "ave"), ("street", "avenue"))
    )
    whole = kglink.link(ours, theirs, fast=True).state.correspondences
    assert "street" in whole.properties["source"]
    assert "st" in whole.transformations["from"]
    for ignored in ({"source_ignore": "street"}, {"target_ignore": "street"}):
        found = kglink.link(ours, theirs, fast=True, **ignored).state.correspondences
        assert found.properties["source"].to_list() == ["name"]
        assert found.transformations.is_empty()
    assert kglink.find_transformations(ours, theirs, source_ignore="street").is_empty()
    assert "street" not in kglink.match_schemas(ours, theirs, target_ignore="street").properties["target"]


def test_nor_is_what_stands_behind_an_ignored_path(tmp_path):
    def homes(side):
        return "".join(f'{side}:{1000 + n} p:home [ p:town "Town{n}" ; p:at [ p:lot "L{n}x" ] ] .' for n in range(40))

    def aligned(**options):
        found = link(tmp_path, homes("a"), homes("b"), **options).state.correspondences.properties
        return {name.rpartition("/")[2] for name in found["source"]} & {"town", "lot"}

    assert aligned(source_ignore="home/at") == {"town"}
    assert aligned(source_ignore="home") == set()
