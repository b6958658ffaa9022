"""The Python package: what a call and the import cost, and the GPU beside CV-CUDA and CuPy.

The GPU's cases need the package cupy-cuda13x, and CV-CUDA's also cvcuda-cu13.
"""

import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import cv_cuda
import numpy as np
import scipy.sparse
from measure import CPU, CUDA, UHD, Array, Row, duration, faster, library, raw, tiled_photo
from sweep import MATRIX

import spate

SMALL = (16, 16)
IMPORT = "import time; t = time.perf_counter(); import spate; print(time.perf_counter() - t)"
Work = Callable[[], object]


def best(work: Work) -> float:
    return min(timeit.repeat(work, number=200, repeat=200)) / 200


def overhead(case: str, work: Work, in_c: float) -> Row:
    ours = best(work)
    more = f"{duration(ours - in_c)} more"
    return Row(case, duration(ours), "the C function", duration(in_c), more, "10 us")


def cpu(scratch: Path) -> Iterator[Row]:
    grey = tiled_photo(scratch, SMALL)[..., 0].copy()
    out = np.empty_like(grey)
    frame = raw(scratch, grey)
    cases: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
        ("sobel", {"norm": "l2"}, {"norm": 1}),
        ("blur", {"sigma": 1}, {"sigma": 1}),
        ("convert", {"flip": "horizontal"}, {"flip": 1}),
    ]
    for name, keywords, numbers in cases:
        in_c = library(name, frame, SMALL, "GRAY8 GRAY8", CPU | numbers)
        work = partial(getattr(spate, name), grey, backend="cpu", **keywords)
        yield overhead(f"spate.{name}() of 16x16", work, in_c)
        yield overhead(f"spate.{name}() of 16x16, with out=", partial(work, out=out), in_c)
    imports = (subprocess.check_output([sys.executable, "-c", IMPORT]) for _ in range(9))
    yield Row("import spate", duration(min(map(float, imports))), target="100 ms")


def on_gpu(work: Work, calls: int = 32) -> float:
    """The median of 9 batches of queued calls."""
    import cupy

    def batch() -> None:
        for _ in range(calls):
            work()
        cupy.cuda.Device().synchronize()

    return float(np.median(timeit.repeat(batch, number=1, repeat=10)[1:])) / calls


def beside_cv_cuda(rgb: Array) -> Iterator[Row]:
    """As in cv_cuda.py, both write into arrays that exist, and go round 16 frames."""
    import cupy

    grey, nv12 = (cv2.cvtColor(rgb, code) for code in (cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2YUV_I420))
    below = cupy.asarray(rgb)

    def lay_over(src: Array, out: Array | None = None) -> Array:
        return spate.composite(below, src, out=out)

    cases: dict[str, tuple[Callable[..., Array], Array]] = {
        "NV12 to RGB": (partial(spate.convert, format="nv12", pixel_format="rgb"), nv12),
        "Lanczos to 1080p": (partial(spate.convert, size=(1920, 1080)), rgb),
        "Perspective": (partial(spate.warp, matrix=MATRIX), rgb),
        "Gaussian of sigma 2": (partial(spate.blur, sigma=2), rgb),
        "Median 3": (partial(spate.blur, median=3), grey),
        "Dilate 5": (partial(spate.morph, size=5), grey),
        "Two layers": (lay_over, np.dstack([rgb, grey])),
        "Tensor of 640x360": (
            partial(spate.tensor, format="nv12", size=(640, 360), no_antialias=True),
            nv12,
        ),
    }
    theirs = cv_cuda.peer_times(rgb) if find_spec("cvcuda") else {}
    for title, (function, source) in cases.items():
        sources = [cupy.asarray(source) for _ in range(cv_cuda.FRAMES)]
        works = [partial(function, each, out=function(each)) for each in sources]
        ours = on_gpu(partial(call_each, works), 8) / len(works)
        if theirs:
            yield faster(f"{title}, from Python", ours, "CV-CUDA", theirs[title], "1x")
        else:
            yield Row(f"{title}, from Python", duration(ours), "CV-CUDA", "not measured")


def call_each(works: list[partial[Array]]) -> None:
    for work in works:
        work()


def beside_cupy(photo: Array) -> Iterator[Row]:
    import cupy

    ndimage, signal, sparse, linalg, spatial = (
        import_module(f"cupyx.scipy.{name}")
        for name in ("ndimage", "signal", "sparse", "sparse.linalg", "spatial")
    )
    grey = cupy.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    red, nir = cupy.random.random((2, *grey.shape), dtype=cupy.float32)
    samples, points = (
        cupy.random.random(1 << 25, dtype=cupy.float32),
        cupy.random.random((10**6, 3)),
    )
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (1000, 1000))
    matrix, b = (
        sparse.csr_matrix(scipy.sparse.kronsum(line, line, "csr")),
        cupy.random.random(10**6),
    )
    kept = spate.Matrix(matrix)

    def ratio(red: Array, nir: Array) -> Array:
        return (nir - red) / (nir + red)

    fused_ratio = cupy.fuse(ratio)

    def sobel() -> Array:
        x, y = (ndimage.sobel(grey, axis, cupy.int16, "mirror") for axis in (0, 1))
        return cupy.minimum(abs(x) + abs(y), 255).astype(cupy.uint8)

    # The last is how many calls make a batch.
    cases: dict[str, tuple[Work, Work, int]] = {
        "Sobel, 4K": (lambda: spate.sobel(grey), sobel, 32),
        "Gaussian of sigma 2, 4K float": (
            lambda: spate.blur(red, sigma=2),
            lambda: ndimage.gaussian_filter(red, 2, mode="mirror"),
            32,
        ),
        "Median 3, 4K": (
            lambda: spate.blur(grey, median=3),
            lambda: ndimage.median_filter(grey, 3),
            32,
        ),
        "Dilate 5, 4K": (
            lambda: spate.morph(grey, size=5),
            lambda: ndimage.maximum_filter(grey, 5),
            32,
        ),
        "Rotation, 4K": (
            lambda: spate.warp(grey, rotate=10),
            lambda: ndimage.rotate(grey, -10, reshape=False, order=1),
            32,
        ),
        "Histogram, 4K": (
            lambda: spate.histogram(grey),
            lambda: cupy.bincount(grey.ravel(), minlength=256),
            32,
        ),
        "NDVI, 4K float": (lambda: spate.ndvi(red, nir), lambda: fused_ratio(red, nir), 32),
        "Spectrum of 2^25 samples": (
            lambda: spate.spectrum(samples, fft=4096),
            lambda: signal.welch(samples, nperseg=4096, detrend=False),
            4,
        ),
        "Product, a Laplacian of 1e6 rows": (lambda: kept @ b, lambda: matrix @ b, 32),
        "Solve to 1e-8, the same": (
            lambda: spate.solve(matrix, b),
            lambda: linalg.cg(matrix, b, rtol=1e-8),
            1,
        ),
        "Nearest of 1e6, build and search": (
            lambda: spate.knn(points),
            lambda: spatial.KDTree(points).query(points, k=2),
            1,
        ),
    }
    for title, (ours, theirs, calls) in cases.items():
        case = f"{title}, from Python"
        yield faster(case, on_gpu(ours, calls), "CuPy", on_gpu(theirs, calls), "1x")


def gpu(scratch: Path) -> Iterator[Row]:
    if not find_spec("cupy"):
        yield Row("From Python", "not measured", "CuPy", "not installed")
        return
    import cupy

    small = tiled_photo(scratch, SMALL)[..., 0].copy()
    in_c = library("sobel", raw(scratch, small), SMALL, "GRAY8 GRAY8", CUDA)
    work = partial(spate.sobel, cupy.asarray(small))
    yield overhead("spate.sobel() of 16x16, CuPy", work, in_c)
    yield overhead("The same, with out=", partial(work, out=cupy.asarray(small)), in_c)
    photo = tiled_photo(scratch, UHD)
    yield from beside_cv_cuda(photo)
    yield from beside_cupy(photo)
