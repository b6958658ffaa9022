"""spate tensor and spatetensor, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import launch, launch_failure, make_clip, picture, records, save, spate, video_frames

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
IMAGENET = "--mean=0.485,0.456,0.406", "--std=0.229,0.224,0.225"


def triangle(size, count, antialias, pitch=1, site=0.5):
    """From samples that are `pitch` pixels apart, with the first centred at `site`, to outputs."""
    step = size / count / pitch
    centres = ((np.arange(count) + 0.5) * size / count - site) / pitch
    distances = abs(np.arange(size // pitch) - centres[:, None])
    weights = np.maximum(1 - distances / (max(step, 1) if antialias else 1), 0)
    return weights / weights.sum(1, keepdims=True)


def resized(image, width, height, antialias=True):
    down, across = (triangle(*pair, antialias) for pair in zip(image.shape, (height, width)))
    return np.einsum("yi,ijc,xj->yxc", down, image, across, optimize=True)


def tensor_of(image, *flags, antialias=True):
    """Of an RGB or RGBA picture; and the run's record."""
    Image.fromarray(image).save("a.png")
    done = spate("tensor", "a.png", "out.npy", "--json", *flags, *["--no-antialias"][antialias:])
    return np.load("out.npy"), records(done)["a.png"]


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize(("width", "height"), [(20, 11), (300, 90)])
def test_resized_and_normalised(width, height, antialias):
    image = picture(61, 97)
    actual, _ = tensor_of(image, f"--size={width}x{height}", *IMAGENET, antialias=antialias)
    expected = (resized(image / 255, width, height, antialias) - MEAN) / STD
    assert actual.dtype == np.float32 and actual.shape == (1, 3, height, width)
    assert abs(actual[0] - expected.transpose(2, 0, 1)).max() < 1e-4


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize(
    ("flags", "dtype", "convert", "tolerance"),
    [
        ("--type=uint8 --color=bgr", np.uint8, lambda x: 255 * x[..., ::-1], 0.501),
        ("--type=float16 --scale=2 --mean=1", np.float16, lambda x: 2 * x - 1, 2.6e-4),
        ("--color=gray", np.float32, lambda x: x @ [[0.299], [0.587], [0.114]], 1e-5),
    ],
)
def test_types_and_colours_with_channels_last(flags, dtype, convert, tolerance, antialias):
    image = picture()
    actual, _ = tensor_of(
        image, *flags.split(), "--layout=nhwc", "--size=17x9", antialias=antialias
    )
    expected = convert(resized(image / 255, 17, 9, antialias))
    assert actual.dtype == dtype and actual.shape == (1, *expected.shape)
    assert abs(actual[0] - expected).max() < tolerance


@pytest.mark.parametrize("antialias", [True, False])
def test_a_letterbox_of_a_transparent_crop(antialias):
    image = picture(60, 90, 4)
    flags = "--crop-left=10 --crop-top=20 --crop-right=16 --crop-bottom=8"
    flags += " --mode=fit --background=114,114,114 --size=16x16"
    actual, record = tensor_of(image, *flags.split(), "--layout=nhwc", antialias=antialias)
    part, expected = image[20:52, 10:74] / 255, np.full((16, 16, 3), 114 / 255)
    flat = part[..., :3] * part[..., 3:] + 114 / 255 * (1 - part[..., 3:])
    expected[4:12] = resized(flat, 16, 8, antialias)
    assert abs(actual[0] - expected).max() < 1e-5
    assert record["mappings"] == [{"offset_x": 10, "offset_y": 4, "scale_x": 4, "scale_y": 4}]


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("scaling", ["stretch", "fit", "fill"])
def test_the_mapping_says_where_each_value_came_from(scaling, antialias):
    image = np.dstack([*np.mgrid[:200, :250][::-1], np.zeros((200, 250))]).astype(np.uint8)
    flags = f"--mode={scaling} --size=31x40 --scale=255 --regions=0,0,250,200;33,21,51,170"
    batch, record = tensor_of(image, *flags.split(), antialias=antialias)
    for item, mapping in zip(batch, record["mappings"], strict=True):
        x, y = item[:2, 25, 12] + 0.5
        assert abs(mapping["offset_x"] + mapping["scale_x"] * 12.5 - x) < 0.05
        assert abs(mapping["offset_y"] + mapping["scale_y"] * 25.5 - y) < 0.05


def test_lanczos_as_pillow():
    image = picture(80, 120)
    actual, _ = tensor_of(image, "--filter=lanczos", "--size=31x23", "--scale=255")
    for c in range(3):
        expected = Image.fromarray(image[..., c].astype("f4")).resize((31, 23), Image.LANCZOS)
        assert abs(actual[0, c] - np.clip(expected, 0, 255)).max() < 0.01


def test_a_video_gives_an_item_for_each_frame():
    clip = make_clip("clip.mp4", frames=5)
    spate("tensor", clip, "out.npy", "--size=32x24", "--layout=nhwc", "--color=bgr")
    expected = [resized(frame / 255, 32, 24) for frame in video_frames(clip)]
    assert np.load("out.npy").shape == (5, 24, 32, 3)
    assert abs(np.load("out.npy") - expected).max() < 0.03


def test_a_part_of_a_video():
    clip = make_clip("clip.mp4", frames=10, sound=None)
    spate("tensor", clip, "all.npy", "--size=32x24")
    spate("tensor", clip, "part.npy", "--size=32x24", "--start=0.12", "--duration=0.2")
    assert np.array_equal(np.load("part.npy"), np.load("all.npy")[3:8])


def test_a_letterbox_has_the_shape_that_wide_pixels_give():
    size = "width=64,height=64,pixel-aspect-ratio=2/1"
    clip = make_clip("clip.mp4", frames=1, size=size, sound=None)
    options = "size=16x16", "mode=fit", "background=blue", "type=uint8"
    done = spate("tensor", clip, "out.npy", "--json", *(f"--{each}" for each in options))
    launch(
        f"videotestsrc num-buffers=1 pattern=black ! video/x-raw,{size}"
        f" ! spatetensor BACKEND {' '.join(options)} ! filesink location=out"
    )
    for item in np.load("out.npy")[0], np.fromfile("out", np.uint8).reshape(3, 16, 16):
        assert (item[2].min(1) == 255).tolist() == [True] * 4 + [False] * 8 + [True] * 4
    mapping = {"offset_x": 0, "offset_y": -32, "scale_x": 4, "scale_y": 8}
    assert records(done)["clip.mp4"]["mappings"] == [mapping]


def test_regions_are_clipped_to_the_frame():
    image = picture()
    flags = "--regions=45,29,20,20;-4,-2,12,10 --size=8x8 --type=uint8 --layout=nhwc"
    batch, record = tensor_of(image, *flags.split())
    assert np.array_equal(batch, [image[29:, 45:], image[:8, :8]])
    assert record["mappings"][1] == {"offset_x": 0, "offset_y": 0, "scale_x": 1, "scale_y": 1}


def test_a_background_shows_through_a_stretched_picture():
    batch, _ = tensor_of(np.zeros((4, 4, 4), np.uint8), "--background=red", "--size=1x1")
    assert batch.ravel().tolist() == [1, 0, 0]


@pytest.mark.parametrize("antialias", [True, False])
def test_the_element_decodes_nv12_with_its_matrix_and_siting(antialias):
    random = np.random.default_rng(0)
    luma, chroma = random.integers(90, 160, (3, 48, 64)), random.integers(100, 156, (3, 24, 32, 2))
    np.hstack([luma.reshape(3, -1), chroma.reshape(3, -1)]).astype(np.uint8).tofile("in")
    caps = "video/x-raw,format=NV12,width=64,height=48,framerate=1/1,colorimetry=bt709"
    launch(
        f"filesrc location=in blocksize=4608 ! {caps},chroma-site=mpeg2 ! spatetensor BACKEND"
        f" size=12x10 batch-size=2 no-antialias={not antialias} ! filesink location=out"
    )
    y = triangle(48, 10, antialias) @ ((luma - 16) / 219) @ triangle(64, 12, antialias).T
    planes = np.moveaxis(chroma - 128, 3, 0) / 224
    u, v = triangle(48, 10, antialias, 2, 1) @ planes @ triangle(64, 12, antialias, 2, 0.5).T
    expected = np.stack([y + 1.5748 * v, y - 0.187324 * u - 0.468124 * v, y + 1.8556 * u], 1)
    assert abs(np.fromfile("out", np.float32).reshape(expected.shape) - expected).max() < 1e-5


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("first", [0, 1])
def test_an_interlaced_frame_gives_its_earlier_field(first, antialias):
    random = np.random.default_rng(0)
    luma, chroma = random.integers(90, 160, (48, 64)), random.integers(100, 156, (24, 32, 2))
    np.hstack([luma.ravel(), chroma.ravel()]).astype(np.uint8).tofile("in")
    caps = "video/x-raw,format=NV12,width=64,height=48,framerate=1/1,colorimetry=bt709"
    caps += f",interlace-mode=interleaved,field-order={('top', 'bottom')[first]}-field-first"
    for width, height in (12, 9), (64, 48):
        launch(
            f"filesrc location=in blocksize=4608 ! {caps},chroma-site=mpeg2 ! spatetensor BACKEND"
            f" size={width}x{height + 6} mode=fit no-antialias={not antialias}"
            " ! filesink location=out"
        )
        y = triangle(48, height, antialias, 2, first + 0.5) @ ((luma[first::2] - 16) / 219)
        y = y @ triangle(64, width, antialias).T
        planes = np.moveaxis(chroma[first::2] - 128, 2, 0) / 224
        planes = triangle(48, height, antialias, 4, 2 * first + 1) @ planes
        u, v = planes @ triangle(64, width, antialias, 2, 0.5).T
        expected = np.stack([y + 1.5748 * v, y - 0.187324 * u - 0.468124 * v, y + 1.8556 * u])
        expected = np.pad(expected, ((0, 0), (3, 3), (0, 0)))
        assert abs(np.fromfile("out", np.float32).reshape(expected.shape) - expected).max() < 1e-5


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--size=64x", "size has no height"),
        ("--type=float16 --scale=65535 --std=0.1", "0 to 655350, and type=float16 ends at 65504"),
        ("--type=float16 --mean=0,0,124", "type=float16 has fewer than 256 levels"),
        ("--type=float16 --scale=0.001 --std=1000", "type=float16 has fewer than 256 levels"),
        ("--filter=nearest --no-antialias", "no-antialias has no effect with filter=nearest"),
        ("--filter=area --no-antialias", "no-antialias has no effect with filter=area"),
        ("--background=red", "--background has no effect without --mode fit"),
        ("--duration=1", "--duration has no effect unless IN is a video"),
        ("--mean=1,2", "mean has 2 numbers"),
        ("--std=0", "std has 0"),
        ("--mean=1,2,3 --color=gray", "color=gray has 1 channel"),
        ("--type=uint8 --mean=0.5", "mean contradicts type=uint8"),
        ("--crop-top=1 --regions=0,0,5,5", "--regions contradicts the --crop flags"),
        ("--regions=0,0,5,5;1,2", "--regions has '1,2'"),
        ("--regions=53,0,5,5", "--regions has 53,0,5,5, which is wholly outside its 53x37"),
    ],
)
def test_bad_flags_are_named(flags, words):
    done = spate("tensor", save("a.png", picture()), "out.npy", *flags.split(), check=False)
    assert done.returncode and words in done.stderr and not Path("out.npy").exists()


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ("regions=true crop-top=4", "regions=true contradicts the crop options"),
        ("crop-left=320", "crop-left and crop-right leave nothing of 320 columns"),
    ],
)
def test_bad_properties_are_named(properties, words):
    pipeline = f"videotestsrc num-buffers=1 ! spatetensor BACKEND {properties} ! fakesink"
    assert words in launch_failure(pipeline, "out")
