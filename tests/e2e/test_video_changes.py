"""What shows only after the first frame, and so makes a video begin again."""

import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import PQ, X264, copy, ffmpeg, pattern, pixels, samples
from pictures import bt2390, to_linear
from PIL import Image

from support import SPATE, load

RED = (200, 50, 40)


def late_alpha(kind):
    """Three frames. In the last, the left half is transparent, over blue that must never show."""
    frames = [Image.new("RGBA", (96, 64), (*RED, 255)) for _ in range(3)]
    frames[1].putpixel((95, 63), (0, 0, 0, 255))
    frames[2].paste((0, 0, 255, 0), (0, 0, 48, 64))
    if kind == "webp":
        options = {"lossless": True, "exact": True, "duration": 40}
        frames[0].save(f"in.{kind}", save_all=True, append_images=frames[1:], **options)
        return f"in.{kind}"
    for number, frame in enumerate(frames):
        frame.convert(kind if number < 2 else "RGBA").save(f"f{number}.png")
    return "f%d.png"


@pytest.mark.parametrize("kind", ["RGB", "RGBA", "P", "webp"])
def test_alpha_that_comes_late_is_kept(kind):
    clip = late_alpha(kind)
    assert copy(clip, "out.mov")["warnings"] == []
    assert pixels("out.mov")[:, 8, [8, 80], 3].tolist() == [[255, 255], [255, 255], [0, 255]]
    assert copy(clip, "out/%d.png")["frames"] == 3
    assert load(max(Path("out").glob("*.png")))[8, [8, 80], 3].tolist() == [0, 255]
    assert "holds no alpha" in copy(clip, "out.mp4")["warnings"][0]
    assert abs(pixels("out.mp4")[2, 8, [8, 80], :3] - [(0, 0, 0), RED]).max() <= 4


def test_alpha_that_is_never_used_gets_no_warning():
    clip = ffmpeg(f"{pattern(0.1)} -pix_fmt rgba -c:v png in.mov")
    assert copy(clip, "out.mp4")["warnings"] == []


def test_colour_and_depth_that_come_late_are_kept():
    cv2.imwrite("f1.png", np.full((64, 96), 90, np.uint8))
    cv2.imwrite("f2.png", np.full((64, 96, 3), RED, np.uint8))
    cv2.imwrite("f3.png", np.full((64, 96), 1000, np.uint16))
    copy("f%d.png", "out/%d.png")
    grey, red, deep = (np.atleast_3d(load(f"out/{number}.png"))[8, 8, :3] for number in (1, 2, 3))
    assert abs(grey / 257 - 90).max() < 1 and abs(red / 257 - RED).max() < 1
    assert abs(deep - 1000.0).max() <= 1


def test_a_pipe_that_would_begin_again_fails():
    cv2.imwrite("f1.png", np.full((8, 8), 9, np.uint8))
    cv2.imwrite("f2.png", np.full((8, 8, 3), (9, 60, 90), np.uint8))
    with open("out.y4m", "wb") as out:
        done = subprocess.run(
            [SPATE, "levels", "f%d.png", "-"],
            stdout=out,
            stderr=subprocess.PIPE,
            timeout=60,
            check=False,
        )
    assert done.returncode == 1 and b"more colour or depth" in done.stderr
    assert Path("out.y4m").read_bytes().count(b"YUV4MPEG2") <= 1


def test_frames_share_one_tone_curve():
    light = np.full((2, 64, 96, 3), 0.9, np.float32)
    light[1, :, :48] = 4.5
    for number, frame in enumerate(light):
        cv2.imwrite(f"f{number}.exr", frame)
    to_pq = "zscale=tin=linear:pin=709:t=smpte2084:p=2020:m=2020_ncl:r=tv:npl=203,format=yuv444p10"
    clip = ffmpeg(f"-i f%d.exr -vf {to_pq} {PQ} -c:v ffv1 pq.mkv")
    for source, first in (clip, 1), ("f%d.exr", 0):
        assert "tone-mapped" in copy(source, f"{first}/%d.png")["warnings"][0]
        copy(source, f"{first}/%d.exr")
        for number, frame in enumerate(light):
            shown = to_linear(load(f"{first}/{first + number}.png")[..., :3] / 65535)
            assert abs(shown - bt2390(frame, 1000 / 203)).max() < 0.02
            assert np.allclose(load(f"{first}/{first + number}.exr")[..., :3], frame, rtol=0.03)
    assert copy(clip, "first.png")["warnings"] == []
    assert to_linear(load("first.png")[..., :3] / 65535) == pytest.approx(0.9, abs=0.02)


def test_sound_that_gains_channels_is_not_mixed_down():
    parts = (
        ffmpeg(f"{pattern(6)} -f lavfi -i aevalsrc={waves}:s=48000:d=6 {X264} -c:a aac {name}")
        for name, waves in (("a.ts", "0:c=stereo"), ("b.ts", "0|0|sin(3000*t)/2|0|0|0:c=5.1"))
    )
    Path("in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert copy("in.ts", "o.mp4")["warnings"] == []
    loudness = samples("o.mp4").reshape(-1, 6)[-48000:].std(0)
    assert loudness[2] > 0.3 and np.delete(loudness, 2).max() < 0.01
