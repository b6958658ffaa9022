"""spmv, solve, Matrix Market and spatespmv, against SciPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import io, sparse

from support import (
    ROOT,
    launch,
    launch_failure,
    make_clip,
    picture,
    rms,
    spate,
    video_frames,
    with_plugins,
)

BANNER = "%%MatrixMarket matrix coordinate real general\n"


def dense(text, columns=3):
    """The matrix in a file, a column at a time."""
    Path("a.mtx").write_bytes(text.encode())
    found = []
    for unit in np.eye(columns):
        np.save("x.npy", unit)
        spate("spmv", "a.mtx", "y.npy", "--x", "x.npy", "--overwrite")
        found.append(np.load("y.npy"))
    return np.transpose(found).tolist()


@pytest.mark.parametrize(
    "text, expected",
    [
        (
            "\ufeff%MATRIXMARKET Matrix COORDINATE Real GENERAL\r\n% note\r\n\r\n 2 3 5\r\n"
            "2 3 1.5\r\n\r\n1\t1\t0\r\n2 3 +2.5D0\r\n% more\r\n1 2 -.5e1\r\n2 1 7",
            [[0, -5, 0], [7, 0, 4]],
        ),
        (
            BANNER.replace("general", "symmetric") + "3 3 3\n1 1 2\n1 3 5\n2 3 4\n",
            [[2, 0, 5], [0, 0, 4], [5, 4, 0]],
        ),
        (
            BANNER.replace("real general", "integer skew-symmetric") + "3 3 1\n3 1 5\n",
            [[0, 0, -5], [0, 0, 0], [5, 0, 0]],
        ),
        (
            BANNER.replace("real general", "pattern symmetric") + "3 3 2\n2 2\n2 1\n",
            [[0, 1, 0], [1, 1, 0], [0, 0, 0]],
        ),
        (BANNER + "2 3 0\n", [[0, 0, 0], [0, 0, 0]]),
        (BANNER.replace("coordinate", "array") + "2 3\n1\n2\n3\n4\n5\n6\n", [[1, 3, 5], [2, 4, 6]]),
        (
            "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
            [[0, -1, -2], [1, 0, -3], [2, 3, 0]],
        ),
    ],
)
def test_matrix_market_as_people_write_it(text, expected):
    assert dense(text) == expected


@pytest.mark.parametrize(
    "text, words",
    [
        ("3 3 1\n1 1 1\n", "does not start as Matrix Market"),
        (BANNER.replace("real", "complex") + "3 3 0\n", "line 1: its entries are complex"),
        (BANNER + "3 3 2147483648\n", "past the limit"),
        (BANNER + "99999999999 3 1\n1 1 1\n", "past the limit"),
        (BANNER + "3 3 2000000000\n1 1 1\n", "line 2: it claims 2000000000 entries"),
        (BANNER + "3 3 2\n1 1 1.000\n", "ends after 1 of its 2"),
        (BANNER + "3 3 1\n1 1 1\n2 2 2\n", "line 4: it has more than"),
        (BANNER + "3 3 1\n0 1 1\n", "line 3: (0, 1) is not in 3x3"),
        (BANNER + "3 3 1\n1 1 nan\n", "line 3: 'nan' is not a finite number"),
        (BANNER + "3 3 1\n1 1\n", "line 3: an entry has 3 fields"),
        (
            BANNER.replace("general", "symmetric") + "3 3 2\n1 2 1\n2 1 1\n",
            "line 4: it has entries on",
        ),
        (BANNER + "3 4 1\n1 1 1\n", "x.txt is 3x1, but a matrix of 3x4 needs 4x1"),
    ],
)
def test_a_bad_matrix_is_named(text, words):
    Path("a.mtx").write_text(text)
    Path("x.txt").write_text("1\n2\n3\n")
    done = spate("spmv", "a.mtx", "y.txt", "--x", "x.txt", check=False)
    assert done.returncode == 1 and words in done.stderr and not Path("y.txt").exists()


def laplacian(side=30):
    line = sparse.diags([-1.0, 2, -1], [-1, 0, 1], (side, side))
    return sparse.kronsum(line, line).tocsr()


WRITERS = {"npy": np.save, "txt": np.savetxt, "mtx": lambda path, x: io.mmwrite(path, x[:, None])}
READERS = {"npy": np.load, "txt": np.loadtxt, "mtx": lambda path: io.mmread(path)[:, 0]}


@pytest.mark.parametrize("form", WRITERS)
def test_a_solve_reports_its_true_residual(form):
    matrix, b = laplacian(), np.random.default_rng(0).random(900)
    io.mmwrite("a.mtx", matrix)
    WRITERS[form](f"b.{form}", b)
    record = json.loads(spate("solve", "a.mtx", f"x.{form}", "--rhs", f"b.{form}", "--json").stdout)
    residual = np.linalg.norm(b - matrix @ READERS[form](f"x.{form}")) / np.linalg.norm(b)
    assert residual <= 1e-8 and record["residual"] == pytest.approx(residual, rel=1e-3)
    assert 50 < record["iterations"] < 150


@pytest.mark.parametrize("dtype", [">f4", "<i2", "u1", "i8"])
def test_npy_of_any_real_type(dtype):
    x = np.array([[3], [-2], [100]]).astype(dtype)
    io.mmwrite("a.mtx", sparse.eye(3))
    np.save("x.npy", x)
    spate("spmv", "a.mtx", "y.npy", "--x", "x.npy")
    assert np.load("y.npy").tolist() == x[:, 0].tolist()


@pytest.mark.parametrize(
    "change, options, words",
    [
        (-sparse.eye(900), "x.npy", "indefinite"),
        (-5 * sparse.eye(900), "x.npy", "indefinite"),
        (sparse.eye(900, k=2), "x.npy", "not symmetric, as CG needs: counted from 1, entry (1, 3)"),
        (0, "x.npy --max-iterations 5", "after 5 iterations"),
        (0, "x.npy --tolerance 1e-20", "has stopped falling"),
        (0, "b.npy --overwrite", "overwrite an input"),
    ],
)
def test_a_solve_that_cannot_be_done_says_why(change, options, words):
    io.mmwrite("a.mtx", laplacian() + change)
    np.save("b.npy", np.ones(900))
    done = spate("solve", "a.mtx", *options.split(), "--rhs", "b.npy", check=False)
    assert done.returncode == 1 and words in done.stderr and not Path("x.npy").exists()


def binning(width, height):
    halves = (sparse.kron(sparse.eye(side // 2), [[0.5, 0.5]]) for side in (height, width))
    io.mmwrite("bin.mtx", sparse.kron(*halves))


@pytest.mark.parametrize("form, channels", [("GRAY8", 1), ("RGBA", 4)])
def test_the_element_bins_video(form, channels):
    binning(16, 12)
    frames = np.stack([np.atleast_3d(picture(12, 16, channels, seed=seed)) for seed in range(3)])
    frames.tofile("in.raw")
    expected = frames.reshape(3, 6, 2, 8, 2, channels).mean((2, 4))
    start = f"filesrc location=in.raw blocksize={frames[0].size}"
    start += f" ! video/x-raw,format={form},width=16,height=12,framerate=1/1"
    start += " ! spatespmv BACKEND matrix=bin.mtx"
    launch(f"{start} ! video/x-raw,width=8,height=6 ! filesink location=video")
    assert np.array_equal(np.fromfile("video", np.uint8), expected.round().ravel())
    launch(f"{start} width=48 ! application/x-spate-array,height=1 ! filesink location=array")
    assert np.array_equal(np.fromfile("array", "f4"), expected.transpose(0, 3, 1, 2).ravel())


def test_the_element_takes_arrays():
    matrix, x = sparse.random(7, 12, 0.5, random_state=1), np.arange(24.0).reshape(2, 12)
    io.mmwrite("a.mtx", matrix)
    x.tofile("in.raw")
    launch(
        "filesrc location=in.raw"
        " ! application/x-spate-array,type=float64,bands=2,width=4,height=3,framerate=0/1"
        " ! spatespmv BACKEND matrix=a.mtx ! filesink location=out.raw"
    )
    np.testing.assert_allclose(np.fromfile("out.raw", "f4"), (matrix @ x.T).T.ravel(), 1e-6)


def test_a_frame_that_does_not_fit_gives_both_shapes():
    binning(16, 12)
    output = launch_failure("videotestsrc ! spatespmv matrix=bin.mtx ! fakesink", "none")
    assert "320x240" in output and "48x192" in output


def test_the_format_that_is_wanted_downstream_is_asked_upstream():
    binning(16, 12)
    launch(
        "videotestsrc num-buffers=1 ! video/x-raw,width=16,height=12 ! spatespmv matrix=bin.mtx"
        " ! video/x-raw,format=BGRx ! filesink location=out"
    )
    assert Path("out").stat().st_size == 8 * 6 * 4


def test_a_vector_that_may_be_numbered_is_refused():
    io.mmwrite("a.mtx", sparse.eye(3))
    Path("x.txt").write_text("0,1\n1,5\n2,7\n")
    assert "row number" in spate("spmv", "a.mtx", "y.txt", "--x", "x.txt", check=False).stderr
    Path("x.txt").write_text("0,1\n-4,5\n2,7\n")
    spate("spmv", "a.mtx", "y.txt", "--x", "x.txt")
    assert Path("y.txt").read_text() == "0.1\n-4.5\n2.7\n"


def test_the_script_bins_a_video():
    binning(64, 48)
    clip = make_clip("clip.mp4", 3, "width=64,height=48")
    with_plugins(ROOT / "pipelines/spmv-video", clip, "out.mkv", "bin.mtx")
    expected = video_frames(clip)[2].reshape(24, 2, 32, 2, 3).mean((1, 3))
    assert rms(video_frames("out.mkv")[2], expected) < expected.std() / 4
