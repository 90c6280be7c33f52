"""The one settings object. The command line, a TOML file and the Python call all fill it."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kglink.errors import SettingsError

Side = Literal["source", "target"]
Cardinality = Literal["one-to-one", "one-to-many", "many-to-one", "many-to-many"]


class ReadOptions(BaseModel):
    """How to read one input."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    side: Side = "source"  # so that messages can name the right flag
    entity_class: str | None = None
    id_column: str | None = None
    input_format: str | None = None
    context: Path | None = None
    skip_bad_lines: bool = False


class Settings(BaseModel):
    """Everything that can be set for a run. Names are the command line's flags with underscores."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source_class: str | None = None
    target_class: str | None = None
    source_id: str | None = None
    target_id: str | None = None
    source_format: str | None = None
    target_format: str | None = None
    context: Path | None = None
    skip_bad_lines: bool = False

    fast: bool = False
    min_probability: float = Field(0.5, gt=0, le=1)
    precision: float | None = Field(None, gt=0, lt=1)
    cardinality: Cardinality | None = None

    predicate: str | None = None
    source_base: str | None = None
    target_base: str | None = None

    @classmethod
    def load(cls, config: str | Path | None = None, **overrides: Any) -> Self:
        """Settings from a TOML file, if any, and from those `overrides` that are not None."""
        values = _read_toml(Path(config)) if config else {}
        values |= {key: value for key, value in overrides.items() if value is not None or key not in cls.model_fields}
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            key = str(problem["loc"][0])
            where = f" in {config}" if config and overrides.get(key) is None else ""
            if problem["type"] == "extra_forbidden":
                known = get_close_matches(key, cls.model_fields, 1) or cls.model_fields
                raise SettingsError(f"Unknown setting '{key}'{where}. Try: {', '.join(known)}.") from None
            raise SettingsError(f"Setting '{key}'{where} is {problem['input']!r}. {problem['msg']}.") from None

    def reading(self, side: Side) -> ReadOptions:
        return ReadOptions(
            side=side,
            entity_class=getattr(self, f"{side}_class"),
            id_column=getattr(self, f"{side}_id"),
            input_format=getattr(self, f"{side}_format"),
            context=self.context,
            skip_bad_lines=self.skip_bad_lines,
        )


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read the settings in {path}: {error}. Give a UTF-8 TOML file.") from None
    return {key.replace("-", "_"): value for key, value in values.items()}
