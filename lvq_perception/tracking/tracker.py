"""Which track each of a frame's detections belongs to."""

from collections.abc import Callable, Sequence

from lvq_perception.tracking.by_appearance import AppearanceTracker
from lvq_perception.tracking.track import Track
from lvq_perception.types import Detection
from lvq_perception.util.arrays import Floats

_FORGET_AFTER = 5.0
"""Seconds after which a key that has not come again is dropped. The follower gives up sooner."""


class Tracker:
    """A detection with a key belongs to that key's track. The crops that give one object at most
    have no keys, and their stream is cut up by appearance."""

    def __init__(self, next_number: Callable[[], int]) -> None:
        self._next_number, self._by_appearance = next_number, AppearanceTracker(next_number)
        self._by_key: dict[int, Track] = {}
        self._run = 0

    def update(
        self, detections: list[Detection], features: Sequence[Floats | None], run: int, time: float
    ) -> list[Track]:
        """One track for each detection, given its vector as the learner sees it."""
        recent = ((k, t) for k, t in self._by_key.items() if time - t.seen <= _FORGET_AFTER)
        self._by_key, self._run = dict(recent) if run == self._run else {}, run
        if not detections:
            self._by_appearance.miss()
        tracks = []
        for detection, vector in zip(detections, features, strict=True):
            if not detection.key:
                assert vector is not None
                track = self._by_appearance.observe(vector, run, detection, time)
            elif (known := self._by_key.get(detection.key)) is not None:
                track = known
            else:
                track = self._by_key[detection.key] = Track(self._next_number(), followed=True)
            track.began, track.seen = track.began if track.latest else time, time
            tracks.append(track)
        return tracks
