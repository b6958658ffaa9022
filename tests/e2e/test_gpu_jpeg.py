"""JPEG files through the backend's own codecs, against Pillow and against the CPU's."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from support import BACKEND, SPATE, records, run, spate

ON_GPU = BACKEND == "cuda"


def photo(width=803, height=601):
    """Large enough for the GPU, and smooth enough to come through JPEG well."""
    coarse = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.BICUBIC)


def difference(path, expected):
    return np.abs(np.asarray(Image.open(path), int) - np.asarray(expected, int))


def by_name(done):
    return {Path(name).stem: record for name, record in records(done).items()}


def test_every_sampling_and_orientation_is_within_the_bound():
    Path("in").mkdir()
    for sampling in 0, 1, 2:
        photo().save(f"in/sampling{sampling}.jpg", subsampling=sampling, optimize=sampling == 1)
    photo().convert("L").save("in/grey.jpg")
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        photo().save(f"in/turned{orientation}.jpg", exif=exif)
    photo().save("in/left-progressive.jpg", progressive=True)
    photo(300, 200).save("in/left-small.jpg")

    results = by_name(spate("convert", "in", "out", "--format", "png", "--json"))
    assert len(results) == 13
    for name, record in results.items():
        is_left = name.startswith("left")
        assert record.get("decoded_on_gpu", False) == (ON_GPU and not is_left), name
        expected = ImageOps.exif_transpose(Image.open(f"in/{name}.jpg"))
        assert difference(f"out/{name}.png", expected).max() <= 2 * (ON_GPU and not is_left), name


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_result_has_its_quality_and_metadata(mode):
    exif = Image.Exif()
    exif[0x010F] = "Maker"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() * (mode == "RGB")
    source = photo().convert(mode)
    source.save("in.png", exif=exif, icc_profile=profile, dpi=(300, 300))
    source.save("pillow.jpg", quality=80)

    record = by_name(spate("convert", "in.png", "out.jpg", "--quality", "80", "--json"))["in"]
    assert record.get("encoded_on_gpu", False) == ON_GPU
    result = Image.open("out.jpg")
    assert result.quantization == Image.open("pillow.jpg").quantization
    assert (result.getexif()[0x010F], result.info["dpi"]) == ("Maker", (300, 300))
    assert result.info.get("icc_profile", b"") == profile
    assert Path("out.jpg").read_bytes().count(b"JFIF") == 1
    assert difference("out.jpg", source).mean() < 1.05 * difference("pillow.jpg", source).mean()


def test_damage_fails_as_it_does_on_the_cpu():
    Path("in").mkdir()
    photo().save("whole.jpg", quality=95)
    whole, random = Path("whole.jpg").read_bytes(), np.random.default_rng(1)
    for i in range(24):
        start, size = random.integers(700, len(whole) - 600), int(random.integers(1, 500))
        patch = [bytes(size), random.bytes(size), b""][i % 3]
        rest = b"" if i % 8 == 7 else whole[start + size :]
        Path(f"in/{i}.jpg").write_bytes(whole[:start] + patch + rest)

    job = ("--format", "jpg", "--json")
    ours = by_name(spate("sobel", "in", "ours", *job, check=False))
    cpu = by_name(run(SPATE, "sobel", "in", "cpu", "--backend", "cpu", *job, check=False))
    assert sum(bool(record.get("error")) for record in ours.values()) >= 16
    assert all(record["backend"] is None for record in ours.values() if record["error"])
    assert {n: r.get("error") for n, r in ours.items()} == {
        n: r.get("error") for n, r in cpu.items()
    }
