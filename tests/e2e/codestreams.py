"""JPEG 2000 as the standard describes it, with nothing from the encoder; and other decoders."""

import struct
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from support import run

NAMES = {0x51: "SIZ", 0x52: "COD", 0x55: "TLM", 0x5C: "QCD", 0x5F: "POC", 0x64: "COM"}
DECODERS = ("opj_decompress", "grk_decompress")


def up(a, b):
    return -(-a // b)


def boxes(data):
    while data:
        (size,) = struct.unpack(">I", data[:4])
        assert 8 <= size <= len(data)
        yield data[4:8].decode(), data[8:size]
        data = data[size:]


class Bits:
    """A packet's header, of B.10.1."""

    def __init__(self, data, at):
        self.data, self.at, self.byte, self.left = data, at, 0, 0

    def __call__(self, count=1):
        value = 0
        for _ in range(count):
            if not self.left:
                self.left = 7 if self.byte == 255 else 8
                self.byte, self.at = self.data[self.at], self.at + 1
                assert self.byte >> self.left == 0
            self.left -= 1
            value = 2 * value + (self.byte >> self.left & 1)
        return value

    def end(self):
        return self.at + (self.byte == 255)


class TagTree:
    def __init__(self, columns, rows):
        self.depth, self.low, self.known = (max(columns, rows) - 1).bit_length(), {}, set()

    def read(self, bits, x, y, limit):
        """The leaf's value, or the limit if it is no less."""
        low = 0
        for level in range(self.depth, -1, -1):
            node = (level, x >> level, y >> level)
            low = max(low, self.low.get(node, 0))
            while node not in self.known and low < limit:
                self.known.add(node) if bits() else (low := low + 1)
            self.low[node] = low
        return low


def read_passes(bits):
    passes = 1
    for count in 1, 1, 2, 5, 7:
        more = bits(count)
        passes += more
        if more < (1 << count) - 1:
            break
    return passes


@dataclass
class Codestream:
    """One of one tile and one layer. Reading it checks that its packets fill its tile-parts."""

    size: int
    segments: dict = field(default_factory=dict)
    parts: list = field(default_factory=list)

    @classmethod
    def read(cls, path):
        data = Path(path).read_bytes()
        if data[4:8] == b"jP  ":
            data = dict(boxes(data))["jp2c"]
        self, at = cls(len(data)), 2
        assert data[:4] == b"\xff\x4f\xff\x51"
        while data[at : at + 2] != b"\xff\x90":
            lead, marker, length = struct.unpack_from(">BBH", data, at)
            assert lead == 255 and NAMES[marker] not in self.segments
            self.segments[NAMES[marker]] = data[at + 4 : at + 2 + length]
            at += 2 + length
        self.read_main_header()
        packets = list(self.progression())
        while data[at:] != b"\xff\xd9":
            marker, length, tile, size, index, count, sod = struct.unpack_from(">3HI2BH", data, at)
            assert (marker, length, tile, index, sod) == (0xFF90, 10, 0, len(self.parts), 0xFF93)
            self.parts.append(SimpleNamespace(size=size, count=count, packets=[]))
            end, at = at + size, at + 14
            while at < end:
                self.parts[-1].packets.append(packets.pop(0))
                at = self.read_packet(data, at, *self.parts[-1].packets[-1])
            assert at == end
        assert not packets and {part.count for part in self.parts} == {len(self.parts)}
        return self

    def read_main_header(self):
        siz, cod, qcd = (self.segments[name] for name in ("SIZ", "COD", "QCD"))
        self.rsiz, self.width, self.height, *grid, count = struct.unpack(">H8IH", siz[:36])
        assert grid == [0, 0, self.width, self.height, 0, 0]
        self.components = [(d + 1, x, y) for d, x, y in struct.iter_unpack("3B", siz[36:])]
        style, self.order, layers, self.mct, self.levels = struct.unpack(">BBHBB", cod[:6])
        self.block, self.block_style = (4 << cod[6], 4 << cod[7]), cod[8]
        self.is_reversible = cod[9] == 1
        self.precincts = [(1 << (byte & 15), 1 << (byte >> 4)) for byte in cod[10:]]
        assert (style, layers, count) == (1, 1, len(self.components))
        self.guard_bits = qcd[0] >> 5
        self.exponents = [byte >> 3 for byte in qcd[1 :: 2 - self.is_reversible]]
        assert qcd[0] & 31 == (0 if self.is_reversible else 2)
        assert (len(self.precincts), len(self.exponents)) == (self.levels + 1, 3 * self.levels + 1)
        self.changes = list(struct.iter_unpack(">BBHBBB", self.segments.get("POC", b"")))

    def sides(self, component):
        _, across, down = self.components[component]
        return up(self.width, across), up(self.height, down)

    def progression(self):
        """Each packet's component, resolution, and precinct across and down."""
        whole = [(0, 0, 1, self.levels + 1, len(self.components), self.order)]
        for first_r, first_c, _, end_r, end_c, order in self.changes or whole:
            found = []
            for c, r in product(range(first_c, end_c), range(first_r, end_r)):
                span = [side << self.levels - r for side in self.precincts[r]]
                for x, y in product(*map(range, map(up, self.sides(c), span))):
                    key = {0: (r, c, y, x), 4: (c, y * span[1], x * span[0], r)}[order]
                    found.append((key, (c, r, x, y)))
            yield from (packet for _, packet in sorted(found))

    def read_packet(self, data, at, component, resolution, *precinct):
        bits, body = Bits(data, at), 0
        level = self.levels - max(resolution - 1, 0)
        bands = [] if not bits() else [(1, 0), (0, 1), (1, 1)] if resolution else [(0, 0)]
        for band, highs in enumerate(bands, max(3 * resolution - 2, 0)):
            counts = []
            for axis in 0, 1:
                side = up(self.sides(component)[axis] - (highs[axis] << level >> 1), 1 << level)
                span = self.precincts[resolution][axis] >> (resolution > 0)
                counts.append(up(min(max(side - precinct[axis] * span, 0), span), self.block[axis]))
            inclusion, zero_planes = TagTree(*counts), TagTree(*counts)
            for y, x in product(range(counts[1]), range(counts[0])):
                if inclusion.read(bits, x, y, 1):
                    continue
                planes = (
                    self.guard_bits + self.exponents[band] - 1 - zero_planes.read(bits, x, y, 99)
                )
                passes, length_bits = read_passes(bits), 3
                assert passes <= 3 * planes - 2
                while bits():
                    length_bits += 1
                body += bits(length_bits + passes.bit_length() - 1)
        return bits.end() + body


def check_cinema(path, is_4k, fps=24):
    """The rules of the DCI specification's 4.3.3, with libdcp's levels and guard bits. Returns the
    shares of the frame's limit, and of a component's, that it uses."""
    stream = Codestream.read(path)
    k, levels = 1 + is_4k, 5 + is_4k
    assert (stream.rsiz, stream.levels, stream.guard_bits) == (2 + k, levels, k)
    assert stream.width <= 2048 * k and stream.height <= 1080 * k
    assert stream.components == [(12, 1, 1)] * 3
    assert (stream.is_reversible, stream.mct, stream.order) == (False, 1, 4)
    assert (stream.block, stream.block_style) == ((32, 32), 0)
    assert stream.precincts == [(128, 128)] + [(256, 256)] * levels
    assert stream.changes == [(0, 0, 1, 6, 3, 4), (6, 0, 1, 7, 3, 4)] * is_4k
    sizes = [part.size for part in stream.parts]
    assert stream.segments["TLM"] == b"\0\x50" + b"".join(struct.pack(">BI", 0, s) for s in sizes)
    contents = [{(c, r == 6) for c, r, _, _ in part.packets} for part in stream.parts]
    assert contents == [{(i % 3, i >= 3)} for i in range(3 * k)]
    frame, component = {24: (1302083, 1041666), 25: (1250000, 1000000), 48: (651041, 520833)}[fps]
    shares = Path(path).stat().st_size / frame, max(sum(sizes[c::3]) for c in range(3)) / component
    assert max(shares) <= 1
    return shares


def components(path, decoder=DECODERS[0]):
    """Each as the codestream has it, with no conversion."""
    stream = Codestream.read(path)
    data = Path(path).read_bytes()
    Path("bare.j2k").write_bytes(dict(boxes(data))["jp2c"] if data[4:8] == b"jP  " else data)
    done = run(decoder, "-i", "bare.j2k", "-o", "part.pgx")
    assert "warning" not in (done.stdout + done.stderr).lower()
    found = []
    for part in sorted(Path().glob("part*.pgx")):
        header, samples = part.read_bytes().split(b"\n", 1)
        depth, width, height = map(int, header.split()[-3:])
        found.append(np.frombuffer(samples, ">u2" if depth > 8 else "u1").reshape(height, width))
        part.unlink()
    assert len(found) == len(stream.components)
    return found


def decoded(path, decoder=DECODERS[0]):
    return np.dstack(components(path, decoder)).astype(int)


def psnr(actual, expected, top):
    return 10 * np.log10(top**2 / np.mean((actual - np.atleast_3d(expected).astype(float)) ** 2))
