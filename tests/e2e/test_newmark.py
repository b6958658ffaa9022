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


def exact(frequency, damping, fineness=1):
    """At `fineness` times in each interval."""
    times = np.linspace(0, TIMES[-1], (len(TIMES) - 1) * fineness + 1)
    ground = np.interp(times, TIMES, GROUND)
    system = [
        [0, 1, 0, 0],
        [-(frequency**2), -2 * damping * frequency, -1, 0],
        [0, 0, 0, 1],
        [0] * 4,
    ]
    step = linalg.expm(np.array(system) * times[1])[:2]
    pushes = step[:, 2:] @ [ground[:-1], np.diff(ground) / times[1]]
    poles = np.poly(step[:, :2])
    found = signal.lfilter([1, -step[1, 1]], poles, pushes[0])
    return np.r_[0, found + signal.lfilter([0, step[0, 1]], poles, pushes[1])]


def test_the_oracle_is_lsim():
    expected = signal.lsim(([-1], [1, 2 * 0.03 * 9, 81]), GROUND, TIMES)[1]
    np.testing.assert_allclose(exact(9, 0.03, 4)[::4], expected, atol=1e-12)


@pytest.mark.parametrize("damping", [0, 0.03, 1])
@pytest.mark.parametrize("period", [0.0013, 0.02, 0.05, 0.5, 3, 1e4])
def test_one_mass(period, damping):
    record, table = shake("--period", period, "--damping", damping)
    frequency = 2 * np.pi / period
    fineness = int(2 / period) + 10
    expected = exact(frequency, damping, fineness)
    peak = abs(expected).max()
    assert np.array_equal(table[:, 0], TIMES) and record["period"] == pytest.approx(period)
    assert record["peak_displacement"] == pytest.approx(peak, rel=1e-3)
    assert abs(expected[round(record["peak_time"] / 0.02 * fineness)]) > 0.998 * peak
    assert abs(table[:, 1] - expected[::fineness]).max() < 1e-6 * peak
    balance = table[:, 1:] @ [frequency**2, 2 * damping * frequency, 1]
    np.testing.assert_allclose(balance, -GROUND, atol=1e-7)


def test_a_sudden_start_doubles_the_displacement_of_the_stiffest_spring():
    record = shake("--period", 1e-6, "--damping", 0, ground=np.ones(300))[0]
    assert record["peak_displacement"] == pytest.approx(2 * 9.80665 / (2e6 * np.pi) ** 2, 1e-3)


@pytest.mark.parametrize("options", ["--substeps 40", "--beta 0.3"])
def test_stepping_finds_its_peak_between_samples(options):
    record = shake("--period", 0.05, *options.split())[0]
    peak = abs(exact(2 * np.pi / 0.05, 0.05, 50)).max()
    assert record["modes"] == 0 and record["peak_displacement"] == pytest.approx(peak, rel=2e-3)


@pytest.mark.parametrize("rate", [128, 256, 512])
def test_times_may_be_rounded(rate):
    peaks = []
    for form in ("%.3f", "%.17g"):
        np.savetxt("record.csv", np.transpose([np.arange(300) / rate, GROUND]), [form, "%.17g"])
        done = spate("newmark", "record.csv", f"{len(peaks)}.csv", "--period", 0.2, "--json")
        peaks.append(json.loads(done.stdout)["peak_displacement"])
    assert peaks[0] == pytest.approx(peaks[1], rel=5e-4)


G = 9.80665


@pytest.mark.parametrize(
    "header, row, unit, options",
    [
        ("t,a", "{t},{a}", 0.01, "--units cm/s2"),
        ("t,a (g)", "{t},{a}", 0.01, "--units gal"),
        ("t,a (counts)", "{t},{a}", 0.001, "--units mm/s2"),
        ("time (s),acceleration (m/s2)", "{t},{a}", 1, ""),
        ("Time [s];Acc [cm/s\u00b2]", "{t};{a}", 0.01, ""),
        ("Time[s]\tAccel[g]", "{t}\t{a}", G, ""),
        ("Time (sec)\tGround acceleration (in/sec^2)", "{t}\t{a}", 0.0254, ""),
        ("# time (s)  acc (ft/s/s)", "{t} {a}", 0.3048, ""),
        ("t_s,acc_m_s2", "{t},{a}", 1, ""),
        ("t,ag [m s-2]", "{t},{a}", 1, ""),
        ("time_ms,accel_mg", "{ms},{a}", G / 1000, ""),
        ("time,acc\nms,gal", "{ms},{a}", 0.01, ""),
        ("time,N-S (%g)", "{t},{a}", G / 100, ""),
        ("time,acc (N-S)", "{t},{a}", G, ""),
        ("# Peak 0.32 g\n# Units: mm/s^2", "{t} {a}", 0.001, ""),
        ("ACCELERATION TIME SERIES IN UNITS OF CM/SEC/SEC", "{t} {a}", 0.01, ""),
        ("# Station G, scaled with g = 9.81 m/s2", "{t} {a}", G, ""),
        ("# units: m/s2\nt,a_g", "{t},{a}", 1, ""),
        ("acc (m/s2),time (s)", "{a},{t}", 1, ""),
        ("time,velocity (cm/s),acceleration (cm/s2),displacement (cm)", "{t},7,{a},9", 0.01, ""),
        (",time,acc", "{i},{t},{a}", G, ""),
        ("0,1", "{t},{a}", G, ""),
        ("time,ns (g),ew (m/s2)", "{t},1,{a}", 1, "--columns time,ew"),
        ("", "1 {a} {t}", G, "--columns 3,2"),
    ],
)
def test_columns_and_units_come_from_the_header(header, row, unit, options):
    rows = (row.format(i=i, t=TIMES[i], ms=20 * i, a=a / unit) for i, a in enumerate(GROUND))
    Path("record.csv").write_text("\n".join([header, *rows]), "utf-8")
    done = spate("newmark", "record.csv", "out.csv", "--period", 1, "--json", *options.split())
    peak = abs(exact(2 * np.pi, 0.05, 10)).max()
    assert json.loads(done.stdout)["peak_displacement"] == pytest.approx(peak, rel=1e-3)
    assert ("another unit" in done.stderr) == (options == "--units gal")


@pytest.mark.parametrize(
    "sizes, form", [("NPTS=    300, DT=   .0200 SEC,", "%15.7E"), ("300  0.02  NPTS, DT", "% .7E")]
)
def test_a_peer_record(sizes, form):
    lines = ["PEER NGA STRONG MOTION DATABASE RECORD", "Valley-02, 5/19/1940, Array #9, 180"]
    lines += ["ACCELERATION TIME SERIES IN UNITS OF CM/S/S", sizes]
    lines += [form * 5 % tuple(row) for row in 100 * GROUND.reshape(-1, 5)]
    Path("a.AT2").write_text("\r\n".join(lines))
    spate("newmark", "a.AT2", "out.csv", "--period", 0.5)
    table = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, :2].T, [TIMES, exact(4 * np.pi, 0.05)], atol=1e-8)
    for wrong, words in (lines[:-1], "cut short"), ([*lines, lines[-1]], "past its NPTS"):
        Path("b.AT2").write_text("\n".join(wrong))
        assert words in spate("newmark", "b.AT2", "b.csv", "--period", 1, check=False).stderr


def springs(stiffnesses):
    """In a row from the ground."""
    k = np.asarray(stiffnesses, float)
    return sparse.diags([-k[1:], k + np.r_[k[1:], 0], -k[1:]], [-1, 0, 1]).toarray()


def membrane(side):
    line = springs(np.linspace(4e3, 9e3, side))
    return sparse.kronsum(line, line / 3).toarray()


STRUCTURES = {
    "a massless floor": (np.diag([2.0, 0, 1, 1.5]), springs([400] * 4)),
    "a stiff frame": (np.eye(5), springs([3e5] * 5)),
    "a light mast": (np.diag([1.0] * 40 + [1e-5]), springs([4e4] * 40 + [0.1])),
    "a penalty": (np.eye(30), springs([1e20] + [1e4] * 29)),
    "a long chain": (np.eye(200), springs([1e5] * 200)),
    "a membrane": (np.eye(196), membrane(14)),
}


@pytest.mark.parametrize("ratio", [0, 0.05])
@pytest.mark.parametrize("name", STRUCTURES)
def test_a_structure_is_the_sum_of_all_its_modes(name, ratio):
    mass, stiffness = STRUCTURES[name]
    io.mmwrite("k.mtx", sparse.coo_matrix(stiffness))
    io.mmwrite("m.mtx", sparse.coo_matrix(mass))
    record, table = shake("--mass", "m.mtx", "--stiffness", "k.mtx", "--damping", ratio)
    inverses, shapes = linalg.eigh(mass, stiffness)
    is_mode = inverses > 1e-12 * inverses[-1]
    frequencies, shapes = inverses[is_mode] ** -0.5, shapes[:, is_mode]
    lowest = frequencies[-1]
    motions = [exact(w, ratio * (3 * lowest / w + w / lowest) / 4, 20) for w in frequencies]
    expected = shapes * (shapes.T @ mass).sum(1) * frequencies**2 @ motions
    peaks = abs(expected).max(1)
    assert record["period"] == pytest.approx(2 * np.pi / lowest, rel=1e-6)
    assert record["peak_displacement"] == pytest.approx(peaks.max(), rel=1e-3)
    errors = abs(table[:, 1:] - expected[:, ::20].T).max(0)
    assert np.all(errors < 1e-3 * np.maximum(peaks, 1e-3 * peaks.max()))


def test_stepping_a_structure_agrees_with_its_modes():
    for name, matrix in zip("mk", STRUCTURES["a massless floor"], strict=True):
        io.mmwrite(f"{name}.mtx", sparse.coo_matrix(matrix))
    Path("i.txt").write_text("1\n0\n-1\n0.5\n")
    options = ("--mass=m.mtx", "--stiffness=k.mtx", "--influence=i.txt", "--overwrite")
    modal, stepped = (shake(*options, "--substeps", count)[1][:, 1:] for count in (0, 20))
    assert abs(modal - stepped).max() < 1e-3 * abs(modal).max()


@pytest.mark.parametrize(
    "text, options, words",
    [
        ("0,0\n1,1\n3,2\n4,0\n", "--period 1", "from 1 to 3 at row 3"),
        ("0 0 0\n1 1 1\n", "--period 1", "time and acceleration"),
        ("t,ns (g),ew (g)\n0,0,0\n1,1,1\n", "--period 1", "--columns"),
        ("t,a\n0,0\n1,1\n", "--period 1 --columns t,ew", "no column named 'ew'"),
        ("t,velocity\n0,0\n1,1\n", "--period 1", "not an acceleration"),
        ("t,v (cm/s)\n0,0\n1,1\n", "--period 1", "not an acceleration"),
        ("t,a (g/10)\n0,0\n1,1\n", "--period 1", "known unit"),
        ("t,a (0.01 g)\n0,0\n1,1\n", "--period 1", "known unit"),
        ("t,a (nm/s2)\n0,0\n1,1\n", "--period 1", "known unit"),
        ("t,a (g)\ns,m/s2\n0,0\n1,1\n", "--period 1", "more than one unit"),
        ("0,0\n1,1.2\n", "--period 1", "unlikely to be in g"),
        ("0,0\n1,3.13\n", "--period 1", "unlikely to be in g"),
        ("0,0\n1,312\n", "--period 1", "unlikely to be in g"),
        ("0.000,0\n0.004,1\n0.008,0\n0.016,0\n0.020,1\n", "--period 1", "from 0.008 to 0.016"),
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


@pytest.mark.parametrize(
    "name, text",
    [
        ("kobe_ms2.txt", "{}"),
        ("kobe-gal.txt", "{}"),
        ("kobe_SI.txt", "{}"),
        ("sine_0.08g.txt", "{}"),
        ("a.txt", "# PGA 0.785 m/s2\n{}"),
        ("a.txt", "# Scaled to 0.08 g\n{}"),
        ("a.txt", "# All in SI units\n{}"),
        ("a.txt", "# Units: m, s\n{}"),
        ("a.txt", "t a # m/s^2\n{}"),
        ("a.txt", "{}# The accelerations are in cm/s2\n"),
        ("a.csv", "t,acc,vel (m/s)\n0,0,0\n0.02,0.785,0\n0.04,0,0\n"),
    ],
)
def test_any_sign_of_another_unit_stops_a_record_that_names_none(name, text):
    Path(name).write_text(text.format("0 0\n0.02 0.785\n0.04 0\n"))
    done = spate("newmark", name, "out.csv", "--period", 1, check=False)
    assert done.returncode == 1 and "give --units" in done.stderr
    done = spate("newmark", name, "out.csv", "--period", 1, "--units", "m/s2", "--json")
    assert json.loads(done.stdout)["unit"] == 1 and "is in m/s2 (--units)" in done.stderr


@pytest.mark.parametrize(
    "name, title",
    [
        ("kobe_0.785g.txt", ""),
        ("galicia_mss90_simi.txt", "# Peak 0.785 g at 2.1 s, Vs30 = 213 m/s, depth 10 km, 30 m up"),
        ("a.txt", "# Multiply by g = 386.1 in/s2"),
    ],
)
def test_a_record_that_names_no_unit_is_in_g_and_says_so(name, title):
    Path(name).write_text(f"{title}\n0 0\n0.02 0.785\n0.04 0\n")
    done = spate("newmark", name, "out.csv", "--period", 1, "--json")
    assert json.loads(done.stdout)["unit"] == G and "is in g (it names no unit)" in done.stderr


def test_a_stiffness_too_wide_to_factor_gives_the_same_response():
    count = 7000
    ring = sparse.diags([-1, -1, 402, -1, -1], [1 - count, -1, 0, 1, count - 1], (count, count))
    order = np.random.default_rng(1).permutation(count)
    io.mmwrite("m.mtx", sparse.eye(count))
    records = []
    for stiffness in ring, ring.tocsr()[order][:, order]:
        io.mmwrite("k.mtx", stiffness)
        np.savetxt("record.csv", np.transpose([TIMES, GROUND / G])[:12], delimiter=",")
        flags = "--mass m.mtx --stiffness k.mtx --json --overwrite"
        records.append(json.loads(spate("newmark", "record.csv", "out.csv", *flags.split()).stdout))
    peak = abs(exact(20, 0.05, 20)[:221]).max()
    assert [each["peak_displacement"] for each in records] == pytest.approx([peak] * 2, rel=1e-3)
    assert records[0]["iterations"] < records[1]["iterations"] / 2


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
