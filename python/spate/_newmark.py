"""A structure's response to an earthquake."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from ._arrays import NUMPY, Array, as_real, locate, to_numpy
from ._contexts import Call, Options, Reports, add_report, borrow, take_settings
from ._descriptors import with_options
from ._installation import Path, extension
from ._solvers import entries_of

if TYPE_CHECKING:
    from ._generated import NewmarkOptions


class Response(NamedTuple):
    """Motion relative to the ground, with time on the first axis.

    `peak` is the largest size of any row's displacement, between samples too, and `peak_time`
    counts from the first sample.
    """

    displacement: Array
    velocity: Array
    acceleration: Array
    peak: float
    peak_time: float


def _entries(matrix: Any, name: str) -> object:
    """A small structure's matrices are usually dense."""
    import numpy

    if isinstance(matrix, str | os.PathLike) or hasattr(matrix, "tocoo"):
        return entries_of(matrix)[0]
    # A numpy.matrix, which todense() gives, keeps two axes when it is indexed.
    dense = numpy.asarray(to_numpy(as_real(matrix, name, "float64")))
    if dense.ndim != 2:
        raise ValueError(f"{name} must be a matrix, and has the shape {dense.shape}")
    places = dense.nonzero()
    return (*dense.shape, len(places[0]), *(at.astype("int32") for at in places), dense[places])


@with_options("newmark", "context")
def newmark(
    ground: Array,
    interval: float,
    *,
    period: float | None = None,
    mass: Any | Path | None = None,
    stiffness: Any | Path | None = None,
    influence: Array | None = None,
    reports: Reports = None,
    **options: Unpack[NewmarkOptions],
) -> Response:
    """The Response u of M u'' + C u' + K u = -M influence ground, from rest, as float64.

    ground, interval
        The ground's acceleration, which is linear between samples, and the time between those.
        No unit is converted: m/s² and seconds give metres, so multiply g by 9.80665.
    period=None
        The natural period of one mass on a spring. The motion has the shape (samples,).
    mass=None, stiffness=None
        In place of a period: sparse or dense matrices, or paths of Matrix Market files. The mass
        may be singular. The motion has the shape (samples, rows).
    influence=None
        How far each row moves as the ground moves by 1. None is 1 for all.
    reports=None
        A list, which gets a dict of period, modes, substeps, iterations and residual.
    """
    import numpy

    if (mass is None, stiffness is None) != (period is not None,) * 2:
        raise TypeError("give either period, or both mass and stiffness")
    if numpy.ndim(interval):
        raise TypeError("interval must be one number: the time between samples")
    if period is not None:
        if numpy.ndim(period):
            raise TypeError(
                "period must be one number; for a response spectrum, call once for each"
            )
        if not 1e-6 <= period <= 1e6:
            raise ValueError(f"period is {period}, outside its range of 1e-06 to 1e+06")
        mass, stiffness = [[1]], [[(math.tau / period) ** 2]]
    ground, place = locate(as_real(ground, "ground", "float64"))
    ground = place.to_numpy(ground)
    if ground.ndim != 1:
        raise ValueError(f"ground has the shape {ground.shape}, and must have only an axis of time")
    if not numpy.isfinite(ground).all():
        raise ValueError(f"ground is not finite at sample {numpy.isfinite(ground).argmin()}")
    if influence is not None:
        influence = to_numpy(as_real(influence, "influence", "float64"))

    rest: Options = dict(options)
    matrices = _entries(mass, "mass"), _entries(stiffness, "stiffness")
    with Call(borrow(place, take_settings(rest)), None, NUMPY) as call:
        motion, peak, peak_time, figures = extension("solve").newmark(
            call, *matrices, influence, ground, interval, rest
        )
    add_report(reports, figures | {"period": figures["period"] or None})
    u, v, a = place.from_numpy(motion if period is None else motion[..., 0])
    return Response(u, v, a, peak, peak_time)
