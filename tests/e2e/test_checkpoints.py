"""Long runs that stop and go on. stored/ has files of each released version, which never change."""

import hashlib
import json
import os
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import BACKEND, SPATE, spate

STORED = Path(__file__).parent / "stored"
RUNS = {
    "ftm": ("--grid", "24x48"),
    "heat": ("--particles", 8, "--replicas", 2, "--run-time", 3e5),
}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("command", RUNS)
def test_the_same_command_goes_on_to_the_same_result(command, stop):
    spate(command, "whole.csv", *RUNS[command])
    words = [SPATE, command, "out.csv", "--backend", BACKEND, *RUNS[command]]
    with subprocess.Popen([*map(str, words), "--checkpoint-interval", "0"]) as process:
        while not Path("out.csv.checkpoint").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(stop)
    assert process.returncode == -stop and not Path("out.csv").exists()
    assert "resuming from" in spate(command, "out.csv", *RUNS[command]).stderr
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert not Path("out.csv.checkpoint").exists()


def test_a_kept_checkpoint_lengthens_a_run():
    options = ("--grid", "16x32", "--checkpoint", "state")
    spate("ftm", "short.csv", *options, "--end-time", 0.3)
    spate("ftm", "long.csv", *options, "--end-time", 0.7)
    spate("ftm", "whole.csv", "--grid", "16x32", "--end-time", 0.7)
    long, whole = (np.genfromtxt(name, delimiter=",") for name in ("long.csv", "whole.csv"))
    np.testing.assert_allclose(long, whole, atol=1e-6)
    done = spate("ftm", "back.csv", *options, "--end-time", 0.3, check=False)
    assert "past end-time" in done.stderr


def test_snapshots_from_before_a_checkpoint_must_be_there():
    options = ("--grid", "16x32", "--end-time", 0.2, "--checkpoint", "state", "--snapshots", 3)
    spate("ftm", "a.png", *options)
    spate("ftm", "a.png", *options, "--overwrite")
    assert "b-0000.png, which is missing" in spate("ftm", "b.png", *options, check=False).stderr


def resume_ftm(*options):
    case = STORED / "version-1.case"
    return spate("ftm", "out.csv", "--case", case, "--checkpoint", "state", *options, check=False)


def test_version_1_of_ftm_opens():
    shutil.copy(STORED / "ftm-version-1.checkpoint", "state")
    assert "resuming from" in resume_ftm().stderr
    spate("ftm", "fresh.csv", "--case", STORED / "version-1.case")
    resumed, fresh = (np.genfromtxt(name, delimiter=",") for name in ("out.csv", "fresh.csv"))
    np.testing.assert_allclose(resumed, fresh, rtol=1e-3, atol=1e-5)


def test_version_1_of_heat_opens():
    shutil.copy(STORED / "heat-version-1.checkpoint", "state")
    options = ("--particles", 4, "--replicas", 2, "--run-time", 8e4, "--json")
    resumed = spate("heat", "out.csv", *options, "--checkpoint", "state")
    fresh = json.loads(spate("heat", "fresh.csv", *options).stdout)
    assert "resuming from" in resumed.stderr
    assert json.loads(resumed.stdout)["flux"] == pytest.approx(fresh["flux"], rel=1e-4)


def with_record(data, name, value):
    start = data.index(name.ljust(24, b"\0")) + 32
    body = data[:start] + value + data[start + len(value) : -32]
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[:-100], "damaged or cut short"),
        (lambda data: data[:900] + b"x" + data[901:], "damaged or cut short"),
        (lambda data: b"", "not a checkpoint"),
        (lambda data: data[:16] + b"\2" + data[17:], "needs a newer Spate"),
        (lambda data: (STORED / "heat-version-1.checkpoint").read_bytes(), "from a run of heat"),
        (lambda data: with_record(data, b"gravity", struct.pack("d", 5)), "setting of gravity"),
        (lambda data: with_record(data, b"markers", struct.pack("d", 1e30)), "damaged"),
        (lambda data: with_record(data, b"starts", struct.pack("i", -5)), "damaged"),
        (lambda data: with_record(data, b"samples", struct.pack("q", 1 << 40)), "damaged"),
        (lambda data: with_record(data, b"velocity-y", b"\xff" * 800), "damaged"),
        (lambda data: with_record(data, b"pace", struct.pack("d", -1)), "damaged"),
    ],
)
def test_a_wrong_checkpoint_is_refused_and_kept(change, words):
    data = change((STORED / "ftm-version-1.checkpoint").read_bytes())
    Path("state").write_bytes(data)
    done = resume_ftm()
    assert done.returncode == 1 and words in done.stderr
    assert os.listdir() == ["state"] and Path("state").read_bytes() == data
