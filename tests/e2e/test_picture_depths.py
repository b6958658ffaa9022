"""Depths other than 8 and 16 bits, and the channels that a result has."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from osgeo import gdal, gdal_array
from pictures import add_png_chunk, as_read, convert, failure, tags_of, warnings
from PIL import Image

from support import assert_same, full_size, load, picture, save, sobel, spate

pytestmark = pytest.mark.usefixtures("few_plugins")


def tiff_of_depth(image, bits, *options):
    source = gdal_array.OpenArray(np.moveaxis(np.atleast_3d(image), 2, 0))
    gdal.GetDriverByName("GTiff").CreateCopy("in.tif", source, options=[f"NBITS={bits}", *options])
    return "in.tif"


@pytest.mark.parametrize(
    ("bits", "channels", "options"),
    [
        (2, 1, []),
        (5, 3, ["PHOTOMETRIC=RGB"]),
        (7, 1, ["COMPRESS=LZW"]),
        (10, 3, ["PHOTOMETRIC=RGB", "INTERLEAVE=BAND"]),
        (12, 1, []),
        (12, 3, ["PHOTOMETRIC=RGB", "ENDIANNESS=BIG"]),
        (14, 1, ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]),
        (15, 4, ["PHOTOMETRIC=RGB", "ALPHA=YES"]),
    ],
)
def test_tiff_of_any_depth(bits, channels, options):
    dtype = np.uint8 if bits < 8 else np.uint16
    image = (picture(channels=channels, dtype=np.uint16) >> (16 - bits)).astype(dtype)
    convert(tiff_of_depth(image, bits, *options), "out.tif")
    expected = np.rint(image * (np.iinfo(dtype).max / (2**bits - 1))).astype(dtype)
    assert_same(tifffile.imread("out.tif"), expected)


def twelve_bits():
    """And the edges of its top 8."""
    image = picture(100, 120, channels=1, dtype=np.uint16) >> 4
    edges = cv2.Canny((image >> 4).astype(np.uint8), 50, 150)
    assert edges.any()
    return image, edges


@pytest.mark.parametrize("how", ["low bits", "high bits", "tiff", "largest value", "pgm"])
def test_a_file_that_declares_12_bits(how):
    image, edges = twelve_bits()
    name = {"tiff": "in.tif", "largest value": "in.tif", "pgm": "in.pgm"}.get(how, "in.png")
    add_png_chunk(save("in.png", image << 4 if how == "high bits" else image), b"sBIT", b"\x0c")
    tifffile.imwrite("in.tif", image, extratags=[(281, "H", 1, 4095)])
    Path("in.pgm").write_bytes(b"P5 120 100 4095\n" + image.astype(">u2").tobytes())
    if how == "tiff":
        tiff_of_depth(image, 12)
    assert warnings("canny", name, "out.png") == ""
    assert_same(load("out.png"), edges)


def test_a_png_that_may_be_dark_or_unscaled():
    image = picture(channels=1).astype(np.uint16) << 4
    add_png_chunk(save("in.png", image), b"sBIT", b"\x0c")
    assert_same(as_read("in.png"), image)
    assert "taken to be the low ones" in warnings("canny", "in.png", "out.png")
    assert_same(load("out.png"), cv2.Canny(picture(channels=1), 50, 150))


def test_12_bits_that_are_not_declared_never_go_black_in_silence():
    image, _ = twelve_bits()
    assert "--input-bits 12" in failure(save("in.png", image), subcommand="canny")
    assert "--input-bits 12" in warnings("canny", "in.png", "out.png", "--low", 3, "--high", 9)
    assert load("out.png").any()
    assert "--input-bits 12" in warnings("key", "in.png", "out.png")
    assert "--input-bits 12" in warnings("sobel", "in.png", "out.png")
    assert_same(load("out.png"), sobel(image))
    assert warnings("levels", "in.png", "out.png") == ""


@pytest.mark.parametrize("extension", [pytest.param("png", marks=full_size), "tif"])
def test_a_result_gains_no_channels(extension):
    def samples(found):
        return found.get("IFD0:SamplesPerPixel") or {0: 1, 4: 2, 2: 3, 6: 4}[found["PNG:ColorType"]]

    grey_alpha = picture(channels=2)
    Image.fromarray(grey_alpha).save("grey.png")
    tifffile.imwrite("grey.tif", grey_alpha * np.uint16(257), extrasamples=["unassalpha"])
    Image.fromarray(picture()).convert("P").save("palette.tif")
    save("rgb.png", picture(dtype=np.uint16))
    save("rgb.tif", picture(dtype=np.uint16))
    save("opaque.png", np.dstack([picture(), np.full((37, 53), 255, np.uint8)]))
    out = f"out.{extension}"
    counts = {"grey.png": 2, "grey.tif": 2, "palette.tif": 3, "rgb.png": 3, "rgb.tif": 3}
    counts["opaque.png"] = 4
    for name in counts:
        spate("levels", name, f"{name}.{extension}")
    results = tags_of(*(f"{name}.{extension}" for name in counts))
    assert dict(zip(counts, map(samples, results))) == counts
    convert("grey.png", out)
    assert_same(np.array(Image.open(out)), grey_alpha)
    convert("rgb.png", out)
    assert_same(load(out), load("rgb.png"))


def test_a_keyed_16_bit_picture_has_alpha_unless_it_has_a_background():
    image = np.full((40, 40, 3), (9000, 50000, 8000), np.uint16)
    image[10:30, 10:30] = (9000, 9000, 50000)
    spate("key", save("in.png", image), "cut.png")
    spate("key", "in.png", "over.png", "--background-color", "white")
    assert (load("cut.png").shape[2], load("over.png").shape[2]) == (4, 3)


def test_a_fourth_band_that_is_not_alpha_is_mentioned():
    tifffile.imwrite("in.tif", picture(channels=4), photometric="rgb", extrasamples=["unspecified"])
    assert "extra bands" in convert("in.tif", "out.png")


def test_the_preview_of_a_raw_file_is_not_taken_for_its_picture():
    with tifffile.TiffWriter("in.tif") as raw:
        raw.write(picture(8, 8), subfiletype=1, subifds=1)
        raw.write(picture(channels=1, dtype=np.uint16))
    assert "only a preview" in failure("in.tif")


def test_input_bits():
    image, edges = twelve_bits()
    assert warnings("canny", save("in.png", image), "out.png", "--input-bits", 12) == ""
    assert_same(load("out.png"), edges)
    assert_same(as_read("in.png", "--input-bits", 12), np.rint(image / 4095 * 65535).astype("u2"))
    assert warnings("canny", "in.png", "out.png", "--input-bits", 16) == ""
    assert not load("out.png").any()
    assert f"a sample of {image.max()}" in failure("in.png", "--input-bits", 10)
    assert "is not used" in convert(save("8.png", picture()), "out.png", "--input-bits", 12)
