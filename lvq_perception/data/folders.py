"""Image folders: `label/approach/frame`, `label/image`, or loose images without labels."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from lvq_perception.data.dataset import Dataset, ItemList, Packed
from lvq_perception.util import limits
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.decoding import decode_compressed

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".pnm", ".gif", ".jp2"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".ogv", ".flv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".mjpeg", ".mjpg"),
}
UNREADABLE_SUFFIXES = {".heic", ".heif", ".avif", ".jxl", ".dng", ".cr2", ".nef", ".arw"}
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
LARGEST_FILE = 8 * limits.IMAGE_PIXELS + 2**20  # Four 16-bit channels, uncompressed, and a header.


def entries(folder: Path) -> list[Path]:
    """What a person sees in a folder, in a person's order: `2.jpg` before `10.jpg`."""

    def order(path: Path) -> tuple[list[str | int], str]:
        parts = re.split(r"([0-9]+)", path.name.lower())
        return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name

    visible = (p for p in folder.iterdir() if p.name[0] != "." and p.name not in SYSTEM_FOLDERS)
    return sorted(visible, key=order)


def find_images(folder: Path) -> list[Path]:
    """The images under a folder. Those in a format that cannot be read cost one warning."""
    files = list(_walk(folder, frozenset()))
    if others := [path for path in files if path.suffix.lower() in UNREADABLE_SUFFIXES]:
        log.warning(
            "left out %d images in a format that cannot be read, such as %r; "
            "convert them to JPEG or PNG",
            len(others),
            str(others[0]),
        )
    return [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]


def load_images(root: Path, images: Sequence[Path]) -> Dataset:
    """The images, labelled by the folders between them and `root` (a folder, or the one image)."""
    found = ItemList()
    for path in images:
        folders = path.relative_to(root).parts[:-1]
        if len(folders) > 2:
            raise LvqError(
                f"{path} lies deeper than label/approach/frame; "
                "name the folder that holds one folder for each label"
            )
        label = folders[0] if folders else None
        found.add(str(path), label, folders if len(folders) == 2 else None, str(path))
    return Dataset(str(root), found.items, image_reader(images), True)


def image_reader(images: Sequence[Path]) -> Callable[[Sequence[int]], Iterator[Packed]]:
    """`Dataset.read` for these files. One that is wanted several times in a row is read once."""

    def read(wanted: Sequence[int]) -> Iterator[Packed]:
        for index, repeats in groupby(wanted):
            frame = _read(images[index])
            if (count := len(list(repeats))) > 1:
                frame = frame._replace(decode=cache(frame.decode))
            yield from [frame] * count

    return read


def find_videos(folder: Path) -> list[Path]:
    """The videos in a folder of `label/video`."""
    inside = (path for label in entries(folder) if label.is_dir() for path in entries(label))
    return [path for path in inside if path.suffix.lower() in VIDEO_SUFFIXES]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        raise LvqError(f"{folder} is a link to a folder above it; remove the link")
    for path in entries(folder):
        if path.is_dir():
            yield from _walk(path, above | {real})
        else:
            yield path


def _read(path: Path) -> Packed:
    if not path.is_file():
        raise LvqError(f"{path} is gone, or is a broken link; restore or remove it")
    if path.stat().st_size > LARGEST_FILE:
        raise LvqError(f"{path} is larger than {LARGEST_FILE >> 20} MiB; scale the image down")
    content = path.read_bytes()

    def decode() -> Pixels:
        try:
            return decode_compressed(content)
        except LvqError as error:
            raise LvqError(f"{path}: {error}") from None

    return Packed((content,), decode)
