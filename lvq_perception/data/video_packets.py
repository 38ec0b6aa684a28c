"""Video that comes one frame a message, as foxglove's CompressedVideo does."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from lvq_perception.data.h264 import FrameCounter
from lvq_perception.data.video_library import av
from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.compressed_format import video_codec

T = TypeVar("T")
_LONGEST_DELAY = 17
"""Messages that a decoder may take before it gives the frame of the first."""
_WAITING = (
    "the video waits for a key frame, since it has just begun or has lost a frame; "
    "have the camera send one every second"
)


class PacketDecoder(Generic[T]):
    """Gives each message's tag back once, with a function that gives its pixels or raises why not.

    Every message must be fed, in order. After a lost or damaged frame the following ones would be
    smeared, so there are no pixels until the next key frame.
    """

    def __init__(self) -> None:
        self._name = ""
        self._codec: Any = None
        self._counter = FrameCounter()
        self._pending: dict[int, tuple[float, T]] = {}
        self._fed = self._lost_at = 0
        self._key_at = -1
        """With `_lost_at`, the numbers of the last key frame's and the last loss's messages."""

    @property
    def frame_bytes(self) -> int:
        """At most what a frame holds until its pixels are asked for."""
        return int(3 * self._codec.width * self._codec.height) if self._codec else 0

    def feed(
        self, format: str, data: bytes, stamp: float, tag: T
    ) -> list[tuple[T, Callable[[], Pixels]]]:
        """The frames that are ready now. As a rule that is this message's own."""
        if (name := video_codec(format)) is None:
            cause = f"the video's format is {format[:40]!r}; send h264, h265, vp9 or av1"
            return [(tag, partial(_refuse, cause))]
        ready = self.finish() if name != self._name else []
        if self._codec is None:
            self._name, self._codec = name, av.CodecContext.create(name, "r")
            self._codec.options = {"max_pixels": str(limits.IMAGE_PIXELS), "err_detect": "explode"}
            self._codec.options |= {"max_frame_delay": "1"} if name == "libdav1d" else {}
            self._codec.thread_count = 1  # Each further thread would hold a frame back.
        self._fed += 1
        self._pending[self._fed] = stamp, tag
        if not data or (name == "h264" and self._counter.follows_a_gap(data)):
            self._lost_at = self._fed
        if data:  # An empty packet would end the stream.
            packet = av.Packet(data)
            packet.pts = self._fed
            ready += self._decoded(packet)
        return ready + self._given_up(self._fed - _LONGEST_DELAY)

    def finish(self) -> list[tuple[T, Callable[[], Pixels]]]:
        """The frames that were held back."""
        ready = self._decoded(None) if self._codec else []
        self._codec, self._lost_at = None, self._fed
        return ready + self._given_up(self._fed + 1)

    def _decoded(self, packet: av.Packet | None) -> list[tuple[T, Callable[[], Pixels]]]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._lost_at = self._fed
            return []
        ready = []
        for frame in (each for each in frames if each.pts in self._pending):
            if frame.is_corrupt:
                self._lost_at = max(self._lost_at, frame.pts)
            elif frame.key_frame:
                self._key_at = frame.pts
            if frame.key_frame or not self._codec.has_b_frames:
                ready += self._given_up(frame.pts)
            else:  # Frames come out in the order of time, whichever order the stamps were sent in.
                first = min(self._pending, key=lambda number: self._pending[number][0])
                pending = self._pending
                pending[first], pending[frame.pts] = pending[frame.pts], pending[first]
            is_sound = self._key_at > self._lost_at
            pixels = partial(_pixels, frame) if is_sound else partial(_refuse, _WAITING)
            ready.append((self._pending.pop(frame.pts)[1], pixels))
        return ready

    def _given_up(self, before: int) -> list[tuple[T, Callable[[], Pixels]]]:
        numbers = [number for number in self._pending if number < before]
        return [(self._pending.pop(number)[1], partial(_refuse, _WAITING)) for number in numbers]


def _pixels(frame: av.VideoFrame) -> Pixels:
    return np.ascontiguousarray(frame.to_ndarray(format="bgr24"), np.uint8)


def _refuse(cause: str) -> Pixels:
    raise LvqError(cause)
