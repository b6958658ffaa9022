"""The keyer's mattes from pictures, its views, and its backgrounds, still and moving."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import plates
import pytest
from test_key import GREEN, key, subject, torso

from support import assert_same, launch, make_clip, rms, run, spate, video_frames

SCREEN = "videotestsrc pattern=ball background-color=0xff20c040"


@cache
def plate():
    return plates.shoot(subject(), GREEN)


def mask(name, *where, level=255):
    image = np.zeros(plate().shape[:2], np.uint8)
    image[where] = level
    cv2.imwrite(name, image)
    return name


@pytest.mark.parametrize("more", [(), ("--shrink=2",)])
def test_garbage_and_holdout_mattes(more):
    shot = plate().copy()
    shot[:, :40] = (200, 30, 30)
    shot[380:420, 320:340] = tie = (40, 170, 60)
    garbage = mask("garbage.png", np.s_[:], np.s_[:44])
    holdout = mask("holdout.png", np.s_[370:430], np.s_[310:350])
    assert key(shot, *more)[400, 330, 3] < 100
    result = key(shot, "--garbage-matte", garbage, "--holdout-matte", holdout, *more)
    assert result[:, :44, 3].max() == 0 and result[400, 330].tolist() == [*tie, 255]
    assert plates.key_error(result[:360], key(plate(), *more)[:360]) < 1


def test_grey_in_a_matte_counts_in_part():
    half = mask("half.png", np.s_[:], level=128)
    alpha = key(plate(), "--garbage-matte", half)[..., 3]
    assert alpha[400, 330] == 127 and alpha[5, 5] == 0
    assert key(plate(), "--holdout-matte", half)[5, 5].tolist() == [*plate()[5, 5], 128]


def test_status_premultiplied_alpha_and_a_second_output():
    straight = key(plate(), "--matte", "matte.png")
    alpha = straight[..., 3]
    # The matte is stored as a grey, so a tie may round the other way.
    change = cv2.absdiff(cv2.imread("matte.png", cv2.IMREAD_UNCHANGED), alpha.astype(np.uint8))
    assert change.max() <= 1 and change.mean() < 1e-4
    status = np.where((alpha == 0) | (alpha == 255), alpha, 128)
    assert (key(plate(), "--view=status") != status).mean() < 1e-4
    multiplied = key(plate(), "--premultiply")
    assert_same(multiplied[..., 3], alpha)
    assert abs(multiplied[..., :3] - plates.over(straight, 0)).max() < 1.5


def test_background_blur_and_light_wrap():
    shot = plates.to_bytes(plates.over(torso((120, 40, 30)), plates.screen(GREEN)))
    tiles = np.random.default_rng(0).integers(0, 256, (11, 17, 3), np.uint8)
    photo = tiles.repeat(40, 0).repeat(40, 1)
    behind = ("--background-image", plates.write(Path("photo.png"), photo))
    cutout = key(shot)
    blurred = plates.over(cutout, cv2.GaussianBlur(photo, (0, 0), 5))
    assert rms(key(shot, *behind, "--background-blur=5"), blurred) < 1

    halo = cv2.GaussianBlur(cutout[..., 3] / 255, (41, 41), 8)[..., None]
    for flags, back in ((behind, photo), (("--background-color=white",), photo * 0 + 255)):
        light = 0.6 * np.clip(2 - 2 * halo, 0, 1) * cv2.GaussianBlur(back, (41, 41), 8) / 255
        lit = np.dstack([cutout[..., :3] + light * (255 - cutout[..., :3]), cutout[..., 3]])
        result = key(shot, *flags, "--light-wrap=0.6", "--light-wrap-radius=20")
        assert abs(result - plates.over(lit, back)).max() < 4


def encode(name, frames, rate):
    height, width, _ = frames[0].shape
    np.array(frames).tofile("frames.raw")
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i frames.raw"
    run("ffmpeg", "-v", "error", *source.split(), "-c:v", "ffv1", "-pix_fmt", "bgr0", name)


@pytest.mark.parametrize(("rate", "count"), [(10, 3), (60, 50), (25, 1)])
def test_a_background_video_covers_the_frame_keeps_time_and_loops(rate, count):
    shot = np.full((48, 64, 3), GREEN, np.uint8)
    shot[30:, 24:40] = (200, 90, 80)
    encode("clip.mkv", [shot] * 20, 20)
    # Only the middle of each frame, whose red counts the frames, is to show.
    frames = np.full((count, 24, 96, 3), 255, np.uint8)
    frames[:, :, 26:70] = 0
    frames[:, :, 26:70, 0] = 5 * np.arange(count)[:, None, None]
    encode("back.mkv", frames, rate)
    spate("key", "clip.mkv", "out.mkv", "--background-video=back.mkv", "--codec=ffv1")
    results = np.array(video_frames("out.mkv"))[..., ::-1]
    due = ((np.arange(20) + 0.5) / 20 * rate).astype(int) % count
    assert_same(np.rint(results[:, 5, ::63, 0] / 5), np.stack([due, due], 1).astype(float))
    assert results[:, :20, :, 1:].max() < 3 and rms(results[:, 40, 32], (200, 90, 80)) < 2


def test_a_clip_keeps_its_sound_over_a_video_and_gives_its_matte_too():
    make_clip("clip.mp4")
    make_clip("back.mp4", frames=7, size="width=100,height=300")
    flags = ("--background-video=back.mp4", "--background-blur=2", "--light-wrap=0.5")
    spate("key", "clip.mp4", "out.mp4", *flags, "--matte=matte.mp4", "--method=green")

    def sound(name):
        return run("ffmpeg", "-v", "error", "-i", name, "-vn", "-f", "md5", "-").stdout

    assert sound("out.mp4") == sound("clip.mp4")
    assert len(video_frames("out.mp4")) == len(video_frames("matte.mp4")) == 20


@pytest.mark.parametrize("size", ["width=64,height=48", "width=30,height=70,colorimetry=bt2020"])
def test_the_element_takes_a_background_and_gives_a_matte_on_request_pads(size):
    source = f"{SCREEN} num-buffers=6 ! video/x-raw,format=NV12,width=64,height=48"
    launch(f"{source} ! spatechromakey BACKEND ! video/x-raw,format=RGBA ! filesink location=a")
    launch(
        f"{source} ! spatechromakey BACKEND name=key ! video/x-raw,format=RGBA ! queue"
        " ! filesink location=b key.matte ! queue ! filesink location=matte"
        f" videotestsrc pattern=white ! video/x-raw,format=I420,{size} ! key.background"
    )
    cutouts, results = (np.fromfile(name, np.uint8).reshape(6, 48, 64, 4) for name in "ab")
    assert abs(results[..., :3] - plates.over(cutouts, 255)).max() < 2
    assert_same(np.fromfile("matte", np.uint8).reshape(6, 48, 64), cutouts[..., 3])


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--background-video none.mp4", 2, "--background-video none.mp4: No such file"),
        ("--background-video in.png", 2, "it is not a video"),
        ("--background-video bad.mp4 --background-color red", 2, "--background-color has no"),
        ("--background-video bad.mp4", 1, "it is a picture"),
        ("--background-blur 2", 2, "has no effect without --background-image"),
        ("--light-wrap 1", 2, "has no effect without a background"),
        ("--premultiply --background-color red", 2, "has no effect together with a background"),
        ("--matte ./out.png", 2, "must differ from OUT"),
        ("--matte m.xyz", 2, "its extension is not"),
        ("--premultiply --format exr", 2, "always premultiplied"),
        ("--screen-color grey", 2, "screen-color is #808080, which is too near grey"),
        ("--garbage-matte small.png", 1, "--garbage-matte is 8x8"),
    ],
)
def test_flags_that_cannot_work_are_named(flags, status, words):
    plates.write(Path("in.png"), plate()[:16, :16])
    plates.write(Path("small.png"), plate()[:8, :8])
    Path("bad.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(40))
    done = spate("key", "in.png", "out.png", *flags.split(), check=False)
    assert done.returncode == status and words in done.stderr


def test_a_background_video_that_cannot_be_read_is_named_and_leaves_no_output():
    make_clip("clip.mp4", frames=3)
    Path("bad.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(40))
    done = spate("key", "clip.mp4", "out.mp4", "--background-video=bad.mp4", check=False)
    assert done.returncode == 1 and "bad.mp4: " in done.stderr and not Path("out.mp4").exists()
