"""Whole pipelines and whole commands, as users run them."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import plates
from key import nv12_plate
from measure import (
    CUDA,
    ENVIRONMENT,
    SPATE,
    UHD,
    Row,
    duration,
    element,
    figures_from,
    library,
    raw,
    seconds_from,
)

HD = (1920, 1080)
ON_GPU = "video/x-raw(memory:CUDAMemory)"
CHAINS = {
    "spatesobel": ["spatesobel"],
    "spatechromakey": ["spatechromakey"],
    "key, levels and Canny": [
        "spatechromakey background-color=#203040",
        "spatelevels",
        "spatecanny",
    ],
}


def second_of_video(scratch: Path, size: tuple[int, int], kilobits: int) -> bytes:
    """A plate that moves across, as H.264 at 60 frames a second."""
    plate = cv2.resize(next(plates.drawn_plates())[1], size)
    pipeline = (
        f"fdsrc ! rawvideoparse format=i420 width={size[0]} height={size[1]} framerate=60/1"
        f" ! x264enc speed-preset=veryfast bitrate={kilobits}"
        " ! video/x-h264,stream-format=byte-stream ! fdsink"
    )
    with (scratch / "frames").open("w+b") as frames:
        for i in range(60):
            frames.write(cv2.cvtColor(np.roll(plate, 4 * i, 1), cv2.COLOR_RGB2YUV_I420).tobytes())
        frames.seek(0)
        return subprocess.check_output(["gst-launch-1.0", "-q", *pipeline.split()], stdin=frames)


def decoded(clip: Path, elements: list[str], streams: int = 1) -> float:
    """Frames a second. The caps make any trip to the host a failure."""
    stages = "".join(f"{name} ! {ON_GPU} ! " for name in ("nvh264dec", *elements))
    stream = f"filesrc location={clip} blocksize=262144 ! h264parse ! {stages}fakesink "
    return 1 / seconds_from("bench-pipeline", "pace", stream * streams)


def beside_decoder(case: str, ours: float, alone: float, target: str = "") -> Row:
    rates = (f"{ours:,.0f}/s", "the decoder alone", f"{alone:,.0f}/s")
    return Row(case, *rates, f"{ours / alone:.0%}", target)


def decoding(scratch: Path) -> Iterator[Row]:
    for name, size, kilobits, seconds in (("4K", UHD, 40_000, 6), ("1080p", HD, 10_000, 15)):
        clip = scratch / f"{name}.h264"
        clip.write_bytes(second_of_video(scratch, size, kilobits) * seconds)
        alone = decoded(clip, [])
        for label, elements in CHAINS.items():
            target = "95%" if len(elements) == 1 else ""
            yield beside_decoder(
                f"nvh264dec, {label}, {name}", decoded(clip, elements), alone, target
            )

    alone = decoded(clip, [], 16)
    for name in "spatesobel", "spatechromakey":
        ours = decoded(clip, [name], 16)
        yield beside_decoder(f"16 of {name}: {ours // 60:.0f} 1080p60 streams", ours, alone)


def chain(scratch: Path) -> Iterator[Row]:
    """Three elements in a row, beside the three library calls on the frames that each gets."""
    steps = [
        ("spatechromakey background-color=#203040", "key", {"background-color": 0x203040}),
        ("spatelevels", "levels", {}),
        ("spatesobel", "sobel", {}),
    ]
    frame, kernels = raw(scratch, nv12_plate(UHD)), 0.0
    parse = f"rawvideoparse format=nv12 width={UHD[0]} height={UHD[1]}"
    source = f"filesrc location={frame} ! {parse} ! imagefreeze ! cudaupload ! {ON_GPU}"
    for number, (name, call, options) in enumerate(steps):
        kernels += library(call, frame, UHD, "NV12 NV12", CUDA | options)
        result = scratch / f"after-{number}.raw"
        step = f"filesrc location={frame} ! {parse} ! {name} ! filesink location={result}"
        subprocess.run(["gst-launch-1.0", "-q", *step.split()], env=ENVIRONMENT, check=True)
        frame = result

    first, *rest = (name for name, _, _ in steps)
    ours = element(" ! ".join([source, f"{first} name=timed", *rest, "fakesink"]))
    case, ratio = (
        "Key, levels and Sobel, 4K NV12 in CUDA memory",
        f"{ours / kernels:.2f}x their time",
    )
    yield Row(case, duration(ours), "their kernels", duration(kernels), ratio, "1.15x")


def latency(_: Path) -> Iterator[Row]:
    source = (
        "videotestsrc is-live=true pattern=green num-buffers=500"
        " ! video/x-raw,format=NV12,width=3840,height=2160,framerate=60/1"
    )
    for name in "spatesobel", "spatechromakey":
        pipeline = f"{source} ! {name} name=timed backend=cuda ! video/x-raw ! fakesink"
        median, worst = figures_from("bench-pipeline", "latency", pipeline)
        case = f"Live 4K60, {name}, 99th percentile"
        yield Row(case, duration(worst), result=f"median {duration(median)}", target="3 ms")


def whole_run(*command: object) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], env=ENVIRONMENT, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def first_result(scratch: Path) -> Iterator[Row]:
    picture = plates.write(scratch / "in.png", cv2.resize(next(plates.drawn_plates())[1], HD))
    launch = "gst-launch-1.0 -q videotestsrc num-buffers=1 ! video/x-raw,width=1920,height=1080 !"
    alone = duration(whole_run(*launch.split(), "fakesink"))
    for backend in "cpu", "cuda":
        options = ("--backend", backend, "--overwrite", "--quiet")
        ours = whole_run(SPATE, "sobel", picture, scratch / "out.png", *options)
        yield Row(f"spate sobel, one 1080p PNG, {backend}", duration(ours))
        ours = whole_run(*launch.split(), "spatesobel", f"backend={backend}", "!", "fakesink")
        yield Row(f"gst-launch-1.0, one frame, {backend}", duration(ours), "no element", alone)
