"""The command over a folder, beside the script that people would otherwise write."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from multiprocessing import Pool
from pathlib import Path

import cv2
from measure import CORES, SPATE, Row, duration, faster, photos, time_and_memory


def opencv_sobel(source: Path, folder: Path) -> None:
    gx, gy = cv2.spatialGradient(cv2.cvtColor(cv2.imread(str(source)), cv2.COLOR_BGR2GRAY))
    edges = cv2.add(cv2.convertScaleAbs(gx), cv2.convertScaleAbs(gy))
    cv2.imwrite(str(folder / f"{source.stem}.png"), edges)


def opencv_folder(source: Path, folder: Path) -> float:
    """Returns the seconds that it took, without Python's start."""
    start = time.perf_counter()
    folder.mkdir()
    with Pool(CORES, cv2.setNumThreads, (1,)) as pool:
        pool.starmap(opencv_sobel, [(path, folder) for path in source.iterdir()], chunksize=2)
    return time.perf_counter() - start


def fill(folder: Path, originals: list[Path], count: int) -> Path:
    folder.mkdir()
    for index in range(count):
        original = originals[index % len(originals)]
        (folder / f"{index:05}{original.suffix}").symlink_to(original)
    return folder


def run_spate(source: Path, folder: Path) -> tuple[float, float]:
    return time_and_memory(SPATE, "sobel", source, folder, "--quiet")


def take_megabytes(folder: Path) -> float:
    size = sum(path.stat().st_size for path in folder.iterdir())
    shutil.rmtree(folder)
    return size / 1e6


def cpu(scratch: Path) -> Iterator[Row]:
    thousand, out = fill(scratch / "1000", photos(scratch), 1000), scratch / "out"
    ours, peak = run_spate(thousand, out)
    our_size = take_megabytes(out)
    peer = subprocess.check_output(
        [sys.executable, __file__, thousand, out], stderr=subprocess.DEVNULL
    )
    their_size = take_megabytes(out)
    case = "spate sobel, 1,000 photos"
    yield faster(case, ours, "OpenCV in a process pool", float(peer), "1x")
    sizes = (f"{our_size:.1f} MB", "the same", f"{their_size:.1f} MB")
    yield Row(f"{case}, output", *sizes, f"{our_size / their_size:.3f}x the size", "1x")

    _, large_peak = run_spate(fill(scratch / "10000", photos(scratch), 10000), out)
    take_megabytes(out)
    peaks = (f"{large_peak:.0f} MiB", "1,000 photos", f"{peak:.0f} MiB")
    yield Row("spate sobel, 10,000 photos, memory", *peaks, f"{large_peak / peak:.2f}x", "flat")


def sync(scratch: Path) -> Iterator[Row]:
    """Files so small that recording and syncing them is most of the work, beside doing neither."""
    cv2.imwrite(str(scratch / "tiny.png"), cv2.imread(str(photos(scratch)[0]))[:64, :64])
    source, out = fill(scratch / "tiny", [scratch / "tiny.png"], 10_000), scratch / "out"
    ours, _ = run_spate(source, out)
    again, _ = run_spate(source, out)
    shutil.rmtree(out)
    peer = subprocess.check_output([sys.executable, __file__, source, out])
    case = "spate sobel, 10,000 pictures of 64x64"
    yield faster(case, ours, "OpenCV in a process pool, with no sync", float(peer))
    yield Row(f"{case}, all current", duration(again))


def ranks(scratch: Path) -> Iterator[Row]:
    """Whole runs, with mpirun's start, beside one process with as many threads."""
    mpirun = ("mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "--bind-to", "none", "-n")
    first, out = 0.0, scratch / "out"
    for count in (count for count in (1, 2, 4, 8, 16) if count <= CORES):
        source = fill(scratch / str(count), photos(scratch), 300 * count)
        job = ("sobel", source, out, "--quiet", "--backend", "cpu", "--threads")
        ours = 300 * count / time_and_memory(*mpirun, count, f"{SPATE}-mpi", *job, 1)[0]
        shutil.rmtree(out)
        theirs = 300 * count / time_and_memory(SPATE, *job, count)[0]
        shutil.rmtree(out)
        first = first or ours
        rates = (f"{ours:.0f}/s", f"spate, {count} threads", f"{theirs:.0f}/s")
        yield Row(
            f"spate-mpi sobel, photos, {count} ranks", *rates, f"{ours / first:.2f}x one rank"
        )

    # With nothing to read, the time is that of dealing and reporting.
    (scratch / "empty.png").touch()
    source = fill(scratch / "empty", [scratch / "empty.png"], 50_000)
    job = ("sobel", source, out, "--quiet", "--backend", "cpu", "--threads")
    seconds, _ = time_and_memory(*mpirun, CORES, f"{SPATE}-mpi", *job, 1, fails=True)
    yield Row(f"spate-mpi, empty files, {CORES} ranks", f"{50_000 / seconds:.0f}/s")


if __name__ == "__main__":
    print(opencv_folder(Path(sys.argv[1]), Path(sys.argv[2])))
