"""What has left the view: on a grid while there is odometry, and else for a few seconds."""

import math

import numpy as np

from lvq_perception.mapping.grid import FreeTest, Grid, HeldMarks, Occupancy
from lvq_perception.mapping.odometry import Fix
from lvq_perception.mapping.view import GroundView
from lvq_perception.util.arrays import Bools, Floats

HOLD_SECONDS = 3.0
RADIUS_METRES = 8.0
"""Half the side of the square about the robot that planners are given."""
_VIEW_SECONDS = 0.06
"""Free views within this time count as one, so that a fast camera does not forget sooner."""
_NONE = np.zeros((0, 2))


class Memory:
    """All points are (n, 2), in the robot's frame."""

    def __init__(self) -> None:
        self.fix: Fix | None = None
        """The last one that there was."""
        self._grid, self._held = Grid(), HeldMarks(HOLD_SECONDS)
        self._unplaced: Floats = _NONE
        """Marks from frames without a fix, which go on the grid with the next one."""
        self._cleared_at: dict[int, float] = {}
        """By camera."""

    def update(
        self,
        stamp: float,
        fix: Fix | None,
        view: GroundView,
        marks: Floats,
        passable: Floats,
        is_free: FreeTest | None,
        camera: int,
    ) -> Floats:
        """Add a frame, and return all marks near the robot. `passable` covers harmless objects."""
        radius = max(RADIUS_METRES, view.reach)
        if fix is None:
            near = marks[np.hypot(*(marks - view.origin).T) <= view.reach]
            self._unplaced = self._held.update(stamp, near, passable)
            earlier = self._grid.marks(self.fix.pose, radius) if self.fix else _NONE
            return np.vstack([self._unplaced, earlier])
        if self.fix and fix.jumps != self.fix.jumps:
            self._grid.jump(fix.shift.compose(self.fix.shift.inverse()), fix.pose, radius)
        if len(self._unplaced):
            marks = np.vstack([marks, self._unplaced])
            self._unplaced, self._held = _NONE, HeldMarks(HOLD_SECONDS)
        if abs(stamp - self._cleared_at.get(camera, -math.inf)) < _VIEW_SECONDS:
            is_free = None
        elif is_free:
            self._cleared_at[camera] = stamp
        self.fix = fix
        self._grid.update(fix.pose, view, marks, is_free)
        return self._grid.marks(fix.pose, radius)

    def is_free(self, points: Floats) -> Bools:
        """Whether these places were free when they were last seen."""
        if self.fix is None:
            return np.zeros(len(points), bool)
        return self._grid.is_free(self.fix.pose, points)

    def occupancy(self, fix: Fix) -> Occupancy:
        """The grid about the robot."""
        return self._grid.occupancy(fix, RADIUS_METRES)
