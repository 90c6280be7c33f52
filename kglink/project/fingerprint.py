"""Digests of all that bears on a run's links. Where they equal the last run's, nothing needs computing."""

from importlib.metadata import version
from typing import Any

from kglink.core.guidance import Guidance
from kglink.core.settings import DESCRIBING, EngineSettings, InputSettings, PublishSettings, Settings
from kglink.io import digests
from kglink.io.read.cells import as_frame
from kglink.project.inputs import Input
from kglink.project.recipe import BASES, GUIDANCE

_BY_CONTENT = ("source_vectors", "target_vectors")
# Most settings for reading show in the digests of the graphs.
_READING = InputSettings.model_fields.keys() - DESCRIBING
_NO_BEARING = {*_READING, *PublishSettings.model_fields, *EngineSettings.model_fields, "publish", *_BY_CONTENT}


def bearing(settings: Settings, inputs: int, *, only_changed: bool = False) -> dict[str, Any]:
    """The bases count only among many inputs, where the links name rows by their IRIs."""
    unused = _NO_BEARING if inputs > 2 else _NO_BEARING | BASES
    return settings.model_dump(mode="json", exclude=unused, exclude_defaults=only_changed)


def fingerprint(inputs: tuple[Input, ...], settings: Settings, guidance: Guidance) -> dict[str, str | None]:
    """None stands for a part whose content cannot be known, such as a Python object."""
    files = [_digest(getattr(settings, name)) for name in _BY_CONTENT]
    model = digests.of_files(settings.text_model)  # if it is a folder
    plain, is_known = bearing(settings, len(inputs), only_changed=True), guidance.eager is None and None not in files
    return {
        "inputs": digests.of_values([side.digest for side in inputs]),
        "settings": digests.of_values(plain, files, model) if is_known else None,
        "version": version("kglink"),
    } | {name: _digest(getattr(guidance, name)) for name in GUIDANCE}


def differing(now: dict[str, str | None], before: dict[str, str | None]) -> set[str]:
    return {name for name, digest in now.items() if digest is None or digest != before.get(name)}


def _digest(data: object) -> str | None:
    if data is None:
        return "none"
    return digests.of_files(data) if (frame := as_frame(data)) is None else digests.of_frames(frame)
