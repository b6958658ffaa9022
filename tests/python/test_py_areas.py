"""Indices, spectra, solvers and simulations, against NumPy and SciPy."""

import copy
import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasters
import scipy.io
import scipy.signal
import scipy.sparse
import scipy.sparse.linalg
from osgeo import gdal
from scipy.io import wavfile
from scipy.spatial import cKDTree
from signals import noise, packed, read_filterbank
from test_ndvi_products import landsat

import spate

RANDOM = np.random.default_rng(0)
RED, NIR = rasters.counts(1, low=0), rasters.counts(2)


def rows_of(path):
    lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return list(csv.DictReader(lines, delimiter="\t"))


def test_ndvi():
    expected = rasters.difference(NIR, RED)
    cube = np.dstack([RED, NIR])[::-1, ::-1]
    rasters.assert_close(spate.ndvi(RED, NIR), expected)
    rasters.assert_close(spate.ndvi(cube[..., 0], cube[..., 1])[::-1, ::-1], expected)
    rasters.assert_close(spate.ndvi(RED.astype(np.int64), NIR.astype(np.float32)), expected)
    rasters.assert_close(spate.ndvi(np.stack([NIR, RED]), np.stack([RED, NIR]))[1], expected)
    rasters.assert_close(spate.ndvi(green=RED, nir=NIR, index="ndwi"), -expected)
    rasters.assert_close(
        spate.ndvi(RED, NIR, scale=1e-4, offset=-0.1, nodata=RED[0, 0]),
        rasters.difference(NIR, RED, 1e-4, -0.1, (RED[0, 0] == RED) | (RED[0, 0] == NIR)),
        1e-5,
    )
    rasters.assert_close(spate.ndvi(nir=NIR, B11=RED, expr="(nir - B11) / (nir + B11)"), expected)
    red = RED.astype(np.float32)
    assert spate.ndvi(red, NIR.astype(np.float32), out=red) is red
    rasters.assert_close(red, expected)


def test_mistakes_with_bands():
    with pytest.raises(ValueError, match="give scale"):
        spate.ndvi(RED.astype(np.int32), NIR, index="savi")
    with pytest.raises(TypeError, match="takes the bands nir, red, blue"):
        spate.ndvi(RED, NIR, index="evi", scale=1e-4)
    with pytest.raises(ValueError, match="shape"):
        spate.ndvi(RED, NIR[1:])


def test_a_scene_and_its_georeferencing():
    red, nir = rasters.counts(1, (600, 700)), rasters.counts(2, (600, 700))
    red[5, 7] = 0
    scene = spate.Scene(rasters.write("a.tif", nir, red, nodata=0), red=2, nir=1, scale=1e-4)
    assert scene.shape == (600, 700) and "32633" in scene.crs
    assert scene.transform == (rasters.LEFT, 10, 0, rasters.TOP, 0, -10)
    rasters.assert_close(scene.bands["red"], np.where(red, red * 1e-4, np.nan))
    rasters.assert_close(scene.index(), rasters.difference(nir, red))
    ratio = spate.Scene("a.tif", red=2, nir=1, expr="red / nir").index()
    rasters.assert_close(ratio, np.where(red, red / nir, np.nan))

    scene.write("ndvi.tif", scene.index())
    rasters.assert_close(rasters.read("ndvi.tif"), rasters.difference(nir, red))
    assert gdal.Open("ndvi.tif").GetGeoTransform() == scene.transform
    with pytest.raises(ValueError, match="too large for int16"):
        scene.write("large.tif", nir, int16=True)
    with pytest.raises(OSError, match="input"):
        scene.write("a.tif", nir)
    assert sorted(path.name for path in Path().iterdir()) == ["a.tif", "ndvi.tif"]
    with pytest.raises(ValueError, match="with red= and nir=,"):
        spate.Scene("a.tif")
    with pytest.raises(ValueError, match=r"^nir= is"):
        spate.Scene("a.tif", red=2, nir=9)
    with pytest.raises(FileNotFoundError):
        spate.Scene("absent.tif")


def test_a_products_bands_are_calibrated_and_masked():
    folder, _ = landsat()
    red = rasters.read(next(Path(folder).glob("*_B4.*")))
    cloudy = rasters.read(next(Path(folder).glob("*QA_PIXEL*"))) & 0b11111 != 0
    expected = np.where(cloudy | (red == 0), np.nan, red * 2.75e-5 - 0.2)
    assert cloudy.any()
    rasters.assert_close(spate.Scene(folder, mask_clouds=True).bands["red"], expected)


def test_real_scenes(data):
    rows = [row for row in rows_of(data / "geo/expected.tsv") if row["policy"] == "clear"]
    assert rows
    for row in rows:
        scene = spate.Scene(data / "geo" / row["scene"], mask_clouds=True)
        for index in scene.index(), spate.ndvi(**scene.bands):
            assert np.isfinite(index).sum() == pytest.approx(int(row["valid"]), rel=1e-4)
            assert np.nanmean(index, dtype=float) == pytest.approx(float(row["mean"]), abs=1e-4)


def welch(samples, rate, fft):
    samples = samples.astype(np.result_type(samples, float))
    is_real = np.isrealobj(samples)
    made = scipy.signal.welch(samples, rate, nperseg=fft, detrend=False, return_onesided=is_real)
    return made if is_real else [np.fft.fftshift(each, -1) for each in made]


def assert_welch(made, samples, rate, fft, center=0):
    frequencies, power = welch(samples, rate, fft)
    assert made[1].shape == power.shape
    np.testing.assert_allclose(made[0], center + frequencies)
    np.testing.assert_allclose(made[1], power, rtol=1e-3, atol=1e-7 * power.max())


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "u2", "i4", "i8", "c8", "c16"])
def test_spectrum(dtype):
    numbers = noise(60_000) + 100 * (dtype == "u2")
    samples = (numbers if "c" in dtype else numbers.real).astype(dtype)
    for view in samples, samples[::-2], samples.reshape(2, 3, -1), samples.reshape(-1, 2).T:
        assert_welch(spate.spectrum(view, rate=8000, fft=512), view, 8000, 512)


@pytest.mark.parametrize("dtype", ["f8", "i4", "c16"])
def test_a_signal_is_not_buried_under_its_offset(dtype):
    numbers = noise(4096)
    signal = (numbers if "c" in dtype else numbers.real).astype(dtype)
    samples = np.stack([signal, signal + 10**9])
    with pytest.raises(ValueError, match="subtract their mean"):
        spate.spectrum(samples, fft=64)
    meter = spate.Spectrometer(fft=64)
    for piece in np.split(samples, 128, axis=1):
        meter.push(piece)
    with pytest.raises(ValueError, match="subtract their mean"):
        meter.finish()

    # Neither a quiet start nor a constant channel is such a signal.
    samples[1, 2000:] = 0
    samples[0] = 7
    assert_welch(spate.spectrum(samples, fft=64), samples, 1, 64)


def test_stokes_and_integrations():
    x, y = pair = noise(8192).reshape(2, -1)
    power = spate.spectrum(pair, fft=64, stokes=True)[1]
    xx, yy = welch(x, 1, 64)[1], welch(y, 1, 64)[1]
    np.testing.assert_allclose(power[:2], [xx + yy, xx - yy], atol=1e-4 * xx.max())
    series = spate.spectrum(x, fft=64, overlap=0, integrate=64)[1]
    np.testing.assert_allclose(series, welch(x.reshape(-1, 64), 1, 64)[1], atol=1e-4 * xx.max())


def test_a_spectrometer_takes_any_pieces():
    samples = noise(10_000).real
    meter = spate.Spectrometer(1000, fft=100, overlap=0, integrate=4, kurtosis=3)
    pieces = np.split(samples, [0, 1, 77, 5000])
    spectra = [each for piece in pieces for each in meter.push(piece)]
    with pytest.raises(TypeError, match="must be float64"):
        meter.push(samples.astype(np.float32))
    spectra += meter.finish()
    assert [(each.start, each.duration) for each in spectra] == [(0, 4), (4, 4), (8, 2)]
    expected = scipy.signal.welch(samples[4000:8000], 1000, nperseg=100, noverlap=0, detrend=False)
    np.testing.assert_allclose(spectra[1].power, expected[1], rtol=1e-4)
    assert spectra[0].flags.shape == (51,) and abs(spectra[0].kurtosis[1:-1].mean() - 1) < 0.2
    with pytest.raises(ValueError, match="too few samples"):
        spate.spectrum(samples[:99], fft=100)


def test_recordings():
    samples = noise(50_000)
    Path("a_433.92M_250k.cs8").write_bytes(packed(samples))
    recording = spate.Recording("a_433.92M_250k.cs8")
    assert (recording.rate, recording.center, recording.is_complex) == (250e3, 433.92e6, True)
    np.testing.assert_allclose(recording.read(), samples / 128)
    assert_welch(spate.spectrum(recording, fft=256), samples / 128, 250e3, 256, 433.92e6)

    stereo = RANDOM.integers(-9999, 9999, (3_000_001, 3), np.int16)
    wavfile.write("a.wav", 8000, stereo)
    assert np.array_equal(spate.Recording("a.wav").read(), stereo.T / np.float32(32768))


def test_a_gap_in_a_recording_is_nan():
    samples = noise(2000)
    Path("a.sigmf-data").write_bytes(packed(samples))
    Path("a.sigmf-meta").write_text(
        '{"global": {"core:datatype": "ci8", "core:sample_rate": 1000}, "captures": ['
        '{"core:sample_start": 0, "core:global_index": 0},'
        '{"core:sample_start": 1000, "core:global_index": 1500}]}'
    )
    read = spate.Recording("a.sigmf-meta").read()
    np.testing.assert_allclose(read, np.insert(samples / 128, 1000, [np.nan] * 500))


def test_a_real_recording_of_two_bits(data):
    rows = [row for row in rows_of(data / "signal/expected.tsv") if row["file"] == "sample.vdif"]
    recording = spate.Recording(data / "signal/sample.vdif")
    samples, power = recording.read(), spate.spectrum(recording)[1]
    assert samples.shape == (len(rows), 40000) and recording.rate == 32e6
    for row, stream, spectrum in zip(rows, samples, power, strict=True):
        np.testing.assert_allclose(stream[:6], np.float32(row["first_samples"].split(",")), 1e-4)
        assert spectrum.max() == pytest.approx(float(row["peak_psd"]), rel=1e-3)


def laplacian(side):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return scipy.sparse.kronsum(line, line, "csr")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "lil"])
def test_solve(form):
    matrix, b = laplacian(12), RANDOM.random((144, 3))
    expected = scipy.sparse.linalg.spsolve(matrix, b)
    np.testing.assert_allclose(spate.solve(matrix.asformat(form), b), expected, 1e-6)
    np.testing.assert_allclose(
        spate.solve(matrix.astype(int), b[:, 0].tolist()), expected[:, 0], 1e-6
    )


def test_a_matrix_is_kept():
    source, b = laplacian(12), RANDOM.random(144)
    scipy.io.mmwrite("a.mtx", source)
    for matrix in spate.Matrix(source), spate.Matrix("a.mtx"):
        reports = []
        x = matrix.solve(b, reports=reports)
        guess = x.copy()
        matrix.solve(b, guess=guess, tolerance=1e-6, reports=reports)
        np.testing.assert_allclose(matrix @ x, b, atol=1e-6)
        assert reports[0]["iterations"] > 10 > reports[1]["iterations"] and (guess == x).all()
    assert spate.solve(source.astype("f4"), b.astype("f4")).dtype == np.float32
    assert spate.solve(source.astype("f4"), b).dtype == np.float64
    wide, x, out = source[:50], RANDOM.random((144, 2)), np.empty((50, 2))
    assert spate.Matrix(wide).multiply(x, out=out) is out
    np.testing.assert_allclose(out, wide @ x)


def test_mistakes_with_matrices():
    matrix, b = laplacian(12), np.ones(144)
    with pytest.raises(spate.ConvergenceError, match="iterations"):
        spate.solve(matrix, b, max_iterations=2)
    with pytest.raises(ValueError, match="symmetric"):
        spate.solve(scipy.sparse.triu(matrix), b)
    with pytest.raises(ValueError, match="143 rows"):
        spate.solve(matrix, b[1:])
    for wrong in (matrix * 1j, b), (matrix, b * 1j), (matrix.toarray(), b):
        with pytest.raises(TypeError):
            spate.solve(*wrong)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(spate.Matrix(matrix))


@pytest.mark.parametrize("k", [1, 3])
def test_knn(k):
    points, queries = RANDOM.random((500, 3)).astype(np.float32)[::-1], RANDOM.random((40, 3))
    oracle = cKDTree(points)
    for ours, theirs in zip(spate.knn(points, k=k), oracle.query(points, k + 1), strict=True):
        np.testing.assert_allclose(ours, theirs[:, 1:].squeeze())
    tree = spate.Tree(points)
    for asked in queries, queries[0], queries[:0]:
        for ours, theirs in zip(tree.query(asked, k), oracle.query(asked, k), strict=True):
            assert np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs)
    for wrong in (queries[:, :2], 1), (queries, 0), (queries, 501), (queries * np.nan, 1):
        with pytest.raises(ValueError):
            tree.query(*wrong)


def test_poisson():
    y, x = (np.mgrid[:32, :48] + 0.5) / 32
    exact = np.sin(np.pi * x / 1.5) * np.sin(np.pi * y)
    f = -(np.pi**2) * (1 + 1 / 1.5**2) * exact
    assert np.abs(spate.poisson(f, dx=1 / 32, dy=1 / 32) - exact).max() < 2e-3
    walls = {"top": "neumann", "bottom": "neumann"}
    ramp = spate.poisson(0 * f, values={"right": 1.5}, k=np.full(f.shape, 2), **walls)
    assert np.abs(ramp - x).max() < 1e-6
    held = spate.poisson(0 * f, mask=x < 1, guess=exact)
    assert (held[x > 1] == exact[x > 1]).all() and (held[x < 0.9] < exact[x < 0.9]).all()


def test_blend_takes_the_targets_level():
    source = cv2.circle(np.full((20, 20, 3), 50, np.uint8), (10, 10), 4, (80, 80, 80), -1)
    mask = np.pad(np.full((16, 16), 255, np.uint8), 2)
    blended = spate.blend(np.full((40, 50, 3), 120, np.uint8), source, mask, x=5, y=8)
    assert np.array_equal(blended[8:28, 5:25], source + 70)


def test_heat_in_a_plate_decays_at_the_known_rate():
    wave = np.cos(np.pi * (np.arange(64) + 0.5) / 64) * np.ones((8, 1))
    plate = spate.Plate(wave, diffusivity=100, time_step=0.01)
    plate.step(100)
    assert plate.time == pytest.approx(1) and plate.draw().shape == (8, 64, 3)
    assert np.abs(plate.temperature() - wave * np.exp(-100 * (np.pi / 64) ** 2)).max() < 1e-3


def test_a_bubble_rises():
    bubbles = spate.Bubbles("rising-bubble-1", grid="16x32", end_time=0.5)
    bubbles.step(2)
    assert bubbles.figures()["steps"] == 2
    bubbles.run()
    (front,) = bubbles.fronts()
    moments = cv2.moments(front.astype(np.float32))
    assert bubbles.time == 0.5 and moments["m01"] / moments["m00"] == pytest.approx(0.55, abs=0.02)
    assert bubbles.field("fraction").sum() / 16**2 == pytest.approx(np.pi / 16, rel=0.02)
    assert bubbles.draw("pressure", (20, 40), colors="grey").shape == (40, 20, 3)


def test_spectra_are_written_too():
    samples = RANDOM.integers(-99, 99, (4096, 2), np.int8)
    samples.tofile("a.cs8")
    recording = spate.Recording("a.cs8", rate=1024, center=1e8)
    _, power = spate.spectrum(recording, fft=64, integrate=1, file="a.fil")
    header, written = read_filterbank("a.fil")
    assert np.array_equal(written[:, 0, ::-1], power) and header["fch1"] == pytest.approx(
        100.000496
    )
    spate.spectrum(samples[:, 0], 1024, fft=64, file=Path("b.csv"))
    expected = scipy.signal.welch(samples[:, 0], 1024, nperseg=64, detrend=False)
    np.testing.assert_allclose(np.loadtxt("b.csv", delimiter=",", skiprows=1).T, expected, 1e-4)
    for name, part in ("c.txt", samples[:, 0]), ("c.npy", samples[:9, 0]):
        with pytest.raises(ValueError):
            spate.spectrum(part, fft=64, file=name)
    assert sorted(path.name for path in Path().iterdir()) == ["a.cs8", "a.fil", "b.csv"]
