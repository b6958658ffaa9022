"""spate blur and spateblur, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from filtering import (
    apart,
    cutout,
    filtered,
    filtered_array,
    filtered_planes,
    grid_with_holes,
    refusal,
    windows,
    yuv_planes,
)

from support import assert_same, launch_failure, picture

KINDS = [(1, np.uint8), (3, np.uint8), (1, np.uint16), (3, np.uint16)]


def noise(channels, dtype, height=75, width=290):
    shape = (height, width, channels)[: 2 + (channels > 1)]
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max + 1, shape, dtype)


@pytest.mark.parametrize("channels, dtype", KINDS)
def test_gaussian_and_box(channels, dtype):
    for image in noise(channels, dtype), picture(5, 3, channels, dtype):
        for sigma in 0.4, 1.7, 5, 30:
            expected = cv2.GaussianBlur(image, (0, 0), sigma)
            assert apart(filtered(f"blur --sigma {sigma}", image), expected) <= (dtype != np.uint8)
        for size in 3, 41:
            assert apart(filtered(f"blur --box {size}", image), cv2.blur(image, (size, size))) <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_wide_picture_with_a_large_radius(dtype):
    image = picture(9, 2500, 3, dtype)
    assert apart(filtered("blur --sigma 50", image), cv2.GaussianBlur(image, (0, 0), 50)) <= 1
    assert apart(filtered("blur --box 255", image), cv2.blur(image, (255, 255))) <= 1


@pytest.mark.parametrize("channels, dtype", KINDS)
def test_median(channels, dtype):
    image = noise(channels, dtype, width=600)
    for size in (1, 3, 5, 7, 31, 255) if dtype == np.uint8 else (3, 5):
        assert_same(filtered(f"blur --median {size}", image), cv2.medianBlur(image, size))


@pytest.mark.parametrize("size", [7, 63])
def test_a_deep_median_larger_than_opencvs(size):
    image = noise(1, np.uint16, 40, 70)
    expected = np.median(windows(image, size, "edge"), (2, 3))
    assert apart(filtered(f"blur --median {size}", image), expected) == 0


@pytest.mark.parametrize("channels", [1, 3])
def test_bilateral_and_unsharp(channels):
    image = picture(60, 90, channels)
    for level, sigma in (25, 2), (70, 4.2), (5, 0.3):
        expected = cv2.bilateralFilter(image, 0, level, sigma)
        assert apart(filtered(f"blur --bilateral {level} --sigma {sigma}", image), expected) <= 1
    deep = filtered("blur --bilateral 25", image * np.uint16(257))
    assert apart(deep / 257, cv2.bilateralFilter(image, 0, 25, 2)) < 0.6
    expected = cv2.addWeighted(image, 3.5, cv2.GaussianBlur(image, (0, 0), 1.2), -2.5, 0)
    assert apart(filtered("blur --unsharp 2.5 --sigma 1.2", image), expected) <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "flags", ["--sigma 3", "--box 9", "--median 3", "--median 9", "--bilateral 200", "--unsharp 1"]
)
def test_transparent_pixels_lend_no_colour(flags, dtype):
    first, second = (filtered(f"blur {flags}", cutout(c, dtype)) for c in ((0, 0, 0), (1, 1, 0)))
    shown = first[..., 3] > np.iinfo(dtype).max // 50
    assert_same(first[shown], second[shown])
    assert abs(first[shown, :3] / np.iinfo(dtype).max * 255 - (40, 120, 230)).max() <= 1


def test_colours_count_by_their_alpha():
    image = noise(4, np.uint8)
    image[:30, :, 3] = 255
    alpha = image[..., 3:].astype(float)
    blurred = cv2.blur(np.dstack([image[..., :3] * alpha, alpha]), (5, 5))
    blurred[..., :3] /= blurred[..., 3:]
    assert apart(filtered("blur --box 5", image), blurred) < 0.6
    assert_same(filtered("blur --sigma 2", image)[:24], cv2.GaussianBlur(image, (0, 0), 2)[:24])


@pytest.mark.parametrize("layout", ["nv12", "i420", "yuy2", "y444", "p010-10le"])
def test_chroma_is_filtered_at_its_own_scale(layout):
    planes = yuv_planes(layout)
    blurred = filtered_planes("spateblur sigma=2", layout, planes)
    medians = filtered_planes("spateblur median=5", layout, planes)
    for plane, soft, median in zip(planes, blurred, medians):
        down, across = np.array(planes[0].shape) // plane.shape
        assert apart(soft, cv2.GaussianBlur(plane, (0, 0), 2 / across, sigmaY=2 / down)) <= 1
        window = windows(plane, 5, "edge")[..., down - 1 : 6 - down, across - 1 : 6 - across]
        assert apart(median, np.median(window, (2, 3))) == 0


def test_sharpening_stays_in_the_limited_range():
    y, u, v = filtered_planes("spateblur unsharp=5", "i420", yuv_planes("i420"))
    assert (y.min(), y.max(), u.min(), v.max()) == (16, 235, 16, 240)


@pytest.mark.parametrize("layout", ["nv12", "yuy2"])
@pytest.mark.parametrize("options", ["sigma=3", "median=7", "bilateral=200"])
def test_fields_are_not_mixed(layout, options):
    planes = yuv_planes(layout)
    for plane in planes:
        plane[::2], plane[1::2] = 60, 180
    results = filtered_planes(f"spateblur {options}", layout, planes, "interlaced=true")
    for result, plane in zip(results, planes):
        assert_same(result, plane)


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_leave_out_nan(dtype):
    grid = grid_with_holes(dtype)
    present = ~np.isnan(grid)

    def check(flags, expected):
        result = filtered_array(f"blur {flags}", grid)
        assert result.dtype == dtype and np.array_equal(np.isnan(result), ~present)
        assert apart(result[present], expected[present]) < 1e-3

    def weighed(weights):
        around = windows(grid, weights.shape[-1], "reflect")
        total = np.nansum(weights * (around * 0 + 1), (2, 3))
        return np.nansum(weights * around, (2, 3)) / np.maximum(total, 1e-30)

    bell = cv2.getGaussianKernel(13, 1.5)
    check("--sigma 1.5", weighed(bell * bell.T))
    check("--sigma 1.5 --unsharp 2", 3 * grid - 2 * weighed(bell * bell.T))
    check("--box 7", weighed(np.ones((7, 7))))
    for size in 3, 5, 11:
        check(f"--median {size}", np.nanmedian(windows(grid, size, "edge"), (2, 3)))
    squares = np.add.outer(np.arange(-3, 4) ** 2, np.arange(-3, 4) ** 2)
    changes = windows(grid, 7, "reflect") - grid[..., None, None]
    check("--bilateral 20", weighed(np.exp(-squares / 8 - changes**2 / 800) * (squares <= 9)))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32])
def test_arrays_keep_their_type(dtype):
    grid = noise(1, np.uint8)
    offset = {np.int16: -300, np.int32: 1 << 30}.get(dtype, 0)
    result = filtered_array("blur --median 5", grid.astype(dtype) + dtype(offset))
    assert_same(result, cv2.medianBlur(grid, 5).astype(dtype) + dtype(offset))


@pytest.mark.parametrize(
    "flags, words",
    [
        ("--median 4", "median is 4, and must be odd"),
        ("--median 3 --sigma 2", "sigma and median"),
        ("--box 3 --unsharp 1", "box and unsharp"),
        ("--sigma 65", "--sigma is 65, outside its range of 0 to 64"),
        ("--bilateral 9 --sigma 11", "sigma is 11, and with bilateral must be at most 10"),
        ("--median 65", "median is 65, and must be at most 63"),
    ],
)
def test_bad_options_are_named(flags, words):
    assert words in refusal(f"blur {flags}", picture(dtype=np.uint16))


def test_the_element_names_options_that_contradict():
    pipeline = "videotestsrc num-buffers=1 ! spateblur BACKEND box=3 median=3 ! fakesink"
    assert "box and median" in launch_failure(pipeline, "out")
