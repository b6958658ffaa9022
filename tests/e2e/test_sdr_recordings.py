"""What SDR programs write: their names, their chunks in WAV, and SigMF in full."""

import hashlib
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from signals import (
    PAUSE,
    analyse,
    assert_power,
    check,
    mean_of_stretches,
    noise,
    packed,
    piped,
    refused,
    start_in_seconds,
    table,
)
from test_recordings import sigmf

from support import launch, launch_failure, spate

SAMPLES = noise(8192)
IQ = packed(SAMPLES, "<i2")
SCALED = SAMPLES / 32768
STEREO = np.stack([SCALED.real, SCALED.imag])


@pytest.mark.parametrize(
    "name, center, rate",
    [
        ("x-f4.339200e+08-s2.500000e+05-t20240101120000.cs16", 433.92e6, 250e3),
        ("2020-01-01_12-00-00_6000000SPS_1701300000Hz.cs16", 1701.3e6, 6e6),
        ("gqrx_20200101_000010_100000000_2000000_fc.cs16", 1e8, 2e6),
        ("g001_868.3mhz_1024K.CS16", 868.3e6, 1024e3),
        ("pass (137.5MHz) 2.4e6sps.sc16", 137.5e6, 2.4e6),
        ("band_40m.7100kHz.48k.C16", 7.1e6, 48e3),
    ],
)
def test_names(name, center, rate):
    Path(name).write_bytes(IQ)
    check(name, SCALED, rate, center=center)


def test_names_with_two_frequencies_or_a_time():
    for name in "bw_200kHz_433.92M_250k.cs16", "fm_2.4M_100M.cs16", "20200101T000010Z_1k.cs16":
        Path(name).write_bytes(IQ)
    assert "--center" in refused("bw_200kHz_433.92M_250k.cs16")
    check("bw_200kHz_433.92M_250k.cs16", SCALED, 250e3, "--center", "1G", center=1e9)
    check("fm_2.4M_100M.cs16", SCALED, 2.4e6, "--rate", "2.4M", center=1e8)
    assert start_in_seconds("20200101T000010Z_1k.cs16") == 10


def test_portapack():
    Path("BBD_0001.C16").write_bytes(IQ)
    assert "--rate" in refused("BBD_0001.C16")
    Path("BBD_0001.TXT").write_bytes(b"sample_rate=500000\r\ncenter_frequency=433920000\r\n")
    check("BBD_0001.C16", SCALED, 5e5, center=433.92e6)


@pytest.mark.parametrize("bits, time", [(16, 1577836810), (24, 1577836810000)])
def test_sdrangel(bits, time):
    header = struct.pack("<IQQII", 48000, 10**10, time, bits, 0)
    body = IQ if bits == 16 else packed(256 * SAMPLES, "<i4")
    Path("a.sdriq").write_bytes(header + struct.pack("<I", zlib.crc32(header)) + body)
    check("a.sdriq", SCALED, 48000, center=1e10)
    assert start_in_seconds("a.sdriq") == 10
    Path("a.sdriq").write_bytes(header + body)
    assert "CRC" in refused("a.sdriq")


def chunk(name, body, size=None):
    return (
        name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def fmt(channels=2, bits=16, rate=48000, tag=1, frame=None, order="<"):
    frame = frame or channels * bits // 8
    return struct.pack(f"{order}HHIIHH", tag, channels, rate, rate * frame, frame, bits)


def wav(*chunks, name="a.wav", **options):
    Path(name).write_bytes(
        chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", fmt(**options)) + b"".join(chunks))
    )
    return name


DATA = chunk(b"data", IQ)
TIME = struct.pack("<8H", 2020, 1, 3, 1, 0, 0, 10, 0)
AUXI = chunk(b"auxi", (2 * TIME + struct.pack("<I", 7_100_000)).ljust(164, b"\0"))
XML = '<?xml version="1.0"?><Definition RadioCenterFreq="7100000" UTCSeconds="1577836810"/>'


@pytest.mark.parametrize(
    "chunks",
    [
        (AUXI, DATA),
        (chunk(b"JUNK", b"odd"), DATA, AUXI),
        (chunk(b"auxi", XML.encode("utf-16-le")), DATA),
        (chunk(b"rcvr", struct.pack("<3I22x", 7_100_000, 0, 1577836810)), DATA),
    ],
    ids=["SDRuno", "last", "SDR Console", "Perseus"],
)
def test_a_receivers_chunk_gives_iq_the_centre_and_the_start(chunks):
    assert check(wav(*chunks), SCALED, 48000, center=7.1e6)["warnings"] == []
    assert start_in_seconds("a.wav") == 10


@pytest.mark.parametrize(
    "name, chunks, center",
    [
        ("SDRconnect_IQ_20200101_120000_7100000HZ.wav", [], 7.1e6),
        ("baseband_7100000Hz_12-00-00_01-01-2020.wav", [], 7.1e6),
        ("20200101T120000Z_7020000_home_iq.wav", [], 7.02e6),
        ("2024-01-11_19-43-10_48000SPS_1544500000Hz.wav", [], 1544.5e6),
        ("renamed_9MHz.raw", [AUXI], 7.1e6),
        (f"SDRSharp_{2**32 + 7_100_000}Hz_IQ.wav", [AUXI], 2**32 + 7.1e6),
        ("HDSDR_20200101_120000Z_7100kHz_AF.wav", [AUXI], None),
        ("liquid_440Hz.wav", [], None),
    ],
)
def test_names_of_wav(name, chunks, center):
    check(wav(*chunks, DATA, name=name), SCALED if center else STEREO, 48000, center=center or 0)


def test_a_name_that_says_iq_makes_raw_samples_complex():
    name = "2024-01-11_19-43-10_48000SPS_137900000Hz.s16"
    Path(name).write_bytes(IQ)
    check(name, SCALED, 48000, center=137.9e6)


def test_containers_of_wav_from_files_and_pipes():
    def wide(name, body):
        return (
            name.ljust(16, b"\1") + struct.pack("<Q", 24 + len(body)) + body + bytes(-len(body) % 8)
        )

    def big(name, body):
        return name + struct.pack(">I", len(body)) + body

    sizes = chunk(b"ds64", struct.pack("<3QI", len(IQ) + 400, len(IQ), 0, 0))
    endless = chunk(b"fmt ", fmt()) + AUXI + chunk(b"data", IQ, 2**32 - 1)
    extensible = fmt(tag=0xFFFE) + struct.pack("<HHII12x", 22, 16, 3, 1)
    for content in (
        chunk(b"RF64", b"WAVE" + sizes + endless + chunk(b"LIST", bytes(156)), 2**32 - 1),
        chunk(b"RIFF", b"WAVE" + endless, 2**32 - 1),
        chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", extensible) + AUXI + DATA),
        wide(
            b"riff",
            b"wave".ljust(16) + wide(b"fmt ", fmt()) + wide(b"auxi", AUXI[8:]) + wide(b"data", IQ),
        ),
        big(
            b"RIFX",
            b"WAVE"
            + big(b"fmt ", fmt(order=">"))
            + big(b"auxi", AUXI[8:])
            + big(b"data", packed(SAMPLES, ">i2")),
        ),
    ):
        Path("a.wav").write_bytes(content)
        assert check("a.wav", SCALED, 48000, center=7.1e6)["warnings"] == []
        with piped("a.wav") as pipe:
            assert check("-", SCALED, 48000, center=7.1e6, stdin=pipe)["warnings"] == []


def test_compressed_wav():
    codes = np.random.default_rng(0).integers(0, 256, 8192)
    levels = (((~codes & 15) * 8 + 132 << (~codes >> 4 & 7)) - 132) * np.where(codes & 128, 1, -1)
    name = wav(chunk(b"data", codes.astype("u1").tobytes()), channels=1, bits=8, tag=7)
    assert check(name, levels / 32768, 48000)["duration"] == 8192 / 48000


def test_wav_that_cannot_be_honoured():
    assert "retunes" in refused(wav(AUXI, DATA, AUXI[:40] + b"\1" + AUXI[41:]))
    assert "does not say which" in refused(wav(DATA, bits=24, frame=8))
    assert "differ" in refused(wav(DATA, chunk(b"fmt ", fmt(rate=8000)), DATA))
    assert "no data chunk" in refused(wav(AUXI))
    Path("a.wav").write_bytes(2 * Path(wav(DATA)).read_bytes())
    assert "joined" in refused("a.wav")


def kiwi(blocks, rate, solution=0):
    """Stamped from 10.25 s into 2020, which was 18 s and three days into a GPS week."""
    chunks = []
    for block in blocks:
        seconds, fraction = divmod(3 * 86400 + 28.25 + 512 * block / rate, 1)
        stamp = struct.pack("<BBII", solution, 0, int(seconds), round(fraction * 1e9))
        chunks += chunk(b"kiwi", stamp), chunk(b"data", IQ[2048 * block :][:2048])
    return wav(*chunks, name="20200101T000010Z_7020000_iq.wav", rate=12000)


def test_kiwisdr():
    name = kiwi(range(16), 12000)
    check(name, SCALED, 12000, center=7.02e6)
    assert start_in_seconds(name) == 10.25
    with piped(name) as pipe:
        check("-", SCALED, 12000, stdin=pipe)

    line = analyse(kiwi([*range(5), *range(7, 16)], 12000.4), "--overlap", 0)
    assert line["rate"] == pytest.approx(12000.4, abs=1e-3) and line["lost_segments"] == 4
    assert_power(table("out.csv")[2], mean_of_stretches([SCALED[:2560], SCALED[3584:]], 12000.4))


@pytest.mark.parametrize("rate, solution", [(512, 0), (12000.4, 255)])
def test_kiwisdr_with_stamps_that_mean_nothing(rate, solution):
    assert check(kiwi(range(16), rate, solution), SCALED, 12000, center=7.02e6)["warnings"] == []


BIG = packed(SAMPLES, ">i2")


def at(fraction):
    return f"2020-01-01T00:00:{fraction}Z"


@pytest.mark.parametrize(
    "first, second, lost",
    [
        ({}, {"global_index": 4096 + 1024}, 1024),
        ({"global_index": 2**63 - 9000}, {"global_index": 2**63 - 9000 + 4096 + 256}, 256),
        ({"global_index": 10**6}, {}, 0),
        ({"datetime": at("10.000000")}, {"datetime": at("10.004608")}, 512),
        ({"datetime": at("10")}, {"datetime": at("10.9")}, 0),
        ({"datetime": at("10.000")}, {"datetime": at("10.030"), "global_index": 4096}, 0),
        (
            {"datetime": at("10.000000"), "global_index": 0},
            {"datetime": at("10.004352"), "global_index": 0},
            256,
        ),
    ],
)
def test_sigmf_gaps_by_index_and_by_time(first, second, lost):
    name = sigmf(BIG, [{"sample_start": 0, **first}, {"sample_start": 4096, **second}])
    line = analyse(name, "--overlap", 0)
    assert line["duration"] == pytest.approx((8192 + lost) / 1e6)
    assert line["lost_segments"] == lost // 256
    assert_power(table("out.csv")[2], mean_of_stretches([SCALED], 1e6))


def test_sigmf_that_cannot_be_honoured():
    def second(**fields):
        return sigmf(BIG, [{"datetime": at(10)}, {"sample_start": 4096, **fields}])

    assert "--capture" in refused(second(global_index=7))
    assert "--capture" in refused(second(datetime=at("05")))
    assert "limit" in refused(second(global_index=2**63 - 1))
    assert "core:datetime is 'noon'" in refused(second(datetime="noon"))
    assert "whole number" in refused(second(header_bytes=1.5))
    assert "no samples" in refused(sigmf(BIG, [], metadata_only=True))
    assert "'packed'" in refused(sigmf(BIG, [], extensions=[{"name": "packed", "optional": False}]))
    known = [{"name": "packed", "optional": True}, {"name": "antenna", "optional": False}]
    check(sigmf(BIG, [], extensions=known), SCALED, 1e6)


def test_sigmf_checksum_covers_every_byte():
    data = b"head" + BIG + b"tail"
    captures = [{"header_bytes": 4}, {"sample_start": 4096}]
    fields = {"trailing_bytes": 4, "sha512": hashlib.sha512(data).hexdigest().upper()}
    check(sigmf(data, captures, **fields), SCALED[4096:], 1e6, "--capture", 1)
    assert "core:sha512" in refused(sigmf(data[:-1] + b"!", captures, **fields), "--capture", 0)
    assert "core:sha512" in refused(sigmf(data[:-4096], captures, **fields))
    assert "core:sha512" in refused(sigmf(BIG[:-4096], [], sha512=fields["sha512"]))
    pipeline = (
        f"spatesignalsrc location=a.sigmf-meta ! {PAUSE} ! queue ! spatespectrum BACKEND"
        " ! spatespectrumsink location=elements.csv"
    )
    assert "core:sha512" in launch_failure(pipeline, "elements.csv")
    sigmf(data, captures, **fields)
    launch(pipeline)


def test_a_result_knows_every_file_that_made_it():
    spate("spectrum", sigmf(BIG, []), "out.csv")
    assert "skipped" in spate("spectrum", "a.sigmf-meta", "out.csv").stderr
    Path("a.sigmf-data").write_bytes(BIG[::-1])
    assert "a.sigmf-data" in spate("spectrum", "a.sigmf-meta", "out.csv", check=False).stderr

    Path("data.npy").write_bytes(BIG)
    done = spate(
        "spectrum", sigmf(b"", [], dataset="data.npy"), "data.npy", "--overwrite", check=False
    )
    assert done.returncode == 1 and Path("data.npy").read_bytes() == BIG


def test_metadata_reaches_only_its_own_folder(monkeypatch):
    Path("in").mkdir()
    outside = Path("outside.bin").absolute()
    outside.write_bytes(BIG)
    Path("outside.txt").write_text("sample_rate=1000")
    monkeypatch.chdir("in")
    for dataset in "../outside.bin", str(outside), "-":
        assert "cannot open" in refused(sigmf(b"", [], dataset=dataset))
    Path("link.bin").symlink_to(outside)
    assert "leads out" in refused(sigmf(b"", [], dataset="link.bin"))
    os.mkfifo("pipe.bin")
    assert "not a regular file" in refused(sigmf(b"", [], dataset="pipe.bin"))

    sigmf(b"", [])
    Path("link.bin").replace("a.sigmf-data")
    assert "leads out" in refused("a.sigmf-meta")
    check("a.sigmf-data", SCALED, 1e6)

    Path("b.C16").write_bytes(IQ)
    Path("b.TXT").symlink_to("../outside.txt")
    assert "leads out" in refused("b.C16")


def test_a_pair_of_links_to_a_sigmf_recording():
    sigmf(BIG, [])
    Path("links").mkdir()
    for kind in "meta", "data":
        Path(f"links/B.SIGMF-{kind.upper()}").symlink_to(f"../a.sigmf-{kind}")
    check("links/B.SIGMF-META", SCALED, 1e6)


def test_a_strange_wav_opens_no_resource_fork():
    """libsndfile would look for one in the working folder, and wait for this one's writer."""
    os.mkfifo("._")
    Path("a.wav").write_bytes(bytes(range(256)))
    assert "not a WAV file" in refused("a.wav")
