"""Levels against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest

from support import DATA, assert_same, grey, load, picture, save, spate

SIZES = [(1, 1), (5, 3), (64, 64), (64, 61), (300, 451), (600, 700)]


def dull(height, width, channels=1, dtype=np.uint8):
    image = picture(height, width, channels, dtype, seed=width)
    return (image // 3 + np.iinfo(dtype).max // 5).astype(dtype)


def levels(images, *flags):
    for i, image in enumerate(images):
        save(f"in/{i}.png", image)
    spate("levels", "in", "out", *flags)
    return [(image, load(f"out/{i}.png")) for i, image in enumerate(images)]


def test_equalize_equals_opencv():
    images = [dull(*size) for size in SIZES] + [np.full((9, 9), 77, np.uint8)]
    for image, result in levels(images, "--mode", "equalize"):
        assert_same(result, cv2.equalizeHist(image))


def test_equalize_at_16_bits_follows_the_same_formula():
    [(image, result)] = levels([dull(300, 451, dtype=np.uint16)], "--mode", "equalize")
    below = np.cumsum(np.bincount(image.ravel()))[image] - np.count_nonzero(image == image.min())
    assert abs(result - below * 65535 / below.max()).max() < 0.51


@pytest.mark.parametrize(("limit", "tiles"), [(2, 8), (40, 3), (0, 1), (0.5, 16)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_clahe_equals_opencv(limit, tiles, dtype):
    images = [dull(*size, dtype=dtype) for size in SIZES[1:]]
    for image, result in levels(images, "--mode=clahe", "--clip-limit", limit, "--tiles", tiles):
        assert_same(result, cv2.createCLAHE(limit, (tiles, tiles)).apply(image))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_stretch_takes_the_percentiles_to_black_and_white(dtype):
    [(image, result)] = levels([dull(300, 451, dtype=dtype)], "--low-percentile=2.5")
    low, high = np.percentile(image, [2.5, 99.5], method="inverted_cdf").astype(float)
    expected = np.clip((image - low) / (high - low), 0, 1) * np.iinfo(dtype).max
    assert abs(result - expected).max() < 0.51


@pytest.mark.parametrize("mode", ["stretch", "equalize", "clahe"])
def test_colour_gets_the_luma_of_grey_and_keeps_its_hue_and_alpha(mode):
    image = dull(200, 300, channels=4)
    (_, result), (_, expected) = levels([image, grey(image)], "--mode", mode)
    assert abs(grey(result).astype(int) - expected).max() <= 1
    assert_same(result[..., 3], image[..., 3])

    before, after = (
        cv2.cvtColor(np.float32(x[..., :3]), cv2.COLOR_BGR2HSV) for x in (image, result)
    )
    colourful = after[..., 1] * after[..., 2] >= 30
    assert colourful.mean() > 0.2
    assert abs((after[..., 0] - before[..., 0] + 180) % 360 - 180)[colourful].max() < 3


@pytest.mark.real_files
def test_a_real_photo_equals_opencv():
    [(image, result)] = levels([load(DATA / "images/photos/camera.png")], "--mode", "equalize")
    assert_same(result, cv2.equalizeHist(image))
