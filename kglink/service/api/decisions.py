"""Making, listing and undoing decisions."""

from typing import Any, Self

import polars as pl
from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from kglink.core.errors import InputError
from kglink.project import Decision, Verdict
from kglink.project.deciding import Proposal
from kglink.project.decisions import PAIR
from kglink.project.facts import captioned
from kglink.service.api.paging import Page, Window
from kglink.service.context import Service, TheService

router = APIRouter(tags=["Decisions"])

_LISTED = 5  # of the links that a decision would remove


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Signed(_Strict):
    who: str | None = Field(None, max_length=100, description="Default: the login name of the service's user.")


class Overruling(Signed):
    overrule: bool = Field(False, description="Replace other people's decisions. Without it, that gets 409.")


class Row(_Strict):
    source: str = Field(min_length=1)
    target: str | None = Field(None, min_length=1, description="Left out where the verdict is none.")
    verdict: Verdict


class NewDecision(Row, Overruling):
    pass


class Batch(Overruling):
    decisions: list[Row] = []
    split: list[str] = Field([], description="Members to part from the rest of their cluster.")
    upload: str | None = Field(None, description="In place of those, an uploaded table with a column 'decision'.")

    def rows(self, service: Service) -> object:
        if self.upload:
            return service.uploads.path(self.upload)
        source, target = (pl.col(side).is_in(self.split) for side in PAIR)
        cut = service.project.view().links.filter(source != target).select(*PAIR, pl.lit("different")).rows()
        if not (rows := [(row.source, row.target, row.verdict) for row in self.decisions] + cut):
            raise InputError("There is nothing to decide. Give decisions, or some but not all members of a cluster.")
        return rows


class Undoing(Signed):
    ids: list[int]


class Effect(BaseModel):
    decisions: int
    added: int
    removed: int
    going: list[dict[str, Any]] = Field(description="The first few of the links that would be removed.")
    clusters: list[int] = Field(description="The sizes of the clusters that the entities would be in, if any.")
    disagreement: str | None = Field(description="Other people's decisions that would be replaced.")

    @classmethod
    def of(cls, proposal: Proposal) -> Self:
        added, removed = proposal.effect()
        going = captioned(removed.head(_LISTED), proposal.before.latest.graphs).to_dicts()
        counts = {"decisions": len(proposal.new), "added": len(added), "removed": len(removed)}
        return cls(**counts, going=going, clusters=proposal.cluster_sizes(), disagreement=proposal.disagreement())


@router.post("/decisions", status_code=201)
def decide(new: NewDecision, service: TheService) -> Decision:
    """Record a decision. It is on disk when the answer comes. One that contradicts another gets 409."""
    return service.project.decide(new.source, new.target, new.verdict, new.who, overrule=new.overrule)


@router.post("/decisions/batch", status_code=201)
def decide_many(batch: Batch, service: TheService) -> list[Decision]:
    """Record all of these decisions, or none."""
    return service.project.decide_many(batch.rows(service), batch.who, overrule=batch.overrule)


@router.post("/decisions/effect")
def effect(batch: Batch, service: TheService) -> Effect:
    """What the batch would do to the links. Nothing is recorded."""
    return Effect.of(service.project.propose(batch.rows(service), batch.who))


@router.get("/decisions")
def decisions(service: TheService, window: Window, history: bool = False, verdict: Verdict | None = None) -> Page:
    """The decisions that stand, the newest first. With `history`, also those undone or replaced."""
    project = service.project
    rows = project.decisions(history=history).drop("candidates").reverse()
    rows = rows.with_columns(stands=pl.col("id").is_in(project.decisions()["id"].implode()) if history else True)
    return window.of_pairs(rows.filter(verdict=verdict) if verdict else rows, project.view(), "who")


@router.post("/decisions/undo")
def undo_many(undoing: Undoing, service: TheService) -> list[Decision]:
    """Undo all of these, or none. Any that is undone already is passed over, so the request can be sent again."""
    undone = set(service.project.decisions(history=True).drop_nulls("undone_at")["id"])
    return service.project.undo_many(sorted(set(undoing.ids) - undone), undoing.who)


@router.post("/decisions/{number}/undo")
def undo(number: int, service: TheService, signed: Signed | None = None) -> Decision:
    """Undo a decision. An earlier one on the same pair then stands again."""
    return service.project.undo(number, signed.who if signed else None)
