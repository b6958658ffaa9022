"""The spectrometer's cases, on complex 8-bit noise with a Hann window and no overlap."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measure import CORES, SPATE, Row, element, faster, gpu_peer, raw, seconds_from, time_and_memory
from scipy import fft, signal

READ_SIZE = 8 << 20  # of spatesignalsrc's buffers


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
        case, target = f"Spectrum, {points} points, resident", "3x" if points <= 4096 else ""
        yield beside(case, ours("resident", points), "three passes with cuFFT", theirs, target)
    recording = raw(scratch, np.random.default_rng(0).integers(-128, 128, 20 * READ_SIZE, np.int8))
    for points in 4096, 1 << 20:
        pipeline = (
            f"spatesignalsrc location={recording} sample-format=cs8 rate=2e10 ! spatespectrum"
            f" name=timed backend=cuda fft={points} overlap=0 integrate=1 ! fakesink async=false"
        )
        upload = gpu_peer("upload", 64 << 20) / (32 << 20)
        case = f"spatespectrum, {points} points, from pinned memory"
        yield beside(
            case, element(pipeline) / (READ_SIZE // 2), "the upload alone", upload, "0.85x"
        )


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

    audio = (
        "audiotestsrc wave=white-noise samplesperbuffer=65536 ! audio/x-raw,format=S16LE,channels=2"
    )
    tail = "name=timed bands=513 ! fakesink sync=false"
    times = [element(f"{audio} ! {name} {tail}") for name in ("spateaudiospectrum", "spectrum")]
    yield faster("spateaudiospectrum, 513 bands", times[0], "spectrum", times[1], "4x")

    peaks = []
    for size in 10**8, 10**10:
        with (scratch / "zeros_20Msps.cs8").open("wb") as file:
            file.truncate(size)
        command = (
            SPATE,
            "spectrum",
            file.name,
            scratch / f"{size}.fil",
            "--integrate=1",
            "--quiet",
        )
        peaks.append(f"{time_and_memory(*command, '--backend=cpu', '--overlap=0')[1]:.0f} MiB")
    yield Row("spate spectrum, 10 GB, memory", peaks[1], "100 MB", peaks[0], target="flat")
