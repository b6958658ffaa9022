from typing import Any

from ._arrays import Array
from ._contexts import Call, Options

_Reports = list[dict[str, Any]] | None

def about() -> tuple[str, str]: ...
def operations() -> list[Any]: ...
def schemas() -> dict[str, list[Any]]: ...
def context_new(settings: Options, stream: int, owner: object, /) -> tuple[object, int, str]: ...
def history_new(call: Call, /) -> object: ...
def fusion_new(call: Call, /) -> object: ...
def fusion_passes(fusion: object, /) -> list[int]: ...
def kernel_open(path: bytes, options: Options, /) -> tuple[object, str]: ...
def stop_workers() -> None: ...
def check_options(name: str, options: Options, /) -> None: ...
def run(
    call: Call,
    steps: tuple[tuple[object, Options], ...],  # each with a name, or a kernel's handle
    state: object,
    inputs: tuple[Array, ...],
    out: Array | None,
    format: str | None,
    time: float,
    reports: _Reports,
    /,
) -> tuple[Array, str | None]: ...
def tensor(
    call: Call,
    pictures: tuple[Array, ...],
    options: Options,
    regions: tuple[Any, ...] | None,
    out: Array | None,
    format: str | None,
    reports: _Reports,
    /,
) -> Array: ...
def composite(
    call: Call,
    pictures: tuple[Array, ...],
    layers: tuple[Options, ...],
    options: Options,
    out: Array | None,
    format: str | None,
    /,
) -> Array: ...
def mandelbrot(
    call: Call, size: tuple[int, int], options: Options, out: Array | None, counts: bool, /
) -> tuple[Array, dict[str, Any]]: ...
def mandelbrot_move(
    options: Options, right: float, up: float, magnification: float, /
) -> tuple[str, str, str]: ...
def palette_make(
    call: Call, values: Array | None, options: Options, /
) -> tuple[bytes, float, float, int]: ...
def palette_paint(call: Call, palette: bytes, src: Array, out: Array | None, /) -> Array: ...
