"""The loop that takes frames from a queue, and survives the bad ones."""

import time
from collections.abc import Callable

from lvq_perception.json_codec.requests import Request
from lvq_perception.runtime.failures import Failures
from lvq_perception.runtime.frame_queue import FrameQueue, QueuedFrame
from lvq_perception.runtime.frame_stats import FrameStats
from lvq_perception.tracking.frames import Frame
from lvq_perception.util.errors import LvqError

_TICK = 0.25
_CATCH_UP = 0.06
"""Seconds of a hold-up that the following frames may make up for."""


class FrameWorker:
    """`place` is called for each frame as it arrives. Whoever calls `run` calls `process` for each
    frame that is not dropped, `attend` for each request, and `tick` a few times a second.

    `process` returns the seconds that must pass between two frames, on average.
    `attend` is told whether the last frame before the request was processed. If that one was bad
    or had to be dropped, nobody knows what the sender was looking at.
    """

    def __init__(
        self,
        lossless: bool,
        failures: Failures,
        place: Callable[[Frame], None],
        process: Callable[[Frame], float],
        attend: Callable[[Request, bool], None] = lambda request, seen: None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self.queue, self.stats, self.failures = FrameQueue(lossless), FrameStats(), failures
        self._place, self._process, self._attend, self._tick = place, process, attend, tick

    def put(self, frame: Frame) -> None:
        """Hand over a frame. This returns at once."""
        self.stats.note_received()
        try:
            self._place(frame)
        except LvqError as error:
            self.stats.note_rejected(str(error))
        else:
            self.queue.put_frame(frame)

    def run(self) -> None:
        """Return once the queue is closed, and the requests in it are attended to."""
        seen, ticked, due = 0, time.monotonic(), 0.0
        while (item := self.queue.take(_TICK)) or not self.queue.closed:
            if isinstance(item, QueuedFrame):
                began = time.monotonic()
                try:
                    interval = self._process(item.frame)
                    self.stats.note_processed(item.frame.arrived)
                    seen = item.number
                    due = max(due, began - _CATCH_UP) + interval
                    if (rest := due - time.monotonic()) > 0:
                        time.sleep(rest)
                except Exception as error:  # One odd frame must not blind the robot.
                    cause = str(error) if isinstance(error, LvqError) else repr(error)
                    self.stats.note_rejected(cause)
            elif item is not None:
                with self.failures.surviving("a request"):
                    self._attend(item.request, item.after == seen)
            if time.monotonic() - ticked >= _TICK:
                ticked = time.monotonic()
                with self.failures.surviving("the wait for labels"):
                    self._tick()
