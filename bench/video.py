"""Video files through the command, beside ffmpeg with the same encoder and settings."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import SPATE, Row, faster, time_and_memory

FFMPEG = ("ffmpeg", "-nostdin", "-v", "error", "-y")
X264 = "-c:v libx264 -preset veryfast -crf 18 -bf 0 -pix_fmt yuv420p"
VP8 = "-c:v libvpx -deadline realtime -cpu-used 4 -crf 8 -b:v 200M -pix_fmt yuv420p"
# The case, the input's size and codec, and the result with the peer's settings for it.
CASES = [
    ("1080p H.264 to MP4", "1920x1080", f"{X264} in.mp4", f"{X264} -c:a copy out.mp4"),
    ("360p H.264 to MP4", "640x360", f"{X264} in.mp4", f"{X264} -c:a copy out.mp4"),
    ("1080p H.264 to WebM", "1920x1080", f"{X264} in.mp4", f"{VP8} -c:a libopus out.webm"),
    ("1080p ProRes to MP4", "1920x1080", "-c:v prores in.mov", f"{X264} -c:a copy out.mp4"),
    (
        "1080p MJPEG to MP4",
        "1920x1080",
        "-c:v mjpeg -q:v 3 -pix_fmt yuvj422p in.mkv",
        f"{X264} -c:a copy out.mp4",
    ),
]


def in_folder(scratch: Path, words: str) -> list[str]:
    *options, name = words.split()
    return [*options, str(scratch / name)]


def make_clip(scratch: Path, size: str, seconds: int, words: str) -> str:
    sources = f"-f lavfi -i testsrc2=s={size}:r=30:d={seconds} -f lavfi -i sine=r=48000:d={seconds}"
    command = [*FFMPEG, *sources.split(), "-c:a", "aac", *in_folder(scratch, words)]
    subprocess.run(command, check=True)
    return command[-1]


def levels(clip: str, out: str) -> tuple[float, float]:
    return time_and_memory(SPATE, "levels", clip, out, "--backend", "cpu", "--overwrite", "--quiet")


def cpu(scratch: Path) -> Iterator[Row]:
    for case, size, source, result in CASES:
        clip, peer = make_clip(scratch, size, 5, source), in_folder(scratch, result)
        ours = min(levels(clip, peer[-1])[0] for _ in range(3))
        stretch = ("-vf", "lutyuv=y=(val-20)*1.05")
        theirs = min(time_and_memory(*FFMPEG, "-i", clip, *stretch, *peer)[0] for _ in range(3))
        yield faster(f"spate levels, 5 s of {case}", ours, "ffmpeg, with a fixed table", theirs)

    out = str(scratch / "out.mkv")
    minute, hour = (
        levels(make_clip(scratch, "160x90", seconds, f"{X264} in.mkv"), out)[1]
        for seconds in (60, 3600)
    )
    peaks = (f"{hour:.0f} MiB", "a minute", f"{minute:.0f} MiB", f"{hour / minute:.2f}x")
    yield Row("spate levels, an hour of 160x90, memory", *peaks, "flat")
