"""Ways to put pictures, arrays and frames through blur, morph and threshold."""

from pathlib import Path

import numpy as np

from support import launch, load, save, spate


def filtered(command, image):
    name, *flags = command.split()
    spate(name, save("in.png", image), "out.png", "--overwrite", *flags)
    return load("out.png")


def filtered_array(command, array):
    name, *flags = command.split()
    np.save("in.npy", array)
    spate(name, "in.npy", "out.npy", "--overwrite", *flags)
    return np.load("out.npy")


def refusal(command, image):
    name, *flags = command.split()
    done = spate(name, save("in.png", image), "out.png", *flags, check=False)
    assert done.returncode and not Path("out.png").exists()
    return done.stderr


def pack(layout, y, u, v):
    if layout == "yuy2":
        return np.dstack([y[:, ::2], u, y[:, 1::2], v]).ravel()
    chroma = [np.dstack([u, v])] if layout in ("nv12", "p010-10le") else [u, v]
    return np.concatenate([plane.ravel() for plane in (y, *chroma)])


def yuv_planes(layout, seed=0, height=48, width=72):
    """Noise within the limited range, in levels."""
    chroma = (height // (1 if layout in ("yuy2", "y444") else 2), width // (1 + (layout != "y444")))
    random, unit = np.random.default_rng(seed), 4 if layout == "p010-10le" else 1
    dtype = np.uint16 if unit > 1 else np.uint8
    shapes = (height, width), chroma, chroma
    return [random.integers(16 * unit, 235 * unit, shape, dtype) for shape in shapes]


def filtered_planes(element, layout, planes, more=""):
    """The element's result, as planes like those given."""
    height, width = planes[0].shape
    unit = 64 if layout == "p010-10le" else 1
    (pack(layout, *planes) * unit).tofile("in.yuv")
    parse = f"rawvideoparse format={layout} width={width} height={height} {more}"
    launch(f"filesrc location=in.yuv ! {parse} ! {element} BACKEND ! filesink location=out.yuv")
    ends = np.cumsum([plane.size for plane in planes])
    places = [np.arange(end - p.size, end).reshape(p.shape) for p, end in zip(planes, ends)]
    samples = np.fromfile("out.yuv", planes[0].dtype)
    assert not (samples % unit).any()
    ordered = samples[np.argsort(pack(layout, *places))] // unit
    return [ordered[place] for place in places]


def grid_with_holes(dtype=np.float32):
    random = np.random.default_rng(3)
    grid = random.normal(100, 30, (41, 67)).astype(dtype)
    grid[random.random(grid.shape) < 0.1] = grid[10:22, 30:50] = np.nan
    return grid


def windows(grid, size, border):
    padded = np.pad(grid.astype(float), size // 2, border)
    return np.lib.stride_tricks.sliding_window_view(padded, (size, size))


def cutout(hidden, dtype=np.uint8):
    """An orange disc with a soft edge, around which transparent pixels have the given colour."""
    top = np.iinfo(dtype).max
    rows, columns = np.ogrid[:50, :60]
    alpha = np.clip(16 - np.hypot(rows - 25, columns - 28), 0, 3) / 3
    image = np.dstack([np.broadcast_to((40, 120, 230), (50, 60, 3)) / 255, alpha])
    image = np.round(image * top).astype(dtype)
    image[image[..., 3] == 0, :3] = np.array(hidden) * top
    return image


def apart(actual, expected):
    assert actual.shape == expected.shape
    return abs(actual.astype(float) - expected).max()
