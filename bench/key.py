"""The keyer's speed, and its quality beside its peers at their best."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import plates
from key_peers import best_errors
from measure import CUDA, DATA, SPATE, UHD, Array, Row, element, faster, library, near_copy, raw


def i420_plate(size: tuple[int, int]) -> Array:
    _, plate, _ = next(plates.drawn_plates())
    return cv2.cvtColor(cv2.resize(plate, size), cv2.COLOR_RGB2YUV_I420)


def nv12_plate(size: tuple[int, int]) -> Array:
    planes, pixels = i420_plate(size).ravel(), size[0] * size[1]
    return np.append(planes[:pixels], planes[pixels:].reshape(2, -1).T)


def cpu(scratch: Path) -> Iterator[Row]:
    frame = i420_plate((1920, 1080))
    source = (
        f"filesrc location={raw(scratch, frame)} blocksize={frame.size}"
        " ! rawvideoparse format=i420 width=1920 height=1080 ! imagefreeze ! videobalance hue=0.001"
    )
    for output in ("RGBA", "AYUV"):
        sink = f"name=timed ! video/x-raw,format={output} ! fakesink"
        ours = element(f"{source} ! spatechromakey backend=cpu {sink}")
        theirs = element(f"{source} ! alpha method=green {sink}")
        yield faster(f"spatechromakey, 1080p I420 to {output}", ours, "alpha", theirs, "4x")


def gpu(scratch: Path) -> Iterator[Row]:
    planes, pixels = nv12_plate(UHD), UHD[0] * UHD[1]
    frame = raw(scratch, planes)
    ours = library("key", frame, UHD, "NV12 RGBA", CUDA)
    yield near_copy("Key, 4K NV12 to RGBA, resident", ours, planes.size + 4 * pixels, "1.5x")
    ours = library("key", frame, UHD, "NV12 NV12", CUDA | {"background-color": 0x203040})
    yield near_copy("Key, 4K NV12 over a colour to NV12, resident", ours, 2 * planes.size)


def quality(scratch: Path) -> Iterator[Row]:
    real = plates.real_plates(DATA) if DATA.is_dir() else ()
    for name, plate, truth in (*real, *plates.drawn_plates()):
        source, result = plates.write(scratch / "plate.png", plate), scratch / "key.png"
        subprocess.run([SPATE, "key", source, result, "--overwrite", "--quiet"], check=True)
        ours = plates.key_error(plates.read(result), truth)
        peer, theirs = min(best_errors(plate, truth, scratch).items(), key=lambda pair: pair[1])
        cells = (
            f"{ours:.2f}",
            f"{peer}, tuned",
            f"{theirs:.2f}",
            f"{ours / theirs:.2f}x its error",
        )
        yield Row(f"Key error, {name}", *cells, "0.6x")
