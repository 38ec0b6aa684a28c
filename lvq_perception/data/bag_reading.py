"""The messages of a rosbag2 or a ROS 1 bag that matter here, all as ROS 2's CDR bytes."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from lvq_perception.data.bag_storage import Channel, Storage, open_storage, storage_files
from lvq_perception.data.dataset import Packed
from lvq_perception.data.vectors import check_length, checked
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed, decode_raw

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
STRING = "std_msgs/msg/String"


@cache
def typestore() -> Typestore:
    """The three message types above are the same in every ROS 2 distribution."""
    return get_typestore(Stores.ROS2_HUMBLE)


class Record(NamedTuple):
    """A message, and the time in nanoseconds at which it was recorded."""

    topic: str
    kind: str
    time: int
    data: bytes

    def message(self) -> Any:
        """The message's fields."""
        try:
            return typestore().deserialize_cdr(self.data, self.kind)
        except Exception as error:  # Generated code, which fails in many ways on damaged bytes.
            raise LvqError(f"the message is damaged ({error!r})") from None


class Bag:
    """An open bag: one topic of frames, and the topics with its labels and its backbone."""

    def __init__(self, path: Path, storages: Sequence[Storage], topic: str | None):
        self.path = path
        self._storages = storages
        self._channels = [c for storage in storages for c in storage.channels if c.messages]
        self.topic = self._frame_topic(topic)
        self.info_topic = f"{self.topic}/info"
        self.teach_topics = self._teach_topics()
        self.frame_count = sum(c.messages for c in self._on([self.topic]))
        if odd := {c.serialization for c in self._on([self.topic])} - {"cdr", "ros1"}:
            raise LvqError(
                f"{path} has its frames in the serialization {min(odd)!r}; "
                "convert them to cdr with `ros2 bag convert`"
            )

    def records(self, topics: Sequence[str], start: int | None = None) -> Iterator[Record]:
        """The messages on these topics in recorded order, from the time `start` on."""
        if not (channels := self._on(topics)):
            return
        for storage in self._storages:
            for channel, time, data in storage.read(channels, start or 0):
                if channel.serialization == "ros1":
                    data = _from_ros1(data, channel.kind)
                yield Record(channel.topic, channel.kind, time, data)

    def _on(self, topics: Sequence[str]) -> list[Channel]:
        return [
            c
            for c in self._channels
            if c.topic in topics
            and c.kind in ((IMAGE, COMPRESSED) if c.topic == self.topic else (STRING,))
        ]

    def _frame_topic(self, wanted: str | None) -> str:
        topics = sorted({c.topic for c in self._channels if c.kind in (IMAGE, COMPRESSED)})
        if not topics:
            raise LvqError(
                f"{self.path} has no Image or CompressedImage messages; record the camera's topic"
            )
        chosen = [t for t in topics if wanted is None or t.strip("/") == wanted.strip("/")]
        if len(chosen) != 1:
            cause = "several image topics" if wanted is None else f"no images on {wanted}"
            raise LvqError(f"{self.path} has {cause}; give --topic, one of: {', '.join(topics)}")
        return chosen[0]

    def _teach_topics(self) -> list[str]:
        """With several robots in one bag, those in the namespace nearest to the frames."""
        nearness = {
            c.topic: len(posixpath.commonpath([f"/{c.topic}", f"/{self.topic}"]))
            for c in self._channels
            if c.kind == STRING and posixpath.basename(c.topic) == "teach"
        }
        return [topic for topic, near in nearness.items() if near == max(nearness.values())]


@contextmanager
def open_bag(path: Path, topic: str | None = None) -> Iterator[Bag]:
    """Open a bag's folder or file. Without `topic`, it must have one topic of images."""
    if not path.exists():
        raise LvqError(f"{path} does not exist; name a bag's folder or file")
    if not (files := storage_files(path)):
        raise LvqError(
            f"{path} is no bag; name a rosbag2's folder or a .db3, .mcap or .bag file, "
            "or make one with `lvq bag`"
        )
    with ExitStack() as stack:
        yield Bag(path, [stack.enter_context(open_storage(file)) for file in files], topic)


def is_vector(message: Any) -> bool:
    """Whether an Image or CompressedImage message holds a ready vector."""
    return getattr(message, "encoding", None) == "32FC1" and message.height == 1


def pack(message: Any) -> Packed:
    """The frame in an Image or CompressedImage message."""
    data = memoryview(message.data)
    if not hasattr(message, "encoding"):
        stated = repr(message.format).encode()
        return Packed((stated, data), lambda: decode_compressed(data, message.format))
    layout = message.encoding, message.width, message.height, message.step, message.is_bigendian
    content = repr(layout).encode(), data
    if is_vector(message):
        return Packed(content, lambda: _vector(message))
    return Packed(content, lambda: decode_raw(*layout, data))


def _vector(message: Any) -> Floats:
    check_length(message.width, "the message")
    if len(message.data) < 4 * message.width:
        raise LvqError(f"the vector is cut off before its {message.width} values; check its sender")
    values = np.frombuffer(message.data, ">f4" if message.is_bigendian else "<f4", message.width)
    return checked(values[None].copy(), lambda _, column: f"value {column}")[0]


def _from_ros1(data: bytes, kind: str) -> bytes:
    """A damaged message becomes an empty one, so that it fails alone when it is decoded."""
    try:
        return bytes(typestore().ros1_to_cdr(data, kind))
    except Exception:
        return b""
