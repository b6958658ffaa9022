"""spate colormap, which draws a grid from a file."""

import numpy as np
import pytest

from support import load, spate

GRID = np.random.default_rng(1).random((20, 30))


@pytest.mark.parametrize("name", ["in.csv", "in.npy"])
def test_grey_is_proportional(name):
    np.savetxt("in.csv", GRID, delimiter=",")
    np.save("in.npy", GRID)
    spate("colormap", name, "out.png", "--colors", "grey", "--min", 0, "--max", 1)
    assert abs(load("out.png")[..., 0] - 255 * GRID).max() < 1.1


@pytest.mark.parametrize("column", [0, 7, 29])
def test_nan_is_transparent_in_npy_and_never_dropped_from_csv(column):
    grid = GRID.copy()
    grid[:, column] = np.nan
    np.save("in.npy", grid)
    spate("colormap", "in.npy", "out.png")
    assert np.array_equal(load("out.png")[..., 3] == 0, np.isnan(grid))
    np.savetxt("in.csv", grid, delimiter=",")
    assert ".npy file with NaN" in spate("colormap", "in.csv", "2.png", check=False).stderr
