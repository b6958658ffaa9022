"""Every script in pipelines/."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from support import (
    ROOT,
    full_size,
    launch,
    load,
    make_clip,
    picture,
    rms,
    run,
    save,
    tag_as_turned,
    video_frames,
    with_plugins,
)


def script_frames(name, *inputs):
    with_plugins(ROOT / "pipelines" / name, *inputs, "out.mkv")
    return video_frames("out.mkv")


@pytest.mark.parametrize("name", ["sobel-video", "canny-video"])
def test_edges_whatever_the_name(name):
    frames = script_frames(name, make_clip("clip.mp4", sound=None).rename('a "b" ! c\\d 猫.mp4'))
    assert len(frames) == 20
    assert np.median(frames[5]) < 3 and frames[5].max() > 200


@pytest.mark.parametrize("name, inputs", [("sobel-video", 1), ("key-live-background", 2)])
def test_a_phone_video_comes_out_upright(name, inputs):
    plain = make_clip("clip.mp4", sound=None)
    expected = np.rot90(script_frames(name, *[plain] * inputs)[5], -1)
    assert rms(script_frames(name, *[tag_as_turned(plain)] * inputs)[5], expected) < 2


def test_a_missing_input_leaves_the_old_output():
    Path("out.mkv").write_text("old")
    assert run(ROOT / "pipelines/sobel-video", "absent.mp4", "out.mkv", check=False).returncode
    assert Path("out.mkv").read_text() == "old"


def flat_clip(path, source):
    launch(
        f"videotestsrc num-buffers=10 {source} ! video/x-raw,format=I420"
        f" ! x264enc pass=quant ! mp4mux ! filesink location={path}"
    )
    return path


def test_levels_video_keeps_the_detail_of_every_frame():
    clip = flat_clip(
        "dull.mp4", "pattern=snow foreground-color=0xff909090 background-color=0xff606060"
    )
    for after, before in zip(script_frames("levels-video", clip), video_frames(clip), strict=True):
        assert after.std() > 1.5 * before.std()


def test_key_live_background():
    front = flat_clip("front.mp4", "pattern=ball background-color=0xff20c040")
    behind = flat_clip("behind.mp4", "pattern=solid-color foreground-color=0xff4060c0")
    frame = script_frames("key-live-background", front, behind)[5]
    assert rms(np.median(frame, (0, 1)), (0xC0, 0x60, 0x40)) < 6 and frame.min(2).max() > 240


@full_size
def test_key_two_live():
    """How many frames come, and which, depends on how busy the machine is."""
    front = flat_clip("front.mp4", "pattern=ball background-color=0xff20c040")
    behind = flat_clip("behind.mp4", "pattern=solid-color foreground-color=0xff4060c0")
    frames = script_frames("key-two-live", front, behind)
    assert frames[0].shape == (720, 1280, 3) and frames[0][:, :150].max() < 10
    assert any(
        rms(np.median(frame[::8, 160:1120:8], (0, 1)), (0xC0, 0x60, 0x40)) < 12
        and frame.min(2).max() > 240
        for frame in frames
    )


def test_straighten_edges():
    tilted = np.zeros((240, 320, 3), np.uint8)
    tilted[120:] = 255
    turn = cv2.getRotationMatrix2D((159.5, 119.5), 10, 1)
    cv2.warpAffine(tilted, turn, (320, 240), borderMode=cv2.BORDER_REPLICATE).tofile("in")
    launch(
        "filesrc location=in ! rawvideoparse format=rgb ! imagefreeze num-buffers=3 ! videoconvert"
        " ! video/x-raw,format=I420,framerate=25/1 ! x264enc ! mp4mux ! filesink location=in.mp4"
    )
    frames = script_frames("straighten-edges", "in.mp4", 10)
    rows, _ = np.nonzero(frames[2][:, 20:300, 1] > 128)
    assert len(frames) == 3 and len(rows) >= 280 and abs(rows - 119.5).max() < 2


def test_ndvi_scene():
    bands = np.random.default_rng(0).integers(1, 999, (600, 1100, 3), np.uint16)
    tifffile.imwrite("a ! b.tif", bands, tile=(256, 256))
    with_plugins(ROOT / "pipelines/ndvi-scene", "a ! b.tif", "c d.tif", "e.png", "red=1", "nir=2")
    red, nir = bands[..., 0].astype(float), bands[..., 1]
    expected = (nir - red) / (nir + red)
    assert abs(load("c d.tif") - expected).max() < 1e-6
    assert load("e.png")[expected > 0.9, 2].max() < load("e.png")[expected < -0.9, 2].min()


def test_ndvi_camera():
    clip = flat_clip("leaf.mp4", "pattern=solid-color foreground-color=0xff2040c0")
    blue, green, red = np.median(script_frames("ndvi-camera", clip)[5], (0, 1))
    assert green > 1.5 * max(red, blue)


@pytest.mark.cuda_only
def test_sobel_nvdec():
    with_plugins(ROOT / "pipelines/sobel-nvdec", make_clip("clip.mp4", sound=None), "out.gray")
    frames = np.fromfile("out.gray", np.uint8).reshape(20, 240, 320)
    assert np.median(frames[5]) == 0 and frames[5].max() == 255


def test_bubble_video():
    options = ("grid=40x80", "end-time=0.2", "duration=0.2")
    with_plugins(ROOT / "pipelines/bubble-video", "out.mkv", *options)
    frames = video_frames("out.mkv")
    assert np.shape(frames) == (6, 1024, 512, 3) and rms(frames[0], frames[5]) > 10


def test_heat_video():
    start = save("a ! b.png", picture(48, 64))
    with_plugins(ROOT / "pipelines/heat-video", start, "out.mkv", "duration=0.5")
    frames = video_frames("out.mkv")
    assert len(frames) == 15 and frames[14][..., 2].std() < frames[0][..., 2].std() / 3


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "I;16"])
def test_any_picture_gives_the_h264_that_every_player_takes(mode):
    Image.linear_gradient("L").convert("I").convert(mode).save("start.png")
    with_plugins(ROOT / "pipelines/heat-video", "start.png", "out.mkv", "duration=0.1")
    layout = cv2.VideoCapture("out.mkv", cv2.CAP_FFMPEG).get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)
    assert layout == cv2.VideoWriter_fourcc(*"I420")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_heat_video_takes_a_photo_as_a_phone_saves_it(orientation):
    """Odd in size, turned by a tag, and followed by a smaller picture."""
    photo, exif = Image.linear_gradient("L").resize((97, 65)).convert("RGB"), Image.Exif()
    photo.paste("white", (0, 0, 30, 20))
    exif[0x112] = orientation
    photo.save("photo.jpg", "MPO", exif=exif, save_all=True, append_images=[photo.reduce(2)])
    ImageOps.exif_transpose(Image.open("photo.jpg")).save("upright.png")
    for name in "photo.jpg", "upright.png":
        with_plugins(ROOT / "pipelines/heat-video", name, f"{name}.mkv", "duration=0.2")
    frames, expected = video_frames("photo.jpg.mkv"), video_frames("upright.png.mkv")
    assert len(frames) == 6 and rms(frames, expected) < 8
