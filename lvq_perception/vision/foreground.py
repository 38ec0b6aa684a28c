"""Find what stands out from the ground.

The ground is whatever fills most of the frame's rim. Its colours are modelled afresh on each frame,
so nothing here knows that lawn is green.
"""

import math
from typing import Any

import cv2
import numpy as np

from lvq_perception.types import Box
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.resizing import shrink

_LONGEST_SIDE = 80
_RIM = 0.12
# Keeps the hue of dark pixels, which is mostly noise, near grey. In summed levels of 0 to 765.
_DARK = 12.0
# The least spread of the ground in red, blue and log brightness. The last lets shadows be ground.
_MIN_SPREAD = np.array([0.008, 0.016, 0.4], np.float32)
# In standard deviations: an object has a core that is far from the ground, and an outline less so.
_OUTLINE, _CORE = 3.2, 5.0
_MIN_CORE = 0.003
_MARGIN = 0.08


def find_foreground(pixels: Pixels) -> Box | None:
    """The box around the region that is most unlike the ground, or None if there is only ground."""
    small = shrink(pixels, _LONGEST_SIDE)
    region = _strongest_region(_distance_from_ground(_colours(small)))
    return None if region is None else _enlarge(region, small, pixels)


def _colours(small: Pixels) -> Floats:
    """Planes of red against green, blue's share and log brightness, of shape (3, height, width)."""
    blue, green, red = cv2.GaussianBlur(small, (3, 3), 0).transpose(2, 0, 1).astype(np.float32)
    total = blue + green + red + _DARK
    return np.stack([(red - green) / (2 * total), (blue + _DARK / 3) / total, np.log(total)])


def _distance_from_ground(colours: Floats) -> Floats:
    """Mahalanobis distance from a Gaussian that is fitted to the rim without its outliers."""
    _, height, width = colours.shape
    rows, columns = max(1, round(_RIM * height)), max(1, round(_RIM * width))
    # The top is left out: a camera that looks ahead sees paths, feet and sky there.
    sides = colours[:, :, :columns], colours[:, :, -columns:], colours[:, -rows:]
    rim = np.hstack([side.reshape(3, -1) for side in sides])[:, ::2]
    centre = _median(rim)
    offsets = rim - centre
    spread = np.hypot(1.48 * _median(np.abs(offsets)), _MIN_SPREAD[:, None])
    squares = np.square(offsets / spread).sum(axis=0)
    ground = offsets[:, squares <= max(_OUTLINE**2, squares.min())]
    covariance = ground @ ground.T / ground.shape[1] + np.diag(_MIN_SPREAD**2)
    whitened = np.linalg.inv(np.linalg.cholesky(covariance)) @ (colours.reshape(3, -1) - centre)
    return np.sqrt(np.square(whitened).sum(axis=0)).reshape(height, width)


def _median(rows: Floats) -> Floats:
    """As a column. Several times quicker than `np.median` on so few values."""
    middle = rows.shape[1] // 2
    return np.partition(rows, middle, axis=1)[:, middle, None]


def _strongest_region(distance: Floats) -> Box | None:
    """Of the regions with a core, the one that is large, far from the ground and near the robot."""
    square = np.ones((3, 3), np.uint8)
    mask: Any = (distance > _OUTLINE).astype(np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, square)
    count, regions, boxes, _ = cv2.connectedComponentsWithStats(mask)
    cores = np.bincount(regions[distance > _CORE], minlength=count)
    nearness = np.minimum(np.linspace(0.1, 2, len(distance)), 1)[:, None]
    strength = np.bincount(regions.ravel(), (np.minimum(distance, 2 * _CORE) * nearness).ravel())
    strength[0] = 0
    strength[cores < _MIN_CORE * distance.size] = 0
    return Box(*boxes[strength.argmax(), :4].tolist()) if strength.any() else None


def _enlarge(region: Box, small: Pixels, pixels: Pixels) -> Box:
    """The small copy's region in the frame's pixels, with a margin."""
    (rows, columns), (small_rows, small_columns) = pixels.shape[:2], small.shape[:2]
    x, width = (value * columns / small_columns for value in region[::2])
    y, height = (value * rows / small_rows for value in region[1::2])
    margin = _MARGIN * max(width, height)
    left, top = max(math.floor(x - margin), 0), max(math.floor(y - margin), 0)
    right, bottom = math.ceil(x + width + margin), math.ceil(y + height + margin)
    return Box(left, top, min(right, columns) - left, min(bottom, rows) - top)
