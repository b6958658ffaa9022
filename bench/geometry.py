"""Converting and warping on the CPU, beside OpenCV. sweep.py has them on the GPU."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from filters import Peer, call_peer
from measure import UHD, Row, call_time, faster, opencv, raw, tiled_photo
from sweep import LENS, MATRIX, PERSPECTIVE


def resize(size: tuple[int, int], method: int) -> Peer:
    return lambda src, dst: cv2.resize(src, size, dst, interpolation=method)


def color(code: int) -> Peer:
    return lambda src, dst: cv2.cvtColor(src, code, dst)


def perspective(method: int) -> Peer:
    matrix = np.reshape(MATRIX, (3, 3))
    return lambda src, dst: cv2.warpPerspective(src, matrix, UHD, dst, method)


def undistort() -> Peer:
    """With maps that are made once, in fixed point, which is OpenCV's quickest way."""
    camera = np.array([[2800, 0, 1920], [0, 2800, 1080], [0, 0, 1]], float)
    terms = np.array([-0.28, 0.07, 0, 0])
    maps = cv2.initUndistortRectifyMap(camera, terms, None, camera, UHD, cv2.CV_16SC2)
    return lambda src, dst: cv2.remap(src, *maps, cv2.INTER_LINEAR, dst)


def cpu(scratch: Path) -> Iterator[Row]:
    photo = tiled_photo(scratch, UHD)
    pictures = {
        "GRAY8": cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY),
        "RGB": photo,
        "NV12": cv2.cvtColor(photo, cv2.COLOR_RGB2YUV_I420),
    }
    plain = "filter=linear no-antialias=1"
    cases: list[tuple[str, str, Peer]] = [
        ("convert", "NV12 RGB", color(cv2.COLOR_YUV2RGB_NV12)),
        ("convert", "RGB I420", color(cv2.COLOR_RGB2YUV_I420)),
        ("convert size=x1080", "RGB RGB", resize((1920, 1080), cv2.INTER_LANCZOS4)),
        ("convert size=x1080", "GRAY8 GRAY8", resize((1920, 1080), cv2.INTER_LANCZOS4)),
        ("convert size=1600x900 filter=area", "RGB RGB", resize((1600, 900), cv2.INTER_AREA)),
        (f"convert size=1600x900 {plain}", "RGB RGB", resize((1600, 900), cv2.INTER_LINEAR)),
        ("convert size=x2700 filter=cubic", "RGB RGB", resize((4800, 2700), cv2.INTER_CUBIC)),
        ("convert rotate=90", "RGB RGB", lambda src, dst: cv2.rotate(src, 0, dst)),
        (f"warp {PERSPECTIVE}", "RGB RGB", perspective(cv2.INTER_LINEAR)),
        (f"warp {PERSPECTIVE}", "GRAY8 GRAY8", perspective(cv2.INTER_LINEAR)),
        (f"warp {PERSPECTIVE} filter=cubic", "RGB RGB", perspective(cv2.INTER_CUBIC)),
        (f"warp {LENS}", "RGB RGB", undistort()),
    ]
    for case, formats, peer in cases:
        name, _, options = case.partition(" ")
        frames = [pictures[formats.split()[0]].copy() for _ in range(4)]
        results = [peer(frame, None) for frame in frames]
        ours = call_time(raw(scratch, photo), name, formats, options)
        theirs = opencv(partial(call_peer, peer, frames, results), len(frames))
        title = case.replace(PERSPECTIVE, "perspective").replace(LENS, "lens")
        yield faster(f"{title}, 4K {formats.replace(' ', ' to ')}", ours, "OpenCV", theirs, "1x")
