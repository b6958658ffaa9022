"""Each kind of product, made as its provider lays it out."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from rasters import check, counts, difference, field, read, refused, write

from support import DATA, files_under, records, spate

RED, NIR, BLUE = counts(1, low=9000, high=20000), counts(2, low=9000, high=30000), counts(3)
CLASSES = counts(4, (20, 30), 0, 12, np.uint8)
CLOUDY = np.kron(np.isin(CLASSES, (0, 1, 3, 8, 9, 10)), np.ones((2, 2), bool))


def evi2(nir, red):
    return 2.5 * (nir - red) / (nir + 2.4 * red + 1)


def sentinel2(level="2A", offsets=(), red=RED):
    safe = Path(f"S2B_MSIL{level}_20220413T150759_N0400_R025_T33XWJ_20220414T082126.SAFE")
    images, stem = safe / "GRANULE/L2A_T33XWJ_A026649/IMG_DATA", "T33XWJ_20220413T150759"
    if level == "2A":
        write(images / f"R10m/{stem}_B04_10m.jp2", red)
        write(images / f"R10m/{stem}_B08_10m.jp2", NIR)
        write(images / f"R10m/{stem}_TCI_10m.jp2", *[CLASSES] * 3)
        write(images / f"R20m/{stem}_B04_20m.jp2", BLUE[::2, ::2], pixel=20)
        write(images / f"R20m/{stem}_B12_20m.jp2", BLUE[::2, ::2], pixel=20)
        write(images / f"R20m/{stem}_SCL_20m.jp2", CLASSES, pixel=20)
    else:
        write(images / f"{stem}_B04.jp2", red)
        write(images / f"{stem}_B08.jp2", NIR)
    write(images.parent / "QI_DATA/MSK_CLASSI_B00.jp2", *[CLASSES] * 3)
    unit, add = ("BOA_", "BOA") if level == "2A" else ("", "RADIO")
    listed = "".join(
        f'<{add}_ADD_OFFSET band_id="{band}">{offset}</{add}_ADD_OFFSET>'
        for band, offset in enumerate(offsets)
    )
    (safe / f"MTD_MSIL{level}.xml").write_text(
        f'<?xml version="1.0"?><n1:Product xmlns:n1="urn:x"><n1:General_Info>'
        f'<{unit}QUANTIFICATION_VALUE unit="none">10000</{unit}QUANTIFICATION_VALUE>'
        f"<List>{listed}</List></n1:General_Info></n1:Product>"
    )
    return safe


@pytest.mark.parametrize("level", ["2A", "1C"])
def test_safe_takes_each_bands_own_offset(level):
    red = RED.copy()
    red[0, :3] = 0, 65535, 1003
    safe = sentinel2(level, [-1000 - band for band in range(13)], red)
    line = check(safe, difference(NIR - 1007.0, red - 1003.0, hidden=red == 65535))
    assert (line["nodata"], line["nonpositive"], line["warnings"]) == (2, 1, [])
    assert line["choices"]["offset"] == {
        "value": "nir -0.1007, red -0.1003",
        "source": f"MTD_MSIL{level}.xml",
    }


def test_safe_by_its_metadata_and_not_its_date():
    safe = sentinel2()
    assert check(safe, difference(NIR, RED))["warnings"] == []
    (safe / "MTD_MSIL2A.xml").write_text("<n1:Product><cut")
    assert "MTD_MSIL2A.xml is not XML" in refused(safe)
    (safe / "MTD_MSIL2A.xml").unlink()
    assert "missing; give --scale and --offset" in refused(safe)
    check(safe, difference(NIR, RED, 1e-4, -0.1), "--scale", 1e-4, "--offset", -0.1)


@pytest.mark.real_files
def test_safe_with_real_metadata():
    safe = sentinel2()
    shutil.copy(DATA / "geo/s2_metadata_only_N0400/MTD_MSIL2A.xml", safe)
    check(safe, difference(NIR, RED, 1e-4, -0.1))


def test_safe_at_10_and_20_metres_however_it_is_named():
    safe = sentinel2(offsets=[-1000] * 13)
    swir = np.kron(BLUE[::2, ::2], np.ones((2, 2)))
    expected = difference(NIR, swir, 1e-4, -0.1, CLOUDY)
    archive = shutil.make_archive("packed", "zip", ".", safe)
    for source in safe, archive, safe / "MTD_MSIL2A.xml", next(safe.rglob("*B08_10m.jp2")):
        line = check(source, expected, "--index", "nbr", "--mask-clouds")
        assert line["masked"] == CLOUDY.sum()


def stac(asset, properties, names=("B04.tif", "B08.tif")):
    for name, samples in zip(names, (RED, NIR), strict=True):
        write(f"item/{name}", samples)
    suffix = Path(names[0]).suffix
    assets = {
        key: {"href": f"https://example.invalid/{band}{suffix}?token=a/b", **asset}
        for key, band in (("red", "B04"), ("nir", "B08"))
    }
    Path("item/S2A_1.json").write_text(json.dumps({"properties": properties, "assets": assets}))
    Path("item/tileinfo.json").write_text("[1]")
    return "item"


LISTED = {"raster:bands": [{"scale": 0.0001, "offset": -0.1, "nodata": 0}]}
APPLIED = {"earthsearch:boa_offset_applied": True, "s2:processing_baseline": "05.09"}


@pytest.mark.parametrize(
    "asset, properties, names, offset",
    [
        (LISTED, {"earthsearch:boa_offset_applied": False}, ("B04.tif", "B08.tif"), -0.1),
        (LISTED, APPLIED, ("B04.tif", "B08.tif"), 0),
        (LISTED, APPLIED, ("B04.jp2", "B08.jp2"), -0.1),
        (LISTED, {}, ("red.tif", "nir.tif"), -0.1),
        (LISTED, {}, ("S2A_1_B04.tif", "S2A_1_B08.tif"), -0.1),
        ({"raster:scale": 0.0001, "raster:offset": -0.1}, {}, ("B04.tif", "B08.tif"), -0.1),
        ({}, {"s2:processing_baseline": "04.00"}, ("B04.tif", "B08.tif"), -0.1),
        ({}, {"s2:processing_baseline": "03.01"}, ("B04.tif", "B08.tif"), 0),
    ],
)
def test_stac(asset, properties, names, offset):
    line = check(stac(asset, properties, names), difference(NIR, RED, 1e-4, offset))
    assert line["warnings"] == [] and "S2A_1.json" in line["choices"]["offset"]["source"]


def test_sentinel2_bands_with_no_metadata_stop_until_told():
    write("stack.tif", BLUE, RED, NIR, names=("B02", "B04", "B08"))
    write("loose/B04.tif", RED)
    write("loose/B08.tif", NIR)
    for source in "stack.tif", "loose":
        assert "--scale 0.0001 --offset -0.1" in refused(source)
        check(source, difference(NIR, RED), "--offset", 0)
        told = check(source, difference(NIR, RED, 1e-4, -0.1), "--scale", 1e-4, "--offset", -0.1)
        assert told["warnings"] == []
    assert "; give --scale" in refused("stack.tif", "--offset", -0.1)
    assert "same band" in refused("stack.tif", "--red", 3)


def test_loose_bands_take_only_their_own_scenes_metadata():
    metadata = (sentinel2(offsets=[-1000] * 13) / "MTD_MSIL2A.xml").read_text()
    ours, other = "T33XWJ_20220413T150759", "T33XWJ_20190101T150759"
    for stem in ours, other:
        write(f"flat/{stem}_B04_10m.tif", RED)
        write(f"flat/{stem}_B08_10m.tif", NIR)
    listed = f"<IMAGE_FILE>GRANULE/{ours}_B04_10m</IMAGE_FILE><List>"
    Path("flat/MTD_MSIL2A.xml").write_text(metadata.replace("<List>", listed))
    check(f"flat/{ours}_B04_10m.tif", difference(NIR, RED, 1e-4, -0.1))
    assert "nothing declares it" in refused(f"flat/{other}_B04_10m.tif")


def test_stac_items_are_also_found_by_their_addresses():
    names = ("T33_B04_10m.tif", "T33_B08_10m.tif")
    assets = {name: {"href": f"https://example.invalid/{name}", **LISTED} for name in names}
    Path(stac({}, APPLIED, names), "other.json").write_text(json.dumps({"assets": assets}))
    check("item", difference(NIR, RED, 1e-4, -0.1))


def test_assets_saved_under_their_keys_have_their_mask():
    write("item/scl.tif", CLASSES, pixel=20)
    folder = stac(LISTED, {}, ("red.tif", "nir.tif"))
    check(folder, difference(NIR, RED, 1e-4, -0.1, CLOUDY), "--mask-clouds")


QA = counts(5, high=30000) & 0xFFE0 | 1 << counts(6, low=0, high=12)


def landsat(satellite="LC09", level="L2SP", numbers=(4, 5)):
    name = f"{satellite}_{level}_008059_20221201_20221205_02_T1"
    middle = "_SR" if level == "L2SP" else ""
    for number, samples in zip((*numbers, 2), (RED, NIR, BLUE + 7000), strict=True):
        write(f"{name}/{name}{middle}_B{number}.TIF", samples)
    write(f"{name}/{name}_QA_PIXEL.TIF", QA)
    groups = {"IMAGE_ATTRIBUTES": ["SUN_ELEVATION = 30.0"]}
    for group, scale, offset in (
        ("LEVEL2_SURFACE_REFLECTANCE_PARAMETERS", 2.75e-5, -0.2),
        ("LEVEL1_RADIOMETRIC_RESCALING", 2e-5, -0.1),
    ):
        groups[group] = [f"REFLECTANCE_MULT_BAND_{n} = {scale}" for n in range(1, 8)]
        groups[group] += [f"REFLECTANCE_ADD_BAND_{n} = {offset}" for n in range(1, 8)]
    lines = [
        line
        for group, keys in groups.items()
        for line in (f"GROUP = {group}", *(f"  {key}" for key in keys), f"END_GROUP = {group}")
    ]
    Path(f"{name}/{name}_MTL.txt").write_text("\n".join(lines))
    return Path(name), Path(f"{name}/{name}_MTL.txt")


@pytest.mark.parametrize("satellite, numbers", [("LC09", (4, 5)), ("LT05", (3, 4))])
def test_landsat_level_2(satellite, numbers):
    folder, mtl = landsat(satellite, numbers=numbers)
    clear = difference(NIR, RED, 2.75e-5, -0.2, QA & 31 != 0)
    for kind in "tar", "gztar":
        check(shutil.make_archive("packed", kind, folder), clear, "--mask-clouds")
    assert not list(Path().glob("*.properties"))
    check(mtl, clear, "--mask-clouds")
    check(folder, -clear, "--mask-clouds", "--red", numbers[1], "--nir", f"B{numbers[0]}")

    text = mtl.read_text()
    mtl.write_text("\ufeff" + text.replace("\n", " \r\n"))
    check(folder, clear, "--mask-clouds")
    mtl.write_text(text.replace("-0.2", "-0,2"))
    assert "is '-0,2', not a number" in refused(folder)
    mtl.write_text(text[: text.index("REFLECTANCE_ADD_BAND_7")])
    assert "has no REFLECTANCE_MULT_BAND" in refused(folder)
    mtl.unlink()
    assert "standard" in check(folder, clear, "--mask-clouds")["choices"]["offset"]["source"]


def test_landsat_level_1_is_corrected_for_the_sun():
    folder, mtl = landsat(level="L1TP")
    check(folder, evi2((NIR * 2e-5 - 0.1) / 0.5, (RED * 2e-5 - 0.1) / 0.5), "--index", "evi2")
    mtl.unlink()
    assert "_MTL.txt" in refused(folder)


def test_landsat_that_was_clipped_or_stacked():
    folder, _ = landsat()
    bands = [str(next(folder.glob(f"*_B{number}.TIF"))) for number in (4, 5)]
    gdal.BuildVRT("stack.vrt", bands, separate=True)
    write("engine.tif", RED, NIR, names=("SR_B4", "SR_B5"))
    for source in "stack.vrt", "engine.tif":
        check(source, difference(NIR, RED, 2.75e-5, -0.2), "--red", 1, "--nir", 2)

    for number, samples in (4, RED), (5, NIR):
        write(f"{folder}/farm_{folder}_SR_B{number}_clip.tif", samples[:9])
    stack = f"{folder}/{folder}_stack.tif"
    check(stack, field(stack))
    write(f"{folder}/field_B04_B08.tif", RED - 8800, NIR, names=("B04", "B08"))
    spate("ndvi", folder, "out")
    stems = (folder, f"{folder}_stack", f"farm_{folder}_clip", "field_B04_B08")
    assert files_under("out") == [f"{stem}.tif" for stem in stems]
    np.testing.assert_allclose(
        read(f"out/{stems[2]}.tif"), difference(NIR, RED, 2.75e-5, -0.2)[:9], atol=1e-6
    )


def test_a_band_given_as_a_file_keeps_its_products_scale():
    folder, _ = landsat()
    red, nir = (next(folder.glob(f"*_B{number}.TIF")) for number in (4, 5))
    field()
    check("field.tif", difference(NIR, RED, 2.75e-5, -0.2), "--red", red, "--nir", nir)
    assert "nir declares none" in refused("field.tif", "--red", red)


@pytest.mark.parametrize("sensor, nir, decoy", [("L30", "B05", "B06"), ("S30", "B8A", "B08")])
def test_hls(sensor, nir, decoy):
    red, fmask = RED.astype(np.int16), counts(7, low=0, high=256, dtype=np.uint8)
    red[3] = -9999
    for part, samples in {
        "B04": red,
        nir: NIR.astype(np.int16),
        decoy: red,
        "Fmask": fmask,
    }.items():
        write(f"hls/HLS.{sensor}.T33TWL.2023230T100031.v2.0.{part}.tif", samples)
    expected = np.where((fmask & 14 == 0) & (red > 0), evi2(NIR / 1e4, red / 1e4), np.nan)
    assert check("hls", expected, "--index", "evi2", "--mask-clouds")["nodata"] == 60


@pytest.mark.parametrize("count, eight", [(4, ""), (8, "_8b")])
def test_planetscope(count, eight):
    stem, bands = "order/20230705_162822_14_2480_3B", [BLUE] * count
    bands[count - 1], bands[2 if count == 4 else 5] = NIR, RED
    clear = counts(8, low=0, high=2, dtype=np.uint8)
    write(f"{stem}_udm2_clip.tif", clear, *[1 - clear] * 7)
    write(f"{stem}_AnalyticMS_SR{eight}_harmonized_clip.tif", *bands)
    check("order", difference(NIR, RED, hidden=clear == 0), "--mask-clouds")

    radiance = write(f"{stem}_AnalyticMS{eight}_clip.tif", *bands)
    assert "holds radiance" in refused(radiance)
    listed = "".join(
        f"<ps:bandSpecificMetadata><ps:bandNumber>{n}</ps:bandNumber><!-- note -->"
        f"<ps:reflectanceCoefficient>{n}e-5</ps:reflectanceCoefficient></ps:bandSpecificMetadata>"
        for n in range(1, count + 1)
    )
    Path(f"{stem}_AnalyticMS{eight}_metadata_clip.xml").write_text(f"<ps:a>{listed}</ps:a>")
    check(radiance, difference(NIR * 4.0, RED * 3.0))
    check(write(f"{stem}_AnalyticMS{eight}_toar_clip.tif", *bands), difference(NIR, RED))

    write("merged/composite_udm2.tif", clear, *[1 - clear] * 7)
    write("merged/composite.tif", RED, NIR, names=("red", "nir"))
    check("merged", difference(NIR, RED, hidden=clear == 0), "--mask-clouds")


def test_naip_whose_nir_is_tagged_as_alpha():
    red, nir = (counts(seed, low=1, high=256, dtype=np.uint8) for seed in (1, 2))
    naip = write("m_3211605_ne_11_060_20200415.tif", red, nir, nir // 2, nir, ALPHA="YES")
    assert check(naip, difference(nir, red))["choices"]["mask"]["value"] == "none"
    assert "--scale" in refused(naip, "--index", "savi")


@pytest.mark.parametrize("tagged", [3, 4])
def test_a_spectral_band_tagged_as_alpha_hides_nothing(tagged):
    def tag(dataset):
        dataset.GetRasterBand(tagged).SetColorInterpretation(gdal.GCI_AlphaBand)

    bands = [np.float32(band / 1e5) for band in (RED, NIR, BLUE, BLUE)]
    write("a.tif", *bands, names=("red", "nir", "", "Red edge"), edit=tag)
    check("a.tif", difference(bands[1], bands[0]))


def test_sen2r():
    write(
        "stack/S2A2A_20170703_022_Alps_BOA_10.tif", *[BLUE] * 3, RED, *[BLUE] * 3, NIR, *[BLUE] * 3
    )
    write("stack/S2A2A_20170703_022_Alps_SCL_10.tif", CLASSES, pixel=20)
    check("stack", difference(NIR, RED, hidden=CLOUDY), "--mask-clouds")


@pytest.mark.parametrize(
    "names",
    [
        ("Red edge", "NIR", "Blue", "Red"),
        ("RedEdge-717", "NIR-842", "Blue-475", "Red-668"),
        ("Band 1: re", "Band 2: near infrared", "Band 3: b", "Band 4: red"),
        ("717 nm", "842 nm", "475 nm", "668.5 nm"),
        ("B5", "B8", "B8A", "B4"),
    ],
)
def test_drone_bands_by_description_and_not_by_colour_tags(names):
    tiny = [band.astype(np.float32) * np.float32(1e-9) for band in (BLUE, NIR, BLUE, RED)]
    alpha = counts(9, low=0, high=2).astype(np.float32)

    def tag(dataset):
        dataset.GetRasterBand(1).SetColorInterpretation(gdal.GCI_RedBand)
        dataset.GetRasterBand(5).SetColorInterpretation(gdal.GCI_AlphaBand)

    write("ortho.tif", *tiny, alpha, names=(*names, ""), edit=tag)
    check("ortho.tif", difference(tiny[1], tiny[3], hidden=alpha == 0))
    check("ortho.tif", difference(tiny[1], tiny[0], hidden=alpha == 0), "--red", names[0].upper())


@pytest.mark.parametrize("red, nir, edge", [("R", "NIR", "RE"), ("Red", "NIR", "red edge")])
def test_drone_files(red, nir, edge):
    for part, samples in {red: RED, nir: NIR, edge: BLUE}.items():
        write(f"flight/DJI_0001_{part}.TIF", samples, pixel=None)
    write("flight/DJI_0001.TIF", RED, RED, RED)
    check("flight", difference(NIR, RED))
    check("flight", difference(NIR, BLUE), "--index", "ndre")


@pytest.mark.parametrize("names", [(), ("B4", "B8", "x"), ("red", "red", "nir")])
def test_bands_that_cannot_be_told_are_never_guessed(names):
    write("a.tif", RED, BLUE, NIR, names=names)
    message = refused("a.tif")
    assert "--red and --nir" in message and f"3 ({names[2] if names else 'unnamed'})" in message
    check("a.tif", difference(NIR, RED), "--red", 1, "--nir", 3)
    assert "--nir is '4', which is neither" in refused("a.tif", "--red", 1, "--nir", 4)
    assert "has none" in refused("a.tif", "--red", 1, "--nir", 3, "--mask-clouds")


def test_a_folder_of_products_is_a_batch_that_resumes():
    Path("scenes/2022").mkdir(parents=True)
    folder, _ = landsat()
    shutil.make_archive("scenes/bundle", "tar", folder)
    shutil.move(folder, "scenes/2022")
    safe = Path(shutil.move(sentinel2(), "scenes"))
    expected = field("scenes/plot_B.tif")
    write("scenes/height.tif", RED)
    Path("scenes/broken.tif").write_text("no")
    Path("scenes/broken.zip").write_text("no")
    Path("scenes/2022/loop").symlink_to("..")

    stems = sorted(["bundle", "plot_B", safe.stem, f"2022/{folder}"])
    for status in "ok", "skipped":
        done = spate("ndvi", "scenes", "scenes/out", "--json", "--preview", "views", check=False)
        statuses = {name: line["status"] for name, line in records(done).items()}
        assert statuses.pop("broken.tif") == statuses.pop("broken.zip") == "failed"
        assert done.returncode == 1 and list(statuses.values()) == [status] * 4
        assert files_under("scenes/out") == [f"{stem}.tif" for stem in stems]
        assert files_under("views") == [f"{stem}.png" for stem in stems]
    np.testing.assert_allclose(read("scenes/out/plot_B.tif"), expected, atol=1e-6)
    assert "must be a folder" in refused("scenes", status=2)


def test_a_result_may_lie_among_the_bands_but_never_replaces_one():
    folder, _ = landsat()
    for _ in range(2):
        spate("ndvi", folder, folder / f"{folder}_ndvi.tif", "--overwrite")
    band = next(folder.glob("*_B4.TIF"))
    assert "would overwrite an input" in refused(folder, "--overwrite", out=band)
    assert np.array_equal(read(band), RED)
