"""Video files through the command, beside ffmpeg with the same encoder and settings."""

import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import SPATE, Row, faster, time_and_memory

FFMPEG = ("ffmpeg", "-nostdin", "-v", "error", "-y")
X264 = "-c:v libx264 -preset veryfast -crf 18 -bf 0 -pix_fmt yuv420p"
VP8 = "-c:v libvpx -deadline realtime -cpu-used 4 -crf 8 -b:v 200M -pix_fmt yuv420p"
X265 = "-c:v libx265 -preset veryfast -crf 20 -bf 0 -x265-params log-level=none"
TUNING = "aq-mode=0:rd=3:psy-rd=1.5"
HEVC = f"-c:v libx265 -preset veryfast -crf 21 -bf 0 -x265-params log-level=none:{TUNING}"
HLG = "-pix_fmt yuv420p10 -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"
VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 7 -row-mt 1 -crf 21 -b:v 0 -pix_fmt yuva420p"
AV1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 30"
PRORES = "-c:v prores_ks -profile:v 4444 -q:v 2 -pix_fmt yuva444p10"
KEYED = "-vf colorkey=0x00ff00:0.3:0.2"
SECONDS = 2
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
    ("1080p HEVC to MP4", "1920x1080", f"{X265} in.mp4", f"{X264} -c:a copy out.mp4"),
    ("1080p AV1 to MP4", "1920x1080", f"{AV1} in.mp4", f"{X264} -c:a copy out.mp4"),
    ("1080p HLG HEVC to MP4", "1920x1080", f"{X265} {HLG} in.mp4", f"{HEVC} -c:a copy out.mp4"),
    (
        "720p ProRes 4444 with alpha to MOV",
        "1280x720",
        f"{KEYED} {PRORES} in.mov",
        f"{PRORES} -c:a copy out.mov",
    ),
    (
        "720p VP9 with alpha to WebM",
        "1280x720",
        f"{KEYED} {VP9} -c:a libopus in.webm",
        f"{VP9} -lag-in-frames 0 -c:a copy out.webm",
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


def levels(clip: str, out: str) -> tuple[object, ...]:
    return SPATE, "levels", clip, out, "--backend", "cpu", "--overwrite", "--quiet"


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def best_times(*command: object) -> tuple[float, float]:
    """The least wall time and the least CPU time of three runs."""
    walls, cpus = [], []
    for _ in range(3):
        before = cpu_seconds()
        walls.append(time_and_memory(*command)[0])
        cpus.append(cpu_seconds() - before)
    return min(walls), min(cpus)


def peer_command(clip: str, result: list[str]) -> tuple[object, ...]:
    # FFmpeg's own decoder of VP9 leaves alpha out.
    decoder = ("-c:v", "libvpx-vp9") if clip.endswith(".webm") else ()
    return *FFMPEG, *decoder, "-i", clip, "-vf", "lutyuv=y=(val-20)*1.05", *result


def cpu(scratch: Path) -> Iterator[Row]:
    for case, size, source, result in CASES:
        clip, peer = make_clip(scratch, size, SECONDS, source), in_folder(scratch, result)
        times = best_times(*levels(clip, peer[-1])), best_times(*peer_command(clip, peer))
        for clock, ours, theirs in zip(("wall", "CPU"), *times, strict=True):
            name = f"spate levels, {SECONDS} s of {case}, {clock} time"
            yield faster(name, ours, "ffmpeg, with a fixed table", theirs)

    out = str(scratch / "out.mkv")
    minute, hour = (
        time_and_memory(*levels(make_clip(scratch, "160x90", seconds, f"{X264} in.mkv"), out))[1]
        for seconds in (60, 3600)
    )
    peaks = (f"{hour:.0f} MiB", "a minute", f"{minute:.0f} MiB", f"{hour / minute:.2f}x")
    yield Row("spate levels, an hour of 160x90, memory", *peaks, "flat")
