"""A frame to its detections: the crop or the detector, then the backbone."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from lvq_perception.settings import Runtime
from lvq_perception.types import Box, Detection
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import DEFAULT_BACKBONE, Backbone, load_backbone
from lvq_perception.vision.bodies import join_bodies
from lvq_perception.vision.corrections import Correction
from lvq_perception.vision.crop import OBJECTS, Crop
from lvq_perception.vision.decoding import encode_jpeg
from lvq_perception.vision.false_boxes import FalseBoxes
from lvq_perception.vision.living import shipped_readout
from lvq_perception.vision.raw import check_size
from lvq_perception.vision.resizing import resize

if TYPE_CHECKING:
    from lvq_perception.vision.detector import Detector

log = logging.getLogger(__name__)
PICTURE_SIDE = 224
_MARGIN = 0.06
"""Of a box's longer side, that the backbone sees around it."""
_EDGE = 0.01
"""Of the view's size: a box that comes this near to its edge is cut."""


class Extractor:
    """Looks at each frame on its own. Safe to call from several threads."""

    def __init__(self, backbone: Backbone, crop: Crop, runtime: Runtime | None = None) -> None:
        self.backbone, self.crop = backbone, crop
        self.detector: Detector | None = None
        self._corrected: set[int] = set()
        self._runtime = runtime or Runtime()
        self._false_boxes = FalseBoxes(self._detail_backbone)
        self._judge = backbone if backbone.identity == DEFAULT_BACKBONE else None
        """The backbone whose vectors tell what is living."""
        if crop.rule == OBJECTS:
            from lvq_perception.vision import detector, drivable

            self.detector = detector.Detector(**vars(self._runtime))
            self.site = drivable.Site()
            """What it was taught about the ground. Only with a detector."""
            try:
                self._judge = self._detail_backbone()
            except LvqError as error:
                log.error("nothing is harmless, since living things cannot be told: %s", error)

    def extract(self, pixels: Pixels, region: Box | None = None) -> list[Detection]:
        """The frame's objects, the main one first. The backbone runs once for each."""
        view = view_of(pixels, region)
        if self.detector is not None:
            found, embed = [], cache(lambda box: self.embed(pixels, Detection(None, box)))
            boxes = self.detector.detect(pixels, view)
            for box, score, patches, suspects, _ in join_bodies(
                boxes, lambda b: bool(embed(b).living)
            ):
                cut = any(cut_sides(box, view))
                seen = replace(embed(box), score=score, cut=cut, patches=patches)
                found.append(self.compared(seen, suspects))
            return sorted(main_first(found), key=lambda each: each.looks_false)
        if (main := self.crop.find(pixels, view)) is None:
            return []
        cut, inside = (
            self.crop.rule == "foreground" and any(cut_sides(main, view)),
            main.cut(pixels),
        )
        vector = self.backbone(inside)
        return [Detection(vector, main, cut=cut, crop=inside, living=self._living(inside, vector))]

    def correct(self, corrections: Mapping[int, Correction]) -> None:
        """Give the detector these corrections, by journal entry, unless it has just those."""
        if self.detector is not None and corrections.keys() != self._corrected:
            from lvq_perception.vision.drivable import Site

            objects = {entry: each for entry, each in corrections.items() if not each.is_ground}
            self.site = Site({n: each.rows for n, each in corrections.items() if each.is_ground})
            self.detector.correct({entry: each.rows for entry, each in objects.items()})
            self._false_boxes.correct(objects)
            self._corrected = set(corrections)

    def compared(self, seen: Detection, suspects: Sequence[int]) -> Detection:
        """A described detection with its likeness to the false boxes that it may be. A person or an
        animal is never one of them."""
        assert isinstance(seen.crop, np.ndarray) and seen.vector is not None
        if seen.living:
            return seen
        known = self.backbone, seen.vector
        match = self._false_boxes.match(suspects, seen.score, seen.crop, known)
        return replace(seen, false_box=match)

    def _detail_backbone(self) -> Backbone:
        return self._judge or load_backbone(DEFAULT_BACKBONE, **vars(self._runtime))

    def _living(self, crop: Pixels, vector: Floats) -> bool | None:
        if self._judge is None:
            return None
        own = vector if self._judge is self.backbone else self._judge(crop)
        return bool(shipped_readout().logits(own) > 0)

    def embed(self, pixels: Pixels, detection: Detection) -> Detection:
        """The detection with the vector of its box and a little of the surroundings."""
        assert detection.box is not None
        inside = surroundings(detection.box, pixels).cut(pixels)
        vector = self.backbone(inside)
        living, sharpness = self._living(inside, vector), _sharpness(inside)
        return replace(detection, vector=vector, crop=inside, sharpness=sharpness, living=living)


def surroundings(box: Box, pixels: Pixels) -> Box:
    """What the backbone is shown of an object's box."""
    margin = round(_MARGIN * max(box.width, box.height))
    wider = box.grown(margin)
    return view_of(pixels, wider)


def view_of(pixels: Pixels, box: Box | None = None) -> Box:
    """The part of a box that lies inside the frame. Without a box, the whole frame."""
    whole = Box(0, 0, pixels.shape[1], pixels.shape[0])
    if (inside := (box or whole).clipped(whole)) is None:
        raise LvqError(
            f"the box or region {list(box or whole)} lies outside the "
            f"{whole.width}×{whole.height} frame; give x, y, width and height in its pixels"
        )
    return inside


def cut_sides(box: Box, view: Box) -> tuple[bool, bool, bool, bool]:
    """Whether the box touches the view's left, top, right and bottom edge."""
    across, down = _EDGE * view.width, _EDGE * view.height
    return (
        box.x <= view.x + across,
        box.y <= view.y + down,
        box.x + box.width >= view.x + view.width - across,
        box.y + box.height >= view.y + view.height - down,
    )


def main_first(detections: list[Detection]) -> list[Detection]:
    """Whole objects before cut ones, and then the nearest first: it ends lowest in the frame."""
    return sorted(detections, key=lambda d: (d.cut, -(d.box.y + d.box.height) if d.box else 0))


def picture_of(crop: Pixels | bytes | None) -> bytes | None:
    """The small JPEG of a detection's crop that the journal keeps."""
    return encode_jpeg(crop, PICTURE_SIDE) if isinstance(crop, np.ndarray) else crop


def is_image(frame: Any) -> bool:
    """Whether a caller's frame is meant as an image, and not as a ready vector."""
    return isinstance(frame, np.ndarray) and frame.ndim > 1


def checked_image(frame: Any) -> Pixels:
    """A caller's image, or an error that says what it should be."""
    array = np.asarray(frame)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise LvqError(
            f"a frame is {array.dtype} of shape {array.shape}; give a uint8 BGR image of shape "
            "(height, width, 3), or a vector"
        )
    check_size(array.shape[1], array.shape[0])
    return array


def _sharpness(crop: Pixels) -> float:
    """Fine detail as a share of all contrast, at a fixed size, so that light does not count."""
    grey = cv2.cvtColor(resize(crop, 48, 48), cv2.COLOR_BGR2GRAY)
    return float(cv2.Laplacian(grey, cv2.CV_32F).std() / (grey.std() + 1))
