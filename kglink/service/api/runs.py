"""The project's state, its runs and their links."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, get_args

import polars as pl
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from kglink.io.write import write_links, write_table
from kglink.project import Run
from kglink.project.deciding import to_fill_in
from kglink.project.decisions import PAIR
from kglink.project.facts import captioned
from kglink.project.jobs import publications_to
from kglink.project.scores import by_threshold
from kglink.service.api.jobs import shown
from kglink.service.api.paging import Page, Window
from kglink.service.context import Service, TheService
from kglink.service.orders import OPEN_SETTINGS, UPLOADED

router = APIRouter(tags=["Runs and links"])

Download = Literal[
    "links.ttl",
    "links.nt",
    "links.csv",
    "links.tsv",
    "links.sssom.tsv",
    "links.align.rdf",
    "decisions.sssom.tsv",
    "queue.csv",
]
Change = Literal["removed", "changed", "flagged", "added"]


class Changes(Page):
    counts: dict[str, dict[str, int]] = Field(description="Of each `change` and each `cause`, before any filter.")


@router.get("/health")
async def health() -> dict[str, str]:
    """Answers while the service lives. It needs no token."""
    return {"status": "ok"}


@router.get("/project")
def project(request: Request, service: TheService) -> dict[str, Any]:
    """The latest run, the last job of each kind, what a run would use again, and what the operator allows."""
    # The jobs come first, so that the run of one that is done is never missing.
    jobs = {job.kind: shown(service, job) for job in reversed(service.jobs.all())}
    opened, orders, options = service.project, service.orders, service.options
    runs, remembered, destination = opened.runs(), opened.settings(), orders.destination()
    return {
        "name": opened.folder.name,
        "run": _described(service, runs[-1]) if runs else None,
        "is_loading": bool(runs) and service.latest.tried != runs[-1].folder,
        "revision": opened.view().revision if runs else None,
        "jobs": jobs,
        "inputs": [orders.shown(place) for place in remembered.get("inputs", ())],
        "guidance": {name: orders.shown(remembered[name]) for name in UPLOADED if name in remembered},
        "settings": {name: remembered[name] for name in OPEN_SETTINGS if name in remembered},
        "allowed_urls": list(map(str, orders.places.urls)),
        "max_upload": options.max_upload,
        "destination": destination,
        "publications": publications_to(opened, destination["store"], destination["graph"])[-10:],
        "reconciliation": {"url": request.state.own_url + options.reconcile_path, "origins": options.origins},
    }


@router.get("/runs")
def runs(service: TheService) -> list[dict[str, Any]]:
    """All the runs, the newest first."""
    published = {entry["run"]: entry["at"] for entry in service.project.publications()}
    return [
        _described(service, run) | {"published": published.get(run.number)} for run in reversed(service.project.runs())
    ]


@router.get("/overview")
def overview(service: TheService) -> dict[str, Any]:
    """Counts, and the histogram of the probabilities."""
    view = service.project.view()
    return {
        "links": len(view.links),
        "queue": len(view.queue),
        "decisions": dict(service.project.decisions()["verdict"].value_counts().rows()),
        "histogram": service.project.histogram().to_dicts(),
    }


@router.get("/threshold")
def threshold(service: TheService, at: Annotated[float, Query(gt=0, le=1)]) -> dict[str, Any]:
    """How many links are at least this probable, and the estimated precision of those that no person gave."""
    view = service.project.view()
    undecided = view.links.join(view.binding.decided, on=PAIR, how="anti")
    estimates = by_threshold(view.latest.pairs, undecided, at)
    return {"links": (view.links["probability"] >= at).sum(), "precision": estimates["precision"][0]}


@router.get("/links")
def links(
    service: TheService, window: Window, run: int | None = None, order: Literal["source", "probability"] = "source"
) -> Page:
    """The links of the latest run or an earlier one, as the decisions have them."""
    table = service.project.links(run).table
    return window.of_pairs(
        table if order == "source" else table.sort(order, maintain_order=True), service.project.view()
    )


@router.get("/diff")
def diff(
    service: TheService,
    window: Window,
    run: int | None = None,
    since: int | None = None,
    change: Change | None = None,
    cause: str | None = None,
) -> Changes:
    """The links that were removed, changed, flagged and added since the run before, or the run `since`, with causes."""
    table = service.project.diff(run, since=since)
    counts = {name: dict(table[name].value_counts().sort(name).rows()) for name in ("change", "cause")}
    table = table.filter(True, **{name: value for name, value in {"change": change, "cause": cause}.items() if value})
    table = table.sort(pl.col("change").cast(pl.Enum(get_args(Change))), maintain_order=True)
    return Changes(**dict(window.of_pairs(table, service.project.view())), counts=counts)


@router.get("/downloads/{name}", response_class=Response)
def download(name: Download, service: TheService, run: int | None = None) -> Response:
    """The links, the decisions, or the queue to fill in, as a file."""
    with TemporaryDirectory() as folder:
        file = Path(folder, name)
        if name.startswith("links"):
            write_links(service.project.links(run), [file])
        elif name.startswith("queue"):
            write_table(to_fill_in(captioned(service.project.queue(), service.project.view().latest.graphs)), file)
        else:
            service.project.export_decisions(file)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(file.read_bytes(), media_type="application/octet-stream", headers=headers)


def _described(service: Service, run: Run) -> dict[str, Any]:
    inputs = [{"name": service.orders.shown(side.name), "is_table": side.is_table} for side in run.inputs]
    remark = run.report.remark
    own = {"number": run.number, "finished": run.finished, "links": run.links, "inputs": inputs, "remark": remark}
    return own | asdict(run.report)
