"""Seamless cloning, against a direct sparse solve in SciPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

from support import (
    BUILD,
    ROOT,
    launch,
    launch_failure,
    load,
    make_clip,
    picture,
    rms,
    run,
    save,
    spate,
    video_frames,
    with_plugins,
)


def cloned(source, target, mask, left, top, mixed=False):
    source, under = np.atleast_3d(source).astype(float), np.atleast_3d(target).astype(float)

    def holds(image, y, x):
        return 0 <= y < image.shape[0] and 0 <= x < image.shape[1]

    cells = [(y + top, x + left) for y, x in np.argwhere(mask) if holds(under, y + top, x + left)]
    number = {cell: i for i, cell in enumerate(cells)}
    matrix, b = sparse.lil_matrix((len(cells),) * 2), np.zeros((len(cells), under.shape[2]))
    for (y, x), i in number.items():
        for near in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if not holds(under, *near):
                continue
            own, theirs = source[y - top, x - left], under[y, x] - under[near]
            there = (near[0] - top, near[1] - left)
            ours = own - (source[there] if holds(source, *there) else own)
            b[i] += np.where(mixed & (abs(theirs) > abs(ours)), theirs, ours)
            matrix[i, i] += 1
            if near in number:
                matrix[i, number[near]] = -1
            else:
                b[i] += under[near]
    under[tuple(np.transpose(cells))] = spsolve(matrix.tocsc(), b).reshape(b.shape)
    return under.clip(0, np.iinfo(target.dtype).max).reshape(target.shape)


def holed_mask(height=37, width=53):
    y, x = np.mgrid[:height, :width]
    mask = (np.hypot(y - 18, x - 26) < 22) & (np.hypot(y - 15, x - 20) > 5) & ((x * y) % 97 > 0)
    save("mask.png", mask.astype(np.uint8) * 255)
    return mask


@pytest.mark.parametrize("at", [(20, 15), (0, 0), (-14, 41), (60, -9)])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("channels, dtype", [(3, np.uint8), (1, np.uint16)])
def test_a_holed_mask_anywhere_is_within_a_level(at, mixed, channels, dtype):
    source, target = picture(37, 53, channels, dtype), picture(70, 90, channels, dtype, seed=1)
    mask = holed_mask()
    options = ("--target", save("t.png", target), "--mask", "mask.png", f"--at={at[0]},{at[1]}")
    spate("blend", save("s.png", source), "out.png", *options, *["--mixed"][:mixed])
    assert abs(load("out.png") - cloned(source, target, mask, *at, mixed)).max() <= 0.6


def test_with_no_boundary_the_target_gives_its_mean():
    source, target = picture() // 4, picture(seed=1)
    spate("blend", save("s.png", source), "out.png", "--target", save("t.png", target))
    expected = source - source.mean((0, 1)) + target.mean((0, 1))
    assert abs(load("out.png") - expected).max() <= 0.6


def test_transparency_is_a_mask_and_the_target_keeps_its_own():
    source, target, mask = picture(channels=4), picture(70, 90, 4, seed=1), holed_mask()
    source[..., 3] = np.where(mask, 255, 1)
    spate("blend", save("s.png", source), "out.png", "--target", save("t.png", target), "--x", 9)
    expected = cloned(source[..., :3], target[..., :3], mask, 9, 0)
    assert abs(load("out.png") - np.dstack([expected, target[..., 3]])).max() <= 0.6


@pytest.mark.parametrize(
    "options, words",
    [
        ("out.png --mask t.png", "the mask is 90x70, but the source is 53x37"),
        ("out.png --at 90,0", "misses the target"),
        ("out.png --mask dark.png", "selects no pixel"),
        ("out.png --at 9", "two whole numbers"),
        ("s.png --overwrite", "overwrite an input"),
        ("mask.png --mask mask.png --overwrite", "overwrite an input"),
    ],
)
def test_mistakes_are_named(options, words):
    save("dark.png", holed_mask().astype(np.uint8))
    files = save("s.png", picture()), "--target", save("t.png", picture(70, 90))
    done = spate("blend", *files, *options.split(), check=False)
    assert done.returncode and words in done.stderr and not Path("out.png").exists()


def test_the_element_blends_each_frame():
    source, mask = picture(), holed_mask()
    frames = np.stack([picture(48, 64, seed=seed) for seed in range(3)])
    frames.tofile("in.bgr")
    launch(
        f"filesrc location=in.bgr blocksize={frames[0].size}"
        " ! video/x-raw,format=BGR,width=64,height=48,framerate=1/1"
        f" ! spatepoisson BACKEND source={save('s.png', source)} mask=mask.png x=5 y=-3 mixed=true"
        " ! filesink location=out.bgr"
    )
    results = np.fromfile("out.bgr", np.uint8).reshape(frames.shape)
    for frame, result in zip(frames, results, strict=True):
        assert abs(result - cloned(source, frame, mask, 5, -3, True)).max() <= 0.6
    assert "gone.png" in launch_failure("fakesrc ! spatepoisson source=gone.png ! fakesink", "none")


def test_a_video_by_the_command_and_by_the_script():
    source, mask, clip = picture(channels=1), holed_mask(), make_clip("clip.mp4", 4)
    name = save('a "b".png', source)
    spate("blend", name, "out.mp4", "--target", clip, "--mask", "mask.png", "--at", "8,6")
    with_plugins(
        ROOT / "pipelines/blend-video", clip, "out.mkv", name, *["mask=mask.png", "x=8", "y=6"]
    )
    before = video_frames(clip)[-1]
    expected = cloned(np.dstack([source] * 3), before, mask, 8, 6)
    for result in ("out.mp4", "out.mkv"):
        assert rms(video_frames(result)[3], expected) < rms(before, expected) / 2


def test_the_sample_finds_a_quarter_of_the_hot_side():
    assert "at 25.000" in run(BUILD / "bin/sample-heated-plate").stdout
