"""Simulations that step, and show their fields."""

from __future__ import annotations

import math
import sys
from itertools import pairwise
from typing import TYPE_CHECKING, Unpack

from ._arrays import Array, as_real
from ._contexts import Options, State
from ._descriptors import with_options
from ._installation import Path, extension

if TYPE_CHECKING:
    from ._generated import BubblesOptions, BubblesViewOptions, PlateOptions

_FIELD = (0, 0)  # in place of a picture's size


def _checked(steps: int) -> int:
    if steps < 0:
        raise ValueError(f"steps is {steps}, and must be 0 or more")
    return min(steps, sys.maxsize)


def _picture_size(size: tuple[int, int]) -> tuple[int, int]:
    if min(size) < 1:
        raise ValueError(f"size is {size}, and a side must be 1 or more")
    return size


@with_options("plate", "context")
class Plate(State):
    """Heat in a plate of square cells of side 1: dT/dt = diffusivity div(conductivity grad T).

    `temperature` is the grid at the start. `conductivity` has its shape, and is 1 unless given.
    """

    def __init__(
        self, temperature: Array, conductivity: Array | None = None, **options: Unpack[PlateOptions]
    ) -> None:
        rest: Options = dict(options)
        super().__init__(rest)
        temperature = as_real(temperature, "temperature", "float64")
        if conductivity is not None:
            conductivity = as_real(conductivity, "conductivity", "float64")
        call = self._call(temperature)
        self._handle, time_step = extension("solve").plate_new(
            call, temperature, conductivity, rest
        )
        self._like = call.place.empty((0,), "float64")
        self.time_step: float = time_step
        self.shape = tuple(temperature.shape)

    def _step(self, steps: int) -> int:
        with self._lock:
            return int(extension("solve").plate_step(self._call(None), self._handle, steps))

    def step(self, steps: int = 1) -> None:
        """Takes this many time steps."""
        self._step(_checked(steps))

    @property
    def time(self) -> float:
        return self._step(0) * self.time_step

    def _show(self, size: tuple[int, int], out: Array | None) -> Array:
        with self._lock:
            return extension("solve").plate_show(self._call(self._like), self._handle, size, out)

    def temperature(self, *, out: Array | None = None) -> Array:
        """The field now, as float64."""
        return self._show(_FIELD, out)

    def draw(self, size: tuple[int, int] | None = None, *, out: Array | None = None) -> Array:
        """Temperatures from 0 to 1 in colours, as RGB of (width, height) or the plate's size."""
        return self._show(_picture_size(size or (self.shape[1], self.shape[0])), out)


@with_options("ftm_setup", "context")
class Bubbles(State):
    """Bubbles and drops in two dimensions, by front tracking, as `spate ftm` runs them.

    Fields and pictures come in arrays of the kind of `like`, or NumPy's. `size` is the box's
    (width, height), and the run stops at `end_time`.
    """

    def __init__(
        self,
        case: Path | None = None,
        *,
        like: Array | None = None,
        **options: Unpack[BubblesOptions],
    ) -> None:
        rest: Options = dict(options, case=case)
        super().__init__(rest)
        call = self._call(like)
        self._handle, size, end_time, self._usual_size = extension("solve").ftm_new(call, rest)
        self._like = call.place.empty((0,), "float64")
        self.size: tuple[float, float] = size
        self.end_time: float = end_time

    def _step(self, steps: int, until: float) -> None:
        with self._lock:
            extension("solve").ftm_step(self._call(None), self._handle, steps, until)

    def step(self, steps: int = 1) -> None:
        """Takes this many time steps, or as many as reach the end."""
        self._step(_checked(steps), math.inf)

    def run(self, until: float = math.inf) -> None:
        """Steps until the time has reached `until`, or the end."""
        self._step(sys.maxsize, until)

    def figures(self) -> dict[str, float]:
        """The figures of the run so far, as the command's JSON has them."""
        with self._lock:
            return dict(extension("solve").ftm_figures(self._handle))

    @property
    def time(self) -> float:
        return self.figures()["time"]

    def _show(self, size: tuple[int, int], view: Options, out: Array | None) -> Array:
        with self._lock:
            call = self._call(self._like)
            return extension("solve").ftm_show(call, self._handle, size, view, out)

    def field(self, field: str = "speed", *, out: Array | None = None) -> Array:
        """Speed, pressure, vorticity, fraction, velocity-x or velocity-y; the top row is first."""
        return self._show(_FIELD, {"field": field}, out)

    @with_options("ftm_view")
    def draw(
        self,
        field: str = "speed",
        size: tuple[int, int] | None = None,
        *,
        out: Array | None = None,
        **options: Unpack[BubblesViewOptions],
    ) -> Array:
        """The fronts over a field, as RGB of (width, height) or of the box's shape."""
        return self._show(_picture_size(size or self._usual_size), dict(options, field=field), out)

    def fronts(self) -> list[Array]:
        """For each bubble, a NumPy array of its markers' x and y, anticlockwise, with y up."""
        with self._lock:
            points, starts = extension("solve").ftm_front(self._call(None), self._handle)
        return [points[start:end] for start, end in pairwise(starts)]
