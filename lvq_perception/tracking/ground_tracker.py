"""Keep one camera's view of the ground up to date, with no network pass of its own."""

from collections.abc import Callable
from copy import copy

import cv2
import numpy as np

from lvq_perception.tracking.shared_lap import SharedLap
from lvq_perception.types import FREE, UNKNOWN, Box
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision import drivable
from lvq_perception.vision.detector import Found
from lvq_perception.vision.drivable.view import places_under, way_ahead
from lvq_perception.vision.extractor import Extractor

_MASK_SIDE = 160
_STILL = np.eye(3)
_LARGE, _LASTING, _LASTING_SECONDS = 0.2, 0.04, 5.0
"""The spoilt share of the picture that is a fault at once, and the share that is one in time."""


class _Reading:
    """The ground of one pass. A worker calls `detect`, and has it all to itself until then."""

    def __init__(
        self, extractor: Extractor, reader: drivable.GroundReader, lap: SharedLap | None
    ) -> None:
        self._extractor, self.reader, self._lap = extractor, reader, lap
        self.recognised: float | None = None
        """The share of the way ahead that is known ground, unless objects hide all of it."""

    def detect(self, pixels: Pixels, region: Box) -> list[Found]:
        """The detector's boxes that hold something, and the small things that it has missed."""
        detector = self._extractor.detector
        assert detector is not None
        tokens = detector.tokens(pixels, region)
        found = detector.find(tokens, region)
        # Whether a suspect is a false box is decided later, and if not it is blocked then.
        sure = [each for each in found if not each.suspects]
        self.view = view = self.reader.read(pixels, region, tokens, sure, self._extractor.site)
        self.mask = _mask(view, pixels)
        if self._lap is not None:
            self._lap.add(pixels, region, tokens, [each.box for each in found])
        ahead = np.ones(view.cells.shape, bool)
        real = [each for each in found if _is_real(each.box, view)]
        for each in real:  # An object hides the ground, and is no sign of an unknown one.
            ahead[places_under(each.box, region, ahead.shape)] = False
        if (visible := way_ahead(view.cells)[way_ahead(ahead)]).size:
            self.recognised = float(np.mean(visible == FREE))
        # One that touches a box is mostly a part of that object. It stays blocked all the same.
        things = [t for t in view.things if not any(t.box.clipped(f.box) for f in real)]
        return real + detector.with_suspects(things)


class GroundTracker:
    """The box tracker's pass of the detector reads the ground from its tokens too. Optical flow
    carries that reading to the present frame. What has come into view since is unknown."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self._reader = extractor, drivable.GroundReader()
        self.lap: SharedLap | None = None
        """While there is one, each pass adds to it."""
        self._coming: _Reading | None = None
        self._fresh: drivable.GroundView | None = None
        self._at_pass: Pixels | None = None
        self._motion: Floats | None = None
        self._motion_of_coming: Floats | None = None
        """The homographies to the present frame from that of the last pass, and from that of the
        pass under way. None if the flow was lost on the way."""
        self._recognised, self._sound_at = 0.0, 0.0

    @property
    def is_carried(self) -> bool:
        """If not, only a new pass can tell where the ground is."""
        return self._motion is not None

    def follow(self, flow: Floats | None) -> None:
        """Take in the homography from the frame before, or None if there is none."""
        self._fresh = None
        self._motion, self._motion_of_coming = (
            None if flow is None or each is None else flow @ each
            for each in (self._motion, self._motion_of_coming)
        )

    def start_pass(self) -> Callable[[Pixels, Box], list[Found]]:
        """What a worker calls on the present frame, in place of the detector's `detect`."""
        self._coming = _Reading(self._extractor, copy(self._reader), self.lap)
        self._motion_of_coming = _STILL
        return self._coming.detect

    def take_pass(self) -> None:
        """That call has returned."""
        reading, self._coming = self._coming, None
        assert reading is not None
        self._reader, self._at_pass = reading.reader, reading.mask
        self._motion = self._motion_of_coming
        self._fresh = reading.view if self._motion is _STILL else None
        if reading.recognised is not None:
            self._recognised = reading.recognised

    def step(self, pixels: Pixels, region: Box, run_time: float) -> tuple[Pixels, float, str]:
        """After the box tracker's step: the frame's mask, the share of the way ahead that is
        recognised, and what spoils the picture if that is a fault. `run_time` is the seconds since
        the last gap."""
        view = self._fresh or self._reader.recheck(pixels, region)
        mask = _mask(view, pixels)
        if view is not self._fresh:
            mask = self._carried(mask, pixels.shape[1])
        if view.spoilt < _LASTING or run_time < self._sound_at:
            self._sound_at = run_time
        is_fault = view.spoilt >= _LARGE or run_time - self._sound_at >= _LASTING_SECONDS
        return mask, self._recognised, view.cause if is_fault else ""

    def _carried(self, in_place: Pixels, width: int) -> Pixels:
        """The ground has moved on, whereas whatever spoils the picture stays where it is."""
        if self._motion is None or self._at_pass is None or self._at_pass.shape != in_place.shape:
            return np.full_like(in_place, UNKNOWN)
        scale = np.diag([in_place.shape[1] / width] * 2 + [1])
        homography, size = scale @ self._motion @ np.linalg.inv(scale), in_place.shape[::-1]
        moved = cv2.warpPerspective(
            self._at_pass, homography, size, flags=cv2.INTER_NEAREST, borderValue=(UNKNOWN,)
        )
        return np.where((moved == FREE) & (in_place == UNKNOWN), UNKNOWN, moved).astype(np.uint8)


def _is_real(box: Box, view: drivable.GroundView) -> bool:
    """Whether it shows more than ground, or than the band that a broken stream leaves
    across the picture. Any smaller box is believed, even in a spoilt part."""
    cells = view.cells[places_under(box, view.region, view.cells.shape)]
    is_band = view.flaw is drivable.Flaw.BROKEN and box.width > 0.9 * view.region.width
    return box not in view.empty and not (is_band and np.mean(cells == UNKNOWN) > 0.8)


def _mask(view: drivable.GroundView, pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    return view.mask(width, height, min(1.0, _MASK_SIDE / max(width, height)))
