"""A value taken apart: its large arrays and columns in scratch files, and the little that holds them together.

Unpacked here, it is the same value at next to no cost in memory. Another machine that sees the files can do the same.
"""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import cloudpickle
import numpy as np
import polars as pl

from kglink.core.execution.scratch import Mapping, Scratch, ScratchFile, place_of

LARGE = 2**16  # bytes
_PROTOCOL = 5  # the first that can leave buffers out


@dataclass(frozen=True)
class Parcel:
    outline: bytes  # or, if that is too long to be sent, the last of the buffers
    buffers: list[tuple[Mapping, int, int]]  # where each starts, and its size

    @classmethod
    def of(cls, value: object, scratch: Scratch, known: Sequence[object] = ()) -> "Parcel":
        """What is `known` is only named, so that it keeps its identity. `unpacked` must be given it again."""
        places: list[tuple[Mapping | None, int, int]] = []
        files: list[ScratchFile] = []

        def is_inline(buffer: pickle.PickleBuffer) -> bool:
            if len(data := buffer.raw()) < LARGE:
                return True
            if (place := place_of(data)) and (place[0].path or not scratch.is_shared):
                places.append((*place, len(data)))
            else:
                files.extend([] if files else [scratch.new_file()])
                places.append((None, files[0].write(data, aligned=True), len(data)))
            return False

        packer = _Packer(outline := io.BytesIO(), _PROTOCOL, buffer_callback=is_inline)
        packer.known = {id(part): number for number, part in enumerate(_with_frames(known)) if part is not None}
        packer.dump(value)
        is_short = not scratch.is_shared or is_inline(pickle.PickleBuffer(outline.getvalue()))
        written: Any = files[0].mapped() if files else None
        return cls(outline.getvalue() * is_short, [(written if one is None else one, *span) for one, *span in places])  # type: ignore[misc]

    def unpacked(self, known: Sequence[object] = ()) -> Any:
        buffers = [memoryview(mapping)[start : start + size] for mapping, start, size in self.buffers]
        unpacker = _Unpacker(io.BytesIO(self.outline or buffers.pop()), buffers=buffers)
        unpacker.known = _with_frames(known)
        return unpacker.load()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    known: dict[int, int]

    def persistent_id(self, value: object) -> int | None:
        return self.known.get(id(value))

    def reducer_override(self, value: object) -> Any:
        """polars would copy its columns into bytes, and NumPy would spell out a constant one."""
        if isinstance(value, pl.DataFrame | pl.Series) and len(value) * 16 >= LARGE:
            table = pl.DataFrame(value).to_arrow(compat_level=pl.CompatLevel.newest())
            return _from_arrow, (table, isinstance(value, pl.Series))
        if isinstance(value, np.ndarray) and value.strides == (0,) and len(value):
            return np.broadcast_to, (value[0], len(value))
        if type(value).__module__.startswith("kglink."):
            match value.__reduce_ex__(_PROTOCOL):
                case (make, arguments, dict(state), *rest):  # copied, since another thread may add what it first uses
                    copies = {name: dict(part) if type(part) is dict else part for name, part in dict(state).items()}
                    return make, arguments, copies, *rest
        return super().reducer_override(value)


class _Unpacker(pickle.Unpickler):
    known: list[object]

    def persistent_load(self, number: int) -> object:
        return self.known[number]


def _from_arrow(table: Any, is_series: bool) -> pl.DataFrame | pl.Series:
    frame = pl.DataFrame(pl.from_arrow(table, rechunk=False))
    return frame.to_series() if is_series else frame


def _with_frames(known: Sequence[object]) -> list[object]:
    """A changed copy of some records shares most of their frames. Plain values have no identity worth keeping."""
    parts = [vars(one).get(field.name) for one in known if is_dataclass(one) for field in fields(one)]
    frames = [part if isinstance(part, pl.DataFrame | pl.Series) else None for part in parts]
    return [*(None if isinstance(one, str | int | float) else one for one in known), *frames]
