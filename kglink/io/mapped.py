"""A value as one file that opens at once: raw arrays and Arrow columns, and then JSON that says how they fit together.

Arrays are mapped into memory, so only what is used is read. Loading calls no code that the file names.
"""

import json
import mmap
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

_ALIGNMENT = 64
_FOOTER = 8  # bytes that say where the JSON starts
_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


def dump(value: object, known: Mapping[str, object], stream: BinaryIO) -> None:
    """What is `known` is only named, and `load` must be given it again. Raises TypeError for what is not data."""
    names = {id(part): name for name, part in known.items()}

    def place(data: Any) -> list[int]:
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
        return [stream.tell(), stream.write(data)]

    def packed(value: Any) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": packed(np.array([value]))}
        if value is None or isinstance(value, str | int | float):
            return value
        if id(value) in names:
            return {"known": names[id(value)]}
        match value:
            case np.ndarray() if not value.dtype.hasobject:
                return {"array": place(value.ravel().view(np.uint8)), "dtype": value.dtype.str, "shape": value.shape}
            case csr_matrix():
                return {"sparse": packed((value.data, value.indices, value.indptr)), "shape": value.shape}
            case pl.DataFrame():
                return {"frame": packed(value.get_columns())}
            case pl.Series() if (value.dtype.is_integer() or value.dtype.is_float()) and not value.has_nulls():
                return {"series": packed(value.to_numpy()), "name": value.name}
            case pl.Series():
                arrow = (
                    value.rechunk().to_frame().write_ipc(None, compression="lz4", record_batch_size=max(len(value), 1))
                )
                return {"arrow": place(arrow.getbuffer())}
            case dict():
                return {"dict": packed(list(value.items()))}
        if (kind := type(value)) in _COLLECTIONS.values():
            return {"collection": kind.__name__, "items": [packed(item) for item in value]}
        if not kind.__module__.startswith("kglink."):
            raise TypeError(f"A {kind.__name__} is not data.")
        state = {name: packed(part) for name, part in _state(value).items()}
        return {"module": kind.__module__, "class": kind.__name__, "state": state}

    contents = json.dumps(packed(value)).encode()
    stream.write(place(contents)[0].to_bytes(_FOOTER))


def _state(value: Any) -> dict[str, Any]:
    """What an object would work out on first use is worked out now, unless it has a cache of its own."""
    if isinstance(value, tuple):
        return dict(zip(value._fields, value, strict=True))  # type: ignore[attr-defined]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    lazy = (name for name, member in vars(type(value)).items() if isinstance(member, cached_property))
    return {name: getattr(value, name) for name in lazy} | dict(vars(value))


def load(path: Path, known: Callable[[str], object]) -> Any:
    with path.open("rb") as stream:
        data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)

    def unpacked(packed: Any) -> Any:
        match packed:
            case {"known": name}:
                return known(name)
            case {"scalar": array}:
                return unpacked(array)[0]
            case {"array": [start, size], "dtype": dtype, "shape": shape}:
                # SciPy would copy a view of the file's bytes.
                return np.frombuffer(data, dtype, size // np.dtype(dtype).itemsize, start).reshape(shape)
            case {"sparse": parts, "shape": shape}:
                return csr_matrix(unpacked(parts), tuple(shape))
            case {"frame": columns}:
                return pl.DataFrame(unpacked(columns))
            case {"series": array, "name": name}:
                return pl.Series(name, unpacked(array))
            case {"arrow": [start, size]}:
                return pl.read_ipc(data[start : start + size]).to_series()
            case {"dict": items}:
                return dict(unpacked(items))
            case {"collection": kind, "items": items}:
                return _COLLECTIONS[kind](map(unpacked, items))
            case {"module": module, "class": name, "state": state}:
                return _instance(module, name, {field: partial(unpacked, part) for field, part in state.items()})
        return packed

    return unpacked(json.loads(data[int.from_bytes(data[-_FOOTER:]) : -_FOOTER]))


def _instance(module: str, name: str, state: dict[str, Callable[[], Any]]) -> object:
    kind = getattr(import_module(module), name) if module.startswith("kglink.") else None
    if not isinstance(kind, type) or kind.__module__ != module:
        raise TypeError(f"{module}.{name} is no class of kglink.")
    if any(field.startswith("__") or callable(getattr(kind, field, None)) for field in state):
        raise TypeError(f"A method of {name} is not data.")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [read() for read in state.values()])
    # Columns of text cannot be mapped, so each attribute is read on first use, and once for all copies.
    lazy = {field: _on_first_use(cache(read)) for field, read in state.items()}

    def plain(instance: object, _: int) -> tuple[Any, ...]:
        return _blank, (kind,), {field: getattr(instance, field) for field in state} | vars(instance)

    def twin(instance: object) -> object:
        vars(copy := _blank(type(instance))).update(vars(instance))
        return copy

    return _blank(type(name, (kind,), {**lazy, "__module__": module, "__reduce_ex__": plain, "__copy__": twin}))


def _blank(kind: type) -> object:
    return object.__new__(kind)


def _on_first_use(read: Callable[[], Any]) -> object:
    return cached_property(lambda _: read())
