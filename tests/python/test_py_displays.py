"""Decibels, palettes and moves of the Mandelbrot set's view."""

from fractions import Fraction

import numpy as np
import pytest

import spate
from support import assert_same


def test_decibels_are_numpys():
    samples = np.random.default_rng(1).normal(size=(2, 3, 200))[..., ::-2]
    window = 0.53836 - 0.46164 * np.cos(2 * np.pi * np.arange(100) / 100)
    expected = np.fft.rfft(samples * window) / 100
    magnitudes, phases = spate.decibels(samples, threshold=-30)
    assert magnitudes == pytest.approx(np.maximum(20 * np.log10(abs(expected)), -30), abs=1e-3)
    assert abs(np.exp(1j * phases) - expected / abs(expected)).max() < 1e-3
    assert spate.decibels(np.zeros(4))[0].tolist() == [-120] * 3
    for wrong in np.zeros(5), np.zeros(0), np.zeros(()):
        with pytest.raises(ValueError):
            spate.decibels(wrong)
    with pytest.raises(TypeError, match="real numbers"):
        spate.decibels(np.zeros(4, complex))
    for sample in np.nan, np.inf, 1e25:
        with pytest.raises(ValueError, match="must be finite"):
            spate.decibels([0, 1, sample, 0])
    with pytest.raises(ValueError, match="subtract their mean"):
        spate.decibels(samples + 1e7)


def test_a_palette_has_its_ramp_between_its_ends():
    palette = spate.Palette(colors="grey", min=-1, max=3)
    assert (palette.low, palette.high, palette.rgba.shape) == (-1, 3, (4096, 4))
    assert abs(palette.rgba[:, :3] - np.linspace(0, 255, 4096)[:, None]).max() < 1
    grids = np.array([[[-5, 0, np.nan]], [[2, 3, 9]]])[..., None]
    assert palette(grids)[..., 0].tolist() == [[[0, 64, 0]], [[191, 255, 255]]]
    assert palette(grids)[0, 0, :, 3].tolist() == [255, 255, 0]
    with pytest.raises(TypeError, match="values, or else min and max"):
        spate.Palette(min=0)
    with pytest.raises(ValueError, match="no finite number"):
        spate.Palette([np.nan])


@pytest.mark.parametrize("contrast", ["fixed", "stretch", "equalize"])
def test_a_palette_keeps_the_colours_of_its_values(contrast):
    grid = np.random.default_rng(2).gamma(2, 50, (80, 90)).astype(np.float32)
    palette = spate.Palette(grid, contrast=contrast, colors="magma")
    assert_same(
        palette(grid[:7, ::-1]), spate.colormap(grid, contrast=contrast, colors="magma")[:7, ::-1]
    )
    ends = np.percentile(grid, (0.5, 99.5) if contrast == "stretch" else (0, 100))
    assert (palette.low, palette.high) == pytest.approx(ends, rel=0.01, abs=0.2)


def test_a_move_keeps_every_digit_and_the_other_options():
    view = {"re": "-0.75", "im": "0.1", "span": "4e-40", "palette": "fire", "backend": "cpu"}
    moved = spate.mandelbrot_move(0.25, -0.5, 8, **view)
    span = Fraction(view["span"])
    for key, expected in (
        ("re", Fraction("-0.75") + span / 4),
        ("im", Fraction("0.1") - span / 2),
        ("span", span / 8),
    ):
        assert abs(Fraction(moved[key]) - expected) < span / 10**6
    assert (moved["palette"], moved["backend"]) == ("fire", "cpu")
    before = spate.mandelbrot((64, 32), counts=True, span="4", iterations=50)
    view = spate.mandelbrot_move(right=0.25, span="4", iterations=50)
    assert_same(spate.mandelbrot((64, 32), counts=True, **view)[:, :48], before[:, 16:])
    with pytest.raises(ValueError, match="magnification above 0"):
        spate.mandelbrot_move(magnification=0)
