"""Labels and commands: find the frames that they mean, carry them out, and send receipts."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from lvq_perception import limits
from lvq_perception.errors import LvqError
from lvq_perception.labels import label_key
from lvq_perception.live.inbox import Message
from lvq_perception.live.recent import Frame, RecentFrames
from lvq_perception.live.window import Window
from lvq_perception.recognizer import Receipt, Recognizer
from lvq_perception.storage.files import StorageError
from lvq_perception.storage.journal import Lesson
from lvq_perception.teach_message import Command, MessageError, MessageId, TeachRequest

log = logging.getLogger(__name__)
SILENCE = 2.0
"""Seconds without frames after which an open range is closed."""
_REMEMBERED = 2000


class Teacher:
    """Frames are chosen on the thread that classifies them, so a label meets exactly the frames
    that came before it. The disk and the learner are waited for on a thread of their own."""

    def __init__(
        self,
        recognizer: Recognizer,
        recent: RecentFrames,
        window: Window,
        send: Callable[[dict[str, Any]], None],
    ) -> None:
        self._recognizer, self._recent, self._window, self._send = recognizer, recent, window, send
        self._worker = ThreadPoolExecutor(1, "teacher")
        self._room = threading.Semaphore(limits.PENDING_LABELS)
        self._arrivals: deque[float] = deque(maxlen=limits.LABELS_PER_SECOND)
        self._open: list[tuple[TeachRequest, float]] = []
        self._done: dict[TeachRequest, Receipt] = {}
        self.pictures: dict[float, bytes] = {}
        """Crops that came apart from their vectors, by stamp."""
        self.hits: dict[int, float] = {}
        """By journal entry: the share of its frames that were named rightly before the lesson."""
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

    def handle(self, message: Message, in_view: bool) -> None:
        """Act on a message. `in_view` is whether the last frame is recent enough to be meant."""
        if isinstance(message, Command):
            self.close_begun_ranges()  # An undo means the label that was sent before it.
            self._submit(message, lambda: self._correct(message))
        elif message.end is not None:
            self._open.append((message, time.monotonic()))
            self.close_ranges()
        elif message.approach is not None:
            cause = f"approach {message.approach} is not among the recent frames"
            self._teach_later(message, self._recent.of_approach(message.approach), cause)
        else:
            approach = self._recent.in_view if in_view else None
            frames = [] if approach is None else self._recent.of_approach(approach)
            self._teach_later(message, frames, "no object is in view")

    def close_ranges(self, silent_since: float | None = None) -> None:
        """Close the ranges that a later stamp has passed, or that have waited in silence."""
        now = time.monotonic()

        def is_due(request: TeachRequest, arrived: float) -> bool:
            waited = silent_since is not None and now - max(silent_since, arrived) >= SILENCE
            return waited or self._recent.has_passed(request.end or 0)

        self._close(is_due)

    def close_begun_ranges(self) -> None:
        """Close the ranges that have frames in this lap."""
        lap = self._recent.lap
        self._close(lambda request, _: any(f.lap == lap for f in self._range(request)))

    def refuse(self, id: MessageId, cause: str, label: str | None = None) -> None:
        """Send the receipt of a failure."""
        log.warning("a label or command was refused: %s", cause)
        self._send({"id": id, "label": label, "error": cause})

    def finish(self) -> None:
        """Close all ranges, and return once every message has its receipt."""
        self._close(lambda *_: True)
        self._worker.shutdown()

    def _close(self, is_due: Callable[[TeachRequest, float], bool]) -> None:
        waiting, self._open = self._open, []
        for request, arrived in waiting:
            if is_due(request, arrived):
                cause = f"no recent frame from {request.start} to {request.end} shows an object"
                self._teach_later(request, self._range(request), cause)
            else:
                self._open.append((request, arrived))

    def _range(self, request: TeachRequest) -> list[Frame]:
        return self._recent.between(request.start or 0, request.end or 0)

    def _teach_later(self, request: TeachRequest, frames: list[Frame], if_none: str) -> None:
        self._submit(request, lambda: self._teach(request, frames, if_none))

    def _submit(self, message: Message, work: Callable[[], Receipt]) -> None:
        def run() -> None:
            try:
                receipt = work()
                self.trouble = self.trouble if receipt.repeated else ""
                self._send({"id": message.id, **vars(receipt)})
            except Exception as error:  # Whatever went wrong, the sender must hear of it.
                if isinstance(error, StorageError):
                    self.trouble = str(error)
                elif not isinstance(error, LvqError):
                    log.exception("teaching failed")
                self.refuse(message.id, str(error) or repr(error), message.label or None)
            finally:
                self._room.release()

        self._worker.submit(run)

    def _correct(self, command: Command) -> Receipt:
        request = "" if command.id is None else repr(command)
        return self._recognizer.correct(command.kind, command.label, command.new_label, request)

    def _teach(self, request: TeachRequest, frames: list[Frame], if_none: str) -> Receipt:
        if done := self._done.get(request):
            return Receipt(done.label, done.frames, done.entry, repeated=True)
        if not frames:
            raise LvqError(f"{if_none}, so nothing was learnt")
        history = self._recognizer.memory.history
        earlier = [history.entries[f.lesson - 1] for f in frames if f.lesson in history.class_of]
        same = [e for e in earlier if label_key(history.label_of(e)) == label_key(request.label)]
        fresh = [frame for frame in frames if frame.lesson not in history.class_of]
        if fresh:
            receipt = self._learn(request.label, fresh, same[-1].approach if same else 0)
        elif same:
            receipt = Receipt(history.label_of(same[-1]), len(same), same[-1].number, repeated=True)
        else:
            taught = history.label_of(earlier[-1])
            raise LvqError(f"these frames were taught as {taught!r}; undo that lesson first")
        if request.id is not None:
            self._done[request] = receipt
            if len(self._done) > _REMEMBERED:
                del self._done[next(iter(self._done))]
        return receipt

    def _learn(self, label: str, frames: list[Frame], continues: int) -> Receipt:
        frames = [frame for frame in frames if len(frame.vector) == len(frames[-1].vector)]
        vectors = np.array([frame.vector for frame in frames])
        pictures = [frame.picture or self.pictures.get(frame.stamp, b"") for frame in frames]
        guesses = [result.label or "" for result in self._recognizer.classify_vectors(vectors)]
        known = self._recognizer.memory.history.find(label) is not None
        with self._window.answering:
            views = self._window.views(frame.view for frame in frames)
            lesson = Lesson(label, vectors, pictures if any(pictures) else (), continues)
            (receipt,) = self._recognizer.teach_all([lesson])
            for view in views:
                view.lesson = view.lesson or continues or receipt.entry
        for frame in frames:
            frame.lesson = receipt.entry
        if known and not receipt.repeated and not continues:
            self.hits[receipt.entry] = guesses.count(receipt.label) / len(guesses)
        return receipt
