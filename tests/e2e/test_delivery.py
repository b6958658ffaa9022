"""Codecs, excerpts, numbered pictures and pipes; and that no option is ignored."""

import io
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from clips import X264, copy, failure, ffmpeg, pattern, pixels, probe, samples, streams, times, tone
from PIL import Image

from support import BACKEND, SPATE, files_under, load, picture, rms, run, save, sobel, spate


def piped(data, subcommand, *arguments):
    command = [SPATE, subcommand, "--backend", BACKEND, *arguments]
    return subprocess.run(command, input=data, capture_output=True, check=True, timeout=300).stdout


@pytest.mark.parametrize(
    ("codec", "out", "name"),
    [
        ("h264", "o.mkv", "h264"),
        ("hevc", "o.mp4", "hevc"),
        ("vp8", "o.webm", "vp8"),
        ("vp9", "o.mp4", "vp9"),
        ("av1", "o.webm", "av1"),
        ("prores422", "o.mov", "prores"),
        ("prores4444", "o.mkv", "prores"),
        ("ffv1", "o.mkv", "ffv1"),
        ("png", "o.mov", "png"),
    ],
)
def test_each_codec(codec, out, name):
    clip = ffmpeg(f"{pattern(0.4)} {X264} in.mp4")
    done = spate("run", "identity", clip, out, "--codec", codec, "--quiet")
    assert done.stderr == "" and streams(out)[0]["codec_name"] == name
    assert np.allclose(times(out), times(clip)) and float(probe(out)["format"]["duration"]) == 0.4
    assert rms(pixels(out), pixels(clip)) <= (0 if codec == "ffv1" else 8)
    if codec not in ("prores4444", "ffv1", "png"):
        size = Path(out).stat().st_size
        copy(clip, out, "--codec", codec, "--quality", 10)
        assert Path(out).stat().st_size < 0.8 * size


def test_bit_rate_preset_and_sound_codec():
    clip = ffmpeg(f"{pattern(4, '320x240')} {tone(4)} {X264} -c:a aac in.mp4")
    copy(clip, "o.mp4", "--bitrate", "200k", "--preset", "ultrafast", "--audio-codec", "none")
    (video,) = probe("o.mp4")["streams"]
    assert (
        int(video["bit_rate"]) == pytest.approx(200e3, rel=0.25) and "Baseline" in video["profile"]
    )
    for codec, name in ("flac", "flac"), ("pcm", "pcm_s24le"), ("opus", "opus"):
        copy(clip, "o.mkv", "--audio-codec", codec, "--duration", 1)
        assert streams("o.mkv", "audio")[0]["codec_name"] == name
        assert rms(samples("o.mkv"), samples(clip)[:48000]) < 0.005
    assert "may be opus, or none" in failure("sobel", clip, "o.webm", "--audio-codec", "copy")


@pytest.mark.parametrize(
    "kind",
    [
        "-c:v libx264 -x264-params open-gop=1 -c:a aac a.mp4",
        "-c:v libx264 -c:a flac a.mkv",
        "-c:v libx264 -c:a aac a.ts",
        "-c:v mpeg2video -bf 2 -c:a mp2 a.mpg",
        "-c:v mjpeg -pix_fmt yuvj420p -c:a pcm_s16le a.avi",
    ],
)
def test_an_excerpt_is_exact_to_the_frame(kind):
    sweep = "-f lavfi -i aevalsrc=sin(t*t*99)/4:s=48000:d=16"
    clip = ffmpeg(f"{pattern(16)} {sweep} -g 40 {kind}")
    frames, sound = pixels(clip), samples(clip)
    zero = max(float(probe(clip)["format"]["start_time"]), 0)
    stamps = times(clip)[0] + np.arange(400) / 25
    for start in 0.04, 1.59, "0:12.5":
        seconds = 12.5 if start == "0:12.5" else start
        first = np.searchsorted(stamps, zero + seconds - 1e-4)
        copy(clip, "o.mkv", "--start", start, "--duration", 1, "--codec", "ffv1")
        assert np.array_equal(pixels("o.mkv"), frames[first : first + 25])
        assert times("o.mkv")[0] == 0
        at = round((stamps[first] - times(clip, "a")[0]) * 48000)
        part = samples("o.mkv")
        assert len(part) == pytest.approx(48000, abs=2000)
        # Matroska's times are whole milliseconds.
        lags = range(max(at - 24, 0), at + 25) if clip.suffix == ".mkv" else range(at - 1, at + 2)
        assert min(rms(part, sound[lag : lag + len(part)]) for lag in lags) < 0.02


def test_an_excerpt_may_begin_and_end_within_a_frame_that_is_held():
    held = "-vf select=lt(t\\,0.3)+gte(t\\,4) -fps_mode vfr"
    clip = ffmpeg(f"{pattern(5)} {tone(5)} {held} -c:v png -c:a pcm_s16le in.mov")
    for start, duration, first, stamps in (
        (1, 2, 7, [0]),
        (1, 3.05, 7, [0, 3, 3.04]),
        (0.2, 1, 5, [0, 0.04, 0.08]),
    ):
        copy(clip, "o.mov", "--start", start, "--duration", duration, "--codec", "png")
        assert np.allclose(times("o.mov"), stamps)
        assert np.array_equal(pixels("o.mov")[0], pixels(clip)[first])
        assert float(streams("o.mov")[0]["duration"]) == pytest.approx(duration, abs=0.04)
        assert len(samples("o.mov")) == round(48000 * duration)


def test_an_excerpt_of_a_bare_stream():
    clip = ffmpeg(f"{pattern(2)} -c:v libx264 -g 10 in.h264")
    copy(clip, "o.mkv", "--start", 1.1, "--duration", 0.4, "--codec", "ffv1")
    assert np.array_equal(pixels("o.mkv"), pixels(clip)[28:38])


def test_an_excerpt_is_reached_without_what_comes_before():
    clip = ffmpeg(f"{pattern(20)} {X264} -g 25 in.mp4")
    data = clip.read_bytes()
    clip.write_bytes(data[:9000] + bytes(len(data) // 2) + data[9000 + len(data) // 2 :])
    assert copy(clip, "o.mp4", "--start", 19)["frames"] == 25
    assert "no frame from --start on" in failure("sobel", clip, "p.mp4", "--start", 21)


def test_a_video_to_a_picture_gives_one_frame():
    clip = ffmpeg(f"{pattern()} -c:v png in.mov")
    spate("sobel", clip, "o.png", "--start", 0.4)
    frame = pixels(clip)[10, ..., 2::-1].astype(np.uint8)
    assert np.array_equal(load("o.png").reshape(64, 96, -1)[..., 0], sobel(frame))


def test_numbered_pictures_in_and_out():
    clip = ffmpeg(f"{pattern(0.4)} -c:v png in.mov")
    assert copy(clip, "f/f_%04d.png")["frames"] == 10
    assert files_under("f") == [f"f_{i:04}.png" for i in range(1, 11)]
    assert np.array_equal(pixels("f/f_%04d.png"), pixels(clip))
    copy("f/f_%04d.png", "o.mov", "--fps", 29.97, "--codec", "png")
    assert np.array_equal(pixels("o.mov"), pixels(clip))
    assert streams("o.mov")[0]["r_frame_rate"] == "30000/1001"
    copy("f/f_%04d.png", "g/%d.tif", "--start", 0.28)
    assert files_under("g") == ["10.tif", "8.tif", "9.tif"]
    spate("key", clip, "h/", "--format", "png")
    assert files_under("h")[-1] == "in_0010.png"

    command = ("run", "identity", clip, "f/f_%04d.png")
    assert "1 skipped" in spate(*command).stderr
    Path("f/f_0005.png").unlink()
    assert "f_0005.png is missing" in failure("sobel", "f/f_%04d.png", "p.mp4")
    assert "sequence that is incomplete" in failure(*command)
    spate(*command, "--update", "--duration", 0.12)
    assert len(files_under("f")) == 3
    assert "pictures that have changed" in failure("run", "identity", "f/f_%04d.png", "o.mov")


def test_numbered_pictures_each_keep_their_own_exif():
    for number in range(8):
        exif = Image.Exif()
        exif[0x010E] = f"frame {number}"
        Image.fromarray(picture()).save(f"{number}.jpg", exif=exif)
    spate("levels", "%d.jpg", "out/%d.jpg")
    for number in range(8):
        assert Image.open(f"out/{number}.jpg").getexif()[0x010E] == f"frame {number}"


def test_a_file_that_really_has_such_a_name():
    save("f_0001.png", picture(seed=1))
    image = picture()
    spate("sobel", save("f_%04d.png", image), "g_%04d.png")
    assert np.array_equal(load("g_%04d.png"), sobel(image))


@pytest.mark.parametrize("extension", ["gif", "png", "webp"])
def test_an_animated_picture_is_a_video(extension):
    first, *rest = (Image.new("RGB", (96, 64), (60 * i, 20, 200)) for i in range(4))
    Path("in").mkdir()
    name = f"in/a.{extension}"
    first.save(name, save_all=True, append_images=rest, duration=[100, 200, 40, 60], lossless=True)
    spate("run", "identity", "in", "out")
    assert np.allclose(times("out/a.mov"), [0, 0.1, 0.3, 0.34])
    assert abs(pixels("out/a.mov")[:, 9, 9, 0] - [0, 60, 120, 180]).max() <= 3
    assert "animated" in copy(name, "one.png")["warnings"][0]


@pytest.mark.parametrize(
    ("options", "orient"),
    [
        ("-y 420", lambda frames: frames),
        ("-d 10 --premultiply --irot 1", lambda frames: np.rot90(frames, 1, (1, 2))),
        ("--irot 3 --imir 1", lambda frames: np.rot90(frames, 3, (1, 2))[:, :, ::-1]),
    ],
)
def test_an_animated_avif_is_a_video_with_its_alpha(options, orient):
    frames = np.empty((4, 64, 96, 4), np.uint8)
    for i, frame in enumerate(frames):
        frame[...] = 60 * i, 20, 200, 255
        frame[:16, : 16 * i + 16, 3] = 100
        Image.fromarray(frame).save(f"{i}.png")
    Path("in").mkdir()
    stills = "0.png --duration 3 1.png --duration 1 2.png 3.png"
    run(*f"avifenc -s 10 --min 0 --max 0 --fps 10 {options} {stills} in/a.avif".split())
    spate("run", "identity", "in", "out")
    assert np.allclose(times("out/a.mov"), [0, 0.1, 0.4, 0.5])
    expected = orient(frames)
    for start, first in (0, 0), (0.4, 2):
        assert copy("in/a.avif", "o.mkv", "--start", start)["warnings"] == []
        assert abs(pixels("o.mkv", expected.shape[2:0:-1]) - expected[first:]).max() <= 3


@pytest.mark.parametrize("extension", ["gif", "png", "webp"])
def test_an_animation_in_a_folder_keeps_its_alpha(extension):
    frames = np.full((3, 64, 96, 4), 255, np.uint8)
    for i, frame in enumerate(frames):
        frame[..., 0] = 100 * i
        frame[:16, :32] = 0
    first, *rest = map(Image.fromarray, frames)
    Path("in").mkdir()
    first.save(f"in/a.{extension}", save_all=True, append_images=rest, duration=100, lossless=True)
    assert spate("run", "identity", "in", "out", "--quiet").stderr == ""
    assert np.array_equal(pixels("out/a.mov")[..., 3], frames[..., 3])
    spate("run", "identity", "in", "web", "--codec", "vp9")
    assert files_under("web") == ["a.webm"]


def test_a_video_does_not_lose_its_alpha_to_a_container_that_nobody_chose():
    clip = ffmpeg(f"{pattern(0.2)} -vf format=rgba,colorchannelmixer=aa=0.5 -c:v png in.avi")
    done = spate("run", "identity", clip, "out/", check=False)
    assert done.returncode == 1 and "--format mov" in done.stderr and files_under("out") == []
    assert "holds no alpha" in spate("run", "identity", clip, "out/", "--format", "mp4").stderr
    spate("run", "identity", ffmpeg(f"{pattern(0.2)} -pix_fmt rgba -c:v png b.avi"), "out/")
    assert files_under("out") == ["b.mp4", "in.mp4"]


@pytest.mark.parametrize("preset", ["auto", "ultrafast", "medium"])
def test_narrow_hevc(preset):
    clip = ffmpeg(f"{pattern(0.3, '48x32')} -pix_fmt yuv420p10 -c:v ffv1 in.mkv")
    copy(clip, "o.mkv", "--codec", "hevc", "--preset", preset)
    assert np.allclose(times("o.mkv"), times(clip))


def test_hevc_by_default_is_as_faithful_as_h264_and_no_larger():
    clip = ffmpeg(f"{pattern(1, '640x360')} -c:v ffv1 in.mkv")
    errors, sizes = [], []
    for codec in "hevc", "h264":
        copy(clip, "o.mp4", "--codec", codec)
        errors.append(rms(pixels("o.mp4", (640, 360)), pixels(clip, (640, 360))))
        sizes.append(Path("o.mp4").stat().st_size)
    assert errors[0] <= errors[1] and sizes[0] <= sizes[1], (errors, sizes)


@pytest.mark.parametrize("extension", ["png", "webp"])
def test_an_animation_keeps_the_metadata_that_its_result_can_hold(extension):
    first, *rest = (Image.new("RGB", (96, 64), (60 * i, 20, 200)) for i in range(3))
    first.save(name := f"a.{extension}", save_all=True, append_images=rest, duration=100)
    assert copy(name, "o.mp4")["warnings"] == []
    given = "XMP:Title=Reeds EXIF:Artist=Zoë GPS:GPSLatitude*=-33.5 GPS:GPSLongitude*=7.25"
    taken = "-EXIF:DateTimeOriginal=2021:02:03 04:05:06", "-OffsetTimeOriginal=+02:00"
    run("exiftool", "-overwrite_original", *(f"-{word}" for word in given.split()), *taken, name)
    for out in "o.mp4", "o.mkv":
        (warning,) = copy(name, out)["warnings"]
        found = {key.lower(): text for key, text in probe(out)["format"]["tags"].items()}
        assert "EXIF other than" in warning and "Reeds" in found["xmp"]
        assert found["artist"] == "Zoë" and re.fullmatch(r"-33.50+\+007.250+/", found["location"])
        assert found["creation_time"].startswith("2021-02-03T02:05:06")
    assert copy(name, "f_%d.png")["warnings"] == []
    assert run("exiftool", "-s3", "-Title", "-Artist", "f_3.png").stdout == "Reeds\nZoë\n"
    assert copy(name, "o.mp4", "--strip-metadata")["warnings"] == []
    assert "location" not in probe("o.mp4")["format"]["tags"]
    assert abs(pixels("o.mp4")[:, 9, 9, 0] - [0, 60, 120]).max() <= 3


def test_standard_input_and_output():
    image = picture()
    data = save("a.png", image).read_bytes()
    for flags in (), ("--format", "tif"):
        result = Image.open(io.BytesIO(piped(data, "sobel", "-", "-", *flags)))
        assert np.array_equal(result, sobel(image)) and result.format == (
            "TIFF" if flags else "PNG"
        )
    assert json.loads(piped(data, "sobel", "-", "b.png", "--json"))["input"] == "-"
    clip = ffmpeg(f"{pattern(0.2)} in.y4m")
    Path("out.y4m").write_bytes(piped(clip.read_bytes(), "run", "identity", "-", "-"))
    assert np.array_equal(pixels("out.y4m"), pixels(clip)) and not Path("-").exists()


def test_several_inputs_go_into_one_folder_in_their_own_formats():
    for name in "a.jpg", "b.TIF", "more/c.png":
        save(name, picture())
    clip = ffmpeg(f"{pattern(0.1)} {X264} d.mkv")
    spate("levels", "a.jpg", "b.TIF", "more", clip, "out/", "--format", "keep")
    assert files_under("out") == ["a.jpg", "b.TIF", "d.mkv", "more/c.png"]


def test_a_dry_run_writes_nothing():
    for name in "abc":
        save(f"in/{name}.png", picture())
    spate("sobel", "in/a.png", "out/")
    save("out/b.png", picture())
    done = spate("sobel", "in", "out", "--dry-run", "--json", "--threads", 1, check=False)
    statuses = [json.loads(line)["status"] for line in done.stdout.splitlines()]
    assert statuses == ["skipped", "failed", "planned"] and "would make out/c.png" in done.stderr
    spate("heat", "new/h.csv", "--dry-run")
    assert files_under("out") == ["a.png", "b.png"] and not Path("new").exists()


def test_progress_for_a_program():
    done = spate("sobel", ffmpeg(f"{pattern()} {X264} in.mp4"), "o.mp4", "--progress", "--quiet")
    shares = [json.loads(line)["progress"] for line in done.stderr.splitlines()]
    assert shares == sorted(shares) and shares[0] < shares[-1] == 1


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("key a.png o.png --target-b 255", "without --method custom"),
        ("key a.png o.png --method blue --key-color red", "together with --key-color"),
        ("key a.png o.png --view matte --background-color red", "without --view result"),
        ("levels a.png o.png --clip-limit 3", "without --mode clahe"),
        ("levels a.png o.png --smoothing 0.5", "--smoothing has no effect"),
        ("key . seq.mov", "f_%04d.png"),
        ("sobel a.png a.mp4 o.png", "need a folder"),
        ("sobel a.png o/ --format mkv", "no input is a video"),
        ("sobel a.png o.png --quality 50", "--quality has no effect"),
        ("sobel a.png o.jpg --codec vp9", "--codec has no effect"),
        ("sobel a.png o.png --start 1", "--start has no effect"),
        ("sobel a.png - --json", "standard output"),
        ("sobel a.mp4 o.png --duration 1", "--duration has no effect"),
        ("sobel a.mp4 o.mp4 --fps 30", "--fps has no effect"),
        ("sobel a.mp4 o.mp4 --codec prores422", "--codec may be h264, hevc, vp9, av1"),
        ("sobel a.mp4 o.webm --audio-codec aac", "--audio-codec may be opus, or none"),
        ("sobel a.mp4 o.mkv --codec ffv1 --quality 9", "--quality has no effect on ffv1"),
        ("sobel a.mp4 o.mp4 --quality 9 --bitrate 1M", "give one"),
        ("sobel a.mp4 o.mp4 --bitrate 8", "8M"),
        ("mandelbrot o.png --duration 2", "--duration has no effect"),
    ],
)
def test_no_option_is_ignored(command, words):
    save("a.png", picture())
    Path("a.mp4").touch()
    assert words in failure(*command.split(), status=2)


@pytest.mark.parametrize(
    ("chain", "status", "words"),
    [
        ("spatechromakey clip-black=2", 2, "clip-black is outside its range of 0 to 1"),
        ("spatesobel ! x264enc", 2, "last element must give raw video"),
        ("audioconvert", 2, "first element must take raw video"),
        ("video/x-raw,width=20 ! spatesobel", 1, "width=(int)20 cannot take frames of 96x64"),
        ("spatesobel ! video/x-raw,framerate=7/1", 1, "put videoscale or videorate before it"),
        ("identity error-after=1", 1, "identity: "),
    ],
)
def test_an_error_speaks_of_the_users_chain(chain, status, words):
    clip, still = ffmpeg(f"{pattern(0.2)} {X264} a.mp4"), save("a.png", picture(64, 96))
    for source in clip, still:
        message = failure("run", chain, source, f"o{source.suffix}", status=status)
        assert words in message
        assert not any(word in message for word in ("Internal", "spate-", "appsrc", "queue"))


def test_a_chain_may_change_the_rate_and_size():
    clip = ffmpeg(f"{pattern()} {tone()} -c:v mjpeg in.avi")
    chain = "videorate ! videoscale ! video/x-raw,framerate=60/1,width=48,height=32"
    spate("run", chain, clip, "o.mp4")
    assert np.allclose(times("o.mp4")[:55], np.arange(55) / 60, atol=1e-4)
    assert streams("o.mp4")[0]["width"] == 48
