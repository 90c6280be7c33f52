"""Learns from a run's links how its names are spelt, and judges whether linking again with those rules would pay."""

import numpy as np
import polars as pl

from kglink.core.arrays import Ids, spans
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.features.comparison import FEW_LINKS
from kglink.prepare.transforms import RULE_COLUMNS
from kglink.prepare.transforms.apply import Respeller
from kglink.prepare.transforms.synonyms import mine_synonyms

LINKED = 0.5
# A second pass costs as much as the first. So it needs this many pairs in doubt, and this many of them that the
# rules bring closer, both as shares of the links.
IN_DOUBT, BROUGHT_CLOSER, FEWEST = 0.05, 0.02, 3
CLOSER = 0.1  # in the share of their words that two names have in common
PROBED, MOST_ENTITIES = 8000, 20_000  # of each input, that are mined
MOST_NAMES = 8  # of an entity

Sides = tuple[Records, Records]


def learnt_synonyms(records: Sides, scored: Scored, winners: Scored, *, one_way: bool) -> pl.DataFrame:
    """The rules for names, or none if they would change little. `winners` are the `scored` pairs that lead."""
    links, doubtful = scored.above(LINKED).pairs, winners.pairs[winners.probability <= LINKED]
    if len(links) < FEW_LINKS or len(doubtful) < max(FEWEST, IN_DOUBT * len(links)):
        return RULE_COLUMNS.to_frame()
    step = len(doubtful) // MOST_ENTITIES + 1
    # Most runs have nothing to gain, which a sample of the winners shows at little cost.
    for pairs, entities, share in ((winners, PROBED, BROUGHT_CLOSER / 2), (scored, MOST_ENTITIES, BROUGHT_CLOSER)):
        rules = mine_synonyms(_things(records, pairs, links, entities), one_way=one_way)
        if _brought_closer(records, doubtful[::step], rules, one_way) * step < max(FEWEST, share * len(links)):
            return rules.clear()
    return rules


def _things(records: Sides, scored: Scored, links: Pairs, most: int) -> pl.DataFrame:
    """The names of a sample of the sources and of their best candidates, so that a large target costs no more."""
    step = records[0].size // most + 1
    scored, links = scored[scored.pairs.source % step == 0], links[links.source % step == 0]
    sources = np.unique(scored.pairs.source)
    targets = pl.Series(scored.pairs.target[np.argsort(-scored.probability, kind="stable")]).unique(maintain_order=True)
    ours, theirs = _names(records[0], sources), _names(records[1], targets.head(most).to_numpy())
    ours = ours.join(
        pl.DataFrame({"entity": links.source, "thing": links.target}), "entity", "left", maintain_order="left"
    )
    thing, entity = pl.col("thing"), pl.col("entity")
    is_linked = entity.is_in(pl.Series(links.target).implode())
    return pl.concat(
        [
            ours.select("text", thing=thing.fill_null(-1 - entity), is_source=True, is_linked=thing.is_not_null()),
            theirs.select("text", thing=entity, is_source=False, is_linked=is_linked),
        ]
    )


def _brought_closer(records: Sides, pairs: Pairs, rules: pl.DataFrame, one_way: bool) -> int:
    """How many of the `pairs` have two names that are more alike under the rules than any two were."""
    ours, theirs = _names(records[0], pairs.source), _names(records[1], pairs.target)
    respell = Respeller(rules)
    names = ours.with_columns(respelt=respell(ours["text"])).join(
        theirs.with_columns(respelt=theirs["text"] if one_way else respell(theirs["text"])), "row"
    )

    def likeness(column: str) -> pl.Expr:
        one, other = (pl.col(name).str.split(" ") for name in (column, f"{column}_right"))
        return one.list.set_intersection(other).list.len() / one.list.set_union(other).list.len()

    best = names.select("row", before=likeness("text"), after=likeness("respelt")).group_by("row").max()
    return int((best["after"] >= best["before"] + CLOSER).sum())


def _names(records: Records, entities: Ids) -> pl.DataFrame:
    """`entity`, `text` and the entity's `row` among those given. Names with a qualifier cut off are not the input's."""
    owners = records.names["entity"].to_numpy()
    starts, ends = (np.searchsorted(owners, entities.astype(owners.dtype), side) for side in ("left", "right"))
    counts = np.minimum(ends - starts, MOST_NAMES)
    names = records.names[spans(starts, counts)].with_columns(row=np.repeat(np.arange(len(entities)), counts))
    return names.filter(~pl.col("is_bare")).select(pl.col("entity").cast(pl.Int64), "text", "row")
