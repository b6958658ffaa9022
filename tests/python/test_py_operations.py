"""The functions that are made from descriptors, and how they read arrays and options."""

import inspect
import itertools
import pickle
import re

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import spate
from support import ROOT, assert_same, grey, picture, sobel

OPERATIONS = re.findall(r"<spate/(\w+)\.h>", (ROOT / "include/spate/ops.h").read_text())
RGB, GREY = picture(), picture(channels=1)
GRID = np.random.default_rng(0).random((37, 53), np.float32)


def as_bgr(image):
    return np.ascontiguousarray(image[..., [2, 1, 0, 3][: image.shape[-1]]])


def green_screen():
    screen = np.full((48, 64, 3), (32, 192, 64), np.uint8)
    screen[16:32, 24:40] = (200, 90, 40)
    return screen


def documented_defaults(element):
    page = (ROOT / "docs/properties.md").read_text().split(f"## {element}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `([\w-]+)` \|.*?\| (.*?) ?\| playing", page, re.M))


@pytest.mark.parametrize("name", OPERATIONS)
def test_keywords_have_the_names_and_defaults_of_the_properties(name):
    function = getattr(spate, name)
    parameters = inspect.signature(function).parameters
    defaults = documented_defaults("spatechromakey" if name == "key" else f"spate{name}")
    for key in defaults.keys() - {"frame-delay", "post-messages"}:
        default, shown = parameters[key.replace("-", "_")].default, defaults[key]
        if isinstance(default, bool):
            assert shown == str(default).lower()
        elif isinstance(default, int | float):
            assert float(shown) == pytest.approx(default)
        else:
            assert shown == default or (default is None and shown in ("", "auto"))
        assert f"\n{key.replace('-', '_')}={default!r}\n" in function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.filterwarnings("ignore:.*screen")
@pytest.mark.parametrize("name", OPERATIONS)
def test_every_layout_gives_the_same_result(name):
    function = getattr(spate, name)
    parameters = inspect.signature(function).parameters.values()
    count = sum(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
    defaults = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    options = {"rotate": 10, "border": "wrap"} if name == "warp" else {}
    sources = [GRID] if name == "colormap" else [GREY, RGB, picture(dtype=np.uint16)]
    sources += [GRID, np.dstack([GRID, -GRID])] * ("other numbers" in function.__doc__)
    for source in sources:
        expected = function(*[source] * count, **defaults | options)
        for view in layouts(source):
            assert_same(function(*[view] * count, **options), expected)
        for out in layouts(np.zeros_like(expected)):
            assert function(*[source] * count, out=out, **options) is out
            assert np.array_equal(out, expected)
        batch = np.stack([np.stack([source, source[::-1]])] * 3)[::-2]
        results = function(*[batch] * count, **options)
        assert results.shape == (2, 2, *expected.shape)
        assert_same(results[1, 0], expected)
        assert_same(results[0, 1], function(*[source[::-1].copy()] * count, **options))
        assert function(*[batch[:0]] * count, **options).shape == (0, 2, *expected.shape)


def layouts(array):
    """Writable arrays with the same values."""
    for axis, step in itertools.product(range(array.ndim), (-1, 2, -3)):
        shape = [side * abs(step) if i == axis else side for i, side in enumerate(array.shape)]
        view = np.zeros(shape, array.dtype)[(slice(None),) * axis + (slice(None, None, step),)]
        view[...] = array
        yield view
    yield np.asfortranarray(array)
    yield array.astype(array.dtype.newbyteorder())
    unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    unaligned[...] = array
    yield unaligned


@pytest.mark.parametrize(("channels", "dtype"), itertools.product((1, 3, 4), (np.uint8, np.uint16)))
def test_sobel_is_opencvs(channels, dtype):
    image = picture(channels=channels, dtype=dtype)
    colours = as_bgr(image) if channels > 1 else image
    assert_same(spate.sobel(colours), sobel(image))


def test_more_of_opencvs_answers():
    assert_same(spate.sobel(RGB, format="bgr"), sobel(RGB))
    assert_same(spate.canny(GREY, low=100, high=400), cv2.Canny(GREY, 100, 400))
    assert_same(spate.blur(RGB, median=3), cv2.medianBlur(RGB, 3))
    assert_same(spate.convert(RGB, rotate=90), np.rot90(RGB, -1))
    assert_same(spate.histogram(GREY), np.bincount(GREY.ravel(), minlength=256).astype(np.int32))
    assert_same(spate.mix(src=RGB, second=~RGB, amount=1), ~RGB)
    assert_same(spate.math(GREY, expr="luma2", second=~GREY), ~GREY)
    assert spate.math(GREY, expr="t * k", values={"k": 0.1}, time=2)[0, 0] == 51
    reports = []
    level, mask = cv2.threshold(GREY, 0, 255, cv2.THRESH_OTSU)
    assert_same(spate.threshold(GREY, reports=reports), mask)
    assert reports == [{"level": level}]
    assert_same(spate.threshold(GREY, level=level), mask)


def test_grids_keep_their_type_and_channels():
    for dtype in np.float32, np.float64, np.int16, np.int32:
        cube = (np.dstack([GRID, GRID**2, -GRID]) * 1000).astype(dtype)
        expected = ndimage.gaussian_filter(cube.astype(float), (1.5, 1.5, 0), mode="mirror")
        blurred = spate.blur(cube, sigma=1.5)
        assert blurred.dtype == dtype and np.abs(blurred - expected).max() < 1.5
    assert_same(spate.threshold(GRID, level=0.5) > 0, GRID > 0.5)


def test_a_map_and_a_matrix_as_arrays():
    y, x = np.mgrid[:20, :30].astype(np.float32)
    assert_same(spate.warp(RGB, map=np.dstack([x + 2, y + 1]), size=(30, 20)), RGB[1:21, 2:32])
    shift = np.array([[1, 0, -2], [0, 1, -1]])
    assert_same(spate.warp(RGB, matrix=shift, size=(30, 20)), RGB[1:21, 2:32])


def test_results_have_the_channels_that_they_need():
    deep = picture(dtype=np.uint16)
    assert spate.sobel(GREY[..., None]).shape == (37, 53, 1)
    assert spate.math(GREY).shape == (37, 53, 3)
    assert spate.math(deep[..., 0]).shape == spate.levels(deep).shape == (37, 53, 3)
    assert spate.math(deep, expr="r, g, b, 0.5").shape == spate.colormap(GRID).shape == (37, 53, 4)
    assert spate.convert(RGB, size=(None, 74)).shape == (74, 106, 3)
    assert_same(spate.convert(deep, flip="vertical"), deep[::-1])
    narrow = np.stack([GREY[:, :3]] * 2)
    assert_same(spate.sobel(narrow, format="gray8")[1], sobel(narrow[1]))


def test_bgr_stays_bgr():
    screen, behind = green_screen(), picture(96, 100)
    keyed = spate.key(screen)
    assert (keyed[0, 0, 3], *keyed[24, 32]) == (0, 200, 90, 40, 255)
    assert_same(spate.key(as_bgr(screen), format="bgr"), as_bgr(keyed))
    covered = spate.convert(behind, size=(64, 48), mode="fill")
    laid = spate.key(as_bgr(screen), format="bgr", background_image=as_bgr(behind))
    assert_same(laid[:8], as_bgr(covered)[:8])
    assert tuple(spate.key(screen, background_color=(1, 2, 3))[0, 0]) == (1, 2, 3)


def test_a_missing_screen_is_a_warning():
    with pytest.warns(UserWarning, match="screen") as caught:
        spate.key(np.full((32, 32, 3), 128, np.uint8))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["nv12", "i420", "i422", "i444", "p010", "yuy2"])
def test_yuv_goes_there_and_back(name):
    flat = np.full((600, 40, 3), (200, 90, 40), np.uint8)
    yuv = spate.convert(spate.convert(flat, pixel_format=name), format=name, size=(20, 300))
    back = spate.convert(yuv, format=name, pixel_format="rgb")
    assert back.shape == (300, 20, 3) and np.abs(back - flat[0, 0].astype(int)).max() <= 2


def test_planes_lie_as_in_opencv():
    image = cv2.resize(picture(3, 4), (64, 48), interpolation=cv2.INTER_LINEAR)
    i420 = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420)
    assert np.abs(spate.convert(i420, format="i420", pixel_format="rgb") - 1.0 * image).mean() < 3


@pytest.mark.parametrize("name", [*sorted(set(OPERATIONS) - {"colormap"}), "tensor", "composite"])
def test_channels_that_come_first_are_not_taken_for_a_batch(name):
    for image in RGB, picture(channels=4, dtype=np.uint16), RGB[None]:
        with pytest.raises(ValueError, match="channels first"):
            getattr(spate, name)(*[np.moveaxis(image, -1, -3)] * (1 + (name == "mix")))


def test_what_is_surely_a_batch_may_have_three_items():
    planes = np.moveaxis(RGB, -1, 0)
    expected = np.stack([sobel(plane) for plane in planes])
    assert_same(spate.sobel(planes, format="gray8"), expected)
    assert_same(spate.sobel(planes[..., None]), expected[..., None])
    counts = spate.Chain("sobel ! histogram")(np.stack([RGB] * 3))
    assert_same(counts[2], spate.histogram(spate.sobel(RGB)))
    assert_same(np.moveaxis(spate.blur(planes / 255), 0, -1), spate.blur(RGB / 255))


def test_out_may_be_the_input():
    batch = np.stack([RGB, ~RGB])
    expected = spate.blur(batch)
    assert_same(spate.blur(batch[::-1], out=batch), expected[::-1])


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_other_kinds_of_array():
    for given in memoryview(GREY), OnlyDlpack(GREY), np.broadcast_to(GREY, GREY.shape):
        assert_same(spate.sobel(given), sobel(GREY))
    assert not spate.sobel(np.broadcast_to(np.uint8(9), (40, 50))).any()
    written = bytearray(GREY.size)
    spate.sobel(GREY, out=memoryview(written).cast("B", GREY.shape))
    assert bytes(written) == sobel(GREY).tobytes()


HUGE = np.broadcast_to(np.uint8(0), (1 << 31, 1 << 31))
# fmt: off
MISTAKES = [
    (TypeError, "float32, and must be a picture", lambda: spate.sobel(GRID)),
    (TypeError, "int64; convert", lambda: spate.blur(GREY.astype(np.int64))),
    (TypeError, "bool", lambda: spate.morph(GREY > 9)),
    (TypeError, "not str", lambda: spate.sobel("photo.png")),
    (TypeError, "not NoneType", lambda: spate.sobel(None)),
    (TypeError, "numbers", lambda: spate.sobel(np.zeros((9, 9), "M8[s]"))),
    (TypeError, "lose its mask", lambda: spate.blur(np.ma.masked_less(GRID, 0.5))),
    (TypeError, "mode P", lambda: spate.sobel(Image.fromarray(RGB).convert("P"))),
    (TypeError, "mode LA", lambda: spate.blur(Image.fromarray(RGB).convert("LA"))),
    (TypeError, "mode P", lambda: spate.sobel([Image.fromarray(RGB).convert("P")] * 2)),
    (TypeError, "lose its mask", lambda: spate.blur([GRID, np.ma.masked_less(GRID, 0.5)])),
    (TypeError, r"region \(1.5, ", lambda: spate.tensor(RGB, regions=[(1.5, 2, 9, 9)])),
    (ValueError, "grey with alpha", lambda: spate.blur(RGB[..., :2])),
    (ValueError, "seems to have 6 channels", lambda: spate.blur(np.dstack([GRID] * 6))),
    (TypeError, "takes 1 array", lambda: spate.sobel(GREY, "l2")),
    (TypeError, "takes 2 arrays", lambda: spate.mix(GREY)),
    (TypeError, "no option 'nrom'", lambda: spate.sobel(GREY, nrom="l2")),
    (TypeError, "scale must be a number, not str", lambda: spate.sobel(GREY, scale="2")),
    (TypeError, "median must be an int", lambda: spate.blur(GREY, median=3.5)),
    (TypeError, "invert must be a bool", lambda: spate.threshold(GREY, invert="no")),
    (TypeError, "out is float32", lambda: spate.sobel(GREY, out=GRID)),
    (TypeError, "list", lambda: spate.blur(GRID.astype(float), out=GRID.tolist())),
    (TypeError, "reports nothing", lambda: spate.sobel(GREY, reports=[])),
    (ValueError, "2 or more axes", lambda: spate.sobel(GREY[0])),
    (ValueError, "2 channels", lambda: spate.sobel(RGB[..., :2])),
    (ValueError, "53x0", lambda: spate.sobel(GREY[:0])),
    (ValueError, "limit", lambda: spate.sobel(HUGE)),
    (ValueError, "limit", lambda: spate.convert(GREY, size=(10**6, 10**6))),
    (ValueError, "not one of l1, l2", lambda: spate.sobel(GREY, norm="l3")),
    (ValueError, "scale is -1, outside its range", lambda: spate.sobel(GREY, scale=-1)),
    (ValueError, "outside its range", lambda: spate.blur(GREY, median=10**400)),
    (ValueError, "outside its range", lambda: spate.sobel(GREY, scale=np.nan)),
    (ValueError, "odd", lambda: spate.blur(GREY, median=4)),
    (ValueError, "no effect without size", lambda: spate.convert(GREY, filter="cubic")),
    (ValueError, r"not \(width, height\)", lambda: spate.convert(GREY, size=(1, 2, 3))),
    (ValueError, "more than 15", lambda: spate.warp(GREY, matrix=GRID)),
    (ValueError, "no name", lambda: spate.math(GREY, values={"a=1;b": 2})),
    (ValueError, "null", lambda: spate.math(GREY, expr="r\0g")),
    (ValueError, "read-only", lambda: spate.sobel(GREY, out=HUGE[:37, :53])),
    (ValueError, r"must have \(37, 53\)", lambda: spate.sobel(RGB, out=RGB.copy())),
    (ValueError, "same type and channels", lambda: spate.mix(GREY, RGB)),
    (ValueError, "53x9", lambda: spate.mix(GREY, GREY[:9])),
    (ValueError, "different shapes", lambda: spate.mix(RGB[None], np.stack([RGB, RGB]))),
    (ValueError, "even sides", lambda: spate.convert(RGB, pixel_format="nv12")),
    (ValueError, "planes of NV12", lambda: spate.sobel(GREY, format="nv12")),
    (ValueError, "3 channels for the format BGR", lambda: spate.sobel(GREY, format="bgr")),
]
# fmt: on


@pytest.mark.parametrize(("error", "words", "call"), MISTAKES)
def test_mistakes(error, words, call):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*OPERATIONS, "tensor", "composite"])
def test_no_value_of_any_option_crashes(name):
    function = getattr(spate, name)
    keys = re.findall(r"^(\w+)=", function.__doc__, re.M)
    values = [None, -1, 0, 1, 3, 1e30, np.nan, np.inf, 1 << 70, "", "\udcff", b"x", (), (1, 0), {}]
    values += [[[1, 2], [3]], [0] * 6, [1] * 8, GREY, GRID, RGB[None], HUGE, object(), 1j]
    inputs = [GRID if name == "colormap" else RGB] * (1 + (name == "mix"))
    outcomes = set()
    for key, value in itertools.product(set(keys) - {"backend", "kernels"}, values):
        try:
            outcomes.add(type(function(*inputs, **{key: value})))
        except (TypeError, ValueError):
            outcomes.add(None)
    assert outcomes == {np.ndarray, None}


def test_a_filter_remembers_frames():
    dim, bright = GREY // 4, GREY // 4 + 150
    smooth = spate.Filter(spate.levels, smoothing=0.9)
    assert_same(smooth(dim), spate.levels(dim))
    second = smooth(bright)
    assert second.mean() > spate.levels(bright).mean() + 50
    assert_same(pickle.loads(pickle.dumps(smooth))(np.stack([dim, bright]))[1], second)
    smooth.reset()
    assert_same(smooth(bright), spate.levels(bright))


def test_a_chain_gives_the_bytes_of_its_steps():
    expected = spate.threshold(spate.sobel(spate.blur(RGB, sigma=1.5), norm="l2"), level=40)
    text = spate.Chain("spateblur sigma=1.5 ! spatesobel norm=l2!threshold level=40")
    parts = spate.Chain(
        spate.Filter("blur", sigma=1.5), "sobel norm=l2", ("threshold", {"level": 40})
    )
    for chain in text, parts, pickle.loads(pickle.dumps(parts)):
        assert_same(chain(RGB), expected)
        assert_same(chain(np.stack([RGB, RGB]))[1], expected)
    parts.steps[2][1]["invert"] = True
    assert_same(parts(RGB), ~expected)
    assert_same(spate.Chain('math expr="r != g ? 1 : 0"')(RGB) > 0, RGB[..., 0] != RGB[..., 1])
    assert_same(spate.Chain(spate.sobel, spate.histogram)(RGB), spate.histogram(spate.sobel(RGB)))
    ending = spate.Chain("blur ! tensor size=8x8")
    assert_same(ending(as_bgr(RGB), format="bgr"), spate.tensor(spate.blur(RGB), size=(8, 8)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("blur !", "lacks its last"),
        ("videoflip", "not one of the operations"),
        ("blur sigma=much", "sigma cannot be"),
        ("blur sobel", "does not set an option"),
        ("histogram ! blur", "cannot lead on"),
        ("blur median=4", "odd"),
        ("tensor size=8x", "no height"),
    ],
)
def test_mistakes_in_a_chain(text, words):
    with pytest.raises(ValueError, match=words):
        spate.Chain(text)


def test_tensors():
    mean, std = np.float32([0.4, 0.5, 0.6]), np.float32([0.2, 0.3, 0.4])
    made = spate.tensor([RGB, ~RGB], size=(53, 37), mean=mean, std=std)
    expected = (np.stack([RGB, ~RGB]) / 255 - mean) / std
    np.testing.assert_allclose(made, expected.transpose(0, 3, 1, 2), atol=1e-5)
    reports = []
    plain = {"size": (8, 6), "type": "uint8", "layout": "nhwc"}
    parts = spate.tensor(
        RGB, regions=np.array([[3, 4, 8, 6], [9, 0, 8, 6]]), reports=reports, **plain
    )
    assert_same(parts, np.stack([RGB[4:10, 3:11], RGB[:6, 9:17]]))
    assert reports[0] == {"offset_x": 3, "offset_y": 4, "scale_x": 1, "scale_y": 1}


def test_layers():
    expected = RGB.copy()
    expected[5:15, 7:27] = GREY[:10, :20, None]
    assert_same(spate.composite(RGB, spate.Layer(GREY[:10, :20], xpos=7, ypos=5)), expected)


def test_the_mandelbrot_set_is_black_inside():
    drawn = spate.mandelbrot((64, 48), re=-0.5, span="3")
    y, x = np.mgrid[:48, :64]
    c = z = -0.5 + (x - 31.5 + 1j * (23.5 - y)) * 3 / 64
    for _ in range(500):
        z = np.where(abs(z) > 2, 9, z * z + c)
    assert np.mean((grey(drawn) == 0) == (abs(z) <= 2)) > 0.99


def test_mandelbrot_counts():
    reports = []
    view = {"re": -0.5, "span": "3", "iterations": 30, "precision": "double"}
    counts = spate.mandelbrot((64, 48), counts=True, reports=reports, **view)
    y, x = np.mgrid[:48, :64]
    c, z, expected = -0.5 + (x - 31.5 + 1j * (23.5 - y)) * 3 / 64, 0, 0 * x
    for n in range(1, 31):
        z = np.where(expected, 0, z * z + c)
        expected[abs(z) > 2] = np.where(expected, expected, n)[abs(z) > 2]
    assert np.array_equal(counts, expected)
    assert reports == [{"precision": "double", "iterations": 30}]
    with pytest.raises(ValueError, match="palette has no effect"):
        spate.mandelbrot(counts=True, palette="fire")


def test_a_chain_says_what_it_fused():
    chain = spate.Chain("blur sigma=0.8 ! sobel ! levels ! tensor", backend="cpu")
    assert chain.passes == []
    chain(picture(64, 64, 1))
    assert chain.passes == [["blur", "sobel"], ["levels"], ["tensor"]]
