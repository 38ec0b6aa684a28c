"""A database beside the journal that a robot can do without, so that damage never stops it."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lvq_perception.profile.files import DamageError, StorageError
from lvq_perception.util.privacy import create_private

log = logging.getLogger(__name__)
_DISK_FAULTS = "disk is full", "disk I/O", "unable to open", "is locked"


def is_disk_fault(error: Exception, path: Path) -> bool:
    """Whether SQLite's error is no sign of damage to the file. It goes by SQLite's words, since
    Python 3.10 does not pass on the error codes."""
    if "readonly" in str(error):  # A damaged header makes a file read-only too.
        return not all(os.access(each, os.W_OK) for each in (path, path.parent))
    return any(words in str(error) for words in _DISK_FAULTS)


class SideDatabase:
    """One table, made by the first write. A writer puts a damaged file aside as `.damaged`."""

    def __init__(self, path: Path, schema: str, writable: bool, earlier: str = "") -> None:
        """The table may also have an `earlier` schema, which it is up to the caller to change."""
        self.path, self._schema, self._writable = path, schema, writable
        self._earlier = earlier or schema

    def check(self) -> None:
        """Raise `DamageError` if the file's pages do not fit together, which can hide rows."""
        if self.path.is_file():
            with self._connect() as database:
                if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("its pages do not fit together")

    def read(self, query: str, *values: object) -> list[tuple]:
        """The rows of a query. There are none before the first write."""
        return list(self.rows(query, *values))

    def rows(self, query: str, *values: object) -> Iterator[tuple]:
        """As `read`, one by one. A writer waits until the last has been taken."""
        if self.path.is_file():
            with self._connect() as database:
                yield from database.execute(query, values) if self._is_made(database) else ()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on disk when the block ends."""
        assert self._writable
        with suppress(OSError):  # Then SQLite fails too, and says why.
            create_private(self.path)
        with self._connect() as database:
            # Zeroing what is deleted would write it twice more. `compact` is there for that.
            database.execute("PRAGMA secure_delete = FAST")
            if not self._is_made(database):
                database.execute(self._schema)
            yield database

    def compact(self) -> None:
        """Write the file afresh from its rows, so that nothing that was deleted stays in it."""
        if self.path.is_file():
            with self._connect() as database:
                database.execute("VACUUM")
                database.execute("BEGIN IMMEDIATE")  # No other thread's write needs its journal.
                self._delete_journal()
        else:
            self._delete_journal()

    def _delete_journal(self) -> None:
        """SQLite ignores a rollback journal whose header a kill left unwritten, pages and all."""
        self.path.with_name(f"{self.path.name}-journal").unlink(missing_ok=True)

    def _is_made(self, database: sqlite3.Connection) -> bool:
        """SQLite takes many a damaged schema for another one, so compare it."""
        found = database.execute("SELECT sql FROM sqlite_master").fetchall()
        if found and found not in ([(self._schema,)], [(self._earlier,)]):
            raise sqlite3.DatabaseError("its table is altered")
        return bool(found)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=10)) as database, database:
                yield database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if is_disk_fault(error, self.path):
                raise StorageError(f"cannot use {self.path} ({error}); check the disk") from None
            if self._writable:
                log.warning("%s is damaged (%s), and starts afresh", self.path, error)
                with suppress(OSError):  # Then the next use fails in the same way.
                    self.path.replace(self.path.with_suffix(".damaged"))
            raise DamageError(
                f"{self.path} is damaged ({error}); a running robot starts it afresh"
            ) from None
