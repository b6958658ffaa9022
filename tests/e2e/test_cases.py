"""Case files, as people save them and as they get them wrong."""

import os
from pathlib import Path

import pytest

from support import ROOT, spate

SHORT = ("--grid", "40x80", "--end-time", 0.04)
BUBBLE = (ROOT / "cases/rising-bubble-1.case").read_text()


def result(case):
    spate("ftm", "out.csv", "--overwrite", "--case", case, *SHORT)
    return Path("out.csv").read_text()


@pytest.mark.parametrize("file", sorted(ROOT.glob("cases/*.case")), ids=lambda file: file.stem)
def test_a_name_its_file_and_a_copy_are_one_case(file):
    spate("ftm", "copy.case", "--case", file.stem)
    assert result(file.stem) == result(file) == result("copy.case")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + BUBBLE.replace("\n", "\r\n"),
        BUBBLE.replace("\n", "\r"),
        BUBBLE.replace(" ", "\u00a0"),
        BUBBLE.upper().replace("-", "_").replace(" = ", ":\t").rstrip(),
        BUBBLE.replace("0.5 0.5 0.25", "+.5, 5e-1, 0.250").replace("version = 1", ""),
        "\n".join(reversed(BUBBLE.splitlines())),
    ],
)
def test_the_way_it_was_saved_does_not_matter(text):
    Path("mine.case").write_bytes(text.encode())
    assert result("mine.case") == result("rising-bubble-1")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "version = 2", "line 2: version is 2"),
        ("gravity", "gravty", "no key 'gravty'"),
        ("0.98", "0,98", "with a point"),
        ("0.98", "nan", "gravity has 'nan'"),
        ("width = 1", "", "width is not set"),
        ("width = 1", "width = 1\nwidth = 2", "width is given twice"),
        ("inner-density = 100", "inner-density = -1", "inner-density is -1"),
        ("inner-density = 100", "inner-density = 1e-4", "may differ 100000 times"),
        ("outer-viscosity = 10", "outer-viscosity = 1e15", "viscosity allows steps of only"),
        ("24.5", "-1", "surface-tension is -1"),
        ("left = free-slip", "left = periodic", "left and right must both"),
        ("left = free-slip", "left = open", "no-slip, free-slip, periodic"),
        ("128x256", "4x8", "8 or more"),
        ("128x256", "1024x64", "a cell's sides"),
        ("128x256", "16384x32768", "past the limit"),
        ("interval = 0.01", "interval = 1e-9", "past the limit"),
        ("interval = 0.01", "time-step = 0.01", "time-step is 0.01, but surface-tension"),
        ("0.5 0.5 0.25", "0.5 0.5", "2 numbers"),
        ("0.5 0.5 0.25", "0.9 0.5 0.25", "bubble 1 lies past the right wall"),
        ("0.5 0.5 0.25", "0.5 0.5 0.001", "make the grid finer"),
        ("0.5 0.5 0.25", "0.5 0.5 0.25 1 0.1", "mode of 1"),
        ("0.5 0.5 0.25", "0.5 0.5 0.25\nbubble = 0.5 0.9 0.2", "bubbles 1 and 2 overlap"),
        ("bubble = 0.5", "# 0.5", "bubble"),
    ],
)
def test_a_wrong_setting_is_named(old, new, words):
    Path("mine.case").write_text(BUBBLE.replace(old, new))
    done = spate("ftm", "out.csv", "--case", "mine.case", check=False, timeout=20)
    assert done.returncode == 1 and words in done.stderr
    assert os.listdir() == ["mine.case"]


def test_a_case_is_never_overwritten():
    Path("mine.case").write_text(BUBBLE)
    done = spate("ftm", "mine.case", "--case", "mine.case", "--overwrite", check=False)
    assert "overwrite an input" in done.stderr and Path("mine.case").read_text() == BUBBLE
