"""The levels and marks in a plot, read back from its pixels."""

from pathlib import Path

import numpy as np
import pytest
from signals import analyse, noise, packed, table
from test_recordings import dada, sigmf

from support import load

COLUMNS = slice(84, 1108)


def trace(path="out.png"):
    """The height of the trace's top in each column, in pixels."""
    curve = load(path)[20:260, COLUMNS].astype(int)
    return 240 - (abs(curve[..., 0] - curve[..., 2]) > 25).argmax(0)


def waterfall(path="out.png"):
    return load(path)[276:788, COLUMNS]


def test_noise_and_narrow_lines_keep_the_levels_of_the_csv():
    """Two lines give the trace its scale."""
    turns = 2j * np.pi * np.arange(1 << 20) / 65536
    samples = noise(1 << 20) / 2000 + 0.01 * np.exp(-16352 * turns) + 0.001 * np.exp(16416 * turns)
    samples.astype(np.complex64).tofile("a_1Msps.cf32")
    for out in "out.png", "out.csv":
        analyse("a_1Msps.cf32", "--fft", 65536, out=out)
    levels, heights = 10 * np.log10(table("out.csv")[2][0]), trace()
    per_decibel = (heights[256] - heights[768]) / (levels[16416] - levels[49184])
    floor = levels[16416] + (np.median(heights) - heights[256]) / per_decibel
    assert per_decibel > 4 and floor == pytest.approx(-97, abs=0.7)


def test_coarse_channels_that_leave_a_gap_are_drawn_at_their_frequencies():
    analyse(dada(noise(8192, streams=2), NPOL=1, NCHAN=2, BW=96), out="out.png")
    is_blank = (waterfall()[..., :3] == 0xB4).all((0, 2))
    assert np.flatnonzero(is_blank).tolist() == list(range(256, 768))


def test_flagged_bins_show():
    count = 1 << 16
    samples = noise(count) + (30 * np.exp(2j * np.pi * np.arange(count) / 4)).round()
    Path("a_1k.cs8").write_bytes(packed(samples))
    analyse("a_1k.cs8", "--kurtosis", 4, out="out.png")
    is_red = (np.sort(waterfall()[..., :3]) == [0x20, 0x20, 0xFF]).all(2)
    assert is_red[:, 768:772].all() and is_red[:, :700].mean() < 0.02
    line = analyse("a_1k.cs8", "--kurtosis", 4, "--integrate", 0, out="out.png")
    assert "one segment" in line["warnings"][0]


def test_a_long_gap_adds_no_lines():
    captures = [{}, {"sample_start": 4096, "global_index": 10**13}]
    line = analyse(sigmf(packed(noise(8192), ">i2"), captures), out="out.png")
    assert line["spectra"] in (512, 513)
    is_blank = (waterfall()[..., :3] == 0xB4).all((1, 2))
    assert not is_blank[0] and not is_blank[-1] and is_blank[2:-2].all()
