"""Expressions beside numexpr and FFmpeg's geq, and NDVI as one beside the built-in index.

On the CPU each figure is the least processor time of several runs.
"""

import re
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import ndvi
import numpy as np
from measure import (
    SPATE,
    UHD,
    Array,
    Row,
    duration,
    faster,
    figures_from,
    raw,
    seconds_from,
    tiled_photo,
)

FORMULAS = [
    "sqrt(r*g)-0.25*b",
    "2.5*(r-g)/(r+2.4*g+1)",
    "where(g>r,g-r,0.5*b)",
    "exp(-4.0*r)*sin(6.0*g)+b**2.2",
]
# Of one grey picture: ours, and geq's.
GREY_FORMULAS = [
    ("2.5*r/(2.4*r+1)", "255*2.5*p(X,Y)/(2.4*p(X,Y)+255)"),
    ("abs(r[1,0]-r[-1,0])+abs(r[0,1]-r[0,-1])", "abs(p(X+1,Y)-p(X-1,Y))+abs(p(X,Y+1)-p(X,Y-1))"),
]
COLOR_FORMULA = (
    "sqrt(r*g),1-g,0.5*(r+b)",
    "r='sqrt(r(X,Y)*g(X,Y))':g='255-g(X,Y)':b='0.5*(r(X,Y)+b(X,Y))'",
)
NDVI = "1 - 2 * red / (nir + red)"


def processor_time(call: Callable[[], object], runs: int = 1) -> float:
    """The least, of this process and its children."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(runs):
        start = used()
        call()
        times.append(used() - start)
    return min(times)


def command_time(*words: object, runs: int = 1) -> float:
    return processor_time(partial(subprocess.run, list(map(str, words)), check=True), runs)


def math_time(frame: Path, formats: str, formula: str) -> float:
    return seconds_from("bench-math", frame, *UHD, *formats.split(), formula)


def numexpr_time(formula: str, planes: Array) -> float:
    """In float32 throughout, from separate planes into memory that it has already used."""
    import numexpr  # here, so that the other cases run without it

    names = dict(zip("rgb", planes, strict=True))
    for number, text in enumerate(re.findall(r"\d+\.\d+", formula)):
        names[f"k{number}"] = np.float32(text)
        formula = formula.replace(text, f"k{number}", 1)
    call = partial(numexpr.evaluate, formula, names, out=np.empty_like(planes[0]))
    numexpr.set_num_threads(1)
    return processor_time(call, 30)


def geq_time(frame: Path, layout: str, options: str) -> float:
    """For a frame, less the time that FFmpeg takes with no filter."""
    frames = 3
    source = ["-f", "rawvideo", "-pix_fmt", layout, "-s", f"{UHD[0]}x{UHD[1]}", "-i", str(frame)]

    def seconds(graph: str) -> float:
        command = ["ffmpeg", "-v", "error", "-stream_loop", str(frames - 1), *source]
        command += ["-filter_threads", "1", "-vf", graph, "-f", "null", "-"]
        return command_time(*command, runs=2)

    return (seconds(f"geq={options}:interpolation=nearest") - seconds("null")) / frames


def cpu(scratch: Path) -> Iterator[Row]:
    photo = cv2.cvtColor(tiled_photo(scratch, UHD), cv2.COLOR_BGR2RGB)
    planes = np.ascontiguousarray(photo.transpose(2, 0, 1))
    frame, floats = raw(scratch, photo), planes / np.float32(255)
    for formula in FORMULAS:
        ours = math_time(frame, "RGB GRAY8", formula)
        theirs = numexpr_time(formula, floats)
        yield faster(f"{formula}, 4K RGB to grey", ours, "numexpr, floats to floats", theirs, "3x")

    planes.tofile(scratch / "planes.raw")
    planes[1].tofile(scratch / "grey.raw")
    for formula, peer in GREY_FORMULAS:
        ours = math_time(scratch / "grey.raw", "GRAY8 GRAY8", formula)
        theirs = geq_time(scratch / "grey.raw", "gray", f"lum='{peer}'")
        yield faster(f"{formula}, 4K grey", ours, "geq", theirs, "50x")
    formula, peer = COLOR_FORMULA
    ours = math_time(frame, "RGB RGB", formula)
    theirs = geq_time(scratch / "planes.raw", "gbrp", peer)
    yield faster(f"{formula}, 4K RGB", ours, "geq", theirs, "50x")


def beside_built_in(case: str, ours: float, built_in: float) -> Row:
    ratio = f"{ours / built_in:.2f}x its time"
    return Row(case, duration(ours), "the built-in index", duration(built_in), ratio, "1.05x")


def resident_index(scratch: Path, backend: str) -> Row:
    times = figures_from("bench-ndvi", raw(scratch, ndvi.bands()), ndvi.SIDE, backend, NDVI)
    return beside_built_in(f"NDVI as an expression, {backend}, resident", *times)


def cpu_index(scratch: Path) -> Iterator[Row]:
    yield resident_index(scratch, "cpu")
    scene, out = ndvi.write_scene(scratch / "scene.tif", 1), scratch / "ndvi.tif"
    command = (SPATE, "ndvi", scene, out, "--quiet", "--backend", "cpu", "--compress", "none")
    pairs = [
        [command_time(*command, "--overwrite", *flags) for flags in (("--expr", NDVI), ())]
        for _ in range(15)
    ]
    yield beside_built_in("spate ndvi --expr, to plain", *np.min(pairs, axis=0))


def gpu_index(scratch: Path) -> Iterator[Row]:
    yield resident_index(scratch, "cuda")
