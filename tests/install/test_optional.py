"""Builds that lack some of the optional libraries."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import BUILD, ROOT, picture, run, save

HIDDEN = {"gdal", "fftw3f", "libavformat", "libheif", "libwebpmux"}


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visible = tmp_path / "pkgconfig"
    visible.mkdir()
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":"):
        for file in Path(folder).glob("*.pc"):
            if file.stem not in HIDDEN and not (visible / file.name).exists():
                shutil.copy(file, visible)
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(visible))
    monkeypatch.delenv("PKG_CONFIG_PATH", raising=False)
    hide = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("GIF", "MPI")]
    command = ["cmake", "-GNinja", "-S", ROOT, "-B", "build", "-DSPATE_CUDA=OFF", *hide]
    return lambda *flags: run(*command, *flags, check=False)


def test_each_missing_part_is_left_out_with_a_line(configure):
    result = configure()
    assert result.returncode == 0, result.stderr
    missing = re.findall("left out, because these were not found: (.*)", result.stdout)
    assert HIDDEN | {"giflib", "MPI"} <= set(re.findall(r"\w+", " ".join(missing)))
    targets = run("ninja", "-C", "build", "-t", "targets", "all").stdout
    built = set(re.findall(r"^lib/spate/([\w-]+)\.so:", targets, re.M))
    assert built == {"picture-exr", "picture-icc", "picture-jpeg2000", "picture-libav"}


def test_require_all_makes_that_an_error(configure):
    result = configure("-DSPATE_REQUIRE_ALL=ON")
    assert result.returncode != 0
    assert result.stderr.count("CMake Error") > len(HIDDEN) and "gdal" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ndvi a.png b.tif", "the ndvi subcommand"),
        ("spectrum a.png b.csv", "the spectrum subcommand"),
        ("sobel a.png b.webp", "support for WebP"),
        ("sobel a.bmp b.png", "support for BMP and PNM"),
        ("key f_%d.png b.mov", "support for video files"),
    ],
)
def test_the_command_says_what_was_left_out(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("bin")
    shutil.copy(BUILD / "bin/spate", "bin")
    shutil.copytree(BUILD / "lib", "lib", symlinks=True, ignore=shutil.ignore_patterns("spate"))
    for name in "a.png", "a.bmp", "f_1.png":
        save(name, picture())
    result = run("bin/spate", *arguments.split(), check=False)
    assert result.returncode == 1 and f"{words} was left out of this build" in result.stderr
    assert "warning" not in result.stderr and not list(Path().glob("b.*"))
    run("bin/spate", "sobel", "a.png", "b.png")
