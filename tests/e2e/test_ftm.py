"""`spate ftm`, against published figures and closed forms."""

import json
import os
from pathlib import Path

import meshio
import numpy as np
import pytest
from scipy import integrate, optimize

from support import DATA, full_size, launch, launch_failure, load, rms, spate, video_frames

FIGURES = ("min_circularity", "max_rise_velocity", "final_centroid")
PUBLISHED = np.array([0.9013, 0.2417, 1.0817])
SMALL = ("--grid", "16x32", "--end-time", 0.5)


def ftm(*options, out="out.csv"):
    return json.loads(spate("ftm", out, "--json", "--overwrite", *options).stdout)


def series():
    return np.genfromtxt("out.csv", delimiter=",", names=True)


@full_size
def test_rising_bubble_1():
    records = [ftm("--grid", grid) for grid in ("32x64", "64x128", "128x256")]
    errors = abs(np.array([[record[key] for key in FIGURES] for record in records]) / PUBLISHED - 1)
    assert errors[2].max() < 0.005 and abs(records[2]["area_drift"]) < 1e-4
    worst = errors.max(1)
    assert worst[0] > 3 * worst[1] and worst[1] > worst[2]


@full_size
def test_rising_bubble_2():
    record = ftm("--case", "rising-bubble-2")
    assert record["max_rise_velocity"] == pytest.approx(0.250, rel=0.02)
    assert record["final_centroid"] == pytest.approx(1.138, rel=0.02)
    assert abs(record["area_drift"]) < 1e-3


@full_size
@pytest.mark.real_files
@pytest.mark.parametrize(("case", "until"), [(1, 3), (2, 1.5)])
def test_the_published_curves(case, until):
    ftm("--case", f"rising-bubble-{case}", "--grid", "96x192", "--end-time", until)
    ours, theirs = series(), np.loadtxt(DATA / f"solve/c{case}g3l4.txt")
    for column, name in enumerate(("circularity", "centroid_y", "rise_velocity"), 2):
        expected = np.interp(ours["time"], theirs[:, 0], theirs[:, column])
        assert abs(ours[name] - expected).max() < 0.02 * expected.max(), name


@full_size
def test_a_still_drop_holds_laplaces_pressure():
    record = ftm("--case", "still-drop", "--end-time", 0.25)
    assert record["final_pressure_jump"] == pytest.approx(1 / 0.25, rel=0.001)
    assert series()["max_speed"].max() < 5e-3


@full_size
@pytest.mark.parametrize(("grid", "inner", "outer"), [("128x256", 1000, 10), ("64x128", 700, 5)])
def test_a_drop_rings_at_lambs_frequency(grid, inner, outer):
    changes = f"inner-density={inner}; outer-density={outer}"
    ftm("--case", "oscillating-drop", "--grid", grid, "--end-time", 1.3, "--set", changes)
    expected = np.sqrt(6 * 100 / ((inner + outer) * 0.25**3))
    table = series()
    (_, _, frequency), _ = optimize.curve_fit(
        lambda t, size, decay, rate: size * np.exp(-decay * t) * np.cos(rate * t),
        table["time"],
        table["deformation"],
        (0.04, 0, 0.9 * expected),
    )
    assert frequency == pytest.approx(expected, rel=0.02)


def test_the_series_holds_the_figures():
    record = ftm("--grid", "16x32", "--end-time", 1.005)
    table = series()
    np.testing.assert_allclose(table["time"], [*np.arange(101) / 100, 1.005])
    assert record["final_centroid"] == table["centroid_y"][-1]
    assert record["area_drift"] == pytest.approx(table["area"][-1] / table["area"][0] - 1)
    assert record["max_rise_velocity"] == pytest.approx(table["rise_velocity"].max(), rel=1e-3)
    risen = integrate.trapezoid(table["rise_velocity"], table["time"])
    assert table["centroid_y"][-1] - 0.5 == pytest.approx(risen, rel=0.01)


def air_and_water(air, water, height, *options):
    """Of 2 mm, in SI units."""
    settings = (
        "width=0.01; height=0.02; surface-tension=0.072; gravity=9.81; interval=0.005",
        f"{air}-density=1.2; {air}-viscosity=1.8e-5; {water}-density=998; {water}-viscosity=1e-3",
        f"bubble=0.005 {height} 0.002",
    )
    return ftm("--grid", "32x64", *(f"--set={each}" for each in settings), *options)


def test_a_raindrop_falls_freely_and_stays_round():
    record = air_and_water("outer", "inner", 0.016, "--end-time", 0.04)
    assert 0.016 - record["final_centroid"] == pytest.approx(9.81 * 0.04**2 / 2, rel=0.01)
    assert record["min_circularity"] > 0.99 and record["warnings"] == []


def test_air_rises_in_water_whole():
    record = air_and_water("inner", "outer", 0.005, "--end-time", 0.05)
    assert record["min_circularity"] > 0.8 and abs(record["area_drift"]) < 0.002
    assert 0.5 < record["max_rise_velocity"] / np.sqrt(9.81 * 0.002) < 1


@pytest.mark.parametrize("out", [["out.csv"], ["out.mp4", "--size", "32x64", "--duration", 1]])
def test_a_run_that_loses_area_fails(out):
    squeezed = *out[1:], "--grid", "16x32", "--end-time", 20, "--set", "bubble=0.5 1.6 0.25"
    done = spate("ftm", out[0], *squeezed, check=False)
    assert done.returncode == 1 and "area has changed" in done.stderr and not Path(out[0]).exists()
    assert abs(ftm(*squeezed, "--max-drift", 1, out=out[0])["area_drift"]) > 0.01


@pytest.mark.parametrize("name", ["a-0001.vtk", "a-front.vtk", "a-front-0002.vtk"])
def test_a_file_that_is_named_after_out_is_not_replaced_unasked(name):
    Path(name).write_text("precious")
    command = ("ftm", "a.vtk", *SMALL, "--snapshots", 3)
    assert f"{name} has no record" in spate(*command, check=False).stderr
    assert os.listdir() == [name] and Path(name).read_text() == "precious"
    spate(*command, "--overwrite")
    assert Path(name).read_bytes().startswith(b"# vtk")


def test_vtk_opens_in_another_reader():
    record = ftm("--grid", "24x32", "--end-time", 0.5, "--snapshots", 3, out="run.vtk")
    names = [
        f"run{part}{n}.vtk" for part in ("", "-front") for n in ("", "-0000", "-0001", "-0002")
    ]
    assert sorted(os.listdir()) == sorted(names)
    assert Path("run-0002.vtk").read_bytes() == Path("run.vtk").read_bytes()
    assert b"at time 0.25" in Path("run-0001.vtk").read_bytes()

    grid = meshio.read("run.vtk")
    centres = grid.points[grid.cells[0].data].mean(1)
    fraction, velocity = (grid.cell_data[name][0] for name in ("fraction", "velocity"))
    centroid = np.average(centres, 0, fraction.ravel())
    assert centroid == pytest.approx([0.5, record["final_centroid"], 0], abs=1e-3)
    assert np.linalg.norm(velocity, axis=1).max() == pytest.approx(record["final_max_speed"])
    u, v = velocity[:, :2].T.reshape(2, 32, 24)
    curl = np.gradient(v, 1 / 24, axis=1) - np.gradient(u, 2 / 32, axis=0)
    vorticity = grid.cell_data["vorticity"][0].reshape(32, 24)
    np.testing.assert_allclose(vorticity[1:-1, 1:-1], curl[1:-1, 1:-1], atol=1e-12)

    front = meshio.read("run-front.vtk")
    a, b = front.points[front.cells[0].data.T]
    assert np.cross(a, b).sum() / 2 == pytest.approx(np.pi / 16, rel=0.005)


def test_a_picture_has_the_front_where_it_is():
    options = ("--grid", "16x32", "--end-time", 1e-3, "--set", "bubble=0.4 0.7 0.25")
    ftm(*options, "--colors", "grey", "--max", 1e9, "--size", "300x400", out="out.png")
    picture = load("out.png")[..., 0]
    y, x = np.nonzero(picture > 127)
    radii = np.hypot(x + 0.5 - (50 + 0.4 * 200), y + 0.5 - (400 - 0.7 * 200))
    assert abs(radii - 50).max() < 1.2
    assert picture.sum() / 255 == pytest.approx(2 * 2 * np.pi * 50, rel=0.03)


def test_a_video_is_the_same_run():
    view = (*SMALL, "--field", "vorticity", "--size", "128x256")
    still, film = ftm(*view, out="out.png"), ftm(*view, "--duration", 1, "--fps", 12, out="out.mp4")
    assert all(still[key] == film[key] for key in (*FIGURES, "area_drift", "steps"))
    frames = video_frames("out.mp4")
    assert len(frames) == 12
    assert rms(frames[-1], load("out.png")) < 8 < rms(frames[0], load("out.png"))


def test_a_video_may_go_in_a_folder_with_its_cases_name():
    os.mkdir("still-drop")
    ftm(
        *SMALL, "--case", "still-drop", "--duration", 0.1, "--size", "32x64", out="still-drop/a.mp4"
    )
    assert len(video_frames("still-drop/a.mp4")) == 3


def test_the_element_keeps_the_boxs_shape():
    launch(
        "spateftmsrc BACKEND grid=16x32 end-time=0.5 field=pressure"
        " ! video/x-raw,width=90,framerate=0/1 ! pngenc ! filesink location=element.png"
    )
    ftm(*SMALL, "--field", "pressure", "--size", "90x180", out="out.png")
    assert np.array_equal(load("element.png")[..., :3], load("out.png"))


@pytest.mark.parametrize(
    ("properties", "words"),
    [("case=absent", "rising-bubble-2"), ("set=time-step=1;interval=1", "unstable")],
)
def test_the_element_says_what_is_wrong(properties, words):
    pipeline = f"spateftmsrc BACKEND {properties} ! multifilesink location=frame"
    assert words in launch_failure(pipeline, "frame")


@pytest.mark.parametrize(
    "arguments",
    [
        ("out.txt",),
        ("out.csv", "--grid", "big"),
        ("out.csv", "--snapshots", 3),
        ("out.png", "--min", 2, "--max", 1),
        ("out.mp4", "--checkpoint", "state"),
        ("out.mp4", "--case", "/dev/null"),
        ("out.csv", "--checkpoint", "./out.csv"),
    ],
)
def test_wrong_usage(arguments):
    assert spate("ftm", *arguments, check=False).returncode == 2 and not os.listdir()
