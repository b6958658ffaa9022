"""spate math and spatemath, and random expressions against NumPy in doubles."""

import random
from pathlib import Path

import numpy as np
import pytest
import rasters
from osgeo import gdal, osr
from pictures import add_png_chunk

from support import (
    assert_same,
    launch,
    launch_failure,
    load,
    make_clip,
    picture,
    save,
    spate,
    video_frames,
)

# Each is our text, and NumPy's function. NaN, which NumPy's conditions ignore, is added later.
FUNCTIONS = {
    "({} + {})": np.add,
    "({} - {})": np.subtract,
    "({} * {})": np.multiply,
    "({} / {})": np.divide,
    "({} % {})": np.mod,
    "({} ^ {})": np.power,
    "({} ^ 3)": lambda a: a**3,
    "(-{})": np.negative,
    "(!{})": np.logical_not,
    "({} < {})": np.less,
    "({} <= {})": np.less_equal,
    "({} > {})": np.greater,
    "({} >= {})": np.greater_equal,
    "({} == {})": np.equal,
    "({} != {})": np.not_equal,
    "({} && {})": np.logical_and,
    "({} || {})": np.logical_or,
    "({} > 0.5 ? {} : {})": lambda a, b, c: np.where(a > 0.5, b, c),
    "min({}, {})": np.minimum,
    "max({}, {}, {})": lambda a, b, c: np.maximum(np.maximum(a, b), c),
    "clamp({}, {}, {})": np.clip,
    "mix({}, {}, {})": lambda a, b, share: a + share * (b - a),
    "smoothstep(0.2, 0.9, {})": lambda a: (s := np.clip((a - 0.2) / 0.7, 0, 1)) ** 2 * (3 - 2 * s),
    "hypot({}, {})": np.hypot,
    "atan2({}, {})": np.arctan2,
    "asin({})": np.arcsin,
    "acos({})": np.arccos,
    "atan({})": np.arctan,
} | {
    f"{name}({{}})": getattr(np, name)
    for name in [
        "abs",
        "sign",
        "floor",
        "ceil",
        "round",
        "trunc",
        "sqrt",
        "exp",
        "log",
        "log2",
        "log10",
        "sin",
        "cos",
        "tan",
        "tanh",
    ]
}
HEIGHT, WIDTH = 19, 300


def planes_of(image):
    """Red, green, blue and alpha, from OpenCV's order."""
    return np.moveaxis(image[..., [2, 1, 0, 3]] / np.iinfo(image.dtype).max, -1, 0)


def random_leaf(draw, inputs):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    number = round(draw.uniform(0, 3), 3)
    others = {
        "(x / width)": x / WIDTH,
        "(y / height)": y / HEIGHT,
        "gain": -1.25,
        str(number): number,
    }
    if draw.random() < 0.25:
        text = draw.choice(list(others))
        return text, np.full((HEIGHT, WIDTH), others[text])
    which, channel = draw.randrange(3), draw.randrange(5)
    dx, dy = (draw.choice([0, 0, 1, -1, 7, -20, 64]) for _ in "xy")
    planes = inputs[which]
    plane = (
        planes[channel] if channel < 4 else np.tensordot([0.2126, 0.7152, 0.0722], planes[:3], 1)
    )
    name = ["r", "g", "b", "a", "luma"][channel] + ["", "2", "3"][which]
    return f"{name}[{dx},{dy}]", plane[(y + dy).clip(0, HEIGHT - 1), (x + dx).clip(0, WIDTH - 1)]


def random_expression(draw, inputs, depth, noise):
    """The text, and a stack of its values. The first is exact. The others have errors like those of
    floats, and so show the pixels where a jump or a pole makes the answer uncertain."""
    if depth == 0:
        text, value = random_leaf(draw, inputs)
        value = np.stack([value] * 9)
    else:
        form = draw.choice(list(FUNCTIONS))
        parts = [
            random_expression(draw, inputs, draw.randrange(depth), noise)
            for _ in range(form.count("{}"))
        ]
        text = form.format(*(text for text, _ in parts))
        value = FUNCTIONS[form](*(value for _, value in parts)).astype(float)
        for _, operand in parts[: 1 if "?" in form else None]:
            value[np.isnan(operand)] = np.nan
    value = np.where(abs(value) > 3e38, value * np.inf, value)
    value[1:] *= 1 + 1e-6 * noise.choice([-1, 1], (8, 1, 1)) * noise.uniform(0.5, 1, (8, 1, 1))
    return text, value


@pytest.mark.parametrize("seed", range(3))
def test_random_expressions(seed):
    noise, draw = np.random.default_rng(seed), random.Random(seed)
    images = noise.integers(1, 65535, (3, HEIGHT, WIDTH, 4), np.uint16)
    first, second, third = (save(f"{i}.png", image) for i, image in enumerate(images))
    inputs, judged = [planes_of(image) for image in images], []
    for _ in range(15):
        with np.errstate(all="ignore"):
            parts = [random_expression(draw, inputs, 3, noise) for _ in range(4)]
        expr = ", ".join(f"0.5 + {text} / 4" for text, _ in parts)
        flags = ("--second", second, "--third", third, "--values", "gain=-1.25", "--overwrite")
        spate("math", first, "out.png", "--expr", expr, *flags)
        result = load("out.png")
        if result.shape[2] == 3:
            result = np.dstack([result, np.full((HEIGHT, WIDTH), 65535, np.uint16)])
        for (text, values), actual in zip(parts, planes_of(result)):
            levels = np.nan_to_num(0.5 + values / 4).clip(0, 1) * 65535
            is_certain = np.ptp(levels, axis=0) < 0.5
            # By chance, two floats may be equal where the doubles are not.
            assert np.count_nonzero(abs(actual * 65535 - levels[0])[is_certain] > 0.75) <= 2, text
            judged.append(is_certain.mean())
    assert np.mean(judged) > 0.9


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_one_expression_is_grey_and_three_keep_alpha(dtype):
    image, white = picture(channels=4, dtype=dtype), np.iinfo(dtype).max
    r, g, b, _ = planes_of(image)
    spate("math", save("in.png", image), "grey.png", "--expr", "sqrt(r * g) - 0.25 * b")
    assert load("grey.png").dtype == dtype
    assert abs(load("grey.png") - (np.sqrt(r * g) - 0.25 * b).clip(0) * white).max() < 0.52
    spate("math", "in.png", "color.png", "--expr", "1 - r, 1 - g, 1 - b")
    assert_same(load("color.png"), np.dstack([white - image[..., :3], image[..., 3]]))


def test_grey_gains_colour_and_alpha_only_if_asked():
    image = picture(channels=1)
    zero = np.zeros_like(image)
    for command in ("math", "--expr", "0, luma, r"), ("run", "spatemath expr=0,luma,r"):
        spate(*command, save("in.png", image), "out.png", "--overwrite")
        assert_same(
            load("out.png")[..., : None if "math" in command else 3],
            np.dstack([image, image, zero]),
        )
    spate("math", "in.png", "alpha.png", "--expr", "1, 0, 0, r")
    assert_same(load("alpha.png"), np.dstack([zero, zero, zero + 255, image]))


def test_a_deeper_second_picture_keeps_its_depth():
    deep = picture(channels=1, dtype=np.uint16, seed=2)
    spate("math", save("a.png", picture()), "out.png", "--second", save("b.png", deep), "--expr=r2")
    assert_same(load("out.png"), deep)


def test_negative_numbers_are_not_flags_and_values_add_up():
    save("in.png", np.zeros((2, 2), np.uint8))
    flags = ("--values", "k=9;m=-1e3", "--values", "k=-0.2")
    spate("math", "in.png", "out.png", "--expr", "-1e3 / m * -k", *flags)
    assert (load("out.png") == 51).all()


def test_a_mistake_is_wrong_usage():
    save("in.png", picture())
    done = spate("math", "in.png", "out.png", "--expr", "2 * lumma", check=False)
    assert done.returncode == 2 and "column 5" in done.stderr and "mean 'luma'" in done.stderr
    done = spate("math", "in.png", "out.png", "--values", "k=1;" * 100, check=False)
    assert done.returncode == 2 and "399 characters" in done.stderr
    assert "second is not set" in spate("math", "in.png", "o.png", "--expr=r2", check=False).stderr
    assert "column 3" in launch_failure("videotestsrc ! spatemath expr=r+q ! fakesink", "out")


def test_nodata_of_either_picture_stays_nodata_and_does_not_spread():
    first, second = np.full((2, 6, 9), 100, np.uint8)
    first[2, 2], second[4, 6] = 255, 7
    rasters.write("a.tif", first, nodata=255)
    rasters.write("b.tif", second, nodata=7)
    spate("math", "a.tif", "out.tif", "--second", "b.tif", "--expr", "r[1,0] + r2[0,1]")
    assert gdal.Open("out.tif").GetGeoTransform() == gdal.Open("a.tif").GetGeoTransform()
    assert_same(rasters.read("out.tif"), np.where(first != second, 255, 200).astype(np.uint8))
    spate("run", "spatemath expr=r[1,0]", "a.tif", "chain.tif")
    assert_same(rasters.read("chain.tif"), first)
    spate("mix", "a.tif", "mix.tif", "--second", "b.tif")
    assert_same(rasters.read("mix.tif"), np.where(first != second, 255, 100).astype(np.uint8))
    done = spate("run", "spatemath expr=r2 second=b.tif", "a.tif", "other.tif", check=False)
    assert "nodata of b.tif would count as data" in done.stderr


@pytest.mark.parametrize("command", [("math", "--expr=r,g,b/2"), ("run", "spatemath expr=r,g,b/2")])
def test_light_past_white_is_not_lost_in_silence(command):
    save("in.exr", np.full((8, 8, 3), 40, np.float32))
    assert "past white" in spate(*command, "in.exr", "out.exr", check=False).stderr


def test_video_has_time_a_still_and_alpha():
    make_clip("in.mp4", frames=4, size="width=64,height=48", sound=None)
    save("still.png", np.full((48, 64), 40, np.uint8))
    flags = ("--expr", "t * k + r2", "--values", "k=5", "--second", "still.png")
    spate("math", "in.mp4", "out.mkv", "--codec", "ffv1", *flags)
    levels = [frame.mean() for frame in video_frames("out.mkv")]
    np.testing.assert_allclose(levels, 40 + 51 * np.arange(4), atol=2)
    spate("run", "spatemath expr=r,g,b,0.2", "in.mp4", "alpha.mov")
    spate("convert", "alpha.mov", "frame%d.png")
    assert (load(next(Path().glob("frame*.png")))[..., 3] == 51).all()


def test_three_streams():
    frames = np.random.default_rng(1).integers(0, 80, (3, 5, 24, 32), np.uint8)
    pipeline = "spatemath name=m BACKEND expr=r+r2+r3 ! filesink location=out"
    for number, pad in enumerate(["sink", "sink_1", "sink_2"]):
        frames[number, : 5 - number].tofile(f"in{number}")
        pipeline += f" filesrc location=in{number} ! rawvideoparse format=gray8 width=32 height=24"
        pipeline += f" ! m.{pad}"
    launch(pipeline, timeout=30)
    expected = frames[0] + frames[1, [0, 1, 2, 3, 3]] + frames[2, [0, 1, 2, 2, 2]]
    assert_same(np.fromfile("out", np.uint8), expected.ravel())


def test_an_endless_second_stream_takes_the_first_ones_size_and_ends_with_it():
    launch(
        "videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=40,height=24"
        " ! spatemath name=m BACKEND expr=r2 ! filesink location=out"
        " videotestsrc pattern=white ! m.",
        timeout=30,
    )
    assert_same(np.fromfile("out", np.uint8), np.full(3 * 40 * 24, 255, np.uint8))


def test_interlaced_rows_have_the_frames_coordinates():
    launch(
        "videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=8,height=8,"
        "interlace-mode=interleaved ! spatemath BACKEND expr=y/255+height/255"
        " ! video/x-raw,format=GRAY8 ! filesink location=out"
    )
    assert list(np.fromfile("out", np.uint8)[::8]) == list(range(8, 16))


@pytest.mark.parametrize("nodata", [None, 0])
def test_nan_is_a_geotiffs_nodata(nodata):
    band = np.arange(256, dtype=np.uint8).reshape(16, 16)
    rasters.write("in.tif", band, nodata=nodata)
    spate("math", "in.tif", "out.tif", "--expr", "r > 0.5 ? nan : r")
    out = gdal.Open("out.tif")
    is_valid = out.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0
    assert_same(is_valid, (band < 128) & (band != nodata))
    assert_same(out.ReadAsArray()[is_valid], band[is_valid])
    assert nodata is None or out.GetRasterBand(1).GetNoDataValue() == nodata

    for expr in "r/g", "r*1e30*1e30-g*1e30*1e30":
        said = spate("run", f"spatemath expr={expr}", "in.tif", "chain.tif", check=False).stderr
        assert "may have NaN" in said
    spate("run", "spatemath expr=r/1", "in.tif", "chain.tif")
    assert_same(rasters.read("chain.tif"), band)


def test_nan_in_one_colour_hides_only_its_pixel():
    red, green = np.array([[[0, 9, 200]], [[7, 0, 8]]], np.uint8)
    rasters.write("in.tif", red, green, green)
    spate("math", "in.tif", "out.tif", "--expr", "1 - r, 1 - g, sqrt(0.5 - r) * 0 + 1")
    assert gdal.Open("out.tif").GetRasterBand(1).GetNoDataValue() == 0
    assert rasters.read("out.tif")[:, 0].tolist() == [[255, 246, 0], [248, 255, 0], [255, 255, 0]]


@pytest.mark.parametrize(
    "command",
    [
        ("math", "--expr=r2", "--second=b.tif"),
        ("mix", "--amount=1", "--second=b.tif"),
        ("run", "spatemath expr=r2 second=b.tif"),
    ],
)
def test_geotiffs_must_share_a_grid(command):
    first, second = (rasters.counts(seed) for seed in (1, 2))
    rasters.write("a.tif", first)
    for place in {"left": rasters.LEFT + 5}, {"pixel": 10.1}, {"epsg": 32634}:
        rasters.write("b.tif", second, **place)
        assert "b.tif is on another grid" in spate(*command, "a.tif", "out.tif", check=False).stderr
    as_points = {"edit": lambda dataset: dataset.SetMetadataItem("AREA_OR_POINT", "Point")}
    for place in {"left": rasters.LEFT + 1e-4}, as_points, {"pixel": None}:
        rasters.write("b.tif", second, **place)
        spate(*command, "a.tif", "out.tif", "--overwrite")
        assert_same(rasters.read("out.tif"), second)


def test_colour_from_a_grey_picture_with_a_gamma_is_srgb():
    add_png_chunk(
        save("in.png", np.full((4, 4), 52, np.uint8)), b"gAMA", (100000).to_bytes(4, "big")
    )
    assert "to sRGB" in spate("math", "in.png", "out.png", "--expr", "r, g, 0").stderr
    level = round(255 * (1.055 * (52 / 255) ** (1 / 2.4) - 0.055))
    assert (load("out.png") == [0, level, level]).all()


@pytest.mark.parametrize(
    ("code", "own", "is_same"),
    [
        (32633, "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500000 +datum=WGS84", True),
        (32633, "+proj=utm +zone=33 +ellps=WGS84", True),
        (3035, "+proj=laea +lat_0=52 +lon_0=10 +x_0=4321000 +y_0=3210000 +ellps=GRS80", True),
        (32633, "+proj=tmerc +lon_0=15.1 +k=0.9996 +x_0=500000 +datum=WGS84", False),
        (32633, "+proj=utm +zone=33 +ellps=intl", False),
        (28355, "EPSG:7855", False),
    ],
)
def test_a_coordinate_system_may_be_spelt_out(code, own, is_same):
    def define(dataset):
        dataset.SetProjection(osr.GetUserInputAsWKT(own))

    rasters.write("a.tif", rasters.counts(1), epsg=code)
    rasters.write("b.tif", rasters.counts(2), edit=define)
    done = spate("math", "a.tif", "out.tif", "--expr=r2", "--second=b.tif", check=False)
    assert (done.returncode == 0) == is_same != ("coordinate system differs" in done.stderr)
    flags = "--red=a.tif", "--nir=b.tif", "--offset=0"
    assert (spate("ndvi", "a.tif", "ndvi.tif", *flags, check=False).returncode == 0) == is_same
