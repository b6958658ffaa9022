"""Fused chains beside their elements in a row, and the time that compiling them takes."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
from measure import BUILD, UHD, Row, duration, element, faster, near_copy, raw, tiled_photo

EDGES = [
    "spateblur sigma=0.8",
    "spatesobel norm=l2",
    "spatemorph mode=dilate size=3",
    "spatethreshold level=90",
]
POINTS = [
    f"spatemath expr={expression}"
    for expression in (
        "r*1.1,g,b*0.9",
        "r+0.02,g+0.02,b+0.02",
        "1-r,1-g,1-b",
        "r*r,g*g,b*b",
        "1-r,1-g,1-b",
        "g,b,r",
        "r*0.9,g*0.9,b*0.9",
        "b,r,g",
    )
]
CHAINS = {
    "Edges": EDGES,
    "Eight point stages": POINTS,
    "Threshold and closing": ["spatethreshold level=90", "spatemorph mode=close size=5"],
    "Median and opening": ["spateblur median=3", "spatemorph mode=open size=3"],
    "Blur and erosion of 9": ["spateblur sigma=1.3", "spatemorph mode=erode size=9"],
}
FORMATS = ["GRAY8", "NV12", "YUY2", "RGB", "RGBA", "RGBA64_LE"]


def times(frame: Path, form: str, chain: list[str], backend: str) -> tuple[float, float]:
    """Of a 4K frame through the fused chain, and through its elements."""
    caps = f"video/x-raw,format={form}"
    source = (
        f"filesrc location={frame} ! rawvideoparse format=rgb width={UHD[0]} height={UHD[1]}"
        f" ! videoconvert ! {caps} ! imagefreeze"
    )
    sink = f"{caps} ! fakesink"
    if backend == "cuda":
        source += f" ! spateconvert backend=cuda flip=vertical ! {caps}"
        sink += " name=resident"
    first, *rest = (f"{name} backend={backend}" for name in chain)
    fused = f'spatefuse name=timed chain="{" ! ".join([first, *rest])}"'
    in_a_row = " ! ".join([f"{first} name=timed", *rest])
    ours, theirs = (element(f"{source} ! {each} ! {sink}") for each in (fused, in_a_row))
    return ours, theirs


def sweep(scratch: Path, backend: str) -> Iterator[Row]:
    frame = raw(scratch, cv2.cvtColor(tiled_photo(scratch, UHD), cv2.COLOR_BGR2RGB))
    for name, chain in CHAINS.items():
        for form in FORMATS:
            ours, theirs = times(frame, form, chain, backend)
            case = f"{name}, 4K {form}"
            is_asked = backend == "cuda" and chain is EDGES and form == "GRAY8"
            yield faster(case, ours, "its elements", theirs, "2x" if is_asked else "")
            if backend == "cuda" and chain is POINTS and form == "RGBA":
                yield near_copy(case, ours, 8 * UHD[0] * UHD[1], "1.2x")


def gpu(scratch: Path) -> Iterator[Row]:
    return sweep(scratch, "cuda")


def cpu(scratch: Path) -> Iterator[Row]:
    return sweep(scratch, "cpu")


def compiling(scratch: Path) -> Iterator[Row]:
    """Each run is a new process, and the first has an empty cache."""
    for chain in "edges", "points":
        for form in "GRAY8", "NV12", "RGBA":
            environment = dict(os.environ, XDG_CACHE_HOME=tempfile.mkdtemp(dir=scratch))
            environment["CUDA_CACHE_DISABLE"] = "1"  # NVRTC has a cache of its own
            for case, target in ("first compilation", "1 s"), ("from the cache", "20 ms"):
                command = [str(BUILD / "bin/bench-compile"), chain, form]
                first, passes, later = subprocess.check_output(command, env=environment).split()
                result = f"{int(passes)} pass; then {duration(float(later))} a call"
                case = f"{chain.capitalize()}, {form}, {case}"
                yield Row(case, duration(float(first)), result=result, target=target)
