"""Tables as text: CSV as people save it, and Outdoor's pair of files."""

import logging
from pathlib import Path

from lvq_perception.arrays import Floats
from lvq_perception.data.cells import NUMBER, SAMPLE_ROWS, Row, split, to_numbers
from lvq_perception.data.dataset import Dataset, ItemList, of_vectors
from lvq_perception.data.vectors import check_length
from lvq_perception.errors import LvqError
from lvq_perception.text_files import read_text

log = logging.getLogger(__name__)

LABEL_NAMES = ("label", "labels", "class", "target", "category")  # The first one present counts.
APPROACH_NAMES = ("approach", "approaches", "approach id")
BOOKKEEPING_NAMES = {
    *("", "#", "id", "idx", "index", "row", "no", "nr", "unnamed: 0", "item", "frame"),
    *("frame id", "sample id", "row id", "label id", "class id", "stamp", "time", "timestamp"),
    *("date", "path", "file", "filename", "image", "note", "notes", "comment", "comments"),
    *LABEL_NAMES,
    *APPROACH_NAMES,
}
MISSING = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}
ROWS_PER_APPROACH = 10


def load_table(path: Path) -> Dataset:
    """One item a row. The columns `label` and `approach` are text, and the rest are features."""
    rows, labels, approaches, vectors = _read(path)
    found = ItemList()
    for number, row in enumerate(rows):
        where = f"{path}, line {row.line}"
        if approaches and not approaches[number]:
            raise LvqError(f"{where}: the approach is empty; fill it in or remove the row")
        label = labels[number] if labels else None
        found.add(number, label or None, approaches[number] if approaches else None, where)
    return of_vectors(str(path), found.items, vectors)


def load_pair(data: Path, labels: Path) -> Dataset:
    """Outdoor's format: rows in one file, labels in another, and ten rows to an approach."""
    *_, vectors = _read(data)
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


def _read(path: Path) -> tuple[list[Row], list[str], list[str], Floats]:
    """The rows of data, their labels and approaches (empty without the column), and vectors."""
    rows, delimiter = split(read_text(path), str(path))
    header, rows = _find_header(path, rows)
    if not rows:
        raise LvqError(f"{path} has no rows of numbers; give a table with one frame a row")
    columns = _columns(path, header or rows[0], rows)
    names = [_name(cell) for cell in header.cells] if header else []
    named = [_find(path, names, choices) for choices in (LABEL_NAMES, APPROACH_NAMES)]
    features = [n for n in columns if n not in named]

    def title(column: int) -> str:
        name = header.cells[column][:40] if header else ""
        return f"column {column + 1}" + (f" ({name!r})" if name else "")

    left_out = [n for n in features if names and names[n] in BOOKKEEPING_NAMES]
    if len(features) > 1 and features[0] not in left_out and _counts(rows, features[0]):
        left_out.insert(0, features[0])
    if left_out:
        log.warning("%s: not read as features: %s", path, ", ".join(map(title, left_out)))
        features = sorted(set(features) - set(left_out))
    check_length(len(features), str(path))
    vectors = to_numbers(
        [[row.cells[n] for n in features] for row in rows],
        delimiter,
        lambda row, column: f"{path}, line {rows[row].line}, {title(features[column])}",
    )
    labels, approaches = ([] if n is None else [row.cells[n] for row in rows] for n in named)
    return rows, labels, approaches, vectors


def _name(cell: str) -> str:
    return " ".join(cell.lower().replace("_", " ").split()).removeprefix("# ").rstrip(".:")


def _find_header(path: Path, rows: list[Row]) -> tuple[Row | None, list[Row]]:
    """The header, if any, and the rows below it. Only lines that cannot be data are passed over."""
    header = None
    start = 0
    for row in rows[:SAMPLE_ROWS]:
        filled = [cell for cell in row.cells if cell]
        names = {_name(cell) for cell in filled}
        if len(filled) > 1 and names & {*LABEL_NAMES, *APPROACH_NAMES} and _fits(row, rows):
            header, start = row, start + 1
            break
        if len(filled) > 2 and filled == [str(n) for n in range(len(filled))]:
            log.warning("%s: line %d is read as column numbers, not as data", path, row.line)
            header, start = row, start + 1
            break
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in filled)
        if numbers * 2 >= len(filled) or names <= MISSING or (numbers and _fits(row, rows)):
            break
        header, start = (row if _fits(row, rows) else header), start + 1
    # Files that were joined repeat their header.
    return header, [row for row in rows[start:] if not header or row.cells != header.cells]


def _fits(row: Row, rows: list[Row]) -> bool:
    """Whether a row is about as full as the table's rows, which a title is not."""
    widths = sorted(sum(map(bool, other.cells)) for other in rows[-SAMPLE_ROWS:])
    return 2 * sum(map(bool, row.cells)) > widths[len(widths) // 2]


def _columns(path: Path, first: Row, rows: list[Row]) -> list[int]:
    """The columns that hold anything. Rows may differ only in empty cells at their end."""
    width = max(n for n, cell in enumerate(first.cells, 1) if cell)
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            raise LvqError(
                f"{path}, line {row.line}: {max(n for n, c in enumerate(row.cells, 1) if c)} "
                f"columns where line {first.line} has {width}; give every row the same columns, "
                "and put text with a delimiter in quotes"
            )
    return [n for n in range(width) if first.cells[n] or any(row.cells[n] for row in rows)]


def _find(path: Path, names: list[str], choices: tuple[str, ...]) -> int | None:
    for choice in choices:
        if names.count(choice) > 1:
            raise LvqError(f"{path} has more than one column `{choice}`; keep one")
        if choice in names:
            return names.index(choice)
    return None


def _counts(rows: list[Row], column: int) -> bool:
    """Whether a column numbers the rows, from 0 or 1."""
    return len(rows) > 3 and any(
        all(row.cells[column] == str(n) for n, row in enumerate(rows, start)) for start in (0, 1)
    )
