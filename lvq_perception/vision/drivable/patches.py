"""Patches within the ground: small things that have no box, and boxes that hold no thing."""

from collections.abc import Sequence

import cv2
import numpy as np

from lvq_perception.types import Box
from lvq_perception.util import limits
from lvq_perception.util.arrays import Bools, Floats
from lvq_perception.vision.detector import Found
from lvq_perception.vision.drivable.view import places_under
from lvq_perception.vision.patch_tokens import Tokens

_MIN_CELLS, _MAX_SHARE, _MIN_SCORE = 3, 0.08, 0.8
_WEIGHT = 0.65
"""Of a small thing's score. A tuft passes for one now and then, so a second look must confirm it
before it gets a track. Its cells are blocked at once."""
_MARGIN, _MIN_GROUND = 3, 0.3
"""Of the cells within this margin of a thing, at least this share is ground."""
_SHADE, _MIN_SHADE = 0.75, 0.15
"""A shadow's brightness against its surroundings, and its least share of a box."""
_MAX_DOUBT, _MAX_LOCAL_DOUBT, _MAX_MEAN_DOUBT = 0.9, 0.72, 0.08
"""In a shadow's box, the probability of not being ground: of one cell, of nine, and of all."""
_LARGE, _BARE = 0.025, 0.55
"""An outline's share of the picture, and the plain ground's share of that. In the outline of a real
object it stays under 0.4."""


def small_things(
    thing: Floats, is_ground: Bools, tokens: Tokens, region: Box, boxes: Sequence[Box]
) -> tuple[Found, ...]:
    """The patches where `thing` is above 0 that lie in ground and in no box, best first."""
    if np.count_nonzero(thing) < _MIN_CELLS:
        return ()
    count, parts, stats, _ = cv2.connectedComponentsWithStats((thing > 0).astype(np.uint8))
    scale, found = np.divide(region[2:], thing.shape[::-1]), []
    for number in range(1, count):
        x, y, width, height, area = stats[number].tolist()
        if not _MIN_CELLS <= area <= _MAX_SHARE * thing.size:
            continue
        around = _widened((slice(y, y + height), slice(x, x + width)), _MARGIN)
        is_own = parts[around] == number
        score = float(thing[around][is_own].max())
        if score < _MIN_SCORE or is_ground[around].sum() < _MIN_GROUND * (is_own.size - area):
            continue
        low, high = np.floor(scale * (x, y)), np.ceil(scale * (x + width, y + height) - 1e-6)
        box = Box(*map(int, low + region[:2]), *map(int, high - low))
        if not any(box.share_inside(other) > 0.4 or box.iou(other) > 0.3 for other in boxes):
            token = tokens.late[places_under(box, region, tokens.late.shape)].mean(axis=(0, 1))
            found.append(Found(box, _WEIGHT * score, (token / np.linalg.norm(token))[None]))
    return tuple(sorted(found, key=lambda each: -each.score)[: limits.OBJECTS_PER_FRAME])


def holds_only_shadow(place: tuple[slice, slice], doubt: Floats, levels: Floats) -> bool:
    """Whether all of a box is ground, and a part of it is dark.

    `doubt` is the probability that a cell is not ground. The darkness explains why the detector saw
    something. Without it, the detector is believed.
    """
    own = doubt[place]
    if not own.size or own.max() > _MAX_DOUBT or own.mean() > _MAX_MEAN_DOUBT:
        return False
    lit = np.quantile(levels[_widened(place, 3 * _MARGIN)], 0.85)
    is_shaded = np.mean(levels[place] < _SHADE * lit) >= _MIN_SHADE
    return bool(is_shaded and cv2.blur(own, (3, 3)).max() < _MAX_LOCAL_DOUBT)


def holds_mostly_ground(outline: Bools, is_plain: Bools) -> bool:
    """Whether the detector has taken a stretch of lawn for an object, as in dappled shade.

    Anything else in it is still blocked, and may be a small thing.
    """
    return bool(outline.mean() >= _LARGE and is_plain[outline].mean() >= _BARE)


def _widened(place: tuple[slice, slice], margin: int) -> tuple[slice, slice]:
    rows, columns = (slice(max(span.start - margin, 0), span.stop + margin) for span in place)
    return rows, columns
