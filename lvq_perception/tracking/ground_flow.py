"""Follow points on free ground, so that the obstacle node can check the camera's mounting."""

import numpy as np

from lvq_perception.tracking.motion import Motion
from lvq_perception.types import FREE, Flow
from lvq_perception.util.arrays import Floats, Pixels

_GRID = np.array([(x, y) for x in np.linspace(0.12, 0.88, 6) for y in np.linspace(0.1, 0.8, 6)])
_SECONDS, _MIN_POINTS = 0.25, 10
"""Between two frames of one flow: long enough for the drive to outweigh a jolt."""
_LEAST_STEP = 0.06
"""Seconds. The points of a faster camera are followed over several frames at once."""


class GroundFlow:
    """`motion` is the box tracker's, and has been given each frame before `step` is."""

    def __init__(self, motion: Motion) -> None:
        self._motion, self._since, self._stream = motion, 0.0, (0, (0, 0))
        self._points: Floats = np.zeros((0, 4))
        """Where each was at `_since`, and where it is in `_grey`."""
        self._grey, self._stamp = motion.grey, 0.0

    def step(self, stamp: float, run: int, size: tuple[int, int], mask: Pixels) -> Flow | None:
        """The flow up to this frame, a few times a second."""
        points, flow = self._points, None
        if self._stream == (run, size) and 0 <= stamp - self._stamp < _LEAST_STEP:
            return None
        earlier, self._grey, self._stamp = self._grey, self._motion.grey, stamp
        if self._stream == (run, size) and len(points):
            now, found = self._motion.follow(points[:, 2:], earlier)
            points = np.hstack([points[:, :2], now])[found]
            if len(points) >= _MIN_POINTS and stamp - self._since < _SECONDS:
                self._points = points
                return None
            if len(points := points[_is_free(points[:, 2:] / size, mask)]) >= _MIN_POINTS:
                flow = Flow(self._since, tuple(map(tuple, points.round(2).tolist())))
        start = _GRID[_is_free(_GRID, mask)] * size
        self._points, self._since, self._stream = np.hstack([start, start]), stamp, (run, size)
        return flow


def _is_free(shares: Floats, mask: Pixels) -> np.ndarray:
    """For (n, 2) places, given as shares of the frame's width and height."""
    columns, rows = (shares.clip(0, 0.999) * mask.shape[::-1]).astype(int).T
    return np.asarray(mask[rows, columns] == FREE)
