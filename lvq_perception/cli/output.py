"""What the commands print. Users' text is never read as markup or as a terminal code."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

T = TypeVar("T")


def printable(text: object) -> str:
    """One line, with control characters spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def say(text: str) -> None:
    """A line of the result, on stdout."""
    print(printable(text), flush=True)


def note(text: str) -> None:
    """A remark beside the result, on stderr."""
    Console(stderr=True).print(Text(printable(text)), soft_wrap=True)


def print_json(value: Any) -> None:
    """One line of strict JSON on stdout."""
    print(json.dumps(value, allow_nan=False))


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table on stdout. In a pipe it is as wide as it needs to be."""
    table = Table(title=Text(printable(title)), title_justify="left", box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000
    console.print(table)


def progress(steps: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """The steps, with a bar on a terminal's stderr while they are worked through."""
    console = Console(stderr=True)
    yield from track(
        steps, what, total, console=console, transient=True, disable=not console.is_terminal
    )
