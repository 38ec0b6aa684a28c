"""From a camera's pixels to all that they show, before anything is named."""

from collections.abc import Callable, Container

import numpy as np

from lvq_perception.mapping.masks import part_of
from lvq_perception.settings import Tracking
from lvq_perception.tracking.box_tracker import BoxTracker
from lvq_perception.tracking.frames import Frame, Scene
from lvq_perception.tracking.ground_flow import GroundFlow
from lvq_perception.tracking.ground_tracker import GroundTracker
from lvq_perception.tracking.workers import AT_ONCE, Networks
from lvq_perception.types import FREE, MAX_GROUND_AGE, UNKNOWN, Box
from lvq_perception.util.arrays import Pixels
from lvq_perception.vision.extractor import Extractor, view_of
from lvq_perception.vision.health import PictureChecker

_SHED_RATE, _LEAST_RATE, _OVERDUE = 17, 8, 0.5
"""Frames a second that a board follows while it is short of time, and while a pass has been under
way for more than so many seconds."""


class SceneReader:
    """For one camera and one thread, in the recognizer or in a feature node."""

    def __init__(
        self, extractor: Extractor, next_track: Callable[[], int], networks: Networks = AT_ONCE
    ) -> None:
        self.ground = GroundTracker(extractor) if extractor.detector else None
        self._boxes = BoxTracker(extractor, next_track, self.ground, networks)
        self._flow = GroundFlow(self._boxes.motion)
        self._check, self._run = PictureChecker(), (0, 0.0)

    @property
    def least_interval(self) -> float:
        """Seconds that a live stream should leave between two frames. On a board that is short of
        time, following every frame would starve the detector."""
        if self._boxes.waited > _OVERDUE:
            return 1 / _LEAST_RATE
        return 1 / _SHED_RATE if self._boxes.is_behind else 0.0

    def __call__(
        self, frame: Frame, pixels: Pixels, settings: Tracking, unsure: Container[int]
    ) -> Scene:
        """The frame's objects, its ground and its health. `unsure` tracks are named more often."""
        found = self._boxes.step(pixels, frame.run, frame.time, settings, unsure, frame.interval)
        region, size = Box.parse(settings.region), (pixels.shape[1], pixels.shape[0])
        check = self._check(pixels, region, settings.region_for)
        if self.ground is None:
            return Scene(found, size, check)
        if self._run[0] != frame.run:
            self._run = frame.run, frame.time
        searched, run_time = view_of(pixels, region), frame.time - self._run[1]
        mask, recognised, spoilt = self.ground.step(pixels, searched, run_time)
        if check.flaw or self._boxes.age > MAX_GROUND_AGE:
            mask = np.full_like(mask, UNKNOWN)
        elif spoilt:
            check = check._replace(flaw=spoilt, blind=True)
        for box in self._boxes.unnamed:
            inside = part_of(mask, size, box)
            inside[inside == FREE] = UNKNOWN
        self._boxes.note_ground(mask, bool(check.flaw))
        flow = self._flow.step(frame.stamp, frame.run, size, mask)
        age = min(self._boxes.age, MAX_GROUND_AGE)
        return Scene(found, size, check, searched, mask, recognised, flow, age)
