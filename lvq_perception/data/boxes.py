"""Pictures with labelled boxes or classes, whichever format they came in, as data sets."""

import logging
import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.dataset import Dataset, Item, ItemList, LabelledBox
from lvq_perception.data.image_files import Enclosed, image_reader
from lvq_perception.types import Box
from lvq_perception.util.errors import LvqError
from lvq_perception.util.labels import label_key
from lvq_perception.vision.decoding import reduction

log = logging.getLogger(__name__)

MAX_BOXES_A_PICTURE = 1_000
MAX_BOXES = 1_000_000
OVERHANG = 0.02
"""The share of a picture's side by which a box may stick out without a warning."""


class Annotation(NamedTuple):
    """A box as its file gives it. `edges` are left, top, right and bottom, from 0 to 1."""

    label: str
    edges: tuple[float, float, float, float]
    track: Hashable | None = None
    crowd: bool = False


class Picture(NamedTuple):
    """An image file, its upright width and height, and its boxes."""

    path: Path
    size: tuple[int, int]
    annotations: list[Annotation]
    classes: tuple[str, ...] = ()
    """What was said of the picture as a whole."""
    enclosed: Enclosed | None = None


def whole_pictures(source: Path, pictures: Sequence[Picture], layout: str) -> Dataset:
    """Each picture once, with its boxes in pixels as `Item.objects`."""
    if sum(len(picture.annotations) for picture in pictures) > MAX_BOXES:
        raise LvqError(f"{source} has more than {MAX_BOXES:,} boxes; split it")
    names, items = ItemList(), []
    faults: Counter[str] = Counter()
    examples: dict[str, Path] = {}
    for number, (path, size, annotations, _, _) in enumerate(pictures):
        if len(annotations) > MAX_BOXES_A_PICTURE:
            raise LvqError(
                f"{path} has {len(annotations):,} boxes, and the limit is {MAX_BOXES_A_PICTURE:,} "
                "a picture; remove some"
            )
        objects = []
        for label, edges, track, crowd in annotations:
            box, fault = _in_pixels(edges, [-(-side // reduction(size)) for side in size])
            if fault:
                faults[fault] += 1
                examples.setdefault(fault, path)
            if box:
                names.add(str(path), label, track, f"{source}, a box in {path.name}")
                named = names.items[-1]
                objects.append(LabelledBox(named.label or "", box, named.approach, crowd))
        items.append(Item(str(path), None, number, objects=tuple(objects)))
    for fault, count in faults.items():
        log.warning("%s: %d boxes %s, as in %r", source, count, fault, examples[fault].name)
    read = image_reader([picture.enclosed or picture.path for picture in pictures])
    return Dataset(str(source), items, read, True, layout=layout)


def labelled_items(source: Path, pictures: Sequence[Picture], layout: str) -> Dataset:
    """One item for each box. Where there are no boxes, one for each picture, with its class."""
    frames = whole_pictures(source, pictures, layout)
    boxed = {label_key(box.label): box.label for item in frames.items for box in item.objects}
    if not boxed and any(picture.classes for picture in pictures):
        return replace(frames, items=_by_class(source, pictures), partly_labelled=True)
    # Beside boxes, tags such as `night` describe the scene. One that names a class is a lesson.
    whole = [
        row
        for row, picture in enumerate(pictures)
        if not picture.annotations
        and len(picture.classes) == 1
        and label_key(picture.classes[0]) in boxed
    ]
    if tags := sorted({tag for p in pictures for tag in p.classes if label_key(tag) not in boxed}):
        log.warning(
            "%s has boxes, so its tags of whole pictures are left out: %r", source, tags[:9]
        )
    items = list(frames.items)
    for row in whole:  # Its approach has a number that no box has.
        label = boxed[label_key(pictures[row].classes[0])]
        items[row] = Item(items[row].name, label, MAX_BOXES + row)
    return _box_by_box(replace(frames, items=items), whole)


def _by_class(source: Path, pictures: Sequence[Picture]) -> list[Item]:
    found = ItemList()
    for path, _, _, classes, _ in pictures:
        if len({label_key(label) for label in classes}) > 1:
            raise LvqError(
                f"{source}: {path.name} has the classes {classes[0]!r} and {classes[-1]!r}, and a "
                "lesson has one; keep one of them, or draw a box around each object"
            )
        found.add(str(path), classes[0] if classes else None, None, f"{source}, {path.name}")
    return found.items


def _box_by_box(frames: Dataset, whole: Sequence[int]) -> Dataset:
    """These rows, and an item for each box. Its frame is the picture that the box is in."""
    boxes = [(n, found) for n, item in enumerate(frames.items) for found in item.objects]
    single = [(n, found) for n, found in boxes if not found.crowd]
    if not single:
        raise LvqError(
            f"{frames.name} has no box around a single object; label some, or use `lvq detect`"
        )
    if crowds := len(boxes) - len(single):
        log.warning("%s: left out %d boxes around crowds", frames.name, crowds)
    return with_boxes(frames, whole, single)


def with_boxes(
    frames: Dataset, rows: Sequence[int], boxes: Sequence[tuple[int, LabelledBox]]
) -> Dataset:
    """These rows as they are, and then an item for each box in the row that is named beside it."""
    chosen = frames.select([*rows, *(row for row, _ in boxes)])
    boxed = [
        replace(frames.items[row], label=b.label, approach=b.approach, box=b.box, objects=())
        for row, b in boxes
    ]
    return replace(chosen, items=chosen.items[: len(rows)] + boxed)


def _in_pixels(edges: Sequence[float], size: list[int]) -> tuple[Box | None, str]:
    """The box inside the picture, if it has a pixel there, and what was wrong with it."""
    left, top, right, bottom = (
        math.floor(min(max(edge, 0), 1) * side + 0.5)
        for edge, side in zip(edges, size * 2, strict=True)
    )
    if right <= left or bottom <= top:
        return None, "are left out, because they are empty or outside their picture"
    sticks_out = min(edges) < -OVERHANG or max(edges) > 1 + OVERHANG
    fault = "stick out of their picture and are trimmed" if sticks_out else ""
    return Box(left, top, right - left, bottom - top), fault
