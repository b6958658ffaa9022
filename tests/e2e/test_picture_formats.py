"""HEIC, AVIF, WebP, GIF, BMP, PNM and OpenEXR."""

import io
import re
import struct
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from pictures import (
    P3_TO_SRGB,
    add_png_chunk,
    as_read,
    bgr,
    bt2390,
    convert,
    failure,
    from_linear,
    sweep,
    tags,
    to_linear,
    warnings,
)
from PIL import Image, ImageCms

from support import (
    SPATE,
    assert_same,
    files_under,
    full_size,
    load,
    picture,
    records,
    rms,
    run,
    save,
    spate,
)

pytestmark = pytest.mark.usefixtures("few_plugins")
FLOAT, HALF = ([cv2.IMWRITE_EXR_TYPE, kind] for kind in (2, 1))


def avif(name, image, *options):
    run("avifenc", "--speed", "10", *options, save("source.png", image), name)
    return name


def heic(name, image):
    quality = "-q", 100, "-p", "chroma=444", "-p", "preset=ultrafast"
    run("heif-enc", *quality, save("source.png", image), "-o", name)


def write(name):
    """Makes a file of the format, and returns its pixels."""
    image = picture(64, 80)
    if name.endswith("avif"):
        avif(name, image, "--lossless")
    elif name.endswith("heic"):
        heic(name, image)
    elif name.endswith("exr"):
        cv2.imwrite(name, to_linear(image / 255).astype(np.float32), HALF if "half" in name else [])
    else:
        Image.fromarray(image[..., ::-1]).save(name, lossless=True)
        return bgr(Image.open(name))
    return image


NAMES = ["a.heic", "b.avif", "c.webp", "d.gif", "e.bmp", "f.ppm", "g.exr", "half.exr"]


def test_a_folder_of_every_format_is_done_by_its_content():
    Path("in").mkdir()
    expected = {name: write(f"in/{name}") for name in NAMES}
    for name in NAMES:
        Path(f"in/{name}-misnamed.jpg").write_bytes(Path(f"in/{name}").read_bytes())
    lines = records(spate("run", "identity", "in", "out", "--json", "--format", "png"))
    assert [line["warnings"] for line in lines.values()] == [[]] * 2 * len(NAMES)
    for name, image in expected.items():
        actual = load(Path("out", name).with_suffix(".png"))
        assert_same(load(f"out/{name}-misnamed.png"), actual)
        tolerance = {".heic": 1.5, ".exr": 0.1}.get(Path(name).suffix, 0)
        assert rms(actual / (257 if name.endswith("exr") else 1), image) <= tolerance, name


@pytest.mark.parametrize("name", NAMES)
def test_a_file_cut_short_anywhere_fails(name):
    write(name)
    whole = Path(name).read_bytes()
    Path("in").mkdir()
    for size in [*range(1, 60, 7), *range(60, len(whole) - 8, len(whole) // 9), len(whole) - 8]:
        Path(f"in/{size}.png").write_bytes(whole[:size])
    done = spate("sobel", "in", "out", "--json", check=False)
    assert {line["status"] for line in records(done).values()} == {"failed"}
    assert files_under("out") == []
    assert all(line.startswith("spate: ") for line in done.stderr.splitlines())


def test_random_damage_never_crashes():
    random = np.random.default_rng(3)
    Path("in").mkdir()
    for name in NAMES:
        write(name)
        for i in range(20):
            damaged = np.fromfile(name, np.uint8)
            damaged[random.integers(-100, 400, 2)] ^= random.choice([1, 2, 4], 2).astype(np.uint8)
            damaged.tofile(f"in/{name}{i}.png")
    lines = records(spate("sobel", "in", "out", "--json", check=False)).values()
    assert len(lines) == 20 * len(NAMES)
    assert len(files_under("out")) == sum(line["status"] == "ok" for line in lines)


@pytest.mark.parametrize(
    ("name", "marker", "offset", "size"),
    [
        ("a.avif", b"ispe", 8, struct.pack(">II", 20000, 20000)),
        ("a.gif", b"GIF8", 6, struct.pack("<HH", 20000, 20000)),
        ("a.bmp", b"BM", 18, struct.pack("<ii", 20000, -20000)),
        ("a.ppm", b"P6", 3, b"20000 20000\n255\n"),
        ("a.exr", b"displayWindow", 32, struct.pack("<ii", 19999, 19999)),
    ],
)
def test_a_picture_past_the_limit_is_refused_from_its_header(name, marker, offset, size):
    write(name)
    data = bytearray(Path(name).read_bytes())
    start = data.index(marker) + offset
    data[start : start + len(size)] = size
    Path(name).write_bytes(data)
    assert "20000x20000 is past the limit of 268435456 pixels" in failure(name)


def test_png_loads_none_of_the_other_libraries():
    save("in.png", picture())
    log = run("env", "LD_DEBUG=files", SPATE, "sobel", "in.png", "out.png", "--backend", "cpu")
    assert "libpng" in log.stderr
    assert not re.search("picture-|libheif|OpenEXR|lcms|libavcodec|libgif", log.stderr)


@pytest.mark.parametrize("depth", [10, pytest.param(12, marks=full_size)])
def test_deep_avif(depth):
    Path("in").mkdir()
    images = {}
    for limits, channels in product(["full", "limited"], [1, 3, 4]):
        name = f"{depth}-{limits}-{channels}"
        images[name] = picture(channels=channels, dtype=np.uint16)
        layout = "-d", depth, "-y", "400" if channels == 1 else "444", "-r", limits
        avif(f"in/{name}.avif", images[name], *layout, "--min", 0, "--max", 0)
    spate("run", "identity", "in", "out", "--format", "png")
    for name, image in images.items():
        actual = load(f"out/{name}.png")
        assert (actual.shape, actual.dtype) == (image.shape, np.uint16), name
        assert rms(actual, image) < 100, name


def test_grey_avif_of_limited_range():
    image = picture(channels=1)
    avif("in.avif", image, "-y", "400", "-r", "limited", "--min", 0, "--max", 0)
    assert rms(as_read("in.avif"), image) < 0.6


def test_premultiplied_avif_comes_out_straight():
    image = np.full((16, 16, 4), (40, 100, 200, 128), np.uint8)
    avif("in.avif", image, "--premultiply", "--min", 0, "--max", 0)
    assert abs(as_read("in.avif") - image.astype(int)).max() <= 3


@pytest.mark.parametrize(("turns", "orientation"), sweep((1, 8), (2, 3), (3, 6)))
def test_a_heif_is_turned_once_though_its_exif_repeats_the_turn(turns, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Path("exif").write_bytes(exif.tobytes()[6:])
    image = picture()
    avif("in.avif", image, "--lossless", "--exif", "exif", "--irot", turns)
    assert_same(as_read("in.avif"), np.rot90(image, turns))
    assert tags("copy.png")["IFD0:Orientation"] == 1


@pytest.mark.parametrize(
    ("turns", "mirror", "depth", "width"),
    sweep(
        (1, None, 8, 24),
        (3, 1, 10, 24),
        (1, 0, 8, 16),
        (2, None, 8, 24),
        (0, 0, 10, 24),
        (2, 1, 8, 24),
    ),
)
def test_an_avifs_alpha_is_turned_and_mirrored_with_it(turns, mirror, depth, width):
    image = picture(16, width, channels=4)
    mirrored = () if mirror is None else ("--imir", mirror)
    avif("in.avif", image, "--lossless", "--depth", depth, "--irot", turns, *mirrored)
    expected = np.flip(np.rot90(image, turns), () if mirror is None else mirror)
    assert abs(as_read("in.avif") / (257 if depth > 8 else 1) - expected).max() < 1


def in_srgb(path):
    image = Image.open(path)
    profile = io.BytesIO(image.info["icc_profile"])
    return bgr(ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB")))


@pytest.mark.parametrize("name", ["in.avif", pytest.param("in.png", marks=full_size)])
def test_code_points_become_a_profile(name):
    image = picture()
    avif("in.avif", image, "--lossless", "--cicp", "12/13/0")
    add_png_chunk(save("in.png", image), b"cICP", bytes([12, 13, 0, 1]))
    light = (to_linear(image[..., ::-1] / 255) @ P3_TO_SRGB.T)[..., ::-1]
    assert_same(as_read(name), image)
    assert rms(in_srgb("copy.png"), from_linear(light) * 255) < 1
    convert(name, "out.exr")
    assert abs(load("out.exr") - light).max() < 2e-3


@pytest.mark.parametrize("channels", [1, pytest.param(3, marks=full_size)])
def test_png_gamma_is_kept(channels):
    image = picture(channels=channels)
    add_png_chunk(save("in.png", image), b"gAMA", struct.pack(">I", 100000))
    convert("in.png", "out.exr")
    assert abs(load("out.exr") - image / 255).max() < 6e-3
    assert_same(as_read("in.png"), image)
    convert("copy.png", "again.exr")
    assert_same(load("again.exr"), load("out.exr"))
    spate("sobel", "in.png", "edges.png")
    assert "icc_profile" not in Image.open("edges.png").info


# The signals of 203 and 1000 nits, from ITU-R BT.2408.
@pytest.mark.parametrize(("transfer", "white", "peak"), [(16, 0.5807, 0.7518), (18, 0.7499, 1)])
def test_hdr_has_its_white_at_203_nits(transfer, white, peak):
    image = np.full((16, 16, 3), round(white * 65535) - 100, np.uint16)
    image[:4] = round(peak * 65535)
    avif("in.avif", image, "-d", 12, "--min", 0, "--max", 0, "--cicp", f"9/{transfer}/9")
    assert "tone-mapped" in convert("in.avif", "out.png")
    shown = to_linear(load("out.png") / 65535)
    assert shown[:4] == pytest.approx(1, abs=0.01)
    assert shown[8:] == pytest.approx(bt2390(0.99, 1000 / 203), abs=0.01)
    avif("dim.avif", image[8:], "-d", 12, "--min", 0, "--max", 0, "--cicp", f"9/{transfer}/9")
    assert convert("dim.avif", "out.png") == ""
    assert 0.985 < load("out.png").mean() / 65535 < 0.999
    convert("in.avif", "out.exr")
    assert load("out.exr")[0, 0] == pytest.approx(1000 / 203, rel=0.01)


@pytest.mark.parametrize("extension", ["png", "gif", "webp"])
def test_an_animation_is_never_cut_to_one_frame_in_silence(extension):
    first, *others = [Image.fromarray(picture(seed=i)).convert("P") for i in range(4)]
    first.save(f"in.{extension}", save_all=True, append_images=others, lossless=True)
    assert re.search("first|one frame", convert(f"in.{extension}", "out.tif"))
    assert_same(load("out.tif")[..., :3], bgr(first))
    first.save(f"in.{extension}", lossless=True)
    assert convert(f"in.{extension}", "out.tif") == ""


@pytest.mark.parametrize("interlace", [False, True])
def test_gif_with_transparency(interlace):
    image = Image.fromarray(picture()).convert("P")
    image.save("in.gif", transparency=image.getpixel((0, 0)), interlace=interlace)
    expected = np.array(Image.open("in.gif").convert("RGBA"))[..., [2, 1, 0, 3]]
    assert expected[..., 3].min() == 0
    assert_same(as_read("in.gif"), expected)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("in.bmp", mode) for mode in ("1", "L", "P", "RGBA")] + [("in.pbm", "1"), ("in.pgm", "L")],
)
def test_kinds_of_bmp_and_pnm(name, mode):
    image = Image.fromarray(picture(channels=4 if mode == "RGBA" else 3)).convert(mode)
    image.save(name)
    expected = {"P": bgr(image), "RGBA": np.array(image.convert("RGBA"))[..., [2, 1, 0, 3]]}
    assert_same(as_read(name), expected.get(mode, np.array(image.convert("L"))))


def pnm(kind, white):
    """The header, the data, and the samples in OpenCV's order."""
    channels = {"P3": 3, "P6": 3, "P7": 4}.get(kind, 1)
    image = np.random.default_rng(0).integers(0, white + 1, (6, 10, channels))
    image[0, 0] = white
    header = f"{kind}\n# 3 comments\n10 6\n{white}\n"
    if kind == "P7":
        header = f"P7\nWIDTH 10\nHEIGHT 6\nDEPTH 4\nMAXVAL {white}\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    binary = image.astype(">u2" if white > 255 else "u1").tobytes()
    data = " ".join(map(str, image.ravel())).encode() + b"\n" if kind < "P4" else binary
    return header.encode(), data, image[..., [2, 1, 0, 3][:channels]] if channels > 1 else image


@pytest.mark.parametrize(
    "whites", [(100, 1023), pytest.param((15, 255, 4095, 65535), marks=full_size)]
)
def test_pnm_is_scaled_from_its_largest_value(whites):
    Path("in").mkdir()
    signals = {}
    for kind, white in product(["P2", "P3", "P5", "P6", "P7"], whites):
        header, data, samples = pnm(kind, white)
        Path(f"in/{kind}-{white}.pnm").write_bytes(header + data)
        Path(f"in/{kind}-{white}-cut.pnm").write_bytes(header + data[: len(data) // 2])
        signals[f"{kind}-{white}"] = samples / white
    lines = records(spate("run", "identity", "in", "out", "--format", "png", "--json", check=False))
    assert files_under("out") == sorted(f"{name}.png" for name in signals)
    for name, signal in signals.items():
        actual = np.atleast_3d(load(f"out/{name}.png"))
        assert abs(actual - signal * np.iinfo(actual.dtype).max).max() <= 1, name
        assert "cut short" in lines[f"{name}-cut.pnm"]["error"]


@pytest.mark.parametrize("channels", [1, pytest.param(3, marks=full_size), 4])
def test_webp_output_is_lossless(channels):
    image = picture(channels=channels)
    image[:3] = 0 if channels < 4 else (9, 8, 7, 0)
    assert convert(save("in.png", image), "out.webp") == ""
    assert_same(load("out.webp"), image if channels > 1 else np.dstack([image] * 3))
    assert_same(as_read("out.webp"), image)


def test_webp_of_a_lossy_picture_is_lossy():
    image = load(save("in.jpg", picture(200, 200)))
    convert("in.jpg", "out.webp")
    assert Path("out.webp").read_bytes()[12:16] == b"VP8 "
    assert rms(load("out.webp"), image) < 6


def test_a_picture_too_wide_for_webp_is_refused():
    done = spate("sobel", save("in.png", picture(2, 16384)), "out.webp", check=False)
    assert "limit of 16383" in done.stderr and files_under(".") == ["in.png"]


@pytest.mark.parametrize(
    ("channels", "dtype"),
    [
        (1, np.uint16),
        *sweep((4, np.uint8), (1, np.uint8), (3, np.uint8), (3, np.uint16), (4, np.uint16)),
    ],
)
def test_exr_output_is_linear_and_premultiplied_and_reads_back(channels, dtype):
    image = picture(channels=channels, dtype=dtype)
    assert convert(save("in.png", image), "out.exr") == ""
    signal = image / np.iinfo(dtype).max
    light = to_linear(signal)
    if channels == 4:
        light = np.dstack([light[..., :3] * signal[..., 3:], signal[..., 3]])
    assert np.allclose(load("out.exr"), light, rtol=1e-3 if dtype == np.uint8 else 1e-5, atol=1e-7)
    assert convert("out.exr", "back.png") == ""
    assert_same(np.rint(load("back.png") / (257 if dtype == np.uint8 else 1)).astype(dtype), image)


@pytest.mark.parametrize(
    "kind", [pytest.param(FLOAT, id="float", marks=full_size), pytest.param(HALF, id="half")]
)
def test_every_exr_compression_in_rows_and_tiles(kind):
    light = (picture(70, 45, channels=4, dtype=np.uint16) / 65535).astype(np.float32)
    light[..., :3] *= light[..., 3:] * 0.9
    Path("in").mkdir()
    names = ["none", "rle", "zips", "zip", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab"]
    for number, name in enumerate(names):
        cv2.imwrite(f"in/{name}.exr", light, [*kind, cv2.IMWRITE_EXR_COMPRESSION, number])
        tiles = "-t", 16, 32, "-z", name.replace("zips", "zip")
        run("exrmaketiled", *tiles, f"in/{name}.exr", f"in/{name}-tiled.exr")
    spate("run", "identity", "in", "out", "--format", "exr")
    for name in files_under("in"):
        assert np.allclose(load(f"out/{name}"), load(f"in/{name}"), atol=6e-4), name


def test_exr_light_past_white_comes_back():
    light = np.full((40, 40, 3), (0.02, 0.5, 0.03), np.float32)
    light[10:30, 10:30] = (6, 6, 12.5)
    cv2.imwrite("in.exr", light)
    assert warnings("key", "in.exr", "out.exr") == ""
    assert load("out.exr")[20, 20].tolist() == [6, 6, 12.5, 1]
    assert load("out.exr")[2, 2].tolist() == [0, 0, 0, 0]


def test_exr_chunks_that_barely_compress_read_back():
    """Some of these deflate to exactly their own size, which a reader takes as not compressed."""
    stops = np.geomspace(0.001, 0.3, 16000)[:, None, None]
    light = (2 ** (1 + stops * np.random.default_rng(0).random((16000, 4, 3)))).astype("f4")
    cv2.imwrite("in.exr", light, [cv2.IMWRITE_EXR_COMPRESSION, cv2.IMWRITE_EXR_COMPRESSION_NO])
    convert("in.exr", "out.exr")
    assert np.array_equal(load("out.exr"), light)


def light_ramp(peak=40):
    return np.tile(np.geomspace(0.01, peak, 64)[:, None] * (0.25, 0.5, 1), (8, 1, 1)).astype("f4")


@pytest.mark.parametrize("peak", [1.5, 40])
def test_highlights_are_tone_mapped_and_keep_their_hue(peak):
    light = light_ramp(peak)
    cv2.imwrite("in.exr", light)
    assert "tone-mapped" in convert("in.exr", "out.png")
    expected = bt2390(light[..., 2:], peak) * (0.25, 0.5, 1)
    assert abs(to_linear(load("out.png") / 65535) - expected).max() < 2e-3


def test_highlights_stay_in_exr_when_pixels_move_or_change():
    light = light_ramp(5000)
    cv2.imwrite("in.exr", light)
    assert convert("in.exr", "out.exr", chain="videoflip method=horizontal-flip") == ""
    assert np.allclose(load("out.exr"), light[:, ::-1], rtol=2e-3)
    light[..., :2] = light[..., 2:] * 0.8
    cv2.imwrite("in.exr", light)
    assert warnings("levels", "in.exr", "out.exr", "--mode", "clahe") == ""
    assert np.allclose(load("out.exr")[:, 32:], light[:, 32:], rtol=0.3)


@pytest.mark.parametrize("name", ["a.heic", "a.avif", "lossy.webp", "lossless.webp", "a.jpg"])
def test_zeroed_bytes_are_found_but_a_flat_picture_is_no_damage(name):
    def encode(image):
        if name.endswith(("webp", "jpg")):
            Image.fromarray(image).save(name, lossless="lossless" in name, optimize=True)
        else:
            (heic if name.endswith("heic") else avif)(name, image)
        return Path(name).read_bytes()

    whole = encode(picture(128, 128))
    for start in len(whole) // 2, len(whole) * 3 // 4:
        Path(name).write_bytes(whole[:start] + bytes(200) + whole[start + 200 :])
        assert re.search("damaged|cannot decode", failure(name))
    flat = np.zeros((512, 512, 3), np.uint8)
    flat[-16:, -16:] = picture(16, 16)
    encode(flat)
    assert as_read(name)[:400].max() <= 2


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"subsampling": 0, "quality": 100}])
def test_zeros_in_a_jpeg_are_found_though_the_decoder_falls_back_in_step(options):
    Image.fromarray(picture(128, 128)).save("a.jpg", **{"quality": 95, **options})
    whole = Path("a.jpg").read_bytes()
    Path("in").mkdir()
    for start in range(1000, len(whole) - 100, len(whole) // 20):
        Path(f"in/{start}.jpg").write_bytes(whole[:start] + bytes(33) + whole[start + 33 :])
    assert spate("levels", "in", "out", check=False).returncode == 1 and not any(
        Path().glob("out/*")
    )


def test_regular_patterns_and_padding_in_a_jpeg_are_no_damage():
    y, x = np.mgrid[:256, :256]
    dots = (x % 8 == 0) & (y % 8 == 0)
    patterns = [255 - x, 255 - (x + y) // 2, (x + y) % 2 * 255, x // 8 % 2 * 255, 0 * x]
    patterns += [200 - depth * dots for depth in (4, 6, 8, 12, 100)]
    Path("in").mkdir()
    ways = product(patterns, (20, 90, 100), ({}, {"optimize": 1}, {"progressive": 1}))
    for i, (image, quality, options) in enumerate(ways):
        Image.fromarray(np.uint8(image)).save(f"in/{i}.jpg", quality=quality, **options)
    Image.fromarray(picture()).save("a.jpg")
    Path("in/padded.jpg").write_bytes(Path("a.jpg").read_bytes()[:-2] + bytes(512) + b"\xff\xd9")
    spate("histogram", "in", "out")


def test_zeros_in_a_webps_alpha_are_found():
    image = picture(128, 128, channels=4)
    image[..., 3] = np.random.default_rng(0).geometric(0.3, (128, 128)).clip(0, 255)
    Image.fromarray(image).save("a.webp")
    assert_same(as_read("a.webp")[..., 3], image[..., 3])
    whole = Path("a.webp").read_bytes()
    start = (whole.index(b"ALPH") + whole.index(b"VP8 ")) // 2
    Path("a.webp").write_bytes(whole[:start] + bytes(500) + whole[start + 500 :])
    assert "damaged" in failure("a.webp")


def test_zeros_in_xmp_are_not_passed_on():
    run("exiftool", "-overwrite_original", "-XMP:Title=Reeds", save("a.jpg", picture()))
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes().replace(b"Reeds", bytes(5)))
    assert "XMP is damaged" in convert("a.jpg", "b.jpg")
    assert b"xmpmeta" not in Path("b.jpg").read_bytes()


def test_16_bits_survive_an_element_that_only_moves_pixels():
    image = picture(channels=4, dtype=np.uint16)
    assert convert(save("in.png", image), "out.png", chain="videoflip method=clockwise") == ""
    assert_same(load("out.png"), np.rot90(image, -1))
    assert "videobalance takes only 8 bits" in convert(
        "in.png", "out.png", chain="videobalance hue=0.1"
    )


def test_avif_alpha_in_limited_range():
    alpha = np.tile(np.repeat(np.uint8([0, 128, 255]), 32), (32, 1))
    save("alpha.png", alpha)
    inputs = "-f lavfi -i color=red:s=96x32:d=0.04 -i alpha.png -map 0 -map 1"
    limited = "-filter:v:1 lut=c0=16+val*219/255,setrange=tv -cpu-used 8 -crf 0 in.avif"
    run("ffmpeg", "-v", "error", *inputs.split(), *limited.split())
    assert abs(as_read("in.avif")[..., 3] - alpha.astype(int)).max() <= 1


def test_a_matte_in_exr_is_the_alpha():
    image = np.full((40, 256, 3), (40, 200, 30), np.uint8)
    image[10:30] = np.linspace((40, 200, 30), (90, 90, 200), 256)
    save("in.png", image)
    spate("key", "in.png", "matte.exr", "--view", "matte", "--key-color", "#1ec828")
    spate("key", "in.png", "matte.png", "--view", "matte", "--key-color", "#1ec828")
    assert len(np.unique(load("matte.png"))) > 20
    assert np.allclose(load("matte.exr"), load("matte.png") / 255, atol=1e-3)


def test_exr_attributes_and_primaries_are_kept():
    cv2.imwrite("plain.exr", (picture() / 255).astype(np.float32))
    p3 = [0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329]
    shot = "-owner", "Ann", "-timeCode", "01020304", 0, "-focus", 3.5, "-pixelAspectRatio", 2
    run("exrstdattr", "-chromaticities", *p3, *shot, "plain.exr", "in.exr")
    assert convert("in.exr", "out.exr") == ""
    before, after = (run("exrheader", name).stdout for name in ("in.exr", "out.exr"))
    assert after.split("channels (")[1] == before.split("channels (")[1]
    assert convert("in.exr", "out.tif") == "TIFF cannot hold its OpenEXR attributes"
    convert("in.exr", "out.jpg")
    light = (load("in.exr")[..., ::-1] @ P3_TO_SRGB.T)[..., ::-1]
    assert abs((in_srgb("out.jpg") - from_linear(light) * 255).mean((0, 1))).max() < 1


def test_an_exr_is_its_display_window():
    cv2.imwrite("in.exr", np.ones((4, 6, 4), np.float32))
    data = bytearray(Path("in.exr").read_bytes())
    struct.pack_into("<4i", data, data.index(b"displayWindow") + 24, -2, 1, 3, 5)
    Path("in.exr").write_bytes(data)
    assert "outside the display window" in convert("in.exr", "out.png")
    expected = np.zeros((5, 6, 4), np.uint16)
    expected[:3, 2:] = 65535
    assert_same(load("out.png"), expected)


@full_size
@pytest.mark.parametrize("extension", ["jpg", "webp"])
def test_quality_trades_size_for_error(extension):
    image = picture(200, 200)
    save("in.png", image)
    for quality in 20, 90:
        convert("in.png", f"{quality}.{extension}", "--quality", quality)
    low, high = Path(f"20.{extension}"), Path(f"90.{extension}")
    assert 2 * low.stat().st_size < high.stat().st_size
    assert rms(load(low), image) > rms(load(high), image) > 0


@full_size
def test_frames_of_a_sequence_keep_their_colours():
    image = picture(36, 52)
    for number in 1, 2:
        add_png_chunk(save(f"in{number}.png", image), b"cICP", bytes([12, 13, 0, 1]))
    spate("run", "identity", "in%d.png", "out%d.png")
    light = (to_linear(image[..., ::-1] / 255) @ P3_TO_SRGB.T)[..., ::-1]
    assert rms(in_srgb("out2.png"), from_linear(light) * 255) < 1
    spate("run", "identity", "in%d.png", "out.mov", "--codec", "png")
    spate("run", "identity", "out.mov", "first.png")
    assert rms(load("first.png"), from_linear(light) * 255) < 1


def test_an_exr_whose_alpha_is_all_zero_is_not_hidden():
    cv2.imwrite("in.exr", np.full((4, 6, 4), (1, 0, 1, 0), np.float32))
    assert convert("in.exr", "out.png") == "its alpha is 0 everywhere, and was not read"
    assert_same(load("out.png"), np.full((4, 6, 3), (65535, 0, 65535), np.uint16))


def test_an_exr_of_several_parts_is_refused():
    for name in "a.exr", "b.exr":
        cv2.imwrite(name, np.zeros((8, 8, 3), np.float32))
    run("exrmultipart", "-combine", "-i", "a.exr::a", "b.exr::b", "-o", "in.exr")
    assert "it has 2 parts" in failure("in.exr")
