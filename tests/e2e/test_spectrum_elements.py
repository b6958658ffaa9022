"""The signal elements, against SciPy and GStreamer's own `spectrum`."""

import re
from pathlib import Path

import numpy as np
import pytest
from signals import PAUSE, assert_power, noise, packed, table, welch

from support import ROOT, launch, launch_failure, video_frames, with_plugins

SAMPLES = noise(50_000)
CAPS = "application/x-spate-samples,format=cs16,rate=5000000000,center=1e9"
SINK = "spatespectrum BACKEND fft=256 ! spatespectrumsink location=out.csv"


@pytest.mark.parametrize("size", [7, 1472, 1 << 20])
def test_raw_samples_in_buffers_of_any_size(size):
    Path("a.bin").write_bytes(packed(SAMPLES, "<i2"))
    launch(f"filesrc location=a.bin blocksize={size} ! {CAPS} ! {SINK}")
    axis, power = welch(SAMPLES / 32768, 5e9)
    assert_power(table("out.csv")[2], power)
    assert np.array_equal(table("out.csv")[1], axis + 1e9)


def test_numbers_in_caps():
    Path("a.bin").write_bytes(packed(SAMPLES))
    source = f"filesrc location=a.bin blocksize=100000 ! {PAUSE}"
    source += " ! application/x-spate-samples,format=cs8"
    assert "plain numbers" in launch_failure(
        f"{source},rate=2.4M ! spatespectrum ! fakesink", "out.csv"
    )
    assert "overflows" in launch_failure(f"{source},rate=1000,scale=1e25 ! {SINK}", "out.csv")
    launch(f"{source},rate=3200000000,center=2400000000 ! {SINK}")
    assert table("out.csv")[1][0] == 8e8


def test_a_retuned_stream_is_not_averaged():
    Path("a_1k.cs8").write_bytes(packed(SAMPLES))
    assert "retuned" in launch_failure(
        "concat name=c ! spatespectrum ! spatespectrumsink location=out.csv"
        " spatesignalsrc location=a_1k.cs8 center=1e8 ! c."
        " spatesignalsrc location=a_1k.cs8 center=2e8 ! c.",
        "out.csv",
    )


def test_a_filterbank_has_one_step_of_time():
    Path("a_1k.cs8").write_bytes(packed(SAMPLES))
    source = f"spatesignalsrc location=a_1k.cs8 ! {PAUSE} ! spatespectrum BACKEND"
    for change, words in ("integrate=2", "step of time"), ("scaling=spectrum", "scaling"):
        assert words in launch_failure(
            "concat name=c ! spatespectrumsink location=out.fil"
            f" {source} ! c. {source} {change} ! c.",
            "out.fil",
        )


def test_one_segment_has_no_kurtosis():
    Path("a_1k.cs8").write_bytes(packed(SAMPLES))
    launch(f"spatesignalsrc location=a_1k.cs8 ! {SINK.replace('fft', 'kurtosis=3 fft')}")
    assert np.isnan(table("out.csv")[2][1:]).all()


def broken(seconds, output):
    """Half a second of sound, and another that starts at that time."""
    return (
        "concat name=c adjust-base=false ! identity single-segment=true sleep-time=20000"
        " ! spatespectrum BACKEND fft=100 overlap=0 integrate=0.1"
        f" ! spatespectrumsink location={output}"
    ) + "".join(
        f" audiotestsrc num-buffers=5 samplesperbuffer=800 timestamp-offset={start} wave={wave}"
        " ! audio/x-raw,rate=8000 ! c."
        for start, wave in ((0, "sine"), (seconds * 10**9, "silence"))
    )


def test_a_break_keeps_its_place_in_time():
    launch(broken(1, "out.npy"))
    assert np.isnan(np.load("out.npy")).all(1).tolist() == [0] * 5 + [1] * 5 + [0] * 5


def test_a_break_of_over_an_hour_ends_a_time_axis_and_keeps_what_came_before():
    launch(broken(1, "short.npy"))
    before = np.load("short.npy")[:5]
    assert "up to the break" in launch_failure(broken(4000, "long.npy"), "other.npy")
    np.testing.assert_array_equal(np.load("long.npy"), before)
    launch(broken(4000, "mean.csv"))
    mean = np.loadtxt("mean.csv", delimiter=",", skiprows=1)[:, 1]
    assert mean.sum() == pytest.approx(before.mean(0).sum() / 2, rel=1e-4)


def test_audio_gives_spectra_as_plain_buffers():
    launch(
        "audiotestsrc wave=pink-noise num-buffers=20"
        " ! audio/x-raw,format=S16LE,rate=8000,channels=2"
        " ! tee name=t ! queue ! filesink location=audio.s16"
        " t. ! queue ! spatespectrum BACKEND fft=256 overlap=0 integrate=0.64"
        " ! filesink location=out.f32 async=false"
    )
    audio = np.fromfile("audio.s16", "<i2").reshape(4, -1, 2).transpose(0, 2, 1) / 32768
    assert_power(
        np.fromfile("out.f32", "<f4").reshape(4, 2, 129), welch(audio, 8000, noverlap=0)[1]
    )


def test_a_live_input_that_outruns_us_is_reported():
    done = launch(
        "audiotestsrc is-live=true num-buffers=60 samplesperbuffer=441 ! queue leaky=downstream"
        f" max-size-buffers=1 ! identity sleep-time=40000 ! {SINK}"
    )
    counts = [
        int(count) for count in re.findall(r"(\d+) samples are lost", done.stdout + done.stderr)
    ]
    assert counts and all(count % 441 == 0 and count > 0 for count in counts)


def test_the_waterfall_scrolls():
    seconds = np.arange(40_000) / 40e3
    samples = (
        np.exp(2j * np.pi * np.where(seconds < 0.5, -10e3, 10e3) * seconds) + SAMPLES[:40_000] / 999
    )
    samples.astype(np.complex64).tofile("a_40k.cf32")
    with_plugins(ROOT / "pipelines/waterfall-video", "a_40k.cf32", "out.mkv", "fft=256")
    frames = video_frames("out.mkv")
    brightest = frames[-1][..., 1].argmax(1)
    assert len(frames) >= 30 and abs(brightest[4] - 768) < 9 and abs(brightest[25] - 256) < 9


def waterfall(source, options, caps, between=""):
    launch(
        f"{source} ! {between} spatewaterfall BACKEND {options} ! video/x-raw,{caps}"
        " ! filesink location=out.raw"
    )
    return np.fromfile("out.raw", np.uint8)


@pytest.mark.parametrize("between", ["", "identity drop-allocation=true !"])
def test_the_waterfall_has_the_decibels_of_welch(between):
    """With the allocation query dropped, spectra come through system memory."""
    samples = SAMPLES[: 20 * 2048] * np.repeat(np.geomspace(0.01, 1, 20), 2048)
    samples[5 * 2048 : 6 * 2048] = np.nan
    samples.astype(np.complex64).tofile("a_2048sps.cf32")
    source = "spatesignalsrc location=a_2048sps.cf32 ! spatespectrum BACKEND fft=64 overlap=0"
    frames = waterfall(
        f"{source} integrate=1", "colors=grey min=-50 max=10", "width=128,height=8", between
    ).reshape(20, 8, 128, 4)
    power = [welch(each, 2048, 64, noverlap=0)[1] for each in samples.reshape(20, -1)]
    lines = np.vstack([np.full((7, 64), np.nan), 10 * np.log10(power)]).repeat(2, 1)
    wanted = np.array([lines[n : n + 8][::-1] for n in range(20)])
    assert np.array_equal(frames[..., 3] == 0, np.isnan(wanted))
    assert np.nanmax(abs(frames[..., 1] - np.clip((wanted + 50) / 60 * 255, 0, 255))) < 2


def test_the_waterfall_writes_other_formats_and_blanks_what_is_flagged():
    carrier = 40 * np.exp(0.5j * np.pi * np.arange(len(SAMPLES)))
    (SAMPLES + carrier).astype(np.complex64).tofile("a_10k.cf32")
    source = "spatesignalsrc location=a_10k.cf32"
    source += " ! spatespectrum BACKEND fft=64 integrate=1 kurtosis=8"
    size = "width=64,height=4"
    rgba = waterfall(source, "colors=grey", size).reshape(-1, 4, 64, 4)[-1].astype(int)
    assert (rgba[:, 48, 3] == 0).all() and (rgba[:, :44, 3] == 255).all()
    grey = waterfall(source, "colors=grey", f"{size},format=GRAY8").reshape(-1, 4, 64)[-1]
    luma = waterfall(source, "colors=grey", f"{size},format=NV12").reshape(-1, 6, 64)[-1, :4]
    assert abs(grey - rgba[..., 1]).max() <= 1
    assert abs(luma - (16 + rgba[..., 1] * 219 / 255)).max() <= 1.5


def test_the_waterfall_takes_over_a_million_bins():
    Path("a_1k.cs8").write_bytes(bytes([64, 0]) * (1 << 20))
    source = "spatesignalsrc location=a_1k.cs8 ! spatespectrum BACKEND fft=1048576"
    assert waterfall(source, "colors=grey", "width=33,height=1,format=GRAY8")[:33].argmax() == 16


def test_bad_samples_are_reported_when_spectra_stay_on_the_device():
    tail = f"{PAUSE} ! spatespectrum BACKEND fft=256 overlap=0 ! spatecolormap BACKEND ! fakesink"
    source = f"spatesignalsrc location=a_10k.cf32 ! {tail}"
    for scale, words in (1e20, "overflows"), (1e-25, "underflows"):
        (scale * SAMPLES).astype(np.complex64).tofile("a_10k.cf32")
        assert words in launch_failure(source, "none")
    samples = SAMPLES.astype(np.complex64)
    samples[[10, 20, 3000, 40_000]] = np.nan
    samples.tofile("a_10k.cf32")
    done = launch(source)
    assert "3 segments touch" in done.stdout + done.stderr


def test_the_script_that_writes_a_file():
    Path("a b_1k.cs8").write_bytes(packed(SAMPLES))
    with_plugins(ROOT / "pipelines/spectrum-file", "a b_1k.cs8", "out.csv", "fft=256")
    assert_power(table("out.csv")[2], welch(SAMPLES / 128, 1e3)[1])


def messages(element, caps, properties):
    done = launch(
        f"-m audiotestsrc wave=square freq=997 num-buffers=30 ! audio/x-raw,rate=44100,{caps}"
        f" ! {element} {properties} ! filesink location={element}.raw"
    )
    return re.findall(r"\(element\): (spectrum, .*)", done.stdout)


@pytest.mark.parametrize(
    "caps, properties",
    [
        ("format=S16LE,channels=2", ""),
        ("format=F32LE,channels=1", "bands=513 threshold=-90 interval=33333333"),
        ("format=S24LE,channels=2", "multi-channel=true bands=20 message-phase=true"),
        ("format=S32LE,channels=3", "bands=2000 interval=10000000"),
        ("format=F64LE,channels=1", "message-magnitude=false"),
    ],
)
def test_audio_spectrum_posts_what_spectrum_does(caps, properties):
    ours, theirs = (messages(name, caps, properties) for name in ("spateaudiospectrum", "spectrum"))
    assert len(ours) == len(theirs) >= 6
    assert Path("spateaudiospectrum.raw").read_bytes() == Path("spectrum.raw").read_bytes()
    number = re.compile(r"(?<=[ )])-?[\d.]+(?:e[-+]\d+)?(?=[, ])")
    for pair in zip(ours, theirs, strict=True):
        times, lists = zip(*(message.partition("magnitude")[::2] for message in pair), strict=True)
        assert times[0] == times[1] and number.sub("", lists[0]) == number.sub("", lists[1])
        a, b = (np.array(number.findall(text.partition("phase")[0]), float) for text in lists)
        np.testing.assert_allclose(a, b, atol=0.05)


@pytest.mark.parametrize("caps, bands", [("format=S24LE,channels=2", 128), ("format=F32LE", 32769)])
def test_audio_spectrum_lacks_the_faults_of_spectrum(caps, bands):
    def levels(caps):
        text = messages("spateaudiospectrum", caps, f"bands={bands} interval=600000000")[0]
        return np.array(re.search(r"\{(.*)\}", text)[1].split(","), float)

    assert np.isfinite(levels(caps)).all() and -40 < levels(caps).max() < 0
    np.testing.assert_allclose(levels(caps), levels("format=F64LE,channels=1"), atol=0.05)
