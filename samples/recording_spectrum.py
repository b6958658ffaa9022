#!/usr/bin/env python3
"""The spectrum of a recording, at its true frequencies: recording_spectrum.py IN PLOT"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import spate


def main(source: str, plot: str) -> None:
    recording = spate.Recording(source)
    frequencies, power = np.broadcast_arrays(*spate.spectrum(recording, fft=1024))
    print(f"{recording.format}: peak at {frequencies.flat[np.nanargmax(power)]:.0f} Hz")

    figure, axes = plt.subplots(figsize=(10, 4), layout="constrained")
    axes.semilogy(frequencies.T, power.T, linewidth=0.8)
    axes.set(title=source, xlabel="Frequency (Hz)", ylabel="Power per Hz")
    figure.savefig(plot)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
