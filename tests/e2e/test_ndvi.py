"""Pixels, grids, results and failures of `spate ndvi`, against NumPy and GDAL."""

import csv
import json
import resource
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from rasters import LEFT, TOP, assert_close, check, counts, difference, field, read, refused, write

from support import DATA, files_under, launch, load, spate

RED, NIR = counts(1), counts(2)
NAMES = ("red", "nir")
LARGE = (700, 1300)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "f4", "f8"])
def test_red_above_nir_is_negative_and_zero_is_valid(dtype):
    red, nir = np.array([[200, 50, 9]], dtype), np.array([[100, 50, 9]], dtype)
    write("a.tif", red, nir, names=NAMES, nodata=9)
    check("a.tif", np.array([[-1 / 3, 0, np.nan]]))


def test_reflectance_at_or_below_zero_is_nodata_and_counted():
    def declare(dataset):
        for number in 1, 2:
            dataset.GetRasterBand(number).SetScale(1e-4)
            dataset.GetRasterBand(number).SetOffset(-0.1)

    red, nir = np.array([[[999, 1000, 1001, 1200]], [[1002, 1500, 1003, 900]]], np.uint16)
    write("a.tif", red, nir, names=NAMES, edit=declare)
    assert check("a.tif", np.array([[np.nan, np.nan, 0.5, np.nan]]))["nonpositive"] == 3
    assert (
        "check the scale" in check("a.tif", np.full((1, 4), np.nan), "--offset", -1)["warnings"][0]
    )


@pytest.mark.parametrize("way", ["value", "flag", "nan", "mask", "sparse"])
def test_nodata_however_it_is_marked(way):
    hidden = np.zeros(RED.shape, bool)
    hidden[16:32, :16] = True
    fill = {"value": 7.1, "flag": 7.1, "nan": np.nan, "mask": 5, "sparse": 0}[way]
    red, nir = (np.where(hidden, fill, band).astype(np.float32) for band in (RED, NIR))

    def add_mask(dataset):
        if way == "mask":
            dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
            dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * ~hidden)

    tiles = {"TILED": "YES", "BLOCKXSIZE": 16, "BLOCKYSIZE": 16, "SPARSE_OK": "YES"}
    write(
        "a.tif",
        red,
        nir,
        names=NAMES,
        nodata=7.1 if way == "value" else None,
        edit=add_mask,
        **tiles,
    )
    flags = ("--nodata", 7.1) if way == "flag" else ()
    line = check("a.tif", difference(nir, red, 1, 100, hidden), "--offset", 100, *flags)
    assert line["nodata"] == 256


@pytest.mark.parametrize("pixel, shift", [(20, 0), (60, 0), (10, 135), (25, -4990)])
def test_other_grids_are_resampled_as_gdalwarp_does(pixel, shift):
    coarse = counts(3, tuple(side * 10 // pixel - 3 for side in LARGE))
    write("a.tif", counts(1, LARGE), TILED="YES")
    write("b.tif", coarse, pixel=pixel, left=LEFT + shift + 0.5 * (shift != 0))
    bounds = (LEFT, TOP - 10 * LARGE[0], LEFT + 10 * LARGE[1], TOP)
    nir = gdal.Warp("", "b.tif", format="MEM", outputBounds=bounds, xRes=10, yRes=10).ReadAsArray()
    line = check(".", difference(counts(1, LARGE), nir), "--nir", "a.tif", "--red", "b.tif")
    assert line["nodata"] == (nir == 0).sum() > 0


@pytest.mark.parametrize(
    "other, words",
    [
        ({"left": LEFT + 600}, "do not overlap"),
        ({"epsg": 32634}, "different coordinate systems"),
        ({"pixel": None}, "no geotransform"),
    ],
)
def test_grids_that_cannot_be_matched(other, words):
    write("in/a_red.tif", RED)
    write("in/a_nir.tif", NIR[1:], **other)
    assert words in refused("in")


@pytest.mark.parametrize("seed", range(6))
def test_any_blocks_and_threads_give_the_same_file(seed):
    random = np.random.default_rng(seed)
    blocks = [
        {"BLOCKYSIZE": random.integers(1, 700)},
        {
            "TILED": "YES",
            "BLOCKXSIZE": 16 * random.integers(1, 40),
            "BLOCKYSIZE": 16 * random.integers(1, 40),
        },
    ][seed % 2]
    interleave = random.choice(["BAND", "PIXEL"])
    expected = field(shape=LARGE, COMPRESS="DEFLATE", INTERLEAVE=interleave, **blocks)
    line = check("field.tif", expected, "--threads", 1)
    single = Path("result.tif").read_bytes()
    assert check("field.tif", expected, "--threads", 5) == line
    assert Path("result.tif").read_bytes() == single

    figures = {"mean": np.mean, "min": np.min, "max": np.max, "deviation": np.std}
    for name, figure in figures.items():
        assert line[name] == pytest.approx(figure(expected), abs=1e-7)
    for percent in 2, 10, 25, 50, 75, 90, 98:
        assert line[f"p{percent}"] == pytest.approx(np.percentile(expected, percent), abs=5e-4)


def rpc_model():
    axes = ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")
    model = {f"{axis}_{part}": "2" for axis in axes for part in ("OFF", "SCALE")}
    return model | {
        f"{axis}_{part}_COEFF": " ".join("1" * 20) for axis in axes[:2] for part in ("NUM", "DEN")
    }


def place_of(path):
    info = gdal.Info(str(path), format="json")
    domains = info["metadata"]
    keys = ("geoTransform", "coordinateSystem", "gcps")
    return [*map(info.get, keys), domains.get("RPC"), domains.get("", {}).get("AREA_OR_POINT")]


@pytest.mark.parametrize("flags", [(), ("--cog",)])
@pytest.mark.parametrize("way", ["rotated", "point", "gcps", "rpc", "exotic"])
def test_georeferencing_is_carried(way, flags):
    def place(dataset):
        if way == "rotated":
            dataset.SetGeoTransform((LEFT, 9.1, 0.3, TOP, 0.2, -9.7))
        elif way == "point":
            dataset.SetMetadataItem("AREA_OR_POINT", "Point")
        elif way == "gcps":
            points = [
                gdal.GCP(15 + x / 1e3, 46 - y / 1e3, 0, x, y) for x, y in ((0, 0), (60, 0), (0, 40))
            ]
            dataset.SetGCPs(points, osr.SRS_WKT_WGS84_LAT_LONG)
        elif way == "rpc":
            dataset.SetMetadata(rpc_model(), "RPC")
        else:
            dataset.SetProjection(osr.GetUserInputAsWKT("+proj=eqearth +datum=WGS84"))

    check("field.tif", field(pixel=None if way in ("gcps", "rpc") else 10, edit=place), *flags)
    assert place_of("result.tif") == place_of("field.tif") and any(place_of("field.tif"))
    assert not list(Path().glob(".spate*"))


@pytest.mark.parametrize("cog", [(), ("--cog",)])
@pytest.mark.parametrize("compress", ["none", "deflate", "zstd"])
def test_what_the_geotiff_says_of_itself(compress, cog):
    expected = field(shape=LARGE)
    Path("result.tif.aux.xml").write_text(
        "<PAMDataset><GeoTransform>0,1,0,0,0,1</GeoTransform></PAMDataset>"
    )
    check("field.tif", expected, "--compress", compress, *cog)
    info = gdal.Info("result.tif", format="json")
    band, structure = info["bands"][0], info["metadata"]["IMAGE_STRUCTURE"]
    assert structure.get("COMPRESSION", "NONE") == compress.upper()
    assert (structure.get("LAYOUT") == "COG") == ("overviews" in band) == bool(cog)
    assert (band["type"], band["description"], band["noDataValue"]) == ("Float32", "NDVI", "NaN")
    assert band["block"][0] == band["block"][1] and info["geoTransform"][0] == LEFT
    assert float(band["metadata"][""]["STATISTICS_MEAN"]) == pytest.approx(
        expected.mean(), abs=1e-7
    )
    assert info["metadata"][""]["SPATE_NIR"] == "band 2 'nir' of field.tif (its description)"


def test_int16_has_its_scale_in_the_file():
    write("a.tif", np.where(RED < 2000, 0, RED), NIR, names=NAMES)
    spate("ndvi", "a.tif", "b.tif", "--int16")
    dataset = gdal.Open("b.tif")
    band, stored = dataset.GetRasterBand(1), dataset.ReadAsArray()
    values = np.where(
        stored == band.GetNoDataValue(), np.nan, stored * band.GetScale() + band.GetOffset()
    )
    assert stored.dtype == np.int16
    assert_close(values, difference(NIR, RED, hidden=RED < 2000), 5.1e-5)
    assert band.GetStatistics(False, False)[1] == stored.max()


def test_a_result_that_could_pass_4_gib_is_bigtiff_and_stores_every_tile():
    options = ["TILED=YES", "SPARSE_OK=YES", "INTERLEAVE=BAND"]
    gdal.GetDriverByName("GTiff").Create("void.tif", 23_000, 23_000, 2, gdal.GDT_Byte, options)
    spate("ndvi", "void.tif", "big.tif", "--red", 1, "--nir", 2, "--compress", "zstd")
    dataset = gdal.Open("big.tif")
    assert Path("big.tif").read_bytes()[:4] == b"II+\0"
    assert dataset.GetRasterBand(1).GetMetadataItem("BLOCK_OFFSET_89_89", "TIFF")


def test_a_side_past_the_limit_is_refused():
    gdal.GetDriverByName("VRT").Create("wide.vrt", 2_000_000_000, 9, 2)
    assert "past the limit of 1000000" in refused("wide.vrt", "--red", 1, "--nir", 2)


@pytest.mark.parametrize(
    "name, damage, options",
    [
        ("a.tif", "cut", {}),
        ("a.tif", "cut", {"COMPRESS": "LZW", "TILED": "YES"}),
        ("a.tif", "scribble", {"COMPRESS": "DEFLATE", "TILED": "YES"}),
        ("a.jp2", "cut", {}),
        ("a.bsq", "cut", {}),
    ],
)
def test_a_damaged_block_names_its_file_and_leaves_nothing(name, damage, options):
    write("in/b.tif", counts(1, LARGE))
    data = write(f"in/{name}", counts(2, LARGE), **options).read_bytes()
    middle = len(data) * 2 // 3
    Path("in", name).write_bytes(
        data[:middle] + (b"" if damage == "cut" else b"U" * 99 + data[middle + 99 :])
    )
    flags = ("--red", "b.tif", "--nir", name, "--preview", "refused/view.png", "--quiet")
    assert f": {name} is " in refused("in", *flags)


@pytest.mark.parametrize("options", [{}, {"ENDIANNESS": "BIG"}])
def test_damage_anywhere_in_a_deflated_block_is_seen(options):
    field(shape=(100, 300), COMPRESS="DEFLATE", TILED="YES", **options)
    data, dataset = Path("field.tif").read_bytes(), gdal.Open("field.tif")
    start = int(dataset.GetRasterBand(1).GetMetadataItem("BLOCK_OFFSET_0_0", "TIFF"))
    for place in np.random.default_rng(0).integers(start, len(data) - 9, 8):
        Path("bad.tif").write_bytes(data[:place] + b"UUUU" + data[place + 4 :])
        assert "bad.tif is damaged" in refused("bad.tif")


@pytest.mark.parametrize(
    "dtype, predictor", [("u1", 2), ("i2", 2), ("u4", 2), ("f8", 2), ("f4", 3), ("f8", 3)]
)
@pytest.mark.parametrize("layout", [{"INTERLEAVE": "BAND", "BLOCKYSIZE": 7}, {"TILED": "YES"}])
def test_deflated_samples_are_gdals(dtype, predictor, layout):
    bands = [counts(seed, (270, 300), 0, 2**31, dtype) for seed in range(3)]
    write("a.tif", *bands, COMPRESS="DEFLATE", PREDICTOR=predictor, **layout)
    launch("spaterastersrc location=a.tif ! spaterastersink location=b.tif compress=none")
    assert np.array_equal(read("b.tif"), bands)


def test_a_predictor_under_deflates_older_code():
    expected = field(COMPRESS="DEFLATE", PREDICTOR=2)
    data, tag = Path("field.tif").read_bytes(), struct.Struct("<HHIH").pack
    assert tag(259, 3, 1, 8) in data
    Path("field.tif").write_bytes(data.replace(tag(259, 3, 1, 8), tag(259, 3, 1, 32946)))
    check("field.tif", expected)


def test_one_huge_deflated_strip():
    red, nir = (counts(seed, (2100, 30), 1, 255, np.uint8) for seed in (1, 2))
    write("a.tif", red, nir, names=NAMES, COMPRESS="DEFLATE", BLOCKYSIZE=2100)
    check("a.tif", difference(nir, red))


@pytest.mark.parametrize("flags", [("--compress", "none"), (), ("--cog",)])
def test_a_full_disk_keeps_the_old_result(flags):
    field(shape=LARGE)
    Path("out").mkdir()
    Path("out/a.tif").write_text("old")
    done = spate(
        "ndvi",
        "field.tif",
        "out/a.tif",
        "--overwrite",
        *flags,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000)),
    )
    assert done.returncode == 1 and "cannot write out/a.tif" in done.stderr
    assert files_under("out") == ["a.tif"] and Path("out/a.tif").read_text() == "old"


@pytest.mark.parametrize(
    "words, message",
    [
        ("b.jpg", "must be tif, png or csv"),
        ("b.csv", "needs --zones"),
        ("b.tif --preview b.jpg", "must be png"),
        ("b.tif --zones none.json", "no such file"),
        ("b.tif --scale 0", "outside its range"),
        ("b.tif --min 1 --max 0", "must be below max"),
    ],
)
def test_wrong_usage(words, message):
    field()
    out, *flags = words.split()
    assert message in refused("field.tif", *flags, out=out, status=2)


def test_preview_shows_the_scene_above_a_legend():
    nir = np.tile(np.array([100, 300, 1900, 0], np.uint16).repeat(640), (8, 1))
    write("a.tif", np.full_like(nir, 100), nir, names=NAMES)
    spate("ndvi", "a.tif", "a.png")
    bare, middling, lush, none = load("a.png")[2, 160::320, ::-1].astype(int)
    assert bare[0] > bare[1] > bare[2] and lush[1] > 2 * lush[0] and lush.sum() < middling.sum()
    assert list(none) == [180] * 3
    legend = load("a.png")[4:, :, ::-1].astype(int)
    assert abs(legend - lush).sum(2).min() < 4 and (legend.max(2) < 60).sum() > 100

    spate("ndvi", "a.tif", "b.png", "--colors", "grey", "--contrast", "stretch")
    assert_close(load("b.png")[2, 160::320, 0][:3], np.array([0, 142, 255]), 0.01)


def test_a_stretch_follows_evi_past_the_histogram():
    red = np.full((8, 1920), 0.05, np.float32)
    nir = np.tile(np.float32([0.35, 0.5, 0.65]).repeat(640), (8, 1))
    blue = (nir + 6 * red + 1 - 0.25) / 7.5  # for EVIs of 3, 4.5 and 6
    blue[0, 0] = 0.01
    write("a.tif", red, nir, blue, names=("red", "nir", "blue"))
    flags = "--index evi --scale 1 --colors grey --contrast stretch"
    spate("ndvi", "a.tif", "a.png", *flags.split())
    shades = load("a.png")[2, :, 0]
    assert_close(shades[len(shades) // 6 :: len(shades) // 3], np.array([0, 128, 255]), 0.01)


def polygon(name, *rings):
    """From rings of pixel corners to longitude and latitude."""
    systems = [
        osr.SpatialReference(osr.GetUserInputAsWKT(code)) for code in ("EPSG:32633", "OGC:CRS84")
    ]
    project = osr.CoordinateTransformation(*systems).TransformPoint
    corners = [
        [project(LEFT + 10 * x, TOP - 10 * y)[:2] for x, y in (*ring, ring[0])] for ring in rings
    ]
    shape = {"type": "Polygon", "coordinates": corners} if rings else None
    return {"type": "Feature", "properties": {"crop": "oats", "Name": name}, "geometry": shape}


def box(left, top, right, bottom):
    return (left, top), (right, top), (right, bottom), (left, bottom)


def test_zones():
    expected = field(shape=LARGE, TILED="YES", nodata=5000)
    expected[(counts(1, LARGE) == 5000) | (counts(2, LARGE) == 5000)] = np.nan
    y, x = np.mgrid[: LARGE[0], : LARGE[1]] + 0.5
    ring = (x > 100) & (y > 200) & ~((x > 300) & (x < 1100) & (y > 250) & (y < 600))
    zones = {
        '\'=HYPERLINK("x")': (
            polygon('=HYPERLINK("x")', box(100, 200, 1500, 800), box(300, 250, 1100, 600)),
            ring,
        ),
        "café, north\nside": (
            polygon("café, north\nside", ((0, 0), (40.2, 0), (0, 40.2))),
            x + y < 40.2,
        ),
        "'2020-01-02": (
            polygon("2020-01-02", box(1023, 255, 1025, 257)),
            (abs(x - 1024) < 1) & (abs(y - 256) < 1),
        ),
        "'-away": (polygon("-away", box(-90, 0, -50, 9)), x < 0),
        "'@nowhere": (polygon("@nowhere"), x < 0),
    }
    features = [feature for feature, _ in zones.values()]
    Path("plots.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    spate("ndvi", "field.tif", "out.tif", "--zones", "plots.geojson")

    with open("out.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == list(zones)
    for row, (_, inside) in zip(rows, zones.values(), strict=True):
        values = expected[inside & np.isfinite(expected)]
        assert (int(row["pixels"]), int(row["valid"])) == (inside.sum(), values.size)
        if values.size:
            assert float(row["mean"]) == pytest.approx(values.mean(), abs=1e-6)
            assert float(row["p25"]) == pytest.approx(np.percentile(values, 25), abs=5e-4)
        else:
            assert row["mean"] == ""

    spate("ndvi", "field.tif", "only.csv", "--zones", "plots.geojson", "--zone-name", "crop")
    assert Path("only.csv").read_text().count('"oats"') == 5 and not Path("only.tif").exists()
    Path("plots.geojson").write_text(Path("plots.geojson").read_text()[:-200])
    assert "plots.geojson" in refused("field.tif", "--zones", "plots.geojson")


def test_zones_as_a_gis_saves_them():
    field()
    corners = (*box(LEFT, TOP, LEFT + 100, TOP - 100), (LEFT, TOP))
    square = "(" + ",".join(f"{x} {y}" for x, y in corners) + ")"
    circle = f"CIRCULARSTRING({LEFT} {TOP - 200},{LEFT + 300} {TOP - 200},{LEFT} {TOP - 200})"
    source = ogr.GetDriverByName("GPKG").CreateDataSource("plots.gpkg")
    source.CreateLayer("layer_styles", geom_type=ogr.wkbNone)
    layer = source.CreateLayer("plots", gdal.Open("field.tif").GetSpatialRef())
    layer.CreateField(ogr.FieldDefn("plot"))
    for name, shape in ("007", f"MULTISURFACE(({square}))"), ("12", f"CURVEPOLYGON({circle})"):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature["plot"] = name
        feature.SetGeometry(ogr.CreateGeometryFromWkt(shape))
        layer.CreateFeature(feature)
    source = None
    Path("shapes").mkdir()
    gdal.VectorTranslate("shapes/plots.shp", "plots.gpkg", options="-nlt CONVERT_TO_LINEAR plots")

    y, x = np.mgrid[:40, :60] + 0.5
    round_pixels = (np.hypot(x - 15, y - 20) < 15).sum()
    for zones in "plots.gpkg", shutil.make_archive("shapes", "zip", "shapes"):
        spate("ndvi", "field.tif", "out.csv", "--zones", zones, "--overwrite")
        rows = [row[:3] for row in csv.reader(Path("out.csv").read_text().splitlines())]
        assert rows[1:] == [["'007", "1", "100"], ["12", "2", str(round_pixels)]]


def test_a_vrts_source_is_never_overwritten_and_its_strips_are_read_whole():
    expected = field(shape=(300, 2100), COMPRESS="DEFLATE")
    gdal.Translate("view.vrt", "field.tif")
    check("view.vrt", expected)
    assert "would overwrite an input" in refused("view.vrt", "--overwrite", out="field.tif")
    messages = launch("spaterastersrc location=view.vrt ! fakesink silent=false -v").stdout
    assert messages.count("chain ") == 2


def test_the_elements_write_the_commands_file():
    field(shape=LARGE, TILED="YES")
    spate("ndvi", "field.tif", "a.tif", "--int16")
    launch(
        "spaterastersrc location=field.tif ! queue ! spatendvi BACKEND ! queue"
        " ! spaterastersink location=b.tif int16=true"
    )
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes()


@pytest.mark.real_files
def test_every_layout_is_read_as_gdal_reads_it():
    paths = sorted(DATA.glob("geo/layouts*/*.tif*"))
    assert len(paths) >= 25
    for path in paths:
        launch(f"spaterastersrc location={path} ! spaterastersink location=copy.tif")
        assert np.array_equal(read("copy.tif"), read(path), equal_nan=True), path
        assert place_of("copy.tif") == place_of(path), path


@pytest.mark.parametrize(
    "out, flags",
    [
        ("a.png", "--cog"),
        ("a.png", "--compress zstd"),
        ("a.tif", "--colors grey"),
        ("a.tif", "--max-size 100"),
        ("a.png", "--low-percentile 5"),
        ("a.png", "--min 0 --contrast stretch"),
    ],
)
def test_an_option_with_no_effect_is_wrong_usage(out, flags):
    field()
    message = refused("field.tif", *flags.split(), status=2, out=f"refused/{out}")
    assert f"{flags.split()[0]} has no effect" in message


def test_a_viewers_statistics_leave_a_result_current():
    field()
    spate("ndvi", "field.tif", "a.tif")
    gdal.Info("field.tif", stats=True, reportHistograms=True)
    sidecar = Path("field.tif.aux.xml")
    assert "STATISTICS_MEAN" in sidecar.read_text()
    assert '"skipped"' in spate("ndvi", "field.tif", "a.tif", "--json").stdout
    spate("ndvi", "field.tif", "b.tif")
    text = sidecar.read_text()
    sidecar.unlink()
    assert '"skipped"' in spate("ndvi", "field.tif", "b.tif", "--json").stdout
    for old, new in ("<Metadata>", "<NoDataValue>7</NoDataValue><Metadata>"), (">red<", ">r<"):
        sidecar.write_text(text.replace(old, new))
        assert "made without" in spate("ndvi", "field.tif", "a.tif", check=False).stderr


def test_a_tar_that_has_lost_its_compression_but_not_its_name():
    field("in/a.tif")
    Path(shutil.make_archive("a", "tar", "in")).rename("a.tar.gz")
    assert "rename it to .tar" in refused("a.tar.gz")
