"""Uploads, and the jobs that link and publish."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from kglink.service import jobs
from kglink.service.context import Service, TheService
from kglink.service.orders import LinkRequest, PublishRequest
from kglink.service.stamps import stamp

router = APIRouter(tags=["Jobs"])

_RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string"}}}}}


class Upload(BaseModel):
    id: str


class Job(BaseModel):
    id: int
    kind: jobs.Kind
    state: jobs.State
    started: str
    step: str
    done: int
    total: int | None = Field(description="How many parts the step has, where it can tell.")
    notes: list[str]
    message: str | None = Field(description="Why it failed, or what a cancelled job left.")
    result: dict[str, Any] | None = Field(description="`run`, and `links` or the counts of what publishing changed.")
    is_outdated: bool = Field(
        False, description="Of a preview, when asked for by its id: the links have changed since."
    )


def shown(service: Service, job: jobs.Job) -> Job:
    hidden = service.uploads.hidden
    texts = {"notes": list(map(hidden, job.notes)), "message": job.message and hidden(job.message)}
    return Job.model_validate(asdict(job) | texts)


@router.put("/uploads/{name}", status_code=201, openapi_extra=_RAW_BODY)
async def upload(name: str, request: Request, service: TheService) -> Upload:
    """Send a file as the request's body. Its name tells its format."""
    upload = await service.uploads.add(name, request.stream())

    def tidy() -> None:
        being_read = [file for job in service.jobs.all() if job.state == "running" for file in job.files]
        service.uploads.tidy([*being_read, *service.project.files()])

    await run_in_threadpool(tidy)
    return Upload(id=upload)


@router.post("/jobs", status_code=202)
def link(asked: LinkRequest, service: TheService) -> Job:
    """Start a run. An empty object links again, and learns from the decisions."""
    return shown(service, service.jobs.start(service.orders.link(asked)))


@router.post("/publish", status_code=202)
def publish(asked: PublishRequest, service: TheService) -> Job:
    """Start a job that publishes the links, or one that says what publishing would change."""
    preview = None if asked.preview is None else service.jobs.get(asked.preview)
    return shown(service, service.jobs.start(service.orders.publish(asked, preview)))


@router.get("/jobs")
def list_jobs(service: TheService) -> list[Job]:
    """The recent jobs, the newest first."""
    return [shown(service, job) for job in service.jobs.all()]


@router.get("/jobs/{number}")
def follow(number: int, service: TheService) -> Job:
    """A job's progress, and then its result."""
    job = service.jobs.get(number)
    is_outdated = job.kind == "preview" and job.stamp != stamp(service.project, job.run)
    return shown(service, job).model_copy(update={"is_outdated": is_outdated})


@router.post("/jobs/{number}/cancel")
def cancel(number: int, service: TheService) -> Job:
    """Stop a job. One that has ended stays as it is."""
    return shown(service, service.jobs.cancel(number))
