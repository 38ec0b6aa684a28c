"""Which line of a table is its header, and which columns are labels, approaches and features."""

import logging
from dataclasses import dataclass
from pathlib import Path

from lvq_perception.data.cells import NUMBER, SAMPLE_ROWS, Row
from lvq_perception.util.errors import LvqError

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


@dataclass(frozen=True)
class Layout:
    """The rows of data, and the columns by their job, counted from 0."""

    rows: list[Row]
    header: Row | None
    label: int | None
    approach: int | None
    features: list[int]

    def feature_names(self) -> tuple[str, ...]:
        """The features' names, in one spelling. Empty without a header."""
        return tuple(_name(self.header.cells[n]) for n in self.features) if self.header else ()

    def title(self, column: int) -> str:
        """A column as a person finds it."""
        name = self.header.cells[column][:40] if self.header else ""
        return f"column {column + 1}" + (f" ({name!r})" if name else "")


def find_layout(path: Path, rows: list[Row]) -> Layout:
    """The layout. Each line and column that is left out is named in a warning."""
    header, rows = _find_header(path, rows)
    if not rows:
        raise LvqError(f"{path} has no rows of numbers; give a table with one frame a row")
    names = [_name(cell) for cell in header.cells] if header else []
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
    layout = Layout(rows, header, label, approach, features)
    if left_out := sorted(set(others) - set(features)):
        log.warning("%s: not read as features: %s", path, ", ".join(map(layout.title, left_out)))
    return layout


def _name(cell: str) -> str:
    return " ".join(cell.lower().replace("_", " ").split()).removeprefix("# ").rstrip(".:")


def _find_header(path: Path, rows: list[Row]) -> tuple[Row | None, list[Row]]:
    """The header, if any, and the rows below it. Only lines that cannot be data are passed over."""
    widths = sorted(sum(map(bool, row.cells)) for row in rows[-SAMPLE_ROWS:])
    header, above = None, []
    for row in rows[:SAMPLE_ROWS]:
        filled = [cell for cell in row.cells if cell]
        names = {_name(cell) for cell in filled}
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
