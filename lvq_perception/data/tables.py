"""Tables as text: CSV as people save it, and Outdoor's pair of files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lvq_perception.data.cells import split, to_numbers
from lvq_perception.data.dataset import Dataset, ItemList, of_vectors
from lvq_perception.data.table_layout import Layout, find_layout
from lvq_perception.data.vectors import check_length
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_text

ROWS_PER_APPROACH = 10
LARGEST_FILE = 512 * 2**20


def load_table(path: Path) -> Dataset:
    """One item a row. The columns `label` and `approach` are text, and the rest are features."""
    layout, vectors = _read(path)
    found = ItemList()
    for number, row in enumerate(layout.rows):
        where = f"{path}, line {row.line}"
        label = None if layout.label is None else row.cells[layout.label]
        approach = None if layout.approach is None else row.cells[layout.approach]
        if approach == "":
            raise LvqError(f"{where}: the approach is empty; fill it in or remove the row")
        found.add(number, label or None, approach, where)
    return replace(of_vectors(str(path), found.items, vectors), columns=layout.feature_names())


def load_pair(data: Path, labels: Path) -> Dataset:
    """Outdoor's format: rows in one file, labels in another, and ten rows to an approach."""
    _, vectors = _read(data)
    lines = [(n, text) for n, text in enumerate(read_text(labels).splitlines(), 1) if text.strip()]
    if len(lines) != len(vectors):
        raise LvqError(
            f"{labels} has {len(lines)} labels for the {len(vectors)} rows of {data.name}; "
            "give one label a row (`lvq data` downloads Outdoor again)"
        )
    found = ItemList()
    for number, (line, label) in enumerate(lines):
        found.add(number, label, number // ROWS_PER_APPROACH, f"{labels}, line {line}")
    return of_vectors(str(data), found.items, vectors)


def _read(path: Path) -> tuple[Layout, Floats]:
    if path.stat().st_size > LARGEST_FILE:
        raise LvqError(f"{path} is larger than {LARGEST_FILE >> 20} MiB; save it as .npz")
    rows, delimiter = split(read_text(path), str(path))
    layout = find_layout(path, rows)
    rows, features = layout.rows, layout.features
    check_length(len(features), str(path))
    vectors = to_numbers(
        [[row.cells[n] for n in features] for row in rows],
        delimiter,
        lambda row, column: f"{path}, line {rows[row].line}, {layout.title(features[column])}",
    )
    if _ends_with_totals(vectors):
        raise LvqError(f"{path}, line {rows[-1].line} is the sum of the rows above; remove it")
    return layout, vectors


def _ends_with_totals(vectors: Floats) -> bool:
    """It takes two columns with three terms each to rule out chance."""
    above = vectors[:-1]
    telling = np.count_nonzero(np.count_nonzero(above, axis=0) > 2) > 1
    return bool(telling and np.allclose(above.sum(axis=0, dtype=float), vectors[-1], 1e-4, 0))
