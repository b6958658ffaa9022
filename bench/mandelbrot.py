"""The Mandelbrot set's cases: 1080p frames, coloured, with each one's share of right pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import CPU, CUDA, Row, duration, figures_from, rate

PRECISIONS = ("auto", "single", "double", "mixed")
SEAHORSE = ("-0.743643887037158704752191506114774", "0.131825904205311970493132056385139")
# Centres, spans and iterations from FractalShark's presets.
PRESETS = (
    (
        "-1.7689694868673579727755649511024747",
        "0.0569928069030467089311563689999431",
        "3.46e-28",
        196608,
    ),
    ("-0.813941992756098788751366262254", "0.194097098363915554587069817631", "7.24e-24", 4718592),
    (
        "-0.548205748070475708458212567546733029376699274622882",
        "-0.577570838903603842805108982201850558675551728458255",
        "8.03e-45",
        4718592,
    ),
)


@dataclass
class Frame:
    seconds: float
    first_seconds: float
    iterations: float
    inside: float
    stable: float
    right: float

    def score(self) -> str:
        return f"{self.right / self.stable:.1%} of {self.stable:.0f}"


def frame(backend: dict[str, int], precision: str, *view: object, samples: int = 0) -> Frame:
    arguments = (backend["backend"], PRECISIONS.index(precision), *view, samples)
    return Frame(*figures_from("bench-mandelbrot", *arguments))


def side_by_side(backend: dict[str, int], samples: int) -> Iterator[Row]:
    for span in ("1e-3", "1e-10", "1e-20"):
        for precision in PRECISIONS[1:]:
            made = frame(backend, precision, *SEAHORSE, span, 20000, samples=samples)
            target = (
                "under double's" if (span, precision, backend) == ("1e-10", "mixed", CUDA) else ""
            )
            case = f"Mandelbrot, seahorses at {span}, {precision}"
            yield Row(case, duration(made.seconds), "MPFR", result=made.score(), target=target)


def gpu(_: Path) -> Iterator[Row]:
    # In the neck, a pixel that escapes takes over 3,000 plain steps. The others are not counted.
    neck = frame(CUDA, "single", -0.75, 0.001, 2e-7, 10000)
    result = f"{neck.iterations / neck.seconds:.2e} a second"
    yield Row("Mandelbrot, float iterations", duration(neck.seconds), result=result, target="3e12")
    yield from side_by_side(CUDA, 2000)
    for view in (*PRESETS, ("0", "1", "1e-400", 5000)):
        made = frame(CUDA, "auto", *view, samples=1000)
        yield Row(
            f"Mandelbrot, the view at {view[2]}",
            duration(made.seconds),
            "with its orbit to find",
            duration(made.first_seconds),
            made.score(),
            "50 ms" if view is PRESETS[0] else "",
        )


def cpu(_: Path) -> Iterator[Row]:
    whole = frame(CPU, "auto", -0.75, 0, 4.2, 256)
    yield rate("Mandelbrot, the whole set, 256 iterations", whole.seconds, "60")
    yield from side_by_side(CPU, 500)
