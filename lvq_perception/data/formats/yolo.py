"""YOLO folders: a text file of boxes for each picture, and a list of the classes' names."""

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.boxes import OVERHANG, Annotation, Picture
from lvq_perception.data.folders import AnyCase, entries
from lvq_perception.data.formats.records import Edges, around
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.util.text_files import read_text
from lvq_perception.util.yaml_files import read_yaml
from lvq_perception.vision.decoding import image_header

log = logging.getLogger(__name__)

YAML_SUFFIXES = (".yaml", ".yml")
NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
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
    edges: Edges
    track: str | None  # A last column that may be a track's number.


class _Row(NamedTuple):
    where: str
    kind: int
    values: list[float]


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
) -> tuple[list[Picture], set[Path]]:
    """The pictures that are laid out for YOLO, and the folders of their text files, resolved."""
    files, named = AnyCase(), folder.resolve()
    twins, besides = {}, {}
    for image in images:
        inner = image.relative_to(folder).with_suffix(".txt").parts
        besides[image] = files.find(named, *inner)
        if twin := _twin([*named.parts, *inner]):
            twins[image] = files.find(Path(twin[0]), *twin[1:])
    twinned = any(twins.values())
    texts = twins if twinned else besides
    present = {text for text in texts.values() if text}
    if not present:
        return [], set()
    classes = _read_classes(config) if config else _find_classes(folder, min(present).parent)
    if not twinned:
        if classes is None or not any(_begins_with_a_number(text) for text in present):
            return [], set()  # Text beside a picture can as well be its caption.
        used = {image.parent for image, text in texts.items() if text}
        texts = {image: text for image, text in texts.items() if image.parent in used}
    rows = {text: _rows(text, classes) for text in sorted(present)}
    with_tracks = _six_values_are_boxes([row for found in rows.values() for row in found])
    lines = {
        text: list(dict.fromkeys(_line(row, classes, with_tracks) for row in found))
        for text, found in rows.items()  # A line that repeats an earlier one counts once.
    }
    if classes is None:
        log.warning("%s has no data.yaml or classes.txt, so class numbers are the labels", folder)
    lasts = {line.track for found in lines.values() for line in found} - {None}
    tracked = with_tracks or (len(lasts) > 1 and all(last and last.isdecimal() for last in lasts))
    _warn_of_orphans(folder, present)
    pictures = []
    for image, text in progress(texts.items(), "Checking the pictures", len(texts)):
        annotations = (
            [
                Annotation(label, edges, (text.parent, track) if tracked and track else None)
                for label, edges, track in lines[text]
            ]
            if text
            else []
        )
        pictures.append(Picture(image, image_header(image)[0], annotations))
    return pictures, {text.parent for text in present}


def _twin(parts: list[str]) -> list[str] | None:
    """`labels/a/b.txt` for `images/a/b.txt`. The folder that was named may lie inside `images`."""
    for n in reversed(range(len(parts))):
        if parts[n].lower() in ("images", "jpegimages"):
            return [*parts[:n], "labels", *parts[n + 1 :]]
    return None


def _begins_with_a_number(file: Path) -> bool:
    """Or is empty, as the file of a picture without objects is."""
    return bool(re.match(r"\s*(#|[0-9.]+\s+[-0-9.]|$)", _text(file)))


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
    return path.name.lower() in NAME_LISTS or path.suffix.lower() == ".names"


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


def _rows(file: Path, classes: Classes | None) -> list[_Row]:
    rows = []
    for number, text in enumerate(_text(file).splitlines(), 1):
        if not (cells := text.partition("#")[0].split()):
            continue
        where = f"{file}, line {number}"
        try:
            kind, *values = map(float, cells)
        except ValueError:
            kind, values = math.nan, []
        if classes and classes.has_keypoints:
            values = values[:4]
        is_sound = kind >= 0 and kind.is_integer() and all(map(math.isfinite, values))
        if not is_sound or len(values) < 4 or (len(values) > 5 and len(values) % 2):
            raise LvqError(
                f"{where}: expected a class number and then `x y width height` or an outline's "
                "points, with spaces between them and decimal points"
            )
        rows.append(_Row(where, int(kind), values))
    return rows


def _six_values_are_boxes(rows: Sequence[_Row]) -> bool:
    """Six values are a triangle, or a box with a confidence and a track. All rows decide."""
    sixes = [row for row in rows if len(row.values) == 6]
    if not sixes or not all(row.values[5].is_integer() and row.values[5] >= 0 for row in sixes):
        return False
    if any(row.values[5] >= MAX_SHARE for row in sixes):
        return True
    lengths = {len(row.values) for row in rows}
    edges = [edge for row in sixes for edge in _edges(row.values)]
    if max(lengths) > 6 or min(edges) < -OVERHANG or max(edges) > 1 + OVERHANG:
        return False
    if 4 in lengths:
        raise LvqError(
            f"{sixes[0].where} may be a triangle, or a box with a confidence and a track; "
            "write it as `class x y width height`"
        )
    return True


def _line(row: _Row, classes: Classes | None, with_tracks: bool) -> _Line:
    where, kind, values = row
    is_outline = len(values) > 6 or (len(values) == 6 and not with_tracks)
    if max(map(abs, values if is_outline else values[:4])) >= MAX_SHARE:
        raise LvqError(
            f"{where}: YOLO's coordinates are shares of the picture, from 0 to 1, not pixels; "
            "for keypoints, give `kpt_shape` in data.yaml"
        )
    if classes and kind not in classes.names:
        raise LvqError(f"{where}: {classes.file.name} has no class {kind}; they count from 0")
    label = classes.names[kind] if classes else str(kind)
    if is_outline:
        return _Line(label, around(zip(values[::2], values[1::2], strict=True)), None)
    has_track = len(values) == (6 if with_tracks else 5)
    return _Line(label, _edges(values), f"{values[-1]:.12g}" if has_track else None)


def _edges(values: Sequence[float]) -> Edges:
    x, y, width, height = values[:4]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _warn_of_orphans(folder: Path, used: set[Path]) -> None:
    lists = {*NAME_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt"}
    orphans = [
        path
        for place in sorted({text.parent for text in used})
        for path in entries(place)
        if path.suffix.lower() == ".txt" and path not in used and path.name.lower() not in lists
    ]
    if orphans:
        log.warning(
            "%s: left out %d text files without a picture, such as %r",
            folder,
            len(orphans),
            orphans[0].name,
        )
