"""What the recognizer answers to a frame, and to a lesson."""

from dataclasses import dataclass
from typing import NamedTuple

from lvq_perception.util.arrays import Pixels


class Box(NamedTuple):
    """In pixels, from the frame's top left corner."""

    x: int
    y: int
    width: int
    height: int

    def cut(self, pixels: Pixels) -> Pixels:
        """The part of the frame inside the box, as a view."""
        return pixels[self.y : self.y + self.height, self.x : self.x + self.width]


@dataclass(frozen=True)
class Result:
    """The answer for one frame."""

    label: str | None = None
    """The best guess, even when novel. None: no object, or nothing learnt yet."""
    certainty: float = 0.0
    novel: bool = False
    source: str | None = None
    """`offline` or `online`: the model whose prototype won."""
    box: Box | None = None


@dataclass(frozen=True)
class Receipt:
    """Proof that a lesson or a correction is on disk."""

    label: str
    frames: int
    entry: int
    """Its number in the journal."""
    repeated: bool = False
    """It was there already, and nothing changed."""
