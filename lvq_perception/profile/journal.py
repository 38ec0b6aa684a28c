"""The label journal: an SQLite file that only ever grows, and the one thing that cannot be
made again."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lvq_perception.profile.entry_rows import COLUMNS, from_row, to_row
from lvq_perception.profile.files import StorageError
from lvq_perception.profile.history import Entry
from lvq_perception.util.arrays import Floats

_DISK_FAULTS = (
    "database or disk is full",
    "disk I/O error",
    "attempt to write a readonly",
    "unable to open",
    "database is locked",
)
"""SQLite's words for it, since Python 3.10 does not pass on the error codes."""
_SCHEMA = """
CREATE TABLE entries (
    number INTEGER PRIMARY KEY, kind TEXT, label TEXT, new_label TEXT, refers_to INTEGER,
    frames INTEGER, digest TEXT, request TEXT, time REAL, first_stamp REAL, last_stamp REAL,
    checksum INTEGER);
CREATE TABLE vectors (entry INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE pictures (
    entry INTEGER, frame INTEGER, checksum INTEGER, jpeg BLOB, PRIMARY KEY (entry, frame));
"""
_DETAILS = "CREATE TABLE IF NOT EXISTS details (entry INTEGER PRIMARY KEY, json TEXT)"


@dataclass(frozen=True)
class Lesson:
    """A label with the frames of one approach, as the journal keeps them."""

    label: str
    vectors: Floats
    """Shape (n, d), as the backbone gave them."""
    pictures: Sequence[bytes] = ()
    """A JPEG of each frame's crop, or none if the frames came as bare vectors."""
    continues: int = 0
    """The entry that holds earlier frames of the same approach, if there is one."""
    request: str = ""
    """The message that asked for it, if that had an id."""
    stamps: tuple[float, float] = (0.0, 0.0)
    """The first and the last stamp that it covers, if the frames came from a stream."""
    track: int = 0
    """The number of the track that the frames belong to, if any."""
    missed: Floats | None = None
    """If a person had to box the object, what the detector learns from that."""
    spot_check: bool = False
    """Whether the track was drawn at random to be asked about. It then corrects the estimate."""

    @property
    def data(self) -> bytes:
        """The vectors as they are stored."""
        return np.asarray(self.vectors, dtype="<f4").tobytes()

    @property
    def digest(self) -> str:
        """Equal for equal vectors."""
        return _digest(self.data)


class Journal:
    """Each call opens the file anew, so any thread may call, and a disk may come and go."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, path: Path) -> "Journal":
        """Make an empty journal."""
        journal = cls(path)
        with journal._connect("write", mode="rwc") as database:
            database.executescript(_SCHEMA)
        return journal

    def append(self, additions: Iterable[tuple[Entry, Lesson | None]]) -> None:
        """Add all of these entries or none, and return once the disk has them."""
        with self._connect("write") as database, database:
            # EXTRA also syncs the folder, without which a power cut could undo the commit.
            database.execute("PRAGMA synchronous = EXTRA")
            for entry, lesson in additions:
                row, details = to_row(entry)
                database.execute(f"INSERT INTO entries VALUES ({','.join('?' * len(row))})", row)
                if details is not None:
                    database.execute(_DETAILS)
                    database.execute("INSERT INTO details VALUES (?,?)", (entry.number, details))
                if lesson is not None:
                    database.execute(
                        "INSERT INTO vectors VALUES (?,?)", (entry.number, lesson.data)
                    )
                    pictures = [
                        (entry.number, frame, zlib.crc32(jpeg), jpeg)
                        for frame, jpeg in enumerate(lesson.pictures)
                    ]
                    database.executemany("INSERT INTO pictures VALUES (?,?,?,?)", pictures)

    def check(self) -> None:
        """Fail if the file is damaged anywhere."""
        with self._connect("read") as database:
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise self._damaged(verdict.splitlines()[-1])
            lessons = [entry for entry in self.entries() if entry.frames]
            for entry, _ in zip(lessons, self.vectors(lessons), strict=True):
                self._pictures(database, entry, first=0)

    def entries(self) -> list[Entry]:
        """Every entry, oldest first. No frames are read."""
        with self._connect("read") as database:
            database.execute("BEGIN")  # Both tables as they are at one moment.
            query = f"SELECT {', '.join(COLUMNS)}, checksum FROM entries ORDER BY number"
            rows = database.execute(query).fetchall()
            has_details = database.execute("PRAGMA table_info(details)").fetchall()
            details = dict(database.execute("SELECT * FROM details")) if has_details else {}
        entries = []
        for number, row in enumerate(rows, start=1):
            entry = from_row(row, details.get(number))
            if entry is None or entry.number != number:
                raise self._damaged(f"entry {number} is missing or altered")
            entries.append(entry)
        return entries

    def vectors(self, entries: Iterable[Entry]) -> Iterator[Floats]:
        """The (n, d) vectors of each entry. The writer is never held up for longer than one."""
        with self._connect("read") as database:
            for entry in entries:
                query = "SELECT CAST(data AS BLOB) FROM vectors WHERE entry = ?"
                rows = database.execute(query, (entry.number,)).fetchall()
                if not rows or _digest(rows[0][0] or b"") != entry.digest:
                    raise self._damaged(f"the frames of entry {entry.number} are altered")
                yield np.frombuffer(rows[0][0], dtype="<f4").reshape(entry.frames, -1)

    def pictures(self, entry: Entry, first: int = 0) -> list[bytes]:
        """The entry's JPEG pictures, from frame `first` on."""
        with self._connect("read") as database:
            return self._pictures(database, entry, first)

    def _pictures(self, database: sqlite3.Connection, entry: Entry, first: int) -> list[bytes]:
        query = "SELECT jpeg, checksum FROM pictures WHERE entry = ? AND frame >= ? ORDER BY frame"
        rows = database.execute(query, (entry.number, first)).fetchall()
        if any(not isinstance(jpeg, bytes) or zlib.crc32(jpeg) != crc for jpeg, crc in rows):
            raise self._damaged(f"the pictures of entry {entry.number} are altered")
        return [jpeg for jpeg, _ in rows]

    @contextmanager
    def _connect(self, purpose: str, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        # Readers ask for "rw" too, to roll back a write that was cut short. SQLite itself opens
        # a write-protected file read-only.
        uri = f"{self.path.absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=30)) as database:
                yield database
        except UnicodeDecodeError:  # SQLite's message quotes the garbage.
            raise self._damaged("its tables cannot be read") from None
        except sqlite3.DatabaseError as error:
            if not self.path.exists() and mode == "rw":
                raise self._damaged("the file is missing") from None
            if not str(error).startswith(_DISK_FAULTS):
                raise self._damaged(str(error)) from None
            raise StorageError(
                f"cannot {purpose} {self.path} ({error}); make room, or make the folder writable"
            ) from None

    def _damaged(self, cause: str) -> StorageError:
        return StorageError(
            f"the journal {self.path} is damaged ({cause[:80]!a}) and was left as it is; "
            "restore the profile from a copy"
        )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
