"""NumPy archives with the arrays `X` and, where known, `y` and `approach`."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lvq_perception.data.dataset import Dataset, ItemList, of_vectors
from lvq_perception.data.vectors import check_length, checked
from lvq_perception.util.errors import LvqError

LARGEST_ARRAY = 4 * 2**30


def load_npz(path: Path) -> Dataset:
    """The rows of `X`. Nothing in the file is unpickled."""
    arrays = _arrays(path)
    values = arrays["X"]
    if values.ndim != 2 or values.dtype.kind not in "biuf" or not len(values):
        raise LvqError(
            f"{path}: X is {values.dtype} of shape {values.shape}; "
            "save numbers, with one row for each frame"
        )
    check_length(values.shape[1], str(path))
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    vectors = checked(values, lambda row, column: f"{path}, row {row}, column {column} of X")
    labels, approaches = (_texts(path, arrays, key, len(values)) for key in ("y", "approach"))
    found = ItemList()
    for row, (label, approach) in enumerate(zip(labels, approaches, strict=True)):
        found.add(row, label, approach, f"{path}, row {row} of y")
    return of_vectors(str(path), found.items, vectors)


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            for key in ("X", "y", "approach"):
                if name := members.get(key) or members.get(key.swapcase()):
                    arrays[key] = _array(archive, name, f"{path}: {key}")
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        raise LvqError(
            f"{path} is damaged or is no .npz file ({error}); write it again with numpy.savez"
        ) from None
    if "X" not in arrays:
        raise LvqError(
            f"{path} has no array X, only {sorted(members)}; "
            "write it with numpy.savez(path, X=vectors, y=labels)"
        )
    return arrays


def _array(archive: zipfile.ZipFile, name: str, where: str) -> NDArray[Any]:
    if archive.getinfo(name).file_size > LARGEST_ARRAY:
        raise LvqError(f"{where} unpacks to more than {LARGEST_ARRAY >> 30} GiB; split the file")
    with archive.open(name) as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise LvqError(
                f"{where} holds Python objects, which are not safe to load; "
                "convert it with .astype(str) or .astype(float) before saving"
            ) from None


def _texts(path: Path, arrays: dict[str, NDArray[Any]], key: str, rows: int) -> list[str | None]:
    """An array as text. Empty text and NaN mean unknown, and 3.0 is the label `3`."""
    if key not in arrays:
        return [None] * rows
    array = arrays[key]
    if array.shape not in ((rows,), (rows, 1)) or array.dtype.kind not in "biufSU":
        raise LvqError(
            f"{path}: {key} is {array.dtype} of shape {array.shape}, and X has {rows} rows; "
            "give one text or number for each row"
        )
    column = array.ravel()
    if array.dtype.kind == "f":
        return [None if np.isnan(value) else str(value).removesuffix(".0") for value in column]
    if array.dtype.kind == "S":
        try:
            column = np.char.decode(column, "utf-8")
        except UnicodeDecodeError:
            raise LvqError(f"{path}: {key} is not UTF-8; save it as text, not bytes") from None
    return [str(value).strip() or None for value in column]
