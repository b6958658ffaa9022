"""The programs in samples/ that embed Spate in an application."""

import pytest

from support import BUILD, ROOT, run, with_plugins


def test_appsrc_appsink_a_property_and_the_bus():
    lines = with_plugins(BUILD / "bin/sample-app-keyer").stdout.splitlines()
    corners = [line.split()[-1] for line in lines if line.startswith("frame")]
    assert corners == ["#ffffff"] * 3 + ["#0000ff"] * 3
    assert lines.count("screen #20c040") == 6


def test_python():
    lines = with_plugins(ROOT / "samples/find_tone.py", 1230).stdout.splitlines()
    assert lines == [f"{half / 2} s: 1230 Hz" for half in range(5)]


@pytest.mark.cuda_only
def test_own_pointers_and_stream():
    """A step of 50 has a gradient of 4 * 50 on either side."""
    assert run(BUILD / "bin/sample-own-stream").stdout == "200 at x = 99\n200 at x = 100\n"
