#!/usr/bin/python3
"""Batches of frames as NumPy arrays, and where each one's brightest spot lies in its frame."""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

SIDE = 64


def use_batch(buffer: Gst.Buffer) -> None:
    fields = buffer.get_custom_meta("GstSpateTensorMeta").get_structure()
    values = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.float32)
    for index, planes in enumerate(values.reshape(fields.get_value("count"), 3, SIDE, SIDE)):
        item = fields.get_value(f"item-{index}")
        row, column = divmod(planes[0].argmax(), SIDE)
        x = item.get_value("offset-x") + item.get_value("scale-x") * (column + 0.5)
        y = item.get_value("offset-y") + item.get_value("scale-y") * (row + 0.5)
        print(f"{item.get_value('pts') / Gst.SECOND:.2f} s: brightest at {x:.0f} {y:.0f}")


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "videotestsrc pattern=ball num-buffers=6 ! video/x-raw,framerate=25/1"
        f" ! spatetensor size={SIDE}x{SIDE} mode=fit batch-size=4"
        " ! appsink name=sink sync=false"
    )
    sink, bus = pipeline.get_by_name("sink"), pipeline.get_bus()
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                use_batch(sample.get_buffer())
            elif message := bus.pop_filtered(Gst.MessageType.ERROR):
                sys.exit(message.parse_error()[0].message)
            elif sink.get_property("eos"):
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
