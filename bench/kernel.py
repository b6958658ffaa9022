"""The C samples: how long they take to compile, and their speed beside plain CUDA."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD, ENVIRONMENT, ROOT, SQUARE, UHD, Row, duration, figures_from

SAMPLES = ROOT / "samples/kernels"
SIZES = {"diffuse": SQUARE, "gram": (1024, 1024), "stretch": SQUARE, "ripple": UHD}


def compile_times(name: str, cache: Path) -> tuple[float, float]:
    command = [BUILD / "bin/bench-kernel", SAMPLES / f"{name}.c"]
    printed = subprocess.check_output(command, env=ENVIRONMENT | {"XDG_CACHE_HOME": str(cache)})
    host, cuda = map(float, printed.split())
    return host, cuda


def cpu(scratch: Path) -> Iterator[Row]:
    for name in SIZES:
        caches = [scratch / f"{name}-{turn}" for turn in range(9)]
        for case, target in ("first", "1 s"), ("cached", "20 ms"):
            host, cuda = sorted((compile_times(name, cache) for cache in caches), key=sum)[4]
            parts = f"C {duration(host)}, CUDA {duration(cuda) if cuda else 'left out'}"
            yield Row(f"Compiling {name}.c, {case}", duration(host + cuda), "", "", parts, target)


def gpu(scratch: Path) -> Iterator[Row]:
    for name, (width, height) in SIZES.items():
        ours, theirs = figures_from(
            "bench-kernel-peers", name, SAMPLES / f"{name}.c", width, height
        )
        case, result = f"{name}.c, {width}x{height}", f"{ours / theirs:.2f}x its time"
        yield Row(case, duration(ours), "direct CUDA", duration(theirs), result, "1.2x")
