"""Spate's operations on arrays of NumPy, CuPy and PyTorch.

A result is of its input's kind and on its device. Options are keywords, named as the elements'
properties are. docs/python.md is the manual.
"""

from . import _generated
from ._arrays import Frame
from ._filters import Chain, Filter
from ._generated import *  # noqa: F403
from ._geo_api import Catalog, Raster, Scene, ndvi, statistics
from ._installation import ConvergenceError, __version__, describe_backend, plugin_path
from ._kernels import Kernel, kernel
from ._newmark import Response, newmark
from ._palette import Palette
from ._pictures import Layer, composite, j2k, mandelbrot, mandelbrot_move, tensor
from ._signal_api import Recording, Spectrometer, Spectrum, decibels, spectrum
from ._simulations import Bubbles, HeatChain, Plate, Profile
from ._solvers import Matrix, Tree, blend, knn, poisson, solve
from ._video_api import Frames, Writer, frames

__all__ = [
    "Bubbles",
    "Catalog",
    "Chain",
    "ConvergenceError",
    "Filter",
    "Frame",
    "Frames",
    "HeatChain",
    "Kernel",
    "Layer",
    "Matrix",
    "Palette",
    "Plate",
    "Profile",
    "Raster",
    "Recording",
    "Response",
    "Scene",
    "Spectrometer",
    "Spectrum",
    "Tree",
    "Writer",
    "__version__",
    "blend",
    "composite",
    "decibels",
    "describe_backend",
    "frames",
    "j2k",
    "kernel",
    "knn",
    "mandelbrot",
    "mandelbrot_move",
    "ndvi",
    "newmark",
    "plugin_path",
    "poisson",
    "solve",
    "spectrum",
    "statistics",
    "tensor",
]
__all__ += _generated.__all__
