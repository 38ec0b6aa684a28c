"""The pictures that a running robot keeps beside its samples."""

import logging
from collections import deque
from typing import NamedTuple

from lvq_perception.types import Box
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed, encode_jpeg

log = logging.getLogger(__name__)
MAX_REMOTE_PICTURES, _MAX_REMOTE_PICTURE_BYTES = 3000, 100_000
_MAX_ARCHIVE_BYTES, _MAX_ARCHIVE_FRAMES, _ARCHIVE_SIDE = 48 * 2**20, 3000, 640
_SAME_STAMP = 1e-3
_THUMBNAIL_SIDE = 96


class RemotePictures(dict[float, bytes]):
    """The JPEGs that a feature node sends beside its vectors, by stamp."""

    def at(self, stamp: float) -> bytes:
        """Empty if none has come."""
        return self.get(stamp, b"")

    def put(self, stamp: float, jpeg: bytes) -> None:
        """Keep one, unless it is far too large for a crop."""
        if len(jpeg) <= _MAX_REMOTE_PICTURE_BYTES:
            self[stamp] = jpeg
        if len(self) > MAX_REMOTE_PICTURES:
            del self[next(iter(self))]


class KeptFrame(NamedTuple):
    """A whole frame as a JPEG, which may be smaller than the frame was."""

    stamp: float
    jpeg: bytes
    width: int
    region: Box | None
    """The part that the detector searched."""

    def restore(self, *boxes: Box | None) -> tuple[Pixels, list[Box | None]]:
        """The pixels, and these boxes of the original frame at their scale."""
        pixels = decode_compressed(self.jpeg)
        scale = pixels.shape[1] / self.width

        def scaled(box: Box) -> Box:
            x, y, width, height = (round(value * scale) for value in box)
            return Box(x, y, max(width, 1), max(height, 1))

        return pixels, [box and scaled(box) for box in boxes]


class FrameArchive:
    """The last half minute or so of whole frames, in which a person may box a missed object."""

    def __init__(self) -> None:
        self._frames: deque[KeptFrame] = deque()
        self._bytes = 0
        self.latest: KeptFrame | None = None

    def add(self, stamp: float, pixels: Pixels, region: Box | None, in_haste: bool) -> None:
        """Keep a frame, in haste at half the size, and let the oldest go."""
        jpeg = encode_jpeg(pixels, _ARCHIVE_SIDE // 2 if in_haste else _ARCHIVE_SIDE, 85)
        kept = KeptFrame(stamp, jpeg, pixels.shape[1], region)
        self._frames.append(kept)
        self.latest = kept
        self._bytes += len(kept.jpeg)
        while self._bytes > _MAX_ARCHIVE_BYTES or len(self._frames) > _MAX_ARCHIVE_FRAMES:
            self._bytes -= len(self._frames.popleft().jpeg)

    def find(self, stamp: float) -> KeptFrame | None:
        """The latest frame with this stamp. Any thread may ask, as it looks at a copy."""
        fitting = (
            each for each in reversed(self._frames.copy()) if abs(each.stamp - stamp) < _SAME_STAMP
        )
        return next(fitting, None)


def thumbnail(picture: bytes | None) -> bytes:
    """A small JPEG, which is empty if there is no sound picture."""
    try:
        return encode_jpeg(decode_compressed(picture), _THUMBNAIL_SIDE, 80) if picture else b""
    except LvqError as error:
        log.warning("a thumbnail is left out: %s", error)
        return b""
