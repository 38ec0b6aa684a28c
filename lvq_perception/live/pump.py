"""The thread that takes frames from an inbox, and survives the bad ones."""

import threading
import time
from collections.abc import Callable

from lvq_perception.live.inbox import Arrival, Inbox, Message
from lvq_perception.live.traffic import Traffic
from lvq_perception.util.errors import LvqError

_TICK = 0.25


class Pump:
    """Calls `process` for each frame, `attend` for each message, and `tick` a few times a second.

    `attend` is told whether the last frame before the message was processed. If that one was bad
    or had to be dropped, nobody knows what the sender was looking at.
    """

    def __init__(
        self,
        lossless: bool,
        process: Callable[[Arrival], None],
        attend: Callable[[Message, bool], None] = lambda message, seen: None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self.inbox, self.traffic = Inbox(lossless), Traffic()
        self._process, self._attend, self._tick = process, attend, tick
        self._thread = threading.Thread(target=self._run, name="frames", daemon=True)
        self._thread.start()

    def put(self, frame: Arrival) -> None:
        """Hand over a frame. This returns at once."""
        self.traffic.note_received(frame.time)
        self.inbox.put_frame(frame)

    def close(self) -> None:
        """Return once the messages that wait are attended to, after the frames before them."""
        self.inbox.close()
        self._thread.join()

    def _run(self) -> None:
        seen, ticked = 0, time.monotonic()
        while (item := self.inbox.take(_TICK)) or not self.inbox.closed:
            if isinstance(item, Arrival):
                try:
                    self._process(item)
                    self.traffic.note_processed(item.time)
                    seen = item.number
                except Exception as error:  # One odd frame must not blind the robot.
                    cause = str(error) if isinstance(error, LvqError) else repr(error)
                    self.traffic.note_rejected(cause)
            elif item is not None:
                self._attend(item.message, item.after == seen)
            if time.monotonic() - ticked >= _TICK:
                ticked = time.monotonic()
                self._tick()
