"""Runs `spate spectrum`, and gives SciPy's answers."""

import json
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

from support import files_under, spate

# gst-launch-1.0 misses an error that comes before its main loop runs, and then waits.
PAUSE = "identity sleep-time=100000"


def noise(count, seed=0, streams=None, deviation=20):
    """Complex, with whole parts that fit in a signed byte."""
    parts = np.random.default_rng(seed).normal(
        0, deviation, (*([streams] if streams else []), count, 2)
    )
    return parts.round().clip(-127, 127) @ [1, 1j]


def packed(samples, dtype="i1"):
    return np.stack([samples.real, samples.imag], -1).astype(dtype).tobytes()


def welch(samples, rate, fft=256, **options):
    options = {"noverlap": fft // 2, **options}
    two_sided = np.iscomplexobj(samples)
    axis, power = signal.welch(
        samples, rate, nperseg=fft, detrend=False, return_onesided=not two_sided, **options
    )
    return (np.fft.fftshift(axis), np.fft.fftshift(power, -1)) if two_sided else (axis, power)


def table(path):
    """The names, the frequencies and a row for each other column."""
    columns = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T
    return Path(path).read_text().partition("\n")[0].split(","), columns[0], columns[1:]


def analyse(source, *flags, out="out.csv", **options):
    done = spate("spectrum", source, out, "--json", "--overwrite", "--fft", 256, *flags, **options)
    return json.loads(done.stdout)


def assert_power(actual, expected):
    """Within 1e-4 in every bin that is within 60 dB of the peak."""
    expected = np.atleast_2d(expected)
    assert actual.shape == expected.shape
    assert (abs(actual - expected) <= 1e-4 * np.maximum(expected, 1e-6 * expected.max())).all()


def check(source, samples, rate, *flags, center=0, **options):
    line = analyse(source, *flags, **options)
    axis, power = welch(samples, rate)
    _, frequencies, columns = table("out.csv")
    np.testing.assert_allclose(frequencies, axis + center, rtol=1e-12, atol=1e-6)
    assert_power(columns, power)
    return line


def refused(source, *flags):
    done = spate("spectrum", source, "refused/out.csv", *flags, check=False)
    assert done.returncode == 1 and files_under("refused") == [], done.stderr
    return done.stderr


def peaks(source, *flags, **options):
    """The frequency of each column's highest bin."""
    analyse(source, *flags, **options)
    _, frequencies, columns = table("out.csv")
    return frequencies[columns.argmax(1)].tolist()


def start_in_seconds(source, *flags):
    """From the start of 2020."""
    analyse(source, *flags, out="out.fil")
    return pytest.approx((read_filterbank("out.fil")[0]["tstart"] - 58849) * 86400, abs=1e-5)


def mean_of_stretches(stretches, rate):
    """Of whole segments that do not overlap."""
    return welch(np.concatenate(stretches, -1), rate, noverlap=0)[1]


@contextmanager
def piped(path):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        yield cat.stdout


def read_filterbank(path):
    """The header, and the data by time, IF and channel."""
    data, header, at = Path(path).read_bytes(), {}, 0

    def take(layout):
        nonlocal at
        at += struct.calcsize(layout)
        return struct.unpack_from(layout, data, at - struct.calcsize(layout))[0]

    def text():
        return take(f"{take('<i')}s").decode()

    assert text() == "HEADER_START"
    while (key := text()) != "HEADER_END":
        real = key in ("fch1", "foff", "tstart", "tsamp", "src_raj", "src_dej")
        header[key] = text() if key == "source_name" else take("<d" if real else "<i")
    return header, np.frombuffer(data, "<f4", offset=at).reshape(
        -1, header["nifs"], header["nchans"]
    )
