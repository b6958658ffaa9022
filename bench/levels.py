"""The histogram's and levels' cases."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from measure import (
    CPU,
    CUDA,
    SQUARE,
    UHD,
    Row,
    faster,
    library,
    near_copy,
    npp_row,
    opencv,
    raw,
    tiled_photo,
)

MODES = {"equalize": {"mode": 1}, "clahe": {"mode": 2}}


def cpu(scratch: Path) -> Iterator[Row]:
    grey = cv2.cvtColor(tiled_photo(scratch, UHD), cv2.COLOR_BGR2GRAY)
    copies, results = ([grey.copy() for _ in range(16)] for _ in range(2))
    clahe = cv2.createCLAHE(2, (8, 8))
    peers = {
        "equalize": opencv(lambda i: cv2.equalizeHist(copies[i], results[i])),
        "clahe": opencv(lambda i: clahe.apply(copies[i], results[i])),
    }
    for name, options in MODES.items():
        ours = library("levels", raw(scratch, grey), UHD, "GRAY8 GRAY8", CPU | options)
        yield faster(f"Levels, {name}, 4K grey", ours, "OpenCV", peers[name])


def gpu(scratch: Path) -> Iterator[Row]:
    noise = np.random.default_rng(0).integers(0, 256, SQUARE, np.uint8)
    for name, grey in (("noise", noise), ("flat", np.full_like(noise, 77))):
        frame = raw(scratch, grey)
        ours = library("histogram", frame, SQUARE, "GRAY8 GRAY8", CUDA)
        case = f"Histogram, 4096x4096 {name}, resident"
        yield npp_row(case, ours, "NPP HistogramEven", "1x", "npp-histogram", frame, *SQUARE)

    grey = cv2.cvtColor(tiled_photo(scratch, UHD), cv2.COLOR_BGR2GRAY)
    for name, options in MODES.items():
        ours = library("levels", raw(scratch, grey), UHD, "GRAY8 GRAY8", CUDA | options)
        yield near_copy(f"Levels, {name}, 4K grey, resident", ours, 2 * grey.size)
