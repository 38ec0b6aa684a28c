"""One XML file a picture: Pascal VOC, and the older LabelMe's, which CVAT also writes."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.formats.records import Edges, Record, around, read_xml, turned


def read_voc(file: Path) -> Iterator[Record]:
    """The file's picture."""
    root = read_xml(file)
    boxes = [
        Annotation(thing.findtext("name", ""), _edges(thing))
        for thing in root.findall("object")
        if thing.findtext("deleted", "").strip() != "1"
    ]
    size = (
        root.findtext("size/width") or root.findtext("imagesize/ncols"),
        root.findtext("size/height") or root.findtext("imagesize/nrows"),
    )
    yield Record(root.findtext("filename", "").strip(), boxes, size=size, is_sidecar=True)


def _edges(thing: Element) -> Edges:
    if (box := thing.find("bndbox")) is not None:
        left, top, right, bottom = _corners(box)
        return max(left - 1, min(left, 0)), max(top - 1, min(top, 0)), right, bottom  # From 1.
    if (box := thing.find("robndbox")) is not None:
        x, y, width, height, angle = _numbers(box, "cx", "cy", "w", "h", "angle")
        upright = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return turned(upright, math.degrees(angle))
    if (box := thing.find("segm/box")) is not None:
        return _corners(box)
    if points := thing.findall("polygon/pt"):
        return around(_numbers(point, "x", "y") for point in points)
    raise KeyError("bndbox")


def _corners(box: Element) -> Edges:
    return around([_numbers(box, "xmin", "ymin"), _numbers(box, "xmax", "ymax")])


def _numbers(element: Element, *names: str) -> list[float]:
    values = {child.tag: child.text or "" for child in element}
    return [float(values[name]) for name in names]
