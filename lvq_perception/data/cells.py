"""From delimited text to rows of cells, and from cells to numbers."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lvq_perception.data.vectors import checked
from lvq_perception.util.arrays import Floats
from lvq_perception.util.errors import LvqError

DELIMITERS = "\t;|, "  # On a tie the earlier one wins: commas and spaces also occur inside cells.
SAMPLE_ROWS = 50
NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+−]?[0-9]+)?")


class Row(NamedTuple):
    """The cells of a line that is not blank, without outer spaces. Lines count from 1."""

    line: int
    cells: list[str]


def split(text: str, name: str) -> tuple[list[Row], str]:
    """The rows, and the delimiter: the one under which the first rows hold the most numbers."""

    def fit(delimiter: str) -> tuple[bool, float]:
        try:
            rows = list(islice(_rows(text[: 2**20], delimiter, name, strict=False), SAMPLE_ROWS))
        except LvqError:
            return False, -1
        parted = [cell for row in rows if len(row.cells) > 1 for cell in row.cells]
        if delimiter != "," and not any(map(NUMBER.fullmatch, parted)):
            return False, -1  # Else `3,12` would pass for one number between absent tabs.
        cells = [cell for row in rows for cell in row.cells if cell]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        return delimiter != " " and "label" in map(str.lower, parted), numbers / max(len(cells), 1)

    delimiter = max(DELIMITERS, key=fit)
    return list(_rows(text, delimiter, name, strict=True)), delimiter


def _rows(text: str, delimiter: str, name: str, strict: bool) -> Iterator[Row]:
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
            f"{name}, line {line}: not a row of a table ({error}); check its quotation marks"
        ) from None


def to_numbers(
    cells: Sequence[Sequence[str]], delimiter: str, place: Callable[[int, int], str]
) -> Floats:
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
                if not all(_may_group_thousands(texts[n]) for n in columns):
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


def _may_group_thousands(text: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}", text))


def _not_a_number(text: str) -> str:
    if not text:
        return "the cell is empty; fill it or remove the row"
    return (
        f"{text[:40]!r} is not a finite, plain number; correct it, or name the column "
        "`label`, `approach` or `id` in a header row if it is no feature"
    )
