"""The keyer on plates whose foreground is known, and on real footage. Images here are RGB."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import plates
import pytest
from PIL import Image

from support import DATA, assert_same, full_size, launch, records, rms, spate, video_frames

GREEN = plates.SCREENS["green"]


@cache
def subject():
    return plates.portrait((228, 175, 145), (90, 60, 35), (190, 45, 40))


def key(plate, *flags):
    spate("key", plates.write(Path("in.png"), plate), "out.png", "--overwrite", *flags)
    result = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
    return result if result.ndim == 2 else plates.read(Path("out.png"))


def errors(cases):
    Path("in").mkdir()
    cases = list(cases)
    for name, plate, _ in cases:
        plates.write(Path(f"in/{name}.png"), plate)
    spate("key", "in", "out")
    return {n: plates.key_error(plates.read(Path(f"out/{n}.png")), truth) for n, _, truth in cases}


def test_drawn_plates():
    # The tuned peers of bench/ have errors of 5.7 and more on each of these.
    for name, error in errors(plates.drawn_plates()).items():
        assert error < (3.7 if "JPEG" in name else 2.5), name


@pytest.mark.real_files
def test_real_fur():
    for name, error in errors(plates.real_plates(DATA)).items():
        assert error < (2.5 if "JPEG" in name else 2.0), name


def test_the_screen_is_reported_and_wholly_removed():
    plate = plates.shoot(subject(), GREEN)
    [line] = records(spate("key", plates.write(Path("a.png"), plate), "b.png", "--json")).values()
    bare = cv2.dilate(subject()[..., 3], np.ones((9, 9))) == 0
    assert rms(list(bytes.fromhex(line["screen_color"][1:])), plate[bare].mean(0)) < 6
    assert line["coverage"] == pytest.approx((subject()[..., 3] < 13).mean(), abs=0.05)
    assert (plates.read(Path("b.png"))[bare, 3] == 0).mean() > 0.98


@pytest.mark.parametrize("turns", range(4))
def test_screen_beside_a_spilt_corner_is_clear_to_the_very_edge(turns):
    plate = np.full((360, 640, 3), (30, 170, 50), np.uint8)
    plate[:20, :20] = (120, 160, 60)
    plate[:, 0] = (10, 220, 30)
    alpha = np.rot90(key(np.ascontiguousarray(np.rot90(plate, turns))), -turns)[..., 3]
    assert not alpha[:, 0].any()
    assert alpha[:20, 1:20].min() > 200


def test_sixteen_bits_stay_sixteen():
    result = key(plates.shoot(subject(), GREEN).astype(np.uint16) * 257)
    assert result.dtype == np.uint16 and plates.key_error(result / 257, subject()) < 2


def test_a_picture_with_no_screen_is_warned_of_and_left_alone():
    plate = plates.shoot(subject(), (180, 150, 120))
    done = spate("key", plates.write(Path("a.png"), plate), "b.png", "--json")
    assert "no screen" in done.stderr and records(done)["a.png"]["screen_color"] is None
    assert_same(plates.read(Path("b.png")), np.dstack([plate, np.full_like(plate[..., 0], 255)]))


def lawn():
    """Its chroma is even, and its brightness is not."""
    blades = np.random.default_rng(0).normal(0, 14, (plates.HEIGHT, plates.WIDTH, 1))
    return plates.to_bytes(blades + np.array([95, 135, 50]))


def test_a_lawn_or_a_deep_sky_is_no_screen_unless_it_is_named():
    sky = plates.shoot(subject(), (180, 150, 120))
    sky[:150] = (50, 130, 205)
    for plate, method in ((lawn(), "green"), (sky, "blue")):
        assert key(plate)[..., 3].min() == 255
        assert np.median(key(plate, "--method", method)[:100, :, 3]) == 0


def test_a_screen_that_stands_on_a_lawn_is_found():
    plate = lawn()
    plate[60:330, 200:480] = plates.SCREENS["blue"]
    alpha = key(plate)[..., 3]
    assert alpha[70:320, 210:470].max() == 0 and alpha[:, :190].mean() > 254


def test_a_creased_and_grainy_screen_is_found():
    random = np.random.default_rng(0)
    cloth = plates.screen(GREEN) * (0.6 + 0.06 * plates.texture(random, 8))[..., None]
    plate = plates.over(subject(), cloth) + random.normal(0, 5, (*cloth.shape[:2], 1))
    assert np.median(key(plates.to_bytes(plate))[:, 600:, 3]) == 0


def test_a_clip_reports_its_screen_and_the_frames_that_have_none():
    for frame, colour in enumerate([(0, 0, 0), (180, 150, 120), GREEN]):
        Image.new("RGB", (64, 36), colour).save(f"in{frame}.png")
    [line] = records(spate("key", "in%d.png", "out.mov", "--json")).values()
    assert (line["screen_color"], line["coverage"]) == ("#2dbe46", 1)
    [warning] = line["warnings"]
    assert "2 of 3 frames" in warning

    Path("in2.png").unlink()
    assert "nothing is keyed" in spate("key", "in%d.png", "none.mov").stderr


@pytest.mark.real_files
def test_real_photos_have_no_screen():
    lines = records(spate("key", DATA / "images/photos", "out", "--json"))
    assert [line["screen_color"] for line in lines.values()] == [None] * 6


@pytest.mark.parametrize(
    "flags",
    [
        "--method blue",
        "--key-color #2050d0",
        "--key-color 30,80,215",
        "--method custom --target-g 70 --target-b 200",
    ],
)
def test_a_named_colour_picks_the_lesser_of_two_screens(flags):
    plate = plates.to_bytes(plates.screen(GREEN))
    plate[:, :170] = plates.screen(plates.SCREENS["blue"])[:, :170]
    alpha = key(plate, *flags.split())[..., 3]
    assert alpha[:, :170].max() == 0 and alpha[:, 170:].min() == 255
    assert key(plate)[:, 170:, 3].max() == 0


def torso(colour, width=200):
    """A plain shirt that rises from the bottom edge."""
    truth = np.zeros((plates.HEIGHT, plates.WIDTH, 4), np.uint8)
    truth[110:, 340 - width : 340 + width] = (*colour, 255)
    return truth


@pytest.mark.parametrize(
    ("shirt", "screen"),
    [
        ((20, 70, 220), (60, 150, 80)),
        ((235, 220, 20), (60, 150, 80)),
        ((30, 170, 190), (30, 80, 215)),
        ((0, 140, 140), GREEN),
        ((200, 90, 80), (150, 220, 160)),
        ((200, 90, 80), (75, 125, 85)),
    ],
)
def test_vivid_clothes_and_dull_screens(shirt, screen):
    assert plates.key_error(key(plates.shoot(torso(shirt), screen)), torso(shirt)) < 2


def test_a_soft_shadow_is_part_of_the_screen():
    shade = 1 - 0.45 * np.exp(-(((np.arange(plates.WIDTH) - 110) / 45) ** 2))
    truth = torso((200, 90, 80), 120)
    plate = plates.to_bytes(plates.over(truth, plates.screen(GREEN) * shade[:, None]))
    assert plates.key_error(key(plate), truth) < 3


def test_green_takes_in_yellow_green_and_a_hue_that_is_absent_is_warned_of():
    plate = plates.shoot(torso((60, 60, 70)), (154, 159, 5))
    assert plates.key_error(key(plate, "--method=green"), torso((60, 60, 70))) < 2
    assert "no screen of that hue" in spate("key", "in.png", "b.png", "--method=blue").stderr


def test_a_video_returns_to_its_screen_after_a_shirt_or_darkness_filled_the_frame():
    truth = torso((20, 70, 220))
    normal = plates.shoot(truth, GREEN)
    frames = [normal, np.full_like(normal, (20, 70, 220)), normal, normal * 0, normal]
    np.array(frames).tofile("in.raw")
    launch(
        "filesrc location=in.raw ! rawvideoparse format=rgb width=680 height=440"
        " ! spatechromakey BACKEND ! video/x-raw,format=RGBA ! filesink location=out.raw"
    )
    results = np.fromfile("out.raw", np.uint8).reshape(5, *truth.shape)
    assert max(plates.key_error(result, truth) for result in results[::2]) < 2


def test_any_hue_can_be_named_and_set_keys_nothing():
    plate = plates.shoot(subject(), (190, 30, 200))
    assert plates.key_error(key(plate, "--key-color", "ff00ff"), subject()) < 3
    assert key(plates.shoot(subject(), GREEN), "--method", "set")[..., 3].min() == 255


def test_a_clean_plate_removes_creases_and_stands():
    random = np.random.default_rng(4)
    cloth = plates.screen(GREEN) * (0.9 + 0.06 * plates.texture(random, 9))[..., None]
    cloth[:, 640:650] = 40
    plate = plates.to_bytes(plates.over(subject(), cloth) + random.normal(0, 1, cloth.shape))
    clean = plates.write(Path("clean.png"), plates.to_bytes(cloth))
    assert plates.key_error(key(plate), subject()) > 6
    assert plates.key_error(key(plate, "--clean-plate", clean), subject()) < 2

    done = spate(
        "key", plates.write(Path("a.png"), plate[:9]), "b.png", "--clean-plate", clean, check=False
    )
    assert done.returncode == 1 and "--clean-plate is 680x440" in done.stderr


def test_matte_controls():
    plate = plates.shoot(subject(), GREEN)
    matte = key(plate, "--view", "matte")

    def near(flags, expected, within=1):
        assert abs(key(plate, *flags.split())[..., 3] - expected.astype(float)).max() <= within

    near("", matte)
    near("--invert", 255 - matte)
    near("--clip-black 0.2 --clip-white 0.7", np.clip((matte - 51.0) * 2, 0, 255), 2)
    near("--shrink 3", cv2.erode(matte, np.ones((7, 7))))
    near("--feather 4", cv2.GaussianBlur(cv2.erode(matte, np.ones((9, 9))), (9, 9), 2), 2)
    # Plain RGBA is keyed once and amended. Any other option keys it again.
    once, twice = (
        key(plate, "--shrink=2", "--feather=3", *more) for more in ([], ["--garbage-top=1"])
    )
    assert abs(once[1:].astype(int) - twice[1:])[twice[1:, :, 3] > 0].max() <= 1
    assert_same(once[1:, :, 3], twice[1:, :, 3])
    assert_same(key(plate, "--invert")[matte == 0, :3], plate[matte == 0])


def test_the_garbage_rectangle_hides_what_is_not_screen():
    plate = plates.shoot(subject(), GREEN)
    plate[:, :50] = plate[:8] = (0, 0, 255)
    result = key(
        plate, "--garbage-left=50", "--garbage-top=8", "--garbage-right=1", "--garbage-bottom=3"
    )
    truth = subject().copy()
    truth[:, :50] = truth[:8] = truth[-3:] = 0
    assert plates.key_error(result, truth) < 2 and result[-3:, :, 3].max() == 0
    assert key(plate, "--invert", "--garbage-left=50")[:, :50, 3].max() == 0


def test_despill_keeps_brightness_and_skin():
    plate = plates.to_bytes(plates.screen(GREEN))
    plate[60:380, 120:340], plate[60:380, 340:560] = (170, 185, 170), (228, 175, 145)
    kept, cleaned = (key(plate, "--despill", amount)[220].astype(float) for amount in (0, 1))
    assert kept[230].tolist() == [170, 185, 170, 255]
    luma = np.array([0.2126, 0.7152, 0.0722, 0])
    assert np.ptp(cleaned[230, :3]) <= 3 and abs((cleaned[230] - kept[230]) @ luma) < 1
    assert cleaned[450].tolist() == [228, 175, 145, 255]


def test_spill_does_not_leave_skin_or_hair_olive_and_olive_clothes_stay():
    truth = plates.portrait((170, 115, 80), (85, 55, 35), (125, 120, 70))
    rim = 1 - cv2.GaussianBlur(truth[..., 3] / 255, (0, 0), 22)
    lit = truth.copy()
    lit[:280, :, :3] = plates.to_bytes(truth[..., :3] + rim[..., None] * (10, 70, 15))[:280]
    plate = plates.shoot(lit, GREEN)
    head = truth[:280, :450, 3] == 255

    def olive_share(result):
        hues = cv2.cvtColor(result[:280, :450, :3] / np.float32(255), cv2.COLOR_RGB2HSV)[..., 0]
        return (hues[head] > 45).mean()

    result = key(plate)
    assert olive_share(result) < 0.01 and olive_share(key(plate, "--despill=0")) > 0.08
    assert rms(result[340:, 250:410, :3], plate[340:, 250:410]) < 0.5


def test_a_highlight_on_a_dark_subject_stays_opaque():
    plate = plates.shoot(plates.portrait((70, 45, 35), (28, 22, 20), (60, 30, 25)), GREEN)
    plate[360:363, 200:203] = (255, 245, 208)
    assert key(plate)[361, 201].tolist() == [255, 245, 208, 255]


def test_backgrounds():
    plate = plates.shoot(subject(), GREEN)
    cutout = key(plate)
    assert (
        rms(key(plate, "--background-color", "#3050e0"), plates.over(cutout, (48, 80, 224))) < 0.4
    )

    y, x = np.mgrid[:220, :680]
    wide = plates.to_bytes(np.dstack([x / 3, y, x * 0]))
    result = key(plate, "--background-image", plates.write(Path("wide.png"), wide))
    assert rms(result, plates.over(cutout, cv2.resize(wide[:, 170:510], (680, 440)))) < 1


@pytest.mark.parametrize("names", [("in1.png", "out1.png"), ("in%d.png", "out%d.png")])
@pytest.mark.parametrize(("dpi", "own_dpi", "width"), [(200, 100, 10), (100, 200, 40)])
def test_a_background_keeps_its_shape_if_pixels_are_not_square(names, dpi, own_dpi, width):
    Image.new("RGB", (60, 40), tuple(map(int, GREEN))).save("in1.png", dpi=(100, dpi))
    stripe = Image.new("RGB", (120, 40))
    stripe.paste("white", (50, 0, 70, 40))
    stripe.save("stripe.png", dpi=(100, own_dpi))
    spate("key", *names, "--background-image=stripe.png")
    assert (cv2.imread("out1.png")[20, :, 2] > 128).sum() == width


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--shrink 33", "--shrink is 33, outside its range of 0 to 32"),
        ("--clip-black 0.6 --clip-white 0.5", "clip-black is 0.6, and must be below clip-white"),
        ("--key-color 12345", "--key-color is '12345', not a colour"),
        ("--key-color 0,256,0", "from 0 to 255"),
        ("--key-color white", "too near grey"),
        ("--background-image none.png", "--background-image none.png: No such file"),
    ],
)
def test_bad_settings_are_named(flags, words):
    done = spate("key", "in.png", "out.png", *flags.split(), check=False)
    assert done.returncode == 2 and words in done.stderr


def through_element(caps, settings="", output="RGBA"):
    launch(
        f"filesrc location=in.png ! pngdec ! videoconvert dither=none ! video/x-raw,{caps}"
        f" ! spatechromakey BACKEND {settings} ! video/x-raw,format={output} ! videoconvert"
        " ! video/x-raw,format=RGBA ! filesink location=out.raw"
    )
    return np.fromfile("out.raw", np.uint8).reshape(plates.HEIGHT, plates.WIDTH, 4)


def test_every_matrix_and_range_gives_the_same_key():
    plates.write(Path("in.png"), plates.shoot(subject(), GREEN))
    first = through_element("format=NV12,colorimetry=bt709")
    assert plates.key_error(first, subject()) < 3
    for colorimetry in ("bt601", "2:6:5:1", "1:3:5:1", "1:4:7:1"):
        assert (
            plates.key_error(through_element(f"format=NV12,colorimetry={colorimetry}"), first) < 1.2
        )
    for name in ("I420", "P010_10LE", "YUY2", "UYVY", "AYUV", "BGRx"):
        assert plates.key_error(through_element(f"format={name}"), subject()) < 3, name


def test_the_element_lays_the_subject_over_a_still_in_nv12():
    plates.write(Path("in.png"), plates.shoot(subject(), GREEN))
    plates.write(Path("sky.png"), np.full((30, 30, 3), (90, 120, 200), np.uint8))
    result = through_element("format=NV12", "background-image=sky.png", "NV12")
    assert rms(result[..., :3], plates.over(subject(), (90, 120, 200))) < 5


def test_a_video_is_transparent_as_mov_and_over_black_otherwise():
    launch(
        "videotestsrc pattern=ball num-buffers=5 background-color=0xff20c040"
        " ! video/x-raw,format=I420 ! x264enc pass=quant ! mp4mux ! filesink location=in.mp4"
    )
    assert "background is black" in spate("key", "in.mp4", "out.mp4").stderr
    assert video_frames("out.mp4")[4][:20].max() <= 2
    assert "warning" not in spate("key", "in.mp4", "out.mov").stderr
    launch("filesrc location=out.mov ! qtdemux ! pngdec ! filesink location=out.raw")
    alpha = np.fromfile("out.raw", np.uint8).reshape(5, 240, 320, 4)[..., 3]
    assert np.median(alpha) == 0 and alpha.max() == 255


@pytest.mark.real_files
def test_the_real_plate():
    spate("key", DATA / "keying/tears-of-steel-rope.jpg", "matte.png", "--view=matte")
    matte = cv2.imread("matte.png", cv2.IMREAD_UNCHANGED)
    wall, face, green_prop = matte[:, :220], matte[150:210, 480:530], matte[260:300, 380:440]
    assert wall.mean() < 0.3 and face.mean() > 253 and green_prop.mean() > 245


@pytest.mark.real_files
@full_size
def test_the_real_clip_stays_keyed_from_frame_to_frame():
    launch(
        f"filesrc location={DATA}/keying/mdn-chroma-keying.mp4 ! decodebin"
        " ! spatechromakey BACKEND view=matte ! video/x-raw,format=GRAY8"
        " ! filesink location=out.raw"
    )
    mattes = np.fromfile("out.raw", np.uint8).reshape(-1, 192, 320)[:120]
    wall, face = mattes[:, :100, :50], mattes[:, 50:90, 135:165]
    assert wall.mean((1, 2)).max() < 1.5 and face.mean((1, 2)).min() > 250


def test_a_screen_in_pq_is_found_with_no_settings():
    """The plate's white is 203 nits, in BT.2020 primaries."""
    light = (plates.shoot(subject(), GREEN) / 255) ** 2.2
    wide = light @ np.array([[0.627, 0.329, 0.043], [0.069, 0.92, 0.011], [0.016, 0.088, 0.896]]).T
    power = (wide * 0.0203) ** 0.1593
    signal = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
    height, width, _ = signal.shape
    (np.dstack([signal, np.ones((height, width))]) * 65535).astype(np.uint16).tofile("in")
    launch(
        f"filesrc location=in ! rawvideoparse format=rgba64-le width={width} height={height}"
        " colorimetry=1:1:14:7 ! spatechromakey BACKEND ! filesink location=out"
    )
    alpha = np.fromfile("out", np.uint16).reshape(height, width, 4)[..., 3] / 257
    assert rms(alpha, subject()[..., 3]) < 16
