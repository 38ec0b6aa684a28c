"""Find every object in a frame, whatever it is. docs/objects.md has the method."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.arrays import Bools, Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.corrections import Corrections, object_rows
from lvq_perception.vision.grouping import Blob, edges, group, mean_tokens
from lvq_perception.vision.objectness import Head
from lvq_perception.vision.patch_tokens import PatchTokens, Tokens

THRESHOLD = 0.44
"""The lowest score of a box that is reported."""
_SAME_IOU, _PART, _TRACE = 0.6, 0.8, 0.1
# Cosines: for a boxed object to be told within a larger box, and for a fragment to belong to it.
_WITHIN, _AKIN = 0.84, 0.7


class Found(NamedTuple):
    """One object in one frame."""

    box: Box
    score: float
    """From 0 to 1."""
    patches: Floats
    """The mean token of the object's patches, as one row: what `no object` stores."""
    suspects: tuple[int, ...] = ()
    """The journal entries of false boxes that it may be."""
    outline: Bools | None = None
    """A grid over the searched region: the cells with any trace of an object. None if it may fill
    its whole box."""


_Aged = tuple[Found, int]
"""A detection, and the entry of the newest owner-drawn box that matches it (-1 if none)."""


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
        return self.find(self.tokens(pixels, region), region)

    def tokens(self, pixels: Pixels, region: Box) -> Tokens:
        """The network's pass over a region that lies inside the frame."""
        return self._tokens(region.cut(pixels))

    def find(self, tokens: Tokens, region: Box) -> list[Found]:
        """The objects that the tokens of this region show."""
        return find(tokens, region, self._head, self._corrections)

    def with_suspects(self, found: Iterable[Found]) -> list[Found]:
        """Objects that were found in another way, each with the false boxes that it may be."""
        suspects = self._corrections.suspects
        return [each._replace(suspects=suspects(each.patches[0], each.score, -1)) for each in found]

    def missed(self, pixels: Pixels, box: Box, region: Box | None = None) -> Floats:
        """The correction that says that the box holds an object."""
        region = _inside(region, pixels)
        return boxed(self.tokens(pixels, region), region, box)

    def correct(self, corrections: Mapping[int, Floats]) -> None:
        """Replace the online part by that of these corrections, by journal entry."""
        self._corrections = Corrections(corrections)


def find(
    tokens: Tokens, region: Box, head: Head, corrections: Corrections, threshold: float = THRESHOLD
) -> list[Found]:
    """The objects that the tokens of this region show."""

    def seen(blob: Blob, cover: Floats) -> Found:
        low, high = edges(blob, cover).reshape(2, 2) * region[2:]
        corner = np.floor(low).astype(int)
        sides = np.ceil(high).astype(int) - corner
        box = Box(*(corner + region[:2]).tolist(), *sides.tolist())
        token = mean_tokens(blob.cells * cover, tokens)[1:].astype(np.float32)
        return Found(box, min(blob.score, 1.0), token)

    maps = head.maps(tokens)
    blobs = [blob for blob in group(maps, tokens, head) if blob.score >= threshold]
    found = [
        (seen(blob, maps.cover)._replace(outline=blob.cells | (maps.cover > _TRACE)), -1)
        for blob in blobs[: limits.OBJECTS_PER_FRAME]
    ]
    recalled = corrections.recalled(tokens.late, maps.cover)
    for cover, cosine, age in recalled[: limits.OBJECTS_PER_FRAME]:
        found = _with_recalled(found, seen(Blob(cover > 0, cosine), cover), age)
    marked = (
        each._replace(suspects=corrections.suspects(each.patches[0], each.score, age))
        for each, age in found
    )
    return sorted(marked, key=lambda each: -each.score)[: limits.OBJECTS_PER_FRAME]


def _with_recalled(found: list[_Aged], recalled: Found, age: int) -> list[_Aged]:
    """If the frozen part has boxed this object, keep that box, which is more exact. Drop any
    boxes on its fragments."""
    same = [recalled.box.iou(each.box) >= _SAME_IOU for each, _ in found]
    if any(same):
        return [
            (each, max(own, age) if s else own) for (each, own), s in zip(found, same, strict=True)
        ]
    if recalled.score < _WITHIN and any(recalled.box.share_inside(e.box) > _PART for e, _ in found):
        return found
    apart = [
        (each, own)
        for each, own in found
        if each.box.share_inside(recalled.box) <= _PART
        or each.patches[0] @ recalled.patches[0] < _AKIN
    ]
    return [*apart, (recalled, age)]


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
    whole = Box(0, 0, width, height)
    if (inside := (region or whole).clipped(whole)) is None:
        raise LvqError(f"the region lies outside the frame of {width} × {height}; move it")
    return inside
