"""Keeps the latest run's matcher in memory. The old one answers until a new one has loaded."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from kglink.core.errors import KglinkError
from kglink.linker.matcher import Matcher, Record, Value
from kglink.project import Project, ProjectError, Run
from kglink.service.errors import Conflict, NotReady
from kglink.service.reconcile.catalogue import Catalogue
from kglink.service.reconcile.reviews import Reviews

_BETWEEN_LOOKS = 0.5  # seconds
_PATIENCE = 45  # seconds to wait for the first run to load; OpenRefine gives up after 60


@dataclass(frozen=True, eq=False)
class Loaded:
    run: Run
    matcher: Matcher
    reviews: Reviews
    of_target: Catalogue | None  # clusters have no target

    @property
    def catalogue(self) -> Catalogue:
        if self.of_target is None:
            raise Conflict("This project holds clusters. Reconciling needs a source and a target.")
        return self.of_target


class Latest:
    def __init__(self, project: Project) -> None:
        self._project, self._changed = project, threading.Condition()
        self.loaded: Loaded | None = None
        self._problem: str | None = None  # why the latest run did not load
        self.tried: str | None = None  # the folder of the last run that loaded or failed to

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Runs also come from the command line, so the project is asked and not the jobs."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.is_set():
                with suppress(ProjectError):  # no run yet
                    if (run := self._project.run()).folder != self.tried:
                        self._load(run)
                stop.wait(_BETWEEN_LOOKS)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def get(self, patience: float = _PATIENCE) -> Loaded:
        if self.loaded is None:
            self._project.run()  # fails if there is none
            with self._changed:
                self._changed.wait_for(lambda: self.tried, patience)
        if loaded := self.loaded:
            return loaded
        raise Conflict(self._problem) if self._problem else NotReady("The run is still loading. Try again shortly.")

    def _load(self, run: Run) -> None:
        loaded, problem = None, None
        try:
            # The pages use the same graphs, so they are in memory once.
            latest, has_target = self._project.view().latest, len(run.inputs) == 2
            at_hand = {side.digest: graph for side, graph in zip(latest.run.inputs, latest.graphs, strict=False)}
            matcher = Matcher(run.state(self._project.folder, at_hand))
            loaded = Loaded(run, matcher, Reviews(matcher), Catalogue(matcher) if has_target else None)
            # So that no request pays for the first use.
            if has_target:
                matcher.search([Record((Value(matcher.counterparts.name, "name"),))])
            elif len(run.inputs) == 1:
                matcher.part(0, 0)
            self._project.queue(1)
        except KglinkError as error:
            problem = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Run %d did not load", run.number)
            problem = f"Run {run.number} did not load ({type(error).__name__}). Link again, or restart the service."
        with self._changed:
            self.loaded, self._problem, self.tried = loaded, problem, run.folder
            self._changed.notify_all()
