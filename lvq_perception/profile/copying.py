"""Copy a profile as it is at one moment, while a node may be teaching it."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from lvq_perception.profile.files import DamageError, StorageError
from lvq_perception.profile.folder import JOURNAL, Profile, read_header
from lvq_perception.profile.history import Entry
from lvq_perception.profile.journal import Lesson
from lvq_perception.profile.row_store import CHECKPOINTS, SHARING, SNAPSHOT
from lvq_perception.profile.side_database import is_disk_fault
from lvq_perception.util.privacy import create_private
from lvq_perception.util.progress import Progress, silent

T = TypeVar("T")
DERIVED = (SNAPSHOT, *CHECKPOINTS, "calibration", "window")
"""The arrays that hold only for the very journal that they were made from."""
_BATCH = 100


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    """So many lessons at a time as fit in memory with ease."""
    rest = iter(items)
    while batch := list(islice(rest, _BATCH)):
        yield batch


def backup(old: Path, new: Path, progress: Progress = silent) -> tuple[int, list[str]]:
    """Write a copy. Gives its number of entries, and the damaged side files that were left out.

    The journal only grows, so its entries up to some moment are a whole profile. The other files
    are read before it, so that none of them is ahead of it.
    """
    Profile.require_room(new)
    source = Profile(old, writable=False, check=False)
    with Profile.create(new, source.header) as target:
        left_out = copy_side_files(old, target)
        entries = source.journal.entries()
        target.set_header(read_header(old))
        pairs = (
            (entry, source.journal.lesson(entry) if entry.frames else None) for entry in entries
        )
        write_entries(target, progress(pairs, "Copying", len(entries)))
    return len(entries), left_out


def write_entries(target: Profile, pairs: Iterable[tuple[Entry, Lesson | None]]) -> None:
    """Append entries just as they are."""
    for batch in batches(pairs):
        target.append(batch)


def copy_side_files(folder: Path, target: Profile, but: Iterable[str] = ()) -> list[str]:
    """Copy the arrays and databases beside the journal, except those with these stems. Gives the
    names of those that are damaged, and were left out. An array brings its rows along."""
    skipped, damaged = {*but, *SHARING, Path(JOURNAL).stem}, []
    for path in sorted(file for file in folder.iterdir() if file.stem not in skipped):
        try:
            if path.suffix == ".npz" and (state := Profile.load_from(folder, path.stem)):
                target.save(path.stem, state)
            elif path.suffix == ".sqlite3":
                _copy_database(path, target.folder / path.name)
        except DamageError:
            (target.folder / path.name).unlink(missing_ok=True)
            damaged.append(path.name)
    return damaged


def _copy_database(old: Path, new: Path) -> None:
    create_private(new)
    with without_half_write(old, new.parent) as path:
        # With "rw", SQLite can take back the write of a node that is killed just now.
        uri = f"{path.absolute().as_uri()}?mode=rw"
        try:
            with (
                closing(sqlite3.connect(uri, uri=True, timeout=30)) as source,
                closing(sqlite3.connect(new)) as copy,
            ):
                source.backup(copy)
                if copy.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                    raise DamageError(f"{old} is damaged")
                copy.execute("VACUUM")  # Its free pages may hold deleted pictures.
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if is_disk_fault(error, path):
                raise StorageError(f"cannot copy {old} ({error}); check both disks") from None
            raise DamageError(f"{old} is damaged") from None


@contextmanager
def without_half_write(database: Path, scratch: Path) -> Iterator[Path]:
    """A database of a profile, or else a copy of it in which a write that a kill cut short is taken
    back. The profile stays as it is, and may lie on a read-only disk."""
    pending = database.with_name(f"{database.name}-journal")
    if not pending.exists() or Profile.is_in_use(database.parent):
        yield database
        return
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        _, copy = (shutil.copyfile(each, Path(folder, each.name)) for each in (pending, database))
        with (
            suppress(sqlite3.DatabaseError, UnicodeDecodeError),
            closing(sqlite3.connect(copy)) as opened,
        ):
            opened.execute("SELECT count(*) FROM sqlite_master")
        yield copy
