"""An index that is an expression."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import test_ndvi_products as products
from osgeo import gdal
from rasters import assert_close, check, counts, difference, field, read, refused, write

from support import DATA, launch, load, spate

NDVI = "1 - 2 * red / (nir + red)"
RED, NIR, OTHER = counts(1), counts(2), counts(3)


def test_it_has_the_masks_figures_and_zones_of_the_built_in_index():
    product, _ = products.landsat()
    corners = "[[[14, 45], [16, 45], [16, 47], [14, 47], [14, 45]]]"
    Path("plots.geojson").write_text(f'{{"type": "Polygon", "coordinates": {corners}}}')
    flags = ("--json", "--mask-clouds", "--zones", "plots.geojson")
    built_in = json.loads(spate("ndvi", product, "a.tif", *flags).stdout)
    ours = json.loads(
        spate("ndvi", product, "b.tif", "--expr", NDVI, "--preview=b.png", *flags).stdout
    )
    assert_close(read("b.tif"), read("a.tif"))
    assert ours["masked"] > 0 and ours["choices"]["expr"]["value"] == NDVI
    for key in "valid", "nodata", "masked", "nonpositive", "mean", "deviation", "p10":
        assert ours[key] == pytest.approx(built_in[key], abs=1e-3 if key == "p10" else 1e-6)
    (zone,) = csv.DictReader(Path("b.csv").read_text().splitlines())
    assert int(zone["valid"]) == ours["valid"] and float(zone["mean"]) == pytest.approx(
        ours["mean"], abs=1e-7
    )
    assert NDVI in gdal.Open("b.tif").GetMetadataItem("SPATE_EXPR")
    assert load("b.png").std() > 10


def test_integers_do_not_wrap_and_nodata_stays_whatever_the_expression():
    red, nir = np.array([[[200, 9, 50, 60]], [[100, 70, 50, 9]]], np.uint8)
    write("a.tif", red, nir, names=("red", "nir"), nodata=9)
    nan = np.nan
    check("a.tif", np.array([[1e5, nan, 0, nan]]), "--expr", "-1e3 * (nir - red)", "--scale", 1)
    check("a.tif", np.array([[1, nan, 1, nan]]), "--expr", "isnan(nir / red) ? 5 : 1")
    line = check("a.tif", np.array([[-2, nan, nan, nan]]), "--expr", "red / (nir - red)")
    assert (line["nodata"], line["undefined"]) == (2, 1)


def test_bands_by_their_own_names_and_numbers():
    write("a.tif", RED, NIR, OTHER, names=("red", "nir", "B11"))
    for name in "B11", "band3":
        check("a.tif", difference(NIR, OTHER), "--expr", f"(nir - {name}) / (nir + {name})")
    check("a.tif", RED * 1e-4, "--expr", "red", "--scale", 1e-4)
    assert "B12, which is not a band: the bands are 1 (red)" in refused("a.tif", "--expr=B12/red")


def test_a_name_is_a_file_only_among_rasters_of_one_band():
    write("loose/B09.tif", RED)
    write("loose/B11.tif", OTHER)
    for source in "loose", "loose/B09.tif":
        check(source, OTHER / RED, "--expr", "B11 / B09")
    assert "B12, which is not a band" in refused("loose", "--expr", "B11 / B12")
    field("a.tif")
    write("B11.tif", OTHER)
    assert "not a band" in refused("a.tif", "--expr", "B11 / red")


def test_percentiles_far_outside_the_histogram():
    write("a.tif", RED, NIR, names=("red", "nir"))
    expected = -1000 * (NIR / RED)
    line = check("a.tif", expected, "--expr", "-1000 * nir / red")
    assert line["p25"] == pytest.approx(np.percentile(expected, 25), rel=1e-4)


def test_mistakes_and_a_missing_scale():
    field("a.tif")
    said = refused("a.tif", "--expr", "(nri - red)", status=2)
    assert "column 2" in said and "did you mean 'nir'" in said
    assert "give one" in refused("a.tif", "--expr", NDVI, "--index", "evi", status=2)
    assert "reads no band" in refused("a.tif", "--expr", "-1e3", status=2)
    assert "give --scale" in refused("a.tif", "--expr", "nir - red")


def test_the_element():
    write("a.tif", RED, NIR, OTHER, names=("red", "nir", "B11"))
    launch(
        "spaterastersrc location=a.tif ! spatendvi BACKEND expr=B11/nir"
        " ! spaterastersink location=out.tif"
    )
    assert_close(read("out.tif"), OTHER / NIR)
    launch(
        "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff204060"
        " ! video/x-raw,format=RGB,width=4,height=4 ! spatendvi BACKEND nir=blue expr=nir/band1"
        " ! filesink location=out"
    )
    assert_close(np.fromfile("out", np.float32), np.full(16, 3.0))


@pytest.mark.real_files
def test_two_bands_whose_difference_would_wrap():
    folder = DATA / "expressions"
    if not folder.is_dir():
        pytest.skip("there are no real files")
    expr = "(B11 - B09) / (B11 + B09)"
    done = spate("ndvi", folder, "out.tif", "--expr", expr, "--offset=0", "--json")
    assert json.loads(done.stdout)["mean"] == pytest.approx(-0.5271766952, abs=1e-7)


@pytest.mark.parametrize(
    "name, flags",
    [("m_3211605_ne_11_060_20200415.tif", ()), ("a.tif", ("--red=1", "--green=2", "--nir=4"))],
)
def test_nir_that_is_not_read_is_not_alpha(name, flags):
    red, green = (counts(seed, low=1, high=256, dtype=np.uint8) for seed in (1, 2))
    write(name, red, green, red, red // 128, ALPHA="YES")
    check(name, difference(green, red), "--expr", "(green - red) / (green + red)", *flags)


def test_a_band_whose_name_has_no_digit():
    write("a.tif", RED, NIR, OTHER, names=("red", "nir", "AOT"))
    assert "AOT by its number" in refused("a.tif", "--expr", "AOT / red", status=2)
    assert "did you mean 'nir'" in refused("a.tif", "--expr", "NIR / red", status=2)


def test_classes_and_quality_bits_are_read_as_they_are_stored():
    product = products.sentinel2()
    classes = np.kron(products.CLASSES, np.ones((2, 2)))
    check(product, np.where(products.CLASSES, products.CLASSES, np.nan), "--expr=SCL")
    expected = np.where(classes == 4, difference(products.NIR, products.RED), np.nan)
    check(product, expected, f"--expr=SCL == 4 ? {NDVI} : nan")

    product, _ = products.landsat()
    red = products.RED * 2.75e-5 - 0.2
    expected = np.where((red > 0) & (products.QA > 1), red + (products.QA >> 3 & 1), np.nan)
    for flags in (), ("--scale=2.75e-5", "--offset=-0.2"):
        check(product, expected, "--expr=floor(QA_PIXEL / 8) % 2 + red", *flags)

    write("a.tif", RED, NIR, OTHER % 3 + 1, names=("red", "nir", "SCL"))
    expected = np.where(OTHER % 3, 0, difference(NIR, RED))
    check("a.tif", expected, f"--expr=SCL > 1 ? 0 : {NDVI}", "--offset=0")
    write("b.tif", OTHER % 3 + 1, names=["QA_PIXEL"])
    check("b.tif", np.where(OTHER % 3, OTHER % 3 + 1, np.nan), "--expr=QA_PIXEL")
    field()
    assert "SCL, which is not a band" in refused("field.tif", "--expr=SCL")


@pytest.mark.parametrize(
    ("expr", "tolerance"),
    [
        ("nir > red", 0),
        ("nir > red ? 0.1 : nir > red / 2 ? 0.7 : 21824", 0),
        ("1e-9 * (nir - red) / (nir + red)", 1e-4),
        ("nir > 3 * red ? 1e3 * nir / red : 1e-3 * (nir - red) / red", 1e-4),
    ],
)
def test_percentiles_of_classes_and_of_tiny_values(expr, tolerance):
    field(shape=(600, 60))
    corners = "[[[14, 45], [16, 45], [16, 47], [14, 47], [14, 45]]]"
    Path("all.geojson").write_text(f'{{"type": "Polygon", "coordinates": {corners}}}')
    done = spate("ndvi", "field.tif", "out.tif", "--expr", expr, "--zones=all.geojson", "--json")
    (zone,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    for percent in 2, 10, 25, 50, 75, 90, 98:
        expected = np.percentile(read("out.tif").astype(float), percent)
        assert json.loads(done.stdout)[f"p{percent}"] == pytest.approx(expected, tolerance, 0)
        assert float(zone[f"p{percent}"]) == pytest.approx(expected, tolerance + 1e-6, 0)
