"""Blur, morphology and threshold on the CPU, beside OpenCV. sweep.py has them on the GPU."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from measure import CPU, UHD, Array, Row, faster, library, opencv, raw, tiled_photo

Peer = Callable[[Array, Array], object]


def unsharp(src: Array, dst: Array) -> None:
    cv2.addWeighted(src, 2, cv2.GaussianBlur(src, (0, 0), 2, dst), -1, 0, dst)


def morph(mode: int, size: int, shape: int = cv2.MORPH_RECT) -> Peer:
    kernel = cv2.getStructuringElement(shape, (size, size))
    return lambda src, dst: cv2.morphologyEx(src, mode, kernel, dst)


def adaptive(weights: int) -> Peer:
    return lambda src, dst: cv2.adaptiveThreshold(src, 255, weights, cv2.THRESH_BINARY, 11, 2, dst)


EVERY = "GRAY8 GRAY16 RGB RGBA"
CASES: list[tuple[str, str, Peer]] = [
    ("blur sigma=2", EVERY, lambda src, dst: cv2.GaussianBlur(src, (0, 0), 2, dst)),
    ("blur sigma=20", "GRAY8", lambda src, dst: cv2.GaussianBlur(src, (0, 0), 20, dst)),
    ("blur box=3", "GRAY8", lambda src, dst: cv2.blur(src, (3, 3), dst)),
    ("blur box=51", "GRAY8 RGBA", lambda src, dst: cv2.blur(src, (51, 51), dst)),
    ("blur median=3", EVERY, lambda src, dst: cv2.medianBlur(src, 3, dst)),
    ("blur median=5", "GRAY8", lambda src, dst: cv2.medianBlur(src, 5, dst)),
    ("blur median=31", "GRAY8", lambda src, dst: cv2.medianBlur(src, 31, dst)),
    ("blur bilateral=25", "GRAY8 RGB", lambda src, dst: cv2.bilateralFilter(src, 0, 25, 2, dst)),
    ("blur unsharp=1", "RGB", unsharp),
    ("morph mode=dilate size=5", EVERY, morph(cv2.MORPH_DILATE, 5)),
    ("morph mode=gradient size=3", "GRAY8", morph(cv2.MORPH_GRADIENT, 3)),
    ("morph mode=open size=7 shape=disc", "GRAY8", morph(cv2.MORPH_OPEN, 7, cv2.MORPH_ELLIPSE)),
    ("morph mode=erode size=101", "GRAY8", morph(cv2.MORPH_ERODE, 101)),
    ("threshold level=128", "GRAY8", lambda src, dst: cv2.threshold(src, 128, 255, 0, dst)),
    ("threshold", "GRAY8", lambda src, dst: cv2.threshold(src, 0, 255, cv2.THRESH_OTSU, dst)),
    ("threshold level=adaptive", "GRAY8", adaptive(cv2.ADAPTIVE_THRESH_MEAN_C)),
    (
        "threshold level=adaptive weights=gaussian",
        "GRAY8",
        adaptive(cv2.ADAPTIVE_THRESH_GAUSSIAN_C),
    ),
]


def call_peer(peer: Peer, frames: list[Array], results: list[Array], index: int) -> None:
    peer(frames[index], results[index])


def cpu(scratch: Path) -> Iterator[Row]:
    photo = tiled_photo(scratch, UHD)
    grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
    pictures = {
        "GRAY8": grey,
        "GRAY16": grey * np.uint16(257),
        "RGB": photo,
        "RGBA": cv2.cvtColor(photo, cv2.COLOR_BGR2BGRA),
    }
    for case, formats, peer in CASES:
        name, *words = case.split()
        options = {**CPU, **dict(word.split("=") for word in words)}
        for layout in formats.split():
            picture = pictures[layout]
            # Enough frames that none stays in the cache.
            count = 2 + (48 << 20) // picture.nbytes
            frames, results = ([picture.copy() for _ in range(count)] for _ in range(2))
            ours = library(name, raw(scratch, picture), UHD, f"{layout} {layout}", options)
            theirs = opencv(partial(call_peer, peer, frames, results), count)
            yield faster(f"{case}, 4K {layout}", ours, "OpenCV", theirs, "1x")
