"""spate histogram and spatehistogram, whose result is a table."""

import numpy as np
import pytest

from support import files_under, grey, launch, picture, save, spate


@pytest.mark.parametrize(("dtype", "bins"), [(np.uint8, 256), (np.uint8, 8), (np.uint16, 4096)])
def test_counts_as_csv_and_npy(dtype, bins):
    image = picture(channels=1, dtype=dtype)
    expected = np.histogram(image, bins, (0, np.iinfo(dtype).max + 1))[0]
    for name in "out.csv", "out.npy":
        spate("histogram", save("in.png", image), name, "--bins", bins)
    assert np.array_equal(np.genfromtxt("out.csv", delimiter=",", names=True)["count"], expected)
    assert np.array_equal(np.load("out.npy").ravel(), expected)


def test_a_folder():
    for name in "in/a.png", "in/deeper/b.jpg":
        save(name, picture())
    spate("histogram", "in", "out")
    assert files_under("out") == ["a.csv", "deeper/b.csv"]


def test_the_element_gives_a_table_for_each_frame():
    frames = [picture(24, 32, seed=seed) for seed in range(3)]
    np.array(frames).tofile("in")
    launch(
        "filesrc location=in ! rawvideoparse format=bgr width=32 height=24"
        " ! spatehistogram BACKEND ! filesink location=out"
    )
    expected = [np.bincount(grey(frame).ravel(), minlength=256) for frame in frames]
    assert np.array_equal(np.fromfile("out", np.int32).reshape(3, 256), expected)
