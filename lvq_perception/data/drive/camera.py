"""The drive's camera: a pinhole above level ground, with an optional lens distortion."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError

MIN_DIP_RADIANS = 0.15
"""How far below the horizon the frame's top edge must stay. The world has no sky."""


@dataclass(frozen=True)
class Camera:
    """Where the camera is mounted, and what a `camera_info` message would say about it."""

    size: tuple[int, int] = (640, 480)
    """Width and height, in pixels."""
    height: float = 0.7
    """Metres above the ground."""
    pitch: float = 0.92
    """Radians, down from the horizon."""
    field_of_view: float = 1.07
    """Radians from the left edge to the right, before distortion."""
    distortion: tuple[float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """k1, k2, p1, p2 and k3 of the `plumb_bob` model."""

    def __post_init__(self) -> None:
        if min(self.size) < 16 or math.prod(self.size) > limits.IMAGE_PIXELS:
            raise LvqError(f"a drive cannot have frames of {self.size[0]} × {self.size[1]} pixels")
        if not (self.height > 0 and 0 < self.field_of_view < 2.5 and self.pitch <= math.pi / 2):
            raise LvqError(
                "the drive's camera needs a height above 0, a pitch of at most 1.57 radians "
                "and a field of view from 0 to 2.5 radians"
            )
        if self.pitch - math.atan(self.half_view) < MIN_DIP_RADIANS:
            raise LvqError("the drive's camera would see the horizon; pitch it further down")

    @cached_property
    def matrix(self) -> Floats:
        """The 3 × 3 intrinsics, `K` in `camera_info`."""
        width, height = self.size
        focal = width / 2 / math.tan(self.field_of_view / 2)
        return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])

    @cached_property
    def rays(self) -> Floats:
        """(height, width, 2): each pixel's ray, as right and down over depth."""
        width, height = self.size
        return np.asarray(self._undistorted(np.arange(width), np.arange(height)), np.float32)

    @cached_property
    def half_view(self) -> float:
        """The tangent of the angle from the optical axis to the top or the bottom edge."""
        width, height = self.size
        rim = self._undistorted(np.array([0, width / 2, width]), np.array([0, height]))
        return float(np.abs(rim[..., 1]).max())

    def ahead_at(self, down: float, rise: float = 0.0) -> float:
        """How far ahead an object stands if the ray `down` meets it `rise` metres above its foot.

        `down` is the ray's tangent, from `-half_view` at the top edge to `half_view`.
        """
        sin, cos = math.sin(self.pitch), math.cos(self.pitch)
        return (self.height * (cos - down * sin) - rise) / (sin + down * cos)

    def from_ground(self, pitch: float, roll: float) -> Floats:
        """The 3 × 3 map from (ahead, left, 1) on the ground to (right, down, depth)."""
        sin, cos = math.sin(pitch), math.cos(pitch)
        level = np.array([[0, -1, 0], [-sin, 0, self.height * cos], [cos, 0, self.height * sin]])
        return np.asarray(turned(roll) @ level)

    def project(self, points: Floats) -> Floats:
        """The (n, 2) pixels of (n, 3) points that are given as right, down and depth."""
        still = np.zeros(3)
        pixels, _ = cv2.projectPoints(points, still, still, self.matrix, np.array(self.distortion))
        return np.asarray(pixels, float).reshape(-1, 2)

    def _undistorted(self, columns: np.ndarray, rows: np.ndarray) -> Floats:
        grid = np.stack(np.meshgrid(columns, rows), axis=-1).astype(float)
        rays = cv2.undistortPoints(grid.reshape(-1, 1, 2), self.matrix, np.array(self.distortion))
        return np.asarray(rays, float).reshape(grid.shape)


def turned(angle: float) -> Floats:
    """The 3 × 3 rotation about the third axis."""
    sin, cos = math.sin(angle), math.cos(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
