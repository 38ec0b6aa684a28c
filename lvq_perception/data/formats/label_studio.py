"""Label Studio's JSON and JSON-MIN. Its coordinates are per cent of the picture."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.folders import IMAGE_SUFFIXES
from lvq_perception.data.formats.records import Edges, Record, around, around_ellipse, turned
from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_json

_PICTURE = re.compile(rf"({'|'.join(map(re.escape, IMAGE_SUFFIXES))})(\?|$)", re.IGNORECASE)
_CLASS_FIELDS = ("choice", "choices", "label", "labels", "class", "category")
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def read_label_studio(file: Path) -> Iterator[Record]:
    """A picture for each task. Predictions, drafts and skipped annotations are no labels."""
    tree = read_json(file)
    tasks = tree if isinstance(tree, list) else [tree]
    if all(isinstance(task.get("data"), dict) for task in tasks):
        return (_record(_picture(file, task["data"]), _regions(task)) for task in tasks)
    return read_flat_tasks(file, tasks)


def read_flat_tasks(file: Path, tasks: Iterable[dict[str, Any]]) -> Iterator[Record]:
    """JSON-MIN and CSV have one row for each annotation. A picture's newest counts."""
    newest = {}
    for task in sorted(tasks, key=lambda task: str(task.get("updated_at") or "")):
        name = _picture(file, task)
        fields = {k: v for k, v in task.items() if k not in _BOOKKEEPING and v != name and v}
        regions = []
        for key, value in fields.items():
            if isinstance(value, str) and (key.lower() in _CLASS_FIELDS or len(fields) == 1):
                regions.append({"choices": [value]})
            elif isinstance(value, list | dict):
                parts = value if isinstance(value, list) else [value]
                regions += [part for part in parts if isinstance(part, dict)]
        newest[name] = _record(name, regions)
    return iter(newest.values())


def _picture(file: Path, data: dict[str, Any]) -> str:
    names = [value for value in data.values() if isinstance(value, str) and _PICTURE.search(value)]
    name = data.get("image") or (names[0] if len(names) == 1 else None)
    if not isinstance(name, str):
        raise LvqError(f"{file} has a task that is not about one picture; export an image project")
    return name


def _regions(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Those of the ground truth, or else of the newest annotation, flat as in JSON-MIN."""
    done = task.get("annotations") or task.get("completions") or []
    done = [each for each in done if not each.get("was_cancelled") and not each.get("skipped")]
    done.sort(key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at") or "")))
    regions: dict[object, dict[str, Any]] = defaultdict(dict)
    for number, result in enumerate(done[-1]["result"] if done else []):
        if "value" in result:  # A shape and its label can be two results with one id.
            size = {key: value for key, value in result.items() if key.startswith("original_")}
            regions[result.get("id") or number] |= result["value"] | size
    return list(regions.values())


def _record(name: str, regions: Iterable[dict[str, Any]]) -> Record:
    boxes, classes, unused, size = [], list[str](), [], (None, None)
    for region in regions:
        labels = [label for key in region if key.endswith("labels") for label in region[key]]
        labels = labels or region.get("choices") or [p[-1] for p in region.get("taxonomy", [])]
        if "original_width" in region:
            size = region["original_width"], region["original_height"]
        if edges := _edges(region):
            if len(labels) != 1:
                raise ValueError(f"a region of {name} has {len(labels)} labels, and needs one")
            boxes.append(Annotation(str(labels[0]), edges))
        elif "x" in region or "rle" in region or "sequence" in region:
            unused.append("keypoint" if "x" in region else "brush or video region")
        else:
            classes += map(str, labels)
    return Record(name, boxes, classes, size, in_shares=True, unused=unused)


def _edges(region: dict[str, Any]) -> Edges | None:
    """In shares of the picture. A box turns about its top left corner, in pixels."""
    if "points" in region:
        return around((x / 100, y / 100) for x, y in region["points"])
    wide, high = region.get("original_width") or 1, region.get("original_height") or 1
    degrees = float(region.get("rotation") or 0)
    if "height" in region:
        x, y = region["x"] * wide, region["y"] * high
        box = around([(x, y), (x + region["width"] * wide, y + region["height"] * high)])
        edges = turned(box, degrees, (x, y))
    elif "radiusX" in region:
        radii = region["radiusX"] * wide, region["radiusY"] * high
        edges = around_ellipse(region["x"] * wide, region["y"] * high, *radii, degrees)
    else:
        return None
    left, top, right, bottom = (edge / 100 for edge in edges)
    return left / wide, top / high, right / wide, bottom / high
