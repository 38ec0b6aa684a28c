"""Draws one frame of a drive: the ground, the objects on it, and what the sensor adds."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.data.drive.camera import Camera
from lvq_perception.data.drive.world import Cutout
from lvq_perception.types import Box
from lvq_perception.util.arrays import Bools, Floats, Pixels

NOISE_LEVELS = 2.5
"""The sensor noise's standard deviation, of 255 levels."""
NOISE_OFFSETS = 64
SHADOW_DEPTH = 0.45


class Stamped(NamedTuple):
    """What an object covers in a frame."""

    window: Box
    """The part of the frame that the object's picture touches."""
    mask: Bools
    """Which of the window's pixels show the object."""
    area: int
    """How many pixels the whole object has, in the frame or not."""
    cut: bool


def ground_view(strip: Pixels, camera: Camera, ray_to_strip: Floats) -> Pixels:
    """The bare ground. `ray_to_strip` maps the camera's rays to the strip's pixels."""
    if any(camera.distortion):
        columns, rows = cv2.split(cv2.perspectiveTransform(camera.rays, ray_to_strip))
        view = cv2.remap(strip, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    else:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = ray_to_strip @ np.linalg.inv(camera.matrix)
        view = cv2.warpPerspective(
            strip, matrix, camera.size, flags=flags, borderMode=cv2.BORDER_WRAP
        )
    return np.asarray(view, np.uint8)


def stamp(frame: Pixels, cutout: Cutout, foot: Floats, side: float, sun: float) -> Stamped | None:
    """Draw an object that faces the camera, and its shadow. None if neither is in the frame.

    `foot` is the pixel of the middle of its lower edge, and `side` its longer side in pixels.
    `sun`, from -1 to 1, says how far to the right the shadow falls.
    """
    scale = side / max(cutout.shape[:2])
    height, width = cutout.shape[0] * scale, cutout.shape[1] * scale
    margin = 0.15 * side
    left, top = int(foot[0] - width / 2 - margin), int(foot[1] - height - 2)
    size = int(width + 2 * margin) + 2, int(height + margin) + 4
    x, y = max(left, 0), max(top, 0)
    right, bottom = min(left + size[0], frame.shape[1]), min(top + size[1], frame.shape[0])
    if right <= x or bottom <= y:
        return None
    while scale < 0.6:  # Interpolation alone would alias.
        cutout, scale = np.asarray(cv2.pyrDown(cutout), np.uint8), 2 * scale
    shift = foot - (width / 2 + left, height + top) + scale / 2
    picture = cv2.warpAffine(cutout, np.array([[scale, 0, shift[0]], [0, scale, shift[1]]]), size)
    cover = cv2.extractChannel(picture, 3)
    fallen = np.array([[1, 0, 0.5 * sun * margin], [0, 0.6, 0.4 * height + 0.35 * margin]])
    softness = 2 * int(0.3 * margin) + 1
    shadow = cv2.blur(cv2.warpAffine(cover, fallen, size), (softness, softness))
    lit = cv2.convertScaleAbs(shadow, alpha=-SHADOW_DEPTH, beta=255)
    through = cv2.multiply(lit, cv2.bitwise_not(cover), scale=1 / 255)

    window = Box(x, y, right - x, bottom - y)
    inside = slice(y - top, bottom - top), slice(x - left, right - left)
    dimming = cv2.cvtColor(through[inside], cv2.COLOR_GRAY2BGR)
    behind = cv2.multiply(window.cut(frame), dimming, scale=1 / 255)
    window.cut(frame)[:] = cv2.add(behind, cv2.cvtColor(picture[inside], cv2.COLOR_BGRA2BGR))
    solid = cover > 127
    area = np.count_nonzero(solid)
    return Stamped(window, solid[inside], int(area), bool(np.count_nonzero(solid[inside]) < area))


def exposed(frame: Pixels, gains: Floats, smear: float, rng: np.random.Generator) -> Pixels:
    """The frame in a light with these three `gains`, smeared over `smear` rows, and with noise."""
    reach = int(smear / 2) + 1
    rows = np.clip((smear + 1) / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1)
    blurred = cv2.sepFilter2D(frame, -1, np.ones(1), rows / rows.sum()) if smear else frame
    lit = cv2.transform(blurred, np.diag(gains) + 1e-6)  # A full matrix takes OpenCV's fast path.
    height, width = frame.shape[:2]
    y, x = rng.integers(NOISE_OFFSETS, size=2)
    noise = _noise(height, width)[y : y + height, x : x + width]
    return np.asarray(cv2.addWeighted(lit, 1, noise, 1, -128), np.uint8)


@lru_cache(maxsize=2)
def _noise(height: int, width: int) -> Pixels:
    shape = height + NOISE_OFFSETS, width + NOISE_OFFSETS, 3
    return np.random.default_rng(0).normal(128, NOISE_LEVELS, shape).round().astype(np.uint8)
