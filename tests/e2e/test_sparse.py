"""spmv, solve, Matrix Market and spatespmv, against SciPy."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import io, linalg, sparse

from support import (
    ROOT,
    SPATE,
    launch,
    launch_failure,
    make_clip,
    picture,
    rms,
    run,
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


def vector(text, *options):
    io.mmwrite("a.mtx", sparse.eye(3))
    Path("x.csv").write_text(text)
    done = spate("spmv", "a.mtx", "y.txt", "--x", "x.csv", *options, check=False)
    return done.stderr if done.returncode else np.loadtxt("y.txt").tolist()


@pytest.mark.parametrize(
    "text, options",
    [
        ("load\n1,5\n-4,5\n2,0\n", ""),
        ("1,5\n-4,5\n2\n", ""),
        ('"1,5"\n"-4,5"\n"2,0"\n', ""),
        ("1,5E+00\n-4,5E+00\n2,0E+00\n", ""),
        (",0\n0,1.5\n1,-4.5\n2,2.0\n", ""),
        ("load,node_id\n1.5,10\n-4.5,20\n2,30\n", ""),
        ("dof,load\nux,1.5\nuy,-4.5\nrz,2\n", ""),
        ("dead,live\n7,1.5\n8,-4.5\n9,2\n", "--column live"),
        ("7,1.5\n8,-4.5\n9,2\n", "--column 2"),
        ("1.5 -4.5 2\n", ""),
    ],
)
def test_a_vector_as_people_save_it(text, options):
    assert vector(text, *options.split()) == [1.5, -4.5, 2]


@pytest.mark.parametrize(
    "text, words",
    [
        ("100,0\n0,250\n50,75\n", "line 1: its comma is ambiguous"),
        ("0,1\n1,5\n2,7\n", "row number"),
        ("dead,live\n100,0\n0,250\n50,75\n", "is 3x2, but a matrix of 3x3 needs 3x1; --column"),
        ("id,load\n2,1.5\n0,3\n1,4\n", "out of order"),
    ],
)
def test_a_doubtful_vector_is_refused(text, words):
    assert words in vector(text)


def solved(matrix, b, **settings):
    io.mmwrite("a.mtx", sparse.coo_matrix(matrix), precision=17)
    np.save("b.npy", b)
    done = spate("solve", "a.mtx", "x.npy", "--rhs", "b.npy", **settings)
    return done.stderr if done.returncode else np.load("x.npy")


@pytest.mark.parametrize("penalty", [1e6, 1e10, 1e20, 1e40])
def test_ends_that_penalties_hold(penalty):
    matrix = sparse.diags([[-1] * 4, [penalty, 2, 2, 2, penalty], [-1] * 4], [-1, 0, 1])
    found = solved(matrix, [100 * penalty, 0, 0, 0, 20 * penalty])
    np.testing.assert_allclose(found, [100, 80, 60, 40, 20], 1e-8 + 2 / penalty)


@pytest.mark.parametrize("stiffness, load", [(1, 1e-170), (1, 1e170), (1e-200, 1e-200), (1e200, 1)])
def test_numbers_too_small_or_large_to_square(stiffness, load):
    x = np.random.default_rng(0).random(25)
    found = solved(laplacian(5) * stiffness, laplacian(5) @ x * load)
    np.testing.assert_allclose(found, x * (load / stiffness), 1e-7)


@pytest.mark.parametrize(
    "matrix, load, words",
    [
        (np.eye(2) * 1e-200, 1e200, "overflows"),
        (np.eye(2) * 1e200, 1e-200, "no convergence"),
        ([[1, -1], [-1, 1]], 1, "singular"),
        (linalg.hilbert(16), 1, "singular"),
    ],
)
def test_an_answer_that_cannot_be_had_is_an_error(matrix, load, words):
    assert words in solved(matrix, np.full(len(matrix), float(load)), check=False)


def test_a_product_that_overflows_is_an_error():
    io.mmwrite("a.mtx", sparse.diags([1, 1e30]))
    np.save("x.npy", [1, 1e300])
    done = spate("spmv", "a.mtx", "y.npy", "--x", "x.npy", check=False)
    assert "overflows in row 2" in done.stderr and not Path("y.npy").exists()
    np.float32([1, 1e30]).tofile("in.raw")
    pipeline = (
        "filesrc location=in.raw"
        " ! application/x-spate-array,type=float32,bands=1,width=2,height=1,framerate=0/1"
        " ! spatespmv BACKEND matrix=a.mtx ! multifilesink location=out"
    )
    assert "overflows float" in launch_failure(pipeline, "out")


@pytest.mark.parametrize(
    "words, message",
    [
        ("solve square.mtx x.txt --rhs b.txt", "stores only 1 entries"),
        ("solve - x.txt --rhs b.txt", "stores only 1 entries"),
        ("spmv square.mtx x.txt --x b.txt", "needs 250000000x1"),
        ("spmv small.mtx x.txt --x column.mtx", "needs 2x1"),
        ("knn points.mtx x.csv", "stores only 1 entries"),
        ("newmark points.mtx x.csv --period 1", "stores only 1 entries"),
        ("newmark record.csv x.csv --mass square.mtx --stiffness small.mtx", "stiffness is 2x2"),
        ("newmark record.csv x.csv --mass small.mtx --stiffness square.mtx", "stores only 1"),
    ],
)
def test_a_size_that_is_only_declared_takes_no_memory(words, message):
    sizes = {"square": (250e6, 250e6), "column": (250e6, 1), "points": (125e6, 2), "small": (2, 2)}
    for name, (rows, columns) in sizes.items():
        Path(f"{name}.mtx").write_text(f"{BANNER}{rows:.0f} {columns:.0f} 1\n1 1 1\n")
    Path("b.txt").write_text("1\n2\n")
    Path("record.csv").write_text("0,0\n1,1\n")
    # A child's peak counts its parent's too, so a small process starts it.
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        " print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = SPATE, *words.split(), "--backend", "cpu"
    done = run(sys.executable, "-c", parent, *command, input=Path("square.mtx").read_text())
    assert message in done.stderr and 1000 < int(done.stdout) < 450_000


def test_the_element_reads_a_mostly_empty_matrix_only_for_a_frame_that_fits():
    io.mmwrite("a.mtx", sparse.coo_matrix(([2.0], ([0], [5])), (1, 2000 * 1000)))
    pipeline = (
        "videotestsrc num-buffers=1 pattern=white ! video/x-raw,format=RGB,width=2000,height={}"
        " ! spatespmv BACKEND matrix=a.mtx ! application/x-spate-array ! multifilesink location=out"
    )
    assert "1x2000000" in launch_failure(pipeline.format(10), "out")
    launch(pipeline.format(1000))
    assert np.fromfile("out", "f4").tolist() == [510] * 3


def test_the_script_bins_a_video():
    binning(64, 48)
    clip = make_clip("clip.mp4", 3, "width=64,height=48")
    with_plugins(ROOT / "pipelines/spmv-video", clip, "out.mkv", "bin.mtx")
    expected = video_frames(clip)[2].reshape(24, 2, 32, 2, 3).mean((1, 3))
    assert rms(video_frames("out.mkv")[2], expected) < expected.std() / 4
