"""A rectangle in a frame."""

from typing import NamedTuple

from lvq_perception.arrays import Pixels


class Box(NamedTuple):
    """In pixels, from the frame's top left corner."""

    x: int
    y: int
    width: int
    height: int

    def cut(self, pixels: Pixels) -> Pixels:
        """The part of the frame inside the box, as a view."""
        return pixels[self.y : self.y + self.height, self.x : self.x + self.width]
