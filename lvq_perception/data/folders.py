"""The files in a folder, sorted by what they hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lvq_perception.util.errors import LvqError

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".heic", ".heif", ".hif"),
    *(".tif", ".tiff", ".ppm", ".pgm", ".pnm", ".gif", ".jp2", ".avif", ".mpo"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".ogv", ".flv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mjpeg", ".mjpg"),
    *(".h264", ".264", ".avc", ".h265", ".265", ".hevc"),
}
BAG_SUFFIXES = {".bag", ".db3", ".mcap"}
ARCHIVE_SUFFIXES = {".zip", ".gz", ".tgz", ".tar", ".xz", ".bz2", ".7z", ".rar"}
_RAW_PHOTO_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".pef"}
_UNREADABLE_SUFFIXES = {".jxl", ".psd", ".exr", ".tga", ".vob", ".mxf", ".y4m", ".svo", ".svo2"}
_COPY_SUFFIXES = {".thm", ".lrv", ".lrf", ".bak", ".jpg_original"}
"""Previews that cameras write beside a video, and editors' backups."""
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}

_PICTURE_START = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|....ftyp(hei[cx]|mif1|avif)", re.DOTALL)
_VIDEO_START = re.compile(
    # A unit of H.264 (a slice, SEI, SPS, PPS or delimiter) or of H.265, MP4, Matroska, or AVI.
    rb"\0{2,3}\x01([\x01\x21\x41\x61\x25\x45\x65\x06\x09\x27\x47\x67\x28\x68]|[\x40\x46\x4e]\x01)"
    rb"|....ftyp(?!M4A|crx)|\x1aE\xdf\xa3|RIFF....AVI ",
    re.DOTALL,
)


@dataclass
class Contents:
    """All the files under a folder, in a person's order."""

    media: list[Path] = field(default_factory=list)
    """Pictures and videos."""
    videos: set[Path] = field(default_factory=set)
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Files that hold pictures which cannot be read from here, each with its cure."""
    others: list[Path] = field(default_factory=list)

    @property
    def images(self) -> list[Path]:
        """The media that are no videos."""
        return [path for path in self.media if path not in self.videos]


def entries(folder: Path) -> list[Path]:
    """What a person sees in a folder, in a person's order: `2.jpg` before `10.jpg`."""

    def order(path: Path) -> tuple[list[str | int], str]:
        parts = re.split(r"([0-9]+)", path.name.lower())
        return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name

    visible = (p for p in folder.iterdir() if p.name[0] != "." and p.name not in _SYSTEM_FOLDERS)
    return sorted(visible, key=order)


def contents_of(folder: Path) -> Contents:
    """Each file goes by its suffix, or by its first bytes if the suffix says nothing."""
    found = Contents()
    for path in _walk(folder, frozenset()):
        suffix = Path(path.name.removesuffix(".zstd")).suffix.lower()
        if suffix in _COPY_SUFFIXES:
            continue
        if suffix in _RAW_PHOTO_SUFFIXES | _UNREADABLE_SUFFIXES:
            found.unreadable[path] = "convert it to JPEG or MP4"
        elif suffix in BAG_SUFFIXES:
            found.unreadable[path] = "name a bag by itself"
        elif suffix in ARCHIVE_SUFFIXES and path.parent != folder:
            found.unreadable[path] = "unpack it"  # At the top, it is what the folder came from.
        elif is_image(path):
            found.media.append(path)
        elif is_video(path):
            found.media.append(path)
            found.videos.add(path)
        else:
            found.others.append(path)
    developed = {path.with_suffix("") for path in found.media}
    for path in list(found.unreadable):
        if path.suffix.lower() in _RAW_PHOTO_SUFFIXES and path.with_suffix("") in developed:
            del found.unreadable[path]
    return found


def is_image(path: Path) -> bool:
    """Whether a file is a picture."""
    suffix = path.suffix.lower()
    return suffix in IMAGE_SUFFIXES or (
        suffix not in VIDEO_SUFFIXES | _RAW_PHOTO_SUFFIXES and _starts(path, _PICTURE_START)
    )


def is_video(path: Path) -> bool:
    """Whether a file that is no picture is a video."""
    return path.suffix.lower() in VIDEO_SUFFIXES or _starts(path, _VIDEO_START)


def some_names(paths: Sequence[Path], root: Path) -> str:
    """The first few files for a message, as seen from `root`."""
    names = [str(path.relative_to(root) if path.is_relative_to(root) else path) for path in paths]
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


class AnyCase:
    """Finds files whose names came from a system that ignores case."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, Path]] = {}

    def find(self, folder: Path, *parts: str) -> Path | None:
        """What lies at `folder/parts`, as written or else in another case."""
        for part in parts:
            if part == ".." or (
                len(part.encode(errors="replace")) < 256 and (folder / part).exists()
            ):
                folder /= part
                continue
            if folder not in self._listings:
                inside = folder.iterdir() if folder.is_dir() else ()
                self._listings[folder] = {path.name.lower(): path for path in inside}
            if (found := self._listings[folder].get(part.lower())) is None:
                return None
            folder = found
        return folder


def _starts(path: Path, pattern: re.Pattern[bytes]) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(pattern.match(file.read(16)))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        raise LvqError(f"{folder} is a link to a folder above it; remove the link")
    for path in entries(folder):
        if path.is_dir():
            yield from _walk(path, above | {real})
        else:
            yield path
