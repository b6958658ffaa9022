"""spate convert and spateconvert, against Pillow, OpenCV and zimg."""

import cv2
import numpy as np
import pytest
from clips import HLG, PQ, decoded, failure, ffmpeg, flat, pattern, pixels, streams
from pictures import add_png_chunk, from_linear
from PIL import Image, ImageOps

from support import assert_same, launch, launch_failure, load, picture, save, spate

FILTERS = {"linear": Image.BILINEAR, "cubic": Image.BICUBIC, "lanczos": Image.LANCZOS}


def converted(image, flags):
    spate("convert", save("in.png", image), "out.png", "--overwrite", *flags.split())
    return load("out.png")


def each_plane(image, function):
    planes = np.atleast_3d(image).astype(np.float32).transpose(2, 0, 1)
    return np.dstack([function(Image.fromarray(plane)) for plane in planes]).squeeze()


def pillow(image, size, method=Image.LANCZOS):
    return each_plane(image, lambda plane: plane.resize(size, method))


def through(frame, described, options="", wanted=""):
    """A frame's bytes through the element. Gives those of the result, and its caps."""
    frame.tofile("in")
    done = launch(
        f"-v filesrc location=in blocksize={frame.nbytes} ! video/x-raw,framerate=25/1,{described}"
        f" ! spateconvert BACKEND {options} ! video/x-raw{wanted and ','}{wanted}"
        " ! filesink location=out"
    )
    caps = [line for line in done.stdout.splitlines() if "filesink0.GstPad:sink" in line]
    return np.fromfile("out", np.uint8), caps[-1]


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize(
    ("channels", "dtype", "size"),
    [(3, np.uint8, (211, 137)), (1, np.uint16, (613, 29)), (3, np.uint16, (3, 400))],
)
def test_resizing_is_pillows(name, channels, dtype, size):
    image = picture(301, 451, channels, dtype)
    result = converted(image, f"--size {size[0]}x{size[1]} --filter {name}")
    top = np.iinfo(dtype).max
    assert abs(result - pillow(image, size, FILTERS[name]).clip(0, top)).max() < 0.5 + top * 1e-6


@pytest.mark.parametrize("size", [(211, 137), (1001, 603)])
def test_nearest_is_pillows(size):
    image = picture(300, 450)
    result = converted(image, f"--size {size[0]}x{size[1]} --filter nearest")
    columns, rows = ((2 * np.arange(n) + 1) * m // (2 * n) for n, m in zip(size, (450, 300)))
    assert_same(result, image[rows][:, columns])
    assert np.mean(result == pillow(image, size, Image.NEAREST)) > 0.98  # apart from ties


@pytest.mark.parametrize(
    ("flags", "method"),
    [("--filter area", cv2.INTER_AREA), ("--filter linear --no-antialias", cv2.INTER_LINEAR)],
)
def test_area_and_plain_linear_are_opencvs(flags, method):
    image = picture(301, 451)
    expected = cv2.resize(image.astype(np.float32), (97, 137), interpolation=method)
    assert abs(converted(image, f"--size 97x137 {flags}") - expected).max() < 0.51


def test_transparent_pixels_give_no_colour():
    image = picture(64, 64, 4)
    image[..., :3] = 40, 200, 90
    image[20:40, 10:50] = 0
    result = converted(image, "--size 41x29")
    assert (result[result[..., 3] > 0, :3] == (40, 200, 90)).all()
    assert abs(result[..., 3] - pillow(image[..., 3], (41, 29)).clip(0, 255)).max() < 0.51


def test_dropping_alpha_lays_the_picture_over_the_background():
    image = picture(channels=4)
    alpha = image[..., 3:] / 255
    assert abs(converted(image, "--pixel-format rgb") - image[..., :3] * alpha).max() < 0.51
    on_white = converted(image, "--background white")[..., :3]
    assert abs(on_white - (image[..., :3] * alpha + 255 * (1 - alpha))).max() < 0.51


def test_a_side_that_is_left_out_keeps_the_shape():
    assert converted(picture(90, 160), "--size 100x").shape == (56, 100, 3)
    assert converted(picture(90, 160), "--size x100 --rotate 90").shape == (100, 56, 3)


def test_fit_and_fill():
    image = picture(90, 160)
    filled = each_plane(image, lambda plane: ImageOps.fit(plane, (50, 61), Image.LANCZOS))
    assert abs(converted(image, "--size 50x61 --mode fill") - filled.clip(0, 255)).max() < 0.51
    fitted = converted(image, "--size 64x64 --mode fit --background #0000ff")
    assert abs(fitted[14:50] - pillow(image, (64, 36)).clip(0, 255)).max() < 0.51
    assert (fitted[:14] == (255, 0, 0)).all() and (fitted[50:] == (255, 0, 0)).all()


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("flip", "axes"), [("none", ()), ("horizontal", 1), ("vertical", 0)])
def test_crop_turn_flip_and_pad_in_that_order(turns, flip, axes):
    image = picture(channels=4, dtype=np.uint16)
    flags = f"--crop-left 3 --crop-bottom 6 --rotate {90 * turns} --flip {flip} --pad-top {turns}"
    expected = np.flip(np.rot90(image[:-6, 3:], -turns), axes)
    assert_same(converted(image, flags), np.pad(expected, [(turns, 0), (0, 0), (0, 0)]))


def test_what_is_cropped_off_does_not_bleed_in():
    image = np.pad(np.full((40, 40), 200, np.uint8), 10)
    sides = " ".join(f"--crop-{side} 10" for side in ("left", "top", "right", "bottom"))
    assert (converted(image, f"{sides} --size 13x77") == 200).all()


def zimg(source, described, filters):
    return decoded(source, f"-f rawvideo {described}", f"-vf {filters} -f rawvideo")


@pytest.mark.parametrize(("site", "location"), [("mpeg2", "left"), ("jpeg", "center")])
@pytest.mark.parametrize(("name", "pix_fmt"), [("I420", "yuv420p"), ("Y444", "yuv444p")])
def test_chroma_stays_in_place(site, location, name, pix_fmt):
    planes = [picture(96, 128, 1), picture(48, 64, 1, seed=1), picture(48, 64, 1, seed=2)]
    frame = np.concatenate([np.pad(plane[8:-8, 8:-8], 8, "edge").ravel() for plane in planes])
    described = f"format=I420,width=128,height=96,colorimetry=bt601,chroma-site={site}"
    result, _ = through(frame, described, "size=88x40", f"format={name}")
    filters = (
        f"zscale=88:40:filter=lanczos:chromalin={location}:chromal={location},format={pix_fmt}"
    )
    expected = np.frombuffer(zimg("in", "-s 128x96 -pix_fmt yuv420p", filters), np.uint8)
    differences = abs(result.astype(int) - expected)
    # zimg mirrors the edges, where Pillow leaves them out.
    assert np.percentile(differences, 97) <= 1 and differences.mean() < 0.15


def test_matrix_range_and_primaries_are_zimgs():
    frame = np.concatenate([picture(32, 64, 1, seed=seed) // 4 + 96 for seed in range(3)])
    described = "format=Y444,width=64,height=32,colorimetry=bt601"
    result, caps = through(frame, described, "matrix=bt709 range=full primaries=p3")
    curve = "tin=iec61966-2-1:t=iec61966-2-1:agamma=0"
    filters = f"zscale=min=170m:m=709:rin=tv:r=pc:pin=170m:p=smpte432:{curve},format=yuv444p"
    expected = np.frombuffer(zimg("in", "-s 64x32 -pix_fmt yuv444p", filters), np.uint8)
    assert abs(result.astype(int) - expected).max() <= 1 and "colorimetry=(string)1:3:" in caps


def hdr_frame():
    return np.dstack(
        [picture(32, 64, 3, np.uint16) // 2 + 8000, np.full((32, 64), 65535, np.uint16)]
    )


@pytest.mark.parametrize(("code", "curve"), [(14, "smpte2084"), (15, "arib-std-b67")])
def test_hdr_to_sdr_is_zimgs(code, curve):
    frame = hdr_frame()
    described = f"format=RGBA64_LE,width=64,height=32,colorimetry=1:1:{code}:7"
    result, caps = through(frame, described, "tone-map=clip", "format=RGB")
    assert "sRGB" in caps
    if curve == "arib-std-b67":
        # zimg's OOTF goes by each channel, and BT.2100's by luminance.
        scene = np.where(
            (x := frame[..., :3] / 65535) > 0.5,
            (np.exp((x - 0.55991073) / 0.17883277) + 0.28466892) / 12,
            x * x / 3,
        )
        light = scene * (scene @ [0.2627, 0.678, 0.0593])[..., None] ** 0.2 * 1000 / 203
        planes, curve = light.astype(np.float32), "linear"
    else:
        planes = (frame[..., :3] / 65535).astype(np.float32)
    planes.transpose(2, 0, 1)[[1, 2, 0]].tofile("planes")
    filters = f"zscale=tin={curve}:pin=2020:p=709:t=iec61966-2-1:npl=203:agamma=0"
    expected = np.frombuffer(zimg("planes", "-s 64x32 -pix_fmt gbrpf32le", filters), np.float32)
    expected = 255 * expected.reshape(3, 32, 64)[[2, 0, 1]].transpose(1, 2, 0).clip(0, 1)
    assert abs(result.reshape(32, 64, 3) - expected).max() < 0.6


def test_highlights_roll_off_to_white_at_the_peak():
    nits = np.array([0, 20, 100, 203, 400, 700, 1000, 4000])
    root = (nits / 10000) ** 0.1593017578125
    signal = ((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root)) ** 78.84375
    frame = np.repeat(np.round(signal * 65535).astype(np.uint16), 4)
    frame[3::4] = 65535
    described = "format=RGBA64_LE,width=8,height=1,colorimetry=1:1:14:7"
    rolled, clipped = (
        through(frame, described, options, "format=RGB")[0][::3]
        for options in ("", "tone-map=clip")
    )
    assert list(rolled[:3]) == list(clipped[:3]) and list(clipped[3:]) == [255] * 5
    assert all(np.diff(rolled[:7].astype(int)) > 0) and list(rolled[6:]) == [255, 255]


@pytest.mark.parametrize("transfer", ["pq", "hlg", "linear"])
def test_sdr_comes_back_from_another_curve(transfer):
    frame = picture(16, 32)
    options = f"transfer={transfer} ! spateconvert BACKEND tone-map=clip"
    result, _ = through(frame, "format=RGB,width=32,height=16", options, "format=RGB")
    assert_same(result, frame.ravel())


def test_downstream_may_choose_the_size_and_the_shape_is_kept():
    frame = np.zeros((576, 720), np.uint8)
    described = "format=GRAY8,width=720,height=576,pixel-aspect-ratio=64/45"
    for options, wanted, size, aspect in [
        ("", "", (720, 576), "64/45"),
        ("rotate=90", "", (576, 720), "45/64"),
        ("", "width=320", (320, 180), "1/1"),
        ("", "pixel-aspect-ratio=1/1", (1024, 576), "1/1"),
        ("size=x360", "", (640, 360), "1/1"),
    ]:
        caps = through(frame, described, options, wanted)[1]
        assert f"width=(int){size[0]}" in caps and f"height=(int){size[1]}" in caps
        assert f"pixel-aspect-ratio=(fraction){aspect}" in caps


@pytest.mark.parametrize("options", ["size=20x40", "size=20x8", "flip=horizontal", "pad-left=4"])
def test_fields_are_not_mixed(options):
    frame = np.zeros((24, 16), np.uint8)
    frame[0::2], frame[1::2] = 100, 160
    described = "format=NV12,width=16,height=16,interlace-mode=interleaved"
    result = through(frame, described, options)[0].reshape(-1, 16 if "flip" in options else 20)
    assert (result[0::2, 4:] == 100).all() and (result[1::2, 4:] == 160).all()


def test_a_grid_is_resized_around_its_gaps():
    grid = picture(60, 80, 1).astype(np.float32) * 1000
    np.save("whole.npy", grid)
    spate("convert", "whole.npy", "out.npy", "--size=33x", "--rotate=180")
    assert np.allclose(np.load("out.npy"), pillow(grid[::-1, ::-1], (33, 25)), atol=0.5)

    np.save("gaps.npy", np.where(np.arange(80) < 40, np.full((60, 80), 7.0), np.nan))
    spate("convert", "gaps.npy", "half.npy", "--size=20x15")
    half = np.load("half.npy")
    assert np.allclose(half[:, :10], 7) and np.isnan(half[:, 10:]).all()


@pytest.mark.parametrize("tags", [HLG, PQ])
def test_an_hdr_clip_stays_hdr_unless_asked(tags):
    ffmpeg(f"{pattern(0.2)} -pix_fmt yuv420p10le -c:v ffv1 {tags} in.mkv")
    spate("convert", "in.mkv", "small.mkv", "--size=48x")
    spate("convert", "in.mkv", "sdr.mp4", "--transfer=sdr")
    small, sdr = streams("small.mkv")[0], streams("sdr.mp4")[0]
    assert (small["height"], small["color_transfer"]) == (32, tags.split()[3])
    assert [sdr[f"color_{key}"] for key in ("transfer", "primaries", "space")] == ["bt709"] * 3
    assert sdr["pix_fmt"] == "yuv420p"


@pytest.mark.parametrize("source", ["yuv420p", "yuv422p10le", "bgr0"])
def test_a_clip_gets_the_range_and_matrix_that_are_asked(source):
    ffmpeg(f"{flat('0xc04080')} -pix_fmt {source} -c:v ffv1 in.mkv")
    spate("convert", "in.mkv", "out.mkv", "--codec=ffv1", "--range=full", "--matrix=bt2020")
    result = streams("out.mkv")[0]
    assert (result["color_range"], result["color_space"]) == ("pc", "bt2020nc")
    assert abs(pixels("out.mkv") - pixels("in.mkv")).max() <= 2


def test_a_clip_gets_the_format_that_is_asked_or_an_error():
    ffmpeg(f"{pattern(0.2)} -pix_fmt yuv420p -c:v ffv1 in.mkv")
    assert "--pixel-format" in failure("convert", "in.mkv", "out.mp4", "--pixel-format=i444")
    spate("convert", "in.mkv", "out.mkv", "--codec=ffv1", "--pixel-format=i444")
    assert streams("out.mkv")[0]["pix_fmt"] == "yuv444p"
    spate("run", "spateconvert transfer=pq", "in.mkv", "hdr.mp4")
    result = streams("hdr.mp4")[0]
    assert (result["pix_fmt"], result["color_transfer"]) == ("yuv420p10le", "smpte2084")


@pytest.mark.parametrize("name", ["NV12", "P010_10LE"])
def test_repacking_yuv_loses_nothing(name):
    frame = np.random.default_rng(1).integers(0, 256, 64 * 48, np.uint8)
    options = f"! video/x-raw,format={name} ! spateconvert BACKEND"
    assert_same(through(frame, "format=I420,width=64,height=32", options, "format=I420")[0], frame)


def test_a_clip_is_turned():
    ffmpeg(f"{pattern(0.2)} -pix_fmt yuv444p -c:v ffv1 in.mkv")
    spate("convert", "in.mkv", "out.mkv", "--rotate=90", "--codec=ffv1")
    assert_same(pixels("out.mkv", (64, 96)), pixels("in.mkv", (64, 96), "transpose=clock"))


@pytest.mark.parametrize(
    ("flags", "status", "named"),
    [
        ("--size 640", 2, "--size is '640'"),
        ("--size 0x5", 2, "--size is '0x5'"),
        ("--size 64x --mode fit", 2, "both sides"),
        ("--size 9x9 --filter area --no-antialias", 2, "no-antialias contradicts filter"),
        ("--pixel-format rgb --matrix bt709", 2, "matrix is for YUV"),
        ("--mode fill", 2, "--mode has no effect without --size"),
        ("--crop-left 30 --crop-right 23", 1, "crop-left and crop-right"),
        ("--size 100000x100000", 1, "limit"),
        ("--pixel-format nv12", 1, "--pixel-format"),
        ("--transfer pq", 1, "only a video can have this --transfer"),
    ],
)
def test_bad_options_are_named(flags, status, named):
    save("in.png", picture())
    assert named in failure("convert", "in.png", "out.png", *flags.split(), status=status)


@pytest.mark.parametrize(
    ("option", "caps", "named"),
    [
        ("range=full", "format=NV12,colorimetry=bt709", "range contradicts"),
        ("size=100x100", "width=200", "with this size the frames are 100x100"),
        ("pixel-format=rgb", "format=NV12", "pixel-format is RGB"),
    ],
)
def test_caps_that_contradict_an_option_are_named(option, caps, named):
    chain = f"spateconvert BACKEND {option} ! video/x-raw,{caps}"
    assert named in launch_failure(f"videotestsrc ! {chain} ! fakesink", "out")


def test_a_picture_gets_the_format_that_is_asked():
    grey = picture(channels=1)
    assert_same(converted(grey, "--pixel-format rgb"), np.dstack([grey] * 3))
    assert converted(picture(), "--pixel-format rgba64").shape[2] == 4
    save("dark.png", np.full((8, 8, 3), 52, np.uint8))
    add_png_chunk("dark.png", b"gAMA", (100000).to_bytes(4, "big"))
    spate("convert", "dark.png", "grey.png", "--pixel-format=gray8")
    assert abs(load("grey.png") - 255 * from_linear(np.array(52 / 255))).max() < 1


def test_a_clip_stays_interlaced_if_its_rows_do():
    ffmpeg(f"{pattern(0.2)} -vf setfield=tff -pix_fmt yuv420p -c:v ffv1 -field_order tt in.mkv")
    spate("convert", "in.mkv", "out.mkv", "--codec=ffv1", "--crop-left=8", "--crop-top=4")
    assert streams("out.mkv")[0]["field_order"] != "progressive"
    assert_same(pixels("out.mkv", (88, 60)), pixels("in.mkv", (88, 60), "crop=88:60:8:4"))
