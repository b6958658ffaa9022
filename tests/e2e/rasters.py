"""Makes and reads rasters with GDAL, and gives NumPy's index."""

import json
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, osr

from support import files_under, spate

gdal.UseExceptions()

LEFT, TOP = 500_000, 5_100_000


def counts(seed, shape=(40, 60), low=1500, high=9000, dtype=np.uint16):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def write(path, *bands, names=(), nodata=None, pixel=10, left=LEFT, epsg=32633, **creation):
    """`edit` gets the dataset before it is saved; other keywords are creation options."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(bands[0].dtype)
    dataset = gdal.GetDriverByName("MEM").Create("", *bands[0].shape[::-1], len(bands), kind)
    if pixel:
        dataset.SetGeoTransform((left, pixel, 0, TOP, 0, -pixel))
        dataset.SetProjection(osr.GetUserInputAsWKT(f"EPSG:{epsg}"))
    for number, samples in enumerate(bands, 1):
        band = dataset.GetRasterBand(number)
        band.WriteArray(samples)
        band.SetDescription(names[number - 1] if names else "")
        if nodata is not None:
            band.SetNoDataValue(nodata)
    creation.pop("edit", lambda _: None)(dataset)

    driver = {".jp2": "JP2OpenJPEG", ".bsq": "ENVI"}.get(Path(path).suffix, "GTiff")
    if driver == "JP2OpenJPEG":
        creation.update(REVERSIBLE="YES", QUALITY=100)
    options = [f"{key}={value}" for key, value in creation.items()]
    with_mask = gdal.GetConfigOption("GDAL_TIFF_INTERNAL_MASK")
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", "YES")
    gdal.GetDriverByName(driver).CreateCopy(str(path), dataset, options=options)
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", with_mask)
    return Path(path)


def field(path="field.tif", shape=(40, 60), **options):
    """A raster that needs no flags. Returns its NDVI."""
    red, nir = counts(1, shape), counts(2, shape)
    write(path, red, nir, names=("red", "nir"), **options)
    return difference(nir, red)


def read(path):
    return gdal.Open(str(path)).ReadAsArray()


def difference(a, b, scale=1, offset=0, hidden=False):
    a, b = (band.astype(float) * scale + offset for band in (a, b))
    with np.errstate(all="ignore"):
        return np.where((a > 0) & (b > 0) & ~np.asarray(hidden), (a - b) / (a + b), np.nan)


def assert_close(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def check(source, expected, *flags):
    """Returns the JSON line."""
    line = json.loads(spate("ndvi", source, "result.tif", "--json", "--overwrite", *flags).stdout)
    assert_close(read("result.tif"), expected)
    assert line["valid"] == np.isfinite(expected).sum()
    return line


def refused(source, *flags, status=1, out="refused/result.tif"):
    """Returns the messages, having checked that nothing was left."""
    done = spate("ndvi", source, out, *flags, check=False)
    assert done.returncode == status, done.stderr
    assert files_under("refused") == []
    return done.stderr
