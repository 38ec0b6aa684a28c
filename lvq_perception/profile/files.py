"""Files that are either whole or absent, whenever the power goes."""

import io
import os
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from lvq_perception.util.arrays import State
from lvq_perception.util.errors import LvqError


class StorageError(LvqError):
    """The disk refused a write, or a file of the profile is damaged."""


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file in one step, and return once the disk has it."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        sync_folder(path.parent)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise StorageError(
            f"cannot write {path} ({error.strerror}); make room, or make the folder writable"
        ) from None


def sync_folder(folder: Path) -> None:
    """Make the names in a folder durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def pack(state: State) -> bytes:
    """The arrays as an `.npz` archive."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in state.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes) -> State:
    """The arrays of an `.npz` archive. Checksums are checked, and no code is run."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(
                io.BytesIO(archive.read(name)), allow_pickle=False
            )
            for name in archive.namelist()
        }
