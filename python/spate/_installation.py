"""What this installation has."""

from __future__ import annotations

import importlib
import os
from functools import cache
from typing import TYPE_CHECKING, Any, Unpack

from . import _core
from ._contexts import Call

if TYPE_CHECKING:
    from ._generated import Settings

__version__, _library = _core.about()

Path = str | os.PathLike[str]


class ConvergenceError(RuntimeError):
    """A solver did not reach its tolerance, or a simulation could not go on."""


def plugin_path() -> str:
    """The folder of Spate's GStreamer plugins, for GST_PLUGIN_PATH."""
    return os.path.join(os.path.dirname(os.path.realpath(_library)), "gstreamer-1.0")


def describe_backend(**settings: Unpack[Settings]) -> str:
    """Where arrays in host memory are computed, such as "cuda: NVIDIA H100 (sm_90)"."""
    with Call.start(None, dict(settings)) as call:
        return f"{'cpu' if call.context.device < 0 else 'cuda'}: {call.context.description}"


@cache
def extension(area: str) -> Any:
    """Loads an area's extension, and with it the libraries that only it needs."""
    try:
        return importlib.import_module(f"spate._{area}")
    except ModuleNotFoundError:
        needs = {"geo": "GDAL", "signal": "FFTW, libsndfile and Cairo", "video": "FFmpeg"}[area]
        raise ImportError(f"this build of Spate has no {area} support; it needs {needs}") from None


def existing(path: Path) -> bytes:
    """Raises FileNotFoundError, which the library cannot tell from other failures."""
    os.stat(os.fspath(path))
    return os.fsencode(os.path.join(os.getcwd(), path))
