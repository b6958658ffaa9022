"""spate-mpi and --shard."""

import contextlib
import fcntl
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from jobs import JOBS, contents, fill, published, words

from support import BACKEND, SPATE, files_under, make_clip, run, spate, video_frames

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "pml", "ob1"]  # one machine needs no search for networks
SPATE_MPI = f"{SPATE}-mpi"


@pytest.fixture(autouse=True)
def forgive_open_mpis_leaks(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


def on_ranks(subcommand, *arguments):
    return [*MPIRUN, "-n", "4", SPATE_MPI, subcommand, "--backend", BACKEND, *arguments]


def lines(done):
    return sorted(done.stdout.splitlines())


@pytest.mark.parametrize("job", JOBS)
def test_ranks_give_what_one_process_gives(job):
    fill(job, range(9))
    next(Path("in").iterdir()).write_bytes(b"")
    alone = spate(*words(job, "in", "out", "--json"), check=False)
    os.rename("out", "alone")
    together = run(*on_ranks(*words(job, "in", "out", "--json")), check=False)
    assert contents("out") == contents("alone") and lines(together) == lines(alone)
    assert together.returncode == 1 and together.stderr.count(" done") == 1
    assert "8 done, 1 failed" in together.stderr


def test_videos_a_generator_and_standard_input():
    fill("sobel", "ab")
    for name in "cd":
        make_clip(f"in/{name}.mp4", frames=3, sound=None)
    assert "4 done" in run(*on_ranks("sobel", "in", "out")).stderr
    assert len(video_frames("out/c.mp4")) == len(video_frames("out/d.mp4")) == 3
    run(*on_ranks("heat", "heat/a.csv", "--run-time", "10"))
    assert files_under("heat") == ["a.csv"]
    run(*on_ranks("knn", "-", "near.csv"), input="0 0\n3 4\n")
    assert Path("near.csv").read_text().splitlines()[1] == "0,1,5"


@contextlib.contextmanager
def held(*paths):
    """A lease keeps whoever opens these files waiting."""
    with contextlib.ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
        for path in paths:
            fcntl.fcntl(stack.enter_context(open(path)), fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield stack


def test_a_rank_that_is_stuck_leaves_the_rest_to_the_others():
    fill("knn", range(30))
    command = on_ranks("knn", "in", "out", "--json", "--threads", "1")
    with held("in/0.csv") as hold, subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        first = [json.loads(process.stdout.readline()) for _ in range(29)]
        hold.close()
        statuses = [line["status"] for line in (*first, *map(json.loads, process.stdout))]
    assert "in/0.csv" not in [line["input"] for line in first]
    assert process.returncode == 0 and statuses == ["ok"] * 30


@pytest.mark.parametrize("victim", [0, -1])
def test_a_rerun_finishes_after_a_killed_rank(victim):
    fill("knn", range(40))
    spate("knn", "in", "whole")
    command = on_ranks("knn", "in", "out", "--json")
    last = (f"in/{number}.csv" for number in range(30, 40))
    with held(*last), subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for _ in range(20):
            process.stdout.readline()
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[victim]), signal.SIGKILL)
        process.communicate()
    assert process.returncode != 0 and published("out").items() < contents("whole").items()
    assert "skipped" in run(*on_ranks("knn", "in", "out")).stderr
    assert contents("out") == contents("whole")


def test_what_all_ranks_would_say_is_said_once():
    done = run(*on_ranks("sobel", "in", "out", "--norm", "l3"), check=False)
    assert done.returncode == 2 and done.stderr.count("--norm is") == 1
    assert run(*on_ranks("sobel", "--help")).stdout.count("Usage") == 1


@pytest.mark.parametrize(
    ("odd_words", "reason"),
    [(["other", "out"], "other files"), (["in", "out", "--background-image", "x.png"], "x.png")],
)
def test_a_rank_that_sees_other_files_stops_all(odd_words, reason):
    fill("key", "ab")
    fill("key", "a", "other")
    rank = ["-n", "1", SPATE_MPI, "key"]
    done = run(*MPIRUN, *rank, "in", "out", ":", *rank, *odd_words, check=False)
    assert done.returncode == 1 and "rank 1" in done.stderr and reason in done.stderr
    assert files_under("out") == []


def test_a_terminal_gets_one_progress_bar():
    fill("sobel", range(8))
    screen, terminal = pty.openpty()
    subprocess.run(on_ranks("sobel", "in", "out"), stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert shown.count(b"  1/8") == 1 and shown.count(b"8 done") == 1


@pytest.mark.parametrize("job", ["sobel", "ndvi", "spectrum"])
def test_shards_split_a_job_whatever_is_done_already(job):
    fill(job, range(8))
    spate(*words(job, "in", "whole"))
    for status in "ok", "skipped":
        for shard in 2, 0, 1:
            done = spate(*words(job, "in", "out", "--json", "--shard", f"{shard}/3"))
            made = [json.loads(line) for line in lines(done)]
            assert [int(Path(each["input"]).stem) for each in made] == list(range(shard, 8, 3))
            assert {each["status"] for each in made} == {status}
    assert contents("out") == contents("whole")


def test_ranks_and_shards_find_what_is_stale():
    fill("knn", range(6))
    spate("knn", "in", "out")
    Path("in/4.csv").write_text("0 0\n3 4\n")
    done = run(*on_ranks("knn", "in", "out"), check=False)
    assert done.returncode == 1 and "5 skipped" in done.stderr and "1 failed" in done.stderr
    assert spate("knn", "in", "out", "--shard", "0/2", check=False).returncode == 1
    assert "1 done, 5 skipped" in run(*on_ranks("knn", "in", "out", "--update")).stderr


@pytest.mark.parametrize("text", ["3/3", "-1/3", "0/0", "1", "a/b", "1/2/3", ""])
def test_a_wrong_shard(text):
    done = spate("sobel", "in", "out", f"--shard={text}", check=False)
    assert done.returncode == 2 and "from 0 to N - 1" in done.stderr
