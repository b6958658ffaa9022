"""spate composite against NumPy, and spatecomposite against compositor."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import launch, launch_failure, load, make_clip, picture, rms, save, spate, video_frames


def over(below, above, x, y, opacity=1.0):
    """Porter and Duff's, in floats from 0 to 1 with straight alpha."""
    height, width = below.shape[:2]
    layer = cv2.warpAffine(above, np.float32([[1, 0, x], [0, 1, y]]), (width, height))
    weight = layer[..., 3:] * opacity
    rest = below[..., 3:] * (1 - weight)
    color = (weight * layer[..., :3] + rest * below[..., :3]) / np.maximum(weight + rest, 1e-9)
    return np.dstack([color, weight + rest])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_pictures_with_alpha(dtype):
    top = np.iinfo(dtype).max
    base, a, b = (picture(37 - 9 * i, 53 - 9 * i, 4, dtype, i) for i in range(3))
    names = save("base.png", base), save("a.png", a), save("b.png", b)
    spate("composite", *names, "out.png", "--xpos=-5,30", "--ypos=7", "--alpha=1,0.4")
    expected = over(over(base / top, a / top, -5, 7), b / top, 30, 7, 0.4)
    assert abs(load("out.png") - expected * top).max() < 1.3


def test_a_layer_is_scaled_as_pillow_does_and_keeps_its_shape():
    base, layer = np.zeros((40, 60), np.uint8), picture(50, 100)
    flags = "--width=30 --height=31 --xpos=-4 --ypos=2 --sizing-policy=keep-aspect-ratio"
    spate("composite", save("a.png", base), save("b.png", layer), "out.png", *flags.split())
    expected = np.zeros((40, 60, 3))
    expected[10:25, :26] = np.array(Image.fromarray(layer).resize((30, 15), Image.BICUBIC))[:, 4:]
    assert abs(load("out.png") - expected).max() <= 1


@pytest.mark.parametrize("out", ["out.png", "out%d.png", "out.mkv"])
@pytest.mark.parametrize(
    ("base_dpi", "logo_dpi", "flags", "size"),
    [
        ((100, 200), (100, 100), [], (8, 16)),
        ((100, 200), (100, 100), ["--width=12"], (12, 24)),
        ((100, 200), (100, 100), ["--width=12", "--height=10"], (12, 10)),
        ((100, 200), (50, 100), [], (16, 16)),
        ((100, 100), (50, 100), [], (32, 16)),
    ],
)
def test_a_layer_keeps_its_shape_if_pixels_are_not_square(out, base_dpi, logo_dpi, flags, size):
    Image.new("RGB", (60, 40)).save("base1.png", dpi=base_dpi)
    Image.new("RGB", (16, 16), "white").save("logo.png", dpi=logo_dpi)
    spate("composite", "base1.png" if out == "out.png" else "base%d.png", "logo.png", out, *flags)
    if out == "out.mkv":
        covered = video_frames(out)[0][..., 1] > 128
    else:
        with Image.open(out.replace("%d", "1")) as result:
            assert result.info["dpi"] == pytest.approx(base_dpi, abs=0.02)
            covered = np.array(result)[..., 1] > 128
    assert (covered[0].sum(), covered[:, 0].sum()) == size


def test_numbered_pictures_say_what_shape_their_new_pixels_have():
    Image.new("RGB", (60, 40)).save("a1.png", dpi=(100, 200))
    for flag, size, ratio in ("--size=30x", (30, 10), 1), ("--rotate=90", (40, 60), 0.5):
        spate("convert", "a%d.png", "b%d.png", flag, "--overwrite")
        with Image.open("b1.png") as result:
            across, down = result.info["dpi"]
            assert result.size == size and down / across == pytest.approx(ratio, rel=1e-3)


def test_a_layer_keeps_its_shape_in_linear_light():
    Image.new("RGB", (60, 40)).save("base.png", dpi=(100, 200))
    spate("convert", save("logo.png", np.full((16, 16, 3), 255, np.uint8)), "logo.exr")
    spate("composite", "base.png", "logo.exr", "out.exr")
    spate("convert", "out.exr", "out.png")
    covered = load("out.png")[..., 1] > 32768
    assert (covered[0].sum(), covered[:, 0].sum()) == (8, 16)


def test_a_background_shows_through_the_base():
    clear = save("a.png", np.zeros((4, 4, 4), np.uint8))
    spate("composite", clear, clear, "out.png", "--background-color=#102030")
    assert load("out.png").tolist() == [[[0x30, 0x20, 0x10]] * 4] * 4


def test_a_logo_over_every_frame_of_a_video():
    clip, logo = make_clip("clip.mp4", frames=8), np.full((40, 60, 4), (0, 0, 255, 128), np.uint8)
    spate("composite", clip, save("logo.png", logo), "out.mp4", "--xpos=280", "--ypos=20")
    for after, before in zip(video_frames("out.mp4"), video_frames(clip), strict=True):
        expected = before.astype(float)
        expected[20:60, 280:] = expected[20:60, 280:] / 2 + (0, 0, 128)
        assert rms(after, expected) < 4


def test_a_changed_layer_makes_the_result_stale():
    names = save("a.png", picture()), save("b.png", picture(9, 9)), "out.png"
    spate("composite", *names)
    save("b.png", picture(9, 9, seed=1))
    spate("composite", *names, "--update")
    assert np.array_equal(load("out.png")[:9, :9], load("b.png"))


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--alpha=2", "--alpha is 2"),
        ("--xpos=1,2", "--xpos has 2 values for 1 layer"),
        ("--xpos=", "--xpos has 0 values"),
        ("--filter=area", "--filter has no effect without --width or --height"),
        ("--xpos=53", "--xpos 53 puts a.png wholly outside its 53x37"),
        ("--ypos=-37", "--ypos -37 puts a.png wholly outside"),
        ("--background-color=red", "--background-color has no effect"),
        ("--operator=xor", "not one of source, over, add"),
    ],
)
def test_bad_flags_are_named(flag, words):
    name = save("a.png", picture())
    assert words in spate("composite", name, name, "out.png", flag, check=False).stderr


def test_a_layer_outside_a_video_is_refused():
    names = make_clip("clip.mp4", frames=2, sound=None), save("a.png", picture()), "out.mp4"
    done = spate("composite", *names, "--xpos=320", check=False)
    assert "--xpos 320 puts a.png wholly outside its 320x240" in done.stderr
    assert not Path("out.mp4").exists()


def test_an_animated_layer_is_refused():
    first, second = (Image.fromarray(picture(seed=i)) for i in range(2))
    first.save("b.gif", save_all=True, append_images=[second])
    done = spate("composite", save("a.png", picture()), "b.gif", "out.png", check=False)
    assert done.returncode and "b.gif is a video or an animation" in done.stderr


@pytest.mark.parametrize("flag", ["--width=20", "--height=10"])
def test_a_side_that_is_left_out_keeps_the_shape(flag):
    base, layer = np.zeros((40, 60), np.uint8), np.full((25, 50), 255, np.uint8)
    spate("composite", save("a.png", base), save("b.png", layer), "out.png", flag)
    base[:10, :20] = 255
    assert np.array_equal(load("out.png"), base)


FIELDS = "interlace-mode=interleaved,field-order=top-field-first"


def fields(format):
    """A 16x16 frame whose top field is 60 in every sample, and whose bottom field is 180."""
    planes = {"GRAY8": [(16, 16)], "I420": [(16, 16), (16, 8)]}[format]
    data = b"".join(bytes([60] * width + [180] * width) * (rows // 2) for rows, width in planes)
    Path("in").write_bytes(data)
    return (
        f"filesrc location=in ! rawvideoparse format={format.lower()} width=16 height=16"
        f" interlaced=true top-field-first=true ! capssetter caps=video/x-raw,{FIELDS}"
    )


@pytest.mark.parametrize(
    ("format", "ypos", "height"),
    [
        *(("GRAY8", *place) for place in [(0, 8), (1, 16), (-3, 16), (3, 7), (2, 30), (2, 16)]),
        *(("I420", *place) for place in [(0, 8), (4, 24), (-2, 18), (-1, 17), (4, 16)]),
    ],
)
def test_each_field_stays_in_its_own_rows(format, ypos, height):
    pads = f"sink_0::ypos={ypos} sink_0::height={height}"
    launch(
        f"{fields(format)} ! spatecomposite BACKEND {pads} ! video/x-raw,{FIELDS}"
        " ! filesink location=out"
    )
    out, rows, top = np.fromfile("out", np.uint8), ypos + height, max(ypos, 0)
    planes = [out[: 16 * rows].reshape(rows, 16)]
    if format == "I420":
        planes += list(out[16 * rows :].reshape(2, -1, 8))
    for plane in planes:
        first = top * len(plane) // rows
        expected = np.resize([60, 180], len(plane))
        assert (plane[first:] == expected[first:, None]).all()


@pytest.mark.parametrize("zorder", [0, 5])
def test_fields_and_a_progressive_layer_give_fields(zorder):
    still = source("GRAY8", 4, 16, "pattern=black", 1, 50)
    launch(
        f"spatecomposite name=mix BACKEND sink_0::xpos=4 sink_0::zorder={zorder}"
        f" ! filesink location=out {fields('GRAY8')} ! mix.sink_0 {still} ! mix.sink_1"
    )
    out = np.fromfile("out", np.uint8).reshape(16, 20)
    assert (out[:, 4:].T == [60, 180] * 8).all() and out[:, :4].max() <= 16


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("sink_0::ypos=2", "ypos and height multiples of 4"),
        ("sink_0::xpos=1", "xpos and width must be even"),
        ("! video/x-raw,interlace-mode=progressive", "sink_0 is interlaced and the output is"),
        ("! video/x-raw,field-order=bottom-field-first", "sink_0 has its top field first"),
        ("! video/x-raw,framerate=50/1", "its fields would repeat out of order"),
    ],
)
def test_what_would_mix_fields_is_refused(rest, words):
    delay = "identity sleep-time=100000"  # gst-launch-1.0 hangs on an error that comes too soon
    pipeline = f"{fields('I420')} ! {delay} ! spatecomposite BACKEND {rest} ! fakesink"
    assert words in launch_failure(pipeline, "out")


def test_a_logo_leaves_a_clip_interlaced():
    launch(
        f"{fields('I420')} ! x264enc interlaced=true pass=quant quantizer=4 ! h264parse ! mp4mux"
        " ! filesink location=clip.mp4"
    )
    logo = save("logo.png", np.full((3, 4, 4), 255, np.uint8))
    done = spate("composite", "clip.mp4", logo, "out.mp4", "--ypos=1")
    assert "deinterlaced" not in done.stderr
    launch(
        "filesrc location=out.mp4 ! decodebin ! video/x-raw,interlace-mode={mixed,interleaved}"
        " ! filesink location=out"
    )
    luma = np.fromfile("out", np.uint8)[:256].reshape(16, 16).astype(int)
    assert abs(luma[:, 8:].T - [60, 180] * 8).max() < 12 and luma[1:4, :4].min() > 215


@pytest.mark.parametrize("format", ["RGBA", "I420"])
def test_hdr_in_eight_bits_is_tone_mapped_as_by_spateconvert(format):
    hdr = source("P010_10LE", 64, 48, "pattern=smpte75", 1) + ",colorimetry=bt2100-pq"
    for name in "composite", "convert":
        launch(
            f"{hdr} ! spate{name} BACKEND ! video/x-raw,format={format} ! filesink location={name}"
        )
    assert Path("composite").read_bytes() == Path("convert").read_bytes()


def both(pads, *sources, caps=""):
    """The bytes from our element and from compositor."""
    inputs = " ".join(f"{source} ! mix.sink_{i}" for i, source in enumerate(sources))
    for name, element in ("ours", "spatecomposite BACKEND"), ("theirs", "compositor"):
        launch(f"{element} name=mix {pads} ! video/x-raw{caps} ! filesink location={name} {inputs}")
    ours, theirs = (np.fromfile(name, np.uint8).astype(int) for name in ("ours", "theirs"))
    assert ours.size == theirs.size > 0
    return ours, theirs


def source(format, width, height, properties="", frames=3, rate=30):
    caps = f"video/x-raw,format={format},width={width},height={height},framerate={rate}/1"
    return f"videotestsrc num-buffers={frames} {properties} ! {caps}"


@pytest.mark.parametrize(
    "format", ["RGBA", "ARGB", "AYUV", "RGB", "NV12", "I420", "Y42B", "Y444", "YUY2"]
)
def test_positions_opacity_and_order_as_compositor(format):
    """It divides by 256, and so is a little dark."""
    ours, theirs = both(
        "sink_0::xpos=16 sink_0::ypos=8 sink_0::zorder=5 sink_0::alpha=0.6"
        " sink_1::xpos=-8 sink_1::ypos=20 sink_2::xpos=32 sink_2::alpha=0.3",
        source(
            format, 64, 40, "pattern=ball foreground-color=0xe0c04020 background-color=0x402060e0"
        ),
        source(format, 48, 32, "pattern=smpte75"),
        source(format, 64, 24, "pattern=colors"),
        caps=f",format={format}",
    )
    assert abs(ours - theirs).max() <= 4 and abs(ours - theirs).mean() < 1


@pytest.mark.parametrize("operator", ["source", "over", "add"])
def test_operators_as_compositor(operator):
    ours, theirs = both(
        f"background=transparent sink_1::xpos=8 sink_1::alpha=0.8 sink_1::operator={operator}",
        source("RGBA", 32, 8, "pattern=solid-color foreground-color=0x80c04020"),
        source("RGBA", 32, 8, "pattern=solid-color foreground-color=0x602060e0"),
    )
    assert abs(ours - theirs).max() <= 4


@pytest.mark.parametrize(
    "pads",
    [
        "",
        "sink_1::repeat-after-eos=true",
        "sink_1::width=0 zero-size-is-unscaled=false",
        "sink_1::width=64 sink_1::height=64 sink_1::sizing-policy=keep-aspect-ratio",
    ],
)
def test_rates_ends_and_sizes_as_compositor(pads):
    ours, theirs = both(
        f"background=white {pads}",
        source("RGBA", 32, 24, "pattern=ball", frames=5, rate=10),
        source("RGBA", 16, 8, "pattern=red", frames=4, rate=25),
    )
    assert abs(ours - theirs).max() <= 1


def test_alpha_over_yuv_leaves_the_rest_as_it_was():
    base = np.random.default_rng(0).integers(0, 256, (36, 32), np.uint8)
    base.tofile("in")
    veil = source("RGBA", 8, 24, "pattern=solid-color foreground-color=0x80ffffff", 1, 25)
    launch(
        "spatecomposite name=mix BACKEND sink_1::xpos=9 ! filesink location=out"
        " filesrc location=in ! rawvideoparse format=nv12 width=32 height=24 ! mix.sink_0"
        f" {veil} ! mix.sink_1"
    )
    out = np.fromfile("out", np.uint8).reshape(base.shape)
    assert abs(out[:24, 9:17] - (base[:24, 9:17] / 2 + 235 / 2)).max() < 1.1
    assert abs(out[24:, 10:16] - (base[24:, 10:16] / 2 + 64)).max() < 1.1
    out[:24, 9:17], out[24:, 8:18] = base[:24, 9:17], base[24:, 8:18]
    assert np.array_equal(out, base)


def test_sdr_white_over_hdr_is_the_reference_white():
    """That of ITU-R BT.2408 is 58% in PQ."""
    hdr = source("P010_10LE", 8, 8, "pattern=black", 1) + ",colorimetry=bt2100-pq"
    launch(
        f"spatecomposite name=mix BACKEND ! filesink location=out {hdr} ! mix.sink_0"
        f" {source('RGBA', 8, 4, 'pattern=white', 1)} ! mix.sink_1"
    )
    luma = np.fromfile("out", np.uint16)[:64].reshape(8, 8) >> 6
    assert abs(luma[:4] - (64 + 876 * 0.5806)).max() < 1.5 and (luma[4:] == 64).all()


def test_wide_pixels_are_stretched():
    wide = source("GRAY8", 16, 8, "pattern=white", 1) + ",pixel-aspect-ratio=2/1"
    launch(f"{wide} ! spatecomposite BACKEND ! filesink location=out")
    assert Path("out").stat().st_size == 32 * 8


def test_two_backgrounds_are_refused():
    element = "spatecomposite BACKEND background=white background-color=red"
    output = launch_failure(f"videotestsrc num-buffers=1 ! {element} ! fakesink", "out")
    assert "background=white contradicts background-color" in output


def test_an_output_past_the_limit_is_refused():
    element = "spatecomposite BACKEND sink_0::ypos=900000"
    output = launch_failure(f"videotestsrc num-buffers=1 ! {element} ! fakesink", "out")
    assert "the output is 320x900240" in output
