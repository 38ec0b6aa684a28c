"""Follow every object through a stream of frames, with as little inference as will do.

The detector runs on some frames, and optical flow carries the boxes between them. The backbone
names an object while it is new, uncertain or changed. All is scheduled by the stream's own time,
so a lossless replay gives the same results at any rate.
"""

import itertools
import math
import secrets
from collections.abc import Callable, Container
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import linear_sum_assignment

from lvq_perception.settings import Tracking
from lvq_perception.tracking.motion import Motion
from lvq_perception.tracking.target import Target, corners_of, share_inside
from lvq_perception.types import Box, Detection
from lvq_perception.util import limits
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.extractor import Extractor, cut_sides, main_first, view_of

if TYPE_CHECKING:
    from lvq_perception.vision.detector import Found

_MIN_OVERLAP = 0.2
_LOST = 0.3
"""The likeness of a box to itself a frame earlier, below which it no longer shows its object."""
_SAME_OBJECT = 0.8
"""The cosine of two vectors above which a lost object counts as found again."""
_REPORT_FOR, _REMEMBER_FOR, _MERGED_FOR = 0.55, 1.2, 2.0
"""Seconds after its last detection that an object is still reported, can still be found again,
and is still carried while it shares one detection with another."""
_SURE, _SLOW_STEP = 0.7, 0.25
"""A new box with a lower score is reported only once it is seen again, unless frames are more than
so many seconds apart."""
_MAX_SPLITS = 2
_NAMINGS_PER_SECOND = 30


class Follower:
    """Gives each detection of an object the same key. For one thread."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self._motion = extractor, Motion()
        self._targets: list[Target] = []
        self._keys = itertools.count(1 + secrets.randbits(48))  # Others than before a restart.
        self._stream: tuple[object, ...] = ()
        self._time = self._detected_at = -math.inf

    def step(
        self, pixels: Pixels, run: int, time: float, settings: Tracking, unsure: Container[int] = ()
    ) -> list[Detection]:
        """The frame's objects, the main one first. Those that were named in it have a vector.

        `unsure` holds the keys of objects whose answer is in doubt.
        """
        if self._extractor.detector is None:
            return self._extractor.extract(pixels)
        view = view_of(pixels, Box.parse(settings.region))
        if self._stream != (stream := (run, pixels.shape)):
            self._targets, self._stream, self._detected_at = [], stream, -math.inf
        elapsed, self._time = min(max(time - self._time, 0), 1), time
        is_new_scene = self._motion.advance(pixels) or self._detected_at == -math.inf
        surprised = self._carry(view, elapsed) or is_new_scene
        named: dict[Box, Detection] = {}

        def describe(box: Box) -> Detection:
            if box not in named:
                named[box] = self._extractor.described(pixels, Detection(None, box))
            return named[box]

        # Without stamps that move, there is nothing to schedule by.
        eager = not settings.detect_interval or not elapsed
        if detects := eager or surprised or time - self._detected_at >= settings.detect_interval:
            self._detected_at = time
            self._match(self._extractor.detector.detect(pixels, view), view, describe)
            for target in self._targets if is_new_scene or elapsed > _SLOW_STEP else ():
                target.tentative = False  # There is no second look to wait for.
        shown = self._shown(view)
        budget = max(1, round(elapsed * _NAMINGS_PER_SECOND)) - detects
        unnamed = [target for target in shown if target.vector is None]
        for target in shown if eager else unnamed or self._due(shown, unsure)[:budget]:
            describe(shown[target].box or view)
        return main_first([self._finish(*each, named) for each in shown.items()])

    def _carry(self, view: Box, elapsed: float) -> bool:
        """Move all boxes on. Returns whether one that is reported has lost its object."""
        boxes = {target: box for target in self._targets if (box := target.box(view))}
        if not boxes:
            return False
        flows = self._motion.carry(np.array([corners_of(box) for box in boxes.values()]))
        surprised = False
        for target, shift, growth, found in zip(boxes, *flows, strict=True):
            if found and elapsed:
                target.velocity += 0.5 * (shift / elapsed - target.velocity)
            step = shift if found else target.velocity * elapsed
            if (
                not target.lost
                and self._motion.persistence(corners_of(boxes[target]), step) < _LOST
            ):
                target.lost, surprised = True, surprised or not target.is_cut(view)
            target.move(step, growth, view)
        return surprised

    def _match(self, found: "list[Found]", view: Box, describe: Callable[[Box], Detection]) -> None:
        """Give each of the detector's boxes to its target, or to a new one."""
        boxes = {target: box for target in self._targets if (box := target.box(view))}
        for target in self._targets:
            target.misses += 1
        found = [each for each in found if not self._holds_several(each.box, boxes)]
        free = [target for target in boxes if target.misses]
        for target in free:
            found = _with_pieces_joined(target, boxes, found)
        overlaps = np.array([[_overlap(boxes[t], each.box) for t in free] for each in found])
        owners: dict[int, Target] = {}
        for row, column in _best_pairs(overlaps, _MIN_OVERLAP):
            target = free[column]
            if not target.lost or _cosine(target, found[row].box, describe) >= _SAME_OBJECT:
                owners[row] = target
        rest = [row for row in range(len(found)) if row not in owners]
        missing = [t for t in self._targets if t.misses and t not in owners.values()]
        cosines = np.array(
            [
                [_near(t, found[row].box) and _cosine(t, found[row].box, describe) for t in missing]
                for row in rest
            ]
        )
        owners |= {rest[row]: missing[n] for row, n in _best_pairs(cosines, _SAME_OBJECT)}
        for row, each in enumerate(found):
            if row not in owners:
                owners[row] = Target(next(self._keys), corners_of(each.box))
                self._targets.append(owners[row])
            self._update(owners[row], each, view)
        alive = (t for t in self._targets if not t.misses or self._age(t) <= _REMEMBER_FOR)
        self._targets = sorted(alive, key=lambda t: t.misses)[: 2 * limits.OBJECTS_PER_FRAME]

    def _holds_several(self, box: Box, boxes: dict[Target, Box]) -> bool:
        """Objects that cross are one box to the detector. Flow carries them until they part."""
        inside = [
            target
            for target, own in boxes.items()
            if target.hits >= 2 and not target.lost and self._age(target) <= _MERGED_FOR
            if share_inside(own, box) >= 0.6 and own.iou(box) < 0.75
        ]
        for target in inside if len(inside) > 1 else ():
            target.misses = 0
        return len(inside) > 1

    def _update(self, target: Target, found: "Found", view: Box) -> None:
        target.corners, target.cut_sides = corners_of(found.box), cut_sides(found.box, view)
        target.score, target.patches = found.score, found.patches
        target.detected_at, target.tentative = self._time, not target.hits and found.score < _SURE
        target.hits, target.misses, target.lost = target.hits + 1, 0, False

    def _age(self, target: Target) -> float:
        return self._time - target.detected_at

    def _shown(self, view: Box) -> dict[Target, Detection]:
        """The objects to report. One that the detector has just missed is still there."""
        boxes: dict[Target, Box] = {}
        for target in self._targets:
            coasting = target.hits >= 2 and not target.lost and self._age(target) <= _REPORT_FOR
            box = target.box(view)
            if box is None or target.tentative or len(boxes) == limits.OBJECTS_PER_FRAME:
                continue
            if not target.misses or (
                coasting and all(share_inside(box, other) < 0.6 for other in boxes.values())
            ):
                boxes[target] = box
        return {
            target: Detection(
                None,
                box,
                target.score,
                target.is_cut(view),
                any(share_inside(box, b) > 0.25 for t, b in boxes.items() if t is not target),
                key=target.key,
            )
            for target, box in boxes.items()
        }

    def _due(self, shown: dict[Target, Detection], unsure: Container[int]) -> list[Target]:
        """The objects whose naming is due, the most overdue first."""
        overdue = {
            target: target.overdue(
                self._time,
                self._motion.look(target.corners),
                clear=not (seen.cut or seen.overlapped),
                unsure=target.key in unsure,
            )
            for target, seen in shown.items()
            if not target.misses and not target.lost
        }
        return sorted((t for t in overdue if overdue[t] >= 1), key=lambda t: -overdue[t])

    def _finish(self, target: Target, seen: Detection, named: dict[Box, Detection]) -> Detection:
        if seen.box not in named:
            return seen
        view = named[seen.box]
        target.vector, target.named_at = view.vector, self._time
        target.named_look = self._motion.look(target.corners)
        target.whole_views += not (seen.cut or seen.overlapped)
        return replace(
            seen,
            vector=view.vector,
            crop=view.crop,
            sharpness=view.sharpness,
            patches=target.patches,
        )


def _overlap(box: Box, other: Box) -> float:
    """Their IoU, but more if one lies in the other: the detector may see only part of an object."""
    return max(box.iou(other), 0.35 * max(share_inside(box, other), share_inside(other, box)))


def _near(target: Target, box: Box) -> bool:
    reach = 1.5 * max(box.width, box.height)
    offset = (target.corners - corners_of(box)).reshape(2, 2).mean(axis=0)
    return bool(np.hypot(*offset) <= reach)


def _cosine(target: Target, box: Box, describe: Callable[[Box], Detection]) -> float:
    if target.vector is None or (vector := describe(box).vector) is None:
        return 0.0
    lengths = float(np.linalg.norm(target.vector) * np.linalg.norm(vector))
    return float(target.vector @ vector / max(lengths, 1e-30))


def _with_pieces_joined(
    target: Target, boxes: dict[Target, Box], found: "list[Found]"
) -> "list[Found]":
    """The detector now and then sees a known object as several pieces. They are joined again,
    unless it keeps seeing them apart."""
    others = [box for other, box in boxes.items() if other is not target and not other.lost]
    is_piece = [
        share_inside(each.box, boxes[target]) >= 0.6 and all(each.box.iou(b) < 0.4 for b in others)
        for each in found
    ]
    target.splits = target.splits + 1 if sum(is_piece) > 1 else 0
    if target.lost or not 0 < target.splits < min(target.hits, _MAX_SPLITS + 1):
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
