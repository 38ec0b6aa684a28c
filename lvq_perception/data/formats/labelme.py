"""LabelMe: one JSON file a picture, with shapes, flags, and often the picture itself."""

import base64
import math
from collections.abc import Iterator
from pathlib import Path

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.formats.records import Record, around, around_ellipse
from lvq_perception.data.image_files import Enclosed
from lvq_perception.util.labels import label_key
from lvq_perception.util.text_files import read_json

_AREAS = ("rectangle", "polygon", "mask", "rotation", "oriented_rectangle")
_NO_CLASSES = ("__ignore__", "_background_")


def read_labelme(file: Path) -> Iterator[Record]:
    """The file's picture. Shapes of one label and one group are parts of one object."""
    tree = read_json(file)
    objects: dict[object, Annotation] = {}
    unused = []
    for number, shape in enumerate(tree["shapes"]):
        kind, label = shape.get("shape_type") or "polygon", str(shape["label"] or "")
        if label in _NO_CLASSES:
            continue
        if kind == "circle" and len(shape["points"]) == 2:
            centre, rim = shape["points"]
            radius = math.dist(centre, rim)
            edges = around_ellipse(centre[0], centre[1], radius, radius, 0)
        elif kind in _AREAS:
            edges = around(shape["points"])
        else:
            unused.append(kind)
            continue
        key = number if shape.get("group_id") is None else (label_key(label), shape["group_id"])
        label, other = (
            (objects[key].label, objects[key].edges) if key in objects else (label, edges)
        )
        objects[key] = Annotation(label, around([edges[:2], edges[2:], other[:2], other[2:]]))
    flags = tree.get("flags") or {}
    enclosed = Enclosed(file, lambda: base64.b64decode(read_json(file)["imageData"]))
    yield Record(
        tree["imagePath"],
        list(objects.values()),
        [flag for flag, is_set in flags.items() if is_set and flag not in _NO_CLASSES],
        (tree.get("imageWidth"), tree.get("imageHeight")),
        is_sidecar=True,
        enclosed=enclosed if tree.get("imageData") else None,
        unused=unused,
    )
