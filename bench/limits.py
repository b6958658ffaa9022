"""An input past each limit of docs/limits.md. The tests read the messages, and this the cost."""

import contextlib
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from measure import SPATE, Row, duration, time_and_memory

BANNER = b"%%MatrixMarket matrix coordinate real general\n"


def put(name: str, data: bytes, size: int = 0) -> str:
    """A hole fills it up to the size."""
    Path(name).write_bytes(data)
    os.truncate(name, max(size, len(data)))
    return name


def png(width: int, height: int) -> str:
    data = bytearray(cv2.imencode(".png", np.zeros((4, 4), np.uint8))[1])
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return put("a.png", bytes(data))


def codestream(width: int = 8, components: int = 1, bits: int = 8) -> str:
    size = struct.pack(">H8IH", 0, width, 8, 0, 0, width, 8, 0, 0, components)
    size += bytes([bits - 1, 1, 1]) * components
    rest = "ff52000c00000001000004040001 ff5c00044040 ff90000a0000000000000001 ff93 00000000 ffd9"
    siz = b"\xff\x4f\xff\x51" + struct.pack(">H", len(size) + 2) + size
    return put("a.j2c", siz + bytes.fromhex(rest))


def wide_png() -> str:
    cv2.imwrite("a.png", np.zeros((1, 65501), np.uint8))
    return "a.png"


def jpeg_of_scans() -> str:
    image = np.zeros((512, 512), np.uint8)
    data = bytes(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_PROGRESSIVE, 1))[1])
    first = data.index(b"\xff\xda")
    return put("a.jpg", data[:-2] + data[first:-2] * 20 + data[-2:])


def tiff(samples: int = 1, bits: int = 8, tile: int = 16) -> str:
    tags = {256: tile, 257: tile, 258: bits, 259: 8, 262: 1, 277: samples}
    tags |= {322: tile, 323: tile, 324: 8, 325: 8}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return put("a.tif", b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4))


def raster(name: str = "a.vrt", width: int = 8) -> str:
    band = "<VRTRasterBand dataType='UInt16'/>"
    text = f"<VRTDataset rasterXSize='{width}' rasterYSize='8'>{band * 2}</VRTDataset>"
    return put(name, text.encode())


def landsat() -> str:
    stem = "LC09_L1TP_008059_20221201_20221205_02_T1"
    for band in 4, 5:
        cv2.imwrite(f"{stem}_B{band}.TIF", np.ones((4, 4), np.uint16))
    put(f"{stem}_MTL.txt", b"", 4 << 30)
    return f"{stem}_B4.TIF"


def guppi(size: int, *packets: int) -> str:
    keys = {"BLOCSIZE": size, "OBSNCHAN": 1, "NPOL": 4, "NBITS": 8, "TBIN": 1e-3, "PKTSIZE": 4096}
    keys |= {"OBSFREQ": 1400, "OBSBW": 1}
    blocks = (
        "".join(f"{key:8}= {value}".ljust(80) for key, value in (keys | {"PKTIDX": at}).items())
        + "END".ljust(80 + 4096)
        for at in packets
    )
    return put("a.raw", "".join(blocks).encode())


def vdif(size: int, *seconds: int) -> str:
    headers = (struct.pack("<4I", second, 0, size // 8, 1 << 26) for second in seconds)
    return put("a.vdif", b"".join(header.ljust(size, b"\0") for header in headers))


def long_table() -> str:
    with open("a.csv", "wb") as file:
        file.writelines(b"1,2\n" * 1_000_000 for _ in range(126))
    return "a.csv"


def npy() -> str:
    header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (250000000, 2)}".ljust(118)
    return put("a.npy", b"\x93NUMPY\1\0\x76\0" + header, 128 + 4 * 10**9)


def large_matrix(size: bytes) -> str:
    put("x.txt", b"1\n2\n3\n")
    return put("a.mtx", BANNER + size + b"\n" + b"1 1 1\n" * 100_000, 8 << 30)


def bubbles(count: int) -> str:
    keys = "version = 1\ngrid = 64x64\nend-time = 1\nwidth = 1\nheight = 1\nsurface-tension = 1\n"
    fluids = (f"{i}-{what} = 1\n" for i in ("inner", "outer") for what in ("density", "viscosity"))
    return put("a.case", (keys + "".join(fluids) + "bubble = 0.5 0.5 0.2\n" * count).encode())


def points(count: int) -> str:
    np.save("a.npy", np.zeros((count, 2)))
    return "a.npy"


IQ = "--sample-format cu8 --rate 1M"
# A command, words of its message, and what makes its input.
CASES: dict[str, tuple[str, str, Callable[[], str]]] = {
    "pixels": ("sobel {} o.png", "268435456 pixels", lambda: png(16385, 16384)),
    "side": ("sobel {} o.png", "1000000", lambda: png(1_000_001, 1)),
    "JPEG side": ("sobel {} o.jpg", "65500", wide_png),
    "JPEG scans": ("sobel {} o.png", "100 scans", jpeg_of_scans),
    "JPEG 2000 side": ("sobel {} o.png", "1000000", lambda: codestream(width=1_000_001)),
    "JPEG 2000 components": ("sobel {} o.png", "at most 4", lambda: codestream(components=5)),
    "JPEG 2000 bits": ("sobel {} o.png", "17 bits", lambda: codestream(bits=17)),
    "cinema size": ("j2k {} o.j2c --profile cinema4k", "4096x2160", wide_png),
    "TIFF samples": ("sobel {} o.png", "17", lambda: tiff(samples=17)),
    "TIFF bits": ("sobel {} o.png", "32-bit", lambda: tiff(bits=32)),
    "raster side": ("ndvi {} o.tif --red 1 --nir 2", "1000000", lambda: raster(width=1_000_001)),
    "raster block": ("ndvi {} o.tif --red 1 --nir 2", "268435456", lambda: tiff(2, tile=16400)),
    "metadata": ("ndvi {} o.tif", "16 MiB", landsat),
    "streams": (f"spectrum /dev/stdin o.csv {IQ} --channels 65537", "65536", str),
    "streams x fft": (
        f"spectrum {{}} o.csv {IQ} --channels 1024 --fft 1048576",
        "268435456",
        lambda: put("a.bin", b"", 8 << 30),
    ),
    "GUPPI block": ("spectrum {} o.csv", "1073741824", lambda: guppi((1 << 30) + 4, 0)),
    "GUPPI gap": ("spectrum {} o.csv", "leaps", lambda: guppi(4096, 0, 1, 90_000)),
    "VDIF frame": ("spectrum {} o.csv --rate 1M", "8388608", lambda: vdif(9 << 20, 0)),
    "VDIF gap": ("spectrum {} o.csv --rate 4096", "an hour", lambda: vdif(1056, 0, 1, 40_000)),
    "DADA header": (
        "spectrum {} o.csv",
        "16777216",
        lambda: put("a.dada", b"HDR_SIZE 16777217\n", 1 << 30),
    ),
    "SigMF": ("spectrum {} o.csv", "256 MiB", lambda: put("a.sigmf-meta", b"", 4 << 30)),
    "JSON depth": ("spectrum {} o.csv", "256", lambda: put("a.sigmf-meta", b"[" * 2_000_000)),
    "span": ("mandelbrot o.png --span 1e-10001", "1e-10000", str),
    "coordinate": ("mandelbrot o.png --re 1001", "1000", str),
    "samples": ("mandelbrot o.png --size 4096x4096 --supersample 5", "268435456", str),
    "iterations": ("mandelbrot o.png --iterations 1000000001", "1000000000", str),
    "matrix side": ("spmv {} o.npy --x x.txt", "250000000", lambda: large_matrix(b"250000001 3 1")),
    "entries": ("spmv {} o.npy --x x.txt", "2147480000", lambda: large_matrix(b"9 9 2147480001")),
    "text table": ("knn {} o.csv", "250000000", long_table),
    ".npy table": ("knn {} o.csv", "250000000", npy),
    ".mtx table": ("knn {} o.csv", "250000000", lambda: large_matrix(b"250000000 2 1")),
    "all neighbours": ("knn {} o.csv -k 1000", "250000000", lambda: points(250_001)),
    "neighbours": ("knn {} o.csv -k 1025", "1024", lambda: points(2000)),
    "cells": ("ftm o.csv --grid 8193x8192", "67108864", str),
    "bubbles": ("ftm o.csv --case {}", "100000", lambda: bubbles(100_001)),
    "rows of series": ("ftm o.csv --set interval=1e-6", "1000000", str),
    "steps": ("ftm o.csv --set interval=auto --end-time 1e8", "1e+09 steps", str),
    "case file": ("ftm o.csv --case {}", "16 MiB", lambda: put("a.case", b"", 4 << 30)),
    "particles": ("heat o.csv --particles 10000001", "10000000", str),
    "replicas": ("heat o.csv --particles 10000000 --replicas 11", "100000000", str),
    "chain steps": ("heat o.csv --run-time 1e12 --time-step 1e-4", "1e+15 steps", str),
}


def command_of(case: str) -> list[str]:
    """Writes its input in the current folder."""
    command, _, make = CASES[case]
    return command.format(make()).split()


def cpu(scratch: Path) -> Iterator[Row]:
    for case in CASES:
        (scratch / case).mkdir()
        with contextlib.chdir(scratch / case):
            seconds, peak = time_and_memory(SPATE, *command_of(case), fails=True)
        yield Row(f"Refusing: {case}", duration(seconds), result=f"{peak:.0f} MiB", target="1 s")
