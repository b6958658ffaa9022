"""The files of each released version open whole: what they hold reaches the result."""

import hashlib
import struct
from pathlib import Path

import numpy as np
import pytest

from support import spate

STORED = Path(__file__).parent / "stored"
CASE = STORED / "version-1.case"
OPTIONS = {
    "ftm": ("--case", CASE),
    "heat": ("--particles", 4, "--replicas", 2, "--run-time", 8e4),
}


def test_the_files_never_change():
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(STORED.glob("*-1.*"))))
    assert digest.hexdigest()[:16] == "7f0acc58a0e2f779"


def settings(text):
    pairs = (line.split("#")[0].split("=") for line in text.splitlines())
    return {pair[0].strip(): pair[1].split() for pair in pairs if len(pair) == 2}


def test_every_key_of_a_case_survives():
    spate("ftm", "copy.case", "--case", CASE)
    assert settings(CASE.read_text()).items() <= settings(Path("copy.case").read_text()).items()


def resumed(command, data):
    Path("state").write_bytes(data + hashlib.sha256(data).digest())
    spate(command, "out.csv", *OPTIONS[command], "--checkpoint=state", "--overwrite")
    return np.genfromtxt("out.csv", delimiter=",")


@pytest.mark.parametrize(
    "command, record", [("ftm", "velocity-x"), ("ftm", "velocity-y"), ("heat", "tallies")]
)
def test_a_run_goes_on_from_the_stored_state_and_not_afresh(command, record):
    data = (STORED / f"{command}-version-1.checkpoint").read_bytes()[:-32]
    start = data.index(record.encode().ljust(24, b"\0")) + 32
    end = start + struct.unpack_from("<q", data, start - 8)[0]
    halved = (np.frombuffer(data[start:end]) / 2).tobytes()
    whole = resumed(command, data)
    changed = resumed(command, data[:start] + halved + data[end:])
    assert not np.allclose(changed, whole, rtol=1e-3, equal_nan=True)
