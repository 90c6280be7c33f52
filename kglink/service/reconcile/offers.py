"""What /reconcile answers from: a project's latest run, or a stored index alone."""

import logging
import threading
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from kglink.core.bases import tagged
from kglink.core.errors import InputError
from kglink.core.links import TARGET_ROWS
from kglink.io.read.stored import Manifest
from kglink.io.sparql.kinds import is_index
from kglink.linker.matcher import Matcher, Record, Value
from kglink.service.context import Service
from kglink.service.errors import Conflict, Refusal
from kglink.service.reconcile.catalogue import Catalogue
from kglink.service.reconcile.ids import Ids
from kglink.service.reconcile.messages import Query
from kglink.service.reconcile.queries import answer

Batch = dict[str, Query | InputError]

_MANIFEST_PATIENCE = 3  # seconds; OpenRefine gives up after 5


class Heading(NamedTuple):
    name: str
    identifier_space: str
    types: dict[str, str]


class Offer(Protocol):
    def heading(self, *, waits: bool) -> Heading: ...

    def catalogue(self) -> Catalogue: ...

    def answers(self, batch: Batch) -> dict[str, Any]: ...


class RunOffer:
    def __init__(self, service: Service) -> None:
        self._project, self._latest = service.project, service.latest

    def heading(self, *, waits: bool) -> Heading:
        """It needs no loaded matcher, and then names no types."""
        if not self._project.runs():
            raise Conflict("There is no run yet. Link two inputs first.")
        try:
            loaded = self._latest.get(_MANIFEST_PATIENCE * waits)
            run, ids, types = loaded.run, loaded.catalogue.ids, loaded.catalogue.types
        except Refusal:
            run, entities = (latest := self._project.view().latest).run, latest.entities
            ids, types = Ids.of(entities.sides[1], is_table=entities.are_rows[1]), {}
        return Heading(self._project.folder.name, run.bases[1] or ids.prefix, types)

    def catalogue(self) -> Catalogue:
        return self._latest.get().catalogue

    def answers(self, batch: Batch) -> dict[str, Any]:
        loaded = self._latest.get()
        return answer(batch, loaded.matcher, loaded.catalogue, (loaded.reviews, self._project.view().binding))


class IndexOffer:
    """After an update of the index, the old version answers until the new one has loaded."""

    def __init__(self, folder: Path) -> None:
        if not is_index(folder):
            raise InputError(f"{folder} is no index. Make one: kglink index INPUT -o {folder}")
        self._folder, self._turn = folder, threading.Lock()
        self._version, self._loaded = Manifest.of(folder).version, self._load()

    def heading(self, *, waits: bool) -> Heading:
        matcher, catalogue = self._latest()
        graph = matcher.state.graphs[1]
        space = tagged(TARGET_ROWS, graph.tag) if graph.is_table else catalogue.ids.prefix
        return Heading(self._folder.resolve().name, space, catalogue.types)

    def catalogue(self) -> Catalogue:
        return self._latest()[1]

    def answers(self, batch: Batch) -> dict[str, Any]:
        return answer(batch, *self._latest())

    def _load(self) -> tuple[Matcher, Catalogue]:
        matcher = Matcher.of_target(self._folder)
        matcher.search([Record((Value(matcher.counterparts.name, "name"),))])  # so that no request pays for first use
        return matcher, Catalogue(matcher)

    def _latest(self) -> tuple[Matcher, Catalogue]:
        if self._turn.acquire(blocking=False):
            threading.Thread(target=self._follow, daemon=True).start()
        return self._loaded

    def _follow(self) -> None:
        try:
            if (version := Manifest.of(self._folder).version) != self._version:
                self._version = version
                self._loaded = self._load()
        except InputError as error:
            logging.getLogger(__name__).warning("Still answering from the index as it was. %s", error)
        finally:
            self._turn.release()
