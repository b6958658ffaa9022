"""The operations that load and store colour, in every kind of format."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import plates
from measure import CUDA, UHD, Row, library, near_copy, raw

# Bytes for each pixel. The other orders of the same samples take the same paths.
FORMATS = {
    "NV12": 1.5,
    "I420": 1.5,
    "P010": 3,
    "YUY2": 2,
    "AYUV": 4,
    "GRAY8": 1,
    "RGB": 3,
    "RGBA": 4,
    "RGBA64": 8,
}
RAGGED = (3838, 2158)


def gpu(scratch: Path) -> Iterator[Row]:
    plate = next(plates.drawn_plates())[1]
    for size, names in (UHD, list(FORMATS)), (RAGGED, ["NV12", "RGBA"]):
        frame, pixels = raw(scratch, cv2.resize(plate, size)), size[0] * size[1]
        for name in names:
            case = f"{size[0]}x{size[1]} {name}"
            ours = library("key", frame, size, f"RGB:{name} RGBA", CUDA)
            yield near_copy(f"Key, {case} to RGBA", ours, int(pixels * (FORMATS[name] + 4)))
            ours = library("mix", frame, size, f"RGB:{name} {name}", CUDA)
            yield near_copy(f"Mix, {case}", ours, int(pixels * FORMATS[name] * 3))
