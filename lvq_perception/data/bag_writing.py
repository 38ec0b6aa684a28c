"""Write a data set as a rosbag2 that teaches a recognizer when it is played."""

import json
import re
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from lvq_perception.data.bag_labels import GAP
from lvq_perception.data.bag_reading import COMPRESSED, IMAGE, STRING, typestore
from lvq_perception.data.dataset import Dataset, Item, Packed
from lvq_perception.data.parallel import map_ahead
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.decoding import encode_jpeg

STORAGES = {"sqlite3": StoragePlugin.SQLITE3, "mcap": StoragePlugin.MCAP}
VERSION: Literal[8] = 8  # Version 9 writes QoS in a way that Humble cannot read.
PAUSE = 2_000_000_000
FASTEST = 1000.0
LATCHED = interfaces.Qos(
    history=interfaces.QosHistory.KEEP_LAST,
    depth=1,
    reliability=interfaces.QosReliability.RELIABLE,
    durability=interfaces.QosDurability.TRANSIENT_LOCAL,
    deadline=interfaces.QosTime(0, 0),
    lifespan=interfaces.QosTime(0, 0),
    liveliness=interfaces.QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=interfaces.QosTime(0, 0),
    avoid_ros_namespace_conventions=False,
)


def write_bag(
    dataset: Dataset,
    out: Path | str,
    *,
    storage: str = "sqlite3",
    compressed: bool = False,
    rate: float = 10.0,
    taught: Collection[int] | None = None,
    progress: Progress = silent,
) -> None:
    """Write the frames approach by approach, each approach followed by its label and a pause.

    `taught` holds the `Item.approach` numbers whose labels are sent; by default all are. Stamps
    start at the present, so that a node does not take one bag's labels for repeats of another's.
    """
    out = Path(out).expanduser()
    if out.exists() or out.is_symlink():
        raise LvqError(f"{out} exists; name a new folder for the bag")
    if storage not in STORAGES:
        raise LvqError(f"there is no storage {storage!r}; use {' or '.join(STORAGES)}")
    # rosbags puts the path in a URI as it is, so SQLite would write some other file.
    if storage == "sqlite3" and (odd := re.search(r"[#?]|%[0-9a-fA-F]{2}", str(out.absolute()))):
        raise LvqError(f"{out}: a sqlite3 bag cannot have {odd[0]!r} in its path; rename it")
    if not 1 / GAP < rate <= FASTEST:
        raise LvqError(
            f"{rate:g} frames a second is out of range; give more than {1 / GAP:g}, so that an "
            f"approach stays whole, and at most {FASTEST:g}"
        )
    if compressed and not dataset.has_images:
        raise LvqError(f"{dataset.name} holds vectors, not images; leave out --compressed")
    if not dataset.items:
        raise LvqError(f"{dataset.name} has no frames to write; select some")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-bag-", dir=out.parent) as scratch:
        draft = Path(scratch, out.name)
        try:
            with Writer(draft, version=VERSION, storage_plugin=STORAGES[storage]) as writer:
                _record(writer, dataset, compressed, round(1e9 / rate), taught, progress)
        except Exception as error:
            if type(error).__module__ not in ("apsw", "sqlite3"):  # It depends on rosbags' version.
                raise
            raise LvqError(f"{out} cannot be written ({error}); check the disk's room") from None
        draft.rename(out)


def _record(
    writer: Writer,
    dataset: Dataset,
    compressed: bool,
    period: int,
    taught: Collection[int] | None,
    progress: Progress,
) -> None:
    store = typestore()

    def send(connection: interfaces.Connection, at: int, **fields: Any) -> None:
        message = store.types[connection.msgtype](**fields)
        writer.write(connection, at, store.serialize_cdr(message, connection.msgtype))

    def encode(job: tuple[Item, Packed]) -> dict[str, Any]:
        box, frame = job[0].box, job[1].decode()
        return _fields(box.cut(frame) if box else frame, compressed)

    topic = "/image/compressed" if compressed else "/image" if dataset.has_images else "/features"
    camera = writer.add_connection(topic, COMPRESSED if compressed else IMAGE, typestore=store)
    teach = writer.add_connection("/recognizer/teach", STRING, typestore=store)
    now = time.time_ns()
    if dataset.backbone is not None:
        info = writer.add_connection(
            f"{topic}/info", STRING, typestore=store, offered_qos_profiles=[LATCHED]
        )
        send(info, now - period, data=json.dumps({"identity": dataset.backbone}))

    ordered = dataset.select(index for approach in dataset.approaches() for index in approach)
    items, first = ordered.items, now
    jobs = zip(items, ordered.packed(), strict=True)
    frames = progress(map_ahead(encode, jobs), "Writing the bag", len(items))
    for index, fields in enumerate(frames):
        stamp = store.types["builtin_interfaces/msg/Time"](*divmod(now, 10**9))
        send(camera, now, header=store.types["std_msgs/msg/Header"](stamp, "camera"), **fields)
        item = items[index]
        if index + 1 < len(items) and items[index + 1].approach == item.approach:
            now += period
            continue
        if item.label is not None and (taught is None or item.approach in taught):
            start, end = (first - period / 4) / 1e9, (now + period / 4) / 1e9
            lesson = {"label": item.label, "from": start, "to": end}
            send(teach, now + period // 2, data=json.dumps(lesson))
        first = now = now + PAUSE


def _fields(frame: NDArray[Any], compressed: bool) -> dict[str, Any]:
    """An Image or a CompressedImage without its header."""
    if compressed:
        jpeg = np.frombuffer(encode_jpeg(frame, quality=95), np.uint8)
        return {"format": "bgr8; jpeg compressed bgr8", "data": jpeg}
    is_vector = frame.ndim == 1
    rows = frame.astype("<f4")[None] if is_vector else np.ascontiguousarray(frame)
    return {
        "height": rows.shape[0],
        "width": rows.shape[1],
        "encoding": "32FC1" if is_vector else "bgr8",
        "is_bigendian": 0,
        "step": rows[0].nbytes,
        "data": rows.reshape(-1).view(np.uint8),
    }
