"""Create ML's JSON, which Roboflow and labelImg write: boxes by their centres, in pixels."""

from collections.abc import Iterator
from pathlib import Path

from lvq_perception.data.boxes import Annotation
from lvq_perception.data.formats.records import Record, around
from lvq_perception.util.text_files import read_json


def read_create_ml(file: Path) -> Iterator[Record]:
    """The file's pictures."""
    for entry in read_json(file):
        boxes = []
        for note in entry["annotations"]:
            x, y, width, height = (
                float(note["coordinates"][k]) for k in ("x", "y", "width", "height")
            )
            corners = (x - width / 2, y - height / 2), (x + width / 2, y + height / 2)
            boxes.append(Annotation(str(note["label"]), around(corners)))
        yield Record(entry.get("image") or entry["imagefilename"], boxes)
