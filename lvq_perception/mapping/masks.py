"""Boxes of a frame within its ground mask, which has another size."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from lvq_perception.types import BLOCKED, FREE, UNKNOWN, Box
from lvq_perception.util.arrays import Pixels

Size = tuple[float, float]
_FRINGE = 0.045
"""Of the frame's longer side: how far a coarse mask blocks beyond an object's box."""
_OUTLINED = 0.4


def is_outlined(mask: Pixels, size: Size, box: Box) -> bool:
    """Whether the mask blocks enough of the box to show where in it the object is."""
    inside = part_of(mask, size, box)
    return bool(np.count_nonzero(inside == BLOCKED) > _OUTLINED * inside.size)


def with_boxes(mask: Pixels, size: Size, boxes: Iterable[tuple[Box, bool]]) -> Pixels:
    """A copy in which nothing is free in a box that the mask does not outline, or whose object may
    have moved since the mask was read. The second of each pair says so."""
    marked = mask.copy()
    for box, may_have_moved in boxes:
        if may_have_moved or not is_outlined(mask, size, box):
            inside = part_of(marked, size, box)
            inside[inside == FREE] = BLOCKED
    return marked


def with_objects(
    mask: Pixels, size: Size, passable: Sequence[Box], obstacles: Sequence[Box]
) -> Pixels:
    """A copy in which what is blocked in a passable box is free, and an obstacle's box is unknown.

    An obstacle is marked by its footprint. The rest of its box is ground that it may hide.
    """
    marked = mask.copy()
    for box in passable:
        part = part_of(marked, size, box)
        part[part == BLOCKED] = FREE
        _replace_fringe(marked, mask, size, box, FREE)
    for box in obstacles:
        part_of(marked, size, box)[:] = UNKNOWN
        _replace_fringe(marked, mask, size, box, UNKNOWN)
    return marked


def _replace_fringe(marked: Pixels, mask: Pixels, size: Size, box: Box, state: int) -> None:
    """Blocked pixels that hang on to the box belong to its object, unless they go on further."""
    fringe = math.ceil(_FRINGE * max(size))
    within, around = box.grown(fringe), box.grown(2 * fringe)
    rings = np.zeros(mask.shape, np.uint8)
    part_of(rings, size, within)[:], part_of(rings, size, box)[:] = 1, 2
    rings, blocked = part_of(rings, size, around), part_of(mask, size, around) == BLOCKED
    if not blocked.any():
        return
    count, labels = cv2.connectedComponents(blocked.view(np.uint8))
    parts, is_own = np.asarray(labels, np.int32), np.zeros(count, bool)
    is_own[parts[blocked & (rings == 2)]] = True
    is_own[parts[rings == 0]] = False
    part_of(marked, size, around)[is_own[parts]] = state


def part_of(mask: Pixels, size: Size, box: Box) -> Pixels:
    """A view of every pixel that the box touches."""
    x, y = mask.shape[1] / size[0], mask.shape[0] / size[1]
    left, top = max(math.floor(box.x * x), 0), max(math.floor(box.y * y), 0)
    right, bottom = math.ceil((box.x + box.width) * x), math.ceil((box.y + box.height) * y)
    return mask[top : max(bottom, 0), left : max(right, 0)]


def gap_to_ground(mask: Pixels, size: Size, box: Box, region: Box, down: tuple[int, int]) -> float:
    """Pixels of the frame from a box's lower side down to free ground, or to the region's edge.

    A quarter of the box's width decides, as two legs under a body do.
    """
    (x, y, width, height), (left, top) = box, region[:2]
    right, bottom = left + region.width, top + region.height
    strip = {
        (0, 1): Box(x, y + height, width, bottom - y - height),
        (0, -1): Box(x, top, width, y - top),
        (1, 0): Box(x + width, y, right - x - width, height),
        (-1, 0): Box(left, y, x - left, height),
    }[down]
    free = part_of(mask, size, strip) == FREE
    free = (free if down[1] else free.T)[:: sum(down)][1:]  # The first row may hold the box.
    if not free.size:
        return 0.0
    gaps = np.sort(np.where(free.any(axis=0), free.argmax(axis=0), len(free)))
    return float(gaps[3 * len(gaps) // 4] / len(free) * (strip.height if down[1] else strip.width))
