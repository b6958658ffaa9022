"""Programs that were built against the released headers, on today's libraries."""

import re
import shlex
from pathlib import Path

import pytest

from support import BUILD, ROOT, full_size, run

RELEASE = "d1c1d16"
LIBRARIES = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lm"] + [
    f"-lspate{area}" for area in ("", "-geo", "-signal", "-solve")
]
pytestmark = full_size


@pytest.fixture
def release():
    if run("git", "-C", ROOT, "cat-file", "-e", RELEASE, check=False, failures=(128,)).returncode:
        pytest.skip("this copy of the source has no history")
    run("git", "-C", ROOT, "archive", "-o", Path("release.tar").absolute(), RELEASE)
    run("tar", "-xf", "release.tar")


def test_the_released_tests_pass(release):
    suites = [f"tests/image/{name}.c" for name in ("sobel", "levels", "colormap", "key", "scene")]
    suites += ["tests/geo/ndvi.c", "tests/solve/knn.c", "tests/signal/spectrometer.c"]
    suites += ["tests/signal/recording.c"]
    support = [f"tests/support/{name}.c" for name in ("backend", "canvas", "checker", "grid")]
    flags = ["-O1", "-D_GNU_SOURCE", "-Iinclude", "-Itests", "-Isrc"]
    flags += shlex.split(run("pkg-config", "--cflags", "--libs", "criterion", "glib-2.0").stdout)
    run("cc", *suites, *support, "-o", "released", *flags, *LIBRARIES)
    quick = run("./released", "--filter", "*/!(every_*|*large*|*billion*)").stderr
    tested, passing = re.search(r"Tested: (\d+) . Passing: (\d+)", quick).groups()
    assert int(passing) == int(tested) > 15


def layout(include):
    """The offset of every field and the value of every constant, from the debugging data."""
    headers = "".join(f"#include <spate/{path.name}>\n" for path in Path("include/spate").iterdir())
    Path("all.c").write_text(headers)
    run("cc", "-c", "-g", "-fno-eliminate-unused-debug-types", f"-I{include}", "all.c")
    found, parent = {}, ""
    for entry in run("readelf", "--debug-dump=info", "all.o").stdout.split("Abbrev Number")[1:]:
        name = re.search(r"DW_AT_name.*: (\w+)$", entry, re.M)
        place = re.search(r"DW_AT_(?:data_member_location|const_value) *: (\S+)", entry)
        if "_type)" in entry.splitlines()[0]:
            parent = name[1] if name else ""
        elif name and place and parent.startswith("spate_") and name[1] != "reserved":
            found[parent, name[1]] = place[1]
    return found


def test_no_field_has_moved_and_no_constant_changed(release):
    then, now = layout("include"), layout(ROOT / "include")
    assert len(then) > 400
    assert {key: now.get(key) for key in then} == then
