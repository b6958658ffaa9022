"""Ways to take a time, and the rows that they go into."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SPATE_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("SPATE_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
SPATE = BUILD / "bin" / "spate"
ENVIRONMENT = dict(os.environ, GST_PLUGIN_PATH=str(BUILD / "lib" / "gstreamer-1.0"))
CORES = len(os.sched_getaffinity(0))

CPU, CUDA = {"backend": 1}, {"backend": 2}
TEXTURE = {**CUDA, "kernels": 2}
UHD, SQUARE = (3840, 2160), (4096, 4096)

Array = Any


@dataclass
class Row:
    case: str
    ours: str
    peer: str = ""
    theirs: str = ""
    result: str = ""
    target: str = ""


def duration(seconds: float) -> str:
    if seconds < 1e-6:
        return f"{seconds * 1e9:.1f} ns"
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1e3:.2f} ms" if seconds < 1 else f"{seconds:.2f} s"


def faster(case: str, ours: float, peer: str, theirs: float, target: str = "") -> Row:
    return Row(
        case, duration(ours), peer, duration(theirs), f"{theirs / ours:.2f}x as fast", target
    )


def near_copy(case: str, ours: float, moved_bytes: int, target: str = "") -> Row:
    """Beside a device copy that reads and writes as many bytes in all."""
    copy = copy_time(moved_bytes // 2)
    result = f"{ours / copy:.2f}x its time"
    return Row(case, duration(ours), "device copy", duration(copy), result, target)


def rate(case: str, ours: float, target: str = "") -> Row:
    return Row(case, duration(ours), result=f"{1 / ours:,.0f} frames/s", target=target)


def figures_from(program: str, *arguments: object) -> list[float]:
    command = [str(BUILD / "bin" / program), *map(str, arguments)]
    return [float(word) for word in subprocess.check_output(command, env=ENVIRONMENT).split()]


def seconds_from(program: str, *arguments: object) -> float:
    return figures_from(program, *arguments)[0]


def library(
    name: str, frame: Path, size: tuple[int, int], formats: str, options: Mapping[str, object]
) -> float:
    settings = (f"{option}={value}" for option, value in options.items())
    return seconds_from("bench-library", name, frame, *size, *formats.split(), *settings)


def call_time(
    frame: Path, operation: str, formats: str, options: str, backend: str = "cpu"
) -> float:
    """Of one library call on a 4K frame, which is RGB in the file."""
    command = [str(BUILD / "bin/bench-sweep"), str(frame), *map(str, UHD), f"backend={backend}"]
    case = f"{operation} {formats} {UHD[0]} {UHD[1]} padded {options}".strip()
    return float(subprocess.check_output(command, input=case + "\n", text=True).split()[0])


def element(pipeline: str) -> float:
    return seconds_from("bench-element", pipeline)


@cache
def copy_time(size: int) -> float:
    return gpu_peer("copy", size)


def gpu_peer(*arguments: object) -> float:
    return seconds_from("bench-gpu-peers", *arguments)


def npp_row(case: str, ours: float, peer: str, target: str, *arguments: object) -> Row:
    try:
        return faster(case, ours, peer, gpu_peer(*arguments), target)
    except subprocess.CalledProcessError:
        return Row(case, duration(ours), peer, "not measured", target=target)


def time_and_memory(*command: object, fails: bool = False) -> tuple[float, float]:
    """Returns seconds and peak MiB. getrusage() would count this process's memory at the fork."""
    start, peak = time.perf_counter(), 0
    words = [str(word) for word in command]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL if fails else None) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if "VmHWM:" in status:
                peak = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.01)
    if bool(process.returncode) != fails:
        raise RuntimeError(f"{words} ended with {process.returncode}")
    return time.perf_counter() - start, peak / 1024


def opencv(call: Callable[[int], object], calls: int = 16) -> float:
    """The median of 9 batches, at whichever of one thread and all threads is faster."""
    medians = []
    for threads in {1, CORES}:
        cv2.setNumThreads(threads)
        batches = []
        for _ in range(10):
            start = time.perf_counter()
            for index in range(calls):
                call(index)
            batches.append((time.perf_counter() - start) / calls)
        medians.append(statistics.median(batches[1:]))
    return min(medians)


def photos(scratch: Path) -> list[Path]:
    """Real photographs where there are some, and otherwise the demo's scene."""
    found = sorted(p for p in DATA.glob("images/photos/*") if p.suffix in (".png", ".jpg"))
    if found:
        return found
    subprocess.run([BUILD / "bin" / "demo-scene", scratch / "scene.png"], check=True)
    return [scratch / "scene.png"]


def tiled_photo(scratch: Path, size: tuple[int, int]) -> Array:
    """The largest photograph, mirrored out to the size, which keeps the density of its detail."""
    photo = max((cv2.imread(str(path)) for path in photos(scratch)), key=lambda image: image.size)
    width, height = size
    below, right = max(height - photo.shape[0], 0), max(width - photo.shape[1], 0)
    return cv2.copyMakeBorder(photo, 0, below, 0, right, cv2.BORDER_REFLECT)[:height, :width].copy()


def raw(scratch: Path, frame: Array) -> Path:
    frame.tofile(scratch / "frame.raw")
    return scratch / "frame.raw"
