"""The solvers' cases."""

import importlib
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from measure import (
    CORES,
    CPU,
    CUDA,
    Array,
    Row,
    duration,
    faster,
    figures_from,
    gpu_peer,
    seconds_from,
)
from scipy import sparse, spatial
from scipy.sparse import _sparsetools

SIDE = 4096
POINTS = 1_000_000


def ours(backend: dict[str, int], *arguments: object, threads: int = 0) -> list[float]:
    return figures_from("bench-solve", backend["backend"], threads, *arguments)


def median_seconds(call: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def stencil(side: int, dimensions: int, is_full: bool) -> Array:
    line = sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], (side, side), "csr")
    matrix = line
    for _ in range(dimensions - 1):
        matrix = (sparse.kron if is_full else sparse.kronsum)(matrix, line, "csr")
    return matrix


def scattered(lengths: Array) -> Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    columns = np.random.default_rng(1).integers(len(lengths), size=offsets[-1], dtype=np.int32)
    matrix = sparse.csr_matrix((np.ones(offsets[-1]), columns, offsets), (len(lengths),) * 2)
    matrix.sum_duplicates()
    return matrix


def matrices() -> Iterator[tuple[str, Array]]:
    """Each has 25 to 45 million entries, many times any cache."""
    rows = 2_000_000
    yield "2-D stencil", stencil(2896, 2, is_full=False)
    yield "3-D stencil", stencil(180, 3, is_full=False)
    yield "block FEM", sparse.kron(stencil(54, 3, is_full=True), np.ones((3, 3)), "csr")
    yield "uniform random", scattered(np.full(rows, 16))
    tail = np.random.default_rng(2).pareto(1.2, rows)
    yield "power law", scattered(np.minimum(1 + 3 * tail, 200_000).astype(int))
    yield "a few huge rows", scattered(np.where(np.arange(rows) % 125_000 == 7, 1_500_000, 6))


def saved(scratch: Path, matrix: Array) -> tuple[Path, Array]:
    random = np.random.default_rng(3)
    matrix.sort_indices()
    matrix.data, x = random.random(matrix.nnz), random.random(matrix.shape[0])
    with open(scratch / "matrix.raw", "wb") as file:
        sizes, offsets, indices = (
            np.asarray(part, np.int32)
            for part in ((len(x), matrix.nnz), matrix.indptr, matrix.indices)
        )
        for part in (sizes, matrix.data, x, offsets, indices):
            part.tofile(file)
    return scratch / "matrix.raw", x


def cloud(scratch: Path) -> tuple[Path, Array]:
    points = np.random.default_rng(4).random((POINTS, 3))
    points.tofile(scratch / "points.raw")
    return scratch / "points.raw", points


def gpu_poisson(_: Path) -> Iterator[Row]:
    (sweep,) = ours(CUDA, "sor", SIDE)
    copy = gpu_peer("copy", 3 * 8 * SIDE**2 // 2)
    share = f"{copy / sweep:.0%} of its rate"
    yield Row("SOR sweep, 4096x4096", duration(sweep), "device copy", duration(copy), share, "80%")
    for side in (1021, SIDE, 2 * SIDE + 1):
        seconds, cycles = ours(CUDA, "multigrid", side)
        target = "15 ms" if side == SIDE else ""
        yield Row(
            f"Multigrid to 1e-8, {side}x{side}",
            duration(seconds),
            result=f"{cycles:.0f} cycles",
            target=target,
        )
    first, later, iterations = ours(CUDA, "cg", 1024)
    result = f"{iterations:.0f} iterations"
    yield Row("CG to 1e-8, 1024x1024", duration(later), "the first solve", duration(first), result)


def gpu_spmv(scratch: Path) -> Iterator[Row]:
    gains = []
    for name, matrix in matrices():
        path = saved(scratch, matrix)[0]
        (seconds, set_up), theirs = ours(CUDA, "spmv", path), seconds_from("bench-cusparse", path)
        gains.append(theirs / seconds)
        yield faster(f"SpMV, {name}", seconds, "cuSPARSE", theirs, "0.9x")
        yield faster(
            f"  set up in {duration(set_up)}",
            seconds,
            "one CPU core",
            ours(CPU, "spmv", path, threads=1)[0],
        )
    mean = statistics.geometric_mean(gains)
    yield Row("SpMV, geometric mean", "", "cuSPARSE", result=f"{mean:.2f}x as fast", target="1.15x")


def gpu_knn(scratch: Path) -> Iterator[Row]:
    path, points = cloud(scratch)
    both, search = ours(CUDA, "knn", path)
    yield faster(
        "Nearest of 1e6, search", search, "one CPU core", ours(CPU, "knn", path, threads=1)[1]
    )
    case = "Nearest of 1e6, build and search"
    try:
        cupy, trees = (importlib.import_module(name) for name in ("cupy", "cupyx.scipy.spatial"))
    except ImportError:
        yield Row(case, duration(both), "CuPy KDTree", "not measured", target="4x")
        return
    resident = cupy.asarray(points)
    theirs = median_seconds(
        lambda: (trees.KDTree(resident).query(resident, k=2), cupy.cuda.Device().synchronize())
    )
    yield faster(case, both, "CuPy KDTree", theirs, "4x")


def scipy_product(matrix: Array, x: Array, y: Array) -> None:
    """What `matrix @ x` runs, less its new result, whose page faults can double the time."""
    y.fill(0)
    _sparsetools.csr_matvec(*matrix.shape, matrix.indptr, matrix.indices, matrix.data, x, y)


def cpu(scratch: Path) -> Iterator[Row]:
    for name, matrix in matrices():
        path, x = saved(scratch, matrix)
        theirs = median_seconds(partial(scipy_product, matrix, x, np.empty_like(x)))
        yield faster(f"SpMV, {name}", ours(CPU, "spmv", path)[0], "SciPy", theirs, "1.5x")

    path, points = cloud(scratch)

    def scipy_search(is_balanced: bool) -> None:
        tree = spatial.cKDTree(points, balanced_tree=is_balanced, compact_nodes=is_balanced)
        tree.query(points[tree.indices], k=2, workers=CORES)

    theirs = min(median_seconds(partial(scipy_search, each), 3) for each in (False, True))
    yield faster(
        "Nearest of 1e6, build and search", ours(CPU, "knn", path)[0], "cKDTree", theirs, "1.5x"
    )
    seconds, cycles = ours(CPU, "multigrid", 1024)
    yield Row("Multigrid to 1e-8, 1024x1024", duration(seconds), result=f"{cycles:.0f} cycles")
