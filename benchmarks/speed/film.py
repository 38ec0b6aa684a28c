"""A drive, drawn beforehand, on which every second object turns up suddenly in plain view."""

import math
from collections.abc import Iterable

import numpy as np

from benchmarks.speed.workload import RATE, Workload
from lvq_perception.data.drive import Drive, TrueObject, shuffled
from lvq_perception.evaluation.simulated_robot import MIN_IOU
from lvq_perception.types import Box
from lvq_perception.util.arrays import Floats, Pixels
from lvq_perception.vision.extractor import view_of

_RUN_UP = RATE
"""Frames at the start of a drive, before objects fill the view."""
_SUDDEN_METRES, _SHADOW, _MARK_METRES = 0.85, 12, 0.08
"""The range at which it turns up; the pixels that its shadow reaches; and how near a mark lies."""


class Film:
    """640 × 480 at 30 Hz and 0.5 m/s."""

    def __init__(self, load: Workload, seconds: float) -> None:
        world, length = load.world, seconds + _RUN_UP / RATE
        script = shuffled(world.labels[:8], math.ceil(3 * length) + 4)
        self._drive = Drive(world, script, rate=RATE, in_view=4, seconds=length)
        bare = Drive(world, [None], rate=RATE, seconds=length)
        self.camera = self._drive.camera
        self.frames: list[Pixels] = []
        self.truth: list[list[TrueObject]] = []
        self.sudden: dict[int, int] = {}
        """By an object's id, the frame that first shows it."""
        hidden_before = set[int]()
        for number in load.progress(range(_RUN_UP, len(self._drive)), "Drawing"):
            _, pixels, objects = self._drive[number]
            hidden = [o for o in objects if o.id % 2 and o.position[0] > _SUDDEN_METRES]
            shown = [each for each in objects if each not in hidden]
            if hidden:
                _wipe(pixels, bare[number].pixels, hidden, shown)
            self.sudden |= {each.id: len(self.frames) for each in shown if each.id in hidden_before}
            hidden_before = {each.id for each in hidden}
            self.frames.append(pixels)
            self.truth.append(shown)

    def driven(self, frame: int) -> float:
        """Metres."""
        return self._drive.travelled(frame / RATE)

    def label_of(self, frame: int, box: list[int]) -> str | None:
        """Of the object that a reported box is on."""
        return next((o.label for o in self.truth[frame] if o.box.iou(Box(*box)) >= MIN_IOU), None)

    def is_marked(self, id: int, frame: int, cloud: Floats) -> bool:
        """Whether a frame's cloud has a point at the foot of this object."""
        feet = [each.position for each in self.truth[frame] if each.id == id]
        return any((np.hypot(*(cloud - foot).T) <= _MARK_METRES).any() for foot in feet)

    def was_clear(self, id: int, frame: int, cloud: Floats) -> bool:
        """Whether an earlier frame's cloud had no point where this object was to turn up."""
        x, y = next(each.position for each in self.truth[self.sudden[id]] if each.id == id)
        foot = x + self.driven(self.sudden[id]) - self.driven(frame), y
        return not (np.hypot(*(cloud - foot).T) <= _MARK_METRES).any()


def _wipe(
    pixels: Pixels, bare: Pixels, hidden: Iterable[TrueObject], shown: Iterable[TrueObject]
) -> None:
    is_wiped = np.zeros(pixels.shape[:2], np.uint8)
    for each in hidden:
        around = each.box.grown(_SHADOW + each.box.width // 4)
        view_of(pixels, around).cut(is_wiped)[:] = 1
    for each in shown:
        each.box.cut(is_wiped)[:] = 0
    np.copyto(pixels, bare, where=is_wiped.view(bool)[..., None])
