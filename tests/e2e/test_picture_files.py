"""Pictures as people really save them, and as they get damaged."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from pictures import as_read, bgr, failure
from PIL import Image, ImageCms, ImageOps

from support import (
    DATA,
    assert_same,
    files_under,
    full_size,
    load,
    picture,
    records,
    rms,
    save,
    sobel,
    spate,
)

pytestmark = pytest.mark.usefixtures("few_plugins")


@pytest.mark.real_files
def test_pngsuite():
    suite = DATA / "images/pngsuite"
    done = spate("sobel", suite, "out", "--json", check=False)
    lines = records(done)
    corrupt = {name for name in lines if name.startswith("x")}
    assert (done.returncode, len(lines), len(corrupt)) == (1, 175, 14)
    assert set(files_under("out")) == set(lines) - corrupt
    for name in corrupt:
        assert "PNG" in lines[name]["error"] and f"{name}: {lines[name]['error']}" in done.stderr
    for name in set(lines) - corrupt:
        assert_same(load(f"out/{name}"), sobel(load(suite / name)))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("extension", ["png", "tif"])
def test_every_colour_type(mode, extension):
    image = Image.fromarray(picture(channels=4)).convert("RGB" if mode == "P" else mode)
    image = image.convert(mode)
    image.save(f"in.{extension}")
    spate("sobel", f"in.{extension}", "out.png")
    assert_same(load("out.png"), sobel(bgr(image)))


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_every_orientation_comes_out_upright(extension):
    Path("in").mkdir()
    image = Image.fromarray(picture(70, 45))
    image.save(f"plain.{extension}")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        image.save(f"in/{orientation}.{extension}", exif=exif.tobytes())
    spate("sobel", "in", "out")
    for orientation in range(1, 9):
        stored = Image.fromarray(load(f"plain.{extension}"))
        stored.getexif()[0x112] = orientation
        assert_same(
            load(f"out/{orientation}.png"), sobel(np.array(ImageOps.exif_transpose(stored)))
        )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tiff_layouts(dtype):
    layouts = [
        {"rowsperstrip": 5},
        {"tile": (16, 32)},
        {"byteorder": ">", "compression": "zlib", "predictor": True},
        {"bigtiff": True},
        {"planarconfig": "separate", "tile": (16, 16)},
    ]
    image = picture(channels=4, dtype=dtype)
    rgba = image[..., [2, 1, 0, 3]]
    Path("in").mkdir()
    for i, layout in enumerate(layouts):
        stored = np.moveaxis(rgba, 2, 0) if "planarconfig" in layout else rgba
        tifffile.imwrite(
            f"in/{i}.tif", stored, photometric="rgb", extrasamples=["unassalpha"], **layout
        )
    spate("run", "identity", "in", "out", "--format", "png")
    for i in range(len(layouts)):
        assert_same(load(f"out/{i}.png"), image)


def test_tiff_with_white_as_zero():
    image = picture(channels=1, dtype=np.uint16)
    tifffile.imwrite("in.tif", image, photometric="miniswhite")
    assert_same(as_read("in.tif"), 65535 - image)


def test_tiff_with_premultiplied_alpha():
    pixel = np.array([[[100, 50, 0, 100]]], np.uint8)
    tifffile.imwrite("in.tif", pixel, photometric="rgb", extrasamples=["assocalpha"])
    assert as_read("in.tif").tolist() == [[[0, 128, 255, 100]]]


@pytest.mark.parametrize("second", [(300, 400), (150, 200), (80, 20)])
def test_a_tiff_of_several_pages_is_refused(second):
    tifffile.imwrite("in.tif", np.zeros((300, 400), np.uint8))
    tifffile.imwrite("in.tif", np.zeros(second, np.uint8), append=True)
    assert "several pages" in failure("in.tif")


@pytest.mark.parametrize("second, kind", [((150, 200), 1), ((60, 80), 0)])
def test_an_overview_or_a_thumbnail_is_no_page(second, kind):
    tifffile.imwrite("in.tif", np.full((300, 400), 7, np.uint8))
    tifffile.imwrite("in.tif", np.zeros(second, np.uint8), append=True, subfiletype=kind)
    assert_same(as_read("in.tif"), np.full((300, 400), 7, np.uint8))


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("in.jpg", "RGB", {"progressive": True}),
        ("in.jpg", "L", {}),
        ("in.jpg", "CMYK", {}),
        ("in.tif", "CMYK", {}),
        ("in.tif", "YCbCr", {"compression": "jpeg"}),
    ],
)
def test_lossy_and_print_colour_spaces(name, mode, options):
    Image.fromarray(picture()).convert(mode).save(name, **options)
    expected = bgr(Image.open(name))
    actual = as_read(name)
    assert rms(np.atleast_3d(actual)[..., :3], expected) < 1


def test_content_counts_and_not_the_extension():
    image = picture()
    save("in.png", image).rename("in.jpg")
    assert_same(as_read("in.jpg"), image)


def test_a_jpeg_without_its_end_marker_or_with_a_trailer_is_whole():
    whole = save("whole.jpg", picture(64, 64)).read_bytes()
    for data in (whole[:-2], whole + b"a phone's trailer"):
        Path("in.jpg").write_bytes(data)
        assert_same(as_read("in.jpg"), load("whole.jpg"))


@full_size
@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint8), (1, np.uint16), (3, np.uint8)])
def test_lossless_outputs(extension, channels, dtype):
    image = picture(channels=channels, dtype=dtype)
    spate("run", "identity", save("in.png", image), f"out.{extension}")
    assert_same(load(f"out.{extension}"), image)


def test_jpeg_output_of_a_deep_picture():
    image = picture(channels=1, dtype=np.uint16)
    spate("sobel", save("in.png", image), "out.JPG")
    assert rms(load("out.JPG"), sobel(image) / 257) < 3


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_a_colour_result_keeps_the_icc_profile(extension):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(picture()).save(f"in.{extension}", icc_profile=profile)
    spate("run", "identity", f"in.{extension}", f"out.{extension}")
    assert Image.open(f"out.{extension}").info["icc_profile"] == profile


@pytest.mark.parametrize(
    ("name", "options"),
    [("in.png", {}), ("in.jpg", {}), ("in.jpg", {"progressive": True}), ("in.tif", {})],
)
def test_a_file_cut_short_anywhere_fails(name, options):
    Image.fromarray(picture(100, 100)).save(name, **options)
    whole = Path(name).read_bytes()
    for share in (0, 0.01, 0.3, 0.6, 0.95):
        Path(name).write_bytes(whole[: int(len(whole) * share)])
        assert failure(name)


def test_random_damage_never_crashes():
    random = np.random.default_rng(2)
    Path("in").mkdir()
    for extension in ("png", "jpg", "tif"):
        whole = cv2.imencode(f".{extension}", picture(24, 24))[1].ravel()
        for i in range(100):
            damaged = whole.copy()
            damaged[random.integers(-150, 200, 3)] = random.integers(0, 256, 3)
            damaged.tofile(f"in/{extension}{i}.{extension}")
    lines = records(spate("sobel", "in", "out", "--json", check=False)).values()
    assert len(lines) == 300
    assert len(files_under("out")) == sum(line["status"] == "ok" for line in lines)


def test_a_picture_past_the_limit_is_refused_from_its_header():
    png = bytearray(cv2.imencode(".png", picture())[1])
    png[16:24] = struct.pack(">II", 20000, 20000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("in.png").write_bytes(png)

    jpeg = bytearray(cv2.imencode(".jpg", picture())[1])
    size = jpeg.index(b"\xff\xc0") + 5
    jpeg[size : size + 4] = struct.pack(">HH", 20000, 20000)
    Path("in.jpg").write_bytes(jpeg)

    tifffile.imwrite("in.tif", picture(channels=1), compression="zlib", metadata=None)
    with tifffile.TiffFile("in.tif", mode="r+b") as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[tag].overwrite(20000)

    for name in ("in.png", "in.jpg", "in.tif"):
        assert "20000x20000 is past the limit of 268435456 pixels" in failure(name)


def test_a_float_tiff_is_refused_by_name():
    tifffile.imwrite("in.tif", np.zeros((4, 4), np.float32))
    assert "32-bit floating-point" in failure("in.tif")
