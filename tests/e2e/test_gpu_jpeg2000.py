"""Scenes in JPEG 2000 through the backend's own decoder, against NumPy and against the CPU's."""

import ctypes
from pathlib import Path

import pytest
from rasters import check, counts, difference, write

from support import BACKEND, SPATE, records, run, spate

SHAPE = (300, 550)
RED, NIR = counts(1, SHAPE, 2000, 9000), counts(2, SHAPE, 2000, 9000)
BANDS = ("--red", "red.jp2", "--nir", "nir.jp2")
JOB = (*BANDS, "--json", "--overwrite")


@pytest.fixture(autouse=True)
def decoder():
    if BACKEND == "cuda":
        try:
            ctypes.CDLL("libnvjpeg2k.so.0")
        except OSError:
            pytest.skip("nvJPEG2000 is not installed")


def write_bands(**layout):
    write("red.jp2", RED, **layout)
    write("nir.jp2", NIR, **layout)


@pytest.mark.parametrize("tile, bits", [(128, 15), (160, 16), (1024, 14)])
def test_the_index_is_exact(tile, bits):
    write_bands(BLOCKXSIZE=tile, BLOCKYSIZE=tile, NBITS=bits)
    record = check("red.jp2", difference(NIR, RED), *BANDS)
    assert record.get("decoded_on_gpu", False) == (BACKEND == "cuda")


@pytest.mark.parametrize("damage", ["cut", "cut with an end", "a tile's header", "a hole"])
def test_damage_fails(damage):
    write_bands(BLOCKXSIZE=128, BLOCKYSIZE=128)
    whole = Path("nir.jp2").read_bytes()
    tile = whole.index(b"\xff\x90\x00\x0a\x00\x07")
    broken = {
        "cut": whole[: tile + 5000],
        "cut with an end": whole[: tile + 5000] + b"\xff\xd9",
        "a tile's header": whole[: tile - 100] + bytes(200) + whole[tile + 100 :],
        "a hole": whole[: tile - 3000] + whole[tile - 1000 :],
    }
    Path("nir.jp2").write_bytes(broken[damage])
    ours = spate("ndvi", "red.jp2", "out.tif", *JOB, check=False)
    cpu = run(SPATE, "ndvi", "red.jp2", "out.tif", *JOB, "--backend", "cpu", check=False)
    assert "nir.jp2 is damaged" in records(ours)["red.jp2"]["error"]
    assert ours.returncode == cpu.returncode == 1
