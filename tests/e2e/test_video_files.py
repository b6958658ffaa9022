"""Videos through the command."""

from pathlib import Path

import numpy as np
import pytest

from support import (
    BACKEND,
    DATA,
    files_under,
    grey,
    launch,
    make_clip,
    records,
    rms,
    sobel,
    spate,
    tag_as_turned,
    video_frames,
)


def sound(path, demuxer="qtdemux"):
    launch(f"filesrc location={path} ! {demuxer} name=d d.audio_0 ! filesink location=sound.raw")
    return Path("sound.raw").read_bytes()


def assert_edges_of(result, source, turns=0):
    before, after = video_frames(source), video_frames(result)
    assert len(before) == len(after) > 0
    for index in (0, len(before) // 2, -1):
        expected = np.rot90(sobel(before[index]), turns)
        assert rms(grey(after[index]), expected) < 0.25 * rms(expected, 0)


@pytest.mark.parametrize(
    ("output", "demuxer"), [("a.mp4", "qtdemux"), ("a.mov", "qtdemux"), ("a.mkv", "matroskademux")]
)
def test_sound_is_copied_bit_for_bit(output, demuxer):
    clip = make_clip("in.mp4", frames=100)
    line = records(spate("sobel", clip, output, "--json"))["in.mp4"]
    assert (line["backend"], line["frames"], line["width"]) == (BACKEND, 100, 320)
    assert_edges_of(output, clip)
    assert sound(output, demuxer) == sound(clip) != b""


def test_sound_that_the_container_cannot_hold_is_encoded_again():
    clip = make_clip("in.mkv", muxer="matroskamux", sound="audioconvert")
    spate("sobel", clip, "out.webm")
    assert_edges_of("out.webm", clip)
    launch(
        "filesrc location=out.webm ! matroskademux name=d d.audio_0 ! opusdec"
        " ! audio/x-raw,format=S16LE,rate=48000 ! filesink location=sound.raw"
    )
    samples = np.fromfile("sound.raw", np.int16)
    assert len(samples) == pytest.approx(0.8 * 48000, abs=1000)
    assert np.argmax(abs(np.fft.rfft(samples, 48000))) == 440


def test_options_reach_the_element():
    spate("sobel", make_clip("in.mp4", sound=None), "out.mp4", "--scale", "0")
    assert max(frame.max() for frame in video_frames("out.mp4")) <= 1


def test_a_phone_video_comes_out_upright():
    plain = make_clip("plain.mp4", sound=None)
    spate("sobel", tag_as_turned(plain), "out.mp4")
    assert_edges_of("out.mp4", plain, turns=-1)


def test_run_takes_a_folder_with_a_video_and_may_give_an_odd_size():
    Path("in").mkdir()
    make_clip("clip.mp4").rename("in/a ! b.MP4")
    spate("run", "videocrop right=1 bottom=3 ! spatesobel", "in", "out")
    assert [frame.shape for frame in video_frames("out/a ! b.MP4")] == [(237, 319, 3)] * 20


@pytest.mark.parametrize(
    ("name", "muxer"),
    [("a.mp4", "mp4mux"), ("a.mp4", "mp4mux faststart=1"), ("a.mkv", "matroskamux")],
)
def test_a_video_cut_short_fails(name, muxer):
    whole = make_clip(name, frames=100, muxer=muxer).read_bytes()
    for share in (0, 0.5):
        Path(name).write_bytes(whole[: int(len(whole) * share)])
        done = spate("sobel", name, "out/a.mp4", check=False)
        assert done.returncode == 1 and f"{name}: " in done.stderr and files_under("out") == []


def test_flac_is_copied_with_its_headers():
    clip = make_clip("in.mkv", muxer="matroskamux", sound="flacenc")
    spate("sobel", clip, "out.mkv")
    assert sound("out.mkv", "matroskademux").endswith(sound(clip, "matroskademux")[-5000:])


def test_a_late_start_is_not_taken_for_a_short_file():
    clip = make_clip("in.mp4", frames=50, sound="identity ts-offset=1500000000 ! voaacenc")
    assert records(spate("sobel", clip, "out.mp4", "--json"))["in.mp4"]["frames"] == 50


def test_sound_that_ends_early_is_warned_of():
    clip = make_clip("in.mp4", frames=100, sound="identity eos-after=50 ! voaacenc")
    assert (
        "its sound, as GStreamer reads it, ends at 1.9 s of 4.0 s"
        in spate("sobel", clip, "a.mp4").stderr
    )


def test_a_change_of_size_is_scaled_to_the_first():
    parts = (
        make_clip(
            "part.ts", size=f"width={4 * n},height={3 * n}", muxer="mpegtsmux", sound=None
        ).read_bytes()
        for n in (80, 40)
    )
    Path("in.ts").write_bytes(b"".join(parts))
    spate("sobel", "in.ts", "out.mkv")
    assert {frame.shape for frame in video_frames("out.mkv")} == {(240, 320, 3)}


def test_an_avi_with_b_frames_keeps_every_frame():
    launch(
        "videotestsrc pattern=ball num-buffers=30 ! avenc_mpeg4 max-bframes=2 ! avimux"
        " ! filesink location=in.avi"
    )
    frames = records(spate("sobel", "in.avi", "out.mp4", "--json"))["in.avi"]["frames"]
    assert len(video_frames("out.mp4")) == frames >= 29


def test_h264_has_a_level_that_players_accept():
    spate("sobel", make_clip("in.mp4", sound=None), "out.mp4")
    data = Path("out.mp4").read_bytes()
    assert data[data.rindex(b"avcC") + 7] <= 21


def test_a_file_with_only_sound_fails():
    launch("audiotestsrc num-buffers=5 ! voaacenc ! mp4mux ! filesink location=a.mp4")
    assert "no video stream" in spate("sobel", "a.mp4", "b.mp4", check=False).stderr


@pytest.mark.real_files
def test_a_real_clip_keeps_its_frames_and_sound():
    clip = DATA / "keying/mdn-chroma-keying.mp4"
    spate("sobel", clip, "out.mp4")
    assert_edges_of("out.mp4", clip)
    assert sound("out.mp4") == sound(clip)
