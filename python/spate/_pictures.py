"""The functions on pictures that have no descriptor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from . import _core
from ._arrays import Array
from ._contexts import Call, Options, add_report, take_settings
from ._descriptors import with_options

if TYPE_CHECKING:
    from ._generated import (
        CompositeOptions,
        J2kOptions,
        LayerOptions,
        MandelbrotOptions,
        TensorOptions,
    )

_PAINTING = {"supersample", "palette", "color_density", "color_offset", "relief"}


def _region(given: Sequence[int]) -> tuple[int, ...]:
    if len(given) != 4:
        raise ValueError("a region must be (x, y, width, height)")
    return tuple(given)


@with_options("tensor", "context")
def tensor(
    src: Array | Sequence[Array],
    *,
    regions: Iterable[Sequence[int]] | None = None,
    out: Array | None = None,
    format: str | None = None,
    reports: list[dict[str, Any]] | None = None,
    **options: Unpack[TensorOptions],
) -> Array:
    """The input of a neural network, with four axes: cropped, resized and normalised in one pass.

    src
        A picture, a batch, or a list of pictures of any sizes.
    regions=None
        Each (x, y, width, height) makes an item of each picture, in place of the whole.
    reports=None
        A list, which gets a dict for each item: its point x is offset_x + scale_x * x in the
        picture, and likewise y.
    """
    pictures = tuple(src) if isinstance(src, list | tuple) else (src,)
    parts = None if regions is None else tuple(map(_region, regions))
    rest: Options = dict(options)
    with Call.start(pictures[0] if pictures else out, rest) as call:
        return _core.tensor(call, pictures, rest, parts, out, format, reports)


@with_options("j2k", "context")
def j2k(
    src: Array, *, jp2: bool = False, format: str | None = None, **options: Unpack[J2kOptions]
) -> Any:
    """Codes a picture as JPEG 2000, and returns its bytes. A batch gives a list of them.

    jp2=False
        True gives a JP2 file in place of a codestream.
    """
    rest: Options = dict(options)
    with Call.start(src, rest) as call:
        call.context.j2k = call.context.j2k or _core.j2k_new(call)
        return _core.j2k(call, call.context.j2k, src, rest, format, jp2)


@with_options("layer")
class Layer:
    """A picture, and how composite() places it."""

    def __init__(self, picture: Array, **options: Unpack[LayerOptions]) -> None:
        self.picture = picture
        self.options: Options = dict(options)


@with_options("composite", "context")
def composite(
    *layers: Layer | Array,
    out: Array | None = None,
    format: str | None = None,
    **options: Unpack[CompositeOptions],
) -> Array:
    """Lays pictures one over another, the lowest first.

    The result has the size of the lowest picture. It is RGB, with alpha if that picture has some
    or the background is transparent.
    """
    placed = [layer if isinstance(layer, Layer) else Layer(layer) for layer in layers]
    pictures = tuple(layer.picture for layer in placed)
    placings = tuple(layer.options for layer in placed)
    rest: Options = dict(options)
    with Call.start(pictures[0] if pictures else out, rest) as call:
        return _core.composite(call, pictures, placings, rest, out, format)


@with_options("mandelbrot", "context")
def mandelbrot(
    size: tuple[int, int] = (1920, 1080),
    *,
    counts: bool = False,
    like: Array | None = None,
    out: Array | None = None,
    reports: list[dict[str, Any]] | None = None,
    **options: Unpack[MandelbrotOptions],
) -> Array:
    """The Mandelbrot set as RGB of (width, height), in an array of the kind of `like` or NumPy's.

    Give re, im and span as text to keep all their digits.

    counts=False
        True gives int32 in place of colours: the first n at which |z_n| > 2, from z_0 = 0, or 0 if
        there is none within the iterations.
    reports=None
        A list, which gets a dict of the precision and iterations that were used.
    """
    rest: Options = dict(options)
    if counts and (unused := rest.keys() & _PAINTING):
        raise ValueError(f"{min(unused)} has no effect on counts")
    with Call.start(like if out is None else out, rest) as call:
        result, figures = _core.mandelbrot(call, size, rest, out, counts)
    add_report(reports, figures)
    return result


def mandelbrot_move(
    right: float = 0.0,
    up: float = 0.0,
    magnification: float = 1.0,
    **view: Unpack[MandelbrotOptions],
) -> MandelbrotOptions:
    """Returns mandelbrot()'s options with a new re, im and span, as text with every digit needed.

    The view moves right and up by shares of its width, and is then magnified, within its limits.
    """
    rest: Options = dict(view)
    take_settings(rest)
    moved = view.copy()
    moved["re"], moved["im"], moved["span"] = _core.mandelbrot_move(rest, right, up, magnification)
    return moved
