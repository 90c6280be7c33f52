"""Which pair each reviewer has open, so that no two are asked the same question."""

import threading
import time

import polars as pl

from kglink.project.decisions import PAIR

LEASE = 150  # seconds. A page renews it twice a minute, though a hidden tab's timers may run only once.


class Seats:
    def __init__(self) -> None:
        self._open: dict[str, tuple[tuple[str, str], float]] = {}  # by seat: the pair, and until when
        self._turn = threading.Lock()

    def take(
        self, seat: str, queue: pl.DataFrame, place: int, pair: tuple[str, str] | None, *, is_pool: bool
    ) -> tuple[pl.DataFrame, tuple[str, str] | None]:
        """The `queue` without the entities that others have open, and the pair that this seat now has.

        That is the `pair` if one is given, and otherwise the one at this `place` or the last.
        """
        with self._turn:
            now = time.monotonic()
            self._open = {other: held for other, held in self._open.items() if other != seat and held[1] > now}
            sources, targets = ([held[end] for held, _ in self._open.values()] for end in (0, 1))
            taken = (sources + targets,) * 2 if is_pool else (sources, targets)
            free = queue.filter(~pl.col(side).is_in(names) for side, names in zip(PAIR, taken, strict=True))
            if pair is None and len(free):
                pair = free.select(PAIR).row(min(place, len(free) - 1))
            if pair:
                self._open[seat] = pair, now + LEASE
            return free, pair

    def leave(self, seat: str) -> None:
        with self._turn:
            self._open.pop(seat, None)
