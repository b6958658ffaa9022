"""Draws the README's chart from what bench/run printed: chart.py OUT.png TABLE..."""

import sys
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# For each panel: a case as the table names it, and its label.
PANELS = {
    "GPU: time over a copy of the same bytes\n(shorter is better)": {
        "Sobel, 4096x4096 grey, resident": "Sobel, grey, H100",
        "Sobel, 4K RGBA, resident": "Sobel, RGBA, H100",
        "NDVI, 10980x10980 uint16, resident": "NDVI, H100",
        "Levels, equalize, 4K grey, resident": "Equalise, H200",
        "Levels, clahe, 4K grey, resident": "CLAHE, H200",
    },
    "H100: speed over the peer's": {
        "Nearest of 1e6, build and search": "Neighbours / CuPy",
        "Spectrum, 1024 points, resident": "1024 points / cuFFT",
        "Spectrum, 4096 points, resident": "4096 points / cuFFT",
        "SpMV, geometric mean": "SpMV / cuSPARSE",
        "Spectrum, 1048576 points, resident": "2²⁰ points / cuFFT",
    },
    "Two CPU cores:\nspeed over the peer's": {
        "Spectrum, 4096 points": "4096 points / SciPy",
        "Sobel, 4096x4096 grey": "Sobel / OpenCV",
        "spatechromakey, 1080p I420 to RGBA": "Key / alpha",
        "Canny, 4K photo": "Canny / OpenCV",
        "Levels, clahe, 4K grey": "CLAHE / OpenCV",
        "Levels, equalize, 4K grey": "Equalise / OpenCV",
    },
}


def ratios_in(tables: list[str]) -> dict[str, float]:
    """Each case's first ratio."""
    ratios: dict[str, float] = {}
    for line in (line for table in tables for line in Path(table).read_text().splitlines()):
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) == 8 and cells[5].endswith(("x as fast", "x its time")):
            ratios.setdefault(cells[1], float(cells[5].split("x")[0]))
    return ratios


def draw(panel: Axes, title: str, bars: dict[str, float]) -> None:
    panel.bar_label(panel.barh(list(bars), list(bars.values())), fmt="%.2fx", padding=3)
    panel.axvline(1, color="black", linewidth=1, linestyle=":")
    panel.set(xlim=(0, 1.25 * max(bars.values())), xticks=[])
    panel.set_title(title, fontsize=10)
    panel.invert_yaxis()
    panel.spines[["top", "right", "bottom"]].set_visible(False)


def main(out: str, *tables: str) -> None:
    ratios = ratios_in(list(tables))
    missing = [case for cases in PANELS.values() for case in cases if case not in ratios]
    if missing:
        sys.exit(f"the tables lack: {'; '.join(missing)}")
    figure = Figure(figsize=(12, 3), layout="constrained")
    for panel, (title, cases) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        draw(panel, title, {label: ratios[case] for case, label in cases.items()})
    figure.savefig(out, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
