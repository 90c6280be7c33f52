"""Arguments that commands share, and flags made from the fields of `Settings`."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel

from kglink.core.settings import Settings

Command = Callable[..., None]

_AN_INPUT = "An RDF file, a table, a SPARQL endpoint, the URL of a dump or the folder of an Oxigraph store."
Source = Annotated[str, typer.Argument(metavar="SOURCE", help=_AN_INPUT)]
Target = Annotated[str, typer.Argument(metavar="TARGET", help="The same kinds as the source.")]

_CONFIG = typer.Option("--config", help="TOML file of settings, named as the flags are. Flags override it.")


def with_settings(*groups: type[BaseModel]) -> Callable[[Command], Command]:
    """Give a command `--config` and a flag for each field of `groups`. It receives them as its `settings` argument."""
    names = {name for group in groups for name in group.model_fields}
    flags = [_parameter("config", Path, _CONFIG), *_flags(names)]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(config: Path | None, **arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in names}
            command(**arguments, settings=Settings.load(config, **given))

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "settings"]
        run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *flags]}
        return run

    return decorate


def _flags(names: set[str]) -> Iterator[inspect.Parameter]:
    for name, field in Settings.model_fields.items():
        if name in names:
            flag, meaning = name.replace("_", "-"), field.description
            if name.startswith("target_") and "source_class" not in names:  # "the same" would refer to nothing
                meaning = str(Settings.model_fields[name.replace("target", "source")].description)
                meaning = meaning.replace("source", "target")
            option = typer.Option(
                f"--{flag}/--no-{flag}" if field.annotation == bool | None else f"--{flag}",
                help=f"{meaning} Default: {field.default}." if field.default else meaning,
                rich_help_panel=_title(name),
            )
            yield _parameter(name, list[str] if field.annotation == tuple[str, ...] else field.annotation, option)


def _title(name: str) -> str | None:
    """The docstring of the smallest group that holds this setting."""
    groups = [group for group in reversed(Settings.__mro__[1:]) if name in getattr(group, "model_fields", ())]
    return next((group.__doc__ for group in groups if group.__doc__), None)


def _parameter(name: str, kind: Any, option: Any) -> inspect.Parameter:
    """None stands for a flag that was not given, so that the settings file or the default applies."""
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
