#!/usr/bin/python3
"""Finds the pitch of a tone: spectra from a pipeline as NumPy arrays, through PyGObject."""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

RATE, POINTS = 48000, 4800


def main(frequency: float) -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        f"audiotestsrc name=tone num-buffers=100 ! audio/x-raw,rate={RATE},channels=1"
        f" ! spatespectrum fft={POINTS} integrate=0.5 ! appsink name=sink sync=false"
    )
    pipeline.get_by_name("tone").set_property("freq", frequency)
    sink, bus = pipeline.get_by_name("sink"), pipeline.get_bus()
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                buffer = sample.get_buffer()
                power = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.float32)
                print(f"{buffer.pts / Gst.SECOND:.1f} s: {power.argmax() * RATE / POINTS:.0f} Hz")
            elif message := bus.pop_filtered(Gst.MessageType.ERROR):
                sys.exit(message.parse_error()[0].message)
            elif sink.get_property("eos"):
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 440)
