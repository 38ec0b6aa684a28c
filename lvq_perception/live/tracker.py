"""Cut a stream of frames into approaches: at gaps in time, and where the object changes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from lvq_perception.arrays import Floats

# Squared distances as a share of a frame's own squared length, which suits any backbone.
_NEVER_A_CHANGE, _ALWAYS_A_CHANGE = 0.02, 0.8
_EMPTY_FRAMES = 2
"""So many frames without an object end an approach. One may be a flicker of the crop."""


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
    last: deque[Floats]
    mean: Floats
    count: int = 1


class Tracker:
    """Says which approach a frame belongs to, from the vectors alone.

    The object has changed if a frame is much further from the last few than frames have lately
    been, or if it has little in common with the approach as a whole.
    """

    def __init__(self) -> None:
        self.approach = 0
        self.view = 0
        """Like `approach`, but unchanged if a new approach shows just what the last one did."""
        self._current: _Approach | None = None
        self._steps: deque[float] = deque(maxlen=60)
        self._run, self._empty = 0, 0

    def miss(self) -> None:
        """Take in a frame that shows no object."""
        self._empty += 1

    def observe(self, frame: Floats, run: int) -> Floats:
        """Take in a frame as the learner sees it, and return the mean of its approach so far."""
        broken = run != self._run or self._empty >= _EMPTY_FRAMES
        self._run, self._empty = run, 0
        current, same_view = self._current, False
        if current is not None and len(frame) == len(current.mean):
            step = float(np.square(np.array(current.last) - frame).sum(axis=1).min())
            size = float(max(frame @ frame, current.mean @ current.mean))
            if broken:
                usual = 1.5 * np.median(self._steps) if self._steps else _NEVER_A_CHANGE * size
                same_view = bool(step <= usual)
            else:
                strayed = np.square(frame - current.mean).sum() > _ALWAYS_A_CHANGE * size
                changed = strayed or step > max(self._longest_step(size), _NEVER_A_CHANGE * size)
                self._steps.append(step)
                if not changed:
                    current.last.append(frame)
                    current.count += 1
                    current.mean = current.mean + (frame - current.mean) / current.count
                    return current.mean
        self.approach += 1
        self.view += not same_view
        self._current = _Approach(deque([frame], maxlen=8), frame)
        return frame

    def _longest_step(self, size: float) -> float:
        """The furthest that a frame of the same object is expected to lie from the last few."""
        steps = sorted(self._steps)
        if not steps:
            return _ALWAYS_A_CHANGE * size
        median, upper = steps[len(steps) // 2], steps[len(steps) * 3 // 4]
        lately = sorted(list(self._steps)[-3:])
        if len(steps) < 3 or median == 0:
            return 8 * steps[0]
        # Three and a half deviations of a log-normal, and quick to follow a robot that sets off.
        return max(median * min(max((upper / median) ** 5, 2.2), 8), 2 * lately[1])
