"""COCO JSON: boxes in pixels, for pictures that lie near the file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.formats.records import Edges, Record, around, turned
from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_json


def read_coco(file: Path) -> Iterator[Record]:
    """The file's pictures, in the order in which they are listed."""
    tree = read_json(file)
    if not isinstance(tree, dict) or not isinstance(tree.get("images"), list):
        raise LvqError(f"{file} has no list of `images`, so it is not COCO JSON; export it again")
    images = _by_id(file, tree["images"], "images")
    categories = _by_id(file, tree.get("categories") or [], "categories")
    names = {
        key: "" if kind["name"] is None else str(kind["name"]) for key, kind in categories.items()
    }
    boxes, classes = defaultdict(list), defaultdict(list)
    for note in tree.get("annotations") or []:
        where = f"{file}, annotation {note.get('id', 'without an id')}"
        if "bbox" not in note and ("caption" in note or "segments_info" in note):
            raise LvqError(
                f"{file} holds {'captions' if 'caption' in note else 'masks'}, which are not read; "
                "name the file with the boxes, such as instances_train.json"
            )
        for key, known, kind in (("image_id", images, "image"), ("category_id", names, "category")):
            if str(note[key]) not in known:
                raise LvqError(f"{where}: there is no {kind} {note[key]!r}; export it again")
        key, label = str(note["image_id"]), names[str(note["category_id"])]
        if "bbox" not in note and "segmentation" not in note:
            classes[key].append(label)
            continue
        track = _track(note)
        in_video = None if track is None else (file, str(images[key].get("video_id")), track)
        is_crowd = note.get("iscrowd") in (1, "1")
        boxes[key].append(Annotation(label, _edges(note, where), in_video, is_crowd))
    for key, image in images.items():
        size = image.get("width"), image.get("height")
        yield Record(image["file_name"], boxes[key], classes[key], size)


def _by_id(file: Path, records: list[Any], what: str) -> dict[str, Any]:
    """Exporters write an id as a number in one place, and as text in another."""
    found = {str(record["id"]): record for record in records}
    if len(found) < len(records):
        twice = Counter(str(record["id"]) for record in records).most_common(1)[0][0]
        raise LvqError(f"{file}: two {what} have the id {twice}; give each its own")
    return found


def _edges(note: dict[str, Any], where: str) -> Edges:
    """Left, top, right and bottom in pixels, from the box or else from the outline."""
    outline = note.get("segmentation")
    try:
        if not note.get("bbox") and outline and isinstance(outline, list):
            points = [value for part in outline for value in part]
            return around(zip(points[::2], points[1::2], strict=True))
        x, y, width, height = map(float, note.get("bbox") or ())
        degrees = float(_attributes(note).get("rotation") or 0)  # From CVAT.
        return turned(around([(x, y), (x + width, y + height)]), degrees)
    except (TypeError, ValueError):
        pass
    raise LvqError(f"{where}: `bbox` must be four numbers, x, y, width and height; correct it")


def _attributes(note: dict[str, Any]) -> dict[str, Any]:
    attributes = note.get("attributes")
    return attributes if isinstance(attributes, dict) else {}


def _track(note: dict[str, Any]) -> str | None:
    """As TAO, CocoVID and CVAT write it. Some write -1 for a box that is in no track."""
    ids = note.get("track_id"), note.get("instance_id"), _attributes(note).get("track_id")
    return next((str(value) for value in ids if value not in (None, -1, "")), None)
