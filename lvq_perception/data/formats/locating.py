"""Find the picture that an annotation file means. Its path may be another machine's."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from lvq_perception.data.folders import IMAGE_SUFFIXES, AnyCase
from lvq_perception.data.formats.records import Record
from lvq_perception.util.errors import LvqError

_ANNOTATION_FOLDER = re.compile(r"annotations?|annots?|anns?|labels?|xmls?|jsons?", re.IGNORECASE)
_PICTURE_FOLDERS = ("", "images", "JPEGImages", "img", "data")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio puts it before a file's name.
_DEPTH = 3
"""How many folders deep pictures are looked for, when only an annotation file was named."""


def data_root(path: Path) -> Path:
    """The folder under which the pictures of an annotation file, or of a folder of them, lie."""
    folder = path if path.is_dir() else path.parent
    if _ANNOTATION_FOLDER.fullmatch(folder.absolute().name):
        return folder.parent if folder.name else folder.absolute().parent
    return folder


class PictureFinder:
    """Looks where exporters put pictures, and then for the one picture that has the name."""

    def __init__(self, root: Path, images: Sequence[Path] | None = None) -> None:
        self._root, self._images = root, images
        self._files = AnyCase()
        self._folders: dict[Path, list[Path]] = {}

    def find(self, file: Path, record: Record) -> Path | None:
        """A sidecar's own name comes first, since people rename it together with its picture."""
        written = re.sub(r"^/data/local-files/?\?d=|\?.*=.*", "/", record.name.replace("\\", "/"))
        paths = [
            PurePosixPath(name.rstrip("/")) for name in dict.fromkeys([written, unquote(written)])
        ]
        if record.is_sidecar:
            own = file.stem if _has_suffix(file.stem) else file.stem + paths[0].suffix
            paths[:0] = [PurePosixPath(own), PurePosixPath(file.stem)]
        paths += [
            p.with_name(n)
            for p in paths
            if (n := _UPLOAD_PREFIX.sub("", p.name)) not in ("", p.name)
        ]
        ends = [end for path in paths if "\0" not in str(path) for end in _ends(path)]
        for *folders, name in ends:
            names = [name] if _has_suffix(name) else [name + end for end in sorted(IMAGE_SUFFIXES)]
            for folder in self._usual_folders(file):
                for each in names:
                    if (found := self._files.find(folder, *folders, each)) and found.is_file():
                        return Path(os.path.normpath(found))
        for end in ends:
            wanted = tuple(part.lower() for part in end)
            found_all = [p for p in self._by_name[wanted[-1]] if _has_folders(p, wanted[:-1])]
            if len(found_all) > 1:
                raise LvqError(
                    f"{file}: {record.name!r} may be {found_all[0]} or {found_all[1]}; "
                    "put the right one beside that file"
                )
            if found_all:
                return found_all[0]
        return None

    def _usual_folders(self, file: Path) -> list[Path]:
        """`annotations/instances_val.json` has them in `val`; `Annotations/a` in `images/a`."""
        if file not in self._folders:
            here = file.parent
            split = file.stem.rpartition("_")[2], file.stem.partition("_")[2]
            below = [*(("images", name) for name in split), *((name,) for name in split)]
            below += [(name,) for name in _PICTURE_FOLDERS]
            places = [(root, parts) for root in (here, data_root(file)) for parts in below]
            for above in list(here.parents)[:_DEPTH]:
                if _ANNOTATION_FOLDER.fullmatch(above.name):
                    inner = here.relative_to(above).parts
                    places += [(above.parent, (name, *inner)) for name in _PICTURE_FOLDERS]
            found = (self._files.find(root, *parts) for root, parts in places)
            self._folders = {file: list(dict.fromkeys(p for p in found if p and p.is_dir()))}
        return self._folders[file]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self._nearby() if self._images is None else self._images:
            found[path.name.lower()].append(path)
            found[path.stem.lower()].append(path)
        return found

    def _nearby(self) -> Iterator[Path]:
        for folder, inside, names in os.walk(self._root):
            is_deep = len(Path(folder).relative_to(self._root).parts) >= _DEPTH
            inside[:] = [] if is_deep else sorted(name for name in inside if name[0] != ".")
            yield from (Path(folder, name) for name in sorted(names) if _has_suffix(name))


def _has_suffix(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES


def _has_folders(path: Path, folders: tuple[str, ...]) -> bool:
    return not folders or tuple(p.lower() for p in path.parent.parts[-len(folders) :]) == folders


def _ends(path: PurePosixPath) -> list[tuple[str, ...]]:
    """The whole path, and ever shorter ends of one that comes from elsewhere."""
    is_foreign = path.is_absolute() or ".." in path.parts or ":" in str(path)
    return [path.parts[n:] for n in range(len(path.parts)) if path.name and (is_foreign or not n)]
