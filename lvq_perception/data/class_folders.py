"""Pictures and videos that are labelled by their folders: `[split/]label/[approach/]file`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from lvq_perception.data.dataset import Dataset, ItemList, Packed
from lvq_perception.data.folder_labels import read_folder_labels
from lvq_perception.data.folders import Contents
from lvq_perception.data.image_files import read_packed
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress

_SPLIT_WORDS = {
    *("train", "training", "trainval", "val", "valid", "validation", "test", "testing"),
    *("dev", "eval", "evaluation", "holdout"),
}
_CONTAINER_WORDS = {
    *("image", "images", "img", "imgs", "jpegimages", "pngimages", "photo", "photos", "pictures"),
    *("pics", "frames", "video", "videos", "clips", "media", "dcim", "data", "dataset", "export"),
    *("default", "files", "upload", "uploads"),
}
_FILLER_WORDS = {"set", "split", "obj", "raw", "all", "my"}
_UNLABELLED = {"unlabeled", "unlabelled", "no_label"}  # Roboflow's and CVAT's.


def load_class_folders(root: Path, found: Contents, progress: Progress, labels: bool) -> Dataset:
    """Each picture and each frame of a video. Without the need for `labels`, any layout will do."""
    folders = {path: path.relative_to(root).parts[:-1] for path in found.media}
    named = cache(lambda parts: read_folder_labels(root.joinpath(*parts)))
    try:
        places = _class_depths(root, (), set(folders.values()))
    except LvqError:
        if labels:
            raise
        places = {parts: len(parts) for parts in folders.values()}
    items, sources = ItemList(), list[tuple[Path, int | None]]()
    declared = False
    for path, parts in folders.items():
        inner = parts[places[parts] :]
        label = inner[0] if inner else None
        names = named(parts[: places[parts]])
        if label in names or (label or "").lower() in _UNLABELLED:
            label = names.get(label or "")
            declared |= label is None
        approach = parts if len(inner) == 2 and not _is_split(inner[1], parts, places) else None
        if path in found.videos:
            from lvq_perception.data.video import frame_times  # PyAV is an extra.

            for number, stamp in enumerate(frame_times(path, progress)):
                items.add(f"{path}#{number}", label, approach or path, str(path), float(stamp))
                sources.append((path, number))
        else:
            items.add(str(path), label, approach, str(path))
            sources.append((path, None))

    def read(wanted: Sequence[int]) -> Iterator[Packed]:
        for path, group in groupby((sources[index] for index in wanted), lambda each: each[0]):
            if path in found.videos:
                from lvq_perception.data.video import read_frames

                yield from read_frames(path, [number or 0 for _, number in group])
            else:
                yield from (read_packed(path) for _ in group)

    wrappers = list(dict.fromkeys("/".join(p[: places[p]]) for p in folders.values() if places[p]))
    is_sorted = all(parts[places[parts] :] for parts in folders.values())
    layout = "class folders" if any(item.label for item in items.items) else "loose files"
    layout += f" in {', '.join(wrappers)}" if wrappers else ""
    return Dataset(
        str(root), items.items, read, True, layout=layout, partly_labelled=declared and is_sorted
    )


def _class_depths(
    root: Path, above: tuple[str, ...], folders: set[tuple[str, ...]]
) -> dict[tuple[str, ...], int]:
    """For each folder of files below `above`, how many of its leading names are no classes."""
    depth, here = len(above), root.joinpath(*above)
    named = read_folder_labels(here)
    names = sorted({parts[depth] for parts in folders if len(parts) > depth})
    wrappers = [name for name in names if name not in named and is_wrapper(name)]
    splits = {word for name in names for word in _words(name) & _SPLIT_WORDS}
    if not named and len(splits) > 1 and all(_words(name) & _SPLIT_WORDS for name in names):
        wrappers = names  # As in `seg_train` and `seg_test`.
    wrappers = wrappers or _splits_among([name for name in names if name not in named])
    if wrappers and len(wrappers) == len(names):
        depths = {parts: depth for parts in folders if len(parts) == depth}
        for name in names:
            inside = (*above, name)
            below = {parts for parts in folders if parts[: depth + 1] == inside}
            depths |= _class_depths(root, inside, below)
        return depths
    if wrappers and not _is_a_toy_train(wrappers, {parts[depth:] for parts in folders}):
        other = next(name for name in names if name not in wrappers)
        raise LvqError(
            f"{here} holds the folder {wrappers[0]!r}, which is no name of a class, beside "
            f"{other!r}; name one of its folders, or rename or move that one"
        )
    if deep := [parts for parts in folders if len(parts) > depth + 2]:
        raise LvqError(
            f"{root.joinpath(*min(deep))} lies deeper than label/approach/frame; "
            "name the folder that holds one folder for each label"
        )
    return dict.fromkeys(folders, depth)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", name.lower()))


def _splits_among(names: list[str]) -> list[str]:
    """Names that differ only in their split, as `crops_train` and `crops_test` do."""
    splits = defaultdict[frozenset[str], dict[frozenset[str], str]](dict)
    for name in names:
        if own := _words(name) & _SPLIT_WORDS:
            splits[frozenset(_words(name) - own)][frozenset(own)] = name
    return [name for alike in splits.values() if len(alike) > 1 for name in alike.values()]


def is_wrapper(name: str) -> bool:
    """Whether a name says how files are stored, as `train2017` and `obj_train_data` do."""
    words = _words(name) - _FILLER_WORDS
    return bool(words) and words <= _SPLIT_WORDS | _CONTAINER_WORDS


def _is_a_toy_train(wrappers: list[str], folders: set[tuple[str, ...]]) -> bool:
    """`train` is a class among others, unless it holds folders of the names that they have."""
    if [name.lower() for name in wrappers] != ["train"]:
        return False
    own = {parts[1] for parts in folders if len(parts) > 1 and parts[0] in wrappers}
    theirs = {name for parts in folders if parts and parts[0] not in wrappers for name in parts}
    return not any(name.isalpha() and len(name) > 1 for name in own & theirs)


def _is_split(name: str, parts: tuple[str, ...], folders: dict[tuple[str, ...], int]) -> bool:
    """`rake/train` beside `rake/test` is no approach."""
    if name.lower() not in _SPLIT_WORDS:
        return False
    beside = [other[-1].lower() for other in folders if other and other[:-1] == parts[:-1]]
    return len(beside) > 1 and set(beside) <= _SPLIT_WORDS
