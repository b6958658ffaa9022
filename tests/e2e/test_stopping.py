"""Every way of stopping a run leaves it tidy, and no input keeps one from stopping."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from jobs import fill, words

from support import BACKEND, SPATE, files_under, picture, records, save, spate

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def start(*arguments, **options):
    return subprocess.Popen([SPATE, *map(str, arguments), "--backend", BACKEND], **options)


def wait_for(pattern):
    deadline = time.monotonic() + 60
    while not list(Path().glob(pattern)):
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("command", ["ftm", "heat"])
def test_a_signal_that_comes_twice_still_leaves_a_checkpoint(command, stop):
    bubble = ("--end-time", 1000, "--grid", "16x32", "--max-drift", 1)
    long = bubble if command == "ftm" else ("--run-time", 1e9)
    with start(command, "out.csv", *long) as process:
        wait_for(".spate-*")
        for _ in range(20):
            process.send_signal(stop)
            time.sleep(0.0002)
    assert process.returncode == -stop and files_under(".") == ["out.csv.checkpoint"]


@pytest.mark.parametrize("stop", STOPS)
def test_a_run_that_is_stuck_ends_tidily(stop):
    os.mkfifo("points")
    with start("knn", "points", "out.csv") as process:
        wait_for(".spate-*")
        process.send_signal(stop)
        assert process.wait(60) == -stop
    assert os.listdir() == ["points"]


def test_a_closed_pipe_stops_a_batch_tidily():
    first = save("in/0.png", picture(600, 600))
    for i in range(1, 500):
        os.link(first, f"in/{i}.png")
    with start("sobel", "in", "out", "--json", "--threads", 2, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == -signal.SIGPIPE
    assert all(name.endswith(".png") for name in files_under("out"))


def test_a_second_run_leaves_the_first_its_partial_file():
    os.mkfifo("points")
    Path("b.txt").write_text("0 0\n1 1\n")
    with start("knn", "points", "out.csv", "--overwrite") as process, open("points", "w") as points:
        (partial,) = Path().glob(".spate-*")
        spate("knn", "b.txt", "out.csv")
        assert partial.exists()
        points.write("0 0\n3 4\n")
    assert process.returncode == 0 and "0,1,5" in Path("out.csv").read_text()


@pytest.mark.parametrize("job", ["sobel", "spectrum", "knn"])
def test_a_fifo_in_a_folder_fails_alone(job):
    fill(job, "ab")
    (first,) = Path("in").glob("a.*")
    first.unlink()
    os.mkfifo(first)
    done = spate(*words(job, "in", "out"), check=False, timeout=60)
    assert "not a regular file" in done.stderr and "1 done, 1 failed" in done.stderr


def test_folders_that_link_to_each_other_are_listed_once():
    for i in range(10):
        save(f"in/{i}/{i}.png", picture())
        for j in range(10):
            Path(f"in/{i}/to{j}").symlink_to(f"../{j}")
    assert len(records(spate("sobel", "in", "out", "--json", timeout=60))) == 10
    assert files_under("out") == [f"{i}/{i}.png" for i in range(10)]


def test_a_folder_with_nothing_to_take_is_a_failure():
    Path("in").mkdir()
    for name in "a.CR2", "b.cr2", "notes":
        Path("in", name).touch()
    done = spate("sobel", "in", "out", check=False)
    assert done.returncode == 1 and "3 ignored (2 .cr2, 1 with no extension)" in done.stderr
