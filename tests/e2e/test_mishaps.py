"""What goes wrong around a batch, for each kind of subcommand."""

import json
import os
import random
import resource
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import rasters
from jobs import JOBS, contents, fill, published, words

from support import BACKEND, SPATE, files_under, make_clip, run, spate, video_frames

NAMES = ['a "b"', "it's ! fakesink", "%d%s%n", "two\nlines", "-dash", "$(x);`y`*", "é\\猫", "a=b,c"]
each_job = pytest.mark.parametrize("job", JOBS)


@each_job
def test_kill_at_any_moment_and_a_rerun_finishes(job):
    fill(job, range(12))
    spate(*words(job, "in", "whole"))
    whole, moments = contents("whole"), random.Random(job)
    for _ in range(4):
        command = [SPATE, *words(job, "in", "out", "--backend", BACKEND, "--json")]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while b'"skipped"' in process.stdout.readline():
                pass
            time.sleep(moments.uniform(0, 0.005))
            process.kill()
        assert published("out").items() <= whole.items()
    spate(*words(job, "in", "out"))
    assert contents("out") == whole


def test_a_rerun_removes_only_its_own_partial_files():
    fill("knn", "b")
    os.mkfifo("in/a.csv")
    command = [SPATE, "knn", "in/a.csv", "out/a.csv"]
    with subprocess.Popen(command) as process, open("in/a.csv", "w"):
        process.kill()
    (partial,) = files_under("out")
    spate("knn", "in/b.csv", "out/b.csv")
    assert files_under("out") == [partial, "b.csv"]
    spate("knn", "in/b.csv", "out/a.csv")
    assert files_under("out") == ["a.csv", "b.csv"]


@each_job
def test_a_name_is_only_a_name(job):
    odd_in, odd_out = '-in ! %d "x"', "-out ! %s\n'y'"
    fill(job, NAMES, odd_in)
    fill(job, range(len(NAMES)))
    done = spate(*words(job, odd_in, odd_out, "--json"))
    spate(*words(job, "in", "out"))
    outputs = [Path(json.loads(line)["output"]) for line in done.stdout.splitlines()]
    assert sorted(path.stem for path in outputs) == sorted(NAMES)
    for path in outputs:
        plain = Path(f"out/{NAMES.index(path.stem)}{path.suffix}")
        assert path.parent == Path(odd_out)
        if job == "ndvi":  # its metadata names its inputs
            assert np.array_equal(rasters.read(path.absolute()), rasters.read(plain))
        else:
            assert path.read_bytes() == plain.read_bytes()


def test_a_videos_name_is_only_a_name():
    name = "-" + " ".join(NAMES) + ".mp4"
    make_clip("a.mp4", frames=3, sound=None).rename(name)
    spate("sobel", "--", name, f"-o{name}")
    spate("mandelbrot", "--size", "32x32", "--duration", 0.1, "--", f"-m{name}")
    for prefix in "-o", "-m":
        assert len(video_frames(Path(prefix + name).rename("b.mp4"))) == 3


@each_job
def test_an_unreadable_file_or_folder_fails_alone(job):
    fill(job, "ab")
    fill(job, "c", "in/locked")
    for path in (*Path("in").glob("a.*"), Path("in/locked")):
        path.chmod(0)
    mortal = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    done = run(*mortal, SPATE, *words(job, "in", "out", "--backend", BACKEND), check=False)
    Path("in/locked").chmod(0o700)
    assert done.returncode == 1 and done.stderr.count("Permission denied") == 2, done.stderr
    assert [Path(name).stem for name in files_under("out")] == ["b"]


@each_job
def test_out_inside_in_and_loops_of_links(job):
    fill(job, "a", "in/sub")
    Path("in/sub/up").symlink_to("..")
    Path("in/itself").symlink_to("itself")
    for status in "ok", "skipped":
        assert json.loads(spate(*words(job, "in", "in/out", "--json")).stdout)["status"] == status
    assert len(files_under("in/out")) == 1


def assert_full_disk_keeps(command):
    spate(*command)
    old = contents("out")
    for room in 100, max(map(len, old.values())) - 1:
        done = spate(
            *command,
            check=False,
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert done.returncode == 1 and "File too large" in done.stderr, done.stderr
        assert contents("out") == old


@each_job
def test_a_full_disk_leaves_the_old_output(job):
    fill(job, "a")
    assert_full_disk_keeps(words(job, "in", "out", "--overwrite"))


@pytest.mark.parametrize(
    "command",
    [
        "mandelbrot out/a.png --size 64x64",
        "heat out/a.csv --run-time 10",
        *(f"ftm out/a.{kind} --grid 16x32 --end-time 0.1" for kind in ("csv", "vtk", "case")),
    ],
)
def test_a_full_disk_leaves_a_generators_old_output(command):
    assert_full_disk_keeps([*command.split(), "--overwrite"])


@pytest.mark.parametrize("job", ["sobel", "ndvi"])
def test_an_input_that_vanishes_fails_alone(job):
    fill(job, "ab")
    (gone,) = Path("in").glob("a.*")
    shutil.move(gone, "elsewhere")
    gone.symlink_to("nowhere")
    assert spate(*words(job, "in", "out"), check=False).returncode == 1
    assert [Path(name).stem for name in files_under("out")] == ["b"]
