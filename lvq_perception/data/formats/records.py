"""What an annotation file says about one picture, and the geometry that all formats need."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.image_files import Enclosed
from lvq_perception.util.errors import LvqError

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Record(NamedTuple):
    """A picture as a file names it, with its boxes and what was said of it as a whole."""

    name: str
    boxes: Sequence[Annotation] = ()
    """In pixels of a picture of `size`, unless `in_shares`."""
    classes: Sequence[str] = ()
    size: tuple[Any, Any] = (None, None)
    """The width and height that the file states, if it does."""
    in_shares: bool = False
    is_sidecar: bool = False
    """Whether the file is about this picture alone, and so is named after it."""
    enclosed: Enclosed | None = None
    """Stands in for the picture, if that is missing."""
    unused: Sequence[str] = ()
    """The kinds of its marks that enclose nothing, such as points."""


def around(points: Iterable[Sequence[Any]]) -> Edges:
    """The upright box around points. Raises `ValueError` unless they are finite numbers."""
    xs, ys = zip(*((float(x), float(y)) for x, y in points), strict=True)
    if not all(map(math.isfinite, xs + ys)):
        raise ValueError("a coordinate is no finite number")
    return min(xs), min(ys), max(xs), max(ys)


def turned(edges: Edges, degrees: float, pivot: tuple[float, float] | None = None) -> Edges:
    """The upright box around a box that is turned clockwise, by default about its centre."""
    left, top, right, bottom = edges
    x, y = pivot or ((left + right) / 2, (top + bottom) / 2)
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    corners = [(across - x, down - y) for across in (left, right) for down in (top, bottom)]
    return around((x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in corners)


def around_ellipse(x: float, y: float, across: float, down: float, degrees: float) -> Edges:
    """The upright box around an ellipse with this centre and these radii."""
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    wide, high = math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos)
    return around([(x - wide, y - high), (x + wide, y + high)])


def read_xml(file: Path) -> ElementTree.Element:
    """The root of an XML file. The parser fetches no entities, and bounds their growth."""
    try:
        return ElementTree.fromstring(file.read_bytes().lstrip())
    except ElementTree.ParseError as error:
        raise LvqError(f"{file}: the XML is cut off or broken ({error}); export it again") from None
