"""A frame to a vector: the crop, then the backbone."""

from dataclasses import dataclass

from lvq_perception.arrays import Floats, Pixels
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
