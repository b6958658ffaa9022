"""Light past white through blur, morph, convert, warp and composite, and masks of HDR video."""

import cv2
import numpy as np
import pytest
from clips import PQ, failure, ffmpeg, pattern, streams
from pictures import bt2390, from_linear, to_linear

from support import launch, load, save, spate

SQUARE = np.ones((5, 5), np.uint8)
SHIFT = np.array([[1, 0, 3.25], [0, 1, -2.5]])


def lamp(channels=3):
    light = np.random.default_rng(1).uniform(0.05, 0.9, (40, 60, channels)).astype("f4")
    light[18:22, 28:32, :3] = 200, 120, 60
    if channels == 4:
        light[..., :3] *= light[..., 3:]
    return light


def result(subcommand, *arguments, out="out.exr"):
    spate(subcommand, *arguments, out, "--overwrite")
    return load(out)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("command", "oracle"),
    [
        ("blur --sigma=3", lambda a: cv2.GaussianBlur(a, (0, 0), 3)),
        ("blur --median=5", lambda a: cv2.medianBlur(a, 5)),
        ("morph --mode=erode --size=5", lambda a: cv2.erode(a, SQUARE)),
        ("morph --size=5", lambda a: cv2.dilate(a, SQUARE)),
        ("convert --rotate=90", lambda a: np.rot90(a, -1)),
        (
            "convert --size=12x8 --filter=area",
            lambda a: cv2.resize(a, (12, 8), interpolation=cv2.INTER_AREA),
        ),
        ("convert --pad-left=2", lambda a: np.pad(a, ((0, 0), (2, 0), (0, 0)))),
        ("warp --matrix=1,0,3.25,0,1,-2.5", lambda a: cv2.warpAffine(a, SHIFT, (60, 40))),
    ],
)
def test_exr_is_filtered_as_light(command, oracle, channels):
    light = lamp(channels)
    assert_close(result(*command.split(), save("in.exr", light)), oracle(light))


def test_filters_that_keep_alpha_take_straight_light():
    light = lamp(4)
    alpha = light[..., 3:]
    straight = light[..., :3] / alpha
    save("in.exr", light)
    expected = cv2.morphologyEx(straight, cv2.MORPH_TOPHAT, SQUARE) * alpha
    actual = result("morph", "--mode=top-hat", "--size=5", "in.exr")
    assert_close(actual, np.dstack([expected, alpha]))
    sharp = np.maximum(2 * straight - cv2.GaussianBlur(straight, (0, 0), 2), 0) * alpha
    assert_close(result("blur", "--unsharp=1", "in.exr"), np.dstack([sharp, alpha]))
    assert_close(result("blur", "--bilateral=10", "in.exr")[18:22, 28:32], light[18:22, 28:32])


def test_a_lamp_gets_no_dark_rim():
    small = result("convert", "--size=20x", save("in.exr", lamp()))
    assert small.min() > 0.2 and small.max() > 50


def test_colours_around_light_are_linear():
    save("in.exr", lamp())
    color = to_linear(np.array([0x20, 0x40, 0x80]) / 255)
    assert_close(result("convert", "--pad-top=1", "--background=#804020", "in.exr")[0, 0], color)
    assert_close(result("warp", "--zoom=0.5", "--border-color=#804020", "in.exr")[0, 0], color)


def test_layers_are_blended_as_light():
    light = lamp()
    layer = np.random.default_rng(2).integers(0, 256, (40, 60, 4), np.uint8)
    color, alpha = to_linear(layer[..., :3] / 255), layer[..., 3:] / 255 * 0.5
    actual = result("composite", save("in.exr", light), save("layer.png", layer), "--alpha=0.5")
    assert_close(actual, color * alpha + light * (1 - alpha))

    expected = color.copy()
    expected[:6, 5:17] = cv2.resize(light, (12, 8), interpolation=cv2.INTER_AREA)[2:]
    flags = "--xpos=5", "--ypos=-2", "--width=12", "--height=8", "--filter=area"
    assert_close(result("composite", save("base.png", layer[..., :3]), "in.exr", *flags), expected)


def test_what_would_lose_light_is_refused():
    save("f1.exr", lamp())
    for element in "spateblur", "spatemorph", "spateconvert size=30x", "spatewarp rotate=5":
        assert "the chain would lose" in failure("run", element, "f1.exr", "out.exr")
    for chain in "videoscale ! video/x-raw,width=8", "gaussianblur", "rotate angle=1":
        assert "the chain would lose" in failure("run", chain, "f1.exr", "out.exr")
    assert "give their folder" in failure("blur", "f%d.exr", "out%d.exr")
    assert "past white" in failure("convert", "f1.exr", "out.exr", "--pixel-format=gray16")


def with_nan(channels=3):
    light = np.full((40, 60, channels), 0.5, "f4")
    light[10:14, :4] = light[20:22, 30:32, 1] = light[30:32, 50:52, -1] = np.nan
    return light


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("command", "oracle"),
    [
        ("run identity", lambda a: a),
        ("blur --sigma=3", lambda a: a),
        ("blur --unsharp=1", lambda a: a),
        ("morph --mode=erode", lambda a: a),
        ("convert --rotate=90", lambda a: np.rot90(a, -1)),
        ("convert --size=30x --filter=area", lambda a: a[::2, ::2]),
        ("convert --pad-left=2", lambda a: np.pad(a, ((0, 0), (2, 0), (0, 0)))),
        ("warp --matrix=1,0,3,0,1,0", lambda a: np.pad(a, ((0, 0), (3, 0), (0, 0)))[:, :60]),
    ],
)
def test_nan_stays_and_does_not_spread(command, oracle, channels):
    light = with_nan(channels)
    assert_close(result(*command.split(), save("in.exr", light)), oracle(light))


def test_nan_shows_only_where_it_has_a_share():
    light = with_nan()
    layer = np.zeros((40, 60, 4), np.uint8)
    layer[:12] = 255
    actual = result("composite", save("in.exr", light), save("layer.png", layer))
    assert_close(actual, np.where(layer[..., 3:], 1, light))
    assert_close(result("composite", save("base.png", layer[..., :3]), "in.exr"), light)


def test_nan_is_not_lost_unnoticed():
    save("f1.exr", with_nan())
    assert "it has NaN" in failure("blur", "f%d.exr", "out%d.exr")
    for chain in "spateblur", "videoflip method=clockwise":
        assert "it has NaN" in failure("run", chain, "f1.exr", "out.exr")
    assert "NaN is taken as 0" in spate("blur", "f1.exr", "out.png").stderr


def test_convert_tone_maps_pictures_as_asked():
    light = np.tile(np.geomspace(0.01, 4, 64)[:, None], (16, 1, 3)).astype("f4")
    save("in.exr", light)
    to_pq = "zscale=tin=linear:pin=709:t=smpte2084:p=2020:m=2020_ncl:r=tv:npl=203"
    ffmpeg(f"-i in.exr -vf {to_pq},format=yuv444p10le {PQ} -c:v ffv1 pq.mkv")
    for option, expected in ("tone-map=clip", light), ("peak=10000", bt2390(light, 10000 / 203)):
        for command in ("convert", f"--{option}"), ("run", f"spateconvert {option}"):
            for source in "in.exr", "pq.mkv":
                actual = result(*command, source, out="out.png") / 65535
                assert abs(np.atleast_3d(actual) - from_linear(expected)).max() < 0.02, (
                    command,
                    source,
                )


@pytest.mark.parametrize(
    "command",
    [
        "threshold",
        "sobel",
        "canny",
        "key --view=matte",
        "run spateblur!spatethreshold",
        "run spatesobel!spateconvert",
    ],
)
def test_a_mask_of_hdr_is_sdr(command):
    ffmpeg(f"{pattern(0.1)} -pix_fmt yuv420p10le -c:v ffv1 {PQ} in.mkv")
    spate(*command.split(), "in.mkv", "out.mp4")
    tags = streams("out.mp4")[0]
    assert [tags[f"color_{key}"] for key in ("transfer", "primaries", "space")] == ["bt709"] * 3


def test_a_mask_is_what_the_last_conversion_makes_it():
    ffmpeg(f"{pattern(0.1)} -pix_fmt yuv420p10le -c:v ffv1 in.mkv")
    to_pq = "spateconvert transfer=pq"
    for chain, tag in (f"{to_pq} ! spatesobel", "bt709"), (f"spatesobel ! {to_pq}", "smpte2084"):
        spate("run", chain, "in.mkv", "out.mkv", "--codec=ffv1", "--overwrite")
        assert streams("out.mkv")[0]["color_transfer"] == tag


@pytest.mark.parametrize(
    ("element", "source", "downstream", "colorimetry"),
    [
        ("spatesobel", "bt2100-pq", "", "bt709"),
        ("spatecanny", "bt2100-hlg", ",format=NV12", "bt709"),
        ("spatethreshold", "bt2100-pq", ",format=RGBA64_LE", "sRGB"),
        ("spatethreshold", "bt2100-pq", ",colorimetry=bt709", "bt709"),
        ("spatechromakey view=matte", "bt2100-hlg", ",format=P010_10LE", "bt709"),
        ("spatesobel", "bt2100-pq", ",colorimetry=bt2100-pq", "bt2100-pq"),
        ("spateblur", "bt2100-pq", "", "bt2100-pq"),
    ],
)
def test_the_caps_of_a_mask_of_hdr_are_sdr(element, source, downstream, colorimetry):
    caps = f"format=P010_10LE,colorimetry={source},content-light-level=(string)1000:400"
    done = launch(
        f"-v videotestsrc num-buffers=1 ! video/x-raw,{caps} ! {element} BACKEND"
        f" ! video/x-raw{downstream} ! fakesink"
    )
    (line,) = (line for line in done.stdout.splitlines() if "fakesink0.GstPad:sink: caps" in line)
    assert f"colorimetry=(string){colorimetry}" in line
    assert "2100" in colorimetry or "content-light-level" not in line


def test_arrays_that_are_not_taken_get_advice():
    np.save("grid.npy", np.zeros((4, 4)))
    assert "spate colormap" in failure("convert", "grid.npy", "out.png", status=2)
    np.save("cube.npy", np.zeros((4, 4, 3)))
    assert "too many axes" in failure("blur", "cube.npy", "out.npy")
    assert "spaterastersrc" in failure("blur", save("dem.tif", np.zeros((4, 4), "i2")), "out.tif")
