"""The snapshot and the checkpoints on disk, with the rows that they share stored once.

A lesson changes a few of the learner's prototypes. So a large array goes row by row into
`model_rows.sqlite3`, under the hash of each row, and its `.npz` file holds just those hashes.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lvq_perception.profile.files import DamageError
from lvq_perception.profile.folder import Profile
from lvq_perception.profile.side_database import SideDatabase
from lvq_perception.util.arrays import Floats, Ints, State

SNAPSHOT, CHECKPOINTS, ROWS = "snapshot", ("checkpoint-0", "checkpoint-1"), "model_rows"
LARGE = 2**20
"""Bytes from which an array is stored by its rows."""
_SCHEMA = "CREATE TABLE model_rows (hash INTEGER PRIMARY KEY, data BLOB)"
_HASHES = ".row_hashes"
_AT_ONCE = 500


def save_model(profile: Profile, name: str, state: State) -> None:
    """Rows are added before the file that names them, and deleted after, so a kill harms none."""
    large = {key: a for key, a in state.items() if a.nbytes >= LARGE and _is_table(a)}
    hashes = {key: np.array([_hash(row.tobytes()) for row in a]) for key, a in large.items()}
    rows = _database(profile)
    if large:
        with rows.writing() as database:
            for key, array in large.items():
                pairs = zip(hashes[key].tolist(), map(np.ndarray.tobytes, array), strict=True)
                database.executemany(
                    "INSERT INTO model_rows VALUES (?, ?) ON CONFLICT (hash) "
                    "DO UPDATE SET data = excluded.data WHERE data IS NOT excluded.data",
                    pairs,  # The update mends a damaged row.
                )
    small = {key: array for key, array in state.items() if key not in large}
    profile.save(name, small | {key + _HASHES: each for key, each in hashes.items()})
    delete_unused_rows(profile)


def with_rows(profile: Profile, stored: State) -> State:
    """The whole state, from the arrays in its file. Raises `DamageError` if a row is not sound."""
    return {
        key.removesuffix(_HASHES): _table(profile, array) if key.endswith(_HASHES) else array
        for key, array in stored.items()
    }


def delete_unused_rows(profile: Profile, *, compact: bool = False) -> None:
    """With `compact`, no trace of them stays in the file."""
    rows = _database(profile)
    with suppress(DamageError):  # Then the whole file was put aside.
        stored = {key for (key,) in rows.read("SELECT hash FROM model_rows")}
        if unused := stored and stored.difference(_used_hashes(profile)):
            with rows.writing() as database:
                database.executemany("DELETE FROM model_rows WHERE hash = ?", zip(unused))
        if compact:
            rows.compact()


def _used_hashes(profile: Profile) -> Iterator[int]:
    for name in SNAPSHOT, *CHECKPOINTS:
        with suppress(DamageError):  # It will be made again.
            for key, array in (profile.load(name) or {}).items():
                yield from array.tolist() if key.endswith(_HASHES) else ()


def _table(profile: Profile, hashes: Ints) -> Floats:
    rows, table = _database(profile), np.zeros((len(hashes), 0))
    for start in range(0, len(hashes), _AT_ONCE):
        some = hashes[start : start + _AT_ONCE].tolist()
        query = f"SELECT hash, data FROM model_rows WHERE hash IN ({','.join('?' * len(some))})"
        found = dict(rows.read(query, *some))
        for number, key in enumerate(some, start):
            if not isinstance(data := found.get(key), bytes) or _hash(data) != key:
                raise DamageError(f"{rows.path} is damaged, or lacks a row")
            if not number:
                table = np.empty((len(hashes), len(data) // table.itemsize))
            table[number] = np.frombuffer(data)
    return table


def _is_table(array: Floats) -> bool:
    return array.ndim == 2 and array.dtype == np.float64


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little", signed=True)


def _database(profile: Profile) -> SideDatabase:
    return SideDatabase(profile.folder / f"{ROWS}.sqlite3", _SCHEMA, profile.writable)
