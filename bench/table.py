"""Runs the benchmarks whose names contain any argument, or all of them, and prints a table."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import astuple
from pathlib import Path

import canny
import cv_cuda
import expressions
import files
import filters
import folder
import from_python
import geometry
import j2k
import kernel
import key
import layers
import levels
import limits
import mandelbrot
import ndvi
import simulate
import sobel
import spectrum
import sweep
import validate
import video
from measure import SPATE, Row

import fuse
import pipelines
import solve

GROUPS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "gpu.sobel": sobel.gpu,
    "gpu.canny": canny.gpu,
    "gpu.levels": levels.gpu,
    "gpu.key": key.gpu,
    "gpu.kernel": kernel.gpu,
    "gpu.sweep": sweep.gpu,
    "gpu.fuse": fuse.gpu,
    "gpu.cv-cuda": cv_cuda.gpu,
    "gpu.python": from_python.gpu,
    "gpu.j2k": j2k.gpu,
    "gpu.mandelbrot": mandelbrot.gpu,
    "gpu.ndvi": ndvi.gpu,
    "gpu.index-expression": expressions.gpu_index,
    "gpu.spectrum": spectrum.gpu,
    "gpu.poisson": solve.gpu_poisson,
    "gpu.spmv": solve.gpu_spmv,
    "gpu.knn": solve.gpu_knn,
    "gpu.ftm": simulate.gpu_ftm,
    "gpu.chain": simulate.gpu_chain,
    "gpu.elements": pipelines.chain,
    "gpu.decoding": pipelines.decoding,
    "gpu.latency": pipelines.latency,
    "gpu.first-result": pipelines.first_result,
    "cpu.sobel": sobel.cpu,
    "cpu.layers": layers.cpu,
    "cpu.canny": canny.cpu,
    "cpu.levels": levels.cpu,
    "cpu.key": key.cpu,
    "cpu.kernel": kernel.cpu,
    "cpu.filters": filters.cpu,
    "cpu.geometry": geometry.cpu,
    "cpu.fuse": fuse.cpu,
    "nvrtc.fuse": fuse.compiling,
    "gpu.files.photos": files.photos,
    "gpu.files.recording": files.recording,
    "gpu.files.scenes": files.scenes,
    "gpu.files.sentinel-2": files.sentinel_2,
    "gpu.files.clip": files.clip,
    "cpu.folder": folder.cpu,
    "cpu.sync": folder.sync,
    "cpu.video": video.cpu,
    "cpu.python": from_python.cpu,
    "cpu.ranks": folder.ranks,
    "cpu.limits": limits.cpu,
    "cpu.j2k": j2k.cpu,
    "cpu.mandelbrot": mandelbrot.cpu,
    "cpu.ndvi": ndvi.cpu,
    "cpu.expressions": expressions.cpu,
    "cpu.index-expression": expressions.cpu_index,
    "cpu.spectrum": spectrum.cpu,
    "cpu.solve": solve.cpu,
    "cpu.simulate": simulate.cpu,
    "quality.key": key.quality,
    "quality.flicker": key.flicker,
    "quality.j2k": j2k.quality,
    "quality.ftm": validate.ftm,
    "quality.heat": validate.heat,
}


def print_row(cells: tuple[str, ...]) -> None:
    widths = (48, 10, 26, 12, 17, 6)
    padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
    print("|", " | ".join(padded), "|", flush=True)


def main(wanted: list[str]) -> None:
    names = [name for name in GROUPS if not wanted or any(word in name for word in wanted)]
    if not names:
        sys.exit(f"no such benchmark; there are: {', '.join(GROUPS)}")
    subprocess.run([SPATE, "info"], check=True)
    if subprocess.run([SPATE, "info", "--backend", "cuda", "--quiet"]).returncode:
        print("The GPU's cases are left out.")
        names = [name for name in names if not name.startswith("gpu.")]

    print()
    print_row(("Case", "Spate", "Peer", "Peer's", "Result", "Target"))
    print_row(("---",) * 6)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            for row in GROUPS[name](Path(scratch)):
                print_row(astuple(row))


if __name__ == "__main__":
    main(sys.argv[1:])
