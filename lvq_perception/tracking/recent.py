"""The tracks and samples that a label may still refer to."""

import math
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from lvq_perception.tracking.frames import Frame
from lvq_perception.tracking.record import Sample, TrackRecord, TrackSnapshot

MAX_RECENT_SAMPLES = 3000
ROUNDING = 1e-6
"""Seconds that a stamp can lose on its way through a float."""


@dataclass(frozen=True, eq=False)
class CameraSnapshot:
    """One camera's recent tracks after one frame."""

    tracks: Mapping[int, TrackSnapshot] = field(default_factory=dict)
    in_view: frozenset[int] = frozenset()
    time: float = 0.0
    """The frame's stream time."""


class RecentTracks:
    """The last samples, all of them, and the last tracks. A long track thins its samples out, so
    that it does not push out the others."""

    def __init__(self) -> None:
        self._tracks: dict[int, TrackRecord] = {}
        self._size = 0
        self.snapshot = CameraSnapshot()
        """All that another thread may look at. It is replaced after each frame."""
        self._latest: deque[Sample] = deque(maxlen=MAX_RECENT_SAMPLES)
        self._mains: deque[tuple[int, float, int]] = deque(maxlen=MAX_RECENT_SAMPLES)
        """The epoch, the stamp and the main track of recent frames, where tracks are followed."""
        self.in_view: list[TrackRecord] = []
        """The tracks of the last frame, the main one first."""
        self.last_main: TrackRecord | None = None
        """The latest main track since the last gap, which may have left."""
        self.stamp, self.run, self.epoch, self.time = -math.inf, 0, 0, 0.0

    def add(self, frame: Frame, tracks: list[TrackRecord], samples: list[Sample]) -> None:
        """Note a frame with its tracks, and the samples that it gave them."""
        self.last_main = tracks[0] if tracks else self.last_main if frame.run == self.run else None
        self.stamp, self.run, self.epoch, self.time = (
            frame.stamp,
            frame.run,
            frame.epoch,
            frame.time,
        )
        self.in_view = tracks
        self._latest.extend(samples)
        if tracks and tracks[0].followed:
            self._mains.append((frame.epoch, frame.stamp, tracks[0].number))
        frozen = dict(self.snapshot.tracks)
        for track in tracks:  # The one that was seen longest ago comes first, and goes first.
            if self._tracks.pop(track.number, None):
                self._size -= _size(frozen.get(track.number))
            self._tracks[track.number] = track
            if track.samples.count:  # The backbone's first answer may still be on its way.
                frozen[track.number] = track.frozen()
            self._size += _size(frozen.get(track.number))
        while self._size > MAX_RECENT_SAMPLES and len(self._tracks) > len(tracks):
            del self._tracks[oldest := next(iter(self._tracks))]
            self._size -= _size(frozen.pop(oldest, None))
        self.snapshot = CameraSnapshot(frozen, frozenset(t.number for t in tracks), frame.time)

    def track(self, number: int) -> TrackRecord | None:
        """The track with this number, unless that is too long ago."""
        return self._tracks.get(number)

    def between(self, start: float, end: float) -> list[Sample]:
        """The samples with these stamps, from the latest epoch that has any."""
        start, end = start - ROUNDING, end + ROUNDING
        spans = (each.samples.kept for each in self._tracks.values())
        older = [sample for kept in spans if kept and kept[0].stamp <= end for sample in kept]
        found = {sample for sample in (*older, *self._latest) if start <= sample.stamp <= end}
        epoch = max((sample.epoch for sample in found), default=0)
        return sorted((each for each in found if each.epoch == epoch), key=lambda each: each.order)

    def main_between(self, start: float, end: float) -> TrackRecord | None:
        """The followed track that was the main object in most frames with these stamps."""
        mains = [
            (epoch, n) for epoch, at, n in self._mains if start - ROUNDING <= at <= end + ROUNDING
        ]
        counts = Counter(number for epoch, number in mains if epoch == mains[-1][0])
        return self.track(counts.most_common(1)[0][0]) if counts else None

    def has_reached(self, start: float) -> bool:
        """Whether the last frame had this stamp or a later one."""
        return self.stamp >= start - ROUNDING

    def has_passed(self, end: float) -> bool:
        """Whether the last frame had a later stamp."""
        return self.stamp > end + ROUNDING


def _size(track: TrackSnapshot | None) -> int:
    return len(track.samples) if track else 1
