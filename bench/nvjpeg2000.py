"""NVIDIA's JPEG 2000 encoder, from the packages nvidia-nvjpeg2k-cu13 and cupy-cuda13x."""

import ctypes
import statistics
import time
from ctypes import POINTER, byref, c_double, c_size_t, c_uint8, c_uint16, c_uint32, c_void_p
from importlib.resources import files
from typing import Any

import numpy as np

CPRL, SRGB, UINT16, QUANTIZATION_STEP = 4, 1, 1, 1


class Component(ctypes.Structure):
    _fields_ = (("width", c_uint32), ("height", c_uint32), ("depth", c_uint8), ("signed", c_uint8))


class Config(ctypes.Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("container", "colors")),
        ("rsiz", c_uint16),
        *((name, c_uint32) for name in ("width", "height", "tiles", "tile_x", "tile_y", "count")),
        ("components", POINTER(Component)),
        *((name, c_uint32) for name in ("sop", "eph", "order", "layers", "mct", "resolutions")),
        *((name, c_uint32) for name in ("block_x", "block_y", "modes", "lossy", "precincts")),
        ("precinct_sides", c_uint32 * 66),
    )


class Image(ctypes.Structure):
    _fields_ = (
        ("planes", POINTER(c_void_p)),
        ("pitches", POINTER(c_size_t)),
        ("type", c_uint32),
        ("count", c_uint32),
    )


class Encoder:
    """Codes three planes on the GPU into pinned memory."""

    def __init__(self, planes: Any, depth: int, block: int, levels: int, lossy: bool) -> None:
        import cupy
        import cupyx

        self.library = ctypes.CDLL(str(files("nvidia.nvjpeg2k") / "lib" / "libnvjpeg2k.so.0"))
        self.handle, self.state, self.params = c_void_p(), c_void_p(), c_void_p()
        self.call("EncoderCreateSimple", byref(self.handle))
        self.call("EncodeStateCreate", self.handle, byref(self.state))
        self.call("EncodeParamsCreate", byref(self.params))

        _, height, width = planes.shape
        config = Config(colors=SRGB, width=width, height=height, count=3, order=CPRL, layers=1)
        config.components = (Component * 3)(*[Component(width, height, depth)] * 3)
        config.mct, config.resolutions, config.lossy = 1, levels + 1, lossy
        config.block_x = config.block_y = block
        self.call("EncodeParamsSetEncodeConfig", self.params, byref(config))

        self.planes = cupy.asarray(np.ascontiguousarray(planes))
        self.output = cupyx.empty_pinned(2 * planes.nbytes, np.uint8)
        self.wait = cupy.cuda.Device().synchronize
        addresses = (c_void_p * 3)(*(plane.data.ptr for plane in self.planes))
        pitches = (c_size_t * 3)(*[width * planes.itemsize] * 3)
        self.image = Image(addresses, pitches, UINT16 * (planes.itemsize == 2), 3)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, "nvjpeg2k" + name)(*arguments):
            raise RuntimeError(f"nvjpeg2k{name} returned {status}")

    def encode(self) -> int:
        size = c_size_t()
        self.call("Encode", self.handle, self.state, self.params, byref(self.image), None)
        for output in (None, c_void_p(self.output.ctypes.data)):
            self.call("EncodeRetrieveBitstream", self.handle, self.state, output, byref(size), None)
        self.wait()
        return size.value

    def aim_at(self, size: int) -> None:
        """It has no size target, so its step size is found beforehand, by bisection."""
        low, high = 1 / 16, 4096.0
        for _ in range(16):
            step = (low * high) ** 0.5
            self.call("EncodeParamsSpecifyQuality", self.params, QUANTIZATION_STEP, c_double(step))
            low, high = (step, high) if self.encode() > size else (low, step)

    def seconds(self) -> float:
        times = []
        for _ in range(20):
            start = time.perf_counter()
            self.encode()
            times.append(time.perf_counter() - start)
        return statistics.median(times)
