"""Raw frames, made from known reflectance by each maker's model run backwards."""

import base64
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from cameras import ASCII, LONG, M3M, RATIONAL, SHORT, frame
from osgeo import gdal
from rasters import assert_close, check, difference, read, refused

from support import files_under, launch, spate

Y, X = np.mgrid[:40, :60]
RADIUS = np.hypot(X - 31, Y - 18)
RADIAL = (-2e-3, -1e-4, 1e-6)
FALLOFF = 1 + np.polyval((*RADIAL[::-1], 0), RADIUS)
RANDOM = np.random.default_rng(0)
RED, NIR = RANDOM.uniform(0.03, 0.1, X.shape), RANDOM.uniform(0.3, 0.6, X.shape)


def assert_right(source, *flags, expected=None):
    """To within the rounding of the counts."""
    done = spate("ndvi", source, "result.tif", "--overwrite", *flags)
    assert_close(read("result.tif"), difference(NIR, RED) if expected is None else expected, 3e-4)
    return done.stderr


def dji(path, band, shift=(0, 0), **changes):
    reflectance, micros, gain, adjustment, sun = {
        "Red": (RED, 2400, 2.5, 0.6, 9000),
        "NIR": (NIR, 700, 1.25, 1.002, 6000),
    }[band]
    reflectance = np.roll(reflectance, shift, (1, 0))
    samples = 3200 + 4 * reflectance * sun / adjustment * gain * micros / 1e3 / FALLOFF
    tags = {
        "BandName": band,
        "BlackLevel": 3200,
        "ExposureTime": micros,
        "SensorGain": gain,
        "SensorGainAdjustment": adjustment,
        "Irradiance": sun,
        "VignettingData": ", ".join(map(str, RADIAL)),
        "CalibratedOpticalCenterX": 31,
        "CalibratedOpticalCenterY": 18,
        "CaptureUUID": "1",
    } | changes
    xmp = {f"drone-dji:{key}": value for key, value in tags.items()}
    frame(path, samples, xmp, black=3200 if "BlackLevel" in changes else None)


def test_dji_mavic_3m_by_command_element_and_archive():
    dji(M3M.format("R"), "Red")
    dji(M3M.format("NIR"), "NIR")
    assert "warning" not in assert_right("in")
    launch("spaterastersrc location=in ! spatendvi BACKEND ! spaterastersink location=b.tif")
    assert np.array_equal(read("b.tif"), read("result.tif"))
    assert_right(shutil.make_archive("flight", "zip", "in"))
    assert "; give --scale" in refused("in", "--index", "savi")
    gdal.BuildVRT("a.vrt", [M3M.format("R"), M3M.format("NIR")], separate=True)
    assert "stacks raw frames" in refused("a.vrt")


def test_dji_p4_multispectral_and_frames_that_were_renamed():
    for capture in "01", "02":
        dji(f"in/DJI_0{capture}3.TIF", "Red", BlackLevel=None, CaptureUUID=capture)
        dji(f"in/DJI_0{capture}5.TIF", "NIR", BlackLevel=None, CaptureUUID=capture)
    spate("ndvi", "in", "out")
    assert files_under("out") == ["DJI_001.tif", "DJI_002.tif"]
    assert_right("in/DJI_0013.TIF")
    Path("in/DJI_0013.TIF").rename("in/a.tif")
    assert_right("in", "--red", "a.tif", "--nir", "DJI_0015.TIF")
    Path("in/a.tif").rename("in/DJI_0023.TIF")
    assert "different captures" in refused("in/DJI_0023.TIF")


def test_a_p4_multispectrals_lenses_are_aligned_by_their_tags():
    offsets = {"RelativeOpticalCenterX": -5, "RelativeOpticalCenterY": 3}
    dji("in/DJI_0013.TIF", "Red", (-5, 3), **offsets)
    dji("in/DJI_0015.TIF", "NIR", RelativeOpticalCenterX=0, RelativeOpticalCenterY=0)
    assert_right("in", expected=np.where((X >= 5) & (Y < 37), difference(NIR, RED), np.nan))


def test_a_band_that_the_index_does_not_use_is_mentioned():
    dji(M3M.format("R"), "Red")
    dji(M3M.format("NIR"), "NIR")
    assert "--red-edge has no effect on ndvi" in assert_right("in", "--red-edge", 2)


def test_a_capture_that_lacks_a_band_fails_in_a_batch():
    dji(M3M.format("R"), "Red")
    assert "cannot tell which band is nir" in refused("in", out="refused/")


def test_a_sun_sensor_that_failed_is_used_for_no_band():
    dji(M3M.format("R"), "Red", LS_status=0)
    dji(M3M.format("NIR"), "NIR")
    assert "no reading" in assert_right("in", expected=difference(NIR * 6, RED * 9))


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"ExposureTime": None}, "no exposure"),
        ({"ExposureTime": 0}, "no exposure"),
        ({"SensorGain": "x"}, "no gain"),
        ({"VignettingData": "1, x"}, "no whole vignetting"),
    ],
)
def test_frames_that_lack_a_tag_are_refused(changes, words):
    dji(M3M.format("R"), "Red", **changes)
    dji(M3M.format("NIR"), "NIR")
    assert words in refused("in")


@pytest.mark.parametrize(
    "names",
    [
        ("DJI_20240101120000_0001_MS_R", "DJI_20240101120000_0001_MS_NIR"),
        ("IMG_0001_3", "IMG_0001_4"),
        ("IMG_180413_080658_0000_RED", "IMG_180413_080658_0000_NIR"),
    ],
)
def test_frames_that_were_stripped_of_their_tags_are_refused(names):
    Path("in").mkdir()
    red, nir = (np.uint16(band * 30000) for band in (RED, NIR))
    for name, samples in zip(names, (red, nir), strict=True):
        tifffile.imwrite(f"in/{name}.tif", samples)
    assert "records no exposure" in refused("in")
    check("in", difference(nir, red), "--scale", 1, "--offset", 0)


# The sun was then 50.128 degrees from the zenith, at an azimuth of 194.34: the example of Reda and
# Andreas, Solar Position Algorithm for Solar Radiation Applications.
WHEN = "2003:10:17 19:30:30"
WHERE = {
    1: (ASCII, "N"),
    2: (RATIONAL, (39.742476, 0, 0)),
    3: (ASCII, "W"),
    4: (RATIONAL, (105.1786, 0, 0)),
}
ZENITH, AZIMUTH = np.radians(50.128), np.radians(194.34)


def micasense(number, band, reflectance, sensor, **options):
    seconds, iso, a, level = {
        "Red": (0.0012, 200, (2.6e-4, 8e-7, -1e-3), 0.7),
        "NIR": (0.0010, 100, (1.4e-4, 6e-7, 2e-3), 0.4),
    }[band[:3]]
    signal = reflectance * level / np.pi * iso / 100 * seconds / a[0] * 2**16
    samples = 4800 + signal * FALLOFF * (1 + a[1] * Y / seconds - a[2] * Y)
    xmp = {
        "Camera:BandName": band,
        "MicaSense:RadiometricCalibration": a,
        "Camera:VignettingCenter": (31, 18),
        "Camera:VignettingPolynomial": RADIAL,
    }
    xmp |= {f"DLS:{key}": value for key, value in sensor(level).items()}
    exif = {33434: (RATIONAL, (seconds,)), 34867: (LONG, iso), 36867: (ASCII, WHEN)}
    frame(f"in/IMG_0001_{number}.tif", samples, xmp, exif, WHERE, 4800, **options)


def first_sensor(level):
    """It faces the sun, so that light meets both of its layers square on."""
    passed = (1 - (0.599723 / 2.600277) ** 2) * (1 - (0.22 / 2.98) ** 2)
    reading = level / (np.cos(ZENITH) + 1 / 6) * (1 + 1 / 6) * passed
    return {"SpectralIrradiance": reading, "Yaw": AZIMUTH, "Pitch": -ZENITH, "Roll": 0}


def second_sensor(level):
    return {"HorizontalIrradiance": 100 * level, "SpectralIrradiance": 1}


def second_sensor_with_its_fault(level):
    direct = 80 * level / np.cos(ZENITH)
    return {
        "HorizontalIrradiance": 9,
        "DirectIrradiance": direct,
        "ScatteredIrradiance": 20 * level,
    }


@pytest.mark.parametrize(
    "sensor, software",
    [
        (first_sensor, "v2.1.2"),
        (second_sensor, "v5.1.10"),
        (second_sensor_with_its_fault, "v5.1.6"),
    ],
)
def test_micasense_gives_true_reflectance(sensor, software):
    for number, band, reflectance in (3, "Red", RED), (4, "NIR", NIR):
        micasense(number, band, reflectance, sensor, model="RedEdge-M", software=software)
    assert_right("in/IMG_0001_4.tif")
    assert_right("in", "--index", "savi", expected=1.5 * (NIR - RED) / (NIR + RED + 0.5))


def test_micasense_bands_go_by_their_tags_and_saturation_has_no_value():
    nir = NIR.copy()
    micasense(3, "Red-650", NIR / 8, second_sensor)
    micasense(8, "Red", RED, second_sensor)
    micasense(4, "NIR", nir, second_sensor)
    samples = tifffile.memmap("in/IMG_0001_4.tif")
    samples[0], nir[0] = 65520, np.nan
    samples.flush()
    assert_right("in", expected=difference(nir, RED))
    assert "cannot tell which band is green" in refused("in", "--index", "gndvi")


def test_parrot_sequoia():
    falloff = 0.8 + 0.5 * X / 60 - 0.5 * (X / 60) ** 2 + 0.1 * X / 60 * Y / 40
    for band, reflectance, seconds, sun, sensitivity, gain in (
        ("RED", RED, 0.0009, 20, 380, 2),
        ("NIR", NIR, 0.0003, 12, 650, 1),
    ):
        rates = {0: 30, 1: 700, 2: 11900}
        count = round(sun * sensitivity * 0.9 * rates[gain] / 700 / (10 if gain == 2 else 1))
        reading = struct.pack("<Q4H3f", 0, count, 7, gain, 10 if gain == 2 else 100, 0, 0, 0)
        xmp = {
            "Camera:SensorModel": ("280652.5,4863.1,2764.2",),
            "Camera:VignettingPolynomial2DName": ("0,0,1,0,2,0,1,1",),
            "Camera:VignettingPolynomial2D": ("0.8,0.5,-0.5,0.1",),
            "Camera:IrradianceList": base64.b64encode(reading * 3).decode(),
            "Camera:IrradianceCalibrationMeasurement": ",".join(
                f"{index},600,{rate},1" for index, rate in rates.items()
            ),
            "Camera:IrradianceCalibrationMeasurementGolden": f"1,600,{700 / 0.9},1",
            "Camera:IrradianceSensitivitiesGolden": f"{sensitivity},1",
        }
        samples = (
            4863.1 + reflectance * sun * (280652.5 * seconds * 100 + 2764.2) / 2.2**2 * falloff
        )
        exif = {33434: (RATIONAL, (seconds,)), 33437: (RATIONAL, (2.2,)), 34855: (SHORT, 100)}
        frame(f"in/IMG_180413_080658_0000_{band}.TIF", samples, xmp, exif)
    assert_right("in")
