"""The spectrometer's cases, on complex 8-bit noise with a Hann window and no overlap."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measure import CORES, Row, gpu_peer, seconds_from
from scipy import fft, signal


def speed(seconds: float) -> str:
    return f"{1e-9 / seconds:.3g} GS/s"


def ours(where: str, points: int) -> float:
    return seconds_from("bench-spectrometer", where, points)


def beside(case: str, seconds: float, peer: str, theirs: float, target: str = "") -> Row:
    return Row(
        case, speed(seconds), peer, speed(theirs), f"{theirs / seconds:.2f}x as fast", target
    )


def median_time(call: Callable[[], object]) -> float:
    times = []
    for _ in range(10):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def three_passes(points: int, samples: int) -> float:
    """Unpack, cuFFT and power, written plainly, in batches of `samples`."""
    return gpu_peer("three-passes", points, samples) / samples


def gpu(scratch: Path) -> Iterator[Row]:
    for points in 1024, 4096, 1 << 20:
        theirs = min(three_passes(points, 1 << order) for order in (21, 22, 26))
        case, target = f"Spectrum, {points} points, resident", "2x" if points <= 4096 else ""
        yield beside(case, ours("resident", points), "three passes with cuFFT", theirs, target)
    for points in 4096, 1 << 20:
        upload = gpu_peer("upload", 64 << 20) / (32 << 20)
        case = f"Spectrum, {points} points, from pinned memory"
        yield beside(case, ours("pinned", points), "the upload alone", upload, "0.85x")


def cpu(scratch: Path) -> Iterator[Row]:
    packed = np.random.default_rng(0).integers(-128, 128, 1 << 23, np.int8)
    for points in 1024, 4096:

        def welch(points: int = points) -> None:
            samples = packed.astype(np.float32).view(np.complex64)
            with fft.set_workers(CORES):
                signal.welch(
                    samples, nperseg=points, noverlap=0, detrend=False, return_onesided=False
                )

        theirs = median_time(welch) / (packed.size // 2)
        yield beside(
            f"Spectrum, {points} points", ours("cpu", points), "SciPy's welch", theirs, "6x"
        )
