"""An input reaches nothing else: neither our server on loopback, nor a file outside the input."""

import contextlib
import gzip
import io
import json
import os
import re
import shutil
import socketserver
import sqlite3
import sys
import tarfile
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr
from rasters import LEFT, TOP, check, counts, difference, field, read, refused, write
from test_ndvi_products import landsat, sentinel2

from support import BUILD, launch_failure, run, spate, with_plugins

BANDS = ("--red", 1, "--nir", 2)


@contextlib.contextmanager
def listening():
    calls = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            calls.append(self.request.recv(200))
            self.request.sendall(b"HTTP/1.0 404 Not Found\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", calls
        server.shutdown()


@pytest.fixture
def url():
    """The test fails if anything connects to it."""
    with listening() as (address, calls):
        yield address
    assert calls == []


@pytest.fixture
def secret():
    field("private/secret.tif")
    Path("in").mkdir()
    return Path("private/secret.tif").absolute()


def vrt(source, relative=0, raw=False, extra="", shrinks=False):
    name = f'<SourceFilename relativeToVRT="{relative}">{source}</SourceFilename>'
    rectangles = '<SrcRect xOff="0" yOff="0" xSize="60" ySize="40"/>'
    rectangles += '<DstRect xOff="0" yOff="0" xSize="15" ySize="10"/>'
    bands = "".join(
        f'<VRTRasterBand dataType="UInt16" band="{n}" subClass="VRTRawRasterBand">'
        f"{name}</VRTRasterBand>"
        if raw
        else f'<VRTRasterBand dataType="UInt16" band="{n}">{extra}<SimpleSource>{name}'
        f"<SourceBand>{n}</SourceBand>{rectangles * shrinks}</SimpleSource></VRTRasterBand>"
        for n in (1, 2)
    )
    return f'<VRTDataset rasterXSize="60" rasterYSize="40">{bands}</VRTDataset>'


def wms(url):
    return (
        f'<GDAL_WMS><Service name="TMS"><ServerUrl>{url}/${{z}}/${{x}}/${{y}}.png'
        "</ServerUrl></Service>"
        "<DataWindow><UpperLeftX>0</UpperLeftX><UpperLeftY>1</UpperLeftY>"
        "<LowerRightX>1</LowerRightX>"
        "<LowerRightY>0</LowerRightY><TileLevel>0</TileLevel></DataWindow></GDAL_WMS>"
    )


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def test_gdal_alone_would_call_the_server():
    with listening() as (url, calls):
        put("a.vrt", vrt(f"/vsicurl/{url}/a.tif"))
        reader = "from osgeo import gdal; dataset = gdal.Open('a.vrt'); dataset.ReadAsArray()"
        run(sys.executable, "-c", reader, check=False)
    assert calls


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_vrt_in_an_archive_reaches_only_that_archive(kind, secret):
    for name, text in (
        ("a.vrt", vrt(secret)),
        ("a.vrt", vrt(secret, raw=True)),
        ("a.vrt", vrt("../private/secret.tif", 1)),
        ("a.tif", vrt(secret)),
    ):
        put(f"in/{name}", text)
        assert name in refused(shutil.make_archive("packed", kind, "in"), *BANDS)
        Path("in", name).unlink()

    expected = field("in/data/own.bsq")
    put("in/views/a.vrt", vrt("../data/own.bsq", 1))
    spate("ndvi", shutil.make_archive("packed", kind, "in"), "out", *BANDS)
    np.testing.assert_allclose(read("out/views/a.tif"), expected, atol=1e-6)


def test_links_in_archives_lead_nowhere(secret):
    with tarfile.open("a.tar", "w") as archive:
        for name, kind in ("soft.tif", tarfile.SYMTYPE), ("hard.tif", tarfile.LNKTYPE):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, str(secret)
            archive.addfile(link, io.BytesIO())
    assert refused("a.tar", out="refused/").count("is a link in an archive") == 2
    with zipfile.ZipFile("a.zip", "w") as archive:
        link = zipfile.ZipInfo("soft.tif")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, str(secret))
    assert "soft.tif" in refused("a.zip")


def test_only_a_vrt_that_the_user_names_uses_other_local_files(secret):
    expected = difference(counts(2), counts(1))
    packed = shutil.make_archive("packed", "zip", "private")
    put("private/inner.vrt", vrt("secret.tif", 1))
    for source in secret, f"/vsizip/{packed}/secret.tif", secret.with_name("inner.vrt"):
        check(put("in/a.vrt", vrt(source)), expected, *BANDS)
        assert "outside its folder" in refused("in", *BANDS)
    Path("in/.link.tif").symlink_to(secret)
    put("in/a.vrt", vrt(".link.tif", 1))
    assert "outside its folder" in refused("in", *BANDS)
    assert "nor a VRT named .vrt" in refused(put("a.tif", vrt(secret)), *BANDS)

    write("pair/red.tif", counts(1))
    put("pair/nir.vrt", vrt(secret))
    assert "outside its folder" in refused("pair/red.tif")
    put("wrapped/a.vrt", vrt(secret))
    wrapped = shutil.make_archive("wrapped", "zip", "wrapped")
    assert "outside its folder" in refused(put("b.vrt", vrt(f"/vsizip/{wrapped}/a.vrt")), *BANDS)
    assert "includes itself" in refused(put("c.vrt", vrt("c.vrt", 1)), *BANDS)


def test_no_vrt_reaches_a_server(url):
    put("service.xml", wms(url))
    put("inner.vrt", vrt(f"/vsicurl/{url}/a.tif"))
    field("both.bsq")
    Path("both.bsq").write_bytes(wms(url).encode().ljust(9600))
    for source in (
        f"{url}/a.tif",
        f"/vsicurl/{url}/a.tif",
        f"/vsicurl_streaming/{url}/a.tif",
        f"/vsizip//vsicurl/{url}/a.zip/a.tif",
        f"/vsizip/{{/vsicurl/{url}/a.zip}}/a.tif",
        f"WMS:{url}/",
        f"vrt:///vsicurl/{url}/a.tif",
        f'NETCDF:"{url}/a.nc":a',
        "service.xml",
        "inner.vrt",
        "both.bsq",
    ):
        put("a.vrt", vrt(source))
        refused("a.vrt", *BANDS)
    pipeline = "spaterastersrc location=inner.vrt ! spaterastersink location=b.tif"
    assert "not a local file" in launch_failure(pipeline, "b.tif")


def test_a_warped_vrt_is_read_but_its_other_ways_out_are_shut(url):
    expected = field()
    gdal.Warp("warped.vrt", "field.tif", format="VRT")
    check("warped.vrt", expected, *BANDS)
    gdal.Warp("warped.vrt", "field.tif", format="VRT", dstSRS="EPSG:32634")
    spate("ndvi", "warped.vrt", "a.tif", *BANDS)
    text = Path("warped.vrt").read_text()
    system = text[text.index("<SourceSRS>") + 11 : text.index("</SourceSRS>")]
    for old, new in (
        (">field.tif<", f">/vsicurl/{url}/a.tif<"),
        (system, f"{url}/a.prj"),
        (system, f"+proj=utm +zone=33 +nadgrids={url}/a.tif"),
        ("<BandList>", f"<DestinationDataset>/vsicurl/{url}/a</DestinationDataset><BandList>"),
        ("<BandList>", "<PixelFunctionLanguage>Python</PixelFunctionLanguage><BandList>"),
    ):
        assert old in text
        assert "a.vrt" in refused(put("a.vrt", text.replace(old, new)), *BANDS)


def test_descriptions_of_services_are_no_rasters(url, secret):
    for text in (
        wms(url),
        f"<GDAL_WMTS><GetCapabilitiesUrl>{url}/a</GetCapabilitiesUrl></GDAL_WMTS>",
        f"<WCS_GDAL><ServiceURL>{url}/a?</ServiceURL><CoverageName>a</CoverageName></WCS_GDAL>",
        f"<MRF_META><CachedSource><Source>{secret}</Source></CachedSource>"
        '<Raster><Size x="60" y="40" c="2"/></Raster></MRF_META>',
    ):
        assert "that Spate reads" in refused(put("a.tif", text), *BANDS)


def test_only_classic_netcdf_is_read():
    expected = field(shape=(300, 500))

    def convert(form):
        for number, name in enumerate(("red.nc", "nir.nc"), 1):
            gdal.Translate(name, "field.tif", bandList=[number], creationOptions=[form])
        return "red.nc", "--red", "red.nc", "--nir", "nir.nc"

    assert "that Spate reads" in refused(*convert("FORMAT=NC4"))
    for form in "FORMAT=NC", "FORMAT=NC2":
        source, *flags = convert(form)
        check(source, expected, *flags)
    whole = Path("nir.nc").read_bytes()
    Path("nir.nc").write_bytes(whole[: len(whole) * 3 // 4])
    assert "nir.nc" in refused(source, *flags)
    Path("nir.nc").write_bytes(whole.replace(b'PROJCS["WGS 84', b"+init=/a:1    "))
    assert "refers to another file" in refused(source, *flags)


def test_sidecars(url, secret):
    expected = field("in/a.tif")
    put(
        "small.vrt",
        vrt(
            "in/a.tif",
            shrinks=True,
            extra=f"<Overview><SourceFilename>{url}/a</SourceFilename></Overview>",
        ),
    )
    spate("ndvi", "small.vrt", "small.tif", *BANDS)
    small = read("small.tif")
    for name in "a.tif.ovr", "a.tif.OVR", "a.aux":
        put(
            f"in/{name}", "EHFA_HEADER_TAG" * (name == "a.aux") + vrt(f"/vsicurl_streaming/{url}/a")
        )
    check("in/a.tif", expected)
    check("small.vrt", small, *BANDS)

    named = f'<MDI key="OVERVIEW_FILE">/vsicurl_streaming/{url}/a.tif</MDI>'
    put(
        "in/a.tif.aux.xml",
        f'<PAMDataset><Metadata domain="OVERVIEWS">{named}</Metadata></PAMDataset>',
    )
    check("in/a.tif", expected, "--cog")
    assert "as its overviews" in refused("small.vrt", *BANDS)

    put("in/a.tif.msk", vrt(secret))
    assert ".msk file that is not a TIFF" in refused("in/a.tif")
    Path("in/a.tif.msk").unlink()
    dataset = gdal.Open("private/secret.tif")
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * (expected > 0))
    dataset = None
    check(secret, np.where(expected > 0, expected, np.nan))


def test_an_imagine_files_pixels_stay_in_its_folder(secret):
    gdal.Translate("private/xxxxxxxxxxxxxxxx.img", str(secret), creationOptions=["USE_SPILL=YES"])
    check("private/xxxxxxxxxxxxxxxx.img", difference(counts(2), counts(1)), *BANDS)
    header = Path("private/xxxxxxxxxxxxxxxx.img").read_bytes()
    Path("private/xxxxxxxxxxxxxxxx.ige").rename("private/spill.ige")
    Path("in/a.img").write_bytes(header.replace(b"xxxxxxxxxxxxxxxx.ige", b"../private/spill.ige"))
    assert np.array_equal(read("in/a.img"), read(secret))
    refused("in/a.img", *BANDS)


def test_a_products_metadata_names_no_file_that_is_read(url, secret):
    assets = {"red": {"href": str(secret)}, "nir": {"href": f"{url}/B08.tif"}}
    put("in/item.json", json.dumps({"stac_version": "1.0.0", "assets": assets}))
    refused("in")
    refused("in/item.json", *BANDS)

    folder, mtl = landsat()
    safe = sentinel2()
    for product, document, old, new in (
        (folder, mtl, "SUN_", f'FILE_NAME_BAND_4 = "{secret}"\nSUN_'),
        (safe, safe / "MTD_MSIL2A.xml", "<List>", f"<IMAGE_FILE>{url}/B04</IMAGE_FILE><List>"),
    ):
        spate("ndvi", product, "before.tif", "--overwrite")
        document.write_text(document.read_text().replace(old, new))
        check(document, read("before.tif"))


RING = [[LEFT, TOP], [LEFT + 50, TOP], [LEFT + 50, TOP - 50], [LEFT, TOP - 50], [LEFT, TOP]]


def zones(path, crs=None):
    feature = {
        "type": "Feature",
        "properties": {"name": "007"},
        "geometry": {"type": "Polygon", "coordinates": [RING]},
    }
    crs = crs or {"type": "name", "properties": {"name": "EPSG:32633"}}
    return put(path, json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]}))


def ogr_vrt(source, extra=""):
    layer = f'<OGRVRTLayer name="z"><SrcDataSource>{source}</SrcDataSource>{extra}</OGRVRTLayer>'
    return f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"


def first_row(path):
    spate("ndvi", "field.tif", "a.csv", "--zones", path, "--overwrite")
    return Path("a.csv").read_text().splitlines()[1].split(",")[:3]


@pytest.mark.parametrize(
    "name", ["z.shp", "z.gpkg", "z.fgb", "z.gml", "z.kml", "z.kmz", "z.tab", "z.geojsonl"]
)
def test_each_format_of_zones_is_still_read(name):
    field()
    gdal.VectorTranslate(name, zones("z.geojson"))
    assert first_row(name) == ['"\'007"', "1", "25"]


def test_zones_reach_no_server(url):
    field()
    gdal.VectorTranslate("z.gml", zones("z.geojson"))
    put("z.xsd", f'<schema><include schemaLocation="/vsicurl_streaming/{url}/a.xsd"/></schema>')
    query = "SERVICE=WFS&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=z"
    schema = f"http://www.opengis.net/wfs {url}/?{query}"
    text = Path("z.gml").read_text().replace("http://ogr.maptools.org/ z.xsd", schema)
    put("z.gml", text.replace("ogr:FeatureCollection", "wfs:FeatureCollection"))
    assert first_row("z.gml")[2] == "25"
    assert first_row(put("z.vrt", ogr_vrt("z.geojson")))[2] == "25"

    network = os.environ | {"PROJ_NETWORK": "ON", "PROJ_NETWORK_ENDPOINT": url}
    write("utah.tif", counts(1), counts(2), epsg=26912)
    old = zones("old.geojson", {"type": "name", "properties": {"name": "EPSG:26712"}})
    spate("ndvi", "utah.tif", "b.csv", "--zones", old, *BANDS, env=network)

    grid = f"+proj=utm +zone=33 +ellps=GRS80 +nadgrids={url}/a.tif"
    for path in (
        zones("link.geojson", {"type": "link", "properties": {"href": f"{url}/a"}}),
        zones("grid.geojson", {"type": "name", "properties": {"name": grid}}),
        put("a.vrt", ogr_vrt(f"{url}/a.geojson")),
        put("b.vrt", ogr_vrt("link.geojson")),
        put("c.vrt", ogr_vrt("z.geojson", f"<LayerSRS>{url}/a</LayerSRS>")),
        put("d.vrt", ogr_vrt("z.geojson", f"<SrcSQL>SELECT * FROM '{url}/a'.a</SrcSQL>")),
        put("wfs.xml", f"<OGRWFSDataSource><URL>{url}/a</URL></OGRWFSDataSource>"),
    ):
        refused("field.tif", "--zones", path)


def test_links_within_zones_are_not_followed(url):
    field()
    secret = Path(put("private/secret.txt", "hidden")).absolute()
    for name in "z.kml", "z.gml", "private/z.tab":
        gdal.VectorTranslate(name, zones("z.geojson"))
    kml, gml = Path("z.kml").read_text(), Path("z.gml").read_text()
    link = f"<NetworkLink><Link><href>{url}/a.kml</href></Link></NetworkLink>"
    style = f"<styleUrl>{url}/a.kml#a</styleUrl></Placemark>"
    entities = f'<!DOCTYPE a [<!ENTITY a SYSTEM "{secret}"><!ENTITY b SYSTEM "{url}/a">]>'
    paged = {
        "exceededTransferLimit": True,
        "fields": [],
        "geometryType": "esriGeometryPolygon",
        "spatialReference": {"wkid": 32633},
        "features": [{"attributes": {}, "geometry": {"rings": [RING]}}],
        "links": [{"rel": "next", "href": f"{url}/a"}],
    }
    for name, text in (
        ("a.kml", kml.replace("</Placemark>", style + link)),
        ("a.gml", gml.replace("<ogr:name>", f'<ogr:a xlink:href="{url}/a#b"/><ogr:name>')),
        ("a.json", json.dumps(paged)),
    ):
        done = spate(
            "ndvi",
            "field.tif",
            f"{name}.csv",
            "--zones",
            put(name, text),
            "--zone-name",
            "id" if name == "a.json" else "name",
        )
        assert "hidden" not in Path(f"{name}.csv").read_text() + done.stderr
    put("b.gml", gml.replace("?>", "?>" + entities, 1).replace(">007<", ">x&a;&b;<"))
    assert "XML entities" in refused("field.tif", "--zones", "b.gml")

    for table in Path("private/z").absolute(), "../private/z":
        view = f'!Table\n!Version 100\nOpen Table "{table}" Hide\nOpen Table "{table}" Hide\n'
        view += "Create View v As\nSelect name From z, z Where z.name = z.name\n"
        refused("field.tif", "--zones", put("in/a.tab", view))


@pytest.mark.parametrize(
    "system",
    [
        "+init={}:1",
        "init = {}:1",
        "+proj=utm +zone=33 +ellps=intl +nadgrids=@null,{}",
        '+proj=utm +zone=33 +ellps=intl +geoidgrids="{}"',
    ],
)
def test_a_coordinate_system_opens_no_file(system):
    """Opening the FIFO would never return."""
    os.mkfifo("fifo")
    field()
    for path in Path("fifo").absolute(), "./fifo":
        text = system.format(path)
        named = Path(zones("a.geojson", {"type": "name", "properties": {"name": text}})).read_text()
        wkt = osr.GetUserInputAsWKT("EPSG:32633")
        wkt = wkt[: wkt.rindex("AUTHORITY")] + f'EXTENSION["PROJ4","{text}"]]'
        for name in "z.shp", "z.gpkg":
            gdal.VectorTranslate(name, zones("z.geojson"))
        put("z.prj", wkt)
        with contextlib.closing(sqlite3.connect("z.gpkg")) as database, database:
            database.execute(
                "UPDATE gpkg_spatial_ref_sys SET definition = ?, organization = 'NONE'", [wkt]
            )
        escaped = put("b.geojson", named.replace("/", "\\/").replace("=", "\\u003d"))
        for name in "a.geojson", escaped, "z.shp", "z.gpkg":
            assert "refers to another file" in refused("field.tif", "--zones", name)

        field("a.tif")
        for form in text, "".join(f"&#x{ord(letter):020x};" for letter in text):
            put("a.tif.aux.xml", f"<PAMDataset><SRS>{form}</SRS></PAMDataset>")
            assert "a.tif.aux.xml refers to another file" in refused("a.tif")
        Path("a.tif.aux.xml").unlink()


def test_no_path_hides_in_text_that_gdal_decodes():
    os.mkfifo("fifo")
    field()
    path = Path("fifo").absolute()
    for name in "z.gml", "z.shp", "z.gpkg", "z.shz":
        gdal.VectorTranslate(name, zones("z.geojson"))
    gml = re.sub('srsName="[^"]*"', f'srsName="+init={path}:1"', Path("z.gml").read_text())
    put("a.gml", gml.replace("+init", "+&a;").replace("?>", '?><!DOCTYPE a [<!ENTITY a "init">]>'))
    assert "XML entities" in refused("field.tif", "--zones", "a.gml")
    Path("a.gml.gz").write_bytes(gzip.compress(gml.encode()))
    for name in "a.gml.gz", "z.shz":
        assert "must be unpacked" in refused("field.tif", "--zones", name)

    wkt = osr.GetUserInputAsWKT("EPSG:32633")
    wkt = wkt[: wkt.rindex("AUTHORITY")] + f'EXTENSION["PROJ4","+init={path}:1"]]'
    for padding in range(0, 40, 3):
        put("z.prj", wkt.replace("+init", " " * padding + "+in\nit"))
        assert "z.prj refers to another file" in refused("field.tif", "--zones", "z.shp")

    gdal.Translate("r.gpkg", "field.tif", outputType=gdal.GDT_Byte)
    view = (
        "PRAGMA legacy_alter_table = ON; ALTER TABLE gpkg_spatial_ref_sys RENAME TO s;"
        "CREATE VIEW gpkg_spatial_ref_sys AS SELECT srs_name, srs_id, organization,"
        "organization_coordsys_id, replace(definition, 'XX', 'init') AS definition FROM s"
    )
    for word, script in ("init" + " " * 9000, ""), ("XX", view):
        for name, words in ("z.gpkg", ("field.tif", "--zones")), ("r.gpkg", ()):
            with contextlib.closing(sqlite3.connect(name)) as database, database:
                change = "UPDATE gpkg_spatial_ref_sys SET definition = ?, organization = 'NONE'"
                database.execute(change, [wkt.replace("init", word)])
                database.executescript(script)
            assert "refers to another file" in refused(*words, name, *BANDS)


def test_proj_strings_and_addresses_that_open_nothing_are_read():
    expected = field()
    put("field.tif.aux.xml", "<PAMDataset><SRS>+init=epsg:32633</SRS></PAMDataset>")
    check("field.tif", expected)
    text = "+proj=utm +zone=33 +datum=WGS84 +nadgrids=@null"
    named = Path(zones("z.geojson", {"type": "name", "properties": {"name": text}})).read_text()
    assert first_row(put("z.geojson", named.replace("007", "a/b?x=/c&amp;grids=d/e")))[2] == "25"


def test_a_header_makes_no_raster_of_a_link_to_any_file():
    expected = field("private/a.bsq")
    shutil.copy("private/a.bsq", "private/key")
    shutil.copy("private/a.hdr", "a.hdr")
    Path("a.bsq").symlink_to("private/a.bsq")
    check("a.bsq", expected)
    Path("a.bsq").unlink()
    for name in "a.bsq", "a":
        Path(name).symlink_to("private/key")
        assert "link to a file of another kind" in refused(name)


def test_zones_reach_no_other_file():
    field()
    secret = Path(zones("private/z.geojson")).absolute()
    refused("field.tif", "--zones", put("z.geojson", ogr_vrt(secret)))
    put("in/z.shp", ogr_vrt(secret))
    refused("field.tif", "--zones", shutil.make_archive("z", "zip", "in"))

    gdal.VectorTranslate("z.gpkg", str(secret))
    with sqlite3.connect("z.gpkg") as database:
        database.execute("PRAGMA journal_mode = WAL")
    database.close()
    assert first_row("z.gpkg")[2] == "25"
    with sqlite3.connect("z.gpkg") as database:
        database.execute("PRAGMA writable_schema = ON")
        table = f"CREATE VIRTUAL TABLE t USING VirtualText('{secret}', 'UTF-8')"
        database.execute("INSERT INTO sqlite_master VALUES ('table', 't', 't', 0, ?)", [table])
    database.close()
    assert "table that refers to another file" in refused("field.tif", "--zones", "z.gpkg")


HOST = """
import ctypes, sys
from osgeo import gdal

def state():
    keys = "GDAL_NUM_THREADS", "GML_PARSER", "CPL_VSIL_CURL_ALLOWED_FILENAME"
    return gdal.GetDriverCount(), *map(gdal.GetConfigOption, keys)

gdal.SetThreadLocalConfigOption("GDAL_NUM_THREADS", "3")
before, library = state(), ctypes.CDLL(sys.argv[1])
scene, memory = ctypes.c_void_p(), ctypes.create_string_buffer(1 << 16)
assert library.spate_scene_open(ctypes.byref(scene), b"field.tif", None, None) == 0
assert library.spate_scene_read(scene, 0, memory, None, None) == 0
library.spate_scene_close(scene)
assert library.spate_scene_open_raster(ctypes.byref(scene), b"remote.vrt", None) != 0
assert state() == before
assert gdal.Open("disguised.tif").ReadAsArray().any()
"""


def test_an_application_keeps_its_own_use_of_gdal(url):
    field()
    put("disguised.tif", vrt("field.tif"))
    put("remote.vrt", vrt(f"/vsicurl/{url}/a.tif"))
    with_plugins(sys.executable, "-c", HOST, BUILD / "lib/libspate-geo.so")


@pytest.mark.parametrize("name", ["fifo", "private/fifo"])
def test_a_coordinate_system_reaches_nothing_in_the_working_directory(name):
    """Opening the FIFO would wait for ever."""
    field("in/field.tif")
    Path(name).parent.mkdir(exist_ok=True)
    os.mkfifo(name)
    shapes = json.loads(Path(zones("in/z.geojson")).read_text())
    for system in f"+init={name}:1", f"+proj=longlat +ellps=clrk66 +nadgrids={name} +type=crs":
        shapes["crs"] = {"type": "name", "properties": {"name": system}}
        flags = "--zones", put("in/z.geojson", json.dumps(shapes)), "--overwrite"
        done = spate("ndvi", "in/field.tif", "o.csv", *flags, check=False, timeout=30)
        assert done.returncode == 1 or "no polygon" in done.stderr
    upward = Path("in/z.geojson").read_text().replace(name, f"proj/../../{name}")
    assert "in z.geojson refers to" in refused(
        "in/field.tif", "--zones", put("in/z.geojson", upward)
    )


def test_no_link_takes_a_product_out_of_its_folder():
    (folder, mtl), safe = landsat(), sentinel2()
    field("lone/a.tif")
    put("lone/a.tif.aux.xml", "<PAMDataset/>")
    put("lone/a.json", '{"assets": {}}')
    Path("private").mkdir()
    for source, path in (
        (folder, mtl),
        (folder, next(folder.glob("*B5.TIF"))),
        (safe, safe / "MTD_MSIL2A.xml"),
        (safe, next(safe.rglob("R10m"))),
        ("lone/a.tif", Path("lone/a.tif.aux.xml")),
        ("lone/a.tif", Path("lone/a.json")),
    ):
        moved = path.rename(Path("private", path.name).absolute())
        path.symlink_to(moved)
        assert "is a link out of" in refused(source), path
        path.unlink()
        moved.rename(path)


def test_a_product_may_be_linked_as_a_whole_or_by_git_annex():
    folder, _ = landsat(level="L1TP")
    spate("ndvi", folder, "expected.tif")
    run("cp", "-rs", folder.absolute(), "staged")
    check("staged", read("expected.tif"))
    Path(".git/annex/objects").mkdir(parents=True)
    for i, path in enumerate(sorted(folder.iterdir())):
        path.symlink_to(".." / path.rename(f".git/annex/objects/{i}{path.suffix}"))
    check(folder, read("expected.tif"))
