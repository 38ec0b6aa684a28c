"""Frames and labels in their order of arrival, with old frames giving way to new ones."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from lvq_perception.json_codec.requests import Command, TeachRequest

_MOST_BYTES, _MOST_FRAMES = 256 * 2**20, 10_000
_MOST_HELD = 3
Message = TeachRequest | Command


@dataclass(eq=False)
class Arrival:
    """A frame that has come in and is not decoded yet."""

    stamp: float
    frame_id: str
    decode: Callable[[], NDArray[Any] | None]
    """Gives an image, a vector, or None if a feature node found no object."""
    size: int = 0
    header: Any = None
    """The sender's own, for what is published about this frame."""
    time: float = field(default_factory=time.monotonic)
    run: int = 0
    lap: int = 0
    number: int = 0


@dataclass(frozen=True)
class Note:
    """A label or a command, with the number of the last frame that came before it."""

    message: Message
    after: int


class Inbox:
    """One thread puts, another takes. Labels are never dropped."""

    def __init__(self, lossless: bool) -> None:
        self._lossless = lossless
        self._items: deque[Arrival | Note] = deque()
        self._changed = threading.Condition()
        self._frames = self._bytes = self._count = 0
        self.dropped = 0
        self.closed = False

    def put_frame(self, frame: Arrival) -> None:
        """Unless lossless, it replaces a waiting frame. One that a label waits behind is held,
        since it may be the first of the object that the label is meant for."""
        with self._changed:
            if not self._lossless and self._items and isinstance(self._items[-1], Arrival):
                self._drop(self._items[-1])
            self._count = frame.number = self._count + 1
            self._items.append(frame)
            self._frames, self._bytes = self._frames + 1, self._bytes + frame.size
            most = _MOST_FRAMES if self._lossless else _MOST_HELD
            while self._frames > most or (self._bytes > _MOST_BYTES and self._frames > 1):
                self._drop(next(item for item in self._items if isinstance(item, Arrival)))
            self._changed.notify()

    def put(self, message: Message) -> None:
        """Queue a label or a command behind the frames that came before it."""
        with self._changed:
            self._items.append(Note(message, self._count))
            self._changed.notify()

    def take(self, timeout: float) -> Arrival | Note | None:
        """The oldest item, or None if nothing comes in time."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._items or self.closed, timeout):
                return None
            item = self._items.popleft() if self._items else None
            if isinstance(item, Arrival):
                self._frames, self._bytes = self._frames - 1, self._bytes - item.size
            return item

    def close(self) -> None:
        """Let `take` wait no longer, and drop the frames that no label waits behind."""
        with self._changed:
            while self._items and isinstance(self._items[-1], Arrival):
                self._drop(self._items[-1])
            self.closed = True
            self._changed.notify()

    def _drop(self, frame: Arrival) -> None:
        if self._items[-1] is frame:
            self._items.pop()
        else:
            self._items.remove(frame)
        self._frames, self._bytes = self._frames - 1, self._bytes - frame.size
        self.dropped += 1
