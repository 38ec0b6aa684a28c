"""Carry boxes from one frame to the next by optical flow, at a fraction of the detector's cost."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.util.arrays import Bools, Floats, Pixels
from lvq_perception.vision.resizing import shrink

_LONGEST_SIDE = 320
_GRID = np.array([(x, y) for x in np.linspace(0.2, 0.8, 4) for y in np.linspace(0.2, 0.8, 4)])
_GROUND_GRID = np.array(
    [(x, y) for x in np.linspace(0.1, 0.9, 6) for y in np.linspace(0.3, 0.9, 5)]
)
_MIN_GROUND_POINTS = 10
_LEVELS, _BRIEF = 3, 0.04
"""Halvings in the flow's pyramid, and the seconds between frames below which the pace changes so
little that one less will do."""
_LOOK = 8
"""The side of the thumbnail that stands for the content of a box."""
_NEW_SCENE = 0.5
"""The likeness of two whole frames below which they do not show the same scene."""


class Look(NamedTuple):
    """A tiny picture of a box, in units of its own brightness."""

    tiny: Floats
    spread: float
    """Its variance about its mean colour."""


class Motion:
    """Knows the present frame and the one before. Boxes are rows of left, top, right, bottom.
    A copy goes on knowing the same two frames."""

    def __init__(self) -> None:
        self.grey: Pixels = np.zeros((1, 1), np.uint8)
        """The present frame, as the flow sees it."""
        self.small: Pixels = np.zeros((1, 1, 3), np.uint8)
        """The same in colour."""
        self._before, self._small_before, self._scale = self.grey, self.small, 1.0
        self._scene: Look | None = None
        self._ground: tuple[Floats, Floats] | None = None
        """Points of the frame before that flow was found for, and where they are now."""
        self._seconds = math.inf
        self._pace: tuple[Floats, float] | None = None
        self._foreseen: tuple[Floats, float] | None = None
        """The last homography with the seconds that it took, and the one that guides this flow."""

    def advance(self, pixels: Pixels, seconds: float = math.inf, has_skipped: bool = False) -> bool:
        """Take in the next frame, so many seconds on. Returns whether it plainly shows another
        scene. After skipped frames, and after a brief step, all is looked for where the ground's
        pace leads."""
        self._seconds = seconds
        self._foreseen = self._pace if has_skipped or seconds < _BRIEF else None
        self._small_before, self.small = self.small, shrink(pixels, _LONGEST_SIDE)
        self._scale, self._ground = self.small.shape[1] / pixels.shape[1], None
        grey = np.asarray(cv2.cvtColor(self.small, cv2.COLOR_BGR2GRAY), np.uint8)
        self._before, self.grey = self.grey, grey
        before, self._scene = self._scene, self.look(np.array([0, 0, *pixels.shape[1::-1]]))
        if before is None or likeness(before, self._scene) >= _NEW_SCENE:
            return before is None
        return not has_skipped or self.homography() is None

    def carry(self, boxes: Floats) -> tuple[Floats, Floats, Bools]:
        """For boxes in the frame before: the shift (n, 2), the growth, and whether flow was found.

        Both are medians over a grid of points, as in Median Flow (Kalal et al., 2010).
        """
        corners = boxes * self._scale
        start = corners[:, None, :2] + _GRID * (corners[:, None, 2:] - corners[:, None, :2])
        found, good = self._flow(start.reshape(-1, 2))
        steps, good = found.reshape(start.shape) - start, good.reshape(len(boxes), -1, 1)
        enough = good.sum(axis=(1, 2)) >= 4
        good = good | ~enough[:, None, None]
        shifts = _medians(steps, good)
        offsets = start - (start * good).sum(axis=1, keepdims=True) / good.sum(1, keepdims=True)
        outward = ((steps - shifts[:, None]) * offsets).sum(2) / (np.square(offsets).sum(2) + 1)
        growths = _medians(outward[..., None], good)[:, 0].clip(-0.05, 0.05)
        return (
            np.where(enough[:, None], shifts / self._scale, 0),
            np.where(enough, 1 + growths, 1),
            enough,
        )

    def homography(self) -> Floats | None:
        """How most of the picture, which is the ground, has moved since the frame before. In the
        frame's pixels. None if the flow does not tell."""
        if self._before.shape != self.grey.shape:
            return None
        if self._ground is None:
            self._flow(np.zeros((0, 2)))
        assert self._ground is not None
        before, now = (each / self._scale for each in self._ground)
        self._pace = None
        if len(before) < _MIN_GROUND_POINTS:
            return None
        matrix, inliers = cv2.findHomography(
            before, now, cv2.RANSAC, 1.5 / self._scale, maxIters=100
        )
        if matrix is None or inliers.sum() < _MIN_GROUND_POINTS:
            return None
        self._pace = (np.asarray(matrix), self._seconds) if self._seconds else None
        return np.asarray(matrix)

    def follow(self, points: Floats, earlier: Pixels) -> tuple[Floats, Bools]:
        """Where (n, 2) points of an `earlier` frame's `grey` are now, and which lead back there."""
        start = (points + 0.5) * self._scale - 0.5
        now, found = _lucas_kanade(earlier, self.grey, start, start, _LEVELS)
        back, returned = _lucas_kanade(self.grey, earlier, now, now, _LEVELS)
        is_sure = found & returned & (np.hypot(*(back - start).T) < 0.5)
        return (now + 0.5) / self._scale - 0.5, is_sure

    def persistence(self, box: Floats, shift: Floats) -> float:
        """The likeness of a box in the frame before to where it has moved, as far as both frames
        show it. One if that is too little to tell."""
        (left, top, right, bottom), (x, y) = box.tolist(), shift.tolist()
        height, width = (side / self._scale for side in self.grey.shape)
        left, top = max(left, -x), max(top, -y)
        right, bottom = min(right, width - x), min(bottom, height - y)
        if min(right - left, bottom - top) * self._scale < _LOOK:
            return 1.0
        before = self._look(self._small_before, left, top, right, bottom)
        return likeness(before, self._look(self.small, left + x, top + y, right + x, bottom + y))

    def look(self, box: Floats) -> Look:
        """Of a box in the present frame."""
        return self._look(self.small, *box.tolist())

    def _look(self, small: Pixels, left: float, top: float, right: float, bottom: float) -> Look:
        (height, width), scale = small.shape[:2], self._scale
        x, y = int(min(max(left * scale, 0), width - 1)), int(min(max(top * scale, 0), height - 1))
        part = small[y : int(max(bottom * scale, y + 1)), x : int(max(right * scale, x + 1))]
        even = cv2.resize(part, (4 * _LOOK, 4 * _LOOK), interpolation=cv2.INTER_LINEAR)
        tiny = cv2.resize(even, (_LOOK, _LOOK), interpolation=cv2.INTER_AREA)
        means, deviations = (each.ravel().tolist() for each in cv2.meanStdDev(tiny))
        unit = sum(means) / 3 + 8
        spread = sum(each**2 for each in deviations) / 3 / unit**2
        return Look(tiny * np.float32(1 / unit), spread)

    def _flow(self, points: Floats) -> tuple[Floats, Bools]:
        """From the frame before. The first call takes the ground's points along, since most of a
        call's cost lies in building the two pyramids."""
        if self._ground is not None:
            return self._from_before(points)
        grid, count = _GROUND_GRID * self.grey.shape[::-1], len(points)
        found, good = self._from_before(np.vstack([points, grid]))
        self._ground = grid[good[count:]], found[count:][good[count:]]
        return found[:count], good[:count]

    def _from_before(self, points: Floats) -> tuple[Floats, Bools]:
        guess, levels = points, _LEVELS
        if self._foreseen:
            homography, seconds = self._foreseen
            moved = cv2.perspectiveTransform(points[None] / self._scale, homography)[0]
            guess = points + (moved * self._scale - points) * self._seconds / seconds
            levels -= self._seconds < _BRIEF
        return _lucas_kanade(self._before, self.grey, points, guess, levels)


def likeness(first: Look, second: Look) -> float:
    """Of two looks: one if they are equal, and near zero if they have nothing in common."""
    squares = cv2.norm(first.tiny, second.tiny, cv2.NORM_L2SQR) / first.tiny.size
    return 1 - squares / (first.spread + second.spread + 0.01)


def _lucas_kanade(
    before: Pixels, now: Pixels, points: Floats, guess: Floats, levels: int
) -> tuple[Floats, Bools]:
    start, end = (each[:, None].astype(np.float32, order="C") for each in (points, guess))
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        before, now, start, end, None, None, (11, 11), levels, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return np.asarray(found[:, 0], float), status.ravel() > 0


def _medians(values: Floats, good: Bools) -> Floats:
    """(boxes, points, k) to (boxes, k), over the points that are `good`."""
    ranked, counts = np.sort(np.where(good, values, np.inf), axis=1), good.sum(axis=(1, 2))
    rows = np.arange(len(values))
    return np.asarray((ranked[rows, (counts - 1) // 2] + ranked[rows, counts // 2]) / 2)
