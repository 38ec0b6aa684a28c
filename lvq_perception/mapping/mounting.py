"""Check the camera's mounting: the ground's optical flow must agree with the odometry.

Between two frames, a ray meets the ground, the robot moves, and the point is seen along another
ray. The height and the rotation that predict those rays best are fitted, and set against the ones
that the robot was given. A wrong focal length shows as a wrong height and pitch.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from lvq_perception.mapping.geometry import Lens, Pose
from lvq_perception.mapping.odometry import Fix, Pose2D
from lvq_perception.types import Flow
from lvq_perception.util.arrays import Floats, unit

_MIN_STEP, _MAX_TURN, _MAX_STEPS = 0.02, 0.15, 120
"""Metres and radians of one step. In a sharper turn, the wheels slip and the clocks matter."""
_JUDGE_EVERY, _JUDGED, _PROPOSED, _LEAST_PROPOSED = 0.3, 1.2, 4.0, 2.0
"""Metres: between two verdicts, that a verdict covers, and that a proposal covers."""
_HEIGHTS = 0.88, 1.2
"""The fitted height as a share of the given one. Slipping wheels make it seem higher."""
_TILT, _HEADING = math.radians(2.5), math.radians(8)
_BRIEF = 1.75
"""Widens the tolerances until the longer stretch of a proposal disagrees too."""
_EVEN, _MOST_UNEVEN, _PITCHES = math.radians(0.6), 2.0, 30
"""If the last sound fits of the pitch scatter by more, the ground is uneven, and the tolerances
widen in step, up to a factor."""
_NOISE, _UNEXPLAINED = 0.003, 0.4
"""In radians, of one ray; and the share of the flow beyond which a mounting does not fit."""
_SETTLED = 1e-3
"""The share by which a step of the fit must lower the error. The marks wait for the fit."""


class Mounting(NamedTuple):
    """In metres and radians, as the settings `camera_height`, `camera_pitch` and `camera_roll`."""

    height: float
    pitch: float
    roll: float

    def __str__(self) -> str:
        return "camera_height {:.3f}, camera_pitch {:.3f} and camera_roll {:.2f}".format(*self)


class _Step(NamedTuple):
    before: Floats
    after: Floats
    """The (n, 3) rays of unit length to the same points."""
    motion: Floats
    """The 3 × 3 map of the ground from the earlier robot's frame to the later one's."""
    metres: float


class MountingCheck:
    """It finds a gross fault within about a metre of driving, and a slight one within four. It
    takes either back within one."""

    def __init__(self) -> None:
        self.complaint = ""
        """Why the given mounting cannot be right, if so."""
        self.proposal: Mounting | None = None
        """What the last few metres fit."""
        self._fixes: deque[tuple[float, Fix]] = deque(maxlen=100)
        self._steps: deque[_Step] = deque(maxlen=_MAX_STEPS)
        self._lens: Lens | None = None
        self._pose: Pose | None = None
        self._unjudged, self._was_wrong = 0.0, False
        self._pitches: deque[float] = deque(maxlen=_PITCHES)

    def add(self, stamp: float, flow: Flow | None, lens: Lens, pose: Pose, fix: Fix | None) -> None:
        """Take in a frame."""
        if lens != self._lens:
            self._lens, self.proposal = lens, None
            self._steps.clear()
        if fix is not None:
            self._fixes.append((stamp, fix))
        earlier = flow and next((f for at, f in self._fixes if abs(at - flow.since) < 1e-4), None)
        if flow and fix and earlier and earlier.jumps == fix.jumps:
            self._add_step(flow, lens, pose, fix.pose.inverse().compose(earlier.pose))
        is_corrected = self.complaint and self._pose and not _agree(pose, self._pose, 0.2)
        if self._unjudged >= _JUDGE_EVERY or is_corrected:
            self._judge(pose)

    def _add_step(self, flow: Flow, lens: Lens, pose: Pose, motion: Pose2D) -> None:
        before, after = (lens.rays(half) for half in np.hsplit(np.array(flow.points), 2))
        sound = np.isfinite(before + after).all(axis=1)
        if np.mean(sound) < 0.5 or abs(motion.yaw) > _MAX_TURN:
            return
        before, after = (unit(rays[sound]) for rays in (before, after))
        # By the picture too, so that an odometry which has stuck is found out.
        seen = float(np.median(np.linalg.norm(after - before, axis=1))) * pose.position[2]
        driven = math.hypot(motion.x, motion.y)
        if driven >= _MIN_STEP or (seen >= 3 * _MIN_STEP and abs(motion.yaw) < 0.01):
            cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
            matrix = np.array([[cos, -sin, motion.x], [sin, cos, motion.y], [0, 0, 1]])
            self._steps.append(_Step(before, after, matrix, max(driven, seen)))
            self._unjudged += self._steps[-1].metres

    def _judge(self, given: Pose) -> None:
        self._unjudged, self._pose = 0.0, given
        if not (recent := self._last(_JUDGED, _JUDGED / 2)):
            return
        fitted = _fit(recent, given)
        steady = self._last(_PROPOSED, _LEAST_PROPOSED)
        closer = _fit(steady, fitted) if fitted and steady else None
        is_settled = fitted and closer and _agree(closer, fitted)
        self.proposal = _mounting(closer) if closer and is_settled else None
        # A lawn's waves tilt the ground ahead by a few degrees, and even out over several metres.
        is_long = sum(step.metres for step in steady) >= _PROPOSED
        width = float(np.clip(np.std(self._pitches or [0]) / _EVEN, 1, _MOST_UNEVEN))
        if not is_long or (closer and _agree(closer, given, width)):
            width *= _BRIEF
        is_wrong = fitted is None or not _agree(fitted, given, width)
        if fitted and not is_wrong:
            self.complaint = ""
            self._pitches.append(_mounting(fitted).pitch - _mounting(given).pitch)
        if is_wrong and self._was_wrong:  # One bump, or the foot of a slope, is no fault.
            self.complaint = _complaint(closer if is_settled else fitted)
        self._was_wrong = is_wrong

    def _last(self, most: float, least: float) -> list[_Step]:
        """The latest steps that cover `most` metres. None unless they cover `least`."""
        steps, metres = [], 0.0
        for step in reversed(self._steps):
            if metres < most:
                steps.append(step)
                metres += step.metres
        return steps if metres >= least and len(steps) >= 4 else []


def _fit(steps: Sequence[_Step], start: Pose) -> Pose | None:
    """The pose that explains the flow, if any does. Its place above the robot stays."""
    before, after = np.vstack([s.before for s in steps]), np.vstack([s.after for s in steps])
    motions = np.repeat([s.motion for s in steps], [len(s.before) for s in steps], axis=0)
    x, y, _ = start.position

    def errors(values: Floats, turn: Rotation) -> Floats:
        height, rotation = math.exp(values[0]), (Rotation.from_rotvec(values[1:]) * turn)
        to_ground = np.array([[height, 0, -x], [0, height, -y], [0, 0, -1]]) @ rotation.as_matrix()
        moved = np.einsum("nij,nj->ni", motions, before @ to_ground.T)
        return (unit(moved @ np.linalg.inv(to_ground).T) - after).ravel()

    flow = float(np.median(np.linalg.norm(after - before, axis=1)))
    rolled = (Pose.mounted(start.position[2], 0.6, n * math.pi / 2) for n in (0, 2, 1, 3))
    for guess in (start, *rolled):
        turn, first = Rotation.from_quat(guess.orientation), [math.log(guess.position[2]), 0, 0, 0]
        found = least_squares(
            errors,
            first,
            bounds=(-5, 5),
            loss="soft_l1",
            f_scale=_NOISE,
            ftol=_SETTLED,
            max_nfev=30,
            args=(turn,),
        )
        turn = Rotation.from_rotvec(found.x[1:]) * turn
        left = np.median(np.linalg.norm(found.fun.reshape(-1, 3), axis=1))
        looks_down = np.mean(turn.apply(before)[:, 2] < 0) > 0.9
        if looks_down and left < _UNEXPLAINED * flow and found.x[0] < math.log(10):
            return Pose((x, y, math.exp(found.x[0])), tuple(turn.as_quat().tolist()))
    return None


def _agree(pose: Pose, given: Pose, strictness: float = 1.0) -> bool:
    """Whether the two place things alike. `strictness` scales every tolerance."""
    turn = Rotation.from_quat(pose.orientation) * Rotation.from_quat(given.orientation).inv()
    sideways, ahead, heading = turn.as_rotvec() / strictness
    ratio = (pose.position[2] / given.position[2]) ** (1 / strictness)
    is_level = abs(ahead) < _TILT and abs(sideways) < 2 * _TILT
    return bool(is_level and abs(heading) < _HEADING and _HEIGHTS[0] < ratio < _HEIGHTS[1])


def _mounting(pose: Pose) -> Mounting:
    right, down, view = Rotation.from_quat(pose.orientation).as_matrix()[2]
    return Mounting(pose.position[2], math.asin(-view), math.atan2(-right, -down))


def _complaint(fitted: Pose | None) -> str:
    cause = "the ground does not move in the picture as the odometry says"
    if fitted is None:
        return f"{cause}, with any mounting; check the odometry, the wheels and camera_info"
    x, y, _ = Rotation.from_quat(fitted.orientation).as_matrix()[:, 2]
    heading = math.atan2(y, x) if math.hypot(x, y) > 0.3 else 0.0
    askew = f", turned by {heading:.2f} rad to the left" * (abs(heading) > _HEADING / 2)
    return f"{cause}; it fits {_mounting(fitted)}{askew}; correct those, or tf, or camera_info"
