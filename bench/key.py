"""The keyer's speed, and its quality beside its peers at their best."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import plate_kinds
import plates
from key_peers import best_errors
from measure import CUDA, DATA, SPATE, UHD, Array, Row, element, faster, library, near_copy, raw


def i420_plate(size: tuple[int, int]) -> Array:
    _, plate, _ = next(plates.drawn_plates())
    return cv2.cvtColor(cv2.resize(plate, size), cv2.COLOR_RGB2YUV_I420)


def nv12_plate(size: tuple[int, int]) -> Array:
    planes, pixels = i420_plate(size).ravel(), size[0] * size[1]
    return np.append(planes[:pixels], planes[pixels:].reshape(2, -1).T)


def cpu(scratch: Path) -> Iterator[Row]:
    frame = i420_plate((1920, 1080))
    source = (
        f"filesrc location={raw(scratch, frame)} blocksize={frame.size}"
        " ! rawvideoparse format=i420 width=1920 height=1080 ! imagefreeze ! videobalance hue=0.001"
    )
    for output in ("RGBA", "AYUV"):
        sink = f"name=timed ! video/x-raw,format={output} ! fakesink"
        ours = element(f"{source} ! spatechromakey backend=cpu {sink}")
        theirs = element(f"{source} ! alpha method=green {sink}")
        yield faster(f"spatechromakey, 1080p I420 to {output}", ours, "alpha", theirs, "4x")


def gpu(scratch: Path) -> Iterator[Row]:
    planes, pixels = nv12_plate(UHD), UHD[0] * UHD[1]
    frame = raw(scratch, planes)
    ours = library("key", frame, UHD, "NV12 RGBA", CUDA)
    yield near_copy("Key, 4K NV12 to RGBA, resident", ours, planes.size + 4 * pixels, "1.5x")
    ours = library("key", frame, UHD, "NV12 NV12", CUDA | {"background-color": 0x203040})
    yield near_copy("Key, 4K NV12 over a colour to NV12, resident", ours, 2 * planes.size)


def error_beside_peer(plate: Array, truth: Array, scratch: Path) -> tuple[float, str, float]:
    source, result = plates.write(scratch / "plate.png", plate), scratch / "key.png"
    subprocess.run([SPATE, "key", source, result, "--overwrite", "--quiet"], check=True)
    peer, theirs = min(best_errors(plate, truth, scratch).items(), key=lambda pair: pair[1])
    return plates.key_error(plates.read(result), truth), peer, theirs


def errors_of(kind: str, seed: int, scratch: Path) -> tuple[float, float, float]:
    """Ours, the better peer's, and the floor."""
    shot = plate_kinds.shot_of(kind, seed)
    plate, truth = shot.take()
    ours, _, theirs = error_beside_peer(plate, truth, scratch)
    return ours, theirs, plates.key_error(shot.ideal(plate, truth), truth)


def quality(scratch: Path) -> Iterator[Row]:
    for name, plate, truth in plates.real_plates(DATA) if DATA.is_dir() else ():
        ours, peer, theirs = error_beside_peer(plate, truth, scratch)
        cells = (f"{ours:.2f}", f"{peer}, tuned", f"{theirs:.2f}")
        yield Row(f"Key error, {name}", *cells, f"{ours / theirs:.2f}x its error", "0.5x")
    for kind in plate_kinds.KINDS:
        errors = np.array([errors_of(kind, seed, scratch) for seed in plate_kinds.HELD_OUT])
        ratios, floors = errors[:, 0] / errors[:, 1], errors[:, 2] / errors[:, 1]
        yield Row(
            f"Key error, {kind}",
            f"{errors[:, 0].mean():.2f}",
            "the better, tuned",
            f"{errors[:, 1].mean():.2f}",
            f"{np.median(ratios):.2f}x its error; at worst {max(ratios):.2f}x;"
            f" floor {np.median(floors):.2f}x, at worst {max(floors):.2f}x",
            "0.5x",
        )


def flicker(scratch: Path) -> Iterator[Row]:
    """The deviation over time of a still subject's alpha, in levels, where it is in between."""
    for kind in ("portrait", "smooth veil", "smoke", "dark and noisy"):
        shot = plate_kinds.shot_of(kind, plate_kinds.HELD_OUT[0])
        folder = scratch / kind
        folder.mkdir()
        for frame in range(30):
            plate, truth = shot.take()
            plates.write(folder / f"in{frame}.png", plate)
        names = (folder / "in%d.png", folder / "out%d.png")
        subprocess.run([SPATE, "key", *names, "--view=matte", "--quiet"], check=True)
        outputs = sorted(folder.glob("out*.png"), key=lambda path: int(path.stem[3:]))
        mattes = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in outputs[10:]]
        pixels, areas = plates.flicker(mattes, truth)
        yield Row(f"Key flicker, {kind}", f"{pixels:.2f} a pixel", result=f"{areas:.2f} an area")
