"""Users' C, against NumPy."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import spate
from support import ROOT, assert_same, picture

SAMPLES = ROOT / "samples/kernels"
GRID = np.random.default_rng(0).random((20, 30), np.float32)


def written(parameters, statement):
    Path("own.c").write_text(f"""#include <stdint.h>
#pragma spate values gain = 1
void kernel(int width, int height, {parameters}, int gain, double time)
{{
#pragma omp parallel for collapse(2)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            {statement};
}}""")
    return "own.c"


def test_grids_results_and_batches():
    product = spate.kernel(GRID[::-1, ::2], SAMPLES / "gram.c")
    np.testing.assert_allclose(product, GRID[:, ::2].T @ GRID[:, ::2], rtol=1e-5)
    stretch, reports = spate.Kernel(SAMPLES / "stretch.c"), []
    batch = np.stack([GRID, 5 - GRID])
    stretched = stretch(batch, reports=reports)
    for grid, result, report in zip(batch, stretched, reports, strict=True):
        np.testing.assert_allclose(result, (grid - grid.min()) / np.ptp(grid), atol=1e-6)
        figures = {"least": grid.min(), "greatest": grid.max(), "mean": grid.mean()}
        assert report == pytest.approx(figures)
    assert stretch(batch, out=batch) is batch and np.array_equal(batch, stretched)
    assert "__global__" in stretch.cuda


def test_pictures_values_and_time():
    source = written(
        "const uint8_t in[height][width][3], uint8_t out[height][width][3]",
        "out[y][x][0] = in[y][x][2] / gain + (int)time",
    )
    image, compiled = picture() // 2, spate.Kernel(source, {"gain": 2})
    expected = np.zeros_like(image)
    expected[..., 0] = image[..., 2] // 2 + 7
    assert_same(compiled(image, time=7), expected)
    assert_same(compiled(image[..., ::-1], time=7, format="bgr"), expected[..., ::-1])
    compiled.values = "gain=3"
    assert_same(pickle.loads(pickle.dumps(compiled))(image)[..., 0], image[..., 2] // 3)

    with spate.Writer("a.mkv", 1, codec="ffv1") as writer:
        writer.write(image * 0)
        writer.write(image * 0)
    assert [np.asarray(frame).max() for frame in spate.frames("a.mkv", compiled)] == [0, 1]
    with pytest.raises(ValueError, match="needs a picture"):
        compiled(GRID)


def test_counts_are_a_grid_for_a_kernel_of_their_type():
    source = written(
        "const uint16_t in[height][width], int out[height][width]", "out[y][x] = in[y][x] * gain"
    )
    counts = (GRID * 65535).astype(np.uint16)
    result = spate.kernel(counts, source, {"gain": -3})
    assert result.dtype == np.int32 and np.array_equal(result, -3 * counts.astype(int))
    with pytest.raises(ValueError, match="float32"):
        spate.kernel(GRID, source)
    with pytest.raises(ValueError, match="gian"):
        spate.Kernel(source, {"gian": 2})
    with pytest.raises(TypeError, match="values"):
        spate.Kernel(source, gain=2)


def test_a_mistake_shows_its_line():
    source = written("const float in[height][width], float out[height][width]", "out[0][0] = 1")
    with pytest.raises(OSError, match=r"^own\.c:8:"):
        spate.Kernel(source)
    with pytest.raises(FileNotFoundError):
        spate.Kernel("absent.c")
