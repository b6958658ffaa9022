"""The elements that pass arrays. Needs no GDAL for Python."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy.ndimage import minimum_filter

from support import launch, launch_failure, load, picture, save

BANDS = np.random.default_rng(0).integers(1, 9000, (3, 600, 1100), np.uint16)
NDVI = (BANDS[2] - BANDS[0].astype(float)) / (BANDS[2] + BANDS[0])
SOURCE = "spaterastersrc location=a.tif"
TO_PNG = "videoconvert ! video/x-raw,format=RGBA ! pngenc ! filesink location=out.png"


@pytest.fixture(autouse=True)
def raster(in_scratch_folder):
    tifffile.imwrite(
        "a.tif", BANDS, tile=(256, 256), photometric="minisblack", planarconfig="separate"
    )


def failure(pipeline):
    return launch_failure(pipeline, "b.tif")


@pytest.mark.parametrize("format", ["RGB", "xBGR", "RGBA64_LE", "Y444"])
def test_video_from_a_converted_camera(format):
    frame = picture() // 2 + 100
    frame[0, 0] = 0
    save("frame.png", frame)
    done = launch(
        f"-m filesrc location=frame.png ! pngdec ! videoconvert ! video/x-raw,format={format}"
        " ! spatendvi BACKEND red=red nir=b post-messages=true ! filesink location=out.f32"
    )
    nir, red = frame[..., 0].astype(float), frame[..., 2]
    with np.errstate(all="ignore"):
        expected = (nir - red) / (nir + red)
    tolerance = 0.02 if format == "Y444" else 1e-6
    values = np.fromfile("out.f32", np.float32).reshape(red.shape)
    np.testing.assert_allclose(values.flat[1:], expected.flat[1:], atol=tolerance)
    assert np.isnan(values[0, 0])
    mean = float(re.search(r"mean=\(double\)([^,]+)", done.stdout)[1])
    assert mean == pytest.approx(np.nanmean(expected), abs=tolerance)


def test_each_frame_of_video_is_coloured():
    launch(
        "videotestsrc num-buffers=3 pattern=solid-color foreground-color=0xff2000e0"
        " ! video/x-raw,format=RGBx,width=33,height=7 ! spatendvi BACKEND red=1 nir=3"
        " ! spatecolormap BACKEND colors=grey min=0 max=1 ! filesink location=out.rgba"
    )
    frames = np.fromfile("out.rgba", np.uint8).reshape(3, 7, 33, 4)
    assert (frames == (191, 191, 191, 255)).all()


@pytest.mark.parametrize("max_size, factor", [(2048, 1), (300, 4)])
def test_a_scenes_windows_become_one_picture(max_size, factor):
    launch(
        f"{SOURCE} ! spatendvi BACKEND red=1 nir=3"
        " ! spatecolormap BACKEND colors=grey contrast=stretch low-percentile=20"
        f" max-size={max_size} ! {TO_PNG}"
    )
    low, high = np.percentile(NDVI, (20, 99.5))
    means = NDVI.reshape(600 // factor, factor, -1, factor).mean((1, 3))
    expected = np.clip((means - low) / (high - low), 0, 1) * 255
    assert abs(load("out.png")[..., 0] - expected).max() < 1.5


def test_a_raw_band_is_drawn_from_its_least_to_its_greatest():
    launch(f"{SOURCE} ! spatecolormap BACKEND ! {TO_PNG}")
    colours = load("out.png")[..., 2::-1]
    assert (colours[BANDS[0] == 1] == (0x44, 0x01, 0x54)).all()
    assert (colours[BANDS[0] == 8999] == (0xFD, 0xE7, 0x25)).all()


def test_plain_buffers_are_arrays_by_their_caps():
    BANDS.tofile("bands.raw")
    caps = "application/x-spate-array,type=uint16,bands=3,width=1100,height=600,framerate=0/1"
    tail = (
        f"! {caps} ! spatendvi BACKEND red=1 nir=3 ! spaterastersink location=b.tif compress=none"
    )
    assert "its caps need 3960000" in failure(f"filesrc location=bands.raw blocksize=4096 {tail}")
    launch(f"filesrc location=bands.raw blocksize={BANDS.nbytes} {tail}")
    np.testing.assert_allclose(tifffile.imread("b.tif"), NDVI, atol=1e-6)


def test_the_sink_spares_the_sources_file():
    assert "would overwrite an input" in failure(
        f"{SOURCE} ! spatendvi BACKEND red=1 nir=3 ! spaterastersink location=./a.tif"
    )
    assert np.array_equal(tifffile.imread("a.tif"), BANDS)


@pytest.mark.parametrize(
    "head, words",
    [
        (f"{SOURCE} ! spatendvi BACKEND", "with spatendvi's red and spatendvi's nir"),
        ("spaterastersrc location=none.tif ! spatendvi BACKEND", "none.tif: No such file"),
        ("spaterastersrc", "location is not set"),
        (f"{SOURCE} num-buffers=2", "the stream ended before the raster did"),
        ("videotestsrc ! spatendvi BACKEND red=red", "nir is not set"),
        (
            f"{SOURCE} ! tee name=t ! queue ! spatendvi BACKEND red=1 nir=3 ! fakesink"
            " t. ! queue ! spatendvi BACKEND red=2 nir=3",
            "its own spaterastersrc",
        ),
    ],
)
def test_failures_reach_the_bus(head, words):
    assert words in failure(f"{head} ! spaterastersink location=b.tif")
    assert not list(Path().glob(".spate*"))


def test_a_missing_raster_fails_the_state_change():
    assert "Failed to set pipeline to PAUSED" in failure(
        "spaterastersrc location=none.tif ! fakesink"
    )


def test_filters_gather_the_windows_of_every_band_and_keep_nodata():
    bands = BANDS.copy()
    bands[:, 250:300, 240:700] = 0
    tifffile.imwrite(
        "a.tif", bands, tile=(256, 256), photometric="minisblack", planarconfig="separate",
        extratags=[(42113, "s", 0, "0")],
    )  # fmt: skip
    launch(f"{SOURCE} ! spatemorph BACKEND mode=erode ! spaterastersink location=b.tif")
    eroded = minimum_filter(np.where(bands, bands, 65535), (1, 3, 3), mode="nearest")
    result = tifffile.imread("b.tif")
    planar = result if result.shape == bands.shape else result.transpose(2, 0, 1)
    assert np.array_equal(planar, eroded * (bands > 0))

    launch(f"{SOURCE} ! spatethreshold BACKEND level=4000 ! filesink location=out")
    mask = np.fromfile("out", np.float32, bands.size).reshape(bands.shape)
    assert np.array_equal(mask, np.where(bands, bands > 4000, np.nan), equal_nan=True)
