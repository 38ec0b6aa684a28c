"""An endless strip of ground, quilted from patches of photographs."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.types import Box
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError

PIXELS_PER_METRE = 600
STEP = 96
"""Pixels between two patches of the quilt."""
OVERLAP = 32
PATCH = STEP + OVERLAP
COLUMNS = 11
ROWS_PER_PHOTO = 20
FADE_ROWS = 8
"""Over this many rows of patches, 1.3 m, one photograph's ground turns into the next one's."""


class GroundPhoto(NamedTuple):
    """A picture of ground, and the boxes in it that show something else."""

    pixels: Pixels
    avoid: Sequence[Box] = ()


def quilt(photos: Sequence[GroundPhoto], rng: np.random.Generator) -> Pixels:
    """A strip that runs through the photographs in turn, and joins itself on all four sides.

    Patches lose their slow changes of colour, and the squares of their weights add up to one where
    they overlap. So a joint has neither a step in colour nor less contrast than its sides.
    """
    rows = ROWS_PER_PHOTO * len(photos)
    details, corners, means = zip(*(_prepared(photo) for photo in photos), strict=True)
    ramp = np.sin(np.pi / 2 * (np.arange(OVERLAP) + 0.5) / OVERLAP)
    edge = np.concatenate([ramp, np.ones(STEP - OVERLAP), ramp[::-1]])
    window = np.repeat(np.outer(edge, edge)[..., None], 3, axis=2).astype(np.float32)
    strip = np.zeros((rows * STEP + OVERLAP, COLUMNS * STEP + OVERLAP, 3), np.int16)
    colours = np.zeros((rows, COLUMNS, 3), np.float32)
    for row, column in np.ndindex(rows, COLUMNS):
        this, along = divmod(row, ROWS_PER_PHOTO)
        following = (this + 1) % len(photos)
        share = max(0.0, (along + 1 + FADE_ROWS - ROWS_PER_PHOTO) / (FADE_ROWS + 1))
        source = following if rng.random() < share else this
        y, x = corners[source][rng.integers(len(corners[source]))]
        patch = details[source][y : y + PATCH, x : x + PATCH][:, :: rng.choice([-1, 1])]
        top, left = row * STEP, column * STEP
        strip[top : top + PATCH, left : left + PATCH] += (patch * window).astype(np.int16)
        colour = (1 - share) * means[this] + share * means[following]
        colours[row, column] = colour * rng.normal(1, 0.05) * rng.normal(1, 0.01, 3)
    strip[:OVERLAP] += strip[-OVERLAP:]
    strip[:, :OVERLAP] += strip[:, -OVERLAP:]
    around = np.pad(colours, ((1, 1), (1, 1), (0, 0)), "wrap").clip(0, 255).astype(np.uint8)
    base = cv2.resize(around, None, fx=STEP, fy=STEP)[STEP:-STEP, STEP:-STEP]
    return np.asarray(cv2.add(strip[:-OVERLAP, :-OVERLAP], base, dtype=cv2.CV_8U), np.uint8)


def _prepared(photo: GroundPhoto) -> tuple[Floats, np.ndarray, Floats]:
    """The photograph's fine detail, the top left corners of its clean patches, and its colour."""
    clean = np.full(photo.pixels.shape[:2], 255, np.uint8)
    for box in photo.avoid:
        box.cut(clean)[:] = 0
    square = np.ones((PATCH, PATCH), np.uint8)
    fits = cv2.erode(clean, square, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    if not fits.any():
        raise LvqError(f"a photograph of ground has no clean square of {PATCH} pixels")
    colour = np.array(cv2.mean(photo.pixels, clean)[:3], np.float32)
    pixels = np.where(clean[..., None] > 0, photo.pixels, colour)
    return pixels - cv2.blur(pixels, (STEP, STEP)), np.argwhere(fits), colour
