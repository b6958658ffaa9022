"""Landsat and Sentinel-2 as they are distributed and exported, and the signs of a wrong offset."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from rasters import check, counts, difference, read, refused, write
from test_ndvi_products import landsat, sentinel2

from support import DATA, launch_failure, spate

# Reflectance times 10,000 of fields and woods, and the counts that each satellite has for it.
RED = 200 + counts(1, low=0, high=38).astype(int) ** 2
NIR = counts(2, low=2000, high=5000).astype(int)
PLAIN = np.uint16(RED), np.uint16(NIR)
MSI = np.uint16(RED + 1000), np.uint16(NIR + 1000)
OLI = tuple(np.uint16((band + 2000) / 0.275) for band in (RED, NIR))
FLOATS = np.float32(RED / 1e4), np.float32(NIR / 1e4)
TRUTH = difference(NIR, RED)
OLI_TRUTH = difference(OLI[1], OLI[0], 2.75e-5, -0.2)
MSI_FLAGS, OLI_FLAGS = "--scale 0.0001 --offset -0.1", "--scale 0.0000275 --offset -0.2"
QA = np.uint16(1) << counts(3, low=0, high=8)


def savi(red, nir):
    return 1.5 * (nir - red) / (nir + red + 0.5)


def tagged(dataset_tags=None, **band_tags):
    def edit(dataset):
        dataset.SetMetadata(dataset_tags or {})
        for number in range(dataset.RasterCount):
            dataset.GetRasterBand(number + 1).SetMetadata(band_tags)

    return edit


def pair(pattern, parts, bands, **options):
    for part, samples in zip(parts, bands, strict=True):
        write("in/" + pattern.format(part), samples, **options)
    return "in"


@pytest.mark.parametrize(
    "bands, edit",
    [
        (MSI, tagged({"PROCESSING_BASELINE": "04.00", "BOA_QUANTIFICATION_VALUE": "10000"})),
        (MSI, tagged({"PRODUCT_URI": "S2A_MSIL1C_20170101T101010_N0500_R022_T32UNU_2023.SAFE"})),
        (PLAIN, tagged({"PROCESSING_BASELINE": "03.01"})),
        (MSI, tagged(BOA_ADD_OFFSET="-1000")),
        (MSI, tagged(scale_factor="0.0001", add_offset="-0.1")),
        (
            PLAIN,
            tagged({"PROCESSING_BASELINE": "05.09", "scale_factor": "1e-4", "add_offset": "0"}),
        ),
        (FLOATS, tagged({"PROCESSING_BASELINE": "05.09"})),
    ],
)
def test_the_offset_in_a_files_tags(bands, edit):
    write("a.tif", *bands, names=("B04", "B08"), edit=edit)
    check("a.tif", savi(RED / 1e4, NIR / 1e4), "--index", "savi")


@pytest.mark.parametrize(
    "name, names",
    [
        ("a.tif", ("red", "nir")),
        ("a.tif", ("B04", "B08")),
        ("openEO_2024-08-24Z.tif", ("B04", "B08")),
        ("summer_composite.tif", ("B04", "B08")),
        ("S2B_export.tif", ("B4", "B8")),
        ("a.tif", ("B4, central wavelength 665 nm", "B8, central wavelength 842 nm")),
    ],
)
def test_sentinel2_with_no_metadata_goes_by_its_samples(name, names):
    for bands in PLAIN, FLOATS:
        assert check(write(name, *bands, names=names), TRUTH)["warnings"] == []
    assert MSI_FLAGS in refused(write(name, *MSI, names=names))
    check(name, TRUTH, *MSI_FLAGS.split())


@pytest.mark.parametrize("pixel", [30, 10, None])
def test_landsat_with_no_metadata_goes_by_its_samples(pixel):
    write("stack.tif", *OLI, pixel=pixel)
    assert OLI_FLAGS in refused("stack.tif", "--red", 1, "--nir", 2)
    assert OLI_FLAGS in refused(pair("{}.tif", ("red", "nir"), OLI, pixel=pixel))
    assert OLI_FLAGS in refused("in", "--scale", 2.75e-5)
    check("in", OLI_TRUTH, *OLI_FLAGS.split())
    check("in", difference(OLI[1], OLI[0]), "--offset", 0)


def test_an_element_stops_likewise():
    write("a.tif", *OLI, names=("red", "nir"))
    pipeline = "spaterastersrc location=a.tif ! spatendvi BACKEND ! spaterastersink location=b.tif"
    assert "spatendvi's offset -0.2" in launch_failure(pipeline, "b.tif")


def test_counts_that_were_scaled_without_their_offset():
    write("a.tif", *(np.float32(band / 1e4) for band in MSI), names=("B04", "B08"))
    assert "--scale 1 --offset -0.1" in refused("a.tif")
    write("LC08.tif", *(np.float32(band * 2.75e-5) for band in OLI), names=("SR_B4", "SR_B5"))
    assert "--scale 1 --offset -0.2" in refused("LC08.tif")
    write("b.tif", *MSI, names=("B04", "B08"))
    gdal.Translate("scaled.tif", "b.tif", options="-a_scale 0.0001")
    assert MSI_FLAGS in refused("scaled.tif")


def test_samples_that_have_lost_the_offset_twice():
    for dtype, scale in (np.int16, 1e-4), (np.float32, 1):
        write(
            "a.tif",
            *(dtype((band - 1000) / (scale * 1e4)) for band in (RED, NIR)),
            names=("red", "nir"),
        )
        assert f"applied twice; --scale {scale:g} --offset 0.1" in refused("a.tif")
    filled = np.where(NIR < 3500, np.float32(-1), FLOATS[0])
    check(write("a.tif", filled, FLOATS[1], names=("red", "nir")), difference(FLOATS[1], filled))


def test_bright_ground_that_nothing_ties_to_a_satellite_needs_no_flags():
    sand = counts(1, low=3000, high=4000), counts(2, low=3500, high=4500)
    for bands, pixel in (sand, 10), (OLI, 0.05), (MSI, 0.05):
        write("a.tif", *bands, names=("red", "nir"), pixel=pixel)
        check("a.tif", difference(bands[1], bands[0]))
    old = "S2A_MSIL2A_20190101T101010_N0211_R022_T32UNU.tif"
    check(write(old, *sand, names=("B04", "B08")), difference(sand[1], sand[0]))


def test_a_whole_tile_is_sentinel2s_under_any_name():
    sand = [np.resize(counts(i, low=3000, high=4500), (183, 183)) for i in (1, 2)]
    assert MSI_FLAGS in refused(write("a.tif", *sand, names=("red", "nir"), pixel=600))
    check(write("a.tif", *sand, names=("red", "nir"), pixel=601), difference(sand[1], sand[0]))


@pytest.mark.parametrize("pixel", [3, 10, 30, None])
def test_snow_and_cloud_are_not_taken_for_landsats_dark_ground(pixel):
    for low, high, ratio in (7500, 9500, 0.9), (5600, 13000, 1.05):
        red = counts(1, low=low, high=high)
        nir = np.uint16(red * ratio)
        check(write("a.tif", red, nir, names=("red", "nir"), pixel=pixel), difference(nir, red))


def test_landsats_water_and_snow_still_show_their_offset():
    for low, high in (7300, 7700), (35000, 42000):
        bands = counts(1, low=low, high=high), counts(2, low=low, high=high)
        assert OLI_FLAGS in refused(write("a.tif", *bands, names=("red", "nir"), pixel=30))


@pytest.mark.parametrize("witness", ["B02", "B12"])
def test_another_dark_band_shows_that_a_bright_scene_has_no_offset(witness):
    bands = counts(1, low=1200, high=4000), counts(2, low=2000, high=4500), PLAIN[0]
    names = "B04", "B08", witness
    check(write("a.tif", *bands, names=names), difference(bands[1], bands[0]))
    assert MSI_FLAGS in refused(write("a.tif", *(band + 1000 for band in bands), names=names))


@pytest.mark.parametrize("pixel, water", [(10, False), (60, False), (9.3, True), (None, True)])
def test_a_scene_that_is_not_green_and_has_no_name_still_shows_its_offset(pixel, water):
    red = counts(1, low=300, high=2500)
    nir = red + counts(2, low=600, high=900)
    if water:
        nir[:2] = red[:2] // 10
    check(write("a.tif", red, nir, names=("red", "nir"), pixel=pixel), difference(nir, red))
    write("a.tif", red + 1000, nir + 1000, names=("red", "nir"), pixel=pixel)
    assert MSI_FLAGS in refused("a.tif")
    check("a.tif", difference(nir, red), *MSI_FLAGS.split())


def test_bare_soil_from_other_satellites_needs_no_flags():
    red, nir = counts(1, low=1100, high=2500), counts(2, low=2000, high=3000)
    for pixel in 3, 30:
        check(write("a.tif", red, nir, names=("red", "nir"), pixel=pixel), difference(nir, red))


def test_an_offset_in_counts_is_not_taken_for_reflectance():
    write("a.tif", *MSI, names=("red", "nir"))
    assert "give --offset -0.1" in refused("a.tif", "--scale", 1e-4, "--offset", -1000)
    check("a.tif", TRUTH, "--offset", -1000)


def test_an_old_mtl_that_has_only_radiance():
    name = "LT52240631988227CUB02"
    red, nir = (counts(seed, low=10, high=200, dtype=np.uint8) for seed in (1, 2))
    pair(name + "_B{}.TIF", "34", (red, nir))
    Path(f"in/{name}_MTL.txt").write_text(
        "GROUP = IMAGE_ATTRIBUTES\nSUN_ELEVATION = 30\nEND_GROUP = IMAGE_ATTRIBUTES\n"
        "GROUP = RADIOMETRIC_RESCALING\nRADIANCE_MULT_BAND_3 = 1.044\n"
        "RADIANCE_MULT_BAND_4 = 0.876\nRADIANCE_ADD_BAND_3 = -2.214\n"
        "RADIANCE_ADD_BAND_4 = -2.386\nEND_GROUP = RADIOMETRIC_RESCALING\n"
    )
    sun = np.pi * 1.0128**2 / 0.5  # 1.0128 AU away in mid-August
    expected = savi((red * 1.044 - 2.214) * sun / 1536, (nir * 0.876 - 2.386) * sun / 1031)
    spate("ndvi", "in", "a.tif", "--index", "savi")
    np.testing.assert_allclose(read("a.tif"), expected, atol=2e-4)


def test_modis_by_the_names_of_its_bands():
    check(write("a.tif", *PLAIN, names=("sur_refl_b01", "sur_refl_b02"), pixel=250), TRUTH)


def test_a_colour_picture_under_the_products_own_name_is_passed_over():
    name = "LC08_L2SP_008059_20221201_20221205_02_T1"
    write(f"in/{name}.tif", *[counts(1, dtype=np.uint8)] * 3)
    check(pair(name + "_SR_{}.TIF", ("B4", "B5"), OLI), OLI_TRUTH)


def test_red_is_the_witness_for_an_index_without_it():
    edge = np.uint16(RED + 1200)
    write("a.tif", PLAIN[0], edge, PLAIN[1], names=("B04", "B05", "B08"))
    check("a.tif", difference(NIR, edge), "--index", "ndre")
    write("a.tif", MSI[0], edge + 1000, MSI[1], names=("B04", "B05", "B08"))
    assert MSI_FLAGS in refused("a.tif", "--index", "ndre")


def test_a_scene_that_is_empty_but_for_a_corner_is_still_judged():
    bands = np.zeros((2, 2048, 2048), np.uint16)
    bands[:, -40:, :60] = MSI
    assert MSI_FLAGS in refused(write("a.tif", *bands, names=("B04", "B08"), TILED="YES"))


def item(properties, name="item.json", **asset):
    assets = {key: {"href": f"./{key}.tif", **asset} for key in ("red", "nir")}
    document = {"type": "Feature", "properties": properties, "assets": assets}
    Path("in", name).write_text(json.dumps(document))
    return document


DECLARED = {"raster:scale": 0.0001, "raster:offset": -0.1}


@pytest.mark.parametrize(
    "properties, asset",
    [
        (DECLARED, {}),
        ({key: str(value) for key, value in DECLARED.items()}, {}),
        (
            {"bands": [{"name": "x", "raster:offset": 0}, {"name": "b", **DECLARED}]},
            {"bands": [{"name": "b"}]},
        ),
        ({"s2:product_uri": "S2A_MSIL2A_20230818T100031_N0509_R122_T33TWL.SAFE"}, {}),
        ({"s2:processing_baseline": "05.00"}, {"raster:bands": [{"scale": 0.0001}]}),
    ],
)
def test_stac_is_believed_unless_the_samples_say_otherwise(properties, asset):
    pair("{}.tif", ("red", "nir"), MSI)
    item(properties, **asset)
    check("in", TRUTH)
    assert "applied already; --offset 0" in refused(pair("{}.tif", ("red", "nir"), PLAIN))
    check("in", TRUTH, "--offset", 0)


def test_stac_that_wrongly_says_applied_or_that_disagrees():
    pair("{}.tif", ("red", "nir"), MSI)
    applied = item({"earthsearch:boa_offset_applied": True}, **DECLARED)
    assert MSI_FLAGS in refused("in")
    both = {"features": [applied, item(DECLARED)]}
    Path("in/item.json").write_text(json.dumps(both))
    assert "offsets of 0 and -0.1" in refused("in")


def test_a_stack_takes_its_stac_item_and_one_added_later_makes_a_result_stale():
    write("in/stack.tif", *MSI, names=("red", "nir"), pixel=1)
    spate("ndvi", "in", "out/")
    asset = {"href": "stack.tif", "raster:bands": [{"scale": 1e-4, "offset": -0.1}] * 2}
    Path("in/job-results.json").write_text(json.dumps({"assets": {"data": asset}}))
    assert "job-results.json" in spate("ndvi", "in", "out/", check=False).stderr
    check("in", TRUTH)


def test_landsat_that_was_rescaled_under_its_own_names():
    name = "LC08_L2SP_008059_20221201_20221205_02_T1_SR_{}.TIF"
    check(pair(name, ("B4", "B5"), FLOATS), savi(RED / 1e4, NIR / 1e4), "--index", "savi")
    assert "applied already" in refused(pair(name, ("B4", "B5"), PLAIN))


@pytest.mark.parametrize(
    "pattern, parts, mask, bits",
    [
        ("LC08_CU_017007_20241007_20241019_02_{}.TIF", ("SR_B4", "SR_B5"), "QA_PIXEL", 31),
        ("LE07_AK_017007_20011007_20211019_02_{}.TIF", ("TOA_B3", "TOA_B4"), "QA_PIXEL", 31),
        ("LC08_044034_20140318.{}.tif", ("SR_B4", "SR_B5"), "QA_PIXEL", 31),
        ("LT05_044034_20040318.{}.tif", ("SR_B3", "SR_B4"), "QA_PIXEL", 31),
        (
            "LC08_L1TP_042034_20170616_20170629_01_T1_{}.tif",
            ("sr_band4", "sr_band5"),
            "pixel_qa",
            41,
        ),
        ("LT05_CU_022010_19841204_20170912_C01_V01_{}.tif", ("SRB3", "SRB4"), "PIXELQA", 41),
        ("HLSL30.020_{}_doy2025045_aid0001_25S.tif", ("B04", "B05"), "Fmask", 14),
    ],
)
def test_other_forms_of_landsat(pattern, parts, mask, bits):
    bands, scale, offset = (OLI, 2.75e-5, -0.2) if mask == "QA_PIXEL" else (PLAIN, 1e-4, 0)
    pair(pattern, (*parts, mask), (*bands, QA), pixel=30)
    expected = np.where(QA & bits, np.nan, savi(*(band * scale + offset for band in bands)))
    check("in", expected, "--index", "savi", "--mask-clouds")


def test_surface_reflectance_comes_before_top_of_atmosphere_unless_that_is_named():
    name = "LC08_CU_017007_20241007_20241019_02_{}.TIF"
    pair(name, ("SR_B4", "SR_B5", "TOA_B4", "TOA_B5", "QA_PIXEL"), (*OLI, *OLI[::-1], QA))
    check("in", OLI_TRUTH)
    check("in/" + name.format("TOA_B4"), -OLI_TRUTH)


@pytest.mark.parametrize(
    "name, numbers, group, form",
    [
        ("LC08_L1TP_042034_20170616_20170629_01_T1", "45", "RADIOMETRIC_RESCALING", "txt"),
        ("LC80440342014077LGN00", "45", "RADIOMETRIC_RESCALING", "json"),
        ("LC09_L1TP_042034_20220616_20220629_02_T1", "45", "LEVEL1_RADIOMETRIC_RESCALING", "xml"),
        ("LM05_L1TP_042034_19870616_20200629_02_T2", "24", "LEVEL1_RADIOMETRIC_RESCALING", "json"),
        ("LM02_L1TP_042034_19770616_20200629_02_T2", "57", "LEVEL1_RADIOMETRIC_RESCALING", "txt"),
    ],
)
def test_level_1_with_each_form_of_mtl(name, numbers, group, form):
    assert "_MTL.txt" in refused(pair(name + "_B{}.TIF", numbers, OLI))
    keys = {f"REFLECTANCE_MULT_BAND_{n}": "2.0E-05" for n in numbers}
    keys |= {f"REFLECTANCE_ADD_BAND_{n}": -0.1 for n in numbers}
    groups = {"IMAGE_ATTRIBUTES": {"SUN_ELEVATION": 30}, group: keys}

    def text(line, whole):
        return "".join(
            whole.format(title, "".join(line.format(*entry) for entry in entries.items()))
            for title, entries in groups.items()
        )

    Path(f"in/{name}_MTL.{form}").write_text(
        {
            "txt": text("{} = {}\n", "GROUP = {0}\n{1}END_GROUP = {0}\n"),
            "xml": f"<a>{text('<{0}>{1}</{0}>', '<{0}>{1}</{0}>')}</a>",
            "json": json.dumps({"LANDSAT_METADATA_FILE": groups}),
        }[form]
    )
    check("in", savi(*((band * 2e-5 - 0.1) / 0.5 for band in OLI)), "--index", "savi")


@pytest.mark.parametrize(
    "names, bands, expected",
    [
        (("SR_B3", "SR_B4", "SR_B5", "SR_B6", "QA_PIXEL"), (OLI[1], *OLI, OLI[0]), OLI_TRUTH),
        (("SR_B3", "SR_B4", "SR_B5", "ST_B6", "QA_PIXEL"), (*OLI, *OLI), OLI_TRUTH),
        (("B3", "B4", "B8", "B5", "SCL"), (PLAIN[1], *PLAIN, PLAIN[0]), TRUTH),
    ],
)
def test_earth_engine_stacks(names, bands, expected):
    mask = QA if names[-1] == "QA_PIXEL" else counts(4, low=3, high=6)
    write("export.tif", *bands, mask, names=names)
    cloudy = QA & 31 if names[-1] == "QA_PIXEL" else mask == 3
    check("export.tif", np.where(cloudy, np.nan, expected), "--mask-clouds")


def test_numbers_alone_do_not_tell_one_landsat_from_another():
    write("export.tif", *OLI, OLI[0], names=("SR_B3", "SR_B4", "SR_B5"))
    assert "cannot tell which band" in refused("export.tif")
    assert "no product" in refused(pair("{}.tif", ("B4", "B8"), PLAIN))


def test_theia():
    name = "SENTINEL2B_20230619-103559-594_L2A_T31TEJ_C_V3-1"
    red, clouds = RED.astype(np.int16), counts(4, low=0, high=3, dtype=np.uint8) * 64
    red[0] = -10000
    parts = {"FRE_B4": red, "FRE_B8": np.int16(NIR), "FRE_B8A": red, "SRE_B4": red, "SRE_B8": red}
    for part, samples in parts.items():
        write(f"{name}/{name}_{part}.tif", samples)
    write(f"{name}/{name}_ATB_R1.tif", clouds, clouds)
    write(f"{name}/MASKS/{name}_CLM_R1.tif", clouds)
    line = check(name, difference(NIR, red, hidden=clouds > 0), "--mask-clouds")
    assert line["nodata"] == 60


def test_a_tiles_folder_on_aws():
    pair("R10m/{}.jp2", ("B04", "B08"), MSI)
    Path("in/tileInfo.json").write_text('{"productName": "S2A_MSIL2A_20230818T100031_N0509_R122"}')
    check("in", TRUTH)


def test_copernicus_browser_has_no_offset():
    bands = [np.uint16(band * 6.5535 + 6000) for band in PLAIN]
    name = "2024-08-24-00_00_2024-08-24-23_59_Sentinel-2_L2A_{}_(Raw).tiff"
    check(pair(name, ("B04", "B08"), bands), difference(bands[1], bands[0]))


def test_snap():
    Path("S2A_MSIL2A_subset.data").mkdir()
    Path("S2A_MSIL2A_subset.dim").write_text("<Dimap_Document/>")
    for name, samples in zip(("B4", "B8"), MSI, strict=True):
        samples.astype(">u2").tofile(f"S2A_MSIL2A_subset.data/{name}.img")
        Path(f"S2A_MSIL2A_subset.data/{name}.hdr").write_text(
            "ENVI\nsamples = 60\nlines = 40\nbands = 1\ndata type = 12\ninterleave = bsq\n"
            "byte order = 1\ndata gain values = {1.0E-4}\ndata offset values = {-0.1}\n"
        )
    check("S2A_MSIL2A_subset.dim", TRUTH)

    infos = "".join(
        f"<Spectral_Band_Info><BAND_NAME>{name}</BAND_NAME><BAND_WAVELEN>{length}</BAND_WAVELEN>"
        "<SCALING_FACTOR>1.0E-4</SCALING_FACTOR><SCALING_OFFSET>-0.1</SCALING_OFFSET>"
        "</Spectral_Band_Info>"
        for name, length in (("B4", 665), ("B8", 842))
    )
    tag = (
        65000,
        "s",
        0,
        f"<Dimap_Document><Image_Interpretation>{infos}</Image_Interpretation></Dimap_Document>",
    )
    for bands in MSI, FLOATS:
        tifffile.imwrite("in.tif", np.array(bands), planarconfig="separate", extratags=[tag])
        check("in.tif", TRUTH)
        assert not Path("in.tif.aux.xml").exists()


def test_a_vrt_takes_its_bands_and_offsets_from_its_sources():
    for folder, bands in (
        (landsat()[0], "*_B?.TIF"),
        (sentinel2("2A", [-1000] * 13), "*B0?_10m.jp2"),
    ):
        gdal.BuildVRT("stack.vrt", sorted(map(str, folder.rglob(bands))), separate=True)
        spate("ndvi", folder, "direct.tif", "--overwrite")
        check("stack.vrt", read("direct.tif"))

    for side, baseline, bands in (0, "03.01", PLAIN), (1, "04.00", MSI):
        edit = tagged({"PROCESSING_BASELINE": baseline})
        write(f"{side}.tif", *bands, left=500_000 + 600 * side, edit=edit)
    gdal.BuildVRT("mosaic.vrt", ["0.tif", "1.tif"])
    assert "offsets differ" in refused("mosaic.vrt", "--red", 1, "--nir", 2)


@pytest.mark.real_files
def test_real_scenes_that_have_lost_their_metadata():
    def mean(source, flags=""):
        done = spate("ndvi", source, "a.tif", "--json", "--overwrite", *flags.split())
        return json.loads(done.stdout)["mean"]

    (luxembourg,) = DATA.glob("geo/s2_luxembourg*/*.tif")
    red, nir = gdal.Open(str(luxembourg)).ReadAsArray()[2:]
    for source in luxembourg, write("plain.tif", red, nir, names=("red", "nir")):
        assert MSI_FLAGS in refused(source)
        assert mean(source, MSI_FLAGS) == pytest.approx(0.790, abs=5e-4)

    Path("in").mkdir()
    for scene in sorted(DATA.glob("geo/landsat_L*")):
        first = 3 if "LE07" in scene.name else 4
        for number, name in enumerate(("red", "nir"), first):
            shutil.copy(next(scene.glob(f"*_B{number}.TIF")), f"in/{name}.tif")
        assert OLI_FLAGS in refused("in")
        assert mean("in", OLI_FLAGS) == mean(scene)

    scene = DATA / "geo/s2_S2A_33TWL_20230818_0_L2A"
    shutil.copytree(scene, "bare", ignore=shutil.ignore_patterns("*.json"))
    assert mean("bare") == pytest.approx(mean(scene))
    (stac,) = scene.glob("*.json")
    Path("bare/item.json").write_text(stac.read_text().replace("_offset_applied", "_"))
    assert "applied already" in refused("bare")
