"""Linking and publishing in a project. Jobs of one kind take turns; decisions never wait for them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock

from kglink.core.errors import SettingsError
from kglink.core.links import Links
from kglink.core.settings import PublishSettings, RdfSettings, ServerSettings, Settings
from kglink.io.publish.origin import Origin
from kglink.linker.result import LinkResult
from kglink.progress import LOGGED, Progress
from kglink.project.audits import recalibrated
from kglink.project.database import now, read_settings, write_settings
from kglink.project.errors import ProjectError
from kglink.project.guards import check_kind, check_order, check_place, check_publication
from kglink.project.inputs import read_input
from kglink.project.recipe import GUIDANCE, Recipe, given_in
from kglink.project.runs import Run, add_run, tidy, with_state

if TYPE_CHECKING:
    from kglink.io.publish.sync import Outcome
    from kglink.linker.known import Guidance
    from kglink.project.project import Project

_PUBLISHING = {*PublishSettings.model_fields, *RdfSettings.model_fields}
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
    from kglink.project.linking import Linking  # only now, since publishing needs none of the matching

    given = _given(options) | {"inputs": inputs or None}
    with _turn(project.folder, "run", progress):
        started, recipe, runs = now(), _recipe(project, given, forget), project.runs()
        settings, guidance = _checked(project, recipe, progress)
        settings = recalibrated(settings, project.audits(), progress)
        if "publish" in given:
            from kglink.jobs.publish import check_store

            check_store(given["publish"], recipe.settings(_PUBLISHING))
        try:
            tidy(project.folder, runs)
            earlier = [side for run in with_state(runs) for side in run.inputs]
            read = (
                read_input(project.folder, data, settings.reading_at(n), earlier, progress)
                for n, data in enumerate(recipe["inputs"])
            )
            sides, graphs = zip(*read, strict=True)
            history, last = project.decisions(history=True), runs[-1] if runs else None
            if last:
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
    from kglink.jobs import publish as publishing

    given = _given(options if store is None else options | {"publish": store})
    given = {name: value for name, value in given.items() if name in {*_PUBLISHING, "publish"}}
    with _turn(project.folder, "publication", progress):
        run, recipe = project.run(number), _recipe(project, given, ())
        if recipe["publish"] is None:
            raise SettingsError("This project has not been published yet. Give the store and --graph IRI.")
        check_publication(run, project.run(), given, len(project.decisions()) > 0)
        # A rollback restores the predicate too.
        is_rollback = run.number < project.run().number and "predicate" not in given
        settings = recipe.settings(_PUBLISHING - ({"predicate"} if is_rollback else set()))
        publishing.check_store(recipe["publish"], settings)
        origin = None if settings.dry_run else _origin(project.folder, run)
        links = Links(project.view().links_of(run, settings.predicate), *run.bases_under(recipe.usable()))
        if approve:
            approve(links)
        as_they_are = settings.model_copy(update={"predicate": None})  # or relations would lose their own
        outcome = publishing.publish(links, recipe["publish"], as_they_are, progress, origin)
        if not settings.dry_run:
            with project.database.writing() as connection:
                write_settings(connection, recipe.changes)
                row = run.number, now(), outcome.store, outcome.graph
                connection.execute("INSERT INTO publications VALUES (?, ?, ?, ?)", row)
    return outcome


def _checked(project: "Project", recipe: Recipe, progress: Progress) -> tuple[Settings, "Guidance"]:
    """Refuses what cannot work, before any input is read."""
    from kglink.linker.clusters import check_cluster_job
    from kglink.linker.link import check_job, read_guidance
    from kglink.project.fingerprint import bearing

    if not (inputs := recipe["inputs"]):
        raise SettingsError("Give the inputs. Once it has run, the project remembers them.")
    check_place(project.folder, inputs)
    classifier = None if isinstance(recipe["eager"], str) else recipe["eager"]
    settings = recipe.settings(set(recipe.values) - _ONLY_PUBLISHING - (set() if classifier is None else {"eager"}))
    for last in project.runs()[-1:]:
        check_kind(last, len(inputs), bearing(settings, len(inputs)), len(project.decisions()) > 0)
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
