"""The messages of a rosbag2 or a ROS 1 bag that matter here, all as ROS 2's CDR bytes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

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
            raise LvqError(f"the message is damaged ({error!r}); record it again") from None


class Bag:
    """An open bag: one topic of frames, and the topics with its labels and its backbone."""

    def __init__(self, path: Path, reader: rosbag1.Reader | rosbag2.Reader, topic: str | None):
        self.path = path
        self._reader = reader
        self._connections = [c for c in reader.connections if c.msgcount]
        self.topic = self._frame_topic(topic)
        self.info_topic = f"{self.topic}/info"
        self.teach_topics = self._teach_topics()
        self.frame_count = sum(c.msgcount for c in self._on([self.topic]))

    def records(self, topics: Sequence[str], start: int | None = None) -> Iterator[Record]:
        """The messages on these topics in recorded order, from the time `start` on."""
        if not (connections := self._on(topics)):
            return
        with _reading(self.path):
            for connection, time, data in self._reader.messages(connections, start):
                if isinstance(self._reader, rosbag1.Reader):
                    data = _from_ros1(data, connection.msgtype)
                yield Record(connection.topic, connection.msgtype, time, bytes(data))

    def _on(self, topics: Sequence[str]) -> list[Connection]:
        return [
            c
            for c in self._connections
            if c.topic in topics
            and c.msgtype in ((IMAGE, COMPRESSED) if c.topic == self.topic else (STRING,))
        ]

    def _frame_topic(self, wanted: str | None) -> str:
        topics = sorted({c.topic for c in self._connections if c.msgtype in (IMAGE, COMPRESSED)})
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
            for c in self._connections
            if c.msgtype == STRING and posixpath.basename(c.topic) == "teach"
        }
        return [topic for topic, near in nearness.items() if near == max(nearness.values())]


@contextmanager
def open_bag(path: Path, topic: str | None = None) -> Iterator[Bag]:
    """Open a bag's folder or file. Without `topic`, it must have one topic of images."""
    if not path.exists():
        raise LvqError(f"{path} does not exist; name a bag's folder or file")
    if not (path / "metadata.yaml").exists() and path.suffix not in (".bag", ".db3", ".mcap"):
        raise LvqError(
            f"{path} is no bag; name a folder with metadata.yaml or a .db3, .mcap or .bag file, "
            "or make one with `lvq bag`"
        )
    for file in path.glob("*.db3") if path.is_dir() else [path]:
        if file.suffix == ".db3":
            check_sqlite_path(file)
    with _reading(path):
        is_ros1 = path.suffix == ".bag" and not path.is_dir()
        reader = rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path)
        reader.open()
    try:
        yield Bag(path, reader, topic)
    finally:
        reader.close()


def check_sqlite_path(path: Path) -> None:
    """rosbags puts the path in a URI as it is, so SQLite would open some other file."""
    if odd := re.search(r"[#?]|%[0-9a-fA-F]{2}", str(path)):
        raise LvqError(f"{path}: a sqlite3 bag cannot have {odd[0]!r} in its path; rename it")


def is_vector(message: Any) -> bool:
    """Whether an Image or CompressedImage message holds a ready vector."""
    return getattr(message, "encoding", None) == "32FC1" and message.height == 1


def pack(message: Any) -> Packed:
    """The frame in an Image or CompressedImage message."""
    data = memoryview(message.data)
    if not hasattr(message, "encoding"):
        return Packed((data,), lambda: decode_compressed(bytes(data)))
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


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """SQLite, YAML and three decompressors each have their own errors for a damaged file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise LvqError(
            f"{path} cannot be read as a bag ({cause}); "
            "repair it with `ros2 bag reindex`, `mcap recover` or `rosbag reindex`"
        ) from None
