"""spate mix and spatemix, which have two inputs."""

from pathlib import Path

import numpy as np
import pytest

from support import launch, launch_failure, load, picture, save, spate


def mixed(first, second, amount):
    """In floats, with colours weighted by alpha."""
    weights = [(1 - amount) * first[..., 3:], amount * second[..., 3:]]
    alpha = sum(weights)
    color = weights[0] * first[..., :3] + weights[1] * second[..., :3]
    return np.dstack([color / np.maximum(alpha, 1e-9), alpha])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_two_pictures_with_alpha(dtype):
    first, second = (picture(channels=4, dtype=dtype, seed=seed) for seed in (1, 2))
    spate("mix", save("a.png", first), "out.png", "--second", save("b.png", second), "--amount=0.3")
    assert abs(load("out.png") - mixed(first, second, 0.3)).max() < 0.52


def test_grey_mixed_with_colour_is_colour():
    first, second = picture(channels=1), picture(seed=2)
    spate("mix", save("a.png", first), "out.png", "--second", save("b.png", second))
    assert abs(load("out.png") - (first[..., None] / 2 + second / 2)).max() < 0.51


def test_the_second_picture_is_needed_and_must_fit():
    save("a.png", picture())
    assert "--second" in spate("mix", "a.png", "out.png", check=False).stderr
    done = spate("mix", "a.png", "out.png", "--second", save("b.png", picture(9, 8)), check=False)
    assert "8x9" in done.stderr and "53x37" in done.stderr


def frames_from(name, frames, pad):
    frames.tofile(name)
    _, height, width, _ = frames.shape
    parse = f"rawvideoparse format=rgba width={width} height={height}"
    return f" filesrc location={name} ! {parse} ! spatelevels BACKEND low-percentile=0" + (
        f" high-percentile=100 ! mix.sink_{pad}"
    )


def test_the_first_stream_sets_the_length_and_the_second_keeps_its_last_frame():
    frames = np.random.default_rng(1).integers(0, 256, (7, 24, 32, 4), np.uint8)
    frames[:, 0, :2, :3] = [[0], [255]]  # so that spatelevels changes nothing
    first, second = frames[:5], frames[5:]
    launch(
        "spatemix name=mix BACKEND amount=0.25 ! video/x-raw,format=RGBA ! filesink location=out"
        + frames_from("a", first, 0)
        + frames_from("b", second, 1)
    )
    expected = [mixed(frame, second[min(i, 1)], 0.25) for i, frame in enumerate(first)]
    assert abs(np.fromfile("out", np.uint8).reshape(first.shape) - np.array(expected)).max() < 0.51


def test_streams_of_two_sizes_are_refused():
    source = " videotestsrc num-buffers=2 ! video/x-raw,height=24,width="
    output = launch_failure(
        f"spatemix name=mix BACKEND ! fakesink {source}32 ! mix. {source}40 ! mix.", "out"
    )
    assert "second is 40x24 but the first input is 32x24" in output


def test_interlaced_chroma_stays_in_its_own_field():
    frame = np.full((12, 8), 126, np.uint8)
    frame[8::2], frame[9::2] = 100, 160
    frame.tofile("in")
    source = " filesrc location=in ! rawvideoparse format=nv12 width=8 height=8 interlaced=true"
    launch(f"spatemix name=mix BACKEND ! filesink location=out {source} ! mix. {source} ! mix.")
    assert np.array_equal(np.fromfile("out", np.uint8), frame.ravel())


def test_a_video_is_sent_to_the_element():
    Path("a.mp4").write_bytes(b"video")
    done = spate("mix", "a.mp4", "out.png", "--second", save("b.png", picture()), check=False)
    assert "only the element takes" in done.stderr


def test_a_second_source_takes_the_first_ones_size():
    launch(
        "videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=40,height=24 ! mix."
        " spatemandelbrotsrc BACKEND ! mix. spatemix name=mix BACKEND ! filesink location=out"
    )
    assert Path("out").stat().st_size == 3 * 40 * 24


def test_a_first_stream_of_gaps_ends():
    source = " videotestsrc num-buffers=6 !"
    launch(
        f"spatemix name=mix BACKEND ! filesink location=out {source} valve drop=1 drop-mode=2"
        f" ! mix.sink_0 {source} mix.sink_1",
        timeout=30,
    )
    assert Path("out").stat().st_size == 0


def test_hdr_is_not_mixed_with_sdr():
    source = " videotestsrc num-buffers=2 ! video/x-raw,format=P010_10LE,colorimetry="
    output = launch_failure(
        f"spatemix name=mix BACKEND ! fakesink {source}bt709 ! mix. {source}bt2100-pq ! mix.", "out"
    )
    assert "not both SDR" in output
