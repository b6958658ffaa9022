"""The operations beside CV-CUDA's, which needs the packages cvcuda-cu13 and cupy-cuda13x."""

import statistics
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from measure import UHD, Array, Row, call_time, duration, faster, raw, tiled_photo
from sweep import MATRIX, PERSPECTIVE

FRAMES = 16


def peer_time(call: Callable[[Any, Any], object], source: Array, result: Array) -> float:
    """The median of 9 batches of calls, which go round frames that are on the GPU."""
    import cupy

    arrays = [cupy.asarray(np.atleast_3d(each)[None]) for each in (source, result) * FRAMES]
    tensors = [tensor_of(array) for array in arrays]
    batches = []
    for _ in range(10):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        for index in range(8 * FRAMES):
            call(tensors[2 * index % len(tensors) + 1], tensors[2 * index % len(tensors)])
        cupy.cuda.Device().synchronize()
        batches.append((time.perf_counter() - start) / (8 * FRAMES))
    return statistics.median(batches[1:])


def tensor_of(array: Any) -> Any:
    import cvcuda

    return cvcuda.as_tensor(array, "NCHW" if array.dtype == np.float32 else "NHWC")


def peer_times(rgb: Array) -> dict[str, float]:
    import cupy
    import cvcuda as cv

    grey, nv12 = (cv2.cvtColor(rgb, code) for code in (cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2YUV_I420))
    half, planes = rgb[::2, ::2].copy(), np.zeros((3, 360, 640), np.float32)
    spare, mask = (tensor_of(cupy.asarray(each[None])) for each in (rgb, grey[..., None]))
    matrix = np.reshape(MATRIX, (3, 3)).astype(np.float32)
    to_rgb, lanczos, linear = cv.ColorConversion.YUV2RGB_NV12, cv.Interp.LANCZOS, cv.Interp.LINEAR

    def warp(dst: Any, src: Any) -> None:
        cv.warp_perspective_into(
            dst, src, matrix, int(linear), border_mode=cv.Border.CONSTANT, border_value=[0]
        )

    def tensor(dst: Any, src: Any) -> None:
        cv.cvtcolor_into(spare, src, to_rgb)
        cv.resize_crop_convert_reformat_into(dst, spare, (640, 360), linear, (0, 0), scale=1 / 255)

    def dilate(dst: Any, src: Any) -> None:
        cv.morphology_into(dst, src, cv.MorphologyType.DILATE, (5, 5), (-1, -1))

    def gaussian(dst: Any, src: Any) -> None:
        cv.gaussian_into(dst, src, (13, 13), (2.0, 2.0), cv.Border.REFLECT101)

    resizers = (
        lambda dst, src: cv.hq_resize_into(dst, src, antialias=True, interpolation=lanczos),
        lambda dst, src: cv.pillowresize_into(dst, src, cv.Format.RGB8, lanczos),
    )
    return {
        "NV12 to RGB": peer_time(lambda dst, src: cv.cvtcolor_into(dst, src, to_rgb), nv12, rgb),
        "Lanczos to 1080p": min(peer_time(resize, rgb, half) for resize in resizers),
        "Perspective": peer_time(warp, rgb, rgb),
        "Gaussian of sigma 2": peer_time(gaussian, rgb, rgb),
        "Median 3": peer_time(lambda dst, src: cv.median_blur_into(dst, src, (3, 3)), grey, grey),
        "Dilate 5": peer_time(dilate, grey, grey),
        "Two layers": peer_time(
            lambda dst, src: cv.composite_into(dst, src, spare, mask), rgb, rgb
        ),
        "Tensor of 640x360": peer_time(tensor, nv12, planes),
    }


CASES = [
    ("NV12 to RGB", "convert", "NV12 RGB", "", ""),
    ("Lanczos to 1080p", "convert", "RGB RGB", "size=x1080", "3x"),
    ("Perspective", "warp", "RGB RGB", PERSPECTIVE, "1.5x"),
    ("Gaussian of sigma 2", "blur", "RGB RGB", "sigma=2", ""),
    ("Median 3", "blur", "GRAY8 GRAY8", "median=3", ""),
    ("Dilate 5", "morph", "GRAY8 GRAY8", "size=5", ""),
    ("Two layers", "composite", "RGBA RGB", "", ""),
    ("Tensor of 640x360", "tensor", "NV12 NV12", "size=640x360 no-antialias=1", "2x"),
]


def gpu(scratch: Path) -> Iterator[Row]:
    photo = tiled_photo(scratch, UHD)
    theirs = peer_times(photo) if find_spec("cvcuda") and find_spec("cupy") else {}
    for title, operation, formats, options, target in CASES:
        ours = call_time(raw(scratch, photo), operation, formats, options, "cuda")
        case = f"{title}, 4K {formats.split()[0]}"
        if theirs:
            yield faster(case, ours, "CV-CUDA", theirs[title], target)
        else:
            yield Row(case, duration(ours), "CV-CUDA", "not measured", target=target)
