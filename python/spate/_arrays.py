"""What differs between NumPy, CuPy and PyTorch. Each is imported only once its arrays turn up."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

# An array of NumPy, CuPy or PyTorch, or anything else that has DLPack or the buffer protocol.
Array: TypeAlias = Any

HOST = -1
# DLPack's numbers for CUDA's two default streams, which are also the driver's.
LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
_NO_STREAM = -1
_DLPACK_HOSTS, _DLPACK_GPUS = (1, 3), (2, 13)
_MISREAD_MODES = ("P", "PA", "LA", "La", "RGBa", "CMYK", "YCbCr", "LAB", "HSV")  # of Pillow


@lru_cache(64)
def _name_of(dtype: Any) -> str:
    """NumPy takes microseconds to work it out."""
    return str(dtype.name)


class Place:
    """An array's library, its device, and the stream that is current there. This one is NumPy's."""

    device = HOST
    stream = 0
    stream_owner: object = None

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        import numpy

        return numpy.empty(shape, dtype)

    def export(self, array: Array, stream: int) -> object:
        """A buffer, or a DLPack capsule whose data is ready for work on the stream."""
        return array

    def dtype(self, array: Array) -> str:
        return _name_of(array.dtype)

    def cast(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype, copy=False)

    def assign(self, target: Array, source: Array | float) -> None:
        target[...] = source

    def from_numpy(self, array: Array) -> Array:
        return array

    def to_numpy(self, array: Array) -> Array:
        return array

    def copy(self, array: Array) -> Array:
        """In row-major order with no padding, on the same device."""
        copy = self.empty(tuple(array.shape), self.dtype(array))
        self.assign(copy, array)
        return copy


class CuPy(Place):
    def __init__(self, array: Array) -> None:
        self._cupy = cupy = sys.modules["cupy"]
        self._gpu = array.device
        self.device = self._gpu.id
        self.stream_owner = stream = cupy.cuda.get_current_stream(self.device)
        self.stream = stream.ptr or LEGACY_STREAM

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        with self._gpu:
            return self._cupy.empty(shape, dtype)

    def export(self, array: Array, stream: int) -> object:
        if stream == self.stream:  # so there is nothing to order
            return array.__dlpack__(stream=_NO_STREAM)
        with self._gpu:
            return array.__dlpack__(stream=stream)

    def cast(self, array: Array, dtype: str) -> Array:
        with self._gpu:
            return super().cast(array, dtype)

    def assign(self, target: Array, source: Array | float) -> None:
        with self._gpu:
            super().assign(target, source)

    def from_numpy(self, array: Array) -> Array:
        with self._gpu:
            return self._cupy.asarray(array)

    def to_numpy(self, array: Array) -> Array:
        return array.get()


class Torch(Place):
    def __init__(self, tensor: Array) -> None:
        self._torch = torch = sys.modules["torch"]
        self._device = tensor.device
        if tensor.layout is not torch.strided or not (tensor.is_cpu or tensor.is_cuda):
            raise TypeError("a tensor must be dense, and on the CPU or a CUDA device")
        if tensor.requires_grad:
            raise TypeError("Spate computes no gradients: detach() the tensor")
        if tensor.is_cuda:
            self.device = self._device.index
            self.stream_owner = stream = torch.cuda.current_stream(self._device)
            self.stream = stream.cuda_stream or LEGACY_STREAM

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def export(self, array: Array, stream: int) -> object:
        if array.is_conj() or array.is_neg():
            raise TypeError("DLPack has no lazy signs: use resolve_conj() or resolve_neg()")
        # On its own stream there is nothing to order, and this is several times as quick.
        if self.device == HOST or stream == self.stream:
            return self._torch.utils.dlpack.to_dlpack(array)
        with self._torch.cuda.device(self._device):
            return array.__dlpack__(stream=stream)

    def dtype(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def cast(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(self._torch, dtype))

    def from_numpy(self, array: Array) -> Array:
        return self._torch.tensor(array.copy(), device=self._device)

    def to_numpy(self, array: Array) -> Array:
        return array.cpu().numpy()


NUMPY = Place()


class Frame:
    """A frame of a video: its array, and its time and duration in seconds.

    It can stand for its array, in Spate's functions and in those that take DLPack.
    """

    __slots__ = ("array", "duration", "time")

    def __init__(self, array: Array, time: float, duration: float) -> None:
        self.array, self.time, self.duration = array, time, duration

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def dtype(self) -> Any:
        return self.array.dtype

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = to_numpy(self.array)
        return array.astype(dtype or array.dtype, copy=bool(copy))

    def __dlpack__(self, **keywords: Any) -> Any:
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __repr__(self) -> str:
        return f"<spate.Frame of {self.shape} at {self.time:g} s>"


def _convert(given: Any) -> tuple[Array, Place]:
    """Another library's array as one of the three, with no copy; or a list as a new array."""
    import numpy

    if hasattr(given, "__dlpack_device__") and given.__dlpack_device__()[0] not in _DLPACK_HOSTS:
        library = sys.modules.get("cupy") or sys.modules.get("torch")
        if given.__dlpack_device__()[0] not in _DLPACK_GPUS:
            raise TypeError("an array must be on the CPU or a CUDA device")
        if not library:
            raise TypeError("import CuPy or PyTorch, so that one can allocate the GPU's result")
        return locate(library.from_dlpack(given))
    if getattr(given, "mode", None) in _MISREAD_MODES:
        raise TypeError(
            f"an image of mode {given.mode} would be misread: convert() it to RGB or RGBA"
        )
    if isinstance(given, list | tuple) and given and not numpy.isscalar(given[0]):
        for item in given:
            locate(item)  # for its checks, since NumPy would drop a mask or a palette
    if isinstance(given, bytes):
        given = memoryview(given)
    has_only_dlpack = hasattr(given, "__dlpack__") and not hasattr(given, "__array__")
    array = numpy.from_dlpack(given) if has_only_dlpack else numpy.asarray(given)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"an array of numbers is needed, not {type(given).__name__}")
    return array, NUMPY


def _locator_for(kind: type) -> Callable[[Any], tuple[Array, Place]]:
    def is_a(module: str, name: str) -> bool:
        return issubclass(kind, getattr(sys.modules.get(module), name, ()))

    if is_a("numpy.ma", "MaskedArray"):
        raise TypeError(
            "a masked array would lose its mask: give array.astype(float).filled(numpy.nan)"
        )
    if is_a("numpy", "ndarray"):
        return lambda array: (array, NUMPY)
    if is_a("cupy", "ndarray"):
        return lambda array: (array, CuPy(array))
    if is_a("torch", "Tensor"):
        return lambda tensor: (tensor, Torch(tensor))
    return (lambda frame: locate(frame.array)) if kind is Frame else _convert


_locators: dict[type, Callable[[Any], tuple[Array, Place]]] = {}


def locate(given: Any) -> tuple[Array, Place]:
    """It as an array of NumPy, CuPy or PyTorch, and where that is."""
    locator = _locators.get(type(given))
    if not locator:
        locator = _locators[type(given)] = _locator_for(type(given))
    return locator(given)


def to_numpy(given: Any) -> Array:
    array, place = locate(given)
    return place.to_numpy(array)


def as_real(given: Any, name: str, dtype: str | None = None) -> Array:
    """As this type of float. With none, float32 stays and the rest becomes float64."""
    array, place = locate(given)
    has = place.dtype(array)
    if not has.startswith(("bool", "int", "uint", "float", "bfloat")):
        raise TypeError(f"{name} is {has}, and must hold real numbers")
    return place.cast(array, dtype or ("float32" if has == "float32" else "float64"))


def move(given: Any, place: Place) -> Array:
    """It as an array of this place. It passes through the host if it is of another."""
    array, own = locate(given)
    if type(own) is type(place) and own.device == place.device:
        return array
    return place.from_numpy(own.to_numpy(array))
