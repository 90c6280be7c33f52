"""Linking and publishing in a project. Jobs of one kind take turns; decisions never wait for them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import polars as pl

from kglink.core.errors import SettingsError
from kglink.core.graph import Graph
from kglink.core.links import Links
from kglink.core.prefixes import expand, with_full_iris
from kglink.core.settings import PublishSettings, RdfSettings, ServerSettings, Settings
from kglink.io.privacy import close_files, close_folder
from kglink.io.publish.origin import Origin, Publication
from kglink.io.read import read_graph
from kglink.io.sparql.kinds import is_url
from kglink.linker.lookup import named_in, read_target
from kglink.linker.result import LinkResult
from kglink.progress import LOGGED, Progress
from kglink.project.audits import recalibrated
from kglink.project.database import FILE as DATABASE
from kglink.project.database import now, read_settings, write_settings
from kglink.project.decisions import PAIR
from kglink.project.errors import ProjectError
from kglink.project.guards import check_bases, check_kind, check_order, check_place, check_publication
from kglink.project.inputs import FOLDER as GRAPHS
from kglink.project.inputs import Input, read_input
from kglink.project.recipe import GUIDANCE, Recipe, given_in
from kglink.project.runs import RESULTS, STATES, Run, add_run, note_published, tidy, with_state

if TYPE_CHECKING:
    from kglink.core.guidance import Guidance
    from kglink.io.publish.sync import Outcome
    from kglink.project.project import Project

_NAMING = set(RdfSettings.model_fields)
_PUBLISHING = {*PublishSettings.model_fields, *_NAMING}
_ONLY_PUBLISHING = {*PublishSettings.model_fields, "publish"} - {*ServerSettings.model_fields}


def link(
    project: "Project",
    inputs: tuple[object, ...],
    *,
    forget: Iterable[str] = (),
    fresh: bool = False,
    then: Callable[[LinkResult], None] | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> LinkResult:
    from kglink.core.execution import running
    from kglink.project.fingerprint import bearing
    from kglink.project.linking import Linking  # only now, since publishing needs none of the matching

    given = _given(options) | {"inputs": inputs or None}
    with _turn(project.folder, "run", progress):
        started, recipe, runs = now(), _recipe(project, given, forget), project.runs()
        settings, guidance = _checked(project, recipe, progress)
        settings = recalibrated(settings, project.audits(), progress)
        if "publish" in given:
            from kglink.io.publish.publishing import check_store

            check_store(given["publish"], recipe.settings(_PUBLISHING))
        try:
            tidy(project.folder, runs)
            close_folder(project.folder, recipe["inputs"], not runs, progress, ProjectError)
            with running(settings, progress):
                sides, graphs = zip(*_read(project, recipe["inputs"], settings, guidance, progress), strict=True)
                settings = with_full_iris(settings.model_copy(update={"graph": given.get("graph")}), graphs)
                recipe = recipe.with_iris(settings)
                history, last = project.decisions(history=True), runs[-1] if runs else None
                if last:
                    check_bases(last, bearing(settings, len(graphs)), len(project.decisions()) > 0)
                    check_order(project.folder, last, sides, graphs)
                run, result = Linking(
                    project.folder, started, sides, graphs, settings, guidance, history, last, fresh, progress
                ).run()
            unused = _ONLY_PUBLISHING if given.get("dry_run") else set()
            with project.database.writing() as connection:
                add_run(connection, run)
                write_settings(connection, {name: v for name, v in recipe.changes.items() if name not in unused})
        finally:
            with suppress(ProjectError):
                tidy(project.folder, project.runs())
            close_files(project.folder, [DATABASE, GRAPHS, RESULTS, STATES])
        result = project.view().bound(result) if len(run.inputs) == 2 else result
    if then:
        then(result)
    if "publish" not in given:
        return result
    passed_on = {name: value for name, value in given.items() if name in _PUBLISHING}
    return replace(result, published=publish(project, given["publish"], None, passed_on, progress))


def publish(
    project: "Project",
    store: object,
    number: int | None,
    options: dict[str, Any],
    progress: Progress,
    approve: Callable[[Links], None] | None = None,
) -> "Outcome":
    from kglink.io.publish import publishing

    given = _given(options if store is None else options | {"publish": store})
    given = {name: value for name, value in given.items() if name in {*_PUBLISHING, "publish"}}
    with _turn(project.folder, "publication", progress):
        run, recipe = project.run(number), _recipe(project, given, ())
        if recipe["publish"] is None:
            raise SettingsError("This project has not been published yet. Give the store and --graph IRI.")
        publishing.check_store(recipe["publish"], settings := recipe.settings(_PUBLISHING))
        origin, is_rollback = _origin(project.folder, run), run.number < project.run().number
        settings = with_full_iris(settings, (origin.source, origin.target) if origin else ())
        recipe, named = recipe.with_iris(settings), {name: getattr(settings, name) for name in given if name in _NAMING}
        check_publication(run, project.run(), named, len(project.decisions()) > 0)
        if is_rollback:
            settings = settings.model_copy(update=_as_published(project, run) | named)
        bases = run.bases_under(settings.model_dump(include=_NAMING))
        links = Links(project.view().links_of(run, settings.predicate), *bases)
        if approve:
            approve(links)
        publication = Publication(links, origin, _rejected(project), is_rollback)
        outcome = publishing.send(publication, recipe["publish"], settings, progress)
        if not settings.dry_run:
            with project.database.writing() as connection:
                write_settings(connection, recipe.changes)
                note_published(connection, run, settings.model_dump(include=_NAMING))
                is_folder = isinstance(recipe["publish"], str | Path) and not is_url(recipe["publish"])
                row = run.number, now(), os.path.abspath(outcome.store) if is_folder else outcome.store, outcome.graph  # noqa: PTH100
                connection.execute("INSERT INTO publications VALUES (?, ?, ?, ?)", row)
    return outcome


def publications_to(project: "Project", store: str | None, graph: str | None) -> list[dict[str, Any]]:
    """Those to one graph of the store with this public name, or of any store if its name is not known."""

    def is_there(name: str) -> bool:  # the first release kept a folder's name as it was typed
        return store in (None, name) or str(store).endswith(os.sep + name)

    return [one for one in project.publications() if one["graph"] == expand(graph or "") and is_there(one["store"])]


def _read(
    project: "Project", inputs: Sequence[object], settings: Settings, guidance: "Guidance", progress: Progress
) -> list[tuple[Input, Graph]]:
    runs, found = project.runs(), list[tuple[Input, Graph]]()
    kept = [side for run in with_state(runs) for side in run.inputs]
    for n, data in enumerate(inputs):
        in_place = [side for run in runs for side in run.inputs[n : n + 1]]
        read = partial(read_graph, data, settings.reading_at(n), progress)
        if n == 1 and len(inputs) == 2:
            known = chain(named_in(guidance), _linked_or_decided(project))
            whole = in_place[-1].name if runs and not runs[-1].report.lookup else None
            read = partial(read_target, data, found[0][1], settings, known, progress, read_whole_before=whole)
        found.append(read_input(project.folder, data, read, settings.reading_at(n), kept, in_place, progress))
    return found


def _linked_or_decided(project: "Project") -> Iterator[pl.Series]:
    """A look-up reads these by their IRIs, so that it takes no link away by missing its target."""
    yield from project.decisions().select(PAIR)
    for last in project.runs()[-1:]:
        with suppress(ProjectError):
            yield from last.table(project.folder, "links").select(PAIR)


def _as_published(project: "Project", run: Run) -> dict[str, str | None]:
    """The predicate and bases for a rollback. None stands for the run's own."""
    if run.published_as:
        return run.published_as
    was_published = any(one["run"] == run.number for one in project.publications())  # by the first release
    return dict.fromkeys(_NAMING if was_published else ["predicate"])


def _rejected(project: "Project") -> pl.DataFrame:
    """The pairs that decisions or labels mark as different."""
    view = project.view()
    labelled = view.latest.run.bulk(project.folder, "pairs").filter(given=False).join(view.latest.taught, PAIR, "anti")
    labelled = labelled.join(view.binding.same, PAIR, "anti")
    return pl.concat([view.binding.different.select(PAIR), labelled.select(PAIR)])


def _checked(project: "Project", recipe: Recipe, progress: Progress) -> tuple[Settings, "Guidance"]:
    """Refuses what cannot work, before any input is read."""
    from kglink.linker.clusters import check_cluster_job
    from kglink.linker.link import check_job, read_guidance

    if not (inputs := recipe["inputs"]):
        raise SettingsError("Give the inputs. Once it has run, the project remembers them.")
    check_place(project.folder, inputs)
    classifier = None if isinstance(recipe["eager"], str) else recipe["eager"]
    settings = recipe.settings(set(recipe.values) - _ONLY_PUBLISHING - (set() if classifier is None else {"eager"}))
    for last in project.runs()[-1:]:
        check_kind(last, len(inputs))
    if remembered := sorted(set(recipe.remembered) - _ONLY_PUBLISHING):
        progress.note(f"As last time: {', '.join(remembered).replace('_', '-')}.")
    guidance = replace(read_guidance(**{name: recipe[name] for name in GUIDANCE}, progress=progress), eager=classifier)
    if len(inputs) == 2:
        check_job(settings, guidance)
    else:
        check_cluster_job(len(inputs), settings, guidance)
    return settings, guidance


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """The caller's `options`, checked and over those of its `config` file. Python objects pass as they are."""
    objects = [*GUIDANCE, "publish", *([] if isinstance(options.get("eager"), str) else ["eager"])]
    plain = {name: value for name, value in options.items() if name not in objects}
    return given_in(Settings.load(**plain)) | {name: options[name] for name in objects if options.get(name) is not None}


def _recipe(project: "Project", given: dict[str, Any], forget: Iterable[str]) -> Recipe:
    forget = [forget] if isinstance(forget, str) else forget
    with project.database.reading() as connection:
        return Recipe.of(project.folder, read_settings(connection), given, forget)


def _origin(project: Path, run: Run) -> Origin | None:
    """The inputs of old runs are not kept."""
    with suppress(ProjectError):
        return Origin(*run.graphs(project), Settings.load(**run.settings), datetime.fromisoformat(run.started))
    return None


@contextmanager
def _turn(project: Path, job: str, progress: Progress) -> Iterator[None]:
    """The system frees the lock when its holder ends, in whatever way."""
    lock = filelock.FileLock(project / f"{job}.lock")
    with ExitStack() as stack:
        try:
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                progress.note(f"Waiting for another {job} in {project} to end.")
                stack.enter_context(lock.acquire())
        except OSError as error:
            raise ProjectError(
                f"Cannot lock {project}: {error.strerror}. Check the permissions and the space."
            ) from None
        yield
