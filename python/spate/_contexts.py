"""The library's contexts. Each serves one call at a time, so idle ones wait in pools."""

from __future__ import annotations

import os
import threading
from typing import Any, Self

from . import _core
from ._arrays import HOST, LEGACY_STREAM, NUMPY, PER_THREAD_STREAM, Array, Place, locate

SETTINGS = frozenset(option[0] for option in _core.schemas()["context"])
# An idle context keeps its working memory, and its stream.
_MOST_POOLS, _MOST_IDLE = 16, 16

Options = dict[str, Any]
Reports = list[dict[str, Any]] | None
# An array, its export, and whether it is safe to leave work on it queued.
Taken = tuple[Array, object, bool]


class Context:
    """For arrays on a GPU it queues work on their stream. For others, a call ends complete."""

    def __init__(self, place: Place, settings: Options, pool: list[Context]) -> None:
        if place.device != HOST:
            if settings.get("backend") == "cpu":
                raise ValueError(f"backend is cpu, but the array is on GPU {place.device}")
            if settings.get("cuda_device_id", -1) not in (-1, place.device):
                raise ValueError(f"cuda_device_id is not the array's GPU, {place.device}")
            settings = settings | {"backend": "cuda", "cuda_device_id": place.device}
        self.handle, self.device, self.description = _core.context_new(
            settings, place.stream, place.stream_owner
        )
        # A stream of the library's own is ordered with the legacy one.
        self.stream = place.stream or LEGACY_STREAM
        self.j2k: object = None  # an encoder, whose memory is kept for the next picture
        self._pool = pool

    def release(self) -> None:
        if len(self._pool) < _MOST_IDLE:
            self._pool.append(self)


_pools: dict[tuple[object, ...], list[Context]] = {}
_inherited: list[object] = []


def _after_fork() -> None:
    """A child may neither use its parent's CUDA contexts nor destroy them."""
    _inherited.append(_pools.copy())
    _pools.clear()


os.register_at_fork(before=_core.stop_workers, after_in_child=_after_fork)


def take_settings(options: Options) -> Options:
    """Removes the options that choose a context, and returns them."""
    if SETTINGS.isdisjoint(options):
        return {}
    return {name: options.pop(name) for name in SETTINGS if name in options}


def add_report(reports: Reports, figures: dict[str, Any]) -> None:
    if isinstance(reports, list):
        reports.append(figures)
    elif reports is not None:
        raise TypeError(f"reports must be a list, not {type(reports).__name__}")


def borrow(place: Place, settings: Options) -> Context:
    key = (place.device, place.stream, *settings.items())
    pool = _pools.get(key)
    if pool is None:
        for oldest in list(_pools)[: 1 - _MOST_POOLS]:
            _pools.pop(oldest, None)
        pool = _pools.setdefault(key, [])
    try:
        return pool.pop()
    except IndexError:
        return Context(place, settings, pool)


class Call:
    """What the extensions ask of the arrays' libraries, during one call."""

    __slots__ = ("array", "context", "handle", "place")

    def __init__(self, context: Context, array: Array, place: Place) -> None:
        self.context, self.handle = context, context.handle
        self.array, self.place = array, place

    @classmethod
    def start(cls, like: Array | None, options: Options) -> Self:
        """With a borrowed context, for `with`. Results are of the kind of `like`, or NumPy's."""
        array, place = (None, NUMPY) if like is None else locate(like)
        return cls(borrow(place, take_settings(options)), array, place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, value: object, traceback: object) -> None:
        self.context.release()

    def _export(self, array: Array, place: Place, name: str) -> Taken:
        context = self.context
        if place.device == HOST:
            return array, place.export(array, 0), False
        if place.device != context.device:
            where = "the CPU" if context.device == HOST else f"GPU {context.device}"
            raise ValueError(f"{name} is on GPU {place.device}, but the work is on {where}")
        # The per-thread stream is another one in each thread, and a context can change threads.
        is_ordered = place.stream == context.stream != PER_THREAD_STREAM
        return array, place.export(array, context.stream), is_ordered

    def take(self, given: Array, name: str) -> Taken:
        if given is self.array and given is not None:
            return self._export(given, self.place, name)
        array, place = locate(given)
        if name == "out" and array is not given and not hasattr(given, "__dlpack__"):
            memoryview(given)  # refuses a list, whose copy would get the result
        return self._export(array, place, name)

    def empty(self, shape: tuple[int, ...], dtype: str, like: Array | None) -> Taken:
        place = self.place if like is None else locate(like)[1]
        return self._export(place.empty(shape, dtype), place, "the result")

    def pack(self, array: Array) -> Taken:
        place = locate(array)[1]
        return self._export(place.copy(array), place, "a copy")

    def add_alpha(self, array: Array) -> Taken:
        place = locate(array)[1]
        wide = place.empty((*array.shape[:-1], 4), "uint16")
        place.assign(wide[..., :3], array)
        place.assign(wide[..., 3], 65535)
        return self._export(wide, place, "a copy")

    def assign(self, target: Array, staged: Array) -> Array:
        locate(target)[1].assign(target, staged[..., : target.shape[-1]])
        return target


class State:
    """An object of the library. It keeps the context of its first call, and threads take turns."""

    _context: Context | None = None
    _handle: object = None

    def __init__(self, options: Options) -> None:
        self._settings = take_settings(options)
        self._lock = threading.Lock()

    def _call(self, like: Array | None) -> Call:
        array, place = (None, NUMPY) if like is None else locate(like)
        if not self._context:
            self._context = borrow(place, self._settings)
        return Call(self._context, array, place)

    def __del__(self) -> None:
        self._handle = None
        if context := self._context:
            self._context = None
            context.release()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
