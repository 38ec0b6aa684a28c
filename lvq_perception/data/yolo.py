"""YOLO folders: a text file of boxes for each picture, and a list of the classes' names."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.boxes import Annotation, Picture
from lvq_perception.data.folders import entries
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.util.text_files import read_text
from lvq_perception.util.yaml_files import read_yaml
from lvq_perception.vision.decoding import image_header

log = logging.getLogger(__name__)

YAML_SUFFIXES = (".yaml", ".yml")
NAME_LISTS = ("classes.txt", "_darknet.labels")
MAX_FILE_BYTES = 16 * 2**20
MAX_SHARE = 2.0
"""A coordinate beyond this many picture sides is in pixels."""


class Classes(NamedTuple):
    """The names by class number, and the file that gives them."""

    file: Path
    names: dict[int, str]
    has_keypoints: bool = False


class _Line(NamedTuple):
    label: str
    edges: tuple[float, float, float, float]
    extra: str | None  # A sixth column: a confidence, or a track's number.


def yolo_root(file: Path) -> Path:
    """The folder that a data.yaml describes: its `path` if that exists here, else its own."""
    tree = read_yaml(file)
    if not isinstance(tree, dict) or "names" not in tree:
        raise LvqError(
            f"{file} has no `names`, so it is not YOLO's data.yaml; name the data itself"
        )
    named = file.parent / str(tree.get("path") or ".")
    return named if named.is_dir() else file.parent


def read_yolo(
    folder: Path, images: Sequence[Path], progress: Progress, config: Path | None = None
) -> list[Picture] | None:
    """The pictures with their boxes. None if the folder is not laid out for YOLO."""
    twins = {image: twin for image in images if (twin := _twin(image, folder))}
    twinned = any(twin.is_file() for twin in twins.values())
    texts = twins if twinned else {image: image.with_suffix(".txt") for image in images}
    present = {text for text in texts.values() if text.is_file()}
    if not present:
        return None
    classes = _read_classes(config) if config else _find_classes(folder, min(present).parent)
    if classes is None:
        if not twinned:
            return None  # Text beside a picture can as well be its caption.
        log.warning("%s has no data.yaml or classes.txt, so class numbers are the labels", folder)
    lines = {text: _lines(text, classes) for text in sorted(present)}
    extras = {line.extra for found in lines.values() for line in found} - {None}
    tracked = len(extras) > 1 and all(extra and extra.isdecimal() for extra in extras)
    _warn_of_orphans(folder, present)
    pictures = []
    for image, text in progress(texts.items(), "Checking the pictures", len(texts)):
        annotations = [
            Annotation(label, edges, (text.parent, extra) if tracked and extra else None)
            for label, edges, extra in lines.get(text, [])
        ]
        pictures.append(Picture(image, image_header(image)[0], annotations))
    return pictures


def _twin(image: Path, folder: Path) -> Path | None:
    """`labels/a/b.txt` for `images/a/b.jpg`. The folder that was named may lie inside `images`."""
    parts = [*folder.resolve().parts, *image.relative_to(folder).with_suffix(".txt").parts]
    if "images" not in parts:
        return None
    parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    return Path(*parts)


def _find_classes(folder: Path, labels: Path) -> Classes | None:
    """Look beside the labels, then upwards, as far as the data set's own folder can be."""
    named, labels = folder.resolve(), labels.resolve()
    depth = len(labels.parts) - len(named.parts) if labels.is_relative_to(named) else 0
    for place in [labels, *labels.parents][: max(depth, 2) + 1]:
        files = [p for p in entries(place) if _may_name_classes(p)]
        found = [classes for file in files if (classes := _read_classes(file))]
        if any(classes.names != found[0].names for classes in found):
            names = " and ".join(classes.file.name for classes in found)
            raise LvqError(f"{place}: {names} name different classes; keep one, or name the .yaml")
        if found:
            return max(found, key=lambda classes: classes.has_keypoints)
    return None


def _may_name_classes(path: Path) -> bool:
    if path.suffix.lower() in YAML_SUFFIXES and path.is_file():
        return path.stat().st_size < MAX_FILE_BYTES and b"names" in path.read_bytes().replace(
            b"\0", b""
        )
    return path.name.lower() in NAME_LISTS or path.suffix == ".names"


def _read_classes(file: Path) -> Classes | None:
    if file.suffix.lower() not in YAML_SUFFIXES:
        return Classes(file, dict(enumerate(map(str.strip, _text(file).rstrip().splitlines()))))
    tree = read_yaml(file)
    if not isinstance(tree, dict) or "names" not in tree:
        return None
    names = tree["names"]
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        number.isdecimal() and isinstance(name, str) for number, name in names.items()
    ):
        raise LvqError(f"{file}: `names` must list the classes, as in `names: [rake, hose]`")
    return Classes(file, {int(n): name for n, name in names.items()}, "kpt_shape" in tree)


def _text(file: Path) -> str:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise LvqError(f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB; it is no YOLO file")
    return read_text(file)


def _lines(file: Path, classes: Classes | None) -> list[_Line]:
    """A line that repeats an earlier one counts once."""
    return list(
        dict.fromkeys(
            _line(cells, classes, f"{file}, line {number}")
            for number, text in enumerate(_text(file).splitlines(), 1)
            if (cells := text.partition("#")[0].split())
        )
    )


def _line(cells: list[str], classes: Classes | None, where: str) -> _Line:
    try:
        kind, *values = map(float, cells)
    except ValueError:
        kind, values = math.nan, []
    if classes and classes.has_keypoints:
        values = values[:4]
    is_outline = len(values) >= 6 and len(values) % 2 == 0
    is_sound = kind >= 0 and kind.is_integer() and all(map(math.isfinite, values))
    if not is_sound or not (len(values) in (4, 5) or is_outline):
        raise LvqError(
            f"{where}: expected a class number and then `x y width height` or an outline's points, "
            "with spaces between them and decimal points"
        )
    if max(map(abs, values if is_outline else values[:4])) >= MAX_SHARE:
        raise LvqError(
            f"{where}: YOLO's coordinates are shares of the picture, from 0 to 1, not pixels; "
            "for keypoints, give `kpt_shape` in data.yaml"
        )
    if classes and int(kind) not in classes.names:
        raise LvqError(f"{where}: {classes.file.name} has no class {int(kind)}; they count from 0")
    label = classes.names[int(kind)] if classes else str(int(kind))
    if is_outline:
        xs, ys = values[::2], values[1::2]
        return _Line(label, (min(xs), min(ys), max(xs), max(ys)), None)
    x, y, width, height = values[:4]
    edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return _Line(label, edges, cells[5] if len(values) == 5 else None)


def _warn_of_orphans(folder: Path, used: set[Path]) -> None:
    lists = {*NAME_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt"}
    orphans = [
        path
        for place in sorted({text.parent for text in used})
        for path in entries(place)
        if path.suffix == ".txt" and path not in used and path.name.lower() not in lists
    ]
    if orphans:
        log.warning(
            "%s: left out %d text files without a picture, such as %r",
            folder,
            len(orphans),
            orphans[0].name,
        )
