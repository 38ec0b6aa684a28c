"""Which objects the robot may drive over."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lvq_perception.competence.harmless import may_pass
from lvq_perception.competence.policy import Heartbeat
from lvq_perception.mapping.odometry import Fix
from lvq_perception.mapping.placing import Outline
from lvq_perception.types import HARMLESS, ClassInfo, ObjectResult
from lvq_perception.util.arrays import Floats

_SLACK_METRES = 0.04
"""By how much a cut box may reach beyond the place where the object was confirmed."""
_KEPT_SECONDS = 1.0
"""How long a place outlasts frames in which no box lies there."""


class _Place(NamedTuple):
    """Where a harmless object was last confirmed."""

    confirmed: ObjectResult
    corners: Floats
    """Of its box on the ground, in the odometry's frame."""
    stamp: float
    """When a box last lay there."""


class Passing:
    """Keeps the latest word of the recognizer and the supervisor. `clock` gives seconds.

    A harmless object cannot be confirmed while it leaves the bottom of the frame. So its place is
    kept, and a cut box that stays within that place is passed as the object was.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self.classes: Sequence[ClassInfo] = ()
        self._clock, self._beat_at = clock, -math.inf
        self._beat: Heartbeat | None = None
        self._places: dict[int | None, _Place] = {}
        """By the track that was confirmed there."""
        self._jumps = 0

    def hear_decision(self, beat: Heartbeat | None) -> None:
        """The supervisor's heartbeat, or None for one that cannot be read."""
        self._beat, self._beat_at = beat, self._clock()

    def reasons(
        self,
        objects: Sequence[ObjectResult],
        outlines: Sequence[Outline],
        stamp: float,
        fix: Fix | None,
    ) -> list[str]:
        """Why each of a frame's objects is an obstacle. Empty for one that may be passed."""
        if fix is None or fix.jumps != self._jumps:
            self._places, self._jumps = {}, fix.jumps if fix else 0
        places = {k: p for k, p in self._places.items() if abs(stamp - p.stamp) <= _KEPT_SECONDS}
        self._places, reasons = dict(places), []
        for found, outline in zip(objects, outlines, strict=True):
            reason = self._why_obstacle(found)
            if not reason and not len(outline.edges[0]):
                reason = "it cannot be placed on the ground"
            corners = None
            if fix and outline.top is not None and len(outline.edges[0]):
                corners = fix.pose.apply(
                    np.vstack([outline.edges[0][[0, -1]], outline.top[[-1, 0]]])
                )
            self._places.pop(found.approach, None)
            if corners is not None and not reason:
                self._places[found.approach] = _Place(found, corners, stamp)
            elif corners is not None and found.cut and outline.is_at_bottom and not found.living:
                for track, place in places.items():
                    if _holds(place, corners) and not self._why_obstacle(place.confirmed):
                        reason, self._places[track] = "", place._replace(stamp=stamp)
            reasons.append(reason)
        return reasons

    def _why_obstacle(self, found: ObjectResult) -> str:
        beat = self._beat
        if beat and self._clock() - self._beat_at > beat.valid_for:
            beat = None
        if may_pass(found, self.classes, beat):
            return ""
        if found.living:
            return "it is living"
        if found.novel or found.label is None:
            return "it is unlike all that was taught"
        if not any(each.label == found.label and each.role == HARMLESS for each in self.classes):
            return "its class is not harmless"
        if beat is None:
            return "the supervisor is silent"
        if not beat.decision.passes_harmless:
            return f"the supervisor's decision is {beat.decision.decision}"
        return "it has not been seen well enough"


def _holds(place: _Place, corners: Floats) -> bool:
    """Whether a cut box lies within the place."""
    polygon = (place.corners - place.corners[0]).astype(np.float32)
    points = (corners - place.corners[0]).tolist()
    return all(cv2.pointPolygonTest(polygon, point, True) >= -_SLACK_METRES for point in points)
