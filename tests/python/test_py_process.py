"""The package in a process: loading, threads, forks, signals and memory."""

import gc
import json
import multiprocessing
import os
import re
import signal
import sys
import sysconfig
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasters
import scipy.sparse
from scipy.io import wavfile
from signals import noise, packed
from test_ndvi_products import landsat

import spate
from support import ROOT, assert_same, load, make_clip, picture, run, save, sobel


def python(code, **options):
    return run(sys.executable, "-c", code, **options).stdout


def test_importing_loads_no_large_library():
    loaded = "print(open('/proc/self/maps').read())"
    maps = python(f"import spate; {loaded}")
    assert "libspate." in maps
    assert not [name for name in ("gdal", "fftw", "gstreamer", "avcodec", "numpy") if name in maps]
    maps = python(f"import spate; spate.spectrum([1.0] * 64, fft=16); {loaded}")
    assert "fftw" in maps and "gdal" not in maps


def test_the_command_and_the_plugins():
    script = Path(sysconfig.get_path("scripts")) / "spate"
    is_installed = sys.prefix in spate.__file__
    command = [script] if is_installed else [sys.executable, "-m", "spate"]
    image = picture(channels=1)
    run(*command, "run", "spatesobel", save("in.png", image), "out.png")
    assert_same(load("out.png"), sobel(image))
    assert spate.__version__ in run(*command, "--version").stdout
    plugin = Path(spate.plugin_path()) / "libgstspateimage.so"
    assert "spatesobel" in run("gst-inspect-1.0", plugin).stdout


def test_threads_call_at_once():
    images = [picture(64 + seed, 80, 1, seed=seed) for seed in range(8)] * 25
    shared = spate.Chain("sobel")
    with ThreadPoolExecutor(4) as pool:
        for function in spate.sobel, shared:
            for image, result in zip(images, pool.map(function, images), strict=True):
                assert_same(result, sobel(image))


def test_a_forked_child_can_work():
    image = picture(1024, 1024, 1)
    expected = spate.sobel(image, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(spate.sobel, [image], {"threads": 2}).get(60), expected)


def endless_solve():
    matrix = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (500_000, 500_000))
    kept, b = spate.Matrix(matrix), np.ones(500_000)
    return lambda: kept.solve(b)


def endless_batch():
    batch = np.broadcast_to(picture(1000, 1000, 1), (10**6, 1000, 1000))
    return lambda: spate.histogram(batch, bins=1)


def endless_plate():
    plate = spate.Plate(np.eye(32))
    return lambda: plate.step(10**15)


def endless_chain():
    return spate.HeatChain(run_time=1e9, replicas=1).run


def endless_earthquake():
    return lambda: spate.newmark(np.ones(10**6), 0.01, period=1, substeps=1000)


def endless_drawing():
    return lambda: spate.mandelbrot((2000, 2000), iterations=10**9, supersample=8)


@pytest.fixture
def ctrl_c():
    """A job in the background starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize(
    "make",
    [
        endless_solve,
        endless_batch,
        endless_plate,
        endless_chain,
        endless_earthquake,
        endless_drawing,
    ],
)
def test_ctrl_c_ends_long_work(make):
    """The signal comes from a Python thread, which runs only if the GIL is released."""
    work = make()
    timer = threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        try:
            timer.start()
            work()
        finally:
            timer.cancel()
    assert_same(spate.sobel(picture(channels=1)), sobel(picture(channels=1)))


def test_the_interpreter_may_end_while_a_thread_works():
    code = "threading.Thread(target=spate.Plate([[1]]).step, args=[10**15], daemon=True).start()"
    assert python(f"import spate, threading, time; {code}; time.sleep(0.15); print(1)") == "1\n"


def test_calls_keep_no_references():
    image, out = picture(dtype=np.uint16)[:, ::-1], np.empty((37, 53, 3), np.uint16)

    def work():
        spate.blur(image, out=out)
        spate.math(image, expr="r2 * k", second=image, values={"k": 1})
        spate.threshold(image, reports=[])
        spate.tensor([image], size=(4, 4), mean=[1, 2, 3])
        spate.Chain("blur ! sobel")(image)
        spate.spectrum(image[..., 0], fft=16)
        spate.knn(image[0])
        with pytest.raises(ValueError):
            spate.sobel(image, out=out)

    work()
    counts = sys.getrefcount(image), sys.getrefcount(out)
    tracemalloc.start()
    sizes = []
    for _ in range(3):
        for _ in range(100):
            work()
        gc.collect()
        sys._clear_type_cache()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 2400
    assert (sys.getrefcount(image), sys.getrefcount(out)) == counts


def test_the_samples_plot():
    pytest.importorskip("matplotlib")
    with spate.Writer("clip.mp4", 25) as writer:
        for seed in range(3):
            writer.write(picture(48, 64, seed=seed))
    ndvi = rasters.field()
    wavfile.write("tone.wav", 8192, np.sin(np.arange(50_000) * 2 * np.pi / 8))
    cases = {
        "video_tensors clip.mp4": "3 tensors of (3, 224, 224)",
        "field_ndvi field.tif": f"mean NDVI {ndvi.mean():.3f}",
        "recording_spectrum tone.wav": "peak at 1024 Hz",
    }
    # In one process, since matplotlib takes long to load.
    code = "import runpy, sys\n"
    for name, source in map(str.split, cases):
        code += f"sys.argv[1:] = {source!r}, '{name}.png'\n"
        code += f"runpy.run_path('{ROOT}/samples/{name}.py', run_name='__main__')\n"
    printed = python(code)
    for case, words in cases.items():
        assert words in printed and load(f"{case.split()[0]}.png").std() > 10


def test_the_manuals_examples():
    Path(landsat()[0]).rename("landsat-scene")
    rasters.field("scenes/field.tif")
    Path("samples").symlink_to(ROOT / "samples")
    ring = [[14, 45], [16, 45], [16, 47], [14, 47], [14, 45]]
    Path("plots.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    Path("capture_433.92M_250k.cu8").write_bytes(packed(noise(5000)))
    make_clip("clip.mp4", frames=3)
    names = {
        "image": picture(),
        "red": rasters.counts(1),
        "nir": rasters.counts(2),
        "samples": noise(8000).real,
        "matrix": scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (9, 9)),
        "ground": noise(99).real,
        "grid": np.eye(9),
        "b": np.ones(9),
        "points": np.random.default_rng(0).random((20, 2)),
    }
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(block, names)
    assert np.abs(names["residual"]).max() < 1e-7 and len(list(spate.frames("edges.mp4"))) == 3
