"""The keyer on what is partly transparent: veils, smoke, shadows and blurred edges."""

from pathlib import Path

import cv2
import numpy as np
import plate_kinds
import plates
import pytest
from plate_kinds import X, Y, oval
from test_key import GREEN, errors, key, torso

from support import launch, records, rms, spate


def veil(colour):
    opacity = 0.35 + 0.15 * np.sin(X / 70 + Y / 110)
    alpha = 255 * opacity * oval(330, 230, 190, 170)
    return plates.to_bytes(np.dstack([np.full((*X.shape, 3), colour), alpha]))


def key_frames(frames, caps="format=rgb"):
    """The matte of each."""
    np.array(frames).tofile("in.raw")
    launch(
        f"filesrc location=in.raw ! rawvideoparse {caps} width=680 height=440"
        " ! spatechromakey BACKEND view=matte ! video/x-raw,format=GRAY8"
        " ! filesink location=out.raw"
    )
    return np.fromfile("out.raw", np.uint8).reshape(-1, *X.shape)


# Half of the better tuned peer's error, from bench/key_peers.py.
HALF_OF_PEER = {
    "smooth veil": 8.34,
    "folded veil": 5.39,
    "glass and liquid": 3.75,
    "smoke": 3.87,
    "strands on blue or teal": 2.59,
    "clothes near the hue": 2.05,
    "hotspot": 1.96,
    "small screen": 1.85,
    "entering": 1.51,
}


def test_a_plate_of_each_kind_has_half_the_error_of_the_tuned_peers():
    cases = ((kind, *plate_kinds.shot_of(kind, 2).take()) for kind in HALF_OF_PEER)
    for kind, error in errors(cases).items():
        assert error < HALF_OF_PEER[kind], kind


def test_dark_smoke_and_dense_drinks_have_half_the_error_of_the_tuned_peers():
    halves = {("smoke", 100): 2.66, ("smoke", 200): 3.67}
    halves |= {("glass and liquid", 0): 3.96, ("glass and liquid", 102): 4.24}
    found = errors((f"{k} {seed}", *plate_kinds.shot_of(k, seed).take()) for k, seed in halves)
    for error, half in zip(found.values(), halves.values(), strict=True):
        assert error < half, found


@pytest.mark.parametrize(
    ("colour", "screen"),
    [
        ((115, 140, 215), "green"),
        ((235, 238, 245), "green"),
        ((130, 80, 190), "green"),
        ((235, 238, 245), "blue"),
        ((225, 110, 170), "blue"),
    ],
)
def test_a_wide_veil_is_neither_solid_nor_screen_and_keeps_none_of_its_colour(colour, screen):
    truth = veil(colour)
    result = key(plates.shoot(truth, plates.SCREENS[screen]))
    inside = truth[..., 3] > 40
    assert rms(result[inside, 3], truth[inside, 3]) < 20
    tint = np.array(plates.SCREENS[screen]) - np.mean(plates.SCREENS[screen])
    left = (
        (plates.over(result, 128) - plates.over(truth, 128))[inside] @ tint / np.linalg.norm(tint)
    )
    assert np.percentile(left, 99) < 12


@pytest.mark.parametrize("shading", [0, 0.15])
@pytest.mark.parametrize("colour", [(73, 157, 123), (120, 160, 60)])
def test_cloth_of_the_very_colour_that_a_veil_shows_is_solid(colour, shading):
    truth = torso(colour)
    truth[..., :3] = truth[..., :3] * (1 - shading + shading * np.sin(X / 30))[..., None]
    assert key(plates.shoot(truth, GREEN))[130:, 160:520, 3].mean() > 250


def test_the_screen_is_found_past_coloured_things_in_the_room_and_through_a_veil():
    cases = (("small screen", 100), ("small screen", 204), ("smooth veil", 102))
    found = errors((seed, *plate_kinds.shot_of(kind, seed).take()) for kind, seed in cases)
    assert max(found.values()) < 5


def test_things_that_are_too_small_or_dull_to_be_a_screen_do_not_outvote_it():
    cases = [("small screen", seed) for seed in (21, 54, 55, 63, 68, 70)]
    cases += [("small screen", 67), ("dark and noisy", 43)]  # as pale as a sky, but lower
    found = errors((seed, *plate_kinds.shot_of(kind, seed).take()) for kind, seed in cases)
    assert max(found.values()) < 5


def test_a_pale_blue_shirt_is_no_screen():
    plate = plates.write(Path("a.png"), plates.shoot(torso((76, 114, 160)), (180, 150, 120)))
    assert "no screen" in spate("key", plate, "b.png", check=False).stderr


@pytest.mark.parametrize("seed", [100, 102, 103])
def test_a_thin_rim_of_grey_hair_about_a_face_is_solid(seed):
    plate, truth = plate_kinds.shot_of("floor shadow", seed).take()
    assert key(plate)[:50, :, 3][truth[:50, :, 3] == 255].mean() > 240


def test_luma_sharpens_an_edge_whose_chroma_is_halved():
    truth = np.zeros((*X.shape, 4), np.uint8)
    truth[110:, 200:480] = (30, 24, 22, 255)
    [matte] = key_frames(
        [cv2.cvtColor(plates.shoot(truth, GREEN), cv2.COLOR_RGB2YUV_I420)], "format=i420"
    )
    # Chroma alone gives a quarter and three quarters.
    above, below = matte[109:111, 220:460].mean(1)
    assert above < 30 and below > 225


def test_the_matte_of_a_still_veil_does_not_flicker():
    shot = plate_kinds.shot_of("smooth veil", 2)
    takes = [shot.take() for _ in range(6)]
    mattes = key_frames([plate for plate, _ in takes * 2])
    assert plates.flicker(mattes[6:], takes[0][1])[1] < 0.8


def test_shadows_are_kept_or_dropped():
    truth = torso((200, 90, 80), 100)
    shade = 0.4 * cv2.GaussianBlur(oval(130, 330, 110, 25), (0, 0), 6)
    bars = 0.4 * (X % 8 < 2) * oval(560, 200, 50, 80)
    plate = plates.to_bytes(
        plates.over(truth, plates.screen(GREEN) * (1 - shade - bars)[..., None])
    )
    auto, kept, dropped = (key(plate, "--shadows", how) for how in ("auto", "keep", "drop"))
    assert abs(int(kept[330, 130, 3]) - 102) < 10 and kept[330, 130, :3].max() < 20
    assert kept[:100, :, 3].max() < 3
    # What is as fine as hair stays, unless it is dropped.
    assert auto[:, :230, 3].mean() < 0.5 and auto[200, 560, 3] > 80
    assert plates.key_error(dropped, truth) < 1


def test_what_was_found_in_one_take_keys_another_that_shows_no_bare_screen():
    flat = np.full((*X.shape, 3), GREEN) + np.random.default_rng(0).normal(0, 1.5, (*X.shape, 3))
    first = plates.write(Path("a.png"), plates.to_bytes(plates.over(torso((200, 90, 80)), flat)))
    found = records(spate("key", first, "b.png", "--json"))["a.png"]
    assert found["screen_noise"] == pytest.approx(0.014, abs=0.005)
    fixed = ("--screen-color", found["screen_color"], "--screen-noise", found["screen_noise"])
    assert plates.key_error(key(plates.read(first), *fixed), plates.read(Path("b.png"))) < 0.3

    veiled = plates.to_bytes(0.7 * flat + 0.3 * 235)
    assert key(veiled)[..., 3].mean() < 1
    assert key(veiled, *fixed)[..., 3].mean() == pytest.approx(0.3 * 255, abs=6)


def test_the_view_of_the_screen_serves_as_a_clean_plate():
    truth = veil((235, 238, 245))
    plate = plates.shoot(truth, GREEN)
    screen = key(plates.shoot(torso((200, 90, 80), 40), GREEN), "--view=screen")
    assert rms(screen, plates.screen(GREEN)) < 2
    result = key(plate, "--clean-plate", plates.write(Path("clean.png"), screen))
    assert plates.key_error(result, truth) < 2
