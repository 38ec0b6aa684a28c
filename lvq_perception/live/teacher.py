"""Labels and commands: admit them, find the frames that they mean, and send receipts."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lvq_perception.json_codec.requests import Command, MessageError, MessageId, TeachRequest
from lvq_perception.live.inbox import Message
from lvq_perception.live.lessons import Lessons
from lvq_perception.live.ranges import Ranges
from lvq_perception.live.recent import Frame, RecentFrames
from lvq_perception.profile.files import StorageError
from lvq_perception.types import Receipt
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError

log = logging.getLogger(__name__)


class Teacher:
    """Frames are chosen on the thread that classifies them, so a label meets exactly the frames
    that came before it. The disk and the learner are waited for on a thread of their own."""

    def __init__(
        self, lessons: Lessons, recent: RecentFrames, send: Callable[[dict[str, Any]], None]
    ) -> None:
        self._lessons, self._recent, self._send = lessons, recent, send
        self.ranges = Ranges(recent, self._teach_range)
        self._worker = ThreadPoolExecutor(1, "teacher")
        self._room = threading.Semaphore(limits.PENDING_LABELS)
        self._arrivals: deque[float] = deque(maxlen=limits.LABELS_PER_SECOND)
        self.trouble = ""
        """Why the last write failed, until one succeeds."""

    def admit(self, message: Message) -> None:
        """Count a message that has just come, or refuse it. `handle` must follow."""
        now = time.monotonic()
        if len(self._arrivals) == self._arrivals.maxlen and now - self._arrivals[0] < 1:
            cause = f"more than {limits.LABELS_PER_SECOND} labels a second, which is the limit"
            raise MessageError(f"{cause}; send it again later", message.id)
        if not self._room.acquire(blocking=False):
            cause = f"{limits.PENDING_LABELS} labels are pending, which is the limit"
            raise MessageError(f"{cause}; send it again later", message.id)
        self._arrivals.append(now)

    def handle(self, message: Message, blindness: str) -> None:
        """Act on a message. `blindness` says why the last frame cannot be meant, if so."""
        if isinstance(message, Command):
            self.ranges.close_begun()  # An undo means the label that was sent before it.
            self._submit(message, lambda: self._lessons.correct(message))
        elif message.approach is not None:
            frames = self._recent.of_approach(message.approach)
            # Numbers begin again with each start. The stamps, if given, tell the old ones apart.
            if message.start is not None and message.end is not None:
                stamped = self._recent.between(message.start, message.end)
                frames = frames if any(f.approach == message.approach for f in stamped) else []
            self._teach(message, frames, f"approach {message.approach} is not a recent one")
        elif message.start is not None and message.end is not None:
            self.ranges.add(message, message.start, message.end)
        elif blindness or self._recent.in_view is None:
            self._teach(message, [], blindness or "no object is in view")
        else:
            self._teach(message, self._recent.of_approach(self._recent.in_view))

    def refuse(self, id: MessageId, cause: str, label: str | None = None) -> None:
        """Send the receipt of a failure."""
        log.warning("a label or command was refused: %s", cause)
        self._send({"id": id, "label": label, "error": cause})

    def finish(self) -> None:
        """Close all ranges, and return once every message has its receipt."""
        self.ranges.close_all()
        self._worker.shutdown()

    def _teach_range(self, request: TeachRequest, frames: list[Frame]) -> None:
        cause = f"no recent frame from {request.start} to {request.end} shows an object"
        if len(frames) > 1 and frames[0].stamp == frames[-1].stamp == 0:
            frames, cause = [], "the camera sets no stamps for a range to refer to"
        self._teach(request, frames, cause)

    def _teach(self, request: TeachRequest, frames: list[Frame], if_none: str = "") -> None:
        approach = frames[-1].approach if frames else None
        self._submit(request, lambda: self._lessons.teach(request, frames, if_none), approach)

    def _submit(
        self, message: Message, work: Callable[[], Receipt], approach: int | None = None
    ) -> None:
        def run() -> None:
            try:
                receipt = work()
                self.trouble = self.trouble if receipt.repeated else ""
                learnt = None if receipt.repeated else approach
                self._send({"id": message.id, **vars(receipt), "approach": learnt})
            except Exception as error:  # Whatever went wrong, the sender must hear of it.
                if isinstance(error, StorageError):
                    self.trouble = str(error)
                elif not isinstance(error, LvqError):
                    log.exception("teaching failed")
                self.refuse(message.id, str(error) or repr(error), message.label or None)
            finally:
                self._room.release()

        self._worker.submit(run)
