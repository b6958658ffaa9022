"""Folders, archives and headers that are out of the ordinary."""

import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from rasters import check, counts, difference, field, refused, write
from test_ndvi_products import landsat

from support import files_under, records, spate


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_an_archive_that_is_cut_anywhere_is_an_error(mode):
    name = "a.tar" if mode == "w" else "a.tgz"
    with tarfile.open(name, mode) as archive:
        for stem in "ab":
            field(f"{stem}.tif")
            archive.add(f"{stem}.tif")
    spate("ndvi", name, "whole")
    assert files_under("whole") == ["a.tif", "b.tif"]
    data = Path(name).read_bytes()
    with tarfile.open(name) as archive:
        second = archive.getmember("b.tif").offset if mode == "w" else len(data) // 2
    damaged = data[: second + 9] + b"UUUU" + data[second + 13 :]
    for changed in data[:second], data[: second + 100], data[: second + 3000], damaged, data * 2:
        Path(name).write_bytes(changed)
        assert "the archive is" in refused(name, out="refused/")


def test_a_tar_whose_long_names_gdal_would_cut():
    field(f"in/{'x' * 100}.tif")
    field("in/a.tif")
    assert "long names" in refused(shutil.make_archive("a", "tar", "in"))
    with tarfile.open("b.tar", "w", format=tarfile.GNU_FORMAT) as archive:
        archive.add("in")
    spate("ndvi", "b.tar", "out")
    assert len(files_under("out")) == 2


def test_a_fifo_fails_alone():
    field("in/a.tif")
    folder, mtl = landsat()
    mtl.unlink()
    for path in "in/b.tif", "in/c.zip", "in/d.vrt", "in/a.tif.aux.xml", "in/a.json", mtl:
        os.mkfifo(path)
    shutil.move(folder, "in")
    lines = records(spate("ndvi", "in", "out", "--json", check=False, timeout=60))
    assert lines.pop("a.tif")["status"] == "ok" and len(lines) == 4
    assert all("not a regular file" in line["error"] for line in lines.values())
    assert "not a regular file" in refused("in/a.tif", "--zones", "in/a.json")


def test_folders_that_link_to_each_other_are_each_listed_once_under_their_own_names():
    for folder in range(10):
        field(f"in/{folder}/a.tif")
        for other in range(10):
            Path(f"in/{folder}/to{other}").symlink_to(f"../{other}")
    field("elsewhere/b.tif")
    Path("in/0/far").symlink_to("../../elsewhere")
    spate("ndvi", "in", "out", timeout=60)
    assert files_under("out") == sorted(["0/far/b.tif", *(f"{n}/a.tif" for n in range(10))])


def test_files_for_all_the_bands_make_a_folder_one_scene():
    for stem in "ab":
        field(f"in/{stem}.tif")
    write("in/x/first.tif", counts(3))
    write("in/y/second.tif", counts(4))
    for red, nir in ("in/x/first.tif", "in/y/second.tif"), ("x/first.tif", "y/second.tif"):
        check("in", difference(counts(4), counts(3)), "--red", red, "--nir", nir)


def test_every_file_that_a_scene_reads_is_on_its_record():
    folder, mtl = landsat()
    field("parts/a.bsq")
    gdal.Translate("inner.vrt", "parts/a.bsq")
    gdal.BuildVRT("a.vrt", ["inner.vrt"])
    for source, flags, paths in (
        (folder, ["--mask-clouds"], [mtl, *folder.glob("*QA_PIXEL.TIF")]),
        ("a.vrt", ["--red", 1, "--nir", 2], [Path("inner.vrt"), *Path("parts").iterdir()]),
    ):
        spate("ndvi", source, "out.tif", "--overwrite", *flags)
        for path in paths:
            before = path.read_bytes()
            path.write_bytes(before + b"\n")
            assert path.name in spate("ndvi", source, "out.tif", *flags, check=False).stderr
            path.write_bytes(before)


def envi(wavelengths, extra=""):
    cube = np.array([counts(seed, low=200, high=3000) for seed in range(len(wavelengths))])
    cube.tofile("a.dat")
    Path("a.hdr").write_text(
        f"ENVI\nsamples = 60\nlines = 40\nbands = {len(cube)}\ndata type = 12\ninterleave = bsq\n"
        f"byte order = 0\nwavelength = {{{', '.join(map(str, wavelengths))}}}\n{extra}\n"
    )
    return cube


def test_envi():
    for wavelengths in (660, 670, 837, 847), (0.66, 0.67, 0.837, 0.847):
        cube = envi(wavelengths)
        check("a.dat", difference(cube[2], cube[0]))
    cube = envi(
        (660, 664, 680, 842, 850), "bbl = {0,\n 0.0, 1, 0, 1.0}\nreflectance scale factor = 1e4"
    )
    red, nir = cube[[2, 4]] / 1e4
    check("a.dat", 1.5 * (nir - red) / (nir + red + 0.5), "--index", "savi")
    envi((665, 842, 665, 842))
    assert "cannot tell which band" in refused("a.dat")
    envi((665, 842), "header offset = 128")
    assert "shorter than its header" in refused("a.dat")
