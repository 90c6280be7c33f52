"""What people's decisions make of a run's links, at once and without another run."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import polars as pl

from kglink.core.links import LINK_COLUMNS
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.linker.result import LinkResult
from kglink.project.chains import Chains, ends_of, reached
from kglink.project.decisions import PAIR, standing
from kglink.project.entities import Entities
from kglink.project.errors import DecisionConflict


@dataclass(frozen=True, eq=False)
class Binding:
    history: pl.DataFrame  # all decisions
    entities: Entities  # of the latest run
    cardinality: Cardinality
    run: int | None = None  # decisions made on this run hold for it, even if their entities have gone since

    @cached_property
    def decided(self) -> pl.DataFrame:
        return standing(self.entities.oriented(self.history))

    @cached_property
    def same(self) -> pl.DataFrame:
        same = self.decided.filter(verdict="same")
        return same.filter(self.entities.can_link(same) | same["run"].eq_missing(self.run))

    @cached_property
    def different(self) -> pl.DataFrame:
        return self.decided.filter(verdict="different")

    @property
    def exclusive(self) -> list[str]:
        """The sides whose entities have one partner at most."""
        return list(compress(PAIR, EXCLUSIVE[self.cardinality]))

    def withdrawn(self, taught: pl.DataFrame) -> pl.DataFrame:
        """Those of the decisions that a run was `taught` which no longer stand."""
        both_ways = pl.concat([self.decided, self.decided.with_columns(source="target", target="source")])
        return taught.join(self.decided if any(self.entities.are_rows) else both_ways, [*PAIR, "verdict"], "anti")

    def links(self, found: pl.DataFrame, taught: pl.DataFrame, predicate: str | None) -> pl.DataFrame:
        """The links that a run `found`, less those that a decision rules out, and with those that one asks for."""
        withdrawn = self.withdrawn(taught)
        apart = self.different.select(PAIR)
        if self.entities.is_pool:
            apart = pl.concat([apart, self._apart_in_clusters(found, withdrawn)])
        if "implied" in found.columns:  # in a cluster, these give way before the links that imply them
            found = found.sort("implied", maintain_order=True)
        found = found.select(*LINK_COLUMNS).join(withdrawn, on=PAIR, how="anti", maintain_order="left")
        confirmed = self.decided.filter(verdict="same").join(found, on=PAIR, how="semi")
        same = pl.concat([self.same, confirmed]).unique("id").sort("id", descending=True)
        same = same.with_columns(predicate=pl.lit(predicate) if predicate else "predicate").update(found, on=PAIR)
        for ends in (PAIR, *self.exclusive):
            found = found.join(same, on=ends, how="anti", maintain_order="left")
        links = pl.concat([same.with_columns(probability=1.0).select(*LINK_COLUMNS), found])
        return self._unchained(links, apart).sort(PAIR)

    def result(self, found: LinkResult, taught: pl.DataFrame, predicate: str | None) -> LinkResult:
        """The same for all that a run gives its caller."""
        links, asked = self.links(found.links.table, taught, predicate), found.pairs
        if asked is not None:
            matches = links.select(*PAIR, match=pl.lit(1, pl.Int8))
            asked = asked.drop("match").join(matches, PAIR, "left", maintain_order="left")
            asked = asked.with_columns(pl.col("match").fill_null(0))
        withheld = self.still_open(found.withheld)
        return replace(found, links=replace(found.links, table=links), withheld=withheld, pairs=asked)

    def still_open(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The `pairs` that nobody has decided, and whose answer does not follow from the decisions either."""
        pairs = pairs.join(self.decided, on=PAIR, how="anti", maintain_order="left")
        for side in self.exclusive:
            pairs = pairs.join(self.same, on=side, how="anti", maintain_order="left")
        keyed = self.entities.keyed(pairs)
        return pairs.filter(~self._chains.are_joined(keyed) & self._chains.clashes(keyed).is_null())

    def check_same(self, source: str, target: str) -> None:
        """Refuse to call a pair the same if the decisions on other pairs rule that out."""
        pair = pl.DataFrame({"source": [source], "target": [target]})
        others = Binding(self.decided.join(pair, on=PAIR, how="anti"), self.entities, self.cardinality)
        for side in self.exclusive:
            for old in others.same.join(pair, on=side, how="semi").iter_rows(named=True):
                raise DecisionConflict(
                    f"Decision {old['id']} by {old['who']} says that {old['source']} is {old['target']}, and the links "
                    f"are {self.cardinality}. Undo it first; or, if both are right, link with another --cardinality."
                )
        if (clash := others._chains.clashes(self.entities.keyed(pair)).item()) is not None:
            old = others.different.row(clash, named=True)
            raise DecisionConflict(
                f"Through a chain, this would make {old['source']} the same as {old['target']}, but decision "
                f"{old['id']} by {old['who']} says that they differ. Undo it first."
            )

    def check_undo(self, number: int) -> None:
        """Refuse to undo a decision if the `same` that would stand again contradicts later ones."""
        after = replace(self, history=self.history.filter(pl.col("id") != number))
        for old in after.same.join(self.decided, on="id", how="anti").iter_rows(named=True):
            try:
                after.check_same(old["source"], old["target"])
            except DecisionConflict as conflict:
                raise DecisionConflict(
                    f"That would restore decision {old['id']}, that {old['source']} is {old['target']}. {conflict}"
                ) from None

    @cached_property
    def _chains(self) -> Chains:
        """Of what is certain: the inputs' own statements, and people's links."""
        same, rejected = self.entities.keyed(self.same.reverse()), self.entities.keyed(self.different)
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
