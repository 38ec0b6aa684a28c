"""Put a frame's objects on the ground, and say which of them the robot must avoid."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lvq_perception.competence.estimate import STALE
from lvq_perception.competence.harmless import may_pass
from lvq_perception.competence.policy import AUTONOMOUS, Heartbeat
from lvq_perception.settings import Ground
from lvq_perception.types import HARMLESS, Box, ClassInfo, FrameResult, ObjectResult
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.ground import Lens, PlacedObject, Pose, ground_view

SPACING_METRES = 0.02
"""Between an obstacle's points, so that no cell of a costmap is left out."""
_EDGE_POINTS = 9
_RIM = 0.04
"""The share of the frame at each edge that is never called free: a sliver there may go unfound."""
_REPORT_SECONDS = 3.0
_STALE_BUT_SEEING = "no object has been seen"


@dataclass(frozen=True, eq=False)
class GroundScene:
    """One frame on the ground. Points are (n, 2), in metres."""

    objects: tuple[PlacedObject, ...]
    occupied: Floats
    """Along the lower edge of each obstacle."""
    free_ends: Floats
    """No obstacle was seen between the camera and each of these."""
    blind_range: float


class ObstacleMapper:
    """Keeps the latest word of the recognizer and the supervisor. `clock` gives seconds."""

    def __init__(self, settings: Callable[[], Ground], clock: Callable[[], float]) -> None:
        self._settings, self._clock = settings, clock
        self.classes: Sequence[ClassInfo] = ()
        self._beat: Heartbeat | None = None
        self._beat_at = self._reported_at = -math.inf
        self._stale, self._region = "", ""
        self._heights: dict[int | None, float] = {}
        """By track: its height, as a difference of rays, before it reached the frame's bottom."""
        self.blind_reason = ""
        """Why the last frame proves nothing about free ground, if so."""

    def hear_decision(self, beat: Heartbeat | None) -> None:
        """The supervisor's heartbeat, or None for one that cannot be read."""
        self._beat, self._beat_at = beat, self._clock()

    def hear_report(self, state: str, reason: str, region: str) -> None:
        """The state of the recognizer's estimate, and the part of the frame that it searches."""
        self._stale = f"{STALE}: {reason}" if state == STALE else ""
        self._region, self._reported_at = region, self._clock()

    def place(self, result: FrameResult, lens: Lens, pose: Pose) -> GroundScene:
        """The frame's objects on the ground."""
        if result.size:
            lens = lens.for_frames(result.size)
        if not pose.position[2] > 0:
            raise LvqError("the camera is not above the ground; check ground_frame and its tf")
        view = ground_view(lens, pose, self._searched(lens), self._settings().max_range)
        blindness = result.fault or self._staleness()
        objects, heights = [], {}
        occupied: list[Floats] = [np.zeros((0, 2))]
        for found in result.objects:
            edge, heights[found.approach] = self._lower_edge(found, lens, pose)
            objects.append(_placed(found, self._why_obstacle(found) or blindness, edge))
            if objects[-1].obstacle:
                occupied.append(self._points_along(edge, pose))
        self._heights = heights
        boxes = [each.seen.box for each in objects if each.obstacle]
        self.blind_reason = blindness
        if None in boxes:
            self.blind_reason = "an object has no box; the recognizer needs `crop: objects`"
        free = np.zeros((0, 2)) if self.blind_reason else view.free_ends([b for b in boxes if b])
        return GroundScene(tuple(objects), np.vstack(occupied), free, view.blind_range)

    @property
    def _heartbeat(self) -> Heartbeat | None:
        beat = self._beat
        return beat if beat and self._clock() - self._beat_at <= beat.valid_for else None

    def _staleness(self) -> str:
        if self._clock() - self._reported_at <= _REPORT_SECONDS:
            reason = self._stale
        else:
            reason = beat.decision.reason if (beat := self._heartbeat) else ""
        return reason if reason.startswith(STALE) and _STALE_BUT_SEEING not in reason else ""

    def _why_obstacle(self, found: ObjectResult) -> str:
        if may_pass(found, self.classes, beat := self._heartbeat):
            return ""
        if found.novel or found.label is None:
            return "it is unlike all that was taught"
        if not any(each.label == found.label and each.role == HARMLESS for each in self.classes):
            return "its class is not harmless"
        if beat is None:
            return "the supervisor is silent"
        if beat.decision.decision != AUTONOMOUS:
            return f"the supervisor's decision is {beat.decision.decision}"
        return "it has not been seen well enough"

    def _searched(self, lens: Lens) -> Box:
        width, height = lens.size
        x, y = round(_RIM * width), round(_RIM * height)
        frame = Box(x, y, round(width) - 2 * x, round(height) - 2 * y)
        region = Box.parse(self._region)
        if (searched := frame.clipped(region or frame)) is None:
            raise LvqError("`region` lies outside the frame; correct it")
        return searched

    def _lower_edge(self, found: ObjectResult, lens: Lens, pose: Pose) -> tuple[Floats, float]:
        """Points on the ground under the box, and the height to remember for its track."""
        if found.box is None:
            return np.zeros((0, 2)), 0.0
        (x, y, width, height), (frame_width, frame_height) = found.box, lens.size
        if min(x, y) < -2 or x + width > frame_width + 2 or y + height > frame_height + 2:
            raise LvqError(
                f"the box {list(found.box)} lies outside camera_info's {frame_width:g} × "
                f"{frame_height:g} pixels; remap camera_info to that of the recognizer's camera"
            )
        lower = np.linspace((x, y + height), (x + width, y + height), _EDGE_POINTS)
        *edge, top = lens.rays(np.vstack([lower, (x + width / 2, y)]) - 0.5)
        rays = np.array(edge)
        tall = float(rays[_EDGE_POINTS // 2, 1] - top[1])
        earlier = self._heights.get(found.approach, 0.0)
        if y + height >= frame_height - 2 and earlier > tall:  # Its foot is below the frame.
            rays[:, 1] += earlier - tall
            tall = earlier
        points = pose.on_ground(rays[np.isfinite(rays).all(axis=1)])
        if not len(points):
            raise LvqError("camera_info's distortion gives no ray for an object; calibrate again")
        return points[np.isfinite(points).all(axis=1)], tall

    def _points_along(self, edge: Floats, pose: Pose) -> Floats:
        reach = np.linalg.norm(edge - pose.position[:2], axis=1)
        if len(edge := edge[reach <= 2 * self._settings().max_range]) < 2:
            return edge
        along = np.append(0, np.linalg.norm(np.diff(edge, axis=0), axis=1).cumsum())
        steps = np.linspace(0, along[-1], math.ceil(along[-1] / SPACING_METRES) + 1)
        return np.column_stack([np.interp(steps, along, axis) for axis in edge.T])


def _placed(found: ObjectResult, reason: str, edge: Floats) -> PlacedObject:
    if not len(edge):
        return PlacedObject(found, reason)
    x, y = edge[len(edge) // 2].tolist()
    return PlacedObject(found, reason, (x, y), math.dist(edge[0], edge[-1]))
