"""What is made from one input alone can be kept on disk, where that input is stored."""

from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

from kglink.core.execution import current

Arguments = ParamSpec("Arguments")
Owner = TypeVar("Owner", bound="Cacheable")
Part = TypeVar("Part")


class Cache(Protocol):
    def recall(self, build: Callable[..., Part], owner: Any, *arguments: object) -> Part:
        """`build(owner, *arguments)`, from disk if it was made before."""


class Cacheable:
    """The `cache` is no field, so a changed copy from `dataclasses.replace` has none."""

    cache: Cache | None = None

    def with_cache(self, cache: Cache | None) -> Self:
        return self.shown_as(cache=cache)

    def shown_as(self, **fields: Any) -> Self:
        """With other names or labels. Nothing in the cache depends on those, so it stays."""
        twin = copy(self)
        vars(twin).update(fields)
        return twin


def recall(build: Callable[..., Part], owner: Cacheable, *arguments: object) -> Part:
    if owner.cache:
        return current().for_workers(owner.cache.recall(build, owner, *arguments), owner)
    return current().run(build, owner, *arguments)


def cached(build: Callable[Concatenate[Owner, Arguments], Part]) -> Callable[Concatenate[Owner, Arguments], Part]:
    """For a function of a graph or of records that depends on nothing but its positional arguments.

    Those are frames, arrays, or values that their `repr` tells apart. Records that it returns get a cache of their own.
    """

    @wraps(build)
    def recalling(owner: Owner, /, *arguments: Any) -> Part:
        return recall(build, owner, *arguments)

    return recalling  # type: ignore[return-value]
