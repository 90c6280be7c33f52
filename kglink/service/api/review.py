"""The queue, explanations and decisions."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from kglink.core.errors import InputError
from kglink.explain import explain, phrases
from kglink.project import Decision, Verdict
from kglink.service.api.paging import Page, Window
from kglink.service.context import TheService
from kglink.service.errors import NotFound, NotReady
from kglink.service.names import readable

router = APIRouter(tags=["Review"])


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    who: str | None = Field(None, max_length=100, description="Default: the login name of the service's user.")


class NewDecision(Signed):
    source: str = Field(min_length=1)
    target: str = Field(min_length=1)
    verdict: Verdict


@router.get("/queue")
def queue(service: TheService, window: Window) -> Page:
    """The pairs to review, those first whose answer teaches most."""
    return window.of(service.project.queue())


@router.get("/explain")
def explain_pair(service: TheService, source: str | None = None, target: str | None = None) -> dict[str, Any]:
    """Why two entities are linked or not; with one of them, why it has its link or none.

    The JSON of `kglink explain`, with the `run` that it is about, readable `names` of the properties, each entity's
    `types`, and the counterfactual in words as `change`.
    """
    loaded, now = service.latest.get(), service.project.view()
    matcher, is_latest = loaded.matcher, loaded.run.folder == now.latest.run.folder
    try:
        found = explain(matcher, source, target, now.binding.decided, links=now.links if is_latest else None)
    except InputError as error:
        raise NotFound(str(error)) if is_latest else NotReady("The new run is still loading. Try again.") from None
    properties = {name for item in found.evidence for name in (item.property, item.target_property) if name}
    ends = (matcher.source, found.source), (matcher.target, found.target)
    change = phrases.change(found) if found.counterfactual else None
    return found.to_json() | {
        "run": (now.latest.run if is_latest else loaded.run).number,
        "names": {name: readable(name) for name in properties},
        "types": {side.side: [side.label(kind) or readable(kind) for kind in side.types(n)] for side, n in ends if n},
        "change": change and dict(zip(("heading", "edits", "rest"), change, strict=True)),
    }


@router.post("/decisions", status_code=201)
def decide(new: NewDecision, service: TheService) -> Decision:
    """Record a decision. It is on disk when the answer comes. One that contradicts another gets 409."""
    return service.project.decide(new.source, new.target, new.verdict, new.who)


@router.get("/decisions")
def decisions(service: TheService, window: Window, history: bool = False) -> Page:
    """The decisions that stand, the newest first. With `history`, also those undone or replaced."""
    return window.of(service.project.decisions(history=history).reverse())


@router.post("/decisions/{number}/undo")
def undo(number: int, service: TheService, signed: Signed | None = None) -> Decision:
    """Undo a decision. An earlier one on the same pair then stands again."""
    return service.project.undo(number, signed.who if signed else None)
