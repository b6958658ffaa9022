"""Pictures and colours that are mixed into another picture."""

import struct

import numpy as np
import pytest
from pictures import P3_TO_SRGB, add_png_chunk, from_linear, to_linear, warnings
from PIL import Image

from support import assert_same, load, picture, save, spate

pytestmark = pytest.mark.usefixtures("few_plugins")
ORANGE = np.array([30, 120, 240], np.uint8)


def save_p3(name, image):
    add_png_chunk(save(name, image), b"cICP", bytes([12, 13, 0, 1]))
    return name


def to_p3(image):
    light = to_linear(image[..., ::-1] / 255) @ np.linalg.inv(P3_TO_SRGB).T
    return from_linear(light)[..., ::-1] * 255


def shot():
    image = np.full((40, 40, 3), (40, 200, 30), np.uint8)
    image[10:30, 10:30] = (90, 90, 200)
    return image


def corner(*arguments):
    spate("key", *arguments, "out.png", "--overwrite")
    return load("out.png")[2, 2]


def test_a_background_takes_the_colours_of_the_source():
    save_p3("p3.png", shot())
    save("small.png", np.full((8, 8, 3), ORANGE))
    save_p3("small-p3.png", np.full((8, 8, 3), np.rint(to_p3(ORANGE)), np.uint8))
    for background in ("--background-image", "small.png"), ("--background-color", "#f0781e"):
        assert corner("p3.png", *background) == pytest.approx(to_p3(ORANGE), abs=1)
    background = "--background-image", "small-p3.png"
    assert_same(corner("p3.png", *background), load("small-p3.png")[0, 0])
    assert corner(save("srgb.png", shot()), *background) == pytest.approx(ORANGE, abs=2)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_background_takes_the_curve_and_the_depth_of_the_source(channels):
    source = shot().astype(np.uint16) * 257
    save("in.png", source if channels == 3 else source[..., 0])
    add_png_chunk("in.png", b"gAMA", struct.pack(">I", 100000))
    save("grey.png", np.full((40, 40), 20, np.uint8))
    found = corner("in.png", "--background-image", "grey.png", "--garbage-left", 5)
    assert found == pytest.approx(to_linear(np.array(20 / 255)) * 65535, abs=8)


def test_a_clean_plate_takes_the_colours_of_the_source():
    plate = np.full((40, 40, 3), (40, 200, 30), np.uint8)
    image = np.rint(to_p3(plate)).astype(np.uint8)
    save_p3("plate-p3.png", image)
    image[10:30] = np.linspace(image[0, 0], (90, 90, 200), 40)
    save_p3("in.png", image)
    for name in save("plate.png", plate), "plate-p3.png":
        spate("key", "in.png", f"by-{name}", "--clean-plate", name, "--view", "matte")
    assert abs(load("by-plate.png") - load("by-plate-p3.png").astype(int)).max() <= 3


def test_numbered_pictures_meet_their_background_in_srgb():
    image = np.full((40, 40, 3), np.rint(to_p3(ORANGE)), np.uint8)
    image[:10] = (40, 200, 30)
    for number in 1, 2:
        save_p3(f"in{number}.png", image)
    spate("key", "in%d.png", "out%d.png", "--background-color", "#f0781e", "--despill", 0)
    assert "icc_profile" not in Image.open("out2.png").info
    assert load("out2.png")[[2, 30], 2, :3] == pytest.approx(np.array([ORANGE] * 2), abs=2)


def test_blend_converts_its_source():
    source = np.full((20, 20, 3), 128, np.uint8)
    source[6:14, 6:14] = ORANGE
    save_p3("target.png", np.full((40, 40, 3), 128, np.uint8))
    spate("blend", save("in.png", source), "out.png", "--target", "target.png", "--at", "10,10")
    assert load("out.png")[20, 20] == pytest.approx(to_p3(ORANGE), abs=1.5)


@pytest.mark.parametrize(("name", "result"), [("in1.png", "out.png"), ("in%d.png", "out%d.png")])
def test_the_warnings_of_a_still_are_given(name, result):
    first, second = (Image.fromarray(picture(20, 20, seed=seed)) for seed in (0, 1))
    first.save("moving.gif", save_all=True, append_images=[second])
    save("in1.png", shot())
    save("in2.png", shot())
    told = "moving.gif: it is animated"
    assert told in warnings("key", name, result, "--background-image", "moving.gif")
    assert told in warnings("blend", "moving.gif", result, "--target", name, "--at", "5,5")
