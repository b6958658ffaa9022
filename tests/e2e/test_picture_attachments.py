"""The gain maps, depth maps, other pictures and clips that phones store beside a photo."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from clips import X264, ffmpeg, pattern
from pictures import convert, sweep, tags, warnings
from PIL import Image

from support import picture, rms, run, save, spate

pytestmark = pytest.mark.usefixtures("few_plugins")
ISO = b"urn:iso:std:iso:ts:21496:-1\0"
GAIN = "xmlns:hdrgm='http://ns.adobe.com/hdr-gain-map/1.0/' hdrgm:Version='1.0'"
MOTION = "xmlns:GCamera='http://ns.google.com/photos/1.0/camera/' GCamera:MotionPhoto='1'"
DIRECTORY = (
    "<Container:Directory xmlns:Container='http://ns.google.com/photos/1.0/container/' "
    "xmlns:Item='http://ns.google.com/photos/1.0/container/item/'><rdf:Seq>{}</rdf:Seq>"
    "</Container:Directory>"
)
ITEM = "<rdf:li rdf:parseType='Resource'><Container:Item Item:Mime='{}' Item:Length='{}'/></rdf:li>"


def segment(code, data):
    return struct.pack(">BBH", 0xFF, code, len(data) + 2) + data


def xmp(attributes, content=""):
    text = (
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-"
        f"syntax-ns#'><rdf:Description {attributes}>{content}</rdf:Description>"
        "</rdf:RDF></x:xmpmeta>"
    )
    return segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + text.encode())


def jpeg(image, *segments, **options):
    image.save(file := io.BytesIO(), "JPEG", quality=98, **options)
    return file.getvalue()[:2] + b"".join(segments) + file.getvalue()[2:]


def mpf(*types):
    entries = b"".join(struct.pack("<4I", kind, 0, 0, 0) for kind in (0x30000, *types))
    directory = struct.pack("<HHHIII", 1, 0xB002, 7, len(entries), 26, 0)
    return segment(0xE2, b"MPF\0II*\0\x08\0\0\0" + directory + entries)


def ultra_hdr(orientation=1, clip=b""):
    """The map is the photo itself at half the size, so they must match wherever they move."""
    y, x = np.mgrid[:96, :128]
    photo = Image.fromarray(np.uint8(90 + 0.6 * x + 60 * np.sin(y / 14) * np.cos(x / 17)))
    gain = jpeg(photo.reduce(2), xmp(GAIN + " hdrgm:GainMapMax='2.5'"), segment(0xE2, ISO + b"map"))
    parts = ("image/jpeg", 0), ("image/jpeg", len(gain)), ("video/mp4", len(clip))
    items = "".join(ITEM.format(*part) for part in parts)
    head = xmp(f"{GAIN} {MOTION if clip else ''}", DIRECTORY.format(items))
    (exif := Image.Exif())[0x0112] = orientation
    primary = jpeg(photo, head, segment(0xE2, ISO + bytes(4)), mpf(0), exif=exif)
    Path("in.jpg").write_bytes(primary + gain + clip)
    return gain


def attached(path, number=2):
    run("exiftool", "-b", f"-MPImage{number}", "-w!", ".part", path)
    return Path(path).with_suffix(".part").read_bytes()


def test_a_jpeg_keeps_its_gain_map_and_clip():
    clip = ffmpeg(f"{pattern(0.1)} {X264} clip.mp4").read_bytes()
    gain = ultra_hdr(clip=clip)
    for command in ("levels",), ("run", "videobalance contrast=1.2"):
        assert warnings(*command, "in.jpg", "out.jpg") == ""
        data = Path("out.jpg").read_bytes()
        assert attached("out.jpg") == gain and data.endswith(gain + clip)
        assert ISO + bytes(4) in data and tags("out.jpg")["XMP-GCamera:MotionPhoto"] == 1


@pytest.mark.parametrize(
    ("orientation", "command"),
    sweep(
        (6, "convert --crop-left 32 --flip horizontal"),
        *((orientation, "run identity") for orientation in (2, 5, 7, 8)),
        (3, "convert --size 32x24"),
        (1, "convert --rotate 90 --pad-top 16"),
    ),
)
def test_a_gain_map_follows_the_pixels(orientation, command):
    ultra_hdr(orientation)
    assert warnings(*command.split(), "in.jpg", "out.jpg") == ""
    data, photo = attached("out.jpg"), Image.open("out.jpg").convert("L")
    gain = Image.open(io.BytesIO(data))
    assert gain.size == tuple(side // (1 if "size" in command else 2) for side in photo.size)
    assert rms(np.array(gain), np.array(photo.resize(gain.size, Image.BOX))) < 2
    assert b"GainMapMax='2.5'" in data and ISO + b"map" in data
    assert f"Item:Length='{len(data)}'".encode() in Path("out.jpg").read_bytes()


def test_what_a_result_cannot_have_is_named_and_not_referred_to():
    ultra_hdr(clip=b"\0\0\0\x18ftypmp42" + bytes(12))
    for command, out, warning in (
        ("levels", "o.png", "PNG cannot hold its HDR gain map and motion clip"),
        ("blur", "o.jpg", "its HDR gain map and motion clip would not match the result"),
        ("sobel", "o.jpg", "$"),
        ("levels --strip-metadata", "o.jpg", "$"),
    ):
        assert re.match(warning, warnings(*command.split(), "in.jpg", out))
        assert not re.search(b"hdrgm:|Directory|MotionPhoto|ftyp|MPF", Path(out).read_bytes())
    assert "would not match" in convert("in.jpg", "o.jpg", chain="videoflip method=rotate-180")


def test_a_crop_keeps_the_gain_map_but_not_the_clip_that_shows_the_rest():
    ultra_hdr(clip=b"\0\0\0\x18ftypmp42" + bytes(12))
    said = warnings("convert", "--crop-left", "32", "in.jpg", "o.jpg")
    assert said.startswith("its motion clip") and "could show what the filter hid" in said
    data = Path("o.jpg").read_bytes()
    assert not re.search(b"MotionPhoto|ftyp|video/", data) and data.count(b"image/jpeg") == 2
    assert Image.open(io.BytesIO(attached("o.jpg"))).size == (48, 48)
    assert warnings("convert", "--size", "64x48", "in.jpg", "o.jpg") == ""
    assert b"ftypmp42" in Path("o.jpg").read_bytes()


def test_a_stereo_pair_is_kept_but_a_thumbnail_is_not():
    left, small, right = (Image.fromarray(picture(size, size)) for size in (40, 16, 48))
    Path("in.jpg").write_bytes(
        jpeg(left, mpf(0x10001, 0x20002)) + jpeg(small) + bytes(70) + jpeg(right)
    )
    assert convert("in.jpg", "out.jpg") == ""
    assert attached("out.jpg") == jpeg(right) and tags("out.jpg")["MPF0:NumberOfImages"] == 2
    Path("in.jpg").write_bytes(Path("in.jpg").read_bytes()[:-50])
    assert "cut short" in convert("in.jpg", "out.jpg")


def test_a_heics_other_pictures_and_clip_pass_to_a_jpeg():
    other = np.full((64, 80, 3), 200, np.uint8)
    sources = save("a.png", picture(64, 64)), save("b.png", other)
    run("heif-enc", "-p", "preset=ultrafast", *sources, "-o", "in.heic")
    clip = b"\0\0\0\x18ftypmp42" + bytes(12)
    with open("in.heic", "ab") as file:
        file.write(struct.pack(">I4s", 8 + len(clip), b"mpvd") + clip)
    assert convert("in.heic", "out.jpg") == "" and Path("out.jpg").read_bytes().endswith(clip)
    assert rms(np.array(Image.open(io.BytesIO(attached("out.jpg"))).convert("RGB")), other) < 2
    assert convert("in.heic", "o.png") == "PNG cannot hold its other pictures and motion clip"


def test_a_samsung_heics_clip_can_be_found_in_the_jpeg():
    run("heif-enc", "-p", "preset=ultrafast", save("a.png", picture(64, 64)), "-o", "in.heic")
    items = ITEM.format("image/heic", 0) + ITEM.format("video/mp4", 4)
    Path("a.xmp").write_bytes(xmp(MOTION, DIRECTORY.format(items)).partition(b"/1.0/\0")[2])
    run("exiftool", "-XMP<=a.xmp", "-overwrite_original", "in.heic")
    clip = b"\0\0\0\x18ftypmp42" + bytes(12) + box(b"sefd", b"SEFT")
    with open("in.heic", "ab") as file:
        file.write(box(b"mpvd", clip))
    assert convert("in.heic", "out.jpg") == ""
    data = Path("out.jpg").read_bytes()
    assert data[-int(re.search(b"video/mp4' Item:Length='([0-9]+)", data)[1]) :] == clip


def test_a_format_that_nobody_chose_does_not_lose_alpha():
    run("avifenc", "--speed", "10", save("a.png", picture(channels=4)), "in.avif")
    done = spate("levels", "in.avif", "out/", "--format", "keep", check=False)
    assert done.returncode == 1 and "--format png" in done.stderr
    assert "transparency" in warnings("levels", "in.avif", "out/", "--format", "jpg")


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def test_an_avifs_gain_map_passes_to_a_jpeg():
    gain, parameters = np.tile(np.arange(0, 256, 8, np.uint8), (16, 1)), bytes(4) + b"parameters"
    data, properties = [], []
    for image in picture(32, 64), np.dstack([gain] * 3):
        run("avifenc", "--speed", "10", "--lossless", save("a.png", image), "a.avif")
        whole = Path("a.avif").read_bytes()
        data.append(whole[whole.index(b"mdat") + 4 :])
        for kind, size in (b"ispe", 12), (b"av1C", 4), (b"colr", 11):
            properties.append(box(kind, whole[whole.index(kind) + 4 :][:size]))
    data.append(b"\0" + parameters)
    items = (1, 0, b"av01"), (2, 1, b"av01"), (3, 0, b"tmap")
    entries = (
        box(b"infe", struct.pack(">BxxBHH4sx", 2, hid, i, 0, kind)) for i, hid, kind in items
    )
    places = (
        struct.pack(">4H2I", i + 1, 1, 0, 1, sum(map(len, data[:i])), len(data[i]))
        for i in range(3)
    )
    uses = struct.pack(">4xIHB4BHB4B", 2, 1, 4, 1, 2, 3, 7, 2, 4, 4, 5, 6, 7)
    meta = (
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", struct.pack(">4xH", 1)),
        box(b"iloc", struct.pack(">B3xBBH", 1, 0x44, 0, 3), *places),
        box(b"iinf", struct.pack(">4xH", 3), *entries),
        box(b"iref", bytes(4), box(b"dimg", struct.pack(">4H", 3, 2, 1, 2))),
        box(b"iprp", box(b"ipco", *properties, box(b"irot", b"\1")), box(b"ipma", uses)),
        box(b"idat", *data),
    )
    Path("in.avif").write_bytes(
        box(b"ftyp", b"avif\0\0\0\0avifmif1") + box(b"meta", bytes(4), *meta)
    )
    assert convert("in.avif", "out.jpg") == "" and ISO + parameters in attached("out.jpg")
    found = np.array(Image.open(io.BytesIO(attached("out.jpg"))).convert("L"))
    assert rms(found, np.rot90(gain)) < 1
    assert segment(0xE2, ISO + bytes(4)) in Path("out.jpg").read_bytes()
    assert convert("in.avif", "out.png") == "PNG cannot hold its HDR gain map"


@pytest.mark.parametrize(
    ("orientation", "flags"),
    sweep(
        (6, "--crop-left 32 --crop-bottom 32 --pad-left 32 --pad-right 32 --rotate 90"),
        (1, "--crop-left 32 --crop-right 32 --size 128x96 --mode fit"),
        (1, "--size 128x32 --mode fill --pad-top 16 --pad-bottom 32"),
    ),
)
def test_a_map_does_not_show_what_was_cropped_in_the_padding(orientation, flags):
    ultra_hdr(orientation)
    assert warnings("convert", *flags.split(), "in.jpg", "out.jpg") == ""
    gain, photo = Image.open(io.BytesIO(attached("out.jpg"))), Image.open("out.jpg").convert("L")
    assert rms(np.array(gain), np.array(photo.resize(gain.size, Image.BOX))) < 2


def test_a_crop_drops_the_whole_picture_that_lens_blur_keeps_in_xmp():
    space = "http://ns.google.com/photos/1.0/image/"
    original = xmp(f"xmlns:GImage='{space}' GImage:Mime='image/jpeg' GImage:Data='/9j/4AAQ'")
    Path("in.jpg").write_bytes(jpeg(Image.fromarray(picture()), original))
    for command in "convert --crop-left 8", "convert --size 8x8 --mode fill", "warp --zoom 2":
        assert "depth map" in warnings(*command.split(), "in.jpg", "out.jpg")
        assert b"/9j/" not in Path("out.jpg").read_bytes()
    assert warnings("levels", "in.jpg", "out.jpg") == "" and b"/9j/" in Path("out.jpg").read_bytes()


@pytest.mark.parametrize("name", [b"SEMC MS\0", b"KYOCERA "])
def test_a_maker_notes_raw_preview_is_removed(name):
    preview = bytes(range(200)) * 100
    (exif := Image.Exif())[0x8769] = {0x927C: name + preview, 0xA434: "Lens"}
    Image.fromarray(picture()).save("in.jpg", exif=exif)
    spate("blur", "in.jpg", "out.jpg")
    assert preview in Path("in.jpg").read_bytes()
    assert preview[:200] not in Path("out.jpg").read_bytes()
    assert tags("out.jpg")["ExifIFD:LensModel"] == "Lens"


def test_samsungs_own_pointer_follows_the_clip():
    run("heif-enc", "-p", "preset=ultrafast", save("a.png", picture(64, 64)), "-o", "in.heic")
    photo, clip = Path("in.heic").read_bytes(), b"\0\0\0\x18ftypmp42" + bytes(12)
    index = box(b"sefd", b"MotionPhoto_Datampv2", struct.pack(">II", len(photo) + 8, len(clip)))
    Path("in.heic").write_bytes(photo + box(b"mpvd", clip) + index)
    for source, out, flags in ("in.heic", "a.jpg", []), ("a.jpg", "b.jpg", ["--quality", "20"]):
        assert convert(source, out, *flags) == ""
        data = Path(out).read_bytes()
        start, size = struct.unpack(">II", data[-8:])
        assert data[start : start + size] == clip

    Path("in.heic").write_bytes(photo + box(b"sefd", b"MCC_Data310"))
    assert convert("in.heic", "a.jpg") == "" and Path("a.jpg").read_bytes().endswith(b"Data310")
