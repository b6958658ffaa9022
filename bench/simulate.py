"""Front tracking and the chain of particles."""

from collections.abc import Iterator
from pathlib import Path

from measure import CORES, CPU, CUDA, SPATE, Row, duration, faster, figures_from, time_and_memory

MODELS = ("harmonic", "fpu-beta", "frenkel-kontorova")
PARTICLES = 16_000
PLAIN = "plain C loop, -O2"


def ours(backend: dict[str, int], *arguments: object, threads: int = 0) -> float:
    return figures_from("bench-simulate", backend["backend"], threads, *arguments)[0]


def plain_chain(model: int) -> float:
    return figures_from("bench-plain-chain", model, PARTICLES)[0]


def whole_run(case: str, target: str, *command: object) -> Row:
    seconds, peak = time_and_memory(SPATE, *command, "--quiet", "--overwrite")
    return Row(case, duration(seconds), result=f"{peak:.0f} MiB", target=target)


def gpu_ftm(scratch: Path) -> Iterator[Row]:
    """Both backends go on from one checkpoint, since the first steps from rest are easier."""
    for grid, target in (("128x256", ""), ("1024x2048", "60x")):
        state = scratch / grid
        lead = ("--grid", grid, "--end-time", 0.2, "--checkpoint", state, "--quiet")
        time_and_memory(SPATE, "ftm", f"{state}.csv", *lead)
        seconds, case = ours(CUDA, "ftm", grid, state), f"Front-tracking step, {grid}"
        alone = ours(CPU, "ftm", grid, state, threads=1)
        yield faster(case, seconds, "one CPU core", alone, target)
        yield faster(case, seconds, f"{CORES} CPU cores", ours(CPU, "ftm", grid, state))
    yield whole_run("Rising bubble 1, 128x256", "", "ftm", scratch / "a.csv", "--backend", "cuda")


def gpu_chain(_: Path) -> Iterator[Row]:
    for model, name in enumerate(MODELS):
        seconds, case = ours(CUDA, "chain", model, PARTICLES), f"Chain step, {name}"
        yield faster(case, seconds, PLAIN, plain_chain(model), "900x")
        best = min(ours(CPU, "chain", model, PARTICLES, threads=count) for count in {1, CORES})
        yield faster(case, seconds, f"our CPU path, {CORES} cores", best)


def cpu(scratch: Path) -> Iterator[Row]:
    where = (scratch / "a.csv", "--backend", "cpu")
    yield whole_run("Rising bubble 1, 128x256", "30 s", "ftm", *where)
    yield whole_run("Harmonic chain, 32 particles", "30 s", "heat", *where)
    for model, name in enumerate(MODELS):
        seconds = ours(CPU, "chain", model, PARTICLES)
        yield faster(f"Chain step, {name}", seconds, PLAIN, plain_chain(model))
