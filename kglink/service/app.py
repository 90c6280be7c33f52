"""Puts the routes together, and turns errors into answers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Lifespan

from kglink.core.errors import KglinkError, OutputError
from kglink.project import ProjectError
from kglink.service.api import audits, decisions, entities, jobs, review, runs
from kglink.service.context import Service
from kglink.service.errors import NotFound, Refusal
from kglink.service.guard import Guard, refused
from kglink.service.options import Options
from kglink.service.reconcile import routes as reconcile
from kglink.service.reconcile.offers import IndexOffer, Offer, RunOffer

_PAGES = {page.name: page for page in Path(__file__).with_name("pages").iterdir()}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Problem(BaseModel):
    detail: str


def create_app(service: Service) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service.latest.watching():
            yield

    app = _app(RunOffer(service), service.options, "Link, review and publish one project.", lifespan)
    app.state.service, app.state.hidden = service, service.uploads.hidden
    for module in (jobs, review, decisions, entities, audits, runs):
        app.include_router(module.router, prefix="/api")
    app.include_router(reconcile.router, prefix="/reconcile")
    app.get("/", include_in_schema=False)(lambda: _page("index.html"))
    return Guard(app, service.options)


def create_index_app(offer: IndexOffer, options: Options) -> ASGIApp:
    app = _app(offer, options, "Reconcile against one stored index.")
    app.include_router(reconcile.router, prefix="/reconcile")
    app.get("/api/health")(runs.health)
    app.get("/", include_in_schema=False)(lambda: _page("docs.html"))
    return Guard(app, options)


def _app(offer: Offer, options: Options, summary: str, lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    app = FastAPI(
        title="kglink",
        version=version("kglink"),
        summary=f"{summary} An error is a JSON object with a message under `detail`.",
        docs_url=None,  # FastAPI's own pages load from other sites
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        responses={status: {"model": Problem, "description": "Refused"} for status in ("4XX", 503)},
        # Only so that OpenAPI names the token. The guard checks it.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if options.token else [],
        exception_handlers=dict.fromkeys((KglinkError, RequestValidationError, ClientDisconnect), _answer),
    )
    app.state.offer, app.state.options, app.state.hidden = offer, options, str
    app.get("/docs", include_in_schema=False)(lambda: _page("docs.html"))
    app.get("/pages/{name}", include_in_schema=False)(_page)
    return app


def _page(name: str) -> FileResponse:
    if name not in _PAGES:
        raise NotFound("There is no such page.")
    return FileResponse(_PAGES[name], media_type=_TYPES[_PAGES[name].suffix])


async def _answer(request: Request, error: Exception) -> Response:
    message = request.app.state.hidden(str(error))
    match error:
        case Refusal():
            return refused(error.status, message)
        case RequestValidationError():
            problem = error.errors()[0]
            return refused(422, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.")
        case ProjectError() | OutputError():
            return refused(409, message)
    return refused(400, message)
