"""Raw frames with XMP and EXIF."""

import struct
from pathlib import Path

import numpy as np
import tifffile

SHORT, LONG, RATIONAL, ASCII = 3, 4, 5, 2
M3M = "in/DJI_20240101120000_0001_MS_{}.TIF"


def directory(offset, entries):
    """A TIFF directory that will lie at this offset."""
    table, rest = struct.pack("<H", len(entries)), b""
    for tag, (kind, value) in sorted(entries.items()):
        if kind == ASCII:
            data, count = value.encode() + b"\0", len(value) + 1
        elif kind == RATIONAL:
            data = b"".join(struct.pack("<II", round(each * 1e6), 10**6) for each in value)
            count = len(value)
        else:
            data, count = struct.pack("<H" if kind == SHORT else "<I", value), 1
        if len(data) > 4:
            place = offset + 6 + 12 * len(entries) + len(rest)
            rest, data = rest + data + bytes(len(data) % 2), struct.pack("<I", place)
        table += struct.pack("<HHI4s", tag, kind, count, data)
    return table + bytes(4) + rest


def frame(path, samples, xmp, exif=None, gps=None, black=None, model="", software="v7.0.0"):
    """Tuples in `xmp` become sequences, and other values attributes."""
    lists = "".join(
        f"<{key}><rdf:Seq>{''.join(f'<rdf:li>{each}</rdf:li>' for each in value)}</rdf:Seq></{key}>"
        for key, value in xmp.items()
        if isinstance(value, tuple)
    )
    simple = " ".join(
        f'{key}="{value}"' for key, value in xmp.items() if not isinstance(value, tuple | None)
    )
    packet = (
        f'<?xpacket begin="\ufeff"?><x:xmpmeta><rdf:RDF><rdf:Description {simple}>{lists}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()
    # tifffile writes no EXIF, so two private tags hold the places of its pointers.
    inner = {34665: exif, 34853: gps}
    tags = [(700, "B", len(packet), packet), (272, "s", 0, model)]
    tags += [(code + 1, "I", 1, 0) for code, entries in inner.items() if entries]
    tags += [(50714, "H", 4, (black - 16, black + 16, black, black))] if black else []
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, np.uint16(samples.round()), extratags=tags, software=software)
    data = Path(path).read_bytes()
    for code, entries in inner.items():
        if entries:
            data += bytes(len(data) % 2)
            pointer = struct.Struct("<HHII").pack
            data = data.replace(pointer(code + 1, LONG, 1, 0), pointer(code, LONG, 1, len(data)))
            data += directory(len(data), entries)
    Path(path).write_bytes(data)
