"""Sparse systems, nearest neighbours and Poisson's equation."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Unpack

from ._arrays import Array, Place, as_real, locate, move, to_numpy
from ._contexts import Call, Options, Reports, State, add_report, take_settings
from ._descriptors import SCHEMAS, with_options
from ._installation import Path, existing, extension

if TYPE_CHECKING:
    from ._generated import (
        BlendOptions,
        ConvergenceOptions,
        PoissonOptions,
        Settings,
        SolveOptions,
    )

_SIDES = ("left", "right", "top", "bottom")


def _only_settings(self: State, options: Options) -> None:
    State.__init__(self, options)
    if options:
        raise TypeError(f"{type(self).__name__} has no option {next(iter(options))!r}")


def _first_guess(guess: Array | None, like: Array, place: Place) -> Array:
    """A new array, since the solver overwrites it."""
    start = place.empty(tuple(like.shape), place.dtype(like))
    if guess is not None:
        guess = move(as_real(guess, "guess"), place)
        if guess.shape != like.shape:
            raise ValueError(f"guess has the shape {tuple(guess.shape)}, not {tuple(like.shape)}")
    place.assign(start, 0 if guess is None else guess)
    return start


def _report(reports: Reports, iterations: int, residual: float) -> None:
    add_report(reports, {"iterations": iterations, "residual": residual})


def entries_of(matrix: Any | Path) -> tuple[object, Array | None]:
    """A sparse matrix as the extension reads it, and its own values unless it is a path."""
    if isinstance(matrix, str | os.PathLike):
        return existing(matrix), None
    if not hasattr(matrix, "tocoo") or len(matrix.shape) != 2:
        raise TypeError(f"matrix must be sparse or a path, not {type(matrix).__name__}")
    entries = matrix.tocoo()
    values = as_real(entries.data, "the matrix")
    places = (to_numpy(each).astype("int32") for each in (entries.row, entries.col))
    return (*matrix.shape, len(values), *places, to_numpy(values).astype("float64")), values


@with_options("context")
class Matrix(State):
    """A sparse matrix that is kept on the device, for products with `@` and for solves.

    `matrix` is one of SciPy's or CuPy's, or the path of a Matrix Market file. Arithmetic is in
    `dtype`, which is float32 for a matrix of float32 and otherwise float64, unless it is given.
    """

    __array_ufunc__ = None  # so that NumPy does not take it for a scalar

    def __init__(
        self,
        matrix: Any | Path,
        dtype: Literal["float32", "float64"] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        _only_settings(self, dict(settings))
        source, like = entries_of(matrix)
        self.dtype: str = dtype or ("float64" if like is None else like.dtype.name)
        if self.dtype not in ("float32", "float64"):
            raise ValueError(f"dtype is {dtype!r}, not 'float32' or 'float64'")
        self._handle, shape = extension("solve").matrix_new(
            self._call(like), source, self.dtype == "float32"
        )
        self.shape: tuple[int, int] = shape

    def write(self, path: Path) -> None:
        """Writes it as a general Matrix Market file."""
        extension("solve").matrix_write(self._handle, os.fsencode(path))

    def _as_rows(self, given: Array, name: str) -> Array:
        vectors = as_real(given, name, self.dtype)
        if vectors.ndim not in (1, 2):
            raise ValueError(f"{name} must be a vector, or have one in each column")
        return vectors.T if vectors.ndim == 2 else vectors

    def multiply(self, x: Array, *, out: Array | None = None) -> Array:
        """The product with a vector, or with each column of an array."""
        rows = self._as_rows(x, "x")
        target = out.T if getattr(out, "ndim", 1) == 2 and out is not None else out
        with self._lock:
            y = extension("solve").matrix_multiply(self._call(rows), self._handle, rows, target)
        return out if out is not None else y.T if y.ndim == 2 else y

    def __matmul__(self, x: Array) -> Array:
        return self.multiply(x)

    @with_options("convergence")
    def solve(
        self,
        b: Array,
        *,
        guess: Array | None = None,
        reports: Reports = None,
        **options: Unpack[ConvergenceOptions],
    ) -> Array:
        """x such that matrix @ x = b; see spate.solve(). Solves after the first are quicker."""
        rows, place = locate(self._as_rows(b, "b"))
        x = _first_guess(None if guess is None else self._as_rows(guess, "guess"), rows, place)
        with self._lock:
            x, *reached = extension("solve").matrix_solve(
                self._call(rows), self._handle, rows, x, options
            )
        _report(reports, *reached)
        return x.T if x.ndim == 2 else x


@with_options("convergence", "context")
def solve(
    matrix: Any | Path,
    b: Array,
    *,
    guess: Array | None = None,
    reports: Reports = None,
    **options: Unpack[SolveOptions],
) -> Array:
    """x such that matrix @ x = b, by conjugate gradients; or else ConvergenceError.

    The matrix is symmetric positive definite: one of SciPy's or CuPy's, a Matrix or a path. b is a
    vector, or has one in each column. Arithmetic is in float32 only if both are. `reports` is a
    list, which gets a dict of iterations and residual.
    """
    rest: Any = dict(options)
    if not isinstance(matrix, Matrix):
        b, place = locate(as_real(b, "b"))
        settings: Any = take_settings(rest)
        if place.device >= 0:
            settings = {"backend": "cuda", "cuda_device_id": place.device} | settings
        matrix = Matrix(matrix, None if place.dtype(b) == "float32" else "float64", **settings)
    return matrix.solve(b, guess=guess, reports=reports, **rest)


@with_options("context")
class Tree(State):
    """A KD-tree of points as (count, 2 to 8 dimensions), which is kept on the device."""

    def __init__(self, points: Array, **settings: Unpack[Settings]) -> None:
        _only_settings(self, dict(settings))
        # The tree holds doubles in any case, and queries must have the points' type.
        points = as_real(points, "points", "float64")
        call = self._call(points)
        self._handle = extension("solve").tree_new(call, points)
        self._like = call.place.empty((0,), "float32")

    def query(self, queries: Array | None = None, k: int = 1) -> tuple[Array, Array]:
        """The distances and the indices of each query's k nearest points, as cKDTree.query.

        With no queries they are the tree's own points, and none is its own neighbour. Distances
        are float64 and indices int32. For k=1 there is no axis of neighbours.
        """
        is_one = False
        if queries is not None:
            queries = as_real(queries, "queries", "float64")
            is_one = queries.ndim == 1
            queries = queries[None] if is_one else queries
        with self._lock:
            call = self._call(self._like if queries is None else queries)
            distances, neighbors = extension("solve").tree_query(call, self._handle, queries, k)
        return (distances[0], neighbors[0]) if is_one else (distances, neighbors)


@with_options("context")
def knn(
    points: Array, k: int = 1, *, queries: Array | None = None, **settings: Unpack[Settings]
) -> tuple[Array, Array]:
    """The distances and the indices of the k nearest other points; see Tree.query()."""
    return Tree(points, **settings).query(queries, k)


@with_options("poisson", "convergence", "context")
def poisson(
    f: Array,
    *,
    k: Array | None = None,
    mask: Array | None = None,
    guess: Array | None = None,
    values: Mapping[str, Array | float] | None = None,
    reports: Reports = None,
    **options: Unpack[PoissonOptions],
) -> Array:
    """u such that div(k grad u) - shift u = f, on a grid of cells; or else ConvergenceError.

    k=None
        The medium: 0 or more in each cell, where 0 is a wall. None is 1 everywhere.
    mask=None, guess=None
        Where the mask is 0, u is held at the guess, which is otherwise only a start.
    values=None
        For left, right, top or bottom: a number, or one for each cell along that side. It is u on
        a Dirichlet side and its outward derivative on a Neumann one, and 0 unless it is given.
    reports=None
        A list, which gets a dict of iterations and residual.
    """
    import numpy

    f, place = locate(as_real(f, "f"))
    if f.ndim != 2:
        raise ValueError(f"f must have 2 axes, and has {f.ndim}")
    given = dict(values or {})
    sides = [numpy.zeros(f.shape[side in ("top", "bottom")]) for side in _SIDES]
    for side, along in zip(_SIDES, sides, strict=True):
        along[:] = to_numpy(as_real(given.pop(side, 0), side))
    if given:
        raise ValueError(f"values has {next(iter(given))!r}, not one of {', '.join(_SIDES)}")
    if k is not None:
        k = as_real(k, "k", place.dtype(f))
    if mask is not None:
        mask, own = locate(mask)
        mask = own.cast(own.cast(mask, "bool"), "uint8")

    rest: Options = dict(options)
    limits = {
        each.name: rest.pop(each.name) for each in SCHEMAS["convergence"] if each.name in rest
    }
    with Call.start(f, rest) as call:
        u, *reached = extension("solve").poisson(
            call, f, _first_guess(guess, f, place), k, mask, sides, rest, limits
        )
    _report(reports, *reached)
    return u


@with_options("blend", "context")
def blend(
    target: Array,
    source: Array,
    mask: Array | None = None,
    *,
    out: Array | None = None,
    format: str | None = None,
    **options: Unpack[BlendOptions],
) -> Array:
    """Seamless cloning: the source keeps its gradients, and takes its colour from the target.

    The mask is a picture of the source's size. A pixel is cloned where it is half white or more.
    """
    rest: Options = dict(options)
    with Call.start(target, rest) as call:
        return extension("solve").blend(call, target, source, mask, rest, out, format)
