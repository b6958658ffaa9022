"""A small folder job for each kind of subcommand."""

import os
from pathlib import Path

import numpy as np
import rasters
from signals import noise, packed

from support import files_under, picture, save


def make_picture(path, seed):
    save(path, picture(120, 160, seed=seed))


def make_raster(path, seed):
    bands = (rasters.counts(seed + band, (300, 280)) for band in range(2))
    rasters.write(path, *bands, names=("red", "nir"))


def make_recording(path, seed):
    Path(path).write_bytes(packed(noise(50_000, seed)))


def make_points(path, seed):
    np.savetxt(path, np.random.default_rng(seed).random((500, 3)))


# The words before IN, those after OUT, and the inputs' extension and maker.
JOBS = {
    "sobel": (["sobel"], [], "png", make_picture),
    "key": (["key"], [], "jpg", make_picture),
    "run": (["run", "spatecanny"], [], "png", make_picture),
    "ndvi": (["ndvi"], ["--cog"], "tif", make_raster),
    "spectrum": (["spectrum"], ["--rate", "1M"], "cs8", make_recording),
    "knn": (["knn"], [], "csv", make_points),
}


def fill(job, stems, folder="in"):
    _, _, extension, make = JOBS[job]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for seed, stem in enumerate(stems):
        make(f"plain.{extension}", seed)
        os.rename(f"plain.{extension}", f"{folder}/{stem}.{extension}")


def words(job, source, out, *flags):
    before, after, _, _ = JOBS[job]
    return [*before, *after, *map(str, flags), "--", source, out]


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files_under(folder)}


def published(folder):
    return {name: data for name, data in contents(folder).items() if ".spate-" not in name}
