"""The simulations beside their published or exact answers. Also draws docs/ftm.png, in BUILD."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from measure import BUILD, SPATE, Array, Row

GRIDS = ("32x64", "64x128", "128x256", "256x512")
# The MooNMD group's, in Hysing et al. (2009).
PUBLISHED = {
    1: {"min_circularity": 0.9013, "max_rise_velocity": 0.2417, "final_centroid": 1.0817},
    2: {"max_rise_velocity": 0.250, "final_centroid": 1.138},
}
COLUMNS = {
    "min_circularity": "circularity",
    "max_rise_velocity": "rise_velocity",
    "final_centroid": "centroid_y",
}


def run(scratch: Path, subcommand: str, *options: str) -> tuple[dict[str, Any], Array]:
    out = scratch / "out.csv"
    command = [str(SPATE), subcommand, str(out), "--json", "--quiet", "--overwrite", *options]
    record = json.loads(subprocess.check_output(command))
    return record, np.genfromtxt(out, delimiter=",", names=True)


def beside(case: str, ours: float, peer: str, theirs: float, target: str = "") -> Row:
    return Row(case, f"{ours:.5g}", peer, f"{theirs:.6g}", f"{ours / theirs - 1:+.2%}", target)


def rising(scratch: Path, case: int, plots: Array) -> Iterator[Row]:
    for grid in GRIDS:
        record, series = run(scratch, "ftm", "--case", f"rising-bubble-{case}", "--grid", grid)
        target = ("0.5%" if case == 1 else "2%") if grid == "128x256" else ""
        for key, value in PUBLISHED[case].items():
            yield beside(f"Bubble {case}, {grid}, {key}", record[key], "published", value, target)
        yield Row(f"Bubble {case}, {grid}, area_drift", f"{record['area_drift']:.1e}")
        for plot, column in zip(plots, COLUMNS.values(), strict=True):
            plot.plot(series["time"], series[column], linewidth=1, label=grid)
    for plot, (key, column) in zip(plots, COLUMNS.items(), strict=True):
        plot.set(title=f"Case {case}: {column}", xlabel="time")
        if key in PUBLISHED[case]:
            plot.axhline(PUBLISHED[case][key], color="black", linestyle=":", label="published")


def drops(scratch: Path, grid: str) -> Iterator[Row]:
    record, _ = run(scratch, "ftm", "--case", "still-drop", "--grid", grid)
    yield beside(f"Still drop, {grid}, jump", record["final_pressure_jump"], "Laplace", 4, "1%")
    yield Row(f"Still drop, {grid}, spurious speed", f"{record['final_max_speed']:.1e}")
    _, series = run(scratch, "ftm", "--case", "oscillating-drop", "--grid", grid)
    shape, times = series["deformation"], series["time"]
    i = np.flatnonzero(shape[:-1] * shape[1:] < 0)
    crossings = times[i] + (times[i + 1] - times[i]) * shape[i] / (shape[i] - shape[i + 1])
    frequency, exact = np.pi / np.diff(crossings).mean(), np.sqrt(600 / (1010 * 0.25**3))
    yield beside(f"Oscillating drop, {grid}", frequency, "Lamb", exact, "2%")


def ftm(scratch: Path) -> Iterator[Row]:
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    plots = figure.subplots(2, 3)
    for case in PUBLISHED:
        yield from rising(scratch, case, plots[case - 1])
    plots[0, 0].legend()
    figure.savefig(BUILD / "ftm.png", dpi=90)
    for grid in GRIDS[:3]:
        yield from drops(scratch, grid)


def heat(scratch: Path) -> Iterator[Row]:
    record, profile = run(scratch, "heat")
    flux, error = record["flux"], record["flux_error"]
    yield beside(f"Harmonic chain, flux, +-{error:.1e}", flux, "exact", 0.0763932, "2%")
    for row, exact in zip(profile, (1.12361, 0.98885, 0.99837), strict=False):
        case = f"Harmonic chain, T{row['particle']:.0f}, +-{row['temperature_error']:.1e}"
        yield beside(case, row["temperature"], "exact", exact)
    for model in ("harmonic", "fpu-beta", "frenkel-kontorova"):
        record, _ = run(scratch, "heat", "--model", model, "--friction", "0")
        drift = record["final_energy"] / record["first_energy"] - 1
        yield Row(f"Energy's drift with no baths, {model}", f"{drift:.1e}")
