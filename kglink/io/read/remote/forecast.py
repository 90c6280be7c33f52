"""Saying how long a long read will take, by timing a small part of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from kglink.io.sparql.paging import Pager
from kglink.progress import Progress

MANY_TRIPLES, MANY_ENTITIES = 500_000, 20_000

_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}


@contextmanager
def trial(pager: Pager, total: int, things: str, tried: int, progress: Progress, besides: float = 0) -> Iterator[int]:
    """The block reads `tried` of the `total` things. The read will take so many seconds `besides`."""
    started = time.monotonic()
    yield tried
    seconds = besides + (time.monotonic() - started) * total / tried
    progress.note(
        f"Reading {total:,} {things} from {pager.store.name} will take about {_span(seconds)}. "
        "To link a short list to it, --lookup reads only the candidates."
    )


def _span(seconds: float) -> str:
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), "seconds")
    return f"{max(round(seconds / _UNITS.get(unit, 1)), 2)} {unit}"
