"""From a frame's objects and ground mask to what a planner is given."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy.spatial.transform import Rotation

from lvq_perception.mapping import rays
from lvq_perception.mapping.clearance import Clearances, with_points
from lvq_perception.mapping.geometry import Lens, PlacedObject, Pose
from lvq_perception.mapping.grid import Occupancy
from lvq_perception.mapping.masks import is_outlined, with_objects
from lvq_perception.mapping.memory import Memory
from lvq_perception.mapping.mounting import MountingCheck
from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.mapping.pace import Pace
from lvq_perception.mapping.passing import Passing
from lvq_perception.mapping.placing import Outline, Placer
from lvq_perception.mapping.view import GroundView, ground_view
from lvq_perception.settings import Ground, SecondMounting
from lvq_perception.types import BLOCKED, FIRST, FREE, Box, FrameResult, ObjectResult
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError

_MAX_AGE_SECONDS = 2.0
"""An older frame proves nothing about the ground now."""
_OTHER_CLOCK_SECONDS = 86400.0
"""A stamp that is further from now is by another clock, as in a replay, and tells no age."""
_SILENT_SECONDS = 1.0
_WIDE_METRES = 0.4
_NEEDS_OBJECTS = "the recognizer needs `crop: objects`"
_NONE: Floats = np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class GroundScene:
    """What is known after one frame. Points are (n, 2), in metres, in the robot's frame."""

    objects: tuple[PlacedObject, ...]
    """Those of this frame."""
    occupied: Floats
    """The near edges of this frame's obstacles, every remembered mark, and the clearances."""
    free_ends: Floats
    """The ground is free from the camera up to each of these."""
    scan: rays.Scan
    grid: Occupancy | None
    """In the odometry's frame. None without odometry."""
    blind_range: float
    blind_reason: str
    """Why the frame proves nothing about free ground, if so."""
    nearest_living: float = math.inf
    """Metres to the nearest thing that is or may be living, in view or remembered."""
    advised_speed: float = 0.0
    """The most metres a second at which things are found in time."""


def mounted_pose(settings: Ground) -> Pose:
    """The camera's pose by the settings. A pitch that nobody gave is not taken as level."""
    if settings.camera_pitch is None:
        raise LvqError(
            "camera_height is set without camera_pitch; set camera_pitch to the radians by which "
            "the camera looks down, or to 0 if it is level"
        )
    return Pose.mounted(settings.camera_height, settings.camera_pitch, settings.camera_roll)


def second_mounted_pose(settings: SecondMounting) -> Pose:
    """The second camera's pose by the settings, above the ground under the first."""
    height, pitch = settings.second_camera_height, settings.second_camera_pitch
    x, yaw = settings.second_camera_x, settings.second_camera_yaw
    if height is None or pitch is None or x is None or yaw is None:
        missing = [name for name, value in vars(settings).items() if value is None]
        raise LvqError(f"camera_height is set, so the second camera needs {' and '.join(missing)}")
    ahead = Pose.mounted(height, pitch, settings.second_camera_roll).orientation
    turn = Rotation.from_euler("z", yaw) * Rotation.from_quat(ahead)
    return Pose((x, settings.second_camera_y, height), tuple(turn.as_quat().tolist()))


class _Side:
    """What the map keeps apart for each camera."""

    def __init__(self) -> None:
        self.mounting, self.placer, self.pace = MountingCheck(), Placer(), Pace()
        self.clearances, self.view = Clearances(), lru_cache(maxsize=1)(ground_view)
        self.stamp, self.robot = 0.0, Pose2D()
        """Of its last frame. The pose is the one to which `clearances` refers."""


class ObstacleMapper:
    """One map for all cameras. `clock` gives seconds."""

    def __init__(self, settings: Callable[[], Ground], clock: Callable[[], float]) -> None:
        self._settings, self.passing, self._memory = settings, Passing(clock), Memory()
        self._sides: dict[int, _Side] = defaultdict(_Side)
        self.mounting = self.mounting_of(FIRST)

    def mounting_of(self, camera: int) -> MountingCheck:
        """The check of one camera's pose against the odometry."""
        return self._sides[camera].mounting

    def place(
        self,
        result: FrameResult,
        lens: Lens,
        pose: Pose,
        age: float = 0.0,
        fix: Fix | None = None,
        camera: int = FIRST,
    ) -> GroundScene:
        """Add a frame. `age` is the seconds since its stamp, and `fix` the odometry at that."""
        side, latest = self._sides[camera], self._memory.fix
        if fix and latest and fix.jumps < latest.jumps:  # The other camera is past a jump already.
            fix = latest._replace(pose=latest.shift.compose(fix.steady))
        if result.size:
            lens = lens.for_frames(result.size)
        if not pose.position[2] > 0:
            raise LvqError("the camera is not above the ground; check ground_frame and its tf")
        side.mounting.add(result.stamp, result.flow, lens, pose, fix)
        region = result.region or Box(0, 0, *map(round, lens.size))
        max_range, mask = self._settings().max_range, result.ground
        view = side.view(lens, pose, region, max_range)
        latency = age if 0 < age < _OTHER_CLOCK_SECONDS else 0.0
        too_old = side.pace.add(result.stamp, result.ground_age, latency, view, fix)
        doubt = self._why_nothing_is_cleared(side, result, age, fix, too_old)
        side.stamp = result.stamp

        outlines = side.placer.outlines(result.objects, lens, pose, region, None if doubt else mask)
        reasons = self.passing.reasons(result.objects, outlines, result.stamp, fix)
        objects = tuple(map(_placed, result.objects, [r or doubt for r in reasons], outlines))
        edges, passable, footprints, boxed = [_NONE], [_NONE], [], []
        for placed, outline in zip(objects, outlines, strict=True):
            edge = outline.near_edge(view.origin, 2 * max_range)
            footprint = outline.footprint(view.origin, edge)
            if mask is not None and _is_surface(placed, mask, lens):
                seen = view.read(mask)
                edge, footprint = (_unless_free(view, seen, each) for each in (edge, footprint))
            else:
                boxed.append(placed)
            if placed.obstacle:
                edges.append(edge)
                footprints.append((placed, footprint, outline.is_at_bottom))
            else:
                passable.append(footprint)
        # What is on the move is kept by its zone alone, which follows it and then runs out.
        moving = side.clearances.add(footprints, result.stamp, fix, self._settings())
        marks = [_NONE, *(each[1] for each, m in zip(footprints, moving, strict=True) if not m)]

        states = None
        if mask is not None:
            boxes = [(each.seen.box, each.obstacle) for each in boxed if each.seen.box]
            harmless = [box for box, is_obstacle in boxes if not is_obstacle]
            obstacles = [box for box, is_obstacle in boxes if is_obstacle]
            states = view.read(with_objects(mask, lens.size, harmless, obstacles))
            marks.append(view.ground_ends(states))
        is_free = None if doubt or states is None else partial(view.is_free, states)
        remembered = self._memory.update(
            result.stamp, fix, view, np.vstack(marks), np.vstack(passable), is_free, camera
        )
        side.clearances.forget(result.stamp, self._memory.is_free)
        side.robot = fix.steady if fix else side.robot
        room, living = self._zones(side, fix)
        remembered = np.vstack([remembered, room])
        occupied, ends = np.vstack([*edges, remembered]), _NONE
        if states is not None and not doubt:
            ends = rays.free_ends(view, states, remembered, self._memory)
        scan = rays.scan(view, occupied, ends, max_range)
        grid = with_points(self._memory.occupancy(fix), fix.pose.apply(room)) if fix else None
        speed = side.pace.speed
        return GroundScene(
            objects, occupied, ends, scan, grid, view.blind_range, doubt, living, speed
        )

    def _zones(self, side: _Side, fix: Fix | None) -> tuple[Floats, float]:
        """The clearances of all cameras in the robot's present frame, and the metres to the nearest
        living thing. Those of a camera that has fallen silent stay in place, and run out."""
        room, living = [side.clearances.points()], side.clearances.nearest_living(side.stamp)
        for other in (each for each in self._sides.values() if each is not side):
            if abs(side.stamp - other.stamp) > _SILENT_SECONDS:
                other.clearances.add([], side.stamp, fix, self._settings())
                other.robot = fix.steady if fix else other.robot
                other.clearances.forget(side.stamp, self._memory.is_free)
            then = side.robot.inverse().compose(other.robot)
            room.append(then.apply(other.clearances.points()))
            nearest = other.clearances.nearest_living(side.stamp) - math.hypot(then.x, then.y)
            living = min(living, max(nearest, 0.0))
        return np.vstack(room), living

    def _why_nothing_is_cleared(
        self, side: _Side, result: FrameResult, age: float, fix: Fix | None, too_old: str
    ) -> str:
        """Every cause is here. With one, the frame only marks, and no object is harmless."""
        if result.fault:
            return result.fault
        if result.stamp <= side.stamp:
            return "the frames' stamps do not advance"
        if _MAX_AGE_SECONDS < abs(age) < _OTHER_CLOCK_SECONDS:
            when = "old" if age > 0 else "ahead of this node's clock"
            return f"the frame is {abs(age):.1f} s {when}; check the load and the clocks"
        if result.size is None:
            return f"the result has no `size`; {_NEEDS_OBJECTS}"
        if result.region is None:
            return f"the result has no `region`; {_NEEDS_OBJECTS}"
        if any(found.box is None for found in result.objects):
            return f"an object has no box; {_NEEDS_OBJECTS}"
        if result.ground is None:
            return "no usable ground mask came with the result on recognizer/ground"
        if too_old:
            return too_old
        if not ((result.ground == FREE) | (result.ground == BLOCKED)).any():
            return "the whole picture is unknown in its ground mask"
        if fix is None and self._memory.fix:
            return "the odometry has stopped, so it is not known where the marks are"
        return side.mounting.complaint


def _is_surface(placed: PlacedObject, mask: Pixels, lens: Lens) -> bool:
    """Whether the mask tells better than the box where an obstacle ends. The box of a bed that
    lies at a slant takes in much lawn."""
    box, is_wide = placed.seen.box, (placed.width or 0) > _WIDE_METRES
    is_fixed = placed.obstacle and placed.seen.living is False
    return bool(box and is_wide and is_fixed and is_outlined(mask, lens.size, box))


def _unless_free(view: GroundView, states: Pixels, points: Floats) -> Floats:
    return points[~view.is_free(states, *points.T[:, None])[0]] if len(points) else points


def _placed(found: ObjectResult, reason: str, outline: Outline) -> PlacedObject:
    if not len(edge := outline.edges[0]):
        return PlacedObject(found, reason)
    x, y = edge[len(edge) // 2].tolist()
    return PlacedObject(found, reason, (x, y), math.dist(edge[0], edge[-1]))
