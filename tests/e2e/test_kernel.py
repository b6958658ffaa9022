"""The C samples against NumPy, and a user's file from the command line to the result."""

import json
import os
import platform
import signal
from pathlib import Path

import numpy as np
import pictures  # noqa: F401  (lets OpenCV write EXR)
import pytest
import rasters
from clips import ffmpeg, pattern, streams
from osgeo import gdal
from scipy import ndimage

from support import (
    BACKEND,
    ROOT,
    assert_same,
    launch,
    launch_failure,
    load,
    make_clip,
    picture,
    records,
    save,
    spate,
    video_frames,
)

SAMPLES = ROOT / "samples/kernels"
GRID = np.random.default_rng(0).normal(size=(23, 37)).astype(np.float32)


def kernel(source, *arguments, **options):
    return spate("kernel", "--source", source, *arguments, **options)


def on_grid(name, *flags, grid=GRID):
    np.save("in.npy", grid)
    done = kernel(SAMPLES / name, "in.npy", "out.npy", "--json", *flags)
    return np.load("out.npy"), records(done)["in.npy"]


def test_the_stencil():
    expected = GRID.astype(float)
    for _ in range(8):
        expected += 0.1 * ndimage.laplace(expected, mode="nearest")
    actual, _ = on_grid("diffuse.c", "--values", "steps=4", "--values", "rate=0.1")
    assert actual.dtype == np.float32 and np.allclose(actual, expected, atol=1e-6)


def test_the_matrix_product():
    whole = (9 * GRID).astype(np.int16)
    assert_same(on_grid("gram.c", grid=whole)[0], (whole.T.astype(int) @ whole).astype(np.float32))


def test_the_reductions():
    actual, record = on_grid("stretch.c")
    assert np.allclose(actual, (GRID - GRID.min()) / np.ptp(GRID), atol=1e-6)
    assert (record["least"], record["greatest"]) == (GRID.min(), GRID.max())
    assert record["mean"] == pytest.approx(GRID.mean(dtype=float), abs=1e-12)


def rippled(image, time):
    height, width = image.shape[:2]
    y, x = np.mgrid[:height, :width]
    dx, dy = x - width / 2, y - height / 2
    distance = np.hypot(dx, dy) + 1
    push = 6 * np.sin(2 * np.pi * (distance / 60 - time)) / distance
    places = [np.clip(y + dy * push, 0, height - 1), np.clip(x + dx * push, 0, width - 1)]
    planes = np.moveaxis(image, 2, 0).astype(float)
    return np.dstack([ndimage.map_coordinates(plane, places, order=1) for plane in planes])


def test_the_video_effect_keeps_alpha():
    image = picture(channels=4)
    kernel(SAMPLES / "ripple.c", save("in.png", image), "out.png")
    assert abs(load("out.png")[..., :3] - rippled(image[..., :3], 0)).max() < 0.51
    assert_same(load("out.png")[..., 3], image[..., 3])


def test_the_video_effect_follows_the_time():
    make_clip("in.mp4", frames=8, size="width=96,height=64", sound=None)
    kernel(SAMPLES / "ripple.c", "in.mp4", "out.mkv", "--codec", "ffv1")
    before, after = video_frames("in.mp4")[7], video_frames("out.mkv")[7]
    now, start = (abs(after - rippled(before, time)).mean() for time in (7 / 25, 0))
    assert now < start / 3


def test_a_raster_keeps_its_place_and_its_nodata():
    band = np.arange(600 * 40, dtype=np.uint16).reshape(600, 40)
    rasters.write("in.tif", band, nodata=0)
    launch(
        f"spaterastersrc location=in.tif ! spatekernel BACKEND source={SAMPLES}/stretch.c"
        " ! spaterastersink location=out.tif"
    )
    before, after = gdal.Open("in.tif"), gdal.Open("out.tif")
    expected = np.where(band, (band - 1.0) / (band.max() - 1), np.nan)
    assert np.allclose(after.ReadAsArray(), expected, equal_nan=True)
    assert np.isnan(after.GetRasterBand(1).GetNoDataValue())
    assert after.GetGeoTransform() == before.GetGeoTransform()


def test_light_past_white_is_not_lost_quietly():
    save("in.exr", np.full((8, 8, 3), 4, np.float32))
    done = kernel(SAMPLES / "ripple.c", "in.exr", "out.exr", check=False)
    assert done.returncode == 1 and "light past white" in done.stderr


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_as_people_save_it(ending):
    source = ROOT / "tests/ops/kernel_language.txt"
    odd = Path('my "filter"; 100%.c')
    odd.write_bytes(("\ufeff" + source.read_text().rstrip().replace("\n", ending)).encode())
    assert kernel(odd, "--print-cuda").stdout == kernel(source, "--print-cuda").stdout


def test_an_edit_makes_the_output_stale():
    source = Path("a.c")
    source.write_text((SAMPLES / "gram.c").read_text())
    np.save("in.npy", GRID)
    kernel(source, "in.npy", "out.npy")
    first = np.load("out.npy")
    source.write_text(source.read_text().replace("= sum;", "= -sum;"))
    kernel(source, "in.npy", "out.npy", "--update")
    assert_same(np.load("out.npy"), -first)


def test_the_translation_is_printed():
    text = kernel(SAMPLES / "diffuse.c", "--print-cuda").stdout
    assert text.count("__global__") == 3 and "__device__ static float spread(" in text


def test_a_mistake_shows_its_line():
    Path("a.c").write_text((SAMPLES / "gram.c").read_text().replace("* in[k][j]", "% in[k][j]"))
    done = kernel("a.c", save("in.png", picture()), "out.png", check=False)
    assert done.returncode == 2
    shown = launch_failure("videotestsrc ! spatekernel source=a.c ! filesink location=b", "out.png")
    for text in done.stderr, shown:
        assert "a.c:11:33: invalid operands" in text and "sum += in[k][i] % in[k][j];" in text


def each_pixel(statement, out="float out[height][width]"):
    Path("a.c").write_text(
        "#include <math.h>\n"
        f"void kernel(int width, int height, const float in[height][width], {out}) {{\n"
        "#pragma omp parallel for collapse(2)\n"
        f"for (int y = 0; y < height; y++) for (int x = 0; x < width; x++) {statement}; }}"
    )


EITHER_WAY = pytest.mark.parametrize(
    "command", [("kernel", "--source", "a.c"), ("run", "spatekernel source=a.c")]
)


@EITHER_WAY
def test_a_geotiff_read_as_a_picture_gains_no_data(command):
    band = rasters.counts(1, (6, 6), 1, 256, np.uint8)
    rasters.write("whole.tif", band, nodata=0)
    rasters.write("hidden.tif", band, band, band, band // 128 * 255, ALPHA="YES")
    rasters.write("holed.tif", band, nodata=int(band[2, 2]))
    each_pixel("out[x][y] = in[y][x] * 255 + 0.5f", "unsigned char out[width][height]")
    for name in "holed.tif", "hidden.tif":
        said = spate(*command, name, "out.tif", check=False).stderr
        assert "nodata would count as data" in said and "spaterastersrc" in said
    assert "--strip-metadata" in spate(*command, "whole.tif", "out.tif", check=False).stderr
    spate(*command, "whole.tif", "out.tif", "--strip-metadata")
    assert_same(rasters.read("out.tif"), band.T)


@EITHER_WAY
def test_nan_does_not_become_a_geotiffs_data(command):
    rasters.write("in.tif", rasters.counts(1, (200, 100)))
    each_pixel("out[y][x] = x + y == 298 ? NAN : in[y][x]")
    done = spate(*command, "in.tif", "out.tif", check=False)
    if command[0] == "run":
        assert done.returncode == 1 and "NaN, which would become data" in done.stderr
        return
    expected = rasters.read("in.tif")
    expected[-1, -1] = gdal.Info("out.tif", format="json")["bands"][0]["noDataValue"]
    assert_same(rasters.read("out.tif"), expected)
    Path("a.c").write_text(Path("a.c").read_text().replace("const float", "const unsigned char"))
    assert "NaN, which would" in spate(*command, "in.tif", "bytes.tif", check=False).stderr


COLOR_KERNEL = """#include <math.h>
void kernel(int width, int height, const float in[height][width][3], float out[height][width][3],
            double *mean)
{
    double sum = 0, count = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum, count)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            for (int c = 0; c < 3; c++)
                out[y][x][c] = 1 - fmaxf(in[y][x][c], 0);
            if (!isnan(in[y][x][1])) {
                sum += in[y][x][1];
                count++;
            }
        }
    *mean = sum / count;
}"""


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_color_kernel_keeps_nodata(dtype):
    white = np.iinfo(dtype).max
    bands = np.stack([rasters.counts(seed, (9, 7), 1, white, dtype) for seed in range(3)])
    bands[:, :2] = bands[1, 5, 5] = 0
    rasters.write("in.tif", *bands, nodata=0, PHOTOMETRIC="RGB")
    Path("a.c").write_text(COLOR_KERNEL)
    record = json.loads(spate("kernel", "in.tif", "out.tif", "--source=a.c", "--json").stdout)
    assert record["mean"] == pytest.approx(bands[1][bands[1] > 0].mean() / white)
    assert np.array_equal(rasters.read("out.tif"), np.where(bands, white - bands, 0))
    assert gdal.Info("out.tif", format="json")["bands"][0]["noDataValue"] == 0

    alpha = np.where(bands[0], white, 0).astype(dtype)
    rasters.write("alpha.tif", *bands, alpha, PHOTOMETRIC="RGB", ALPHA="YES")
    record = json.loads(spate("kernel", "alpha.tif", "b.tif", "--source=a.c", "--json").stdout)
    assert record["mean"] == pytest.approx(bands[1, 2:].mean() / white)
    assert np.array_equal(rasters.read("b.tif")[:, 2:], [*(white - bands[:, 2:]), alpha[2:]])
    assert not rasters.read("b.tif")[3, :2].any()

    each_pixel("out[y][x] = in[y][x]")
    spate("kernel", "in.tif", "grey.tif", "--source=a.c")
    luma = np.tensordot([0.2126, 0.7152, 0.0722], bands, 1) * bands.all(0)
    assert np.abs(rasters.read("grey.tif") - luma).max() < 0.51


@EITHER_WAY
@pytest.mark.parametrize("statement", ["out[y + 999999999][x] = 1", "out[y][x] = x / (width - 53)"])
@pytest.mark.skipif(BACKEND != "cpu" or platform.machine() != "x86_64", reason="it may not crash")
def test_a_crash_leaves_no_partial_file(command, statement):
    each_pixel(statement)
    save("in.png", picture(37, 53))
    crashes = -signal.SIGSEGV, -signal.SIGFPE
    done = spate(*command, "in.png", "out.png", check=False, failures=crashes)
    assert "the kernel crashed" in done.stderr and sorted(os.listdir()) == ["a.c", "in.png"]


def test_a_local_array_that_would_overflow_the_stack_is_refused():
    each_pixel("{ float t[9000000] = {1}; t[x] = y; out[y][x] = t[(int)in[y][x]]; }")
    done = spate("kernel", save("in.png", picture()), "out.png", "--source=a.c", check=False)
    assert "a.c:" in done.stderr and "larger than 524288" in done.stderr


@EITHER_WAY
def test_fields_are_not_moved_as_frames(command):
    ffmpeg(f"{pattern(0.2)} -vf setfield=tff -pix_fmt yuv420p -c:v ffv1 -field_order tt in.mkv")
    each_pixel("out[y][x] = in[height - 1 - y][x]")
    assert "deinterlaced" in spate(*command, "in.mkv", "out.mkv", "--codec=ffv1").stderr
    assert streams("out.mkv")[0]["field_order"] == "progressive"


@EITHER_WAY
def test_each_frame_has_its_results(command):
    Path("a.c").write_text((SAMPLES / "stretch.c").read_text())
    frames = [picture(channels=1, seed=seed) // (1 + seed) for seed in range(5)]
    for number, frame in enumerate(frames):
        save(f"in{number}.png", frame)
    (record,) = records(spate(*command, "in%d.png", "out.mkv", "--codec=ffv1", "--json")).values()
    means = [each["mean"] for each in record["results"]]
    assert means == pytest.approx([frame.mean() / 255 for frame in frames], abs=1e-6)


def test_the_manuals_histogram():
    manual = (ROOT / "docs/kernel.md").read_text().split("### Tables and histograms")[1]
    Path("a.c").write_text(manual.split("```")[1].removeprefix("c"))
    image = picture(channels=1) // 3
    kernel("a.c", save("in.png", image), "out.png")
    table = 255 * np.bincount(image.ravel()).cumsum() // image.size
    assert_same(load("out.png"), table[image].astype(np.uint8))
