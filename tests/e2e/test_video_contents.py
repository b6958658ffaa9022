"""What a video carries beside its frames, and what its frames' numbers mean."""

import re
from pathlib import Path

import numpy as np
import pytest
from clips import (
    HLG,
    PQ,
    X264,
    copy,
    decoded,
    failure,
    ffmpeg,
    flat,
    pattern,
    pixels,
    probe,
    samples,
    streams,
    tags,
    times,
    tone,
)
from PIL import Image

from support import load, run, spate

CONTAINERS = ["mp4", "mov", "mkv", "webm"]
TO_SRGB = "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=709:t=iec61966-2-1,format=gbrp"


def rich_clip(extension):
    text = "srt" if extension == "mkv" else "mov_text"
    Path("a.srt").write_text("1\n00:00:00,500 --> 00:00:01,250\nHello, wörld\n")
    Path("meta").write_text(
        ';FFMETADATA1\ntitle=My Take\ncomment=a\\=b "c"\ncreation_time=2020-01-02T03:04:05Z\n'
        "location=+48.8500+002.2500/\n"
        "[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=800\ntitle=One\n"
        "[CHAPTER]\nTIMEBASE=1/1000\nSTART=800\nEND=2000\ntitle=Two\n"
    )
    return ffmpeg(
        f"{pattern(2)} {tone(2)} -i a.srt -i meta -map 0 -map 1 -map 1 -map 2 -map_metadata 3"
        f" {X264} -vf setsar=4/3 -c:a aac -timecode 01:02:03:04 -metadata:s:a:0 language=fra"
        " -metadata:s:a:1 language=deu -metadata:s:s language=spa -disposition:a:0 0"
        f" -disposition:a:1 default -c:s {text} in.{extension}"
    )


def timecode(path):
    found = probe(path)
    return next(
        tags(o)["timecode"] for o in (found["format"], *found["streams"]) if "timecode" in tags(o)
    )


def subtitles(path):
    return run(
        "ffmpeg", "-v", "error", "-copyts", "-i", path, "-map", "0:s", "-f", "srt", "-"
    ).stdout


@pytest.mark.parametrize("out", CONTAINERS)
@pytest.mark.parametrize("source", ["mp4", "mkv"])
def test_tracks_tags_and_chapters_are_kept(source, out):
    clip, out = rich_clip(source), f"out.{out}"
    assert copy(clip, out)["warnings"] == []
    before, after = probe(clip), probe(out)
    for key in "title", "comment", "creation_time", "location":
        assert tags(after["format"])[key] == tags(before["format"])[key]
    sounds = [(tags(s)["language"], s["disposition"]["default"]) for s in streams(out, "audio")]
    assert sounds == [("fra", 0), ("deu", 1)]
    assert [tags(chapter)["title"] for chapter in after["chapters"]] == ["One", "Two"]
    assert float(after["chapters"][1]["start_time"]) == pytest.approx(0.8, abs=0.03)
    assert streams(out)[0]["sample_aspect_ratio"] == "4:3" and timecode(out) == "01:02:03:04"
    assert (
        subtitles(out) == subtitles(clip) and tags(streams(out, "subtitle")[0])["language"] == "spa"
    )


def test_an_excerpt_moves_chapters_subtitles_and_timecode():
    copy(rich_clip("mp4"), "out.mkv", "--start", 1, "--duration", 0.6)
    assert timecode("out.mkv") == "01:02:04:04"
    assert "00:00:00,000 --> 00:00:00,250" in subtitles("out.mkv")
    (chapter,) = probe("out.mkv")["chapters"]
    assert (tags(chapter)["title"], float(chapter["end_time"])) == ("Two", 0.6)


def test_what_is_not_kept_is_named_or_was_asked_for():
    clip = rich_clip("mkv")
    said = " ".join(copy(clip, "out.y4m")["warnings"]).lower()
    assert all(word in said for word in ("title", "chapters", "timecode", "aac", "subrip"))
    copy(clip, "bare.mp4", "--strip-metadata")
    assert not {"title", "location", "creation_time"} & set(tags(probe("bare.mp4")["format"]))


@pytest.mark.parametrize("out", ["out.mp4", "out.mov", "out.mkv"])
def test_a_phones_own_tags_and_a_cover(out):
    cover = ffmpeg(f"{pattern()} -frames 1 cover.png")
    clip = ffmpeg(
        f"{pattern(0.2)} {X264} -attach {cover} -metadata:s:t mimetype=image/png -metadata title=T"
        " -metadata com.apple.quicktime.model=iPhone"
        " -metadata creation_time=2020-01-02T03:04:05Z in.mkv"
    )
    assert copy(clip, out)["warnings"] == []
    found = tags(probe(out)["format"])
    assert (found["com.apple.quicktime.model"], found["title"]) == ("iPhone", "T")
    assert found["creation_time"] == "2020-01-02T03:04:05.000000Z"
    assert decoded(out, "", "-map 0:v:1 -c copy -f image2pipe") == cover.read_bytes()
    assert np.array_equal(times(out), times(clip))
    if out != "out.mkv":
        assert run("exiftool", "-s3", "-Title", "-Warning", out).stdout == "T\n"
        assert (
            int(run("exiftool", "-s3", "-CoverArt", out).stdout.split()[2]) == cover.stat().st_size
        )


@pytest.mark.parametrize(("kind", "out"), [("png", "out.mp4"), ("webp", "out.mkv")])
def test_a_cover_does_not_show_what_the_filter_hid(kind, out):
    cover = ffmpeg(f"{pattern()} -frames 1 cover.{kind}")
    attached = f"-attach {cover} -metadata:s:t mimetype=image/{kind}"
    clip = ffmpeg(f"{pattern(0.1)} {X264} {attached} in.mkv")
    pixelate = "run videoscale!video/x-raw,width=8,height=8!videoscale!video/x-raw,width=64"
    hiding = "blur", "convert --crop-left 8", "convert --size 8x8", pixelate
    for command in *hiding, "levels", "convert --size 64x":
        is_kept = command not in hiding
        said = spate(*command.split(), clip, out, "--overwrite").stderr
        assert (cover.read_bytes() in Path(out).read_bytes()) == is_kept
        assert ("could show what the filter hid" in said) != is_kept


def append_to(clip, parents, added):
    """The parents are each the last of their type, in a file that ends with its moov."""
    data = bytearray(clip.read_bytes())
    for kind in parents:
        at = data.rindex(kind) - 4
        size = int.from_bytes(data[at : at + 4], "big")
        data[at : at + 4] = (size + len(added)).to_bytes(4, "big")
    clip.write_bytes(data[: at + size] + added + data[at + size :])


@pytest.mark.parametrize("out", ["out.mp4", "out.mov"])
def test_a_cameras_user_data_and_an_editors_xmp(out):
    clip = ffmpeg(f"{pattern(0.2)} {X264} in.mp4")
    place = box(b"\xa9xyz", b"\0\x12\x15\xc7+48.8500+002.2500/")
    thumbnail = box(b"CNTH", b"\xff\xd8\xff\xdb old pixels")
    append_to(clip, [b"moov", b"udta"], place + box(b"FIRM", b"HD9.01") + thumbnail)
    run("exiftool", "-XMP:Subject=Paris", "-overwrite_original", clip)

    def found():
        names = "-UserData:GPSCoordinates", "-FirmwareVersion", "-XMP:Subject", "-Warning"
        return run("exiftool", "-a", "-n", "-s3", *names, out).stdout.splitlines()

    (said,) = copy(clip, out)["warnings"]
    assert "(CNTH) is left out" in said and b"old pixels" not in Path(out).read_bytes()
    assert found() == ["48.85 2.25", "HD9.01", "Paris"]
    assert np.array_equal(times(out), times(clip))
    assert "(CNTH, XMP_)" in copy(clip, out, "--start", "0.1")["warnings"][0]
    assert copy(clip, out, "--strip-metadata")["warnings"] == [] == found()
    assert "cannot hold its user data (FIRM, CNTH, XMP_)" in copy(clip, "o.mkv")["warnings"][0]


@pytest.mark.parametrize("more", ["", "-metadata media_type=10"], ids=["plain", "free-form"])
def test_itunes_tags_that_ffmpeg_does_not_read(more):
    clip = ffmpeg(f"{pattern(0.1)} {X264} -metadata title=Take {more} in.mp4")
    tempo = box(b"tmpo", box(b"data", b"\0\0\0\x15\0\0\0\0\0\x78"))
    movement = box(b"\xa9mvn", box(b"data", b"\0\0\0\1\0\0\0\0Largo"))
    append_to(clip, [b"moov", b"udta", b"meta", b"ilst"], tempo + movement)
    names = "-ItemList:Title", "-BeatsPerMinute", "-MovementName", "-Warning"
    for out in "out.mp4", "out.mov":
        assert copy(clip, out)["warnings"] == [] and np.array_equal(times(out), times(clip))
        assert run("exiftool", "-a", "-s3", *names, out).stdout.split() == ["Take", "120", "Largo"]
    assert "cannot hold its user data (tmpo, ©mvn)" in copy(clip, "out.mkv")["warnings"][0]
    assert copy(clip, "out.mp4", "--strip-metadata") and b"tmpo" not in Path("out.mp4").read_bytes()


@pytest.mark.parametrize(("rate", "out"), [(25, "out.mkv"), (50, "out.mp4")])
def test_an_avchd_cameras_date_and_timecode(rate, out):
    clip = ffmpeg(f"{pattern(3, rate=rate)} {X264} -g {rate} -bf 0 -x264-params aud=1 a.h264")
    delimiter = b"\0\0\0\1\x09\x10"  # of a key frame
    signature = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
    data = b""
    for second, group in enumerate(clip.read_bytes().split(delimiter)[1:]):
        packs = f"04 13 13 0{second} 00 00 18 27 20 19 04 19 24 22 24 0{second} 70 ff 4b 1f 11"
        sei = b"\6\5\x29" + signature + bytes.fromhex(packs) + b"\x80"
        escaped = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", sei)
        data += delimiter + b"\0\0\1" + escaped + group
    clip.write_bytes(data)
    clip = ffmpeg(f"-r {rate} -i a.h264 -c copy in.mts")
    assert run("exiftool", "-s3", "-DateTimeOriginal", clip).stdout == "2019:04:24 22:24:00-03:30\n"
    for start in 0, 2:
        (said,) = copy(clip, out, "--start", str(start))["warnings"]
        assert "the exposure" in said and timecode(out) == f"00:00:0{start}:{13 * rate // 25}"
        assert tags(probe(out)["format"])["creation_time"].startswith("2019-04-25T01:54:00")
    assert copy(clip, out, "--strip-metadata")["warnings"] == []
    assert "creation_time" not in tags(probe(out)["format"])


def test_a_spatial_videos_other_eye_is_not_lost():
    clip = ffmpeg(f"{pattern(0.1)} -c:v libx265 -preset ultrafast -tag:v hvc1 in.mov")
    parents = b"moov trak mdia minf stbl stsd hvc1".split()
    append_to(clip, parents, box(b"lhvC", b"\1\xf0\0\xfc\xcb\0"))
    assert "other eye" in failure("blur", clip, "out.mov")
    assert copy(clip, "out.mov", "--strip-metadata")["frames"] == len(times(clip))


SOURCES = {
    "709": "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p -c:v ffv1 a.mkv",
    "untagged": "-pix_fmt yuv420p -c:v ffv1 a.mkv",
    "full": "-c:v mjpeg -q:v 1 -pix_fmt yuvj422p a.avi",
    "rgb": "-c:v png -pix_fmt rgb24 a.mov",
    "prores": "-vf scale=out_color_matrix=bt709 -colorspace bt709 -c:v prores a.mov",
}


@pytest.mark.parametrize("source", SOURCES)
def test_ffmpeg_reads_the_same_colours_back(source):
    halves = f"{flat('0x2f9f4f')} {flat('0x1e1e1e')} -filter_complex hstack"
    ffmpeg(f"{halves} -c:v png halves.mov")
    clip = ffmpeg(f"-i halves.mov {SOURCES[source]}")
    expected = pixels(clip, (192, 64))[0, 32, [40, 150]]
    for out, *flags in [
        ["o.mp4"],
        ["o.webm"],
        ["o.y4m"],
        ["o.png"],
        ["o.webm", "--codec", "vp9"],
        ["o.mov", "--codec", "prores422"],
        ["o.mov", "--codec", "png"],
    ]:
        copy(clip, out, *flags)
        assert abs(pixels(out, (192, 64))[0, 32, [40, 150]] - expected).max() <= 3, (out, flags)
    spate("key", clip, "k.mp4", "--key-color", "#2f9f4f", "--background-color", "#e65a3c")
    keyed = pixels("k.mp4", (192, 64))[0, 32, [40, 150], :3]
    assert abs(keyed - [[230, 90, 60], expected[1, :3]]).max() <= 3


@pytest.mark.parametrize("source", ["prores", "full", "rgb"])
def test_an_mp4_plays_everywhere(source):
    clip = ffmpeg(f"-f lavfi -i testsrc=s=98x65:d=0.2 {SOURCES[source]}")
    assert "98x66" in " ".join(copy(clip, "out.mp4")["warnings"])
    (video,) = streams("out.mp4")
    assert (video["pix_fmt"], video["codec_name"], video["width"]) == ("yuv420p", "h264", 98)
    assert video["level"] <= 21
    data = Path("out.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def screen_clip(name="in.mov", codec="-c:v png -pix_fmt rgb24"):
    subject = flat("0xc83228", size="32x32")
    return ffmpeg(
        f"{flat('0x00b140')} {subject} -filter_complex overlay=32:16:format=rgb {codec} {name}"
    )


@pytest.mark.parametrize(
    ("out", "codec", "flags"),
    [
        ("o.mov", "png", ()),
        ("o.mkv", "ffv1", ()),
        ("o.webm", "vp9", ()),
        ("o.mov", "prores4444", ("--codec", "prores4444")),
        ("o.mp4", "h264", ()),
        ("o.mov", "prores422", ("--codec", "prores422")),
    ],
)
def test_alpha_is_kept_wherever_it_can_be_and_otherwise_flattened(out, codec, flags):
    screen = screen_clip()
    # Blue lies under the transparent part, and must never show.
    Image.fromarray(np.full((64, 96, 4), (0, 0, 255, 0), np.uint8)).save("clear.png")
    cutout = Image.open("clear.png")
    cutout.paste((200, 50, 40, 255), (32, 16, 64, 48))
    cutout.save("cutout.png")
    prores = ffmpeg("-i cutout.png -c:v prores_ks -pix_fmt yuva444p10 cutout.mov")
    holds = codec in ("png", "ffv1", "vp9", "prores4444")
    for command in ("key", screen), ("run", "spatechromakey", screen), ("run", "identity", prores):
        done = spate(*command, out, "--overwrite", *flags)
        frame = pixels(out, decoder="-c:v libvpx-vp9" if codec == "vp9" else "")[0]
        assert abs(frame[32, 48] - (200, 50, 40, 255)).max() <= 4
        assert frame[4, 4, 3] <= 1 if holds else frame[4, 4, :3].max() <= 3
        assert ("black" in done.stderr) != holds
    if holds:
        spate("levels", out, "again.mov")
        assert pixels("again.mov")[0, [4, 32], [4, 48], 3].round(-1).tolist() == [0, 260]


def test_a_background_keeps_its_shape_behind_wide_pixels():
    clip = ffmpeg(f"{flat('0x00b140')} -vf setsar=2 -c:v png in.mov")
    back = Image.new("RGB", (96, 96))
    back.paste("white", (40, 40, 56, 56))
    back.save("back.png")
    spate("key", clip, "out.png", "--background-image", "back.png")
    white = load("out.png")[..., 0] > 127
    assert (white.sum(0).max(), white.sum(1).max()) == (32, 16)


@pytest.mark.parametrize("out", [".tif", ".exr", ".png", ".jpg", ".webp"])
def test_numbered_pictures_keep_their_pixel_aspect(out):
    clip = ffmpeg(f"{pattern(0.08)} -vf setsar=32/27 {X264} in.mp4")
    assert not any("aspect" in line for line in copy(clip, f"f%d{out}")["warnings"])
    if out != ".webp":  # where it is in the EXIF, which FFmpeg does not read
        assert streams(f"f1{out}")[0]["sample_aspect_ratio"] == "32:27"
    copy(f"f%d{out}", "back.mp4")
    assert streams("back.mp4")[0]["sample_aspect_ratio"] == "32:27"


def test_a_pixel_aspect_that_only_later_frames_state():
    parts = (
        ffmpeg(f"{pattern(0.2)} {X264} -vf setsar={sar} a.h264").read_bytes() for sar in (0, 2)
    )
    Path("in.h264").write_bytes(b"".join(parts))
    assert copy("in.h264", "o.mp4")["width"] == 192


def with_captions(name, frames=30):
    """H.264 in which frames from the third on have a pair of letters, and padding."""
    clip = ffmpeg(f"{pattern(frames / 30, rate=30)} {X264} -g 1 -x264-params aud=1 a.h264")
    delimiter = b"\0\0\0\1\x09\x10"
    commands = [b"\x94\x25", b"\x94\xad", *[b"\xc1\xc2", b"\x43\xc4"] * 8, b"\x94\xad"]
    units = []
    for unit, pair in zip(
        clip.read_bytes().split(delimiter)[1:],
        [None] * 2 + commands + [b"\x80\x80"] * frames,
        strict=False,
    ):
        data = b"\xb5\0\x31GA94\3\x54\xff\xfc" + (pair or b"") + b"\xfa\0\0" * 19 + b"\xff"
        sei = b"\0\0\1\6\4" + bytes([len(data)]) + data + b"\x80"
        units.append(delimiter + (sei if pair else b"") + unit)
    Path("a.h264").write_bytes(b"".join(units))
    return ffmpeg(f"-r 30 -i a.h264 -c copy {name}")


def caption_bytes(path):
    return decoded(f"movie={path}[out0+subcc]", "-f lavfi", "-map 0:s -c copy -f data")


@pytest.mark.parametrize("out", ["h264.mp4", "hevc.mkv"])
def test_closed_captions_within_frames(out):
    clip = with_captions("in.mp4")
    assert copy(clip, out, "--codec", Path(out).stem)["warnings"] == []
    assert caption_bytes(out) == caption_bytes(clip) and len(caption_bytes(out)) == 28 * 60
    assert np.allclose(times(out), times(clip), atol=1e-3)


def test_closed_captions_outlive_dropped_frames_or_stop_the_command():
    clip = with_captions("in.mp4")
    spate("run", "videorate ! video/x-raw,framerate=10/1", clip, "o.mp4")
    letters = b"\xfc\xc1\xc2\xfc\x43\xc4" * 8
    assert letters in caption_bytes("o.mp4").replace(b"\xfa\0\0", b"")
    assert "closed captions" in spate("levels", clip, "o.webm", check=False).stderr
    assert not Path("o.webm").exists()
    copy(clip, "o.webm", "--strip-metadata")
    copy(clip, "o.webm", "--start", 0.8)  # where there is only padding


MASTERING = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"


@pytest.mark.parametrize("out", ["o.mp4", "o.mkv", "o.webm", "o.mov"])
def test_hdr_keeps_its_depth_and_mastering_data(out):
    params = f"log-level=none:master-display={MASTERING}:max-cll=900,300"
    clip = ffmpeg(
        f"{pattern(0.2)} -pix_fmt yuv420p10 {PQ} -c:v libx265 -x265-params {params} in.mp4"
    )
    spate("levels", clip, out)
    (video,) = streams(out)
    assert (video["pix_fmt"], video["color_transfer"]) == ("yuv420p10le", "smpte2084")
    assert (video["color_primaries"], video["color_space"]) == ("bt2020", "bt2020nc")
    first = probe(out, "-show_frames")["frames"][0]
    side = {}
    for each in video.get("side_data_list", []) + first.get("side_data_list", []):
        side |= each
    assert (side["max_content"], side["max_average"]) == (900, 300)
    assert np.divide(*map(int, side["max_luminance"].split("/"))) == 1000


@pytest.mark.parametrize(("transfer", "tags_"), [("arib-std-b67", HLG), ("smpte2084", PQ)])
def test_stills_and_named_colours_join_an_hdr_video(transfer, tags_):
    to_hdr = f"zscale=tin=iec61966-2-1:pin=709:t={transfer}:p=2020:m=2020_ncl:r=tv:npl=203"
    clip = ffmpeg(
        f"-i {screen_clip()} -vf format=gbrp,{to_hdr},format=yuv420p10 {tags_}"
        " -c:v libx264 -qp 1 hdr.mov"
    )
    key = ("key", clip, "--key-color", "#00b140")
    Image.new("RGB", (8, 8), (230, 90, 60)).save("back.png")
    for option in ("--background-image", "back.png"), ("--background-color", "#e65a3c"):
        spate(*key, "out.mp4", "--overwrite", "--quality", 90, *option)
        shown = pixels("out.mp4", filters=TO_SRGB)[0, [4, 32], [4, 48], :3]
        assert abs(shown - [(230, 90, 60), (200, 50, 40)]).max() <= 5
    spate(*key, "out.mov")
    assert streams("out.mov")[0]["color_transfer"] == transfer
    assert abs(pixels("out.mov", filters=TO_SRGB)[0, 32, 48, :3] - (200, 50, 40)).max() <= 5
    spate(*key, "out.png")
    assert abs(load("out.png")[32, 48] / 257 - (40, 50, 200, 255)).max() <= 5


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_fields_stay_apart_and_in_order(order):
    rows = np.zeros((64, 96, 3), np.uint8)
    rows[::2], rows[1::2] = (200, 60, 40), (40, 60, 200)
    Image.fromarray(rows).save("rows.png")
    fields = f"-vf setfield={order},scale=interl=1,format=yuv420p -flags +ildct+ilme"
    clip = ffmpeg(f"-loop 1 -i rows.png -t 0.2 {fields} -c:v libx264 -qp 1 in.mp4")
    for out, *flags in ["o.mp4"], ["o.mov", "--codec", "prores422"], ["o.mkv", "--codec", "ffv1"]:
        spate("key", clip, out, "--method", "set", "--background-color", "black", *flags)
        first = probe(out, "-show_frames")["frames"][0]
        assert (first["interlaced_frame"], first["top_field_first"]) == (1, order == "tff")
        assert abs(pixels(out, filters="scale=interl=1,format=gbrp")[0, ..., :3] - rows).max() <= 8
    assert "deinterlaced" in spate("run", "videoflip method=clockwise", clip, "turned.mp4").stderr
    assert streams("turned.mp4")[0]["field_order"] == "progressive"
    assert "deinterlaced" in copy(clip, "o.png")["warnings"][0]
    for chain, moves in ("mirror", True), ("videobalance hue=0.1 ! queue ! alpha", False):
        assert ("deinterlaced" in spate("run", chain, clip, "c.mp4", "--overwrite").stderr) == moves
        assert (streams("c.mp4")[0]["field_order"] == "progressive") == moves
    line = copy(clip, "o.webm")
    assert "deinterlaced" in line["warnings"][0] and line["frames"] == 5


def box(name, *parts):
    return (8 + sum(map(len, parts))).to_bytes(4, "big") + name + b"".join(parts)


@pytest.mark.parametrize("out", ["o.mov", "o.mkv"])
def test_a_tracks_own_keys_are_kept(out):
    whole = ffmpeg(f"{pattern(0.2)} {X264} in.mov").read_bytes()
    start = whole.rindex(b"moov") + 4
    track = whole.index(b"trak", start) - 4
    end = track + int.from_bytes(whole[track : track + 4], "big")
    keys = box(b"keys", bytes(7), b"\2", box(b"mdta", b"lens_model"), box(b"mdta", b"focal_length"))
    lens = box(b"\0\0\0\1", box(b"data", b"\0\0\0\1", bytes(4), b"back camera"))
    focal = box(b"\0\0\0\2", box(b"data", b"\0\0\0\x15", bytes(4), b"\1\4"))
    grown = box(b"trak", whole[track + 8 : end], box(b"meta", keys, box(b"ilst", lens, focal)))
    Path("in.mov").write_bytes(
        whole[: start - 8] + box(b"moov", whole[start:track], grown, whole[end:])
    )
    assert copy("in.mov", out)["warnings"] == []
    kept = tags(probe(out)["format"])
    assert (kept["lens_model"], kept["focal_length"]) == ("back camera", "260")
    assert out == "o.mkv" or box(b"meta", keys, box(b"ilst", lens, focal)) in Path(out).read_bytes()


@pytest.mark.parametrize("source", ["in.mp4", "in.png"])
def test_a_chain_that_drops_the_end_fails(source):
    ffmpeg(f"{pattern(0.04)} {source}")
    done = spate("run", "queue ! valve drop=true ! queue", source, f"o{source[2:]}", check=False)
    assert done.returncode == 1 and "valve drops the end of the stream" in done.stderr


def planes(path, layout, decoder=""):
    data = decoded(path, decoder, f"-map 0:v:0 -pix_fmt {layout} -f rawvideo")
    return np.frombuffer(data, np.uint16 if "p1" in layout else np.uint8).astype(int)


@pytest.mark.parametrize("tagged", ["-colorspace bt709", "-colorspace bt2020nc -color_range pc"])
def test_deep_yuv_with_alpha_has_the_right_colours_and_returns_unchanged(tagged):
    image = np.random.default_rng(0).integers(20, 236, (9, 21, 4), np.uint8)
    Image.fromarray(image).save("in.png")
    matrix, full = tagged.split()[1].removesuffix("nc"), "pc" in tagged
    scale = f"scale=out_color_matrix={matrix}:out_range={'pc' if full else 'tv'}"
    clip = ffmpeg(f"-i in.png -vf {scale} -pix_fmt yuva444p10 {tagged} -c:v ffv1 in.mkv")
    spate("convert", clip, "o.png", "--flip", "vertical")
    assert abs(load("o.png")[::-1, :, [2, 1, 0, 3]] / 257 - image).max() <= 1.5
    spate("convert", clip, "o.mov", "--flip", "vertical")
    before, after = (planes(each, "yuva444p10").reshape(4, 9, 21) for each in (clip, "o.mov"))
    assert abs(after[3, ::-1] - before[3]).max() <= 1
    clip = ffmpeg(f"-i in.png -vf {scale} -pix_fmt yuv444p10 {tagged} -c:v ffv1 in.mkv")
    spate("convert", clip, "o.mkv", "--flip", "vertical", "--codec", "ffv1")
    before, after = (planes(each, "yuv444p10").reshape(3, 9, 21) for each in (clip, "o.mkv"))
    assert np.array_equal(after[:, ::-1], before)


def test_vp9_with_alpha_keeps_its_chroma():
    source = f"{pattern(0.1, '98x64')} -vf format=yuva420p,lutyuv=a=128,scale=97:63"
    clip = ffmpeg(f"{source} -c:v libvpx-vp9 -lossless 1 -deadline realtime in.webm")
    spate("levels", clip, "o.webm", "--quality", 100)
    before, after = (planes(each, "yuva420p", "-c:v libvpx-vp9") for each in (clip, "o.webm"))
    assert abs(after - before).reshape(3, -1)[:, 97 * 63 :].mean() < 1


def test_another_matrix_keeps_10_bits():
    ramp = "nullsrc=s=512x16:d=0.04,format=yuv420p10,geq=lum=X+200:cb=512:cr=512"
    clip = ffmpeg(f"-f lavfi -i {ramp} -colorspace bt470bg -c:v ffv1 in.mkv")
    spate("convert", clip, "o.mkv", "--matrix", "bt709", "--codec", "ffv1")
    assert abs(planes("o.mkv", "yuv420p10")[:512] - np.arange(200, 712)).max() <= 1


def find_box(path, kind, after):
    """The first box of a kind that follows some bytes in a file's moov."""
    data = Path(path).read_bytes()
    at = data.index(kind, data.index(after, data.index(b"moov"))) - 4
    return data[at : at + int.from_bytes(data[at : at + 4], "big")]


def packets(path, stream):
    shown = "-show_data_hash", "md5", "-show_entries", "packet=pts_time,data_hash"
    found = probe(path, "-select_streams", stream, *shown)["packets"]
    return [(float(each["pts_time"]), each["data_hash"]) for each in found]


@pytest.mark.parametrize(("tag", "out"), [("gpmd", "o.mov"), ("mebx", "o.mov"), ("djmd", "o.mp4")])
def test_a_cameras_data_track_is_kept(tag, out):
    Path("a.srt").write_text(
        "1\n00:00:00,000 --> 00:00:00,400\nDEVC\n\n2\n00:00:00,400 --> 00:00:01,000\nGPS\n"
    )
    data = ffmpeg(f"{pattern()} -i a.srt {X264} -c:s mov_text in.mp4").read_bytes()
    Path("in.mp4").write_bytes(data.replace(b"sbtl", b"meta").replace(b"tx3g", tag.encode()))
    assert copy("in.mp4", out)["warnings"] == []
    assert streams(out, "data")[0]["codec_tag_string"] == tag
    assert packets(out, "d")[:2] == packets("in.mp4", "d")[:2] and len(pixels(out)) == 25
    assert find_box(out, b"stsd", b"nmhd") == find_box("in.mp4", b"stsd", b"nmhd")
    result = Path(out).read_bytes()
    assert result[4:8] == b"ftyp" and result.index(b"moov") < result.index(b"mdat")
    copy("in.mp4", out, "--start", 0.6)
    assert packets(out, "d")[0] == (0, packets("in.mp4", "d")[1][1])
    assert "Matroska" in copy("in.mp4", "o.mkv")["warnings"][0]
    copy("in.mp4", out, "--strip-metadata")
    assert streams(out, "data") == []


def test_sound_that_ffmpeg_does_not_know_is_copied():
    data = ffmpeg(f"{pattern()} {tone()} {X264} -c:a aac in.mov").read_bytes()
    Path("in.mov").write_bytes(data.replace(b"mp4a", b"zzzz").replace(b"esds", b"conf"))
    assert copy("in.mov", "o.mov")["warnings"] == []
    assert packets("o.mov", "a") == packets("in.mov", "a")
    assert find_box("o.mov", b"stsd", b"smhd") == find_box("in.mov", b"stsd", b"smhd")


@pytest.mark.parametrize("codec", ["flac", "wavpack -sample_fmt fltp", "wavpack -sample_fmt s32p"])
def test_lossless_sound_stays_so_in_a_mov(codec):
    clip = ffmpeg(f"{pattern(0.2)} {tone(0.2)} {X264} -af volume=0.7 -c:a {codec} in.mkv")
    assert copy(clip, "o.mov")["warnings"] == []
    assert np.array_equal(samples("o.mov"), samples(clip))


def two_videos(name):
    second = f"-itsoffset 0.2 {pattern(0.6, '48x32', 10)}"
    mapped = "-map 0 -map 1 -map 2 -metadata:s:v:1 language=fra -fps_mode passthrough"
    return ffmpeg(f"{pattern()} {second} {tone()} {mapped} {X264} -c:a aac {name}")


@pytest.mark.parametrize(("source", "out"), [("mp4", "mp4"), ("mov", "webm"), ("mp4", "mkv")])
def test_a_second_video_is_filtered_too(source, out):
    clip, out = two_videos(f"in.{source}"), f"o.{out}"
    done = spate("run", "videoflip method=vertical-flip", clip, out)
    assert "warning" not in done.stderr and not list(Path().glob(".spate-*"))
    assert tags(streams(out)[1])["language"] == "fra" and len(streams(out, "audio")) == 1
    for stream in "v:0", "v:1":
        assert times(out, stream) == pytest.approx(times(clip, stream), abs=1e-3)
    before, after = (
        np.frombuffer(decoded(path, "", f"-map 0:v:1 -vf {turn} -pix_fmt gray -f rawvideo"), "u1")
        for path, turn in ((clip, "vflip"), (out, "null"))
    )
    assert abs(after.astype(int) - before).mean() < 3


def test_a_second_video_of_a_few_stills_does_not_lengthen_the_clip():
    stills = "-c:v mjpeg -bsf:v:1 setts=duration=if(N\\,1\\,DURATION) -fps_mode passthrough"
    clip = ffmpeg(f"{pattern(1.04)} {pattern(2, '48x32', 1)} -map 0 -map 1 {stills} in.mov")
    copy(clip, "o.mp4")
    assert float(streams(clip)[1]["duration"]) < 1.1 > float(probe("o.mp4")["format"]["duration"])


def test_a_second_video_is_keyed_too():
    green = flat("0x20c040")
    spate("key", ffmpeg(f"{green} {green} -map 0 -map 1 {X264} in.mp4"), "o.webm")
    assert max(decoded("o.webm", "-c:v libvpx-vp9", "-map 0:1 -vf alphaextract -f rawvideo")) <= 1
    clip = ffmpeg(f"{green} {flat('gray', size='48x32')} -map 0 -map 1 {X264} in.mp4")
    assert "in stream 1, no screen" in spate("key", clip, "o.mov").stderr


def test_two_videos_become_av1():
    clip = ffmpeg(f"{pattern(0.08)} -map 0 -map 0 {X264} in.mp4")
    copy(clip, "o.mp4", "--codec", "av1", "--preset", "ultrafast")
    assert [stream["codec_name"] for stream in streams("o.mp4")] == ["av1", "av1"]


def test_a_second_video_is_cut_to_match_or_let_go():
    clip = two_videos("in.mp4")
    copy(clip, "o.mp4", "--start", 0.36, "--duration", 0.3)
    assert times("o.mp4", "v:1") == pytest.approx([0.04, 0.14, 0.24], abs=1e-3)
    for flags in ["--duration", 0.1], ["--strip-metadata"]:
        assert copy(clip, "o.mp4", *flags)["warnings"] == [] and len(streams("o.mp4")) == 1
    said = failure("convert", clip, "small.mp4", "--crop-left", 60)
    assert "stream 1" in said and "--strip-metadata" in said


def test_a_slanted_frame_is_rotated_as_ffmpeg_does():
    clip = ffmpeg(f"{pattern(0.1)} {X264} in.mp4")
    data, cosine, sine = clip.read_bytes(), int(65536 * 0.866), 32768
    at = data.index(b"tkhd") + 44
    matrix = np.array([cosine, sine, 0, -sine, cosine], ">i4").tobytes()
    clip.write_bytes(data[:at] + matrix + data[at + 20 :])
    assert copy(clip, "o.mkv", "--codec", "ffv1")["warnings"] == []
    assert np.array_equal(pixels("o.mkv"), pixels(clip)) and pixels(clip)[0, 0, 0, :3].max() < 5
