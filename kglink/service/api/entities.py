"""Entities, with their candidates and their clusters."""

from collections import defaultdict
from typing import Any, Literal

import polars as pl
from fastapi import APIRouter

from kglink.project.decisions import PAIR
from kglink.project.entities import turned
from kglink.project.facts import captioned
from kglink.project.typed import meant_source
from kglink.project.view import View
from kglink.service.api.paging import Page, Search, Window
from kglink.service.context import TheService
from kglink.service.names import readable

router = APIRouter(tags=["Entities and clusters"])

State = Literal["linked", "none", "open", "unlinked"]

_CANDIDATES, _MEMBERS, _NAMED_MEMBERS = 8, 500, 3
_FACTS = 200  # of one entity


def cards(view: View, side: str, nodes: pl.Series) -> list[dict[str, Any]]:
    """Each entity's `id`, `label` and `facts`, which are pairs of a property's name and its values."""
    directory, facts = view.latest.directories[side], defaultdict(list)
    for node, predicate, texts, count in directory.facts(nodes).rows():
        facts[node].append((readable(predicate), texts + [f"and {count - len(texts):,} more"] * (count > len(texts))))
    named = zip(nodes, directory.names(nodes), strict=True)
    return [{"id": node, "label": label, "facts": facts[node][:_FACTS]} for node, label in named]


def with_standing(pairs: pl.DataFrame, view: View) -> list[dict[str, Any]]:
    """Each pair with whether it is `linked` now, and any `decision` that binds it."""
    keys = view.latest.entities.oriented(pairs.select(PAIR))
    links = set(view.links.join(keys, PAIR, "semi").select(PAIR).rows())
    decided = view.binding.decided.join(keys, PAIR, "semi").select(*PAIR, "id", "verdict", "who", "at").to_dicts()
    decisions = {(one.pop("source"), one.pop("target")): one for one in decided}
    rows = zip(pairs.to_dicts(), keys.rows(), strict=True)
    return [row | {"linked": key in links, "decision": decisions.get(key)} for row, key in rows]


@router.get("/entities")
def entities(service: TheService, window: Window, state: State | None = None) -> Page:
    """The source's entities by name, each with its likeliest link or else its likeliest pair in the queue.

    The `state` is linked, open (in the queue), none (decided to have no partner) or unlinked.
    """
    view = service.project.view()
    rows = view.latest.directories["source"].search(window.search).rename({"node": "source", "label": "source_label"})
    columns, is_pool = (*PAIR, "target_label", "probability"), view.latest.entities.is_pool
    pairs = pl.concat(
        side.select(*columns, state=pl.lit(name))
        for name, part in (("linked", view.links_of(view.latest.run)), ("open", view.queue))
        for side in [part, *([turned(part)] if is_pool else [])]
    )
    best = pairs.sort("state", -pl.col("probability"), "target", nulls_last=True).unique("source", keep="first")
    is_alone = pl.col("source").is_in(_alone(view)["source"].implode())
    rest = pl.when(is_alone).then(pl.lit("none")).otherwise(pl.lit("unlinked"))
    rows = rows.join(best, "source", "left", maintain_order="left").with_columns(pl.col("state").fill_null(rest))
    rows = rows.filter(state=state) if state else rows
    return Page(total=len(rows), rows=captioned(window.cut(rows), view.latest.graphs).to_dicts())


@router.get("/entity")
def entity(service: TheService, id: str, search: Search = "") -> dict[str, Any]:
    """A source entity, or in a project of clusters all the `members` of its cluster, and the `candidates`.

    With `search`, the candidates are the entities that it finds, whether or not the run proposed them.
    """
    view = service.project.view()
    latest, node = (
        view.latest,
        meant_source(view.latest.entities, id, view.latest.run.bases_under(service.project.settings())),
    )
    members = pl.Series([node])
    if latest.entities.is_pool:
        own = view.clusters.join(view.clusters.filter(node=node), "cluster", "semi", maintain_order="left")
        members = pl.concat([members, own["node"]]).unique(maintain_order=True)
    is_outside = ~pl.col("target").is_in(members.implode()) | (not latest.entities.is_pool)
    pairs = view.candidates_of(members).filter(is_outside).unique("target", keep="first", maintain_order=True)
    if search.strip():
        found = latest.directories["target"].search(search).select(target="node").filter(is_outside)
        pairs = found.join(pairs, "target", "left", maintain_order="left").with_columns(
            pl.col("source").fill_null(node)
        )
    else:  # the partners are on show, however unlikely the run found them
        is_partner = pl.col("target").is_in(view.links_of(latest.run).filter(source=node)["target"].implode())
        pairs = pairs.sort(~is_partner, maintain_order=True)
    shown = pairs.head(_CANDIDATES)
    candidates = zip(with_standing(shown, view), cards(view, "target", shown["target"]), strict=True)
    return {
        "size": len(members),
        "members": cards(view, "source", members.head(_MEMBERS)),
        "found": len(pairs),
        "candidates": [pair | card for pair, card in candidates],
        "none": next(iter(_alone(view).filter(source=node).select("id", "who", "at").to_dicts()), None),
    }


@router.get("/clusters")
def clusters(service: TheService, window: Window) -> Page:
    """The largest first, each with a `member`, its `size`, some `labels` and its `weakest` link's probability."""
    view = service.project.view()
    directory, members = view.latest.directories["source"], view.clusters
    if window.search.strip():
        members = members.join(members.join(directory.search(window.search), "node", "semi"), "cluster", "semi")
    weakest = (
        view.links.join(members, left_on="source", right_on="node")
        .group_by("cluster")
        .agg(weakest=pl.col("probability").min())
    )
    rows = members.group_by("cluster").agg(
        size=pl.len(), member=pl.col("node").min(), some=pl.col("node").sort().head(_NAMED_MEMBERS)
    )
    rows = rows.join(weakest, "cluster").sort("size", "weakest", "member", descending=[True, False, False])
    page = window.cut(rows).explode("some", empty_as_null=False)
    page = page.with_columns(labels=directory.names(page["some"]).fill_null(page["some"]))
    listed = page.group_by("member", "size", "weakest", maintain_order=True).agg(
        pl.col("labels").unique(maintain_order=True)
    )
    return Page(total=len(rows), rows=listed.to_dicts())


def _alone(view: View) -> pl.DataFrame:
    """The decisions that an entity has no partner, the latest first."""
    return view.history.filter(pl.col("undone_at").is_null(), verdict="none").reverse()
