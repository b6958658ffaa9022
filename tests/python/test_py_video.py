"""frames() and Writer, against FFmpeg's command."""

import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import spate
from spate import _arrays
from support import assert_same, picture, rms, run

ON_HOST = {"like": np.empty(0)}


def ffmpeg(words):
    run("ffmpeg", "-v", "error", "-y", *words.split())


def decoded(path, shape, form="rgb24"):
    ffmpeg(f"-i {path} -vsync 0 -sws_flags accurate_rnd+full_chroma_int -pix_fmt {form} raw.rgb")
    return np.fromfile("raw.rgb", np.uint8).reshape(-1, *shape)


def probe(path, entries):
    command = ("ffprobe", "-v", "error", "-show_entries", entries, "-of", "default=nw=1:nk=1")
    return run(*command, path).stdout.split()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    ffmpeg(f"-f lavfi -i testsrc2=96x64:r=10:d=1,gblur=8 -pix_fmt yuv420p {path}")
    return path


def test_frames_outlive_their_reader(clip):
    reader = spate.frames(clip, **ON_HOST)
    assert (reader.fps, reader.pixel_aspect) == (10, 1)
    frames = list(reader)
    assert next(reader, None) is None
    del reader
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 10)
    assert rms(np.stack(frames), decoded(clip, (64, 96, 3))) < 2
    assert_same(spate.sobel(frames[3]), spate.sobel(np.from_dlpack(frames[3])))
    excerpt = list(spate.frames(clip, start=0.3, duration=0.2, pixel_format="bgr", **ON_HOST))
    assert_same(np.stack(excerpt)[..., ::-1], np.stack(frames[3:5]))


def test_chains(clip):
    def read(chain=None):
        return np.stack(list(spate.frames(clip, chain, **ON_HOST)))

    plain = read()
    assert_same(read("spateblur sigma=1 ! spatesobel"), spate.sobel(spate.blur(plain, sigma=1)))
    assert_same(read(lambda frame: frame[::2]), plain[:, ::2])
    assert list(read(spate.Filter("math", expr="t"))[[0, 2, 4], 0, 0]) == [0, 51, 102]
    tensors = read("spatetensor size=96x64")
    assert tensors.shape == (10, 1, 3, 64, 96)
    assert rms(tensors[:, 0].transpose(0, 2, 3, 1) * 255, plain) < 2


def test_frames_that_grow_are_each_given_once():
    for name, size in ("a", "32x24"), ("b", "64x48"):
        ffmpeg(f"-f lavfi -i testsrc2={size}:r=10:d=0.3 -bf 0 {name}.h264")
    Path("both.h264").write_bytes(Path("a.h264").read_bytes() + Path("b.h264").read_bytes())
    with pytest.warns(UserWarning, match="change size"):
        widths = [frame.array.shape[1] for frame in spate.frames("both.h264")]
    assert widths == [32] * 3 + [64] * 3


def test_deep_and_hdr_video_comes_as_sdr_with_no_alpha():
    """Reference white of HLG, at 75%, is bright but below the peak that SDR's white becomes."""
    tags = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"
    ffmpeg(f"-f lavfi -i color=0xbfbfbf:32x32:d=0.04 -pix_fmt yuv444p10le {tags} -c:v ffv1 a.mkv")
    (frame,) = spate.frames("a.mkv", **ON_HOST)
    assert (frame.shape, frame.dtype) == ((32, 32, 3), np.uint8) and frame.array.min() > 200


def test_bad_files(clip):
    with pytest.raises(FileNotFoundError):
        spate.frames("absent.mp4")
    ffmpeg(f"-i {clip} -c copy -movflags faststart whole.mp4")
    Path("cut.mp4").write_bytes(Path("whole.mp4").read_bytes()[:-900])
    Path("text.mp4").write_text("no video")
    for name in "cut.mp4", "text.mp4":
        with pytest.raises(OSError, match=name):
            list(spate.frames(name))


def test_writing(clip):
    source = spate.frames(clip)
    with spate.Writer("copy.mp4", Fraction(30000, 1001), quality=90) as writer:
        for frame in source:
            writer.write(frame.array)
        assert not Path("copy.mp4").exists()
    assert probe("copy.mp4", "stream=codec_name,r_frame_rate") == ["h264", "30000/1001"]
    assert rms(decoded("copy.mp4", (64, 96, 3)), decoded(clip, (64, 96, 3))) < 4
    with pytest.raises(ValueError, match="closed"):
        writer.write(frame)


def test_alpha_times_and_bgr_are_kept():
    frames = [picture(33, 47, 4, seed=seed) for seed in range(3)]
    frames[0][..., 3] = 255
    with spate.Writer("a.mkv", 25, format="bgra") as writer:
        for frame, time in zip(frames, (0, 0.013, 2), strict=True):
            writer.write(frame[..., [2, 1, 0, 3]], time)
    assert_same(decoded("a.mkv", (33, 47, 4), "rgba"), np.stack(frames))
    read = list(spate.frames("a.mkv", **ON_HOST))
    assert_same(np.stack(read), np.stack(frames))
    assert [frame.time for frame in read] == [0, 0.013, 2]


@pytest.mark.parametrize(("name", "dtype"), [("a.mp4", np.uint8), ("a.y4m", np.uint16)])
def test_transparency_is_not_lost_unasked(name, dtype):
    frame = np.full((32, 48, 4), np.iinfo(dtype).max, dtype)
    with pytest.raises(ValueError, match="background="), spate.Writer(name, 25) as writer:
        writer.write(frame)
        frame[-1, -1, 3] -= 1
        writer.write(frame)
    assert frame[-1, -1, 3] < frame.max() and not list(Path().iterdir())


def test_a_background_or_a_codec_flattens():
    frame = np.full((32, 48, 4), (0, 0, 200, 51), np.uint8)
    with spate.Writer("a.mp4", 25, format="bgra", background=(0, 100, 250)) as writer:
        writer.write(frame)
    assert np.abs(decoded("a.mp4", (32, 48, 3)) - np.array([40, 80, 200])).max() <= 3
    with (
        pytest.warns(UserWarning, match="black"),
        spate.Writer("b.mp4", 25, codec="h264") as writer,
    ):
        writer.write(frame)
    assert np.abs(decoded("b.mp4", (32, 48, 3)) - np.array([0, 0, 40])).max() <= 3
    with pytest.raises(ValueError, match="background"):
        spate.Writer("c.mp4", 25, background="nope")


def test_a_writer_that_fails_leaves_nothing():
    with pytest.raises(ValueError, match="the first was"), spate.Writer("a.mp4", 25) as writer:
        writer.write(picture(30, 40))
        writer.write(picture(20, 20))
    with pytest.raises(ValueError, match="no frame"), spate.Writer("b.mp4", 25):
        pass
    with pytest.raises(ValueError, match="must end in"):
        spate.Writer("c.png", 25)
    with pytest.raises(ValueError, match="webm"):
        spate.Writer("d.webm", 25, codec="h264")
    assert not list(Path().iterdir())


def test_a_chain_of_text_makes_only_its_result(clip, monkeypatch):
    """With a GPU, any other array would be a trip through the host."""
    video, made = spate.frames(clip, "blur ! sobel", **ON_HOST), []
    monkeypatch.setattr(_arrays.NUMPY, "empty", lambda *kind: made.append(kind) or np.empty(*kind))
    next(video)
    assert made == [((64, 96), "uint8")]


def test_interlaced_video_says_why_it_is_deinterlaced():
    ffmpeg("-f lavfi -i testsrc2=96x64:d=0.2 -vf setfield=tff -flags +ilme+ildct a.mp4")
    with pytest.warns(UserWarning, match="deinterlaced, since an array holds no fields"):
        assert len(list(spate.frames("a.mp4"))) == 5


@pytest.mark.parametrize("name", ["a.mkv", "a.mov"])
@pytest.mark.parametrize(("channels", "form"), [(1, "gray16le"), (3, "rgb48le"), (4, "rgba64le")])
@pytest.mark.filterwarnings("error")
def test_16_bits_are_kept(name, channels, form):
    frame = np.random.default_rng(0).integers(0, 65536, (33, 47, channels), np.uint16)
    with spate.Writer(name, 25) as writer:
        writer.write(frame)
    assert np.array_equal(decoded(name, (), form).view("<u2"), frame.ravel())


@pytest.mark.filterwarnings("error")
def test_depth_is_not_lost_unasked():
    frame = np.full((96, 64), 512 << 6, np.uint16)
    for name, options in ("a.mp4", {}), ("a.webm", {}), ("a.mkv", {"quality": 50}):
        with pytest.raises(ValueError, match="16 bits"), spate.Writer(name, 25, **options) as out:
            out.write(frame)
    assert not list(Path().iterdir())
    ten_bits = {"format": "p010"}
    for name, options in ("a.mp4", {"codec": "hevc"}), ("b.mp4", ten_bits), ("c.webm", ten_bits):
        with spate.Writer(name, 25, **options) as writer:
            writer.write(frame)
        assert probe(name, "stream=pix_fmt") == ["yuv420p10le"]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Its frames come at uneven times, its pixels are wide, and its sound has no loss."""
    path = tmp_path_factory.mktemp("video") / "film.mkv"
    video = r"testsrc2=96x64:r=10:d=3,select='not(between(n\,3\,8))',setsar=2"
    sound = "anoisesrc=d=3.5:r=8000:seed=1:n=80"
    flags = "-vsync vfr -c:a pcm_s16le -metadata title=T"
    ffmpeg(f"-f lavfi -i {video} -f lavfi -i {sound} {flags} {path}")
    return path


def sound_of(path):
    ffmpeg(f"-i {path} -f s16le sound.raw")
    return np.fromfile("sound.raw", "<i2")


def test_a_source_gives_its_sound_times_and_tags(film):
    video = spate.frames(film, "sobel")
    with spate.Writer("a.mkv", source=video) as writer:
        for frame in video:
            writer.write(frame.array)
    assert np.array_equal(sound_of("a.mkv"), sound_of(film))
    for entries in "stream=sample_aspect_ratio,sample_rate", "format_tags=title":
        assert probe("a.mkv", entries) == probe(film, entries) != []
    assert [each.time for each in spate.frames("a.mkv")] == [
        each.time for each in spate.frames(film)
    ]


@pytest.mark.parametrize(("duration", "count"), [(1, 10), (None, 10), (None, 99)])
def test_sound_is_cut_with_the_frames(film, duration, count):
    video = spate.frames(film, start=1, duration=duration)
    with spate.Writer("a.mkv", source=video, audio="flac") as writer:
        for frame in list(video)[:count]:
            writer.write(frame)
    assert np.array_equal(sound_of("a.mkv"), sound_of(film)[8000 : 16000 if count == 10 else None])


@pytest.fixture(scope="module")
def angles(tmp_path_factory):
    """Three videos of their own sizes and rates, of which the last ends after 0.3 s."""
    path = tmp_path_factory.mktemp("video") / "angles.mkv"
    sources = "96x64:r=10:d=2", "64x48:r=5:d=2", "32x32:r=10:d=0.3"
    inputs = " ".join(f"-f lavfi -i testsrc2={each}" for each in sources)
    flags = "-map 0 -map 1 -map 2 -c:v ffv1 -pix_fmt bgr0 -metadata:s:1 title=Side"
    ffmpeg(f"{inputs} {flags} {path}")
    return path


def angle(path, index, shape):
    ffmpeg(f"-i {path} -map 0:{index} -vsync 0 -pix_fmt rgb24 raw.rgb")
    return np.fromfile("raw.rgb", np.uint8).reshape(-1, *shape, 3)


def test_further_videos_go_through_the_sources_chain(angles):
    video = spate.frames(angles, np.invert, **ON_HOST)
    with spate.Writer("a.mkv", source=video, further_videos=True, codec="ffv1") as writer:
        for frame in video:
            writer.write(frame)
    for index, shape in enumerate([(64, 96), (48, 64), (32, 32)]):
        assert_same(angle("a.mkv", index, shape), ~angle(angles, index, shape))
    for entries in "stream_tags=title", "packet=pts_time":
        assert sorted(probe("a.mkv", entries)) == sorted(probe(angles, entries)) != []
    assert not list(Path().glob(".*"))


def test_further_videos_are_cut_with_the_frames(angles):
    video = spate.frames(angles, "convert flip=vertical", start=1, **ON_HOST)
    with spate.Writer("a.mkv", source=video, further_videos=True, codec="ffv1") as writer:
        for frame in list(video)[:6]:
            writer.write(frame.array)
    assert probe("a.mkv", "stream=width") == ["96", "64"]
    assert_same(angle("a.mkv", 1, (48, 64)), angle(angles, 1, (48, 64))[5:8, ::-1])


def test_a_further_video_that_the_chain_refuses_can_be_let_go(angles):
    video = spate.frames(angles, "convert crop-left=80", **ON_HOST)
    writer = spate.Writer("a.mp4", source=video, further_videos=True)
    with pytest.raises(ValueError) as failure, writer:
        writer.write(next(video))
    assert "stream 1" in failure.value.__notes__[0] and not list(Path().iterdir())
    with spate.Writer("a.mp4", source=video, strip_metadata=True) as writer:
        writer.write(next(video))
    assert probe("a.mp4", "stream=width") == ["16"]


def test_frames_that_are_redacted_leave_no_other_view(angles):
    def redact(path, **options):
        video = spate.frames(path, **ON_HOST)
        with spate.Writer("a.mkv", source=video, codec="ffv1", **options) as writer:
            for frame in video:
                frame.array[:] = 0
                writer.write(frame)

    with pytest.raises(ValueError, match=r"stream 1 is a further video.*further_videos=False"):
        redact(angles)
    assert not list(Path().iterdir())
    redact(angles, further_videos=False)
    assert probe("a.mkv", "stream=width") == ["96"] and not angle("a.mkv", 0, (64, 96)).any()

    ffmpeg(f"-i {angles} -map 0:0 -frames 1 cover.png")
    ffmpeg(f"-i {angles} -map 0:0 -c copy -attach cover.png -metadata:s:t mimetype=image/png b.mkv")
    with pytest.warns(UserWarning, match="cover picture"):
        redact("b.mkv")
    assert probe("a.mkv", "stream=width") == ["96"]


def test_skipped_frames_do_not_shift_the_picture_against_the_sound(film):
    def skip(write):
        video = spate.frames(film, **ON_HOST)
        with spate.Writer("a.mkv", source=video) as writer:
            for frame in itertools.islice(video, 5, None):
                write(writer, frame)

    with pytest.raises(ValueError, match="out of step"):
        skip(lambda writer, frame: writer.write(frame.array))
    assert not list(Path().iterdir())
    skip(lambda writer, frame: writer.write(frame.array, frame.time))
    assert np.array_equal(sound_of("a.mkv"), sound_of(film))

    video = spate.frames(film, **ON_HOST)
    with spate.Writer("a.mkv", source=video) as writer:
        while batch := list(itertools.islice(video, 8)):
            for frame in batch:
                writer.write(frame.array)
    assert np.array_equal(sound_of("a.mkv"), sound_of(film))


def test_a_source_in_another_order_is_not_written_as_rgb(film):
    video = spate.frames(film, pixel_format="bgr", **ON_HOST)
    with pytest.raises(ValueError, match="give format='bgr'"):
        spate.Writer("a.mkv", source=video)
    with spate.Writer("a.mkv", source=video, format="bgr", codec="ffv1") as writer:
        writer.write(next(video))
    assert_same(*(next(spate.frames(path, **ON_HOST)).array for path in ("a.mkv", film)))


def test_a_message_names_the_keyword_for_sound():
    ffmpeg("-f lavfi -i testsrc2=32x32:d=0.1 -f lavfi -i sine=d=0.1 -c:a pcm_s16le in.mov")
    video = spate.frames("in.mov", **ON_HOST)
    with spate.Writer("a.mp4", source=video) as writer, pytest.warns(match="; audio= may be"):
        writer.write(next(video))


def test_wrong_sources(film):
    with pytest.raises(TypeError, match="fps or source"):
        spate.Writer("a.mp4")
    with pytest.raises(TypeError, match="frames"):
        spate.Writer("a.mp4", source=film)
    with pytest.raises(ValueError, match="without source"):
        spate.Writer("a.mp4", 25, audio="aac")
    with pytest.raises((OSError, ValueError), match="input"):
        spate.Writer(film, source=spate.frames(film))
