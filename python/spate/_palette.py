"""Colours that stay the same from one grid to the next."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from . import _core
from ._arrays import Array, as_real, to_numpy
from ._contexts import Call, Options, take_settings
from ._descriptors import with_options

if TYPE_CHECKING:
    from ._generated import PaletteOptions


@with_options("colormap", "context")
class Palette:
    """The colours that colormap() would give `values`, kept for other grids or for a legend.

        palette = spate.Palette(first, contrast="equalize")
        pictures = [palette(grid) for grid in grids]

    `rgba` has 4096 colours, for equal steps from `low` to `high`.

    values=None
        An array of any shape, which is measured on the host. With None, give min and max.
    """

    def __init__(self, values: Array | None = None, **options: Unpack[PaletteOptions]) -> None:
        rest: Options = dict(options)
        self._settings = take_settings(rest)
        if values is not None:
            values = to_numpy(as_real(values, "values", "float32")).reshape(-1)
        with Call.start(None, {"backend": "cpu"}) as call:
            self._bytes, self.low, self.high, self._start = _core.palette_make(call, values, rest)

    @property
    def rgba(self) -> Array:
        import numpy

        return numpy.frombuffer(self._bytes, numpy.uint8, offset=self._start).reshape(-1, 4)

    def __call__(self, src: Array, *, out: Array | None = None) -> Array:
        """A grid or a batch of them as RGBA of the same size. NaN is transparent."""
        with Call.start(src, dict(self._settings)) as call:
            return _core.palette_paint(call, self._bytes, src, out)
