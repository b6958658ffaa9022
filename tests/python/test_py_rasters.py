"""Statistics, zones, plain rasters and catalogs, against NumPy and GDAL."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasters
from osgeo import osr

import spate


def figures_of(values):
    valid = values[np.isfinite(values)].astype(float)
    figures = {"pixels": values.size, "valid": valid.size, "deviation": valid.std()}
    figures |= {"mean": valid.mean(), "min": valid.min(), "max": valid.max()}
    return figures | {f"p{n}": np.percentile(valid, n) for n in (2, 10, 25, 50, 75, 90, 98)}


def test_statistics():
    values = np.random.default_rng(0).normal(0, 3, (2, 30, 40)).astype(np.float32)[:, ::-1]
    values[0, :3] = [[np.nan], [np.inf], [-np.inf]]
    assert spate.statistics(values) == pytest.approx(figures_of(values), abs=1e-3)
    nothing = spate.statistics(values[:0])
    assert nothing["valid"] == 0 and np.isnan(nothing["p50"])


def test_classes_are_not_scaled():
    nir, classes = rasters.counts(1), rasters.counts(2, low=1, high=12, dtype=np.uint8)
    index = spate.ndvi(nir=nir, SCL=classes, expr="SCL == 4 ? nir : 0", scale=1e-4)
    rasters.assert_close(index, np.where(classes == 4, nir * 1e-4, 0))


def test_zones():
    expected = rasters.field(shape=(600, 60))
    boxes = {"low": (0, 500, 60, 600), "tall": (5, 10, 20, 530), "away": (90, 0, 99, 9)}
    features = []
    for name, (left, top, right, bottom) in boxes.items():
        corners = (left, top), (right, top), (right, bottom), (left, bottom), (left, top)
        ring = [(rasters.LEFT + 10 * x, rasters.TOP - 10 * y) for x, y in corners]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"plot": name}, "geometry": geometry})
    crs = {"type": "name", "properties": {"name": "EPSG:32633"}}
    plots = {"type": "FeatureCollection", "crs": crs, "features": features}
    Path("plots.geojson").write_text(json.dumps(plots))

    scene = spate.Scene("field.tif")
    rows = scene.zones("plots.geojson", scene.index())
    assert [row.pop("name") for row in rows] == list(boxes) and rows[2]["pixels"] == 0
    assert rows[0] == pytest.approx(figures_of(expected[500:]), abs=5e-4)
    assert rows[1] == pytest.approx(figures_of(expected[10:530, 5:20]), abs=5e-4)
    with pytest.raises(ValueError, match="shape"):
        scene.zones("plots.geojson", expected[1:])
    with pytest.raises(ValueError, match="nope"):
        scene.zones("plots.geojson", expected, zone_name="nope")


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float64])
def test_a_raster_as_it_is_stored(dtype):
    bands = [rasters.counts(seed, (300, 520), 0, 200, dtype) for seed in range(3)]
    raster = spate.Raster(rasters.write("a.tif", *bands, nodata=7, TILED="YES"))
    assert raster.read().dtype == dtype and np.array_equal(raster.read(), bands)
    assert raster.nodata == 7 and raster.transform == (rasters.LEFT, 10, 0, rasters.TOP, 0, -10)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_64_bit_integers_are_exact_or_refused(dtype):
    band = np.array([[1, 2**53 - 1]], dtype)
    assert spate.Raster(rasters.write("a.tif", band)).read().tolist() == [band.tolist()]
    with pytest.raises(OSError, match="would round"):
        spate.Raster(rasters.write("b.tif", band + 2)).read()


def test_a_scene_is_written_only_as_a_geotiff():
    index = rasters.field()
    with pytest.raises(ValueError, match="must end in"):
        spate.Scene("field.tif").write("x.png", index)
    spate.Scene("field.tif").write(Path("x.TIFF"), index)
    assert Path("x.TIFF").exists() and not Path("x.png").exists()


def test_a_zones_edges_are_straight_in_its_own_system():
    """gdal_rasterize projects only the vertices, so the oracle projects each pixel's centre."""
    rasters.write("a.tif", *[rasters.counts(1, (60, 200))] * 2, pixel=1000)
    systems = osr.SpatialReference(), osr.SpatialReference()
    for system, name in zip(systems, ["EPSG:32633", "OGC:CRS84"], strict=True):
        system.SetFromUserInput(name)
    y, x = np.mgrid[:60, :200].reshape(2, -1) + 0.5
    centres = np.c_[rasters.LEFT + 1000 * x, rasters.TOP - 1000 * y]
    places = np.array(osr.CoordinateTransformation(*systems).TransformPoints(centres))[:, :2]
    (west, east), (south, north) = np.percentile(places, [10, 90], axis=0).T.round(2)
    ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    Path("a.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    inside = ((places > (west, south)) & (places < (east, north))).all(axis=1)
    (zone,) = spate.Scene("a.tif", red=1, nir=2).zones("a.geojson", inside.reshape(60, 200) * 1.0)
    assert (zone["pixels"], zone["min"]) == (inside.sum(), 1)


def test_a_catalog():
    expected = {name: rasters.field(f"in/{name}.tif", (9, n)) for name, n in [("a", 9), ("b/c", 7)]}
    Path("in/cut.tif").write_bytes(Path("in/a.tif").read_bytes()[:20])
    catalog = spate.Catalog("in")
    assert list(catalog) == ["a", "b/c", "cut"] and "cut" in catalog
    for name, index in expected.items():
        rasters.assert_close(catalog[name].index(), index)
    with pytest.raises(OSError):
        catalog["cut"]
