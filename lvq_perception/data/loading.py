"""Tell what kind of data a path holds, and load it."""

from pathlib import Path

from lvq_perception.data.boxes import Picture, box_by_box, whole_pictures
from lvq_perception.data.coco import find_coco, read_coco
from lvq_perception.data.dataset import Dataset
from lvq_perception.data.folders import (
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    entries,
    find_images,
    find_videos,
    load_images,
)
from lvq_perception.data.npz import load_npz
from lvq_perception.data.tables import load_pair, load_table
from lvq_perception.data.yolo import YAML_SUFFIXES, read_yolo, yolo_root
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent

BAG_SUFFIXES = {".bag", ".db3", ".mcap"}
TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".npz"}
KINDS = "an image folder, a video, COCO JSON, a YOLO folder, a table or a bag"
CURES = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers", ".parquet"), "save it as CSV"),
    **dict.fromkeys((".zip", ".gz", ".tgz", ".tar", ".xz", ".bz2", ".7z"), "unpack it"),
    **dict.fromkeys((".heic", ".heif"), "convert it to JPEG files"),
    **dict.fromkeys((".npy", ".pkl", ".mat"), "save it with numpy.savez(path, X=vectors)"),
    ".active": "finish it with `rosbag reindex` and `rosbag fix`",
}


def load_dataset(
    path: Path | str, topic: str | None = None, *, progress: Progress = silent
) -> Dataset:
    """Any kind of DATA. `topic` picks a bag's frames. COCO and YOLO give one item a box."""
    found = _load(Path(path).expanduser(), topic, progress)
    return found if isinstance(found, Dataset) else box_by_box(whole_pictures(Path(path), found))


def load_frames(
    path: Path | str, topic: str | None = None, *, progress: Progress = silent
) -> Dataset:
    """As `load_dataset`, but COCO and YOLO give each picture once, with its `Item.objects`."""
    found = _load(Path(path).expanduser(), topic, progress)
    return found if isinstance(found, Dataset) else whole_pictures(Path(path), found)


def _load(path: Path, topic: str | None, progress: Progress) -> Dataset | list[Picture]:
    if not path.exists():
        raise LvqError(f"{path} does not exist; name {KINDS}")
    if path.name == "metadata.yaml":
        path = path.parent
    if _is_bag(path):
        from lvq_perception.data.bag_loading import load_bag  # rosbags is slow to import.

        return load_bag(path, topic, progress)
    coco = find_coco(path) if path.is_dir() else []
    images = find_images(path) if path.is_dir() and not coco else []
    if path.is_dir() and not (coco or images) and (source := _only_source(path)):
        return _load(source, topic, progress)
    if topic is not None:
        raise LvqError(f"{path} is no bag, so it has no topic {topic}; leave the topic out")
    if coco:
        return read_coco(coco, progress)
    if images:
        return read_yolo(path, images, progress) or load_images(path, images)
    if path.is_dir():
        from lvq_perception.data.video import load_clips  # So is PyAV.

        return load_clips(path, find_videos(path), progress)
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
    return bool(suffixes & {*TABLE_SUFFIXES, ".bag"} or find_images(folder))


def _only_source(folder: Path) -> Path | None:
    """The one data file in a folder without images. None if it is a folder of `label/video`."""
    files = [path for path in entries(folder) if path.is_file()]
    sources = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES | BAG_SUFFIXES]
    sources = sources or [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    if not sources and find_videos(folder):
        return None
    if not sources:
        raise LvqError(
            f"{folder} holds no images, video, table or bag; "
            "name a folder of label/approach/frame.jpg, or a file"
        )
    if len(sources) > 1:
        names = ", ".join(path.name for path in sources[:10])
        raise LvqError(f"{folder} holds {len(sources)} data files ({names}); name one of them")
    return sources[0]


def _load_file(path: Path, progress: Progress) -> Dataset | list[Picture]:
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        from lvq_perception.data.video import load_video

        return load_video(path, progress)
    if suffix == ".json":
        return read_coco([path], progress)
    if suffix in YAML_SUFFIXES:
        root = yolo_root(path)
        if pictures := read_yolo(root, find_images(root), progress, path):
            return pictures
        raise LvqError(f"{root} has no `images` with `labels`; put {path.name} beside those two")
    if suffix in IMAGE_SUFFIXES:
        return load_images(path, [path])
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
