"""The messages of a rosbag2 or a ROS 1 bag that matter here, all as ROS 2's CDR bytes."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from itertools import islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from lvq_perception.data.bag_storage import Channel, Storage, open_storage, storage_files
from lvq_perception.data.dataset import Packed
from lvq_perception.data.vectors import check_length, checked
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.compressed_format import video_codec
from lvq_perception.vision.decoding import decode_compressed, decode_raw

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
VIDEO = "foxglove_msgs/msg/CompressedVideo"
STRING = "std_msgs/msg/String"
_VIDEO_FIELDS = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"


@cache
def typestore() -> Typestore:
    """The message types above are the same in every ROS 2 distribution."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(_VIDEO_FIELDS, VIDEO))
    return store


class Record(NamedTuple):
    """A message, and the time in nanoseconds at which it was recorded."""

    topic: str
    kind: str
    time: int
    data: bytes
    fault: str = ""
    """Why a frame of a video has no data."""

    def message(self) -> Any:
        """The message's fields."""
        if self.fault:
            raise LvqError(self.fault)
        try:
            if self.kind == VIDEO:  # Some versions have further fields at the end.
                fields = typestore().get_msgdef(VIDEO)
                read = fields.deserialize_cdr_le if self.data[1] else fields.deserialize_cdr_be
                return read(self.data[4:], 0, fields.cls, typestore())[0]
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
        """The messages on these topics in recorded order, from the time `start` on.

        Frames of a video come as Image messages. They are decoded from the bag's beginning.
        """
        if self.topic in topics and self.is_video:
            decoded = _as_images(self._stored(topics, 0), self.topic)
            return (record for record in decoded if record.time >= (start or 0))
        return self._stored(topics, start or 0)

    @cached_property
    def is_video(self) -> bool:
        """Whether each frame needs those before it."""
        kinds = {c.kind for c in self._on([self.topic])}
        for record in islice(self._stored([self.topic], 0), 10) if COMPRESSED in kinds else ():
            with suppress(LvqError):
                return record.kind == COMPRESSED and bool(video_codec(record.message().format))
        return VIDEO in kinds

    def _stored(self, topics: Sequence[str], start: int) -> Iterator[Record]:
        if not (channels := self._on(topics)):
            return
        for storage in self._storages:
            for channel, time, data in storage.read(channels, start):
                if channel.serialization == "ros1":
                    data = _from_ros1(data, channel.kind)
                yield Record(channel.topic, channel.kind, time, data)

    def _on(self, topics: Sequence[str]) -> list[Channel]:
        return [
            c
            for c in self._channels
            if c.topic in topics
            and c.kind in ((IMAGE, COMPRESSED, VIDEO) if c.topic == self.topic else (STRING,))
        ]

    def _frame_topic(self, wanted: str | None) -> str:
        topics = sorted({c.topic for c in self._channels if c.kind in (IMAGE, COMPRESSED)})
        if wanted or not topics:
            topics += sorted({c.topic for c in self._channels if c.kind == VIDEO} - set(topics))
        if not topics:
            raise LvqError(
                f"{self.path} has no Image or CompressedImage messages, and no CompressedVideo; "
                "record the camera's topic"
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


def _as_images(records: Iterator[Record], topic: str) -> Iterator[Record]:
    from lvq_perception.data.video_packets import PacketDecoder  # PyAV is an extra.

    decoder, types = PacketDecoder[tuple[int, Any]](), typestore().types

    def image(tag: tuple[int, Any], decode: Callable[[], Pixels]) -> Record:
        try:
            pixels = decode()
        except LvqError as error:
            return Record(topic, IMAGE, tag[0], b"", str(error))
        height, width, _ = pixels.shape
        message = types[IMAGE](tag[1], height, width, "bgr8", 0, 3 * width, pixels.ravel())
        return Record(topic, IMAGE, tag[0], bytes(typestore().serialize_cdr(message, IMAGE)))

    for record in records:
        if record.topic != topic or record.kind == IMAGE:
            yield record
            continue
        try:
            message = record.message()
        except LvqError as error:
            yield Record(topic, IMAGE, record.time, b"", str(error))
            continue
        header: Any = getattr(message, "header", None) or types["std_msgs/msg/Header"](
            message.timestamp, message.frame_id
        )
        stamp, tag = header.stamp.sec + header.stamp.nanosec / 1e9, (record.time, header)
        yield from starmap(image, decoder.feed(message.format, message.data.tobytes(), stamp, tag))
    yield from starmap(image, decoder.finish())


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
