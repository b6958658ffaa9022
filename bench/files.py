"""The command over large files, on the GPU beside the CPU or beside what bounds the job."""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from folder import fill
from measure import SPATE, Row, duration, faster, gpu_peer, tiled_photo, time_and_memory
from ndvi import write_scene
from video import FFMPEG, X264

from pipelines import second_of_video

PHOTO_SIZE = (4000, 3000)
PIECE, PIECES, READERS = 32 << 20, 256, 8


def best_run(out: Path, *arguments: object) -> tuple[float, float]:
    """The seconds and the peak memory of the quickest of two runs."""
    runs = []
    for _ in range(2):
        runs.append(time_and_memory(SPATE, *arguments, f"{out}/", "--quiet"))
        shutil.rmtree(out)
    return min(runs)


def both_backends(case: str, out: Path, target: str, *arguments: object) -> Row:
    cpu, cuda = (best_run(out, *arguments, "--backend", name)[0] for name in ("cpu", "cuda"))
    return faster(case, cuda, "--backend cpu", cpu, target)


def photos(scratch: Path) -> Iterator[Row]:
    photo, out = scratch / "photo.jpg", scratch / "out"
    cv2.imwrite(str(photo), tiled_photo(scratch, PHOTO_SIZE))
    folders = {count: fill(scratch / str(count), [photo], count) for count in (96, 400)}
    jpeg = ("--format", "jpg")
    for count in folders:
        case, target = f"spate sobel, {count} JPEGs of 12 MP to JPEG", "3x" * (count == 400)
        yield both_backends(case, out, target, "sobel", folders[count], *jpeg)
    for job in (("convert", "--size", "1600x"), ("blur", "--sigma", "2")):
        yield both_backends(f"spate {job[0]}, 400 of them", out, "", *job, folders[400], *jpeg)
    few, many = (best_run(out, "sobel", folders[n], *jpeg, "--backend=cuda")[1] for n in folders)
    yield Row("Memory, 400 of them", f"{many:.0f} MiB", "96", f"{few:.0f} MiB", target="flat")


def read_time(path: Path) -> float:
    """From the page cache, with as many threads as the command has."""

    def read_share(first: int) -> None:
        buffer = bytearray(1 << 20)
        with path.open("rb") as file:
            for start in range(first * len(buffer), PIECE * PIECES, READERS * len(buffer)):
                os.preadv(file.fileno(), [buffer], start)

    start = time.perf_counter()
    with ThreadPoolExecutor(READERS) as pool:
        list(pool.map(read_share, range(READERS)))
    return time.perf_counter() - start


def recording(scratch: Path) -> Iterator[Row]:
    piece = np.random.default_rng(0).bytes(PIECE)
    short, long, out = scratch / "short.cs8", scratch / "long.cs8", scratch / "out"
    short.write_bytes(piece[: 1 << 20])
    with long.open("wb") as file:
        file.writelines([piece] * PIECES)
    os.sync()
    job = ("spectrum", "--rate=1e9", "--overlap=0", "--fft=4096")
    yield both_backends("spate spectrum, 8.6 GB", out, "", *job, long)
    start, whole = (best_run(out, *job, path, "--backend=cuda")[0] for path in (short, long))
    bound = max(min(read_time(long) for _ in range(2)), PIECES * gpu_peer("upload", PIECE))
    peer = (
        "reading or uploading alone",
        duration(bound),
        f"{bound / (whole - start):.0%} of its rate",
    )
    yield Row("The same, less its start", duration(whole - start), *peer, "80%")


def scenes(scratch: Path) -> Iterator[Row]:
    folder = fill(scratch / "scenes", [write_scene(scratch / "scene.tif", 1)], 3)
    yield both_backends("spate ndvi, 3 deflated scenes", scratch / "out", "2x", "ndvi", folder)


def sentinel_2(scratch: Path) -> Iterator[Row]:
    """Two lossless bands, laid out as the 10 m ones of a product are."""
    from osgeo import gdal  # here, so that the other cases run without it

    scene = write_scene(scratch / "scene.tif", 1)
    layout = "REVERSIBLE=YES QUALITY=100 NBITS=15 RESOLUTIONS=5 BLOCKXSIZE=1024 BLOCKYSIZE=1024"
    options = [*layout.split(), "PLT=YES", "PRECINCTS=" + ",".join(["{256,256}"] * 5)]
    (scratch / "product").mkdir()
    for band, name in enumerate(("B04", "B08"), 1):
        path = str(scratch / "product" / f"T29UNU_20210105T115411_{name}_10m.jp2")
        gdal.Translate(path, str(scene), bandList=[band], creationOptions=options)
    job = ("ndvi", scratch / "product", "--offset=0")
    yield both_backends("spate ndvi, Sentinel-2 in JPEG 2000", scratch / "out", "4x", *job)


def clip(scratch: Path) -> Iterator[Row]:
    """The encoder alone is given the same frames as the command's is, over and over."""
    stream, keyed, frames = scratch / "in.h264", scratch / "keyed.y4m", 1200
    stream.write_bytes(second_of_video(scratch, (1920, 1080), 10000) * (frames // 60))
    source = scratch / "in.mp4"
    time_and_memory(*FFMPEG, "-r", "60", "-i", stream, "-c", "copy", source)
    job = ("key", source, "--background-color=#203040", "--quiet")
    time_and_memory(SPATE, *job, keyed, "--duration=1")
    loop = ("-stream_loop", frames // 60 - 1, "-i", keyed)
    encoder = time_and_memory(*FFMPEG, *loop, *X264.split(), scratch / "encoded.mp4")[0]
    decoder = time_and_memory(*FFMPEG, "-i", source, "-f", "null", "-")[0]
    bound = max(encoder, decoder)
    for backend in "cpu", "cuda":
        ours = best_run(scratch / "out", *job, "--backend", backend)[0]
        rates = (
            f"{frames / ours:.0f} frames/s",
            "the slower codec alone",
            f"{frames / bound:.0f} frames/s",
        )
        yield Row(
            f"spate key, 1080p H.264, {backend}",
            *rates,
            f"{bound / ours:.0%} of its rate",
            "90%" * (backend == "cuda"),
        )
