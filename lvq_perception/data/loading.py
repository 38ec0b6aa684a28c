"""Tell what kind of data a path holds, and load it."""

from pathlib import Path

from lvq_perception.data.boxes import labelled_items, whole_pictures
from lvq_perception.data.dataset import Dataset, Item
from lvq_perception.data.folders import (
    ARCHIVE_SUFFIXES,
    BAG_SUFFIXES,
    Contents,
    contents_of,
    entries,
    is_image,
    is_video,
    some_names,
)
from lvq_perception.data.formats.locating import PictureFinder, data_root
from lvq_perception.data.formats.reading import read_annotations
from lvq_perception.data.formats.recognition import FORMATS, format_of
from lvq_perception.data.formats.yolo import YAML_SUFFIXES, read_yolo, yolo_root
from lvq_perception.data.image_files import image_reader
from lvq_perception.data.layouts import Annotated, load_folder
from lvq_perception.data.npz import load_npz
from lvq_perception.data.tables import load_pair, load_table
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.util.text_files import read_json

TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".npz"}
KINDS = "a folder of images or videos, a labelling tool's export, a video, a table or a bag"
CURES = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers", ".parquet"), "save it as CSV"),
    **dict.fromkeys(ARCHIVE_SUFFIXES, "unpack it"),
    **dict.fromkeys((".npy", ".pkl", ".mat"), "save it with numpy.savez(path, X=vectors)"),
    ".active": "finish it with `rosbag reindex` and `rosbag fix`",
}


def load_dataset(
    path: Path | str, topic: str | None = None, *, progress: Progress = silent, labels: bool = True
) -> Dataset:
    """Any kind of DATA. `topic` picks a bag's frames. Annotated pictures give one item a box.

    A folder with annotations or media that would go unread is refused, unless the caller has no
    use for its `labels`.
    """
    found = _load(Path(path).expanduser(), topic, progress, labels)
    return found if isinstance(found, Dataset) else labelled_items(Path(path), *found)


def load_frames(
    path: Path | str, topic: str | None = None, *, progress: Progress = silent
) -> Dataset:
    """As `load_dataset` without labels, but each annotated picture once, with `Item.objects`."""
    found = _load(Path(path).expanduser(), topic, progress, False)
    return found if isinstance(found, Dataset) else whole_pictures(Path(path), *found)


def _load(path: Path, topic: str | None, progress: Progress, labels: bool) -> Dataset | Annotated:
    if not path.exists():
        raise LvqError(f"{path} does not exist; name {KINDS}")
    if path.name == "metadata.yaml":
        path = path.parent
    if _is_bag(path):
        from lvq_perception.data.bag_loading import load_bag  # rosbags is slow to import.

        return load_bag(path, topic, progress)
    if path.is_dir():
        found = contents_of(path)
        files = {file: kind for file in found.others if (kind := format_of(file))}
        if not files and not found.images and (source := _only_source(path, found)):
            return _load(source, topic, progress, labels)
    if topic is not None:
        raise LvqError(f"{path} is no bag, so it has no topic {topic}; leave the topic out")
    if path.is_dir():
        return load_folder(path, found, files, progress, labels)
    return _load_file(path, progress)


def _is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.name.removesuffix(".zstd").endswith(tuple(BAG_SUFFIXES))
    if not any(
        file.name.removesuffix(".zstd").endswith((".db3", ".mcap")) for file in entries(path)
    ):
        return False
    return (path / "metadata.yaml").exists() or not _holds_more_than_a_bag(path)


def _holds_more_than_a_bag(folder: Path) -> bool:
    suffixes = {path.suffix.lower() for path in entries(folder)}
    return bool(suffixes & {*TABLE_SUFFIXES, ".bag"} or contents_of(folder).images)


def _only_source(folder: Path, found: Contents) -> Path | None:
    """The one data file in a folder without images. None if videos lie in folders of their own."""
    if any(video.parent != folder for video in found.videos):
        return None
    files = [path for path in entries(folder) if path.is_file()]
    sources = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES | BAG_SUFFIXES]
    sources += found.media
    if not sources and found.unreadable:
        first, cure = next(iter(found.unreadable.items()))
        raise LvqError(
            f"{folder} holds only files that are not read from it, such as {first}; {cure}"
        )
    if not sources:
        raise LvqError(
            f"{folder} holds no images, video, table or bag; "
            "name a folder of label/approach/frame.jpg, or a file"
        )
    if len(sources) > 1:
        names = some_names(sources, folder)
        raise LvqError(f"{folder} holds {len(sources)} data files ({names}); name one of them")
    return sources[0]


def _load_file(path: Path, progress: Progress) -> Dataset | Annotated:
    suffix = path.suffix.lower()
    if is_image(path):
        return Dataset(str(path), [Item(str(path), None, 0)], image_reader([path]), True)
    if is_video(path):
        from lvq_perception.data.video import load_video  # PyAV is an extra.

        return load_video(path, progress)
    if kind := format_of(path):
        finder = PictureFinder(data_root(path))
        return Annotated(read_annotations(path, {path: kind}, finder, progress), kind.name)
    if suffix in (".json", ".xml"):
        if suffix == ".json":
            read_json(path)  # Says where it is broken, if it is.
        raise LvqError(
            f"{path} is not COCO JSON, nor in another format that is read; "
            f"export {FORMATS}, or if it is a table save it as CSV"
        )
    if suffix in YAML_SUFFIXES:
        root = yolo_root(path)
        if pictures := read_yolo(root, contents_of(root).images, progress, path)[0]:
            return Annotated(pictures, "YOLO")
        raise LvqError(f"{root} has no `images` with `labels`; put {path.name} beside those two")
    if suffix in CURES:
        raise LvqError(f"{path}: a {suffix} file cannot be read; {CURES[suffix]}")
    if suffix == ".npz":
        return load_npz(path)
    if suffix in (".data", ".labels"):
        data, labels = path.with_suffix(".data"), path.with_suffix(".labels")
        if data.exists() and labels.exists():
            return load_pair(data, labels)
        if suffix == ".labels":
            raise LvqError(f"{path} holds labels only; put {data.name} beside it")
    return load_table(path)
