"""The queue, and what a reviewer needs to see of one pair."""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Path
from pydantic import BaseModel, ConfigDict, Field

from kglink.core.errors import InputError, KglinkError
from kglink.explain import explain, phrases
from kglink.project.decisions import PAIR
from kglink.project.facts import captioned
from kglink.service.api.decisions import Effect
from kglink.service.api.entities import cards, with_standing
from kglink.service.api.paging import MAX_ROWS, Page, Window
from kglink.service.context import TheService
from kglink.service.errors import NotFound, NotReady
from kglink.service.names import readable

router = APIRouter(tags=["Review"])

Seat = Annotated[str, Path(max_length=100, description="Any name that no other reviewer's page uses.")]


class Sitting(BaseModel):
    model_config = ConfigDict(extra="forbid")

    list: Literal["queue", "audit"] = "queue"
    place: int = Field(0, ge=0, lt=MAX_ROWS, description="Of the pair to open, among those that others leave.")
    pair: tuple[str, str] | None = Field(None, description="A source and a target to open instead.")
    limit: int = Field(50, ge=0, le=MAX_ROWS)


class Seated(Page):
    pair: tuple[str, str] | None
    taken: int = Field(description="How many pairs are left out because others have their entities open.")


@router.get("/queue")
def queue(service: TheService, window: Window) -> Page:
    """The pairs to review, those first whose answer teaches most."""
    return window.of_pairs(service.project.queue(), service.project.view())


@router.put("/seats/{seat}")
def sit(seat: Seat, sitting: Sitting, service: TheService) -> Seated:
    """Open one pair of the queue or the latest audit. No other seat is offered its entities for a few minutes."""
    view = service.project.view()
    audits = service.project.audits() if sitting.list == "audit" else []
    rows = view.queue if sitting.list == "queue" else audits[-1].open if audits else view.queue.clear()
    free, pair = service.seats.take(seat, rows, sitting.place, sitting.pair, is_pool=view.latest.entities.is_pool)
    listed = captioned(free.head(sitting.limit), view.latest.graphs).to_dicts()
    return Seated(total=len(free), rows=listed, pair=pair, taken=len(rows) - len(free))


@router.delete("/seats/{seat}", status_code=204)
def leave(seat: Seat, service: TheService) -> None:
    """Give the open pair back."""
    service.seats.leave(seat)


@router.get("/pair")
def pair(service: TheService, source: str, target: str) -> dict[str, Any]:
    """Both `entities` with their facts, how the pair stands, and the `effects` that same and different would have."""
    project, ends = service.project, service.project.pair(source, target)
    view, effects = project.view(), dict[str, Any]()
    for verdict in ("same", "different"):
        try:
            effects[verdict] = Effect.of(project.propose([(*ends, verdict)]))
        except KglinkError as error:
            effects[verdict] = {"refusal": str(error)}
    row = pl.DataFrame([ends], PAIR, orient="row")
    row = row.join(view.candidates_of(row["source"]), PAIR, "left")
    entities = [card for side in PAIR for card in cards(view, side, row[side])]
    return with_standing(row, view)[0] | {"entities": entities, "effects": effects}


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
    ends = () if matcher.state.parts else ((matcher.source, found.source), (matcher.target, found.target))
    change = phrases.change(found) if found.counterfactual else None
    answer = found.to_json()
    for side, labels in answer["labels"].items():
        neighbours = (item for item in answer["evidence"] if item["kind"] == "neighbour")
        named = {one[side] for one in (answer, *answer["rivals"], *neighbours)}
        nameless = pl.Series(list(named - {None, *labels}), dtype=pl.String)
        labels |= zip(nameless, now.latest.directories[side].names(nameless).fill_null(nameless), strict=True)
    return answer | {
        "run": (now.latest.run if is_latest else loaded.run).number,
        "names": {name: readable(name) for name in properties},
        "types": {side.side: [side.label(kind) or readable(kind) for kind in side.types(n)] for side, n in ends if n},
        "change": change and dict(zip(("heading", "edits", "rest"), change, strict=True)),
    }
