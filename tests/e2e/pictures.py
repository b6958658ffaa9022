"""What the tests of picture files share."""

import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from support import files_under, full_size, load, records, run, spate

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
# Linear Display P3 to linear sRGB, from SMPTE EG 432-1's primaries.
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])


def sweep(first, *others):
    """Tuples for parametrize that take much the same path, so that only the first is sanitized."""
    return [first, *(pytest.param(*case, marks=full_size) for case in others)]


def as_read(path, *flags):
    """The pixels that the command sees in the file."""
    spate("run", "identity", path, "copy.png", "--overwrite", *flags)
    return load("copy.png")


def convert(source, result, *flags, chain="identity"):
    """Returns the warnings, as one text."""
    return warnings("run", chain, source, result, *flags)


def warnings(*arguments):
    done = spate(*arguments, "--json", "--overwrite")
    (line,) = records(done).values()
    assert all(warning in done.stderr for warning in line["warnings"])
    return "\n".join(line["warnings"])


def failure(path, *flags, subcommand="sobel"):
    done = spate(subcommand, path, "out/result.png", "--json", *flags, check=False)
    line = records(done)[Path(path).name]
    assert (done.returncode, line["status"], files_under("out")) == (1, "failed", [])
    assert f"{path}: {line['error']}" in done.stderr
    return line["error"]


def bgr(image):
    return np.array(image.convert("RGB"))[..., ::-1]


def tags_of(*paths):
    """What exiftool finds in each, by group and name."""
    return json.loads(run("exiftool", "-j", "-G1", "-n", *paths).stdout)


def tags(path):
    return tags_of(path)[0]


def add_png_chunk(path, name, data):
    whole, body = Path(path).read_bytes(), name + data
    chunk = struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))
    Path(path).write_bytes(whole[:33] + chunk + whole[33:])


def to_linear(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def from_linear(light):
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def bt2390(light, peak):
    """The EETF as the report writes it, from `peak` to white. Light is 1 at 203 nits."""
    m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128

    def pq(value):
        power = (np.asarray(value, float) * 0.0203) ** m1
        return ((c1 + c2 * power) / (1 + c3 * power)) ** m2

    signal, top = pq(light) / pq(peak), pq(1) / pq(peak)
    knee = 1.5 * top - 0.5
    t = (signal - knee) / (1 - knee)
    spline = (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee)
    root = (np.where(t < 0, signal, spline + (3 * t**2 - 2 * t**3) * top) * pq(peak)) ** (1 / m2)
    return (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1) / 0.0203
