"""A simulated garden: drawn objects on a lawn, and a camera that closes in on each.

It lets the whole chain run with no data. Its accuracy says nothing about a real garden.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from lvq_perception.data.dataset import Dataset, Item, Packed, in_memory
from lvq_perception.data.garden_objects import KINDS, PAINT, Kind, Part
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError

SCENE = 720
"""The side, in pixels, of the patch of lawn that the camera looks at."""
SPRITE = 288
UNIT = 2.2
"""Pixels for each unit of an object's canvas, which leaves the sprite room for a shadow."""
FAR, NEAR = 440.0, 280.0
"""How many of the scene's pixels span the frame's shorter side, at an approach's two ends."""


def garden(
    seed: int = 0,
    kinds: int | Sequence[str] = len(KINDS),
    approaches: int = 8,
    frames: int = 6,
    size: tuple[int, int] = (320, 240),
) -> Dataset:
    """`approaches` of each kind, of `frames` each, kind by kind. Frames are drawn on demand.

    `kinds` is a number, or names from `KINDS`. `size` is width and height. An approach depends
    only on the seed, its kind and its number within the kind.
    """
    known = list(KINDS)
    if isinstance(kinds, int) and not 0 < kinds <= len(known):
        raise LvqError(f"the simulated garden has {len(known)} kinds; ask for 1 to {len(known)}")
    names = known[:kinds] if isinstance(kinds, int) else list(dict.fromkeys(kinds))
    if unknown := [name for name in names if name not in KINDS]:
        raise LvqError(f"the simulated garden has no {unknown[0]!r}; use {', '.join(known)}")
    if min(approaches, frames, *size) < 1 or seed < 0:
        raise LvqError("the simulated garden needs positive counts and sizes, and a seed from 0")
    items = [
        Item(n, names[n // (approaches * frames)], n // frames)
        for n in range(len(names) * approaches * frames)
    ]

    def read(wanted: Sequence[int]) -> Iterator[Packed]:
        for index in wanted:
            approach, step = divmod(index, frames)
            key = seed, known.index(names[approach // approaches]), approach % approaches
            rng = np.random.default_rng([*key, 1 + step])
            nearness = step / (frames - 1) if frames > 1 else 0.5
            yield in_memory(_view(_scene(*key), nearness, size, rng))

    return Dataset("simulated garden", items, read, has_images=True)


def lawn(seed: int = 0, size: tuple[int, int] = (320, 240)) -> Pixels:
    """A frame of the simulated lawn with nothing on it."""
    rng = np.random.default_rng(seed)
    return _view(_in_daylight(_patch(rng), rng), 0.0, size, rng)


@lru_cache(maxsize=1)
def grass() -> Pixels:
    """A square of blades that tiles without a seam."""
    rng = np.random.default_rng(0)
    side, margin, blades = SCENE, 24, 36_000
    image = np.full((side + 2 * margin,) * 2 + (3,), (38, 92, 56), np.uint8)
    roots = rng.uniform(0, side, (blades, 2))
    blade = np.column_stack([rng.normal(0, 3, blades), -rng.uniform(7, 17, blades)])
    shifts = np.array([(x, y) for x in (-side, 0, side) for y in (-side, 0, side)]) + margin
    for layer, indices in enumerate(np.array_split(np.arange(blades), 24)):
        colour = np.array([50, 128, 80]) * (0.72 + layer / 52) * rng.uniform(0.93, 1.07, 3)
        lines = np.stack([roots[indices], roots[indices] + blade[indices]], axis=1)
        lines = (lines + shifts[:, None, None]).reshape(-1, 2, 2)
        lines = lines[((lines >= 0) & (lines < len(image))).all(axis=(1, 2))]
        cv2.polylines(image, list(lines.astype(np.int32)), False, colour.tolist(), 1, cv2.LINE_AA)
    return image[margin:-margin, margin:-margin]


def _patch(rng: np.random.Generator) -> Pixels:
    return np.roll(grass(), tuple(rng.integers(SCENE, size=2)), axis=(0, 1))


def _in_daylight(scene: Pixels, rng: np.random.Generator) -> Pixels:
    """Brighter or duller, warmer or cooler, and dappled."""
    warmth = rng.uniform(-0.08, 0.08)
    tint = rng.uniform(0.8, 1.15) * np.array([1 - warmth, 1, 1 + warmth])
    gain = (128 * tint * rng.uniform(0.88, 1.1, (7, 7, 1))).astype(np.uint8)
    field = cv2.resize(gain, (SCENE, SCENE), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.multiply(scene, field, scale=1 / 128), np.uint8)


@lru_cache(maxsize=4)
def _scene(seed: int, kind: int, approach: int) -> Pixels:
    rng = np.random.default_rng([seed, kind, approach, 0])
    scene = _patch(rng)
    sun = np.array([rng.uniform(-1, 1), rng.uniform(0.4, 1)])  # The way that shadows fall.
    colours, cover = sprite(list(KINDS.values())[kind], sun, rng)
    dx, dy = (sun * rng.uniform(6, 14)).astype(int)
    shadow = cv2.GaussianBlur(np.roll(cover, (dy, dx), axis=(0, 1)), (0, 0), 4)
    ground = (1 - rng.uniform(0.3, 0.55) * shadow) * (1 - cover)
    middle = slice((SCENE - SPRITE) // 2, (SCENE + SPRITE) // 2)
    scene[middle, middle] = np.clip(scene[middle, middle] * ground[..., None] + colours, 0, 255)
    return _in_daylight(scene, rng)


def sprite(kind: Kind, sun: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """One specimen in one pose: its colours, already weighed by its cover, and that cover."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-kind.tilt, kind.tilt), UNIT)[:, :2]
    pose = turn * rng.uniform(0.8, 1.05, 2) * (rng.choice([-1, 1]), 1)
    paint = kind.paints[rng.integers(len(kind.paints))]
    fading = rng.uniform(0.86, 1.08, 3)
    colours = np.zeros((SPRITE, SPRITE, 3), np.float32)
    cover = np.zeros((SPRITE, SPRITE), np.float32)
    for part in kind.parts:
        window, mask = _mask(part, pose)
        rgb = bytes.fromhex(paint if part.colour == PAINT else part.colour)
        # A blurred outline serves as the part's height, and its slope catches the sun.
        softness = max(1.0, float(np.sqrt(mask.sum())) / 9)
        height = cv2.GaussianBlur(mask, (0, 0), softness, borderType=cv2.BORDER_CONSTANT)
        down, across = np.gradient(height)
        light = 0.62 + 0.4 * height + 0.7 * softness * (across * sun[0] + down * sun[1])
        lit = light[..., None] * (fading * list(rgb[::-1]))
        colours[window] += mask[..., None] * (lit - colours[window])
        cover[window] += mask * (1 - cover[window])
    return colours, cover


def _mask(part: Part, pose: Floats) -> tuple[tuple[slice, slice], Floats]:
    """The window of the sprite that a part touches, and its cover there."""
    points = [np.round(((part.points - 50) @ pose.T + SPRITE / 2) * 16).astype(np.int32)]
    mask = np.zeros((SPRITE, SPRITE), np.uint8)
    if part.width:
        cv2.polylines(mask, points, False, 255, round(0.9 * UNIT * part.width), cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(mask, points, 255, cv2.LINE_AA, 4)
    x, y, width, height = cv2.boundingRect(mask)
    window = slice(y, y + height), slice(x, x + width)
    return window, mask[window] / np.float32(255)


def _view(
    scene: Pixels, nearness: float, size: tuple[int, int], rng: np.random.Generator
) -> Pixels:
    """What a jolting camera sees, from afar at nearness 0 and from close by at 1."""
    span = FAR + nearness * (NEAR - FAR)
    target = SCENE / 2 + rng.uniform(-0.08, 0.08, 2) * span
    camera = cv2.getRotationMatrix2D(tuple(target), rng.normal(0, 2), min(size) / span)
    camera[:, 2] += np.array(size) / 2 - target
    sharp = cv2.warpAffine(scene, camera, size, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(cv2.GaussianBlur(sharp, (3, 3), rng.uniform(0.4, 0.8)), np.uint8)
