"""Canny against OpenCV."""

import cv2
import numpy as np
import pytest
from canny import spiral

from support import DATA, assert_same, grey, launch, load, picture, records, save, spate


@pytest.mark.parametrize(
    ("low", "high", "blur"),
    [
        (50, 150, 0),
        (0, 0, 0),
        (120.7, 30.2, 0),
        (20, 60, 1.4),
        (10, 30, 0.5),
        (2, 6, 4.3),
        (1, 2, 10),
    ],
)
def test_random_pictures_equal_opencv(low, high, blur):
    random = np.random.default_rng(3)
    sizes = [(1, 1), (2, 2), (1, 70), (70, 1), (600, 700), *random.integers(3, 200, (20, 2))]
    images = [picture(h, w, (1, 3)[i % 2], seed=i) for i, (h, w) in enumerate(sizes)]
    # Few levels make ties between neighbours common.
    images += [image // 64 * 20 for image in images]
    for i, image in enumerate(images):
        save(f"in/{i}.png", image)
    spate("canny", "in", "out", "--low", low, "--high", high, "--blur", blur)
    for i, image in enumerate(images):
        luma = cv2.GaussianBlur(grey(image), (0, 0), blur) if blur else grey(image)
        assert_same(load(f"out/{i}.png"), cv2.Canny(luma, low, high))


def test_a_spiral_is_followed_to_its_end():
    image = spiral(1283, 721)
    spate("canny", save("in.png", image), "out.png", "--threads", 5)
    assert_same(load("out.png"), cv2.Canny(image, 50, 150))
    assert load("out.png")[:10, :100].any() and not cv2.Canny(image, 150, 150)[:100].any()


def test_the_element_equals_opencv():
    image = picture(48, 64, channels=1)
    launch(
        f"filesrc location={save('in.png', image)} ! pngdec ! spatecanny BACKEND low=30 high=200"
        " ! filesink location=out.raw"
    )
    assert_same(np.fromfile("out.raw", np.uint8).reshape(48, 64), cv2.Canny(image, 30, 200))


@pytest.mark.real_files
def test_real_photos_equal_opencv():
    for line in records(spate("canny", DATA / "images/photos", "out", "--json")).values():
        assert_same(load(line["output"]), cv2.Canny(grey(cv2.imread(line["input"])), 50, 150))
