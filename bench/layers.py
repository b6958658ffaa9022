"""Compositing and tensors on the CPU. sweep.py has their cases for the GPU."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from measure import UHD, Array, Row, call_time, faster, opencv, raw, seconds_from, tiled_photo

FRAMES = 60


def mixer_time(element: str, format: str, layer: str) -> float:
    """Of each frame, from two still pictures."""

    def still(pad: int, properties: str) -> str:
        caps = f"video/x-raw,format={format},width={UHD[0]},height={UHD[1]},framerate=25/1"
        source = f"videotestsrc num-buffers=1 {properties} ! {caps}"
        return f"{source} ! imagefreeze num-buffers={FRAMES} ! mix.sink_{pad}"

    inputs = f"{still(0, 'pattern=smpte')} {still(1, 'pattern=gradient background-color=0')}"
    pipeline = f"{element} name=mix {layer} ! video/x-raw,format={format} ! fakesink {inputs}"
    return seconds_from("bench-pipeline", "pace", pipeline)


def composite(frame: Path, photo: Array) -> Iterator[Row]:
    frames, results = ([photo.copy() for _ in range(8)] for _ in range(2))

    def fade(index: int) -> None:
        cv2.addWeighted(frames[index], 0.4, frames[index - 4], 0.6, 0, results[index])

    ours = call_time(frame, "composite", "RGB RGB", "alpha=0.6")
    yield faster("Composite, two 4K RGB layers", ours, "OpenCV addWeighted", opencv(fade, 8), "1x")

    weights = np.full(photo.shape[:2], 0.6, np.float32)
    rest = 1 - weights

    def blend(index: int) -> None:
        cv2.blendLinear(frames[index], frames[index - 4], weights, rest, results[index])

    ours = call_time(frame, "composite", "RGBA RGB", "alpha=0.6")
    yield faster("Composite, 4K RGBA over RGB", ours, "OpenCV blendLinear", opencv(blend, 8), "1x")

    for format, label, layer in (
        ("NV12", "", "sink_1::alpha=0.6"),
        ("RGBA", "", "sink_1::alpha=0.6"),
        ("NV12", ", one shrunk to 720p", "sink_1::width=1280 sink_1::height=720"),
    ):
        ours = mixer_time("spatecomposite backend=cpu", format, layer)
        theirs = mixer_time("compositor", format, layer)
        yield faster(f"spatecomposite, two 4K {format} layers{label}", ours, "compositor", theirs)


def tensor(frame: Path, photo: Array) -> Iterator[Row]:
    size = 640, 360
    frames = [photo.copy() for _ in range(8)]
    planes = [cv2.cvtColor(each, cv2.COLOR_RGB2YUV_I420) for each in frames]
    decoded = photo.copy()
    for format in "RGB", "NV12":
        for antialias, method in (False, cv2.INTER_LINEAR), (True, cv2.INTER_AREA):

            def peer(index: int, format: str = format, method: int = method) -> None:
                rgb = frames[index]
                if format == "NV12":
                    rgb = cv2.cvtColor(planes[index], cv2.COLOR_YUV2RGB_NV12, decoded)
                cv2.dnn.blobFromImage(cv2.resize(rgb, size, interpolation=method), 1 / 255)

            options = f"size={size[0]}x{size[1]} no-antialias={int(not antialias)}"
            ours = call_time(frame, "tensor", f"{format} {format}", options)
            case = f"Tensor, 4K {format} to 640x360 planar float" + antialias * ", antialiased"
            yield faster(case, ours, "OpenCV resize and blobFromImage", opencv(peer, 8), "1x")


def cpu(scratch: Path) -> Iterator[Row]:
    photo = tiled_photo(scratch, UHD)
    yield from composite(raw(scratch, photo), photo)
    yield from tensor(raw(scratch, photo), photo)
