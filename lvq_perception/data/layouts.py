"""Recognise how a folder of pictures is laid out, and account for every file in it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lvq_perception.data.boxes import Picture
from lvq_perception.data.class_folders import load_class_folders
from lvq_perception.data.dataset import Dataset
from lvq_perception.data.folder_labels import read_folder_labels
from lvq_perception.data.folders import Contents, some_names
from lvq_perception.data.formats.locating import PictureFinder, data_root
from lvq_perception.data.formats.reading import read_annotations
from lvq_perception.data.formats.recognition import (
    FORMATS,
    Format,
    masks_among,
    other_annotations,
)
from lvq_perception.data.formats.yolo import read_yolo
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.vision.decoding import image_header

log = logging.getLogger(__name__)


class Annotated(NamedTuple):
    """Pictures, and the names of the formats that their labels came in."""

    pictures: list[Picture]
    layout: str


def load_folder(
    folder: Path, found: Contents, files: dict[Path, Format], progress: Progress, labels: bool
) -> Dataset | Annotated:
    """A folder by its annotation `files` or YOLO's text files, and only else by its folders.

    If `labels` are needed, whatever would go unread is refused. If not, it costs a warning.
    """

    def unread(paths: Sequence[Path], what: str, cure: str) -> None:
        message = f"{folder} holds {what}: {some_names(paths, folder)}; {cure}"
        if paths and labels:
            raise LvqError(message)
        if paths:
            log.warning("%s", message)

    cure = next(iter(found.unreadable.values()), "")
    unread(list(found.unreadable), "files that would go unread", f"{cure}, or move it away")
    masks = [] if read_folder_labels(folder) else masks_among(folder, found.images)
    if masks:
        left_out = set(masks)
        found = replace(found, media=[path for path in found.media if path not in left_out])
    pictures, text_folders = read_yolo(folder, found.images, progress)
    formats = ["YOLO"] * bool(pictures) + list(dict.fromkeys(kind.name for kind in files.values()))
    rest = [
        path
        for path in found.others
        if path not in files
        and not (path.suffix.lower() == ".txt" and path.parent.resolve() in text_folders)
    ]
    if others := other_annotations(folder, rest, found.media):
        is_empty = others[0].stat().st_size < 8
        what = "empty annotations" if is_empty else "annotations that would go unread"
        cure = f"export them as {FORMATS}, with their pictures and class names, or move them away"
        unread(others, what, cure)
    if not formats:
        unread(masks, "masks, which are not read", f"export boxes as {FORMATS}, or move them away")
        return load_class_folders(folder, found, progress, labels)
    if files:
        finder = PictureFinder(data_root(folder), found.images or None)
        described = read_annotations(folder, files, finder, progress)
        boxed = {_key(picture.path) for picture in pictures if picture.annotations}
        if any(_key(picture.path) in boxed for picture in described):
            raise LvqError(
                f"{folder} describes pictures both as YOLO and in {some_names([*files], folder)}; "
                "name the .yaml or the annotation file, or move one of them away"
            )
        listed = {_key(picture.path) for picture in described}
        pictures = [picture for picture in pictures if _key(picture.path) not in listed] + described
    layout = " and ".join(formats)
    listed = {_key(picture.path) for picture in pictures}
    places = {path.parent for path in listed}
    left = [path for path in found.media if _key(path) not in listed]
    strays = [path for path in left if path in found.videos or _key(path).parent not in places]
    cure = "name the annotation file itself, or move them away"
    unread(strays, f"pictures or videos that its {layout} annotations do not cover", cure)
    for paths, what in (
        (sorted(set(left) - set(strays)), "have no annotation"),
        (masks, "are masks"),
    ):
        if paths:
            log.warning(
                "%s: %d pictures %s: %s", folder, len(paths), what, some_names(paths, folder)
            )
    pictures += [Picture(p, image_header(p)[0], []) for p in left if p not in found.videos]
    return Annotated(pictures, layout)


def _key(path: Path) -> Path:
    """One spelling of a path. Links stay, since two of them may lead to one stored file."""
    return Path(os.path.normpath(path.absolute()))
