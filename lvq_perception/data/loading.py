"""Tell what kind of data a path holds, and load it."""

from pathlib import Path

from lvq_perception.data.dataset import Dataset
from lvq_perception.data.folders import IMAGE_SUFFIXES, entries, find_images, load_images
from lvq_perception.data.npz import load_npz
from lvq_perception.data.tables import load_pair, load_table
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent

BAG_SUFFIXES = {".bag", ".db3", ".mcap"}
TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".npz"}
CURES = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".json"), "save it as CSV"),
    **dict.fromkeys((".zip", ".gz", ".tgz", ".tar", ".xz", ".bz2", ".7z"), "unpack it"),
    **dict.fromkeys((".mp4", ".mov", ".avi", ".mkv", ".heic", ".heif"), "convert it to JPEG files"),
    **dict.fromkeys((".npy", ".pkl", ".mat"), "save it with numpy.savez(path, X=vectors)"),
    ".active": "finish it with `rosbag reindex` and `rosbag fix`",
    ".zstd": "name the bag's folder",
}


def load_dataset(
    path: Path | str, topic: str | None = None, *, progress: Progress = silent
) -> Dataset:
    """An image or a folder of images, a table, or a bag. `topic` picks a bag's frames."""
    path = Path(path).expanduser()
    if not path.exists():
        raise LvqError(f"{path} does not exist; name an image folder, a table or a bag")
    if path.name == "metadata.yaml":
        path = path.parent
    if _is_bag(path):
        from lvq_perception.data.bag_loading import load_bag  # rosbags is slow to import.

        return load_bag(path, topic, progress)
    if path.is_dir() and not (images := find_images(path)):
        return load_dataset(_only_source(path), topic, progress=progress)
    if topic is not None:
        raise LvqError(f"{path} is no bag, so it has no topic {topic}; leave the topic out")
    return load_images(path, images) if path.is_dir() else _load_file(path)


def _is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix in BAG_SUFFIXES
    stored = any(BAG_SUFFIXES.intersection(file.suffixes) for file in path.iterdir())
    return stored and (path / "metadata.yaml").exists()


def _only_source(folder: Path) -> Path:
    suffixes = TABLE_SUFFIXES | BAG_SUFFIXES
    sources = [p for p in entries(folder) if p.is_file() and p.suffix.lower() in suffixes]
    if not sources:
        raise LvqError(
            f"{folder} holds no images, table or bag; "
            "name a folder of label/approach/frame.jpg, or a file"
        )
    if len(sources) > 1:
        names = ", ".join(path.name for path in sources[:10])
        raise LvqError(f"{folder} holds {len(sources)} data files ({names}); name one of them")
    return sources[0]


def _load_file(path: Path) -> Dataset:
    suffix = path.suffix.lower()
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
