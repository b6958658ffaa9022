"""Properties and caps that change while frames flow."""

import json
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import BACKEND, launch, with_plugins

# The plugins may need a sanitizer loaded first, so each script is a process of its own.
PLAYER = """
import gi, json
import numpy as np
from PIL import Image
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
pipeline = Gst.parse_launch(
    "appsrc name=src format=time ! ELEMENT name=it frame-delay=0 ! video/x-raw,format=RGBA"
    " ! appsink name=sink sync=false async=false")
src, it, sink = map(pipeline.get_by_name, ("src", "it", "sink"))
pipeline.set_state(Gst.State.PLAYING)

def paint(name, color, size=(64, 48)):
    Image.new("RGB", size, color).save(name)

def show(width=64, height=48, **changes):
    for name, value in changes.items():
        Gst.util_set_object_arg(it, name.replace("_", "-"), str(value))
    frame = np.full((height, width, 4), (0, 177, 64, 255), np.uint8)
    frame[height // 4 : -height // 4, width // 8 : -width // 8] = (200, 50, 40, 255)
    src.props.caps = Gst.Caps.from_string(f"video/x-raw,format=RGBA,width={width},height={height}")
    src.emit("push-buffer", Gst.Buffer.new_wrapped(frame.tobytes()))
    buffer = sink.emit("try-pull-sample", 60 * Gst.SECOND).get_buffer()
    out = np.frombuffer(buffer.extract_dup(0, frame.size), np.uint8).reshape(frame.shape)
    messages = iter(lambda: pipeline.get_bus().pop_filtered(Gst.MessageType.WARNING), None)
    points = out[[1, height // 2, height // 2], [-2, width // 4, width * 3 // 4]]
    print(json.dumps([*points.tolist(), [m.parse_warning()[0].message for m in messages]]))
"""
RED, BLUE, WHITE, SUBJECT = [255, 0, 0, 255], [0, 0, 255, 255], [255] * 4, [200, 50, 40, 255]


def play(element, script):
    """For each show(): a corner, the subject's left and right, and any warnings."""
    Image.new("RGB", (64, 48), "red").save("red.png")
    Image.new("RGB", (64, 48), (0, 177, 64)).save("plate.png")
    Image.new("RGB", (8, 8), "white").save("small.png")
    player = PLAYER.replace("ELEMENT", f"{element} backend={BACKEND}")
    ending = "\npipeline.set_state(Gst.State.NULL)"
    done = with_plugins(sys.executable, "-c", player + textwrap.dedent(script) + ending)
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("background_image='absent.png'", "absent.png: No such file"),
        ("clean_plate='small.png'", "it is 8x8"),
        ("garbage_left=64", "must sum to less than the width, 64"),
        ("garbage_bottom=99", "must sum to less than the height, 48"),
        ("background_color='#12'", "'#12'"),
        ("clip_white=0", "must be below clip-white"),
    ],
)
def test_a_bad_value_is_warned_of_and_it_alone_is_ignored(change, words):
    element = "spatechromakey background-image=red.png garbage-left=24"
    before, during, after = play(element, f"show(); show({change}); show(view='matte')")
    assert before == [RED, RED, SUBJECT, []] and during[:3] == before[:3]
    assert len(during[3]) == 1 and words in during[3][0]
    assert after[1:] == [[0, 0, 0, 255], WHITE, []]


def test_caps_may_shrink_under_a_clean_plate_and_garbage():
    element = "spatechromakey clean-plate=plate.png background-image=red.png garbage-left=32"
    for shown in play(element, "show(); show(32, 24); show()"):
        assert shown[:3] == [RED, RED, SUBJECT]


def test_a_file_is_read_again_when_it_is_named_again():
    script = "show(); paint('red.png', 'blue'); show(); show(background_image='red.png')"
    corners = [shown[0] for shown in play("spatechromakey background-image=red.png", script)]
    assert corners == [RED, RED, BLUE]


def test_the_blend_outlives_a_missing_source_and_a_mask_that_does_not_match():
    script = """
        show(); show(source='absent.png'); show(mask='red.png')
        dot = Image.new('RGB', (8, 8), 'white'); dot.putpixel((4, 4), (155, 255, 255))
        dot.save('small.png'); show(mask='', source='small.png')
        """
    first, missing, unmatched, last = play("spatepoisson source=small.png x=12 y=20", script)
    assert first[:3] == missing[:3] == unmatched[:3]
    assert len(missing[3]) == len(unmatched[3]) == 1
    assert last[1] == [100, 50, 40, 255]


def test_the_keyer_carries_primaries_and_transfer_to_rgb():
    caps = "video/x-raw,format=P010_10LE,colorimetry=bt2100-pq"
    shown = launch(f"-v videotestsrc num-buffers=1 ! {caps} ! spatechromakey BACKEND ! fakesink")
    (line,) = (line for line in shown.stdout.splitlines() if "fakesink0.GstPad:sink: caps" in line)
    assert "RGBA64_LE" in line and "colorimetry=(string)1:1:14:7" in line


@pytest.mark.parametrize("out", ["RGBA", "I420"])
def test_the_keyer_keeps_fields_apart(out):
    planes = [
        np.resize(np.repeat(pair, side), side * side)
        for side, pair in ((16, (144, 81)), (8, (54, 90)), (8, (34, 240)))
    ]
    data = np.concatenate(planes).astype(np.uint8)
    data.tofile("in.i420")
    launch(
        "filesrc location=in.i420 ! rawvideoparse width=16 height=16 format=i420 interlaced=true"
        f" ! spatechromakey BACKEND method=set ! video/x-raw,format={out} ! filesink location=out"
    )
    result = np.frombuffer(Path("out").read_bytes(), np.uint8).astype(int)
    expected = (
        data
        if out == "I420"
        else np.resize(np.repeat([[0, 254, 0, 255], [254, 0, 0, 255]], 16, 0), 1024)
    )
    assert abs(result - expected).max() <= 1
