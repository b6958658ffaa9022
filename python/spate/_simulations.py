"""Simulations that step, and show their fields."""

from __future__ import annotations

import math
import os
import sys
import warnings
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Self, Unpack

from ._arrays import Array, as_real
from ._contexts import Options, State
from ._descriptors import SCHEMAS, with_options
from ._installation import ConvergenceError, Path, existing, extension

if TYPE_CHECKING:
    from ._generated import BubblesOptions, BubblesViewOptions, HeatChainOptions, PlateOptions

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


class _Checkpointed(State):
    _checkpoint: str  # the extension's function

    def _transfer(self, path: bytes, resumes: bool) -> None:
        function = getattr(extension("solve"), self._checkpoint)
        with self._lock:
            function(self._call(None), self._handle, path, resumes)

    def save(self, path: Path) -> None:
        """Writes a checkpoint, which appears whole or not at all. The command can resume it too."""
        self._transfer(os.fsencode(path), False)

    def resume(self, path: Path) -> Self:
        """Takes the state of a checkpoint, which must be of the same options, and returns self."""
        self._transfer(existing(path), True)
        return self


class Profile(NamedTuple):
    """Each particle's means and their standard errors, which are NaN until enough is measured."""

    temperature: Array
    temperature_error: Array
    flux: Array
    flux_error: Array


@with_options("chain", "context")
class HeatChain(_Checkpointed):
    """Heat conduction along a chain of particles between two baths, as `spate heat` runs it.

    The run stops at `end_time`, which is the warm-up and the run time, rounded up to whole batches.
    """

    _checkpoint = "chain_checkpoint"

    def __init__(self, **options: Unpack[HeatChainOptions]) -> None:
        rest: Options = dict(options)
        super().__init__(rest)
        self._handle = extension("solve").chain_new(self._call(None), rest)
        figures, self._total_steps, is_coarse, _ = extension("solve").chain_report(self._handle)
        self.end_time: float = self._total_steps * figures["time_step"]
        # A user who sets the warm-up, or shortens the run, may mean to watch the chain settle.
        usual = next(each.default for each in SCHEMAS["chain"] if each.name == "run_time")
        self._must_settle = rest.get("warm_up") is None and rest.get("run_time", usual) >= usual
        if is_coarse:
            warnings.warn(
                "the steps are so long that they bias the result, and the stated error does not "
                "include that: lower time_step",
                stacklevel=2,
            )

    def run(self, until: float = math.inf) -> None:
        """Steps in batches of under a second, until the time has reached `until` or the end.

        A chain that is not steady by the end raises ConvergenceError. If warm_up was given or
        run_time shortened, that is only a warning.
        """
        if math.isnan(until):
            raise ValueError("until is NaN")
        with self._lock:
            extension("solve").chain_run(self._call(None), self._handle, until)
            figures, _, _, needed = extension("solve").chain_report(self._handle)
        if figures["steps"] == self._total_steps and not figures["steady"]:
            message = (
                "the chain is not yet steady, so its figures are wrong by more than their errors: "
                f"it needs about warm_up={needed:.1e}"
            )
            if self._must_settle:
                raise ConvergenceError(message)
            warnings.warn(message, stacklevel=2)

    def figures(self) -> dict[str, float]:
        """The flux, conductivity and other figures so far, as the command's JSON has them."""
        with self._lock:
            return dict(extension("solve").chain_report(self._handle)[0])

    @property
    def time(self) -> float:
        figures = self.figures()
        return figures["steps"] * figures["time_step"]

    def profile(self) -> Profile:
        """The temperatures and fluxes that have been measured so far, as NumPy's arrays."""
        with self._lock:
            temperatures, fluxes = extension("solve").chain_profile(self._call(None), self._handle)
        return Profile(*temperatures.T, *fluxes.T)


@with_options("ftm_setup", "context")
class Bubbles(_Checkpointed):
    """Bubbles and drops in two dimensions, by front tracking, as `spate ftm` runs them.

    Fields and pictures come in arrays of the kind of `like`, or NumPy's. `size` is the box's
    (width, height), and the run stops at `end_time`.
    """

    _checkpoint = "ftm_checkpoint"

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

    def series(self) -> dict[str, Array]:
        """The samples so far, as a NumPy array for each column of the command's CSV."""
        import numpy

        with self._lock:
            samples = extension("solve").ftm_series(self._handle)
        return {name: numpy.array([each[name] for each in samples]) for name in samples[0]}

    def write_case(self, path: Path) -> None:
        """Writes the case, with the options' changes, as a file that can be given as `case`."""
        extension("solve").ftm_write_case(self._handle, os.fsencode(path))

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
