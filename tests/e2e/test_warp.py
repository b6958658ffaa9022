"""spate warp and spatewarp, against OpenCV."""

import cv2
import numpy as np
import pytest
from clips import failure
from scipy import ndimage

from support import assert_same, launch, load, picture, save, spate

PERSPECTIVE = np.float32([[0.9, 0.2, 7], [-0.1, 1.1, -5], [0.001, -0.002, 1]])
CAMERA = np.float32([[120, 0, 70.5], [0, 125, 48], [0, 0, 1]])


def listed(numbers):
    return ",".join(map(str, np.ravel(numbers)))


def warped(image, flags):
    spate("warp", save("in.png", image), "out.png", "--overwrite", *flags.split())
    return load("out.png")


def assert_near(result, expected):
    """OpenCV rounds places to 1/32 of a pixel, which counts most at a constant border."""
    differences = abs(result - expected.astype(float))
    assert np.percentile(differences, 99) < 1.5 and differences.max() < 8


@pytest.mark.parametrize("name", ["linear", "cubic"])
@pytest.mark.parametrize("border", ["constant", "replicate", "reflect", "reflect101", "wrap"])
def test_perspective_with_each_border(name, border):
    image = picture(100, 140)
    flags = f"--matrix {listed(PERSPECTIVE)} --size 170x120 --filter {name} --border {border}"
    expected = cv2.warpPerspective(
        image.astype(np.float32),
        PERSPECTIVE,
        (170, 120),
        flags=getattr(cv2, f"INTER_{name.upper()}"),
        borderMode=getattr(cv2, f"BORDER_{border.upper()}"),
    )
    assert_near(warped(image, flags), expected.clip(0, 255))


def test_places_are_not_rounded():
    image = picture(channels=1, dtype=np.uint16)
    matrix = np.float32([[0.31, 0.07, 1.3], [-0.05, 0.29, 9.1]])
    rows, columns = np.indices(image.shape)
    x, y = np.tensordot(matrix, [columns, rows, np.ones_like(rows)], 1)
    expected = ndimage.map_coordinates(image.astype(float), [y, x], order=1)
    assert abs(warped(image, f"--matrix {listed(matrix)} --inverse") - expected).max() < 0.6


def test_rotate_is_clockwise_about_the_centre():
    image = picture(100, 140)
    matrix = cv2.getRotationMatrix2D((69.5, 49.5), -17, 1.2)
    expected = cv2.warpAffine(image, matrix, (140, 100), borderValue=(255, 0, 0))
    assert_near(warped(image, "--rotate 17 --zoom 1.2 --border-color blue"), expected)
    assert_same(warped(image, "--rotate 90 --size 100x140"), np.rot90(image, -1))


def test_corners():
    image = picture(100, 140)
    corners = np.float32([[12, 9], [128, 20], [119, 93], [25, 80]])
    matrix = cv2.getPerspectiveTransform(corners, np.float32([[0, 0], [89, 0], [89, 59], [0, 59]]))
    expected = cv2.warpPerspective(image, matrix, (90, 60))
    assert_near(warped(image, f"--corners {listed(corners)} --size 90x60"), expected)
    assert_same(warped(image, "--corners 10,5,30,5,30,65,10,65"), image[5:66, 10:31])


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_a_lens(count):
    image = picture(100, 140)
    terms = [-0.3, 0.1, 0.01, -0.02, 0.05, 0.1, -0.04, 0.02, 0.01, -0.02, 0.03, 0.01, 0.04, -0.03]
    camera = CAMERA if count > 5 else [120, 125, 70.5, 48]
    result = warped(image, f"--camera {listed(camera)} --distortion {listed(terms[:count])}")
    assert_near(result, cv2.undistort(image, CAMERA, np.array(terms[:count])))


def random_map(height, width):
    places = picture(height, width, 2, np.uint16) / 65535 * [160, 120] - 10
    return (np.round(places * 32) / 32).astype(np.float32)


@pytest.mark.parametrize("name", ["nearest", "linear", "cubic"])
def test_a_map(name):
    image, places = picture(100, 140), random_map(50, 60)
    np.save("map.npy", np.asfortranarray(places) if name == "cubic" else places.astype(float))
    method = getattr(cv2, f"INTER_{name.upper()}")
    expected = cv2.remap(image.astype(np.float32), places, None, method).clip(0, 255)
    assert abs(warped(image, f"--map map.npy --size 60x50 --filter {name}") - expected).max() < 0.51


def through(frame, described, options):
    frame.tofile("in")
    launch(
        f"filesrc location=in ! rawvideoparse {described} ! spatewarp BACKEND {options}"
        " ! filesink location=out"
    )
    return np.fromfile("out", np.uint8)


def test_the_element_takes_a_map():
    image, places = picture(100, 140, 1), random_map(100, 140)
    np.save("map.npy", places)
    result = through(image, "format=gray8 width=140 height=100", "map=map.npy")
    expected = cv2.remap(image.astype(np.float32), places, None, cv2.INTER_LINEAR)
    assert abs(result.reshape(100, 140) - expected).max() < 0.51


def test_chroma_moves_with_luma():
    # Small frames have their chroma between the pixels. Each channel is a ramp across the frame.
    def planes(ramp):
        y, x = np.indices((48, 64))
        halved = ramp(2 * x + 0.5, 2 * y + 0.5)[:24, :32]
        return np.concatenate([ramp(x, y).ravel(), halved.ravel(), halved.ravel()])

    def ramp(x, y):
        return 20 + 2 * x + 2 * y

    frame = planes(ramp).astype(np.uint8)
    options = "matrix=0,0.25,10,0.5,0,5 inverse=true"
    result = through(frame, "format=i420 width=64 height=48", options)
    assert abs(result - planes(lambda x, y: ramp(0.25 * y + 10, 0.5 * x + 5))).max() <= 0.5


def test_the_border_is_black_in_limited_range():
    result = through(
        np.full(96, 200, np.uint8), "format=nv12 width=8 height=8", "matrix=1,0,99,0,1,0"
    )
    assert (result[:64] == 16).all() and (result[64:] == 128).all()


def test_untagged_colours_survive_another_height():
    source = "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff20c040"
    launch(
        f"{source} ! video/x-raw,format=I420,width=32,height=24 ! spatewarp BACKEND size=8x720"
        " border=replicate ! videoconvert ! video/x-raw,format=RGBA ! filesink location=out"
    )
    assert abs(np.fromfile("out", np.uint8).reshape(-1, 4) - [32, 192, 64, 255]).max() <= 5


def test_a_transparent_border_leaves_no_dark_fringe():
    result = warped(np.full((40, 40, 4), (30, 220, 140, 254), np.uint8), "--rotate 30")
    assert result[0, 0, 3] == 0 and len(np.unique(result[..., 3])) > 10
    assert (result[result[..., 3] > 0, :3] == (30, 220, 140)).all()


def test_a_grid_keeps_its_gaps():
    grid = picture(40, 50, 1).astype(float)
    grid[10:20, 10:20] = np.nan
    np.save("in.npy", grid)
    spate("warp", "in.npy", "out.npy", "--matrix=1,0,3.25,0,1,0")
    result = np.load("out.npy")
    assert np.array_equal(np.isnan(result[:, 3:]), np.isnan(grid[:, :-3]))
    assert np.isnan(result[:, :3]).all()
    assert np.allclose(result[:10, 4:], 0.75 * grid[:10, 1:-3] + 0.25 * grid[:10, :-4])


@pytest.mark.parametrize(
    ("flags", "status", "named"),
    [
        ("--matrix 1,0,0,1", 2, "matrix has 4 numbers"),
        ("--matrix 1,2,0,2,4,0", 2, "no inverse"),
        ("--matrix 1,0,nan,0,1,0", 2, "'nan'"),
        ("--inverse", 2, "without a matrix"),
        ("--corners 0,0,9,9,9,0,0,9", 2, "corners cross"),
        ("--corners 0,0,9,0,9,9,0,9 --matrix 1,0,0,0,1,0", 2, "matrix and corners"),
        ("--distortion 0.1,0,0,0", 2, "without camera"),
        ("--camera 0,1,2,3 --distortion 0.1,0,0,0", 2, "focal length"),
        ("--border wrap --border-color red", 2, "--border-color has no effect"),
        ("--map map.npy --rotate 3", 2, "map and rotate"),
        ("--map flat.npy", 2, "(height, width, 2)"),
        ("--map map.npy", 1, "an output of 6x5"),
    ],
)
def test_bad_options_are_named(flags, status, named):
    save("in.png", picture())
    np.save("map.npy", random_map(5, 6))
    np.save("flat.npy", np.zeros((5, 6)))
    assert named in failure("warp", "in.png", "out.png", *flags.split(), status=status)
