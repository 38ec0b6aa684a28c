"""The ground that a camera sees, in polar coordinates about the point under it.

A *spot* is the ground of one degree of bearing and one step of range. It stands for a rectangle of
the picture, and the rectangles leave no gap, so that no pixel of a ground mask is stepped over.
"""

import math
from functools import lru_cache

import cv2
import numpy as np

from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.types import BLOCKED, FREE, UNKNOWN, Box
from lvq_perception.util.arrays import Bools, Floats, Ints, Pixels
from lvq_perception.util.errors import LvqError

STEP_METRES = 0.025
_RIM = 0.04
"""The share of a region at each edge that is never called free: a sliver may go unfound."""
_REACH_IN_HEIGHTS = 12
"""Further off, the ground is seen at under 5°, and a degree of pitch moves it by over a fifth."""
_TILT, _EXACT_METRES = 0.04, 0.06
"""Radians by which a lawn's waves tilt the ground ahead, and the error of an exact place."""
_EDGE_STEPS = 4
"""How far a mark reaches behind the end of the ground. What is further back may be hidden."""
_BLIND_METRES, _BLIND_FACTOR = 0.6, 1.4
"""The blind zone reaches this far, or so many times as far as the nearest ground in the frame."""
_TABLE_SIDE = 192


class GroundView:
    """Arrays of spots have the shape (bearings in view, steps).

    `region` is the part of the frame that was searched.
    """

    def __init__(self, lens: Lens, pose: Pose, region: Box, max_range: float) -> None:
        frame = Box(0, 0, *map(round, lens.size))
        if (searched := region.clipped(frame)) is None:
            raise LvqError("`region` lies outside the frame; correct it")
        self.origin = np.array(pose.position[:2])
        self.reach = min(max_range, _REACH_IN_HEIGHTS * pose.position[2])
        """Metres within which ground is judged."""
        self.exact_range = math.sqrt(_EXACT_METRES * pose.position[2] / _TILT)
        """Metres within which a place is exact, also on uneven ground."""
        steps = max(round(self.reach / STEP_METRES), 1)
        corners = _polar(np.arange(361) - 0.5, np.arange(steps + 1) * STEP_METRES) + self.origin
        rays = pose.from_camera(corners.reshape(-1, 2)).reshape(361, -1, 3)
        pixels = _projection(lens).pixels(rays)
        in_view = _all_corners(_inside(pixels, _without_rim(searched)))
        self.bearings = np.flatnonzero(in_view.any(axis=1))
        """In whole degrees from 0 to 359, anticlockwise from the x axis."""
        if not len(self.bearings):
            raise LvqError(
                f"the camera sees no ground within {self.reach:g} m; camera_pitch is in radians "
                "and positive downwards, and with tf the frames must name the camera's optical "
                "frame"
            )
        self.ranges = (np.arange(steps) + 0.5) * STEP_METRES
        self.points = _polar(self.bearings, self.ranges) + self.origin
        self.in_view = in_view[self.bearings]
        self.before_view = ~np.logical_or.accumulate(self.in_view, axis=1)
        nearest = self.ranges[_all_corners(_inside(pixels, frame)).any(axis=0).argmax()]
        self.is_blind_zone = self.ranges < max(_BLIND_METRES, _BLIND_FACTOR * nearest)
        """By step: whether it is so near that a robot must cross it unseen to set off."""
        self.blind_range = float(self.ranges[self.in_view.any(axis=0).argmax()])
        """Metres to the nearest ground in view."""
        angles, weights = np.radians(self.bearings), self.in_view.sum(axis=1)
        middle = np.cos(angles - np.angle(weights @ np.exp(1j * angles))).argmax()
        self.far_end = self.points[middle][self.in_view[middle]][-1]
        """The furthest spot along the middle of the view."""
        rows, columns = np.nonzero(self.in_view)
        around = [pixels[self.bearings[rows] + a, columns + b] for a in (0, 1) for b in (0, 1)]
        self._low, self._high = np.min(around, 0) / lens.size, np.max(around, 0) / lens.size
        self._rectangles: dict[tuple[int, ...], Ints] = {}

    def read(self, mask: Pixels) -> Pixels:
        """Each spot's state: BLOCKED if any of its pixels is, FREE if all are, else UNKNOWN."""
        states = np.full(self.in_view.shape, UNKNOWN, np.uint8)
        seen = np.where(self._any(mask != FREE), UNKNOWN, FREE)
        states[self.in_view] = np.where(self._any(mask == BLOCKED), BLOCKED, seen)
        return states

    def ground_ends(self, states: Pixels) -> Floats:
        """(n, 2): the first spots of each blocked stretch along a bearing."""
        blocked = states == BLOCKED
        deep = blocked.copy()
        deep[:, :_EDGE_STEPS] = False
        for step in range(1, _EDGE_STEPS + 1):
            deep[:, step:] &= blocked[:, :-step]
        return np.asarray(self.points[blocked & ~deep])

    def is_free(self, states: Pixels, x: Floats, y: Floats) -> Bools:
        """Whether points on the ground lie in free spots. `x` and `y` have the same 2-D shape."""
        free = np.zeros((361, states.shape[1] + 1), bool)
        free[self.bearings, :-1] = states == FREE
        free[360] = free[0]
        east, north = (x - self.origin[0]).astype("f4"), (y - self.origin[1]).astype("f4")
        ranges, bearings = cv2.cartToPolar(east, north, angleInDegrees=True)
        steps = np.minimum((ranges / STEP_METRES).astype(np.int32), states.shape[1])
        return np.asarray(free.take((bearings + 0.5).astype(np.int32) * free.shape[1] + steps))

    def _any(self, pixels: Bools) -> Bools:
        """For each spot in view, whether its rectangle holds one of these pixels."""
        if pixels.shape not in self._rectangles:
            size = np.array(pixels.shape[::-1])
            (left, top), (right, bottom) = (
                np.floor(self._low * size).T,
                np.ceil(self._high * size).T,
            )
            corners = [row * (size[0] + 1) + x for row in (top, bottom) for x in (left, right)]
            self._rectangles = {pixels.shape: np.array(corners, np.intp)}
        a, b, c, d = cv2.integral(pixels.view(np.uint8)).take(self._rectangles[pixels.shape])
        return np.asarray(a + d > b + c)


ground_view = lru_cache(maxsize=1)(GroundView)
"""Most cameras are fixed to the robot, so that one view serves all frames."""


class _Projection:
    """A lens as a table over stereographic coordinates, which is quicker to read than its model."""

    def __init__(self, lens: Lens) -> None:
        lattice = np.stack(np.meshgrid(*(np.linspace(0, side, 17) for side in lens.size)), axis=-1)
        flat = np.abs(_stereographic(lens.rays(lattice.reshape(-1, 2))))
        self._extent = min(1.2 * float(flat[np.isfinite(flat)].max(initial=0.01)), 1.0)
        u, v = np.meshgrid(*[np.linspace(-self._extent, self._extent, _TABLE_SIDE)] * 2)
        rays = np.stack([2 * u, 2 * v, 1 - u * u - v * v], axis=-1).reshape(-1, 3)
        self._table = _pixels_of(lens, rays).reshape(*u.shape, 2).astype(np.float32)

    def pixels(self, rays: Floats) -> Floats:
        """(a, b, 2) from (a, b, 3), counted from the frame's corner. NaN outside the frame."""
        at = (_stereographic(rays.astype("f4")) / self._extent + 1) * (_TABLE_SIDE - 1) / 2
        at = np.clip(at, -2, _TABLE_SIDE + 1)
        outside = (math.nan,) * 4
        pixels = cv2.remap(
            self._table, at[..., 0], at[..., 1], cv2.INTER_LINEAR, borderValue=outside
        )
        return np.asarray(pixels, np.float32)


_projection = lru_cache(maxsize=2)(_Projection)


def _stereographic(rays: Floats) -> Floats:
    length = np.sqrt(np.einsum("...i,...i", rays, rays))
    return np.asarray(rays[..., :2] / np.maximum(length + rays[..., 2], 1e-9)[..., None])


def _pixels_of(lens: Lens, rays: Floats) -> Floats:
    """NaN outside the frame. A distortion model folds far points back in, and those are too."""
    pixels = np.full((len(rays), 2), np.nan)
    ahead = np.flatnonzero(rays[:, 2] > 1e-3)
    found = lens.pixels(rays[ahead])
    inside = ((found >= 0) & (found < lens.size)).all(axis=1)
    ahead, found = ahead[inside], found[inside]
    errors = np.abs(lens.rays(found) - rays[ahead] / rays[ahead, 2:]).max(axis=1)
    pixels[ahead[errors < 0.02]] = found[errors < 0.02] + 0.5
    return pixels


def _polar(degrees: Floats | Ints, ranges: Floats) -> Floats:
    angles = np.radians(degrees)
    return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)])[:, None] * ranges[:, None])


def _without_rim(box: Box) -> Box:
    x, y = round(_RIM * box.width), round(_RIM * box.height)
    return Box(box.x + x, box.y + y, box.width - 2 * x, box.height - 2 * y)


def _inside(pixels: Floats, box: Box) -> Bools:
    x, y = pixels[..., 0] - box.x, pixels[..., 1] - box.y
    return np.asarray((x >= 0) & (x < box.width) & (y >= 0) & (y < box.height))


def _all_corners(corners: Bools) -> Bools:
    return corners[1:, 1:] & corners[1:, :-1] & corners[:-1, 1:] & corners[:-1, :-1]
