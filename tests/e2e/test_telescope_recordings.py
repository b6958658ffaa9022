"""The header fields of GUPPI RAW, DADA and VDIF that change the layout, rate, tuning or time."""

import struct
from pathlib import Path

import numpy as np
import pytest
from signals import (
    analyse,
    assert_power,
    check,
    mean_of_stretches,
    noise,
    packed,
    peaks,
    piped,
    read_filterbank,
    refused,
    start_in_seconds,
    table,
    welch,
)
from test_recordings import SAMPLES, dada, guppi

from support import launch


def raw(bodies, packets=None, name="a.raw", later=None, **keys):
    """`later` has the cards that change after the first block."""
    keys = {"OBSNCHAN": 1, "NPOL": 1, "TBIN": 1e-6, "OBSFREQ": 1400, "OBSBW": 1, **keys}
    data = b""
    for number, body in enumerate(bodies):
        cards = {"BLOCSIZE": len(body), "PKTIDX": packets[number] if packets else number, **keys}
        cards |= later if later and number else {}
        lines = [f"{key:8}= {value}" for key, value in cards.items()] + ["END"]
        data += "".join(line.ljust(80) for line in lines).encode() + body
    Path(name).write_bytes(data)
    return name


BLOCKS = [packed(each) for each in SAMPLES[0].reshape(4, -1)]


def test_guppi_antennas_share_the_band():
    streams = noise(2048, streams=6)
    name = raw([packed(streams)], OBSNCHAN=6, NANTS=2, OBSBW=3)
    check(name, streams[[0, 3, 1, 4, 2, 5]], 1e6)
    assert table("out.csv")[0][1:] == [
        f"power_{antenna}_at_{megahertz}000000"
        for megahertz in (1399, 1400, 1401)
        for antenna in "01"
    ]
    Path(name).write_bytes(Path(name).read_bytes()[:-5000])
    analyse(name)
    assert np.isnan(table("out.csv")[2]).all(1).tolist() == [0, 0, 0, 1, 0, 1]
    assert "NANTS" in refused(raw([packed(streams)], OBSNCHAN=6, NANTS=4))


def test_guppi_real_float_and_missing_width():
    real = SAMPLES[0].real
    check(raw([real.astype("i1").tobytes()], TBIN=5e-7), real, 2e6, center=1399.5e6)
    floats = [packed(SAMPLES[0], "<f4")]
    check(raw(floats, NBITS=32, DATATYPE="'FLOAT'"), SAMPLES[0], 1e6, center=1.4e9)
    rising = packed((99 * np.exp(2j * np.pi * np.arange(4096) / 8)).round())
    assert peaks(raw([rising], OBSBW=0, CHAN_BW=-1)) == [1399.875e6]


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"NBITS": 16, "DATATYPE": "FLOAT"}, "DATATYPE"),
        ({"PKTFMT": "VDIF"}, "PKTFMT"),
        ({"NPOL": 3}, "NPOL"),
        ({"later": {"OBSFREQ": 1500}}, "OBSFREQ"),
        ({"later": {"TBIN": 2e-6}}, "TBIN"),
        ({"packets": [0, 4, 6, 8], "PIPERBLK": 4}, "PKTIDX"),
        ({"packets": [0, 0, 1, 2], "later": {"STT_SMJD": 60}}, "another scan"),
    ],
)
def test_guppi_that_cannot_be_honoured(keys, words):
    assert words in refused(raw(BLOCKS, **keys))


@pytest.mark.parametrize(
    "packets, keys, lost",
    [
        ([0, 6, 9, 12], {}, 1),
        ([0, 2048, 4096, 6144], {"PKTSIZE": 512}, 0),
        ([0, 32, 64, 96], {"PKTSIZE": 512, "NBITS": 2, "PKTFMT": "1SFA"}, 0),
        ([5, 5, 5, 5], {"PKTSIZE": 512}, 0),
    ],
)
def test_guppi_counts_packets_in_several_ways(packets, keys, lost):
    line = analyse(raw(BLOCKS, packets, **keys), "--overlap", 0)
    assert line["lost_segments"] * (4 + lost) == line["segments"] * lost


def test_guppi_blocks_that_dropped_packets_are_lost():
    first = Path(raw(BLOCKS[:2], NDROP=0, later={"NDROP": 3})).read_bytes()
    Path("b.raw").write_bytes(first + Path(raw(BLOCKS[2:], [2, 3], NDROP=0)).read_bytes())
    line = analyse("b.raw", "--overlap", 0)
    assert 4 * line["lost_segments"] == line["segments"]
    kept = SAMPLES[0].reshape(4, -1)[[0, 2, 3]].ravel()
    assert_power(table("out.csv")[2], welch(kept, 1e6, noverlap=0)[1])
    assert "NDROP" in refused(raw(BLOCKS, NDROP=1))


def test_guppi_start_by_synctime():
    keys = {"PIPERBLK": 1000, "SYNCTIME": 1577836810}
    assert start_in_seconds(raw(BLOCKS[:1], [10**6], **keys)) == 12.048


def test_a_filterbank_has_the_position_and_the_telescope():
    def header(name, out="out.fil"):
        analyse(name, out=out)
        found = read_filterbank(out)[0]
        return pytest.approx([found[key] for key in ("src_raj", "src_dej", "telescope_id")])

    keys = {"RA_STR": "'18:10:37.28'", "DEC_STR": "'-00:44:37.5'", "TELESCOP": "'Arecibo '"}
    assert header(guppi(SAMPLES, **keys)) == [181037.28, -4437.5, 1]
    launch("spatesignalsrc location=a.raw ! spatespectrum ! spatespectrumsink location=b.fil")
    assert read_filterbank("b.fil")[0]["src_dej"] == pytest.approx(-4437.5)
    assert read_filterbank("b.fil")[0]["telescope_id"] == 1
    assert header(guppi(SAMPLES, RA=30, DEC=17.5, TELESCOP="GBT")) == [20000, 173000, 6]
    keys = {"RA": "20:16:00.2", "DEC": "28:30:30", "TELESCOPE": "Effelsberg"}
    assert header(dada(SAMPLES[:2], **keys)) == [201600.2, 283030, 8]


def heaps(streams, length):
    """From streams by channel and polarisation, to heaps by polarisation, channel and time."""
    return streams.reshape(-1, 2, streams.shape[1] // length, length).transpose(2, 1, 0, 3)


def test_dada_heaps():
    meerkat = heaps(SAMPLES, 256)
    check(dada(packed(meerkat), INSTRUMENT="MKBF", NCHAN=2, BW=32), SAMPLES, 16e6)
    assert table("out.csv")[0][2:4] == ["power_1_at_312000000", "power_0_at_328000000"]
    with piped("a.dada") as pipe:
        check("-", SAMPLES, 16e6, stdin=pipe)
    reversed_pairs = packed(meerkat.reshape(-1, 2)[:, ::-1])[:-1]
    line = check(dada(reversed_pairs, INSTRUMENT="MKBFRo", NCHAN=2), SAMPLES[:, :-256], 16e6)
    assert "cut short" in line["warnings"][0]
    check(dada(packed(heaps(SAMPLES, 1)), ORDER="TPF", NCHAN=2), SAMPLES, 16e6)

    pair = SAMPLES[:2]
    uwb = packed(heaps(pair, 2048) + 32768 * (1 + 1j), "<u2")
    check(dada(uwb, INSTRUMENT="UWB", NBIT=16), pair, 16e6, center=320e6)
    caspsr = heaps(pair.real, 4).astype("i1").tobytes()
    check(dada(caspsr, INSTRUMENT="CASPSR", NDIM=1, BW=8), pair.real, 16e6, center=316e6)


def test_dada_encoding_length_and_time():
    pair = SAMPLES[:2]
    body = packed(pair.T + 32768 * (1 + 1j), ">u2")
    name = dada(body, NBIT=16, ENCODING="OFFSETBINARY", ENDIAN="BIG", NDAT=4096)
    check(name, pair[:, :4096], 16e6, center=320e6)
    start = {"UTC_START": "2020-01-01-00:00:10", "OBS_OFFSET": 64 * 10**6}
    assert start_in_seconds(dada(pair, **start, PICOSECONDS=25 * 10**10)) == 11.25
    assert start_in_seconds(dada(pair, **start, MJD_START=f"{58849 + 10.5 / 86400:.12f}")) == 11.5
    assert start_in_seconds(dada(pair, **start, MJD_START=f"{58849 + 11.01 / 86400:.12f}")) == 11
    assert "60 s apart" in refused(dada(pair, **start, MJD_START=f"{58849 + 70 / 86400:.12f}"))
    assert start_in_seconds(dada(pair, UTC_START="unset", MJD_START=58849.5)) == 43200


def test_dada_with_a_header_after_each_file_size():
    def joined(**keys):
        first = Path(dada(SAMPLES[:2, :4096], FILE_SIZE=16384)).read_bytes()
        second = Path(dada(SAMPLES[:2, 4096:], FILE_SIZE=16384, **keys)).read_bytes()
        Path("a.dada").write_bytes(first + second)
        return "a.dada"

    check(joined(OBS_OFFSET=16384), SAMPLES[:2], 16e6, center=320e6)
    assert analyse(joined(OBS_OFFSET=16384 + 2048), "--overlap", 0)["lost_segments"] == 2
    assert analyse(joined(OBS_OFFSET=1 << 40), out="out.png")["spectra"] <= 513
    assert "FREQ changes" in refused(joined(OBS_OFFSET=16384, FREQ=400))
    assert "OBS_OFFSET" in refused(joined(OBS_OFFSET=0))
    check(dada(SAMPLES[:2], FILE_SIZE=1001), SAMPLES[:2], 16e6, center=320e6)


@pytest.mark.parametrize(
    "key, value",
    [
        ("INSTRUMENT", "KPSR"),
        ("INSTRUMENT", "UWB"),
        ("STATE", "PPQQ"),
        ("DSB", 0),
        ("NANT", 4),
        ("ORDER", "FPT"),
        ("ENCODING", "GRAY"),
        ("UTC_START", "yesterday"),
    ],
)
def test_dada_that_cannot_be_honoured(key, value):
    assert f"{key} is" in refused(dada(SAMPLES[:2], **{key: value}))


TONE = (127.5 + 60 * np.cos(np.pi / 4 * np.arange(1024) + 1)).round().astype("u1").tobytes()
FILL = struct.pack("<I", 0x11223344)
SYNC = 0xACABFEED


def frame(number, extension=(0, 0, 0, 0), body=TONE, thread=0, epoch=40, second=10, layout=7 << 26):
    """At four frames a second. `layout` has the bits less one, and the channels' logarithm."""
    words = (
        second + number // 4,
        epoch << 24 | number % 4,
        (layout & 31) << 24 | 4 + len(body) // 8,
        layout & ~31 | thread << 16,
    )
    return struct.pack("<8I", *words, *extension) + body


def vdif(frames):
    Path("a.vdif").write_bytes(b"".join(frames))
    return "a.vdif"


def tuned(*threads):
    """Each has a tuning in MHz and a sideband, and a tone 500 Hz from that."""
    return vdif(
        frame(number, (3 << 24 | 2, SYNC, round(tuning * 2**24), upper << 16), TONE[:1000], thread)
        for number in range(8)
        for thread, (tuning, upper) in enumerate(threads)
    )


def test_vdif_tuning_and_sideband():
    assert peaks(tuned((100, 1))) == [100e6 + 500]
    assert peaks(tuned((100, 0))) == [100e6 - 500]
    assert peaks(tuned((0, 0))) == [500]
    assert peaks(tuned((100, 0), (90, 0), (100, 0), (90, 0))) == [-500] * 4
    assert table("out.csv")[0][2:4] == ["power_1_at_90000000", "power_0_at_100000000"]

    for threads in [(100, 1), (100, 0)], [(90, 1), (100, 1), (95, 1), (120, 1)]:
        assert "--capture" in refused(tuned(*threads))
    assert peaks("a.vdif", "--capture", 1) == [95e6 + 500]
    assert "no tuning 4" in refused("a.vdif", "--capture", 4)
    first = Path(tuned((100, 1))).read_bytes()[: 4 * 1032]
    assert "tuning" in refused(vdif([first, Path(tuned((90, 1))).read_bytes()[4 * 1032 :]]))


@pytest.mark.parametrize("width", [16, -16])
def test_real_channels_that_meet_make_one_filterbank(width):
    tone = (99 * np.cos(np.pi / 4 * np.arange(4096))).round()
    name = dada(
        np.stack([0 * tone, tone], -1).astype("i1").tobytes(), NDIM=1, NPOL=1, NCHAN=2, BW=width
    )
    analyse(name, out="out.fil")
    header, data = read_filterbank("out.fil")
    assert header["nchans"] == 256
    assert header["fch1"] + header["foff"] * data.argmax() == pytest.approx(320 + width / 8)


def test_vdif_rate_of_versions_1_and_4():
    line = analyse(vdif(frame(n, (4 << 24 | 1 << 16, SYNC, 1, 0)) for n in range(8)))
    assert (line["rate"], line["warnings"]) == (4096, [])
    for kilohertz in 2, 4:
        name = vdif(frame(n, (1 << 24 | kilohertz, SYNC, 0, 0), TONE[:1000]) for n in range(8))
        assert analyse(name)["rate"] == 4000
    assert "Mark 5B" in refused(vdif(frame(n, (0xAB << 24, 0, 0, 0)) for n in range(8)))


@pytest.mark.parametrize("bits", [2, 8])
def test_vdif_validity_mask(bits):
    codes = np.random.default_rng(2).integers(0, 2**bits, (8, 512, 4))
    levels = np.array([-3.316505, -1, 1, 3.316505])[codes] if bits == 2 else (codes - 127.5) / 35.5
    bodies = (codes @ [1, 4, 16, 64] if bits == 2 else codes).astype("u1")
    masks = [0b0111, 0b0101, 0b0111, 0b0111, 0b0110, 0b0111, 0, 0b0111]
    name = vdif(
        frame(n, (4 << 24 | 4 << 16, SYNC, mask, 0), bodies[n].tobytes(), layout=bits - 1 << 26 | 2)
        for n, mask in enumerate(masks)
    )
    analyse(name, "--overlap", 0)
    columns = table("out.csv")[2]
    for channel in range(3):
        valid = [levels[n, :, channel] for n, mask in enumerate(masks) if mask >> channel & 1]
        assert_power(columns[[channel]], mean_of_stretches(valid, 2048))
    assert np.isnan(columns[3]).all()


@pytest.mark.parametrize("number", [0, 3, 5, 11])
@pytest.mark.parametrize("kept", [0, 32])
def test_vdif_with_a_fill_pattern(number, kept):
    frames = [frame(n) for n in range(12)]
    frames[number] = frames[number][:kept] + (264 * FILL)[kept:]
    line = analyse(vdif(frames), "--overlap", 0)
    assert line["rate"] == 4096 and "1 frames are missing" in line["warnings"][0]
    assert_power(table("out.csv")[2], welch((np.frombuffer(TONE, "u1") - 127.5) / 35.5, 4096)[1])


def test_vdif_that_lost_the_end_of_its_only_second_has_no_rate():
    assert "--rate" in refused(vdif([*map(frame, range(3)), 264 * FILL, frame(4), frame(5)]))
    seventh = bytearray(frame(0))
    seventh[4] = 6
    assert "--rate" in refused(vdif([seventh, frame(4)]))


def test_vdif_counts_leap_seconds():
    since_2000, since_2016 = 7305 * 86400 + 5, 1461 * 86400 + 1
    assert start_in_seconds(vdif(frame(n, epoch=0, second=since_2000) for n in range(8))) == 0
    frames = [frame(n, epoch=32, second=since_2016) for n in range(1, 4)]
    name = vdif(frames + [frame(n, second=0) for n in range(4, 8)])
    assert start_in_seconds(name) == 0.25 and analyse(name)["warnings"] == []
