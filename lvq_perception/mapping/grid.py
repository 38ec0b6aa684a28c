"""What is known of each place in the odometry's frame, added up over frames."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.mapping.view import GroundView
from lvq_perception.util.arrays import Bools, Floats, Ints

CELL_METRES = 0.05
_SIDE, _SCROLL = 2560, 160
"""In cells. The grid is 128 m wide, and moves on by 8 m more than it must."""
_FREE, _FIRST_SIGHT, _NEXT_SIGHT, _MOST = -1, 4, 2, 8
"""A cell is 0 if unknown. A mark is the number of free views that it takes to remove it."""
_NEAR_METRES = 1.5
"""A small thing is only made out from near by. So a mark is removed only from within this range,
or from within twice the range at which it was seen."""
_NEARER, _NEARER_VIEW = 0.85, 3
"""A mark that was laid from beyond the exact range may lie beside its thing. A free view from this
share of that distance knows better, and counts as so many."""

FreeTest = Callable[[Floats, Floats], Bools]
"""Which points, given by their x and y in the robot's frame, a frame shows to be free."""


class Occupancy(NamedTuple):
    """A square of the grid."""

    frame_id: str
    corner: tuple[float, float]
    """Its least x and y, in metres."""
    cells: NDArray[np.int8]
    """Indexed [y, x]: 100 is blocked, 0 free, and -1 unknown."""


class Grid:
    """It takes 13 MB however far the robot drives: what falls off its far side is forgotten."""

    def __init__(self) -> None:
        self._cells = np.zeros((_SIDE, _SIDE), np.int8)
        self._seen_from = np.zeros((_SIDE, _SIDE), np.uint8)
        """For a mark: the least range at which it was seen, in decimetres."""
        self._corner = np.full(2, -_SIDE // 2)

    def update(
        self, robot: Pose2D, view: GroundView, marks: Floats, is_free: FreeTest | None
    ) -> None:
        """Add one frame, up to the view's reach. Points are in the robot's frame."""
        camera, reach = view.origin, view.reach
        centre = robot.apply(camera)
        window, corner = self._window(centre, reach)
        cells, seen_from = self._cells[window], self._seen_from[window]
        ranges = np.hypot(*(marks - camera).T)
        columns, rows = (_cells_of(robot.apply(marks[ranges <= reach])) - corner).T
        before = cells[rows, columns]
        nearest = np.where(before > 0, seen_from[rows, columns], 255)
        if is_free is not None:
            along = np.arange(len(cells)) + 0.5
            east = ((corner[0] + along) * CELL_METRES - robot.x).astype("f4")
            north = ((corner[1] + along) * CELL_METRES - robot.y).astype("f4")[:, None]
            cos, sin = math.cos(robot.yaw), math.sin(robot.yaw)
            x, y = cos * east + sin * north, cos * north - sin * east
            free = is_free(x, y)
            doubted = np.nonzero(free & (cells > 0))
            distance = np.hypot(x[doubted] - camera[0], y[doubted] - camera[1])
            laid_from = seen_from[doubted] / 10
            views = np.where(
                (laid_from > view.exact_range) & (distance < _NEARER * laid_from), _NEARER_VIEW, 1
            )
            views[distance > np.maximum(_NEAR_METRES, 2 * laid_from)] = 0
            cells[doubted] = np.maximum(cells[doubted] - views, 0)
            cells[free & (cells == 0)] = _FREE
        cells[rows, columns] = np.clip(before + _NEXT_SIGHT, _FIRST_SIGHT, _MOST)
        seen_from[rows, columns] = np.minimum(np.ceil(10 * ranges[ranges <= reach]), nearest)

    def marks(self, robot: Pose2D, radius: float) -> Floats:
        """(n, 2): the marked cells in the square about the robot, in the robot's frame."""
        window, corner = self._window(np.array(robot[:2]), radius)
        cells = self._cells[window]
        rows, columns = np.divmod(np.flatnonzero(cells > 0), len(cells))
        return robot.inverse().apply(_centres(np.column_stack([columns, rows]) + corner))

    def is_free(self, robot: Pose2D, points: Floats) -> Bools:
        """For (n, 2) points near the robot, in its frame."""
        columns, rows = (_cells_of(robot.apply(points)) - self._corner).T
        return np.asarray(self._cells[rows, columns] == _FREE)

    def occupancy(self, fix: Fix, radius: float) -> Occupancy:
        """The square about the robot."""
        window, corner = self._window(np.array(fix.pose[:2]), radius)
        cells = self._cells[window]
        x, y = (corner * CELL_METRES).tolist()
        return Occupancy(fix.frame_id, (x, y), (cells > 0) * np.int8(100) - (cells == 0))

    def jump(self, shift: Pose2D, robot: Pose2D, radius: float) -> None:
        """The odometry has jumped by `shift`, and now has the robot at `robot`.

        Either the robot has stayed where it was, or it has really moved. So every mark moves along
        with the jump, those about the new pose also stay, and no ground is free any more.
        """
        rows, columns = np.divmod(np.flatnonzero(self._cells > 0), _SIDE)
        evidence, seen_from = self._cells[rows, columns], self._seen_from[rows, columns]
        points = _centres(np.column_stack([columns, rows]) + self._corner)
        stays = np.abs(points - robot[:2]).max(axis=1) <= radius
        self._cells.fill(0)
        self._corner = _cells_of(np.array(robot[:2])) - _SIDE // 2
        for places, kept in ((points, stays), (shift.apply(points), True)):
            at = _cells_of(places) - self._corner
            kept = kept & ((at >= 0) & (at < _SIDE)).all(axis=1)
            self._cells[at[kept, 1], at[kept, 0]] = evidence[kept]
            self._seen_from[at[kept, 1], at[kept, 0]] = seen_from[kept]

    def _window(self, centre: Floats, radius: float) -> tuple[tuple[slice, slice], Ints]:
        """The square about a point, and its first cell. The grid scrolls to hold it."""
        half = math.ceil(radius / CELL_METRES) + 1
        corner, side = _cells_of(centre) - half, 2 * half + 1
        at = corner - self._corner
        if (beyond := at - np.clip(at, 0, _SIDE - side)).any():
            by = beyond + _SCROLL * np.sign(beyond)
            self._cells, self._seen_from = (
                _scrolled(self._cells, by),
                _scrolled(self._seen_from, by),
            )
            self._corner, at = self._corner + by, at - by
        return (slice(at[1], at[1] + side), slice(at[0], at[0] + side)), corner


class HeldMarks:
    """Marks in the robot's own frame, for when it is not known how the robot moves."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._keys: Ints = np.zeros(0, np.int64)
        self._stamps: Floats = np.zeros(0)

    def update(self, stamp: float, marks: Floats, passable: Floats) -> Floats:
        """Add a frame's marks, and return all. Those on and beside `passable` points go at once."""
        steps = _keys_of(CELL_METRES * (np.argwhere(np.ones((3, 3))) - 0.5)) - _keys_of(np.zeros(2))
        kept = np.abs(stamp - self._stamps) <= self._seconds
        kept &= ~np.isin(self._keys, np.unique(_keys_of(passable))[:, None] + steps)
        stamps = np.append(np.full(len(marks), stamp), self._stamps[kept])
        self._keys, first = np.unique(np.append(_keys_of(marks), self._keys[kept]), True)
        self._stamps = stamps[first]
        return _centres(np.column_stack(np.divmod(self._keys, 2 * _SIDE)) - _SIDE)


def _keys_of(points: Floats) -> Ints:
    return np.asarray((_cells_of(points) + _SIDE) @ np.array([2 * _SIDE, 1]))


def _cells_of(points: Floats) -> Ints:
    return np.floor(points / CELL_METRES).astype(np.int64)


def _centres(cells: Ints) -> Floats:
    return np.asarray((cells + 0.5) * CELL_METRES)


def _scrolled(cells: np.ndarray, by: Ints) -> np.ndarray:
    moved = np.zeros(cells.shape, cells.dtype)
    x, y = np.clip(by, -_SIDE, _SIDE)
    source = slice(max(y, 0), _SIDE + min(y, 0)), slice(max(x, 0), _SIDE + min(x, 0))
    moved[max(-y, 0) : _SIDE + min(-y, 0), max(-x, 0) : _SIDE + min(-x, 0)] = cells[source]
    return moved
