"""What people's decisions make of a run's links, at once and without another run."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import polars as pl

from kglink.core.links import LINK_COLUMNS, is_relation
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.core.vocabulary import RELATIONS
from kglink.linker.result import LinkResult
from kglink.project.chains import Chains, ends_of, reached
from kglink.project.decisions import IS_FIRM, IS_RELATION, PAIR, by_pair, in_force
from kglink.project.entities import Entities, turned
from kglink.project.errors import DecisionConflict


def decided_pairs(history: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    """For each pair, the decision that binds it."""
    return in_force(entities.oriented(by_pair(history)))


@dataclass(frozen=True, eq=False)
class Binding:
    history: pl.DataFrame  # all decisions
    entities: Entities  # of the latest run
    cardinality: Cardinality
    run: int | None = None  # decisions made on this run hold for it, even if their entities have gone since

    @cached_property
    def decided(self) -> pl.DataFrame:
        return decided_pairs(self.history, self.entities)

    @cached_property
    def same(self) -> pl.DataFrame:
        return self._linkable(self.decided.filter(verdict="same"))

    @cached_property
    def different(self) -> pl.DataFrame:
        """A relation says so too."""
        return self.decided.filter(pl.col("verdict").is_in(["different", *RELATIONS]))

    @property
    def exclusive(self) -> list[str]:
        """The sides whose entities have one partner at most."""
        return list(compress(PAIR, EXCLUSIVE[self.cardinality]))

    def withdrawn(self, taught: pl.DataFrame) -> pl.DataFrame:
        """Those of the decisions that a run was `taught` which no longer stand."""
        both_ways = pl.concat([self.decided, turned(self.decided)])
        return taught.join(self.decided if any(self.entities.are_rows) else both_ways, [*PAIR, "verdict"], "anti")

    def links(self, found: pl.DataFrame, taught: pl.DataFrame, predicate: str | None) -> pl.DataFrame:
        """The links that a run `found`, less those that a decision rules out, and with those that one asks for."""
        withdrawn = self.withdrawn(taught)
        apart = self.different.select(PAIR)
        if self.entities.is_pool:
            apart = pl.concat([apart, self._apart_in_clusters(found, withdrawn)])
        if "implied" in found.columns:  # in a cluster, these give way before the links that imply them
            found = found.sort("implied", maintain_order=True)
        found = found.select(*LINK_COLUMNS).filter(~is_relation(predicate))
        found = found.join(withdrawn, on=PAIR, how="anti", maintain_order="left")
        confirmed = self.decided.filter(verdict="same").join(found, on=PAIR, how="semi")
        same = pl.concat([self.same, confirmed]).unique("id").sort("id", descending=True)
        same = same.with_columns(predicate=pl.lit(predicate) if predicate else "predicate").update(found, on=PAIR)
        for ends in (PAIR, *self.exclusive):
            found = found.join(same, on=ends, how="anti", maintain_order="left")
        links = pl.concat([same.with_columns(probability=1.0).select(*LINK_COLUMNS), found])
        return self._unchained(links, apart).sort(PAIR)

    def proposed(self, found: pl.DataFrame, taught: pl.DataFrame, predicate: str | None) -> pl.DataFrame:
        """The relations that a run `found` by itself. A decision on the pair ends one, as does an equivalent."""
        related = found.select(*LINK_COLUMNS).filter(is_relation(predicate))
        for settled in (taught, self.decided.filter(IS_FIRM)):
            related = related.join(settled, PAIR, "anti", maintain_order="left")
        return related.join(self.same, "source", "anti", maintain_order="left")

    def with_relations(self, links: pl.DataFrame, proposed: pl.DataFrame) -> pl.DataFrame:
        """What is written and published: the `links`, and the relations that people stated or a run `proposed`."""
        related = self._linkable(self.decided.filter(IS_RELATION))
        related = related.with_columns(probability=1.0, predicate=pl.col("verdict").replace(RELATIONS))
        related = pl.concat([related.select(*LINK_COLUMNS), proposed])
        return pl.concat([links, related]).sort(PAIR) if len(related) else links

    def result(self, found: LinkResult, taught: pl.DataFrame, predicate: str | None) -> LinkResult:
        """The same for all that a run gives its caller."""
        links, asked = self.links(found.links.table, taught, predicate), found.pairs
        if asked is not None:
            matches = links.select(*PAIR, match=pl.lit(1, pl.Int8))
            asked = asked.drop("match").join(matches, PAIR, "left", maintain_order="left")
            asked = asked.with_columns(pl.col("match").fill_null(0))
        links = self.with_relations(links, self.proposed(found.links.table, taught, predicate))
        withheld = self.still_open(found.withheld)
        return replace(found, links=replace(found.links, table=links), withheld=withheld, pairs=asked)

    def answers(self, pairs: pl.DataFrame) -> pl.Series:
        """Whether each pair is the same, by a decision on it or by what follows from others. Null where none says."""
        own = pairs.select(PAIR).join(self.decided, on=PAIR, how="left", maintain_order="left")["verdict"]
        has_partner = pl.any_horizontal(
            False, *(pl.col(side).is_in(self.same[side].implode()) for side in self.exclusive)
        )
        keyed = self.entities.keyed(pairs)
        answer = pl.when(own != "unsure").then(own == "same").when(self._chains.are_joined(keyed)).then(True)
        return pairs.select(
            answer.when(has_partner | self._chains.clashes(keyed).is_not_null()).then(False)
        ).to_series()

    def still_open(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The `pairs` that nobody has decided, and whose answer does not follow from the decisions either."""
        pairs = pairs.join(self.decided, on=PAIR, how="anti", maintain_order="left")
        return pairs.filter(self.answers(pairs).is_null())

    def check(self, before: "Binding") -> None:
        """Refuse if a `same` that did not stand `before` contradicts the decisions on other pairs."""
        new, old = (self.same.join(before.same, on="id", how=how, maintain_order="left") for how in ("anti", "semi"))
        if new.is_empty():
            return
        for side in self.exclusive:
            rivals = new.join(self.same, on=side, suffix="_other", coalesce=False).filter(
                pl.col("id") != pl.col("id_other")
            )
            for one in rivals.sort("id", descending=True).iter_rows(named=True):
                raise DecisionConflict(
                    f"{_cited(one, before)}: {before._origin(one['id_other'], one['who_other'])} says that "
                    f"{one['source_other']} is {one['target_other']}, and the links are {self.cardinality}. "
                    "Take that back first; or, if both are right, link with another --cardinality."
                )
        keyed = self.entities.keyed(new)
        clashes = self._chains_of(pl.concat([old.reverse(), new])).clashes(keyed)
        for place in clashes.is_not_null().arg_true():
            one, other = new.row(place, named=True), self.different.row(clashes[place], named=True)
            raise DecisionConflict(
                f"{_cited(one, before)}: through a chain, it would make {other['source']} the same as "
                f"{other['target']}, but {before._origin(other['id'], other['who'])} says that they differ. "
                "Take that back first."
            )

    def _origin(self, number: int, who: str) -> str:
        return f"decision {number} by {who}" if number in self.history["id"] else "another of the new decisions"

    def _linkable(self, decided: pl.DataFrame) -> pl.DataFrame:
        return decided.filter(self.entities.can_link(decided) | decided["run"].eq_missing(self.run))

    @cached_property
    def _chains(self) -> Chains:
        """Of what is certain: the inputs' own statements, and people's links."""
        return self._chains_of(self.same.reverse())

    def _chains_of(self, same: pl.DataFrame) -> Chains:
        """Where a rejection cuts a chain, the later of the `same` gives way."""
        same, rejected = self.entities.keyed(same), self.entities.keyed(self.different)
        return Chains(reached(pl.concat([self.entities.stated, same]), ends_of(pl.concat([same, rejected]))), rejected)

    def _apart_in_clusters(self, found: pl.DataFrame, withdrawn: pl.DataFrame) -> pl.DataFrame:
        """Until the next run: what a withdrawn decision had joined, and entities of one input that a new one would."""
        pairs = withdrawn.filter(verdict="same").select(PAIR)
        if "input" in self.entities.sides[0].columns:
            near = reached(pl.concat([found.select(PAIR), self.same.select(PAIR)]), ends_of(self.same))
            before, after = Chains(near.join(found, on=PAIR, how="semi"), near.clear()), Chains(near, near.clear())
            names = ends_of(near).unique().sort()
            members = self.entities.look_up("source", names).select("input", source=names, group=after.group(names))
            rivals = members.join(members.rename({"source": "target"}), on=["group", "input"]).select(PAIR)
            rivals = rivals.filter(pl.col("source") < pl.col("target"))
            pairs = pl.concat([pairs, rivals.filter(~before.are_joined(rivals))])
        return pairs.filter(~self._chains.are_joined(pairs))

    def _unchained(self, links: pl.DataFrame, apart: pl.DataFrame) -> pl.DataFrame:
        """Where a chain would join a pair that must stay `apart`, its weakest link gives way, or the last of equals."""
        rejected, numbered = self.entities.keyed(apart), self.entities.keyed(links).with_row_index()
        numbered = numbered.with_columns(links["probability"])
        suspects = reached(pl.concat([self.entities.stated, numbered], how="diagonal"), ends_of(rejected))
        suspects = suspects.sort("probability", descending=True, nulls_last=False, maintain_order=True)  # stated first
        blocked = suspects["index"].filter(~Chains(suspects, rejected).is_kept)
        return links.filter(~numbered["index"].is_in(blocked.implode()))


def _cited(same: dict[str, Any], before: Binding) -> str:
    if same["id"] in before.history["id"]:
        return f"That would restore decision {same['id']}, that {same['source']} is {same['target']}"
    return f"{same['source']} cannot be the same as {same['target']}"
