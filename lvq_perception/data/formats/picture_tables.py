"""CSV with a row for each picture or box, from Roboflow, Label Studio or a spreadsheet."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.folders import IMAGE_SUFFIXES
from lvq_perception.data.formats.label_studio import read_flat_tasks
from lvq_perception.data.formats.records import Record, around
from lvq_perception.data.tables import (
    BOOKKEEPING_NAMES,
    LABEL_NAMES,
    NUMBER,
    SAMPLE_ROWS,
    Row,
    column_name,
    read_rows,
)
from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_text

_DELIMITERS = ",;\t|"
_LABELS = (*LABEL_NAMES, "class name", "label name", "choice")
_CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("x min", "y min", "x max", "y max"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
)
_SIZE = ("width", "height")


def is_picture_table(file: Path, text: str) -> bool:
    """Whether the start of a table shows labels for pictures, and no features or unknown boxes."""
    header, rows, _ = _split(file, text, whole=False)
    names = [column_name(cell) for cell in header]
    if not rows or "annotation id" in names or _corners(names):
        return bool(rows)
    numbers = [
        name
        for name, cell in zip(names, rows[0].cells, strict=False)
        if NUMBER.fullmatch(cell) and name not in {*BOOKKEEPING_NAMES, *_LABELS, *_SIZE}
    ]
    if any(name in _LABELS for name in names):
        return not numbers and not any("box" in name for name in names)
    cells = (cell for row in rows for name, cell in zip(names, row.cells, strict=False) if name)
    return file.stem == "_classes" or {_flag(c) for c in cells if not _is_picture(c)} == {0, 1}


def read_picture_table(file: Path) -> Iterator[Record]:
    """Boxes by their corners, a column of labels, or a column of 0 and 1 for each class."""
    header, rows, column = _split(file, read_text(file), whole=True)
    names = [column_name(cell) for cell in header]
    for line, cells in rows:
        if any(cells[len(names) :]) or len(cells) <= column or not cells[column]:
            raise LvqError(
                f"{file}, line {line} has no picture, or more cells than the header; correct it"
            )
        cells += [""] * (len(names) - len(cells))
    if "annotation id" in names:
        tasks = [dict(zip(header, map(_unpacked, row.cells), strict=False)) for row in rows]
        return read_flat_tasks(file, tasks)
    label, corners = next((name for name in _LABELS if name in names), None), _corners(names)
    if corners and not label:
        raise LvqError(f"{file} has boxes without labels; add a column `class`")
    records: dict[str, Record] = {}
    for line, cells in rows:
        row = dict(zip(names, cells, strict=False))
        size = [row.get(side, "").replace(",", ".") for side in _SIZE]
        old = records.setdefault(cells[column], Record(cells[column], size=(size[0], size[1])))
        if label is None:
            flags = {name: _flag(cell) for name, cell in zip(header, cells, strict=False) if name}
            flags.pop(header[column], None)
            if set(flags.values()) - {0, 1}:
                raise LvqError(f"{file}, line {line}: each class needs 0 or 1; correct it")
            found = [name for name in flags if flags[name] and name != "Unlabeled"]
            new = old._replace(classes=[*old.classes, *found])
        elif corners and any(row[name] for name in corners):
            if not all(NUMBER.fullmatch(row[name]) for name in corners):
                raise LvqError(f"{file}, line {line}: the box must be four numbers; correct it")
            left, top, right, bottom = (row[name].replace(",", ".") for name in corners)
            box = Annotation(row[label], around([(left, top), (right, bottom)]))
            new = old._replace(boxes=[*old.boxes, box])
        else:
            new = old._replace(classes=[*old.classes, *filter(None, [row[label]])])
        records[cells[column]] = new
    return iter(records.values())


def _split(file: Path, text: str, whole: bool) -> tuple[list[str], list[Row], int]:
    """The header, the rows from the first that names a picture, and the pictures' column."""
    best: tuple[list[str], list[Row], int] = [], [], 0
    for delimiter in _DELIMITERS:
        try:
            rows = list(islice(read_rows(file, text, delimiter, strict=False), SAMPLE_ROWS))
        except LvqError:
            continue
        first = next((n for n, row in enumerate(rows) if any(map(_is_picture, row.cells))), 0)
        if first and len(rows[first - 1].cells) > max(len(best[0]), 1):
            header, column = (
                rows[first - 1].cells,
                [*map(_is_picture, rows[first].cells)].index(True),
            )
            rows = list(read_rows(file, text, delimiter, strict=True)) if whole else rows
            best = header, [row for row in rows[first:] if row.cells != header], column
    return best


def _is_picture(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in IMAGE_SUFFIXES


def _flag(cell: str) -> float | None:
    """A spreadsheet may write 1 as 1.0 or 1,0."""
    return float(cell.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(cell) else None


def _corners(names: list[str]) -> tuple[str, ...]:
    return next((corners for corners in _CORNERS if set(corners) <= set(names)), ())


def _unpacked(cell: str) -> object:
    return json.loads(cell) if cell.startswith(("[{", '{"')) else cell
