"""Which part of a frame the backbone sees."""

from collections.abc import Callable
from dataclasses import dataclass

from lvq_perception.types import Box
from lvq_perception.util.arrays import Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.foreground import find_foreground

__all__ = ["Box", "Crop", "parse_crop"]
OBJECTS = "objects"
"""The crop that runs the detector, and so can find several objects in a frame."""


def _full(pixels: Pixels) -> Box:
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


def _centre(pixels: Pixels) -> Box:
    """The largest square in the middle."""
    height, width = pixels.shape[:2]
    side = min(height, width)
    return Box((width - side) // 2, (height - side) // 2, side, side)


_FINDERS: dict[str, Callable[[Pixels], Box | None]] = {
    "full": _full,
    "centre": _centre,
    "foreground": find_foreground,
}


@dataclass(frozen=True)
class Crop:
    """A way to find the object in a frame. Its text is what `parse_crop` reads."""

    rule: str | Box

    def find(self, pixels: Pixels) -> Box | None:
        """A box inside the frame, or None if there is no object. Not for `objects`."""
        if isinstance(self.rule, str):
            return _FINDERS[self.rule](pixels)
        height, width = self.rule.cut(pixels).shape[:2]
        if not height or not width:
            raise LvqError(
                f"the crop {self} lies outside the {pixels.shape[1]}×{pixels.shape[0]} frame; "
                "choose a box inside it"
            )
        return self.rule._replace(width=width, height=height)

    def __str__(self) -> str:
        return self.rule if isinstance(self.rule, str) else ",".join(map(str, self.rule))


def parse_crop(text: str) -> Crop:
    """`full`, `centre`, `foreground`, `objects`, or a fixed box `x,y,width,height` in pixels.

    >>> str(parse_crop("Center")), str(parse_crop("10, 20, 300, 200"))
    ('centre', '10,20,300,200')
    """
    name = text.strip().lower().replace("center", "centre")
    if name in (*_FINDERS, OBJECTS):
        return Crop(name)
    if box := Box.parse(name):
        return Crop(box)
    raise LvqError(
        f"there is no crop {text!r}; use {', '.join(_FINDERS)}, {OBJECTS}, "
        "or a box x,y,width,height in whole pixels with sides above zero"
    )
