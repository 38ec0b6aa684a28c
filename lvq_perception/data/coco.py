"""COCO JSON: boxes in pixels, for pictures that lie near the file."""

import json
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from lvq_perception.data.boxes import Annotation, Picture
from lvq_perception.data.folders import entries
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.util.text_files import read_text
from lvq_perception.vision.decoding import image_header

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 256 * 2**20
Edges = tuple[float, float, float, float]


def find_coco(folder: Path) -> list[Path]:
    """The COCO files in a folder, in its `annotations/`, or in Roboflow's folder for each split."""
    inside = entries(folder)
    notes = folder / "annotations"
    files = [p for p in inside + (entries(notes) if notes.is_dir() else []) if _is_json(p)]
    files += [file for p in inside if (file := p / "_annotations.coco.json").is_file()]
    return [file for file in files if _mentions_coco(file)]


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json" and path.is_file()


def read_coco(files: Sequence[Path], progress: Progress) -> list[Picture]:
    """The pictures of these files, in the order in which they are listed."""
    pictures: dict[Path, Picture] = {}
    listed_in: dict[Path, Path] = {}
    for file in files:
        try:
            found = list(_pictures(file, _parse(file), progress))
        except LvqError:
            raise
        except KeyError as error:
            raise LvqError(f"{file}: an entry has no {error}; export it as COCO again") from None
        except (TypeError, AttributeError, ValueError, OverflowError) as error:
            raise LvqError(
                f"{file} departs from COCO's layout ({error}); export it again"
            ) from None
        for picture in found:
            if (other := listed_in.setdefault(picture.path, file)) != file:
                raise LvqError(f"{other} and {file} describe the same pictures; name one of them")
            if pictures.setdefault(picture.path, picture) is not picture:
                raise LvqError(f"{file}: two entries lead to {picture.path}; correct `file_name`")
    return list(pictures.values())


def _mentions_coco(file: Path) -> bool:
    """Told by its keys, so that a damaged COCO file is reported and not passed over."""
    with file.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES).replace(b"\0", b"")  # UTF-16 has zeros in between.
    return b'"images"' in content and b'"file_name"' in content


def _parse(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise LvqError(f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB; split it")
    try:
        tree = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise LvqError(
            f"{file}, line {error.lineno}, column {error.colno}: the JSON is cut off or broken "
            f"({error.msg}); export it again"
        ) from None
    except RecursionError:
        tree = None
    if not isinstance(tree, dict) or not isinstance(tree.get("images"), list):
        raise LvqError(
            f"{file} has no list of `images`, so it is not COCO JSON; "
            "export boxes as COCO or YOLO, or if it is a table save it as CSV"
        )
    if not tree["images"]:
        raise LvqError(f"{file} lists no images; export it with its pictures")
    return tree


def _pictures(file: Path, tree: dict[str, Any], progress: Progress) -> Iterator[Picture]:
    images = _by_id(file, tree["images"], "images")
    categories = _by_id(file, tree.get("categories") or [], "categories")
    names = {
        key: "" if kind["name"] is None else str(kind["name"]) for key, kind in categories.items()
    }
    notes = defaultdict(list)
    for note in tree.get("annotations") or []:
        where = f"{file}, annotation {note.get('id', 'without an id')}"
        for key, known, kind in (("image_id", images, "image"), ("category_id", names, "category")):
            if str(note[key]) not in known:
                raise LvqError(f"{where}: there is no {kind} {note[key]!r}; export it again")
        notes[str(note["image_id"])].append((note, _edges(note, where)))
    extents = [max(edges) for found in notes.values() for _, edges in found]
    if extents and 0 < max(extents) <= 2:
        raise LvqError(f"{file} gives its boxes as shares of the picture; COCO needs pixels")

    folders, missing, scaled = _image_folders(file), [], []
    for key, image in progress(images.items(), "Checking the pictures", len(images)):
        if (path := _locate(image["file_name"], folders)) is None:
            missing.append(image["file_name"])
            continue
        size, orientation = image_header(path)
        stated = float(image.get("width") or size[0]), float(image.get("height") or size[1])
        as_stored = not _alike(stated, size) and orientation > 4 and _alike(stated, size[::-1])
        if not as_stored and not _alike(stated, size):
            raise LvqError(
                f"{path} is {size[0]}×{size[1]}, but {file.name} says {stated[0]:g}×{stated[1]:g}; "
                "it was turned or cropped after it was labelled, so restore it or label it again"
            )
        if sorted(stated) != sorted(size):
            scaled.append(path.name)
        annotations = []
        for note, (left, top, right, bottom) in notes[key]:
            shares = left / stated[0], top / stated[1], right / stated[0], bottom / stated[1]
            track = _track(note)
            annotations.append(
                Annotation(
                    names[str(note["category_id"])],
                    _upright(shares, orientation) if as_stored else shares,
                    None if track is None else (file, str(image.get("video_id")), track),
                    note.get("iscrowd") in (1, "1"),
                )
            )
        yield Picture(path, size, annotations)
    if len(missing) == len(images):
        raise LvqError(
            f"{file}: none of its pictures is there, such as {missing[0]!r}; "
            "put them beside it, or in a folder `images` beside it"
        )
    if missing:
        log.warning("%s: left out %d missing pictures, such as %r", file, len(missing), missing[0])
    if scaled:
        log.warning(
            "%s: scaled the boxes of %d resized pictures, such as %r", file, len(scaled), scaled[0]
        )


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
            points = [float(value) for part in outline for value in part]
            edges = min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
        else:
            x, y, width, height = map(float, note.get("bbox") or ())
            if turn := math.radians(_attributes(note).get("rotation") or 0):  # From CVAT.
                sin, cos = abs(math.sin(turn)), abs(math.cos(turn))
                wide, high = width * cos + height * sin, width * sin + height * cos
                x, y, width, height = x + (width - wide) / 2, y + (height - high) / 2, wide, high
            # A box that was dragged up or to the left can have a negative side.
            edges = min(x, x + width), min(y, y + height), max(x, x + width), max(y, y + height)
            points = [x, y, width, height]
        if all(map(math.isfinite, points)):
            return edges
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


def _image_folders(file: Path) -> list[Path]:
    """Where exporters put the pictures. `annotations/instances_val.json` has them under `val`."""
    here = file.parent
    roots = [here, file.absolute().parent.parent] if _in_annotations(file) else [here]
    split = file.stem.rpartition("_")[2], file.stem.partition("_")[2]
    below = [*(f"images/{name}" for name in split), *split, "", "images", "data"]
    return list(dict.fromkeys(p for root in roots for name in below if (p := root / name).is_dir()))


def _in_annotations(file: Path) -> bool:
    return file.absolute().parent.name.lower() in ("annotations", "labels")


def _locate(name: str, folders: Sequence[Path]) -> Path | None:
    """By the whole name, else by ever shorter ends of it, since it may be another machine's."""
    written = name.replace("\\", "/")
    for spelling in dict.fromkeys([written, unquote(written)]):
        whole = PurePosixPath(spelling)
        foreign = whole.is_absolute() or ".." in whole.parts or ":" in spelling
        for skipped in range(len(whole.parts) if foreign else 1):
            for folder in folders:
                if (path := folder.joinpath(*whole.parts[skipped:])).is_file():
                    return path
    return None


def _alike(stated: tuple[float, float], size: Sequence[int]) -> bool:
    """Whether two sizes have one shape, to within the rounding of a resized picture."""
    return abs(stated[0] * size[1] - stated[1] * size[0]) < max(*stated, *size)


def _upright(edges: Edges, orientation: int) -> Edges:
    """A box on the stored pixels of a picture that EXIF turns by a quarter, once it is turned."""
    top, left, bottom, right = edges
    if orientation in (6, 7):
        left, right = 1 - right, 1 - left
    if orientation in (7, 8):
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom
