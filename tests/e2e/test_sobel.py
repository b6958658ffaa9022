"""Sobel against OpenCV, through the command, the element, the scripts and the sample."""

import cv2
import numpy as np
import pytest

from support import (
    BACKEND,
    BUILD,
    DATA,
    assert_same,
    gradients,
    launch,
    load,
    make_clip,
    picture,
    records,
    run,
    save,
    sobel,
    spate,
    video_frames,
)


def test_random_pictures_equal_opencv():
    random = np.random.default_rng(1)
    sizes = [(1, 1), (2, 2), (1, 40), (40, 1), (300, 451), *random.integers(1, 130, (55, 2))]
    images = [
        picture(h, w, (1, 3, 4)[i % 3], (np.uint8, np.uint16)[i // 3 % 2], seed=i)
        for i, (h, w) in enumerate(sizes)
    ]
    for i, image in enumerate(images):
        save(f"in/{i}.png", image)
    lines = records(spate("sobel", "in", "out", "--json"))
    assert {line["backend"] for line in lines.values()} == {BACKEND}
    for i, image in enumerate(images):
        assert_same(load(f"out/{i}.png"), sobel(image))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--norm l2", lambda gx, gy: cv2.convertScaleAbs(cv2.magnitude(gx, gy))),
        ("--direction x", lambda gx, gy: cv2.convertScaleAbs(gx)),
        ("--direction y --norm l2", lambda gx, gy: cv2.convertScaleAbs(gy)),
        ("--scale 0.25", lambda gx, gy: cv2.convertScaleAbs(abs(gx) + abs(gy), alpha=0.25)),
        ("--threshold 100", lambda gx, gy: (abs(gx) + abs(gy) > 100).astype(np.uint8) * 255),
    ],
)
def test_options_equal_opencv(flags, expected):
    image = picture(90, 131)
    spate("sobel", save("in.png", image), "out.png", *flags.split())
    assert_same(load("out.png"), expected(*gradients(image)))


@pytest.mark.parametrize(
    ("colorimetry", "gain"),
    [("bt601", 255 / 219), ("bt709", 255 / 219), ("bt2020", 255 / 219), ("1:4:7:1", 1)],
)
def test_yuv_uses_its_luma_and_its_range(colorimetry, gain):
    launch(
        f"videotestsrc num-buffers=1 pattern=zone-plate kx2=3 ky2=2"
        f" ! video/x-raw,format=NV12,width=64,height=48,colorimetry={colorimetry} ! tee name=t"
        " ! queue ! filesink location=in.raw t. ! queue"
        " ! spatesobel BACKEND ! video/x-raw,format=GRAY8 ! filesink location=out.raw"
    )
    gx, gy = gradients(np.fromfile("in.raw", np.uint8, 64 * 48).reshape(48, 64))
    expected = np.minimum(np.rint((abs(gx) + abs(gy)) * gain), 255).astype(np.uint8)
    assert len(np.unique(expected)) > 20
    assert_same(np.fromfile("out.raw", np.uint8).reshape(48, 64), expected)


def check_decoded_clip(clip, decoder, width, height):
    source = f"filesrc location={clip} ! qtdemux ! h264parse ! {decoder}"
    launch(f"{source} ! video/x-raw ! filesink location=in.raw")
    launch(f"{source} ! spatesobel BACKEND ! video/x-raw ! filesink location=out.raw")
    before, after = (
        np.fromfile(name, np.uint8).reshape(-1, height * 3 // 2, width)
        for name in ("in.raw", "out.raw")
    )
    assert len(before) == len(after) == len(video_frames(clip))
    for source_frame, result in zip(before, after, strict=True):
        assert_same(result[:height], np.minimum(sobel(source_frame[:height]), 219) + 16)
    assert (after[:, height:] == 128).all()


DECODER = "nvh264dec" if BACKEND == "cuda" else "avdec_h264"


def test_a_decoded_clip_equals_opencv():
    check_decoded_clip(make_clip("clip.mp4", sound=None), DECODER, 320, 240)


@pytest.mark.real_files
def test_a_real_clip_equals_opencv():
    check_decoded_clip(DATA / "keying/mdn-chroma-keying.mp4", DECODER, 320, 192)


@pytest.mark.cuda_only
def test_frames_stay_on_the_gpu_after_the_decoder():
    make_clip("clip.mp4", sound=None)
    log = launch(
        "-v filesrc location=clip.mp4 ! qtdemux ! h264parse ! nvh264dec ! spatesobel ! fakesink"
    ).stdout
    for pad in ("sink", "src"):
        assert f"spatesobel0.GstPad:{pad}: caps = video/x-raw(memory:CUDAMemory)" in log


@pytest.mark.real_files
def test_real_photos_equal_opencv():
    photos = DATA / "images/photos"
    lines = records(spate("sobel", photos, "edges", "--json"))
    assert len(lines) == 6
    for name, line in lines.items():
        assert_same(load(line["output"]), sobel(cv2.imread(str(photos / name))))
    assert (lines["exif_Landscape_6.jpg"]["width"], lines["rocket.jpg"]["height"]) == (1800, 427)


def test_the_sample_outlines_its_disc():
    y, x = np.mgrid[:20, :48]
    disc = np.where((x - 24) ** 2 + 5 * (y - 10) ** 2 < 300, 200, 0).astype(np.uint8)
    drawn = [
        [c == "#" for c in row] for row in run(BUILD / "bin/sample-sobel-buffer").stdout.split()
    ]
    assert_same(np.array(drawn), sobel(disc) > 0)
