"""What the robot has to say about itself: its estimate, its classes and its questions."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lvq_perception.competence.distogram import distogram
from lvq_perception.competence.estimate import STALE, UNCALIBRATED, Estimate
from lvq_perception.competence.queries import need
from lvq_perception.live.pictures import RemotePictures, thumbnail
from lvq_perception.live.recent import RecentTracks
from lvq_perception.live.window import Window
from lvq_perception.profile.history import OFFLINE, ONLINE
from lvq_perception.recognizer import Recognizer
from lvq_perception.settings import Streaming
from lvq_perception.tracking.track import Evidence
from lvq_perception.types import ClassInfo, LearnerStatus, Query
from lvq_perception.util.arrays import Floats

_WORTH_ASKING = 0.9
"""Nothing is asked about a track that is right with at least this chance."""


@dataclass(frozen=True)
class Report:
    """The state of things, once a second."""

    estimate: Estimate
    distogram: Floats
    learner: LearnerStatus
    calibrating: bool
    last_error: str
    """Why lessons or calibrations cannot be stored, if that is so."""
    query: Query | None
    classes: list[ClassInfo] | None
    """In the first report, and whenever the journal has changed."""
    camera_fault: str = ""


class StatusReporter:
    """Works out the parts of a report."""

    def __init__(
        self,
        recognizer: Recognizer,
        window: Window,
        recent: RecentTracks,
        pictures: RemotePictures,
        clock: Callable[[], float],
    ) -> None:
        self._recognizer, self._window, self._recent = recognizer, window, recent
        self._pictures, self._clock = pictures, clock
        self._asked_at, self._announced = -math.inf, -1
        self._evidence: list[Evidence] = []
        self._latest: tuple[Estimate, Floats] | None = None
        self._basis = 0, 0
        self._thumbnail = lru_cache(maxsize=4096)(lambda e: thumbnail(recognizer.picture_of(e)))

    def estimate(self, fault: str, silence: str) -> tuple[Estimate, Floats]:
        """The estimate and the distogram, given what is wrong with the camera and whether frames
        are missing."""
        basis = self._window.changes, self._recognizer.history.last
        if self._latest is None or basis != self._basis:  # An idle robot has nothing to work out.
            self._evidence, self._basis = self._window.evidence(), basis
            certainties = [each.answer.certainty for each in self._evidence if each.answer]
            histogram = np.mean([distogram(c) for c in certainties or [np.zeros(0)]], axis=0)
            self._latest = self._window.estimate(self._evidence), histogram
        estimate, histogram = self._latest
        if fault or (silence and estimate.state != UNCALIBRATED):
            estimate = replace(estimate, state=STALE, reason=fault or silence)
        return estimate, histogram

    def query(self, settings: Streaming) -> Query | None:
        """The track of the last estimate that a label would help most with, if one is due."""
        now = self._clock()
        if not settings.learning or now - self._asked_at < settings.query_interval:
            return None
        calibration = self._recognizer.calibration
        waiting = [
            (evidence, evidence.answer, samples)
            for evidence in self._evidence
            if evidence.answer and not evidence.lesson and not evidence.quoted
            if calibration is None or calibration.chance(evidence.answer).mean() < _WORTH_ASKING
            if (track := self._recent.track(evidence.approach))
            if (samples := track.samples.kept[:])
        ]
        if not waiting:
            return None
        evidence, answer, samples = max(reversed(waiting), key=lambda each: need(each[1]))
        first, last = samples[0], samples[-1]
        evidence.quoted, self._asked_at = (first.stamp, last.stamp), now
        results = self._recognizer.classify_vectors(evidence.vectors.kept[:])
        return Query(
            evidence.approach,
            first.stamp if last.stamp else None,
            last.stamp or None,
            Counter(result.label for result in results).most_common(1)[0][0],
            round(float(answer.certainty.mean()), 6),
            2 * sum(result.novel for result in results) > len(results),
            thumbnail(last.picture() or self._pictures.get(last.stamp)),
        )

    def classes(self, hits: Mapping[int, float]) -> list[ClassInfo] | None:
        """All classes, unless the journal is as it was at the last call."""
        history = self._recognizer.history
        if (entries := history.last) == self._announced:
            return None
        classes = []
        for taught in history.classes[:]:
            rates = [hits[each.number] for each in taught.entries[-50:] if each.number in hits]
            classes.append(
                ClassInfo(
                    taught.label,
                    taught.approaches(ONLINE),
                    taught.approaches(OFFLINE),
                    round(float(np.mean(rates[-10:])), 3) if rates else None,
                    self._thumbnail(taught.entries[0]),
                    taught.role,
                )
            )
        self._announced = entries
        return classes
