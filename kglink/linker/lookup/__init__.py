"""Reading a target for a known source: whole, or by a look-up of the source's candidates."""

from collections.abc import Iterable

import polars as pl

from kglink.core.errors import SettingsError
from kglink.core.graph import Graph
from kglink.core.guidance import Guidance
from kglink.core.settings import Settings
from kglink.io.read import read_graph
from kglink.io.sparql.kinds import is_store, is_url, is_wrapper
from kglink.progress import Progress


def _can_look_up(target: object, settings: Settings) -> bool:
    """By itself, kglink looks up only endpoints."""
    if settings.lookup is False:
        return False
    is_local = not (is_url(target) or is_wrapper(target))
    if is_url(target):
        from kglink.io.read.remote.dumps import is_dump  # only now: files need no HTTP client

        is_possible = not is_dump(str(target), settings.reading("target"))
    else:
        is_possible = is_store(target)
    if settings.lookup and not is_possible:
        raise SettingsError("--lookup needs an endpoint or a store as the target, which is the second input.")
    return is_possible and (bool(settings.lookup) or not is_local)


def named_in(guidance: Guidance) -> list[pl.Series]:
    """Both ends, since pairs may be written either way."""
    tables = (table for table in (guidance.seeds, guidance.labels, guidance.pairs) if table is not None)
    return [table[end] for table in tables for end in ("source", "target")]


def read_target(
    target: object,
    source: Graph,
    settings: Settings,
    known: Iterable[pl.Series],
    progress: Progress,
    *,
    read_whole_before: str | None = None,
) -> Graph:
    """A look-up also reads the `known` IRIs. The endpoint named as `read_whole_before` is so again, if it can be."""
    if not _can_look_up(target, settings):
        return read_graph(target, settings.reading("target"), progress)
    from kglink.linker.lookup.excerpt import whole_or_excerpt

    names = {name for part in known for name in part.drop_nulls()}
    return whole_or_excerpt(target, source, settings, names, progress, read_whole_before)
