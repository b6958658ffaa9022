"""Seeded screen plates whose true foreground is known. Images are RGB(A), in 8-bit levels."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Array = Any
Colour = tuple[int, int, int]

WIDTH, HEIGHT = 680, 440
SCREENS: dict[str, Colour] = {
    "green": (45, 190, 70),
    "blue": (30, 80, 215),
    "teal": (25, 175, 160),
    "dark green": (30, 105, 50),
}


def texture(random: Any, size: int) -> Array:
    """Smooth noise about 0, with features of this many pixels."""
    coarse = random.normal(size=(HEIGHT // size + 3, WIDTH // size + 3))
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def portrait(skin: Colour, hair: Colour, shirt: Colour, seed: int = 0, shift: int = 0) -> Array:
    """A head with loose strands of hair, a hand in motion and a wisp of smoke."""
    random = np.random.default_rng(seed)
    fine = 4
    layers = np.zeros((4, HEIGHT * fine, WIDTH * fine), np.uint8)

    def ellipse(layer: int, x: int, y: int, across: int, down: int) -> None:
        centre, axes = ((x + shift) * fine, y * fine), (across * fine, down * fine)
        cv2.ellipse(layers[layer], centre, axes, 0, 0, 360, (255,), -1)

    ellipse(0, 330, 450, 170, 150)
    ellipse(1, 330, 165, 88, 95)
    for _ in range(260):
        turn = random.uniform(-3.5, 0.35) + np.cumsum(random.normal(0, 0.09, 14))
        path = np.cumsum(np.stack([np.cos(turn), np.sin(turn)], 1) * random.uniform(6, 11), 0)
        points = ((path + np.array([330 + shift, 165])) * fine).astype(np.int32)
        cv2.polylines(layers[1], [points], False, (255,), int(random.integers(1, 4)))
    ellipse(2, 330, 225, 68, 95)
    ellipse(3, 545, 290, 26, 60)
    masks = [cv2.resize(m, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255 for m in layers]
    masks[3] = cv2.blur(masks[3], (35, 3))
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    wisp = np.exp(-(((x - 120 - shift) / 32) ** 2) - ((y - 210) / 70) ** 2)
    masks.append(np.clip(wisp * (0.5 + 0.15 * texture(random, 14)), 0, 1))

    colour, alpha = np.zeros((HEIGHT, WIDTH, 3)), np.zeros((HEIGHT, WIDTH, 1))
    for mask, paint in zip(masks, (shirt, hair, skin, skin, (215, 215, 215)), strict=True):
        cover = cv2.GaussianBlur(mask, (0, 0), 0.5)[..., None]
        shade = 0.9 + 0.1 * texture(random, 60) + 0.04 * texture(random, 4)
        colour += cover * (np.clip(shade[..., None] * np.array(paint), 0, 255) - colour)
        alpha += cover * (1 - alpha)
    return to_bytes(np.dstack([colour / np.maximum(alpha, 1e-6), 255 * alpha]))


def to_bytes(image: Array) -> Array:
    return np.clip(np.rint(image), 0, 255).astype(np.uint8)


def screen(colour: Colour) -> Array:
    """Lit from the upper left, and 40% darker in the far corner."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    light = 0.6 + 0.45 * np.exp(-(((x - 200) / 380) ** 2) - ((y - 90) / 300) ** 2)
    return light[..., None] * np.array(colour)


def over(subject: Array, background: Any) -> Array:
    alpha = subject[..., 3:] / 255
    return subject[..., :3] * alpha + background * (1 - alpha)


def shoot(subject: Array, colour: Colour, seed: int = 0) -> Array:
    noise = np.random.default_rng(seed).normal(0, 1.5, (HEIGHT, WIDTH, 3))
    return to_bytes(over(subject, screen(colour)) + noise)


def as_jpeg(plate: Array, quality: int) -> Array:
    """With 4:2:0 chroma."""
    encoded = cv2.imencode(".jpg", plate[..., ::-1].copy(), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)[..., ::-1].copy()


def key_error(result: Array, truth: Array) -> float:
    """The RMS difference of the two over mid grey."""
    return float(np.sqrt(np.mean((over(result, 128) - over(truth, 128)) ** 2)))


def flicker(mattes: list[Array], truth: Array) -> tuple[float, float]:
    """The RMS deviation over time where the subject is partly transparent: of single pixels, which
    have the camera's noise, and of means over 15x15, which show any wander of the estimate."""
    partly = (truth[..., 3] > 25) & (truth[..., 3] < 230)
    pixels = np.array(mattes, np.float32)
    areas = np.array([cv2.blur(matte, (15, 15)) for matte in pixels])
    fine, coarse = (float(np.sqrt(each[:, partly].var(0).mean())) for each in (pixels, areas))
    return fine, coarse


def read(path: Path) -> Array:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return image[..., [2, 1, 0, 3][: image.shape[2]]].copy()


def write(path: Path, image: Array) -> Path:
    cv2.imwrite(str(path), image[..., [2, 1, 0, 3][: image.shape[2]]].copy())
    return path


def drawn_plates() -> Iterator[tuple[str, Array, Array]]:
    """Each plate's name, pixels and true foreground."""
    warm = portrait((228, 175, 145), (205, 160, 95), (190, 45, 40))
    dark = portrait((105, 70, 52), (28, 22, 20), (35, 36, 48), seed=1)
    for name, colour in SCREENS.items():
        yield f"warm on {name}", shoot(warm, colour), warm
        yield f"dark on {name}", shoot(dark, colour), dark
    yield "warm on green, JPEG 90", as_jpeg(shoot(warm, SCREENS["green"]), 90), warm
    yield "dark on blue, JPEG 90", as_jpeg(shoot(dark, SCREENS["blue"]), 90), dark


def real_plates(data: Path) -> Iterator[tuple[str, Array, Array]]:
    """Real fur, and photographs cut to its outline."""
    lemur, plate = read(data / "keying/lemur_cutout.png"), read(data / "keying/lemur-plate.png")
    yield "lemur-plate.png", plate, lemur
    yield "the same, JPEG 90", as_jpeg(plate, 90), lemur
    yield (
        "veil-plate.png",
        read(data / "keying/veil-plate.png"),
        read(data / "keying/veil-truth.png"),
    )
    yield "lemur on blue", shoot(lemur, SCREENS["blue"]), lemur
    for photo, name in (("chelsea", "blue"), ("chelsea", "green"), ("astronaut", "green")):
        colours = cv2.resize(read(data / f"images/photos/{photo}.png"), (WIDTH, HEIGHT))
        subject = np.dstack([colours, lemur[..., 3]])
        yield f"{photo} on {name}", shoot(subject, SCREENS[name]), subject
