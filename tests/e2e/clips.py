"""Makes clips with FFmpeg, and asks it what is in them."""

import json
import subprocess
from pathlib import Path

import numpy as np

from support import run, spate

X264 = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"
HLG = "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"
PQ = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc"


def ffmpeg(words):
    run("ffmpeg", "-nostdin", "-v", "error", "-y", *words.split())
    return Path(words.split()[-1])


def pattern(seconds=1, size="96x64", rate=25):
    return f"-f lavfi -i testsrc2=s={size}:r={rate}:d={seconds}"


def tone(seconds=1, frequency=440):
    return f"-f lavfi -i sine=f={frequency}:r=48000:d={seconds}"


def flat(color, seconds=0.2, size="96x64"):
    return f"-f lavfi -i color={color}:s={size}:d={seconds},format=rgba"


def probe(path, *options):
    shown = options or ("-show_streams", "-show_format", "-show_chapters")
    return json.loads(run("ffprobe", "-v", "error", "-of", "json", *shown, path).stdout)


def streams(path, kind="video"):
    return [stream for stream in probe(path)["streams"] if stream["codec_type"] == kind]


def tags(owner):
    return {key.lower(): value for key, value in owner.get("tags", {}).items()}


def times(path, stream="v:0"):
    entries = "frame=best_effort_timestamp_time"
    shown = probe(path, "-select_streams", stream, "-show_entries", entries)["frames"]
    return np.array([float(frame.get("best_effort_timestamp_time", "nan")) for frame in shown])


def decoded(path, before, after):
    words = ["ffmpeg", "-nostdin", "-v", "error", *before.split(), "-i", path, *after.split(), "-"]
    return subprocess.run(words, capture_output=True, check=True, timeout=300).stdout


def samples(path, track=0):
    return np.frombuffer(decoded(path, "", f"-map 0:a:{track} -f f32le"), np.float32)


def pixels(path, size=(96, 64), filters="null", decoder=""):
    """Every frame as RGBA, upright."""
    exact = "-sws_flags accurate_rnd+full_chroma_int -fps_mode passthrough"
    data = decoded(path, decoder, f"-map 0:v:0 -vf {filters} {exact} -pix_fmt rgba -f rawvideo")
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], 4).astype(int)


def copy(source, out, *flags, **options):
    """Through a chain that changes nothing. Gives the JSON line."""
    done = spate("run", "identity", source, out, "--json", "--overwrite", *flags, **options)
    return json.loads(done.stdout)


def failure(*command, status=1):
    before = sorted(Path().rglob("*"))
    done = spate(*command, check=False)
    assert done.returncode == status and sorted(Path().rglob("*")) == before, done.stderr
    return done.stderr
