"""The record of each of a frame's detections."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from lvq_perception.tracking.by_appearance import AppearanceTracker
from lvq_perception.tracking.record import TrackRecord
from lvq_perception.types import Detection
from lvq_perception.util.arrays import Floats

_FORGET_AFTER = 5.0
"""Seconds after which a track that stays away is dropped. The box tracker gives up sooner."""
_VIDEO_STEP = 0.25
"""The most seconds between two frames of a video."""
_TOUCH = 4
"""Pixels between two boxes that touch."""


class Records:
    """A detection that is followed by its box has its track's number already. The crops that give
    one object at most have none, and their stream is cut into tracks by appearance."""

    def __init__(self, next_number: Callable[[], int]) -> None:
        self._by_appearance = AppearanceTracker(next_number)
        self._followed: dict[int, TrackRecord] = {}
        self._run, self._time = -1, 0.0

    def update(
        self, detections: list[Detection], features: Sequence[Floats | None], run: int, time: float
    ) -> list[TrackRecord]:
        """One record for each detection, given its vector as the learner sees it."""
        followed = {n: r for n, r in self._followed.items() if time - r.seen <= _FORGET_AFTER}
        in_video = run == self._run and 0 < time - self._time <= _VIDEO_STEP
        self._run, self._time = run, time
        if not detections:
            self._by_appearance.miss()
        records = []
        for detection, vector in zip(detections, features, strict=True):
            if not (number := detection.track):
                assert vector is not None
                record = self._by_appearance.observe(vector, run, detection, time)
            elif number in followed:
                record = followed[number]
            else:
                record = followed[number] = TrackRecord(number, followed=True, in_video=in_video)
                record.is_attached = in_video and not detection.cut
            if record.is_attached:
                record.is_attached = _touches_another(detection, detections)
            record.began, record.seen = record.began if record.latest else time, time
            records.append(record)
        self._followed = followed
        return records


def _touches_another(own: Detection, detections: list[Detection]) -> bool:
    if own.box is None:
        return False
    around = own.box.grown(_TOUCH)
    return any(each is not own and each.box and each.box.clipped(around) for each in detections)


class Renumbering:
    """Gives this profile's numbers to tracks that were numbered elsewhere, as by a feature node."""

    def __init__(self, next_number: Callable[[], int]) -> None:
        self._next_number, self._run = next_number, 0
        self._known: dict[int, tuple[int, float]] = {}
        """By the sender's number: ours, and when the track was last seen."""

    def __call__(self, detections: list[Detection], run: int, time: float) -> list[Detection]:
        """The detections of one frame, with our numbers."""
        recent = ((n, k) for n, k in self._known.items() if time - k[1] <= _FORGET_AFTER)
        known = dict(recent) if run == self._run else {}
        for theirs in (each.track for each in detections if each.track):
            known[theirs] = known[theirs][0] if theirs in known else self._next_number(), time
        self._known, self._run = known, run
        return [replace(d, track=known[d.track][0]) if d.track else d for d in detections]

    def theirs(self, ours: Container[int]) -> frozenset[int]:
        """The sender's numbers of these tracks."""
        return frozenset(theirs for theirs, (number, _) in self._known.items() if number in ours)
