"""Reading JPEG 2000 that other encoders wrote."""

from pathlib import Path

import numpy as np
import pytest
from clips import failure as refusal
from clips import ffmpeg
from pictures import as_read, failure
from test_j2k import middles, patches, save_rgb, srgb_light, xyz_codes

from support import DATA, assert_same, files_under, load, picture, run, save, sobel, spate

pytestmark = pytest.mark.usefixtures("few_plugins")


def compress(source, result, *flags, encoder="opj_compress"):
    run(encoder, "-i", source, "-o", result, *flags)
    return Path(result)


@pytest.mark.parametrize(
    ("channels", "dtype", "name", "flags"),
    [
        (1, "u1", "a.j2k", "-SOP -EPH -M 1 -t 40,50 -n 3 -TP R"),
        (3, "u2", "a.jp2", "-d 5,9 -r 20,5,1 -p RPCL"),
        (4, "u1", "a.jp2", ""),
        (4, "u2", "a.j2c", "-PLT"),
    ],
)
def test_exact(channels, dtype, name, flags):
    image = picture(77, 91, channels, dtype)
    assert_same(as_read(compress(save("a.png", image), name, *flags.split())), image)


def test_a_folder_with_high_throughput_blocks():
    image = picture(77, 91, 1)
    Path("in").mkdir()
    compress(save("a.png", image), "in/a.j2k", "-M", 64, encoder="grk_compress")
    compress("a.png", "in/b.JP2")
    spate("sobel", "in", "out", "--format", "keep")
    assert files_under("out") == ["a.png", "b.png"]
    assert_same(load("out/a.png"), sobel(image))
    assert "only spate j2k writes" in refusal("sobel", "a.png", "b.jp2", status=2)


def test_subsampled_and_paletted():
    flat = (
        "-f lavfi -i color=0xc06020:s=33x21:d=0.04,format=rgb24 -frames 1 -c:v jpeg2000 -pred dwt53"
    )
    ffmpeg(f"{flat} -vf scale=out_range=pc -pix_fmt yuv420p -format j2k sycc.j2k")
    assert abs(as_read("sycc.j2k")[:-2, :-2] - np.array([0x20, 0x60, 0xC0])).max() <= 2
    ffmpeg(f"{flat} -vf split[a][b];[a]palettegen[p];[b][p]paletteuse -pix_fmt pal8 p.jp2")
    assert abs(as_read("p.jp2") - np.array([0x20, 0x60, 0xC0])).max() <= 2


def test_a_cinema_frame_has_the_right_colours():
    signal = 0.05 + 0.9 * patches(256, 96)
    codes = np.round(xyz_codes(srgb_light(signal))).astype(">u2")
    Path("xyz.ppm").write_bytes(b"P6\n256 96\n4095\n" + codes.tobytes())
    frame = compress("xyz.ppm", "a.j2c", "-cinema2K", 24)
    assert frame.read_bytes()[6:8] == b"\0\3"
    assert abs(middles(as_read(frame))[:, ::-1] / 65535 - middles(signal)).max() < 0.012


@pytest.mark.parametrize("name", ["a.j2k", "a.jp2"])
def test_cut_or_damaged(name):
    whole = compress(save_rgb("a.png", picture(150, 200)), name).read_bytes()
    garbage = np.random.default_rng(0).bytes(4000)
    for size in 13, 60, 200, len(whole) // 2, len(whole) - 2, len(whole) - 1:
        Path(name).write_bytes(whole[:size])
        assert "cut short" in failure(name)
    for patch in garbage, bytes(8192):
        Path(name).write_bytes(whole[:20000] + patch + whole[20000 + len(patch) :])
        assert "damaged" in failure(name)
    Path(name).write_bytes(whole[:20000] + whole[20100:])
    assert "JPEG 2000" in failure(name)


def test_empty_packets_are_not_damage():
    flags = "-r", "90,80,70,60,50,40,30,20,1", "-c", "[16,16]", "-b", "8,8", "-n", 2
    whole = compress(
        save("a.png", np.full((400, 400), 128, np.uint8)), "a.j2k", *flags
    ).read_bytes()
    start = whole.index(b"\xff\x93") + 2
    # OpenJPEG says "not empty", and then includes no block.
    packets = 9 * (25 * 25 * 2)
    assert len(whole) - start - 2 >= packets
    header = bytearray(whole[:start])
    header[-8:-4] = (14 + packets).to_bytes(4, "big")
    Path("a.j2k").write_bytes(header + bytes(packets) + b"\xff\xd9")
    assert (as_read("a.j2k") == 128).all()


@pytest.mark.real_files
def test_sentinel_2():
    band = DATA / "jpeg2000/T29UNU_20221005T115411_WVP_60m.jp2"
    assert "georeferencing" in refusal("convert", band, "a.tif")
    spate("j2k", band, "a.jp2")
    for source, result in (band, "theirs.pgm"), ("a.jp2", "ours.pgm"):
        run("grk_decompress", "-i", source, "-o", result)
    assert Path("ours.pgm").read_bytes() == Path("theirs.pgm").read_bytes()
