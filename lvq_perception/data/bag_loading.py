"""A bag as a data set. One pass finds the frames; they are read again when they are needed."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lvq_perception.data.bag_labels import assign
from lvq_perception.data.bag_reading import Bag, Record, is_vector, open_bag, pack
from lvq_perception.data.dataset import Dataset, Item, ItemList, LabelledBox, Packed
from lvq_perception.data.parallel import map_ahead
from lvq_perception.json_codec.requests import TeachRequest, parse_teach
from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress
from lvq_perception.vision.compressed_format import lost_colour

log = logging.getLogger(__name__)

SAME_STAMP_SECONDS = 1e-3
LONGEST_SKIP = 16
"""Over more frames than this, seeking is quicker than reading on."""


class _Frame(NamedTuple):
    number: int
    address: tuple[int, int]  # Its time of recording, and its rank among the frames of that time.
    stamp: float
    length: int | None  # Of a vector.
    camera: str  # The header's `frame_id`.
    whole: Box  # Empty for a vector.


def load_bag(path: Path, topic: str | None, progress: Progress) -> Dataset:
    """The bag's sound frames, with the labels that were sent while it was recorded."""
    with open_bag(path, topic) as bag:
        frames = _of_one_camera(bag, _sound_frames(bag, progress))
        sent = _requests(bag)
        _warn_of_lost_colour(bag, frames[0])
        has_images = frames[0].length is None
        backbone = None if has_images else _backbone(bag)
    requests = [(time, request) for time, request in sent if request.box is None]
    approaches, lessons = assign(
        np.array([frame.stamp for frame in frames]),
        np.array([frame.address[0] for frame in frames]),
        requests,
    )
    found = ItemList()
    for frame, approach, lesson in zip(frames, approaches, lessons, strict=True):
        label = requests[lesson][1].label if lesson >= 0 else None
        found.add(frame.number, label, int(approach), f"{path}, frame {frame.number}", frame.stamp)
    items = _with_boxes(path, found, frames, [each for each in sent if each[1].box is not None])
    read = partial(_read, path, bag.topic, frames)
    return Dataset(
        str(path), items, read, has_images, is_stream=True, backbone=backbone, layout="a bag"
    )


def _with_boxes(
    path: Path, found: ItemList, frames: list[_Frame], requests: list[tuple[int, TeachRequest]]
) -> list[Item]:
    """The frames' items, with what was boxed in each. Every box is an approach of its own."""
    items, lost = list(found.items), 0
    stamps = np.array([frame.stamp for frame in frames])
    for time, request in requests:
        assert request.stamp is not None and request.box is not None
        # A looped recording has the same stamp in every lap.
        fitting = np.flatnonzero(np.abs(stamps - request.stamp) < SAME_STAMP_SECONDS)
        row = min(fitting, key=lambda n: abs(frames[n].address[0] - time), default=None)
        whole = Box(0, 0, 0, 0) if row is None else frames[row].whole
        box = request.box.clipped(whole)
        if row is None or not box or request.box.share_inside(whole) < limits.BOX_SHARE_INSIDE:
            lost += 1
            continue
        found.add(frames[row].number, request.label, ("box", len(found.items)), str(path))
        boxed = LabelledBox(found.items[-1].label or "", box, found.items[-1].approach)
        others = (each for each in items[row].objects if each.box != box)
        items[row] = replace(items[row], objects=(*others, boxed))
    if lost:
        log.warning("%s: skipped %d labelled boxes that lie mostly outside its frames", path, lost)
    return items


def _addressed(bag: Bag, start: int | None = None) -> Iterator[tuple[tuple[int, int], Record]]:
    seen: Counter[int] = Counter()
    for record in bag.records([bag.topic], start):
        yield (record.time, seen[record.time]), record
        seen[record.time] += 1


def _inspect(entry: tuple[int, tuple[tuple[int, int], Record]]) -> _Frame | str:
    number, (address, record) = entry
    try:
        message = record.message()
        decoded = pack(message).decode()
    except LvqError as error:
        return f"frame {number}: {error}"
    stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    length = len(decoded) if is_vector(message) else None
    whole = Box(0, 0, 0, 0) if length else Box(0, 0, decoded.shape[1], decoded.shape[0])
    return _Frame(number, address, stamp, length, message.header.frame_id, whole)


def _sound_frames(bag: Bag, progress: Progress) -> list[_Frame]:
    inspected = map_ahead(_inspect, enumerate(_addressed(bag)))
    results = list(progress(inspected, "Checking the bag", bag.frame_count))
    frames = [result for result in results if isinstance(result, _Frame)]
    faults = [result for result in results if isinstance(result, str)]
    if not frames:
        cause = faults[0] if faults else "its index lists frames that are not in the file"
        raise LvqError(f"{bag.path} has no usable frame on {bag.topic}: {cause}")
    length = Counter(frame.length for frame in frames).most_common(1)[0][0]
    faults += [
        f"frame {frame.number}: its kind or length differs from the other frames"
        for frame in frames
        if frame.length != length
    ]
    if faults:
        log.warning(
            "%s: skipped %d of %d frames (%s)", bag.path, len(faults), len(results), faults[0]
        )
    return [frame for frame in frames if frame.length == length]


def _of_one_camera(bag: Bag, frames: list[_Frame]) -> list[_Frame]:
    """If cameras take turns on the topic, the first one's frames.

    A `frame_id` that never comes back is no second camera: some drivers put a counter in it.
    """
    turns = [camera for camera, _ in groupby(frame.camera for frame in frames)]
    if len(turns) == len(set(turns)):
        return frames
    kept = [frame for frame in frames if frame.camera == turns[0]]
    log.warning(
        "%s: several cameras share %s, so only the %d frames of %r are read, and not those of %r",
        *(bag.path, bag.topic, len(kept), *turns[:2]),
    )
    return kept


def _warn_of_lost_colour(bag: Bag, first: _Frame) -> None:
    record = next(record for address, record in _addressed(bag) if address == first.address)
    if cause := lost_colour(getattr(record.message(), "format", "")):
        log.warning("%s: %s", bag.path, cause)


def _requests(bag: Bag) -> list[tuple[int, TeachRequest]]:
    requests, faults = [], []
    for record in bag.records(bag.teach_topics):
        try:
            request = parse_teach(record.message().data)
            if request.start is None and request.approach is not None:
                raise LvqError('only the node knows its approach numbers; send "from" and "to"')
            requests.append((record.time, request))
        except LvqError as error:
            faults.append(error)
    if faults:
        log.warning("%s: skipped %d teach messages (%s)", bag.path, len(faults), faults[0])
    return requests


def _backbone(bag: Bag) -> str | None:
    try:
        infos = [json.loads(record.message().data) for record in bag.records([bag.info_topic])]
        identities = {str(info["identity"]) for info in infos}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise LvqError(
            f"{bag.path}: {bag.info_topic} does not name a backbone; record it from feature_node"
        ) from None
    if len(identities) > 1:
        raise LvqError(
            f"{bag.path} mixes vectors of the backbones {', '.join(sorted(identities))}; "
            "record one bag for each"
        )
    return identities.pop() if identities else None


def _read(path: Path, topic: str, frames: list[_Frame], wanted: Sequence[int]) -> Iterator[Packed]:
    with open_bag(path, topic) as bag:
        last = None
        for frame in (frames[index] for index in wanted):
            if not (
                last
                and frame.number > last.number
                and (bag.is_video or frame.number - last.number <= LONGEST_SKIP)
                and (bag.is_video or frame.address > last.address)
            ):
                # A little early: some versions of rosbags miss the last message of an MCAP chunk.
                records = _addressed(bag, frame.address[0] - 1)
            record = next((r for address, r in records if address == frame.address), None)
            if record is None:
                raise LvqError(f"{path} changed while it was read; try again when it is complete")
            yield pack(record.message())
            last = frame
