"""What must come through with the pixels: places, nodata, resolution, times and bands."""

import cv2
import numpy as np
import pytest
import tifffile
from clips import failure, ffmpeg, pattern, pixels, times
from osgeo import gdal, osr
from PIL import Image
from rasters import LEFT, TOP, counts, write

from support import assert_same, launch, launch_failure, load, picture, save, spate

ROWS, COLUMNS = np.mgrid[:40, :60]
RAMPS = [(1000 + 500 * each).astype(np.uint16) for each in (COLUMNS, ROWS, ROWS)]
MOVES = [
    "convert crop-left=7 crop-top=3 crop-right=2 pad-left=4 pad-top=9",
    "convert rotate=90 flip=horizontal crop-left=5 size=25x filter=linear",
    "convert rotate=180 size=50x50 mode=fit filter=linear",
    "convert size=90x90 mode=fill filter=linear",
    "warp rotate=25 zoom=1.2",
    "warp matrix=0.9,0.2,7,-0.1,1.1,-5 size=70x50",
    "warp corners=5,5,50,8,53,35,8,32",
]


def command(move, source="in.tif", out="out.tif", drops=False):
    name, *options = move.split() + ["strip-metadata"] * drops
    return spate(name, source, out, "--overwrite", "--quiet", *(f"--{o}" for o in options)).stderr


def pipeline(move, sink="spaterastersink location=out.tif"):
    return f"spaterastersrc location=in.tif ! spate{move} BACKEND ! {sink}"


def elements(move, drops=False):
    done = launch(f"{pipeline(move)} drop-georeferencing={drops}")
    return "".join(line for line in done.stdout.splitlines() if "WARNING" in line) + done.stderr


def refusal(way, move):
    if way is elements:
        return launch_failure(pipeline(move), "out.tif")
    name, *options = move.split()
    return failure(name, "in.tif", "out.tif", *(f"--{o}" for o in options))


def as_points(dataset):
    dataset.SetMetadataItem("AREA_OR_POINT", "Point")


def as_turned(dataset):
    dataset.SetGeoTransform((LEFT, 8, 3, TOP, 2, -9))


def with_control_points(dataset):
    places = [(0.25, 1 / 3), (60, 2), (3, 40), (55.5, 38)]
    points = [gdal.GCP(LEFT + 10 * x + y, TOP - 10 * y, 0, x, y) for x, y in places]
    dataset.SetGCPs(points, osr.GetUserInputAsWKT("EPSG:32633"))


def with_control_points_as_points(dataset):
    with_control_points(dataset)
    as_points(dataset)


def with_rpcs(dataset):
    def terms(index, value=1):
        return " ".join(str(value * (i == index)) for i in range(20))

    numbers = dict(LINE=(20, 20), SAMP=(30, 30), LAT=(46, 0.01), LONG=(15, 0.01), HEIGHT=(0, 100))
    rpcs = {f"{k}_OFF": str(v[0]) for k, v in numbers.items()}
    rpcs |= {f"{k}_SCALE": str(v[1]) for k, v in numbers.items()}
    rpcs |= {"LINE_NUM_COEFF": terms(2, -1), "SAMP_NUM_COEFF": terms(1)}
    dataset.SetMetadata(rpcs | {"LINE_DEN_COEFF": terms(0), "SAMP_DEN_COEFF": terms(0)}, "RPC")


def on_the_ground(path, places):
    dataset = gdal.Open(path)
    transformer = gdal.Transformer(
        dataset, None, ["MAX_GCP_ORDER=1", "RPC_PIXEL_ERROR_THRESHOLD=1e-6"]
    )
    return np.array(transformer.TransformPoints(0, places)[0])[:, :2]


def assert_in_place(tolerance):
    """The ramps say which place of the input each pixel shows."""
    result = gdal.Open("out.tif").ReadAsArray()
    height, width = result.shape[1:]
    places = [(width // 2 + x, height // 2 + y) for x, y in [(-6, -5), (7, -4), (1, 6)]]
    shown = [tuple((result[:2, y, x] - 1000.0) / 500 + 0.5) for x, y in places]
    actual = on_the_ground("out.tif", [(x + 0.5, y + 0.5) for x, y in places])
    assert abs(actual - on_the_ground("in.tif", shown)).max() < tolerance


@pytest.mark.parametrize("way", [command, elements])
@pytest.mark.parametrize(
    ("move", "options"),
    [(move, {}) for move in MOVES]
    + [(MOVES[i], {"edit": edit}) for i in (1, 3) for edit in (as_points, as_turned)]
    + [
        (MOVES[1], {"edit": edit, "pixel": None})
        for edit in (with_control_points, with_control_points_as_points)
    ],
)
def test_each_pixel_stays_where_it_was_on_the_ground(way, move, options):
    write("in.tif", *RAMPS, **options)
    assert way(move) == ""
    assert_in_place(1)  # metres, of a pixel of 10
    result = gdal.Open("out.tif")
    assert (result.GetSpatialRef() or result.GetGCPSpatialRef()).GetAuthorityCode(None) == "32633"


@pytest.mark.parametrize("way", [command, elements])
def test_rpcs_follow_all_but_a_turn(way):
    write("in.tif", *RAMPS, pixel=None, edit=with_rpcs)
    assert "would lose its RPCs" in refusal(way, "convert rotate=90")
    assert way("convert crop-left=6 flip=vertical size=108x80 filter=linear") == ""
    assert_in_place(1e-5)  # degrees, of a pixel of 3e-4
    assert way("convert rotate=90", drops=True) == ""
    assert not gdal.Open("out.tif").GetMetadata("RPC")


@pytest.mark.parametrize("way", [command, elements])
def test_a_warp_that_is_not_affine_drops_georeferencing_only_if_asked(way):
    write("in.tif", RAMPS[0], nodata=7)
    perspective = "warp matrix=1,0,9,0,1,0,0.002,0,1"
    for move in perspective, "warp camera=50,50,30,20 distortion=0.1,0,0,0":
        assert "would lose its georeferencing, which only an affine" in refusal(way, move)
    assert way(perspective, drops=True) == ""
    result = gdal.Open("out.tif")
    assert result.GetGeoTransform(can_return_null=True) is None
    assert result.GetRasterBand(1).GetNoDataValue() == result.ReadAsArray()[0, 0] == 7


def test_lost_georeferencing_stops_only_what_would_store_it():
    write("in.tif", RAMPS[0])
    move = "warp matrix=1,0,9,0,1,0,0.002,0,1"
    assert "would lose its georeferencing" in refusal(elements, f"{move} ! spateblur")
    launch(pipeline(move, "spatecolormap ! fakesink"))
    assert "georeferencing is left out" in command(move, out="out.png")


@pytest.mark.parametrize("way", [command, elements])
@pytest.mark.parametrize(("bands", "dtype", "nodata"), [(1, np.uint16, 65535), (3, np.uint8, 0)])
def test_nodata_stays_out_of_a_mean(way, bands, dtype, nodata):
    samples = counts(1, (bands, 40, 60), 100, 250, dtype)
    samples[np.random.default_rng(2).random(samples.shape) < 0.4] = nodata
    write("in.tif", *samples, nodata=nodata)
    way("convert size=30x filter=area")
    result = gdal.Open("out.tif")
    mean = gdal.Translate("", "in.tif", format="MEM", width=30, height=20, resampleAlg="average")
    assert result.GetGeoTransform() == mean.GetGeoTransform()
    assert result.GetRasterBand(1).GetNoDataValue() == nodata
    has_data = (samples != nodata).reshape(bands, 20, 2, 30, 2).sum((2, 4)).squeeze() >= 2
    assert_same(result.ReadAsArray() != nodata, has_data)
    assert abs(result.ReadAsArray() - mean.ReadAsArray().astype(int))[has_data].max() <= 1


@pytest.mark.parametrize("way", [command, elements])
@pytest.mark.parametrize("move", ["convert size=150x", "warp zoom=2.5 filter=cubic"])
def test_ringing_makes_no_holes(way, move):
    write("in.tif", np.where(COLUMNS < 30, 1, 255).astype(np.uint8), nodata=0)
    way(move)
    assert load("out.tif").min() == 1


@pytest.mark.parametrize(
    ("move", "outside"),
    [
        ("convert pad-left=5 crop-right=5", 9),
        ("convert pad-left=5 crop-right=5 background=white", 255),
        ("convert pad-left=5 crop-right=5 background=#ff0000", (0, 0, 255)),
        ("warp matrix=1,0,5,0,1,0", 9),
        ("warp matrix=1,0,5,0,1,0 border-color=white", 255),
    ],
)
def test_what_lies_outside_is_nodata_unless_it_has_a_colour(move, outside):
    samples = counts(3, low=8, high=12, dtype=np.uint8)
    write("in.tif", samples, nodata=9)
    command(move)
    result = np.atleast_3d(load("out.tif"))[..., :3]
    assert gdal.Open("out.tif").GetRasterBand(1).GetNoDataValue() == 9
    assert (result[:, :5] == outside).all() and (result[:, 5:] == samples[:, :-5, None]).all()


@pytest.mark.parametrize(("name", "bands"), [("gray8", 1), ("rgb", 3), ("gray16", 1)])
def test_nodata_survives_a_change_of_format(name, bands):
    samples = np.where(COLUMNS < 20, 0, np.where(COLUMNS < 40, 3, 51400)).astype(np.uint16)
    write("in.tif", *[samples] * 3, nodata=0)
    command(f"convert size=30x filter=area pixel-format={name}")
    result = gdal.Open("out.tif")
    assert result.RasterCount == bands
    assert (
        (result.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0) == (np.arange(30) >= 10)
    ).all()
    assert (result.ReadAsArray()[..., 20:] == (51400 if name == "gray16" else 200)).all()


def test_a_mask_moves_with_the_pixels():
    def hide(dataset):
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * (COLUMNS >= 20))

    write("in.tif", *[np.where(COLUMNS < 20, 250, 50).astype(np.uint8)] * 3, edit=hide)
    assert command("convert flip=horizontal size=30x filter=area") == ""
    result = gdal.Open("out.tif").ReadAsArray()
    assert (result[:3, :, :20] == 50).all() and (result[3] == 255 * (np.arange(30) < 20)).all()


def test_numbered_pictures_and_chains_do_not_strip_a_geotiff():
    for number in (1, 2):
        write(f"f_{number}.tif", RAMPS[0])
    assert "would be lost" in failure("convert", "f_%d.tif", "g_%d.tif", "--size", "30x")
    assert "would be lost" in failure("run", "spatewarp rotate=5", "f_1.tif", "out.tif")


def write_numbered_with_nodata(bands=1):
    for number in (1, 2):
        write(
            f"f_{number}.tif", *[np.where(COLUMNS < 21, 250, 50).astype("u1")] * bands, nodata=250
        )


@pytest.mark.parametrize(
    "words",
    [
        "convert --size=30x f_%d.tif g_%d.png",
        "warp --rotate=5 f_%d.tif out.mkv",
        "blur f_%d.tif out.mkv",
        "levels f_%d.tif g_%d.png",
        "run spatethreshold f_%d.tif g_%d.png",
        "run videoscale!video/x-raw,width=30,height=20 f_1.tif out.png",
        "run spateconvert!video/x-raw,width=30 f_1.tif out.png",
        "run videoflip!spateblur f_1.tif out.png",
    ],
)
def test_nodata_that_would_count_as_data_is_refused(words):
    write_numbered_with_nodata()
    assert "its nodata would" in failure(*words.split())


def test_a_nodata_value_that_no_pixel_has_stops_nothing():
    write("f_1.tif", np.full((40, 60), 50, np.uint8), nodata=250)
    spate("convert", "--size=30x", "f_%d.tif", "g_%d.png")
    assert_same(load("g_1.png"), np.full((20, 30), 50, np.uint8))


@pytest.mark.parametrize("bands", [1, 3])
def test_nodata_is_not_blurred_into_its_neighbours(bands):
    write_numbered_with_nodata(bands)
    spate("blur", "f_%d.tif", "blur_%d.png")
    spate("run", "spateblur", "f_%d.tif", "chain_%d.png")
    spate("run", "spateblur", "f_1.tif", "alone.png")
    spate("convert", "--flip=vertical", "f_%d.tif", "flip_%d.png")
    for name in "blur_2.png", "chain_2.png", "alone.png", "flip_2.png":
        assert (np.atleast_3d(load(name)) == np.atleast_3d(load("f_1.tif"))).all(), name


def test_nodata_is_transparent_in_a_tensor_and_in_a_layer():
    write_numbered_with_nodata()
    expected = np.where(COLUMNS < 21, 0, 50).reshape(20, 2, 30, 2).mean((1, 3))
    spate("tensor", "f_1.tif", "out.npy", "--size=30x20", "--filter=area", "--type=uint8")
    assert (np.load("out.npy") == expected).all()
    base = save("base.png", np.zeros((20, 30, 3), np.uint8))
    spate("composite", base, "f_1.tif", "out.png", "--width=30", "--filter=area")
    assert abs(load("out.png") - expected[..., None]).max() <= 1


@pytest.mark.parametrize("ending", ["png", "jpg", "tif"])
@pytest.mark.parametrize(
    ("dpi", "move", "size", "new_dpi"),
    [
        ((300, 300), "convert size=30x", (30, 20), (150, 150)),
        ((200, 100), "convert size=30x", (30, 40), (100, 100)),
        ((200, 100), "convert rotate=90", (40, 60), (100, 200)),
        ((200, 100), "warp rotate=30", (60, 40), (200, 100)),
    ],
)
def test_resolution_follows_the_pixels(ending, dpi, move, size, new_dpi):
    exif = Image.Exif()
    exif.update({282: dpi[0], 283: dpi[1], 296: 2})
    Image.fromarray(picture(40, 60)).save("in.jpg", dpi=dpi, exif=exif)
    command(move, "in.jpg", f"out.{ending}")
    with Image.open(f"out.{ending}") as result:
        assert result.size == size
        assert tuple(map(float, result.info["dpi"])) == pytest.approx(new_dpi, abs=0.02)
        assert (result.getexif()[282], result.getexif()[283]) == new_dpi


@pytest.mark.parametrize(
    ("making", "flags"),
    [
        ("-vf select='lt(n,9)+not(mod(n,7))' -fps_mode vfr in.mkv", []),
        ("-vf select='lt(n,9)+not(mod(n,7))' -fps_mode vfr in.mp4", []),
        ("-r 30000/1001 in.mp4", ["--start", "0.35", "--duration", "1"]),
    ],
)
def test_composite_keeps_the_frames_and_their_times(making, flags):
    ffmpeg(f"{pattern(2)} {making}")
    source = making.split()[-1]
    save("logo.png", np.full((8, 8, 3), 255, np.uint8))
    spate("composite", source, "logo.png", "out.mkv", "--codec", "ffv1", *flags)
    spate("run", "identity", source, "plain.mkv", "--codec", "ffv1", *flags)
    assert_same(times("out.mkv"), times("plain.mkv"))
    assert flags or np.allclose(times("out.mkv"), times(source), atol=1e-3)
    result = pixels("out.mkv")
    assert result[:, :6, :6].min() > 245
    assert_same(result[:, 16:], pixels("plain.mkv")[:, 16:])


@pytest.mark.parametrize("order", "<>")
def test_a_float16_grid_is_read(order):
    grid = np.float16([[1.5, -65504, np.nan], [6e-8, 0.1, 3]])
    np.save("in.npy", grid.astype(f"{order}f2"))
    spate("convert", "in.npy", "out.npy", "--flip", "horizontal")
    np.testing.assert_array_equal(np.load("out.npy"), grid[:, ::-1], strict=True)


def test_extra_bands_are_not_lost_from_a_format_that_holds_them():
    samples = picture(channels=4)
    tifffile.imwrite("in.tif", samples, photometric="rgb", extrasamples=["unspecified"])
    assert "would lose its extra bands" in failure("convert", "in.tif", "out.tif")
    assert "extra bands" in spate("canny", "in.tif", "edges.tif").stderr
    spate("convert", "in.tif", "out.tif", "--strip-metadata")
    assert_same(tifffile.imread("out.tif"), samples[..., :3])


def test_other_channels_are_not_lost_from_a_format_that_holds_them(tmp_path):
    cv2.imwrite("in.exr", np.ones((4, 6, 4), np.float32))
    path = tmp_path / "in.exr"
    path.write_bytes(path.read_bytes().replace(b"A\0\2\0\0\0", b"@\0\2\0\0\0", 1))
    assert "would lose its channels" in failure("convert", "in.exr", "out.exr")
    assert "other channels were not read: @" in spate("convert", "in.exr", "out.png").stderr
