"""What one frame says about the ground."""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from lvq_perception.types import UNKNOWN, Box
from lvq_perception.util.arrays import Ints
from lvq_perception.vision.detector import Found

Cells = NDArray[np.uint8]


class Flaw(Enum):
    """Why a part of the picture is spoilt. The value is the sentence for the owner."""

    COVERED = "something covers a part of the lens; clean it"
    BLURRED = "the picture is blurred: the lens is wet, dirty or out of focus"
    DAZZLED = "glare washes out a part of the picture"
    BROKEN = "the picture is grey, smeared or torn: the video stream is losing data"
    DARK = "a part of the picture is too dark to show the ground"


@dataclass(frozen=True, eq=False)
class GroundView:
    """The state of each place in the searched region of one frame."""

    region: Box
    cells: Cells
    """A read-only grid that is stretched over the region: 56 rows of 72 for a 4:3 picture."""
    spoilt: float = 0.0
    """The share of the region that is spoilt, and so unknown."""
    flaw: Flaw | None = None
    """What spoils most of that share. None if the share is 0."""
    things: tuple[Found, ...] = ()
    """Small patches of not-ground within ground that lie in none of the detector's boxes."""
    empty: tuple[Box, ...] = ()
    """Those of the detector's boxes that are about ground, in sun or in shadow."""

    def __post_init__(self) -> None:
        self.cells.setflags(write=False)

    @property
    def cause(self) -> str:
        """The flaw in words, or an empty string."""
        return self.flaw.value if self.flaw else ""

    def mask(self, width: int, height: int, scale: float = 1.0) -> Cells:
        """Over a whole frame of this size, scaled. Each pixel has the state of the cell under its
        middle, and outside the region it is unknown."""
        rows, columns = self.cells.shape
        padded = cv2.copyMakeBorder(self.cells, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(UNKNOWN,))
        across = _cells_under(width, scale, self.region.x, self.region.width, columns)
        down = _cells_under(height, scale, self.region.y, self.region.height, rows)
        return np.asarray(padded.take(across, axis=1).take(down, axis=0), np.uint8)


@lru_cache(maxsize=16)
def _cells_under(whole: int, scale: float, start: int, length: int, cells: int) -> Ints:
    """Along one axis, for each pixel of the scaled frame: its cell, counted from a border."""
    count = max(1, round(whole * scale))
    middles = (np.arange(count) + 0.5) * whole / count - start
    return np.floor(middles * cells / length).astype(int).clip(-1, cells) + 1


def way_ahead(grid: NDArray) -> NDArray:
    """The part of a grid that the robot is about to drive over: the middle of its lower half."""
    rows, columns = grid.shape
    return grid[rows // 2 :, columns // 5 : columns - columns // 5]


def places_under(box: Box, region: Box, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a grid over the region that the box touches."""
    if (inside := box.clipped(region)) is None:
        return slice(0), slice(0)

    def span(start: int, length: int, whole: int, count: int) -> slice:
        return slice(start * count // whole, -(-(start + length) * count // whole))

    return (
        span(inside.y - region.y, inside.height, region.height, shape[0]),
        span(inside.x - region.x, inside.width, region.width, shape[1]),
    )
