"""Polygons that are hard to place, against GDAL's rasteriser and against each pixel's own place."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from rasters import LEFT, TOP, counts, field, read, refused, write

from support import launch, spate

UTM = {"type": "name", "properties": {"name": "EPSG:32633"}}


def polygon(*rings):
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]] for ring in rings]}


def box(left, bottom, right, top):
    return polygon([(left, bottom), (right, bottom), (right, top), (left, top)])


def on_map(points):
    return [(LEFT + 10 * x, TOP - 10 * y) for x, y in points]


def save(shapes, crs=None):
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    document = {"type": "FeatureCollection", "features": features} | ({"crs": crs} if crs else {})
    Path("z.geojson").write_text(json.dumps(document))
    return "z.geojson"


def table(zones, *flags):
    spate("ndvi", "field.tif", "a.csv", "--zones", zones, "--overwrite", *flags)
    return list(csv.DictReader(Path("a.csv").read_text().splitlines()))


def test_random_polygons_hold_the_pixels_that_gdal_gives_them():
    random = np.random.default_rng(0)
    values = field(shape=(600, 1300), TILED="YES")
    shapes = []
    for size in 3, 30, 300, 3000:
        for _ in range(6):
            rings = random.uniform(0, (1300, 600)) + size * random.normal(size=(3, 9, 2))
            shapes.append(polygon(*map(on_map, rings[: random.integers(1, 4)])))
    shapes.append(polygon(on_map([(0.5, 0.25), (9.5, 0.25), (9.5, 4), (0.5, 4)])))
    for row, shape in zip(table(save(shapes, UTM)), shapes, strict=True):
        canvas = gdal.Translate("", "field.tif", format="MEM", bandList=[1])
        canvas.GetRasterBand(1).Fill(0)
        source = ogr.Open(save([shape], UTM))
        gdal.RasterizeLayer(canvas, [1], source.GetLayer(), burn_values=[1])
        inside = canvas.ReadAsArray() > 0
        assert int(row["pixels"]) == inside.sum()
        assert not inside.any() or float(row["mean"]) == pytest.approx(
            values[inside].mean(), abs=1e-6
        )


def test_a_collection_holds_the_union_of_its_polygons_and_nothing_of_its_lines():
    field()
    square, other = (polygon(on_map([(x, 0), (x + 5, 0), (x + 5, 5), (x, 5)])) for x in (0, 3))
    line = {"type": "LineString", "coordinates": on_map([(10, 10), (20, 10), (20, 20), (10, 10)])}
    point = {"type": "Point", "coordinates": on_map([(30.5, 30.5)])[0]}
    groups = [square, line, point], [square, other], [line]
    shapes = [{"type": "GeometryCollection", "geometries": group} for group in groups]
    rows = table(save([*shapes, None], UTM), "--index", "savi", "--scale", 1e-4)
    assert [(row["pixels"], row["index"]) for row in rows] == [
        (n, "savi") for n in ("25", "40", "0", "0")
    ]


@pytest.mark.parametrize(
    "vertex", [None, [None, 1], [], [1], [[1, 2]], ["1", 2], [float("nan"), 1]]
)
def test_a_vertex_that_is_no_pair_of_numbers_is_an_error(vertex):
    field()
    outer, hole = on_map([(0, 0), (30, 0), (0, 30)]), on_map([(1, 1), (9, 1), (1, 9)])
    parts = [polygon(outer)["coordinates"], polygon([*hole, vertex])["coordinates"]]
    for shape in (
        polygon([*outer, vertex]),
        polygon(outer, [*hole, vertex]),
        {"type": "MultiPolygon", "coordinates": parts},
    ):
        assert "z.geojson" in refused("field.tif", "--zones", save([shape], UTM))


def test_a_broken_polygon_in_other_kinds_of_file():
    field()
    shape = json.dumps(polygon([(15, 46), (16, 46), (15, 47)], [(15, 46), None, (15, 46.1)]))
    feature = f'{{"type": "Feature", "properties": {{}}, "geometry": {shape}}}\n'
    for name, text in (
        ("bare.geojson", shape),
        ("lines.geojsonl", feature * 2),
        (
            "flat.geojsonl",
            feature.replace("[[[", "[[")
            .replace("]], [[", "], [")
            .replace("]]]", "]]")
            .replace("null, ", "")
            * 2,
        ),
        ("text.csv", 'name,WKT\na,"POLYGON((0 0, x, 1 1))"\n'),
    ):
        Path(name).write_text(text)
        assert name in refused("field.tif", "--zones", name)

    notes = {"coordinates": ["46 N", None], "note": '\\"} "type": "Polygon"'}
    whole = {"type": "Feature", "properties": notes, "geometry": box(14, 45, 16, 47)}
    Path("z.geojson").write_text(json.dumps(whole, indent=1))
    assert table("z.geojson")[0]["pixels"] == "2400"


def test_metres_in_a_file_of_degrees_are_an_error():
    field()
    assert "beyond the poles" in refused(
        "field.tif", "--zones", save([box(LEFT, TOP - 99, LEFT + 99, TOP)])
    )


@pytest.mark.parametrize(
    "epsg, transform, boxes",
    [
        (32633, (500_000, 5, 0, 5_000_000, 0, -5), [(14, 45.145, 16, 46), (5, 45.1, 25, 50)]),
        (
            32660,
            (600_000, 500, 0, 6_700_000, 0, -500),
            [(179.5, 59, 180, 60), (-180, 59, -179, 60), (179, 59, 181, 60)],
        ),
        (3413, (-2e6, 1e4, 0, 2e6, 0, -1e4), [(-180, 80, 180, 90), (-30, 70, 100, 85)]),
        (4326, (0, 0.9, 0, 90, 0, -0.45), [(-30, -10, 40, 20), (-170, 0, -100, 50)]),
        (3857, (-2e7, 1e5, 0, 2e7, 0, -1e5), [(-30, -10, 40, 80)]),
    ],
)
def test_edges_are_straight_in_longitude_and_latitude(epsg, transform, boxes):
    field(shape=(400, 400), epsg=epsg, edit=lambda dataset: dataset.SetGeoTransform(transform))
    systems = [
        osr.SpatialReference(osr.GetUserInputAsWKT(code)) for code in (f"EPSG:{epsg}", "OGC:CRS84")
    ]
    systems[0].SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    y, x = np.mgrid[:400, :400].reshape(2, -1) + 0.5
    centres = np.c_[transform[0] + x * transform[1], transform[3] + y * transform[5]]
    east, north, _ = np.array(osr.CoordinateTransformation(*systems).TransformPoints(centres)).T
    boxes = [*boxes, (-180, -90, 180, 90), (100, -89, 101, -88)]
    for row, (left, bottom, right, top) in zip(
        table(save([box(*each) for each in boxes])), boxes, strict=True
    ):
        inside = ((east - left) % 360 < right - left) & (north > bottom) & (north < top)
        assert int(row["pixels"]) == pytest.approx(inside.sum(), abs=3)


def test_a_comb_of_many_teeth():
    field(shape=(600, 1300), TILED="YES")
    sides = np.linspace(0.01, 1300.02, 20_000)
    ring = [(x, y) for n, x in enumerate(sides) for y in ((600, 2), (2, 600))[n % 2]]
    (row,) = table(save([polygon(on_map(ring))], UTM))
    assert int(row["pixels"]) == 598 * (np.searchsorted(sides, np.arange(1300) + 0.5) % 2).sum()


def test_a_table_is_stale_when_any_file_of_its_zones_changes_and_the_raster_is_not():
    field()
    gdal.VectorTranslate("z.shp", save([box(LEFT, TOP - 99, LEFT + 99, TOP)], UTM))
    command = ("ndvi", "field.tif", "a.tif", "--zones", "z.shp", "--json")
    spate(*command)
    Path("z.prj").write_text(osr.GetUserInputAsWKT("EPSG:32634"))
    assert "z.prj" in spate(*command, check=False).stderr
    assert json.loads(spate(*command, "--update").stdout)["kept"] == ["a.tif"]


def test_values_far_outside_the_histogram_keep_their_percentiles_and_are_never_clamped():
    red, nir, blue = (np.float32(counts(seed, (300, 300), 500, 4000) / 1e4) for seed in range(3))
    write("field.tif", red, nir, blue, names=("red", "nir", "blue"), TILED="YES")
    flags = ("--index", "evi", "--zones", save([box(LEFT, TOP - 3000, LEFT + 3000, TOP)], UTM))
    line = json.loads(spate("ndvi", "field.tif", "a.tif", "--json", *flags).stdout)
    values = read("a.tif").astype(float)
    (row,) = table(*flags[3:], *flags[:2])
    pipeline = "spaterastersrc location=field.tif ! spatendvi BACKEND index=evi post-messages=true"
    messages = launch(f"-m {pipeline} ! spaterastersink location=b.tif int16=true")
    assert line["p2"] < -2 and line["p98"] > 2
    for percent in 2, 10, 50, 90, 98:
        posted = messages.stdout.split(f" p{percent}=(double)")[1].split(",")[0].split(";")[0]
        expected = pytest.approx(np.nanpercentile(values, percent), rel=1e-4, abs=5e-4)
        assert line[f"p{percent}"] == expected
        assert float(row[f"p{percent}"]) == expected and float(posted) == expected

    line = json.loads(spate("ndvi", "field.tif", "c.tif", "--json", "--int16", *flags[:2]).stdout)
    fits = abs(values) < 3.27675
    assert line["unfit"] == (abs(values) >= 3.27675).sum() and "do not fit" in line["warnings"][0]
    assert f"{line['unfit']} values do not fit" in messages.stdout + messages.stderr
    np.testing.assert_allclose(read("c.tif"), np.where(fits, values * 1e4, -32768), atol=0.51)
