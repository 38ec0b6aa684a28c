"""A frame as it comes in, and its place in the stream."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lvq_perception.tracking.gaps import Gaps
from lvq_perception.types import FIRST, Box, Detection, Flow
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.health import PictureCheck

_CAMERA_TIMEOUT = 3.0
"""Seconds of a camera's silence until another may take its place on the topic."""


class Scene(NamedTuple):
    """The objects of a frame that was looked at elsewhere, such as by a feature node."""

    detections: list[Detection]
    size: tuple[int, int] | None = None
    check: PictureCheck | None = None
    """None if it is not known to come from a camera."""
    region: Box | None = None
    """The part of the frame that the detector searched, if one did."""
    ground: Pixels | None = None
    """As in `FrameResult`, but the boxes of this frame may not all be blocked yet."""
    recognised: float | None = None
    """The share of the way ahead that is known ground."""
    flow: Flow | None = None
    ground_age: float = 0.0


Content = NDArray[Any] | Scene
"""An image, a ready vector, or what was found in an image."""


@dataclass(eq=False)
class Frame:
    """One message of the camera. Its content may be a function that decodes it when it is due."""

    stamp: float
    frame_id: str
    content: Content | Callable[[], Content]
    size: int = 0
    """In bytes."""
    header: Any = None
    """The sender's own, for what is published about this frame."""
    arrived: float = 0.0
    run: int = 0
    epoch: int = 0
    time: float = 0.0
    """As `Gaps` counts them. `Stream.place` fills these in."""
    interval: float = 0.0
    """Seconds of stream since the frame that arrived before it."""
    camera: int = FIRST

    def decode(self) -> Content:
        """The content itself."""
        return self.content() if callable(self.content) else self.content


class Stream:
    """Places every frame that arrives, also those that will be dropped."""

    def __init__(self) -> None:
        self._gaps = Gaps()
        self._camera: str | None = None
        self._others: dict[str, float] = {}
        """When the last few other values of `frame_id` were last heard."""
        self._heard, self._changes, self._contested = 0.0, 0, False

    def place(self, frame: Frame, now: float, gap: float) -> None:
        """Give the frame its run, epoch and time, or refuse it if it is from a second camera."""
        if frame.frame_id == self._camera or self._camera is None:
            self._camera, self._changes = frame.frame_id, 0
        else:
            self._change_camera(frame.frame_id, now)
        self._heard = frame.arrived = now
        before = self._gaps.time
        self._gaps.note(frame.stamp, now, gap)
        frame.interval = self._gaps.time - before
        frame.run, frame.epoch, frame.time = self._gaps.run, self._gaps.epoch, self._gaps.time

    def _change_camera(self, name: str, now: float) -> None:
        """A camera that comes back while another is sending wins the topic, and keeps it."""
        assert self._camera is not None
        alive = now - self._heard <= _CAMERA_TIMEOUT
        if alive and self._contested:
            raise LvqError(
                f"two cameras publish on this topic, {self._camera!r} and {name!r}, and only the "
                "first is used; give the other a topic of its own, as `second_image`"
            )
        self._contested = alive and now - self._others.get(name, -1e9) <= _CAMERA_TIMEOUT
        self._others = dict(list(self._others.items())[-7:]) | {self._camera: self._heard}
        self._camera, self._changes = name, self._changes + 1
        if self._contested or self._changes <= 3:  # Some drivers put a counter in `frame_id`.
            self._gaps.restart()
