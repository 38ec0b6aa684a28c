"""From a data set to vectors, with decoding beside inference and nothing computed twice."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from lvq_perception.data.dataset import Dataset, Item, Packed
from lvq_perception.data.feature_cache import Entry, FeatureCache
from lvq_perception.data.parallel import map_ahead
from lvq_perception.types import Detection
from lvq_perception.util.arrays import Bools, Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.util.progress import Progress, silent
from lvq_perception.vision.crop import Box, Crop
from lvq_perception.vision.extractor import Extractor, picture_of

_LARGE_FILE = 8 * 2**20


@dataclass(frozen=True)
class Embedded:
    """One row for each item. Where the crop found no object, `found` is False and the row is 0."""

    vectors: Floats
    found: Bools
    boxes: list[Box | None]
    pictures: list[bytes | None]


def embed(
    dataset: Dataset,
    extractor: Extractor | None,
    *,
    pictures: bool = False,
    progress: Progress = silent,
) -> Embedded:
    """The (n, d) float32 vectors of a data set, and if asked a small JPEG of each crop.

    An item with a `box` is cut out by it, whatever the crop. Ready vectors need no extractor,
    and have neither boxes nor pictures.
    """
    count = len(dataset.items)
    if not dataset.has_images:
        rows = list(progress(dataset.frames(), "Reading vectors", count))
        vectors = np.array(rows, np.float32) if rows else np.zeros((0, 0), np.float32)
        return Embedded(vectors, np.ones(count, bool), [None] * count, [None] * count)
    if extractor is None:
        raise LvqError(f"{dataset.name} holds images, which need a backbone; name one")
    vectors = np.zeros((count, extractor.backbone.dimension), np.float32)
    result = Embedded(vectors, np.zeros(count, bool), [None] * count, [None] * count)
    with closing(FeatureCache(extractor.backbone.identity, str(extractor.crop))) as cache:
        entries = _entries(dataset, extractor, cache, pictures)
        for index, entry in enumerate(progress(entries, "Extracting features", count)):
            if entry.vector is not None:
                result.vectors[index] = entry.vector
                result.found[index] = True
                result.boxes[index] = entry.box
                result.pictures[index] = entry.picture if pictures else None
    return result


def _entries(
    dataset: Dataset, extractor: Extractor, cache: FeatureCache, pictures: bool
) -> Iterator[Entry]:
    def look_up(item: Item, frame: Packed) -> tuple[bytes | None, Entry | Packed]:
        if extractor.detector is not None and item.box is None:
            return None, frame  # What the detector finds changes with each correction.
        key = cache.key(frame, item.box)
        entry = cache.get(key)
        if entry is None or (pictures and entry.vector is not None and entry.picture is None):
            return key, frame
        return key, entry

    def decode(job: tuple[bytes | None, Entry | Packed]) -> tuple[bytes | None, Entry | Pixels]:
        key, value = job
        return key, value.decode() if isinstance(value, Packed) else value

    def is_large(job: tuple[bytes | None, Entry | Packed]) -> bool:
        return isinstance(job[1], Packed) and len(job[1].content[-1]) > _LARGE_FILE

    jobs = map_ahead(decode, map(look_up, dataset.items, dataset.packed()), is_large)
    for item, (key, value) in zip(dataset.items, jobs, strict=True):
        if not isinstance(value, Entry):
            value = _extract(extractor, value, item.box, pictures)
            if key is not None:
                cache.put(key, value)
        yield value


def _extract(extractor: Extractor, pixels: Pixels, box: Box | None, pictures: bool) -> Entry:
    """A labelled box is shown to the backbone as the detector's boxes are, if there is one."""
    if box is None:
        found = extractor.extract(pixels)
    elif extractor.detector is not None:
        found = [extractor.embed(pixels, Detection(None, box))]
    else:
        found = Extractor(extractor.backbone, Crop(box)).extract(pixels)
    for main in found[:1]:
        return Entry(main.vector, main.box, picture_of(main.crop) if pictures else None)
    return Entry()
