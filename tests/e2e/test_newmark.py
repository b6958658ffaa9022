"""`spate newmark`, against SciPy's exact solution for a ground that is linear between samples."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import io, linalg, signal, sparse

from support import spate

TIMES = np.arange(300) * 0.02
GROUND = np.random.default_rng(0).normal(size=300).cumsum() * np.exp(-TIMES) / 10


def shake(*options, ground=GROUND / 9.80665):
    np.savetxt("record.csv", np.transpose([TIMES, ground]), delimiter=",", header="t,a")
    done = spate("newmark", "record.csv", "out.csv", "--json", *options)
    return json.loads(done.stdout), np.loadtxt("out.csv", delimiter=",", skiprows=1)


def exact(frequency, damping):
    return signal.lsim(([-1], [1, 2 * damping * frequency, frequency**2]), GROUND, TIMES)[1]


@pytest.mark.parametrize("period", [0.05, 0.5, 3])
def test_one_mass(period):
    record, table = shake("--period", period, "--damping", 0.03)
    frequency = 2 * np.pi / period
    expected = exact(frequency, 0.03)
    assert np.array_equal(table[:, 0], TIMES) and record["period"] == pytest.approx(period)
    assert record["peak_displacement"] == pytest.approx(abs(expected).max(), rel=0.02)
    assert abs(table[:, 1] - expected).max() < 0.08 * abs(expected).max()
    balance = table[:, 1:] @ [frequency**2, 0.06 * frequency, 1]
    np.testing.assert_allclose(balance, -GROUND, atol=1e-7)


def test_times_may_be_rounded():
    np.savetxt("record.csv", np.transpose([np.arange(300) / 128, GROUND]), "%.3f")
    spate("newmark", "record.csv", "out.csv", "--period", 1)
    assert np.loadtxt("out.csv", delimiter=",", skiprows=1).shape == (300, 4)


def test_units():
    record = shake("--period", "1s", "--units", "cm/s2", ground=100 * GROUND)[0]
    assert record["peak_displacement"] == pytest.approx(abs(exact(2 * np.pi, 0.05)).max(), rel=0.01)


def test_a_frame_with_a_massless_floor_is_the_sum_of_its_modes():
    stiffness = 400 * sparse.diags([[-1] * 3, [2, 2, 2, 1], [-1] * 3], [-1, 0, 1]).toarray()
    mass = np.diag([2.0, 0, 1, 1.5])
    io.mmwrite("k.mtx", sparse.coo_matrix(stiffness))
    io.mmwrite("m.mtx", sparse.coo_matrix(mass))
    record, table = shake("--mass", "m.mtx", "--stiffness", "k.mtx", "--substeps", 10)
    inverses, shapes = linalg.eigh(mass, stiffness)
    lowest, expected = inverses[-1] ** -0.5, 0
    for inverse, shape in zip(inverses[1:], shapes.T[1:], strict=True):
        frequency = inverse**-0.5
        damping = 0.05 * (3 * lowest / frequency + frequency / lowest) / 4
        expected += np.outer(exact(frequency, damping), shape) * (shape @ mass).sum() / inverse
    assert record["period"] == pytest.approx(2 * np.pi / lowest, rel=1e-6)
    assert abs(table[:, 1:] - expected).max() < 1e-3 * abs(expected).max()


@pytest.mark.parametrize(
    "text, options, words",
    [
        ("0,0\n1,1\n3,2\n4,0\n", "--period 1", "from 1 to 3 at row 3"),
        ("0 0 0\n1 1 1\n", "--period 1", "time and acceleration"),
        ("0,0\n1,1\n", "--damping 0.02", "either --period"),
        ("0,0\n1,1\n", "--period 1 --damping 5", "outside its range"),
        ("0,0\n1,1\n", "--period 1 --damping 0.02 --rayleigh-mass 0", "either damping"),
        ("0,0\n1,1\n", "--period 1 --gamma 0.6", "half of gamma"),
    ],
)
def test_mistakes_are_named(text, options, words):
    Path("record.csv").write_text(text)
    done = spate("newmark", "record.csv", "out.csv", *options.split(), check=False)
    assert done.returncode and words in done.stderr and not Path("out.csv").exists()


def test_a_slender_beam_has_its_known_period():
    count = 120
    h = 1 / count
    bending = [[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]
    element = np.outer([1, h, 1, h], [1, h, 1, h]) * bending / h**3
    stiffness = np.zeros((2 * count + 2,) * 2)
    for i in range(0, 2 * count, 2):
        stiffness[i : i + 4, i : i + 4] += element
    io.mmwrite("k.mtx", sparse.coo_matrix(stiffness[2:, 2:]))
    io.mmwrite("m.mtx", sparse.diags([h, 0] * (count - 1) + [h / 2, 0]))
    Path("record.csv").write_text("0,0\n0.02,1\n0.04,0\n")
    done = spate("newmark", "record.csv", "o.csv", "--mass=m.mtx", "--stiffness=k.mtx", "--json")
    assert json.loads(done.stdout)["period"] == pytest.approx(2 * np.pi / 1.875104**2, 1e-4)
