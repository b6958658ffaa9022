"""The programs in samples/ that embed Spate in an application."""

import numpy as np
import pytest

from support import BACKEND, BUILD, ROOT, launch, make_clip, run, video_frames, with_plugins


def test_appsrc_appsink_a_property_and_the_bus():
    lines = with_plugins(BUILD / "bin/sample-app-keyer").stdout.splitlines()
    corners = [line.split()[-1] for line in lines if line.startswith("frame")]
    assert corners == ["#ffffff"] * 3 + ["#0000ff"] * 3
    assert lines.count("screen #20c040") == 6


def test_python():
    lines = with_plugins(ROOT / "samples/find_tone.py", 1230).stdout.splitlines()
    assert lines == [f"{half / 2} s: 1230 Hz" for half in range(5)]


def assert_finds_the_ball(lines, frames):
    """It has a radius of 20."""
    spots = [line.split() for line in lines if "brightest" in line]
    for number, (words, frame) in enumerate(zip(spots, frames, strict=True)):
        y, x = np.argwhere(frame > 100).mean(0)
        assert float(words[0]) == pytest.approx(number / 25 + float(spots[0][0]))
        assert np.hypot(float(words[-2]) - x, float(words[-1]) - y) < 20


def test_tensors_through_appsink():
    clip = make_clip("clip.mp4", frames=6)
    lines = with_plugins(BUILD / "bin/sample-app-tensors", clip).stdout.splitlines()
    batches = [line for line in lines if line.startswith("batch")]
    assert [line.split()[2] for line in batches] == ["4", "2"]
    assert BACKEND == "cpu" or all("on the GPU" in line for line in batches)
    assert_finds_the_ball(lines, [frame[..., 2] for frame in video_frames(clip)])


def test_python_reads_the_tensors_meta():
    caps = "video/x-raw,format=GRAY8,framerate=25/1"
    launch(f"videotestsrc pattern=ball num-buffers=6 ! {caps} ! filesink location=frames")
    lines = with_plugins(ROOT / "samples/tensor_batches.py").stdout.splitlines()
    assert_finds_the_ball(lines, np.fromfile("frames", np.uint8).reshape(6, 240, 320))


@pytest.mark.cuda_only
def test_own_pointers_and_stream():
    """A step of 50 has a gradient of 4 * 50 on either side."""
    assert run(BUILD / "bin/sample-own-stream").stdout == "200 at x = 99\n200 at x = 100\n"
