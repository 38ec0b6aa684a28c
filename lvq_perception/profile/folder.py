"""The profile's folder: its format version, its one writer, and its files."""

import fcntl
import itertools
import json
import logging
import os
import shutil
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lvq_perception.profile.files import DamageError, StorageError, pack, unpack, write_atomically
from lvq_perception.profile.history import Entry
from lvq_perception.profile.inbox_store import InboxStore
from lvq_perception.profile.journal import Journal, Lesson
from lvq_perception.profile.migration import (
    FORMAT_VERSION,
    delete_backups,
    make_backup,
    migrated,
    steps_from,
)
from lvq_perception.profile.row_store import MODEL_ROWS, SHARING, RowStore
from lvq_perception.settings import Recipe
from lvq_perception.util.arrays import State
from lvq_perception.util.atomic import sync_folder
from lvq_perception.util.errors import LvqError
from lvq_perception.util.privacy import make_private

log = logging.getLogger(__name__)
_HEADER, JOURNAL, _STAGE = "profile.json", "journal.sqlite3", ".unfinished"
PLACE_PICTURES = "place_pictures"
"""The one `.npz` file that holds pictures, so an erasure deletes it."""
_HEADER_COPY = "profile.copy.json"
_NO_HEADER = ValueError, KeyError, TypeError, AttributeError


@dataclass(frozen=True)
class Header:
    """What `profile.json` records: the recipe, and the space that the vectors live in."""

    recipe: Recipe
    backbone_identity: str = ""
    """Empty if the vectors came ready-made from an unknown source."""
    dimension: int = 0
    """Zero until the first frames are learnt."""
    square_roots: bool = False
    format_version: int = FORMAT_VERSION
    """Of the files on disk. A header is always written with the newest."""


class Profile:
    """An open profile. Any number may read one folder, but only one may write to it."""

    def __init__(self, folder: Path, *, writable: bool, check: bool = True) -> None:
        self.require_exists(folder)
        self.folder = folder
        self.journal = Journal(folder / JOURNAL)
        self.inbox = InboxStore(folder, writable)
        self._migrating = threading.Lock()
        self._lock = _lock(folder) if writable else None
        try:
            self.header = read_header(folder)
            if not make_private(folder) and writable:
                log.warning("%s cannot be made private, so other users may read it", folder)
            if writable:
                _delete_drafts(folder)
            if check:
                self.journal.check()
            if writable:
                try:
                    self._migrate()
                except StorageError as error:  # It still serves, and each write tries again.
                    log.warning("%s", error)
        except BaseException:
            self.close()
            raise

    @staticmethod
    def exists(folder: Path) -> bool:
        """Whether the folder holds a profile, sound or not."""
        finished = not (folder / _STAGE).exists() and (folder / JOURNAL).exists()
        return finished or (folder / _HEADER).exists()

    @staticmethod
    def is_in_use(folder: Path) -> bool:
        """Whether a writer has it open."""
        try:
            os.close(_lock(folder))
        except LvqError:
            return True
        return False

    @classmethod
    @contextmanager
    def create(cls, folder: Path, header: Header) -> Iterator["Profile"]:
        """A new profile to fill. It appears in the folder whole, or not at all."""
        cls.require_room(folder)
        made_folder = not folder.exists()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(
                f"cannot make {folder} ({error.strerror}); name a writable folder as the profile"
            ) from None
        lock, stage = _lock(folder), folder / _STAGE
        try:
            cls.require_room(folder)
            if stage.exists():  # An earlier attempt was cut short.
                for file in (*folder.glob("*.npz"), *folder.glob("*.sqlite3")):
                    file.unlink()
                shutil.rmtree(stage)
            make_private(folder)
            stage.mkdir(0o700)
            Journal.create(stage / JOURNAL)
            _write_header(stage / _HEADER, header)
            staged = cls(stage, writable=True)
            try:
                yield staged
            finally:
                staged.close()
            for file in sorted(stage.iterdir(), key=lambda file: file.name == _HEADER):
                file.replace(folder / file.name)
                sync_folder(folder)
            sync_folder(folder.absolute().parent)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            os.close(lock)
            if made_folder and not any(folder.iterdir()):
                folder.rmdir()

    @classmethod
    def require_exists(cls, folder: Path) -> None:
        """Fail unless the folder holds a profile."""
        if not cls.exists(folder):
            raise LvqError(f"there is no profile at {folder}; make one with `lvq train` or `teach`")

    @classmethod
    def require_room(cls, folder: Path) -> None:
        """Fail unless a new profile can go here without touching anything."""
        if cls.exists(folder):
            raise LvqError(f"{folder} already holds a profile; name a new folder")
        if folder.exists() and not (folder / _STAGE).exists():
            in_use = not folder.is_dir() or any(
                not file.name.startswith(".") and file.name != "lost+found"
                for file in folder.iterdir()
            )
            if in_use:
                raise LvqError(f"{folder} is in use and is no profile; name a new or empty folder")

    @property
    def writable(self) -> bool:
        """Whether this is the one writer."""
        return self._lock is not None

    def require_writable(self) -> None:
        """Fail unless this is the one writer."""
        if not self.writable:
            raise LvqError(f"the profile {self.folder} is closed or open for reading only")

    def set_header(self, header: Header) -> None:
        """Record a new header."""
        self._migrate()
        self.header = _write_header(self.folder / _HEADER, header)

    def append(
        self, additions: Sequence[tuple[Entry, Lesson | None]], erased: Sequence[Entry] = ()
    ) -> None:
        """As `Journal.append`."""
        self._migrate()
        self.journal.append(additions, erased)

    def delete_leftovers(self) -> None:
        """Delete the databases that were put aside as damaged, the backup from a migration, and
        the rest of a creation that was cut short."""
        self.require_writable()
        delete_backups(self.folder)
        for file in self.folder.glob("*.damaged"):
            file.unlink()
        if (self.folder / _STAGE).exists():
            shutil.rmtree(self.folder / _STAGE)
        sync_folder(self.folder)

    def save(self, name: str, state: State) -> None:
        """Store arrays as `<name>.npz`."""
        self._migrate()
        rows = RowStore.of(self.folder, name, writable=True)
        write_atomically(self.folder / f"{name}.npz", pack(rows.put(state) if rows else state))
        if rows:
            self._delete_unused(rows)

    def load(self, name: str) -> State | None:
        """The arrays of `<name>.npz`, or None if there is no such file."""
        return self.load_from(self.folder, name, self.header.format_version, self.writable)

    def peek(self, name: str) -> State | None:
        """As `load`, without the large tables of a `RowStore`."""
        return _stored(self.folder, name, self.header.format_version)

    @staticmethod
    def load_from(
        folder: Path, name: str, version: int = 1, writable: bool = False
    ) -> State | None:
        """As `load`, from a profile that may not open, and so may be of any version."""
        stored, rows = _stored(folder, name, version), RowStore.of(folder, name, writable)
        while stored and rows:
            try:
                return rows.whole(stored)
            except DamageError:  # Unless a writer has saved it again meanwhile.
                before, stored = stored, _stored(folder, name, version)
                if pack(before) == pack(stored or {}):
                    raise
        return stored

    def compact_rows(self) -> None:
        """Leave no trace of deleted rows, nor of those of a checkpoint that is gone."""
        self._delete_unused(RowStore(self.folder, MODEL_ROWS, writable=True))
        for stem in SHARING:
            RowStore(self.folder, stem, writable=True).compact()

    def _delete_unused(self, rows: RowStore) -> None:
        def files() -> Iterator[State]:
            for name in rows.names:
                with suppress(DamageError):  # It will be made again.
                    yield self.peek(name) or {}

        rows.keep_only(files())

    def close(self) -> None:
        """Let the next writer in."""
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _migrate(self) -> None:
        """Before any write: bring the files to the newest format, unless they have it."""
        self.require_writable()
        with self._migrating:
            version = self.header.format_version
            if not (steps := steps_from(version)):
                return
            if any(step.needs_backup for step in steps):
                make_backup(self.folder, version)
            for name in sorted({name for step in steps for name in step.defaults}):
                with suppress(DamageError):  # Whoever loads it says so, and makes it again.
                    stored = _stored(self.folder, name, FORMAT_VERSION)
                    if stored and (state := self.peek(name)) and state.keys() != stored.keys():
                        write_atomically(self.folder / f"{name}.npz", pack(state))
            self.header = _write_header(self.folder / _HEADER, self.header)


def _stored(folder: Path, name: str, version: int) -> State | None:
    path = folder / f"{name}.npz"
    try:
        return migrated(name, unpack(path.read_bytes()), version)
    except FileNotFoundError:
        return None
    except Exception as error:  # zipfile and NumPy have a dozen ways to fail on garbage.
        raise DamageError(f"{path} is damaged ({str(error)[:80]!a})") from None


def _lock(folder: Path) -> int:
    """Lock the folder itself: that works on a read-only disk, and ends with the process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise LvqError(
            f"the profile {folder} is locked by another writer; stop that one, "
            "or teach and correct through the running node"
        ) from None
    return descriptor


def _delete_drafts(folder: Path) -> None:
    """Those of a writer that was killed."""
    for draft in folder.glob("*.partial"):
        with suppress(OSError):  # A read-only disk still serves.
            draft.unlink()


def _write_header(path: Path, header: Header) -> Header:
    header = replace(header, format_version=FORMAT_VERSION)
    record = asdict(header)
    text = json.dumps(record | {"checksum": _checksum(record)}, indent=2)
    for each in (path.with_name(_HEADER_COPY), path):
        write_atomically(each, text.encode() + b"\n")
    return header


def _checksum(record: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(record, sort_keys=True).encode())


def read_header(folder: Path) -> Header:
    """The header of the profile in a folder. A newer format is refused."""
    path = folder / _HEADER
    try:
        record = json.loads(path.read_bytes())
        if (version := record["format_version"]) > FORMAT_VERSION:
            raise LvqError(
                f"{folder} has format version {version}, which is newer than this "
                f"program's {FORMAT_VERSION}; upgrade lvq_perception"
            )
        return _header_of(record)
    except (FileNotFoundError, *_NO_HEADER) as error:
        raise DamageError(
            f"{path} is damaged ({str(error)[:80]!a}); mend it with `lvq profile repair`"
        ) from None


def recover_header(folder: Path, notes: list[str]) -> Header | None:
    """The header, from its second copy or with a flipped bit put right if need be. The checksum
    vouches for it either way. What was done is added to the notes."""
    texts = [
        f.read_bytes() if f.exists() else b"" for f in (folder / _HEADER, folder / _HEADER_COPY)
    ]
    flipped = (
        texts[0][:at] + bytes([texts[0][at] ^ 1 << bit]) + texts[0][at + 1 :]
        for at in range(min(len(texts[0]), 10_000))
        for bit in range(8)
    )
    for text in itertools.chain(texts, flipped):
        with suppress(*_NO_HEADER):
            header = _header_of(json.loads(text))
            if text is texts[0] or header.format_version > FORMAT_VERSION:
                return read_header(folder)
            notes.append(f"{_HEADER} was damaged, and is restored.")
            return header
    with suppress(DamageError):
        read_header(folder)  # A newer format need not look like this one, and is still refused.
    return None


def _header_of(record: dict[str, Any]) -> Header:
    if record.pop("checksum") != _checksum(record):
        raise ValueError("it was altered")
    return Header(
        Recipe.pick(record["recipe"]),
        str(record["backbone_identity"]),
        int(record["dimension"]),
        bool(record["square_roots"]),
        int(record["format_version"]),
    )
