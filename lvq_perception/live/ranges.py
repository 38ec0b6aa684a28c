"""Labels for a range of stamps, held until their frames have come."""

import bisect
import time
from collections.abc import Callable
from typing import NamedTuple

from lvq_perception.json_codec.requests import TeachRequest
from lvq_perception.live.recent import Frame, RecentFrames

SILENCE = 2.0
"""Seconds without frames after which a range is closed."""
PATIENCE = 600.0
"""Seconds that a range waits for its first frame while others come. It may be on another clock."""


class _Open(NamedTuple):
    start: float
    end: float
    request: TeachRequest
    arrived: float


class Ranges:
    """Hands each range to `teach` once, with its frames. For the thread that takes in frames."""

    def __init__(
        self, recent: RecentFrames, teach: Callable[[TeachRequest, list[Frame]], None]
    ) -> None:
        self._recent, self._teach = recent, teach
        self._open: list[_Open] = []

    def add(self, request: TeachRequest, start: float, end: float) -> None:
        """Take in a label, whose frames may be past already."""
        new = _Open(start, end, request, time.monotonic())
        bisect.insort(self._open, new, key=lambda each: each.end)
        self.close_passed()

    def close_passed(self) -> None:
        """Close those that a later stamp has passed."""
        while self._open and self._recent.has_passed(self._open[0].end):
            first = self._open.pop(0)
            self._teach(first.request, self._recent.between(first.start, first.end))

    def close_begun(self) -> None:
        """Close those whose start the stream has reached."""
        self._close(self._has_begun)

    def close_overdue(self, last_frame: float) -> None:
        """Close those that have waited long enough, given the time of the last frame."""
        now = time.monotonic()
        self._close(
            lambda each: (
                now - max(last_frame, each.arrived) >= SILENCE
                or (now - each.arrived >= PATIENCE and not self._has_begun(each))
            )
        )

    def close_all(self) -> None:
        """Close each with the frames that it has."""
        self._close(lambda each: True)

    def _has_begun(self, waiting: _Open) -> bool:
        return self._recent.has_reached(waiting.start)

    def _close(self, is_due: Callable[[_Open], bool]) -> None:
        waiting, self._open = self._open, []
        for each in waiting:
            if is_due(each):
                self._teach(each.request, self._recent.between(each.start, each.end))
            else:
                self._open.append(each)
