"""One pass of the detector over one frame, which a worker runs while later frames go by."""

from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING

from lvq_perception.tracking.association import associate
from lvq_perception.tracking.motion import Motion
from lvq_perception.tracking.track import Track
from lvq_perception.types import Box, Detection
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.bodies import join_bodies
from lvq_perception.vision.extractor import Extractor

if TYPE_CHECKING:
    from lvq_perception.vision.detector import Found

_PIECE, _SAME_BOX = 0.8, 0.6
"""The share of a box that makes it a piece of a living track, and the IoU that makes it another."""
Steps = dict[Track, tuple[Floats, float]]
"""Each track's shift and growth from one frame to the next."""


class DetectorPass:
    """The worker calls `run`, which touches only copies of the tracks as they were in this frame.
    After that, the camera's thread calls `tracks`."""

    def __init__(
        self,
        extractor: Extractor,
        detect: "Callable[[Pixels, Box], list[Found]]",
        pixels: Pixels,
        view: Box,
        time: float,
        motion: Motion,
        tracks: list[Track],
    ) -> None:
        self._extractor, self._detect = extractor, detect
        self.pixels, self.view, self.time, self.motion = pixels, view, time, copy(motion)
        self._originals = {copy(track): track for track in tracks}
        self._was_lost = {track for track in tracks if track.lost}
        self._copies = list(self._originals)
        self.described: dict[Box, Detection] = {}
        """The boxes that the backbone had to be asked about."""
        self.since: list[tuple[Motion, float, Steps]] = []
        """For each later frame: the motion and the seconds from the one before, and how the tracks
        that were known have moved."""

    def run(self) -> None:
        """Detect, and give each box to its track."""
        found = join_bodies(self._detect(self.pixels, self.view), self._is_living)
        self._copies = associate(self._copies, found, self.view, self.time, self._describe)

    def tracks(self) -> list[Track]:
        """Those that are still alive, and the new ones. Their boxes are those of this frame."""
        tracks = [self._originals.get(each, each) for each in self._copies]
        for track, seen in zip(tracks, self._copies, strict=True):
            lost_since = track.lost and track not in self._was_lost
            track.take_detection(seen)
            track.lost |= lost_since
        return tracks

    def _describe(self, box: Box) -> Detection:
        if box not in self.described:
            self.described[box] = self._extractor.embed(self.pixels, Detection(None, box))
        return self.described[box]

    def _is_living(self, box: Box) -> bool:
        """The tracks answer for what they have seen, so that the backbone seldom has to."""
        for track in self._copies:
            if track.lost or track.vector is None or (own := track.box(self.view)) is None:
                continue
            if box.share_inside(own) >= _PIECE if track.living else box.iou(own) >= _SAME_BOX:
                return track.living
        return bool(self._describe(box).living)
