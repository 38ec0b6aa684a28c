"""Tables as text: CSV as people save it, and Outdoor's pair of files.

`csv.reader` reads the cells. The rest says what they mean: header, label, approach or feature.
"""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lvq_perception.data.dataset import Dataset, ItemList, of_vectors
from lvq_perception.data.vectors import check_length, checked
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_text

log = logging.getLogger(__name__)

ROWS_PER_APPROACH = 10
LARGEST_FILE = 512 * 2**20
DELIMITERS = "\t;|, "  # On a tie the earlier one wins: commas and spaces also occur inside cells.
SAMPLE_ROWS = 50
NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+−]?[0-9]+)?")
MAY_GROUP_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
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


class Row(NamedTuple):
    """The cells of a line that is not blank, without outer spaces. Lines count from 1."""

    line: int
    cells: list[str]


def load_table(path: Path) -> Dataset:
    """One item a row. The columns `label` and `approach` are text, and the rest are features."""
    if path.stat().st_size > LARGEST_FILE:
        raise LvqError(f"{path} is larger than {LARGEST_FILE >> 20} MiB; save it as .npz")
    text = read_text(path)
    delimiter = max(DELIMITERS, key=lambda each: _fit(path, text[: 2**20], each))
    header, rows = _find_header(path, list(read_rows(path, text, delimiter, strict=True)))
    if not rows:
        raise LvqError(f"{path} has no rows of numbers; give a table with one frame a row")
    names = [column_name(cell) for cell in header.cells] if header else []
    label, approach = (_find(path, names, choices) for choices in (LABEL_NAMES, APPROACH_NAMES))
    others = [n for n in _columns(path, header or rows[0], rows) if n not in (label, approach)]
    features = [
        n
        for n in others
        # Where no column is named as the label, a column of words may be meant as one.
        if not (names and names[n] in BOOKKEEPING_NAMES)
        and not (label is not None and _holds_words(rows, n))
    ]
    if len(features) > 1 and features[0] == others[0] and _counts_rows(rows, features[0]):
        del features[0]
    if left_out := [_title(header, n) for n in sorted(set(others) - set(features))]:
        log.warning("%s: not read as features: %s", path, ", ".join(left_out))
    check_length(len(features), str(path))
    vectors = _numbers(
        [[row.cells[n] for n in features] for row in rows],
        delimiter,
        lambda row, column: f"{path}, line {rows[row].line}, {_title(header, features[column])}",
    )
    if _ends_with_totals(vectors):
        raise LvqError(f"{path}, line {rows[-1].line} is the sum of the rows above; remove it")
    found = ItemList()
    for number, (line, cells) in enumerate(rows):
        where = f"{path}, line {line}"
        named, group = (None if n is None else cells[n] for n in (label, approach))
        if group == "":
            raise LvqError(f"{where}: the approach is empty; fill it in or remove the row")
        found.add(number, named or None, group, where)
    columns = tuple(names[n] for n in features if names)
    return replace(of_vectors(str(path), found.items, vectors), columns=columns)


def load_pair(data: Path, labels: Path) -> Dataset:
    """Outdoor's format: rows in one file, labels in another, and ten rows to an approach."""
    vectors = np.array(list(load_table(data).frames()))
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


def _fit(path: Path, text: str, delimiter: str) -> tuple[bool, float]:
    """The right delimiter leaves the most numbers. `csv.Sniffer` would cut at decimal commas."""
    try:
        rows = list(islice(read_rows(path, text, delimiter, strict=False), SAMPLE_ROWS))
    except LvqError:
        return False, -1
    parted = [cell for row in rows if len(row.cells) > 1 for cell in row.cells]
    if delimiter != "," and not any(map(NUMBER.fullmatch, parted)):
        return False, -1  # Else `3,12` would pass for one number between absent tabs.
    cells = [cell for row in rows for cell in row.cells if cell]
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
    return delimiter != " " and "label" in map(str.lower, parted), numbers / max(len(cells), 1)


def read_rows(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    """The rows of a file's text."""
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise LvqError(
            f"{path}, line {line}: not a row of a table ({error}); check its quotation marks"
        ) from None


def _title(header: Row | None, column: int) -> str:
    """A column as a person finds it."""
    name = header.cells[column][:40] if header else ""
    return f"column {column + 1}" + (f" ({name!r})" if name else "")


def column_name(cell: str) -> str:
    """A header's cell in the one spelling in which it is compared."""
    return " ".join(cell.lower().replace("_", " ").split()).removeprefix("# ").rstrip(".:")


def _find_header(path: Path, rows: list[Row]) -> tuple[Row | None, list[Row]]:
    """The header, if any, and the rows below it. Only lines that cannot be data are passed over."""
    widths = sorted(sum(map(bool, row.cells)) for row in rows[-SAMPLE_ROWS:])
    header, above = None, []
    for row in rows[:SAMPLE_ROWS]:
        filled = [cell for cell in row.cells if cell]
        names = {column_name(cell) for cell in filled}
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in filled)
        is_wide = 2 * len(filled) > widths[len(widths) // 2]  # A title is not.
        is_named = is_wide and len(filled) > 1 and bool(names & {*LABEL_NAMES, *APPROACH_NAMES})
        is_numbered = len(filled) > 2 and filled == [str(n) for n in range(len(filled))]
        if is_numbered:
            log.warning("%s: line %d is read as column numbers, not as data", path, row.line)
        elif not is_named and (
            names <= MISSING or (numbers and (is_wide or len(filled) == numbers))
        ):
            break
        above.append(row)
        header = row if is_wide else header
        if is_named or is_numbered:
            break
    # Files that were joined repeat their header.
    data = [row for row in rows[len(above) :] if not header or row.cells != header.cells]
    if data and (titles := [str(row.line) for row in above if row is not header]):
        log.warning("%s: read as a title, not as data: line %s", path, ", ".join(titles))
    return header, data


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


def _counts_rows(rows: list[Row], column: int) -> bool:
    """Whether a column numbers the rows, from 0 or 1."""
    return len(rows) > 3 and any(
        all(row.cells[column] == str(n) for n, row in enumerate(rows, start)) for start in (0, 1)
    )


def _holds_words(rows: list[Row], column: int) -> bool:
    """Whether a column has text and no digit at all, as remarks do and spoilt numbers do not."""
    texts = [row.cells[column] for row in rows]
    has_digit = any(char.isdigit() for text in texts for char in text)
    return not has_digit and any(text.lower() not in MISSING for text in texts)


def _numbers(cells: list[list[str]], delimiter: str, place: Callable[[int, int], str]) -> Floats:
    """Rows of equal length as float32. A table has one decimal mark, and no thousands marks."""
    values = np.empty((len(cells), len(cells[0])))
    marked: dict[str, tuple[int, int]] = {}
    surely_decimal = set()
    for row, texts in enumerate(cells):
        if not all(map(NUMBER.fullmatch, texts)):
            column = next(n for n, text in enumerate(texts) if not NUMBER.fullmatch(text))
            raise LvqError(f"{place(row, column)}: {_not_a_number(texts[column])}")
        line = " ".join(texts)
        for mark in ".,":
            if mark in line and mark not in surely_decimal:
                columns = [n for n, text in enumerate(texts) if mark in text]
                marked.setdefault(mark, (row, columns[0]))
                if not all(MAY_GROUP_THOUSANDS.fullmatch(texts[n]) for n in columns):
                    surely_decimal.add(mark)
        values[row] = line.replace(",", ".").replace("−", "-").split()
    if len(marked) == 2:
        row, column = max(marked.values())
        raise LvqError(
            f"{place(row, column)}: {cells[row][column]!r} makes the table mix `.` and `,` in "
            "numbers; use one decimal mark and no thousands marks"
        )
    for mark, (row, column) in marked.items():
        if mark not in surely_decimal and (mark == "," or delimiter == ";"):
            raise LvqError(
                f"{place(row, column)}: {cells[row][column]!r} may hold a decimal or a thousands "
                "mark; save with commas between cells, decimal points and no thousands marks"
            )
    return checked(values, place)


def _not_a_number(text: str) -> str:
    if not text:
        return "the cell is empty; fill it or remove the row"
    return (
        f"{text[:40]!r} is not a finite, plain number; correct it, or name the column "
        "`label`, `approach` or `id` in a header row if it is no feature"
    )


def _ends_with_totals(vectors: Floats) -> bool:
    """It takes two columns with three terms each to rule out chance."""
    above = vectors[:-1]
    telling = np.count_nonzero(np.count_nonzero(above, axis=0) > 2) > 1
    return bool(telling and np.allclose(above.sum(axis=0, dtype=float), vectors[-1], 1e-4, 0))
