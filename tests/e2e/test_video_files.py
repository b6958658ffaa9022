"""A video's frames and sound all reach the result, or the command says what is missing."""

import json
import os
import re
import socket
import struct
from pathlib import Path

import numpy as np
import pytest
from clips import X264, copy, failure, ffmpeg, pattern, pixels, samples, streams, times, tone

from support import (
    BACKEND,
    DATA,
    ROOT,
    grey,
    rms,
    sobel,
    spate,
    tag_as_turned,
    video_frames,
    with_plugins,
)


def assert_edges_of(result, source, turns=0):
    before, after = video_frames(source), video_frames(result)
    assert len(before) == len(after) > 0
    for index in (0, len(before) // 2, -1):
        expected = np.rot90(sobel(before[index]), turns)
        assert rms(grey(after[index]), expected) < 0.3 * rms(expected, 0)


def assert_same_times(result, source, origin=0):
    before, after = times(source) - origin, times(result)
    assert len(after) == len(before) > 0
    known = ~np.isnan(before)
    np.testing.assert_allclose(after[known], before[known], atol=6e-4)


def test_the_filter_and_its_options_are_applied():
    clip = ffmpeg(f"{pattern(size='320x240')} {X264} in.mp4")
    line = json.loads(spate("sobel", clip, "out.mp4", "--json").stdout)
    assert (line["backend"], line["frames"], line["width"]) == (BACKEND, 25, 320)
    assert_edges_of("out.mp4", clip)
    spate("sobel", tag_as_turned(clip), "turned.mp4")
    assert_edges_of("turned.mp4", clip, turns=-1)
    spate("sobel", clip, "black.mp4", "--scale", "0")
    assert max(frame.max() for frame in video_frames("black.mp4")) <= 1


@pytest.mark.parametrize(
    "kind",
    [
        "-c:v libx264 -bf 3 -pix_fmt yuv420p -c:a aac a.mp4",
        "-c:v libx264 -bf 3 -movflags frag_keyframe+empty_moov -g 10 -c:a aac a.mp4",
        "-c:v libx265 -x265-params log-level=none -c:a ac3 a.mkv",
        "-c:v libvpx-vp9 -deadline realtime -c:a libopus a.webm",
        "-c:v mpeg4 -bf 2 -c:a libmp3lame a.avi",
        "-c:v mjpeg -c:a pcm_s16le a.avi",
        "-c:v libx264 -c:a aac a.ts",
        "-c:v libx264 -c:a ac3 a.m2ts",
        "-c:v mpeg2video -bf 2 -c:a mp2 a.mpg",
        "-c:v mpeg2video -c:a pcm_s16le a.mxf",
        "-c:v libx264 -c:a aac a.flv",
        "-c:v wmv2 -c:a wmav2 a.wmv",
        "-c:v libtheora -c:a libvorbis a.ogv",
        "-c:v prores -c:a pcm_s24le a.mov",
    ],
)
def test_every_container_keeps_its_frames_in_step_with_its_sound(kind):
    clip = ffmpeg(f"{pattern(2)} {tone(2)} {kind}")
    assert copy(clip, "out.mp4")["frames"] == len(times(clip)) == 50
    origin = times(clip)[0] - times("out.mp4")[0]
    assert_same_times("out.mp4", clip, origin)
    assert origin == pytest.approx(0, abs=1e-3) or clip.suffix in (".ts", ".m2ts", ".mpg")
    assert times("out.mp4", "a")[0] == pytest.approx(times(clip, "a")[0] - origin, abs=0.03)
    assert len(samples("out.mp4")) == pytest.approx(len(samples(clip)), abs=2100)
    assert rms(pixels("out.mp4"), pixels(clip)) < 8


SHAPES = {
    "plain": "-i whole.mp4 -c copy",
    "trimmed": "-ss 1.3 -i whole.mp4 -t 2 -c copy",
    "late video": "-itsoffset 0.5 -i whole.mp4 -i whole.mp4 -map 0:v -map 1:a -c copy",
    "late sound": "-i whole.mp4 -itsoffset 1.5 -i whole.mp4 -map 0:v -map 1:a -c copy",
    "short sound": "-i whole.mp4 -t 0.4 -i whole.mp4 -map 0:v -map 1:a -c copy",
    "short video": "-t 0.3 -i whole.mp4 -i whole.mp4 -map 0:v -map 1:a -c copy",
    "variable rate": f"-i whole.mp4 -vf select=lt(mod(n*n\\,7)\\,2) -fps_mode vfr {X264} -c:a copy",
}


@pytest.mark.parametrize("out", ["out.mp4", "out.mov", "out.mkv"])
@pytest.mark.parametrize("shape", SHAPES)
def test_times_and_samples_are_the_inputs(shape, out):
    ffmpeg(f"{pattern(4, rate='30000/1001')} {tone(4)} {X264} -g 30 -c:a aac whole.mp4")
    clip = ffmpeg(f"{SHAPES[shape]} in.mp4")
    assert copy(clip, out)["warnings"] == []
    assert_same_times(out, clip)
    # AAC fills some bands with noise, from a generator that a dropped packet has stepped.
    np.testing.assert_allclose(samples(out), samples(clip), atol=0 if shape != "trimmed" else 0.01)


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("-c:a flac a.mkv", "b.mkv"),
        ("-c:a flac a.mkv", "b.mp4"),
        ("-c:a libopus a.mkv", "b.webm"),
        ("-c:a libvorbis a.mkv", "b.webm"),
        ("-c:a pcm_s24le a.mov", "b.mkv"),
        ("-c:a aac a.mkv", "b.mp4"),
        ("-c:a libmp3lame a.mp4", "b.mkv"),
        ("-c:a ac3 a.mp4", "b.mov"),
    ],
)
def test_other_codecs_are_copied_too(source, out):
    clip = ffmpeg(f"{pattern()} {tone()} {X264} {source}")
    copy(clip, out)
    assert streams(out, "audio")[0]["codec_name"] == streams(clip, "audio")[0]["codec_name"]
    assert np.array_equal(samples(out), samples(clip))
    assert_same_times(out, clip)


@pytest.mark.parametrize(("out", "codec"), [("a.mp4", "aac"), ("a.webm", "opus")])
@pytest.mark.parametrize("channels", [1, 6, 8])
def test_sound_that_the_container_cannot_hold_is_encoded_again(channels, out, codec):
    spread = "|".join(f"c{i}=c0" for i in range(channels))
    clip = ffmpeg(f"{pattern()} {tone()} {X264} -af pan={channels}c|{spread} -c:a pcm_s16le in.mov")
    assert "pcm_s16le sound, which becomes lossy" in copy(clip, out)["warnings"][0]
    (sound,) = streams(out, "audio")
    assert (sound["codec_name"], sound["channels"]) == (codec, channels)
    before, after = samples(clip)[::channels], samples(out)[::channels]
    assert 0 <= len(after) - len(before) < 1024
    assert rms(after[: len(before)], before) < 0.15 * rms(before, 0)


@pytest.mark.parametrize(
    ("layout", "count"), [("quad", 4), ("5.1(side)", 6), ("hexadecagonal", 16)]
)
def test_channels_are_never_mixed(layout, count):
    # The fourth may be the subwoofer's.
    waves = "|".join(f"sin({80 if i == 3 else 300 + 100 * i}*2*PI*t)/8" for i in range(count))
    sound = f"-f lavfi -i aevalsrc={waves}:c={layout}:s=48000:d=1"
    clip = ffmpeg(f"{pattern()} {sound} {X264} -c:a pcm_s16le in.mov")

    def peaks(path):
        return sorted(abs(np.fft.rfft(samples(path).reshape(-1, count), 48000, axis=0)).argmax(0))

    for out in "a.mp4", "a.webm":
        copy(clip, out)
        assert peaks(out) == peaks(clip)
    if count > 8:
        assert "16 channels" in failure("sobel", clip, "a.mkv", "--audio-codec", "flac")


def test_a_broadcast_that_changes_its_sound_and_its_shape():
    first = ffmpeg(f"{pattern()} {tone()} {X264} -c:a aac -ar 44100 a.ts")
    second = ffmpeg(f"{pattern()} {tone()} {X264} -vf setsar=4/3 -c:a aac b.ts")
    Path("in.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert copy("in.ts", "out.mp4")["width"] == 128
    frames = pixels("out.mp4", (128, 64))[..., :3]
    assert frames[0, :, :12].max() < 9 < frames[-1, :, :12].max()
    rate = int(streams("out.mp4", "audio")[0]["sample_rate"])
    assert abs(np.fft.rfft(samples("out.mp4")[-rate * 3 // 4 :], rate)).argmax() == 440


def test_a_track_that_nothing_decodes_is_copied_or_named():
    clip = ffmpeg(f"{pattern()} {tone()} {X264} -map 0 -map 1 -map 1 -c:a aac -c:a:1 alac in.mov")
    clip.write_bytes(clip.read_bytes().replace(b"alac", b"apac"))
    assert copy(clip, "out.mp4")["warnings"] == []
    assert streams("out.mp4", "audio")[1]["codec_tag_string"] == "apac"
    (warning,) = copy(clip, "out.mkv")["warnings"]
    assert "stream 2, audio of type apac" in warning and len(streams("out.mkv", "audio")) == 1


def test_a_motion_photos_clip_is_taken_and_not_its_larger_still():
    clip = ffmpeg(
        f"{pattern()} {pattern(0.04, '320x240')} -map 0 -map 1 {X264} -disposition:1 default in.mp4"
    )
    line = copy(clip, "out.mp4")
    assert line["frames"] == 25 and line["warnings"] == []


DAMAGED = [
    f"{X264} -movflags faststart -c:a aac a.mp4",
    f"{X264} -movflags frag_keyframe+empty_moov a.mp4",
    f"{X264} -c:a aac a.mkv",
    f"{X264} -c:a aac a.ts",
    f"{X264} a.flv",
    "-c:v libx265 -x265-params log-level=none -preset ultrafast -movflags faststart a.mp4",
    "-c:v libvpx -deadline realtime a.webm",
    "-c:v mpeg4 a.avi",
    "-c:v mjpeg -an a.avi",
    "-c:v mpeg2video a.mpg",
]


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_hole_or_a_cut_is_an_error_that_says_where(kind):
    clip = ffmpeg(f"{pattern(10)} {tone(10)} -g 25 {kind}")
    whole = clip.read_bytes()
    fifth = len(whole) // 5
    clip.write_bytes(whole[: 2 * fifth] + bytes(fifth) + whole[3 * fifth :])
    message = failure("sobel", clip, "out.mp4")
    assert 2 < float(re.search(r"(?:from|at) (\d+\.\d+) s", message)[1]) < 6.1, message
    clip.write_bytes(whole[: int(len(whole) * 0.9)])
    assert re.search("missing|cut short", failure("sobel", clip, "out.mp4"))
    if "frag" not in kind:
        assert copy(clip, "part.mkv", "--duration", 2)["frames"] in (49, 50)


@pytest.mark.parametrize("kind", ["-c:v mpeg2video -c:a pcm_s16le a.mxf", "-c:v libtheora a.ogv"])
def test_a_short_cut_in_other_containers(kind):
    clip = ffmpeg(f"{pattern(2)} {tone(2)} {kind}")
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 9 // 10])
    assert "missing" in failure("sobel", clip, "out.mp4")


def test_other_files_that_are_not_whole():
    whole = ffmpeg(f"{pattern()} a.y4m").read_bytes()
    Path("a.y4m").write_bytes(whole[:-1])
    assert "last frame is incomplete" in failure("sobel", "a.y4m", "b.mp4")
    Path("a.mp4").write_bytes(ffmpeg(f"{pattern()} {X264} a.mp4").read_bytes()[:2000])
    assert "moov atom not found" in failure("sobel", "a.mp4", "b.mp4")
    Path("a.mp4").write_bytes(b"")
    assert "empty" in failure("sobel", "a.mp4", "b.mp4")
    assert "no video stream" in failure("sobel", ffmpeg(f"{tone()} a.mp4"), "b.mp4")


@pytest.mark.parametrize("extension", ["mkv", "ts", "mpg"])
def test_files_that_are_joined_give_all_their_frames(extension):
    codecs = "-c:v mpeg2video -bf 2 -c:a " + ("ac3" if extension == "ts" else "mp2")
    part = ffmpeg(f"{pattern(2)} {tone(2)} {codecs} part.{extension}")
    Path(f"in.{extension}").write_bytes(2 * part.read_bytes())
    assert copy(f"in.{extension}", "out.mkv")["frames"] == 100
    steps = np.diff(times("out.mkv"))
    assert steps.min() > 0.039 and steps.max() < 0.1
    assert times("out.mkv", "a")[-1] == pytest.approx(times("out.mkv")[-1], abs=0.1)


def test_a_recording_that_starts_between_key_frames():
    whole = ffmpeg(f"{pattern(4)} -c:v libx264 -g 25 -x264-params open-gop=1 a.ts").read_bytes()
    Path("a.ts").write_bytes(whole[len(whole) // 188 // 3 * 188 :])
    line = copy("a.ts", "out.mp4")
    assert line["frames"] == len(times("a.ts")) and "key frame" in line["warnings"][0]


@pytest.mark.parametrize("sizes", [("64x36", "320x180"), ("320x180", "64x36")])
def test_frames_that_change_size_take_the_largest(sizes):
    parts = [ffmpeg(f"{pattern(size=size)} {X264} {size}.ts") for size in sizes]
    Path("in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert "scaled to 320x180" in copy("in.ts", "out.mkv")["warnings"][0]
    frames = pixels("out.mkv", (320, 180)).reshape(2, 25, 180, 320, 4)
    assert rms(frames[sizes.index("320x180")], pixels("320x180.ts", (320, 180))) < 5


def with_matrix(clip, *terms):
    data = bytearray(clip.read_bytes())
    at = data.rindex(b"tkhd") + 44
    a, b, c, d = (term << 16 for term in terms)
    data[at : at + 20] = struct.pack(">5i", a, b, 0, c, d)
    clip.write_bytes(data)


@pytest.mark.parametrize(
    "terms",
    [(a, 0, 0, d) for a in (1, -1) for d in (1, -1)]
    + [(0, b, c, 0) for b in (1, -1) for c in (1, -1)],
)
def test_every_turn_and_mirror(terms):
    clip = ffmpeg(f"{pattern(0.1)} {X264} in.mp4")
    with_matrix(clip, *terms)
    size = (64, 96) if terms[1] else (96, 64)
    copy(clip, "out.mkv", "--codec", "ffv1")
    assert rms(pixels("out.mkv", size), pixels(clip, size)) < 5
    assert "side_data_list" not in streams("out.mkv")[0]


def test_matroskas_crop():
    # The crop takes the place of the display size and the colour description.
    clip = ffmpeg(f"{pattern(0.1)} -c:v ffv1 -colorspace bt709 -write_crc32 0 -aspect 3 in.mkv")
    data = clip.read_bytes()
    start = data.index(b"\x54\xb0", data.index(b"\xb0\x81\x60"))
    colour = data.index(b"\x55\xb0", start)
    end = colour + 3 + (data[colour + 2] & 0x7F)
    crop = b"\x54\xcc\x81\x08\x54\xbb\x81\x04\x54\xaa\x81\x0c"
    void = end - start - len(crop) - 2
    clip.write_bytes(data[:start] + crop + bytes([0xEC, 0x80 | void, *[0] * void]) + data[end:])
    copy(clip, "out.mkv", "--codec", "ffv1")
    assert rms(pixels("out.mkv", (88, 48)), pixels(clip)[:, 4:52, 8:]) < 3


def test_quicktimes_clean_aperture():
    clip = ffmpeg(f"{pattern(0.1)} -c:v png in.mov")
    data = bytearray(clip.read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 80, 1, 48, 1, 4, 1, 0, 1)
    for name in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"png ":
        at = data.rindex(name) - 4
        size = struct.unpack_from(">I", data, at)[0]
        struct.pack_into(">I", data, at, size + len(aperture))
    clip.write_bytes(data[: at + 86] + aperture + data[at + 86 :])
    copy(clip, "out.mov", "--codec", "png")
    assert np.array_equal(pixels("out.mov", (80, 48)), pixels(clip)[:, 8:56, 12:92])


@pytest.mark.parametrize("name", ["list.mkv", "list.mp4"])
def test_a_video_reaches_no_other_file_and_no_server(name):
    secret = ffmpeg(f"{pattern()} {X264} secret.ts").absolute()
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for target in url, secret, secret.name:
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile '{target}'\n",
                '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:'
                f'isoff-on-demand:2011"><Period><AdaptationSet><Representation><BaseURL>{target}'
                "</BaseURL></Representation></AdaptationSet></Period></MPD>",
            ):
                Path(name).write_text(text)
                assert "not a video" in failure("sobel", name, "out.mp4")
                script = ROOT / "pipelines/sobel-video"
                if target == url and name == "list.mkv":
                    assert with_plugins(
                        script, name, "out.mkv", check=False, failures=(1, 255)
                    ).returncode
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_name_is_never_a_protocol():
    os.rename(ffmpeg(f"{pattern(0.1)} {X264} a.mp4"), "concat:a.mp4")
    copy("concat:a.mp4", "md5:b.mp4")
    assert len(times("./md5:b.mp4")) == 3


@pytest.mark.real_files
def test_a_real_clip_keeps_its_frames_and_sound():
    clip = DATA / "keying/mdn-chroma-keying.mp4"
    spate("sobel", clip, "out.mp4")
    assert_edges_of("out.mp4", clip)
    assert_same_times("out.mp4", clip)
    assert np.array_equal(samples("out.mp4"), samples(clip))
