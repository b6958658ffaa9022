"""The index on the GPU, and the command on whole scenes beside gdal_calc.py."""

import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from measure import (
    CORES,
    DATA,
    SPATE,
    Array,
    Row,
    faster,
    near_copy,
    raw,
    seconds_from,
    time_and_memory,
)

SIDE = 10980
SCENE = DATA / "geo/s2_S2A_29RKH_20200219_0_L2A"
TILED = ("--co", "TILED=YES")
DEFLATE = ("--co", "COMPRESS=DEFLATE", "--co", "ZLEVEL=1")


def bands() -> Array:
    """Red and NIR: a real scene repeated out to size, and otherwise noise."""
    if SCENE.is_dir():
        small = np.stack([cv2.imread(str(SCENE / name), -1) for name in ("B04.tif", "B08.tif")])
    else:
        small = np.random.default_rng(0).integers(2000, 4000, (2, 1098, 1098), np.uint16)
    return np.tile(small, (1, 10, 10))


def gpu(scratch: Path) -> Iterator[Row]:
    case, samples = f"NDVI, {SIDE}x{SIDE} uint16, resident", raw(scratch, bands())
    yield near_copy(case, seconds_from("bench-ndvi", samples, SIDE), 8 * SIDE**2, "1.25x")
    masked = seconds_from("bench-ndvi", samples, SIDE, "masked")
    yield near_copy("The same, with a 16-bit cloud mask", masked, 10 * SIDE**2)
    noise = raw(scratch, np.random.default_rng(0).integers(1001, 9999, (2, SIDE, SIDE), np.uint16))
    yield near_copy(
        "The same, of noise", seconds_from("bench-ndvi", noise, SIDE), 8 * SIDE**2, "1.25x"
    )


def write_scene(path: Path, across: int) -> Path:
    from osgeo import gdal  # here, so that the GPU's cases run without it

    options = ["TILED=YES", "COMPRESS=DEFLATE", "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"]
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), across * SIDE, SIDE, 2, gdal.GDT_UInt16, options
    )
    dataset.SetGeoTransform((0, 10, 0, 0, 0, -10))
    for number, name in enumerate(("red", "nir"), 1):
        dataset.GetRasterBand(number).SetDescription(name)
        dataset.GetRasterBand(number).SetNoDataValue(0)
    samples = bands()
    for top in range(0, SIDE, 256):
        dataset.WriteArray(np.tile(samples[:, top : top + 256], across), 0, top)
    return path


def measured(result: Path, *command: object, runs: int = 3) -> tuple[float, float, float]:
    """The median seconds, the peak MiB and the result's MB."""
    figures = []
    for _ in range(runs):
        os.sync()
        figures.append((*time_and_memory(*command), result.stat().st_size / 1e6))
        result.unlink()
    return statistics.median_low(figures)


def cpu(scratch: Path) -> Iterator[Row]:
    scene, out = write_scene(scratch / "scene.tif", 1), scratch / "ndvi.tif"
    ours = (SPATE, "ndvi", scene, out, "--quiet", "--backend", "cpu", "--compress")
    formula = "(B.astype(float32) - A) / (B.astype(float32) + A)"
    calc = ("env", "GDAL_CACHEMAX=64", shutil.which("gdal_calc.py"), "--quiet", f"--calc={formula}")
    inputs = ("-A", scene, "--A_band=1", "-B", scene, "--B_band=2")
    peer = (*calc, *inputs, "--type=Float32", f"--outfile={out}", *TILED)
    case = f"spate ndvi, {SIDE}x{SIDE}, {CORES} cores"

    plain = measured(out, *ours, "none")
    yield faster(f"{case}, to plain", plain[0], "gdal_calc.py", measured(out, *peer)[0], "4x")
    deflate, theirs = measured(out, *ours, "deflate"), measured(out, *peer, *DEFLATE)
    yield faster("The same, to deflate at level 1", deflate[0], "gdal_calc.py", theirs[0], "2x")
    threaded = measured(out, *peer, *DEFLATE, "--co", "NUM_THREADS=ALL_CPUS")
    yield faster("The same", deflate[0], "with NUM_THREADS", threaded[0], "2x")
    sizes = (f"{deflate[2]:.0f} MB", "gdal_calc.py", f"{theirs[2]:.0f} MB")
    yield Row("Its output", *sizes, f"{deflate[2] / theirs[2]:.2f}x the size")
    yield Row(
        "Its peak memory",
        f"{deflate[1]:.0f} MiB",
        "gdal_calc.py",
        f"{theirs[1]:.0f} MiB",
        target="250",
    )

    write_scene(scene, 10)
    yield Row(
        "The same, ten times as wide",
        f"{measured(out, *ours, 'deflate', runs=1)[1]:.0f} MiB",
        target="250",
    )
