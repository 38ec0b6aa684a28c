"""Large tables of the `.npz` files that are saved again and again, with each row written once.

A lesson changes a few prototypes, and a track adds a few vectors to the window. So a table's rows
lie in a database under their hashes, and the `.npz` file holds just the hashes. Rows are added
before the file that names them, and deleted after, so a kill harms none.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lvq_perception.profile.files import DamageError
from lvq_perception.profile.side_database import SideDatabase
from lvq_perception.util.arrays import Floats, State

SNAPSHOT, CHECKPOINTS = "snapshot", ("checkpoint-0", "checkpoint-1")
MODEL_ROWS = "model_rows"
SHARING = {
    MODEL_ROWS: (SNAPSHOT, *CHECKPOINTS),
    "window_rows": ("window",),
    "place_rows": ("places",),
}
"""The databases, each with the `.npz` files whose rows it holds. One thread saves those."""
LARGE = 2**17
"""Bytes from which a table is stored by its rows."""
LEAST_ROW = 256
"""Bytes. A shorter row is hardly larger than its hash and its place in the database."""
# Without an index of hashes, whose pages would be written all over for a few new rows.
_SCHEMA = "CREATE TABLE rows (number INTEGER PRIMARY KEY, hash INTEGER, data BLOB)"
_HASHES, _EMPTY = ".hashes", ".empty"


class RowStore:
    """One database of `SHARING`."""

    def __init__(self, folder: Path, stem: str, writable: bool) -> None:
        self.names, self._writable = SHARING[stem], writable
        self._database = SideDatabase(folder / f"{stem}.sqlite3", _SCHEMA, writable)

    @classmethod
    def of(cls, folder: Path, name: str, writable: bool) -> "RowStore | None":
        """For `<name>.npz`. None if that file holds its tables itself."""
        stems = (stem for stem, names in SHARING.items() if name in names)
        return next((cls(folder, stem, writable) for stem in stems), None)

    def put(self, state: State) -> State:
        """Store the rows that are new, and give what is left for the `.npz` file."""
        stored, rows = dict(state), dict[int, Floats]()
        for key in (key for key, array in state.items() if _is_large_table(array)):
            table = stored.pop(key)
            hashes = [_hash(row.tobytes()) for row in table]
            stored[key + _HASHES], stored[key + _EMPTY] = np.array(hashes), table[:0]
            rows.update(zip(hashes, table, strict=True))
        if rows:
            with self._database.writing() as database:
                for (key,) in database.execute("SELECT hash FROM rows"):
                    rows.pop(key, None)
                pairs = ((key, row.tobytes()) for key, row in rows.items())
                database.executemany("INSERT INTO rows VALUES (NULL, ?, ?)", pairs)
        return stored

    def whole(self, stored: State) -> State:
        """The inverse of `put`. Raises `DamageError` if a row is not there, or not sound."""
        state, places = dict(stored), defaultdict(list)
        for key in (key.removesuffix(_HASHES) for key in stored if key.endswith(_HASHES)):
            hashes, empty = state.pop(key + _HASHES).tolist(), state.pop(key + _EMPTY)
            state[key] = np.empty((len(hashes), empty.shape[1]), empty.dtype)
            for each, row in zip(hashes, state[key], strict=True):
                places[each].append(row)
        damaged = []
        for number, key, data in self._database.rows("SELECT * FROM rows") if places else ():
            if key in places and not (isinstance(data, bytes) and _hash(data) == key):
                damaged.append(number)
                continue
            for row in places.pop(key, ()):
                row[:] = np.frombuffer(data, row.dtype)
        if self._writable:
            self._delete(damaged)  # So that the next `put` stores them again.
        if places:
            raise DamageError(f"{self._database.path} is damaged, or lacks a row")
        return state

    def keep_only(self, files: Iterable[State]) -> None:
        """Delete the rows that none of these stored files names."""
        with suppress(DamageError):  # Then the whole database was put aside.
            if rows := self._database.read("SELECT number, hash FROM rows"):
                tables = (a for each in files for key, a in each.items() if key.endswith(_HASHES))
                used = {key for hashes in tables for key in hashes.tolist()}
                self._delete([number for number, key in rows if key not in used])

    def compact(self) -> None:
        """Leave no trace of deleted rows in the file. Another thread may be saving."""
        with suppress(DamageError):
            self._database.compact()

    def _delete(self, numbers: list[int]) -> None:
        if numbers:
            with self._database.writing() as database:
                database.executemany("DELETE FROM rows WHERE number = ?", zip(numbers))


def _is_large_table(array: Floats) -> bool:
    array = np.asarray(array)
    return array.ndim == 2 and array.nbytes >= max(LARGE, LEAST_ROW * len(array))


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little", signed=True)
