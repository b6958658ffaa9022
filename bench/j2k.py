"""The JPEG 2000 encoder, beside nvJPEG2000 on a GPU and OpenJPEG on the CPU."""

import subprocess
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import nvjpeg2000
from measure import (
    CORES,
    SPATE,
    Array,
    Row,
    duration,
    faster,
    figures_from,
    photos,
    raw,
    tiled_photo,
)

WIDTH, HEIGHT = 4096, 2160
LOSSLESS, LOSSY, CINEMA_2K, CINEMA_4K = range(4)


def film(scratch: Path) -> Array:
    """A photograph at twice its size, as soft as a lens leaves it, under grain. 16-bit RGB."""
    photo = tiled_photo(scratch, (WIDTH // 2, HEIGHT // 2))[..., ::-1].astype(np.float32) / 255
    light = cv2.resize(photo, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    normal = np.random.default_rng(0).standard_normal
    grain = normal((HEIGHT, WIDTH, 1), np.float32) + normal((HEIGHT, WIDTH, 3), np.float32) / 2
    return (65535 * (light + 0.008 * grain).clip(0, 1)).astype(np.uint16)


def on_gpu(scratch: Path, frame: Array, place: str, *options: str) -> tuple[float, int]:
    is_deep = frame.dtype == np.uint16
    if is_deep:
        frame = np.dstack([frame, np.full_like(frame[..., 0], 65535)])
    source = raw(scratch, frame), *frame.shape[1::-1], "RGBA64" if is_deep else "RGB"
    seconds, size = figures_from("bench-j2k", *source, place, "backend=2", *options)
    return seconds, int(size)


def beside_nvidia(case: str, ours: float, size: int | None, *peer: Array) -> Row:
    if not (find_spec("cupy") and find_spec("nvidia") and find_spec("nvidia.nvjpeg2k")):
        return Row(case, duration(ours), "nvJPEG2000", "not measured")
    encoder = nvjpeg2000.Encoder(*peer)
    if size:
        encoder.aim_at(size)
    return faster(case, ours, "nvJPEG2000", encoder.seconds(), "faster")


def gpu(scratch: Path) -> Iterator[Row]:
    deep = film(scratch)
    noise = np.random.default_rng(0).integers(0, 65536, deep.shape, np.uint16)
    for name, frame, places in ("film", deep, ("pinned", "pageable")), ("noise", noise, ()):
        seconds, size = on_gpu(scratch, frame, "resident", f"profile={CINEMA_4K}")
        planes = np.moveaxis(frame >> 4, 2, 0)
        yield beside_nvidia(f"cinema4k, {name}, resident", seconds, size, planes, 12, 32, 6, True)
        for place in places:
            seconds, _ = on_gpu(scratch, frame, place, f"profile={CINEMA_4K}")
            result = f"{1 / seconds:.0f} frames/s"
            yield Row(f"cinema4k, {name}, {place}", duration(seconds), result=result, target="150")

    frame = (deep >> 8).astype(np.uint8)
    planes = np.moveaxis(frame, 2, 0)
    seconds, size = on_gpu(scratch, frame, "resident", f"profile={LOSSY}", "bytes=1300000")
    yield beside_nvidia("Lossy 4K RGB, 1.3 MB, resident", seconds, size, planes, 8, 64, 5, True)
    seconds, _ = on_gpu(scratch, frame, "resident", f"profile={LOSSLESS}")
    yield beside_nvidia("Lossless 4K RGB, resident", seconds, None, planes, 8, 64, 5, False)


def best_time(*command: object) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def write_ppm(path: Path, frame: Array, top: int) -> Path:
    header = f"P6\n{frame.shape[1]} {frame.shape[0]}\n{top}\n".encode()
    path.write_bytes(header + frame.astype(">u2" if top > 255 else "u1").tobytes())
    return path


def psnr(path: Path, frame: Array, top: int) -> float:
    planes = path.with_suffix(".rawl")
    subprocess.run(["opj_decompress", "-i", path, "-o", planes], check=True, capture_output=True)
    error = np.fromfile(planes, frame.dtype).astype(np.float32) - np.moveaxis(frame, 2, 0).ravel()
    return float(10 * np.log10(top**2 / np.mean(error**2, dtype=float)))


def both(
    source: Path, theirs: str, ours: str, threads: int = CORES
) -> tuple[tuple[float, Path], tuple[float, Path]]:
    """Each command's time and result. Ours may take no more bytes than OpenJPEG did."""
    their_file, our_file = source.with_name("theirs.j2k"), source.with_name("ours.j2k")
    command = "opj_compress", "-i", source, "-o", their_file, "-threads", threads
    their_time = best_time(*command, *theirs.split())
    flags = [*ours.split(), "--threads", threads, "--backend", "cpu", "--overwrite", "--quiet"]
    flags += ["--bytes", their_file.stat().st_size] * bool(ours)
    return (best_time(SPATE, "j2k", source, our_file, *flags), our_file), (their_time, their_file)


def cpu(scratch: Path) -> Iterator[Row]:
    """Whole commands, from a PPM file."""
    deep = film(scratch)
    cases = [
        ("cinema4k", deep >> 4, 4095, "-cinema4K", "--profile cinema4k --xyz"),
        ("Lossy 4K RGB, 20:1", (deep >> 8).astype(np.uint8), 255, "-I -r 20", "--profile lossy"),
        ("Lossless 4K RGB", (deep >> 8).astype(np.uint8), 255, "", ""),
        ("Lossless 4K RGB, 16 bits", deep, 65535, "", ""),
    ]
    for case, frame, top, their_flags, our_flags in cases:
        ours, theirs = both(write_ppm(scratch / "a.ppm", frame, top), their_flags, our_flags)
        row = faster(case, ours[0], "OpenJPEG", theirs[0], "as fast")
        if our_flags:
            row.result += f", {psnr(ours[1], frame, top) - psnr(theirs[1], frame, top):+.2f} dB"
        else:
            row.result += f", {ours[1].stat().st_size / theirs[1].stat().st_size - 1:+.2%} bytes"
        yield row


def quality(scratch: Path) -> Iterator[Row]:
    for ratio in 5, 20, 100:
        gains = []
        for path in photos(scratch):
            frame = cv2.imread(str(path))[..., ::-1]
            source = write_ppm(scratch / "a.ppm", frame, 255)
            (_, ours), (_, theirs) = both(source, f"-I -r {ratio}", "--profile lossy")
            gains.append(psnr(ours, frame, 255) - psnr(theirs, frame, 255))
        result = f"{min(gains):+.2f} to {max(gains):+.2f} dB"
        yield Row(f"JPEG 2000, {len(gains)} photos, {ratio}:1", "", "OpenJPEG", "", result, "-0.2")
