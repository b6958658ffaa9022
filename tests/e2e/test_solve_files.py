"""Real matrices, an earthquake and a lidar survey, against their expected.tsv."""

import json

import numpy as np
import pytest

from support import DATA, spate

pytestmark = pytest.mark.real_files
FOLDER = DATA / "solve"


def expected(name):
    rows = [line.split("\t") for line in (FOLDER / "expected.tsv").read_text().splitlines()]
    return {row[1]: float(row[2]) for row in rows if row[0] == name}


def figures(subcommand, name, *arguments):
    return json.loads(spate(subcommand, FOLDER / name, *arguments, "--json", "--overwrite").stdout)


@pytest.mark.parametrize(
    "name", ["Erdos971", "bcsstk01", "bcsstk13", "bcsstm01", "plskz362", "west0479"]
)
def test_products_and_solves(name):
    name += ".mtx"
    known = expected(name)
    size = int(known["cols"])
    for kind, x in (("ramp", np.arange(size) + 1), ("ones", np.ones(size))):
        np.save("x.npy", x)
        record = figures("spmv", name, "y.npy", "--x", "x.npy")
        assert np.linalg.norm(np.load("y.npy")) == pytest.approx(known[f"norm2_A_{kind}"], 1e-12)
    assert (record["rows"], record["entries"]) == (known["rows"], known["nnz_expanded"])
    if "jacobi_pcg_iters" in known:
        record = figures("solve", name, "x.npy", "--rhs", "y.npy")
        assert record["iterations"] < 1.3 * known["jacobi_pcg_iters"]
        assert record["residual"] <= 1e-8 and abs(np.load("x.npy") - 1).max() < 1e-8
    else:
        done = spate("solve", FOLDER / name, "z.npy", "--rhs", "y.npy", check=False)
        assert "not symmetric" in done.stderr or "indefinite or singular" in done.stderr


@pytest.mark.parametrize("period", ["0.5", "1", "2"])
def test_el_centro(period):
    known = expected("elcentro_chopra.csv")
    options = ("elcentro_chopra.csv", "out.csv", "--period", period, "--damping", 0.02)
    peak = figures("newmark", *options, "--substeps", 1)["peak_displacement"]
    assert peak == pytest.approx(known[f"peak_m_newmark_dt0.02_T{period}"], 1e-7)
    peak = figures("newmark", *options)["peak_displacement"]
    assert peak == pytest.approx(known[f"peak_m_newmark_dt0.001_T{period}"], 2e-4)
    at_samples = abs(np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 1]).max()
    assert at_samples == pytest.approx(known[f"peak_m_exact_T{period}"], 1e-9)


@pytest.mark.parametrize(
    "period, damping, peak", [(0.5, 0, 0.0820), (0.06, 0.05, 4.494e-4), (0.03, 0.05, 8.32e-5)]
)
def test_el_centro_undamped_and_between_samples(period, damping, peak):
    options = ("elcentro_chopra.csv", "out.csv", "--period", period, "--damping", damping)
    assert figures("newmark", *options)["peak_displacement"] == pytest.approx(peak, 1e-3)


def test_a_singular_mass_starts():
    matrices = ("--mass", FOLDER / "bcsstm01.mtx", "--stiffness", FOLDER / "bcsstk01.mtx")
    record = figures("newmark", "elcentro_chopra.csv", "out.csv", *matrices)
    frequency = expected("bcsstk01+bcsstm01")["omega1_rad_s"]
    assert record["period"] == pytest.approx(2 * np.pi / frequency, 1e-6)
    assert 0.01 < record["peak_displacement"] < 1


def test_survey_coordinates_have_exact_neighbours():
    known = expected("autzen_trim.xyz")
    assert figures("knn", "autzen_trim.xyz", "out.csv", "-k", 8)["points"] == known["points"]
    distances = np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 2].reshape(-1, 8)
    found = distances[:, 0].mean(), distances[:, 0].max(), distances[:, 7].mean()
    wanted = known["mean_nn_dist"], known["max_nn_dist"], known["mean_8th_nn_dist"]
    assert found == pytest.approx(wanted, 1e-12)
