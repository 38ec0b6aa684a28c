"""A track: one object's box on its way through the view, and when it is worth naming again."""

import math
from dataclasses import dataclass, field

import numpy as np

from lvq_perception.tracking.motion import Look, likeness
from lvq_perception.types import Box, Detection
from lvq_perception.util.arrays import Floats
from lvq_perception.vision.extractor import cut_sides

_FIRST_VIEWS = 4
"""Whole views that a new object gets in quick succession."""
# Seconds between two runs of the backbone on one object.
_WHILE_NEW, _WHILE_UNSURE, _WHILE_CUT, _SETTLED = 0.09, 0.3, 0.6, 1.0
_CHANGED = 0.5
"""The likeness to its look when it was last named, below which an object has changed."""
_GROWN = 1.4
"""A box with so many times the area that its motion explains may have been joined by something."""


@dataclass(eq=False)
class Track:
    """Its corners are left, top, right and bottom, and may lie outside the view."""

    corners: Floats
    number: int = 0
    """It gets one when it is first reported."""
    numbered_at: float = 0.0
    score: float = 0.0
    patches: Floats | None = None
    suspects: tuple[int, ...] = ()
    """The false boxes that it may be."""
    cut_sides: tuple[bool, ...] = (False,) * 4
    """Where the view's edge cut it when it was last detected."""
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    detected_at: float = 0.0
    hits: int = 0
    misses: int = 0
    """Passes of the detector that found it, and passes in a row that did not."""
    lost: bool = False
    """Its box has stopped showing what it did, so a detection there may be another object."""
    tentative: bool = False
    """The detector has seen it only once, and was not sure."""
    merged: bool = False
    """The detector's last pass saw it as one with another object."""
    splits: int = 0
    """Passes in a row in which the detector saw it as several pieces."""
    vector: Floats | None = None
    living: bool = False
    """Whether it looked like a person or an animal when it was last named."""
    named_at: float = -math.inf
    named_look: Look | None = None
    named_area: float = math.inf
    """Of its box when it was last named, grown since as the flow says."""
    whole_views: int = 0

    @property
    def is_doubtful(self) -> bool:
        """Whether the detector has missed it or seen it as one with another, or it is lost."""
        return bool(self.misses or self.merged or self.lost)

    def take_detection(self, copy: "Track") -> None:
        """Take over all that a pass of the detector has changed in a copy."""
        self.corners, self.cut_sides, self.score = copy.corners, copy.cut_sides, copy.score
        self.patches, self.suspects, self.splits = copy.patches, copy.suspects, copy.splits
        self.detected_at, self.hits, self.misses = copy.detected_at, copy.hits, copy.misses
        self.lost, self.tentative, self.merged = copy.lost, copy.tentative, copy.merged

    def note_naming(self, named: Detection, time: float, look: Look) -> None:
        """The backbone has seen it as it was at this time."""
        assert named.box is not None
        self.vector, self.living, self.named_at = named.vector, bool(named.living), time
        self.named_look, self.named_area = look, named.box.width * named.box.height
        self.whole_views += not (named.cut or named.overlapped)

    def box(self, view: Box) -> Box | None:
        """The part that is in view, if any."""
        left, top, right, bottom = map(round, self.corners.tolist())
        return Box(left, top, right - left, bottom - top).clipped(view)

    def is_cut(self, view: Box) -> bool:
        """Only the detector can tell that a cut object has become whole."""
        box = self.box(view)
        return any(self.cut_sides) or box is None or any(cut_sides(box, view))

    def move(self, shift: Floats, growth: float, view: Box) -> None:
        """Carry the box on. Where an edge cut the object, more of it may come in."""
        (left, top, right, bottom), (x, y) = self.corners.tolist(), shift.tolist()
        across, down = (growth - 1) * (right - left) / 2, (growth - 1) * (bottom - top) / 2
        moved = left + x - across, top + y - down, right + x + across, bottom + y + down
        edges = view.x, view.y, view.x + view.width, view.y + view.height
        sides = zip(moved, edges, self.cut_sides, (min, min, max, max), strict=True)
        self.corners = np.array(
            [outer(at, edge) if cut else at for at, edge, cut, outer in sides], float
        )

    def has_grown(self, box: Box) -> bool:
        """Whether an object that was seen whole has a far larger box than when it was named."""
        return bool(self.whole_views) and box.width * box.height > _GROWN * self.named_area

    def looks_different(self, look: Look) -> bool:
        """Than when it was last named."""
        return self.named_look is None or likeness(look, self.named_look) < _CHANGED

    def overdue(self, time: float, look: Look, *, clear: bool, unsure: bool) -> float:
        """The time since it was last named, in units of the time that it may go unnamed."""
        if self.named_look is None:
            return math.inf
        if not clear:
            interval = math.inf if self.whole_views else _WHILE_CUT
        elif not self.whole_views:
            return math.inf
        elif self.whole_views < _FIRST_VIEWS:
            interval = _WHILE_NEW
        elif unsure or self.looks_different(look):
            interval = _WHILE_UNSURE
        else:
            interval = _SETTLED
        return (time - self.named_at) / interval


def corners_of(box: Box) -> Floats:
    """Left, top, right and bottom."""
    return np.array([box.x, box.y, box.x + box.width, box.y + box.height], float)
