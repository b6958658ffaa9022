"""The spectrometer's figures and files, against SciPy."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from scipy import signal
from signals import (
    PAUSE,
    analyse,
    assert_power,
    check,
    noise,
    packed,
    read_filterbank,
    refused,
    table,
    welch,
)

from support import DATA, files_under, launch, launch_failure, load, spate

WINDOWS = ["hann", "hamming", "blackman", "blackmanharris", "nuttall", "flattop", "boxcar"]
NAME = "tone_433.92M_250k.cf32"


def tone(frequency, count=20000):
    return np.exp(2j * np.pi * frequency / 250e3 * np.arange(count))


def record(samples):
    samples.astype(np.complex64).tofile(NAME)
    return samples.astype(np.complex64).astype(complex)


@pytest.mark.parametrize("scaling", ["density", "spectrum"])
@pytest.mark.parametrize("window", WINDOWS)
def test_each_window_with_noise_60_db_below_a_tone(window, scaling):
    samples = record(tone(31250) + noise(20000) / 2000)
    analyse(NAME, "--window", window, "--scaling", scaling, "--overlap", 0.7, "--fft", 250)
    axis, power = welch(samples, 250e3, 250, window=window, scaling=scaling, noverlap=175)
    assert_power(table("out.csv")[2], power)
    np.testing.assert_allclose(table("out.csv")[1], axis + 433.92e6, rtol=1e-13)


@pytest.mark.parametrize("fft", [4096, 1 << 17])
def test_one_segment_of_a_pure_tone(fft):
    samples = record(tone(12345.6, fft))
    analyse(NAME, "--fft", fft)
    assert_power(table("out.csv")[2], welch(samples, 250e3, fft)[1])


@pytest.mark.parametrize("taps", [1, 8])
def test_tones_either_side_of_the_centre_keep_their_power(taps):
    record(2 * tone(31250) + tone(-62500))
    analyse(NAME, "--scaling", "spectrum", "--taps", taps)
    _, frequencies, (power,) = table("out.csv")
    for offset, expected in (31250, 4), (-62500, 1):
        assert power[frequencies == 433.92e6 + offset] == pytest.approx(expected, rel=1e-5)
    assert (np.sort(power)[-3] < 1e-4) == (taps > 1)


def test_silent_cu8_has_only_the_quantisers_spike():
    Path("quiet.cu8").write_bytes(bytes([127, 128, 128, 127]) * 5000)
    analyse("quiet.cu8", "--rate", "2.4M", "--scaling", "spectrum")
    assert table("out.csv")[2][0, 128] < 1e-12


def test_standard_input_a_ragged_end_and_a_missing_rate():
    samples = noise(9000)
    Path("a.bin").write_bytes(packed(samples, "<i2") + b"\1")
    assert "--sample-format" in refused("a.bin")
    assert "--rate" in refused("a.bin", "--sample-format", "cs16")
    flags = ("--sample-format", "complex32s", "--rate", "5G", "--center", "1.4GHz")
    assert "smaller --fft" in refused("a.bin", *flags, "--fft", 16384)
    reader, writer = os.pipe()
    os.write(writer, Path("a.bin").read_bytes())
    os.close(writer)
    line = check("-", samples / 32768, 5e9, *flags, center=1.4e9, stdin=reader)
    os.close(reader)
    assert "middle of a sample" in line["warnings"][0]


def test_a_file_is_read_past_4_gib():
    with open("long.rf64_le", "wb") as file:
        file.seek(1 << 32)
        file.write(np.ones(4096).tobytes())
    analyse(
        "long.rf64_le",
        "--rate",
        1,
        "--fft",
        4096,
        "--overlap",
        0,
        "--hold",
        "max",
        "--scaling",
        "spectrum",
    )
    assert table("out.csv")[2][0, 0] == pytest.approx(1)


def test_each_integration_in_npy_and_fil():
    samples = record(noise(25600) + 50 * tone(31250, 25600))
    flags = ("--overlap", 0, "--integrate", "10.24ms")
    assert analyse(NAME, *flags, out="out.npy")["spectra"] == 10
    expected = welch(samples.reshape(10, -1), 250e3, noverlap=0)[1]
    assert_power(np.load("out.npy"), expected)

    analyse(NAME, *flags, out="out.fil")
    header, data = read_filterbank("out.fil")
    assert_power(data[:, 0, ::-1], expected)
    assert header["fch1"] + header["foff"] * data[0, 0].argmax() == pytest.approx(433.95125)
    assert header["tsamp"] == pytest.approx(0.01024)


def test_max_hold_stokes_and_kurtosis():
    x, y = noise(40000, streams=2) + (30 * tone(31250, 40000)).round() * np.array([[1], [1j]])
    Path("two.cs8").write_bytes(packed(np.stack([x, y], -1).clip(-127, 127), "i1"))
    x, y = (np.fromfile("two.cs8", "i1").reshape(-1, 2, 2) @ [1, 1j]).T / 128
    flags = ("--rate", "250k", "--channels", 2, "--integrate", "50ms")
    analyse("two.cs8", *flags, "--hold", "max")
    each = signal.spectrogram(
        np.stack([x, y]), 250e3, "hann", 256, 128, detrend=False, return_onesided=False
    )[2]
    assert_power(table("out.csv")[2], np.fft.fftshift(each.max(-1), -1))

    analyse("two.cs8", *flags, "--stokes", "--kurtosis", 4)
    names, _, columns = table("out.csv")
    assert names[1:] == ["i", "q", "u", "v", "kurtosis_0", "kurtosis_1", "flagged_0", "flagged_1"]
    xx, yy = welch(np.stack([x, y]), 250e3)[1]
    cross = np.fft.fftshift(
        signal.csd(x, y, 250e3, nperseg=256, detrend=False, return_onesided=False)[1]
    )
    assert (
        abs(columns[:4] - [xx + yy, xx - yy, 2 * cross.real, 2 * cross.imag]) < 1e-5 * (xx + yy)
    ).all()
    assert (
        columns[4, 160] < 0.1
        and columns[6, 160] > 0.9
        and np.median(columns[4]) == pytest.approx(1, abs=0.05)
    )


def test_the_plot_shows_a_sweep():
    seconds = np.arange(200_000) / 250e3
    record(np.exp(2j * np.pi * (125e3 * seconds**2 - 100e3 * seconds)) + noise(200_000) / 999)
    analyse(NAME, out="out.png")
    brightest = load("out.png")[276:788, 84:1108, 1].argmax(1)
    assert abs(brightest - np.linspace(0.1, 0.9, 512) * 1024).max() < 12


def test_a_folder_of_recordings():
    Path("in/deep").mkdir(parents=True)
    for name in "a_1M_250k.cs8", "deep/b_2Msps.complex16s", "no_rate.cs8", "notes.txt":
        Path("in", name).write_bytes(packed(noise(3000)))
    assert spate("spectrum", "in", "out", "--format", "npy", check=False).returncode == 1
    assert files_under("out") == ["a_1M_250k.npy", "deep/b_2Msps.npy"]
    assert spate("spectrum", "in/a_1M_250k.cs8", "a.txt", check=False).returncode == 2


def expected_rows():
    path = DATA / "signal/expected.tsv"
    rows = (
        csv.DictReader(path.read_text().splitlines()[1:], delimiter="\t") if path.exists() else []
    )
    by_file = {}
    for row in rows:
        if row["nfft"] != "NA" and not (row["format"] == "cu8" and "/127.5" not in row["decode"]):
            by_file.setdefault(row["file"], []).append(row)
    return by_file


@pytest.mark.real_files
def test_real_recordings_through_the_command_and_the_elements():
    assert len(expected_rows()) == 9
    for name, rows in expected_rows().items():
        fft, rate, path = int(rows[0]["nfft"]), float(rows[0]["rate_hz"]), DATA / "signal" / name
        told = {"rate": rate} if name in ("sample_mwa.vdif", "esaver.cs8", "enocean.cf32") else {}
        line = analyse(path, "--fft", fft, *(f"--{key}={value}" for key, value in told.items()))
        assert (line["rate"], line["segments"], line["warnings"]) == (
            rate,
            int(rows[0]["nseg"]),
            [],
        )
        properties = " ".join(f"{key}={value}" for key, value in told.items())
        launch(
            f"spatesignalsrc location={path} {properties} ! spatespectrum BACKEND fft={fft}"
            " ! spatespectrumsink location=elements.csv"
        )
        if name == "sample_puppi.raw":
            rows.sort(key=lambda row: row["stream"][::-1])
        for _, frequencies, columns in map(table, ("out.csv", "elements.csv")):
            centre = (
                0 if len(rows) == 8 or rows[0]["centre_hz"] == "NA" else float(rows[0]["centre_hz"])
            )
            for row, power in zip(rows, columns, strict=True):
                assert frequencies[power.argmax()] - centre == float(row["peak_baseband_hz"]), name
                assert power.max() == pytest.approx(float(row["peak_psd"]), rel=1e-5)
                assert power.sum() * rate / fft == pytest.approx(
                    float(row["total_power"]), rel=1e-5
                )
    assert "bits per sample are 5" in refused(DATA / "signal/sample_drao_corrupted.vdif")
    assert "has no samples" in refused(DATA / "signal/sample_blc.raw")


def test_a_csv_is_one_spectrum():
    samples = record(noise(25600))
    line = check(NAME, samples, 250e3, "--integrate", "10ms", center=433.92e6)
    assert line["spectra"] == 1 and ".npy" in line["warnings"][0]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_sample_that_is_not_finite_costs_only_its_segments(value):
    samples = noise(25600, streams=2)
    spoiled = samples.copy()
    spoiled[1, 3000] = value
    spoiled.T.astype(np.complex64).tofile(NAME)
    line = analyse(NAME, "--channels", 2, "--overlap", 0)
    assert line["lost_segments"] == 1 and "NaN" in line["warnings"][0]
    done = launch(
        f"spatesignalsrc location={NAME} channels=2 ! spatespectrum BACKEND fft=256 overlap=0"
        " ! spatespectrumsink location=elements.csv"
    )
    assert "1 segments touch" in done.stdout + done.stderr
    kept = samples[0], np.delete(samples[1], np.s_[2816:3072])
    for name in "out.csv", "elements.csv":
        assert_power(table(name)[2], [welch(each, 250e3, noverlap=0)[1] for each in kept])
    record(np.full(999, value))
    assert "NaN" in refused(NAME, "--fft", 256)


@pytest.mark.parametrize("level, words", [(1e20, "overflows"), (1e-25, "underflows")])
def test_power_that_no_float_holds_is_refused(level, words):
    record(level * tone(31250))
    assert words in refused(NAME)
    assert words in launch_failure(
        f"spatesignalsrc location={NAME} ! {PAUSE} ! spatespectrum BACKEND"
        " ! spatespectrumsink location=b.fil",
        "b.fil",
    )
