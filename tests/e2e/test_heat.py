"""`spate heat` against the harmonic chain's exact covariance, and spateheat against SciPy."""

import json
import os

import cv2
import numpy as np
import pytest
from scipy import fft, linalg

from support import full_size, launch, launch_failure, picture, save, spate


def heat(*options):
    record = json.loads(spate("heat", "out.csv", "--json", "--overwrite", *options).stdout)
    return record, np.genfromtxt("out.csv", delimiter=",", names=True)


def exact(n, left=1.2, right=0.8, friction=1, pinning=0):
    """The temperatures and the flux, from Lyapunov's equation."""
    ends = np.zeros(n)
    ends[[0, -1]] = friction
    springs = (2 + pinning) * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    drift = np.block([[np.zeros((n, n)), np.eye(n)], [-springs, -np.diag(ends)]])
    noise = np.diag([*np.zeros(n), *(2 * ends * np.linspace(left, right, n))])
    temperatures = np.diag(linalg.solve_continuous_lyapunov(drift, -noise))[n:]
    return temperatures, friction * (left - temperatures[0])


def assert_agrees(record, table, temperatures, flux):
    assert abs(record["flux"] - flux) < 4 * record["flux_error"]
    assert np.all(abs(table["temperature"] - temperatures) < 4 * table["temperature_error"])
    assert np.all(abs(table["flux"] - flux) < 4 * table["flux_error"])


@full_size
def test_rieder_lebowitz_and_lieb():
    record, table = heat(
        "--model", "harmonic", "--particles", 32, "--t-left", 1.2, "--t-right", 0.8
    )
    assert exact(32)[1] == pytest.approx(0.0763932)
    assert_agrees(record, table, *exact(32))
    assert record["flux_error"] < 0.004 * record["flux"] and record["warnings"] == []
    assert record["conductivity"] == pytest.approx(record["flux"] * 32 / 0.4)


def test_heat_may_flow_to_the_left():
    options = ("--particles", 5, "--t-left", 0.1, "--t-right", 3, "--friction", 0.4)
    assert_agrees(*heat(*options, "--run-time", 500, "--replicas", 128), *exact(5, 0.1, 3, 0.4))


def test_cold_frenkel_kontorova_is_a_pinned_harmonic_chain():
    options = ("--model", "frenkel-kontorova", "--pinning", 2, "--particles", 4, "--replicas", 128)
    found = heat(*options, "--t-left", 2e-5, "--t-right", 0, "--run-time", 500)
    assert_agrees(*found, *exact(4, 2e-5, 0, pinning=2))


def test_fpu_beta_against_another_integrator():
    random, step, replicas = np.random.default_rng(0), 0.02, 1000
    q, v, baths = np.zeros((6, replicas)), np.zeros((4, replicas)), np.array([[3.0], [0.5]])
    flux = np.zeros(replicas)
    for index in range(6000):
        stretch = np.diff(q, axis=0)
        tension = stretch + 2 * stretch**3
        before = v[2].copy()
        v += step * np.diff(tension, axis=0)
        flux -= (index >= 1000) * tension[2] * (before + v[2]) / 2 / 5000
        q[1:-1] += step / 2 * v
        kicks = np.sqrt(baths * (1 - np.exp(-2 * step))) * random.normal(size=(2, replicas))
        v[[0, -1]] = np.exp(-step) * v[[0, -1]] + kicks
        q[1:-1] += step / 2 * v
    options = ("--model", "fpu-beta", "--beta", 2, "--t-left", 3, "--t-right", 0.5)
    record, _ = heat(*options, "--particles", 4, "--replicas", 128, "--run-time", 500)
    error = np.hypot(record["flux_error"], flux.std() / np.sqrt(replicas))
    assert abs(record["flux"] - flux.mean()) < 4 * error < 0.05 * record["flux"]


@pytest.mark.parametrize("replicas", [1, 40])
def test_the_error_is_the_scatter_between_seeds(replicas):
    options = ("--particles", 4, "--replicas", replicas, "--run-time", 8000 / replicas)
    records = [heat(*options, "--backend", "cpu", "--seed", seed)[0] for seed in range(24)]
    misses = [(record["flux"] - exact(4)[1]) / record["flux_error"] for record in records]
    assert 0.6 < np.sqrt(np.mean(np.square(misses))) < 1.5


def test_steps_that_are_too_long_say_so():
    record, _ = heat("--particles", 4, "--time-step", 0.9, "--run-time", 100)
    assert "lower --time-step" in record["warnings"][0]


def test_a_run_that_is_too_short_says_so():
    options = ("--model", "fpu-beta", "--particles", 64, "--t-left", 9, "--t-right", 0)
    record, table = heat(*options, "--warm-up", 0, "--run-time", 100)
    assert "not yet steady" in record["warnings"][0] and not record["steady"]
    assert table["steady"].tolist() == [0] * 64


@full_size
def test_a_chain_too_long_to_settle_is_an_error():
    options = ("--model", "frenkel-kontorova", "--replicas", 1, "--checkpoint-interval", 0)
    done = spate("heat", "out.csv", *options, "--particles", 4096, check=False)
    assert done.returncode == 1 and "not yet steady" in done.stderr and not os.listdir()
    record, table = heat(*options, "--particles", 128)
    assert record["steady"] and table["temperature"][48:80].mean() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--time-step", 1.5), "time-step is 1.5, and must be below 1"),
        (("--model", "fpu-beta", "--time-step", 0.6), "unstable: time-step is 0.6"),
        (("--t-left", -1), "t-left"),
        (("--particles", 1), "particles"),
        (("--particles", 10**7, "--replicas", 1000), "past the limit"),
    ],
)
def test_a_wrong_setting_is_named(options, words):
    done = spate("heat", "out.csv", *options, check=False)
    assert done.returncode and words in done.stderr and not os.listdir()


def play(start, properties, before="", after=""):
    save("start.png", start)
    launch(
        f"filesrc location=start.png ! pngdec {before} ! spateheat BACKEND colors=grey {properties}"
        f" ! video/x-raw,format=GRAY8{after} ! filesink location=frames"
    )
    return np.fromfile("frames", np.uint8).reshape(-1, *start.shape[:2]).astype(float)


def diffused(image, spread):
    """Cosines are the modes of an insulated plate."""
    rates = [2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in image.shape]
    return fft.idctn(fft.dctn(image.astype(float)) * np.exp(-spread * np.add.outer(*rates)))


@pytest.mark.parametrize(
    ("before", "after", "fps"),
    [
        ("", "", 30),
        ("", ",framerate=10/1", 10),
        ("! imagefreeze num-buffers=20 ! video/x-raw,framerate=20/1", "", 20),
    ],
)
def test_a_picture_diffuses(before, after, fps):
    start = picture(41, 52)
    frames = play(start, "diffusivity=6 duration=1", before, after)
    luma = cv2.cvtColor(start, cv2.COLOR_BGR2GRAY)
    assert len(frames) == fps
    for index in (0, fps // 2, fps - 1):
        assert abs(frames[index] - diffused(luma, 6 * index / fps)).max() <= 1.5


def test_a_map_insulates_and_an_edge_heats():
    conductivity = np.full((16, 32), 255, np.uint8)
    conductivity[:, 20] = 0
    save("map.png", conductivity)
    last = play(0 * conductivity, "conductivity=map.png t-left=1 diffusivity=1500 duration=1")[-1]
    assert last[:, :20].min() >= 254 and last[:, 20:].max() == 0


@pytest.mark.parametrize(
    ("properties", "words"),
    [("conductivity=absent.png", "absent.png"), ("diffusivity=1e12", "diffusivity is 1e+12")],
)
def test_the_element_says_what_is_wrong(properties, words):
    pipeline = f"videotestsrc ! spateheat BACKEND {properties} ! multifilesink location=frame"
    assert words in launch_failure(pipeline, "frame")
