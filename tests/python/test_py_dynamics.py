"""Earthquake response, the heat chain and checkpoints, against SciPy and exact results."""

import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.signal
import scipy.sparse
from test_heat import exact

import spate
from support import run

GROUND = np.random.default_rng(0).normal(size=200)
MASS = np.diag([2.0, 2, 1])
STIFFNESS = 900 * np.array([[2, -1, 0], [-1, 2, -1], [0, -1, 1]])
CHAIN = {"particles": 8, "replicas": 64, "run_time": 3000, "warm_up": 500}
BUBBLE = {"case": "rising-bubble-1", "grid": "16x32", "end_time": 0.3}


def simulated(mass, damping, stiffness, influence):
    """Displacement, velocity and acceleration, by the matrix exponential."""
    n = len(mass)
    a = np.vstack([np.eye(n, 2 * n, n), -np.linalg.solve(mass, np.hstack([stiffness, damping]))])
    b = np.concatenate([np.zeros(n), -np.asarray(influence)])[:, None]
    system = a, b, np.vstack([np.eye(n, 2 * n), a]), np.vstack([np.zeros((n, 1)), b])
    return np.hsplit(scipy.signal.lsim(system, GROUND, 0.02 * np.arange(len(GROUND)))[1], 3)


def assert_follows(response, expected, tolerance=1e-6):
    for ours, theirs in zip(response[:3], expected, strict=True):
        assert np.abs(ours - theirs.squeeze()).max() < tolerance * np.abs(theirs).max()


def test_one_mass():
    omega, reports = 2 * np.pi / 0.5, []
    expected = simulated([[1]], [[2 * 0.02 * omega]], [[omega**2]], [1])
    response = spate.newmark(list(GROUND), 0.02, period=0.5, damping=0.02, reports=reports)
    assert_follows(response, expected)
    sizes = np.abs(expected[0])
    assert sizes.max() <= response.peak * (1 + 1e-9) < 1.02 * sizes.max()
    assert response.peak_time == pytest.approx(0.02 * sizes.argmax(), abs=0.02)
    assert reports[0]["period"] == pytest.approx(0.5) and reports[0]["modes"] == 1
    stepped = spate.newmark(GROUND, 0.02, period=0.5, damping=0.02, substeps=20)
    assert_follows(stepped, expected, 2e-3)


def test_a_structure_in_each_form():
    expected = simulated(MASS, 0.3 * MASS + 0.001 * STIFFNESS, STIFFNESS, [1, 0, 0.5])
    spate.Matrix(scipy.sparse.csr_matrix(STIFFNESS)).write("k.mtx")
    assert np.array_equal(scipy.io.mmread("k.mtx").toarray(), STIFFNESS)
    options = {"influence": [1, 0, 0.5], "rayleigh_mass": 0.3, "rayleigh_stiffness": 0.001}
    for mass, stiffness in (MASS, STIFFNESS.tolist()), (scipy.sparse.dia_matrix(MASS), "k.mtx"):
        response = spate.newmark(GROUND, 0.02, mass=mass, stiffness=stiffness, **options)
        assert_follows(response, expected)


@pytest.mark.parametrize(
    ("error", "words", "changes"),
    [
        (TypeError, "either period", {"period": None}),
        (TypeError, "either period", {"mass": MASS}),
        (ValueError, "period is", {"period": 0}),
        (ValueError, "interval", {"interval": 0}),
        (ValueError, "no sample", {"ground": []}),
        (ValueError, "at sample 1", {"ground": [0, np.nan]}),
        (ValueError, "axis of time", {"ground": np.ones((9, 2))}),
        (ValueError, "influence has the shape", {"influence": [1, 1]}),
        (ValueError, "3x3", {"period": None, "mass": MASS, "stiffness": np.eye(2)}),
        (ValueError, "symmetric", {"period": None, "mass": MASS, "stiffness": np.tri(3)}),
    ],
)
def test_wrong_structures(error, words, changes):
    with pytest.raises(error, match=words):
        spate.newmark(**{"ground": GROUND, "interval": 0.02, "period": 1} | changes)


def test_the_harmonic_chain_has_its_exact_profile():
    chain = spate.HeatChain(**CHAIN)
    assert chain.time == 0 and np.isnan(chain.profile().temperature).all()
    chain.run()
    (temperatures, flux), profile, figures = exact(8), chain.profile(), chain.figures()
    assert chain.time == chain.end_time >= 3500
    assert (abs(profile.temperature - temperatures) < 4 * profile.temperature_error).all()
    assert (abs(profile.flux - flux) < 4 * profile.flux_error).all()
    assert abs(figures["flux"] - flux) < 4 * figures["flux_error"] < 0.2 * flux


def test_a_chain_that_cannot_be_trusted_says_so():
    slow = {"model": "frenkel-kontorova", "replicas": 1, "particles": 1024}
    with pytest.raises(spate.ConvergenceError, match="warm_up="):
        spate.HeatChain(**slow).run()
    with pytest.warns(UserWarning, match="not yet steady"):
        spate.HeatChain(**slow, run_time=2000).run()
    with pytest.warns(UserWarning, match="time_step"):
        spate.HeatChain(time_step=0.5)


@pytest.mark.parametrize(
    ("kind", "options", "other", "state"),
    [
        (spate.HeatChain, CHAIN, {"seed": 2}, lambda chain: chain.profile()),
        (spate.Bubbles, BUBBLE, {"grid": "8x16"}, lambda bubbles: bubbles.field("pressure")),
    ],
)
def test_a_resumed_run_is_the_same_run(kind, options, other, state):
    whole = kind(**options)
    whole.run(until=whole.end_time / 2)
    whole.save(Path("half"))
    resumed = kind(**options).resume("half")
    assert 0 < resumed.time == whole.time < whole.end_time
    whole.run()
    resumed.run()
    np.testing.assert_equal((resumed.figures(), state(resumed)), (whole.figures(), state(whole)))

    with pytest.raises((ValueError, OSError), match=next(iter(other))):
        kind(**options | other).resume("half")
    Path("cut").write_bytes(Path("half").read_bytes()[:-9])
    for name in "cut", "absent":
        with pytest.raises(OSError, match=name):
            kind(**options).resume(name)
    with pytest.raises(OSError):
        whole.save("cut/file")


def test_the_command_takes_over_a_case_and_its_checkpoint():
    bubbles = spate.Bubbles(**BUBBLE)
    bubbles.write_case("own.case")
    bubbles.step(3)
    bubbles.save("own.checkpoint")
    flags = "--case", "own.case", "--checkpoint", "own.checkpoint"
    run(sys.executable, "-m", "spate", "ftm", "out.csv", *flags)
    bubbles.run()
    table, series = np.genfromtxt("out.csv", delimiter=",", names=True), bubbles.series()
    assert tuple(series) == table.dtype.names
    for name, column in series.items():
        np.testing.assert_allclose(column, table[name], atol=1e-6)
    np.testing.assert_allclose(series["area"], np.pi / 16, rtol=0.01)


def test_the_matrices_that_todense_gives():
    mass, stiffness = (scipy.sparse.csr_matrix(each).todense() for each in (MASS, STIFFNESS))
    damping = {"rayleigh_mass": 0.3, "rayleigh_stiffness": 0}
    response = spate.newmark(GROUND, 0.02, mass=mass, stiffness=stiffness, **damping)
    assert_follows(response, simulated(MASS, 0.3 * MASS, STIFFNESS, np.ones(3)))
    for interval, period in (np.arange(200) * 0.02, 1), (0.02, np.array([1, 2])):
        with pytest.raises(TypeError, match="must be one number"):
            spate.newmark(GROUND, interval, period=period)
