"""Keep one camera's view of the ground up to date, with no network pass of its own."""

import cv2
import numpy as np

from lvq_perception.types import FREE, UNKNOWN, Box
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision import drivable
from lvq_perception.vision.detector import Found
from lvq_perception.vision.drivable.view import places_under, way_ahead
from lvq_perception.vision.extractor import Extractor

_MASK_SIDE = 160
_LARGE, _LASTING, _LASTING_SECONDS = 0.2, 0.04, 5.0
"""The spoilt share of the picture that is a fault at once, and the share that is one in time."""


class GroundTracker:
    """`detect` is the box tracker's pass of the detector, and reads the ground from its tokens.
    Between passes, optical flow carries that reading. What comes into view meanwhile is unknown."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self._reader = extractor, drivable.GroundReader()
        self.lap: drivable.Lap | None = None
        """While there is one, each pass adds to it."""
        self._fresh: drivable.GroundView | None = None
        self._at_pass: Pixels | None = None
        self._motion: Floats | None = None
        """The homography from the last pass's frame to the present one, if the flow was found."""
        self._recognised, self._sound_at = 0.0, 0.0

    def follow(self, flow: Floats | None) -> bool:
        """Take in the homography from the frame before. False if there is none, so that only a
        new pass can tell where the ground is."""
        self._motion = None if flow is None or self._motion is None else flow @ self._motion
        return self._motion is not None

    def detect(self, pixels: Pixels, region: Box) -> list[Found]:
        """The detector's boxes that hold something, and the small things that it has missed."""
        detector = self._extractor.detector
        assert detector is not None
        tokens = detector.tokens(pixels, region)
        found = detector.find(tokens, region)
        # Whether a suspect is a false box is decided later, and if not it is blocked then.
        boxes = [each.box for each in found if not each.suspects]
        self._fresh = view = self._reader.read(pixels, region, tokens, boxes, self._extractor.site)
        if self.lap is not None:
            self.lap.add(pixels, region, tokens, [each.box for each in found])
        ahead = np.ones(view.cells.shape, bool)
        for each in found:  # An object hides the ground, and is no sign of an unknown one.
            ahead[places_under(each.box, region, ahead.shape)] = False
        if (visible := way_ahead(view.cells)[way_ahead(ahead)]).size:
            self._recognised = float(np.mean(visible == FREE))
        # One that touches a box is mostly a part of that object. It stays blocked all the same.
        things = [t for t in view.things if not any(t.box.clipped(f.box) for f in found)]
        return [each for each in found if _is_real(each.box, view)] + detector.with_suspects(things)

    def step(self, pixels: Pixels, region: Box, run_time: float) -> tuple[Pixels, float, str]:
        """After the box tracker's step: the frame's mask, the share of the way ahead that is
        recognised, and what spoils the picture if that is a fault. `run_time` is the seconds since
        the last gap."""
        view, self._fresh = self._fresh, None
        if view is not None:
            mask = self._at_pass = _mask(view, pixels)
            self._motion = np.eye(3)
        else:
            view = self._reader.recheck(pixels, region)
            mask = self._carried(_mask(view, pixels), pixels.shape[1])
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
    """Whether it shows more than a shadow, or than the band that a broken stream leaves across
    the picture. Any smaller box is believed, even in a spoilt part."""
    cells = view.cells[places_under(box, view.region, view.cells.shape)]
    is_band = view.flaw is drivable.Flaw.BROKEN and box.width > 0.9 * view.region.width
    return box not in view.shadows and not (is_band and np.mean(cells == UNKNOWN) > 0.8)


def _mask(view: drivable.GroundView, pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    return view.mask(width, height, min(1.0, _MASK_SIDE / max(width, height)))
