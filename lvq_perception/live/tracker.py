"""Cut a stream of frames into approaches: at gaps in time, and where the object changes."""

import statistics
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lvq_perception.live.recent import Thinned
from lvq_perception.util.arrays import Floats

# Squared distances as a share of a frame's own squared length, which suits any backbone.
_NEVER_A_CHANGE, _FIRST_CHANGE, _ALWAYS_A_CHANGE = 0.02, 0.2, 0.8
# The jump that is a change, in usual steps: its bounds, and while few objects have been seen.
_LEAST, _MOST, _AT_FIRST = 1.4, 4.0, 1.8
# Shares of the distance to earlier objects.
_JUMP, _PAN_ENDS_APPROACH, _PAN_ENDS_VIEW = 0.45, 0.2, 0.6
_SETTING_OFF = 10
"""If the last few steps are so many times the usual one, that was measured at a standstill."""
_EMPTY_FRAMES = 2
"""So many frames without an object end an approach. One may be a flicker of the crop."""
_LEAST_VIEW = 4
"""Fewer frames are no evidence of their own if the stream goes on: they are mostly the odd first
ones of an approach, and would make the window look stranger than it is."""
_VIEWS = 8
"""Of one unbroken stream, that a swaying camera may come back to."""


class Gaps:
    """Numbers the unbroken runs of a stream. It must see dropped frames too, or a slow backbone
    would make every frame look like a gap."""

    def __init__(self) -> None:
        self.run = 0
        self.lap = 0
        """Goes up when stamps jump back, as when a bag loops."""
        self._stamp, self._arrival = 0.0, -np.inf

    def note(self, stamp: float, arrival: float, gap: float) -> None:
        """Take in a frame. Where a camera sets no stamps, the time of arrival counts."""
        step = stamp - self._stamp if stamp or self._stamp else arrival - self._arrival
        self.lap += step < 0
        self.run += not 0 <= step <= gap
        self._stamp, self._arrival = stamp, arrival


@dataclass
class _Approach:
    first: Floats
    last: deque[Floats]
    mean: Floats
    count: int = 1


class Tracker:
    """Says which approach a frame belongs to, from the vectors alone.

    The object has changed if a frame is much further from the last few than frames have lately
    been from each other, or if a slow pan has led far from where the approach began. In doubt it
    splits: that costs a label some frames, whereas a missed change teaches it the wrong object.
    """

    def __init__(self) -> None:
        self.approach = 0
        self.view = 0
        """Like `approach`, but it keeps or takes up an earlier number if the frame shows just what
        was seen a moment ago. This is what counts as evidence."""
        self._current: _Approach | None = None
        self._views: dict[int, Thinned[Floats]] = {}
        self._earlier: deque[Floats] = deque(maxlen=30)
        self._steps: deque[float] = deque(maxlen=60)
        self._run, self._empty = 0, 0

    def miss(self) -> None:
        """Take in a frame that shows no object."""
        self._empty += 1

    def observe(self, frame: Floats, run: int) -> Floats:
        """Take in a frame as the learner sees it, and return the mean of its approach so far."""
        broken = run != self._run or self._empty >= _EMPTY_FRAMES
        self._run, self._empty = run, 0
        current = self._current
        if current is None or len(frame) != len(current.mean):
            self._earlier.clear()
            self._steps.clear()
            return self._begin(frame, view=None, keep_views=0)
        size = float(max(frame @ frame, current.mean @ current.mean))
        usual = self._usual_step()
        from_mean, from_first, *steps = _distances(
            [current.mean, current.first, *current.last], frame
        ).tolist()
        jump, others = self._limits(frame, usual, size)
        least_pan = max(2 * _MOST * (size if usual is None else usual), _NEVER_A_CHANGE * size)
        if not broken:
            self._steps.append(steps[-1])
            panned = from_first > max(_PAN_ENDS_APPROACH * others, least_pan)
            if min(steps) <= jump and from_mean <= _ALWAYS_A_CHANGE * size and not panned:
                current.last.append(frame)
                current.count += 1
                current.mean = current.mean + (frame - current.mean) / current.count
                self._views[self.view].add(frame)
                return current.mean
        self._earlier.append(current.last[-1])
        near = np.clip(_LEAST * (usual or 0), _NEVER_A_CHANGE * size, _FIRST_CHANGE * size)
        far = max(_PAN_ENDS_VIEW * others, least_pan)
        for view, frames in reversed(self._views.items()):
            distances = _distances(frames.kept, frame)
            goes_on = view == self.view and not broken and distances[-10:].min() <= jump
            if (goes_on or distances.min() <= near) and distances[0] <= far:
                return self._begin(frame, view)
        if not broken and self._views[self.view].count < _LEAST_VIEW:
            return self._begin(frame, self.view)
        return self._begin(frame, view=None, keep_views=0 if broken else _VIEWS)

    def _begin(self, frame: Floats, view: int | None, keep_views: int = _VIEWS) -> Floats:
        self.approach += 1
        self._current = _Approach(frame, deque([frame], maxlen=5), frame)
        if view is None:
            view = self.approach
            kept = list(self._views.items())[-keep_views:] if keep_views else []
            self._views = dict(kept) | {view: Thinned(64)}
        self.view = view
        self._views[view].add(frame)
        return frame

    def _usual_step(self) -> float | None:
        """A low quantile, as changes are among the steps, but quick to follow a robot that sets
        off."""
        if not (steps := list(self._steps)):
            return None
        low, lately = sorted(steps)[(len(steps) - 1) * 35 // 100], statistics.median_low(steps[-5:])
        return max(lately if lately > _SETTING_OFF * low else low, min(steps[-3:]))

    def _limits(self, frame: Floats, usual: float | None, size: float) -> tuple[float, float]:
        """The longest step that is no change, and how far away other objects are."""
        if usual is None or len(self._earlier) < 5:
            jump, others = _FIRST_CHANGE * size if usual is None else _AT_FIRST * usual, size / 2
        else:
            others = statistics.median(_distances(self._earlier, frame).tolist())
            jump = min(max(_JUMP * others, _LEAST * usual), _MOST * usual)
        return max(jump, _NEVER_A_CHANGE * size), others


def _distances(frames: Iterable[Floats], frame: Floats) -> Floats:
    offsets = np.array(frames) - frame
    return np.asarray(np.einsum("ij,ij->i", offsets, offsets))
