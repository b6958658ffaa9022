"""Every command in the README and docs/, on small files with the names that they use."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasters
import test_ndvi_products as products
from jobs import fill
from scipy.io import wavfile
from signals import noise, packed

from support import BUILD, ROOT, files_under, make_clip, picture, run, save, with_plugins

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_HARDWARE = re.compile(r"nvh264|compute-sanitizer|v4l2src|autovideosink")
# What is too long or too rude to run here, and the gate's file that runs it.
RUN_ELSEWHERE = {
    "scripts/demo": ".ci/run",
    "scripts/test": ".ci/run",
    "cpack": "tests/install/test_install.py",
    "sudo apt-get": "tests/install/test_install.py",
}
# Later flags win, so these shrink the long runs and change nothing else.
PRELUDE = """
set -euo pipefail
spate() {
    case "$1 ${2:-}" in
    mandelbrot*) command spate "$@" --size 16x16 --iterations 200 ;;
    ftm*.mp4) command spate "$@" --grid 64x128 --size 48x48 --end-time 0.01 --duration 0.2 ;;
    ftm*) command spate "$@" --grid 16x16 ;;
    heat*) command spate "$@" --run-time 50 ;;
    *) command spate "$@" ;;
    esac
}
rtl_sdr() { cat capture_433.92M_250k.cu8; }
"""


def commands_of(page):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))
    lines = blocks.replace("\\\n", "").splitlines()
    return [line for line in lines if line and not NEEDS_HARDWARE.search(line)]


def make_pictures():
    screen = np.full((48, 64, 3), (64, 192, 32), np.uint8)
    screen[16:32, 24:40] = 200
    for name in "portrait.jpg", "beach.jpg", "photo.jpg", "map.png", "photos/a.png", "bear.png":
        save(name, screen)
    save("bear-mask.png", (screen[..., 0] == 200) * np.uint8(255))
    save("lake.jpg", picture(300, 400))
    make_clip("clip.mp4", frames=3)


def make_rasters():
    landsat, _ = products.landsat()
    for name in "landsat-scene", "scenes/a", "LC08_L2SP_008059_20191201_20200825_02_T1":
        shutil.copytree(landsat, name)
    rasters.field("scene.tif")
    rasters.write("field.tif", *(rasters.counts(band) for band in range(5)))
    corners = "[[[14, 45], [16, 45], [16, 47], [14, 47], [14, 45]]]"
    Path("plots.geojson").write_text(f'{{"type": "Polygon", "coordinates": {corners}}}')


def make_recordings():
    Path("capture_433.92M_250k.cu8").write_bytes(packed(noise(50_000)))
    wavfile.write("song.wav", 48000, noise(50_000).real.astype("i2"))
    cards = {"BLOCSIZE": 1 << 22, "OBSNCHAN": 1, "NPOL": 4, "NBITS": 8, "TBIN": 1e-6}
    header = "".join(f"{key:8}= {value}".ljust(80) for key, value in cards.items())
    header += "OBSFREQ = 1400".ljust(80) + "OBSBW   = 1".ljust(80) + "END".ljust(80)
    Path("obs.raw").write_bytes(header.encode() + np.random.default_rng(0).bytes(1 << 22))


def make_numbers():
    points = np.random.default_rng(0).random((9, 2))
    np.savetxt("survey.xyz", points)
    np.savetxt("towns.csv", points, delimiter=",")
    np.save("farms.npy", points)
    Path("A.mtx").write_text("%%MatrixMarket matrix array real symmetric\n2 2\n4\n1\n3\n")
    np.save("x.npy", np.ones(2))
    Path("b.txt").write_text("1\n2\n")
    np.savetxt("elcentro.csv", np.transpose([np.arange(9) / 50, points[:, 0]]), delimiter=",")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for make in make_pictures, make_rasters, make_recordings, make_numbers:
            make()
        shutil.copy(ROOT / "samples/sobel_buffer.c", "app.c")
    return folder


@pytest.fixture
def as_a_user(monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}/bin", prepend=os.pathsep)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # tiny jobs, on a busy machine
    monkeypatch.setenv("HOME", os.getcwd())
    for name in "ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe":
        monkeypatch.setenv(f"OMPI_{name}", "1")


@pytest.mark.parametrize("page", filter(commands_of, PAGES), ids=lambda page: page.name)
def test_commands(page, inputs, as_a_user):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    Path("build").symlink_to(BUILD)
    for name in "include", "pipelines", "samples":
        Path(name).symlink_to(ROOT / name)
    script = PRELUDE
    for line in commands_of(page):
        if start := next(filter(line.startswith, RUN_ELSEWHERE), None):
            assert start.split()[-1] in (ROOT / RUN_ELSEWHERE[start]).read_text()
        else:
            script += f"{line}\n"
    with_plugins("bash", "-xc", script)


def test_the_slurm_script(as_a_user, monkeypatch):
    fill("sobel", "abc")
    job = (ROOT / "samples/slurm-job.sh", "sobel", "in", "out")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    array = {"ID": "2", "MIN": "1", "COUNT": "2"}
    run(*job, env=os.environ | {f"SLURM_ARRAY_TASK_{key}": value for key, value in array.items()})
    assert files_under("out") == ["b.png"]
    assert "2 done, 1 skipped" in run(*job).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_reference_pages_are_current():
    run(ROOT / "scripts/reference.py", "--check", env=os.environ | {"SPATE_BUILD": str(BUILD)})
