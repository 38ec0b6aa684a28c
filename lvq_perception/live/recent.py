"""The frames that a label may still refer to."""

import itertools
from collections import deque
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from lvq_perception.util.arrays import Floats

T = TypeVar("T")
MOST_FRAMES, MOST_PER_APPROACH = 3000, 400
_ROUNDING = 1e-6
"""Seconds that a stamp can lose on its way through a float."""


@dataclass(eq=False)
class Frame:
    """A frame that showed an object."""

    stamp: float
    lap: int
    approach: int
    view: int
    vector: Floats
    picture: bytes | None = None
    lesson: int = 0
    """The journal entry that it was taught in, if any."""
    number: int = field(default_factory=itertools.count().__next__)


@dataclass
class Thinned(Generic[T]):
    """An even sample of a sequence of any length."""

    most: int
    kept: list[T] = field(default_factory=list)
    count: int = 0
    _stride: int = 1

    def add(self, item: T) -> bool:
        """Offer the next item; true if it is taken. When there are too many, every other goes."""
        if taken := self.count % self._stride == 0:
            self.kept.append(item)
        self.count += 1
        if len(self.kept) > self.most:
            self.kept, self._stride = self.kept[::2], 2 * self._stride
        return taken


class RecentFrames:
    """The last frames, all of them, and the last approaches. A long approach is thinned out, so
    that it does not push out the others."""

    def __init__(self) -> None:
        self._approaches: dict[int, Thinned[Frame]] = {}
        self._size = 0
        self._latest: deque[Frame] = deque(maxlen=MOST_FRAMES)
        self.in_view: int | None = None
        """The approach of the last frame, unless that showed no object."""
        self.stamp, self.lap = -float("inf"), 0

    def add(self, stamp: float, lap: int, frame: Frame | None) -> None:
        """Note a frame, and keep it if it showed an object."""
        self.stamp, self.lap = stamp, lap
        self.in_view = None if frame is None else frame.approach
        if frame is None:
            return
        self._latest.append(frame)
        frames = self._approaches.setdefault(frame.approach, Thinned(MOST_PER_APPROACH))
        self._size -= len(frames.kept)
        frames.add(frame)
        self._size += len(frames.kept)
        while self._size > MOST_FRAMES:
            self._size -= len(self._approaches.pop(next(iter(self._approaches))).kept)

    def of_approach(self, approach: int) -> list[Frame]:
        """Its frames, or none if it is too long ago."""
        frames = self._approaches.get(approach)
        return [] if frames is None else list(frames.kept)

    def between(self, start: float, end: float) -> list[Frame]:
        """The frames with these stamps, from the latest lap that has any."""
        start, end = start - _ROUNDING, end + _ROUNDING
        spans = (each.kept for each in self._approaches.values())
        older = [frame for kept in spans if kept[0].stamp <= end for frame in kept]
        found = {frame for frame in (*older, *self._latest) if start <= frame.stamp <= end}
        lap = max((frame.lap for frame in found), default=0)
        return sorted((f for f in found if f.lap == lap), key=lambda f: f.number)

    def has_reached(self, start: float) -> bool:
        """Whether the last frame had this stamp or a later one."""
        return self.stamp >= start - _ROUNDING

    def has_passed(self, end: float) -> bool:
        """Whether the last frame had a later stamp."""
        return self.stamp > end + _ROUNDING
