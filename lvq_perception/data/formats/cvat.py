"""CVAT's own formats: XML for images and for video, and the `labels.json` of its class folders."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.formats.records import (
    Edges,
    Record,
    around,
    around_ellipse,
    read_xml,
    turned,
)
from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_json

_Mark = tuple[Element, str, Hashable | None]
"""A shape, its label, and its track."""


def read_cvat(file: Path) -> Iterator[Record]:
    """The file's pictures. Those of a video are named as CVAT saves them."""
    root = read_xml(file)
    for image in root.findall("image"):
        marks = [(shape, shape.attrib["label"], None) for shape in image]
        name, subset = image.attrib["name"], image.get("subset", "")
        if subset and (file.parent / "images" / subset / name).is_file():  # A project's export.
            name = f"images/{subset}/{name}"
        yield _record(name, (image.get("width"), image.get("height")), marks)
    if len({track.get("task_id") for track in root.findall("track")}) > 1:
        raise LvqError(f"{file} has the tracks of several videos; export each task by itself")
    frames = defaultdict[int, list[_Mark]](list)
    for number, track in enumerate(root.findall("track")):
        for shape in track.findall("*[@frame]"):
            if shape.get("outside") != "1":
                frames[int(shape.attrib["frame"])].append(
                    (shape, track.attrib["label"], (file, number))
                )
    for tag in root.findall("tag[@frame]"):
        frames[int(tag.attrib["frame"])].append((tag, tag.attrib["label"], None))
    size = root.findtext("meta//original_size/width"), root.findtext("meta//original_size/height")
    for frame in sorted(frames):
        yield _record(f"frame_{frame:06d}", size, frames[frame])


def read_cvat_classes(file: Path) -> Iterator[Record]:
    """The pictures of one split of an export for Ultralytics' classifiers."""
    for entry in read_json(file).values():
        yield Record(entry["path"], classes=[str(label) for label in entry["labels"]])


def _record(name: str, size: tuple[str | None, str | None], marks: Iterable[_Mark]) -> Record:
    boxes, classes, unused = [], [], []
    for shape, label, track in marks:
        if shape.tag == "tag":
            classes.append(label)
        elif edges := _edges(shape):
            boxes.append(Annotation(label, edges, track))
        else:
            unused.append(shape.tag)
    return Record(name, boxes, classes, size, unused=unused)


def _edges(shape: Element) -> Edges | None:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation") or 0)
    if shape.tag == "box":
        return turned(around([numbers("xtl", "ytl"), numbers("xbr", "ybr")]), degrees)
    if shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return around_ellipse(x, y, across, down, degrees)
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return around([(left, top), (left + width, top + height)])
    if shape.tag == "polygon":
        return around(point.split(",") for point in shape.attrib["points"].split(";"))
    return None
