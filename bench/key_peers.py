"""The best that FFmpeg's chromakey and GStreamer's alpha can do on a plate, given its truth."""

import subprocess
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from plates import Array, key_error


def tuned(
    command: Callable[..., str], truth: Array, coarse: list[list[float]], steps: list[float]
) -> float:
    """A coarse sweep, then downhill from its best setting in ever smaller steps."""

    @cache
    def error(*setting: float) -> float:
        output = subprocess.check_output(command(*setting).split())
        return key_error(np.frombuffer(output, np.uint8).reshape(truth.shape), truth)

    best = min(product(*coarse), key=lambda setting: error(*setting))
    for share, axis in product((1, 1, 0.5, 0.25), range(len(steps))):
        moved = [max(best[axis] + sign * share * steps[axis], 0) for sign in (0, -1, 1)]
        settings = [(*best[:axis], value, *best[axis + 1 :]) for value in moved]
        best = min(settings, key=lambda setting: error(*setting))
    return error(*best)


def best_errors(plate: Array, truth: Array, scratch: Path) -> dict[str, float]:
    height, width = plate.shape[:2]
    red, green, blue = (int(level) for level in np.median(plate[truth[..., 3] == 0], axis=0))
    source = scratch / "plate.rgba"
    np.dstack([plate, np.full((height, width), 255, np.uint8)]).tofile(source)

    def ffmpeg(similarity: float, blend: float) -> str:
        key = f"0x{red:02x}{green:02x}{blue:02x}:{max(similarity, 0.01)}:{blend}"
        return (
            f"ffmpeg -v error -f rawvideo -pix_fmt rgba -s {width}x{height} -i {source}"
            f" -vf format=yuva444p,chromakey={key} -f rawvideo -pix_fmt rgba -"
        )

    def alpha(angle: float, noise: float) -> str:
        return (
            f"gst-launch-1.0 -q filesrc location={source} blocksize={4 * width * height}"
            f" ! rawvideoparse format=rgba width={width} height={height} ! alpha method=custom"
            f" target-r={red} target-g={green} target-b={blue} angle={min(angle, 90)}"
            f" noise-level={min(noise, 64)} ! video/x-raw,format=RGBA ! fdsink"
        )

    return {
        "FFmpeg": tuned(ffmpeg, truth, [[0.04, 0.08, 0.14], [0.05, 0.15]], [0.02, 0.04]),
        "alpha": tuned(alpha, truth, [[30, 55, 80], [2, 24]], [10, 8]),
    }
