"""The thread that takes frames from an inbox, and survives the bad ones."""

import threading
from collections.abc import Callable

from lvq_perception.errors import LvqError
from lvq_perception.live.inbox import Arrival, Inbox, Message
from lvq_perception.live.traffic import Traffic


class Pump:
    """Calls `process` for each frame, and `attend` for each message or with None when no sound
    frame is coming."""

    def __init__(
        self,
        lossless: bool,
        process: Callable[[Arrival], None],
        attend: Callable[[Message | None], None] = lambda message: None,
    ) -> None:
        self.inbox, self.traffic = Inbox(lossless), Traffic()
        self._process, self._attend = process, attend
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
        while (item := self.inbox.take(timeout=0.25)) or not self.inbox.closed:
            if not isinstance(item, Arrival):
                self._attend(item)
                continue
            try:
                self._process(item)
                self.traffic.note_processed(item.time)
            except Exception as error:  # One odd frame must not blind the robot.
                self.traffic.note_rejected(
                    str(error) if isinstance(error, LvqError) else repr(error)
                )
                self._attend(None)
