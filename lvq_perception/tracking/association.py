"""Match one pass of the detector to the objects that are being followed.

Boxes are matched by overlap. What is left over is matched by the backbone's vector, which finds an
object again after a miss or a jump.
"""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import linear_sum_assignment

from lvq_perception.tracking.track import Track, corners_of
from lvq_perception.types import Box, Detection
from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats, unit
from lvq_perception.vision.extractor import cut_sides

if TYPE_CHECKING:
    from lvq_perception.vision.detector import Found

Describe = Callable[[Box], Detection]
"""Runs the backbone on a box of the present frame."""
_MIN_OVERLAP = 0.2
_SAME_OBJECT = 0.8
"""The cosine of two vectors above which a lost object counts as found again."""
_STILL_THE_OBJECT = 0.7
"""The same for a box that has suddenly grown, perhaps since only a part was seen before."""
_REMEMBER_FOR, _MERGED_FOR = 1.2, 2.0
"""Seconds after its last detection that an object can still be found again, and is still carried
while it shares one detection with another."""
_SURE = 0.7
"""A new box with a lower score is tentative."""
_MAX_SPLITS = 2


def associate(
    tracks: list[Track], found: "list[Found]", view: Box, time: float, describe: Describe
) -> list[Track]:
    """Give each of the detector's boxes to its track, or to a new one. Returns the tracks that
    are still alive, those that were just seen first."""
    boxes = {track: box for track in tracks if (box := track.box(view))}
    for track in tracks:
        track.misses, track.merged = track.misses + 1, False
    found = [each for each in found if not _holds_several(each.box, boxes, time)]
    free = [track for track in boxes if track.misses]
    for track in free:
        found = _with_pieces_joined(track, boxes, found)
    overlaps = np.array([[_overlap(boxes[t], each.box) for t in free] for each in found])
    owners: dict[int, Track] = {}
    for row, column in _best_pairs(overlaps, _MIN_OVERLAP):
        track = free[column]
        box = found[row].box
        if track.lost and _cosine(track, box, describe) < _SAME_OBJECT:
            continue
        if track.has_grown(box) and _cosine(track, box, describe) < _STILL_THE_OBJECT:
            track.lost = True  # Something has joined it, and the two need a track and a name.
        else:
            owners[row] = track
    rest = [row for row in range(len(found)) if row not in owners]
    missing = [t for t in tracks if t.misses and t not in owners.values()]
    cosines = np.array(
        [
            [_near(t, found[row].box) and _cosine(t, found[row].box, describe) for t in missing]
            for row in rest
        ]
    )
    owners |= {rest[row]: missing[n] for row, n in _best_pairs(cosines, _SAME_OBJECT)}
    for row, each in enumerate(found):
        if row not in owners:
            owners[row] = Track(corners_of(each.box))
            tracks = [*tracks, owners[row]]
        _update(owners[row], each, view, time)
        if any(
            t.lost and not t.tentative and b.share_inside(each.box) > 0.5 for t, b in boxes.items()
        ):
            owners[row].tentative = False  # It takes the place of a reported box: leave no gap.
    alive = (t for t in tracks if not t.misses or time - t.detected_at <= _REMEMBER_FOR)
    return sorted(alive, key=lambda t: t.misses)[: 2 * limits.OBJECTS_PER_FRAME]


def _holds_several(box: Box, boxes: dict[Track, Box], time: float) -> bool:
    """Objects that cross are one box to the detector. Flow carries them until they part."""
    inside = [
        track
        for track, own in boxes.items()
        if track.hits >= 2 and not track.lost and time - track.detected_at <= _MERGED_FOR
        if own.share_inside(box) >= 0.6 and own.iou(box) < 0.75
    ]
    for track in inside if len(inside) > 1 else ():
        track.misses, track.merged = 0, True
    return len(inside) > 1


def _update(track: Track, found: "Found", view: Box, time: float) -> None:
    track.corners, track.cut_sides = corners_of(found.box), cut_sides(found.box, view)
    track.score, track.patches, track.suspects = found.score, found.patches, found.suspects
    track.detected_at, track.tentative = time, not track.hits and found.score < _SURE
    track.hits, track.misses, track.lost = track.hits + 1, 0, False


def _overlap(box: Box, other: Box) -> float:
    """Their IoU, but more if one lies in the other: the detector may see only part of an object."""
    return max(box.iou(other), 0.35 * max(box.share_inside(other), other.share_inside(box)))


def _near(track: Track, box: Box) -> bool:
    reach = 1.5 * max(box.width, box.height)
    offset = (track.corners - corners_of(box)).reshape(2, 2).mean(axis=0)
    return bool(np.hypot(*offset) <= reach)


def _cosine(track: Track, box: Box, describe: Describe) -> float:
    if track.vector is None or (vector := describe(box).vector) is None:
        return 0.0
    return float(unit(track.vector) @ unit(vector))


def _with_pieces_joined(
    track: Track, boxes: dict[Track, Box], found: "list[Found]"
) -> "list[Found]":
    """The detector now and then sees a known object as several pieces. They are joined again,
    unless it keeps seeing them apart."""
    others = [box for other, box in boxes.items() if other is not track and not other.lost]
    is_piece = [
        each.box.share_inside(boxes[track]) >= 0.6 and all(each.box.iou(b) < 0.4 for b in others)
        for each in found
    ]
    track.splits = track.splits + 1 if sum(is_piece) > 1 else 0
    if track.lost or not 0 < track.splits < min(track.hits, _MAX_SPLITS + 1):
        return found
    pieces = list(itertools.compress(found, is_piece))
    corners = np.array([corners_of(each.box) for each in pieces]).astype(int)
    low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    whole = pieces[0]._replace(box=Box(*low.tolist(), *(high - low).tolist()))
    return [whole, *(each for each, piece in zip(found, is_piece, strict=True) if not piece)]


def _best_pairs(scores: Floats, least: float) -> list[tuple[int, int]]:
    """Rows and columns that are paired for the highest sum, of scores no lower than `least`."""
    if not scores.size:
        return []
    rows, columns = linear_sum_assignment(np.where(scores >= least, scores, 0), maximize=True)
    return [(r, c) for r, c in zip(rows, columns, strict=True) if scores[r, c] >= least]
