"""Sobel's cases."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from measure import (
    CPU,
    CUDA,
    SQUARE,
    TEXTURE,
    UHD,
    Row,
    duration,
    element,
    faster,
    gpu_peer,
    library,
    near_copy,
    npp_row,
    opencv,
    raw,
    tiled_photo,
)


def cpu(scratch: Path) -> Iterator[Row]:
    grey = cv2.cvtColor(tiled_photo(scratch, SQUARE), cv2.COLOR_BGR2GRAY)
    frames, results = ([grey.copy() for _ in range(16)] for _ in range(2))
    gx, gy = (np.empty(grey.shape, np.int16) for _ in range(2))
    ax, ay = (np.empty_like(grey) for _ in range(2))

    def peer(index: int) -> None:
        cv2.spatialGradient(frames[index], gx, gy)
        cv2.add(cv2.convertScaleAbs(gx, ax), cv2.convertScaleAbs(gy, ay), results[index])

    ours = library("sobel", raw(scratch, grey), SQUARE, "GRAY8 GRAY8", CPU)
    yield faster("Sobel, 4096x4096 grey", ours, "OpenCV spatialGradient", opencv(peer), "4x")


def gpu(scratch: Path) -> Iterator[Row]:
    grey = cv2.cvtColor(tiled_photo(scratch, SQUARE), cv2.COLOR_BGR2GRAY)
    frame = raw(scratch, grey)
    case = "Sobel, 4096x4096 grey, resident"
    ours = library("sobel", frame, SQUARE, "GRAY8 GRAY8", CUDA)
    yield near_copy(case, ours, 2 * grey.size, "1.1x")
    yield npp_row(case, ours, "NPP L1 magnitude", "3x", "npp-sobel", frame, *SQUARE)
    for label, options in (("texture loader", TEXTURE), ("L2", {**CUDA, "norm": 1})):
        ours = library("sobel", frame, SQUARE, "GRAY8 GRAY8", options)
        yield near_copy(f"{case}, {label}", ours, 2 * grey.size)

    rgba = cv2.cvtColor(tiled_photo(scratch, UHD), cv2.COLOR_BGR2RGBA)
    for label, options in (("", CUDA), (", texture loader", TEXTURE)):
        ours = library("sobel", raw(scratch, rgba), UHD, "RGBA RGBA", options)
        yield near_copy(f"Sobel, 4K RGBA, resident{label}", ours, 2 * rgba.size)

    source = "videotestsrc pattern=snow ! video/x-raw,width=3840,height=2160"
    timed = "spatesobel name=timed backend=cuda"
    ours = element(f"{source},format=RGBA ! {timed} ! video/x-raw ! fakesink")
    link = gpu_peer("two-way", rgba.size)
    case = "spatesobel, 4K RGBA, host to host"
    yield Row(
        case, duration(ours), "pinned two-way copy", duration(link), f"{link / ours:.0%}", "75%"
    )

    on_gpu = "video/x-raw(memory:CUDAMemory)"
    ours = element(f"{source},format=NV12 ! cudaupload ! {on_gpu} ! {timed} ! {on_gpu} ! fakesink")
    yield near_copy("spatesobel, 4K NV12 in CUDA memory", ours, 3 * UHD[0] * UHD[1], "1.3x")
