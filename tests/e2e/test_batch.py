"""The rules that every subcommand follows over files and folders."""

import contextlib
import json
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import (
    BACKEND,
    SPATE,
    assert_same,
    files_under,
    load,
    make_clip,
    picture,
    records,
    run,
    save,
    sobel,
    spate,
)


def test_a_tree_is_mirrored_whatever_its_names():
    names = ["A.JPG", "sub/deep/b c.tiff", "照片/猫.png", "-dash.png", "%d!'\"\n.png", "v1.2.png"]
    for name in names:
        save(f"in/{name}", picture())
    Path("in/notes.txt").write_text("not a picture")
    Path("in/._A.JPG").write_text("macOS metadata")
    done = spate("sobel", "in", "out")
    assert files_under("out") == sorted(str(Path(name).with_suffix(".png")) for name in names)
    assert "6 done, 2 ignored (1 .txt, 1 hidden)" in done.stderr and done.stdout == ""


def test_json_has_one_line_for_each_input():
    save("in/good.png", picture())
    save("in/old.png", picture())
    spate("sobel", "in/old.png", "out/")
    Path(os.fsdecode(b"in/bad\xff.png")).write_text("text")
    done = spate("sobel", "in", "out", "--json", "--quiet", check=False)
    lines = records(done)
    assert lines["good.png"] == {
        "input": "in/good.png",
        "output": "out/good.png",
        "status": "ok",
        "error": None,
        "warnings": [],
        "backend": BACKEND,
        "width": 53,
        "height": 37,
    }
    assert lines["old.png"]["status"] == "skipped"
    assert lines["bad\ufffd.png"]["status"] == "failed"
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1


def test_inputs_that_would_share_an_output_both_fail():
    for name in ("a.png", "a.jpg", "b.png"):
        save(f"in/{name}", picture())
    done = spate("sobel", "in", "out", check=False)
    assert done.returncode == 1 and files_under("out") == ["b.png"]
    assert done.stderr.count("in/a.jpg and in/a.png would both be written to out/a.png") == 2


@pytest.mark.parametrize("operands", [("in/a.png", "in/a.png"), ("in", "in"), ("in", "alias")])
def test_an_input_is_never_overwritten(operands):
    original = save("in/a.png", picture()).read_bytes()
    Path("alias").symlink_to("in")
    done = spate("sobel", *operands, "--overwrite", check=False)
    assert done.returncode == 1 and "would overwrite an input" in done.stderr
    assert Path("in/a.png").read_bytes() == original


def test_out_inside_in_and_a_link_loop_add_no_inputs():
    save("in/sub/a.png", picture())
    Path("in/sub/loop").symlink_to("..")
    for _ in range(2):
        assert list(records(spate("sobel", "in", "in/out", "--json"))) == ["a.png"]
    assert files_under("in/out") == ["sub/a.png"]


def test_a_file_into_a_folder_and_the_format_flag():
    save("a.png", picture())
    spate("sobel", "a.png", "out/", "--format", "tif")
    spate("sobel", "a.png", "out")
    assert files_under("out") == ["a.png", "a.tif"]
    assert Path("out/a.tif").read_bytes().startswith(b"II*")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sobel a.png", "takes IN OUT"),
        ("sobel a.png b.bmp", "png, jpg, tif, webp or exr"),
        ("sobel a.png b.mp4", "for a picture"),
        ("sobel . a.png", "is a folder"),
        ("sobel a.png b.png --format jpg", "contradicts"),
        ("sobel . out --format gif", "--format is 'gif'"),
        ("sobel a.png b.png --scale -1", "--scale is -1, outside its range of 0 to 1000"),
        ("sobel a.png b.png --scale nan", "outside its range"),
        ("sobel a.png b.png --scale 1,5", "not a number"),
        ("sobel a.png b.png --threads 1.5", "not a whole number"),
        ("sobel a.png b.png --norm l3", "not one of l1, l2"),
        ("sobel a.png b.png --sharpen", "--sharpen"),
        ("run nosuchelement a.png b.png", "nosuchelement"),
        ("smear a.png b.png", "no subcommand 'smear'"),
    ],
)
def test_wrong_usage(arguments, words):
    save("a.png", picture())
    done = run(SPATE, *arguments.split(), check=False)
    assert done.returncode == 2 and words in done.stderr
    assert files_under(".") == ["a.png"]


def test_a_missing_input_is_a_failure():
    done = spate("sobel", "nowhere", "out", check=False)
    assert done.returncode == 1 and "nowhere: No such file" in done.stderr


@pytest.mark.parametrize("output", ["a.png", "a.jpg", "a.tif", "a.mp4"])
def test_a_full_disk_leaves_the_old_output_and_nothing_else(output):
    source = make_clip("in.mp4") if output == "a.mp4" else save("in.png", picture(300, 300))
    spate("sobel", source, f"out/{output}")
    old = Path("out", output).read_bytes()
    for room in (100, len(old) - 1):
        done = spate(
            *("sobel", source, f"out/{output}", "--overwrite"),
            check=False,
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert done.returncode == 1 and "File too large" in done.stderr
        assert files_under("out") == [output] and Path("out", output).read_bytes() == old


def test_ctrl_c_leaves_only_whole_outputs():
    first = save("in/0.png", picture(600, 600))
    for i in range(1, 500):
        os.link(first, f"in/{i}.png")
    command = [SPATE, "sobel", "in", "out", "--json", "--threads", "2", "--backend", BACKEND]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        finished = 1 + len(process.stdout.readlines())
    assert process.returncode == -signal.SIGINT
    assert len(files_under("out")) == finished < 500


def test_a_terminal_gets_a_progress_bar():
    save("in/a.png", picture())
    screen, terminal = pty.openpty()
    subprocess.run([SPATE, "sobel", "in", "out"], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert b"#] 100%  1/1" in shown and b"1 done" in shown


def test_help_has_examples_and_every_flag():
    text = run(SPATE, "sobel", "--help").stdout
    for word in ("Examples:", "--norm", "--backend", "--threads", "--quiet", "--json"):
        assert word in text


def test_info_and_backend_cuda_agree():
    cpu, cuda = (json.loads(line) for line in run(SPATE, "info", "--json").stdout.splitlines())
    assert cpu["available"] and "thread" in cpu["device"]
    done = run(SPATE, "sobel", save("a.png", picture()), "b.png", "--backend=cuda", check=False)
    assert (done.returncode == 0) == cuda["available"] == Path("b.png").exists()
    assert cuda["available"] or cuda["error"] in done.stderr


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint8), (3, np.uint8), (3, np.uint16)])
def test_run_sends_pictures_through_a_chain(channels, dtype):
    image = picture(31, 451, channels, dtype)
    save("in/a ! b.png", image)
    chain = "spatesobel ! videoflip method=clockwise"
    assert records(spate("run", chain, "in", "out", "--json"))["a ! b.png"]["backend"] == BACKEND
    assert_same(load("out/a ! b.png"), np.rot90(sobel(image), -1))


def test_run_takes_a_chain_that_ends_in_caps():
    spate("run", "videoscale ! video/x-raw,width=20", save("a.png", picture(30, 60)), "b.png")
    assert load("b.png").shape == (10, 20, 3)


@pytest.mark.parametrize("chain", ["identity drop-probability=1", "identity error-after=1"])
def test_a_chain_that_gives_no_frame_fails(chain):
    done = spate("run", chain, save("a.png", picture()), "b.png", check=False)
    assert done.returncode == 1 and files_under(".") == ["a.png"]
