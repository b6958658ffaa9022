"""Small, valid inputs of each parser. Makers write their files in the current folder."""

import json
from pathlib import Path

import cv2
import numpy as np
import rasters
import test_ndvi_products as products
import test_recordings as recordings
import test_sdr_recordings as sdr
import test_telescope_recordings as telescope
import tifffile
from PIL import Image
from scipy.io import wavfile

from support import ROOT, picture, save

STORED = ROOT / "tests/e2e/stored"


def table():
    yield b"x,y\r\n1.5,-2e3\r\n3,4\r\n"
    yield b'\xef\xbb\xbf# note\n"a";"b"\n1,5;2,5\n'
    yield b"1\t2 3\n4D+1\t5 6\n"
    yield b"name,x,y,note\nA,0,0,\nB,1.5,2,far\n"
    yield b"2\n0 0 0 7\n1 2 3 9\n1\n4 5 6 8\n"


def expression():
    yield b"sqrt(r * g) - 0.25 * b"
    yield b"d = luma[1,-1] - luma2; d > k ? 1 : -d^2, x / width % 1, sin(t) ** a3@k=-1e-3;m=2"
    yield b"clamp(mix(r, g, .5), 0, 1), min(r, g, b), !(r <= b || g != 0 && 1), atan2(y, pi)"
    yield b"v1 = 1 - 2 * red / (nir + red);\r\nwhere(isnan(v1), nan, log10(B11 / red_edge))"


def npy():
    for dtype, order in ("<f8", "C"), (">f4", "F"), ("<i2", "C"), ("u1", "C"):
        np.save("a.npy", np.arange(6).reshape(3, 2).astype(dtype, order=order))
        yield Path("a.npy")


def ply():
    header = (
        b"ply\nformat %s 1.0\nelement vertex 2\nproperty float x\nproperty uchar y\nend_header\n"
    )
    yield header % b"ascii" + b"0.5 1\n2 3\n"
    yield header % b"binary_big_endian" + bytes(range(10))


def peer():
    header = b"PEER NGA STRONG MOTION DATABASE RECORD\nA place\nACCELERATION IN UNITS OF G\n"
    yield header + b"NPTS=    3, DT=   .0050 SEC\n  .1E-02-.2E-02\n  .3E-02  0.0\n"
    yield header + b"  2   0.01   NPTS, DT\r\n 1.5 -2\r\n"


def matrix():
    banner = b"%%MatrixMarket matrix "
    yield banner + b"coordinate real symmetric\n% note\n3 3 3\n1 1 2.5\n3 1 -1\n3 1 4e-2\n"
    yield banner + b"coordinate pattern general\n2 4 2\n1 4\n2 1\n"
    yield banner + b"array integer skew-symmetric\n3 3\n1\n2\n3\n"


def case():
    yield STORED / "version-1.case"
    yield from sorted((ROOT / "cases").iterdir())


def checkpoint():
    for path in sorted(STORED.glob("*.checkpoint")):
        yield path.read_bytes()[:-32]


def pictures():
    colour = picture(9, 11)
    yield save("a.png", picture(9, 11, 4, np.uint16))
    turned = Image.Exif()
    turned[0x0112] = 6
    for mode, name in ("P", "a.png"), ("RGB", "a.jpg"), ("CMYK", "a.jpg"), ("P", "a.tif"):
        Image.fromarray(colour).convert(mode).save(name, exif=turned)
        yield Path(name)
    for options in {"tile": (16, 16)}, {"planarconfig": "separate", "compression": "zlib"}:
        tifffile.imwrite("a.tif", colour[:3, :, :], photometric="rgb", **options)
        yield Path("a.tif")
    yield from described_pictures(Image.fromarray(colour))


def jpeg_scan():
    for channels, interval in (1, 0), (3, 0), (3, 2):
        options = [cv2.IMWRITE_JPEG_RST_INTERVAL, interval, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        yield cv2.imencode(".jpg", picture(25, 41, channels), options)[1].tobytes()


def described_pictures(image):
    exif = Image.Exif()
    exif.update({0x010F: "Acme", 0x0112: 6, 0x8769: {0x927C: b"a maker note", 0xA002: 11}})
    xmp = b"<x tiff:Orientation='6'><xmp:Thumbnails>1</xmp:Thumbnails></x>"
    for name in "a.png", "a.jpg", "a.webp", "a.gif", "a.bmp", "a.ppm":
        image.save(name, exif=exif.tobytes(), xmp=xmp, dpi=(204, 98))
        yield Path(name)
    place = [(33550, "d", 3, (1, 1, 0)), (42113, "s", 0, "0"), (281, "H", 1, 4095)]
    tifffile.imwrite("a.tif", picture(9, 11, 1, np.uint16) >> 4, extratags=place)
    yield Path("a.tif")


def words():
    yield from (b"#20c040", b"1,2,3", b"green", b"640x480", b"1.25e-40", b"a_433.92M_250k.cu8")
    yield b"gqrx_20200101_120000_100000000_1800000_fc.raw"
    yield b"RTL-SDR-20200101_120000-868_300MHz-2_400MSps-2MHz.complex16s"


def landsat():
    yield products.landsat()[1]


def stac():
    bands = [{"scale": 1e-4, "offset": -0.1, "nodata": 0}]
    assets = {"red": {"href": "x/B04.tif?a", "raster:bands": bands, "bands": [{"nodata": 1}]}}
    properties = {"s2:processing_baseline": "04.00", "earthsearch:boa_offset_applied": False}
    yield json.dumps({"properties": properties, "assets": assets}).encode()


def xml():
    yield products.sentinel2(offsets=[-1000] * 5) / "MTD_MSIL2A.xml"
    yield (
        b"<ps:a><ps:bandSpecificMetadata><ps:bandNumber>1</ps:bandNumber><ps:reflectanceCoefficient>"
        b"2e-5</ps:reflectanceCoefficient></ps:bandSpecificMetadata></ps:a>"
    )


def geotiff():
    for dtype, options in (
        (np.uint16, {"PREDICTOR": 2, "TILED": "YES", "BLOCKXSIZE": 16, "BLOCKYSIZE": 16}),
        (np.float32, {"PREDICTOR": 3, "INTERLEAVE": "BAND", "BLOCKYSIZE": 7}),
        (np.int16, {"ENDIANNESS": "BIG"}),
    ):
        band = rasters.counts(0, (18, 20), 1, 3, dtype)
        yield rasters.write("a.tif", band, band, pixel=None, COMPRESS="DEFLATE", **options)


def sigmf():
    captures = [
        {"sample_start": 8, "header_bytes": 3, "frequency": 9e8, "global_index": 0},
        {"sample_start": 64, "global_index": 99, "datetime": "2020-01-01T00:00:10Z"},
    ]
    yield Path(recordings.sigmf(b"", captures, num_channels=2, trailing_bytes=4, offset=8))


def guppi():
    cards = {"BLOCSIZE": 64, "OBSNCHAN": 2, "NPOL": 4, "NBITS": 8, "TBIN": 1e-6, "OBSFREQ": 1400}
    cards |= {"OBSBW": 2, "PKTSIZE": 16, "OVERLAP": 1, "STT_IMJD": 58849, "DIRECTIO": 0}
    cards |= {"NANTS": 2, "RA_STR": "1:2:3", "DEC_STR": "-4:5:6"}
    blocks = (
        "".join(f"{key:8}= {value}".ljust(80) for key, value in (cards | {"PKTIDX": at}).items())
        + "END".ljust(80 + 64)
        for at in (0, 4, 12)
    )
    yield "".join(blocks).encode()


def vdif():
    for legacy in False, True:
        yield Path(recordings.vdif(recordings.EVERY[:11], invalid=[(1, 2)], legacy=legacy))
    for extension in (3 << 24 | 2, 0, 1 << 30, 0), (4 << 24 | 2 << 16, 0, 1, 0):
        yield b"".join(telescope.frame(n, extension, bytes(64), layout=1) for n in range(6))


def dada():
    start = {"UTC_START": "2020-01-01-00:00:00", "OBS_OFFSET": 64, "NCHAN": 2, "SOURCE": "a"}
    yield Path(recordings.dada(recordings.SAMPLES[:2, :16], **start))
    heaps = {"INSTRUMENT": "CASPSR", "NDIM": 1, "FILE_SIZE": 32}
    yield b"".join(
        Path(recordings.dada(bytes(32), OBS_OFFSET=at, **heaps)).read_bytes() for at in (0, 64)
    )


def wav():
    for dtype in "u1", "i2", "f4":
        wavfile.write("a.wav", 48000, np.ones((99, 2), dtype))
        yield Path("a.wav")
    stamp = sdr.chunk(b"kiwi", bytes([0, 0, 1, 0, 0, 0, 0, 0, 0, 0]))
    yield Path(sdr.wav(sdr.AUXI, *3 * [stamp, sdr.chunk(b"data", bytes(64))]))


def kernel():
    yield from sorted((ROOT / "samples/kernels").glob("*.c"))
    yield ROOT / "tests/ops/kernel_language.txt"


MAKERS = {"picture": pictures} | {
    maker.__name__: maker
    for maker in (
        *(table, npy, ply, peer, matrix, case, checkpoint, words, landsat, stac, xml, geotiff),
        *(sigmf, guppi, vdif, dada, wav, kernel, expression, jpeg_scan),
    )
}
