"""spate morph and spatemorph, against OpenCV."""

import cv2
import numpy as np
import pytest
from filtering import (
    cutout,
    filtered,
    filtered_array,
    filtered_planes,
    grid_with_holes,
    refusal,
    yuv_planes,
)

from support import assert_same, picture

MODES = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "gradient": cv2.MORPH_GRADIENT,
    "top-hat": cv2.MORPH_TOPHAT,
}


def expected(image, mode, size, shape="square"):
    kind = cv2.MORPH_ELLIPSE if shape == "disc" else cv2.MORPH_RECT
    return cv2.morphologyEx(image, MODES[mode], cv2.getStructuringElement(kind, (size, size)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", ["square", "disc"])
def test_every_mode(mode, shape):
    for size, channels, dtype in (3, 3, np.uint8), (7, 1, np.uint16), (41, 1, np.uint8):
        image = picture(90, 300, channels, dtype)
        result = filtered(f"morph --mode {mode} --size {size} --shape {shape}", image)
        assert_same(result, expected(image, mode, size, shape))


@pytest.mark.parametrize("size", [1, 5, 33, 35, 101, 255])
def test_a_point_grows_into_opencvs_ellipse(size):
    point = np.pad(np.full((1, 1), 255, np.uint8), size // 2 + 1)
    ellipse = np.pad(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)), 1)
    assert_same(filtered(f"morph --size {size} --shape disc", point), 255 * ellipse)
    assert np.array_equal(filtered_array(f"morph --size {size} --shape disc", point / 255), ellipse)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [5, 35])
def test_transparent_pixels_lend_no_colour(mode, size):
    image = np.pad(cutout((1, 0, 1)).repeat(2, 0).repeat(2, 1), ((20, 20), (20, 20), (0, 0)))
    result = filtered(f"morph --mode {mode} --size {size}", image)
    subtracts = mode in ("gradient", "top-hat")
    alpha = image[..., 3].copy()
    assert_same(result[..., 3], alpha if subtracts else expected(alpha, mode, size))
    if mode != "top-hat":
        assert (result[result[..., 3] > 0, :3] == (0 if subtracts else (40, 120, 230))).all()


@pytest.mark.parametrize("layout", ["nv12", "yuy2", "p010-10le"])
def test_video_keeps_its_colours_and_its_range(layout):
    y, u, v = planes = yuv_planes(layout)
    unit = 4 if layout == "p010-10le" else 1
    opened = filtered_planes("spatemorph mode=open size=7", layout, planes)
    for result, wanted in zip(opened, (expected(y, "open", 7), u, v)):
        assert_same(result, wanted)
    edges = filtered_planes("spatemorph mode=gradient", layout, planes)
    assert_same(edges[0], expected(y, "gradient", 3) + 16 * unit)
    assert (edges[1] == 128 * unit).all() and (edges[2] == 128 * unit).all()


def test_a_shape_takes_only_the_rows_of_its_own_field():
    planes = yuv_planes("i420")
    result = filtered_planes("spatemorph size=5", "i420", planes, "interlaced=true")[0]
    for field in 0, 1:
        assert_same(result[field::2], cv2.dilate(planes[0][field::2].copy(), np.ones((3, 5))))


@pytest.mark.parametrize("mode", MODES)
def test_arrays_leave_out_nan(mode):
    grid = grid_with_holes()

    def extreme(values, name):
        filled = np.where(np.isnan(grid), np.inf if name == "erode" else -np.inf, values)
        return np.where(np.isnan(grid), np.nan, expected(filled, name, 9, "disc"))

    eroded, dilated = extreme(grid, "erode"), extreme(grid, "dilate")
    opened = extreme(eroded, "dilate")
    results = eroded, dilated, opened, extreme(dilated, "erode"), dilated - eroded, grid - opened
    result = filtered_array(f"morph --mode {mode} --size 9 --shape disc", grid)
    assert np.array_equal(result, dict(zip(MODES, results))[mode], equal_nan=True)


def test_bad_options_are_named():
    assert "size is 4, and must be odd" in refusal("morph --size 4", picture())
    assert "--size is 257, outside its range" in refusal("morph --size 257", picture())
