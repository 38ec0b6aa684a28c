"""The files of a bag, and the messages in them. A bag's files are never changed.

A rosbag2 is read from its storage files. Its `metadata.yaml` only says which files belong to it,
because the rest is often missing, out of date or at odds with them.
"""

import errno
import logging
import re
import shutil
import sqlite3
import struct
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rosbags import rosbag1, rosbag2

from lvq_perception.data.folders import entries
from lvq_perception.util.errors import LvqError
from lvq_perception.util.yaml_files import read_yaml

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

log = logging.getLogger(__name__)

ROSBAG2_SUFFIXES = (".db3", ".mcap")
MCAP_MAGIC = b"\x89MCAP0\r\n"
MCAP_FOOTER_WITHOUT_INDEX = struct.pack("<BQ20x", 2, 20)
MCAP_MESSAGE_RECORDS = {5, 6}  # A message, and a chunk of them.
MCAP_DATA_RECORDS = {1, 3, 4, 7, 9, 12, *MCAP_MESSAGE_RECORDS}  # All that precede the summary.
CURES = {
    ".db3": "copy it again, or save what is left with `sqlite3 FILE .recover | sqlite3 NEW.db3`",
    ".mcap": "if the recording was cut short, mend it with `mcap recover FILE -o NEW.mcap`",
    ".bag": "if the recording was cut short, mend it with `rosbag reindex`",
}


class Channel(NamedTuple):
    """The messages of one topic and type in one file. `serialization` is `cdr` for ROS 2's."""

    topic: str
    kind: str
    serialization: str
    messages: int


Message = tuple[Channel, int, bytes]
"""With the time of recording, in nanoseconds."""


class Storage(NamedTuple):
    """An open file. `read` gives these channels' messages in order, from a time on."""

    channels: list[Channel]
    read: Callable[[Collection[Channel], int], Iterator[Message]]


def storage_files(path: Path) -> list[Path]:
    """The files of the bag at this path, in the order of recording."""
    if not path.is_dir():
        return [path] if _unpacked(path).suffix in CURES else []
    present = [p for p in entries(path) if _unpacked(p).suffix in ROSBAG2_SUFFIXES]
    # Where a file is there both plain and compressed, its compression was interrupted.
    files = {_unpacked(p): _unpacked(p) if _unpacked(p) in present else p for p in present}
    if not (listed := _listed(path)):
        if len({re.sub(r"_[0-9]+$", "", file.stem) + file.suffix for file in files}) > 1:
            names = ", ".join(file.name for file in list(files.values())[:10])
            raise LvqError(f"{path} holds files of several bags ({names}); name one of them")
        return list(files.values())
    if missing := [file.name for file in listed if file not in files]:
        raise LvqError(
            f"{path} lacks {missing[0]}, which its metadata.yaml lists; copy it there, or move "
            "metadata.yaml away to read the other files"
        )
    if others := [file.name for file in files if file not in listed]:
        _warn_once(
            f"{path}: left out {', '.join(others)}, which metadata.yaml does not list; "
            "move metadata.yaml away to read all files"
        )
    return [files[file] for file in listed]


@contextmanager
def open_storage(file: Path) -> Iterator[Storage]:
    """Open one file of a bag, compressed or not."""
    with ExitStack() as stack:
        with _reading(file):
            plain = _decompressed(file, stack) if file.suffix == ".zstd" else file
            if plain.suffix == ".mcap":
                plain = _finished_mcap(plain, file, stack)
            storage = _sqlite(plain, stack) if plain.suffix == ".db3" else _rosbags(plain, stack)

        def read(channels: Collection[Channel], start: int) -> Iterator[Message]:
            with _reading(file):
                for channel, time, data in storage.read(channels, start):
                    yield channel, time, data if channel.serialization == "ros1" else _plain(data)

        yield Storage(storage.channels, read)


@lru_cache(maxsize=16)
def _warn_once(message: str) -> None:
    """A bag is opened again for each pass over it."""
    log.warning("%s", message)


def _unpacked(file: Path) -> Path:
    return file.with_suffix("") if file.suffix == ".zstd" else file


def _listed(folder: Path) -> list[Path]:
    """The files that the metadata names, without `.zstd`. Empty if it names none."""
    try:
        names = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        return [_unpacked(folder / PureWindowsPath(n).name) for n in names["relative_file_paths"]]
    except (LvqError, KeyError, TypeError):
        return []


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(prefix="lvq_bag_")))


def _decompressed(file: Path, stack: ExitStack) -> Path:
    """rosbag2 leaves the zstd frame open if the file's size is a multiple of 128 KiB.

    All the data is there then. A file that is really cut off fails when it is opened.
    """
    plain = _scratch(stack) / file.stem
    with zstd.open(file) as packed, plain.open("wb") as out, suppress(EOFError):
        while block := packed.read1(2**20):
            out.write(block)
    return plain


def _finished_mcap(plain: Path, file: Path, stack: ExitStack) -> Path:
    """The file, or if its recording never ended, a copy of its whole records with a footer."""
    size = plain.stat().st_size
    with plain.open("rb") as source:
        source.seek(max(0, size - len(MCAP_MAGIC)))
        if source.read() == MCAP_MAGIC:
            return plain
        end, has_messages = source.seek(len(MCAP_MAGIC)), False
        while len(head := source.read(9)) == 9:
            kind, length = struct.unpack("<BQ", head)
            if kind not in MCAP_DATA_RECORDS or end + 9 + length > size:
                break
            has_messages |= kind in MCAP_MESSAGE_RECORDS
            end = source.seek(end + 9 + length)
    if not has_messages:
        return plain
    with shutil.copyfile(plain, _scratch(stack) / plain.name).open("r+b") as copy:
        copy.truncate(copy.seek(end))
        copy.write(MCAP_FOOTER_WITHOUT_INDEX + MCAP_MAGIC)
    _warn_once(f"{file} was cut short, so it is read up to its last whole chunk of messages")
    return Path(copy.name)


def _plain(data: bytes) -> bytes:
    """A message that was compressed by itself begins with zstd's mark, as no CDR message does."""
    if data[:4] == b"\x28\xb5\x2f\xfd":
        with suppress(zstd.ZstdError):  # It then fails alone, when it is decoded.
            return zstd.decompress(data)
    return data


def _sqlite(file: Path, stack: ExitStack) -> Storage:
    """Not through rosbags, which passes over the write-ahead log that a power cut leaves."""
    logs = [file.with_name(file.name + end) for end in ("-wal", "-journal")]
    if logs := [path for path in logs if path.is_file() and path.stat().st_size]:
        scratch = _scratch(stack)  # SQLite writes as it recovers, so it gets a copy.
        for path in (file, *logs):
            shutil.copyfile(path, scratch / path.name)
        uri = (scratch / file.name).absolute().as_uri()
    else:
        file.open("rb").close()  # SQLite would not say that a permission is lacking.
        uri = f"{file.absolute().as_uri()}?immutable=1"
    db = stack.enter_context(closing(sqlite3.connect(uri, uri=True, check_same_thread=False)))
    counts = dict(db.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
    channels = {
        int(key): Channel(topic, kind, serialization, counts.get(key, 0))
        for key, topic, kind, serialization in db.execute(
            "SELECT id, name, type, serialization_format FROM topics"
        )
    }

    def read(wanted: Collection[Channel], start: int) -> Iterator[Message]:
        keys = [key for key, channel in channels.items() if channel in wanted]
        query = (
            "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? AND topic_id IN "
            f"({','.join('?' * len(keys))}) ORDER BY timestamp, id"
        )
        for key, time, data in db.execute(query, (start, *keys)):
            yield channels[key], time, data

    return Storage(list(channels.values()), read)


def _rosbags(file: Path, stack: ExitStack) -> Storage:
    reader = rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file)
    reader.open()
    stack.callback(reader.close)
    channels = {
        c.id: Channel(
            c.topic, c.msgtype, getattr(c.ext, "serialization_format", "ros1"), c.msgcount
        )
        for c in reader.connections
    }

    def read(wanted: Collection[Channel], start: int) -> Iterator[Message]:
        if connections := [c for c in reader.connections if channels[c.id] in wanted]:
            for connection, time, data in reader.messages(connections, start):
                yield channels[connection.id], time, bytes(data)

    return Storage(list(channels.values()), read)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    """SQLite and three decompressors each have their own errors for a damaged file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise LvqError(
                f"{file} needs a working copy, and the disk for temporary files is full; "
                "set TMPDIR to a folder with room"
            ) from None
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        cure = CURES[_unpacked(file).suffix]
        if file.suffix == ".zstd":
            cure = f"unpack it with `zstd -d`, and {cure}"
        raise LvqError(f"{file} cannot be read as a bag ({cause}); {cure}") from None
