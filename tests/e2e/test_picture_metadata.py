"""What a result keeps of its source, besides the pixels."""

import hashlib
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from osgeo import gdal, osr
from pictures import convert, sweep, tags, tags_of, warnings
from PIL import Image, ImageCms, PngImagePlugin

from support import assert_same, full_size, load, picture, run, save, sobel, spate

pytestmark = pytest.mark.usefixtures("few_plugins")
gdal.UseExceptions()
FORMATS = ["jpg", "png", "tif", "webp"]
TRANSFORM = (500000, 10, 0, 5500000, 0, -10)
KEPT = {
    "IFD0:Make": "Acme",
    "IFD0:Copyright": "Zoë",
    "ExifIFD:DateTimeOriginal": "2021:02:03 04:05:06",
    "ExifIFD:ExposureTime": 0.004,
    "ExifIFD:ExposureCompensation": -0.5,
    "GPS:GPSLatitude": 48.25,
    "InteropIFD:InteropIndex": "R98",
    "XMP-dc:Title": "Größe <1>",
}
STORED = {
    "IFD0:Orientation": (6, 1),
    "XMP-tiff:Orientation": (6, 1),
    "ExifIFD:ExifImageWidth": (53, 37),
    "ExifIFD:ExifImageHeight": (37, 53),
    "XMP-exif:ExifImageWidth": (53, 37),
    "XMP-tiff:XResolution": (204, 98),
    "XMP-tiff:YResolution": (98, 204),
}


def exiftool(path, values, *more):
    assignments = [f"-{name}={value}" for name, value in values.items()]
    run("exiftool", "-n", "-overwrite_original", *assignments, *more, path)


def dpi(found):
    if "PNG-pHYs:PixelsPerUnitX" in found:
        return [round(found[f"PNG-pHYs:PixelsPerUnit{axis}"] * 0.0254) for axis in "XY"]
    group = "JFIF" if "JFIF:XResolution" in found else "IFD0"
    assert found[f"{group}:ResolutionUnit"] == (1 if group == "JFIF" else 2)
    return [found[f"{group}:{axis}Resolution"] for axis in "XY"]


def convert_to_all(name):
    """The tags of a result in each format, none of which may lose anything."""
    for result in FORMATS:
        assert convert(name, f"out.{result}") == ""
    return tags_of(*(f"out.{result}" for result in FORMATS))


@pytest.mark.parametrize(("source", "order"), sweep(*zip(FORMATS, ["MM", "II", "II", "MM"])))
def test_metadata_passes_between_all_formats(source, order):
    name = f"in.{source}"
    Image.fromarray(picture()).save(name, dpi=(204, 98))
    values = KEPT | {key: before for key, (before, _) in STORED.items()}
    exiftool(
        name, {"ExifByteOrder": order, "IFD0:XResolution": 204, "IFD0:YResolution": 98} | values
    )
    expected = KEPT | {key: after for key, (_, after) in STORED.items()}
    for result, found in zip(FORMATS, convert_to_all(name)):
        found.setdefault("IFD0:Orientation", 1)  # a TIFF's is not part of its EXIF
        assert {key: found.get(key) for key in expected} == expected
        assert dpi(found) == [98, 204] and "ExifTool:Warning" not in found
        assert Image.open(f"out.{result}").size == (37, 53)
    assert convert(name, "out.exr") == "OpenEXR cannot hold its EXIF; XMP"
    convert("out.exr", "back.tif")
    assert dpi(tags("back.tif")) == pytest.approx([98, 204])


def test_metadata_of_an_avif():
    exiftool(save("in.jpg", picture()), KEPT)
    Path("exif").write_bytes(Image.open("in.jpg").info["exif"][6:])
    Path("xmp").write_text(run("exiftool", "-b", "-xmp", "in.jpg").stdout)
    run("avifenc", "-s", 10, "--exif", "exif", "--xmp", "xmp", save("a.png", picture()), "in.avif")
    spate("sobel", "in.avif", "out.png")
    assert KEPT.items() <= tags("out.png").items()


def test_exif_as_imagemagick_puts_it_in_a_png():
    exif = Image.Exif()
    exif[0x112] = 3
    data = exif.tobytes()
    text = PngImagePlugin.PngInfo()
    lines = f"{data[:9].hex()}\n{data[9:].hex()}"
    text.add_text("Raw profile type exif", f"\nexif\n{len(data):8}\n{lines}\n", zip=True)
    Image.fromarray(picture(channels=1)).save("in.png", pnginfo=text)
    convert("in.png", "out.png")
    assert_same(load("out.png"), np.rot90(picture(channels=1), 2))


def test_iptc_is_kept_where_it_can_be():
    exiftool(save("in.jpg", picture()), {"IPTC:Caption-Abstract": "A lake", "IPTC:By-line": "Ann"})
    assert convert("in.jpg", "out.tif") == convert("out.tif", "out.jpg") == ""
    assert tags("out.tif")["IPTC:By-line"] == tags("out.jpg")["IPTC:By-line"] == "Ann"
    assert convert("in.jpg", "out.png") == convert("out.png", "back.jpg") == ""
    assert tags("out.png")["IPTC:By-line"] == tags("back.jpg")["IPTC:By-line"] == "Ann"
    assert convert("in.jpg", "out.webp") == "WebP cannot hold its IPTC"


@pytest.mark.parametrize("order", "<>")
def test_iptc_that_a_tiff_declares_as_longs(order):
    records = b"\x1c\2\x50\0\7Ann Lee"
    longs = struct.unpack(f"{order}3I", records)
    tifffile.imwrite("in.tif", picture(), byteorder=order, extratags=[(33723, 4, 3, longs)])
    assert records in Path("in.tif").read_bytes()
    assert convert("in.tif", "out.jpg") == "" and records in Path("out.jpg").read_bytes()


def test_a_pngs_raw_profiles_are_kept():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    text = PngImagePlugin.PngInfo()
    for kind, data in ("icc", profile), ("app12", b"Ducky"), ("app4", b"\xff\xd8\xff"):
        text.add_text(f"Raw profile type {kind}", f"\n{kind}\n{len(data):8}\n{data.hex()}\n")
    Image.fromarray(picture()).save("in.png", pnginfo=text)
    assert "app4 is left out, since it could show" in convert("in.png", "out.png")
    result = Image.open("out.png")
    assert result.info["icc_profile"] == profile and list(result.text) == ["Raw profile type app12"]


def directory(*entries, following=0):
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + struct.pack("<I", following)


def exif_block(parts):
    """Takes each part by its offset."""
    block = b""
    for offset, part in parts.items():
        block = block.ljust(offset, b"\0") + part
    return b"Exif\0\0" + block


def save_with_exif(photo, parts, make=b"Acme"):
    """`photo` has the entries of the photo's directory, and `parts` start at 200 or later."""
    main = directory((0x10F, 2, len(make) + 1, 60), (0x8769, 4, 1, 100))
    first = {0: b"II*\0\x08\0\0\0" + main, 60: make + b"\0", 100: directory(*photo)}
    Image.fromarray(picture()).save("in.jpg", exif=exif_block(first | parts))
    return "in.jpg"


@pytest.mark.parametrize(("make", "head"), [(b"OLYMPUS", b"OLYMP\0\1\0"), (b"Minolta", b"")])
def test_a_maker_notes_values_may_lie_past_other_tags(make, head):
    tag, name = (0x207, "Olympus:CameraType") if head else (0, "Minolta:MakerNoteVersion")
    note = head + directory((tag, 2, 6, 6000))
    photo = (0x927C, 7, len(note), 200), (0xA434, 2, 5, 240)
    save_with_exif(photo, {200: note, 240: b"Lens\0", 5000: b"unused", 6000: b"SX999\0"}, make)
    for found in tags("in.jpg"), *convert_to_all("in.jpg"):
        assert (found[name], found["ExifIFD:LensModel"]) == ("SX999", "Lens")
    assert b"unused" not in Path("out.jpg").read_bytes()


@pytest.mark.parametrize("last", [0, 100], ids=["chain", "loop"])
def test_nested_exif_is_joined(last):
    parts = {
        200: directory((0x8827, 3, 1, 400), (0x8769, 4, 1, 300)),
        300: directory((0xA434, 2, 5, 400), (0x8769, 4, 1, last)),
        400: b"Lens\0",
    }
    assert convert(save_with_exif([(0x9209, 3, 1, 1), (0x8769, 4, 1, 200)], parts), "o.jpg") == ""
    found = tags("o.jpg")
    assert [found[f"ExifIFD:{name}"] for name in ("Flash", "ISO", "LensModel")] == [1, 400, "Lens"]
    assert "ExifTool:Warning" not in found


@pytest.mark.parametrize(("tag", "kind"), [(0x8290, 4), (0xC51B, 13)])
def test_no_pointer_to_a_vendors_directory_is_left_dangling(tag, kind):
    save_with_exif([(0x8827, 3, 1, 400), (tag, kind, 1, 200)], {200: directory((1, 3, 1, 7))})
    assert f"(tag {tag:#x}) is left out" in convert("in.jpg", "out.jpg")
    assert Image.open("out.jpg").getexif().get_ifd(0x8769) == {0x8827: 400}


def test_a_tiffs_serial_number_and_misplaced_directory():
    kept = {"IFD0:CameraSerialNumber": "A17", "InteropIFD:InteropIndex": "R98"}
    main = directory((0xA005, 4, 1, 60), (0xC62F, 2, 4, int.from_bytes(b"A17", "little")))
    index = directory((1, 2, 4, int.from_bytes(b"R98", "little")))
    block = exif_block({0: b"II*\0\x08\0\0\0" + main, 60: index})
    Image.fromarray(picture()).save("in.jpg", exif=block)
    assert convert("in.jpg", "a.tif") == convert("a.tif", "b.tif") == ""
    assert kept.items() <= tags("b.tif").items()


def test_repeated_maker_notes_are_kept_in_order():
    parts = {200: b"Auto\0", 210: b"Second\0", 220: b"##**rhdr\0"}
    save_with_exif([(0x927C, 7, len(note), at) for at, note in parts.items()], parts)
    for out in "out.jpg", "out.tif":
        assert convert("in.jpg", out) == ""
        found = run("exiftool", "-a", "-s3", "-MakerNoteUnknownText", out).stdout
        assert found.split() == ["Auto", "Second", "##**rhdr"]


@pytest.mark.parametrize(
    ("note", "is_view"),
    [
        (b"[awb_dbg_info:" + b"grid" * 1024, True),
        (b"HDRP\2enciphered", True),
        (b"Unknown" + b"grid" * 3000, True),
        (b"Settings" + bytes(20000), False),
    ],
    ids=["dji", "google", "large", "padded"],
)
def test_a_maker_note_does_not_show_what_the_filter_hid(note, is_view):
    save_with_exif([(0x8827, 3, 1, 400), (0x927C, 7, len(note), 200)], {200: note})
    assert warnings("levels", "in.jpg", "out.jpg") == "" and note in Path("out.jpg").read_bytes()
    assert ("its maker note would not" in warnings("blur", "in.jpg", "out.jpg")) == is_view
    assert (note[:14] in Path("out.jpg").read_bytes()) != is_view
    assert tags("out.jpg")["ExifIFD:ISO"] == 400


def test_a_pixels_maker_note_in_xmp_does_not_either():
    packet = (
        b"<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF><rdf:Description xmp:Rating='3' "
        b"GCamera:HdrPlusMakernote='SERSUAPv'/></rdf:RDF></x:xmpmeta>"
    )
    jpeg_with(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet)
    assert warnings("levels", "in.jpg", "out.jpg") == "" and packet in Path("out.jpg").read_bytes()
    assert "its maker note would not" in warnings("blur", "in.jpg", "out.jpg")
    assert b"xmp:Rating='3'/>" in Path("out.jpg").read_bytes()


def exif_with_maker_note(preview):
    """Canon's note is a directory whose offsets count from the TIFF header. This one points past
    its own end, and to a signature by its place in the file. A thumbnail follows."""

    end = 352 + len(preview)
    note = directory((9, 2, 10, 342), (0x83, 4, 1, 99), (0x95, 2, 8, end)) + b"Ann Other\0"
    parts = {
        0: b"II*\0\x08\0\0\0" + directory((0x10F, 2, 6, 60), (0x8769, 4, 1, 100), following=200),
        60: b"Canon\0",
        100: directory((0x927C, 7, end - 300, 300)),
        200: directory((0x111, 4, 1, end + 8), (0x117, 4, 1, 10)),
        300: note + preview + b"EF 50mm\0" + b"old pixels",
    }
    return exif_block(parts)


def test_a_maker_note_stays_readable_and_no_thumbnail_is_left():
    thumbnail = save("thumbnail.jpg", picture(16, 16, seed=5)).read_bytes()
    Image.fromarray(picture()).save("in.jpg", exif=exif_with_maker_note(thumbnail))
    results = convert_to_all("in.jpg")
    convert("out.tif", "back.jpg")
    for found in *results, tags("back.jpg"):
        assert (found["Canon:OwnerName"], found["Canon:LensModel"]) == ("Ann Other", "EF 50mm")
        assert found["Canon:OriginalDecisionDataOffset"] == 0 and "ExifTool:Warning" not in found
        data = Path(found["SourceFile"]).read_bytes()
        assert thumbnail[-60:] not in data and b"old pixels" not in data

    thumbnails = "-IFD1:ThumbnailImage<=thumbnail.jpg", "-XMP:ThumbnailImage<=thumbnail.jpg"
    exiftool(save("in.jpg", picture()), KEPT, *thumbnails)
    assert sum("ThumbnailImage" in key for key in tags("in.jpg")) == 2
    for found in convert_to_all("in.jpg"):
        assert not any("Thumbnail" in key for key in found) and KEPT.items() <= found.items()
        assert thumbnail[-60:] not in Path(found["SourceFile"]).read_bytes()


def jpeg_with(code, *bodies):
    data = save("in.jpg", picture()).read_bytes()
    markers = [struct.pack(">BBH", 0xFF, code, len(body) + 2) + body for body in bodies]
    Path("in.jpg").write_bytes(data[:2] + b"".join(markers) + data[2:])
    return "in.jpg"


def comments(path):
    return [body for name, body in Image.open(path).applist if name == "COM"]


def test_comments_are_kept_or_named():
    bodies = ["Größe".encode(), b"\1\0binary", b"x" * 65533]
    jpeg_with(0xFE, *bodies)
    assert convert("in.jpg", "out.jpg") == "" and comments("out.jpg") == bodies
    assert convert("in.jpg", "out.png") == "PNG cannot hold its comment, which is not text"
    assert convert("out.png", "back.jpg") == "" and comments("back.jpg") == bodies[::2]
    assert convert("in.jpg", "out.tif") == "TIFF cannot hold its comment"
    assert convert("in.jpg", "out.jpg", "--strip-metadata") == "" and comments("out.jpg") == []
    Image.fromarray(picture()).save("in.gif", comment=b"y" * 300)
    assert convert("in.gif", "out.jpg") == "" and comments("out.jpg") == [b"y" * 300]


def test_png_text_is_kept_or_named():
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "Zoë")
    text.add_text("Author", "Ann " * 500, zip=True)
    text.add_itxt("Title", "湖", "ja", "題")
    text.add_text("exif:Orientation", "6")
    Image.fromarray(picture()).save("in.png", pnginfo=text)
    assert convert("in.png", "out.png") == ""
    kept = Image.open("out.png").text
    assert kept == {"Comment": "Zoë", "Author": "Ann " * 500, "Title": "湖"}
    assert (kept["Title"].lang, kept["Title"].tkey) == ("ja", "題")
    assert convert("in.png", "out.jpg") == "JPEG cannot hold its text (Author, Title)"
    assert comments("out.jpg") == ["Zoë".encode()]
    assert convert("in.png", "out.png", "--strip-metadata") == ""
    assert Image.open("out.png").text == {}


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-16-be"), ("\ufeff", "utf-16-le"), ("", "utf-32-le")]
)
def test_xmp_in_a_wide_encoding(mark, encoding):
    packet = mark + "<x:xmpmeta xmlns:x='adobe:ns:meta/'>Größe</x:xmpmeta>"
    jpeg_with(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet.encode(encoding))
    spate("levels", "in.jpg", "out.png")
    assert Image.open("out.png").text == {"XML:com.adobe.xmp": packet}


def test_xmp_in_attributes_and_of_a_scaled_picture():
    packet = (
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-"
        "syntax-ns#'><rdf:Description xmlns:tiff='http://ns.adobe.com/tiff/1.0/' tiff:Make='Acme' "
        "tiff:Orientation='3' tiff:ImageWidth=\"53\" GCamera:MicroVideoOffset='99' "
        "xmlns:GCamera='http://ns.google.com/photos/1.0/camera/'/></rdf:RDF></x:xmpmeta>"
    )
    exif = Image.Exif()
    exif[0x112] = 3
    Image.fromarray(picture()).save("in.webp", xmp=packet.encode(), exif=exif)
    convert(
        "in.webp",
        "out.png",
        chain="videoscale ! video/x-raw,width=20,height=10,pixel-aspect-ratio=1/1",
    )
    found = {key: value for key, value in tags("out.png").items() if key.startswith("XMP")}
    assert found == {"XMP-tiff:Make": "Acme", "XMP-tiff:Orientation": 1, "XMP-tiff:ImageWidth": 20}


def with_long_xmp(name, *more):
    values = {"XMP-dc:Description": "é<x> " * 30000, "XMP-dc:Title": "Reeds", "XMP-xmp:Rating": 4}
    Path("long").write_text(values["XMP-dc:Description"])
    short = dict(list(values.items())[1:])
    exiftool(save(name, picture()), short, "-XMP-dc:Description<=long", *more)
    return values


@pytest.mark.parametrize("name", ["in.jpg", "in.png"])
def test_xmp_past_64_kb_is_kept(name):
    values = with_long_xmp(name)
    for found in convert_to_all(name):
        assert {key: found[key] for key in values} == values
    # A reader that knows only the first packet still has the short properties.
    standard, *parts = (data for code, data in Image.open("out.jpg").applist if code == "APP1")
    assert b"Reeds" in standard and len(parts) > 2
    digest = hashlib.md5(b"".join(part[75:] for part in parts)).hexdigest().upper().encode()
    assert digest in standard and all(part[35:67] == digest for part in parts)
    assert convert("out.jpg", "again.jpg") == ""
    assert tags("again.jpg")["XMP-dc:Description"] == values["XMP-dc:Description"]


def test_what_extended_xmp_cannot_pass_on_is_named():
    Path("depth").write_bytes(bytes(3 << 20))
    values = with_long_xmp("in.jpg", "-XMP-GDepth:DepthImage<=depth")
    assert convert("in.jpg", "out.jpg") == "" and Path("out.jpg").stat().st_size > 4 << 20
    assert "depth map" in warnings("convert", "in.jpg", "out.jpg", "--rotate", 90)
    assert Path("out.jpg").stat().st_size < 1 << 20
    assert tags("out.jpg")["XMP-dc:Description"] == values["XMP-dc:Description"]
    data = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(data.replace(b"xmp/extension/", b"xmp/elsewhere/", 1))
    assert "extended XMP is damaged" in convert("in.jpg", "out.jpg")
    assert tags("out.jpg")["XMP-dc:Title"] == "Reeds"


@full_size
def test_a_fax_keeps_its_resolution_and_its_pixels():
    image = Image.fromarray(picture(channels=1)).convert("1")
    image.save("fax.tif", compression="group3", dpi=(204, 98))
    assert [dpi(found) for found in convert_to_all("fax.tif")] == [[204, 98]] * len(FORMATS)
    assert_same(load("out.png"), np.array(image.convert("L")))


def test_a_microscopes_resolution_is_exact():
    tifffile.imwrite("in.tif", picture(), resolution=(15384.625, 15384.625, "CENTIMETER"))
    for result in "tif", "jpg":
        convert("in.tif", f"out.{result}")
        found = tags(f"out.{result}")
        assert (found["IFD0:XResolution"], found["IFD0:ResolutionUnit"]) == (15384.625, 3)


def test_what_a_format_cannot_hold_is_named():
    told = convert(save("in.png", picture(channels=4, dtype=np.uint16)), "out.jpg")
    assert "JPEG cannot hold its transparency" in told and "16-bit samples" in told


def geotiff(image, nodata=None, options=(), name="in.tif"):
    bands = np.moveaxis(np.atleast_3d(image), 2, 0)
    kind = gdal.GDT_Byte if image.dtype == np.uint8 else gdal.GDT_UInt16
    made = gdal.GetDriverByName("GTiff").Create(
        name, *image.shape[1::-1], len(bands), kind, options
    )
    place = osr.SpatialReference()
    place.ImportFromEPSG(32632)
    made.SetSpatialRef(place)
    made.SetGeoTransform(TRANSFORM)
    for index, band in enumerate(bands, 1):
        if nodata is not None:
            made.GetRasterBand(index).SetNoDataValue(nodata)
        made.GetRasterBand(index).WriteArray(band)
    return made


def read_geotiff(name="out.tif"):
    """The pixels, where they are valid, and the nodata value."""
    found = gdal.Open(name)
    assert found.GetGeoTransform() == TRANSFORM
    assert found.GetSpatialRef().GetAuthorityCode(None) == "32632"
    bands = [found.GetRasterBand(i + 1) for i in range(found.RasterCount)]
    image = np.dstack([band.ReadAsArray() for band in bands]).squeeze()
    valid = np.all([band.GetMaskBand().ReadAsArray() > 0 for band in bands], axis=0)
    return image, valid, bands[0].GetNoDataValue()


def scene(channels=1, dtype=np.uint8, nodata=0, size=(64, 96)):
    """Hazy, with nodata in the left half."""
    white = np.iinfo(dtype).max
    image = picture(*size, channels, dtype) // 3 + dtype(white // 3)
    valid = np.indices(size)[1] >= size[1] // 2
    image[~valid] = nodata
    return image, valid


@pytest.mark.parametrize("mode", ["stretch", "equalize"])
@pytest.mark.parametrize(
    ("channels", "dtype", "nodata", "options"),
    [
        (1, np.uint8, 0, []),
        (3, np.uint8, 255, ["BIGTIFF=YES"]),
        (1, np.uint16, 65535, ["ENDIANNESS=BIG"]),
        (3, np.uint16, 0, ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16", "SPARSE_OK=YES"]),
    ],
)
def test_nodata_stays_and_does_not_count(mode, channels, dtype, nodata, options):
    image, valid = scene(channels, dtype, nodata)
    geotiff(image, nodata, options)
    assert warnings("levels", "in.tif", "out.tif", "--mode", mode) == ""
    actual, still_valid, value = read_geotiff()
    assert value == nodata and (still_valid == valid).all()
    tifffile.imwrite("half.tif", image[:, 48:])
    spate("levels", "half.tif", "expected.tif", "--mode", mode)
    expected = tifffile.imread("expected.tif")
    assert (expected == nodata).any()
    assert_same(actual[:, 48:], np.where(expected == nodata, expected ^ 1, expected))


@pytest.mark.parametrize(
    ("chain", "command"),
    [
        ("spatelevels", "levels"),
        ("queue ! spatelevels mode=equalize", "levels --mode equalize"),
        ("spatelevels mode=clahe tiles=3", "levels --mode clahe --tiles 3"),
        ("spatesobel", "sobel"),
    ],
)
def test_a_chain_treats_nodata_as_the_subcommands_do(chain, command):
    geotiff(scene()[0], 0)
    spate(*command.split(), "in.tif", "expected.tif")
    assert convert("in.tif", "out.tif", chain=chain) == ""
    for actual, expected in zip(read_geotiff(), read_geotiff("expected.tif"), strict=True):
        assert np.array_equal(actual, expected)


def test_levels_in_a_chain_that_loses_the_nodata_mask_is_refused():
    geotiff(scene()[0], 0)
    chain = "videoflip method=clockwise ! spatelevels"
    assert "would count its nodata" in spate("run", chain, "in.tif", "o.tif", check=False).stderr
    assert not Path("o.tif").exists()


def test_a_vendors_jpeg_segments_are_kept_unless_they_could_show_what_was_hidden():
    def vendors(path):
        return [part for part in Image.open(path).applist if part[1][:4] not in (b"JFIF", b"Exif")]

    whole = Path(save("in.jpg", picture())).read_bytes()
    settings = [("APP0", b"II\x1a\0\0\0HEAPJPGM"), ("APP6", b"GoPro\0x"), ("APP13", b"Odd")]
    views = [("APP3", b"Preview\0\xff\xd8\xff"), *[("APP1", b"FLIR\0" + b"raw" * 2000)] * 2]
    parts = [*settings, *views, ("APP5", bytes(9)), ("APP11", b"JP\0\1c2pa")]
    added = (
        struct.pack(">BBH", 0xFF, 0xE0 + int(n[3:]), len(data) + 2) + data for n, data in parts
    )
    Path("in.jpg").write_bytes(whole[:2] + b"".join(added) + whole[2:])
    for command in "levels", "convert --size 20x20 --rotate 90", "run videoflip":
        said = warnings(*command.split(), "in.jpg", "out.jpg")
        assert said.startswith("its vendor segments APP11 would not match")
        assert vendors("out.jpg") == settings + views
    pixelate = "run videoscale!video/x-raw,width=4!videoscale!video/x-raw,width=53"
    for command in "blur", "convert --crop-left 8", "convert --size 8x", "run spateblur", pixelate:
        said = warnings(*command.split(), "in.jpg", "out.jpg")
        assert "APP3 (Preview), APP1 (FLIR), APP11 would not" in said and "the filter hid" in said
        assert vendors("out.jpg") == settings
    assert "PNG cannot hold its vendor segments APP0 (CIFF), APP6" in convert("in.jpg", "out.png")
    assert convert("in.jpg", "out.jpg", "--strip-metadata") == "" and vendors("out.jpg") == []


def test_a_gifs_comment_may_follow_its_picture():
    Image.fromarray(picture()).save("in.gif")
    Path("in.gif").write_bytes(Path("in.gif").read_bytes()[:-1] + b"!\xfe\4Last\0;")
    assert convert("in.gif", "out.png") == ""
    assert Image.open("out.png").text == {"Comment": "Last"}


def test_nodata_does_not_count_in_over_a_million_pixels():
    image, valid = scene(size=(1001, 2002))
    geotiff(image, 0)
    spate("levels", "in.tif", "out.tif", "--mode", "equalize")
    assert_same(read_geotiff()[0][:, 1001:], np.maximum(cv2.equalizeHist(image[:, 1001:]), 1))


def test_nodata_does_not_count_in_clahe():
    image, valid = scene(size=(128, 256))
    valid[::3] = False
    image[~valid] = 0
    geotiff(image, 0)
    spate("levels", "in.tif", "out.tif", "--mode", "clahe", "--tiles", 1, "--clip-limit", 0)
    actual, still_valid, _ = read_geotiff()
    expected = cv2.createCLAHE(0, (1, 1)).apply(image[valid][None])[0]
    assert (still_valid == valid).all() and abs(actual[valid] - expected.astype(int)).max() <= 2
    results = []
    for nodata in 0, 255:
        geotiff(np.where(valid, image, np.uint8(nodata)), nodata)
        spate("levels", "in.tif", "out.tif", "--mode", "clahe", "--overwrite")
        results.append(read_geotiff()[0][valid].clip(1, 254))
    assert_same(*results)


@pytest.mark.parametrize("subcommand", ["sobel", "canny"])
def test_the_border_of_nodata_is_no_edge(subcommand):
    image, valid = scene(dtype=np.uint16, nodata=65535)
    image[valid] = 20000
    image[20:40, 70:90] = 50000
    geotiff(image, 65535)
    spate(subcommand, "in.tif", "out.tif")
    actual, still_valid, _ = read_geotiff()
    half = image[:, 48:]
    edges = cv2.Canny(np.rint(half / 257).astype(np.uint8), 50, 150)
    assert (still_valid == valid).all()
    assert_same(actual[:, 48:], edges if subcommand == "canny" else sobel(half))


@pytest.mark.parametrize("kind", ["alpha", "mask", "palette"])
def test_other_ways_to_mark_missing_pixels(kind):
    image, valid = scene(3)
    if kind == "alpha":
        geotiff(np.dstack([image, valid * np.uint8(255)]), options=["ALPHA=YES"])
    elif kind == "mask":
        gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", "YES")
        made = geotiff(image)
        made.CreateMaskBand(gdal.GMF_PER_DATASET)
        made.GetRasterBand(1).GetMaskBand().WriteArray(valid * np.uint8(255))
    else:
        made = geotiff(image[..., 0], 0, ["PHOTOMETRIC=PALETTE"])
        table = gdal.ColorTable()
        table.CreateColorRamp(0, (0, 0, 9, 255), 255, (255, 200, 100, 255))
        made.GetRasterBand(1).SetColorTable(table)
    made = None
    spate("levels", "in.tif", "out.tif")
    actual, still_valid, _ = read_geotiff()
    assert (still_valid == valid).all() and actual[valid][:, :3].min() < 10
    spate("sobel", "in.tif", "out.tif", "--overwrite")
    assert (read_geotiff()[1] == valid).all()


@pytest.mark.parametrize(
    "chain",
    [
        "videoscale ! video/x-raw,width=48,height=32",
        pytest.param("videoflip method=rotate-180", marks=full_size),
    ],
)
def test_georeferencing_is_dropped_only_if_asked_when_pixels_move(chain):
    geotiff(scene()[0] | 1)
    done = spate("run", chain, "in.tif", "out.tif", check=False)
    assert "would lose its georeferencing" in done.stderr and not Path("out.tif").exists()
    assert convert("in.tif", "out.tif", "--strip-metadata", chain=chain) == ""
    assert gdal.Open("out.tif").GetSpatialRef() is None
    geotiff(scene()[0], 0)
    assert convert("in.tif", "out.tif", chain="spatelevels ! identity") == ""
    assert (read_geotiff()[1] == scene()[1]).all()
    assert convert("in.tif", "out.png") == "PNG cannot hold its georeferencing; nodata"


@full_size
def test_strip_metadata():
    Image.fromarray(picture()).save("in.jpg", dpi=(204, 98))
    exiftool("in.jpg", KEPT | {"IPTC:By-line": "Acme", "IFD0:Orientation": 6})
    results = [f"out.{extension}" for extension in (*FORMATS, "exr")]
    for result in results:
        assert convert("in.jpg", result, "--strip-metadata") == ""
        assert b"Acme" not in Path(result).read_bytes()
        assert load(result).shape == (53, 37, 3)
    for found in tags_of(*results):
        assert not KEPT.keys() & found.keys() and 204 not in found.values()


def test_a_chain_sees_the_shape_of_a_pictures_pixels():
    Image.fromarray(picture(48, 64)).save("fax.tif", dpi=(204, 98))
    for chain, size, dpi in (
        ("identity", (64, 48), (204, 98)),
        ("videoflip method=clockwise", (48, 64), (98, 204)),
        ("videoscale ! video/x-raw,width=64,pixel-aspect-ratio=1/1", (64, 100), (204, 204)),
    ):
        assert convert("fax.tif", "out.tif", chain=chain) == ""
        assert (Image.open("out.tif").size, Image.open("out.tif").info["dpi"]) == (size, dpi)
