"""Find every object in a frame, whatever it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.util.errors import LvqError
from lvq_perception.vision.patch_tokens import WIDTH, PatchTokens

_THRESHOLD, _ZOOM, _MAX_ROWS = 0.27, 6, 1024


class Found(NamedTuple):
    """One object in one frame."""

    box: Box
    score: float
    """From 0 to 1."""
    patches: Floats
    """Up to four tokens of the object: all that `not_an_object` needs."""


class Detector:
    """A frozen part that ships, and an online part made of the owner's corrections."""

    def __init__(self, *, device: str = "cpu", threads: int = 1, weights: str = "") -> None:
        self._tokens = PatchTokens(device=device, threads=threads, weights=weights)
        self._head = np.load(Path(__file__).with_name("detector.npz"))["ridge"]
        self._rows: Floats = np.empty((0, WIDTH + 1), np.float32)

    def detect(self, pixels: Pixels, region: Box | None = None) -> list[Found]:
        """The objects inside the region, best first, with boxes in the frame's pixels."""
        region = _inside(region, pixels)
        tokens, rows = self._tokens(region.cut(pixels)), self._rows
        heat = (tokens - np.median(tokens, axis=(0, 1))) @ self._head[:-1] + self._head[-1]
        if len(rows):
            likeness = tokens @ rows[:, :-1].T
            pull = np.clip((likeness.max(axis=-1) - 0.7) / 0.15, 0, 1)
            heat += pull * (rows[likeness.argmax(axis=-1), -1] - heat)
        large = cv2.resize(heat, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
        scale = np.array([region.width, region.height]) / large.shape[::-1]
        free, found = large.copy(), list[Found]()
        while (peak := float(free.max())) > _THRESHOLD and len(found) < limits.OBJECTS_PER_FRAME:
            parts = cv2.connectedComponents((large > 0.5 * min(peak, 0.8)).astype(np.uint8))[1]
            part = parts == parts.flat[free.argmax()]
            if (free[part] > 0).all():
                x, y, width, height = cv2.boundingRect(part.astype(np.uint8))
                low = np.floor((x, y) * scale).astype(int)
                size = np.maximum(np.rint((x + width, y + height) * scale).astype(int) - low, 1)
                box = Box(*(low + region[:2]).tolist(), *size.tolist())
                found.append(Found(box, min(peak, 1.0), _central(tokens, box, region)))
            free[part] = 0
        return found

    def missed(self, pixels: Pixels, box: Box, region: Box | None = None) -> Floats:
        """The correction that says that the box holds an object."""
        region = _inside(region, pixels)
        return _rows(_central(self._tokens(region.cut(pixels)), box, region), 1)

    def correct(self, corrections: Sequence[Floats]) -> None:
        """Replace the online part by that of these corrections, given oldest first."""
        self._rows = np.vstack([self._rows[:0], *corrections])[::-1][:_MAX_ROWS].copy()


def not_an_object(patches: Floats) -> Floats:
    """The correction that says that these patches, of one or more views, show no object."""
    return _rows(patches, 0)


def _rows(patches: Floats, target: int) -> Floats:
    return np.column_stack([patches, np.full(len(patches), target)]).astype(np.float32)


def _inside(region: Box | None, pixels: Pixels) -> Box:
    height, width = pixels.shape[:2]
    x, y, w, h = region or (0, 0, width, height)
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + w, width), min(y + h, height)
    if right <= left or bottom <= top:
        raise LvqError(f"the region lies outside the frame of {width} × {height}; move it")
    return Box(left, top, right - left, bottom - top)


def _central(tokens: Floats, box: Box, region: Box) -> Floats:
    rows, columns = tokens.shape[:2]
    shares = np.array([0.35, 0.65])
    xs = ((box.x - region.x + shares * box.width) * columns / region.width).clip(0, columns - 1)
    ys = ((box.y - region.y + shares * box.height) * rows / region.height).clip(0, rows - 1)
    return tokens[np.ix_(np.unique(ys.astype(int)), np.unique(xs.astype(int)))].reshape(-1, WIDTH)
