#!/usr/bin/env python3
"""The NDVI of a raster or a satellite product, as a map and a histogram: field_ndvi.py IN PLOT"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import spate


def main(source: str, plot: str) -> None:
    scene = spate.Scene(source)
    index = spate.ndvi(scene.bands["red"], scene.bands["nir"])
    print(f"mean NDVI {np.nanmean(index):.3f}")

    height, width = scene.shape
    left, across, _, top, _, down = scene.transform or (0, 1, 0, 0, 0, 1)
    extent = (left, left + across * width, top + down * height, top)
    figure, (chart, counts) = plt.subplots(1, 2, figsize=(12, 5), layout="constrained")
    shown = chart.imshow(index, extent=extent, cmap="RdYlGn", vmin=-0.2, vmax=1)
    figure.colorbar(shown, label="NDVI")
    counts.hist(index[np.isfinite(index)], bins=100)
    counts.set(xlabel="NDVI", ylabel="Pixels")
    figure.savefig(plot)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
