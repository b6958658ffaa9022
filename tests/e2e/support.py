"""Runs the product as its users do, and gives OpenCV's answers."""

import json
import os
import struct
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPATE_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("SPATE_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
BACKEND = os.environ.get("SPATE_TEST_BACKEND", "cpu")
SPATE = BUILD / "bin" / "spate"

# Sanitizers make a run ten times as long, and a smaller one takes the same paths.
full_size = pytest.mark.skipif("SPATE_TEST_PRELOAD" in os.environ, reason="too slow if sanitized")


def run(*command, check=True, failures=(1, 2), timeout=300, **options):
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert done.returncode in ((0,) if check else (0, *failures)), done.stdout + done.stderr
    assert "CRITICAL" not in done.stderr and "GLib-WARNING" not in done.stderr, done.stderr
    return done


def spate(subcommand, *arguments, **options):
    return run(SPATE, subcommand, "--backend", BACKEND, *arguments, **options)


def records(done):
    """The JSON lines of a run, by the input's name."""
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    return {Path(line["input"]).name: line for line in lines}


def with_plugins(*command, **options):
    environment = dict(os.environ, GST_PLUGIN_PATH=str(BUILD / "lib" / "gstreamer-1.0"))
    if preload := os.environ.get("SPATE_TEST_PRELOAD"):
        environment.update(LD_PRELOAD=preload, ASAN_OPTIONS="detect_leaks=0")
    return run(*command, env=environment, **options)


def launch(pipeline, **options):
    return with_plugins(
        "gst-launch-1.0", *pipeline.replace("BACKEND", f"backend={BACKEND}").split(), **options
    )


def launch_failure(pipeline, unwritten):
    try:
        done = launch(pipeline, check=False, failures=(1, 255), timeout=30)
        assert done.returncode != 0
        output = done.stdout + done.stderr
    except subprocess.TimeoutExpired as stuck:
        # gst-launch-1.0 waits for ever if an error comes before its main loop runs.
        output = (stuck.stdout + stuck.stderr).decode()
        assert "want to preroll" in output and "Setting pipeline to NULL" not in output
    assert not Path(unwritten).exists()
    return output


def load(path):
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    assert image is not None, path
    return image


def save(path, image):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix, image)[1].tofile(path)
    return path


def files_under(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


def picture(height=37, width=53, channels=3, dtype=np.uint8, seed=0):
    """Smooth shapes and some noise, so that gradients both clip and do not."""
    random = np.random.default_rng(seed)
    coarse = random.random((height // 6 + 2, width // 6 + 2, channels))
    smooth = cv2.resize(coarse, (width, height)).reshape(height, width, channels)
    image = (0.9 * smooth + 0.1 * random.random(smooth.shape)) * np.iinfo(dtype).max
    return image.astype(dtype)[..., 0] if channels == 1 else image.astype(dtype)


def grey(image):
    return image if image.ndim == 2 else cv2.cvtColor(image[..., :3].copy(), cv2.COLOR_BGR2GRAY)


def gradients(image):
    luma = grey(image)
    return cv2.Sobel(luma, cv2.CV_64F, 1, 0), cv2.Sobel(luma, cv2.CV_64F, 0, 1)


def sobel(image):
    gx, gy = gradients(image)
    return np.minimum(abs(gx) + abs(gy), np.iinfo(image.dtype).max).astype(image.dtype)


def assert_same(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(actual, expected), (
        f"{np.count_nonzero(actual != expected)} samples differ"
    )


def make_clip(path, frames=20, size="width=320,height=240", muxer="mp4mux", sound="voaacenc"):
    audio = f"audiotestsrc num-buffers={frames} samplesperbuffer=1920 ! audio/x-raw,rate=48000"
    launch(
        f"videotestsrc pattern=ball num-buffers={frames} foreground-color=0xffc0a080"
        f" ! video/x-raw,format=I420,{size},framerate=25/1 ! x264enc pass=quant ! h264parse"
        f" ! {muxer} name=mux ! filesink location={path}"
        + (f" {audio} ! {sound} ! queue max-size-time=0 ! mux." if sound else "")
    )
    return Path(path)


def tag_as_turned(mp4):
    """A copy that a player turns a quarter clockwise, as it does a phone's portrait video."""
    data = bytearray(Path(mp4).read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -(1 << 16), 0)
    turned = Path(f"turned-{mp4}")
    turned.write_bytes(data)
    return turned


def video_frames(path):
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return frames


def rms(a, b):
    return float(np.sqrt(np.mean((np.asarray(a, float) - np.asarray(b, float)) ** 2)))
