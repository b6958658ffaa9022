"""Each format of recording, written from its specification, whole and damaged."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from signals import (
    analyse,
    assert_power,
    check,
    mean_of_stretches,
    noise,
    packed,
    read_filterbank,
    refused,
    start_in_seconds,
    table,
)

from support import launch

SAMPLES = noise(8192, streams=4)


@pytest.mark.parametrize(
    "dtype, zero, full", [("u1", 128, 128), ("i2", 0, 2**15), ("i4", 0, 2**31), ("f4", 0, 1)]
)
def test_wav(dtype, zero, full):
    data = (np.stack([SAMPLES[0].real, SAMPLES[0].imag], -1) + zero).astype(dtype)
    wavfile.write("a.wav", 48000, data)
    check("a.wav", np.stack([SAMPLES[0].real, SAMPLES[0].imag]) / full, 48000)
    check("a.wav", SAMPLES[0] / full, 48000, "--iq")
    Path("SDRSharp_7100kHz_IQ.wav").write_bytes(Path("a.wav").read_bytes()[: -192 * data[0].nbytes])
    line = check("SDRSharp_7100kHz_IQ.wav", SAMPLES[0, :8000] / full, 48000, center=7.1e6)
    assert line["warnings"] == ["it is shorter than its header says"]


@pytest.mark.parametrize("counted", [0, 4096])
def test_wav_that_outgrew_its_header(counted):
    wavfile.write("a.wav", 48000, SAMPLES[0].real.astype("i2"))
    data = bytearray(Path("a.wav").read_bytes())
    Path("tagged.wav").write_bytes(data + b"ID3" + bytes(999))
    assert check("tagged.wav", SAMPLES[0].real / 32768, 48000)["warnings"] == []
    data[4:8], data[40:44] = struct.pack("<I", counted + 36), struct.pack("<I", counted)
    Path("a.wav").write_bytes(data)
    assert "longer" in check("a.wav", SAMPLES[0].real / 32768, 48000)["warnings"][0]


def test_names_of_universal_radio_hacker_and_names_with_two_rates():
    name = "RTL-SDR-20200101_120000-868_300MHz-2_400MSps-2MHz.complex16s"
    for each in name, "ssb_7100k_250k.cs8":
        Path(each).write_bytes(packed(SAMPLES[0]))
    check(name, SAMPLES[0] / 128, 2.4e6, center=868.3e6)
    assert "--rate" in refused("ssb_7100k_250k.cs8")


def sigmf(data, captures, **fields):
    fields = {"datatype": "ci16_be", "sample_rate": 1e6, **fields}
    everything = [
        {f"core:{key}": value for key, value in each.items()} for each in (fields, *captures)
    ]
    Path("a.sigmf-meta").write_text(
        json.dumps({"global": everything[0], "captures": everything[1:]})
    )
    Path("a.sigmf-data").write_bytes(data)
    return "a.sigmf-meta"


def test_sigmf_captures_with_headers_gaps_and_retuning():
    first, second = SAMPLES[:2, :4096], SAMPLES[:2, 4096:]
    data = b"abc" + packed(first.T, ">i2") + b"defgh" + packed(second.T, ">i2") + b"tail"
    captures = [
        {"sample_start": 0, "header_bytes": 3, "frequency": 9e8, "global_index": 0},
        {"sample_start": 4096, "header_bytes": 5},
    ]
    fields = {"num_channels": 2, "trailing_bytes": 4}
    assert (
        check(sigmf(data, captures, **fields), SAMPLES[:2] / 32768, 1e6, center=9e8)["warnings"]
        == []
    )

    captures[1]["global_index"] = 4096 + 512
    assert analyse(sigmf(data, captures, **fields), "--overlap", 0)["lost_segments"] == 2
    captures[1]["frequency"] = 8e8
    assert "--capture" in refused(sigmf(data, captures, **fields))
    check("a.sigmf-data", second / 32768, 1e6, "--capture", 1, center=8e8)
    assert "core:datatype is 'ci12'" in refused(sigmf(data, [], datatype="ci12"))
    assert "core:num_channels" in refused(sigmf(data, [], num_channels=1e12))


@pytest.mark.parametrize(
    ("before", "after", "words"), [("5", "", "does not start"), ("", "{}", "text after its end")]
)
def test_sigmf_with_more_than_one_value(before, after, words):
    path = Path(sigmf(bytes(4096), [], description='a "[{\\'))
    analyse(path)
    path.write_text(before + path.read_text() + after)
    assert words in refused(path)


def test_sigmf_offset_and_times():
    captures = [
        {"sample_start": 10**6 + 1000, "datetime": "2020-01-01T00:00:10Z"},
        {"sample_start": 10**6 + 4096, "datetime": "2020-01-01T01:00:00Z"},
    ]
    name = sigmf(packed(SAMPLES[0], ">i2"), captures, offset=10**6)
    assert analyse(name)["duration"] == pytest.approx(3590.001 + 0.004096, abs=1e-9)
    check(name, SAMPLES[0, 4096:] / 32768, 1e6, "--capture", 1)
    assert start_in_seconds(name) == 9.999 and start_in_seconds(name, "--capture", 1) == 3600


def dada(samples, **keys):
    """Takes streams of samples, or their bytes."""
    keys = {
        "HDR_SIZE": 1024,
        "NBIT": 8,
        "NDIM": 2,
        "NPOL": 2,
        "TSAMP": 0.0625,
        "FREQ": 320,
        "BW": 16,
        **keys,
    }
    text = "".join(f"{key}  {value} # note\r\n" for key, value in keys.items())
    body = samples if isinstance(samples, bytes) else packed(samples.T)
    Path("a.dada").write_bytes(text.encode().ljust(1024, b"\0") + body)
    return "a.dada"


def test_dada_in_the_lower_sideband():
    check(dada(SAMPLES[:2], FILE_SIZE=10**9, ORDER="FTP"), SAMPLES[:2], 16e6, center=320e6)
    rising = (99 * np.exp(2j * np.pi * np.arange(4096) / 8)).round()
    analyse(dada(np.stack([rising] * 2), BW=-16))
    _, frequencies, columns = table("out.csv")
    assert frequencies[columns[0].argmax()] == 318e6 and (np.diff(frequencies) > 0).all()
    for key, value in ("NBIT", 7), ("NCHAN", 10**9), ("TSAMP", "fast"), ("HDR_SIZE", 10**12):
        assert f"{key} is" in refused(dada(SAMPLES[:2], **{key: value}))


def guppi(samples, blocks=(0, 1, 2, 3), **keys):
    """Two coarse channels of two polarisations, in blocks of 2048 samples."""
    keys = {
        "OBSNCHAN": "'2'",
        "NPOL": 4,
        "NBITS": 8,
        "TBIN": 1e-6,
        "OBSFREQ": 1400,
        "OBSBW": 2,
        "DIRECTIO": 1,
        **keys,
    }
    data = b""
    for number in blocks:
        block = samples[:, 2048 * number :][:, :2048].reshape(2, 2, -1).transpose(0, 2, 1)
        body = packed(block)
        if keys["NBITS"] == 4:
            body = (block.real.astype("i1") << 4 | block.imag.astype("i1") & 15).tobytes()
        cards = {
            "BLOCSIZE": len(body),
            "PKTSIZE": 1024,
            "PKTIDX": number * len(body) // 1024,
            **keys,
        }
        header = "".join(
            f"{key:8}= {value}".ljust(80) for key, value in cards.items()
        ) + "END".ljust(80)
        data += header.encode() + bytes(-len(header) % 512) + body
    Path("a.raw").write_bytes(data)
    return "a.raw"


@pytest.mark.parametrize("bits", [8, 4])
def test_guppi(bits):
    samples = SAMPLES if bits == 8 else noise(8192, streams=4, deviation=1.2)
    check(guppi(samples, NBITS=bits), samples, 1e6)
    assert table("out.csv")[0][1:4] == [
        "power_0_at_1399500000",
        "power_1_at_1399500000",
        "power_0_at_1400500000",
    ]


@pytest.mark.parametrize("width, found", [(2, 1400.625), (-2, 1399.375)])
def test_guppi_puts_a_tone_at_its_true_frequency(width, found):
    samples = SAMPLES.copy()
    samples[2] = (99 * np.exp(2j * np.pi * np.arange(8192) / 8)).round()
    analyse(guppi(samples, OBSBW=width, SRC_NAME="'M 1'"), out="out.fil")
    header, data = read_filterbank("out.fil")
    assert data.shape == (1, 2, 512) and header["source_name"] == "M 1"
    assert header["fch1"] + header["foff"] * data[0, 0].argmax() == pytest.approx(found, abs=1e-9)


@pytest.mark.parametrize("keys", [{}, {"PIPERBLK": 16, "PKTSIZE": 0}])
def test_guppi_from_later_in_a_scan(keys):
    name = guppi(SAMPLES, (2, 3), STT_IMJD=58849, STT_SMJD=7, **keys)
    assert start_in_seconds(name) == 7.004096


def test_guppi_whose_packets_go_back():
    line = check(guppi(SAMPLES, (0, 1, 1, 0, 2)), SAMPLES[:, :6144], 1e6)
    assert line["lost_segments"] == 0 and "goes back" in line["warnings"][0]


def test_guppi_with_a_lost_block_a_short_block_or_a_bad_header():
    line = analyse(
        guppi(SAMPLES, (0, 2, 3)), "--overlap", 0, "--integrate", "2.048ms", out="out.npy"
    )
    assert line["lost_segments"] == 16 and np.isnan(np.load("out.npy")).all((1, 2)).tolist() == [
        0,
        1,
        0,
        0,
    ]
    Path("a.raw").write_bytes(Path(guppi(SAMPLES)).read_bytes()[:-100])
    assert "cut short" in analyse("a.raw", "--overlap", 0)["warnings"][0]
    assert_power(table("out.csv")[2][2:], mean_of_stretches([SAMPLES[2:, :6144]], 1e6))
    for key, value in ("BLOCSIZE", 10**15), ("OBSNCHAN", 3), ("NBITS", 5), ("OVERLAP", 2048):
        assert key in refused(guppi(SAMPLES, **{key: value}))


CODES = np.random.default_rng(1).integers(0, 4, (2, 8, 1024))
LEVELS = np.array([-3.316505, -1, 1, 3.316505])[CODES]
EVERY = [(thread, number) for number in range(8) for thread in (1, 0)]


def vdif(frames, invalid=(), legacy=False):
    """Two threads of two-bit real samples, at four frames a second."""
    data = b""
    for thread, number in frames:
        size = 16 if legacy else 32
        first = ((thread, number) in invalid) << 31 | legacy << 30 | 99 + number // 4
        words = (first, 40 << 24 | number % 4, (size + 256) // 8, 1 << 26 | 5 * thread << 16)
        body = CODES[thread, number].reshape(-1, 4) @ [1, 4, 16, 64]
        data += struct.pack("<4I", *words).ljust(size, b"\0") + body.astype("u1").tobytes()
    Path("a.vdif").write_bytes(data)
    return "a.vdif"


@pytest.mark.parametrize("legacy", [False, True])
def test_vdif_in_any_order_finds_its_rate(legacy):
    shuffled = [EVERY[i] for i in np.random.default_rng(0).permutation(16)]
    assert check(vdif(shuffled, legacy=legacy), LEVELS.reshape(2, -1), 4096)["warnings"] == []
    assert "--rate" in refused(vdif(EVERY[:8]))
    assert "frame number is 2" in refused(vdif(EVERY), "--rate", 2048)


def test_vdif_with_lost_invalid_and_short_frames():
    frames = [frame for frame in EVERY if frame not in ((0, 0), (0, 3), (1, 3))]
    Path("a.vdif").write_bytes(Path(vdif(frames, invalid=[(1, 5)])).read_bytes()[:-64])
    line = analyse("a.vdif", "--overlap", 0)
    assert "cut short" in line["warnings"][0] and "4 frames are missing" in line["warnings"][0]
    assert (line["duration"], line["lost_segments"]) == (2, 17)
    kept = [*LEVELS[0, [1, 2, 4, 5, 6]], LEVELS[0, 7, :768]], LEVELS[1, [0, 1, 2, 4, 6, 7]]
    expected = np.stack([mean_of_stretches(stretches, 4096) for stretches in kept])
    launch(
        "spatesignalsrc location=a.vdif ! queue ! spatespectrum BACKEND fft=256 overlap=0"
        " ! spatespectrumsink location=elements.csv"
    )
    for name in "out.csv", "elements.csv":
        assert_power(table(name)[2], expected)


@pytest.mark.parametrize("name", ["a.vdif", "a.dada", "a.wav", "a.sigmf-meta", "a.raw"])
@pytest.mark.parametrize(
    "content", [b"", b"\xff" * 9000, b"NPOL    = 4".ljust(9000)], ids=["empty", "ones", "card"]
)
def test_rubbish_is_refused(name, content):
    Path(name).write_bytes(content)
    assert name in refused(name)


def test_flags_that_the_recording_cannot_take_are_not_ignored():
    wavfile.write("a.wav", 8000, np.int16(SAMPLES.real.reshape(-1, 2)))
    for count in 1, 4:
        assert f"--channels is {count}, but its header gives 2" in refused(
            "a.wav", "--channels", count
        )
    assert analyse("a.wav", "--channels", 2)["streams"] == 2
    assert analyse("a.wav", "--channels", 2, "--iq")["streams"] == 1
    Path("a.ri16").write_bytes(bytes(8192))
    assert "--iq has no effect" in refused("a.ri16", "--rate", 8000, "--iq")
    assert "--center is not in it" in analyse("a.wav", "--center", 5, out="o.npy")["warnings"][0]
