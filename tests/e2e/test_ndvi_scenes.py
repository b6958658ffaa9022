"""Real scenes against independently computed figures. Needs no GDAL for Python."""

import csv
import json

import numpy as np
import pytest
import tifffile

from support import DATA, launch, spate

pytestmark = pytest.mark.real_files

# What these files do not say of themselves.
TOLD = {
    "drone_plantcv": {"red": 3, "nir": 5},
    "s2_luxembourg_20240824": {"scale": 0.0001, "offset": -0.1},
}


def expected_rows():
    table = DATA / "geo/expected.tsv"
    lines = (
        table.read_text().splitlines()[1:] if table.exists() else ["scene\tpolicy", "absent\tclear"]
    )
    # A scene's `positive` row, where it has one, follows and so replaces its `nodata` row.
    rows = csv.DictReader(lines, delimiter="\t")
    return list({(row["scene"], row["policy"] == "clear"): row for row in rows}.values())


@pytest.mark.parametrize("row", expected_rows(), ids=lambda row: f"{row['scene']}-{row['policy']}")
def test_scene(row):
    scene, told, clear = (
        DATA / "geo" / row["scene"],
        TOLD.get(row["scene"], {}),
        row["policy"] == "clear",
    )
    flags = [f"--{name}={value}" for name, value in told.items()] + ["--mask-clouds"] * clear
    line = json.loads(spate("ndvi", scene, "a.tif", "--json", "--compress=none", *flags).stdout)
    assert line["valid"] == int(row["valid"])
    for name in "mean", "min", "max":
        assert line[name] == pytest.approx(float(row[name]), abs=1e-6)

    properties = " ".join(f"{name}={value}" for name, value in told.items())
    launch(
        f"spaterastersrc location={scene} ! spatendvi BACKEND mask-clouds={clear} {properties}"
        " ! spaterastersink location=b.tif compress=none"
    )
    for values in map(tifffile.imread, ("a.tif", "b.tif")):
        assert np.isfinite(values).sum() == int(row["valid"])
        assert np.nanmean(values, dtype=float) == pytest.approx(float(row["mean"]), abs=1e-6)
