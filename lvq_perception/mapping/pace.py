"""The age of a camera's ground: whether it is news, whether it is fresh enough for the robot's
speed, and how fast the robot may drive."""

import math
from collections import deque

from lvq_perception.mapping.odometry import Fix
from lvq_perception.mapping.view import GroundView
from lvq_perception.types import MAX_GROUND_AGE, FrameResult

_NEAR_METRES = 1.5
"""Small things are made out within this range, or within twice that of the nearest ground."""
_WORST_OF_SECONDS = 5.0
_MAP_SECONDS = 0.06


def sight(view: GroundView) -> float:
    """The depth in metres of the ground in view on which a small thing can be made out."""
    near = view.blind_range
    return min(math.dist(view.far_end, view.origin), max(_NEAR_METRES, 2 * near)) - near


def advised_speed(sight: float, age: float) -> float:
    """In metres a second, if the ground gets so many seconds old. A thing then has two passes of
    the detector to be found in, and the last third of the sight is left for braking."""
    return sight / 3 / age


def is_news(result: FrameResult, mapped: FrameResult | None) -> bool:
    """Whether a result is worth mapping after the last one that was. It is not if it follows at
    once, and only carries the same pass and the same answers a little further."""
    if mapped is None or result.flow or not 0 < result.stamp - mapped.stamp < _MAP_SECONDS:
        return True
    between_passes = result.stamp - result.ground_age - mapped.stamp + mapped.ground_age
    return not result.ground_age or abs(between_passes) > 0.005 or _said(result) != _said(mapped)


def _said(result: FrameResult) -> tuple[str, set[tuple[object, ...]]]:
    return result.fault, {
        (each.approach, each.label, each.approach_label, each.novel, each.confirmed, each.living)
        for each in result.objects
    }


class Pace:
    """One camera's."""

    def __init__(self) -> None:
        self._path: deque[tuple[float, Fix]] = deque(maxlen=1000)
        self._ages: deque[tuple[float, float]] = deque(maxlen=1000)
        self._read_at: float | None = None
        self.speed = 0.0
        """That it advises, by the oldest ground of the last few seconds. Zero without any."""

    def add(
        self, stamp: float, ground_age: float, latency: float, view: GroundView, fix: Fix | None
    ) -> str:
        """Take in a frame whose result is `latency` seconds late. Returns why its ground is too
        old, if it is: the robot has driven over half of its sight since that was read."""
        # Until this result came, the robot had only the reading before.
        held = MAX_GROUND_AGE if self._read_at is None else stamp - self._read_at
        self._read_at = stamp - ground_age
        oldest = min(max(held, ground_age, 0.01), MAX_GROUND_AGE) + latency
        _append(self._ages, stamp, oldest, _WORST_OF_SECONDS)
        self.speed = advised_speed(sight(view), max(age for _, age in self._ages))
        if ground_age >= MAX_GROUND_AGE:
            self.speed = 0.0
            return f"the detector has not answered for {MAX_GROUND_AGE:g} s; check the load"
        if fix is None:
            return ""
        _append(self._path, stamp, fix, MAX_GROUND_AGE)
        then = next(each for at, each in self._path if at >= self._read_at - 1e-3)
        driven = math.dist(*(each.steady.apply(view.origin) for each in (then, fix)))
        if driven <= sight(view) / 2:
            return ""
        return (
            f"the ground was read {ground_age:.1f} s and {driven:.2f} m ago, which is too old at "
            f"this speed; drive at {self.speed:.2f} m/s at most"
        )


def _append(recent: deque, stamp: float, value: object, seconds: float) -> None:
    recent.append((stamp, value))
    while not 0 <= stamp - recent[0][0] <= seconds:
        recent.popleft()
