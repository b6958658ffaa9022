"""Seeded plates of every kind that troubles a keyer, each with its own subject, screen and light.

The keyer's constants are chosen on lower seeds than HELD_OUT, which only give the figures."""

import colorsys
from collections.abc import Callable

import cv2
import numpy as np
from plates import HEIGHT, WIDTH, Array, as_jpeg, over, texture, to_bytes

HELD_OUT = range(500, 505)
FINE = 3  # shapes are drawn at this many times the size
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
SKINS = ((235, 190, 165), (215, 160, 125), (170, 115, 80), (105, 70, 52))
HAIRS = ((25, 20, 20), (85, 55, 35), (205, 165, 105), (150, 70, 35), (190, 188, 185))
GREENS, BLUES, TEALS = (95, 145), (212, 236), (160, 182)


def hsv(hue: float, saturation: float, value: float) -> Array:
    return 255 * np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value))


def blob(x: float, y: float, across: float, down: float) -> Array:
    return np.exp(-(((X - x) / across) ** 2) - ((Y - y) / down) ** 2)


def oval(x: float, y: float, across: float, down: float) -> Array:
    radius = np.hypot((X - x) / across, (Y - y) / down) + 1e-6
    slope = np.hypot((X - x) / across**2, (Y - y) / down**2) / radius + 1e-6
    return np.clip(0.5 + (1 - radius) / slope / 1.5, 0, 1)


class Shot:
    """A screen, and a subject that is built up in layers."""

    def __init__(self, seed: list[int]) -> None:
        self.random = np.random.default_rng(seed)
        self.between = self.random.uniform
        self.colour = np.zeros((HEIGHT, WIDTH, 3), np.float32)  # premultiplied
        self.alpha = np.zeros((HEIGHT, WIDTH, 1), np.float32)
        self.noise, self.quality = self.between(1, 2), 0
        self.side = self.pick((-1, 1))
        self.light_screen(self.pick((GREENS, GREENS, GREENS, BLUES, BLUES, TEALS)))

    def pick(self, choices: Array) -> Array:
        return choices[self.random.integers(len(choices))]

    def light_screen(self, hues: tuple[int, int], values: tuple[float, float] = (0.6, 0.9)) -> None:
        between = self.between
        self.hue = between(*hues)
        lamp = blob(between(0, WIDTH), between(0, HEIGHT), between(250, 500), between(200, 400))
        light = 1 - between(0.15, 0.45) * (1 - lamp)
        self.screen = light[..., None] * hsv(self.hue, between(0.6, 0.9), between(*values))
        # Stray light makes a real screen paler on one side.
        stray = blob(between(0, WIDTH), between(0, HEIGHT), 400, 300)
        self.screen += between(0, 14) * stray[..., None]

    def dye(self) -> Array:
        """A grey, or a colour that is well away from the screen's."""
        between = self.between
        if between() < 0.3:
            return hsv(between(0, 360), between(0, 0.05), self.pick((0.12, 0.5, 0.85, 0.95)))
        return hsv(self.hue + between(80, 280), between(0.2, 0.85), between(0.4, 0.95))

    def lay(self, cover: Array, paint: Array, shading: float = 1) -> None:
        shade = 0.08 * texture(self.random, 60) + 0.03 * texture(self.random, 4)
        shaded = np.clip((1 + shading * (shade - 0.08))[..., None] * np.array(paint), 0, 255)
        cover = np.clip(cover, 0, 1)[..., None]
        self.colour += cover * (shaded - self.colour)
        self.alpha += cover * (1 - self.alpha)

    def person(self, x: float, size: float = 1, shirt: Array = None, strands: int = 120) -> None:
        y = 175 + 40 * (size - 1)
        body = oval(x, y + 290 * size, 150 * size, 175 * size)
        self.lay(body, self.dye() if shirt is None else shirt)
        if shirt is None and self.between() < 0.5:
            self.lay(body * np.clip(4 * texture(self.random, 24), 0, 1), self.dye())
        fine = np.zeros((HEIGHT * FINE, WIDTH * FINE), np.uint8)
        for _ in range(strands):
            turn = self.between(-3.6, 0.45) + np.cumsum(self.random.normal(0, 0.1, 14))
            steps = np.stack([np.cos(turn), np.sin(turn)], 1) * self.between(6, 11) * size
            points = ((np.cumsum(steps, 0) + np.array([x, y])) * FINE).astype(np.int32)
            cv2.polylines(fine, [points], False, (255,), int(self.random.integers(1, 3)))
        loose = cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255
        hair = np.maximum(cv2.GaussianBlur(loose, (0, 0), 0.5), oval(x, y, 78 * size, 88 * size))
        self.lay(hair, self.pick(HAIRS))
        skin = self.pick(SKINS)
        self.lay(oval(x, y + 50 * size, 60 * size, 85 * size), skin)
        hand = oval(x + self.side * 170 * size, y + 130 * size, 24 * size, 52 * size)
        self.lay(cv2.blur(hand, (int(self.between(1, 36)), 3)), skin)

    def take(self) -> tuple[Array, Array]:
        truth = to_bytes(np.dstack([self.colour / np.maximum(self.alpha, 1e-6), 255 * self.alpha]))
        seen = over(truth, np.clip(self.screen, 0, 255))
        plate = to_bytes(seen + self.random.normal(0, self.noise, seen.shape))
        return as_jpeg(plate, self.quality) if self.quality else plate, truth

    def ideal(self, plate: Array, truth: Array) -> Array:
        """The result of a keyer that knows the true alpha and screen, but filters nothing: its
        subject has the plate's noise and compression damage."""
        damage = plate - over(truth, np.clip(self.screen, 0, 255))
        return to_bytes(np.dstack([truth[..., :3] + damage, truth[..., 3]]))


def portrait(shot: Shot) -> None:
    shot.person(shot.between(240, 440))


def sheer(shot: Shot, opacity: Array) -> None:
    between = shot.between
    x = 340 - shot.side * between(60, 130)
    cloth = oval(x, between(200, 280), between(110, 180), between(150, 220))
    is_in_front = shot.pick((True, False))
    if is_in_front:
        shot.person(340 + shot.side * between(80, 130), 0.85)
    shot.lay(cloth * opacity, shot.dye(), between(0, 0.5))
    if not is_in_front:
        shot.person(340 + shot.side * between(80, 130), 0.85)


def smooth_veil(shot: Shot) -> None:
    turn = shot.between(0, np.pi)
    wave = np.sin((X * np.cos(turn) + Y * np.sin(turn)) / shot.between(30, 90))
    sheer(shot, shot.between(0.25, 0.45) + shot.between(0.05, 0.15) * wave)


def folded_veil(shot: Shot) -> None:
    folds = np.sin((X + 25 * texture(shot.random, 140)) / shot.between(4, 14))
    layers = 1.6 + 0.7 * folds + 0.2 * texture(shot.random, 50)
    sheer(shot, 1 - shot.between(0.65, 0.88) ** layers)


def glass(shot: Shot) -> None:
    """A tumbler with dark walls and highlights, and a drink in it."""
    between = shot.between
    shot.person(340 + shot.side * 150, 0.8)
    x, radius, top = 340 - shot.side * between(100, 190), between(55, 100), between(60, 160)
    across = np.abs(X - x) / radius
    inside = np.clip((1 - across) * radius, 0, 1) * np.clip(np.minimum(Y - top, 410 - Y), 0, 1)
    drink = shot.pick(((215, 140, 30), (130, 15, 35), (235, 235, 225), (70, 35, 15)))
    depth = np.sqrt(np.clip(1 - across**2, 0, 1))
    shot.lay(inside * (between(200, 300) < Y) * between(0.4, 0.8) * depth, drink, 0.3)
    shot.lay(inside * between(0.05, 0.15), (225, 228, 232), 0)
    shot.lay(inside * 0.6 * np.minimum(across, 1) ** 12, (50, 50, 55))
    shot.lay(inside * 0.9 * blob(x - radius / 2, 250, 5, 120), (255, 255, 255), 0)


def smoke(shot: Shot) -> None:
    between = shot.between
    shot.person(340 + shot.side * 130, 0.85)
    cloud = blob(340 - shot.side * between(50, 180), 220, between(70, 150), between(100, 180))
    curls = 1 + 0.3 * texture(shot.random, 45) + 0.12 * texture(shot.random, 12)
    grey = hsv(between(0, 360), between(0, 0.08), shot.pick((0.2, 0.6, 0.8, 0.92)))
    shot.lay(cloud * curls * between(0.35, 0.75), grey, 0.4)


def strands(shot: Shot) -> None:
    shot.light_screen(shot.pick((BLUES, TEALS)))
    shot.person(shot.between(260, 420), 1.15, strands=450)


def near_hue(shot: Shot) -> None:
    between = shot.between
    shirt = hsv(shot.hue + shot.side * between(32, 60), between(0.4, 0.9), between(0.35, 0.85))
    shot.person(between(260, 420), shirt=shirt)


def hotspot(shot: Shot) -> None:
    between = shot.between
    shot.light_screen(shot.pick((GREENS, BLUES)), (0.45, 0.65))
    spot = blob(between(100, 580), between(60, 300), between(45, 110), between(45, 110))[..., None]
    shot.screen += spot * (between(0.4, 0.8) * shot.screen + between(0, 20))
    portrait(shot)


def dark_noisy(shot: Shot) -> None:
    shot.light_screen(shot.pick((GREENS, BLUES)), (0.28, 0.42))
    shot.noise = shot.between(3, 5)
    portrait(shot)


def floor_shadow(shot: Shot) -> None:
    between = shot.between
    x, horizon = between(240, 440), between(280, 330)
    floor = np.clip((Y - horizon) / 25, 0, 1)[..., None]
    shot.screen += floor * (between(-0.12, 0.12) * shot.screen + between(0, 10))
    cast = oval(x - shot.side * between(50, 110), 395, between(100, 170), between(16, 36))
    shot.screen *= 1 - between(0.25, 0.5) * cv2.GaussianBlur(cast, (0, 0), between(3, 9))[..., None]
    shot.lay(oval(x - 28, 310, 23, 95) + oval(x + 28, 310, 23, 95), shot.dye())
    shot.lay(oval(x, 185, 62, 90), shot.dye())
    shot.lay(oval(x, 62, 30, 34), shot.pick(HAIRS))
    shot.lay(oval(x, 74, 24, 30), shot.pick(SKINS))


def small_screen(shot: Shot) -> None:
    """The room about the screen is kept, as part of the subject."""
    between = shot.between
    room = 1 - oval(340, between(200, 260), between(190, 270), between(170, 230))
    shot.lay(room, hsv(between(10, 45), between(0.05, 0.4), between(0.3, 0.9)))
    shot.lay(room * np.clip(6 * texture(shot.random, 70) - 4, 0, 1), shot.dye())
    shot.person(between(300, 380), 0.75)


def compressed(shot: Shot) -> None:
    shot.quality = int(shot.between(70, 96))
    shot.person(shot.between(240, 440), strands=260)


def close_up(shot: Shot) -> None:
    shot.lay(oval(340, 480, 420, shot.between(200, 280)), shot.dye())
    shot.person(shot.between(300, 380), shot.between(2.4, 3), strands=260)


def entering(shot: Shot) -> None:
    shot.person(340 - shot.side * shot.between(320, 380))


KINDS: dict[str, Callable[[Shot], None]] = {
    "portrait": portrait,
    "smooth veil": smooth_veil,
    "folded veil": folded_veil,
    "glass and liquid": glass,
    "smoke": smoke,
    "strands on blue or teal": strands,
    "clothes near the hue": near_hue,
    "hotspot": hotspot,
    "dark and noisy": dark_noisy,
    "floor shadow": floor_shadow,
    "small screen": small_screen,
    "JPEG 70 to 95": compressed,
    "close-up": close_up,
    "entering": entering,
}


def shot_of(kind: str, seed: int) -> Shot:
    shot = Shot([list(KINDS).index(kind), seed])
    KINDS[kind](shot)
    return shot
