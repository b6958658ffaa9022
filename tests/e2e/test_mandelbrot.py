"""`spate mandelbrot` and its element. tests/ops/mandelbrot.c holds the proof at depth."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import (
    BACKEND,
    ROOT,
    SPATE,
    launch,
    launch_failure,
    load,
    rms,
    spate,
    video_frames,
    with_plugins,
)

SEAHORSE = (
    "--re=-0.743643887037158704752191506114774",
    "--im=0.131825904205311970493132056385139",
)


def picture(*options, size="160x90"):
    spate("mandelbrot", "view.png", "--overwrite", "--size", size, *options)
    return load("view.png")


@pytest.mark.parametrize("precision", ["auto", "single", "double", "mixed"])
def test_counts_follow_the_definition(precision):
    done = spate(
        *f"mandelbrot n.npy --re -0.5 --im 0.3 --span 3 --size 61x37 --iterations 40 --json"
        f" --precision {precision}".split()
    )
    y, x = np.mgrid[:37, :61]
    c = -0.5 + 0.3j + (x - 30 - 1j * (y - 18)) * 3 / 61
    z, expected = np.zeros_like(c), np.zeros(c.shape, np.uint32)
    for n in range(1, 41):
        z = np.where(expected, 0, z * z + c)
        expected[(abs(z) > 2) & (expected == 0)] = n
    counts = np.load("n.npy")
    assert counts.dtype == np.uint32 and np.array_equal(counts, expected)
    record = json.loads(done.stdout)
    assert (record["input"], record["status"], record["iterations"]) == (None, "ok", 40)
    assert record["precision"] == precision.replace("auto", "single")


@pytest.mark.parametrize(
    "span, precisions", [("0.01", ("single", "double")), ("1e-9", ("double", "mixed"))]
)
def test_a_change_of_precision_does_not_show(span, precisions):
    a, b = (picture(*SEAHORSE, "--span", span, "--precision", name) for name in precisions)
    assert a.std() > 30 and np.median(abs(a - b.astype(int))) <= 1 and rms(a, b) < 8


@pytest.mark.parametrize("span", ["4", "1e-5", "1e-100", "1e-1000"])
def test_the_defaults_give_smooth_colours_at_any_depth(span):
    image = picture("--re", 0, "--im", 1, "--span", span).astype(int)
    assert len(np.unique(image.reshape(-1, 3), axis=0)) > 1000
    assert np.median(abs(np.diff(image, 2, axis=1))) <= 1


def test_automatic_iterations_leave_little_for_more():
    counts = []
    for iterations in (0, 200_000):
        options = ("--span", "1e-12", "--size", "96x54", "--iterations", iterations)
        spate("mandelbrot", f"{iterations}.npy", *SEAHORSE, *options)
        counts.append(np.load(f"{iterations}.npy"))
    assert (counts[0] == 0).mean() - (counts[1] == 0).mean() < 0.005


def test_automatic_iterations_keep_a_thin_valley():
    spate("mandelbrot", "n.npy", "--re", 0.25, "--span", 1e-4, "--size", "640x361")
    assert np.load("n.npy")[180, 330:].all()


def test_colours_do_not_jump_during_a_zoom():
    place = " ".join(SEAHORSE).replace("--", "")
    launch(
        f"spatemandelbrotsrc BACKEND {place} span=6e-5 zoom-speed=2 num-buffers=30"
        " ! video/x-raw,format=RGBA,width=320,height=180 ! filesink location=film"
    )
    brightness = np.fromfile("film", np.uint8).reshape(30, -1, 4)[..., :3].mean((1, 2))
    assert abs(np.diff(brightness)).max() < 8


def test_a_zoom_runs_from_the_whole_set_to_the_span():
    place = ("--re", 0, "--im", 1)
    film = ("--span", "1e-60", "--duration", 1, "--fps", 12, "--size", "160x90", "--json")
    assert json.loads(spate("mandelbrot", "zoom.mp4", *place, *film).stdout)["frames"] == 12
    frames = video_frames("zoom.mp4")
    assert len(frames) == 12
    for frame, span in ((frames[0], "4.2"), (frames[-1], "1e-60")):
        assert rms(frame, picture(*place, "--span", span, "--supersample", 1)) < 12


def test_an_output_that_exists_is_kept():
    Path("a.png").write_text("mine")
    assert "no record" in spate("mandelbrot", "a.png", check=False).stderr
    assert Path("a.png").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("a.png --re -0,75", "re is '-0,75', not a decimal number"),
        ("a.png --span 1e-10001", "past the limits of 1e-10000"),
        ("a.png --span 0", "above 0"),
        ("a.png --size 20000x20000", "past the limit of 268435456"),
        ("a.png --size 640", "not a size"),
        ("a.png --size 0x5", "no pixels"),
        ("a.png --size 9000x9000 --supersample 4", "supersampled picture is 36000x36000"),
        ("a.png --iterations 2e9", "outside its range"),
        ("a.bmp", "must be one of png"),
    ],
)
def test_mistakes_are_named(arguments, words):
    done = spate("mandelbrot", *arguments.split(), check=False)
    assert done.returncode and words in done.stderr and not os.listdir()


@pytest.mark.parametrize("output", ["slow.png", "slow.mkv"])
def test_ctrl_c_stops_a_slow_frame_and_leaves_nothing(output):
    slow = ["--re", "0.25", "--span", "1e-10000", "--iterations", "16000000", "--zoom-speed", "1"]
    with subprocess.Popen([SPATE, "mandelbrot", output, "--backend", BACKEND, *slow]) as process:
        while not os.listdir() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT and not os.listdir()


def test_the_element_names_a_bad_number():
    assert "span is 'deep'" in launch_failure("spatemandelbrotsrc span=deep ! fakesink", "none")


@pytest.mark.parametrize("form", ["RGBA", "NV12"])
def test_frames_are_the_same_in_either_memory(form):
    caps = f"format={form},width=320,height=180"
    launch(f"spatemandelbrotsrc BACKEND num-buffers=2 ! video/x-raw,{caps} ! filesink location=a")
    memory = "(memory:CUDAMemory)" if BACKEND == "cuda" else ""
    launch(
        f"spatemandelbrotsrc BACKEND num-buffers=2 ! video/x-raw{memory},{caps}"
        f" ! {'cudadownload ! video/x-raw' if memory else 'identity'} ! filesink location=b"
    )
    a, b = (np.fromfile(name, np.uint8) for name in "ab")
    assert a.std() > 20 and np.array_equal(a, b)


def test_the_script_films_a_zoom():
    with_plugins(ROOT / "pipelines/mandelbrot-zoom", "a b.mkv", "span=1e-3", "duration=0.2")
    assert len(video_frames("a b.mkv")) == 6
