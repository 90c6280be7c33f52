"""From what people ask to decide to decisions that can be recorded, and what those would change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import polars as pl

from kglink.core.errors import InputError
from kglink.core.links import usual_predicate
from kglink.core.vocabulary import RELATIONS
from kglink.project.chains import ends_of
from kglink.project.database import now
from kglink.project.decisions import COLUMNS, IS_FIRM, IS_RELATION, PAIR, Verdict, by_pair, signer
from kglink.project.entities import Entities
from kglink.project.typed import meant
from kglink.project.view import View

_ASKED = pl.Schema(dict.fromkeys((*PAIR, "verdict"), pl.String))
_OTHER_WORDS = {"yes": "same", "no": "different"}
_IS_NONE = pl.col("verdict") == "none"


def to_fill_in(pairs: pl.DataFrame) -> pl.DataFrame:
    """With the column that `read_rows` looks for."""
    return pairs.with_columns(decision=pl.lit(None, pl.String))


def read_rows(data: object) -> pl.DataFrame:
    """`source`, `target`, `verdict`, and the `place` with which a message about the row starts."""
    if isinstance(data, list | tuple):
        triples = [[None if cell is None else str(cell) for cell in row] for row in data]
        rows = pl.DataFrame(triples, _ASKED, orient="row").with_columns(place=pl.lit(""))
    else:
        rows = _from_table(data)
    word = pl.col("verdict").str.strip_chars().str.to_lowercase().replace(_OTHER_WORDS)
    known = get_args(Verdict)
    _refuse(
        rows.filter(~word.is_in(known).fill_null(False)),
        "'{verdict}' is no decision. Give one of " + f"{', '.join(known)}.",
    )
    rows = rows.with_columns(verdict=word).with_columns(target=pl.when(~_IS_NONE).then("target"))
    _refuse(rows.filter(~_IS_NONE, pl.col("target").is_null()), "'{verdict}' needs a target. Only 'none' does without.")
    return rows


def _from_table(data: object) -> pl.DataFrame:
    from kglink.io.read.plain_tables import read_edited

    name, table = read_edited(data, ["source"], ["target", "decision"])
    table = table.filter(pl.col("decision").str.strip_chars() != "")
    if table.is_empty():
        raise InputError(f"{name} holds no decision. Write them in a column named 'decision'.")
    return table.select(*PAIR, verdict="decision", place=pl.format("{}, row {}: ", pl.lit(name), "row"))


@dataclass(frozen=True, eq=False)
class Proposal:
    """Decisions that are not recorded yet. They contradict neither each other nor those on other pairs."""

    new: pl.DataFrame  # with the fields of `Decision`
    before: View
    after: View

    @classmethod
    def of(cls, view: View, asked: pl.DataFrame, settings: Mapping[str, Any], who: str | None) -> Self:
        run, entities = view.latest.run, view.latest.entities
        rows = meant(entities, asked, run.bases_under(settings)).unique(list(_ASKED), keep="first", maintain_order=True)
        _check_rows(rows, entities)
        identity = usual_predicate(*(entities.look_up(side, rows[side]) for side in PAIR))
        rows = entities.labelled(rows).with_columns(
            id=pl.int_range(pl.len()) + 1 + pl.lit(view.history["id"]).max().fill_null(0),
            who=pl.lit(signer(who)),
            at=pl.lit(now()),
            run=run.number,
            predicate=pl.col("verdict").replace_strict(RELATIONS, default=identity),
        )
        new = _with_candidates(rows, view).match_to_schema(
            COLUMNS, missing_columns="insert", extra_columns="ignore", integer_cast="upcast"
        )
        after = replace(view, history=pl.concat([view.history, new]))
        after.binding.check(view.binding)
        return cls(new, view, after)

    def disagreement(self) -> str | None:
        """In words, the decisions of other people that these would replace with another verdict."""
        ours = self.before.latest.entities.oriented(by_pair(self.new)).filter(IS_FIRM)
        theirs = self.before.binding.decided.filter(IS_FIRM).join(ours, on=PAIR, suffix="_new")
        theirs = theirs.filter(pl.col("who") != pl.col("who_new"), pl.col("verdict") != pl.col("verdict_new")).sort(
            "id"
        )
        if theirs.is_empty():
            return None
        first, more = theirs.row(0, named=True), f" That is one of {len(theirs):,} such pairs." * (len(theirs) > 1)
        source, target = (first[f"{side}_label"] or first[side] for side in PAIR)
        return f"{first['who']} decided '{first['verdict']}' for {source} and {target} at {first['at']}.{more}"

    def effect(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The links that would come, and those that would go."""
        old, new = (view.links_of(view.latest.run) for view in (self.before, self.after))
        return new.join(old, [*PAIR, "predicate"], "anti"), old.join(new, [*PAIR, "predicate"], "anti")

    def cluster_sizes(self) -> list[int]:
        """Of the clusters that the entities would be in, the largest first. Two inputs have none."""
        if not self.after.latest.entities.is_pool:
            return []
        ends = ends_of(self.new).drop_nulls().unique().to_frame("node")
        clusters = self.after.clusters
        sizes = clusters.join(clusters.join(ends, "node", "semi"), "cluster", "semi")["cluster"].unique_counts()
        return sorted(sizes, reverse=True) + [1] * len(ends.join(clusters, "node", "anti"))


def _check_rows(rows: pl.DataFrame, entities: Entities) -> None:
    twice = rows.filter(~pl.struct(PAIR).is_first_distinct())
    _refuse(twice, "{source} and {target} have another decision too. Keep one.")
    same, alone = rows.filter(verdict="same"), pl.lit(rows.filter(_IS_NONE)["source"]).implode()
    ends = PAIR if entities.is_pool else PAIR[:1]
    _refuse(
        same.filter(pl.any_horizontal(pl.col(ends).is_in(alone))),
        "{source} and {target} are 'same' here and 'none' elsewhere. Keep one.",
    )
    if not any(entities.are_rows):
        _refuse(
            rows.filter(source=pl.col("target")),
            "Both ends are {source}, which is always one thing. Give two different ones.",
        )
    related = rows.filter(IS_RELATION)
    if entities.is_pool:
        _refuse(related, "'{verdict}' is for links between two inputs. A cluster holds only what is the same.")
    for side in PAIR:
        links = pl.concat([same, related])
        found = links.hstack(entities.look_up(side, links[side])).filter(~pl.col("linkable"))
        retired = found.filter("deprecated")
        _refuse(
            retired.drop_nulls("replacement"),
            "{node} is deprecated, so it cannot get a link. Use its replacement, {replacement}.",
        )
        _refuse(retired, "{node} is deprecated, so it cannot get a link. Check the id.")
        _refuse(
            found, "{node} is not among the entities that this project links, so it cannot get a link. Check the id."
        )


def _with_candidates(rows: pl.DataFrame, view: View) -> pl.DataFrame:
    """An entity that has no partner may still have a broader or a related one."""
    if (alone := rows.filter(_IS_NONE)).is_empty():
        return rows
    decided = pl.concat(part.select(*_ASKED) for part in (view.binding.decided, rows))
    related = decided.filter(IS_RELATION)
    pairs = view.candidates_of(alone["source"]).join(related, PAIR, "anti", maintain_order="left")
    listed = pairs.group_by("source").agg(verdict=pl.lit("none"), candidates="target")
    return rows.join(listed, ["source", "verdict"], "left", maintain_order="left")


def _refuse(rows: pl.DataFrame, problem: str) -> None:
    for row in rows.iter_rows(named=True):
        raise InputError(row["place"] + problem.format(**row))
