"""A frame to a vector: the crop, then the backbone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.backbones import Backbone
from lvq_perception.vision.crop import Box, Crop
from lvq_perception.vision.decoding import encode_jpeg

PICTURE_SIDE = 224


@dataclass(frozen=True)
class Sighting:
    """The object in one frame."""

    vector: Floats
    box: Box
    pixels: Pixels
    """The crop, as a view of the frame."""

    def picture(self) -> bytes:
        """The small JPEG of the crop that the journal keeps."""
        return encode_jpeg(self.pixels, PICTURE_SIDE)


@dataclass(frozen=True)
class Extractor:
    """Safe to call from several threads."""

    backbone: Backbone
    crop: Crop

    def extract(self, pixels: Pixels) -> Sighting | None:
        """None if the frame shows no object, and then the backbone does not run."""
        box = self.crop.find(pixels)
        if box is None:
            return None
        inside = box.cut(pixels)
        return Sighting(self.backbone(inside), box, inside)


def is_image(frame: Any) -> bool:
    """Whether a caller's frame is meant as an image, and not as a ready vector."""
    return isinstance(frame, np.ndarray) and frame.ndim > 1


def checked_image(frame: Any) -> Pixels:
    """A caller's image, or an error that says what it should be."""
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
        raise LvqError(
            f"a frame is {frame.dtype} of shape {frame.shape}; give a uint8 BGR image of shape "
            "(height, width, 3), or a vector"
        )
    return np.asarray(frame)
