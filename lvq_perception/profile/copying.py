"""Copy a profile as it is at one moment, while a node may be teaching it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

from lvq_perception.profile import checkpoints
from lvq_perception.profile.files import DamageError
from lvq_perception.profile.folder import JOURNAL, Profile, read_header
from lvq_perception.profile.history import Entry
from lvq_perception.profile.journal import Lesson
from lvq_perception.util.progress import Progress, silent

T = TypeVar("T")
DERIVED = ("snapshot", *checkpoints.NAMES, "calibration", "window")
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
    names of those that are damaged, and were left out."""
    skipped, damaged = {*but, Path(JOURNAL).stem}, []
    for path in sorted(file for file in folder.iterdir() if file.stem not in skipped):
        try:
            if path.suffix == ".npz" and (state := Profile.load_from(folder, path.stem)):
                target.save(path.stem, state)
            elif path.suffix == ".sqlite3":
                _copy_database(path, target.folder / path.name)
        except (DamageError, sqlite3.DatabaseError):
            (target.folder / path.name).unlink(missing_ok=True)
            damaged.append(path.name)
    return damaged


def _copy_database(old: Path, new: Path) -> None:
    uri = f"{old.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as source, closing(sqlite3.connect(new)) as copy:
        source.backup(copy)
        if copy.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError
