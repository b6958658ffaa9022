"""The encoder, against OpenJPEG, Grok and the standard's syntax."""

import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import PQ, failure, ffmpeg, flat, pattern, streams
from clips import decoded as ffmpeg_decoded
from codestreams import DECODERS, Codestream, boxes, check_cinema, components, decoded, psnr
from pictures import P3_TO_SRGB, warnings
from PIL import Image, ImageCms, PngImagePlugin

from support import (
    DATA,
    files_under,
    full_size,
    launch,
    launch_failure,
    load,
    picture,
    run,
    save,
    spate,
)

SRGB_TO_XYZ = np.array(
    [[0.412391, 0.357584, 0.180481], [0.212639, 0.715169, 0.072192], [0.019331, 0.119195, 0.950532]]
)


def save_rgb(path, image):
    return save(path, image if image.ndim == 2 else image[..., [2, 1, 0, 3][: image.shape[2]]])


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max + 1, shape, dtype)


def srgb_light(signal):
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)


def xyz_codes(light):
    return 4095 * (light @ SRGB_TO_XYZ.T * 48 / 52.37).clip(0) ** (1 / 2.6)


def worst_for_the_wavelets():
    """Signs that match the 5/3 and 9/7 filters' taps, in colours as far apart as can be."""
    signs = np.resize([1, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0], 96)
    matched = np.equal.outer(signs, np.repeat(signs, 2)[:96])
    return np.dstack([matched, ~matched, matched]).astype(np.uint16) * 65535


def test_lossless_comes_back_exactly():
    sizes = [(1, 1), (1, 70), (67, 1), (2, 3), (64, 64), (65, 129), (33, 1030), (515, 31)]
    sources = {"flat": np.full((40, 50), 128, np.uint8), "worst": worst_for_the_wavelets()}
    for i, size in enumerate(sizes):
        dtype, channels = (np.uint8, np.uint16)[i % 2], (1, 3, 4)[i % 3]
        sources[f"smooth{i}"] = picture(*size, channels, dtype, seed=i)
        sources[f"noise{i}"] = noise(*size, 3 + i // 4, dtype=dtype)
    for name, image in sources.items():
        save_rgb(f"in/{name}.png", image)
    spate("j2k", "in", "out")
    spate("convert", "out", "back")
    for name, image in sources.items():
        assert Codestream.read(f"out/{name}.j2c").is_reversible
        for decoder in DECODERS:
            assert np.array_equal(decoded(f"out/{name}.j2c", decoder), np.atleast_3d(image)), name
        assert np.array_equal(load(f"back/{name}.png"), load(f"in/{name}.png")), name


@pytest.mark.parametrize("bits", [9, 12, 15])
def test_depths_keep_their_own_numbers(bits):
    image = noise(30, 41, 3, dtype=np.uint16) >> 16 - bits
    spate("j2k", save_rgb("low.png", image), "low.jp2", "--input-bits", bits)
    assert Codestream.read("low.jp2").components == [(bits, 1, 1)] * 3
    assert np.array_equal(decoded("low.jp2"), image)
    spate("j2k", "low.jp2", "again.j2c")
    assert np.array_equal(decoded("again.j2c"), image)
    full = noise(30, 41, dtype=np.uint16)
    spate("j2k", save("full.png", full), "full.j2c", "--depth", bits)
    assert abs(decoded("full.j2c")[..., 0] - full / 65535 * (2**bits - 1)).max() < 0.51


def test_grey_with_alpha_has_two_components():
    image = noise(20, 31, 2)
    Image.fromarray(image, "LA").save("a.png")
    spate("j2k", "a.png", "a.jp2")
    spate("convert", "a.jp2", "back.png")
    for path in "a.jp2", "back.png":
        assert np.array_equal(Image.open(path), image)


def test_flat_pictures_that_fit_lose_nothing():
    """All of a flat block's coefficients err alike, so an early pass can look the best."""
    levels = 0, 77
    for level in levels:
        image = np.full((1080, 512), level, np.uint8)
        image[500:509, 250:259] = 255 - level
        save(f"in/{level}.png", image)
    spate("j2k", "in", "out", "--profile", "cinema2k", "--xyz")
    for level in levels:
        expected = load(f"in/{level}.png")[..., None] / 255 * 4095
        assert abs(decoded(f"out/{level}.j2c") - expected).max() < 2


def test_lossy_keeps_within_any_size_and_decodes():
    for i, size in enumerate([(1, 300), (97, 131), (300, 451), (70, 1100), (530, 33)]):
        save(f"in/{i}.png", picture(*size, (3, 1, 3, 4, 3)[i], seed=i))
    save_rgb("in/worst.png", worst_for_the_wavelets())
    last = {}
    for size in 260, 1500, 9000, 10**6:
        spate("j2k", "in", size, "--profile", "lossy", "--bytes", size)
        for source in Path("in").iterdir():
            made, image = Path(f"{size}/{source.stem}.j2c"), np.atleast_3d(load(source))
            image = image[..., [2, 1, 0, 3][: image.shape[2]]] if image.shape[2] > 1 else image
            ours, other = (decoded(made, decoder) for decoder in DECODERS)
            assert made.stat().st_size <= size and abs(ours - other).max() <= 1
            error = np.mean((ours - image) ** 2) * (255 / np.iinfo(image.dtype).max) ** 2
            assert error <= last.get(source, np.inf)
            last[source] = error
    assert max(last.values()) < 0.01


def beside_openjpeg(image, ratio):
    """Our PSNR less OpenJPEG's, in no more bytes than it took."""
    source = save_rgb("a.ppm" if image.ndim == 3 else "a.pgm", image)
    run("opj_compress", "-i", source, "-o", "theirs.j2k", "-I", "-r", ratio)
    run("opj_decompress", "-i", "theirs.j2k", "-o", f"theirs{source.suffix}")
    size = Path("theirs.j2k").stat().st_size
    spate("j2k", source, "ours.j2c", "--profile", "lossy", "--bytes", size, "--overwrite")
    assert Path("ours.j2c").stat().st_size <= size
    top = np.iinfo(image.dtype).max
    theirs = psnr(np.atleast_3d(load(f"theirs{source.suffix}")), load(source), top)
    return psnr(decoded("ours.j2c"), image, top) - theirs


def drawing():
    """Its planes take far fewer bytes than their counts of ones suggest."""
    image = np.full((384, 512), 255, np.uint8)
    image[::2, :256], image[200:, 300::4] = 0, 90
    return cv2.putText(image, "Spate", (270, 120), cv2.FONT_HERSHEY_SIMPLEX, 2.5, 30, 4)


@pytest.mark.parametrize(
    ("image", "ratio"),
    [(picture(300, 400), 30), (picture(200, 333, 1, np.uint16), 6), (drawing(), 40)],
    ids=["colour", "deep", "drawing"],
)
def test_as_good_as_openjpeg(image, ratio):
    assert beside_openjpeg(image, ratio) > -0.2


@pytest.mark.real_files
@pytest.mark.parametrize("name", ["astronaut", "camera", "chelsea", "coffee"])
def test_photos_are_as_good_as_openjpegs(name):
    image = np.asarray(Image.open(DATA / f"images/photos/{name}.png"))
    assert min(beside_openjpeg(image, ratio) for ratio in (8, 60)) > -0.2
    spate("j2k", DATA / f"images/photos/{name}.png", "exact.j2c")
    assert np.array_equal(decoded("exact.j2c"), np.atleast_3d(image))


@pytest.mark.parametrize(("dtype", "quality"), [("u1", 30), ("u1", None), ("u1", 56), ("u2", 70)])
def test_a_quality_is_the_psnr(dtype, quality):
    image = picture(256, 300, 3, dtype)
    flags = ("--quality", quality) if quality else ()
    spate("j2k", save_rgb("a.png", image), "a.j2c", "--profile", "lossy", *flags)
    assert -0.3 < psnr(decoded("a.j2c"), image, np.iinfo(dtype).max) - (quality or 45) < 1


def tiled_noise(height, width):
    """Thousands of blocks that are all alike, and so gain the same for each byte."""
    return np.tile(noise(64, 64, 3), (height // 64 + 1, width // 64 + 1, 1))[:height, :width]


@pytest.mark.parametrize(
    ("make", "is_4k", "fps"),
    [
        (lambda: noise(1080, 400, 3), False, 48),
        pytest.param(lambda: noise(400, 4096, 3), True, 24, marks=full_size),
        pytest.param(lambda: noise(600, 2048, dtype=np.uint16), False, 24, marks=full_size),
        pytest.param(lambda: tiled_noise(1080, 960), False, 25, marks=full_size),
    ],
    ids=["48 fps", "4K", "grey", "tiled"],
)
def test_noise_fills_a_cinema_frame_and_no_more(make, is_4k, fps):
    image = make()
    source = save("a.pgm" if image.ndim == 2 else "a.ppm", image)
    spate("j2k", source, "a.j2c", "--profile", f"cinema{2 + 2 * is_4k}k", "--fps", fps)
    frame, component = check_cinema("a.j2c", is_4k, fps)
    assert frame > 0.95 and (component > 0.95 or image.ndim == 3)
    ours, other = (decoded("a.j2c", decoder) for decoder in DECODERS)
    assert abs(ours - other).max() <= 1


def patches(width=96, height=1080):
    colors = [(1, 1, 1), (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0.5, 0.3, 0.1)]
    return np.repeat(np.repeat(np.array(colors)[:, None], height // 6, 0), width, 1)


def middles(image):
    return image[image.shape[0] // 12 :: image.shape[0] // 6, image.shape[1] // 2].astype(float)


@pytest.mark.parametrize(
    ("flags", "codes"),
    [
        ((), lambda signal: xyz_codes(srgb_light(signal))),
        (("--gamma", 2.4), lambda signal: xyz_codes(signal**2.4)),
        (("--xyz",), lambda signal: 4095 * signal),
    ],
    ids=["sRGB", "gamma", "xyz"],
)
def test_cinemas_colours(flags, codes):
    signal = patches(96, 2160)
    save_rgb("a.png", np.round(65535 * signal).astype("u2"))
    spate("j2k", "a.png", "a.j2c", "--profile", "cinema4k", *flags)
    check_cinema("a.j2c", True)
    assert abs(middles(decoded("a.j2c")) - codes(middles(signal))).max() < 1.5
    if not flags:
        # White, as SMPTE EG 432-1 gives it for D65.
        assert list(middles(decoded("a.j2c"))[0]) == [3883, 3960, 4092]


BT2020_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def pq_light(signal):
    root = signal ** (1 / 78.84375)
    return ((root - 0.8359375) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125) * 1e4 / 203


@pytest.mark.parametrize(
    ("primaries", "transfer", "light"),
    [
        ("smpte431", "smpte428", lambda signal: P3_TO_SRGB @ signal**2.6),
        ("bt709", "gamma22", lambda signal: signal**2.2),
        ("bt2020", "smpte2084", lambda signal: BT2020_TO_SRGB @ pq_light(signal)),
        ("film", "bt709", None),
    ],
)
@pytest.mark.usefixtures("few_plugins")
def test_a_videos_tags_choose_its_xyz(primaries, transfer, light):
    tags = f"-color_primaries {primaries} -color_trc {transfer}"
    clip = ffmpeg(f"{flat('0x705038', 0.04, '64x1080')} -c:v ffv1 -pix_fmt bgr0 {tags} a.mkv")
    if not light:
        assert "cannot be converted" in failure("j2k", clip, "a.j2c", "--profile", "cinema2k")
        return
    spate("j2k", clip, "a.j2c", "--profile", "cinema2k")
    expected = xyz_codes(light(np.array([0x70, 0x50, 0x38]) / 255))
    assert abs(decoded("a.j2c") - expected).max() < 2


def p3_profile():
    """From a PNG that gives Display P3's primaries."""
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000))
    Image.new("RGB", (8, 8)).save("tagged.png", pnginfo=chunks)
    spate("convert", "tagged.png", "profiled.tif")
    return Image.open("profiled.tif").info["icc_profile"]


def test_a_colour_profile():
    image, profile = np.round(255 * patches()).astype("u1"), p3_profile()
    Image.fromarray(image).save("p3.png", icc_profile=profile)
    spate("j2k", "p3.png", "cinema.j2c", "--profile", "cinema2k")
    expected = xyz_codes(srgb_light(middles(image) / 255) @ P3_TO_SRGB.T)
    assert (
        abs((middles(decoded("cinema.j2c")) / 4095) ** 2.6 - (expected / 4095) ** 2.6).max() < 0.005
    )

    spate("j2k", "p3.png", "p3.jp2")
    header = dict(boxes(dict(boxes(Path("p3.jp2").read_bytes()))["jp2h"]))
    assert header["colr"] == b"\2\0\0" + profile and np.array_equal(decoded("p3.jp2"), image)
    spate("convert", "p3.jp2", "back.png")
    assert Image.open("back.png").info["icc_profile"] == profile
    assert "write a .jp2" in failure("j2k", "p3.png", "p3.j2c")
    assert "converted to sRGB" in warnings("j2k", "p3.png", "p3.j2c", "--profile", "lossy")
    assert middles(decoded("p3.j2c"))[5] == pytest.approx([136, 73, 3], abs=5)

    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(image).save("srgb.png", icc_profile=srgb)
    assert not warnings("j2k", "srgb.png", "srgb.j2c")
    assert np.array_equal(decoded("srgb.j2c"), image)


def test_a_jp2_keeps_alpha_and_metadata_within_its_size():
    save("a.png", picture(90, 120, 4))
    run("exiftool", "-q", "-overwrite_original", "-EXIF:Artist=Ann", "-XMP:Title=Harbour", "a.png")
    spate("j2k", "a.png", "a.jp2", "--profile", "lossy", "--bytes", "9k")
    assert 8000 < Path("a.jp2").stat().st_size <= 9000 and Image.open("a.jp2").mode == "RGBA"
    run("grk_decompress", "-i", "a.jp2", "-o", "grok.png")
    spate("convert", "a.jp2", "back.png")
    assert abs(load("back.png").astype(int) - load("grok.png")).max() <= 1
    for path in "a.jp2", "back.png":
        assert run("exiftool", "-s3", "-Artist", "-Title", path).stdout.split() == [
            "Ann",
            "Harbour",
        ]
    assert "left out: EXIF, XMP" in warnings("j2k", "a.png", "a.j2c")
    assert not warnings("j2k", "a.png", "flat.j2c", "--no-alpha", "--strip-metadata")
    bgra = load("a.png").astype(float)
    assert abs(decoded("flat.j2c") - bgra[..., 2::-1] * bgra[..., 3:] / 255).max() < 0.51


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("b.j2c --profile cinema2k", 1, "spate convert --size 1998x1080 --mode fit"),
        ("b.j2c --profile cinema4k --fps 48", 2, "at most 30"),
        ("b.j2c --bytes 9k", 2, "profile=lossy"),
        ("b.j2c --profile lossy --bytes 40", 1, "headers alone take"),
        ("b.j2c --profile lossy --gamma 2.4", 2, "only for the cinema"),
        ("b.j2c --depth 4", 2, "8 to 16"),
        ("b.png", 2, "j2c, j2k, jpc or jp2"),
    ],
)
def test_refusals(flags, status, words):
    assert words in failure("j2k", save("a.png", picture()), *flags.split(), status=status)


def test_the_advice_for_a_wrong_size_works():
    advice = failure("j2k", save("a.png", picture(40, 96)), "a.j2c", "--profile", "cinema2k")
    spate("convert", "a.png", "fit.tif", *advice.split("spate convert ")[1].split()[:4])
    spate("j2k", "fit.tif", "a.j2c", "--profile", "cinema2k", "--quality", 40)
    assert check_cinema("a.j2c", False)[0] < 0.5 and Codestream.read("a.j2c").height == 858


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p10le", "yuv444p12le", "gbrp10le"])
@pytest.mark.usefixtures("few_plugins")
def test_lossless_video_keeps_its_samples(layout):
    clip = ffmpeg(f"{pattern(0.12, '70x38')} -c:v ffv1 -pix_fmt {layout} a.mkv")
    assert json.loads(spate("j2k", clip, "out/", "--json").stdout)["frames"] == 3
    assert files_under("out") == [f"a_00000{i}.j2c" for i in (1, 2, 3)]
    # The other decoders would turn subsampled components into RGB.
    back = ffmpeg_decoded("out/a_%06d.j2c", "-f image2 -c:v jpeg2000", "-f rawvideo")
    if order := {"gbrp10le": [1, 2, 0], "yuv444p12le": [0, 1, 2]}.get(layout):
        planes = np.array([components(f"out/{name}") for name in files_under("out")])
        back = planes[:, order].astype("<u2").tobytes()
    assert back == ffmpeg_decoded(clip, "", "-f rawvideo")


@pytest.mark.parametrize("tags", ["-colorspace bt709", PQ], ids=["BT.709", "PQ"])
@pytest.mark.parametrize("profile", ["lossless", "lossy"])
@pytest.mark.usefixtures("few_plugins")
def test_a_videos_frames_come_back_in_its_colours(tags, profile):
    source = "-f lavfi -i color=0x806040:s=32x32:d=0.04 -c:v ffv1 -pix_fmt yuv420p10le"
    clip = ffmpeg(f"{source} {tags} a.mkv")
    spate("j2k", clip, "a.j2c", "--profile", profile, *["--quality", 80] * (profile == "lossy"))
    spate("convert", "a.j2c", "back.png")
    spate("run", "identity", clip, "frame.png")
    spate("tensor", "back.png", "back.npy", "--size", "32x32", "--layout", "nhwc")
    assert abs(np.load("back.npy") - load("frame.png")[..., ::-1] / 65535).max() < 0.015


@pytest.mark.parametrize("layout", ["yuv422p16le", "yuva444p10le"])
@pytest.mark.usefixtures("few_plugins")
def test_other_videos_are_coded_as_deep_rgb(layout):
    clip = ffmpeg(f"{flat('0x8060a0@0.5', 0.04)} -c:v ffv1 -pix_fmt {layout} a.mkv")
    spate("j2k", clip, "a.j2c")
    color = [0x80, 0x60, 0xA0, 0x7F][: 3 + ("yuva" in layout)]
    assert abs(decoded("a.j2c") / 257 - color).max() < 1


@pytest.mark.usefixtures("few_plugins")
def test_a_video_and_numbered_pictures_for_cinema():
    clip = ffmpeg(
        "-f lavfi -i nullsrc=s=320x1080:r=48:d=0.04,noise=alls=100:allf=u -c:v ffv1 a.mkv"
    )
    spate("j2k", clip, "f_%02d.j2c", "--profile", "cinema2k")
    assert min(check_cinema(f"f_0{i}.j2c", False, 48)[0] for i in (1, 2)) > 0.95
    for i in range(5, 9):
        save(f"in/p{i}.png", np.full((1080, 64), 30 * i, np.uint8))
    spate(
        "j2k",
        "in/p%d.png",
        "out/%d.j2c",
        "--profile",
        "cinema2k",
        "--start",
        0.04,
        "--duration",
        0.08,
    )
    assert files_under("out") == ["6.j2c", "7.j2c"]
    assert abs(decoded("out/7.j2c") - xyz_codes(srgb_light(np.full(3, 210 / 255)))).max() < 1.5


@pytest.mark.parametrize(
    ("muxer", "name", "layout"),
    [("mxfmux", "a.mxf", "RGB"), ("mj2mux", "a.mj2", "I420"), ("avimux", "a.avi", "GRAY8")],
)
def test_muxers_take_the_element(muxer, name, layout):
    source = f"videotestsrc num-buffers=3 ! video/x-raw,format={layout},width=96,height=64"
    launch(
        f"{source} ! tee name=t ! queue ! spatej2kenc BACKEND ! {muxer} ! filesink location={name}"
        " t. ! queue ! filesink location=frames.raw async=false"
    )
    assert streams(name)[0]["codec_name"] == "jpeg2000"
    assert ffmpeg_decoded(name, "", "-f rawvideo") == Path("frames.raw").read_bytes()


def test_the_elements_three_forms():
    source = "videotestsrc num-buffers=1 pattern=snow ! video/x-raw,format=NV12,width=99,height=65"
    for form in "x-jpc", "x-j2c", "jp2":
        encoder = "spatej2kenc BACKEND profile=lossy bytes=2000"
        launch(f"{source} ! {encoder} ! image/{form} ! filesink location={form}")
        assert 1500 < Path(form).stat().st_size <= 2000
    ((kind, boxed),) = boxes(Path("x-j2c").read_bytes())
    Path("unboxed").write_bytes(boxed)
    assert kind == "jp2c" and {decoded(f).shape for f in ("x-jpc", "unboxed", "jp2")} == {
        (65, 99, 3)
    }
    launch(f"{source} ! spatej2kenc BACKEND ! jpeg2000parse ! openjpegdec ! fakesink")
    wrong = f"{source} ! spatej2kenc BACKEND profile=cinema2k ! multifilesink location=wrong"
    assert "--mode fit" in launch_failure(wrong, "wrong")
