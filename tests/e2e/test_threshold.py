"""spate threshold and spatethreshold, against OpenCV."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
import tifffile
from filtering import (
    filtered,
    filtered_array,
    filtered_planes,
    grid_with_holes,
    refusal,
    windows,
    yuv_planes,
)

from support import assert_same, grey, load, picture, records, save, spate


def otsu(image):
    return cv2.threshold(image, 0, np.iinfo(image.dtype).max, cv2.THRESH_OTSU)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_number(channels):
    image = picture(channels=channels)
    for level in 0, 99.5, 128, 255:
        expected = cv2.threshold(grey(image), level, 255, cv2.THRESH_BINARY)[1]
        assert_same(filtered(f"threshold --level {level}", image), expected)
    assert_same(filtered("threshold --level 255 --invert", image), 255 - expected)
    deep = picture(channels=channels, dtype=np.uint16)
    expected = cv2.threshold(grey(deep), 100 * 257, 65535, cv2.THRESH_BINARY)[1]
    assert_same(filtered("threshold --level 100", deep), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_otsu_and_the_level_that_it_reports(dtype):
    images = [picture(60, 80, 1, dtype, seed) for seed in range(10)]
    images += [np.full((4, 4), level, dtype) for level in (0, 90)]
    for index, image in enumerate(images):
        save(f"in/{index}.png", image)
    levels = records(spate("threshold", "in", "out", "--level", "otsu", "--json"))
    for index, image in enumerate(images):
        assert_same(load(f"out/{index}.png"), otsu(image)[1])
    again = filtered(f"threshold --level {levels['0.png']['level']}", images[0])
    assert_same(again, load("out/0.png"))


def best_masks(image):
    """Of every cut that leaves the greatest variance between its classes, in exact arithmetic."""

    def variance(mask):
        dark, light = image[~mask].tolist(), image[mask].tolist()
        gap = Fraction(sum(light), len(light)) - Fraction(sum(dark), len(dark))
        return len(dark) * len(light) * gap**2

    masks = [image > level for level in np.unique(image)[:-1]]
    greatest = max(map(variance, masks))
    return [mask.tolist() for mask in masks if variance(mask) == greatest]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_otsu_takes_one_of_the_cuts_that_tie(dtype):
    """Rounding decides between them, and does so differently in each version of OpenCV."""
    steps = np.array([[0, 1, 10, 11, 20, 21]])
    images = [(7 + gap * steps).astype(dtype) for gap in range(1, 12)]
    for index, image in enumerate(images):
        save(f"in/{index}.png", image)
    spate("threshold", "in", "out", "--level", "otsu")
    for index, image in enumerate(images):
        best = best_masks(image)
        assert len(best) == 2 and (load(f"out/{index}.png") > 0).tolist() in best


@pytest.mark.parametrize("weights", ["mean", "gaussian"])
def test_adaptive(weights):
    image = picture(200, 333, 1)
    method = cv2.ADAPTIVE_THRESH_MEAN_C if weights == "mean" else cv2.ADAPTIVE_THRESH_GAUSSIAN_C
    cases = (3, 0, 0), (5, 1, 0), (7, 0, 1), (9, 0, 0), (11, 2.5, 0), (15, 2.5, 1), (255, -3, 0)
    for size, offset, inverts in cases:
        flags = f"--size {size} --offset={offset} --weights {weights}" + " --invert" * inverts
        expected = cv2.adaptiveThreshold(image, 255, method, inverts, size, offset)
        assert_same(filtered(f"threshold --level adaptive {flags}", image), expected)
        opaque = np.dstack([image, image, image, np.full_like(image, 255)])
        assert_same(filtered(f"threshold --level adaptive {flags}", opaque), expected)


@pytest.mark.parametrize("level", ["otsu", "adaptive", "100 --invert"])
def test_transparent_pixels_do_not_count(level):
    image = picture(channels=4)
    image[:, :20, 3] = 0
    other = image.copy()
    other[:, :20, :3] = 255
    result = filtered(f"threshold --level {level}", image)
    assert_same(filtered(f"threshold --level {level}", other), result)
    assert not result[:, :20].any()
    if level == "otsu":
        assert_same(result[:, 20:], otsu(grey(image[:, 20:]))[1])


def test_nodata_is_neither_counted_nor_spread():
    image = picture(60, 80, 1) // 2 + 100
    image[:, :50] = 3
    tifffile.imwrite("in.tif", image, extratags=[(42113, "s", 0, "3")])
    data = image[:, 50:].copy()
    spate("threshold", "in.tif", "mask.tif")
    assert_same(tifffile.imread("mask.tif"), np.hstack([image[:, :50], otsu(data)[1]]))
    spate("run", "spatethreshold", "in.tif", "chain.tif")
    assert (tifffile.imread("chain.tif") != tifffile.imread("mask.tif")).mean() < 0.02
    spate("morph", "in.tif", "eroded.tif", "--mode", "erode")
    assert_same(tifffile.imread("eroded.tif"), np.hstack([image[:, :50], cv2.erode(data, None)]))


@pytest.mark.parametrize("layout", ["nv12", "yuy2", "p010-10le"])
def test_video_in_the_limited_range(layout):
    planes = yuv_planes(layout)
    unit = 4 if layout == "p010-10le" else 1
    y, u, v = filtered_planes("spatethreshold level=51", layout, planes)
    assert np.array_equal(y / unit, np.where(planes[0] / unit > 16 + 219 / 5, 235, 16))
    assert (u == 128 * unit).all() and (v == 128 * unit).all()
    y = filtered_planes("spatethreshold level=otsu", layout, planes)[0]
    assert np.array_equal(y > 16 * unit, otsu(planes[0])[1] > 0)


def test_arrays_have_their_own_units_and_keep_nan():
    grid = grid_with_holes()
    holes = np.isnan(grid)

    def check(flags, marked):
        result = filtered_array(f"threshold {flags}", grid)
        assert np.array_equal(result, np.where(holes, np.nan, marked), equal_nan=True)

    check("--level 110.5", grid > 110.5)
    around = np.ma.masked_invalid(windows(grid, 5, "edge")).mean((2, 3)).filled(0)
    check("--level adaptive --size 5 --offset 7", grid > around - 7)
    grid[:, 40:] += 1000
    grid[0, 0] = -np.inf
    holes[0, 0] = False
    check("--level otsu", grid > 500)


@pytest.mark.parametrize("dtype, offset", [(np.uint16, 0), (np.int16, -9000), (np.int32, 10**9)])
def test_otsu_of_whole_numbers(dtype, offset):
    grid = picture(channels=1, dtype=np.uint16) // 2
    result = filtered_array("threshold", grid.astype(dtype) + dtype(offset))
    assert np.array_equal(result, otsu(grid)[1] > 0)


@pytest.mark.parametrize(
    "flags, words",
    [
        ("--level high", "level is 'high', not a number, otsu or adaptive"),
        ("--level 300", "level is 300, outside its range of 0 to 255"),
        ("--level 100 --size 11", "--size has no effect without --level adaptive"),
        ("--offset 5", "offset has no effect"),
        ("--level adaptive --size 8", "size is 8, and must be odd"),
    ],
)
def test_bad_options_are_named(flags, words):
    assert words in refusal(f"threshold {flags}", picture())
