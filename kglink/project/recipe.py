"""What a project remembers of the way it was last run. Secrets are no part of it."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl

from kglink.core.errors import SettingsError
from kglink.core.prefixes import WRITTEN_IRIS
from kglink.core.settings import Settings
from kglink.io.sparql.kinds import as_path, is_url

GUIDANCE = ("seeds", "labels", "pairs", "properties", "transforms")
BASES = {"source_base", "target_base"}
STORE_URLS = ("publish", "query_url", "graph_store_url")
_PLACES = {"inputs", *GUIDANCE, *STORE_URLS}
_FOR_ONE_CALL = {"dry_run", "max_removal"}  # a guard that was lifted once must not stay lifted
_LOGIN = re.compile(r"://[^/\s]*@")
_HARMLESS_PARAMETERS = {"default-graph-uri", "infer"}
_SECRET = (
    "was a URL with a login or a query string, which a project never stores. "
    "(A login can also come from --credentials or the KGLINK_* variables.)"
)
_ASKING_AGAIN = {"inputs": "the inputs again: one of them", "publish": "the store again: it"}
_FLEETING = "was a Python object or a pipe, which a project cannot remember."


@dataclass(frozen=True)
class _NotKept:
    reason: str


@dataclass(frozen=True, eq=False)
class Recipe:
    """`inputs`, the guidance and the settings by name: those that the caller gave, over the remembered ones."""

    values: dict[str, Any]
    changes: dict[str, Any]  # what to remember once the call has succeeded
    remembered: list[str]  # the names that the caller did not give

    @classmethod
    def of(cls, project: Path, stored: dict[str, Any], given: dict[str, Any], forget: Iterable[str] = ()) -> Self:
        forgotten = {name.lstrip("-").replace("-", "_") for name in forget}
        if unknown := forgotten - {*Settings.model_fields, *GUIDANCE}:
            raise SettingsError(
                f"There is no setting '{min(unknown)}' to forget. The project has: {', '.join(stored)}."
            )
        given = {name: value for name, value in given.items() if value is not None}
        changes = {name: _stored(name, value, project) for name, value in given.items() if name not in _FOR_ONE_CALL}
        if "publish" in given and "publish" in stored:
            is_unknown = _missing(_restored(stored["publish"], project)) is not None
            if is_unknown or stored["publish"] != changes["publish"]:
                forgotten |= set(STORE_URLS)  # they belong to the old store
        old = {name: _restored(v, project) for name, v in stored.items() if name not in forgotten and name not in given}
        return cls(old | given, dict.fromkeys(forgotten) | changes, list(old))

    def __getitem__(self, name: str) -> Any:
        if missing := _missing(self.values.get(name)):
            flag = name.replace("_", "-")
            advice = _ASKING_AGAIN.get(name, f"--{flag} again, or --forget {flag}: it")
            raise SettingsError(f"Give {advice} {missing.reason}")
        return self.values.get(name)

    def with_iris(self, full: Settings) -> Self:
        """So that an IRI lasts when the inputs' prefixes change. One in angle brackets needs them to stay as it is."""
        short = [name for name in WRITTEN_IRIS if isinstance(given := self.changes.get(name), str) and given[:1] != "<"]
        return replace(self, changes=self.changes | {name: getattr(full, name) for name in short})

    def usable(self) -> dict[str, Any]:
        """The values, less those that could not be kept."""
        return {name: value for name, value in self.values.items() if not _missing(value)}

    def settings(self, names: Collection[str]) -> Settings:
        return Settings.load(None, **{name: self[name] for name in names if name in Settings.model_fields})


def given_in(settings: Settings) -> dict[str, Any]:
    """The settings that a flag, a keyword or the settings file gave."""
    return {name: getattr(settings, name) for name in settings.model_fields_set}


def paths_in(stored: dict[str, Any], project: Path) -> list[str]:
    places = [
        *stored.get("inputs", ()),
        *(value for name, value in stored.items() if name not in ("publish", "scratch")),
    ]
    return [str(project / place["path"]) for place in places if isinstance(place, dict) and "path" in place]


def _missing(value: object) -> _NotKept | None:
    return next((part for part in (value if isinstance(value, tuple) else [value]) if isinstance(part, _NotKept)), None)


def _stored(name: str, value: object, project: Path) -> object:
    if name == "inputs" and isinstance(value, tuple | list):
        return [_place(part, project) for part in value]
    if name in _PLACES or isinstance(value, Path) or (name == "text_model" and Path(str(value)).is_dir()):
        return _place(value, project)
    if isinstance(value, str | tuple) and _LOGIN.search(str(value)):
        return {"not kept": _SECRET}
    return value if isinstance(value, str | tuple | int | float) else {"not kept": _FLEETING}


def _place(value: object, project: Path) -> object:
    if isinstance(value, str) and is_url(value):
        address, _, query = value.partition("?")
        parameters = {name for name, _ in parse_qsl(query, keep_blank_values=True)}
        is_plain = "@" not in value and "#" not in address and parameters <= _HARMLESS_PARAMETERS
        return value if is_plain else {"not kept": _SECRET}
    if not isinstance(value, str | os.PathLike) or value == "-":
        return {"not kept": _FLEETING}
    path = Path(os.path.abspath(as_path(value)))  # noqa: PTH100  # a link to "latest" must be followed anew each time
    if path.exists() and not (path.is_file() or path.is_dir()):
        return {"not kept": _FLEETING}
    # A file inside the project moves with it.
    return {"path": str(path.relative_to(project) if path.is_relative_to(project) else path)}


def _restored(stored: object, project: Path) -> object:
    match stored:
        case {"path": str(path)}:
            return str(project / path)
        case {"not kept": str(reason)}:
            return _NotKept(reason)
        case list():
            return tuple(_restored(part, project) for part in stored)
    return stored
