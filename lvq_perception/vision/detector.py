"""Find every object in a frame, whatever it is. docs/detector.md has the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.corrections import Corrections, no_object_rows, object_rows
from lvq_perception.vision.grouping import edges, group, mean_tokens
from lvq_perception.vision.objectness import Head
from lvq_perception.vision.patch_tokens import PatchTokens, Tokens

THRESHOLD = 0.42
"""The lowest score of a box that is reported."""


class Found(NamedTuple):
    """One object in one frame."""

    box: Box
    score: float
    """From 0 to 1."""
    patches: Floats
    """The mean token of the object's patches, as one row: all that `not_an_object` needs."""


class Detector:
    """A frozen part that ships, and an online part made of the owner's corrections.

    Safe to call from several threads.
    """

    def __init__(self, *, device: str = "cpu", threads: int = 1, weights: str = "") -> None:
        """The graph is built once, from the hub's weights or from those in the folder `weights`."""
        self._tokens = PatchTokens(device=device, threads=threads, weights=weights)
        self._head = Head.load()
        self._corrections = Corrections()

    def detect(self, pixels: Pixels, region: Box | None = None) -> list[Found]:
        """The objects inside the region, best first, with boxes in the frame's pixels."""
        region = _inside(region, pixels)
        return find(self._tokens(region.cut(pixels)), region, self._head, self._corrections)

    def missed(self, pixels: Pixels, box: Box, region: Box | None = None) -> Floats:
        """The correction that says that the box holds an object."""
        region = _inside(region, pixels)
        return boxed(self._tokens(region.cut(pixels)), region, box)

    def correct(self, corrections: Sequence[Floats]) -> None:
        """Replace the online part by that of these corrections, given oldest first."""
        self._corrections = Corrections(corrections)


def not_an_object(patches: Floats) -> Floats:
    """The correction that says that a box, with these `patches` in its views, is no object."""
    return no_object_rows(patches)


def find(
    tokens: Tokens, region: Box, head: Head, corrections: Corrections, threshold: float = THRESHOLD
) -> list[Found]:
    """The objects that the tokens of this region show."""
    maps, ages = corrections.raised(head.maps(tokens), tokens.late)
    size, found = np.array(region[2:]), list[Found]()
    for blob in group(maps, tokens, head):
        if blob.score < threshold or len(found) == limits.OBJECTS_PER_FRAME:
            break
        token = mean_tokens(blob.cells * maps.cover, tokens)[1].astype(np.float32)
        if corrections.hides(token, blob.score, int(np.quantile(ages[blob.cells], 0.75))):
            continue
        low, high = edges(blob, maps.cover).reshape(2, 2) * size
        corner = np.floor(low).astype(int)
        sides = np.ceil(high).astype(int) - corner
        box = Box(*(corner + region[:2]).tolist(), *sides.tolist())
        found.append(Found(box, min(blob.score, 1.0), token[None]))
    return found


def boxed(tokens: Tokens, region: Box, box: Box) -> Floats:
    """The correction for an object in this box, from the tokens of the region."""

    def covered(start: int, length: int, whole: int, patches: int) -> Floats:
        borders = np.linspace(0, whole, patches + 1)
        return np.diff(borders.clip(start, start + max(length, 0))) * patches / whole

    rows, columns = tokens.late.shape[:2]
    shares = np.outer(
        covered(box.y - region.y, box.height, region.height, rows),
        covered(box.x - region.x, box.width, region.width, columns),
    )
    if not shares.any():
        raise LvqError("the box lies outside the region that the detector looks at; move it")
    return object_rows(tokens.late, shares)


def _inside(region: Box | None, pixels: Pixels) -> Box:
    height, width = pixels.shape[:2]
    x, y, w, h = region or (0, 0, width, height)
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if right <= left or bottom <= top:
        raise LvqError(f"the region lies outside the frame of {width} × {height}; move it")
    return Box(left, top, right - left, bottom - top)
