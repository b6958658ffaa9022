"""Photoshop's resources, PNG's ancillary chunks, and what follows a picture's end."""

import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from pictures import add_png_chunk, convert, sweep, tags_of, warnings
from PIL import Image

from support import picture, run, save, spate

pytestmark = pytest.mark.usefixtures("few_plugins")
WIDTH, HEIGHT = 96, 64
DOTS = [(30, 20), (70, 26), (44, 48)]  # one in each channel


def resource(number, data, name=b""):
    def padded(part):
        return part + bytes(len(part) % 2)

    head = b"8BIM" + struct.pack(">H", number) + padded(bytes([len(name)]) + name)
    return head + struct.pack(">I", len(data)) + padded(data)


def outline():
    """A closed path with a knot at the centre of each dot."""
    records = [struct.pack(">H24x", 6), struct.pack(">HH22x", 0, len(DOTS))]
    for x, y in DOTS:
        point = struct.pack(">ii", (y << 24) // HEIGHT, (x << 24) // WIDTH)
        records.append(b"\0\2" + 3 * point)
    return b"".join(records)


PATHS = resource(2000, outline(), b"Outline") + resource(2999, b"\7Outline\0\0\0\0\0")
GUIDES = resource(1032, struct.pack(">5IB", 1, 576, 576, 1, 32 * 40, 0))
RIGHTS = resource(1034, b"\1") + resource(1035, b"example.org")
# A thumbnail, JPEG's quality, no guides, and one slice.
OUTDATED = (
    resource(1036, bytes(28) + b"\xff\xd8\xffOld")
    + resource(1030, bytes(7))
    + resource(1032, struct.pack(">4I", 1, 576, 576, 0))
    + resource(1050, struct.pack(">6IHI", 6, 0, 0, HEIGHT, WIDTH, 1, 65, 1) + bytes(40))
)


def photoshop_jpeg(resources, orientation=1):
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for channel, (x, y) in enumerate(DOTS):
        image[y - 4 : y + 4, x - 4 : x + 4, channel] = 255
    (exif := Image.Exif())[0x112] = orientation
    options = {"exif": exif} if orientation > 1 else {}
    Image.fromarray(image).save("in.jpg", quality=100, subsampling=0, **options)
    parts = (b"Photoshop 3.0\0" + resources[i : i + 65000] for i in range(0, len(resources), 65000))
    added = b"".join(struct.pack(">HH", 0xFFED, len(part) + 2) + part for part in parts)
    whole = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(whole[:2] + added + whole[2:])


def resources_of(path):
    image = Image.open(path)
    if image.format == "JPEG":
        return b"".join(data[14:] for name, data in image.applist if name == "APP13")
    if image.format == "TIFF":
        return image.tag_v2.get(34377, b"")
    return bytes.fromhex(image.text["Raw profile type 8bim"].split("\n", 3)[3])


def test_photoshops_resources_pass_between_formats():
    kept = PATHS + GUIDES + RIGHTS + resource(4001, b"plug-in" * 20001)
    photoshop_jpeg(OUTDATED + kept)
    names = ["in.jpg", "a.tif", "b.png", "c.jpg"]
    for source, result in zip(names, names[1:]):
        assert convert(source, result) == "" and resources_of(result) == kept
    for found in tags_of(*names[1:]):
        assert found["Photoshop:URL"] == "example.org" and "ExifTool:Warning" not in found
    assert convert("in.jpg", "out.webp") == (
        "WebP cannot hold its Photoshop resources (paths, clipping path, guides, copyright, "
        "number 4001)"
    )
    assert "(number 4001) would not" in warnings("blur", "in.jpg", "out.jpg")
    assert resources_of("out.jpg") == PATHS + GUIDES + RIGHTS
    assert warnings("blur", "in.jpg", "out.jpg", "--strip-metadata") == ""
    assert resources_of("out.jpg") == b""


@pytest.mark.parametrize(
    ("orientation", "command"),
    sweep(
        (6, "convert --crop-left 8 --flip horizontal --pad-top 10"),
        (7, "run identity"),
        (1, "convert --size 192x96 --mode stretch --rotate 270"),
        (1, "warp --rotate 20"),
    ),
)
def test_a_clipping_path_follows_the_pixels(orientation, command):
    photoshop_jpeg(PATHS + GUIDES + RIGHTS, orientation)
    said = warnings(*command.split(), "in.jpg", "out.tif")
    assert said.startswith("its Photoshop resources (guides) would not match the result")
    found, image = resources_of("out.tif"), tifffile.imread("out.tif")
    start = PATHS.index(outline()) + 2 * 26
    assert found[:start] == PATHS[:start] and found[start + 78 :] == PATHS[start + 78 :] + RIGHTS
    for channel, (_, *points) in enumerate(struct.iter_unpack(">H6i", found[start : start + 78])):
        centre = np.argwhere(image[..., channel] > 127).mean(axis=0) + 0.5
        assert abs(np.reshape(points, (3, 2)) / 2**24 * image.shape[:2] - centre).max() < 0.3


@pytest.mark.parametrize("command", ["run videoflip", "convert --crop-left 94"])
def test_a_path_that_cannot_follow_is_named(command):
    photoshop_jpeg(PATHS + RIGHTS)
    assert "(paths, clipping path) would not" in warnings(*command.split(), "in.jpg", "out.jpg")
    assert resources_of("out.jpg") == RIGHTS


def test_damaged_resources_and_a_tiffs_layers_are_named():
    photoshop_jpeg(RIGHTS + PATHS[:50])
    assert "resources are damaged or cut short" in convert("in.jpg", "out.jpg")
    assert resources_of("out.jpg") == RIGHTS
    iptc = resource(1028, b"\x1c\2\x50\0\3Ann")
    extra = [(34377, 1, None, iptc + RIGHTS), (37724, 7, None, b"Adobe Photoshop Document Data")]
    tifffile.imwrite("in.tif", picture(), extratags=extra, metadata=None, software=False)
    assert convert("in.tif", "out.jpg").startswith("its Photoshop resources (layers) would not")
    assert resources_of("out.jpg") == iptc + RIGHTS


def chunks_of(path):
    data, found = Path(path).read_bytes()[8:], {}
    while data:
        size, name = struct.unpack_from(">I4s", data)
        found[name], data = data[8 : 8 + size], data[12 + size :]
    return {name: body for name, body in found.items() if name[:1].islower()}


def test_a_pngs_chunks_are_kept_while_they_hold():
    anywhere = {b"prIv": b"settings", b"bKGD": struct.pack(">3H", 1, 128, 255)}
    placed = {b"oFFs": struct.pack(">iiB", 5, -7, 0), b"sCAL": b"\1" + b"0.5\0" + b"0.5"}
    view = {b"prVw": b"\xff\xd8\xff"}
    save("in.png", picture(channels=4))
    time = {b"tIME": struct.pack(">H5B", 2020, 1, 2, 3, 4, 5)}
    for name, data in (anywhere | placed | view | time).items():
        add_png_chunk("in.png", name, data)
    for command, lost, kept in (
        ("levels", "", anywhere | placed | view),
        ("blur", "its PNG chunks (prVw)", anywhere | placed),
        ("convert --rotate 90", "its PNG chunks (sCAL, oFFs)", anywhere | view),
        ("blur --strip-metadata", "", {}),
    ):
        assert warnings(*command.split(), "in.png", "out.png").split(" would not")[0] == lost
        assert chunks_of("out.png") == kept
    said = convert("in.png", "out.tif")
    assert said == "TIFF cannot hold its PNG chunks (bKGD, prVw, sCAL, oFFs, prIv)"
    add_png_chunk(save("in.png", picture()), b"caBX", b"c2pa")
    Path("in.png").write_bytes(Path("in.png").read_bytes() + bytes(5000) + b"more")
    said = convert("in.png", "out.png")
    assert "chunks (caBX) would not" in said and "PNG cannot hold its trailer" in said
    assert chunks_of("out.png") == {}


def samsung_trailer():
    name = b"Image_UTC_Data"
    data = struct.pack("<HHI", 0, 0x0A01, len(name)) + name + b"1600000000000"
    index = b"SEFH" + struct.pack("<IIHHII", 106, 1, 0, 0x0A01, len(data), len(data))
    return data + index + struct.pack("<I", len(index)) + b"SEFT"


def test_a_jpegs_trailer_is_kept_or_named():
    whole = Path(save("in.jpg", picture())).read_bytes()
    Path("in.jpg").write_bytes(whole + samsung_trailer())
    assert warnings("convert", "--size", "20x20", "--rotate", 90, "in.jpg", "out.jpg") == ""
    assert Path("out.jpg").read_bytes().endswith(b"\xff\xd9" + samsung_trailer())
    assert "2020:09:1" in run("exiftool", "-Samsung:TimeStamp", "out.jpg").stdout
    assert convert("in.jpg", "out.png").startswith("PNG cannot hold its trailer")
    for command, said in ("blur", "its trailer"), ("levels --strip-metadata", ""):
        assert warnings(*command.split(), "in.jpg", "out.jpg").split(" (")[0] == said
        assert Path("out.jpg").read_bytes().endswith(b"\xff\xd9")
    Path("in.jpg").write_bytes(whole + bytes(100) + b"\xff" * 100 + b"\xff\xd9\r\n")
    assert convert("in.jpg", "out.png") == ""
    Path("in.jpg").write_bytes(whole + b"\xff" * 7 + whole)
    assert convert("in.jpg", "out.png") == "PNG cannot hold its other pictures"


def test_a_tiffs_unread_tags_are_named():
    usual = [(297, "H", 2, (0, 1)), (286, "2I", 1, (0, 1))]
    tifffile.imwrite("usual.tif", picture(), extratags=usual)
    assert warnings("convert", "usual.tif", "usual-out.tif") == ""
    own = [(297, "H", 2, (2, 5)), (286, "2I", 1, (3, 2)), (65000, "s", 0, "exposure")]
    tifffile.imwrite("own.tif", picture(), extratags=own)
    assert "its TIFF tags (286, 297, 65000) are left out" in warnings(
        "convert", "own.tif", "own-out.tif"
    )
    item = '<GDALMetadata><Item name="SENSOR">MSI</Item></GDALMetadata>'
    tifffile.imwrite("gdal.tif", picture(), extratags=[(42112, "s", 0, item)])
    assert "(42112) are left out" in warnings("convert", "gdal.tif", "gdal-out.tif")


@pytest.mark.parametrize(
    "green, expected", [((30, 60), (100, 180, 60)), ((21, 71), (0, 180, 46))], ids=["sRGB", "Adobe"]
)
def test_a_tiffs_primaries_are_its_colours(green, expected):
    """Adobe RGB's linear R, G, B are sRGB's 1.398 R - 0.398 G, G, 1.043 B - 0.043 G."""
    primaries = [part for value in (64, 33, *green, 15, 6) for part in (value, 100)]
    tags = [(318, "2I", 2, (3127, 10000, 3290, 10000)), (319, "2I", 6, primaries)]
    tifffile.imwrite("in.tif", np.full((8, 8, 3), (100, 180, 60), np.uint8), extratags=tags)
    spate("convert", "in.tif", "out.png", "--primaries", "bt709")
    assert abs(np.asarray(Image.open("out.png"), int) - expected).max() <= 2
