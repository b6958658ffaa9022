import io

import numpy as np
import pytest
from PIL import Image

import spate


def opened(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def test_pictures_and_batches_come_back():
    batch = np.random.default_rng(0).integers(0, 256, (2, 31, 45, 3), np.uint8)
    assert np.array_equal(opened(spate.j2k(batch[0, ::-1, :, 1])), batch[0, ::-1, :, 1])
    assert np.array_equal(opened(spate.j2k(batch[0], format="bgr")), batch[0, ..., ::-1])
    files = spate.j2k(batch, jp2=True)
    assert files[1][4:8] == b"jP  " and np.array_equal([opened(data) for data in files], batch)


def test_deep_rgb_gains_no_alpha():
    data = spate.j2k(np.zeros((8, 8, 3), np.uint16), depth=12)
    assert data[40:51] == b"\0\3" + b"\x0b\1\1" * 3


def test_options():
    image = np.random.default_rng(0).integers(0, 256, (90, 70), np.uint8)
    assert 1500 < len(spate.j2k(image, profile="lossy", bytes=2000)) <= 2000
    with pytest.raises(ValueError, match="size=1998x1080"):
        spate.j2k(image, profile="cinema2k")
    with pytest.raises(ValueError, match="profile=lossy"):
        spate.j2k(image, quality=40)
