"""A capture has no end of its own, so what stops it must keep it."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from signals import assert_power, noise, packed, table, welch
from test_recordings import sigmf

from support import BACKEND, BUILD, SPATE

SAMPLES = noise(8192)
CAPS = "application/x-spate-samples,format=cs8,rate=1000"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@contextmanager
def playing(pipeline):
    """Ends with Ctrl-C, and no EOS."""
    command = ["gst-launch-1.0", *pipeline.replace("BACKEND", f"backend={BACKEND}").split()]
    plugins = {**os.environ, "GST_PLUGIN_PATH": str(BUILD / "lib/gstreamer-1.0")}
    if preload := os.environ.get("SPATE_TEST_PRELOAD"):
        plugins |= {"LD_PRELOAD": preload, "ASAN_OPTIONS": "detect_leaks=0"}
    with subprocess.Popen(command, env=plugins, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def port_of(process):
    """Of its UDP socket, or None until it has one."""
    try:
        own = {os.readlink(each) for each in Path(f"/proc/{process.pid}/fd").iterdir()}
    except FileNotFoundError:  # it closed a file while we looked
        return None
    for fields in map(str.split, Path("/proc/net/udp").read_text().splitlines()[1:]):
        if any(each.endswith(f"socket:[{fields[9]}]") for each in own):
            return int(fields[1].partition(":")[2], 16)
    return None


def size_of(name):
    return Path(name).stat().st_size if Path(name).exists() else 0


@pytest.mark.parametrize("integrate", [1, 1000])
def test_ctrl_c_keeps_a_capture_from_a_socket(integrate):
    """A tee feeds its branches in turn, so the spectrometer has had what the file has."""
    with (
        playing(
            f"udpsrc address=127.0.0.1 port=0 caps={CAPS} ! tee name=t"
            f" ! spatespectrum BACKEND fft=256 integrate={integrate} ! tee name=u"
            " ! spatespectrumsink location=out.csv async=false"
            " u. ! spatespectrumsink location=out.npy async=false"
            " t. ! filesink location=seen async=false buffer-mode=unbuffered"
        ) as process,
        socket.socket(type=socket.SOCK_DGRAM) as sender,
    ):
        port = wait_until(lambda: port_of(process))
        sender.sendto(packed(SAMPLES), ("127.0.0.1", port))
        wait_until(lambda: size_of("seen") == 16384)
    assert_power(table("out.csv")[2], welch(SAMPLES / 128, 1000)[1])
    assert len(np.load("out.npy")) == (8 if integrate == 1 else 1)
    assert sorted(os.listdir()) == ["out.csv", "out.npy", "seen"]


def test_ctrl_c_keeps_a_capture_from_a_silent_pipe():
    os.mkfifo("a_1k.cs8")
    pipe = os.open("a_1k.cs8", os.O_RDWR)
    with playing(
        "spatesignalsrc location=a_1k.cs8 ! tee name=t ! spatespectrum BACKEND fft=256 integrate=99"
        " ! spatespectrumsink location=out.csv async=false"
        " t. ! filesink location=seen async=false buffer-mode=unbuffered"
    ):
        os.write(pipe, packed(SAMPLES))
        wait_until(lambda: size_of("seen") == 16384)
    os.close(pipe)
    assert_power(table("out.csv")[2], welch(SAMPLES / 128, 1000)[1])


def test_ctrl_c_keeps_nothing_of_half_a_file():
    with open("a_1k.cs8", "wb") as file:
        file.truncate(1 << 36)
    with playing(
        "spatesignalsrc location=a_1k.cs8 ! spatespectrum BACKEND integrate=1000"
        " ! spatespectrumsink location=out.csv"
    ):
        wait_until(lambda: len(os.listdir()) > 1)
    assert os.listdir() == ["a_1k.cs8"]


@contextmanager
def running(*arguments):
    """From when it has started its output."""
    command = [SPATE, "spectrum", "--fft", "256", "--backend", BACKEND, *arguments]
    before = len(os.listdir())
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: len(os.listdir()) >= before + 2)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_a_capture_from_a_silent_pipe(number):
    os.mkfifo("a_1Msps.cs8")
    pipe = os.open("a_1Msps.cs8", os.O_RDWR)
    with running("a_1Msps.cs8", "out.csv") as process:
        os.write(pipe, packed(SAMPLES))
        process.send_signal(number)
        assert process.wait(60) == -number
    os.close(pipe)
    assert_power(table("out.csv")[2], welch(SAMPLES / 128, 1e6)[1])


def test_a_signal_ends_a_gap_of_a_year():
    name = sigmf(bytes(8192), [{}, {"sample_start": 1024, "global_index": 3 * 10**13}])
    with running(name, "out.png", "--integrate", "1ms") as process:
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert sorted(os.listdir()) == ["a.sigmf-data", "a.sigmf-meta"]
