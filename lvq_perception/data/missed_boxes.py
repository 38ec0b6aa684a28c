"""Labelled boxes that the detector does not find, as corrections for it."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from lvq_perception.data.dataset import Dataset
from lvq_perception.util.arrays import Floats

if TYPE_CHECKING:
    from lvq_perception.vision.detector import Detector

FOUND_IOU = 0.3
MIN_SIDE_SHARE = 0.08
"""Of the picture's longer side. A smaller box would teach the detector the ground around it."""


def corrections_for(dataset: Dataset, detector: "Detector") -> Iterator[Floats | None]:
    """For each item, all of which have a box, the correction that it calls for, if any."""
    pairs = zip(dataset.items, dataset.frames(), strict=True)
    for _, same_picture in groupby(pairs, lambda pair: pair[0].name):
        found = None
        for item, pixels in same_picture:
            box = item.box
            assert box is not None
            if box.width * box.height < (MIN_SIDE_SHARE * max(pixels.shape)) ** 2:
                yield None
                continue
            found = detector.detect(pixels) if found is None else found
            is_found = any(box.iou(each.box) >= FOUND_IOU for each in found)
            yield None if is_found else detector.missed(pixels, box)
