"""Each way to get Spate, used away from the checkout and with no build tree.

This installs and then removes system packages, so scripts/test leaves it to scripts/test-install.
"""

import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasters
from jobs import fill

from support import BUILD, ROOT, assert_same, load, picture, run, save, sobel

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
LIBRARIES = ("spate", "spate-geo", "spate-signal", "spate-solve")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path / "registry.bin"))
    monkeypatch.delenv("GST_PLUGIN_PATH", raising=False)
    Path("app").mkdir()
    for name in "tests/install/CMakeLists.txt", "samples/heated_plate.c", "samples/sobel_buffer.c":
        shutil.copy(ROOT / name, "app")


@contextlib.contextmanager
def without_the_build():
    hidden = BUILD.rename(f"{BUILD}-hidden")
    try:
        yield
    finally:
        hidden.rename(BUILD)


def check_pipeline():
    image = picture(48, 64, channels=1)
    image.tofile("in.gray")
    pipeline = (
        "filesrc location=in.gray ! rawvideoparse format=gray8 width=64 height=48"
        " ! spatesobel ! video/x-raw,format=GRAY8 ! filesink location=out.gray"
    )
    run("gst-launch-1.0", *pipeline.split())
    assert_same(np.fromfile("out.gray", np.uint8).reshape(48, 64), sobel(image))


def check_command(spate):
    """It finds its plugins and modules by itself."""
    image = picture(channels=1)
    run(spate, "run", "spatesobel", save("in.png", image), "out.png")
    assert_same(load("out.png"), sobel(image))
    expected = rasters.field()
    run(spate, "ndvi", "field.tif", "ndvi.tif")
    rasters.assert_close(rasters.read("ndvi.tif"), expected)


def check_development(*cmake_options, cc_options=()):
    run("cmake", "-G", "Ninja", "-S", "app", "-B", "app/build", *cmake_options)
    run("cmake", "--build", "app/build")
    assert "at 25.000" in run("app/build/app").stdout
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", *LIBRARIES).stdout)
    run("cc", "app/sobel_buffer.c", "-o", "sample", *flags, *cc_options)
    assert "##" in run("./sample").stdout


def test_a_prefix_that_is_then_moved(monkeypatch):
    run("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved here").absolute()
    lib = next(prefix.rglob("libspate.so")).parent
    with without_the_build():
        check_command(prefix / "bin/spate")
        monkeypatch.setenv("GST_PLUGIN_PATH", str(lib / "gstreamer-1.0"))
        monkeypatch.setenv("PKG_CONFIG_PATH", str(lib / "pkgconfig"))
        check_pipeline()
        check_development(f"-DCMAKE_PREFIX_PATH={prefix}", cc_options=[f"-Wl,-rpath,{lib}"])

    headers = "".join(path.read_text() for path in (prefix / "include/spate").glob("*.h"))
    exported = []
    for name in LIBRARIES:
        assert f"soname: [lib{name}.so.0]" in run("readelf", "-d", lib / f"lib{name}.so").stdout
        exported += run("nm", "-Dj", "--defined-only", lib / f"lib{name}.so").stdout.split()
    exported = [name for name in exported if not name.startswith("spate_private_")]
    assert sorted(exported) == sorted(re.findall(r"^SPATE_API [^(]*?(\w+)\(", headers, re.M))
    assert "mpi" not in run("readelf", "-d", prefix / "bin/spate").stdout
    assert (prefix / "include/spate/gst/tensor_meta.h").exists()
    for header in (prefix / "include/spate").glob("*.h"):
        for language in "c", "c++":
            run(
                "cc",
                "-fsyntax-only",
                "-Wall",
                "-Werror",
                f"-I{prefix}/include",
                "-x",
                language,
                header,
            )


def completions(line):
    """Bash makes a word of each = sign."""
    words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
    script = f"""
        source /usr/share/bash-completion/completions/spate
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_CWORD={len(words) - 1}
        COMP_WORDS=({shlex.join(words)})
        _spate spate {shlex.quote(words[-1])} && echo "${{COMPREPLY[@]}}"
    """
    return run("bash", "-c", script).stdout.split()


def test_debian_packages():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packages", timeout=600)
    packages = sorted(Path("packages").absolute().glob("*.deb"))
    names = [path.name.partition("_")[0] for path in packages]
    assert {"spate", "spate-dev", "spate-mpi"} <= set(names)
    run(*AS_ROOT, "apt-get", "install", "--yes", "--no-install-recommends", *packages)
    try:
        with without_the_build():
            check_command("/usr/bin/spate")
            check_pipeline()
            check_development()
            fill("sobel", "ab")
            mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2)
            assert "2 done" in run(*mpirun, "/usr/bin/spate-mpi", "sobel", "in", "out").stderr
        assert completions("spate s") == ["sobel", "spectrum", "spmv", "solve"]
        assert completions("spate sobel --thr") == ["--threshold", "--threads"]
        assert (
            completions("spate sobel --norm ") == completions("spate sobel --norm=") == ["l1", "l2"]
        )
        assert completions("spate sobel --quiet ph") == []
        # Container images tell dpkg to leave manuals out.
        run("dpkg-deb", "-x", packages[names.index("spate")], "unpacked")
        page = run("man", "--warnings", "-l", "unpacked/usr/share/man/man1/spate.1")
        assert "--mask-clouds" in page.stdout and page.stderr == ""
    finally:
        run(*AS_ROOT, "dpkg", "--purge", *names)


def test_fetch_content(monkeypatch):
    """Of the last commit."""
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
    options = (f"-DSPATE_URL={ROOT.as_uri()}", f"-DSPATE_TAG={commit}", "-DSPATE_CUDA=OFF")
    run("cmake", "-G", "Ninja", "-S", "app", "-B", "made", "-DCMAKE_INSTALL_LIBDIR=lib", *options)
    run("cmake", "--build", "made", timeout=900)
    run("cmake", "--install", "made", "--prefix", "prefix")
    shutil.rmtree("made")
    with without_the_build():
        assert "at 25.000" in run("prefix/bin/app").stdout
        check_command("prefix/bin/spate")
        assert "built without CUDA" in run("prefix/bin/spate", "info").stdout
        monkeypatch.setenv("GST_PLUGIN_PATH", "prefix/lib/gstreamer-1.0")
        check_pipeline()
