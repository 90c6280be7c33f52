"""Measuring the precision on a sample."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from kglink.project import Audit, audits
from kglink.service.api.paging import MAX_ROWS
from kglink.service.context import TheService
from kglink.service.errors import Conflict

router = APIRouter(tags=["Audits"])


class NewAudit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    size: int = Field(audits.SIZE, ge=1, le=MAX_ROWS)


class Measure(BaseModel):
    number: int
    run: int
    at: str
    links: int = Field(description="How many unchecked links the sample stands for.")
    size: int
    right: int
    wrong: int
    open: int = Field(description="How many pairs wait for a decision.")
    is_finished: bool
    precision: float | None
    low: float = Field(description="Of the 95% confidence interval.")
    high: float


@router.post("/audits", status_code=201)
def start(new: NewAudit, service: TheService) -> Measure:
    """Draw a random, stratified sample of the links. A seat with the list `audit` gets its pairs."""
    return _measure(service.project.start_audit(new.size))


@router.get("/audits")
def list_audits(service: TheService) -> list[Measure]:
    """The newest first."""
    return [_measure(audit) for audit in reversed(service.project.audits())]


@router.get("/audits/threshold")
def threshold(service: TheService, precision: Annotated[float, Query(gt=0, lt=1)]) -> dict[str, Any]:
    """By the latest finished `audit`, the `threshold` for this precision, and how many `links` reach it now."""
    if (audit := audits.latest_finished(service.project.audits())) is None:
        raise Conflict("No audit is finished yet.")
    at = audit.threshold_for(precision)
    return {"audit": audit.number, "threshold": at, "links": (service.project.view().links["probability"] >= at).sum()}


def _measure(audit: Audit) -> Measure:
    answers = audit.sample["right"]
    counts = {"size": len(answers), "right": answers.sum(), "wrong": (~answers).sum(), "open": len(audit.open)}
    own = {name: getattr(audit, name) for name in ("number", "run", "at", "links", "is_finished")}
    return Measure.model_validate(own | counts | audit.estimate._asdict())
