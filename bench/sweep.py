"""Every operation in every format, mode, size and alignment, with the worst case beside the best.

Run by itself, it prints each case of the operations whose names contain any argument.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import plates
from measure import BUILD, UHD, Row, duration, figures_from, raw

# The other orders of the same samples take the same paths.
FORMATS = ["GRAY8", "GRAY16", "RGB", "RGBA", "RGBA64"]
FORMATS += ["NV12", "I420", "P010", "YUY2", "AYUV", "I422", "I444"]
SHAPES = [
    (3840, 2160, "padded"),
    (3838, 2158, "padded"),
    (3838, 2158, "tight"),
    (3838, 2158, "skewed"),
    (1918, 1078, "padded"),
]


@dataclass(frozen=True)
class Mode:
    operation: str
    options: str = ""
    output: str = ""  # the input's format, unless this names one
    target: str = ""
    input: str = ""  # in place of each format, which is then only the output's

    def __str__(self) -> str:
        words = (
            self.operation,
            self.options,
            self.input and f"from {self.input}",
            self.output and f"to {self.output}",
        )
        return " ".join(word for word in words if word)


MATRIX = 0.9, 0.05, 100, -0.03, 0.95, 80, -0.00002, 0.00001, 1
PERSPECTIVE = "matrix=" + ",".join(map(str, MATRIX))
LENS = "camera=2800,2800,1920,1080 distortion=-0.28,0.07,0,0"
MODES = [
    Mode("key", output="RGBA", target="2x"),
    Mode("key", "shrink=2 feather=3", "RGBA", "3x"),
    Mode("key", "background-color=0x203040"),
    Mode("sobel", target="1.4x"),
    Mode("sobel", "norm=l2", target="1.4x"),
    Mode("sobel", "threshold=80", target="1.4x"),
    Mode("canny"),
    Mode("levels"),
    Mode("levels", "mode=clahe"),
    Mode("histogram"),
    Mode("mix"),
    Mode("blur", "sigma=2", target="2x"),
    Mode("blur", "box=9"),
    Mode("blur", "median=3", target="1.5x"),
    Mode("blur", "median=5"),
    Mode("blur", "unsharp=1"),
    Mode("blur", "bilateral=25"),
    Mode("morph", "mode=dilate size=5", target="1.5x"),
    Mode("morph", "mode=open size=7 shape=disc"),
    Mode("threshold", "level=128", target="1.1x"),
    Mode("threshold", "level=otsu"),
    Mode("threshold", "level=adaptive"),
    Mode("convert", output="RGB", target="1.2x from NV12"),
    Mode("convert", output="RGBA"),
    Mode("convert", output="NV12"),
    Mode("convert", "size=x1080"),
    Mode("convert", "size=x1080 filter=linear"),
    Mode("convert", "size=x360 filter=area"),
    Mode("convert", "size=x2400 filter=cubic"),
    Mode("convert", "rotate=90"),
    Mode("warp", PERSPECTIVE),
    Mode("warp", "rotate=30"),
    Mode("warp", "rotate=3 filter=cubic"),
    Mode("warp", LENS),
    Mode("composite", "alpha=0.6", target="1.3x"),
    Mode("composite", target="1.3x", input="RGBA"),
    Mode("composite", "alpha=0.6 xpos=1 ypos=1"),
    Mode("composite", "width=1280 height=720"),
    Mode("tensor", "size=640x360 no-antialias=1", target="16 us from NV12"),
    Mode("tensor", "size=640x360"),
]


@dataclass
class Timing:
    format: str
    shape: tuple[int, int, str]
    seconds: float
    copy: float

    @property
    def ratio(self) -> float:
        return self.seconds / self.copy

    def __str__(self) -> str:
        return f"{self.ratio:.2f}x, {self.format} at {self.shape[0]} {self.shape[2]}"


def sweep(scratch: Path, modes: list[Mode]) -> Iterator[tuple[Mode, list[Timing]]]:
    frame = raw(scratch, cv2.resize(next(plates.drawn_plates())[1], UHD))
    cases = [(name, shape) for shape in SHAPES for name in FORMATS]
    lines = [
        f"{mode.operation} {mode.input or name} {mode.output or name} {width} {height} {rows}"
        f" {mode.options}"
        for mode in modes
        for name, (width, height, rows) in cases
    ]
    command = [str(BUILD / "bin" / "bench-sweep"), str(frame), *map(str, UHD), "backend=cuda"]
    text = "".join(line.strip() + "\n" for line in lines)
    output = subprocess.check_output(command, input=text, text=True)
    results = [(float(line.split()[0]), int(line.split()[1]) // 2) for line in output.splitlines()]
    sizes = sorted({size for _, size in results})
    copies = dict(zip(sizes, figures_from("bench-gpu-peers", "copy", *sizes), strict=True))
    pairs = ((seconds, copies[size]) for seconds, size in results)
    for mode in modes:
        yield mode, [Timing(*case, *next(pairs)) for case in cases]


def gpu(scratch: Path) -> Iterator[Row]:
    for mode, timings in sweep(scratch, MODES):
        for title, shapes in ("4K", SHAPES[:1]), ("any shape", SHAPES):
            chosen = sorted((t for t in timings if t.shape in shapes), key=lambda t: t.ratio)
            best, worst = chosen[0], chosen[-1]
            yield Row(
                f"{mode}, {title}",
                duration(worst.seconds),
                "device copy",
                duration(worst.copy),
                f"from {best}, to {worst}",
                mode.target,
            )


def main(wanted: list[str]) -> None:
    modes = [mode for mode in MODES if not wanted or any(word in str(mode) for word in wanted)]
    with tempfile.TemporaryDirectory() as scratch:
        for mode, timings in sweep(Path(scratch), modes):
            print(f"{mode}\n{'':12}", *(f"{name:>6}" for name in FORMATS))
            print(f"{'us':12}", *(f"{t.seconds * 1e6:6.1f}" for t in timings[: len(FORMATS)]))
            for shape in SHAPES:
                ratios = (f"{t.ratio:6.2f}" for t in timings if t.shape == shape)
                print(f"{shape[0]} {shape[2]:7}", *ratios)


if __name__ == "__main__":
    main(sys.argv[1:])
