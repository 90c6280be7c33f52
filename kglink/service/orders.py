"""From what a client asks for to what a job's process is told. Nothing passes unless it is listed here."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from kglink.core.errors import SettingsError
from kglink.core.settings import Settings
from kglink.io.sparql.http import parse_url, public_name, server_of
from kglink.io.sparql.kinds import is_url
from kglink.io.write.atomic import replace_text
from kglink.project import Project
from kglink.project.recipe import GUIDANCE, STORE_URLS
from kglink.service.errors import Conflict, Forbidden
from kglink.service.jobs import Job, Order
from kglink.service.options import Options
from kglink.service.places import Places
from kglink.service.stamps import OUTDATED, stamp
from kglink.service.uploads import Uploads

SIDES = ("source", "target")
# None of these names a file or a host. `source_where` can, in a SERVICE clause.
OPEN_SETTINGS = (
    *("fast", "min_probability", "precision", "cardinality", "embedder", "predicate", "skip_bad_lines", "language"),
    *("require", "key", "relations", "lookup"),
    *(
        f"{side}_{name}"
        for side in SIDES
        for name in ("class", "id", "sheet", "format", "graph", "base", "name", "ignore")
    ),
)
UPLOADED = (*GUIDANCE, "context")  # the files, besides the inputs, that a request may give as uploads
OWN_STORE, OWN_GRAPH = "store", "urn:kglink:links"


class LinkRequest(BaseModel):
    """Whatever is left out is as in the last run."""

    model_config = ConfigDict(extra="forbid")

    source: str | None = Field(None, description="The id of an upload, or a URL that the operator has allowed.")
    target: str | None = Field(None, description="The same for the target.")
    inputs: list[str | None] | None = Field(
        None, min_length=1, description="In place of those: one for duplicates, or any number. Null is as last time."
    )
    guidance: dict[str, str] = Field({}, description=f"Ids of uploads, under any of: {', '.join(UPLOADED)}.")
    settings: dict[str, Any] = Field({}, description=f"Any of: {', '.join(OPEN_SETTINGS)}.")
    forget: list[str] = Field([], description="Remembered settings and guidance to drop.")
    fresh: bool = Field(False, description="Take over nothing from the last run's matching.")

    @model_validator(mode="after")
    def _is_text(self) -> Self:
        json.dumps(self.model_dump(), ensure_ascii=False).encode()  # JSON can hold half of a character
        return self


class PublishRequest(BaseModel):
    """The store and the graph are the operator's choice."""

    model_config = ConfigDict(extra="forbid")

    dry_run: bool = Field(False, description="Say what would change, and change nothing.")
    run: int | None = Field(None, description="An earlier run, for a rollback.")
    max_removal: float | None = Field(None, ge=0, le=1, description="The share of links that may go. Default: 0.2.")
    preview: int | None = Field(None, description="The id of a dry run. Publish what it showed, or else nothing.")


class Orders:
    def __init__(self, project: Project, options: Options, uploads: Uploads) -> None:
        self._project, self._options, self._uploads = project, options, uploads
        self.places = Places(project.folder, options.allowed)
        self._logins = {"credentials": str(options.credentials.absolute())} if options.credentials else {}
        # The project remembers these like the operator's own URLs, but they last only as long as their --allow.
        self._requested_file = project.folder / "requested-urls.json"

    def link(self, asked: LinkRequest) -> Order:
        _check_settings(asked)
        remembered, requested = self._project.settings(), self._requested()
        before: tuple[str, ...] = remembered.get("inputs", ())
        own_urls = set(filter(is_url, before)) - requested
        inputs = self._inputs(asked, before, own_urls)
        guidance = {name: str(self._uploads.path(upload)) for name, upload in asked.guidance.items()}
        files, urls = [*filterfalse(is_url, inputs), *guidance.values()], set(filter(is_url, inputs))
        dropped = [remembered.get(name) for name in {*guidance, *asked.forget}]
        dropped += [data for data in before if data not in inputs]
        for file in (*self.places.outside(files), *self.files_outside(dropped)):
            raise Forbidden(
                f"This run would read {file}, which is outside the project. "
                f"Upload a copy, or start the service with --allow {file}"
            )
        if new := urls - own_urls - requested:
            replace_text(self._requested_file, json.dumps(sorted(requested | new)))
        # A side's login in the environment is for the server that the operator named for that side.
        own = {(side, data) for side, data in _with_sides(before) if data in own_urls}
        strangers = {side for side, data in _with_sides(inputs) - own if is_url(data)}
        return Order(
            kind="link",
            inputs=inputs,
            options=asked.settings | guidance | self._logins | {"forget": asked.forget, "fresh": asked.fresh},
            files=files,
            servers=[server_of(url) for url in (*map(parse_url, urls), *self.places.urls)],
            roles=[side for side in SIDES if side not in strangers],
        )

    def publish(self, asked: PublishRequest, preview: Job | None) -> Order:
        run, given = preview.run if preview else asked.run, self._store()
        now = stamp(self._project, run)
        if preview and not (preview.kind == "preview" and preview.result and preview.stamp == now):
            raise Conflict(OUTDATED)
        known = self._project.settings() | given
        return Order(
            kind="preview" if asked.dry_run else "publish",
            inputs=[given.pop("publish")] if given else [],
            options=given | self._logins | asked.model_dump(exclude={"preview"}) | {"run": run},
            files=[],
            servers=[server_of(parse_url(known[name])) for name in STORE_URLS if is_url(known.get(name))],
            roles=["store"],
            stamp=now,
            shown=preview.result if preview else None,
        )

    def destination(self) -> dict[str, Any]:
        known = self._project.settings() | self._store()
        store = known.get("publish")
        is_own = store == str(self._project.folder / OWN_STORE)
        return {"store": store and self.shown(store), "graph": known.get("graph"), "is_own": is_own}

    def files_outside(self, dropped: Iterable[str | None] = ()) -> list[str]:
        """Of those that the project remembers. Its logins are the operator's, for the operator's servers."""
        unread = Counter([*dropped, self._project.settings().get("credentials")])  # a file may serve twice
        return self.places.outside(file for file, uses in Counter(self._project.files()).items() if uses > unread[file])

    def shown(self, place: str) -> str:
        return public_name(parse_url(place)) if is_url(place) else self._uploads.hidden(place)

    def _inputs(self, asked: LinkRequest, before: tuple[str, ...], own_urls: set[str]) -> list[str]:
        inputs = dict(enumerate(before))
        wanted = asked.inputs or [asked.source, asked.target]
        for number, given in enumerate(wanted):
            if given is not None:
                inputs[number] = given if is_url(given) else str(self._uploads.path(given))
            elif number not in inputs and (asked.inputs or not before):
                raise SettingsError(f"Give a {SIDES[number > 0]}: the project remembers none.")
        kept = list(inputs.values())[: len(wanted) if asked.inputs else None]
        check = self.places.checked_url
        return [check(data) if is_url(data) and data not in own_urls else data for data in kept]

    def _store(self) -> dict[str, str]:
        """The operator's, or else the one that the project remembers, or else one inside the project."""
        if self._options.publishing or self._project.publications() or "publish" in self._project.settings():
            return dict(self._options.publishing)
        graph = self._project.settings().get("graph", OWN_GRAPH)
        return {"publish": str(self._project.folder / OWN_STORE), "graph": graph}

    def _requested(self) -> set[str]:
        file = self._requested_file
        return set(json.loads(file.read_bytes())) if file.exists() else set()


def _with_sides(inputs: Sequence[str]) -> set[tuple[str, str]]:
    """All but the first are read as targets."""
    return {(SIDES[number > 0], data) for number, data in enumerate(inputs)}


def _check_settings(asked: LinkRequest) -> None:
    lists = (asked.settings, OPEN_SETTINGS), (asked.guidance, UPLOADED), (asked.forget, (*OPEN_SETTINGS, *UPLOADED))
    for names, permitted in lists:
        if others := set(names) - set(permitted):
            raise Forbidden(
                f"A request cannot change '{min(others)}', only: {', '.join(permitted)}. "
                "The project remembers what the operator gives to `kglink link`."
            )
    Settings.load(None, **asked.settings)
