"""What clients send. Members that the standard may add are ignored."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kglink.core.errors import InputError
from kglink.service.errors import TooLarge

MAX_BATCH = 100  # queries
MAX_VALUES = 50  # in one query
MAX_IDS, MAX_PROPERTIES = 1000, 100  # to extend

Message = TypeVar("Message", bound=BaseModel)
_LISTED = BeforeValidator(lambda value: value if isinstance(value, list) else [] if value in (None, "") else [value])


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Entity(_Lenient):
    id: str
    name: str | None = None


class Property(_Lenient):
    pid: str
    v: Annotated[list[Entity | bool | int | float | str | None], _LISTED] = Field(max_length=MAX_VALUES)


class Query(_Lenient):
    query: str | None = None
    type: Annotated[list[str], _LISTED] = []
    limit: float | None = Field(None, ge=0, allow_inf_nan=False)
    properties: Annotated[list[Property], _LISTED] = Field([], max_length=MAX_VALUES)


class Settings(_Lenient):
    limit: Annotated[int, BeforeValidator(lambda value: value or 0)] = Field(default=0, ge=0)


class Column(_Lenient):
    id: str
    settings: Settings = Settings()


class Extension(_Lenient):
    ids: list[str]
    properties: list[Column]


def read_batch(text: str) -> dict[str, Query | InputError]:
    """One odd query does not fail the others."""
    batch = _object(text, "queries")
    _check_count(len(batch), MAX_BATCH, "queries")
    queries: dict[str, Query | InputError] = {}
    for key, query in batch.items():
        try:
            queries[key] = _checked(Query, query)
        except InputError as error:
            queries[key] = error
    return queries


def read_extension(text: str) -> Extension:
    extension = _checked(Extension, _object(text, "extend"))
    _check_count(len(extension.ids), MAX_IDS, "ids")
    _check_count(len(extension.properties), MAX_PROPERTIES, "properties")
    return extension


def _object(text: str, field: str) -> dict[str, Any]:
    try:
        # JSON can hold half of a character, as where a cell was cut in the middle of an emoji.
        message = json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{field}' is not JSON: {error}.") from None
    if not isinstance(message, dict):
        raise InputError(f"'{field}' must be a JSON object.")
    return message


def _checked(kind: type[Message], message: object) -> Message:
    try:
        return kind.model_validate(message)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, problem['loc'])) or kind.__name__}: {problem['msg']}.") from None


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLarge(f"The request has {count:,} {what}, and the limit is {limit:,}. Send fewer at a time.")
