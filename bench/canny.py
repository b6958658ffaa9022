"""Canny's cases."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from measure import CPU, CUDA, UHD, Array, Row, faster, library, opencv, rate, raw, tiled_photo


def spiral(width: int, height: int) -> Array:
    """One faint line that winds through the whole frame, and is strong only at its inner end."""
    image = np.zeros((height, width), np.uint8)
    corners = []
    for m in range(4, min(width, height) // 2 - 8, 8):
        corners += [(max(m - 8, 4), m), (width - m, m), (width - m, height - m), (m, height - m)]
    cv2.polylines(image, [np.array(corners, np.int32)], False, (20,), 3)
    x, y = corners[-2]
    image[y - 2 : y + 3, x - 200 : x - 120] = np.outer(
        image[y - 2 : y + 3, x - 200], 3 - abs(np.arange(-40, 40)) / 20
    )
    return image


def frames(scratch: Path) -> Iterator[tuple[str, Array]]:
    yield "photo", cv2.cvtColor(tiled_photo(scratch, UHD), cv2.COLOR_BGR2GRAY)
    yield "spiral", spiral(*UHD)


def opencv_canny(grey: Array) -> float:
    copies, edges = [grey.copy() for _ in range(16)], np.empty_like(grey)
    return opencv(lambda index: cv2.Canny(copies[index], 50, 150, edges), calls=4)


def cpu(scratch: Path) -> Iterator[Row]:
    for name, grey in frames(scratch):
        ours = library("canny", raw(scratch, grey), UHD, "GRAY8 GRAY8", CPU)
        target = "1x" if name == "photo" else ""
        yield faster(f"Canny, 4K {name}", ours, "OpenCV Canny", opencv_canny(grey), target)


def gpu(scratch: Path) -> Iterator[Row]:
    for name, grey in frames(scratch):
        ours = library("canny", raw(scratch, grey), UHD, "GRAY8 GRAY8", CUDA)
        yield rate(f"Canny, 4K {name}, resident", ours, "5,000" if name == "photo" else "")
