"""An output is what was asked for, and writing it costs nothing else."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from jobs import JOBS, contents, fill, words

from support import BACKEND, SPATE, files_under, picture, records, run, save, spate

each_job = pytest.mark.parametrize("job", JOBS)
OTHER_OPTIONS = {
    "sobel": ("--norm", "l2"),
    "key": ("--despill", "0.25"),
    "ndvi": ("--index", "savi", "--scale", "0.0001"),
    "spectrum": ("--fft", "256"),
    "knn": ("-k", "2"),
}


def statuses(*command):
    done = spate(command[0], "--json", *command[1:], check=False)
    found = {Path(name).stem: line["status"] for name, line in records(done).items()}
    assert done.returncode == ("failed" in found.values())
    return found


def refusal(*command):
    before = contents(".")
    done = spate(*command, check=False)
    assert done.returncode == 1 and contents(".") == before
    return done.stderr


@each_job
def test_a_changed_input_fails_until_it_is_updated(job):
    fill(job, "ab")
    spate(*words(job, "in", "out"))
    assert statuses(*words(job, "in", "out")) == {"a": "skipped", "b": "skipped"}
    fill(job, "xyb", "other")
    shutil.copy(*Path("other").glob("b.*"), "in")
    assert "which has changed; --update replaces it" in refusal(*words(job, "in", "out"))
    assert statuses(*words(job, "in", "out")) == {"a": "skipped", "b": "failed"}
    assert statuses(*words(job, "in", "out", "--update")) == {"a": "skipped", "b": "ok"}
    spate(*words(job, "in", "fresh"))
    assert contents("out") == contents("fresh")
    assert statuses(*words(job, "in", "out", "--overwrite")) == {"a": "ok", "b": "ok"}


@pytest.mark.parametrize("job", OTHER_OPTIONS)
def test_other_options_are_named(job):
    other = OTHER_OPTIONS[job]
    flag = other[0].lstrip("-")
    fill(job, "a")
    spate(*words(job, "in", "out"))
    assert f"made without --{flag} {other[1]};" in refusal(*words(job, "in", "out", *other))
    spate(*words(job, "in", "out", *other, "--update"))
    assert f"made with --{flag} {other[1]};" in refusal(*words(job, "in", "out"))
    assert statuses(*words(job, "in", "out", *other, "--threads", 1)) == {"a": "skipped"}


def test_what_else_makes_an_output_stale():
    for seed, name in enumerate(("a.png", "b.png", "back.png")):
        save(name, picture(seed=seed))
    spate("sobel", "a.png", "out.png")
    assert "1 skipped" in spate("sobel", "./a.png", "out.png", "--norm", "l1").stderr
    assert "made from a.png" in refusal("sobel", "b.png", "out.png")
    assert "made by spate sobel" in refusal("canny", "a.png", "out.png")
    assert "no record" in refusal("sobel", "a.png", "b.png")
    Path("out.png").write_bytes(Path("out.png").read_bytes()[:-1])
    assert "has been changed" in refusal("sobel", "a.png", "out.png")

    key = ("key", "a.png", "key.png", "--background-image", "back.png")
    chain = ("run", "spatechromakey background-image=back.png", "a.png", "run.png")
    blend = ("blend", "back.png", "blend.png", "--target", "a.png")
    for command in key, chain, blend:
        spate(*command)
        assert "1 skipped" in spate(*command).stderr
    save("back.png", picture(seed=7))
    for command in key, chain, blend:
        assert "back.png" in refusal(*command)
    assert "made with --background-image" in refusal(*key[:3])
    assert "made with CHAIN spatechromakey" in refusal("run", "identity", *chain[2:])


def test_content_counts_and_not_times():
    Path("a.txt").write_text("0 0\n1 1\n")
    spate("knn", "a.txt", "out.csv")
    Path("copy").mkdir()
    for name in "a.txt", "out.csv":
        shutil.copy2(name, "copy")
        os.utime(f"copy/{name}")
    assert "1 skipped" in spate("knn", "copy/a.txt", "copy/out.csv").stderr
    then = os.stat("a.txt")
    Path("a.txt").write_text("0 0\n2 2\n")
    os.utime("a.txt", ns=(then.st_atime_ns, then.st_mtime_ns))
    assert "has changed" in refusal("knn", "a.txt", "out.csv")


def test_a_large_file_is_known_by_its_time_and_by_samples():
    command = ("spectrum", "a_1Msps.cs8", "out.csv", "--overlap", 0)
    for first in b"\1", b"\2":
        with open("a_1Msps.cs8", "wb") as recording:
            recording.write(first)
            recording.truncate(33 << 20)
        os.utime("a_1Msps.cs8", ns=(5, 5))
        assert spate(*command, check=False).returncode == (first == b"\2")


def test_a_stream_is_never_taken_to_be_the_same():
    spate("knn", "-", "out.csv", input="0 0\n1 1\n")
    done = spate("knn", "-", "out.csv", input="0 0\n2 2\n", check=False)
    assert done.returncode == 1 and "not a file" in done.stderr


def test_a_record_too_long_for_an_attribute():
    command = ("mandelbrot", "a.png", "--size", "8x8", "--re")
    spate(*command, "0." + "1" * 5000)
    assert "1 skipped" in spate(*command, "0." + "1" * 5000).stderr
    assert "made with --re" in refusal(*command, "0." + "1" * 5001)
    assert files_under(".")[0].endswith(".record")


def test_version_1_of_a_record_opens():
    Path("a.txt").write_text("0 0\n1 1\n")
    Path("out.csv").write_text("made earlier")
    for name in "a.txt", "out.csv":
        os.utime(name, ns=(5, 5))
    release = run(SPATE, "--version").stdout.split()[1]
    Path(".spate-bcb4b826cb1ec74e.record").write_text(
        f"version=1&release={release}&subcommand=knn&input=a.txt"
        "&file:./a.txt=8,5,5,a285bcc727f95985&output=12,5,5,0"
    )
    assert "1 skipped" in spate("knn", "a.txt", "out.csv").stderr


def test_each_result_of_a_scene_is_judged_by_its_own_options():
    fill("ndvi", "a")
    spate("ndvi", "in", "out/")
    raster = Path("out/a.tif").stat()
    assert "made without --index savi" in refusal(
        "ndvi", "in", "out/", "--index", "savi", "--preview", "out/"
    )
    done = spate("ndvi", "in", "out/", "--preview", "out/", "--json")
    assert json.loads(done.stdout)["kept"] == ["out/a.tif"]
    smaller = ("ndvi", "in", "out/", "--preview", "out/", "--max-size", 100)
    assert "out/a.png was made without --max-size 100" in refusal(*smaller)
    spate(*smaller, "--update")
    assert Path("out/a.tif").stat().st_ino == raster.st_ino


def test_an_original_inside_in_is_never_replaced():
    save("ph/a.jpg", picture())
    save("ph/sub/a.png", picture(seed=1))
    for flag in "--overwrite", "--update":
        assert "never replaced" in refusal("sobel", "ph", "ph/sub", flag)
    Path("ph/sub").rename("apart")
    Path("ph/sub").symlink_to("../apart")
    assert "never replaced" in refusal("sobel", "ph", "apart", "--overwrite")
    for _ in range(2):
        spate("sobel", "ph/", "ph/edges", "--overwrite")


def test_results_beside_their_inputs_are_not_inputs():
    for name in "abc":
        save(f"in/{name}.jpg", picture())
    assert statuses("sobel", "in", "in", "--shard", "0/2") == {"a": "ok", "c": "ok"}
    assert statuses("sobel", "in", "in", "--shard", "1/2") == {"b": "ok"}
    assert set(statuses("sobel", "in", "in").values()) == {"skipped"}


def test_a_file_that_a_chain_reads_is_an_input():
    save("fg.png", picture())
    save("bg.png", picture(seed=1))
    chain = "spatechromakey background-image=bg.png"
    assert "overwrite an input" in refusal("run", chain, "fg.png", "bg.png", "--overwrite")


@each_job
def test_overwriting_keeps_the_mode_and_writes_through_a_link(job):
    fill(job, "ab")
    spate(*words(job, "in", "out"))
    first, second = sorted(Path("out").iterdir())
    whole = second.read_bytes()
    first.chmod(0o600)
    second.unlink()
    Path("target").write_text("stale")
    second.symlink_to("../target")
    spate(*words(job, "in", "out", "--overwrite"))
    assert stat.S_IMODE(first.stat().st_mode) == 0o600
    assert second.is_symlink() and Path("target").read_bytes() == whole
    assert set(statuses(*words(job, "in", "out")).values()) == {"skipped"}


def test_a_file_that_appears_meanwhile_survives_with_the_result():
    os.mkfifo("points")
    with subprocess.Popen([SPATE, "knn", "points", "out.csv"], stderr=subprocess.PIPE) as process:
        with open("points", "w") as points:
            Path("out.csv").write_text("mine")
            points.write("0 0\n3 4\n")
        assert b"the result is out-1.csv" in process.stderr.read()
    assert process.returncode == 1 and Path("out.csv").read_text() == "mine"
    assert Path("out-1.csv").read_text().splitlines()[1] == "0,1,5"


@each_job
def test_an_output_is_synced_before_it_is_named_and_reported(job):
    fill(job, "a")
    Path("out").mkdir()
    calls = "trace=fsync,syncfs,rename,renameat,renameat2,write"
    command = [SPATE, *words(job, "in", "out", "--json", "--backend", BACKEND)]
    done = run("strace", "-fy", "-s200", "-o", "log", "-e", calls, *command)
    output = json.loads(done.stdout)["output"]
    log = Path("log").read_text()
    marks = "sync(", f'"{output}", RENAME_NOREPLACE', "/out>)", "write(1<"
    places = [log.index(mark) for mark in marks]
    assert places == sorted(places)


@each_job
@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_messages_never_land_in_a_result(job, closed):
    fill(job, "ab")
    spate(*words(job, "in", "whole"))
    command = [SPATE, *words(job, "in", "out", "--json", "--backend", BACKEND)]
    done = run("sh", "-c", f'exec "$@" {closed}', "sh", *command, check=False)
    assert contents("out") == contents("whole")
    assert done.returncode == (closed != "2>&-")


def test_json_is_valid_whatever_the_numbers_and_names():
    name = 'a\x1f\x7f"\\.png'
    save(name, picture())
    assert json.loads(spate("sobel", name, "b.png", "--json").stdout)["input"] == name
    np.zeros(4096, np.complex64).tofile("a.cf32")
    for rate in 1e-3, 1e6, 0.1 + 0.2, 1e15:
        done = spate("spectrum", "a.cf32", "a.csv", "--rate", rate, "--json", "--update")
        assert json.loads(done.stdout)["rate"] == rate
    done = spate("heat", "h.csv", "--time-step", 1e-5, "--run-time", 1, "--warm-up", 0, "--json")
    assert json.loads(done.stdout)["time_step"] == 1e-5


def test_a_flag_takes_one_value():
    fill("ndvi", "a")
    done = spate("ndvi", "in", "out", "--index", "ndvi", "--index", "savi", check=False)
    assert done.returncode == 2 and "--index is given twice" in done.stderr


FTM = ("ftm", "v.vtk", "--grid", "16x32", "--end-time", 0.2, "--checkpoint", "state")


def test_a_checkpoint_gives_no_right_to_replace():
    spate("ftm", "a.csv", *FTM[2:])
    Path("v-front.vtk").write_text("mine")
    assert "v-front.vtk has no record" in refusal(*FTM)


def test_a_series_is_never_mixed():
    spate(*FTM, "--snapshots", 4)
    for name in "v.vtk", "v-front.vtk":
        Path(name).unlink()
    assert "made with --snapshots 4, not 3" in refusal(*FTM, "--snapshots", 3)
    assert "from other options" in refusal(*FTM, "--snapshots", 3, "--overwrite")
    spate(*FTM[:-2], "--snapshots", 2, "--update")
    assert sorted(map(str, Path().glob("v-0*"))) == ["v-0000.vtk", "v-0001.vtk"]
    whole = contents(".")
    Path("v-0001.vtk").unlink()
    spate(*FTM[:-2], "--snapshots", 2)
    assert contents(".") == whole


@pytest.mark.parametrize("path", ["file/state", "/proc/state", "new/", "x" * 300])
def test_a_checkpoint_that_cannot_be_written_is_refused_at_the_start(path):
    Path("file").touch()
    assert "the checkpoint" in refusal("heat", "h.csv", "--run-time", 1e9, "--checkpoint", path)
