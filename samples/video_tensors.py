#!/usr/bin/env python3
"""A video as a neural network's input, with the first tensors plotted: video_tensors.py IN PLOT"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import spate

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SHOWN = 4


def main(video: str, plot: str) -> None:
    chain = spate.Chain(("tensor", {"size": (224, 224), "mode": "fit", "mean": MEAN, "std": STD}))
    figure, panels = plt.subplots(1, SHOWN, figsize=(3 * SHOWN, 3))
    count, shape = 0, ()
    for frame in spate.frames(video, chain):
        # A model would take frame.array, or torch.from_dlpack(frame), where it lies.
        if count < SHOWN:
            colors = np.asarray(frame)[0].transpose(1, 2, 0) * STD + MEAN
            panels[count].imshow(colors.clip(0, 1))
            panels[count].set_title(f"{frame.time:.2f} s")
        count, shape = count + 1, tuple(frame.array.shape[1:])
    print(f"{count} tensors of {shape}")
    figure.savefig(plot)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
