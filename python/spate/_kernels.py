"""Users' own C."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from . import _core
from ._arrays import Array
from ._contexts import Call, Options, take_settings
from ._descriptors import with_options
from ._installation import Path, existing

if TYPE_CHECKING:
    from ._generated import Settings

Values = dict[str, float] | str | None


@with_options("context")
class Kernel:
    """A C file's kernel(), compiled once, with its marked loops on the GPU; see docs/kernel.md.

    The file runs as native code in this process, and its subscripts are not checked.

    values=None
        Numbers for kernel()'s parameters, as a dict or as "gain=1.5;radius=2". The attribute may be
        changed between calls, which compiles nothing.
    """

    def __init__(self, source: Path, values: Values = None, **settings: Unpack[Settings]) -> None:
        others: Options = dict(settings)
        self._settings = take_settings(others)
        if others:
            raise TypeError(f"Kernel has no option {next(iter(others))!r}; give it in values")
        self._path, self.values = existing(source), values
        self._handle, self._cuda = _core.kernel_open(os.fsencode(source), {"values": values})

    @property
    def cuda(self) -> str:
        """The translation of the marked loops."""
        return self._cuda

    def __call__(
        self,
        src: Array,
        *,
        out: Array | None = None,
        format: str | None = None,
        time: float = 0.0,
        reports: list[dict[str, Any]] | None = None,
    ) -> Array:
        """Runs it on a picture or a grid, or a batch of them.

        An array of uint8 or uint16 is a picture, which `float in` reads from 0 to 1, unless `in` or
        `out` has a type other than float and uint8_t. A grid keeps its units, its channels come in
        turn, and its result has the type of `out`. `reports` is a list, which gets a dict of
        kernel()'s results each time that it runs.
        """
        steps = ((self._handle, {"values": self.values}),)
        with Call.start(src, dict(self._settings)) as call:
            return _core.run(call, steps, None, (src,), out, format, time, reports)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Kernel, os.fsdecode(self._path), self.values, **self._settings), ()


@with_options("context")
def kernel(
    src: Array,
    source: Path,
    values: Values = None,
    *,
    out: Array | None = None,
    format: str | None = None,
    time: float = 0.0,
    reports: list[dict[str, Any]] | None = None,
    **settings: Unpack[Settings],
) -> Array:
    """Runs a C file's kernel() once; see Kernel, which spares reading the file for each call."""
    compiled = Kernel(source, values, **settings)
    return compiled(src, out=out, format=format, time=time, reports=reports)
